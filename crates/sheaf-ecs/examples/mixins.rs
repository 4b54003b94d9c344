//! Reuses one component's fields in another.

use sheaf_ecs::prelude::*;

#[derive(Component, Debug)]
struct Tank {
    level: f32,
    capacity: f32,
}

#[mixin(Tank)]
#[derive(Component, Debug)]
struct LeakyTank {
    drip: f32,
}

fn percent_full(tank: &Tank) -> f32 {
    100.0 * tank.level / tank.capacity
}

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    let drum = world.spawn(LeakyTank { level: 80.0, capacity: 200.0, drip: 10.0 });

    for hour in 1..=3 {
        world.query_mut::<&mut LeakyTank>().for_each(|tank| tank.level -= tank.drip);
        let tank = world.get::<LeakyTank>(drum)?;
        println!("hour {hour}: {tank:?} is {}% full", percent_full(&tank.into()));
    }
    Ok(())
}
