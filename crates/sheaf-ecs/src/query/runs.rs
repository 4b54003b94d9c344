//! Finding the runs of rows that a query matches, in query order.

use std::ops::Range;

use super::kernel::Run;
use super::survey::Survey;
use crate::base::entity::{Entity, Location, TableId};
use crate::base::memory::Tick;
use crate::storage::bundle::{Cursor, Shape, Window};
use crate::storage::{GROUP, SparseSet, Storage, Table};

/// Rows of one table that may match; at least one.
#[derive(Clone)]
pub(super) struct Span<'w> {
    pub(super) table: &'w Table,
    pub(super) rows: Range<usize>,
}

/// The spans of a query.
#[derive(Clone)]
pub(super) struct Spans<'w> {
    storage: &'w Storage,
    tables: std::slice::Iter<'w, TableId>,
    /// Stands in for the tables when few of their rows are in a sparse set that the query needs.
    members: Option<Box<Members>>,
}

type Members = std::vec::IntoIter<Location>;

impl<'w> Spans<'w> {
    /// `tables` are those of `storage` that `shape` matches, in order.
    #[inline(always)]
    pub(super) fn new(storage: &'w Storage, tables: &'w [TableId], shape: &Shape) -> Self {
        let members =
            if shape.facts.needs_sparse { few_members(storage, tables, shape) } else { None };
        Self { storage, tables: tables.iter(), members }
    }

    /// The rows in `tables` of the entities that `shortlist` gives. It is told the most for which
    /// that beats testing every row.
    pub(super) fn among(
        storage: &'w Storage,
        tables: &'w [TableId],
        shortlist: impl FnOnce(usize) -> Option<Vec<Entity>>,
    ) -> Option<Self> {
        let members = shortlist(worth_sorting(storage, tables))?;
        Some(Self {
            members: Some(in_query_order(storage, tables, &members)),
            ..Self::none(storage)
        })
    }

    /// Covers `span` alone, once that is handed to [`Runs::enter`].
    #[inline(always)]
    pub(super) fn none(storage: &'w Storage) -> Self {
        Self { storage, tables: [].iter(), members: None }
    }

    /// `sparse` may be false if the query has no sparse part.
    #[inline(always)]
    pub(super) fn next(&mut self, sparse: bool) -> Option<Span<'w>> {
        if sparse && let Some(members) = &mut self.members {
            let Location { table, row } = members.next()?;
            let rows = row as usize..row as usize + 1;
            return Some(Span { table: &self.storage.tables[table.index()], rows });
        }
        loop {
            let table = &self.storage.tables[self.tables.next()?.index()];
            if table.len() != 0 {
                // A small table takes longer to find than to loop over.
                if let Some(later) = self.tables.as_slice().get(1) {
                    self.storage.tables[later.index()].prefetch_directory();
                }
                return Some(Span { table, rows: 0..table.len() });
            }
        }
    }
}

/// The locations of the smallest needed set's members, if sorting them beats testing every row.
fn few_members(storage: &Storage, tables: &[TableId], shape: &Shape) -> Option<Box<Members>> {
    let mut smallest: Option<&[Entity]> = None;
    shape.each_needed(&mut |descriptor| {
        if descriptor.is_sparse() {
            let set = storage.sparse.get(storage.components.index_of(descriptor.type_id));
            let members = set.map_or(&[][..], SparseSet::entities);
            smallest = smallest.filter(|other| other.len() < members.len()).or(Some(members));
        }
    });
    let members = smallest.filter(|members| members.len() <= worth_sorting(storage, tables))?;
    Some(in_query_order(storage, tables, members))
}

/// Up to this many entities, sorting their locations beats testing every row of `tables`.
fn worth_sorting(storage: &Storage, tables: &[TableId]) -> usize {
    tables.iter().map(|table| storage.tables[table.index()].len()).sum::<usize>() / 16
}

