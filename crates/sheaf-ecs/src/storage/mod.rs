//! Where entities and their components are kept: tables and sparse sets.

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
pub(crate) mod bundle;
pub(crate) mod canonical;
pub(crate) mod component;
pub(crate) mod part;
pub(crate) mod relation;
pub(crate) mod resource;

mod column_map;
mod component_lists;
mod data_column;
mod declared;
mod frozen;
mod held;
mod history;
#[cfg(feature = "save")]
mod import;
mod lane;
mod matching;
mod resupply;
mod revisions;
mod roster;
mod rows;
mod sparse;
mod table;
mod transient;

use std::sync::Arc;

use hashbrown::HashMap;

pub(crate) use column_map::ColumnsByTable;
pub(crate) use component_lists::ComponentList;
pub(crate) use data_column::{DataColumn, Scratch};
pub use frozen::FrozenRow;
pub(crate) use held::Held;
pub(crate) use history::{Numbering, RemovalLogs, Renumbering, StorageImage};
#[cfg(feature = "save")]
pub(crate) use import::{NewRows, Unattached, bounded_reach};
pub(crate) use lane::{GROUP, Lane, Place, Ticks};
pub(crate) use matching::MatchingTables;
pub(crate) use revisions::{Revised, Revisions};
pub(crate) use rows::Migration;
pub(crate) use sparse::{SparseSet, SparseSets};
pub(crate) use table::NO_LANE;
pub use table::Table;
pub(crate) use table::history::RestorePlan;
pub(crate) use transient::Visibility;

use crate::base::entity::{Directories, Entity, Location, Realm, Realms, TableId, index_ranges};
use crate::base::error::Result;
use crate::base::memory::{Clock, Stamp, Values};
use crate::base::serial::next_serial;
use crate::base::sort::ColdSort;
use crate::storage::component::{
    ComponentIndex, ComponentInfo, ComponentType, Registry, check_distinct,
};
use crate::storage::relation::{Derived, RelationStores};

/// The entities of a world and their components.
///
/// Between calls, every live entity's location names the row that holds its id, every value in a
/// row is initialised, and sparse sets hold only live entities.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Storage {
    pub(crate) entities: Directories,
    pub(crate) components: Registry,
    /// A [`TableId`] stays valid as long as the `serial` stays the same.
    pub(crate) tables: Vec<Table>,
    pub(crate) component_lists: component_lists::ComponentLists,
    roster: roster::Roster,
    pub(crate) column_map: column_map::ColumnMap,
    pub(crate) sparse: SparseSets,
    edges: bundle::Edges,
    /// The links between entities. They are part of the storage so that queries can filter by them.
    pub(crate) relations: RelationStores,
    pub(crate) derived: Derived,
    pub(crate) clock: Clock,
    pub(crate) revisions: Revisions,
    pub(crate) visibility: Visibility,
    /// Values that an edit displaced. They are dropped once it is complete, as `Drop` may panic.
    pub(crate) displaced: Values,
    /// The values of required components, made before an edit begins, as a factory may panic.
    pub(crate) supplied: Values,
    /// A number that no other storage has, by which a cache knows whose tables and edges it lists.
    /// It changes when those get other ids.
    pub(crate) serial: u64,
    /// The serial of the latest storage whose numbering was adopted and found to be the same, and
    /// how many tables that numbering had.
    adopted: (u64, usize),
    matches: matching::MatchCache,
    by_components: HashMap<ComponentList, TableId>,
}

impl Default for Storage {
    fn default() -> Self {
        Self::for_range(0..u32::MAX)
    }
}

impl Storage {
    /// An empty storage that hands out only these indexes.
    pub(crate) fn for_range(range: std::ops::Range<u32>) -> Self {
        let ranges = index_ranges(range.clone());
        let bases = Realms::new(|realm| ranges[realm].start);
        let mut storage = Self {
            entities: Directories::for_range(range),
            components: Registry::default(),
            tables: Vec::new(),
            component_lists: component_lists::ComponentLists::default(),
            roster: roster::Roster::default(),
            column_map: column_map::ColumnMap::default(),
            sparse: SparseSets::starting_at(bases),
            edges: bundle::Edges::default(),
            relations: RelationStores::starting_at(bases),
            derived: Derived::default(),
            clock: Clock::default(),
            revisions: Revisions::default(),
            visibility: Visibility::default(),
            displaced: Values::default(),
            supplied: Values::default(),
            serial: next_serial(),
            adopted: (0, 0),
            matches: matching::MatchCache::default(),
            by_components: HashMap::new(),
        };
        storage.table_for(Vec::new());
        storage
    }

    /// The table of exactly the table-stored ones among `components`, made if need be.
    pub(crate) fn table_for(&mut self, mut components: Vec<ComponentIndex>) -> TableId {
        components.retain(|component| !self.components.info(*component).is_sparse());
        components.cold_sort();
        components.dedup();
        if let Some(table) = self.by_components.get(components.as_slice()) {
            return *table;
        }
        let infos = components.iter().map(|component| self.components.info(*component).clone());
        self.add_table(Table::new(infos), components.into())
    }

    /// Gives the next id to a table that is awake, and puts it to sleep unless it has rows.
    fn add_table(&mut self, mut table: Table, components: ComponentList) -> TableId {
        let id = TableId(u32::try_from(self.tables.len()).expect("too many tables"));
        let has_rows = table.len() > 0;
        if !has_rows {
            table.sleep();
        }
        self.tables.push(table);
        self.roster.add_table(has_rows);
        self.column_map.enter(id, &mut self.tables[id.index()]);
        self.component_lists.push(components.clone());
        self.by_components.insert(components, id);
        id
    }

