//! What one reader has yet to read, during one run of its system.

use std::collections::{VecDeque, vec_deque};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Log;
use crate::system::event::moment::EventTime;

/// One reader's view of a log.
pub(in crate::system) struct Unread<'w, T> {
    items: &'w VecDeque<T>,
    /// The number of the first of `items`.
    first: u64,
    /// The numbers of the first item that it may read, and of the first after those.
    start: u64,
    end: u64,
    cursor: &'w AtomicU64,
    echoes: &'w [u64],
    missed: u64,
}

impl<T> Log<T> {
    /// What the cursor in `slot` has yet to read.
    #[inline]
    pub(in crate::system) fn unread(&self, slot: usize, is_stepping: bool) -> Unread<'_, T> {
        let progress = &self.progress;
        let cursor = progress.slots[slot].as_ref().expect("a prepared reader has a cursor");
        let oldest = if cursor.is_watcher() { progress.first } else { progress.floor };
        // Expired items stay until their frame ends. A step must not see them, or its result would
        // depend on how the steps fall into frames.
        let expired = if is_stepping { progress.lifetime.expired } else { 0 };
        Unread {
            items: self.items.get(),
            first: progress.first,
            start: oldest.max(expired),
            end: self.next_number(),
            cursor: &cursor.next,
            echoes: &cursor.echoes,
            missed: oldest.saturating_sub(cursor.next()),
        }
    }

    /// As [`unread`](Self::unread), without what was sent after the `confirmed` moment.
    pub(in crate::system) fn confirmed(&self, slot: usize, confirmed: EventTime) -> Unread<'_, T> {
        let unread = self.unread(slot, false);
        Unread { end: self.progress.first_unconfirmed(unread.next(), confirmed), ..unread }
    }
}

impl<'w, T> Unread<'w, T> {
    #[inline]
    fn next(&self) -> u64 {
        self.cursor.load(Relaxed).max(self.start)
    }

    #[inline]
    fn remaining(&self) -> UnreadItems<'w, T> {
        let next = self.next();
        let mut echoes = self.echoes;
        if !echoes.is_empty() {
            echoes = &echoes[..echoes.partition_point(|echo| *echo < self.end)];
            echoes = &echoes[echoes.partition_point(|echo| *echo < next)..];
        }
        let items =
            self.items.range((next - self.first) as usize..(self.end - self.first) as usize);
        UnreadItems { items, next, echoes, cursor: self.cursor }
    }

    /// Moves the cursor past each item as it is yielded.
    #[inline]
    pub(in crate::system) fn read(&mut self) -> UnreadItems<'w, T> {
        self.cursor.store(self.next(), Relaxed);
        self.remaining()
    }

    #[inline]
    pub(in crate::system) fn len(&self) -> usize {
        self.remaining().len()
    }

    pub(in crate::system) fn clear(&mut self) {
        self.cursor.store(self.end, Relaxed);
    }

    pub(in crate::system) fn missed(&self) -> u64 {
        self.missed
    }
}

/// The iterator of [`Unread::read`].
pub(in crate::system) struct UnreadItems<'w, T> {
    items: vec_deque::Iter<'w, T>,
    /// The number of the first of `items`.
    next: u64,
    /// The numbers of those of `items` that are to be passed over.
    echoes: &'w [u64],
    cursor: &'w AtomicU64,
}

impl<'w, T> Iterator for UnreadItems<'w, T> {
    type Item = &'w T;

    #[inline]
    fn next(&mut self) -> Option<&'w T> {
        while let [echo, later @ ..] = self.echoes
            && *echo == self.next
        {
            std::hint::cold_path();
            self.echoes = later;
            self.next += 1;
            self.items.next();
        }
        let item = self.items.next()?;
        self.next += 1;
        self.cursor.store(self.next, Relaxed);
        Some(item)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.items.len() - self.echoes.len();
        (len, Some(len))
    }

    #[inline]
    fn fold<B, F: FnMut(B, &'w T) -> B>(mut self, mut total: B, mut step: F) -> B {
        while !self.echoes.is_empty() {
            let Some(item) = self.next() else { return total };
            total = step(total, item);
        }
        self.items.fold(total, |total, item| {
            self.next += 1;
            self.cursor.store(self.next, Relaxed);
            step(total, item)
        })
    }
}

impl<T> ExactSizeIterator for UnreadItems<'_, T> {}
