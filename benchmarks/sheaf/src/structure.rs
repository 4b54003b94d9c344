//! Spawning, despawning, and adding and removing a component.

use std::ops::Range;

use bench_harness::workload::{PREFAB_BODY, add_remove, despawning, spawning};
use bench_harness::{Contender, Ecs, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{Sheaf, standard};

#[derive(Component)]
struct Mark(u32);

#[derive(Component)]
#[component(sparse)]
struct SparseMark(u32);

pub fn contenders() -> Vec<Contender> {
    let sheaf = |work, build| Contender::new(work, "sheaf", build);
    vec![
        sheaf(Work::Spawn, |n| spawning(n, |_| spawn_each)),
        sheaf(Work::SpawnBatch, |n| spawning(n, |_| Sheaf::spawn_batch)),
        sheaf(Work::Despawn, despawning::<Sheaf>),
        sheaf(Work::AddRemove, add_remove_table),
        sheaf(Work::AddRemoveSparse, add_remove_sparse),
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
        |Sheaf(world), ids| ids.iter().for_each(|&id| world.insert(id, Mark(1)).unwrap()),
        |Sheaf(world), ids| ids.iter().for_each(|&id| world.remove::<Mark>(id).unwrap()),
        |Sheaf(world)| world.query::<&Mark>().iter().map(|mark| mark.0).sum(),
    )
}

fn add_remove_sparse(n: usize) -> Trial {
    add_remove(
        n,
        |Sheaf(world), ids| ids.iter().for_each(|&id| world.insert(id, SparseMark(1)).unwrap()),
        |Sheaf(world), ids| ids.iter().for_each(|&id| world.remove::<SparseMark>(id).unwrap()),
        |Sheaf(world)| world.query::<&SparseMark>().iter().map(|mark| mark.0).sum(),
    )
}
