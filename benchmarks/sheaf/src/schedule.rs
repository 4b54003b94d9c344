//! The scheduled frame, with the schedule's default settings.

use std::time::Duration;

use bench_harness::kernel::bump;
use bench_harness::workload::SYSTEMS_PER_COUNTER;
use bench_harness::{Contender, Digest, Trial, Work, counter_components};
use sheaf_ecs::prelude::*;

counter_components!(#[derive(Component)]);

pub fn contenders() -> [Contender; 1] {
    [Contender::new(Work::Schedule, "sheaf", frame)]
}

macro_rules! add_bumps {
    ($schedule:ident, $step:ident, $($counter:ty),*) => {$(
        $schedule.add(Phase::Update, move |mut query: Query<(&mut $counter, &Seed)>| {
            query.for_each(|(counter, seed)| bump(counter, seed.0, $step));
        });
    )*};
}

fn frame(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(counters));
    let mut schedule = Schedule::new();
    for step in 0..SYSTEMS_PER_COUNTER {
        add_bumps!(schedule, step, A, B, C, D, E);
    }
    Trial::new(
        world,
        move |world| schedule.run(world, Duration::from_millis(16)).unwrap(),
        |world| {
            let mut digest = Digest::default();
            for (seed, a, b, c, d, e) in world.query::<(&Seed, &A, &B, &C, &D, &E)>() {
                digest.add([seed.0, a.0, b.0, c.0, d.0, e.0].map(u64::from));
            }
            digest
        },
    )
}
