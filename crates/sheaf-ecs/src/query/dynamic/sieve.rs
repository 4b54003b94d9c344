//! Testing rows against the terms of a run-time query, as a cursor does for a typed one.

use std::ptr;

use smallvec::SmallVec;

use super::Terms;
use crate::base::entity::TableId;
use crate::base::memory::Tick;
use crate::query::runs::{RowTest, Runs};
use crate::query::spans::{Shortlist, Span, Spans};
use crate::query::ticks::TickTest;
use crate::storage::bundle::Window;
use crate::storage::component::ComponentId;
use crate::storage::{SparseSet, Storage, Table, Ticks};

type Sets<'w> = SmallVec<[&'w SparseSet; 2]>;

/// The rows of `tables` that match, in query order. The terms were checked against `storage`.
///
/// Each component with data that the terms lend is in all of a span's rows or in none. If it is
/// sparse, its values for those rows are consecutive too. The same holds for any part of a span.
pub(super) fn matching_spans<'w>(
    storage: &'w Storage,
    terms: &Terms,
    tables: &[TableId],
    since: Tick,
) -> Vec<Span<'w>> {
    let by_entity = terms.tested().any(|component| is_sparse(storage, component));
    match (by_entity, !terms.ticks.is_empty()) {
        (false, false) => Sieve::<false, false>::sift(storage, terms, tables, since),
        (false, true) => Sieve::<false, true>::sift(storage, terms, tables, since),
        (true, false) => Sieve::<true, false>::sift(storage, terms, tables, since),
        (true, true) => Sieve::<true, true>::sift(storage, terms, tables, since),
    }
}

