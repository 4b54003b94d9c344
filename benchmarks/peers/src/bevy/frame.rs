//! bevy_ecs: the whole frame, on each executor and with each storage for the tag.

use std::marker::PhantomData;

use bench_harness::kernel::{advance_all, orbit_all};
use bench_harness::workload::{Game, HEALTH, Script, index_of, orbits, whole_frame};
use bench_harness::{Contender, Digest, Work};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{MultiThreadedExecutor, SingleThreadedExecutor};
use bevy_tasks::{ComputeTaskPool, TaskPool};

use super::{Position, Rotation, Transform, Velocity, standard};

#[derive(Component)]
struct Health(u32);

#[derive(Component)]
struct Orbiter;

#[derive(Component, Default)]
struct Stunned;

#[derive(Component, Default)]
#[component(storage = "SparseSet")]
struct SparseStunned;

#[derive(Resource, Default)]
struct Orders(Script<Entity>);

pub fn contenders() -> [Contender; 3] {
    let bevy = |name, build| Contender::new(Work::WholeFrame, name, build);
    [
        bevy("bevy", whole_frame::<Arena<Stunned, false>>),
        bevy("bevy/sparse", whole_frame::<Arena<SparseStunned, false>>),
        bevy("bevy/sparse-threads", whole_frame::<Arena<SparseStunned, true>>),
    ]
}

fn steer(mut orbiters: Query<(&mut Position, &mut Velocity), With<Orbiter>>, orders: Res<Orders>) {
    let dt = orders.0.dt;
    for (mut p, mut v) in orbiters.contiguous_iter_mut().unwrap() {
        orbit_all(p.bypass_change_detection(), v.bypass_change_detection(), dt);
    }
}

fn travel(mut movers: Query<(&mut Position, &Velocity)>, orders: Res<Orders>) {
    let dt = orders.0.dt;
    for (mut p, v) in movers.contiguous_iter_mut().unwrap() {
        advance_all(p.bypass_change_detection(), v, dt);
    }
}

fn damage(mut healths: Query<&mut Health>, orders: Res<Orders>) {
    for &id in &orders.0.hit {
        healths.get_mut(id).unwrap().bypass_change_detection().0 -= 1;
    }
}

fn stun<S: Component + Default>(mut commands: Commands, orders: Res<Orders>) {
    commands
        .insert_batch(orders.0.stunned.iter().map(|&id| (id, S::default())).collect::<Vec<_>>());
    for &id in &orders.0.recovered {
        commands.entity(id).remove::<S>();
    }
}

fn replace(mut commands: Commands, orders: Res<Orders>) {
    for &id in &orders.0.doomed {
        commands.entity(id).despawn();
    }
    // `spawn_batch` reserves by the iterator's upper bound, so it is given exact ones.
    let (orbiters, others): (Vec<_>, Vec<_>) = orders.0.born.clone().partition(|i| orbits(*i));
    commands.spawn_batch(others.into_iter().map(|i| (standard(i), Health(HEALTH))));
    commands.spawn_batch(orbiters.into_iter().map(|i| (standard(i), Health(HEALTH), Orbiter)));
}

struct Arena<S, const THREADS: bool> {
    world: World,
    schedule: Schedule,
    tag: PhantomData<S>,
}

impl<S: Component + Default, const THREADS: bool> Game for Arena<S, THREADS> {
    type Id = Entity;

    fn new() -> Self {
        let (mut world, mut schedule) = (World::new(), Schedule::default());
        world.insert_resource(Orders::default());
        if THREADS {
            ComputeTaskPool::get_or_init(TaskPool::new);
            schedule.set_executor(MultiThreadedExecutor::new());
        } else {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        schedule.add_systems((steer, travel.after(steer), damage, stun::<S>, replace));
        Self { world, schedule, tag: PhantomData }
    }

    fn script(&mut self) -> &mut Script<Entity> {
        &mut self.world.resource_mut::<Orders>().into_inner().0
    }

    fn frame(&mut self) {
        self.schedule.run(&mut self.world);
        self.world.clear_trackers();
    }

    fn roster(&mut self, mut visit: impl FnMut(Entity, &[f32; 16])) {
        let mut query = self.world.query::<(Entity, &Transform)>();
        query.iter(&self.world).for_each(|(id, t)| visit(id, &t.0));
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        let mut query =
            self.world.query::<(&Transform, &Position, &Rotation, &Velocity, &Health, Has<S>)>();
        for (t, p, r, v, health, stunned) in query.iter(&self.world) {
            digest.add_body(&t.0, p, r, v);
            digest.add([index_of(&t.0) as u64, health.0.into(), stunned.into()]);
        }
        digest
    }
}