    /// Fails if an entity of table `from` would have too many columns once it has gained these
    /// registered components and lost those that `is_lost` picks.
    #[inline]
    pub(crate) fn check_change<'a>(
        &'a self,
        from: TableId,
        gained: impl Iterator<Item = &'a ComponentType>,
        is_lost: impl Fn(&ComponentInfo) -> bool,
    ) -> Result<()> {
        if self.components.all_fit_one_entity() {
            return Ok(());
        }
        let held = self.tables[from.index()].components();
        let kept = held.clone().filter(|info| !is_lost(info)).map(|info| &info.kind);
        check_distinct(&mut kept.chain(gained), held.map(|info| info.kind.columns()).sum())
    }

    /// Orders tables by their components' names, whenever and wherever they were made. Those of
    /// transient entities come last.
    pub(crate) fn rank(&self, table: TableId) -> impl Ord + use<> {
        let own = &self.tables[table.index()];
        (own.realm(), own.rank(), table)
    }

    pub(crate) fn has(
        &self,
        entity: Entity,
        location: Location,
        component: ComponentIndex,
    ) -> bool {
        self.tables[location.table.index()].has(component)
            || self.sparse.get(component, entity.realm()).is_some_and(|set| set.contains(entity))
    }

    /// Every component of a live entity, in no particular order.
    pub(crate) fn components_of(
        &self,
        entity: Entity,
        location: Location,
    ) -> impl Iterator<Item = &Arc<ComponentInfo>> {
        let sparse = self.sparse.iter(entity.realm()).filter(move |set| set.contains(entity));
        self.tables[location.table.index()].components().chain(sparse.map(SparseSet::info))
    }

    /// Every entity that has `component`, disabled or not, in query order.
    pub(crate) fn entities_with(&self, component: ComponentIndex) -> Vec<Entity> {
        let sets = self.sparse.pair(component);
        let tables = self.tables_in_order(|table| sets.is_some() || table.has(component));
        let rows = tables.flat_map(Table::entities);
        rows.copied()
            .filter(|entity| sets.is_none_or(|sets| sets[entity.realm()].contains(*entity)))
            .collect()
    }

    /// The tables that have rows and pass `test`, in query order.
    pub(crate) fn tables_in_order(
        &self,
        test: impl Fn(&Table) -> bool,
    ) -> impl Iterator<Item = &Table> {
        let table = |id: &TableId| &self.tables[id.index()];
        let mut ids = self.roster.awake().to_vec();
        ids.retain(|id| table(id).len() > 0 && test(table(id)));
        ids.cold_sort_by_key(|id| self.rank(*id));
        ids.into_iter().map(move |id| table(&id))
    }

    /// Removes every empty table but [`TableId::EMPTY`], and all edges. The other tables get new
    /// ids in their old order, and the storage gets a new serial. Returns the old edges.
    fn remove_empty_tables(&mut self) -> bundle::Edges {
        let now = self.clock.now().stamp;
        let tables = std::mem::take(&mut self.tables);
        let lists = std::mem::take(&mut self.component_lists);
        self.serial = next_serial();
        self.adopted = (0, 0);
        let edges = self.edges.take();
        self.roster.start_anew();
        self.matches = matching::MatchCache::default();
        self.column_map = column_map::ColumnMap::default();
        self.by_components = HashMap::new();
        for (old, mut table) in tables.into_iter().enumerate() {
            if table.len() == 0 && old != TableId::EMPTY.index() {
                continue;
            }
            table.wake();
            let id = self.add_table(table, lists[old].clone());
            if id.index() != old {
                self.relocate_rows(id, now);
            }
        }
        edges
    }

    /// Enters the location of each entity of `table` in the directory.
    fn relocate_rows(&mut self, table: TableId, now: Stamp) {
        for (entity, row) in self.tables[table.index()].entities().iter().zip(0..) {
            self.entities.relocate(*entity, Location { table, row }, now);
        }
    }

    /// Empty tables are removed only if they are many and a good part of all, since new ids slow down the
    /// exchange of snapshots with forks.
    pub(crate) fn shrink_to_fit(&mut self) {
        let empty = self.tables[1..].iter().filter(|table| table.len() == 0).count();
        let are_many = empty > roster::FEW.max(self.tables.len() / 4);
        let old_edges = are_many.then(|| self.remove_empty_tables());
        self.entities.both_mut().into_iter().for_each(|ids| ids.shrink_to_fit());
        self.edges.shrink_to_fit();
        self.derived = Derived::default();
        for id in (0..self.tables.len() as u32).map(TableId) {
            self.column_map.watch(id, &mut self.tables).shrink_to_fit();
        }
        self.tables.shrink_to_fit();
        Realm::ALL
            .into_iter()
            .for_each(|realm| self.sparse.iter_mut(realm).for_each(SparseSet::shrink_to_fit));
        self.displaced = Values::default();
        // This may panic, so it comes once all is in its new place.
        drop(old_edges);
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // Payloads go with the rows, so that two panicking drops do not abort.
        self.relations.clear(&Realm::ALL, &mut self.displaced, self.clock.now().stamp);
        self.drop_rows(&Realm::ALL);
    }
}
