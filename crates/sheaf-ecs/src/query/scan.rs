//! Skipping the rows that change filters are sure to reject, without reading their ticks.

use std::ops::Range;

use crate::base::memory::{CACHE_LINE, prefetch};
use crate::storage::GROUP;
use crate::storage::bundle::Cursor;

/// The rows that one mask of groups speaks for.
pub(super) const SCAN_BLOCK: usize = 64 * GROUP;
/// With more active groups in a block than this, the CPU's own prefetching does as well.
const FEW_GROUPS: u32 = 24;

/// Yields the parts of a span that may have changed, in order.
///
/// It looks one block ahead, so that the cache misses of that block's rows can overlap.
#[derive(Clone, Default)]
pub(super) struct ChangeScan {
    current: ActiveGroups,
    ahead: ActiveGroups,
    /// The rows after both blocks.
    rest: Range<usize>,
    rows_per_chunk: usize,
}

/// The groups of a block that may have changed, as bits counted from row `first`.
#[derive(Clone, Copy, Default)]
struct ActiveGroups {
    first: usize,
    groups: u64,
}

impl ChangeScan {
    #[inline(always)]
    pub(super) fn new(rows: Range<usize>, rows_per_chunk: usize) -> Self {
        Self { rest: rows, rows_per_chunk, ..Self::default() }
    }

    /// Up to 64 rows to test; empty if none are left.
    ///
    /// `is_quiet` is asked about the chunk of a row, and `active_groups` about the whole block
    /// that starts at a group's first row. Both are shown only rows that were not yet yielded.
    #[inline(always)]
    pub(super) fn next(
        &mut self,
        is_quiet: impl Fn(usize) -> bool,
        active_groups: impl Fn(usize) -> Option<u64>,
    ) -> Range<usize> {
        while self.current.groups == 0 {
            self.current = std::mem::take(&mut self.ahead);
            let Range { start: mut first, end } = self.rest;
            while first < end && is_quiet(first) {
                first = (first | (self.rows_per_chunk - 1)) + 1;
            }
            self.rest.start = first.min(end);
            if first + SCAN_BLOCK <= end
                && first % GROUP == 0
                && let Some(groups) = active_groups(first)
            {
                self.ahead = ActiveGroups { first, groups };
                self.rest.start += SCAN_BLOCK;
            } else if self.current.groups == 0 {
                let start = self.rest.start;
                self.rest.start = end.min(start + 64);
                return start..self.rest.start;
            }
        }
        let ActiveGroups { first, groups } = &mut self.current;
        let group = groups.trailing_zeros() as usize;
        let start = *first + group * GROUP;
        if *groups >> group & 0xff == 0xff {
            *groups &= !(0xff << group);
            return start..start + 8 * GROUP;
        }
        *groups &= *groups - 1;
        start..start + GROUP
    }
}

/// Starts loading the `groups` of the block at row `first`, if they are few.
#[inline(always)]
pub(super) fn prefetch_groups(first: usize, mut groups: u64, mut cursor: impl Cursor) {
    if groups.count_ones() > FEW_GROUPS {
        return;
    }
    while groups != 0 {
        let row = first + groups.trailing_zeros() as usize * GROUP;
        groups &= groups - 1;
        cursor.each_lane(true, &mut |start: &mut *mut u8, size, bound| {
            // A group of wide values spans many cache lines, most of which would not be read.
            if bound && size * GROUP <= 2 * CACHE_LINE {
                for offset in (0..size * GROUP).step_by(CACHE_LINE) {
                    prefetch(start.wrapping_add(row * size + offset));
                }
            }
        });
    }
}
