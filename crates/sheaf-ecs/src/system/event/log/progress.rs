//! How far a log's readers have come, and so which items it has to keep. None of this is generic.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::cursor::{Absence, ReadPosition, ReaderKey};
use super::lifetime::Lifetime;
use super::replays::DateMark;
use crate::system::event::moment::EventTime;
use crate::system::event::options::Fingerprinter;

/// The number of a log's first item. A reader in a save may have missed this many before it.
pub(super) const FIRST_NUMBER: u64 = 1 << 62;

/// The numbers are in the order `first <= backlog <= floor`.
pub(in crate::system) struct Progress {
    /// The number of the first item that the log has.
    pub(super) first: u64,
    /// The number at which a new watcher starts.
    pub(super) backlog: u64,
    /// The number of the first item that belongs to the world's state. Only watchers can read those
    /// before it.
    pub(super) floor: u64,
    /// The number of the first item of the current frame.
    pub(super) recent: u64,
    /// A reader that leaves empties its slot, so that the others' positions stay valid.
    pub(super) slots: Vec<Option<ReadPosition>>,
    pub(super) lifetime: Lifetime,
    /// When the items were sent, in their order.
    pub(super) marks: VecDeque<DateMark>,
    /// The number of the first item that has no mark yet.
    pub(super) marked: u64,
    /// Whether a rollback can take back items that watchers have read. It takes back no removals,
    /// which also get no marks.
    pub(super) can_be_undone: bool,
    /// This field and the next are as the latest restore found them. Only replays need them.
    pub(super) fingerprinter: Fingerprinter,
    pub(in crate::system) is_transient: bool,
}

/// What a world keeps besides the items that are unread.
#[derive(Clone, Copy)]
pub(in crate::system) struct Retention {
    /// The most items of earlier frames that may wait.
    pub(in crate::system) limit: usize,
    /// The latest moment, if the world takes snapshots. What watchers have read is then kept for as
    /// long as a rollback could undo it.
    pub(in crate::system) rollback_from: Option<EventTime>,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            first: FIRST_NUMBER,
            backlog: FIRST_NUMBER,
            floor: FIRST_NUMBER,
            recent: FIRST_NUMBER,
            slots: Vec::new(),
            lifetime: Lifetime::default(),
            marks: VecDeque::new(),
            marked: FIRST_NUMBER,
            can_be_undone: true,
            fingerprinter: Fingerprinter::Unknown,
            is_transient: false,
        }
    }
}

impl Progress {
    /// How many items of a type that has no reader can wait, outside the state, for its first
    /// watcher.
    pub(in crate::system) const BACKLOG: usize = 65_536;

    pub(super) fn with_lifetime(steps: Option<u32>) -> Self {
        Self { lifetime: Lifetime { steps, ..Lifetime::default() }, ..Self::default() }
    }

    #[inline]
    pub(in crate::system) fn cursors(&self) -> impl Iterator<Item = &ReadPosition> {
        self.slots.iter().flatten()
    }

    #[inline]
    pub(in crate::system) fn cursors_mut(&mut self) -> impl Iterator<Item = &mut ReadPosition> {
        self.slots.iter_mut().flatten()
    }

    #[inline]
    pub(super) fn watchers_mut(&mut self) -> impl Iterator<Item = &mut ReadPosition> {
        self.cursors_mut().filter(|cursor| cursor.is_watcher())
    }

    /// The position of the simulation's slowest reader.
    #[inline]
    pub(in crate::system) fn slowest_reader(&self) -> Option<u64> {
        self.cursors().filter(|cursor| !cursor.is_watcher()).map(ReadPosition::next).min()
    }

    /// How many items are part of the state.
    #[inline]
    pub(in crate::system) fn in_state(&self, end: u64) -> usize {
        (end - self.floor) as usize
    }

    /// The slot of the reader's cursor, if it has one. `serial` tells this preparation of its system
    /// from others.
    ///
    /// A system's parameters may have moved since a save, so any cursor of that system will do.
    pub(in crate::system) fn rejoin(&mut self, reader: &ReaderKey, serial: u64) -> Option<usize> {
        let slots = self.slots.iter_mut().enumerate();
        let (slot, cursor) = slots
            .filter_map(|(slot, cursor)| Some((slot, cursor.as_mut()?)))
            .filter(|(_, cursor)| cursor.reader.system == reader.system && cursor.joined != serial)
            .min_by_key(|(_, cursor)| cursor.reader.ordinal)?;
        cursor.joined = serial;
        cursor.absence = Absence::default();
        Some(slot)
    }

    pub(in crate::system) fn cursor_mut(&mut self, slot: usize) -> &mut ReadPosition {
        self.slots[slot].as_mut().expect("a prepared reader has a cursor")
    }

    /// Where a new reader starts, if it is to read what is still waiting.
    pub(in crate::system) fn start_for(&self, reader: &ReaderKey) -> u64 {
        if reader.system.is_state { self.floor } else { self.backlog }
    }

