//! bevy_ecs: its world of standard entities, and the cases on it.

mod changed;
#[cfg(feature = "all-cases")]
mod everyday;
mod frame;
#[cfg(feature = "all-cases")]
mod hierarchy;
#[cfg(feature = "all-cases")]
mod mixed;
mod planar;
mod schedule;
mod sparse;
mod stack;
mod staging;
#[cfg(feature = "all-cases")]
mod suite;
mod threads;

use std::ops::Range;

use bench_harness::kernel::{advance, advance_all, orbit_all, read, read_four};
use bench_harness::workload::*;
use bench_harness::{Contender, Digest, Tally, Trial, Work, for_each_tag, standard_components};
use bevy_ecs::prelude::*;
use bevy_tasks::{ComputeTaskPool, TaskPool};

standard_components!(#[derive(Component)]);

#[derive(Component)]
struct Mark(u32);

pub fn contenders() -> Vec<Contender> {
    let bevy = |work, build| Contender::new(work, "bevy", build);
    let each = |work, build| Contender::new(work, "bevy/each", build);
    let mut all = vec![
        bevy(Work::Move, |n| looping(n, move_slices)),
        bevy(Work::MoveFor, |n| looping(n, move_for)),
        bevy(Work::Orbit, |n| looping(n, orbit_slices)),
        bevy(Work::OrbitThreads, |n| looping(n, orbit_threads)),
        bevy(Work::Fragmented, |n| fragmented(n, move_slices)),
        each(Work::Fragmented, |n| fragmented(n, move_each)),
        bevy(Work::Spawn, |n| spawning(n, |_| spawn_each)),
        bevy(Work::SpawnBatch, |n| spawning(n, |_| Bevy::spawn_batch)),
        bevy(Work::Despawn, despawning::<Bevy>),
        bevy(Work::GetOne, get_one),
        bevy(Work::GetOneQuery, get_one_query),
        bevy(Work::WriteOne, write_one),
        bevy(Work::GetFour, get_four),
        bevy(Work::AddRemove, |n| add_remove(n, add_marks, remove::<Mark>, sum_marks)),
        bevy(Work::WriteOneQuery, |n| writes_through(n, write_through_query)),
        bevy(Work::Single, |n| asking(n, 1, add_marks, single)),
        bevy(Work::LongestSpawn, |n| longest_spawn(n, |_| spawn_each)),
        bevy(Work::ObservedSpawn, observed_spawn),
        Contender::new(Work::ObservedSpawn, "bevy/hook", hooked_spawn),
        bevy(Work::Memory, memory::<Bevy>),
        bevy(Work::MemoryTables, memory_tables::<Bevy>),
    ];
    all.extend(changed::contenders());
    all.extend(frame::contenders());
    all.extend(schedule::contenders());
    all.extend(planar::contenders());
    all.extend(sparse::contenders());
    all.extend(stack::contenders());
    all.extend(staging::contenders());
    all.extend(threads::contenders());
    #[cfg(feature = "all-cases")]
    {
        all.extend(everyday::contenders());
        all.extend(mixed::contenders());
        all.extend(suite::contenders());
        all.extend(hierarchy::<hierarchy::Nodes>("bevy"));
    }
    all
}

struct Bevy(World);

impl Ecs for Bevy {
    type Id = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    fn spawn_batch(&mut self, indexes: Range<usize>, ids: &mut Vec<Entity>) {
        ids.extend(self.0.spawn_batch(indexes.map(standard)));
    }

    fn despawn(&mut self, id: Entity) {
        assert!(self.0.despawn(id));
    }

    fn tag(&mut self, id: Entity, bits: usize) {
        for_each_tag!(#[derive(Component)] tag in bits => self.0.entity_mut(id).insert(tag));
    }

    /// Ends the frame, or the record of removed components would grow from pass to pass.
    fn end_frame(&mut self) {
        self.0.clear_trackers();
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        let mut query = self.0.query::<(&Transform, &Position, &Rotation, &Velocity)>();
        query.iter(&self.0).for_each(|(t, p, r, v)| digest.add_body(&t.0, p, r, v));
        digest
    }
}

// The loops bypass change detection, which they do not need.

fn move_slices(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, f32) + use<> {
    let mut query = world.query::<(&mut Position, &Velocity)>();
    move |Bevy(world), dt| {
        for (mut p, v) in query.contiguous_iter_mut(world).unwrap() {
            advance_all(p.bypass_change_detection(), v, dt);
        }
    }
}

fn move_each(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, f32) + use<> {
    let mut query = world.query::<(&mut Position, &Velocity)>();
    move |Bevy(world), dt| {
        query.iter_mut(world).for_each(|(mut p, v)| advance(p.bypass_change_detection(), v, dt));
    }
}

fn move_for(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, f32) + use<> {
    let mut query = world.query::<(&mut Position, &Velocity)>();
    move |Bevy(world), dt| {
        for (mut p, v) in query.iter_mut(world) {
            advance(p.bypass_change_detection(), v, dt);
        }
    }
}

fn orbit_slices(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, f32) + use<> {
    let mut query = world.query::<(&mut Position, &mut Velocity)>();
    move |Bevy(world), dt| {
        for (mut p, mut v) in query.contiguous_iter_mut(world).unwrap() {
            orbit_all(p.bypass_change_detection(), v.bypass_change_detection(), dt);
        }
    }
}

fn orbit_threads(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, f32) + use<> {
    ComputeTaskPool::get_or_init(TaskPool::new);
    let mut query = world.query::<(&mut Position, &mut Velocity)>();
    move |Bevy(world), dt| {
        query.contiguous_par_iter_mut(world).unwrap().for_each(|(mut p, mut v)| {
            orbit_all(p.bypass_change_detection(), v.bypass_change_detection(), dt);
        });
    }
}

fn spawn_each(Bevy(world): &mut Bevy, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    ids.extend(indexes.map(|index| world.spawn(standard(index)).id()));
}

fn observed_spawn(n: usize) -> Trial {
    static ADDED: Tally = Tally::new();
    let observe = |Bevy(world): &mut Bevy| {
        world.add_observer(|_: On<Add<Position>>| ADDED.bump());
        spawn_each
    };
    spawning_and_counting(n, observe, |_| ADDED.take())
}

/// A component can have one hook of each kind, which is cheaper to call than an observer.
fn hooked_spawn(n: usize) -> Trial {
    static ADDED: Tally = Tally::new();
    let hook = |Bevy(world): &mut Bevy| {
        world.register_component_hooks::<Position>().on_add(|_, _| ADDED.bump());
        spawn_each
    };
    spawning_and_counting(n, hook, |_| ADDED.take())
}

fn get_one(n: usize) -> Trial {
    lookups(n, |Bevy(world), id| read(world.get::<Position>(id).unwrap()))
}

fn get_one_query(n: usize) -> Trial {
    lookups_with(n, |Bevy(world), _| {
        let mut state = world.query::<&Position>();
        move |Bevy(world): &mut Bevy, ids: &[Entity]| {
            let query = state.query(world);
            ids.iter().map(|&id| read(query.get(id).unwrap())).sum()
        }
    })
}

// A cached query, checked against the world on each call, spares bevy a search for component ids.

fn write_one(n: usize) -> Trial {
    writes_with(n, |Bevy(world)| {
        let mut state = world.query::<&mut Position>();
        move |Bevy(world): &mut Bevy, id| {
            state.get_mut(world, id).unwrap().bypass_change_detection().x += 1.0;
        }
    })
}

fn get_four(n: usize) -> Trial {
    lookups_with(n, |Bevy(world), _| {
        let mut state = world.query::<(&Transform, &Position, &Rotation, &Velocity)>();
        move |Bevy(world): &mut Bevy, ids: &[Entity]| {
            let get = |&id| {
                let (t, p, r, v) = state.get(world, id).unwrap();
                read_four(&t.0, p, r, v)
            };
            ids.iter().map(get).sum()
        }
    })
}

fn write_through_query(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, &[Entity]) + use<> {
    let mut state = world.query::<&mut Position>();
    move |Bevy(world), ids| {
        let mut query = state.query_mut(world);
        for &id in ids {
            query.get_mut(id).unwrap().bypass_change_detection().x += 1.0;
        }
    }
}

fn single(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy) -> u64 + use<> {
    let mut state = world.query_filtered::<&Position, With<Mark>>();
    move |Bevy(world)| read(state.single(world).unwrap())
}

fn add_marks(Bevy(world): &mut Bevy, ids: &[Entity]) {
    world.insert_batch(ids.iter().map(|&id| (id, Mark(1))));
}

fn sum_marks(Bevy(world): &mut Bevy) -> u32 {
    world.query::<&Mark>().iter(world).map(|mark| mark.0).sum()
}

fn remove<T: Component>(Bevy(world): &mut Bevy, ids: &[Entity]) {
    for &id in ids {
        world.entity_mut(id).remove::<T>();
    }
}
