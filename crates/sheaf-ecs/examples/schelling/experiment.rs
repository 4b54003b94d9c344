//! The declared sizes of the model, and the start and the outcome of a run.

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

use super::model::{Home, Household, Town, set_up, settle};

pub const STEPS: u32 = 20;
pub const SMALL: Town = Town { side: 40, households: 1000, radius: 1, wanted: 3 };
pub const LARGE: Town = Town { side: 100, households: 8000, radius: 2, wanted: 8 };

pub fn start(town: Town, seed: u64) -> Result<(World, Schedule)> {
    let mut world = World::new();
    world.insert_resource(Random::new(seed));
    set_up(&mut world, town)?;
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, settle);
    Ok((world, schedule))
}

/// The cell and the group of each household, and whether it is happy, by id.
pub fn outcome(world: &World) -> Vec<([i32; 2], u8, bool)> {
    let query = world.query::<(&Home, &Household)>();
    query.iter_many(query.ids()).map(|(home, one)| (home.0, one.group, one.happy)).collect()
}
