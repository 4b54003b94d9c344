//! Loops over every entity.

use bench_harness::kernel::{advance, orbit};
use bench_harness::workload::{fragmented, looping, shattered};
use bench_harness::{Contender, Work};

use crate::worlds::plain::{Position, Sheaf, Velocity};
use crate::worlds::soa;

pub fn contenders() -> Vec<Contender> {
    let plain = |work, build| Contender::new(work, "sheaf", build);
    let soa = |work, build| Contender::new(work, "sheaf/soa", build);
    vec![
        plain(Work::Move, |n| looping(n, |_| move_each)),
        soa(Work::Move, |n| looping(n, |_| move_each_soa)),
        plain(Work::MoveFor, |n| looping(n, |_| move_for)),
        soa(Work::MoveFor, |n| looping(n, |_| move_for_soa)),
        plain(Work::Orbit, |n| looping(n, |_| orbit_each)),
        soa(Work::Orbit, |n| looping(n, |_| orbit_each_soa)),
        soa(Work::OrbitThreads, |n| looping(n, |_| orbit_threads_soa)),
        Contender::new(Work::OrbitThreads, "sheaf/one-thread", |n| looping(n, |_| orbit_each_soa)),
        plain(Work::Fragmented, |n| fragmented(n, |_| move_each)),
        soa(Work::Fragmented, |n| fragmented(n, |_| move_each_soa)),
        plain(Work::Shattered, |n| shattered(n, |_| move_each)),
    ]
}

fn move_each(Sheaf(world): &mut Sheaf, dt: f32) {
    world.query_mut::<(&mut Position, &Velocity)>().for_each(|(p, v)| advance(p, v, dt));
}

fn move_each_soa(soa::Sheaf(world): &mut soa::Sheaf, dt: f32) {
    world.query_mut::<(&mut soa::Position, &soa::Velocity)>().for_each(|(p, v)| advance(p, v, dt));
}

fn move_for(Sheaf(world): &mut Sheaf, dt: f32) {
    for (p, v) in world.query_mut::<(&mut Position, &Velocity)>() {
        advance(p, v, dt);
    }
}

fn move_for_soa(soa::Sheaf(world): &mut soa::Sheaf, dt: f32) {
    for (mut p, v) in world.query_mut::<(&mut soa::Position, &soa::Velocity)>() {
        advance(&mut *p, &*v, dt);
    }
}

fn orbit_each(Sheaf(world): &mut Sheaf, dt: f32) {
    world.query_mut::<(&mut Position, &mut Velocity)>().for_each(|(p, v)| orbit(p, v, dt));
}

fn orbit_each_soa(soa::Sheaf(world): &mut soa::Sheaf, dt: f32) {
    world
        .query_mut::<(&mut soa::Position, &mut soa::Velocity)>()
        .for_each(|(p, v)| orbit(p, v, dt));
}

fn orbit_threads_soa(soa::Sheaf(world): &mut soa::Sheaf, dt: f32) {
    let mut query = world.query_mut::<(&mut soa::Position, &mut soa::Velocity)>();
    query.par_for_each(|(p, v)| orbit(p, v, dt));
}
