//! Systems, schedules, events and time.

#[path = "../common/fixtures.rs"]
mod fixtures;

mod changes;
mod conflicts;
mod events;
mod failures;
mod memory;
mod ordering;
mod params;
#[cfg(feature = "tracing")]
mod spans;
mod threads;
mod time;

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

#[derive(Resource, Clone, Debug, Default, PartialEq)]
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

/// Runs `test` with an empty schedule that stays on one thread, then with one that never does.
fn on_either_path(test: impl Fn(Schedule)) {
    for threads in [1, 4] {
        let mut schedule = Schedule::new();
        schedule.set_threads(threads).set_always_parallel(true);
        test(schedule);
    }
}
