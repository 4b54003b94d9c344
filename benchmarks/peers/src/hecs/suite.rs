//! hecs: the workloads of ecs_bench_suite. It has no schedule, so systems are plain loops.

use std::mem::swap;

use bench_harness::kernel::invert;
use bench_harness::workload::{filling_worlds, looping, shattered};
use bench_harness::{Contender, Digest, Ecs, Trial, Work, for_each_kind, suite_components};
use hecs::{PreparedQuery, World};
use rayon::prelude::*;

use super::{Hecs, Position, SMALL_BATCH, Transform, move_each, spawn_columns};

suite_components!();

pub fn contenders() -> Vec<Contender> {
    let hecs = |work, build| Contender::new(work, "hecs", build);
    vec![
        hecs(Work::SuiteInsert, |n| filling_worlds(n, Hecs::spawn_batch)),
        Contender::new(Work::SuiteInsert, "hecs/columns", |n| filling_worlds(n, spawn_columns)),
        hecs(Work::SuiteFragmented, fragmented),
        hecs(Work::SuiteSchedule, schedule),
        hecs(Work::SuiteHeavy, |n| looping(n, |_| heavy)),
        hecs(Work::SuiteAddRemove, add_remove),
        hecs(Work::Shattered, |n| shattered(n, move_each)),
    ]
}

fn fragmented(n: usize) -> Trial {
    let mut world = World::new();
    for_each_kind!(kind => for _ in 0..n / 26 {
        world.spawn((kind(), Amount(1.0)));
    });
    let mut query = PreparedQuery::<&mut Amount>::new();
    let pass = move |world: &mut World| query.query_mut(world).for_each(|amount| amount.0 *= 2.0);
    Trial::new(world, pass, |world| {
        let mut digest = Digest::default();
        world.query_mut::<&Amount>().into_iter().for_each(|amount| digest.add_floats([amount.0]));
        digest
    })
}

fn schedule(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0), D(4.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0), E(5.0))));
    let frame = |world: &mut World| {
        world
            .query_mut::<(&mut A, &mut B)>()
            .into_iter()
            .for_each(|(a, b)| swap(&mut a.0, &mut b.0));
        world
            .query_mut::<(&mut C, &mut D)>()
            .into_iter()
            .for_each(|(c, d)| swap(&mut c.0, &mut d.0));
        world
            .query_mut::<(&mut C, &mut E)>()
            .into_iter()
            .for_each(|(c, e)| swap(&mut c.0, &mut e.0));
    };
    Trial::new(world, frame, |world| {
        let mut digest = Digest::default();
        world.query_mut::<(&A, &C)>().into_iter().for_each(|(a, c)| digest.add_floats([a.0, c.0]));
        digest
    })
}

fn heavy(Hecs(world): &mut Hecs, _: f32) {
    let query = world.query_mut::<(&mut Transform, &mut Position)>();
    let batches: Vec<_> = query.into_iter_batched(SMALL_BATCH).collect();
    batches.into_par_iter().for_each(|batch| batch.for_each(|(t, p)| invert(&mut t.0, p)));
}

fn add_remove(n: usize) -> Trial {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..n).map(|index| (A(index as f32),))).collect();
    Trial::new(
        world,
        move |world| {
            ids.iter().for_each(|&id| world.insert_one(id, B(0.0)).unwrap());
            ids.iter().for_each(|&id| _ = world.remove_one::<B>(id).unwrap());
        },
        |world| {
            let mut digest = Digest::default();
            world
                .query_mut::<&A>()
                .without::<&B>()
                .into_iter()
                .for_each(|a| digest.add_floats([a.0]));
            digest
        },
    )
}
