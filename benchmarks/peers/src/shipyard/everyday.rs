//! shipyard: the small jobs that sparse sets are good at.

use bench_harness::kernel::read;
use bench_harness::workload::*;
use bench_harness::{Contender, Trial, Work};
use shipyard::{Component, EntityId, Get, IntoIter, View};

use super::{Mark, Position, Shipyard, Velocity, add_marks};

#[derive(Component)]
struct Target(EntityId);

pub fn contenders() -> Vec<Contender> {
    let shipyard = |work, build| Contender::new(work, "shipyard", build);
    vec![
        shipyard(Work::SmallQuery, |n| asking(n, FEW, add_marks, |_| small_query)),
        shipyard(Work::Follow, follow),
        shipyard(Work::Overwrite, |n| writes(n, overwrite)),
        shipyard(Work::DespawnAtRandom, despawning_at_random::<Shipyard>),
        shipyard(Work::Clear, |n| clearing(n, |Shipyard(world)| world.clear())),
    ]
}

fn small_query(Shipyard(world): &mut Shipyard) -> u64 {
    world
        .run(|p: View<Position>, marks: View<Mark>| (&p, &marks).iter().map(|(p, _)| read(p)).sum())
}

fn follow(n: usize) -> Trial {
    lookups_with(n, |Shipyard(world), ids| {
        // In the order of the positions, so that the loop reads both sets from front to back.
        let mut pursuits: Vec<_> = pursuits(ids).collect();
        pursuits.sort_by_key(|(id, _): &(EntityId, _)| id.index());
        pursuits.into_iter().for_each(|(id, target)| world.add_component(id, Target(target)));
        |Shipyard(world): &mut Shipyard, _: &[EntityId]| {
            world.run(|positions: View<Position>, targets: View<Target>| {
                let followers = (&positions, &targets).iter();
                followers.map(|(p, target)| read(p) ^ read(positions.get(target.0).unwrap())).sum()
            })
        }
    })
}

fn overwrite(Shipyard(world): &mut Shipyard, id: EntityId) {
    world.add_component(id, Velocity::default());
}
