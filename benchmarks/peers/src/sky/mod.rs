//! sky_ecs: its world of standard entities, and the cases on it.

#[cfg(feature = "all-cases")]
mod everyday;
mod frame;
#[cfg(feature = "all-cases")]
mod mixed;
mod planar;
mod schedule;
#[cfg(feature = "all-cases")]
mod suite;

use std::ops::Range;

use bench_harness::kernel::{advance, advance_all, orbit, orbit_all, ponder, read, read_four};
use bench_harness::workload::*;
use bench_harness::{Contender, Digest, Trial, Work, for_each_tag, standard_components};
use sky_ecs::{
    CommandBuffer, EntityId, PreparedEntityAccessor, PreparedEntityView, PreparedQuery, With, World,
};

standard_components!();

struct Mark(u32);

/// There is no contender for the `for` loop, since a query is not an iterator. sky_ecs has no sparse
/// sets, change detection, observers, relations or saves, and a staged spawn gives no id to insert on.
pub fn contenders() -> Vec<Contender> {
    let sky = |work, build| Contender::new(work, "sky", build);
    let columns = |work, build| Contender::new(work, "sky/columns", build);
    let mut all = vec![
        sky(Work::Move, |n| looping(n, move_each)),
        columns(Work::Move, |n| looping(n, move_columns)),
        sky(Work::MovePlanar, planar::trial),
        sky(Work::Orbit, |n| looping(n, orbit_each)),
        sky(Work::OrbitThreads, |n| looping(n, orbit_threads)),
        sky(Work::Fragmented, |n| fragmented(n, move_each)),
        columns(Work::Fragmented, |n| fragmented(n, move_columns)),
        sky(Work::SlowLoop, |n| looping(n, slow_loop)),
        sky(Work::Spawn, |n| spawning(n, |_| spawn_each)),
        sky(Work::SpawnBatch, |n| spawning(n, |_| spawn_batch)),
        columns(Work::SpawnBatch, spawn_columns),
        sky(Work::LongestSpawn, |n| longest_spawn(n, |_| spawn_each)),
        sky(Work::Despawn, despawning::<Sky>),
        sky(Work::GetOne, |n| {
            lookups(n, |Sky(world), id| read(world.get::<Position>(id).unwrap()))
        }),
        sky(Work::GetOneQuery, |n| lookups_with(n, get_through_accessor)),
        sky(Work::WriteOne, write_one),
        sky(Work::WriteOneQuery, |n| writes_through(n, write_through_accessor)),
        sky(Work::GetFour, get_four),
        sky(Work::Single, |n| asking(n, 1, add_marks, single)),
        sky(Work::AddRemove, |n| add_remove(n, add_marks, remove_marks, sum_marks)),
        sky(Work::StagedSpawn, staged_spawn),
        sky(Work::StagedDespawn, staged_despawn),
        sky(Work::WholeFrame, whole_frame::<frame::Arena>),
        sky(Work::Memory, memory::<Sky>),
        sky(Work::MemoryTables, memory_tables::<Sky>),
    ];
    all.extend(schedule::contenders());
    #[cfg(feature = "all-cases")]
    {
        all.extend(everyday::contenders());
        all.extend(mixed::contenders());
        all.extend(suite::contenders());
    }
    all
}

struct Sky(World);

impl Ecs for Sky {
    type Id = EntityId;

    fn new() -> Self {
        Self(World::new())
    }

    /// A batch returns no ids, so they are looked for. Measured passes use [`spawn_batch`].
    fn spawn_batch(&mut self, indexes: Range<usize>, ids: &mut Vec<EntityId>) {
        if indexes.len() == 1 {
            return spawn_each(self, indexes, ids);
        }
        self.0.spawn_batch(indexes.clone().map(standard));
        let mut spawned = Vec::new();
        self.0
            .query::<&Transform>()
            .for_each_with_entity(|id, t| spawned.push((index_of(&t.0), id)));
        spawned.retain(|(index, _)| indexes.contains(index));
        spawned.sort_by_key(|(index, _)| *index);
        ids.extend(spawned.into_iter().map(|(_, id)| id));
    }

    fn despawn(&mut self, id: EntityId) {
        assert!(self.0.despawn(id));
    }

    fn tag(&mut self, id: EntityId, bits: usize) {
        for_each_tag!(tag in bits => assert!(self.0.insert(id, tag)));
    }

    fn shrink(&mut self) {
        self.0.shrink_route_tables();
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        let query = self.0.query::<(&Transform, &Position, &Rotation, &Velocity)>();
        query.for_each(|t, p, r, v| digest.add_body(&t.0, p, r, v));
        digest
    }
}

fn move_each(_: &mut Sky) -> impl FnMut(&mut Sky, f32) + use<> {
    let mut query = PreparedQuery::<(&mut Position, &Velocity)>::new();
    move |Sky(world), dt| query.for_each(world, |p, v| advance(p, v, dt))
}

fn move_columns(_: &mut Sky) -> impl FnMut(&mut Sky, f32) + use<> {
    let mut query = PreparedQuery::<(&mut Position, &Velocity)>::new();
    move |Sky(world), dt| query.for_each_chunk(world, |p, v| advance_all(p, v, dt))
}

