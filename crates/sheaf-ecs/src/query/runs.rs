//! Finding the runs of rows that a query matches, in query order.

use std::ops::Range;

use super::scan::{ChangeScan, SCAN_BLOCK, prefetch_groups};
use super::spans::{Span, Spans};
use crate::base::entity::Entity;
use crate::base::memory::{Now, Tick};
use crate::storage::bundle::{At, Cursor, Window};
use crate::storage::{GROUP, Table};

/// Yields the runs of a query's spans, with its test entered into the table of the latest run.
///
/// It borrows the storage for `'w`, and the list of matching tables for `'t`.
#[derive(Clone)]
pub(super) struct Runs<'w, 't, T> {
    pub(super) test: T,
    spans: Spans<'w, 't>,
    since: Tick,
    /// The entity lane of the current span's table.
    entities: &'w [Entity],
    /// The rest of the current span, unless the test reads ticks.
    untested: Range<usize>,
    /// The rest of the current span, if the test reads ticks.
    scan: ChangeScan,
    /// The matching rows that were not yet yielded, as bits counted from row `window`.
    selected: u64,
    window: usize,
}

impl<'w, 't, T: RowTest<'w>> Runs<'w, 't, T> {
    pub(super) const PER_ROW: bool = T::BY_ENTITY || T::BY_TICKS;

    /// # Safety
    /// The test was made for the spans' storage. While the result lives, nothing writes the ticks
    /// that the test reads, except in rows that were yielded or that fail it by entity.
    #[inline(always)]
    pub(super) unsafe fn new(test: T, spans: Spans<'w, 't>, since: Tick) -> Self {
        let scan = ChangeScan::default();
        Self { test, spans, since, entities: &[], untested: 0..0, scan, selected: 0, window: 0 }
    }

    /// Goes on with `span`, which is of the same storage.
    #[inline(always)]
    pub(super) fn enter(&mut self, span: Span<'w>) {
        precondition!(span.rows.end <= span.table.len(), "a span is within its table");
        self.entities = span.table.entities();
        let rows = if self.test.enter(span.table) { span.rows } else { 0..0 };
        if T::BY_TICKS {
            self.scan = ChangeScan::new(rows, span.table.rows_per_chunk());
        } else {
            self.untested = rows;
        }
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<Run> {
        loop {
            let Range { start, end } = if Self::PER_ROW {
                self.next_selected()
            } else {
                std::mem::take(&mut self.untested)
            };
            if start < end {
                precondition!(end <= self.entities.len(), "a run is within its table");
                return Some(Run { entities: self.entities.as_ptr(), start, end });
            }
            let span = self.spans.next(T::BY_ENTITY)?;
            self.enter(span);
        }
    }

    /// The entity lane of the latest run's table.
    #[inline(always)]
    pub(super) fn entities(&self) -> &'w [Entity] {
        self.entities
    }

    /// How many rows are in the runs that are left.
    pub(super) fn count_rows(mut self) -> usize {
        std::iter::from_fn(|| self.next()).map(|run| run.rows().len()).sum()
    }

    /// The next run of the current span; empty if there is none.
    #[inline(always)]
    fn next_selected(&mut self) -> Range<usize> {
        let mut run = 0..0;
        loop {
            if self.selected == 0 {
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

    /// Tests the next rows of the span. Returns false if none are left.
    #[inline(always)]
    fn test_window(&mut self) -> bool {
        let rows = if T::BY_TICKS {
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
        // SAFETY: the test entered the table of these rows, and they were not yet yielded.
        self.selected = unsafe {
            let entities = self.entities.as_ptr().add(first);
            let window = Window { first, entities, since: self.since };
            self.test.matching(window, u64::MAX >> (64 - rows.len()))
        };
        self.window = first;
        true
    }

    /// The next rows of the span that may have changed.
    #[inline(always)]
    fn next_scanned(&mut self) -> Range<usize> {
        let Self { scan, test, since, entities, .. } = self;
        scan.next(
            #[inline(always)]
            |row| {
                precondition!(row < entities.len(), "a chunk is within its table");
                // SAFETY: the scan asks only about rows of the span, whose table the test entered.
                unsafe { test.skips_chunk(row, *since) }
            },
            #[inline(always)]
            |first| {
                // Another query may be writing the ticks of rows that fail the test by entity.
                if T::BY_ENTITY {
                    return None;
                }
                precondition!(first + SCAN_BLOCK <= entities.len(), "a block is within its table");
                // SAFETY: the block's rows are in the span, and none of them was yielded yet.
                let groups = unsafe { test.changed_groups(first, *since) };
                prefetch_groups(first, groups, test);
                Some(groups)
            },
        )
    }
}

/// Consecutive matching rows of one table; at least one.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// The entity lane of the table.
    pub(super) entities: *const Entity,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl Run {
    #[inline(always)]
    pub(super) fn rows(self) -> Range<usize> {
        self.start..self.end
    }

    /// # Safety
    /// `row` is one of the run's, and its table has not changed.
    #[inline(always)]
    pub(super) unsafe fn at(self, row: usize, now: Now) -> At {
        precondition!(self.rows().contains(&row), "the row is in the run");
        // SAFETY: a run is within its table, whose entity lane is initialised in every row.
        At { entity: unsafe { self.entities.add(row).read() }, row, len: 1, now }
    }
}

/// Tells which rows match: a typed query's cursor, or a run-time query's terms.
///
/// The unsafe methods take rows of the table for which `enter` last returned true. They mean what
/// `select`, `is_quiet` and `active_groups` of [`Cursor`] do.
pub(super) trait RowTest<'w> {
    /// Whether sparse sets or links decide which rows match.
    const BY_ENTITY: bool;
    /// Whether row ticks do.
    const BY_TICKS: bool;

    /// Turns to `table`. Returns false if none of its rows can match.
    fn enter(&mut self, table: &'w Table) -> bool;
    unsafe fn keep<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64;
    unsafe fn skips_chunk(&self, row: usize, since: Tick) -> bool;
    unsafe fn changed_groups(&self, row: usize, since: Tick) -> u64;

    /// Shows the start and the bytes per row of each lane that a changed row will be read from.
    fn each_lane_ahead(&self, visit: impl FnMut(*const u8, usize));

    /// The `candidates` of `window` that match.
    #[inline(always)]
    unsafe fn matching(&self, window: Window, mut candidates: u64) -> u64 {
        // SAFETY: the candidates are rows of the entered table. Another query may be writing the
        // ticks of rows that fail by entity, so those rows are dropped before any tick is read.
        unsafe {
            if Self::BY_ENTITY {
                candidates = self.keep::<false>(window, candidates);
            }
            if Self::BY_TICKS { self.keep::<true>(window, candidates) } else { candidates }
        }
    }
}

impl<'w, K: Cursor> RowTest<'w> for K {
    const BY_ENTITY: bool = K::SPARSE;
    const BY_TICKS: bool = K::TICKS;

    #[inline(always)]
    fn enter(&mut self, table: &'w Table) -> bool {
        self.bind(table)
    }

    #[inline(always)]
    unsafe fn keep<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
        // SAFETY: entering bound the cursor to the table of the candidates.
        unsafe { self.select::<TICKS>(window, candidates) }
    }

    #[inline(always)]
    unsafe fn skips_chunk(&self, row: usize, since: Tick) -> bool {
        // SAFETY: entering bound the cursor to the table of the row.
        unsafe { self.is_quiet(row, since) }
    }

    #[inline(always)]
    unsafe fn changed_groups(&self, row: usize, since: Tick) -> u64 {
        // SAFETY: entering bound the cursor to the table of the groups, which nothing is writing.
        unsafe { self.active_groups(row, since) }
    }

    #[inline(always)]
    fn each_lane_ahead(&self, mut visit: impl FnMut(*const u8, usize)) {
        let mut cursor = *self;
        cursor.each_lane(true, &mut |start: &mut *mut u8, size, bound| {
            if bound {
                visit(*start, size);
            }
        });
    }
}
