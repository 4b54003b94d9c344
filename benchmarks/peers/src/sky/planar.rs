//! sky_ecs: the move loop on vectors of two floats.

use bench_harness::workload::stepping;
use bench_harness::{Digest, Trial, planar_components};
use sky_ecs::{PreparedQuery, World};

planar_components!();

pub fn trial(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(planar));
    let mut query = PreparedQuery::<(&mut Place, &Pace)>::new();
    let pass = move |world: &mut World, dt| query.for_each(world, |p, v| p.advance(v, dt));
    stepping(world, pass, |world| {
        let mut digest = Digest::default();
        world.query::<&Place>().for_each(|place| place.add_to(&mut digest));
        digest
    })
}
