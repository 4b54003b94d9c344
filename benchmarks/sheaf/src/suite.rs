//! The workloads of ecs_bench_suite.

use std::mem::swap;

use bench_harness::kernel::invert;
use bench_harness::workload::{filling_worlds, looping, round_trip};
use bench_harness::{Contender, Digest, Ecs, Trial, Work, for_each_kind, suite_components};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{FRAME, Position, Sheaf, Standard, Transform};

suite_components!(#[derive(Component)]);

#[derive(Component)]
#[component(sparse)]
struct SparseB(#[allow(dead_code)] f32);

pub fn contenders() -> Vec<Contender> {
    let sheaf = |work, build| Contender::new(work, "sheaf", build);
    vec![
        sheaf(Work::SuiteInsert, |n| filling_worlds(n, Sheaf::spawn_batch)),
        sheaf(Work::SuiteFragmented, fragmented),
        sheaf(Work::SuiteSchedule, schedule),
        sheaf(Work::SuiteHeavy, |n| looping(n, |_| heavy)),
        sheaf(Work::SuiteAddRemove, |n| add_remove(n, B)),
        Contender::new(Work::SuiteAddRemove, "sheaf/sparse", |n| add_remove(n, SparseB)),
        sheaf(Work::SuiteText, |n| round_trip(n, write_scene, read_scene)),
    ]
}

fn fragmented(n: usize) -> Trial {
    let mut world = World::new();
    let mut parts = DynamicBundle::new();
    for_each_kind!(kind => for _ in 0..n / 26 {
        world.spawn_dynamic(parts.add(kind()).add(Amount(1.0)));
    });
    Trial::new(
        world,
        |world| world.query_mut::<&mut Amount>().for_each(|amount| amount.0 *= 2.0),
        |world| {
            let mut digest = Digest::default();
            world.query::<&Amount>().for_each(|amount| digest.add_floats([amount.0]));
            digest
        },
    )
}

fn schedule(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0), D(4.0))));
    world.spawn_batch((0..n / 4).map(|_| (A(1.0), B(2.0), C(3.0), E(5.0))));
    let mut schedule = Schedule::new();
    schedule.add(
        Phase::Update,
        (
            |mut query: Query<(&mut A, &mut B)>| query.for_each(|(a, b)| swap(&mut a.0, &mut b.0)),
            |mut query: Query<(&mut C, &mut D)>| query.for_each(|(c, d)| swap(&mut c.0, &mut d.0)),
            |mut query: Query<(&mut C, &mut E)>| query.for_each(|(c, e)| swap(&mut c.0, &mut e.0)),
        ),
    );
    let frame = move |world: &mut World| schedule.run(world, FRAME).unwrap();
    Trial::new(world, frame, |world| {
        let mut digest = Digest::default();
        world.query::<(&A, &C)>().for_each(|(a, c)| digest.add_floats([a.0, c.0]));
        digest
    })
}

fn heavy(Sheaf(world): &mut Sheaf, _: f32) {
    world.query_mut::<(&mut Transform, &mut Position)>().par_for_each(|(t, p)| invert(&mut t.0, p));
}

fn add_remove<T: Bundle>(n: usize, make: impl Fn(f32) -> T + 'static) -> Trial {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..n).map(|index| A(index as f32))).collect();
    Trial::new(
        world,
        move |world| {
            ids.iter().for_each(|&id| world.insert(id, make(0.0)).unwrap());
            ids.iter().for_each(|&id| world.remove::<T>(id).unwrap());
        },
        |world| {
            let mut digest = Digest::default();
            world.query::<&A>().without::<T>().for_each(|a| digest.add_floats([a.0]));
            digest
        },
    )
}

fn write_scene(Sheaf(world): &Sheaf, bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(world.to_scene().unwrap().text().as_bytes());
}

fn read_scene(Sheaf(world): &mut Sheaf, bytes: &[u8]) {
    // The `soa` components have the same names.
    world.register::<Standard>().unwrap();
    world.spawn_scene(&str::from_utf8(bytes).unwrap().parse().unwrap()).unwrap();
}
