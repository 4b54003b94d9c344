//! Spawning through commands, with the barrier.

use std::ops::Range;

use bench_harness::workload::spawning;
use bench_harness::{Contender, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{Sheaf, Standard, standard};

/// Every standard component differs from entity to entity, so the recipe supplies a fifth.
#[derive(Component)]
struct Fuse(#[allow(dead_code)] f32);

pub fn contenders() -> Vec<Contender> {
    vec![
        Contender::new(Work::StagedSpawn, "sheaf", |n| spawning(n, |_| typed)),
        Contender::new(Work::StagedSpawn, "sheaf/named", named),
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
