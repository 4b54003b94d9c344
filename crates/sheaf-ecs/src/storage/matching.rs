//! Remembers which tables each query matches.

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::roster::RosterVersion;
use super::{Storage, Table};
use crate::base::entity::TableId;
use crate::base::memory::type_hash;

/// Up to this many new tables are put in their places one by one, rather than by sorting.
const MOST_INSERTED: usize = 16;

/// The awake tables of one storage that pass a test, in the order that queries visit them.
///
/// The test says whether a query can match rows of a table, and never changes its answer.
#[derive(Clone, Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct MatchingTables {
    /// The version of the storage's roster that the list follows.
    version: RosterVersion,
    tables: Vec<TableId>,
    /// How many of them hold simulated entities. Those come first.
    simulated: usize,
}

impl MatchingTables {
    /// Tests the tables that woke since the last update, and drops those that fell asleep.
    #[inline]
    pub(crate) fn update(
        &mut self,
        storage: &Storage,
        test: impl Fn(&Storage, &Table) -> bool,
    ) -> &[TableId] {
        if self.version != storage.roster.version() {
            self.catch_up(storage, &test);
        }
        self.ids(storage)
    }

    /// The tables as of the last update, less those that cannot be seen at present.
    #[inline]
    pub(crate) fn ids(&self, storage: &Storage) -> &[TableId] {
        if self.simulated < self.tables.len() && storage.visibility.hides_transients() {
            std::hint::cold_path();
            return &self.tables[..self.simulated];
        }
        &self.tables
    }

    #[cold]
    fn catch_up(&mut self, storage: &Storage, test: &dyn Fn(&Storage, &Table) -> bool) {
        let roster = &storage.roster;
        let table = |id: &TableId| &storage.tables[id.index()];
        let known = self.version;
        if known < roster.renumbered {
            self.tables = Vec::new();
        } else if known < roster.swept {
            // A table that woke again is dropped here and added below.
            self.tables
                .retain(|id| !table(id).is_asleep() && roster.has_been_awake_since(*id, known));
        }
        let sorted = self.tables.len();
        self.tables.extend(roster.woken_after(known).filter(|id| test(storage, table(id))));
        if self.tables.len() - sorted > MOST_INSERTED {
            // A stable sort merges the new tables into the sorted ones in linear time.
            self.tables.sort_by_key(|id| storage.rank(*id));
        } else {
            for new in sorted..self.tables.len() {
                let rank = storage.rank(self.tables[new]);
                let place = self.tables[..new].partition_point(|id| storage.rank(*id) < rank);
                let id = self.tables[new];
                self.tables.copy_within(place..new, place + 1);
                self.tables[place] = id;
            }
        }
        self.simulated = self.tables.partition_point(|id| !table(id).realm().is_transient());
        self.version = roster.version();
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
    /// The list waits here from when the roster changes until the query is next used.
    outdated: Mutex<MatchingTables>,
    branches: Branches,
}

impl MatchCache {
    /// Makes each list catch up before it is next lent. Call it whenever the roster changes.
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
    /// The awake tables that pass `test`, in query order. One `key` always comes with the same test.
    #[inline]
    pub(crate) fn matching(&self, key: TypeId, test: fn(&Storage, &Table) -> bool) -> &[TableId] {
        let known = self.matches.find(key).and_then(|query| query.current.get());
        known.unwrap_or_else(|| self.match_anew(key, test)).ids(self)
    }

    /// The one of `tables` that has rows, if there is just one.
    #[inline(always)]
    pub(crate) fn only_occupied(&self, tables: &[TableId]) -> Option<&Table> {
        let table = |id: &TableId| &self.tables[id.index()];
        if let [only] = tables {
            return Some(table(only)).filter(|table| table.len() > 0);
        }
        let mut occupied = tables.iter().map(table).filter(|table| table.len() > 0);
        occupied.next().filter(|_| occupied.next().is_none())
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
