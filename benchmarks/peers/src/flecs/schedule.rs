//! flecs_ecs: the scheduled frame, on the default pipeline.

use bench_harness::kernel::bump;
use bench_harness::workload::SYSTEMS_PER_COUNTER;
use bench_harness::{Digest, Trial, counter_components};
use flecs_ecs::prelude::*;

counter_components!(#[derive(Component)]);

pub fn frame(n: usize) -> Trial {
    let world = World::new();
    for (seed, a, b, c, d, e) in (0..n).map(counters) {
        world.entity().set(seed).set(a).set(b).set(c).set(d).set(e);
    }
    for step in 0..SYSTEMS_PER_COUNTER {
        world.system::<(&mut A, &Seed)>().each(move |(a, seed)| bump(a, seed.0, step));
        world.system::<(&mut B, &Seed)>().each(move |(b, seed)| bump(b, seed.0, step));
        world.system::<(&mut C, &Seed)>().each(move |(c, seed)| bump(c, seed.0, step));
        world.system::<(&mut D, &Seed)>().each(move |(d, seed)| bump(d, seed.0, step));
        world.system::<(&mut E, &Seed)>().each(move |(e, seed)| bump(e, seed.0, step));
    }
    Trial::new(
        world,
        |world| assert!(world.progress_time(1.0)),
        |world| {
            let mut digest = Digest::default();
            world.new_query::<(&Seed, &A, &B, &C, &D, &E)>().each(|(seed, a, b, c, d, e)| {
                digest.add([seed.0, a.0, b.0, c.0, d.0, e.0].map(u64::from));
            });
            digest
        },
    )
}
