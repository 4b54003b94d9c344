//! Raises an alarm while any hostile ship is under way, without polling for one.

use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hostile;

#[derive(Component)]
struct Docked;

#[derive(Component)]
struct Alarm;

type Threat = (With<Hostile>, Without<Docked>);

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    world.on_enter::<Threat>(|ship, _, commands| commands.insert(ship, Alarm));
    world.on_exit::<Threat>(|ship, _, commands| commands.remove::<Alarm>(ship));
    world.on_add::<Alarm>(|ship, _, _| println!("alarm: {ship} is under way"));
    world.on_remove::<Alarm>(|ship, _, _| println!("all clear: {ship}"));

    let raider = world.spawn((Hostile, Docked));
    world.remove::<Docked>(raider)?;
    world.insert(raider, Docked)?;
    Ok(())
}
