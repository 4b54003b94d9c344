//! legion: the scheduled frame.

use bench_harness::kernel::bump;
use bench_harness::workload::SYSTEMS_PER_COUNTER;
use bench_harness::{Counter, Digest, Trial, counter_components};
use legion::storage::Component;
use legion::systems::Builder;
use legion::{IntoQuery, Resources, Schedule, SystemBuilder, World};

counter_components!();

pub fn frame(n: usize) -> Trial {
    let mut world = World::default();
    world.extend((0..n).map(counters));
    let mut builder = Schedule::builder();
    for step in 0..SYSTEMS_PER_COUNTER {
        for add in [add::<A>, add::<B>, add::<C>, add::<D>, add::<E>] {
            add(&mut builder, step);
        }
    }
    let (mut schedule, mut resources) = (builder.build(), Resources::default());
    Trial::new(
        world,
        move |world| schedule.execute(world, &mut resources),
        |world| {
            let mut digest = Digest::default();
            for (seed, a, b, c, d, e) in <(&Seed, &A, &B, &C, &D, &E)>::query().iter(world) {
                digest.add([seed.0, a.0, b.0, c.0, d.0, e.0].map(u64::from));
            }
            digest
        },
    )
}

/// Systems this small are quicker on the calling thread than handed to the pool.
fn add<T: Counter + Component>(builder: &mut Builder, step: u32) {
    let system = SystemBuilder::new("bump").with_query(<(&mut T, &Seed)>::query());
    builder.add_thread_local(system.build(move |_, world, (), query| {
        query.for_each_mut(world, |(counter, seed)| bump(counter, seed.0, step));
    }));
}
