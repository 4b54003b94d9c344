//! A map from entity index to a plain value: an array, with a hash map for far-off indexes.

mod far;
mod history;

use std::ops::Range;

pub(crate) use history::MapImage;

use self::far::FarValues;
use super::{Stamp, StampedVec, Version};
use crate::base::sort::ColdSort;

/// The reach for a map of `values` values, whose array then stays in proportion to them. `reach` is
/// how many indexes the world has in use.
#[inline]
pub(crate) fn reach_for(values: usize, reach: usize) -> usize {
    reach.min(values.saturating_mul(256).saturating_add(4096))
}

/// An index that was never set reads as `T::default()`.
pub(crate) struct IndexMap<T> {
    /// The index at which `near` starts: that of the first id that the world hands out.
    base: u32,
    near: StampedVec<T>,
    /// The values of the indexes outside `near`, so that one huge index does not cost a huge array.
    far: FarValues<T>,
    far_stamp: Stamp,
}

impl<T: Copy> Default for IndexMap<T> {
    fn default() -> Self {
        Self::starting_at(0)
    }
}

impl<T: Copy> IndexMap<T> {
    pub(crate) fn starting_at(base: u32) -> Self {
        Self { base, near: StampedVec::default(), far: FarValues::default(), far_stamp: 0 }
    }

    #[inline(always)]
    pub(crate) fn base(&self) -> u32 {
        self.base
    }

    /// O(chunks).
    pub(crate) fn version(&self) -> Version {
        Version { latest: self.near.latest_stamp().max(self.far_stamp), len: self.near.len() }
    }

    /// Where `index` is, or would be, in the array.
    #[inline(always)]
    pub(crate) fn position(&self, index: u32) -> usize {
        index.wrapping_sub(self.base) as usize
    }
}

impl<T: Copy + Default + PartialEq> IndexMap<T> {
    #[inline(always)]
    pub(crate) fn get(&self, index: u32) -> T {
        match self.in_array(index) {
            Some(value) => *value,
            None => self.stored(index).copied().unwrap_or_default(),
        }
    }

    #[inline(always)]
    pub(crate) fn in_array(&self, index: u32) -> Option<&T> {
        self.near.get(self.position(index))
    }

    /// The value of `index`; possibly `None` if that is the default.
    #[inline(always)]
    pub(crate) fn stored(&self, index: u32) -> Option<&T> {
        match self.in_array(index) {
            Some(value) => Some(value),
            None if self.far.is_empty() => None,
            None => self.get_far(index),
        }
    }

    // `inline` lets each caller's unit see that this writes nothing.
    #[cold]
    #[inline]
    fn get_far(&self, index: u32) -> Option<&T> {
        if self.far.may_hold(index) { self.far.values().get(&index) } else { None }
    }

    /// Stores `value`. The array grows to cover `index` only if it stays within `reach` values.
    #[inline(always)]
    pub(crate) fn set(&mut self, index: u32, value: T, reach: impl FnOnce() -> usize, now: Stamp) {
        let position = self.position(index);
        if position < self.near.len() {
            self.near.set(position, value, now);
        } else if self.follows_array(index) {
            self.near.push(value, now);
        } else if let Some(place) = self.past_end(index, value == T::default(), reach(), now) {
            *place = value;
        }
    }

    /// Where the value of `index` goes, unless it is the default and needs no place.
    ///
    /// Were the value an argument, every caller would build it on the stack and stall reading it.
    #[cold]
    fn past_end(&mut self, index: u32, default: bool, reach: usize, now: Stamp) -> Option<&mut T> {
        if !self.far.is_empty() || index < self.base || self.position(index) >= reach {
            self.far_stamp = now;
        }
        if index >= self.base && self.position(index) < reach {
            for covered in self.base + self.near.len() as u32..=index {
                let moved = self.far.remove(covered);
                self.near.push(moved.unwrap_or_default(), now);
            }
            Some(self.near.get_mut(self.position(index), now))
        } else if default {
            self.far.remove(index);
            None
        } else {
            Some(self.far.entry(index, T::default()))
        }
    }

    /// Stores the values up to the first whose index is outside the array. Returns how many that were.
    #[inline]
    pub(crate) fn set_in_array(
        &mut self,
        entries: impl Iterator<Item = (u32, T)>,
        now: Stamp,
    ) -> usize {
        let base = self.base;
        self.near
            .set_each(entries.map(|(index, value)| (index.wrapping_sub(base) as usize, value)), now)
    }

    /// Whether `index` is the first after the array, and no index from there on has a value.
    pub(crate) fn follows_array(&self, index: u32) -> bool {
        self.position(index) == self.near.len() && self.far.is_empty() && index >= self.base
    }

    /// Gives values to the `count` indexes that [follow the array](Self::follows_array).
    #[inline]
    pub(crate) fn extend_array(&mut self, count: usize, value: impl Fn(usize) -> T, now: Stamp) {
        self.near.extend_with(count, value, now);
    }

    /// Changes a value in place; otherwise as [`set`](Self::set).
    #[inline(always)]
    pub(crate) fn update<R>(
        &mut self,
        index: u32,
        reach: impl FnOnce() -> usize,
        now: Stamp,
        change: impl FnOnce(&mut T) -> R,
    ) -> R {
        if self.position(index) < self.near.len() {
            return change(self.near.get_mut(self.position(index), now));
        }
        if self.follows_array(index) {
            let mut value = T::default();
            let result = change(&mut value);
            self.near.push(value, now);
            return result;
        }
        self.update_outside(index, reach(), now, change)
    }

    #[cold]
    #[inline(never)]
    fn update_outside<R>(
        &mut self,
        index: u32,
        reach: usize,
        now: Stamp,
        change: impl FnOnce(&mut T) -> R,
    ) -> R {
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

    /// Stamps and lends the values at these positions of the array.
    #[inline]
    pub(crate) fn near_mut(&mut self, positions: Range<usize>, now: Stamp) -> &mut [T] {
        self.near.slice_mut(positions, now)
    }

    /// The values of the other indexes.
    #[inline(always)]
    pub(crate) fn far(&self) -> &FarValues<T> {
        &self.far
    }

    /// Whether nothing was set since it was last cleared.
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.near.is_empty() && self.far.is_empty()
    }

    /// How many indexes the array covers.
    #[inline(always)]
    pub(crate) fn near_len(&self) -> usize {
        self.near.len()
    }

    /// Every index that may hold a value, ascending.
    pub(crate) fn indexes(&self) -> impl DoubleEndedIterator<Item = u32> + use<T> {
        let mut far: Vec<u32> = self.far.values().keys().copied().collect();
        far.cold_sort();
        let (below, above) = far.into_iter().partition::<Vec<_>, _>(|index| *index < self.base);
        below.into_iter().chain(self.base..self.base + self.near.len() as u32).chain(above)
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

#[cfg(feature = "store")]
impl<T: Copy> IndexMap<T> {
    /// The indexes in each chunk of the array that was written after `seen`.
    pub(crate) fn near_written_after(&self, seen: Stamp) -> impl Iterator<Item = u32> {
        self.near.written_after(seen).flatten().map(|position| self.base + position as u32)
    }

    pub(crate) fn far_written_after(&self, seen: Stamp) -> bool {
        self.far_stamp > seen
    }

    pub(crate) fn far_indexes(&self) -> impl Iterator<Item = u32> {
        self.far.values().keys().copied()
    }
}
