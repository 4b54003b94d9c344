//! shipyard: the scheduled frame.

use bench_harness::kernel::bump;
use bench_harness::workload::SYSTEMS_PER_COUNTER;
use bench_harness::{Counter, Digest, Trial, counter_components};
use shipyard::{Component, IntoIter, View, ViewMut, Workload, World, track};

counter_components!(#[derive(Component)]);

pub fn frame(n: usize) -> Trial {
    let mut world = World::new();
    world.bulk_add_entity((0..n).map(counters));
    let mut workload = Workload::new("frame");
    // Shipyard knows a system by its type, so the step has to be part of that.
    macro_rules! add_steps {
        ($($step:literal)*) => {
            const _: () = assert!([$($step),*].len() == SYSTEMS_PER_COUNTER as usize);
            $(workload = add::<$step>(workload);)*
        };
    }
    add_steps!(0 1 2 3 4 5 6 7 8 9);
    workload.add_to_world(&world).unwrap();
    Trial::new(
        world,
        |world| world.run_default_workload().unwrap(),
        |world| {
            let mut digest = Digest::default();
            for (seed, a, b, c, d, e) in &mut world.iter::<(&Seed, &A, &B, &C, &D, &E)>() {
                digest.add([seed.0, a.0, b.0, c.0, d.0, e.0].map(u64::from));
            }
            digest
        },
    )
}

fn add<const STEP: u32>(workload: Workload) -> Workload {
    workload
        .with_system(system::<A, STEP>)
        .with_system(system::<B, STEP>)
        .with_system(system::<C, STEP>)
        .with_system(system::<D, STEP>)
        .with_system(system::<E, STEP>)
}

fn system<T, const STEP: u32>(mut counters: ViewMut<T>, seeds: View<Seed>)
where
    T: Counter + Component<Tracking = track::Untracked> + Send + Sync,
{
    (&mut counters, &seeds).iter().for_each(|(counter, seed)| bump(counter, seed.0, STEP));
}
