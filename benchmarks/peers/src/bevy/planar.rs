//! bevy_ecs: the move loop on vectors of two floats, without and with change ticks.

use bench_harness::workload::stepping;
use bench_harness::{Contender, Digest, Trial, Work, planar_components};
use bevy_ecs::prelude::*;

planar_components!(#[derive(Component)]);

pub fn contenders() -> [Contender; 2] {
    [
        Contender::new(Work::MovePlanar, "bevy", trial::<false>),
        Contender::new(Work::MovePlanarTracked, "bevy", trial::<true>),
    ]
}

fn trial<const TRACKED: bool>(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(planar));
    let mut query = world.query::<(&mut Place, &Pace)>();
    let pass = move |world: &mut World, dt| {
        for (mut places, paces) in query.contiguous_iter_mut(world).unwrap() {
            let places = if TRACKED { &mut *places } else { places.bypass_change_detection() };
            places.iter_mut().zip(paces).for_each(|(p, v)| p.advance(v, dt));
        }
    };
    stepping(world, pass, |world| {
        let mut digest = Digest::default();
        world.query::<&Place>().iter(world).for_each(|place| place.add_to(&mut digest));
        digest
    })
}
