//! The move loop in the other ways that a program would write it.

use bench_harness::kernel::advance_all;
use bench_harness::workload::{looping, stepping};
use bench_harness::{Body, Contender, Digest, Trial, Work};
use glam::Vec3;
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{FRAME, Position, Rotation, Sheaf, Transform, Velocity, standard};

#[derive(Bundle)]
struct Motion {
    position: Position,
    velocity: Velocity,
}

#[derive(Component)]
struct GlamPosition(Vec3);

#[derive(Component)]
struct GlamVelocity(Vec3);

pub fn contenders() -> Vec<Contender> {
    let spelling = |name, build| Contender::new(Work::MoveSpellings, name, build);
    vec![
        spelling("sheaf/fields", |n| looping(n, |_| by_fields)),
        spelling("sheaf/glam", with_glam),
        spelling("sheaf/bundle", |n| looping(n, |_| through_bundle)),
        spelling("sheaf/option", |n| looping(n, |_| with_option)),
        spelling("sheaf/chunks", |n| looping(n, |_| by_chunks)),
        spelling("sheaf/system", in_system),
    ]
}

fn by_fields(Sheaf(world): &mut Sheaf, dt: f32) {
    world.query_mut::<(&mut Position, &Velocity)>().for_each(|(p, v)| {
        p.x += v.x * dt;
        p.y += v.y * dt;
        p.z += v.z * dt;
    });
}

fn with_glam(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(|index| {
        let (t, _, r, _) = standard(index);
        let body = Body::at(index);
        (t, GlamPosition(body.position.into()), r, GlamVelocity(body.velocity.into()))
    }));
    stepping(
        world,
        |world, dt| {
            let mut movers = world.query_mut::<(&mut GlamPosition, &GlamVelocity)>();
            movers.for_each(|(p, v)| p.0 += v.0 * dt);
        },
        |world| {
            let mut digest = Digest::default();
            let bodies = world.query::<(&Transform, &GlamPosition, &Rotation, &GlamVelocity)>();
            for (t, p, r, v) in bodies {
                digest.add_body(&t.0, &p.0.to_array(), r, &v.0.to_array());
            }
            digest
        },
    )
}

fn through_bundle(Sheaf(world): &mut Sheaf, dt: f32) {
    world.query_mut::<&mut Motion>().for_each(|motion| {
        motion.position.x += motion.velocity.x * dt;
        motion.position.y += motion.velocity.y * dt;
        motion.position.z += motion.velocity.z * dt;
    });
}

fn with_option(Sheaf(world): &mut Sheaf, dt: f32) {
    world.query_mut::<(&mut Position, Option<&Velocity>)>().for_each(|(p, v)| {
        if let Some(v) = v {
            p.x += v.x * dt;
            p.y += v.y * dt;
            p.z += v.z * dt;
        }
    });
}

fn by_chunks(Sheaf(world): &mut Sheaf, dt: f32) {
    world.query_mut::<(&mut Position, &Velocity)>().for_each_chunk(|(p, v)| advance_all(p, v, dt));
}

fn in_system(n: usize) -> Trial {
    fn travel(mut movers: Query<(&mut Position, &Velocity)>, time: Res<Time>) {
        let dt = time.delta_secs();
        movers.for_each(|(p, v)| {
            p.x += v.x * dt;
            p.y += v.y * dt;
            p.z += v.z * dt;
        });
    }

    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, travel);
    looping(n, |_| move |Sheaf(world): &mut Sheaf, _| schedule.run(world, FRAME).unwrap())
}
