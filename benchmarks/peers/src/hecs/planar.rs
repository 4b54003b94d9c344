//! hecs: the move loop on vectors of two floats.

use bench_harness::workload::stepping;
use bench_harness::{Digest, Trial, planar_components};
use hecs::{PreparedQuery, World};

planar_components!();

pub fn trial(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(planar));
    let mut query = PreparedQuery::<(&mut Place, &Pace)>::new();
    let pass =
        move |world: &mut World, dt| query.query_mut(world).for_each(|(p, v)| p.advance(v, dt));
    stepping(world, pass, |world| {
        let mut digest = Digest::default();
        world.query_mut::<&Place>().into_iter().for_each(|place| place.add_to(&mut digest));
        digest
    })
}
