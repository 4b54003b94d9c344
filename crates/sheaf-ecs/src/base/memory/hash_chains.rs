//! A hash table of slot numbers, kept in stamped arrays so that it is restored like other state.

mod history;

use std::hash::{BuildHasher, Hash};

use hashbrown::DefaultHashBuilder;

pub(crate) use history::ChainsImage;

use super::{Stamp, StampedVec};

const END: u32 = u32::MAX;

/// Finds the slots that may hold a key. The owner stores the keys, and compares them.
#[derive(Default)]
pub(crate) struct HashChains {
    /// The first slot of each chain. Empty, or a power of two long.
    heads: StampedVec<u32>,
    /// The hash of each slot's key, and the next slot of its chain.
    entries: StampedVec<ChainLink>,
    hasher: DefaultHashBuilder,
}

#[derive(Clone, Copy)]
struct ChainLink {
    hash: u32,
    next: u32,
}

impl HashChains {
    #[inline]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & self.heads.len().wrapping_sub(1)
    }

    /// The slot that was inserted under `key`. `holds` says whether a candidate has that key.
    #[inline]
    pub(crate) fn find(&self, key: impl Hash, holds: impl Fn(u32) -> bool) -> Option<u32> {
        let hash = self.hasher.hash_one(key) as u32;
        let mut slot = *self.heads.get(self.bucket(hash))?;
        while slot != END {
            let entry = self.entries[slot as usize];
            if entry.hash == hash && holds(slot) {
                return Some(slot);
            }
            slot = entry.next;
        }
        None
    }

    /// `slot` is not in the table, and is not far past the highest so far.
    pub(crate) fn insert(&mut self, key: impl Hash, slot: u32, now: Stamp) {
        while slot as usize >= self.entries.len() {
            self.entries.push(ChainLink { hash: 0, next: END }, now);
            if self.entries.len() > self.heads.len() {
                self.grow(now);
            }
        }
        self.chain(slot, self.hasher.hash_one(key) as u32, now);
    }

    fn chain(&mut self, slot: u32, hash: u32, now: Stamp) {
        let bucket = self.bucket(hash);
        self.entries.set(slot as usize, ChainLink { hash, next: self.heads[bucket] }, now);
        self.heads.set(bucket, slot, now);
    }

    #[cold]
    fn grow(&mut self, now: Stamp) {
        let old_heads = self.heads.to_vec();
        self.heads.truncate(0);
        (0..(old_heads.len() * 2).max(16)).for_each(|_| self.heads.push(END, now));
        for mut slot in old_heads {
            while slot != END {
                let ChainLink { hash, next } = self.entries[slot as usize];
                self.chain(slot, hash, now);
                slot = next;
            }
        }
    }

    /// `slot` is in the table.
    pub(crate) fn remove(&mut self, slot: u32, now: Stamp) {
        let ChainLink { hash, next } = self.entries[slot as usize];
        let bucket = self.bucket(hash);
        let mut before = self.heads[bucket];
        if before == slot {
            return self.heads.set(bucket, next, now);
        }
        while self.entries[before as usize].next != slot {
            before = self.entries[before as usize].next;
        }
        self.entries.set(before as usize, ChainLink { next, ..self.entries[before as usize] }, now);
    }

    pub(crate) fn clear(&mut self) {
        self.heads.truncate(0);
        self.entries.truncate(0);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.heads.shrink_to_fit();
        self.entries.shrink_to_fit();
    }
}
