//! Declares kinds of entity that inherit from one another, and reaches them through typed ids.

use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull {
    armour: i32,
}

#[derive(Component)]
struct Cargo {
    tonnes: u32,
}

#[archetype]
struct Vessel {
    hull: Hull,
}

#[archetype(extends(Vessel))]
struct Freighter {
    cargo: Cargo,
}

fn ram(world: &mut World, id: Id<impl Extends<Vessel>>) -> sheaf_ecs::Result<()> {
    Vessel::write_all(world, id)?.hull.armour -= 4;
    Ok(())
}

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    let skiff = Vessel { hull: Hull { armour: 5 } }.spawn(&mut world);
    let barge = Freighter::new(Hull { armour: 30 }, Cargo { tonnes: 800 }).spawn(&mut world);
    ram(&mut world, skiff)?;
    ram(&mut world, barge)?;

    for (id, vessel) in world.query::<(Id<Vessel>, &Vessel)>() {
        print!("{id} has {} armour; ", vessel.hull.armour);
        match id.downcast::<Freighter>(&world) {
            Ok(id) => println!("it carries {} t", world.open(id)?.read(Freighter::CARGO)?.tonnes),
            Err(error) => println!("{error}"),
        }
    }
    Ok(())
}
