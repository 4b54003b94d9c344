//! A map keyed by `TypeId` whose usual lookup is one comparison at a position known when compiling.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::hash::{Hash, Hasher};

/// Cuckoo hashing, at most a quarter full: a key is at one of two positions. A lookup thus has no
/// loop and no call, and the compiler can lift it out of the caller's loop. Entries are never removed.
#[derive(Clone)]
pub(crate) struct TypeMap<V> {
    /// A power of two long, and never empty.
    entries: Box<[(TypeId, V)]>,
    /// One less than the number of entries.
    mask: u32,
    len: usize,
    /// The value of every key that was not inserted.
    absent: V,
}

/// Its id marks a free entry; nothing outside this file can name it.
struct Free;
const FREE: TypeId = TypeId::of::<Free>();
/// How many entries one insertion may push aside before the map grows instead.
const MOST_EVICTIONS: usize = 32;

impl<V: Default> Default for TypeMap<V> {
    fn default() -> Self {
        Self::with_entries(16)
    }
}

impl<V: Default> TypeMap<V> {
    fn with_entries(count: usize) -> Self {
        let entries = (0..count).map(|_| (FREE, V::default())).collect();
        Self { entries, mask: (count - 1) as u32, len: 0, absent: V::default() }
    }

    /// The value for `key`, which is the default if none was inserted.
    #[inline(always)]
    pub(crate) fn get(&self, key: TypeId) -> &V {
        self.read(key, |value| value)
    }

    /// As [`get`](Self::get), in fewer instructions if the value is read at once.
    #[inline(always)]
    pub(crate) fn read<'a, R>(&'a self, key: TypeId, read: impl Fn(&'a V) -> R) -> R {
        let [first, second] = self.positions(key);
        precondition!(first.max(second) < self.entries.len(), "the positions are in the map");
        let entries = (&raw const *self.entries).cast::<(TypeId, V)>();
        // SAFETY: positions are masked to lie within the entries.
        let first = unsafe { &*entries.add(first) };
        if first.0 == key {
            return read(&first.1);
        }
        std::hint::cold_path();
        // SAFETY: the second position is masked too.
        let second = unsafe { &*entries.add(second) };
        read(if second.0 == key { &second.1 } else { &self.absent })
    }

    #[inline(always)]
    fn positions(&self, key: TypeId) -> [usize; 2] {
        let hash = type_hash(key);
        [(hash as u32 & self.mask) as usize, ((hash >> 32) as u32 & self.mask) as usize]
    }

    #[inline]
    pub(crate) fn get_or_insert(&mut self, key: TypeId) -> &mut V {
        loop {
            match self.positions(key).into_iter().find(|at| self.entries[*at].0 == key) {
                Some(position) => return &mut self.entries[position].1,
                None => self.insert((key, V::default())),
            }
        }
    }

    /// The values, among those of free entries.
    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.entries.iter_mut().map(|(_, value)| value)
    }

    /// Adds an entry whose key is new.
    #[cold]
    fn insert(&mut self, mut entry: (TypeId, V)) {
        if (self.len + 1) * 4 <= self.entries.len() {
            let mut position = self.positions(entry.0)[0];
            for _ in 0..MOST_EVICTIONS {
                std::mem::swap(&mut entry, &mut self.entries[position]);
                if entry.0 == FREE {
                    self.len += 1;
                    return;
                }
                let [first, second] = self.positions(entry.0);
                position = if position == first { second } else { first };
            }
        }
        let old = std::mem::replace(self, Self::with_entries(self.entries.len() * 4));
        for entry in old.entries.into_iter().filter(|(key, _)| *key != FREE).chain([entry]) {
            self.insert(entry);
        }
    }
}

/// A `TypeId` is already a hash, so this only extracts its bits.
#[inline(always)]
pub(crate) fn type_hash(key: TypeId) -> u64 {
    struct Bits(u64);
    impl Hasher for Bits {
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |bits, byte| bits.rotate_left(8) ^ u64::from(*byte));
        }
        #[inline(always)]
        fn write_u64(&mut self, bits: u64) {
            self.0 ^= bits;
        }
        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut bits = Bits(0);
    key.hash(&mut bits);
    bits.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hundreds_of_keys_survive_evictions_and_growth() {
        macro_rules! keys {
            ($($a:literal)*; $all:tt) => { [$(keys!($a $all)),*] };
            ($a:literal [$($b:literal)*]) => { [$(TypeId::of::<[[(); $a]; $b]>()),*] };
        }
        let keys =
            keys!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]);
        let keys = keys.as_flattened();
        let mut map = TypeMap::<usize>::default();
        for (count, key) in keys.iter().enumerate() {
            assert_eq!(*map.get(*key), 0);
            *map.get_or_insert(*key) = count + 1;
            assert!(keys[..=count].iter().zip(1..).all(|(key, value)| *map.get(*key) == value));
        }
    }
}
