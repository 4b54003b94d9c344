//! What a nested bundle, the builder and an archetype cost beside a flat tuple of the same components.

use std::ops::Range;

use bench_harness::kernel::{advance, read_four};
use bench_harness::workload::{lookups, looping, spawning};
use bench_harness::{Contender, Digest, Ecs, Trial, Work};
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

#[archetype]
struct Particle {
    transform: Transform,
    position: Position,
    rotation: Rotation,
    velocity: Velocity,
}

/// A world whose standard entities are spawned as an archetype.
struct Particles(Sheaf);

impl Ecs for Particles {
    type Id = Id<Particle>;

    fn new() -> Self {
        Self(Sheaf::new())
    }

    fn spawn_batch(&mut self, indexes: Range<usize>, ids: &mut Vec<Self::Id>) {
        let Sheaf(world) = &mut self.0;
        ids.extend(
            indexes.map(standard).map(|(t, p, r, v)| Particle::new(t, p, r, v).spawn(world)),
        );
    }

    fn despawn(&mut self, id: Self::Id) {
        self.0.despawn(id.entity());
    }

    fn tag(&mut self, id: Self::Id, bits: usize) {
        self.0.tag(id.entity(), bits);
    }

    fn digest(&mut self) -> Digest {
        self.0.digest()
    }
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
        Contender::new(Work::BundleGet, "sheaf/read-all", read_all),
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

fn read_all(n: usize) -> Trial {
    lookups(n, |Particles(Sheaf(world)), id: Id<Particle>| {
        let particle = Particle::read_all(world, id).unwrap();
        read_four(&particle.transform.0, particle.position, particle.rotation, particle.velocity)
    })
}

fn move_tuple(Sheaf(world): &mut Sheaf, dt: f32) {
    world.query_mut::<&mut Standard>().for_each(|(_, p, _, v)| advance(p, v, dt));
}

fn move_nested(Sheaf(world): &mut Sheaf, dt: f32) {
    let mut bodies = world.query_mut::<&mut Body>();
    bodies.for_each(|body| advance(body.motion.pose.position, body.motion.velocity, dt));
}
