//! bevy_ecs: a component in a sparse set.

use bench_harness::kernel::advance;
use bench_harness::workload::{add_remove, half, half_marked, lookups_with};
use bench_harness::{Contender, Trial, Work};
use bevy_ecs::prelude::*;

use super::{Bevy, Position, Velocity, remove};

#[derive(Component)]
#[component(storage = "SparseSet")]
struct SparseMark(u32);

pub fn contenders() -> [Contender; 4] {
    let bevy = |work, build| Contender::new(work, "bevy", build);
    [
        bevy(Work::AddRemoveSparse, |n| add_remove(n, add, remove::<SparseMark>, sum)),
        bevy(Work::SparseJoin, |n| half_marked(n, add, join)),
        bevy(Work::SparseWithout, |n| half_marked(n, add, without)),
        bevy(Work::SparseAlone, alone),
    ]
}

fn add(Bevy(world): &mut Bevy, ids: &[Entity]) {
    world.insert_batch(ids.iter().map(|&id| (id, SparseMark(1))));
}

fn sum(Bevy(world): &mut Bevy) -> u32 {
    world.query::<&SparseMark>().iter(world).map(|mark| mark.0).sum()
}

fn join(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, f32) + use<> {
    let mut query = world.query::<(&mut Position, &SparseMark)>();
    move |Bevy(world), dt| {
        let marked = query.iter_mut(world);
        marked.for_each(|(mut p, mark)| p.bypass_change_detection().x += mark.0 as f32 * dt);
    }
}

fn without(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, f32) + use<> {
    let mut query = world.query_filtered::<(&mut Position, &Velocity), Without<SparseMark>>();
    move |Bevy(world), dt| {
        query.iter_mut(world).for_each(|(mut p, v)| advance(p.bypass_change_detection(), v, dt));
    }
}

fn alone(n: usize) -> Trial {
    lookups_with(n, |bevy: &mut Bevy, ids| {
        add(bevy, half(ids));
        let mut query = bevy.0.query::<&SparseMark>();
        move |Bevy(world): &mut Bevy, _: &[Entity]| {
            query.iter(world).map(|mark| mark.0).sum::<u32>().into()
        }
    })
}
