//! A vector of plain values that stamps each chunk it writes.

mod history;

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ops::Deref;

use super::{Block, Fit, Stamp};

const CHUNK_SHIFT: u32 = 10;

pub(crate) struct StampedVec<T> {
    block: Block,
    len: usize,
    capacity: usize,
    /// One for every chunk of `capacity`.
    stamps: Vec<Stamp>,
    items: PhantomData<T>,
}

impl<T: Copy> Default for StampedVec<T> {
    fn default() -> Self {
        let block = Block::empty(align_of::<T>());
        Self { block, len: 0, capacity: 0, stamps: Vec::new(), items: PhantomData }
    }
}

impl<T: Copy> StampedVec<T> {
    #[inline(always)]
    pub(crate) fn set(&mut self, index: usize, value: T, now: Stamp) {
        *self.get_mut(index, now) = value;
    }

    /// Stamps item `index` and lends it.
    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: usize, now: Stamp) -> &mut T {
        assert!(index < self.len);
        let items = self.block.start().cast::<T>();
        // SAFETY: `index < len <= capacity`, which both the block and the stamps cover, and the
        // first `len` items are initialised.
        unsafe {
            *self.stamps.get_unchecked_mut(index >> CHUNK_SHIFT) = now;
            &mut *items.add(index)
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, value: T, now: Stamp) {
        if self.len == self.capacity {
            self.grow();
        }
        let index = self.len;
        self.len += 1;
        // SAFETY: `index < capacity`, which both the block and the stamps cover.
        unsafe {
            self.block.start().cast::<T>().add(index).write(value);
            *self.stamps.get_unchecked_mut(index >> CHUNK_SHIFT) = now;
        }
    }

    #[inline(always)]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The numbers in each chunk that was written after `seen`.
    #[cfg(feature = "save")]
    pub(crate) fn written_after(
        &self,
        seen: Stamp,
    ) -> impl Iterator<Item = std::ops::Range<usize>> {
        let (starts, len) = ((0..self.len).step_by(1 << CHUNK_SHIFT), self.len);
        let later = starts.zip(&self.stamps).filter(move |(_, stamp)| **stamp > seen);
        later.map(move |(start, _)| start..len.min(start + (1 << CHUNK_SHIFT)))
    }

    #[cold]
    fn grow(&mut self) {
        self.reserve(1);
    }

    pub(crate) fn reserve(&mut self, additional: usize) {
        let needed = self.len.checked_add(additional).expect("capacity overflow");
        if needed > self.capacity {
            let factor = if self.capacity < 1 << 16 { 4 } else { 2 };
            self.reallocate(needed.max(self.capacity * factor).max(16), Fit::Roomy);
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        if self.len < self.capacity {
            self.reallocate(self.len, Fit::Exact);
            self.stamps.shrink_to_fit();
        }
    }

    fn reallocate(&mut self, capacity: usize, fit: Fit) {
        let block = Block::new(Layout::array::<T>(capacity).expect("capacity overflow"), fit);
        // SAFETY: both blocks hold at least `len` items, and they are separate allocations.
        unsafe { block.start().cast::<T>().copy_from_nonoverlapping(self.as_ptr(), self.len) };
        self.capacity = block.size() / size_of::<T>();
        self.block = block;
        self.stamps.resize(self.capacity.div_ceil(1 << CHUNK_SHIFT), 0);
    }
}

impl<T> Deref for StampedVec<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `len` items were written by `push`.
        unsafe { std::slice::from_raw_parts(self.block.start().cast(), self.len) }
    }
}
