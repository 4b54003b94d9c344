//! bevy_ecs: spawning and despawning through commands.

use std::ops::Range;

use bench_harness::kernel::heads;
use bench_harness::workload::{despawning_by, spawning, spawning_and_counting};
use bench_harness::{Contender, Trial, Work};
use bevy_ecs::prelude::*;
use bevy_ecs::world::CommandQueue;

use super::{Bevy, Mark, standard, sum_marks};

#[derive(Component)]
struct Fuse(#[allow(dead_code)] f32);

pub fn contenders() -> [Contender; 3] {
    let bevy = |work, build| Contender::new(work, "bevy", build);
    [
        bevy(Work::StagedSpawn, spawn),
        bevy(Work::StagedDespawn, despawn),
        bevy(Work::StagedMixed, mixed),
    ]
}

fn spawn(n: usize) -> Trial {
    let mut queue = CommandQueue::default();
    spawning(n, |_| {
        move |Bevy(world): &mut Bevy, indexes: Range<usize>, ids: &mut Vec<Entity>| {
            let mut commands = Commands::new(&mut queue, world);
            ids.extend(indexes.map(|index| commands.spawn(standard(index)).id()));
            queue.apply(world);
        }
    })
}

fn despawn(n: usize) -> Trial {
    let mut queue = CommandQueue::default();
    despawning_by(n, move |Bevy(world), ids| {
        let mut commands = Commands::new(&mut queue, world);
        ids.iter().for_each(|&id| commands.entity(id).despawn());
        queue.apply(world);
    })
}

fn mixed(n: usize) -> Trial {
    let mut queue = CommandQueue::default();
    let pass = move |Bevy(world): &mut Bevy, indexes: Range<usize>, ids: &mut Vec<Entity>| {
        let mut commands = Commands::new(&mut queue, world);
        for index in indexes {
            if heads(index) {
                ids.push(commands.spawn(standard(index)).id());
            } else {
                ids.push(commands.spawn((standard(index), Fuse(3.0))).insert(Mark(1)).id());
            }
        }
        queue.apply(world);
    };
    spawning_and_counting(n, |_| pass, |world| sum_marks(world).into())
}
