//! Seven mixed systems, in a schedule with its default settings.

use bench_harness::mixed::{self, Screen};
use bench_harness::{Contender, Trial, Work, mixed_components};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::FRAME;

mixed_components!(#[derive(Component)]);

#[derive(Resource, Default)]
struct Display(Screen);

pub fn contenders() -> [Contender; 1] {
    [Contender::new(Work::MixedSystems, "sheaf", frame)]
}

fn frame(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(actor));
    world.insert_resource(Display::default());
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, (travel, tick, wander, revive, fight, dress, draw));
    Trial::new(
        world,
        move |world| schedule.run(world, FRAME).unwrap(),
        |world| world.resource::<Display>().unwrap().0.digest(),
    )
}

fn travel(mut query: Query<(&mut Spot, &Heading)>, time: Res<Time>) {
    let dt = time.delta_secs();
    query.for_each(|(spot, heading)| mixed::travel(&mut spot.0, &heading.0, dt));
}

fn tick(mut query: Query<&mut Mind>, time: Res<Time>) {
    let dt = time.delta_secs();
    query.for_each(|mind| mixed::tick(&mut mind.0, dt));
}

fn wander(mut query: Query<(&Spot, &mut Heading, &Mind)>) {
    query.for_each(|(spot, heading, mind)| mixed::wander(&spot.0, &mut heading.0, &mind.0));
}

fn revive(mut query: Query<&mut Life>) {
    query.for_each(|life| mixed::revive(&mut life.0));
}

fn fight(mut query: Query<(&mut Life, &Arms)>) {
    query.for_each(|(life, arms)| mixed::fight(&mut life.0, &arms.0));
}

fn dress(mut query: Query<(&mut Glyph, &Role, &Life)>) {
    query.for_each(|(glyph, role, life)| mixed::dress(&mut glyph.0, role.0, &life.0));
}

fn draw(query: Query<(&Spot, &Glyph)>, mut display: ResMut<Display>) {
    let screen = &mut display.0;
    query.for_each(|(spot, glyph)| screen.draw(&spot.0, glyph.0));
}
