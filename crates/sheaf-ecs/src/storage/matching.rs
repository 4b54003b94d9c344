//! Remembers which tables each query matches.

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::{Storage, Table};
use crate::base::entity::TableId;
use crate::base::memory::type_hash;

/// The tables of one storage that pass a test, in the order that queries visit them.
///
/// The test says whether a query can match rows of a table, and never changes its answer.
#[derive(Clone, Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct MatchingTables {
    /// How many of the storage's tables were tested.
    tested: usize,
    tables: Vec<TableId>,
    /// How many of them hold simulated entities. Those come first.
    simulated: usize,
}

impl MatchingTables {
    /// Tests the tables that were made since the last update.
    #[inline]
    pub(crate) fn update(
        &mut self,
        storage: &Storage,
        test: impl Fn(&Storage, &Table) -> bool,
    ) -> &[TableId] {
        if self.tested != storage.tables.len() {
            self.extend(storage, &test);
        }
        self.ids(storage)
    }

    /// The tables as of the last update, less those that cannot be seen at present.
    #[inline]
    pub(crate) fn ids(&self, storage: &Storage) -> &[TableId] {
        match self.tables.get(..self.simulated) {
            Some(simulated) if storage.visibility.hides_transients() => simulated,
            _ => &self.tables,
        }
    }

    #[cold]
    fn extend(&mut self, storage: &Storage, test: &dyn Fn(&Storage, &Table) -> bool) {
        let known = self.tables.len();
        let untested = self.tested..storage.tables.len();
        let passed = untested.filter(|id| test(storage, &storage.tables[*id]));
        self.tables.extend(passed.map(|id| TableId(id as u32)));
        self.tested = storage.tables.len();
        if self.tables.len() > known {
            // A stable sort merges the new tables into the sorted ones in linear time.
            self.tables.sort_by_key(|table| storage.rank(*table));
            let is_simulated = |id: &TableId| !storage.tables[id.index()].realm().is_transient();
            self.simulated = self.tables.partition_point(is_simulated);
        }
    }
}

/// The matching tables of the queries that keep no list of their own, by query type.
///
/// It is a trie of cells that are set once, so a shared storage adds to it and lends from it
/// without holding a lock.
#[derive(Default)]
pub(super) struct MatchCache {
    root: Branches,
    /// Whether any entry has a current list.
    in_use: AtomicBool,
}

/// Each level of the trie uses this many bits of a type's hash.
const BRANCH_BITS: u32 = 3;
type Branches = [OnceLock<Box<CachedQuery>>; 1 << BRANCH_BITS];

struct CachedQuery {
    key: TypeId,
    current: OnceLock<MatchingTables>,
    /// The list waits here from when a table is made until the query is next used.
    outdated: Mutex<MatchingTables>,
    branches: Branches,
}

impl MatchCache {
    /// Makes each list catch up before it is next lent. Call it whenever a table is made.
    pub(super) fn outdate(&mut self) {
        fn outdate_all(branches: &mut Branches) {
            for query in branches.iter_mut().filter_map(OnceLock::get_mut) {
                if let Some(tables) = query.current.take() {
                    query.outdated = Mutex::new(tables);
                }
                outdate_all(&mut query.branches);
            }
        }
        if std::mem::take(self.in_use.get_mut()) {
            outdate_all(&mut self.root);
        }
    }

    #[inline]
    fn find(&self, key: TypeId) -> Option<&CachedQuery> {
        let mut branches = &self.root;
        let mut hash = type_hash(key);
        loop {
            let query = branches[hash as usize % branches.len()].get()?;
            if query.key == key {
                return Some(query);
            }
            branches = &query.branches;
            hash = hash.rotate_right(BRANCH_BITS);
        }
    }

    /// As [`find`](Self::find), and makes the entry if need be.
    fn entry(&self, key: TypeId) -> &CachedQuery {
        let mut branches = &self.root;
        let mut hash = type_hash(key);
        loop {
            let query = branches[hash as usize % branches.len()].get_or_init(|| {
                let current = OnceLock::new();
                let outdated = Mutex::default();
                Box::new(CachedQuery { key, current, outdated, branches: Branches::default() })
            });
            if query.key == key {
                return query;
            }
            branches = &query.branches;
            hash = hash.rotate_right(BRANCH_BITS);
        }
    }
}

impl Storage {
    /// The tables that pass `test`, in query order. One `key` always comes with the same test.
    #[inline]
    pub(crate) fn matching(&self, key: TypeId, test: fn(&Storage, &Table) -> bool) -> &[TableId] {
        let known = self.matches.find(key).and_then(|query| query.current.get());
        known.unwrap_or_else(|| self.match_anew(key, test)).ids(self)
    }

    #[cold]
    fn match_anew(&self, key: TypeId, test: fn(&Storage, &Table) -> bool) -> &MatchingTables {
        let query = self.matches.entry(key);
        query.current.get_or_init(|| {
            self.matches.in_use.store(true, Relaxed);
            let mut outdated = query.outdated.lock().unwrap_or_else(PoisonError::into_inner);
            outdated.update(self, test);
            std::mem::take(&mut outdated)
        })
    }
}
