//! Finding where in a world's own past a save or another world's snapshot branches off.
//!
//! A save holds only a state, and no history. So while watchers have unread events, the world notes
//! the checksums of the states that it passes. A fork notes its own for the worlds that it descends
//! from.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError, Weak};

#[cfg(feature = "save")]
use super::EventTime;
use super::{Clock, Logs};
use crate::world::World;

/// How many states a world remembers.
const MAX_LANDMARKS: usize = 4096;

/// A point in a world's past.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "save"), expect(dead_code, reason = "only a load looks them up"))]
pub(super) struct Point {
    /// The highest [`Arrival::period`](super::Arrival::period) of the events before it.
    pub(super) period: u64,
    pub(super) clock: Clock,
}

/// The checksums of the states that a world has passed, oldest first.
#[derive(Default)]
pub(super) struct Landmarks(Mutex<VecDeque<(u64, Point)>>);

impl Landmarks {
    fn add(&self, checksum: u64, point: Point) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() == MAX_LANDMARKS {
            all.pop_front();
        }
        all.push_back((checksum, point));
    }

    /// The latest point at which the world was in that state. The checksum of a world that takes no
    /// steps does not say its `moment`.
    #[cfg(feature = "save")]
    pub(super) fn find(&self, checksum: u64, moment: EventTime) -> Option<Point> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = all.iter().rfind(|(own, at)| *own == checksum && at.clock.moment() == moment);
        found.map(|(_, point)| *point)
    }
}

/// A world that a state descends from, and its period in which the state left it.
#[derive(Clone)]
pub(super) struct Ancestor {
    landmarks: Weak<Landmarks>,
    period: u64,
}

impl Logs {
    fn has_unheard_events(&self) -> bool {
        self.landmarks.is_some()
            && self.queues().any(|queue| {
                queue.progress().cursors().any(|one| one.is_watcher() && one.next() < queue.end())
            })
    }

    /// Overwrites `ancestors` with those of a snapshot that is taken now.
    pub(super) fn list_ancestors(&self, ancestors: &mut Vec<Ancestor>) {
        ancestors.clone_from(&self.ancestors);
        let own = self.landmarks.iter().map(Arc::downgrade);
        ancestors.extend(own.map(|landmarks| Ancestor { landmarks, period: self.arrival.period }));
    }

    /// Takes on a snapshot's ancestors. Returns the period in which it left this world, if it did.
    pub(super) fn descend_from(&mut self, ancestors: &[Ancestor]) -> Option<u64> {
        let own = self.landmarks.as_ref().map(Arc::as_ptr);
        let is_own = |ancestor: &&Ancestor| Some(ancestor.landmarks.as_ptr()) == own;
        let others =
            ancestors.iter().filter(|one| !is_own(one) && one.landmarks.strong_count() > 0);
        self.ancestors.clear();
        self.ancestors.extend(others.cloned());
        ancestors.iter().find(is_own).map(|own| own.period)
    }
}

impl World {
    /// Whether [`note_landmark`](Self::note_landmark) could later save an event from being dropped.
    #[cfg(feature = "save")]
    pub(crate) fn wants_landmark(&self) -> bool {
        let logs = &self.systems().logs;
        logs.has_unheard_events() || !logs.ancestors.is_empty()
    }

    /// Remembers that the world has this checksum now.
    #[inline]
    pub(crate) fn note_landmark(&self, checksum: u64) {
        if self.activity().is_mid_frame() {
            return;
        }
        let logs = &self.systems().logs;
        let clock = Clock::of(self.time());
        if let Some(own) = logs.landmarks.as_ref().filter(|_| logs.has_unheard_events()) {
            own.add(checksum, Point { period: logs.arrival.period, clock });
        }
        for Ancestor { landmarks, period } in &logs.ancestors {
            landmarks
                .upgrade()
                .inspect(|theirs| theirs.add(checksum, Point { period: *period, clock }));
        }
    }
}
