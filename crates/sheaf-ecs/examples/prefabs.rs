//! Spawns a squadron from a prefab whose turret refers to its own ship.

use sheaf_ecs::prelude::*;

#[derive(Component, Clone)]
struct Hull(u32);

#[derive(Component)]
struct Berth(u32);

/// `Data` lets Sheaf find the entity inside.
#[derive(Component, Data, Clone)]
struct Turret {
    ship: Entity,
}

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    let turret = Turret { ship: Prefab::ROOT };
    world.define_prefab("fleet/base").with(Hull(10)).child("turret", turret).register()?;
    world.define_prefab("fleet/corvette").extends("fleet/base").with(Hull(30)).register()?;

    world.spawn_prefab("fleet/base", Berth(0))?;
    world.spawn_prefab_batch("fleet/corvette", (1..=3).map(Berth))?;

    for (entity, turret) in world.query::<(Entity, &Turret)>() {
        let (berth, hull) = world.get::<(Berth, Hull)>(turret.ship)?;
        println!("turret {entity} guards the ship in berth {}, of hull {}", berth.0, hull.0);
    }
    Ok(())
}
