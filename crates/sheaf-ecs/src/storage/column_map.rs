//! Where each component's column is in every table, for lookups that have only a table's id.

use std::sync::atomic::AtomicPtr;

use super::{Lane, Table};
use crate::base::entity::TableId;
use crate::storage::component::ComponentIndex;

/// The first lane of each column, indexed by component and then by table.
///
/// The lane is null if the table lacks the column or holds disabled entities. Only the Rust types
/// that have lanes are listed, so that a file of many run-time components cannot make the lists
/// large. The pointers are atomic only so that threads can share the map; `&mut self` writes them.
#[derive(Default)]
pub(crate) struct ColumnMap {
    /// Each list is empty, or has an entry for every table.
    lists: Vec<Vec<AtomicPtr<Lane>>>,
    /// A null for every table, which stands in for the empty lists.
    nowhere: Vec<AtomicPtr<Lane>>,
}

impl ColumnMap {
    /// The list of `component`, which has an entry for every table.
    #[inline(always)]
    pub(crate) fn of(&self, component: ComponentIndex) -> *const *const Lane {
        let list = self.lists.get(component.get()).filter(|list| !list.is_empty());
        list.unwrap_or(&self.nowhere).as_ptr().cast()
    }

    /// Lists the next table, or one that takes the place of another with the same components.
    pub(super) fn enter(&mut self, id: TableId, table: &Table) {
        if id.index() == self.nowhere.len() {
            let started = self.lists.iter_mut().filter(|list| !list.is_empty());
            started.chain([&mut self.nowhere]).for_each(|list| list.push(AtomicPtr::default()));
        }
        let listed = table.components().filter(|info| !info.is_runtime() && info.lane_count() > 0);
        for component in listed.filter(|_| !table.is_disabled()).map(|info| info.index()) {
            let lane = table.column(component).expect("the table lists this component");
            self.lists.resize_with(self.lists.len().max(component.get() + 1), Vec::new);
            let list = &mut self.lists[component.get()];
            list.resize_with(self.nowhere.len(), AtomicPtr::default);
            list[id.index()] = AtomicPtr::new(lane.cast_mut());
        }
    }
}
