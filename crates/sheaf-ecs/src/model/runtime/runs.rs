//! Finding the runs of rows that a run-time query matches.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::query::{Since, Terms};
use crate::base::entity::{Entity, TableId};
use crate::base::memory::Tick;
use crate::base::sort::ColdSort;
use crate::storage::component::{ComponentId, ComponentIndex};
use crate::storage::{Place, SparseSet, Storage, Table, Ticks};

/// Consecutive matching rows of one table; at least one.
///
/// Each component with data that the query lends is in all of the rows or in none, and if it is
/// sparse, its values for them are consecutive too. So it is for any part of a run.
#[derive(Clone)]
pub(super) struct Run<'w> {
    pub(super) table: &'w Table,
    pub(super) rows: Range<usize>,
}

impl<'w> Run<'w> {
    #[inline]
    pub(super) fn entities(&self) -> &'w [Entity] {
        &self.table.entities()[self.rows.clone()]
    }

    /// Where the first row's value of `component` is, if it has one.
    #[inline]
    pub(super) fn place(&self, storage: &Storage, component: ComponentIndex) -> Option<Place> {
        if let Some(lane) = self.table.lane_of(component) {
            return Some(Place { lane: self.table.lane(lane), row: self.rows.start });
        }
        let set = storage.sparse.get(component)?;
        Some(Place { lane: set.lane(), row: set.row(self.entities()[0])? })
    }
}

/// The runs of `tables`, which are those that `terms` admit, in order. No row is in two.
///
/// The terms were checked against `storage`, and nothing writes to that meanwhile.
pub(super) fn find<'w>(
    storage: &'w Storage,
    terms: &Terms,
    since: Tick,
    tables: &[TableId],
) -> Vec<Run<'w>> {
    let sets = |components: &mut dyn Iterator<Item = ComponentId>| -> Sets<'w> {
        components.filter_map(|component| storage.sparse.get(component.index())).collect()
    };
    let needed = sets(&mut terms.all.iter().copied());
    let is_sparse = |one: &&ComponentId| storage.components.info(one.index()).is_sparse();
    if needed.len() < terms.all.iter().filter(is_sparse).count() {
        // A component with no set has never been added to anything.
        return Vec::new();
    }
    let mut lent = sets(&mut terms.lent());
    lent.retain(|set| set.info().size() > 0);
    let shortlist = shortlist(storage, &needed, tables);
    let excluded = sets(&mut terms.not.iter().copied());
    let mut sieve =
        Sieve { needed, excluded, lent, any: Vec::new(), ticks: SmallVec::new(), since };
    let mut runs = Vec::new();
    for id in tables {
        let table = &storage.tables[id.index()];
        if table.len() == 0 {
            continue;
        }
        let unmet =
            terms.any.iter().filter(|group| !group.iter().any(|one| table.has(one.index())));
        sieve.any.clear();
        sieve.any.extend(unmet.map(|group| sets(&mut group.iter().copied())));
        sieve.ticks.clear();
        sieve.ticks.extend(terms.ticks.iter().map(|test| TickTest::new(storage, table, *test)));
        match &shortlist {
            _ if sieve.passes_all() => runs.push(Run { table, rows: 0..table.len() }),
            Some(listed) => {
                let first = listed.partition_point(|(table, _)| *table < id.0);
                let here = listed[first..].iter().take_while(|(table, _)| *table == id.0);
                sieve.sift(table, here.map(|(_, row)| *row as usize), &mut runs);
            }
            None => {
                for start in (0..table.len()).step_by(table.rows_per_chunk()) {
                    if !sieve.ticks.iter().any(|test| test.is_quiet(start, since)) {
                        let end = table.len().min(start + table.rows_per_chunk());
                        sieve.sift(table, start..end, &mut runs);
                    }
                }
            }
        }
    }
    runs
}

