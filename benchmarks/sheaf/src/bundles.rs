//! What a nested bundle and the builder cost beside a flat tuple of the same components.

use std::ops::Range;

use bench_harness::kernel::{advance, read_four};
use bench_harness::workload::{lookups, looping, spawning};
use bench_harness::{Contender, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::access::get_four;
use crate::structure::spawn_each;
use crate::worlds::plain::{Position, Rotation, Sheaf, Standard, Transform, Velocity, standard};

#[derive(Bundle)]
struct Pose {
    position: Position,
    rotation: Rotation,
}

#[derive(Bundle)]
struct Motion {
    pose: Pose,
    velocity: Velocity,
}

#[derive(Bundle)]
struct Body {
    transform: Transform,
    motion: Motion,
}

pub fn contenders() -> Vec<Contender> {
    let tuple = |work, build| Contender::new(work, "sheaf/tuple", build);
    let nested = |work, build| Contender::new(work, "sheaf/nested", build);
    vec![
        tuple(Work::BundleSpawn, |n| spawning(n, |_| spawn_each)),
        nested(Work::BundleSpawn, |n| spawning(n, |_| spawn_nested)),
        Contender::new(Work::BundleSpawn, "sheaf/builder", |n| spawning(n, |_| spawn_built)),
        tuple(Work::BundleGet, get_four),
        nested(Work::BundleGet, get_nested),
        tuple(Work::BundleQuery, |n| looping(n, |_| move_tuple)),
        nested(Work::BundleQuery, |n| looping(n, |_| move_nested)),
    ]
}

fn spawn_nested(Sheaf(world): &mut Sheaf, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    ids.extend(indexes.map(|index| {
        let (t, p, r, v) = standard(index);
        world.spawn(Body::new(t, Motion::new(Pose::new(p, r), v)))
    }));
}

fn spawn_built(Sheaf(world): &mut Sheaf, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    ids.extend(indexes.map(|index| {
        let (t, p, r, v) = standard(index);
        world.new_entity().with(t).with(p).with(r).with(v).build()
    }));
}

fn get_nested(n: usize) -> Trial {
    lookups(n, |Sheaf(world), id| {
        let body = world.get::<Body>(id).unwrap();
        let pose = body.motion.pose;
        read_four(&body.transform.0, pose.position, pose.rotation, body.motion.velocity)
    })
}

fn move_tuple(Sheaf(world): &mut Sheaf) {
    world.query_mut::<&mut Standard>().for_each(|(_, p, _, v)| advance(p, v));
}

fn move_nested(Sheaf(world): &mut Sheaf) {
    let mut bodies = world.query_mut::<&mut Body>();
    bodies.for_each(|body| advance(body.motion.pose.position, body.motion.velocity));
}
