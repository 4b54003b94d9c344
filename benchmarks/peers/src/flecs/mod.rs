//! flecs_ecs: its world of standard entities, and the cases on it.

mod access;
mod heap;
mod hierarchy;
mod joins;
mod schedule;

use std::ops::Range;
use std::thread;

use bench_harness::kernel::{advance, advance_all, orbit, time_step};
use bench_harness::workload::*;
use bench_harness::{Contender, Digest, Trial, Work, for_each_tag, standard_components};
use flecs_ecs::prelude::*;

standard_components!(#[derive(Component)]);

#[derive(Component, Default)]
struct Mark(u32);

/// There is no contender for the `for` loop, since a query is not an iterator, nor for changed
/// rows, since flecs tracks whole tables.
pub fn contenders() -> Vec<Contender> {
    let flecs = |work, build| Contender::new(work, "flecs", build);
    let columns = |work, build| Contender::new(work, "flecs/columns", build);
    let mut all = vec![
        flecs(Work::Move, |n| looping(n, move_each)),
        flecs(Work::Orbit, |n| looping(n, orbit_each)),
        flecs(Work::OrbitThreads, |n| looping(n, orbit_threads)),
        flecs(Work::Fragmented, |n| fragmented(n, move_each)),
        columns(Work::Fragmented, |n| fragmented(n, move_columns)),
        flecs(Work::Spawn, |n| spawning(n, access::spawn_each)),
        flecs(Work::LongestSpawn, |n| longest_spawn(n, access::spawn_each)),
        flecs(Work::DespawnAtRandom, despawning_at_random::<Flecs>),
        flecs(Work::Shattered, |n| shattered(n, move_each)),
        flecs(Work::SpawnBatch, spawn_batch),
        flecs(Work::Despawn, despawning::<Flecs>),
        flecs(Work::GetOne, access::get_one),
        flecs(Work::GetOneQuery, access::get_through_refs),
        flecs(Work::WriteOne, access::write_one),
        flecs(Work::GetFour, access::get_four),
        flecs(Work::AddRemove, |n| add_remove(n, add_marks, remove_marks, sum_marks)),
        flecs(Work::AddRemoveSparse, add_remove_sparse),
        flecs(Work::StagedSpawn, |n| spawning(n, |_| staged_spawn)),
        flecs(Work::Schedule, schedule::frame),
        flecs(Work::Prefab, prefab),
        flecs(Work::Memory, memory::<Flecs>),
        flecs(Work::MemoryTables, memory_tables::<Flecs>),
    ];
    all.extend(hierarchy::<hierarchy::Nodes>("flecs"));
    all.extend(joins::contenders());
    all
}

struct Flecs(World);

/// The arrays that flecs copies a batch from.
type Columns = (Vec<Transform>, Vec<Position>, Vec<Rotation>, Vec<Velocity>);

impl Flecs {
    fn spawn_columns(&self, (t, p, r, v): &Columns, ids: &mut Vec<Entity>) {
        ids.extend(self.0.entity_bulk(t.len() as u32).set(t).set(p).set(r).set(v).build());
    }
}

impl Ecs for Flecs {
    type Id = Entity;

    fn new() -> Self {
        heap::count_if_asked();
        let world = World::new();
        // Components cannot be registered while commands are deferred.
        world.component::<Transform>();
        world.component::<Position>();
        world.component::<Rotation>();
        world.component::<Velocity>();
        Self(world)
    }

    fn spawn_batch(&mut self, indexes: Range<usize>, ids: &mut Vec<Entity>) {
        self.spawn_columns(&indexes.map(standard).collect(), ids);
    }

    fn despawn(&mut self, id: Entity) {
        id.entity_view(&self.0).destruct();
    }

    fn tag(&mut self, id: Entity, bits: usize) {
        fn add<T: ComponentId>(entity: EntityView, _: T) {
            entity.add(T::entity_id(entity.world()));
        }
        for_each_tag!(#[derive(Component)] tag in bits => add(id.entity_view(&self.0), tag));
    }

    fn shrink(&mut self) {
        self.0.shrink_memory();
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        let query = self.0.new_query::<(&Transform, &Position, &Rotation, &Velocity)>();
        query.each(|(t, p, r, v)| digest.add_body(&t.0, p, r, v));
        digest
    }
}

fn move_each(Flecs(world): &mut Flecs) -> impl FnMut(&mut Flecs, f32) + use<> {
    let query = world.query::<(&mut Position, &Velocity)>().set_cached().build();
    move |_, dt| query.each(|(p, v)| advance(p, v, dt))
}

fn move_columns(Flecs(world): &mut Flecs) -> impl FnMut(&mut Flecs, f32) + use<> {
    let query = world.query::<(&mut Position, &Velocity)>().set_cached().build();
    move |_, dt| {
        query.run(|mut tables| {
            while tables.next() {
                let (mut p, v) = (tables.field_mut::<Position>(0), tables.field::<Velocity>(1));
                advance_all(p.as_mut_slice(), v.as_slice(), dt);
            }
        });
    }
}

fn orbit_each(Flecs(world): &mut Flecs) -> impl FnMut(&mut Flecs, f32) + use<> {
    let query = world.query::<(&mut Position, &mut Velocity)>().set_cached().build();
    move |_, dt| query.each(|(p, v)| orbit(p, v, dt))
}

fn orbit_threads(Flecs(world): &mut Flecs) -> impl FnMut(&mut Flecs, f32) + use<> {
    let dt = time_step();
    world.set_threads(thread::available_parallelism().map_or(1, usize::from) as i32);
    world.system::<(&mut Position, &mut Velocity)>().par_each(move |(p, v)| orbit(p, v, dt));
    |Flecs(world), _| assert!(world.progress_time(1.0))
}

fn set_standard(entity: EntityView, index: usize) -> Entity {
    let (t, p, r, v) = standard(index);
    entity.set(t).set(p).set(r).set(v).id()
}

/// The arrays keep their memory, so that flecs pays to fill them but not to map them.
fn spawn_batch(n: usize) -> Trial {
    let mut columns: Columns = (0..n).map(standard).collect();
    spawning(n, |_| {
        move |flecs: &mut Flecs, indexes: Range<usize>, ids: &mut Vec<Entity>| {
            let (t, p, r, v) = &mut columns;
            for (row, index) in indexes.enumerate() {
                (t[row], p[row], r[row], v[row]) = standard(index);
            }
            flecs.spawn_columns(&columns, ids);
        }
    })
}

fn staged_spawn(Flecs(world): &mut Flecs, indexes: Range<usize>, ids: &mut Vec<Entity>) {
    world.defer(|| ids.extend(indexes.map(|index| set_standard(world.entity(), index))));
}

fn prefab(n: usize) -> Trial {
    spawning(n, |Flecs(world)| {
        let prefab = set_standard(world.prefab(), PREFAB_BODY);
        move |Flecs(world): &mut Flecs, indexes: Range<usize>, ids: &mut Vec<Entity>| {
            let mut batch = world.entity_bulk(indexes.len() as u32);
            ids.extend(batch.add_id((flecs::IsA::ID, prefab)).build());
        }
    })
}

fn add_marks(Flecs(world): &mut Flecs, ids: &[Entity]) {
    for id in ids {
        id.entity_view(&*world).set(Mark(1));
    }
}

fn remove_marks(Flecs(world): &mut Flecs, ids: &[Entity]) {
    let mark = world.component_id::<Mark>();
    for id in ids {
        id.entity_view(&*world).remove(mark);
    }
}

fn sum_marks(Flecs(world): &mut Flecs) -> u32 {
    let (mark, mut sum) = (access::Resolved::<Mark>::new(world), 0);
    world.new_query::<&Position>().each_entity(|entity, _| {
        if entity.has(Mark::id()) {
            sum += mark.get(world, entity.id()).0;
        }
    });
    sum
}

fn add_remove_sparse(n: usize) -> Trial {
    let add = |flecs: &mut Flecs, ids: &[Entity]| {
        // Does nothing after the first pass.
        flecs.0.component::<Mark>().add_trait::<flecs::DontFragment>();
        add_marks(flecs, ids);
    };
    add_remove(n, add, remove_marks, sum_marks)
}
