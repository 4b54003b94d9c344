//! The cursor of a run-time query, and the spans of rows that it passes.

use std::borrow::Cow;
use std::ptr;

use smallvec::SmallVec;

use super::Terms;
use super::pattern::Solver;
use crate::base::entity::{Realms, TableId};
use crate::base::memory::Tick;
use crate::query::runs::{Runs, Walker};
use crate::query::spans::{RowSpan, Shortlist, Spans};
use crate::query::ticks::TickTest;
use crate::storage::bundle::{Cursor, Window};
use crate::storage::component::ComponentId;
use crate::storage::{SparseSet, Storage, Table, Ticks};

/// The rows of `tables` that match, in query order, if the pattern is left aside. Some in which that
/// fails may be left out. The terms were checked against `storage`.
///
/// Each component with data that the terms lend is in all of a span's rows or in none. If it is
/// sparse, its values for those rows are consecutive too. The same holds for any part of a span.
pub(super) fn matching_spans<'w>(
    storage: &'w Storage,
    terms: &Terms,
    tables: &[TableId],
    since: Tick,
    solver: Option<&Solver>,
) -> Vec<RowSpan<'w>> {
    let is_sparse = |one: &ComponentId| storage.components.info(one.index()).is_sparse();
    let needed = terms.all.iter().copied().filter(is_sparse).map(ComponentId::index);
    let linked = solver.and_then(|it| Shortlist::of(storage, tables, |most| it.shortlist(most)));
    let shortlist = linked.or_else(|| Shortlist::of_rarest(storage, tables, needed));
    let tests_rows = shortlist.is_some() || terms.tested().any(|one| is_sparse(&one));
    let spans = Spans::new(storage, tables, shortlist);
    let sift = match (tests_rows, !terms.ticks.is_empty()) {
        (false, false) => sift::<false, false>,
        (false, true) => sift::<false, true>,
        (true, false) => sift::<true, false>,
        (true, true) => sift::<true, true>,
    };
    sift(storage, terms, spans, since)
}

/// Matching spans, cut so that only the state decides where they end. The order within a sparse set
/// is no state, and a load changes it.
pub(super) fn cut_by_state<'w, 's>(
    storage: &Storage,
    terms: &Terms,
    spans: &'s [RowSpan<'w>],
) -> Cow<'s, [RowSpan<'w>]> {
    if lent_sets(storage, terms).is_empty() {
        return spans.into();
    }
    let rows = |RowSpan { table, rows }| rows.map(move |row| RowSpan { table, rows: row..row + 1 });
    spans.iter().cloned().flat_map(rows).collect()
}

/// The sparse sets whose values the terms lend.
fn lent_sets<'w>(storage: &'w Storage, terms: &Terms) -> SmallVec<[&'w Realms<SparseSet>; 2]> {
    let sets = terms.lent().filter_map(|component| storage.sparse.pair(component.index()));
    sets.filter(|sets| sets.simulated.info().size() > 0).collect()
}

fn sift<'w, const SPARSE: bool, const TICKS: bool>(
    storage: &'w Storage,
    terms: &Terms,
    spans: Spans<'w, '_>,
    since: Tick,
) -> Vec<RowSpan<'w>> {
    let lent = lent_sets(storage, terms);
    let sieve = Sieve::<SPARSE, TICKS> { terms, ..Sieve::resolve(storage) };
    // SAFETY: the sieve is of this storage, which safe code can borrow only while no one writes.
    let mut runs = unsafe { Runs::new(sieve, spans, since) };
    let mut found: Vec<RowSpan> = Vec::new();
    while let Some(run) = runs.next() {
        // SAFETY: the sieve is bound to the run's table, which is one of the borrowed storage.
        let table = unsafe { &*runs.cursor.table };
        let entities = table.entities();
        // The values of a sparse set need not follow one another where the table's rows do.
        let step = if lent.is_empty() { run.rows().len() } else { 1 };
        for row in run.rows().step_by(step) {
            let follows = |sets: &&Realms<SparseSet>| {
                let set = &sets[table.realm()];
                set.row(entities[row - 1]).map(|at| at + 1) == set.row(entities[row])
            };
            let last = found.last_mut().filter(|last| ptr::eq(last.table, table));
            match last.filter(|last| last.rows.end == row && lent.iter().all(follows)) {
                Some(last) => last.rows.end += step,
                None => found.push(RowSpan { table, rows: row..row + step }),
            }
        }
    }
    found
}

