//! Listing the rows that a query has to test, in query order.

use std::ops::Range;

use smallvec::SmallVec;

use crate::base::entity::{Entity, Location, TableId};
use crate::storage::bundle::Shape;
use crate::storage::component::ComponentIndex;
use crate::storage::{SparseSet, Storage, Table};

/// Fewer tables than this tend to be in the cache already.
const MANY_TABLES: usize = 32;

/// Consecutive rows of one table; at least one.
#[derive(Clone)]
pub(super) struct RowSpan<'w> {
    pub(super) table: &'w Table,
    pub(super) rows: Range<usize>,
}

impl<'w> RowSpan<'w> {
    #[inline]
    pub(super) fn entities(&self) -> &'w [Entity] {
        &self.table.entities()[self.rows.clone()]
    }
}

/// Yields the spans that may hold a query's matches. No row is in two of them.
#[derive(Clone)]
pub(super) struct Spans<'w, 't> {
    storage: &'w Storage,
    tables: std::slice::Iter<'t, TableId>,
    shortlist: Option<Shortlist>,
}

impl<'w, 't> Spans<'w, 't> {
    /// Covers the rows of `shortlist` if there is one, and otherwise all rows of `tables`.
    #[inline(always)]
    pub(super) fn new(
        storage: &'w Storage,
        tables: &'t [TableId],
        shortlist: Option<Shortlist>,
    ) -> Self {
        Self { storage, tables: tables.iter(), shortlist }
    }

    /// Only a query that tests each entity can have a shortlist, so the others skip that check.
    #[inline(always)]
    pub(super) fn next(&mut self, may_have_shortlist: bool) -> Option<RowSpan<'w>> {
        if may_have_shortlist && let Some(Shortlist(locations)) = &mut self.shortlist {
            let Location { table, row } = locations.next()?;
            let rows = row as usize..row as usize + 1;
            return Some(RowSpan { table: &self.storage.tables[table.index()], rows });
        }
        loop {
            let table = &self.storage.tables[self.tables.next()?.index()];
            if table.len() != 0 {
                // Among many, a small table takes longer to find than to loop over.
                if let Some([_, ahead, ..]) = self.tables.as_slice().first_chunk::<MANY_TABLES>() {
                    self.storage.tables[ahead.index()].prefetch_directory();
                }
                return Some(RowSpan { table, rows: 0..table.len() });
            }
        }
    }

    /// All rows of the tables, whether or not there is a shortlist.
    pub(super) fn whole_tables(&self) -> Vec<RowSpan<'w>> {
        Self { storage: self.storage, tables: self.tables.clone(), shortlist: None }.into_vec()
    }

    pub(super) fn into_vec(mut self) -> Vec<RowSpan<'w>> {
        std::iter::from_fn(|| self.next(true)).collect()
    }
}

/// The locations of a few entities that include every match, in query order.
///
/// Each constructor takes the query's tables, and gives `None` if testing all of their rows is
/// quicker than sorting the entities.
#[derive(Clone)]
pub(super) struct Shortlist(Box<std::vec::IntoIter<Location>>);

impl Shortlist {
    /// Lists the entities that `list` gives. It is told how many are worth sorting.
    pub(super) fn of(
        storage: &Storage,
        tables: &[TableId],
        list: impl FnOnce(usize) -> Option<Vec<Entity>>,
    ) -> Option<Self> {
        Some(Self::sorted(storage, tables, [&list(worth_sorting(storage, tables))?, &[]]))
    }

    /// Lists the entities that have the rarest of the sparse components that every match has.
    pub(super) fn of_rarest(
        storage: &Storage,
        tables: &[TableId],
        needed: impl IntoIterator<Item = ComponentIndex>,
    ) -> Option<Self> {
        let rarest @ [simulated, transient] = rarest_members(storage, needed)?;
        let is_few = simulated.len() + transient.len() <= worth_sorting(storage, tables);
        is_few.then(|| Self::sorted(storage, tables, rarest))
    }

    /// As [`of_rarest`](Self::of_rarest), for a typed query.
    pub(super) fn of_shape(storage: &Storage, tables: &[TableId], shape: &Shape) -> Option<Self> {
        let mut needed = SmallVec::<[ComponentIndex; 4]>::new();
        shape.each_needed(&mut |component| {
            if component.is_sparse() {
                needed.push(storage.components.index_of(component.type_id));
            }
        });
        Self::of_rarest(storage, tables, needed.iter().copied())
    }

    /// Leaves out the `entities` that are not in `tables`.
    fn sorted(storage: &Storage, tables: &[TableId], entities: [&[Entity]; 2]) -> Self {
        let rank = |table: &TableId| storage.rank(*table);
        let position = |table| tables.binary_search_by_key(&rank(&table), rank);
        let located =
            entities.into_iter().flatten().filter_map(|entity| storage.entities.find(*entity));
        let mut order: Vec<u64> = located
            .filter_map(|at| Some((position(at.table).ok()? as u64) << 32 | u64::from(at.row)))
            .collect();
        order.sort_unstable();
        // No row may be lent twice, whatever has become of the links that listed it.
        order.dedup();
        let location = |key: u64| Location { table: tables[(key >> 32) as usize], row: key as u32 };
        Self(Box::new(order.into_iter().map(location).collect::<Vec<_>>().into_iter()))
    }
}

/// The entities of each realm that have the rarest of these sparse components.
pub(super) fn rarest_members(
    storage: &Storage,
    components: impl IntoIterator<Item = ComponentIndex>,
) -> Option<[&[Entity]; 2]> {
    let members = |component| match storage.sparse.pair(component) {
        Some(sets) => sets.both().map(SparseSet::entities),
        None => [&[][..]; 2],
    };
    let count = |[simulated, transient]: &[&[Entity]; 2]| simulated.len() + transient.len();
    components.into_iter().map(members).min_by_key(count)
}

/// Up to this many entities, sorting their locations beats testing every row of `tables`.
fn worth_sorting(storage: &Storage, tables: &[TableId]) -> usize {
    tables.iter().map(|table| storage.tables[table.index()].len()).sum::<usize>() / 16
}
