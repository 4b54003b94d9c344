//! A queue whose items are numbered, with a cursor for each reader.

mod history;
mod saved;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(super) use history::{LogHistory, LogImage, Readers};
#[cfg(feature = "save")]
pub(crate) use saved::{MAX_MISSED, SavedLog};

use crate::base::memory::{LendingCell, Values};
use crate::system::Setup;
use crate::system::abilities::Describe;
use crate::system::memory::SystemName;
use crate::system::saved::Origin;

/// Items are numbered from 0 in the order sent.
pub(in crate::system) struct Log<T> {
    pub(in crate::system) items: LendingCell<VecDeque<T>>,
    /// The number of the first item.
    first: u64,
    /// The number of the first item that belongs to the world's state. Those before it wait only
    /// for presentation schedules.
    floor: u64,
    /// The number of the first item of the current frame.
    recent: u64,
    cursors: Vec<ReadPosition>,
    /// The type of the events, if they came from a save or another world. They are boxed until code
    /// that knows the type takes them over.
    pub(super) loaded: Option<Origin>,
}

struct ReadPosition {
    reader: ReaderKey,
    /// The number of the first item that it has not read. Only its own system moves it.
    next: AtomicU64,
}

/// A reading parameter: its system, and which of that system's readers it is.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::system) struct ReaderKey(SystemName, usize);

impl ReaderKey {
    pub(super) fn next_of(setup: &mut Setup) -> Self {
        setup.readers += 1;
        Self(setup.world.systems().identity(setup.record).clone(), setup.readers - 1)
    }

    /// A reader that belongs to no system. Its name starts as no system's does.
    pub(super) fn named(name: &str) -> Self {
        Self(
            SystemName { name: format!("World::removed_id/{name}").into(), presentation: false },
            0,
        )
    }

    /// Says whether it is a presentation schedule's, and makes it an ordinary reader, for a log that
    /// only those schedules read.
    pub(super) fn take_presentation(&mut self) -> bool {
        std::mem::take(&mut self.0.presentation)
    }
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        let items = LendingCell::default();
        Self { items, first: 0, floor: 0, recent: 0, cursors: Vec::new(), loaded: None }
    }
}

impl<T> Log<T> {
    #[inline]
    pub(super) fn push(&mut self, item: T) {
        self.items.get_mut().push_back(item);
    }

    fn end(&mut self) -> u64 {
        self.first + self.items.get_mut().len() as u64
    }

    /// The position of the reader's cursor. A new one starts with the items that are still
    /// waiting if `backlog`, and otherwise after them.
    pub(super) fn join(&mut self, reader: ReaderKey, backlog: bool) -> usize {
        self.cursors.iter().position(|cursor| cursor.reader == reader).unwrap_or_else(|| {
            let next = AtomicU64::new(if backlog { self.floor } else { self.end() });
            self.cursors.push(ReadPosition { reader, next });
            self.cursors.len() - 1
        })
    }

    /// What the cursor at `position` has yet to read.
    #[inline]
    pub(super) fn unread(&self, position: usize) -> Unread<'_, T> {
        let cursor = &self.cursors[position].next;
        Unread { items: self.items.get(), first: self.first, cursor, began: cursor.load(Relaxed) }
    }

    fn slowest(&self, presentation: bool) -> Option<u64> {
        let cursors = self.cursors.iter().filter(|one| one.reader.0.presentation == presentation);
        cursors.map(|cursor| cursor.next.load(Relaxed)).min()
    }

    /// Gives up the items before `read`, and the earlier frames' that are over the limit.
    fn trim(&mut self, read: u64, limit: usize) {
        let oldest = self.recent.saturating_sub(limit as u64);
        self.floor = self.floor.max(read).max(oldest);
        let wanted = self.slowest(true).map_or(self.floor, |next| next.min(self.floor));
        let count = wanted.max(oldest).saturating_sub(self.first);
        self.recent = self.end();
        // The numbers are right before any `Drop` can panic.
        self.first += count;
        self.items.get_mut().drain(..count as usize);
    }
}

/// A [`Log`] with its type erased.
pub(in crate::system) trait EventQueue: Describe + LogHistory {
    /// Whether its events are of that type.
    fn holds(&self, origin: &Origin) -> bool;
    fn end_frame(&mut self, limit: usize);
    fn enforce_limit(&mut self, limit: usize);
    /// Moves the latest item to `displaced`.
    fn retract(&mut self, displaced: &mut Values);
}

impl<T: Send + Sync + 'static> EventQueue for Log<T> {
    fn holds(&self, origin: &Origin) -> bool {
        self.loaded.as_ref().map_or_else(|| origin.is::<T>(), |own| own.is_same(origin))
    }

    fn end_frame(&mut self, limit: usize) {
        // This frame's items stay even if read, for a schedule that has not run on the world yet.
        self.trim(self.slowest(false).map_or(0, |next| next.min(self.recent)), limit);
    }

    fn enforce_limit(&mut self, limit: usize) {
        if self.end() - self.floor > limit as u64 {
            self.trim(0, limit);
        }
    }

    fn retract(&mut self, displaced: &mut Values) {
        displaced.push(self.items.get_mut().pop_back());
    }
}

/// One reader's view of a log, during one run of its system.
pub(super) struct Unread<'w, T> {
    items: &'w VecDeque<T>,
    first: u64,
    cursor: &'w AtomicU64,
    /// Where the cursor stood when the run began.
    began: u64,
}

impl<'w, T> Unread<'w, T> {
    #[inline]
    fn start(&self) -> usize {
        self.cursor.load(Relaxed).saturating_sub(self.first) as usize
    }

    /// Moves the cursor past each item as it is yielded.
    #[inline]
    pub(super) fn read(&mut self) -> impl ExactSizeIterator<Item = &'w T> {
        let start = self.start();
        let cursor = self.cursor;
        let mut next = self.first + start as u64;
        cursor.store(next, Relaxed);
        self.items.range(start..).inspect(move |_| {
            next += 1;
            cursor.store(next, Relaxed);
        })
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.items.len() - self.start()
    }

    pub(super) fn clear(&mut self) {
        self.cursor.store(self.first + self.items.len() as u64, Relaxed);
    }

    pub(super) fn missed(&self) -> u64 {
        self.first.saturating_sub(self.began)
    }
}