/// Tests the rows of the tables that the terms admit. It exists only within [`sift`], which
/// borrows all that it points to.
#[derive(Clone, Copy)]
struct Sieve<const SPARSE: bool, const TICKS: bool> {
    storage: *const Storage,
    terms: *const Terms,
    table: *const Table,
}

impl<const SPARSE: bool, const TICKS: bool> Sieve<SPARSE, TICKS> {
    #[inline]
    fn parts(&self) -> (&Storage, &Terms, &Table) {
        precondition!(!self.terms.is_null() && !self.table.is_null(), "the sieve is bound");
        // SAFETY: `sift` sets the terms and borrows all three, and `Runs` binds before it tests.
        unsafe { (&*self.storage, &*self.terms, &*self.table) }
    }

    /// Each change filter, with the set of a sparse component. One that has no set is left out,
    /// since no row has the component.
    #[inline]
    fn tick_tests(&self) -> impl Iterator<Item = (TickTest, Option<&SparseSet>)> {
        let (storage, terms, table) = self.parts();
        terms.ticks.iter().filter_map(move |&(component, kind)| {
            let info = storage.components.info(component.index());
            precondition!(info.tracked, "a change filter's component is tracked");
            let set = storage.sparse.get(info.index(), table.realm()).filter(|_| SPARSE);
            let first = set.map_or(table, SparseSet::table).column(info.index())?;
            let lanes = Ticks(first.wrapping_add(info.lanes.len()));
            // SAFETY: the component is tracked, so its tick lanes follow those of its values.
            let changed = unsafe { lanes.changed() };
            let revised = storage.revisions.of(info.index()).map_or(ptr::null(), ptr::from_ref);
            Some((TickTest { kind, lanes, changed, is_sparse: set.is_some(), revised }, set))
        })
    }
}

impl<const SPARSE: bool, const TICKS: bool> Walker for Sieve<SPARSE, TICKS> {}

// SAFETY: no value is fetched through it.
unsafe impl<const SPARSE: bool, const TICKS: bool> Cursor for Sieve<SPARSE, TICKS> {
    const SPARSE: bool = SPARSE;
    const TICKS: bool = TICKS;

    fn resolve(storage: &Storage) -> Self {
        Self { storage, terms: ptr::null(), table: ptr::null() }
    }

    fn bind(&mut self, table: &Table) -> bool {
        self.table = table;
        true
    }

    #[inline]
    unsafe fn select<const READS_TICKS: bool>(&self, window: Window, mut candidates: u64) -> u64 {
        let (storage, terms, table) = self.parts();
        if READS_TICKS {
            for (test, set) in self.tick_tests() {
                let lane_row =
                    |entity, row| set.map_or(row, |set| set.row(entity).expect("a member"));
                // SAFETY: `Runs` reads ticks only in the rows that passed without them, and those
                // have every component that a change filter needs.
                candidates = unsafe { test.select(window, candidates, lane_row) };
            }
            return candidates;
        }
        let having = |component: &ComponentId, rows| match storage
            .sparse
            .get(component.index(), table.realm())
        {
            // SAFETY: the rows are among the candidates, which are rows of the window.
            Some(set) => unsafe { window.retain(rows, |_, entity| set.contains(entity)) },
            None if table.has(component.index()) => rows,
            None => 0,
        };
        for group in terms.needed_groups() {
            candidates =
                group.iter().fold(0, |found, one| found | having(one, candidates & !found));
        }
        terms.not.iter().fold(candidates, |rows, one| rows & !having(one, rows))
    }

    unsafe fn is_quiet(&self, row: usize, since: Tick) -> bool {
        // SAFETY: each test is of the row's table or of a sparse set.
        self.tick_tests().any(|(test, _)| unsafe { test.is_quiet(row, since) })
    }

    unsafe fn active_groups(&self, row: usize, since: Tick) -> u64 {
        // SAFETY: each test is of the groups' table, and nothing is writing to it.
        let each = self.tick_tests().map(|(test, _)| unsafe { test.active_groups(row, since) });
        each.fold(u64::MAX, |all, groups| all & groups)
    }
}
