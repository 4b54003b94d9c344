//! A world whose entities have toggled tags for long, beside a new world of the same entities.

use std::hint::black_box;

use bench_harness::kernel::advance;
use bench_harness::{Contender, Ecs, Trial, Work};
use sheaf_ecs::delta::Feed;
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{FRAME, Position, Sheaf, Velocity, standard};

const ENTITIES: usize = 1000;

/// What can be done with one of the tags.
struct TagVerbs {
    toggle: fn(&mut World, Entity),
    add_to: fn(&mut DynamicBundle),
}

macro_rules! tags {
    ($($tag:ident)*) => {
        $(
            #[derive(Component, Data, Clone, Copy)]
            struct $tag;
        )*

        const TAGS: &[TagVerbs] = &[$(
            TagVerbs {
                toggle: |world, id| match world.has::<$tag>(id) {
                    true => world.remove::<$tag>(id).unwrap(),
                    false => world.insert(id, $tag).unwrap(),
                },
                add_to: |parts| _ = parts.add($tag),
            }
        ),*];
    };
}

tags!(F0 F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12 F13 F14 F15 F16 F17 F18 F19 F20 F21 F22 F23);

/// A world, its entities, and the dice that pick the next toggle.
struct Crowd {
    world: Sheaf,
    ids: Vec<Entity>,
    rng: fastrand::Rng,
}

pub fn contenders() -> Vec<Contender> {
    macro_rules! both {
        ($work:ident, $trial:ident) => {
            [
                Contender::new(Work::$work, "sheaf", |n| $trial(n, Crowd::churned)),
                Contender::new(Work::$work, "sheaf/new", |n| $trial(n, Crowd::new)),
            ]
        };
    }
    [
        both!(ChurnedFrame, frames),
        both!(ChurnedNewTable, frames_with_new_tables),
        both!(ChurnedSnapshot, snapshots),
        both!(ChurnedDelta, deltas),
        both!(ChurnedMemory, memory),
    ]
    .concat()
}

impl Crowd {
    fn churned(toggles: usize) -> Self {
        let mut world = Sheaf::new();
        let mut ids = Vec::new();
        world.spawn_batch(0..ENTITIES, &mut ids);
        let mut crowd = Self { world, ids, rng: fastrand::Rng::with_seed(1) };
        (0..toggles).for_each(|_| crowd.toggle());
        crowd
    }

    /// Spawns each entity with the tags that it would end with.
    fn new(toggles: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut tag_sets = [0_u32; ENTITIES];
        for _ in 0..toggles {
            let (entity, tag) = pick(&mut rng);
            tag_sets[entity] ^= 1 << tag;
        }
        let mut world = World::new();
        let mut parts = DynamicBundle::new();
        let spawn = |(index, tag_set): (usize, u32)| {
            let (t, p, r, v) = standard(index);
            parts.add(t).add(p).add(r).add(v);
            let held = (0..TAGS.len()).filter(|tag| tag_set & (1 << tag) != 0);
            held.for_each(|tag| (TAGS[tag].add_to)(&mut parts));
            world.spawn_dynamic(&mut parts)
        };
        let ids = tag_sets.into_iter().enumerate().map(spawn).collect();
        Self { world: Sheaf(world), ids, rng }
    }

    fn toggle(&mut self) {
        let (entity, tag) = pick(&mut self.rng);
        (TAGS[tag].toggle)(&mut self.world.0, self.ids[entity]);
    }

    fn move_all(&mut self) {
        self.world.0.query_mut::<&mut Position>().for_each(|position| position.x += 1.0);
    }

    fn repeat(self, prepare: fn(&mut Self), pass: impl FnMut(&mut Self) + 'static) -> Trial {
        Trial::with_prepare(self, prepare, pass, |crowd| crowd.world.digest())
    }
}

fn pick(rng: &mut fastrand::Rng) -> (usize, usize) {
    (rng.usize(..ENTITIES), rng.usize(..TAGS.len()))
}

/// Four systems, which each move the entities that one filter passes.
fn systems() -> impl FnMut(&mut Crowd) {
    macro_rules! travel {
        ($filter:ty) => {
            |mut movers: Query<(&mut Position, &Velocity), $filter>, time: Res<Time>| {
                let dt = time.delta_secs();
                movers.for_each(|(p, v)| advance(p, v, dt));
            }
        };
    }
    let mut schedule = Schedule::new();
    schedule.add(
        Phase::Update,
        (travel!(()), travel!(With<F0>), travel!(Without<F1>), travel!((With<F2>, Without<F3>))),
    );
    move |crowd| schedule.run(&mut crowd.world.0, FRAME).unwrap()
}

fn frames(toggles: usize, crowd: fn(usize) -> Crowd) -> Trial {
    crowd(toggles).repeat(|_| {}, systems())
}

fn frames_with_new_tables(toggles: usize, crowd: fn(usize) -> Crowd) -> Trial {
    let mut frame = systems();
    let pass = move |crowd: &mut Crowd| {
        crowd.toggle();
        frame(crowd);
    };
    crowd(toggles).repeat(|_| {}, pass)
}

fn snapshots(toggles: usize, crowd: fn(usize) -> Crowd) -> Trial {
    crowd(toggles).repeat(Crowd::move_all, |crowd| drop(crowd.world.0.snapshot().unwrap()))
}

fn deltas(toggles: usize, crowd: fn(usize) -> Crowd) -> Trial {
    let mut feed = Feed::new();
    let pass = move |crowd: &mut Crowd| drop(black_box(feed.delta(&crowd.world.0).unwrap()));
    crowd(toggles).repeat(Crowd::move_all, pass)
}

fn memory(toggles: usize, crowd: fn(usize) -> Crowd) -> Trial {
    Trial::new(
        None,
        move |kept| kept.insert(crowd(toggles).world).shrink(),
        |kept| kept.as_mut().expect("a pass has run").digest(),
    )
}
