//! One reader's place in a log.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::system::event::moment::EventTime;
use crate::system::memory::SystemName;

/// A reading parameter: its system, and which of that system's readers it is.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::system) struct ReaderKey {
    pub(in crate::system) system: SystemName,
    pub(in crate::system) ordinal: usize,
}

impl ReaderKey {
    /// A reader that belongs to no system. Its name starts as no system's does.
    pub(in crate::system) fn named(name: &str) -> Self {
        let name = format!("World::removed_id/{name}").into();
        Self { system: SystemName { name, is_state: true }, ordinal: 0 }
    }
}

/// A reader whose system is outside the state is a *watcher*. Items wait for it, but it has no say
/// in which of them the simulation can read.
pub(in crate::system) struct ReadPosition {
    pub(in crate::system) reader: ReaderKey,
    /// The number of the first item that it has not read. Only its own system moves it.
    pub(super) next: AtomicU64,
    /// The serial of the latest preparation of a system that asked for this cursor.
    pub(in crate::system) joined: u64,
    /// How many items it has lost to the limit since that was last reported.
    pub(in crate::system) unreported: u64,
    /// Whether the reader has lost items while it was absent after a load, and that is yet to be
    /// reported.
    pub(in crate::system) was_forgotten: bool,
    pub(in crate::system) absence: Absence,
    /// Whether items wait for it past their lifetime, as they must until they are confirmed.
    pub(in crate::system) outlasts_lifetime: bool,
    /// How often a watcher has read each event that a rollback has undone and no replay has sent
    /// again, by its moment and its fingerprint.
    pub(super) undone: BTreeMap<(EventTime, u64), usize>,
    /// The numbers of the items that a watcher is to pass over, ascending.
    pub(super) echoes: Vec<u64>,
}

/// How near a reader whose system is absent has come to being forgotten. Snapshots and saves have
/// this, so that peers forget it in the same step.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Absence {
    /// For how many steps it has needed attention. A reader of a named schedule starts at 1 once it is
    /// known to be gone, and is waited for until then.
    pub(crate) steps: u32,
    /// Whether a new reader has started from its place.
    pub(crate) is_succeeded: bool,
}

impl Absence {
    /// For how many steps an absent reader can hold more than [`ReadPosition::TOLERATED`] items.
    pub(in crate::system) const GRACE: u32 = 100;

    /// That of a reader which is forgotten when the next step ends.
    pub(in crate::system) const OVER: Self = Self { steps: Self::GRACE, is_succeeded: true };
}

impl ReadPosition {
    /// How many items can wait for an absent reader for any length of time.
    pub(in crate::system) const TOLERATED: u64 = 1024;

    pub(super) fn new(reader: ReaderKey, next: u64) -> Self {
        Self {
            reader,
            next: next.into(),
            joined: 0,
            unreported: 0,
            was_forgotten: false,
            absence: Absence::default(),
            outlasts_lifetime: false,
            undone: BTreeMap::new(),
            echoes: Vec::new(),
        }
    }

    #[inline]
    pub(in crate::system) fn is_watcher(&self) -> bool {
        !self.reader.system.is_state
    }

    #[inline]
    pub(in crate::system) fn next(&self) -> u64 {
        self.next.load(Relaxed)
    }

    /// Whether the world should find out if its system still exists, and report what it has lost.
    #[inline]
    pub(in crate::system) fn needs_attention(&self, end: u64) -> bool {
        let has_lost = self.unreported > 0 || self.was_forgotten;
        self.next() + Self::TOLERATED < end || self.absence.is_succeeded || has_lost
    }

    /// Moves on to `number`, unless it is further already.
    pub(super) fn skip_to(&mut self, number: u64) {
        let next = self.next.get_mut();
        *next = number.max(*next);
    }

    /// Moves past the echoes that come next, and forgets those that are behind it.
    #[inline]
    pub(super) fn pass_echoes(&mut self) {
        if self.echoes.is_empty() {
            return;
        }
        let next = self.next.get_mut();
        self.echoes.retain(|echo| {
            *next += u64::from(*echo == *next);
            *echo >= *next
        });
    }

    /// Counts as lost its unread items from `start` up to `end`.
    pub(super) fn lose(&mut self, start: u64, end: u64) {
        self.unreported += end.saturating_sub(self.next().max(start));
    }
}
