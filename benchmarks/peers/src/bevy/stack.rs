//! bevy_ecs: spawning a nested bundle that holds a large value.

use bench_harness::workload::{LARGE, stack_use};
use bench_harness::{Contender, Work};
use bevy_ecs::prelude::*;

use super::{Position, Velocity};

#[derive(Component)]
struct Terrain([u8; LARGE]);

#[derive(Bundle)]
struct Land {
    terrain: Terrain,
    position: Position,
}

#[derive(Bundle)]
struct Island {
    land: Land,
    velocity: Velocity,
}

pub fn contenders() -> [Contender; 1] {
    [Contender::new(Work::Stack, "bevy", |_| stack_use(spawn_island))]
}

fn spawn_island(byte: u8) -> u8 {
    let mut world = World::new();
    let island = world
        .spawn(Island {
            land: Land { terrain: Terrain([byte; LARGE]), position: Position::default() },
            velocity: Velocity::default(),
        })
        .id();
    world.get::<Terrain>(island).unwrap().0[LARGE - 1]
}