/// The locations of those `members` that are in `tables`.
fn in_query_order(storage: &Storage, tables: &[TableId], members: &[Entity]) -> Box<Members> {
    let position = |table| tables.binary_search_by_key(&storage.rank(table), |t| storage.rank(*t));
    let located = members.iter().filter_map(|entity| storage.entities.find(*entity));
    let mut order: Vec<u64> = located
        .filter_map(|at| Some((position(at.table).ok()? as u64) << 32 | u64::from(at.row)))
        .collect();
    order.sort_unstable();
    // No row may be lent twice, whatever has become of the links that listed it.
    order.dedup();
    let location = |key: u64| Location { table: tables[(key >> 32) as usize], row: key as u32 };
    Box::new(order.into_iter().map(location).collect::<Vec<_>>().into_iter())
}

/// The candidates of `window` that the cursor passes.
///
/// # Safety
/// As for [`Cursor::select`].
#[inline(always)]
pub(super) unsafe fn select<K: Cursor>(cursor: &K, window: Window, mut candidates: u64) -> u64 {
    // Another query may be writing the rows that a sparse filter excludes, so their ticks are
    // not read.
    // SAFETY: the caller's promise.
    unsafe {
        if K::SPARSE {
            candidates = cursor.select::<false>(window, candidates);
        }
        if K::TICKS { cursor.select::<true>(window, candidates) } else { candidates }
    }
}

/// Yields runs, with its cursor bound to the table of the latest.
///
/// It borrows the storage, so the cursor stays valid.
#[derive(Clone)]
pub(super) struct Runs<'w, K> {
    pub(super) cursor: K,
    spans: Spans<'w>,
    since: Tick,
    entities: *const Entity,
    /// The rest of the current span, for a cursor that decides row by row.
    untested: Range<usize>,
    /// Stands in for `untested` if the cursor tests ticks.
    survey: Survey,
    /// Matching rows not yet yielded, as bits counted from row `window`.
    selected: u64,
    window: usize,
}

impl<'w, K: Cursor> Runs<'w, K> {
    pub(super) const PER_ROW: bool = K::SPARSE || K::TICKS;

    /// # Safety
    /// The cursor was resolved in the spans' storage, and while this lives the caller may read the
    /// ticks that it tests.
    #[inline(always)]
    pub(super) unsafe fn new(cursor: K, spans: Spans<'w>, since: Tick) -> Self {
        let entities = std::ptr::null();
        let survey = Survey::default();
        Self { cursor, spans, since, entities, untested: 0..0, survey, selected: 0, window: 0 }
    }

    /// Goes on with `span`, which is of the same storage.
    #[inline(always)]
    pub(super) fn enter(&mut self, span: Span<'w>) {
        self.entities = span.table.entities().as_ptr();
        let rows = if self.cursor.bind(span.table) { span.rows } else { 0..0 };
        if K::TICKS {
            self.survey = Survey::new(rows, span.table.rows_per_chunk());
        } else {
            self.untested = rows;
        }
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<Run> {
        loop {
            let rows = if Self::PER_ROW {
                self.next_selected()
            } else {
                std::mem::take(&mut self.untested)
            };
            if rows.start < rows.end {
                return Some(Run { entities: self.entities, start: rows.start, end: rows.end });
            }
            let span = self.spans.next(K::SPARSE)?;
            self.enter(span);
        }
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
            // A window that another follows is made of whole groups.
            if !(carried.trailing_zeros() as usize).is_multiple_of(GROUP) {
                return run;
            }
        }
    }

    /// Tests the next rows of the span. Returns false if none are left.
    #[inline(always)]
    fn test_window(&mut self) -> bool {
        // SAFETY: rows are untested only while the cursor is bound to their table, and `new`'s
        // caller may read their ticks.
        unsafe {
            let rows = if K::TICKS {
                self.survey.next(&self.cursor, self.since)
            } else {
                let Range { start, end } = self.untested;
                self.untested.start = end.min(start + 64);
                start..self.untested.start
            };
            if rows.is_empty() {
                return false;
            }
            let first = rows.start;
            let window = Window { first, entities: self.entities.add(first), since: self.since };
            self.selected = select(&self.cursor, window, u64::MAX >> (64 - rows.len()));
            self.window = first;
        }
        true
    }
}