    /// The absent reader that a new one most likely was under its old name.
    ///
    /// Readers that are alike come in the order in which they run, and one that runs earlier has read
    /// no further. So each takes the earliest place that is left.
    pub(in crate::system) fn predecessor(
        &mut self,
        is_absent: &dyn Fn(&ReaderKey) -> bool,
        likeness: &dyn Fn(&ReaderKey) -> u8,
    ) -> Option<&mut ReadPosition> {
        let absent = self.cursors_mut().filter(|cursor| is_absent(&cursor.reader));
        absent.min_by_key(|cursor| {
            let ReaderKey { system, ordinal } = &cursor.reader;
            let unlikeness = Reverse(likeness(&cursor.reader));
            (unlikeness, cursor.absence.is_succeeded, cursor.next(), system.name.clone(), *ordinal)
        })
    }

    /// Makes a cursor, and returns it with its slot.
    pub(in crate::system) fn add(
        &mut self,
        mut reader: ReaderKey,
        next: u64,
    ) -> (usize, &mut ReadPosition) {
        while self.cursors().any(|cursor| cursor.reader == reader) {
            reader.ordinal = reader.ordinal.wrapping_add(1);
        }
        let slot = self.slots.iter().position(Option::is_none).unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        (slot, self.slots[slot].insert(ReadPosition::new(reader, next)))
    }

    /// Removes the cursors that `keeps` rejects, and says whether there were any.
    pub(in crate::system) fn retain(
        &mut self,
        keeps: &mut dyn FnMut(&mut ReadPosition) -> bool,
    ) -> bool {
        let removed = self.slots.iter_mut().filter_map(|slot| slot.take_if(|one| !keeps(one)));
        removed.count() > 0
    }

    /// Takes out of the state what is from an earlier frame and has been read, has expired or is
    /// over the limit. This frame's items stay, for a schedule that has not run on the world yet.
    #[inline]
    pub(super) fn end_frame(&mut self, end: u64, limit: usize) {
        if self.lifetime.steps.is_some() {
            let expired = self.lifetime.expired.min(self.recent);
            let cursors = self.cursors_mut().filter(|cursor| !cursor.outlasts_lifetime);
            cursors.for_each(|cursor| cursor.skip_to(expired));
            self.backlog = self.backlog.max(expired);
        }
        let read = self.slowest_reader().map_or(self.recent, |next| next.min(self.recent));
        self.raise_floor(read, end, limit);
        self.recent = end;
    }

    /// Keeps the state bounded where no frame ends.
    pub(super) fn bound(&mut self, end: u64, limit: usize) {
        let waiting = self.in_state(end);
        if waiting > limit.min(Self::BACKLOG) {
            self.raise_floor(self.slowest_reader().unwrap_or(0), end, limit);
            self.recent = if waiting > limit { end } else { self.recent.max(self.floor) };
        }
    }

    /// Keeps only the latest `limit` items in the state, if the simulation has no reader for them.
    #[cold]
    pub(in crate::system) fn bound_unread(&mut self, end: u64, limit: usize) {
        if self.slowest_reader().is_none() {
            let oldest = end.saturating_sub(limit as u64);
            self.recent = self.recent.max(oldest);
            self.raise_floor(oldest, end, limit);
        }
    }

    #[inline]
    fn raise_floor(&mut self, read: u64, end: u64, limit: usize) {
        self.floor = self.floor.max(read);
        let oldest = self.recent.saturating_sub(limit as u64);
        if oldest > self.floor {
            let floor = std::mem::replace(&mut self.floor, oldest);
            let readers = self.cursors_mut().filter(|cursor| !cursor.is_watcher());
            readers.for_each(|cursor| cursor.lose(floor, oldest));
        }
        let has_readers = self.cursors().next().is_some();
        let unread = if has_readers { end } else { end - limit.min(Self::BACKLOG) as u64 };
        self.backlog = self.backlog.max(unread).min(self.floor);
    }

    /// Gives up the items outside the state that nobody waits for, and returns their count.
    #[inline]
    pub(super) fn release(&mut self, retention: Retention) -> usize {
        let mut wanted = self.backlog;
        let mut has_watchers = false;
        for watcher in self.watchers_mut() {
            watcher.pass_echoes();
            wanted = wanted.min(watcher.next());
            has_watchers = true;
        }
        if let Some(now) = retention.rollback_from.filter(|_| has_watchers && self.can_be_undone) {
            wanted = wanted.min(self.first_in_reach_of(now));
        }
        let oldest = self.recent.saturating_sub(retention.limit as u64).min(self.backlog);
        let first = self.first.max(wanted).max(oldest);
        let old = std::mem::replace(&mut self.first, first);
        if first > old {
            self.watchers_mut().for_each(|watcher| watcher.lose(old, first));
            while self.marks.pop_front_if(|mark| mark.end <= first).is_some() {}
        }
        self.lifetime.forget_before(first);
        (first - old) as usize
    }

    #[inline]
    pub(in crate::system) fn has_stragglers(&self, end: u64) -> bool {
        self.cursors().any(|cursor| cursor.needs_attention(end))
    }
}
