//! Pauses a level under a menu, and cleans up after each.

use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Level;

#[derive(Component)]
struct Menu;

#[derive(Component)]
struct Label(&'static str);

fn show(world: &World) {
    let state = world.state().map_or("no state", |state| state.name());
    println!("{state}:");
    for (label, paused) in world.query::<(&Label, Has<Paused>)>() {
        println!("  {}{}", label.0, if paused { " (paused)" } else { "" });
    }
}

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    let build_level = |world: &mut World| {
        world.spawn(Label("ship"));
        world.spawn((Label("music"), Stateless));
    };
    world
        .define_state::<Level>()
        .on_enter(build_level)
        .while_covered(WhileCovered::Pause)
        .register()?;
    world
        .define_state::<Menu>()
        .on_enter(|world| _ = world.spawn(Label("resume button")))
        .register()?;

    world.push_state::<Level>()?;
    show(&world);
    world.push_state::<Menu>()?;
    show(&world);
    world.pop_state()?;
    show(&world);
    world.pop_state()?;
    show(&world);
    Ok(())
}
