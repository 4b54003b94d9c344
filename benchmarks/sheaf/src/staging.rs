//! Spawning and despawning through commands, with the barrier.

use std::ops::Range;

use bench_harness::kernel::heads;
use bench_harness::workload::{despawning_by, spawning, spawning_and_counting};
use bench_harness::{Contender, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{Mark, Sheaf, Standard, standard, sum_marks};

/// Every standard component differs from entity to entity, so the recipe supplies a fifth.
#[derive(Component)]
struct Fuse(#[allow(dead_code)] f32);

pub fn contenders() -> Vec<Contender> {
    vec![
        Contender::new(Work::StagedSpawn, "sheaf", |n| spawning(n, |_| typed)),
        Contender::new(Work::StagedSpawn, "sheaf/named", named),
        Contender::new(Work::StagedDespawn, "sheaf", |n| despawning_by(n, despawn)),
        Contender::new(Work::StagedMixed, "sheaf", |n| {
            spawning_and_counting(n, |_| mixed, |world| sum_marks(world).into())
        }),
    ]
}

fn typed(Sheaf(world): &mut Sheaf, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    let mut commands = world.commands();
    ids.extend(indexes.map(|index| commands.spawn(standard(index))));
    world.flush().unwrap();
}

fn named(n: usize) -> Trial {
    spawning(n, |Sheaf(world): &mut Sheaf| {
        let body = world.define_bundle::<Standard>("Body").with(|| Fuse(3.0)).register().unwrap();
        move |Sheaf(world): &mut Sheaf, indexes: Range<usize>, ids: &mut Vec<Entity>| {
            let mut commands = world.commands();
            ids.extend(indexes.map(|index| body.spawn(&mut commands, standard(index))));
            world.flush().unwrap();
        }
    })
}

fn despawn(Sheaf(world): &mut Sheaf, ids: &[Entity]) {
    let mut commands = world.commands();
    ids.iter().for_each(|&id| commands.despawn(id));
    world.flush().unwrap();
}

fn mixed(Sheaf(world): &mut Sheaf, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    let mut commands = world.commands();
    for index in indexes {
        if heads(index) {
            ids.push(commands.spawn(standard(index)));
        } else {
            let id = commands.spawn((standard(index), Fuse(3.0)));
            commands.insert(id, Mark(1));
            ids.push(id);
        }
    }
    world.flush().unwrap();
}