/// The tables and rows of the smallest set's members, if sorting them beats testing every row.
fn shortlist(storage: &Storage, needed: &Sets<'_>, tables: &[TableId]) -> Option<Vec<(u32, u32)>> {
    let members = needed.iter().map(|set| set.entities()).min_by_key(|members| members.len())?;
    let rows: usize = tables.iter().map(|table| storage.tables[table.index()].len()).sum();
    (members.len() <= rows / 16).then(|| {
        let located = members.iter().filter_map(|entity| storage.entities.find(*entity));
        let mut listed: Vec<_> = located.map(|at| (at.table.0, at.row)).collect();
        listed.cold_sort();
        listed
    })
}

type Sets<'w> = SmallVec<[&'w SparseSet; 2]>;

/// What is left to test row by row in one table.
struct Sieve<'w> {
    needed: Sets<'w>,
    excluded: Sets<'w>,
    any: Vec<Sets<'w>>,
    ticks: SmallVec<[TickTest<'w>; 2]>,
    since: Tick,
    /// The sets whose values a run must have side by side.
    lent: Sets<'w>,
}

impl<'w> Sieve<'w> {
    fn passes_all(&self) -> bool {
        self.needed.len()
            + self.excluded.len()
            + self.any.len()
            + self.ticks.len()
            + self.lent.len()
            == 0
    }

    /// Adds those of the ascending `rows` that pass.
    fn sift(&self, table: &'w Table, rows: impl Iterator<Item = usize>, runs: &mut Vec<Run<'w>>) {
        let entities = table.entities();
        for row in rows {
            let entity = entities[row];
            let has = |set: &&SparseSet| set.contains(entity);
            let passes = self.needed.iter().all(has)
                && !self.excluded.iter().any(has)
                && self.any.iter().all(|group| group.iter().any(has))
                && self.ticks.iter().all(|test| test.passes(entity, row, self.since));
            if !passes {
                continue;
            }
            let follows =
                |set: &&SparseSet| set.row(entities[row - 1]).map(|at| at + 1) == set.row(entity);
            match runs.last_mut() {
                Some(run)
                    if std::ptr::eq(run.table, table)
                        && run.rows.end == row
                        && self.lent.iter().all(follows) =>
                {
                    run.rows.end += 1;
                }
                _ => runs.push(Run { table, rows: row..row + 1 }),
            }
        }
    }
}

/// The ticks of a tracked column: of a table, whose rows it is asked about, or of a sparse set.
struct TickTest<'w> {
    set: Option<&'w SparseSet>,
    ticks: Ticks,
    kind: Since,
}

impl<'w> TickTest<'w> {
    fn new(
        storage: &'w Storage,
        table: &'w Table,
        (component, kind): (ComponentId, Since),
    ) -> Self {
        let (info, set) =
            (storage.components.info(component.index()), storage.sparse.get(component.index()));
        let first =
            set.map(SparseSet::lane).or_else(|| Some(table.lane(table.lane_of(info.index())?)));
        let first =
            first.filter(|_| info.tracked).expect("a tested component is needed and tracked");
        Self { set, ticks: Ticks(first.wrapping_add(info.lanes.len())), kind }
    }

    /// Whether no row of the chunk that holds `row` can pass.
    fn is_quiet(&self, row: usize, since: Tick) -> bool {
        // SAFETY: the column is tracked, and the row is its table's.
        self.set.is_none() && unsafe { self.ticks.highest(row) }.load(Relaxed) <= since.0
    }

    #[inline]
    fn passes(&self, entity: Entity, row: usize, since: Tick) -> bool {
        let Some(row) = self.set.map_or(Some(row), |set| set.row(entity)) else { return false };
        // SAFETY: the column is tracked, the row is one of its own, and nothing is writing.
        unsafe {
            let ticks = match self.kind {
                Since::Added => self.ticks.added(),
                Since::Changed => self.ticks.changed(),
            };
            ticks.add(row).read() > since
        }
    }
}
