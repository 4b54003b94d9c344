//! Links escorts to the ships that they guard, with a payload on each link.

use sheaf_ecs::prelude::*;

#[derive(Relation)]
struct Escorts {
    distance: f32,
}

fn report(world: &World, ship: Entity) {
    for (escort, Escorts { distance }) in world.relations::<Escorts>().incoming(ship) {
        println!("  {} keeps {distance} m away", world.key(escort).unwrap_or("a stranger"));
    }
}

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    let tanker = world.spawn(());
    for (name, distance) in [("Petrel", 400.0), ("Skua", 900.0)] {
        let escort = world.spawn(());
        world.set_key(escort, name)?;
        world.relate(escort, Escorts { distance }, tanker)?;
    }
    println!("the tanker sails:");
    report(&world, tanker);

    if let Some(petrel) = world.find("Petrel") {
        world.despawn(petrel)?;
    }
    println!("after the storm:");
    report(&world, tanker);
    Ok(())
}
