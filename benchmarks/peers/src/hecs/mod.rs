//! hecs: its world of standard entities, and the cases on it.

#[cfg(feature = "all-cases")]
mod everyday;
mod frame;
#[cfg(feature = "all-cases")]
mod mixed;
mod planar;
mod rollback;
#[cfg(feature = "all-cases")]
mod saves;
mod staging;
#[cfg(feature = "all-cases")]
mod suite;

use std::ops::Range;

use bench_harness::kernel::{advance, advance_all, orbit, ponder, read, read_four};
use bench_harness::workload::*;
use bench_harness::{Contender, Digest, Trial, Work, for_each_tag, standard_components};
use hecs::{ColumnBatchBuilder, ColumnBatchType, Component, Entity, PreparedQuery, With, World};
use rayon::prelude::*;

standard_components!(#[derive(serde::Serialize, serde::Deserialize)]);

type Standard = (Transform, Position, Rotation, Velocity);

struct Mark(u32);

/// Rows per parallel task.
const BATCH: u32 = 16_384;
/// Rows per parallel task, where each row takes long.
const SMALL_BATCH: u32 = 64;

pub fn contenders() -> Vec<Contender> {
    let hecs = |work, build| Contender::new(work, "hecs", build);
    let columns = |work, build| Contender::new(work, "hecs/columns", build);
    let mut all = vec![
        hecs(Work::Move, |n| looping(n, move_each)),
        hecs(Work::MoveFor, |n| looping(n, |_| move_for)),
        hecs(Work::Orbit, |n| looping(n, |_| orbit_each)),
        hecs(Work::OrbitThreads, |n| looping(n, |_| orbit_threads)),
        hecs(Work::Fragmented, |n| fragmented(n, move_each)),
        columns(Work::Fragmented, |n| fragmented(n, |_| move_columns)),
        hecs(Work::Spawn, |n| spawning(n, |_| spawn_each)),
        hecs(Work::SpawnBatch, |n| spawning(n, |_| Hecs::spawn_batch)),
        columns(Work::SpawnBatch, |n| spawning(n, |_| spawn_columns)),
        hecs(Work::Despawn, despawning::<Hecs>),
        hecs(Work::GetOne, get_one),
        hecs(Work::GetOneQuery, |n| lookups_with(n, |_, _| get_through_view)),
        hecs(Work::WriteOne, write_one),
        hecs(Work::GetFour, get_four),
        hecs(Work::AddRemove, add_remove_table),
        hecs(Work::WriteOneQuery, |n| writes_through(n, |_| write_through_view)),
        hecs(Work::Single, |n| asking(n, 1, add_marks, single)),
        hecs(Work::LongestSpawn, |n| longest_spawn(n, |_| spawn_each)),
        hecs(Work::SlowLoop, |n| looping(n, |_| slow_loop)),
        hecs(Work::MovePlanar, planar::trial),
        hecs(Work::Rollback, |n| rollback(n, rollback::checksum)),
        hecs(Work::WholeFrame, whole_frame::<frame::Arena>),
        hecs(Work::Memory, memory::<Hecs>),
        hecs(Work::MemoryTables, memory_tables::<Hecs>),
    ];
    all.extend(staging::contenders());
    #[cfg(feature = "all-cases")]
    {
        all.extend(everyday::contenders());
        all.extend(mixed::contenders());
        all.extend(saves::contenders());
        all.extend(suite::contenders());
    }
    all
}

struct Hecs(World);

impl Ecs for Hecs {
    type Id = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    fn spawn_batch(&mut self, indexes: Range<usize>, ids: &mut Vec<Entity>) {
        ids.extend(self.0.spawn_batch(indexes.map(standard)));
    }

    fn despawn(&mut self, id: Entity) {
        self.0.despawn(id).unwrap();
    }

    fn tag(&mut self, id: Entity, bits: usize) {
        for_each_tag!(tag in bits => self.0.insert_one(id, tag).unwrap());
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        for (t, p, r, v) in self.0.query_mut::<(&Transform, &Position, &Rotation, &Velocity)>() {
            digest.add_body(&t.0, p, r, v);
        }
        digest
    }
}

fn move_each(_: &mut Hecs) -> impl FnMut(&mut Hecs, f32) + use<> {
    let mut query = PreparedQuery::<(&mut Position, &Velocity)>::new();
    move |Hecs(world), dt| query.query_mut(world).for_each(|(p, v)| advance(p, v, dt))
}

fn move_columns(Hecs(world): &mut Hecs, dt: f32) {
    for table in world.archetypes() {
        if let (Some(mut p), Some(v)) = (table.get::<&mut Position>(), table.get::<&Velocity>()) {
            advance_all(&mut p, &v, dt);
        }
    }
}

fn move_for(Hecs(world): &mut Hecs, dt: f32) {
    for (p, v) in world.query_mut::<(&mut Position, &Velocity)>() {
        advance(p, v, dt);
    }
}

fn orbit_each(Hecs(world): &mut Hecs, dt: f32) {
    let query = world.query_mut::<(&mut Position, &mut Velocity)>();
    query.into_iter().for_each(|(p, v)| orbit(p, v, dt));
}

fn orbit_threads(Hecs(world): &mut Hecs, dt: f32) {
    let query = world.query_mut::<(&mut Position, &mut Velocity)>();
    let batches: Vec<_> = query.into_iter_batched(BATCH).collect();
    batches.into_par_iter().for_each(|batch| batch.for_each(|(p, v)| orbit(p, v, dt)));
}

fn spawn_each(Hecs(world): &mut Hecs, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    ids.extend(indexes.map(|index| world.spawn(standard(index))));
}

fn spawn_columns(Hecs(world): &mut Hecs, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    fn fill<T: Component>(batch: &ColumnBatchBuilder, values: impl Iterator<Item = T>) {
        let mut column = batch.writer().unwrap();
        values.for_each(|value| assert!(column.push(value).is_ok()));
    }

    let mut types = ColumnBatchType::new();
    types.add_bundle::<Standard>();
    let batch = types.into_batch(indexes.len() as u32);
    fill(&batch, indexes.clone().map(|index| standard(index).0));
    fill(&batch, indexes.clone().map(|index| standard(index).1));
    fill(&batch, indexes.clone().map(|index| standard(index).2));
    fill(&batch, indexes.map(|index| standard(index).3));
    ids.extend(world.spawn_column_batch(batch.build().unwrap()));
}

// `query_one_mut` skips the run-time borrow check that `get` makes.

fn get_one(n: usize) -> Trial {
    lookups(n, |Hecs(world), id| read(world.query_one_mut::<&Position>(id).unwrap()))
}

fn get_through_view(Hecs(world): &mut Hecs, ids: &[Entity]) -> u64 {
    let view = world.view_mut::<&Position>();
    ids.iter().map(|&id| read(view.get(id).unwrap())).sum()
}

fn write_one(n: usize) -> Trial {
    writes(n, |Hecs(world), id| world.query_one_mut::<&mut Position>(id).unwrap().x += 1.0)
}

fn get_four(n: usize) -> Trial {
    lookups(n, |Hecs(world), id| {
        let (t, p, r, v) =
            world.query_one_mut::<(&Transform, &Position, &Rotation, &Velocity)>(id).unwrap();
        read_four(&t.0, p, r, v)
    })
}

fn add_remove_table(n: usize) -> Trial {
    add_remove(
        n,
        add_marks,
        |Hecs(world), ids| {
            for &id in ids {
                world.remove_one::<Mark>(id).unwrap();
            }
        },
        sum_marks,
    )
}

fn add_marks(Hecs(world): &mut Hecs, ids: &[Entity]) {
    ids.iter().for_each(|&id| world.insert_one(id, Mark(1)).unwrap());
}

fn sum_marks(Hecs(world): &mut Hecs) -> u32 {
    world.query_mut::<&Mark>().into_iter().map(|mark| mark.0).sum()
}

fn write_through_view(Hecs(world): &mut Hecs, ids: &[Entity]) {
    let mut view = world.view_mut::<&mut Position>();
    for &id in ids {
        view.get_mut(id).unwrap().x += 1.0;
    }
}

/// hecs has no `single`, so this asks the iterator for its length.
fn single(_: &mut Hecs) -> impl FnMut(&mut Hecs) -> u64 + use<> {
    let mut query = PreparedQuery::<With<&Position, &Mark>>::new();
    move |Hecs(world)| {
        let mut matches = query.query_mut(world);
        assert_eq!(matches.len(), 1);
        read(matches.next().unwrap())
    }
}

fn slow_loop(Hecs(world): &mut Hecs, dt: f32) {
    let batches: Vec<_> =
        world.query_mut::<&mut Position>().into_iter_batched(SMALL_BATCH).collect();
    batches.into_par_iter().for_each(|batch| batch.for_each(|position| ponder(position, dt)));
}
