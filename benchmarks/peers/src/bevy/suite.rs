//! bevy_ecs: the workloads of ecs_bench_suite.

use std::mem::swap;

use bench_harness::kernel::invert;
use bench_harness::workload::{filling_worlds, looping, shattered};
use bench_harness::{Contender, Digest, Ecs, Trial, Work, for_each_kind, suite_components};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{MultiThreadedExecutor, SingleThreadedExecutor, SystemExecutor};
use bevy_tasks::{ComputeTaskPool, TaskPool};

use super::{Bevy, Position, Transform, move_each};

suite_components!(#[derive(Component)]);

pub fn contenders() -> Vec<Contender> {
    let bevy = |work, build| Contender::new(work, "bevy", build);
    vec![
        bevy(Work::SuiteInsert, |n| filling_worlds(n, Bevy::spawn_batch)),
        bevy(Work::SuiteFragmented, fragmented),
        bevy(Work::SuiteSchedule, |n| schedule(n, SingleThreadedExecutor::new())),
        Contender::new(Work::SuiteSchedule, "bevy/threads", |n| {
            ComputeTaskPool::get_or_init(TaskPool::new);
            schedule(n, MultiThreadedExecutor::new())
        }),
        bevy(Work::SuiteHeavy, |n| looping(n, heavy)),
        bevy(Work::SuiteAddRemove, add_remove),
        bevy(Work::Shattered, |n| shattered(n, move_each)),
    ]
}

fn fragmented(n: usize) -> Trial {
    let mut world = World::new();
    for_each_kind!(kind => for _ in 0..n / 26 {
        world.spawn((kind(), Amount(1.0)));
    });
    let mut query = world.query::<&mut Amount>();
    let pass = move |world: &mut World| {
        query.iter_mut(world).for_each(|mut amount| amount.bypass_change_detection().0 *= 2.0);
    };
    Trial::new(world, pass, |world| {
        let mut digest = Digest::default();
        world.query::<&Amount>().iter(world).for_each(|amount| digest.add_floats([amount.0]));
        digest
    })
}

macro_rules! swapping {
    ($one:ty, $other:ty) => {
        |mut query: Query<(&mut $one, &mut $other)>| {
            for (mut ones, mut others) in query.contiguous_iter_mut().unwrap() {
                let ones = ones.bypass_change_detection().iter_mut();
                let pairs = ones.zip(others.bypass_change_detection());
                pairs.for_each(|(one, other)| swap(&mut one.0, &mut other.0));
            }
        }
    };
}

fn schedule(n: usize, executor: impl SystemExecutor + 'static) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0), D(4.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0), E(5.0))));
    let mut schedule = Schedule::default();
    schedule.set_executor(executor);
    schedule.add_systems((swapping!(A, B), (swapping!(C, D), swapping!(C, E)).chain()));
    let frame = move |world: &mut World| schedule.run(world);
    Trial::new(world, frame, |world| {
        let mut digest = Digest::default();
        world.query::<(&A, &C)>().iter(world).for_each(|(a, c)| digest.add_floats([a.0, c.0]));
        digest
    })
}

fn heavy(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, f32) + use<> {
    ComputeTaskPool::get_or_init(TaskPool::new);
    let mut query = world.query::<(&mut Transform, &mut Position)>();
    move |Bevy(world), _| {
        query.par_iter_mut(world).for_each(|(mut t, mut p)| {
            invert(&mut t.bypass_change_detection().0, p.bypass_change_detection());
        });
    }
}

fn add_remove(n: usize) -> Trial {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..n).map(|index| A(index as f32))).collect();
    Trial::with_prepare(
        world,
        World::clear_trackers,
        move |world| {
            world.insert_batch(ids.iter().map(|&id| (id, B(0.0))));
            ids.iter().for_each(|&id| _ = world.entity_mut(id).remove::<B>());
        },
        |world| {
            let mut digest = Digest::default();
            let mut query = world.query_filtered::<&A, Without<B>>();
            query.iter(world).for_each(|a| digest.add_floats([a.0]));
            digest
        },
    )
}
