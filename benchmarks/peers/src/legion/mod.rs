//! legion: its world of standard entities, and the cases on it.

mod schedule;

use std::ops::Range;

use bench_harness::kernel::{advance, advance_all, orbit, orbit_all, read, read_four};
use bench_harness::workload::*;
use bench_harness::{Contender, Digest, Trial, Work, for_each_tag, standard_components};
use legion::systems::CommandBuffer;
use legion::{Entity, EntityStore, IntoQuery, IntoSoa, Resources, World};
use rayon::prelude::*;

standard_components!();

struct Mark(u32);

/// Rows per parallel task.
const BATCH: usize = 16_384;

/// There is no contender for 65,536 tables or more: legion searches the tables on each move between them.
pub fn contenders() -> Vec<Contender> {
    let legion = |work, build| Contender::new(work, "legion", build);
    let columns = |work, build| Contender::new(work, "legion/columns", build);
    vec![
        legion(Work::Move, |n| looping(n, move_each)),
        legion(Work::MoveFor, |n| looping(n, move_for)),
        legion(Work::Orbit, |n| looping(n, orbit_each)),
        legion(Work::OrbitThreads, |n| looping(n, orbit_threads)),
        legion(Work::Fragmented, |n| fragmented(n, move_each)),
        columns(Work::Fragmented, |n| fragmented(n, move_columns)),
        legion(Work::Spawn, |n| spawning(n, |_| spawn_each)),
        legion(Work::SpawnBatch, |n| spawning(n, |_| Legion::spawn_batch)),
        columns(Work::SpawnBatch, |n| spawning(n, |_| spawn_columns)),
        legion(Work::Despawn, despawning::<Legion>),
        legion(Work::GetOne, get_one),
        legion(Work::GetOneQuery, get_one_query),
        legion(Work::WriteOne, write_one),
        legion(Work::GetFour, get_four),
        legion(Work::AddRemove, add_remove_table),
        legion(Work::StagedSpawn, staged_spawn),
        legion(Work::Schedule, schedule::frame),
        legion(Work::LongestSpawn, |n| longest_spawn(n, |_| spawn_each)),
        legion(Work::DespawnAtRandom, despawning_at_random::<Legion>),
        legion(Work::Clear, |n| clearing(n, |Legion(world)| world.clear())),
        legion(Work::SuiteInsert, |n| filling_worlds(n, Legion::spawn_batch)),
        legion(Work::Memory, memory::<Legion>),
    ]
}

struct Legion(World);

impl Ecs for Legion {
    type Id = Entity;

    fn new() -> Self {
        Self(World::default())
    }

    fn spawn_batch(&mut self, indexes: Range<usize>, ids: &mut Vec<Entity>) {
        ids.extend(self.0.extend(indexes.map(standard)));
    }

    fn despawn(&mut self, id: Entity) {
        assert!(self.0.remove(id));
    }

    fn tag(&mut self, id: Entity, bits: usize) {
        for_each_tag!(tag in bits => self.0.entry(id).unwrap().add_component(tag));
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        <(&Transform, &Position, &Rotation, &Velocity)>::query()
            .for_each(&self.0, |(t, p, r, v)| digest.add_body(&t.0, p, r, v));
        digest
    }
}

fn move_each(_: &mut Legion) -> impl FnMut(&mut Legion, f32) + use<> {
    let mut query = <(&mut Position, &Velocity)>::query();
    move |Legion(world), dt| query.for_each_mut(world, |(p, v)| advance(p, v, dt))
}

fn move_columns(_: &mut Legion) -> impl FnMut(&mut Legion, f32) + use<> {
    let mut query = <(&mut Position, &Velocity)>::query();
    move |Legion(world), dt| {
        query.for_each_chunk_mut(world, |chunk| {
            let (p, v) = chunk.into_components();
            advance_all(p, v, dt);
        });
    }
}

fn move_for(_: &mut Legion) -> impl FnMut(&mut Legion, f32) + use<> {
    let mut query = <(&mut Position, &Velocity)>::query();
    move |Legion(world), dt| {
        for (p, v) in query.iter_mut(world) {
            advance(p, v, dt);
        }
    }
}

fn orbit_each(_: &mut Legion) -> impl FnMut(&mut Legion, f32) + use<> {
    let mut query = <(&mut Position, &mut Velocity)>::query();
    move |Legion(world), dt| query.for_each_mut(world, |(p, v)| orbit(p, v, dt))
}

fn orbit_threads(_: &mut Legion) -> impl FnMut(&mut Legion, f32) + use<> {
    let mut query = <(&mut Position, &mut Velocity)>::query();
    move |Legion(world), dt| {
        query.for_each_chunk_mut(world, |chunk| {
            let (p, v) = chunk.into_components();
            p.par_chunks_mut(BATCH)
                .zip(v.par_chunks_mut(BATCH))
                .for_each(|(p, v)| orbit_all(p, v, dt));
        });
    }
}

fn spawn_each(Legion(world): &mut Legion, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    ids.extend(indexes.map(|index| world.push(standard(index))));
}

fn spawn_columns(Legion(world): &mut Legion, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    let columns: (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = indexes.map(standard).collect();
    ids.extend(world.extend(columns.into_soa()));
}

fn staged_spawn(n: usize) -> Trial {
    spawning(n, |Legion(world)| {
        let (mut commands, mut resources) = (CommandBuffer::new(world), Resources::default());
        move |Legion(world): &mut Legion, indexes: Range<usize>, ids: &mut Vec<Entity>| {
            ids.extend(indexes.map(|index| commands.push(standard(index))));
            commands.flush(world, &mut resources);
        }
    })
}

fn get_one(n: usize) -> Trial {
    lookups(n, |Legion(world), id| {
        read(world.entry_ref(id).unwrap().into_component::<Position>().unwrap())
    })
}

fn get_one_query(n: usize) -> Trial {
    let mut query = <&Position>::query();
    lookups_with(n, |_, _| {
        move |Legion(world): &mut Legion, ids: &[Entity]| {
            ids.iter().map(|&id| read(query.get(world, id).unwrap())).sum()
        }
    })
}

fn write_one(n: usize) -> Trial {
    writes(n, |Legion(world), id| {
        world.entry_mut(id).unwrap().into_component_mut::<Position>().unwrap().x += 1.0;
    })
}

fn get_four(n: usize) -> Trial {
    lookups(n, |Legion(world), id| {
        let entry = world.entry_ref(id).unwrap();
        read_four(
            &entry.get_component::<Transform>().unwrap().0,
            entry.get_component::<Position>().unwrap(),
            entry.get_component::<Rotation>().unwrap(),
            entry.get_component::<Velocity>().unwrap(),
        )
    })
}

fn add_remove_table(n: usize) -> Trial {
    add_remove(
        n,
        |Legion(world), ids| {
            ids.iter().for_each(|&id| world.entry(id).unwrap().add_component(Mark(1)))
        },
        |Legion(world), ids| {
            ids.iter().for_each(|&id| world.entry(id).unwrap().remove_component::<Mark>())
        },
        |Legion(world)| <&Mark>::query().iter(world).map(|mark| mark.0).sum(),
    )
}
