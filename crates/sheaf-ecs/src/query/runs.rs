//! Finding the runs of rows that a query matches, in query order.

use std::ops::Range;

use super::scan::{ChangeScan, SCAN_BLOCK, prefetch_groups};
use super::spans::{RowSpan, Spans};
use crate::base::entity::Entity;
use crate::base::memory::{Now, Tick, item};
use crate::storage::bundle::{At, Cursor, Notice, Window};
use crate::storage::{GROUP, Table};

/// Yields the runs of a query's spans, with its cursor bound to the table of the latest run.
///
/// It borrows the storage for `'w`, and the list of matching tables for `'t`.
#[derive(Clone)]
pub(super) struct Runs<'w, 't, K> {
    pub(super) cursor: K,
    spans: Spans<'w, 't>,
    pub(super) since: Tick,
    /// The entity lane of the current span's table.
    entities: &'w [Entity],
    /// The rest of the current span, unless the cursor tests ticks.
    untested: Range<usize>,
    /// The rest of the current span, if the cursor tests ticks.
    scan: ChangeScan,
    /// The matching rows that were not yet yielded, as bits counted from row `window`.
    selected: u64,
    window: usize,
}

/// A cursor that [`Runs`] can take through the tables that it matches.
pub(super) trait Walker: Cursor {
    /// As `bind`, for a table that it is known to pass.
    #[inline(always)]
    fn bind_matching(&mut self, table: &Table) -> bool {
        self.bind(table)
    }
}

/// The cursors of a query's terms and of its filters. Unless rows are tested, nothing asks the
/// filters again, so their components need not even be looked up.
impl<T: Cursor, F: Cursor> Walker for (T, F) {
    #[inline(always)]
    fn bind_matching(&mut self, table: &Table) -> bool {
        precondition!({ self.1 }.bind(table), "the table passes the filters");
        if const { Self::SPARSE || Self::TICKS } { self.bind(table) } else { self.0.bind(table) }
    }
}

impl<'w, 't, K: Walker> Runs<'w, 't, K> {
    pub(super) const PER_ROW: bool = K::SPARSE || K::TICKS;

    /// # Safety
    /// The cursor was resolved in the spans' storage. While the result lives, nothing writes the ticks
    /// that it tests, except in rows that were yielded or that a sparse filter excludes.
    #[inline(always)]
    pub(super) unsafe fn new(cursor: K, spans: Spans<'w, 't>, since: Tick) -> Self {
        let scan = ChangeScan::default();
        Self { cursor, spans, since, entities: &[], untested: 0..0, scan, selected: 0, window: 0 }
    }

