//! Spawning, despawning, and adding and removing a component.

use std::ops::Range;

use bench_harness::workload::{
    PREFAB_BODY, add_remove, despawning, longest_spawn, spawning, spawning_and_counting,
};
use bench_harness::{Contender, Ecs, Tally, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{Mark, Position, Sheaf, add_marks, standard, sum_marks};

pub fn contenders() -> Vec<Contender> {
    let sheaf = |work, build| Contender::new(work, "sheaf", build);
    vec![
        sheaf(Work::Spawn, |n| spawning(n, |_| spawn_each)),
        sheaf(Work::SpawnBatch, |n| spawning(n, |_| Sheaf::spawn_batch)),
        sheaf(Work::Despawn, despawning::<Sheaf>),
        sheaf(Work::AddRemove, add_remove_table),
        sheaf(Work::LongestSpawn, |n| longest_spawn(n, |_| spawn_each)),
        sheaf(Work::ObservedSpawn, observed_spawn),
        sheaf(Work::Prefab, prefab),
    ]
}

pub fn spawn_each(Sheaf(world): &mut Sheaf, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    ids.extend(indexes.map(|index| world.spawn(standard(index))));
}

fn prefab(n: usize) -> Trial {
    spawning(n, |Sheaf(world)| {
        world.define_prefab("body").with(standard(PREFAB_BODY)).register().unwrap();
        |Sheaf(world): &mut Sheaf, indexes: Range<usize>, ids: &mut Vec<Entity>| {
            ids.extend(world.spawn_prefab_batch("body", indexes.map(drop)).unwrap());
        }
    })
}

fn add_remove_table(n: usize) -> Trial {
    add_remove(
        n,
        add_marks,
        |Sheaf(world), ids| ids.iter().for_each(|&id| world.remove::<Mark>(id).unwrap()),
        sum_marks,
    )
}

fn observed_spawn(n: usize) -> Trial {
    static ADDED: Tally = Tally::new();
    let observe = |Sheaf(world): &mut Sheaf| {
        world.on_add::<Position>(|_, _, _| ADDED.bump());
        spawn_each
    };
    spawning_and_counting(n, observe, |_| ADDED.take())
}
