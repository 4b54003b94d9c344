//! Giving a table room for more rows, and taking spare room back.

use std::alloc::Layout;
use std::sync::atomic::AtomicU64;

use smallvec::SmallVec;

use super::Table;
use crate::base::memory::{Block, CACHE_LINE, Fit, GROWS_IN_PLACE};
use crate::storage::Lane;

/// The gap between large lanes, which keeps equal rows of them out of the same cache sets.
const STAGGER: usize = 17 * CACHE_LINE;
/// A table of more bytes than this would hold up a frame if it were copied.
const QUICKLY_COPIED: usize = 16 << 20;

impl Table {
    #[cold]
    pub(crate) fn grow(&mut self) {
        // Unwinding from here could leave another table with a half-built row.
        if !self.try_reserve(1) {
            let doubled = Layout::array::<u8>(self.bytes().saturating_mul(2));
            std::alloc::handle_alloc_error(doubled.unwrap_or(Layout::new::<u8>()));
        }
    }

    pub(crate) fn reserve(&mut self, additional: usize) {
        assert!(self.try_reserve(additional), "out of memory for {additional} more entities");
    }

    /// Makes room for more rows, or returns false and changes nothing. The table is awake.
    pub(crate) fn try_reserve(&mut self, additional: usize) -> bool {
        assert!(!self.is_asleep(), "a table is woken before it gets rows");
        let needed = self.len.saturating_add(additional);
        // Growing a small table copies every row, so it is done seldom while the spare room is small.
        let factor = if self.bytes() < 4 << 20 { 4 } else { 2 };
        needed <= self.capacity
            || self
                .reallocate(needed.max(self.capacity.saturating_mul(factor)), Fit::Reusable)
                .is_some()
    }

    pub(in crate::storage) fn shrink_to_fit(&mut self) {
        let was_asleep = self.is_asleep();
        self.wake();
        if self.len < self.capacity || self.block.is_padded() || !self.own_blocks.is_empty() {
            // If there is no memory for the smaller copy, the table stays as it is.
            self.reallocate(self.len, Fit::Exact);
        }
        if was_asleep {
            self.sleep();
        }
    }

    /// Gives every lane room for `capacity >= len` rows. If memory runs out, the capacity and the
    /// values stay as they were.
    fn reallocate(&mut self, capacity: usize, fit: Fit) -> Option<()> {
        let marks_for = |lane: &Lane, rows: usize| rows.div_ceil(1 << lane.shift);
        let mut marked = self.lanes.iter().filter(|lane| lane.has_marks);
        let total = marked.try_fold(0, |sum, lane| marks_for(lane, capacity).checked_add(sum))?;
        let mut layout = Layout::array::<AtomicU64>(total).ok()?;
        // One block for a batch is quicker to get, since an allocator can reuse that of a dropped world.
        let row_bytes: usize = self.lanes.iter().map(|lane| lane.width as usize).sum();
        let is_batch =
            capacity / 8 > self.len && capacity.saturating_mul(row_bytes) < QUICKLY_COPIED;
        let may_part = fit == Fit::Reusable && !is_batch;
        // Each lane has its offset in the shared block here, unless it gets a block of its own.
        let mut offsets = SmallVec::<[Option<usize>; 16]>::new();
        for lane in self.lanes.iter() {
            let size = capacity.checked_mul(lane.width as usize)?;
            if may_part && size > GROWS_IN_PLACE {
                offsets.push(None);
                continue;
            }
            let gap = if size >= 4096 { STAGGER } else { 0 };
            // Vectors that straddle cache lines are slow, but padding would bloat tiny tables.
            let align = if size >= 4 * CACHE_LINE { CACHE_LINE } else { 1 };
            let align = align.max(1 << lane.align_shift);
            let (whole, offset) =
                layout.extend(Layout::from_size_align(size.checked_add(gap)?, align).ok()?).ok()?;
            layout = whole;
            offsets.push(Some(offset));
        }
        let block = Block::try_new(layout, fit)?;
        self.has_moved = true;
        for number in (0..offsets.len()).filter(|number| offsets[*number].is_none()) {
            self.grow_own_block(number, capacity)?;
        }

        let mut marks = block.start().cast::<AtomicU64>();
        for (lane, offset) in self.lanes.iter_mut().zip(&offsets) {
            #[cfg(all(debug_assertions, feature = "_preconditions"))]
            (lane.capacity = capacity);
            let count = marks_for(lane, capacity);
            let kept = count.min(marks_for(lane, self.capacity));
            // SAFETY: the layout above has room for this lane's rows at `offset` and for `count`
            // marks at `marks`. The lane holds `len` rows and at least `kept` marks.
            unsafe {
                if let Some(offset) = *offset {
                    let start = block.start().add(offset);
                    start.copy_from_nonoverlapping(lane.start, self.len * lane.width as usize);
                    lane.start = start;
                }
                if lane.has_marks {
                    marks.write_bytes(0, count);
                    if kept > 0 {
                        marks.copy_from_nonoverlapping(lane.marks, kept);
                    }
                    lane.marks = marks;
                    marks = marks.add(count);
                }
            }
        }
        self.own_blocks.retain(|(number, _)| offsets[*number].is_none());
        self.block = block;
        self.capacity = capacity;
        Some(())
    }

    /// Gives a large lane a block of its own for `capacity >= len` rows, or grows the one that it
    /// has. Such a block grows without a copy, so no spawn has to wait for one.
    fn grow_own_block(&mut self, number: usize, capacity: usize) -> Option<()> {
        let lane = &mut self.lanes[number];
        let align = 1 << lane.align_shift;
        let gap = (number % 32 * STAGGER).next_multiple_of(align);
        let size = (capacity * lane.width as usize).checked_add(gap)?;
        let layout = Layout::from_size_align(size, align).ok()?;
        let used = self.len * lane.width as usize;
        if let Some((_, block)) = self.own_blocks.iter_mut().find(|(owner, _)| *owner == number) {
            block.try_grow(layout, gap + used)?;
            lane.start = block.start().wrapping_add(gap);
            return Some(());
        }
        let mut block = Block::empty(align);
        block.try_grow(layout, 0)?;
        // SAFETY: the new block has room for `capacity` rows after the gap, and the lane has `len`.
        unsafe {
            let start = block.start().add(gap);
            start.copy_from_nonoverlapping(lane.start, used);
            lane.start = start;
        }
        self.own_blocks.push((number, block));
        Some(())
    }
}
