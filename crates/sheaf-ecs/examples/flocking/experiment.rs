//! The declared sizes of the model, and the start and the outcome of a run.

use glam::DVec2;
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

use super::model::{Habits, Heading, Place, Sky, fly, set_up};

pub const STEPS: u32 = 100;
pub const SMALL: Sky = Sky { side: 100.0, birds: 200, habits: HABITS };
pub const LARGE: Sky = Sky { side: 150.0, birds: 400, habits: Habits { sight: 15.0, ..HABITS } };

const HABITS: Habits = Habits {
    speed: 1.0,
    sight: 5.0,
    personal_space: 1.0,
    cohesion: 0.03,
    separation: 0.015,
    alignment: 0.05,
};

pub fn start(sky: Sky, seed: u64) -> Result<(World, Schedule)> {
    let mut world = World::new();
    world.insert_resource(Random::new(seed));
    set_up(&mut world, sky)?;
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, fly);
    Ok((world, schedule))
}

/// The place and the heading of each bird, by id.
pub fn outcome(world: &World) -> Vec<[DVec2; 2]> {
    let birds = world.query::<(&Place, &Heading)>();
    birds.iter_many(birds.ids()).map(|(place, heading)| [place.0, heading.0]).collect()
}