fn orbit_each(_: &mut Sky) -> impl FnMut(&mut Sky, f32) + use<> {
    let mut query = PreparedQuery::<(&mut Position, &mut Velocity)>::new();
    move |Sky(world), dt| query.for_each(world, |p, v| orbit(p, v, dt))
}

fn orbit_threads(_: &mut Sky) -> impl FnMut(&mut Sky, f32) + use<> {
    let mut query = PreparedQuery::<(&mut Position, &mut Velocity)>::new();
    move |Sky(world), dt| query.par_for_each_chunk(world, |p, v| orbit_all(p, v, dt))
}

fn slow_loop(_: &mut Sky) -> impl FnMut(&mut Sky, f32) + use<> {
    let mut query = PreparedQuery::<&mut Position>::new();
    move |Sky(world), dt| query.par_for_each(world, |position| ponder(position, dt))
}

fn spawn_each(Sky(world): &mut Sky, indexes: Range<usize>, ids: &mut Vec<EntityId>) {
    ids.extend(indexes.map(|index| world.spawn(standard(index))));
}

/// Only `spawn` gives an id in sky_ecs, so the ids are copied out, which costs next to nothing.
fn read_ids(world: &World, ids: &mut Vec<EntityId>) {
    world
        .query::<&Position>()
        .for_each_chunk_with_entities(|chunk, _| ids.extend_from_slice(chunk));
}

fn spawn_batch(Sky(world): &mut Sky, indexes: Range<usize>, ids: &mut Vec<EntityId>) {
    world.spawn_batch(indexes.map(standard));
    read_ids(world, ids);
}

/// The arrays keep their memory, so that sky_ecs pays to fill them but not to map them.
fn spawn_columns(n: usize) -> Trial {
    let mut columns: (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = (0..n).map(standard).collect();
    columns.0.clear();
    columns.1.clear();
    columns.2.clear();
    columns.3.clear();
    spawning(n, |_| {
        move |Sky(world): &mut Sky, indexes: Range<usize>, ids: &mut Vec<EntityId>| {
            columns.extend(indexes.map(standard));
            world.spawn_columns(&mut columns).unwrap();
            read_ids(world, ids);
        }
    })
}

fn staged_spawn(n: usize) -> Trial {
    let mut commands = CommandBuffer::new();
    spawning(n, |_| {
        move |Sky(world): &mut Sky, indexes: Range<usize>, ids: &mut Vec<EntityId>| {
            indexes.for_each(|index| commands.spawn(standard(index)));
            commands.apply(world);
            read_ids(world, ids);
        }
    })
}

fn staged_despawn(n: usize) -> Trial {
    let mut commands = CommandBuffer::new();
    despawning_by(n, move |Sky(world), ids| {
        ids.iter().for_each(|&id| commands.despawn(id));
        commands.apply(world);
    })
}

fn get_through_accessor(
    _: &mut Sky,
    _: &[EntityId],
) -> impl FnMut(&mut Sky, &[EntityId]) -> u64 + use<> {
    let mut accessor = PreparedEntityAccessor::<Position>::new();
    move |Sky(world), ids| {
        let positions = accessor.bind(world);
        ids.iter().map(|&id| read(positions.get(id).unwrap())).sum()
    }
}

fn write_one(n: usize) -> Trial {
    writes(n, |Sky(world), id| world.get_mut::<Position>(id).unwrap().x += 1.0)
}

fn write_through_accessor(_: &mut Sky) -> impl FnMut(&mut Sky, &[EntityId]) + use<> {
    let mut accessor = PreparedEntityAccessor::<Position>::new();
    move |Sky(world), ids| {
        let mut positions = accessor.bind_mut(world);
        for &id in ids {
            positions.get_mut(id).unwrap().x += 1.0;
        }
    }
}

/// A kept view, checked against the world on each call, finds the entity once for all four.
fn get_four(n: usize) -> Trial {
    let mut view = PreparedEntityView::<(&Transform, &Position, &Rotation, &Velocity)>::new();
    lookups_with(n, |_, _| {
        move |Sky(world): &mut Sky, ids: &[EntityId]| {
            let get = |&id| {
                let bodies = view.bind(world);
                let (t, p, r, v) = bodies.get(id).unwrap();
                read_four(&t.0, p, r, v)
            };
            ids.iter().map(get).sum()
        }
    })
}

/// sky_ecs has no `single`, so this counts the matches as it reads them.
fn single(_: &mut Sky) -> impl FnMut(&mut Sky) -> u64 + use<> {
    let mut query = PreparedQuery::<&Position, With<Mark>>::new();
    move |Sky(world)| {
        let mut matches = 0;
        let mut value = 0;
        query.for_each(&*world, |position| {
            matches += 1;
            value = read(position);
        });
        assert_eq!(matches, 1);
        value
    }
}

fn add_marks(Sky(world): &mut Sky, ids: &[EntityId]) {
    ids.iter().for_each(|&id| assert!(world.insert(id, Mark(1))));
}

fn remove_marks(Sky(world): &mut Sky, ids: &[EntityId]) {
    ids.iter().for_each(|&id| assert!(world.remove::<Mark>(id)));
}

fn sum_marks(Sky(world): &mut Sky) -> u32 {
    let mut sum = 0;
    world.query::<&Mark>().for_each(|mark| sum += mark.0);
    sum
}
