//! The declared sizes of the model, and the start and the outcome of a run.

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

use super::model::{Animal, Grass, Land, Sheep, Species, Wolf, set_up, step};

pub const STEPS: u32 = 100;
pub const SMALL: Land = Land {
    side: 25,
    regrowth: 20,
    sheep: Species { count: 60, fertility: 0.2, meal: 5 },
    wolves: Species { count: 40, fertility: 0.1, meal: 13 },
};
pub const LARGE: Land = Land {
    side: 100,
    regrowth: 10,
    sheep: Species { count: 1000, fertility: 0.4, meal: 5 },
    wolves: Species { count: 500, fertility: 0.2, meal: 13 },
};

pub fn start(land: Land, seed: u64) -> Result<(World, Schedule)> {
    let mut world = World::new();
    world.insert_resource(Random::new(seed));
    set_up(&mut world, land)?;
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, step());
    Ok((world, schedule))
}

#[derive(PartialEq)]
pub struct Outcome {
    /// The cell and the energy of each sheep, and then of each wolf, by id.
    pub animals: [Vec<([i32; 2], f64)>; 2],
    /// Row by row.
    pub grass: Vec<u8>,
}

pub fn outcome(world: &World) -> Result<Outcome> {
    let flock = world.query::<&Sheep>();
    let pack = world.query::<&Wolf>();
    let state = |animal: Animal| (animal.cell, animal.energy);
    let animals = [
        flock.iter_many(flock.ids()).map(|sheep| state(sheep.0)).collect(),
        pack.iter_many(pack.ids()).map(|wolf| state(wolf.0)).collect(),
    ];
    Ok(Outcome { animals, grass: world.resource::<Grass>()?.0.iter().copied().collect() })
}
