//! A map keyed by `TypeId` whose usual lookup is one comparison at a position known when compiling.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

/// Open addressing with linear probing, at most a quarter full. Entries are never removed.
#[derive(Clone)]
pub(crate) struct TypeMap<V> {
    /// A power of two long, and never empty.
    entries: Box<[(TypeId, V)]>,
    len: usize,
}

/// Its id marks a free entry; nothing outside this file can name it.
struct Free;
const FREE: TypeId = TypeId::of::<Free>();

impl<V: Clone + Default> Default for TypeMap<V> {
    fn default() -> Self {
        Self::with_entries(16)
    }
}

impl<V: Clone + Default> TypeMap<V> {
    fn with_entries(count: usize) -> Self {
        Self { entries: vec![(FREE, V::default()); count].into(), len: 0 }
    }

    /// The value for `key`, which is the default if none was inserted.
    #[inline(always)]
    pub(crate) fn get(&self, key: TypeId) -> &V {
        let home = hash(key) & (self.entries.len() - 1);
        // SAFETY: masking with one less than a non-zero length stays below it.
        let (found, value) = unsafe { self.entries.get_unchecked(home) };
        if *found == key { value } else { self.get_displaced(key) }
    }

    #[cold]
    #[inline(never)]
    fn get_displaced(&self, key: TypeId) -> &V {
        &self.entries[self.position(key)].1
    }

    /// Where `key` is, or the free entry where it belongs.
    fn position(&self, key: TypeId) -> usize {
        let mask = self.entries.len() - 1;
        let mut position = hash(key) & mask;
        while self.entries[position].0 != key && self.entries[position].0 != FREE {
            position = (position + 1) & mask;
        }
        position
    }

    pub(crate) fn get_or_insert(&mut self, key: TypeId) -> &mut V {
        let mut position = self.position(key);
        if self.entries[position].0 == FREE {
            if (self.len + 1) * 4 > self.entries.len() {
                let old = std::mem::replace(self, Self::with_entries(self.entries.len() * 4));
                for (key, value) in old.entries.into_iter().filter(|(key, _)| *key != FREE) {
                    *self.get_or_insert(key) = value;
                }
                position = self.position(key);
            }
            self.entries[position].0 = key;
            self.len += 1;
        }
        &mut self.entries[position].1
    }
}

/// A `TypeId` is already a hash, so this only extracts its bits.
#[inline(always)]
fn hash(key: TypeId) -> usize {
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
    bits.finish() as usize
}
