//! Which tables are awake, so that those that stay empty cost nothing.
//!
//! Queries, snapshots, checksums and baselines visit only the awake tables. A sleeping table has no
//! rows and shows no capacity, so its next row takes the path of growth, which wakes it. Adding and
//! removing rows thus does no bookkeeping.

use super::column_map::GrowingTable;
use super::{Storage, Table};
use crate::base::entity::{Realm, TableId};

/// So few empty tables are not worth putting to sleep, or removing.
pub(super) const FEW: usize = 32;
/// The awake tables are looked over once in this many frames and snapshots.
const SWEEP_PERIOD: u32 = 64;

/// A number that grows whenever a table wakes, and whenever any fall asleep.
pub(super) type RosterVersion = u64;

#[derive(Default)]
pub(super) struct Roster {
    version: RosterVersion,
    /// The version at which tables last fell asleep.
    pub(super) swept: RosterVersion,
    /// The version at which the tables last got other ids.
    pub(super) renumbered: RosterVersion,
    /// The awake tables, by ascending id.
    by_id: Vec<TableId>,
    /// The awake tables, in the order in which they woke.
    by_waking: Vec<AwakeTable>,
    /// For each table, the version at which it last woke or fell asleep, or 0 if it never woke.
    changed: Vec<RosterVersion>,
    /// How many tables can be awake before one more sets off a sweep.
    limit: usize,
    frames_since_sweep: u32,
}

struct AwakeTable {
    id: TableId,
    woken: RosterVersion,
    /// A table that woke soon after it fell asleep is probably filled and emptied in turns. Up to
    /// this version, the waking of others does not put it to sleep.
    spared_until: RosterVersion,
}

impl Roster {
    #[inline(always)]
    pub(super) fn version(&self) -> RosterVersion {
        self.version
    }

    /// The awake tables, by ascending id.
    #[inline]
    pub(super) fn awake(&self) -> &[TableId] {
        &self.by_id
    }

    /// Whether `table`, which is awake, has been so since `version`.
    pub(super) fn has_been_awake_since(&self, table: TableId, version: RosterVersion) -> bool {
        self.changed[table.index()] <= version
    }

    /// The awake tables that woke after `version`.
    pub(super) fn woken_after(&self, version: RosterVersion) -> impl Iterator<Item = TableId> {
        let first = self.by_waking.partition_point(|table| table.woken <= version);
        self.by_waking[first..].iter().map(|table| table.id)
    }

    /// Enters the table that has the next id.
    pub(super) fn add_table(&mut self, is_awake: bool) {
        let id = TableId(self.changed.len() as u32);
        self.changed.push(0);
        if is_awake {
            self.wake(id);
        }
    }

    /// Forgets every table, before they are entered under new ids.
    pub(super) fn start_anew(&mut self) {
        let version = self.version + 1;
        *self = Self { version, swept: version, renumbered: version, ..Self::default() };
    }

    fn wake(&mut self, id: TableId) {
        self.version += 1;
        let woken = self.version;
        let slept = std::mem::replace(&mut self.changed[id.index()], woken);
        let patience = 4 * (self.by_id.len() + 2 * FEW) as u64;
        let is_restless = slept != 0 && woken - slept <= patience;
        let spared_until = if is_restless { woken + patience } else { 0 };
        self.by_waking.push(AwakeTable { id, woken, spared_until });
        self.by_id.insert(self.by_id.partition_point(|other| other.0 < id.0), id);
    }
}

impl Storage {
    /// The tables of `realm` that have rows, by ascending id.
    #[inline]
    pub(crate) fn occupied_tables(&self, realm: Realm) -> impl Iterator<Item = (TableId, &Table)> {
        let awake = self.roster.awake().iter().map(|id| (*id, &self.tables[id.index()]));
        awake.filter(move |(_, table)| table.len() > 0 && table.realm() == realm)
    }

    /// A number that changes whenever tables fall asleep.
    pub(crate) fn last_sweep(&self) -> u64 {
        self.roster.swept
    }

    /// Lends a table that is about to get rows. It stays awake at least until a single row is added
    /// to any table, or a frame or a snapshot begins.
    #[inline]
    pub(crate) fn awake_table(&mut self, id: TableId) -> GrowingTable<'_> {
        if self.tables[id.index()].is_asleep() {
            self.wake(id);
        }
        self.column_map.watch(id, &mut self.tables)
    }

    #[cold]
    fn wake(&mut self, id: TableId) {
        self.tables[id.index()].wake();
        self.roster.wake(id);
        self.matches.outdate();
    }

    /// Makes room for one more row in a table that is full or asleep. Others may fall asleep.
    #[cold]
    #[inline(never)]
    pub(super) fn grow_table(&mut self, id: TableId) -> &mut Table {
        if self.tables[id.index()].is_asleep() && self.roster.by_id.len() > self.roster.limit {
            self.sweep(self.roster.version);
        }
        self.awake_table(id).grow();
        &mut self.tables[id.index()]
    }

    /// Notes that a frame or a snapshot begins, and now and then puts the empty tables to sleep.
    #[inline]
    pub(crate) fn age_tables(&mut self) {
        self.roster.frames_since_sweep += 1;
        if self.roster.frames_since_sweep >= SWEEP_PERIOD {
            self.rest_empty_tables();
        }
    }

    /// Puts the empty tables to sleep, if there are many.
    #[cold]
    pub(crate) fn rest_empty_tables(&mut self) {
        self.roster.frames_since_sweep = 0;
        self.sweep(RosterVersion::MAX);
    }

    /// Puts to sleep the empty tables that are not spared at `version`, if there are many.
    fn sweep(&mut self, version: RosterVersion) {
        let Self { roster, tables, matches, .. } = self;
        let is_idle = |tables: &[Table], table: &AwakeTable| {
            table.spared_until <= version && tables[table.id.index()].len() == 0
        };
        let idle = roster.by_waking.iter().filter(|table| is_idle(tables, table)).count();
        if idle > FEW.max(roster.by_id.len() / 16) {
            roster.version += 1;
            roster.swept = roster.version;
            roster.by_waking.retain(|table| {
                let stays = !is_idle(tables, table);
                if !stays {
                    tables[table.id.index()].sleep();
                    roster.changed[table.id.index()] = roster.version;
                }
                stays
            });
            roster.by_id.retain(|id| !tables[id.index()].is_asleep());
            matches.outdate();
        }
        roster.limit = roster.by_id.len() + roster.by_id.len() / 8 + FEW;
    }
}
