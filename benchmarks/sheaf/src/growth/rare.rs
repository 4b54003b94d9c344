//! Many types of sparse components or of links, each on ten entities of a large world.

use bench_harness::{Contender, Digest, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::Position;

const HOLDERS: usize = 10;

#[derive(Component, Clone)]
#[component(sparse, clone)]
struct Rare<const N: usize>(#[allow(dead_code)] u32);

#[derive(Relation)]
struct Tie<const N: usize>;

/// An array of `$function::<N>`, for ten values of `N` after each of the tens.
macro_rules! instances {
    ($function:ident, $($tens:literal)*) => {
        [$(instances!(@ten $function, $tens, 0 1 2 3 4 5 6 7 8 9)),*].as_flattened()
    };
    (@ten $function:ident, $tens:literal, $($ones:literal)*) => {
        [$($function::<{ $tens + $ones }> as _),*]
    };
}

pub fn contenders() -> Vec<Contender> {
    macro_rules! both {
        ($work:ident, $trial:ident) => {
            [
                Contender::new(Work::$work, "sheaf", $trial),
                Contender::new(Work::$work, "sheaf/small", |n| $trial(n / 100)),
            ]
        };
    }
    [both!(RareComponents, components), both!(RareSnapshot, snapshot), both!(RareRelations, links)]
        .concat()
}

/// A world of `n` entities, and ten of them that lie far apart.
fn populated(n: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let ids = world.spawn_batch((0..n).map(|_| Position::default()));
    let holders = ids.skip(n / HOLDERS - 1).step_by(n / HOLDERS).collect();
    (world, holders)
}

/// Gives each holder a value of each of 200 types.
fn add_components(world: &mut World, holders: &[Entity]) {
    fn add<const N: usize>(parts: &mut DynamicBundle) {
        parts.add(Rare::<N>(1));
    }

    const ADDERS: &[fn(&mut DynamicBundle)] =
        instances!(add, 0 10 20 30 40 50 60 70 80 90 100 110 120 130 140 150 160 170 180 190);
    let mut parts = DynamicBundle::new();
    for &id in holders {
        ADDERS.iter().for_each(|add| add(&mut parts));
        world.insert_dynamic(id, &mut parts).unwrap();
    }
}

fn count_holders(world: &World) -> Digest {
    Digest::default().and(world.query::<&Rare<199>>().count() as u64)
}

fn components(n: usize) -> Trial {
    let (world, holders) = populated(n);
    Trial::new(world, move |world| add_components(world, &holders), |world| count_holders(world))
}

/// The snapshot shares the table's pages with one from before, so only the new values weigh.
fn snapshot(n: usize) -> Trial {
    let (mut world, holders) = populated(n);
    let earlier = world.snapshot().unwrap();
    add_components(&mut world, &holders);
    Trial::new(
        (world, vec![earlier]),
        |(world, snapshots)| snapshots.push(world.snapshot().unwrap()),
        |(_, snapshots)| count_holders(snapshots[1].world()),
    )
}

/// Chains the holders in each of 20 relations.
fn links(n: usize) -> Trial {
    fn chain<const N: usize>(world: &mut World, holders: &[Entity]) {
        for pair in holders.windows(2) {
            world.relate(pair[0], Tie::<N>, pair[1]).unwrap();
        }
    }

    const CHAINERS: &[fn(&mut World, &[Entity])] = instances!(chain, 0 10);
    let (world, holders) = populated(n);
    Trial::new(
        world,
        move |world| CHAINERS.iter().for_each(|chain| chain(world, &holders)),
        |world| Digest::default().and(world.relations::<Tie<19>>().iter().count() as u64),
    )
}
