//! Looking at how a world stores its entities.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use super::World;
use crate::base::entity::{Entity, Realm, TableId};
use crate::base::error::Result;
use crate::base::sort::ColdSort;
use crate::storage::Table;
use crate::storage::component::{Component, ComponentIndex, ComponentInfo};

impl World {
    /// The components of `entity`, sorted by name. Its archetypes are in
    /// [`archetypes_of`](Self::archetypes_of).
    pub fn components_of(&self, entity: impl Into<Entity>) -> Result<Vec<&ComponentInfo>> {
        let (entity, location) = self.locate(entity.into())?;
        Ok(by_name(self.storage.components_of(entity, location).filter(|info| !is_hidden(info))))
    }

    /// Every component that the world knows, sorted by name.
    pub fn component_types(&self) -> impl ExactSizeIterator<Item = &ComponentInfo> {
        by_name(self.storage.components.infos().filter(|info| !is_hidden(info))).into_iter()
    }

    /// What the world knows about `C`, if that has been registered or used.
    pub fn component_info_of<C: Component>(&self) -> Option<&ComponentInfo> {
        let index = self.storage.components.index_of(TypeId::of::<C>());
        (index != ComponentIndex::UNKNOWN).then(|| &**self.storage.components.info(index))
    }

    /// The component with this stable name, or failing that with this alias. O(1).
    ///
    /// Only components that have been registered or used are found; see
    /// [`register_all`](Self::register_all). It is an error if several share the name.
    pub fn component_named(&self, name: &str) -> Result<&ComponentInfo> {
        self.storage.components.named(name).map(|info| &**info)
    }

    /// Every table, empty or not, in the order that queries visit them.
    pub fn tables(&self) -> impl ExactSizeIterator<Item = TableInfo<'_>> {
        let mut ids: Vec<_> = (0..self.storage.tables.len() as u32).map(TableId).collect();
        let realms = self.storage.visibility.realms();
        ids.retain(|id| realms.contains(&self.storage.tables[id.index()].realm()));
        ids.cold_sort_by_key(|id| self.storage.rank(*id));
        ids.into_iter().map(|id| TableInfo(&self.storage.tables[id.index()]))
    }

    /// The values of each sparse component, as a table of that one component. The order of these
    /// tables and of their rows means nothing. Transient entities have tables of their own.
    pub fn sparse_tables(&self) -> impl ExactSizeIterator<Item = TableInfo<'_>> {
        let sparse = &self.storage.sparse;
        let transient = sparse.iter(Realm::Transient).filter(|set| !set.entities().is_empty());
        let transient = transient.filter(|_| self.storage.shows_transients());
        let sets = sparse.iter(Realm::Simulated).chain(transient);
        sets.map(|set| TableInfo(set.table())).collect::<Vec<_>>().into_iter()
    }
}

fn by_name<'w>(infos: impl Iterator<Item = &'w Arc<ComponentInfo>>) -> Vec<&'w ComponentInfo> {
    let mut infos: Vec<&ComponentInfo> = infos.map(|info| &**info).collect();
    infos.cold_sort_by_key(|info| (info.name(), info.rank));
    infos
}

/// A table: the entities that have the same components, sparse ones aside.
#[derive(Clone, Copy)]
pub struct TableInfo<'w>(&'w Table);

impl<'w> TableInfo<'w> {
    /// The table's components, sorted by name, with the hidden tags of its archetypes.
    pub fn components(&self) -> Vec<&'w ComponentInfo> {
        by_name(self.0.components())
    }

    /// The entity in each row.
    pub fn entities(&self) -> &'w [Entity] {
        self.0.entities()
    }

    /// How many entities it holds.
    pub fn rows(&self) -> usize {
        self.0.len()
    }

    /// How many rows make a chunk, the unit of change tracking and of parallel work. A later
    /// release may choose another number.
    pub fn rows_per_chunk(&self) -> usize {
        self.0.rows_per_chunk()
    }

    /// The bytes allocated for its rows, used or not. Heap memory that values own is not counted.
    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

impl fmt::Debug for TableInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.components().into_iter().map(ComponentInfo::name).collect();
        let mut table = f.debug_struct("TableInfo");
        table
            .field("components", &names)
            .field("rows", &self.rows())
            .field("bytes", &self.bytes())
            .finish()
    }
}

fn is_hidden(info: &ComponentInfo) -> bool {
    info.is_membership() || info.is_state_mark() || info.is_link_mark()
}
