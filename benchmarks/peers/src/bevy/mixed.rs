//! bevy_ecs: seven mixed systems, on each executor.

use bench_harness::kernel::time_step;
use bench_harness::mixed::{self, Screen};
use bench_harness::{Contender, Trial, Work, mixed_components};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{MultiThreadedExecutor, SingleThreadedExecutor, SystemExecutor};
use bevy_tasks::{ComputeTaskPool, TaskPool};

mixed_components!(#[derive(Component)]);

#[derive(Resource, Default)]
struct Display(Screen);

pub fn contenders() -> [Contender; 2] {
    [
        Contender::new(Work::MixedSystems, "bevy/serial", |n| {
            frame(n, SingleThreadedExecutor::new())
        }),
        Contender::new(Work::MixedSystems, "bevy/threads", |n| {
            ComputeTaskPool::get_or_init(TaskPool::new);
            frame(n, MultiThreadedExecutor::new())
        }),
    ]
}

fn frame(n: usize, executor: impl SystemExecutor + 'static) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(actor));
    world.insert_resource(Display::default());
    let mut schedule = Schedule::default();
    schedule.set_executor(executor);
    schedule.add_systems((
        ((travel, tick), wander).chain(),
        (revive, fight, dress).chain(),
        draw.after(travel).after(dress),
    ));
    Trial::new(
        world,
        move |world| schedule.run(world),
        |world| world.resource::<Display>().0.digest(),
    )
}

fn travel(mut query: Query<(&mut Spot, &Heading)>) {
    let dt = time_step();
    query.iter_mut().for_each(|(mut spot, heading)| {
        mixed::travel(&mut spot.bypass_change_detection().0, &heading.0, dt);
    });
}

fn tick(mut query: Query<&mut Mind>) {
    let dt = time_step();
    query.iter_mut().for_each(|mut mind| mixed::tick(&mut mind.bypass_change_detection().0, dt));
}

fn wander(mut query: Query<(&Spot, &mut Heading, &Mind)>) {
    query.iter_mut().for_each(|(spot, mut heading, mind)| {
        mixed::wander(&spot.0, &mut heading.bypass_change_detection().0, &mind.0);
    });
}

fn revive(mut query: Query<&mut Life>) {
    query.iter_mut().for_each(|mut life| mixed::revive(&mut life.bypass_change_detection().0));
}

fn fight(mut query: Query<(&mut Life, &Arms)>) {
    query.iter_mut().for_each(|(mut life, arms)| {
        mixed::fight(&mut life.bypass_change_detection().0, &arms.0);
    });
}

fn dress(mut query: Query<(&mut Glyph, &Role, &Life)>) {
    query.iter_mut().for_each(|(mut glyph, role, life)| {
        mixed::dress(&mut glyph.bypass_change_detection().0, role.0, &life.0);
    });
}

fn draw(query: Query<(&Spot, &Glyph)>, mut display: ResMut<Display>) {
    let screen = &mut display.0;
    query.iter().for_each(|(spot, glyph)| screen.draw(&spot.0, glyph.0));
}
