//! The move loop on vectors of two floats, plain and `tracked`.

use bench_harness::{Contender, Work};

macro_rules! planar_trial {
    ($(#[$attribute:meta])?) => {
        |n| {
            use bench_harness::workload::stepping;
            use bench_harness::{Digest, planar_components};
            use sheaf_ecs::prelude::*;

            planar_components!(#[derive(Component)] $(#[$attribute])?);

            let mut world = World::new();
            world.spawn_batch((0..n).map(planar));
            stepping(
                world,
                |world, dt| {
                    world.query_mut::<(&mut Place, &Pace)>().for_each(|(p, v)| p.advance(v, dt));
                },
                |world| {
                    let mut digest = Digest::default();
                    world.query::<&Place>().for_each(|place| place.add_to(&mut digest));
                    digest
                },
            )
        }
    };
}

pub fn contenders() -> [Contender; 2] {
    [
        Contender::new(Work::MovePlanar, "sheaf", planar_trial!()),
        Contender::new(Work::MovePlanarTracked, "sheaf", planar_trial!(#[component(tracked)])),
    ]
}
