//! Systems, schedules, events and time.

#[path = "../common/fixtures.rs"]
mod fixtures;

/// A schedule with these systems in its fixed step.
macro_rules! fixed {
    ($systems:expr) => {
        schedule_of(Phase::FixedUpdate, $systems.into_systems())
    };
}

mod changes;
mod commands_at_once;
mod conditions;
mod conflicts;
mod events;
mod failures;
#[cfg(feature = "save")]
mod identity;
mod lifetimes;
mod memory;
mod modules;
mod observers;
mod one_offs;
mod ordering;
mod params;
#[cfg(feature = "save")]
mod readers;
mod resource_changes;
mod single;
#[cfg(feature = "tracing")]
mod spans;
#[cfg(feature = "save")]
mod startup;
mod threads;
mod time;
#[cfg(feature = "save")]
mod timers;
mod watching;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use sheaf_ecs::prelude::*;

const FRAME: Duration = Duration::from_millis(16);

/// What systems noted, in the order that they did. It is outside the world, so it orders nothing.
struct Diary<T>(Arc<Mutex<Vec<T>>>);

impl<T: Send + 'static> Diary<T> {
    fn new() -> Self {
        Self(Arc::default())
    }

    fn share(&self) -> Self {
        Self(self.0.clone())
    }

    fn note(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    /// A system that notes `entry`.
    fn noting(&self, entry: T) -> impl FnMut() + Send + use<T>
    where
        T: Clone,
    {
        let diary = self.share();
        move || diary.note(entry.clone())
    }

    fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

#[derive(Resource, Data, Clone, Debug, Default, PartialEq)]
struct Score(u32);

fn score(world: &World) -> u32 {
    world.resource::<Score>().unwrap().0
}

fn scored_world() -> World {
    let mut world = World::new();
    world.insert_resource(Score(0));
    world
}

fn schedule_of(phase: Phase, systems: Systems) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(phase, systems);
    schedule
}

#[cfg(feature = "save")]
fn bytes(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save(&mut bytes).unwrap();
    bytes
}

#[cfg(feature = "save")]
fn reloaded(world: &World) -> World {
    let mut copy = World::new();
    copy.load(&*bytes(world)).unwrap();
    copy
}

/// A new world in the same state, by each way that there is.
#[cfg(feature = "save")]
fn copies(world: &mut World) -> Vec<World> {
    use sheaf_ecs::delta::{Feed, Replica};

    let mut replica = World::new();
    Replica::new().apply(&mut replica, &Feed::new().delta(world).unwrap()).unwrap();
    #[cfg_attr(not(feature = "store"), expect(unused_mut))]
    let mut all = vec![reloaded(world), world.snapshot().unwrap().fork(), replica];
    #[cfg(feature = "store")]
    if !cfg!(target_family = "wasm") {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("world.store");
        let mut store = Store::open(&path, world).unwrap();
        store.persist(world).unwrap();
        store.close().unwrap();
        let mut recovered = World::new();
        Store::open(&path, &mut recovered).unwrap();
        all.push(recovered);
    }
    all
}

/// Runs `test` with an empty schedule that stays on one thread, then with one that never does.
fn on_either_path(test: impl Fn(Schedule)) {
    for threads in [1, 4] {
        let mut schedule = Schedule::new();
        schedule.set_threads(threads).set_always_parallel(true);
        test(schedule);
    }
}
