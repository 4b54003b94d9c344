//! A vector of plain values that stamps each chunk it writes, so that snapshots copy only those.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use super::image::is_stamped;
use super::{ArrayId, Block, Capture, Element, Fit, Rewind, Stamp};

const CHUNK_SHIFT: u32 = 10;

pub(crate) struct StampedVec<T> {
    block: Block,
    len: usize,
    capacity: usize,
    /// A stamp for every chunk of `capacity`.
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
    /// As a slice's `get`, without the calls that an unoptimised build makes to get there.
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        let items = self.block.start().cast::<T>();
        // SAFETY: the first `len` items are initialised.
        if index < self.len { Some(unsafe { &*items.add(index) }) } else { None }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, index: usize, value: T, now: Stamp) {
        *self.get_mut(index, now) = value;
    }

    /// Stamps item `index` and lends it.
    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: usize, now: Stamp) -> &mut T {
        assert!(index < self.len);
        let items = self.block.start().cast::<T>();
        precondition!(index >> CHUNK_SHIFT < self.stamps.len(), "the chunk has a stamp");
        // SAFETY: `index < len <= capacity`, which both the block and the stamps cover, and the
        // first `len` items are initialised.
        unsafe {
            *self.stamps.as_mut_ptr().add(index >> CHUNK_SHIFT) = now;
            &mut *items.add(index)
        }
    }

    /// Stamps the items in `range` and lends them.
    #[inline]
    pub(crate) fn slice_mut(&mut self, range: Range<usize>, now: Stamp) -> &mut [T] {
        // SAFETY: the first `len` items are initialised, and the vector is borrowed mutably.
        let items = unsafe { std::slice::from_raw_parts_mut(self.block.start().cast(), self.len) };
        self.stamps[range.start >> CHUNK_SHIFT..range.end.div_ceil(1 << CHUNK_SHIFT)].fill(now);
        &mut items[range]
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, value: T, now: Stamp) {
        if self.len == self.capacity {
            self.grow();
        }
        let index = self.len;
        self.len += 1;
        precondition!(index >> CHUNK_SHIFT < self.stamps.len(), "the chunk has a stamp");
        precondition!(self.len <= self.capacity, "the item is within the capacity");
        // SAFETY: `index < capacity`, which both the block and the stamps cover.
        unsafe {
            self.block.start().cast::<T>().add(index).write(value);
            *self.stamps.as_mut_ptr().add(index >> CHUNK_SHIFT) = now;
        }
    }

    /// Sets the items up to the first whose index is past the end. Returns how many that were.
    #[inline]
    pub(crate) fn set_each(
        &mut self,
        entries: impl Iterator<Item = (usize, T)>,
        now: Stamp,
    ) -> usize {
        // The compiler would read these fields again after every write.
        let items = self.block.start().cast::<T>();
        let stamps = self.stamps.as_mut_ptr();
        let len = self.len;
        let mut count = 0;
        for (index, value) in entries.take_while(|(index, _)| *index < len) {
            // SAFETY: `index < len <= capacity`, which both the block and the stamps cover.
            unsafe {
                *stamps.add(index >> CHUNK_SHIFT) = now;
                *items.add(index) = value;
            }
            count += 1;
        }
        count
    }

    /// Appends `item(0)` to `item(count - 1)`.
    #[inline]
    pub(crate) fn extend_with(&mut self, count: usize, item: impl Fn(usize) -> T, now: Stamp) {
        if count == 0 {
            return;
        }
        self.reserve(count);
        let end = self.len + count;
        self.stamps[self.len >> CHUNK_SHIFT..end.div_ceil(1 << CHUNK_SHIFT)].fill(now);
        let spare = self.block.start().cast::<T>().wrapping_add(self.len);
        // SAFETY: room was just made for `count` more items.
        (0..count).for_each(|offset| unsafe { spare.add(offset).write(item(offset)) });
        self.len = end;
    }

    #[inline(always)]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub(crate) fn latest_stamp(&self) -> Stamp {
        self.stamps[..self.len.div_ceil(1 << CHUNK_SHIFT)].iter().copied().max().unwrap_or(0)
    }

    /// The numbers in each chunk that was written after `seen`.
    #[cfg(feature = "save")]
    pub(crate) fn written_after(&self, seen: Stamp) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.len).step_by(1 << CHUNK_SHIFT);
        let later = starts.zip(&self.stamps).filter(move |(_, stamp)| **stamp > seen);
        later.map(move |(start, _)| start..self.len.min(start + (1 << CHUNK_SHIFT)))
    }

    #[cold]
    fn grow(&mut self) {
        self.reserve(1);
    }

    pub(crate) fn reserve(&mut self, additional: usize) {
        let needed = self.len.checked_add(additional).expect("capacity overflow");
        if needed > self.capacity {
            let factor = if self.capacity < 1 << 16 { 4 } else { 2 };
            let layout = Self::layout(needed.max(self.capacity * factor).max(16));
            if self.block.try_grow(layout, self.len * size_of::<T>()).is_none() {
                std::alloc::handle_alloc_error(layout);
            }
            self.adopt_capacity();
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        if self.len < self.capacity || self.block.is_padded() {
            let mut block = Block::new(Self::layout(self.len), Fit::Exact);
            block.copy_from(0, &self.block, self.len * size_of::<T>());
            self.block = block;
            self.adopt_capacity();
            self.stamps.shrink_to_fit();
        }
    }

    fn layout(capacity: usize) -> Layout {
        Layout::array::<T>(capacity).expect("capacity overflow")
    }

    fn adopt_capacity(&mut self) {
        self.capacity = self.block.size() / size_of::<T>();
        self.stamps.resize(self.capacity.div_ceil(1 << CHUNK_SHIFT), 0);
    }
}

impl<T: Copy + Send + Sync + 'static> StampedVec<T> {
    fn written(&self, since: Stamp) -> impl Fn(Range<usize>) -> bool {
        move |rows| is_stamped(&self.stamps, CHUNK_SHIFT, rows, since)
    }

    pub(crate) fn capture(&self, base: ArrayId, capture: &mut Capture) -> ArrayId {
        capture.slice(base, &const { Element::plain::<T>() }, self, self.written(capture.since))
    }

    pub(crate) fn restore(&mut self, ids: [ArrayId; 2], rewind: Rewind) {
        if rewind.is_current(ids, self.len, || self.written(rewind.since)(0..self.len)) {
            return;
        }
        let len = rewind.target.len(ids[0]);
        self.reserve(len.saturating_sub(self.len));
        let mut gaps = rewind.gaps(ids, self.len, size_of::<T>());
        while let Some(gap) = gaps.next(self.written(rewind.since)) {
            let Some(new) = gap.new.map(|page| page.items::<T>()) else { break };
            let start = gap.old.start;
            let end = start + new.len();
            precondition!(end <= self.capacity, "the page is within the capacity");
            self.stamps[start >> CHUNK_SHIFT..end.div_ceil(1 << CHUNK_SHIFT)].fill(rewind.now);
            // SAFETY: the target's rows are within the capacity, and a page is separate memory.
            unsafe {
                let to = self.block.start().cast::<T>().add(start);
                to.copy_from_nonoverlapping(new.as_ptr(), new.len());
            }
        }
        // Each of the target's pages was copied, or had all of its rows here already.
        self.len = len;
    }
}

impl<T> Deref for StampedVec<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `len` items were written by `push` or `restore`.
        unsafe { std::slice::from_raw_parts(self.block.start().cast(), self.len) }
    }
}
