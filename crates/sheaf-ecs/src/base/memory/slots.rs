//! Numbered places for owned values, with a stamp for each chunk of them.

mod history;

#[cfg(feature = "save")]
use std::ops::Range;

use super::Stamp;

const CHUNK_SHIFT: u32 = 8;

/// The counterpart of [`StampedVec`](super::StampedVec) for values that may own memory.
pub(crate) struct Slots<T> {
    values: Vec<Option<T>>,
    stamps: Vec<Stamp>,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { values: Vec::new(), stamps: Vec::new() }
    }
}

impl<T> Slots<T> {
    /// One past the highest slot that was ever filled.
    pub(crate) fn end(&self) -> u32 {
        self.values.len() as u32
    }

    #[inline]
    pub(crate) fn get(&self, slot: u32) -> Option<&T> {
        self.values.get(slot as usize)?.as_ref()
    }

    /// Stamps the slot and lends it. It is at most [`end`](Self::end).
    #[inline]
    pub(crate) fn entry(&mut self, slot: u32, now: Stamp) -> &mut Option<T> {
        if slot == self.end() {
            self.values.push(None);
            if slot as usize >> CHUNK_SHIFT == self.stamps.len() {
                self.stamps.push(now);
            }
        }
        self.stamps[slot as usize >> CHUNK_SHIFT] = now;
        &mut self.values[slot as usize]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.values.iter().flatten()
    }

    /// The numbers in each chunk that was written after `seen`.
    #[cfg(feature = "save")]
    pub(crate) fn written_after(&self, seen: Stamp) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.values.len()).step_by(1 << CHUNK_SHIFT);
        let later = starts.zip(&self.stamps).filter(move |(_, stamp)| **stamp > seen);
        later.map(move |(start, _)| start..self.values.len().min(start + (1 << CHUNK_SHIFT)))
    }

    /// Removes every value, and keeps the memory.
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = T> {
        self.stamps.clear();
        self.values.drain(..).flatten()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
        self.stamps.shrink_to_fit();
    }
}
