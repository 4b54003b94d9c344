//! A `sparse` component: adding and removing it, and loops that use it.

use bench_harness::kernel::advance;
use bench_harness::workload::{add_remove, half, half_marked, lookups_with};
use bench_harness::{Contender, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{Position, Sheaf, Velocity};

#[derive(Component)]
#[component(sparse)]
struct SparseMark(u32);

pub fn contenders() -> Vec<Contender> {
    let sheaf = |work, build| Contender::new(work, "sheaf", build);
    vec![
        sheaf(Work::AddRemoveSparse, |n| add_remove(n, add, remove, sum)),
        sheaf(Work::SparseJoin, |n| half_marked(n, add, |_| join)),
        sheaf(Work::SparseWithout, |n| half_marked(n, add, |_| without)),
        sheaf(Work::SparseAlone, alone),
    ]
}

fn add(Sheaf(world): &mut Sheaf, ids: &[Entity]) {
    ids.iter().for_each(|&id| world.insert(id, SparseMark(1)).unwrap());
}

fn remove(Sheaf(world): &mut Sheaf, ids: &[Entity]) {
    ids.iter().for_each(|&id| world.remove::<SparseMark>(id).unwrap());
}

fn sum(Sheaf(world): &mut Sheaf) -> u32 {
    world.query::<&SparseMark>().iter().map(|mark| mark.0).sum()
}

fn join(Sheaf(world): &mut Sheaf, dt: f32) {
    let mut marked = world.query_mut::<(&mut Position, &SparseMark)>();
    marked.for_each(|(p, mark)| p.x += mark.0 as f32 * dt);
}

fn without(Sheaf(world): &mut Sheaf, dt: f32) {
    let mut unmarked = world.query_mut::<(&mut Position, &Velocity)>().without::<SparseMark>();
    unmarked.for_each(|(p, v)| advance(p, v, dt));
}

fn alone(n: usize) -> Trial {
    lookups_with(n, |world, ids| {
        add(world, half(ids));
        |world: &mut Sheaf, _: &[Entity]| sum(world).into()
    })
}