/// What is left to test row by row in one table that the terms admit.
struct Sieve<'w, 't, const BY_ENTITY: bool, const BY_TICKS: bool> {
    storage: &'w Storage,
    terms: &'t Terms,
    table: Option<&'w Table>,
    /// A match is in at least one set of each of these groups.
    needed: SmallVec<[Sets<'w>; 2]>,
    excluded: Sets<'w>,
    /// The change filters, each with its component's set if that is sparse.
    ticks: SmallVec<[(TickTest, Option<&'w SparseSet>); 2]>,
}

impl<'w, 't, const BY_ENTITY: bool, const BY_TICKS: bool> Sieve<'w, 't, BY_ENTITY, BY_TICKS> {
    fn sift(
        storage: &'w Storage,
        terms: &'t Terms,
        tables: &[TableId],
        since: Tick,
    ) -> Vec<Span<'w>> {
        let sparse = terms.all.iter().filter(|component| is_sparse(storage, **component));
        let shortlist = Shortlist::of_rarest(storage, tables, sparse.map(|one| one.index()));
        let sieve = Sieve::<BY_ENTITY, BY_TICKS> {
            storage,
            terms,
            table: None,
            needed: SmallVec::new(),
            excluded: sets_of(storage, terms.not.iter().copied()),
            ticks: SmallVec::new(),
        };
        // SAFETY: the sieve is of this storage, which safe code can borrow only while no one writes.
        let mut runs = unsafe { Runs::new(sieve, Spans::new(storage, tables, shortlist), since) };
        let mut lent = sets_of(storage, terms.lent());
        lent.retain(|set| set.info().size() > 0);
        let mut spans = Vec::new();
        while let Some(run) = runs.next() {
            let table = runs.test.table.expect("a run is of the table that was entered");
            if lent.is_empty() {
                append(&mut spans, Span { table, rows: run.rows() }, &[]);
            } else {
                run.rows()
                    .for_each(|row| append(&mut spans, Span { table, rows: row..row + 1 }, &lent));
            }
        }
        spans
    }
}

impl<'w, const BY_ENTITY: bool, const BY_TICKS: bool> RowTest<'w>
    for Sieve<'w, '_, BY_ENTITY, BY_TICKS>
{
    const BY_ENTITY: bool = BY_ENTITY;
    const BY_TICKS: bool = BY_TICKS;

    fn enter(&mut self, table: &'w Table) -> bool {
        // A shortlist enters a table once for each of its rows.
        if self.table.replace(table).is_some_and(|before| ptr::eq(before, table)) {
            return true;
        }
        let storage = self.storage;
        if BY_ENTITY {
            let is_unmet = |group: &&[ComponentId]| !group.iter().any(|one| table.has(one.index()));
            let unmet = self.terms.needed_groups().filter(is_unmet);
            self.needed = unmet.map(|group| sets_of(storage, group.iter().copied())).collect();
        }
        self.ticks.clear();
        for &(component, kind) in &self.terms.ticks {
            let info = storage.components.info(component.index());
            let set = storage.sparse.get(info.index());
            // A sparse component without a set is on no entity, so `needed` rejects every row.
            let Some(first) = set.map(SparseSet::lane).or(table.column(info.index())) else {
                continue;
            };
            precondition!(info.tracked, "a change filter's component is tracked");
            let lanes = Ticks(first.wrapping_add(info.lanes.len()));
            // SAFETY: the component is tracked, so its tick lanes follow those of its values.
            let changed = unsafe { lanes.changed() };
            let revised = storage.revisions.of(info.index()).map_or(ptr::null(), ptr::from_ref);
            self.ticks
                .push((TickTest { kind, lanes, changed, is_sparse: set.is_some(), revised }, set));
        }
        true
    }

    #[inline]
    unsafe fn keep<const TICKS: bool>(&self, window: Window, mut candidates: u64) -> u64 {
        // SAFETY: the candidates are rows of the entered table. Ticks are tested only in the rows
        // that passed by entity, which have every component that a change filter needs.
        unsafe {
            if TICKS {
                for (test, set) in &self.ticks {
                    candidates = test.select(window, candidates, |entity, row| {
                        set.map_or(row, |set| {
                            set.row(entity).expect("a candidate has the component")
                        })
                    });
                }
                return candidates;
            }
            let members =
                |set: &SparseSet, rows| window.retain(rows, |_, entity| set.contains(entity));
            for group in &self.needed {
                candidates =
                    group.iter().fold(0, |found, set| found | members(set, candidates & !found));
            }
            self.excluded.iter().fold(candidates, |rows, set| rows & !members(set, rows))
        }
    }

    unsafe fn skips_chunk(&self, row: usize, since: Tick) -> bool {
        // SAFETY: entering pointed each test at the row's table or at a sparse set.
        self.ticks.iter().any(|(test, _)| unsafe { test.skips_chunk(row, since) })
    }

    unsafe fn changed_groups(&self, row: usize, since: Tick) -> u64 {
        // SAFETY: entering pointed each test at the groups' table, and nothing is writing to it.
        let each = self.ticks.iter().map(|(test, _)| unsafe { test.changed_groups(row, since) });
        each.fold(u64::MAX, |all, groups| all & groups)
    }

    fn each_lane_ahead(&self, mut visit: impl FnMut(*const u8, usize)) {
        self.ticks.iter().for_each(|(test, _)| visit(test.changed.cast(), size_of::<Tick>()));
    }
}

/// Adds `next` to the last span, if it follows that in its table and in each of the `lent` sets.
#[inline]
fn append<'w>(spans: &mut Vec<Span<'w>>, next: Span<'w>, lent: &[&SparseSet]) {
    let entity = |row: usize| next.table.entities()[row];
    let row = next.rows.start;
    let follows =
        |set: &&SparseSet| set.row(entity(row - 1)).map(|at| at + 1) == set.row(entity(row));
    match spans.last_mut() {
        Some(last)
            if ptr::eq(last.table, next.table)
                && last.rows.end == row
                && lent.iter().all(follows) =>
        {
            last.rows.end = next.rows.end;
        }
        _ => spans.push(next),
    }
}

fn is_sparse(storage: &Storage, component: ComponentId) -> bool {
    storage.components.info(component.index()).is_sparse()
}

/// The sparse sets of those `components` that have one.
fn sets_of(storage: &Storage, components: impl Iterator<Item = ComponentId>) -> Sets<'_> {
    components.filter_map(|component| storage.sparse.get(component.index())).collect()
}
