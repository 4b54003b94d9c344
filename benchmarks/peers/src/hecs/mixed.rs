//! hecs: seven mixed systems, as plain loops.

use bench_harness::mixed::{self, Screen};
use bench_harness::workload::stepping;
use bench_harness::{Contender, Trial, Work, mixed_components};
use hecs::{Query, World};

mixed_components!();

pub fn contenders() -> [Contender; 1] {
    [Contender::new(Work::MixedSystems, "hecs", trial)]
}

fn trial(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(actor));
    stepping((world, Screen::default()), frame, |(_, screen)| screen.digest())
}

fn frame((world, screen): &mut (World, Screen), dt: f32) {
    each::<(&mut Spot, &Heading)>(world, |(spot, heading)| {
        mixed::travel(&mut spot.0, &heading.0, dt)
    });
    each::<&mut Mind>(world, |mind| mixed::tick(&mut mind.0, dt));
    each::<(&Spot, &mut Heading, &Mind)>(world, |(spot, heading, mind)| {
        mixed::wander(&spot.0, &mut heading.0, &mind.0);
    });
    each::<&mut Life>(world, |life| mixed::revive(&mut life.0));
    each::<(&mut Life, &Arms)>(world, |(life, arms)| mixed::fight(&mut life.0, &arms.0));
    each::<(&mut Glyph, &Role, &Life)>(world, |(glyph, role, life)| {
        mixed::dress(&mut glyph.0, role.0, &life.0);
    });
    each::<(&Spot, &Glyph)>(world, |(spot, glyph)| screen.draw(&spot.0, glyph.0));
}

#[inline]
fn each<Q: Query>(world: &mut World, visit: impl FnMut(Q::Item<'_>)) {
    world.query_mut::<Q>().into_iter().for_each(visit);
}
