//! shipyard: the workloads of ecs_bench_suite that sparse sets are good at.

use bench_harness::workload::{filling_worlds, shattered};
use bench_harness::{Contender, Digest, Ecs, Trial, Work, for_each_kind, suite_components};
use shipyard::{Component, EntitiesViewMut, IntoIter, Remove, View, ViewMut, World};

use super::{Shipyard, move_each};

suite_components!(#[derive(Component)]);

pub fn contenders() -> Vec<Contender> {
    let shipyard = |work, build| Contender::new(work, "shipyard", build);
    vec![
        shipyard(Work::SuiteInsert, |n| filling_worlds(n, Shipyard::spawn_batch)),
        shipyard(Work::SuiteFragmented, fragmented),
        shipyard(Work::SuiteAddRemove, add_remove),
        shipyard(Work::Shattered, |n| shattered(n, |_| move_each)),
    ]
}

fn fragmented(n: usize) -> Trial {
    let mut world = World::new();
    for_each_kind!(kind => for _ in 0..n / 26 {
        world.add_entity((kind(), Amount(1.0)));
    });
    let double =
        |mut amounts: ViewMut<Amount>| (&mut amounts).iter().for_each(|amount| amount.0 *= 2.0);
    Trial::new(
        world,
        move |world| world.run(double),
        |world| {
            let mut digest = Digest::default();
            world.run(|amounts: View<Amount>| {
                amounts.iter().for_each(|amount| digest.add_floats([amount.0]))
            });
            digest
        },
    )
}

fn add_remove(n: usize) -> Trial {
    let mut world = World::new();
    let ids: Vec<_> = world.bulk_add_entity((0..n).map(|index| A(index as f32))).collect();
    Trial::new(
        world,
        move |world| {
            world.run(|entities: EntitiesViewMut, mut b: ViewMut<B>| {
                ids.iter().for_each(|&id| entities.add_component(id, &mut b, B(0.0)));
                ids.iter().for_each(|&id| _ = b.remove(id));
            });
        },
        |world| {
            let mut digest = Digest::default();
            world.run(|a: View<A>, b: View<B>| {
                (&a, !&b).iter().for_each(|(a, ())| digest.add_floats([a.0]))
            });
            digest
        },
    )
}
