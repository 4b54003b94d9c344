//! sky_ecs: the workloads of ecs_bench_suite.

use std::mem::swap;

use bench_harness::kernel::invert;
use bench_harness::workload::{filling_worlds, looping, shattered};
use bench_harness::{Contender, Digest, Trial, Work, for_each_kind, suite_components};
use sky_ecs::{PreparedQuery, Update, View, Without, World};

use super::schedule::{SERIAL, THREADS, run_frame};
use super::{Position, Sky, Transform, move_each, spawn_batch};

suite_components!();

pub fn contenders() -> Vec<Contender> {
    let sky = |work, build| Contender::new(work, "sky", build);
    vec![
        sky(Work::SuiteInsert, |n| filling_worlds(n, spawn_batch)),
        sky(Work::SuiteFragmented, fragmented),
        sky(Work::SuiteSchedule, |n| schedule(n, SERIAL)),
        Contender::new(Work::SuiteSchedule, "sky/threads", |n| schedule(n, THREADS)),
        sky(Work::SuiteHeavy, |n| looping(n, |_| heavy)),
        sky(Work::SuiteAddRemove, add_remove),
        sky(Work::Shattered, |n| shattered(n, move_each)),
    ]
}

fn fragmented(n: usize) -> Trial {
    let mut world = World::new();
    for_each_kind!(kind => for _ in 0..n / 26 {
        world.spawn((kind(), Amount(1.0)));
    });
    let mut query = PreparedQuery::<&mut Amount>::new();
    let pass = move |world: &mut World| query.for_each(world, |amount| amount.0 *= 2.0);
    Trial::new(world, pass, |world| {
        let mut digest = Digest::default();
        world.query::<&Amount>().for_each(|amount| digest.add_floats([amount.0]));
        digest
    })
}

fn schedule(n: usize, least_for_threads: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0), D(4.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0), E(5.0))));
    let mut stage = world.stage(Update);
    stage.parallel_wave_min_systems(least_for_threads).unwrap();
    stage.add(|view: View<(&mut A, &mut B)>| view.for_each(|a, b| swap(&mut a.0, &mut b.0)));
    stage.add(|view: View<(&mut C, &mut D)>| view.for_each(|c, d| swap(&mut c.0, &mut d.0)));
    stage.add(|view: View<(&mut C, &mut E)>| view.for_each(|c, e| swap(&mut c.0, &mut e.0)));
    Trial::new(world, run_frame, |world| {
        let mut digest = Digest::default();
        world.query::<(&A, &C)>().for_each(|a, c| digest.add_floats([a.0, c.0]));
        digest
    })
}

fn heavy(Sky(world): &mut Sky, _: f32) {
    world.query_mut::<(&mut Transform, &mut Position)>().par_for_each(|t, p| invert(&mut t.0, p));
}

fn add_remove(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(|index| (A(index as f32),)));
    let ids: Vec<_> = world.entities().collect();
    Trial::new(
        world,
        move |world| {
            ids.iter().for_each(|&id| assert!(world.insert(id, B(0.0))));
            ids.iter().for_each(|&id| assert!(world.remove::<B>(id)));
        },
        |world| {
            let mut digest = Digest::default();
            world.query::<&A>().filter::<Without<B>>().for_each(|a| digest.add_floats([a.0]));
            digest
        },
    )
}
