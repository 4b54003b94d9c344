//! sky_ecs: seven mixed systems, on the calling thread and on the pool.

use bench_harness::kernel::time_step;
use bench_harness::mixed::{self, Screen};
use bench_harness::{Contender, Trial, Work, mixed_components};
use sky_ecs::{ResMut, Update, View, World};

use super::schedule::{SERIAL, THREADS, run_frame};

mixed_components!();

pub fn contenders() -> [Contender; 2] {
    [
        Contender::new(Work::MixedSystems, "sky/serial", |n| frame(n, SERIAL)),
        Contender::new(Work::MixedSystems, "sky/threads", |n| frame(n, THREADS)),
    ]
}

fn frame(n: usize, least_for_threads: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(actor));
    world.insert_resource(Screen::default());
    let mut stage = world.stage(Update);
    stage.parallel_wave_min_systems(least_for_threads).unwrap();
    stage.add(travel).add(tick).add(wander).add(revive).add(fight).add(dress).add(draw);
    Trial::new(world, run_frame, |world| world.get_resource::<Screen>().unwrap().digest())
}

fn travel(view: View<(&mut Spot, &Heading)>) {
    let dt = time_step();
    view.for_each(|spot, heading| mixed::travel(&mut spot.0, &heading.0, dt));
}

fn tick(view: View<&mut Mind>) {
    let dt = time_step();
    view.for_each(|mind| mixed::tick(&mut mind.0, dt));
}

fn wander(view: View<(&Spot, &mut Heading, &Mind)>) {
    view.for_each(|spot, heading, mind| mixed::wander(&spot.0, &mut heading.0, &mind.0));
}

fn revive(view: View<&mut Life>) {
    view.for_each(|life| mixed::revive(&mut life.0));
}

fn fight(view: View<(&mut Life, &Arms)>) {
    view.for_each(|life, arms| mixed::fight(&mut life.0, &arms.0));
}

fn dress(view: View<(&mut Glyph, &Role, &Life)>) {
    view.for_each(|glyph, role, life| mixed::dress(&mut glyph.0, role.0, &life.0));
}

fn draw(view: View<(&Spot, &Glyph)>, mut screen: ResMut<Screen>) {
    let screen = &mut *screen;
    view.for_each(|spot, glyph| screen.draw(&spot.0, glyph.0));
}
