//! What queries derive from links and leave for the next query. None of it is state.
//!
//! A part is replaced only if entities or links have changed since it was made. So whatever is
//! handed out here stays alive and the same for as long as the storage stays borrowed.

use std::any::TypeId;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;

use super::{Links, RelationKey, Route, TargetColumn};
use crate::base::entity::TableId;
use crate::base::memory::Version;
use crate::storage::{Storage, Table};

/// Finding the column of a table with fewer rows takes as long as following their links.
const FEW_ROWS: usize = 128;

#[derive(Default)]
pub(crate) struct Derived(Mutex<Option<Box<Parts>>>);

#[derive(Default)]
struct Parts {
    columns: HashMap<(RelationKey, TableId), (Option<Version>, Arc<TargetColumn>)>,
    /// The entries of each term's [`Memo`](super::Memo).
    memos: HashMap<TypeId, Arc<[AtomicU64]>>,
    tags_issued: u64,
}

impl Derived {
    fn lock(&self) -> MutexGuard<'_, Option<Box<Parts>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The entries for a memo of the term `term`, and a tag that none of them has.
    pub(crate) fn memo(&self, term: TypeId, route: Route) -> (Arc<[AtomicU64]>, u32) {
        let mut parts = self.lock();
        let parts = parts.get_or_insert_default();
        // A tag is used again only after the entries were cleared twice, so that not even a query
        // which outlived the first clearing has left it behind.
        parts.tags_issued += 1;
        if parts.tags_issued.is_multiple_of(1 << 30) {
            let entries = parts.memos.values().flat_map(|entries| entries.iter());
            entries.for_each(|entry| entry.store(0, Relaxed));
        }
        let entries = parts.memos.entry(term).or_default();
        if entries.len() < route.numbers_end() {
            let len = route.numbers_end().max(entries.len() + entries.len() / 2);
            *entries = (0..len).map(|_| AtomicU64::new(0)).collect();
        }
        (entries.clone(), parts.tags_issued as u32 | 1 << 31)
    }
}

impl Storage {
    /// The targets of the rows of `table` along an exclusive route, unless a loop over `rows` of them
    /// is quicker without.
    pub(crate) fn target_column(
        &self,
        route: Route,
        table: &Table,
        rows: usize,
    ) -> Option<Arc<TargetColumn>> {
        // Telling whether anything has moved may read a stamp for every thousand entities.
        if rows < FEW_ROWS || rows < self.entities.simulated.reach() / 512 {
            return None;
        }
        let id = self.entities.find(table.entities()[0])?.table;
        let store = &route.stores[table.realm()];
        let mut parts = self.derived.lock();
        let columns = &mut parts.get_or_insert_default().columns;
        let (version, column) = columns.entry((store.info.key(), id)).or_default();
        if *version != Some(self.version_of(column, table, &store.links)) {
            // Later changes must get stamps that no earlier one has.
            self.clock.end_stamp();
            Arc::make_mut(column).fill(table.entities(), &store.links, &self.entities);
            *version = Some(self.version_of(column, table, &store.links));
        }
        Some(column.clone())
    }

    /// The version of all that a column was made from: the links, and the rows at both of their ends.
    fn version_of(&self, column: &TargetColumn, table: &Table, links: &Links) -> Version {
        let of_rows = |table: &Table| {
            let stamps = table.stamps(None).iter().map(|stamp| stamp.load(Relaxed));
            Version { latest: stamps.max().unwrap_or(0), len: table.len() }
        };
        let own = links.targets_version().and(of_rows(table));
        match column.tables() {
            Some(ids) => ids.map(|id| of_rows(&self.tables[id.index()])).fold(own, Version::and),
            None => {
                self.entities.both().map(|ids| ids.version()).into_iter().fold(own, Version::and)
            }
        }
    }
}
