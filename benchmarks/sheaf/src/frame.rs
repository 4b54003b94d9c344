//! The whole frame, as systems in a schedule with its default settings.

use std::marker::PhantomData;
use std::time::Duration;

use bench_harness::kernel::{advance, orbit};
use bench_harness::workload::{Game, HEALTH, Script, index_of, orbits, whole_frame};
use bench_harness::{Contender, Digest, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{Position, Standard, Transform, Velocity, standard};

#[derive(Component)]
struct Health(u32);

#[derive(Component)]
struct Orbiter;

#[derive(Component, Default)]
struct Stunned;

#[derive(Component, Default)]
#[component(sparse)]
struct SparseStunned;

#[derive(Resource, Default)]
struct Orders(Script<Entity>);

pub fn contenders() -> [Contender; 2] {
    [
        Contender::new(Work::WholeFrame, "sheaf", whole_frame::<Arena<Stunned>>),
        Contender::new(Work::WholeFrame, "sheaf/sparse", whole_frame::<Arena<SparseStunned>>),
    ]
}

fn steer(mut orbiters: Query<(&mut Position, &mut Velocity), With<Orbiter>>, orders: Res<Orders>) {
    let dt = orders.0.dt;
    orbiters.for_each(|(p, v)| orbit(p, v, dt));
}

fn travel(mut movers: Query<(&mut Position, &Velocity)>, orders: Res<Orders>) {
    let dt = orders.0.dt;
    movers.for_each(|(p, v)| advance(p, v, dt));
}

fn damage(mut healths: Query<&mut Health>, orders: Res<Orders>) {
    for &id in &orders.0.hit {
        healths.get_mut(id).unwrap().0 -= 1;
    }
}

fn stun<S: Component + Bundle + Default>(mut commands: Commands, orders: Res<Orders>) {
    for &id in &orders.0.stunned {
        commands.insert(id, S::default());
    }
    for &id in &orders.0.recovered {
        commands.remove::<S>(id);
    }
}

fn replace(mut commands: Commands, orders: Res<Orders>) {
    for &id in &orders.0.doomed {
        commands.despawn(id);
    }
    for index in orders.0.born.clone() {
        if orbits(index) {
            commands.spawn((standard(index), Health(HEALTH), Orbiter));
        } else {
            commands.spawn((standard(index), Health(HEALTH)));
        }
    }
}

struct Arena<S> {
    world: World,
    schedule: Schedule,
    tag: PhantomData<S>,
}

impl<S: Component + Bundle + Default> Game for Arena<S> {
    type Id = Entity;

    fn new() -> Self {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        world.insert_resource(Orders::default());
        schedule.add(Phase::Update, (steer, travel.after(steer), damage, stun::<S>, replace));
        Self { world, schedule, tag: PhantomData }
    }

    fn script(&mut self) -> &mut Script<Entity> {
        &mut self.world.resource_mut::<Orders>().unwrap().0
    }

    fn frame(&mut self) {
        self.schedule.run(&mut self.world, Duration::from_millis(16)).unwrap();
    }

    fn roster(&mut self, mut visit: impl FnMut(Entity, &[f32; 16])) {
        self.world.query::<(Entity, &Transform)>().for_each(|(id, t)| visit(id, &t.0));
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        for ((t, p, r, v), health, stunned) in self.world.query::<(&Standard, &Health, Has<S>)>() {
            digest.add_body(&t.0, p, r, v);
            digest.add([index_of(&t.0) as u64, health.0.into(), stunned.into()]);
        }
        digest
    }
}