    /// Goes on with `span`, which is of the same storage.
    #[inline(always)]
    pub(super) fn enter(&mut self, span: RowSpan<'w>) {
        precondition!(span.rows.end <= span.table.len(), "a span is within its table");
        self.entities = span.table.entities();
        let rows = if self.cursor.bind_matching(span.table) { span.rows } else { 0..0 };
        // A change filter passes too few rows to repay work on all of them.
        if const { (K::LINKS || K::FOLLOWS) && !K::TICKS } {
            self.cursor.notify(Notice::Loop { table: span.table, rows: rows.len() });
        }
        if K::TICKS {
            self.scan = ChangeScan::new(rows, span.table.rows_per_chunk());
        } else {
            self.untested = rows;
        }
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<RowRun> {
        loop {
            let Range { start, end } = if Self::PER_ROW {
                self.next_selected()
            } else {
                std::mem::take(&mut self.untested)
            };
            if start < end {
                precondition!(end <= self.entities.len(), "a run is within its table");
                return Some(RowRun { entities: self.entities.as_ptr(), start, end });
            }
            let span = self.spans.next(K::SPARSE)?;
            self.enter(span);
        }
    }

    /// The matches of the next window that has any, as [`take_window`](Self::take_window) would give
    /// them. Only a cursor that tests each row has windows.
    #[inline(always)]
    pub(super) fn peek_window(&mut self) -> Option<u64> {
        while self.selected == 0 {
            if !self.test_window() {
                let span = self.spans.next(K::SPARSE)?;
                self.enter(span);
            }
        }
        Some(self.selected)
    }

    /// Yields all matches of the next window that has any. It gives the rows from the first of them
    /// to the last, and a bit for each of those that is set if it matches.
    #[inline(always)]
    pub(super) fn take_window(&mut self) -> Option<(RowRun, u64)> {
        let selected = self.peek_window()?;
        self.selected = 0;
        let start = self.window + selected.trailing_zeros() as usize;
        let end = self.window + 64 - selected.leading_zeros() as usize;
        let rows = RowRun { entities: self.entities.as_ptr(), start, end };
        Some((rows, selected >> selected.trailing_zeros()))
    }

    /// How many rows are in the runs that are left.
    pub(super) fn count_rows(mut self) -> usize {
        if Self::PER_ROW {
            let windows = std::iter::from_fn(|| self.take_window());
            return windows.map(|(_, matches)| matches.count_ones() as usize).sum();
        }
        std::iter::from_fn(|| self.next()).map(|run| run.rows().len()).sum()
    }

    /// The next run of the current span; empty if there is none.
    #[inline(always)]
    fn next_selected(&mut self) -> Range<usize> {
        let mut run = 0..0;
        loop {
            if self.selected == 0 {
                if const { K::LINKS && K::BY_TARGET } && !run.is_empty() {
                    self.extend_by_target(&mut run);
                }
                if self.test_window() {
                    continue;
                }
                return run;
            }
            let start = self.window + self.selected.trailing_zeros() as usize;
            if run.is_empty() {
                run.start = start;
            } else if run.end != start {
                return run;
            }
            // Adding the lowest set bit carries through the run that it starts.
            let carried = self.selected.wrapping_add(self.selected & self.selected.wrapping_neg());
            run.end = self.window + carried.trailing_zeros() as usize;
            self.selected &= carried;
            // Only a window of whole groups is followed by another that can continue the run.
            if !(carried.trailing_zeros() as usize).is_multiple_of(GROUP) {
                return run;
            }
        }
    }

    /// Adds the long stretches of matches with one target that follow `run`, at one test for each.
    #[inline]
    fn extend_by_target(&mut self, run: &mut Range<usize>) {
        while run.end == self.untested.start && self.untested.len() >= 64 {
            let entities = self.entities[run.end..].as_ptr();
            let window = Window { first: run.end, entities, since: self.since };
            let mut cursor = self.cursor;
            // SAFETY: the cursor is bound to the table of the untested rows, and it reads no ticks.
            let (rows, passed) =
                unsafe { (cursor.pin(window, self.untested.len()), select(&cursor, window, 1)) };
            if rows < 64 || passed == 0 {
                return;
            }
            run.end += rows;
            self.untested.start = run.end;
        }
    }

    /// Tests the next rows of the span. Returns false if none are left.
    #[inline(always)]
    fn test_window(&mut self) -> bool {
        let rows = if K::TICKS {
            self.next_scanned()
        } else {
            let Range { start, end } = self.untested;
            self.untested.start = end.min(start + 64);
            start..self.untested.start
        };
        if rows.is_empty() {
            return false;
        }
        let first = rows.start;
        precondition!(rows.end <= self.entities.len(), "a window is within its table");
        // SAFETY: the cursor is bound to the table of these rows, and they were not yet yielded.
        self.selected = unsafe {
            let entities = self.entities.as_ptr().add(first);
            let window = Window { first, entities, since: self.since };
            select(&self.cursor, window, u64::MAX >> (64 - rows.len()))
        };
        self.window = first;
        true
    }

    /// The next rows of the span that may have changed.
    #[inline(always)]
    fn next_scanned(&mut self) -> Range<usize> {
        let Self { scan, cursor, since, entities, .. } = self;
        scan.next(
            #[inline(always)]
            |row| {
                precondition!(row < entities.len(), "a chunk is within its table");
                // SAFETY: the row is in the span, and the cursor is bound to the span's table.
                unsafe { cursor.is_quiet(row, *since) }
            },
            #[inline(always)]
            |first| {
                // Another query may be writing the rows that a sparse filter excludes.
                if K::SPARSE {
                    return None;
                }
                precondition!(first + SCAN_BLOCK <= entities.len(), "a block is within its table");
                // SAFETY: the block's rows are in the span, and none of them was yielded yet.
                let groups = unsafe { cursor.active_groups(first, *since) };
                prefetch_groups(first, groups, *cursor);
                Some(groups)
            },
        )
    }
}

/// Consecutive matching rows of one table; at least one.
#[derive(Clone, Copy)]
pub(super) struct RowRun {
    /// The entity lane of the table.
    pub(super) entities: *const Entity,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl RowRun {
    /// Stands in until the first run is found. No other run is empty.
    pub(super) const NONE: Self = Self { entities: std::ptr::null(), start: 0, end: 0 };

    #[inline(always)]
    pub(super) fn rows(self) -> Range<usize> {
        self.start..self.end
    }

    /// # Safety
    /// `row` is one of the run's, and its table has not changed.
    #[inline(always)]
    pub(super) unsafe fn at(&self, row: usize, now: Now, since: Tick) -> At {
        precondition!(self.rows().contains(&row), "the row is in the run");
        // SAFETY: a run is within its table, whose entity lane is initialised in every row.
        At { entity: unsafe { *item(self.entities, row) }, row, len: 1, now, since }
    }
}

/// The `candidates` of `window` that the cursor passes.
///
/// # Safety
/// The cursor is bound to the table of the candidates, and nothing is writing the ticks that it
/// tests in those that pass its sparse parts.
#[inline(always)]
pub(super) unsafe fn select<K: Cursor>(cursor: &K, window: Window, mut candidates: u64) -> u64 {
    // SAFETY: the cursor is bound. Another query may be writing the rows that a sparse filter
    // excludes, so those rows are dropped before any tick is read.
    unsafe {
        if K::SPARSE {
            candidates = cursor.select::<false>(window, candidates);
        }
        if K::TICKS { cursor.select::<true>(window, candidates) } else { candidates }
    }
}
