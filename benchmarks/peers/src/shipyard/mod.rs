//! shipyard: its world of standard entities, and the cases on it.

mod changed;
#[cfg(feature = "all-cases")]
mod everyday;
mod schedule;
mod sparse;
#[cfg(feature = "all-cases")]
mod suite;

use std::ops::Range;

use bench_harness::kernel::{advance, orbit, ponder, read, read_four};
use bench_harness::workload::*;
use bench_harness::{Contender, Digest, Trial, Work, for_each_tag, standard_components};
use rayon::prelude::*;
use shipyard::{Component, EntitiesViewMut, EntityId, Get, IntoIter, Remove, View, ViewMut, World};

standard_components!(#[derive(Component)]);

#[derive(Component)]
struct Mark(u32);

pub fn contenders() -> Vec<Contender> {
    let shipyard = |work, build| Contender::new(work, "shipyard", build);
    let mut all = vec![
        shipyard(Work::Move, |n| looping(n, |_| move_each)),
        shipyard(Work::MoveFor, |n| looping(n, |_| move_for)),
        shipyard(Work::Orbit, |n| looping(n, |_| orbit_each)),
        shipyard(Work::OrbitThreads, |n| looping(n, |_| orbit_threads)),
        shipyard(Work::Fragmented, |n| fragmented(n, |_| move_each)),
        shipyard(Work::Spawn, |n| spawning(n, |_| spawn_each)),
        shipyard(Work::SpawnBatch, |n| spawning(n, |_| Shipyard::spawn_batch)),
        shipyard(Work::Despawn, despawning::<Shipyard>),
        shipyard(Work::GetOne, get_one),
        shipyard(Work::GetOneQuery, |n| lookups_with(n, |_, _| get_through_view)),
        shipyard(Work::WriteOne, write_one),
        shipyard(Work::GetFour, get_four),
        shipyard(Work::AddRemove, add_remove_mark),
        shipyard(Work::AddRemoveSparse, add_remove_mark),
        Contender::new(Work::AddRemoveSparse, "shipyard/each", add_remove_each),
        shipyard(Work::WriteOneQuery, |n| writes_through(n, |_| write_through_view)),
        shipyard(Work::LongestSpawn, |n| longest_spawn(n, |_| spawn_each)),
        shipyard(Work::SlowLoop, |n| looping(n, |_| slow_loop)),
        shipyard(Work::Schedule, schedule::frame),
        shipyard(Work::Memory, memory::<Shipyard>),
        shipyard(Work::MemoryTables, memory_tables::<Shipyard>),
    ];
    all.extend(changed::<changed::Tracking>("shipyard"));
    all.extend(sparse::contenders());
    #[cfg(feature = "all-cases")]
    {
        all.extend(everyday::contenders());
        all.extend(suite::contenders());
    }
    all
}

struct Shipyard(World);

impl Ecs for Shipyard {
    type Id = EntityId;

    fn new() -> Self {
        Self(World::new())
    }

    fn spawn_batch(&mut self, indexes: Range<usize>, ids: &mut Vec<EntityId>) {
        ids.extend(self.0.bulk_add_entity(indexes.map(standard)));
    }

    fn despawn(&mut self, id: EntityId) {
        assert!(self.0.delete_entity(id));
    }

    fn tag(&mut self, id: EntityId, bits: usize) {
        for_each_tag!(#[derive(Component)] tag in bits => self.0.add_component(id, tag));
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        // Through views, because `World::iter` can miss what is spawned after a `clear`.
        self.0.run(
            |t: View<Transform>, p: View<Position>, r: View<Rotation>, v: View<Velocity>| {
                (&t, &p, &r, &v).iter().for_each(|(t, p, r, v)| digest.add_body(&t.0, p, r, v));
            },
        );
        digest
    }
}

fn move_each(Shipyard(world): &mut Shipyard, dt: f32) {
    world.run(|mut p: ViewMut<Position>, v: View<Velocity>| {
        (&mut p, &v).iter().for_each(|(p, v)| advance(p, v, dt));
    });
}

fn move_for(Shipyard(world): &mut Shipyard, dt: f32) {
    world.run(|mut p: ViewMut<Position>, v: View<Velocity>| {
        for (p, v) in (&mut p, &v).iter() {
            advance(p, v, dt);
        }
    });
}

fn orbit_each(Shipyard(world): &mut Shipyard, dt: f32) {
    world.run(|mut p: ViewMut<Position>, mut v: ViewMut<Velocity>| {
        (&mut p, &mut v).iter().for_each(|(p, v)| orbit(p, v, dt));
    });
}

fn orbit_threads(Shipyard(world): &mut Shipyard, dt: f32) {
    world.run(|mut p: ViewMut<Position>, mut v: ViewMut<Velocity>| {
        (&mut p, &mut v).par_iter().for_each(|(p, v)| orbit(p, v, dt));
    });
}

/// Views spare shipyard a search for each storage on each call.
fn spawn_each(Shipyard(world): &mut Shipyard, indexes: Range<usize>, ids: &mut Vec<EntityId>) {
    world.run(
        |mut entities: EntitiesViewMut,
         mut t: ViewMut<Transform>,
         mut p: ViewMut<Position>,
         mut r: ViewMut<Rotation>,
         mut v: ViewMut<Velocity>| {
            let spawn =
                |index| entities.add_entity((&mut t, &mut p, &mut r, &mut v), standard(index));
            ids.extend(indexes.map(spawn));
        },
    );
}

fn get_one(n: usize) -> Trial {
    lookups(n, |Shipyard(world), id| read(*world.get::<&Position>(id).unwrap()))
}

fn get_through_view(Shipyard(world): &mut Shipyard, ids: &[EntityId]) -> u64 {
    world.run(|view: View<Position>| ids.iter().map(|&id| read(view.get(id).unwrap())).sum())
}

fn write_one(n: usize) -> Trial {
    writes(n, |Shipyard(world), id| world.get::<&mut Position>(id).unwrap().x += 1.0)
}

fn get_four(n: usize) -> Trial {
    lookups(n, |Shipyard(world), id| {
        let (t, p, r, v) = world.get::<(&Transform, &Position, &Rotation, &Velocity)>(id).unwrap();
        read_four(&t.0, *p, *r, *v)
    })
}

fn add_remove_mark(n: usize) -> Trial {
    add_remove(
        n,
        add_marks,
        |Shipyard(world), ids| {
            world.run(|mut marks: ViewMut<Mark>| {
                for &id in ids {
                    marks.remove(id);
                }
            });
        },
        sum_marks,
    )
}

/// Goes to the world on every call, as the other libraries do.
fn add_remove_each(n: usize) -> Trial {
    add_remove(
        n,
        |Shipyard(world), ids| ids.iter().for_each(|&id| world.add_component(id, Mark(1))),
        |Shipyard(world), ids| ids.iter().for_each(|&id| _ = world.remove::<Mark>(id)),
        sum_marks,
    )
}

fn sum_marks(Shipyard(world): &mut Shipyard) -> u32 {
    world.run(|marks: View<Mark>| marks.iter().map(|mark| mark.0).sum())
}

fn add_marks(Shipyard(world): &mut Shipyard, ids: &[EntityId]) {
    world.run(|entities: EntitiesViewMut, mut marks: ViewMut<Mark>| {
        ids.iter().for_each(|&id| entities.add_component(id, &mut marks, Mark(1)));
    });
}

fn write_through_view(Shipyard(world): &mut Shipyard, ids: &[EntityId]) {
    world.run(|mut view: ViewMut<Position>| ids.iter().for_each(|&id| view[id].x += 1.0));
}

fn slow_loop(Shipyard(world): &mut Shipyard, dt: f32) {
    world.run(|mut view: ViewMut<Position>| (&mut view).par_iter().for_each(|p| ponder(p, dt)));
}
