//! Skipping the rows that change filters are sure to reject, without reading their ticks.

use std::ops::Range;

use crate::base::memory::{CACHE_LINE, Tick, prefetch};
use crate::storage::GROUP;
use crate::storage::bundle::Cursor;

/// The rows that one mask of groups speaks for.
const BLOCK: usize = 64 * GROUP;
/// With more active groups in a block than this, the CPU's own prefetching does as well.
const FEW_GROUPS: u32 = 24;

/// The groups of a block that may have changed, as bits counted from row `first`.
#[derive(Clone, Copy, Default)]
struct Block {
    first: usize,
    active: u64,
}

/// Yields the parts of a span that may have changed, in order.
///
/// It looks one block ahead and prefetches its rows, so that their cache misses overlap.
#[derive(Clone, Default)]
pub(super) struct Survey {
    current: Block,
    ahead: Block,
    /// The rows after both blocks.
    rest: Range<usize>,
    rows_per_chunk: usize,
}

impl Survey {
    #[inline(always)]
    pub(super) fn new(rows: Range<usize>, rows_per_chunk: usize) -> Self {
        Self { rest: rows, rows_per_chunk, ..Self::default() }
    }

    /// Up to 64 rows to test; empty if none are left.
    ///
    /// # Safety
    /// The cursor is bound to the table of the rows, and the caller may read the ticks that it tests
    /// in rows not yet yielded.
    #[inline(always)]
    pub(super) unsafe fn next<K: Cursor>(&mut self, cursor: &K, since: Tick) -> Range<usize> {
        while self.current.active == 0 {
            self.current = std::mem::take(&mut self.ahead);
            // SAFETY: the caller's promise.
            let found = unsafe { self.look_ahead(cursor, since) };
            if !found && self.current.active == 0 {
                let Range { start, end } = self.rest;
                self.rest.start = end.min(start + 64);
                return start..self.rest.start;
            }
        }
        let Block { first, active } = &mut self.current;
        let group = active.trailing_zeros() as usize;
        let start = *first + group * GROUP;
        if *active >> group & 0xff == 0xff {
            *active &= !(0xff << group);
            return start..start + 8 * GROUP;
        }
        *active &= *active - 1;
        start..start + GROUP
    }

    /// Skips quiet chunks, then surveys the next block if there is a whole one.
    #[inline(always)]
    unsafe fn look_ahead<K: Cursor>(&mut self, cursor: &K, since: Tick) -> bool {
        let Range { start: mut first, end } = self.rest;
        // SAFETY: the row is the table's.
        while first < end && unsafe { cursor.is_quiet(first, since) } {
            first = (first | (self.rows_per_chunk - 1)) + 1;
        }
        self.rest.start = first.min(end);
        // Another query may be writing the rows that a sparse filter excludes.
        if K::SPARSE || first + BLOCK > end || first % GROUP != 0 {
            return false;
        }
        // SAFETY: the block is within the rows not yet yielded, whose ticks nothing else writes.
        self.ahead = Block { first, active: unsafe { cursor.active_groups(first, since) } };
        self.rest.start += BLOCK;
        self.ahead.prefetch(*cursor);
        true
    }
}

impl Block {
    #[inline(always)]
    fn prefetch(mut self, mut cursor: impl Cursor) {
        if self.active.count_ones() > FEW_GROUPS {
            return;
        }
        while self.active != 0 {
            let row = self.first + self.active.trailing_zeros() as usize * GROUP;
            self.active &= self.active - 1;
            cursor.each_lane(true, &mut |start: &mut *mut u8, size, bound| {
                // Of a group of wide values, too much would be fetched in vain.
                if bound && size * GROUP <= 2 * CACHE_LINE {
                    for offset in (0..size * GROUP).step_by(CACHE_LINE) {
                        prefetch(start.wrapping_add(row * size + offset));
                    }
                }
            });
        }
    }
}
