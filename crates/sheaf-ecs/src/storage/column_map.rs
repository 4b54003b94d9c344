//! Where each component's column is in every table, for lookups that have only a table's id.

use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::atomic::AtomicPtr;

use super::{Lane, Table};
use crate::base::entity::TableId;
use crate::storage::component::ComponentIndex;

/// The columns of each component.
///
/// Only the Rust types that have lanes are listed, so that a file of many run-time components cannot
/// make the lists large. A table must be entered again when its lanes have moved, which
/// [`GrowingTable`] sees to.
#[derive(Default)]
pub(crate) struct ColumnMap {
    /// Each list is empty, or has an entry for every table.
    lists: Vec<ColumnList>,
    /// A null for every table, which stands in for the empty lists.
    nowhere: ColumnList,
}

/// One component's columns by table id. Both entries are null if the table lacks the column or holds
/// disabled entities. They are atomic only so that threads can share the map; `&mut self` writes them.
#[derive(Default)]
struct ColumnList {
    /// The first lane of each column.
    lanes: Vec<AtomicPtr<Lane>>,
    /// The start of that lane, which spares a lookup a load that the value would wait for.
    starts: Vec<AtomicPtr<u8>>,
}

impl ColumnList {
    fn extend_to(&mut self, tables: usize) {
        self.lanes.resize_with(tables, AtomicPtr::default);
        self.starts.resize_with(tables, AtomicPtr::default);
    }
}

/// Points to the arrays of a [`ColumnList`] that has an entry for every table.
#[derive(Clone, Copy)]
pub(crate) struct ColumnsByTable {
    pub(crate) lanes: *const *const Lane,
    pub(crate) starts: *const *mut u8,
}

impl ColumnsByTable {
    pub(crate) const NULL: Self = Self { lanes: ptr::null(), starts: ptr::null() };
}

impl ColumnMap {
    #[inline(always)]
    pub(crate) fn of(&self, component: ComponentIndex) -> ColumnsByTable {
        let list = self.lists.get(component.get()).filter(|list| !list.lanes.is_empty());
        let ColumnList { lanes, starts } = list.unwrap_or(&self.nowhere);
        ColumnsByTable { lanes: lanes.as_ptr().cast(), starts: starts.as_ptr().cast() }
    }

    /// Lends one of the `tables` that it lists.
    #[inline]
    pub(super) fn watch<'s>(
        &'s mut self,
        id: TableId,
        tables: &'s mut [Table],
    ) -> GrowingTable<'s> {
        GrowingTable { id, table: &mut tables[id.index()], map: self }
    }

    /// Lists the next table, one whose lanes have moved, or one that takes the place of another with
    /// the same components.
    pub(super) fn enter(&mut self, id: TableId, table: &mut Table) {
        if id.index() == self.nowhere.lanes.len() {
            let started = self.lists.iter_mut().filter(|list| !list.lanes.is_empty());
            started.chain([&mut self.nowhere]).for_each(|list| list.extend_to(id.index() + 1));
        }
        table.has_moved = false;
        let listed = table.components().filter(|info| !info.is_runtime() && info.lane_count() > 0);
        for component in listed.filter(|_| !table.is_disabled()).map(|info| info.index()) {
            let lane = table.lane_of(component).expect("the table lists this component");
            self.lists.resize_with(self.lists.len().max(component.get() + 1), Default::default);
            let list = &mut self.lists[component.get()];
            list.extend_to(self.nowhere.lanes.len());
            list.lanes[id.index()] = AtomicPtr::new(table.lane(lane).cast_mut());
            list.starts[id.index()] = AtomicPtr::new(table.start_of(lane));
        }
    }
}

/// A table of a storage that may be given another capacity. Dropping it brings the map up to date,
/// also after a panic.
pub(crate) struct GrowingTable<'s> {
    id: TableId,
    table: &'s mut Table,
    map: &'s mut ColumnMap,
}

impl Deref for GrowingTable<'_> {
    type Target = Table;

    #[inline(always)]
    fn deref(&self) -> &Table {
        self.table
    }
}

impl DerefMut for GrowingTable<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Table {
        self.table
    }
}

impl Drop for GrowingTable<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.table.has_moved {
            self.map.enter(self.id, self.table);
        }
    }
}
