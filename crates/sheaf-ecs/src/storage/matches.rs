//! Remembers which tables each query matches.

use std::any::TypeId;
use std::sync::{PoisonError, RwLock};

use super::{Storage, Table};
use crate::base::entity::TableId;
use crate::base::memory::TypeMap;

/// Whether a query can match rows of a table. The answer for one table never changes.
pub(crate) type TableTest = fn(&Storage, &Table) -> bool;

#[derive(Default)]
pub(super) struct MatchCache(RwLock<TypeMap<Matches>>);

/// The tables that pass a test, in the order that queries visit them.
#[derive(Clone, Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Matches {
    /// How many of the storage's tables were tested.
    tested: usize,
    tables: Vec<TableId>,
}

impl Matches {
    /// Tests the tables that were made since the last call.
    #[inline]
    pub(crate) fn update(&mut self, storage: &Storage, test: TableTest) -> &[TableId] {
        if self.tested != storage.tables.len() {
            self.extend(storage, test);
        }
        &self.tables
    }

    #[cold]
    fn extend(&mut self, storage: &Storage, test: TableTest) {
        let known = self.tables.len();
        let new =
            (self.tested..storage.tables.len()).filter(|id| test(storage, &storage.tables[*id]));
        self.tables.extend(new.map(|id| TableId(id as u32)));
        self.tested = storage.tables.len();
        if self.tables.len() > known {
            // A stable sort merges the new tables into the sorted ones in linear time.
            self.tables.sort_by_key(|table| storage.rank(*table));
        }
    }
}

impl Storage {
    /// The tables that pass `test`, in query order. One `key` always comes with the same test.
    pub(crate) fn matching(&self, key: TypeId, test: TableTest) -> &[TableId] {
        let cache = self.matches.0.read().unwrap_or_else(PoisonError::into_inner);
        let matches = cache.get(key);
        let tables: *const [TableId] = if matches.tested == self.tables.len() {
            matches.tables.as_slice()
        } else {
            drop(cache);
            let mut cache = self.matches.0.write().unwrap_or_else(PoisonError::into_inner);
            cache.get_or_insert(key).update(self, test)
        };
        // SAFETY: the list is up to date, and such a list is neither changed nor freed until a
        // table is added, which takes `&mut self`. Growing the map moves only its header.
        unsafe { &*tables }
    }
}
