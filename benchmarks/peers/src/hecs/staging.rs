//! hecs: spawning and despawning through a command buffer.

use std::ops::Range;

use bench_harness::kernel::heads;
use bench_harness::workload::{despawning_by, spawning, spawning_and_counting};
use bench_harness::{Contender, Trial, Work};
use hecs::{CommandBuffer, Entity};

use super::{Hecs, Mark, standard, sum_marks};

struct Fuse(#[allow(dead_code)] f32);

pub fn contenders() -> [Contender; 3] {
    let hecs = |work, build| Contender::new(work, "hecs", build);
    [
        hecs(Work::StagedSpawn, spawn),
        hecs(Work::StagedDespawn, despawn),
        hecs(Work::StagedMixed, mixed),
    ]
}

/// A staged `spawn` gives no id in hecs, so the ids are read back, which costs next to nothing.
fn spawn(n: usize) -> Trial {
    let mut commands = CommandBuffer::new();
    spawning(n, |_| {
        move |Hecs(world): &mut Hecs, indexes: Range<usize>, ids: &mut Vec<Entity>| {
            indexes.for_each(|index| commands.spawn(standard(index)));
            commands.run_on(world);
            ids.extend(world.query_mut::<Entity>());
        }
    })
}

fn despawn(n: usize) -> Trial {
    let mut commands = CommandBuffer::new();
    despawning_by(n, move |Hecs(world), ids| {
        ids.iter().for_each(|&id| commands.despawn(id));
        commands.run_on(world);
    })
}

fn mixed(n: usize) -> Trial {
    let mut commands = CommandBuffer::new();
    let pass = move |Hecs(world): &mut Hecs, indexes: Range<usize>, ids: &mut Vec<Entity>| {
        for index in indexes {
            let (t, p, r, v) = standard(index);
            if heads(index) {
                commands.spawn((t, p, r, v));
            } else {
                let id = world.reserve_entity();
                commands.insert(id, (t, p, r, v, Fuse(3.0)));
                commands.insert_one(id, Mark(1));
            }
        }
        commands.run_on(world);
        ids.extend(world.query_mut::<Entity>());
    };
    spawning_and_counting(n, |_| pass, |world| sum_marks(world).into())
}
