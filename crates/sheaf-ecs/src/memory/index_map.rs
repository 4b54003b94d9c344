//! A map from entity index to a plain value: an array, with a hash map for far-off indexes.

use hashbrown::HashMap;

use super::{Stamp, StampedVec};

/// An index that was never set reads as `T::default()`.
pub(crate) struct IndexMap<T> {
    near: StampedVec<T>,
    /// Only indexes past `near`, so that one huge index does not cost a huge array.
    far: HashMap<u32, T>,
    far_stamp: Stamp,
}

impl<T: Copy> Default for IndexMap<T> {
    fn default() -> Self {
        Self { near: StampedVec::default(), far: HashMap::new(), far_stamp: 0 }
    }
}

impl<T: Copy + Default + PartialEq> IndexMap<T> {
    #[inline(always)]
    pub(crate) fn get(&self, index: u32) -> T {
        match self.near.get(index as usize) {
            Some(value) => *value,
            None => self.get_far(index).copied().unwrap_or_default(),
        }
    }

    #[cold]
    fn get_far(&self, index: u32) -> Option<&T> {
        self.far.get(&index)
    }

    /// Stores `value`. The array grows to cover `index` only if that is below `reach`.
    #[inline(always)]
    pub(crate) fn set(&mut self, index: u32, value: T, reach: impl FnOnce() -> usize, now: Stamp) {
        let position = index as usize;
        if position < self.near.len() {
            self.near.set(position, value, now);
        } else if position == self.near.len() && self.far.is_empty() {
            self.near.push(value, now);
        } else {
            self.set_past_end(index, value, reach(), now);
        }
    }

    #[cold]
    fn set_past_end(&mut self, index: u32, value: T, reach: usize, now: Stamp) {
        if !self.far.is_empty() || index as usize >= reach {
            self.far_stamp = now;
        }
        if (index as usize) < reach {
            for covered in self.near.len() as u32..=index {
                let moved = if self.far.is_empty() { None } else { self.far.remove(&covered) };
                self.near.push(moved.unwrap_or_default(), now);
            }
            self.near.set(index as usize, value, now);
        } else if value == T::default() {
            self.far.remove(&index);
        } else {
            self.far.insert(index, value);
        }
    }

    /// Changes a value in place; otherwise as [`set`](Self::set).
    #[inline(always)]
    pub(crate) fn update<R>(
        &mut self,
        index: u32,
        reach: usize,
        now: Stamp,
        change: impl FnOnce(&mut T) -> R,
    ) -> R {
        if (index as usize) < self.near.len() {
            return change(self.near.get_mut(index as usize, now));
        }
        let mut value = self.get(index);
        let result = change(&mut value);
        self.set(index, value, || reach, now);
        result
    }

    /// The values of the indexes that the array covers.
    #[inline(always)]
    pub(crate) fn near(&self) -> &[T] {
        &self.near
    }

    /// How many indexes the array covers.
    #[inline(always)]
    pub(crate) fn near_len(&self) -> usize {
        self.near.len()
    }

    /// Every index that may hold a value, ascending.
    pub(crate) fn indexes(&self) -> impl DoubleEndedIterator<Item = u32> + use<T> {
        let mut far: Vec<u32> = self.far.keys().copied().collect();
        far.sort_unstable();
        (0..self.near.len() as u32).chain(far)
    }

    pub(crate) fn reserve(&mut self, additional: usize) {
        self.near.reserve(additional);
    }

    pub(crate) fn clear(&mut self, now: Stamp) {
        self.near.truncate(0);
        self.far.clear();
        self.far_stamp = now;
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        let used = self.near.iter().rposition(|value| *value != T::default());
        self.near.truncate(used.map_or(0, |last| last + 1));
        self.near.shrink_to_fit();
        self.far.shrink_to_fit();
    }
}
