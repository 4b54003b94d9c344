//! bevy_ecs: the scheduled frame, on each executor.

use bench_harness::kernel::bump;
use bench_harness::workload::SYSTEMS_PER_COUNTER;
use bench_harness::{Contender, Counter, Digest, Trial, Work, counter_components};
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{MultiThreadedExecutor, SingleThreadedExecutor, SystemExecutor};
use bevy_tasks::{ComputeTaskPool, TaskPool};

counter_components!(#[derive(Component)]);

pub fn contenders() -> [Contender; 2] {
    [
        Contender::new(Work::Schedule, "bevy/serial", |n| frame(n, SingleThreadedExecutor::new())),
        Contender::new(Work::Schedule, "bevy/threads", |n| {
            ComputeTaskPool::get_or_init(TaskPool::new);
            frame(n, MultiThreadedExecutor::new())
        }),
    ]
}

fn frame(n: usize, executor: impl SystemExecutor + 'static) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(counters));
    let mut schedule = Schedule::default();
    schedule.set_executor(executor);
    for step in 0..SYSTEMS_PER_COUNTER {
        for add in [add::<A>, add::<B>, add::<C>, add::<D>, add::<E>] {
            add(&mut schedule, step);
        }
    }
    Trial::new(
        world,
        move |world| schedule.run(world),
        |world| {
            let mut digest = Digest::default();
            for (seed, a, b, c, d, e) in world.query::<(&Seed, &A, &B, &C, &D, &E)>().iter(world) {
                digest.add([seed.0, a.0, b.0, c.0, d.0, e.0].map(u64::from));
            }
            digest
        },
    )
}

fn add<T: Counter + Component<Mutability = Mutable>>(schedule: &mut Schedule, step: u32) {
    schedule.add_systems(move |mut query: Query<(&mut T, &Seed)>| {
        for (mut counters, seeds) in query.contiguous_iter_mut().unwrap() {
            for (counter, seed) in counters.bypass_change_detection().iter_mut().zip(seeds) {
                bump(counter, seed.0, step);
            }
        }
    });
}
