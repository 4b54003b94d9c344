//! Supplying the required components that a snapshot or a save does not hold, such as transient ones.

use std::any::TypeId;

use super::bundle::{EdgeId, OwnedRow, Signature};
use super::component::{ComponentIndex, ComponentInfo, ComponentType, Factory, Requirements};
use super::table::history::TableKey;
use super::{RestorePlan, SparseSet, Storage};
use crate::base::entity::{Entity, Realm, TableId};
use crate::base::memory::{Arrays, Page};
use crate::base::sort::ColdSort;

type IsWanted<'a> = &'a dyn Fn(&[ComponentIndex], &ComponentInfo) -> bool;

impl ComponentInfo {
    /// Whether it is part of the state, and requires a transient component, directly or not.
    #[inline]
    fn needs_transient(&self) -> bool {
        let search = || !self.transient && reaches_transient(self.requirements.clone());
        !self.requirements.is_empty() && *self.needs_transient.get_or_init(search)
    }
}

fn reaches_transient(mut pending: Vec<Factory>) -> bool {
    let mut seen = Vec::<TypeId>::new();
    while let Some(factory) = pending.pop() {
        match factory.kind() {
            ComponentType::Defined(defined) if defined.options.transient => return true,
            ComponentType::Rust(descriptor) if descriptor.transient => return true,
            ComponentType::Rust(descriptor) if !seen.contains(&descriptor.type_id) => {
                seen.push(descriptor.type_id);
                let mut further = Requirements::default();
                (descriptor.requirements)(&mut further);
                pending.append(&mut further.0);
            }
            _ => {}
        }
    }
    false
}

impl Storage {
    /// Lists in the plan each entity that the restore is about to give a component which needs a
    /// transient one. An entity that has the component already may have had the other removed.
    pub(super) fn list_unsupplied(&self, plan: &mut RestorePlan, arrays: &Arrays) {
        plan.unsupplied.clear();
        for (key, image, pages) in &plan.tables {
            let table = match *key {
                TableKey::Table(id) => Some(&self.tables[id]),
                TableKey::Set(component) => {
                    self.sparse.get(component, Realm::Simulated).map(SparseSet::table)
                }
            };
            let infos = table.into_iter().flat_map(|table| table.components());
            for info in infos.filter(|info| info.needs_transient()) {
                let copies = plan.pages[pages.clone()].iter().take_while(|copy| copy.lane == 0);
                let new_pages = copies.filter_map(|copy| arrays.pages(image.0).get(copy.page));
                let entities = new_pages.flat_map(|page| Page::items::<Entity>(page)).copied();
                let has = |entity| {
                    self.entities.find(entity).is_some_and(|at| self.has(entity, at, info.index()))
                };
                plan.unsupplied.extend(entities.filter(|entity| !has(*entity)));
            }
        }
    }

    /// Gives every entity the transient components that it requires and lacks.
    #[cfg(feature = "save")]
    pub(crate) fn supply_all_transients(&mut self) {
        let tables = self.occupied_tables(Realm::Simulated).map(|(_, table)| table);
        let tables = tables.chain(self.sparse.iter(Realm::Simulated).map(SparseSet::table));
        let tables = tables.filter(|table| table.components().any(|info| info.needs_transient()));
        let entities: Vec<_> = tables.flat_map(|table| table.entities()).copied().collect();
        self.supply_transients(&entities);
    }

    /// Gives the entities the transient components that they require and lack. It runs factories,
    /// but no observer.
    pub(crate) fn supply_transients(&mut self, entities: &[Entity]) {
        self.supply_required(entities, ComponentInfo::needs_transient, &|_, wanted| {
            wanted.transient
        });
    }

    /// As [`supply_transients`](Self::supply_transients), for what `is_wanted` by an entity of those
    /// components. Of the sparse ones, only those that `may_require` count.
    pub(crate) fn supply_required(
        &mut self,
        entities: &[Entity],
        may_require: fn(&ComponentInfo) -> bool,
        is_wanted: IsWanted<'_>,
    ) {
        let mut latest: Option<(TableId, Vec<ComponentIndex>, EdgeId)> = None;
        let mut sparse = Vec::new();
        for &entity in entities {
            let Some(location) = self.entities.find(entity) else { continue };
            let sets = self.sparse.iter(Realm::Simulated).filter(|set| may_require(set.info()));
            sparse.clear();
            sparse.extend(sets.filter(|set| set.contains(entity)).map(|set| set.info().index()));
            latest.take_if(|(table, same, _)| (*table, &*same) != (location.table, &sparse));
            let (_, _, edge) = *latest.get_or_insert_with(|| {
                (
                    location.table,
                    sparse.clone(),
                    self.supplying_edge(location.table, &sparse, is_wanted),
                )
            });
            _ = self.edit(entity, OwnedRow::default().moved(edge, 0));
        }
    }

    fn supplying_edge(
        &mut self,
        table: TableId,
        sparse: &[ComponentIndex],
        is_wanted: IsWanted<'_>,
    ) -> EdgeId {
        let own = self.tables[table.index()].components().map(|info| info.index());
        let mut given: Vec<_> = own.chain(sparse.iter().copied()).collect();
        // The order decides between two requirements, so it must not follow registration.
        given.cold_sort_by_key(|component| self.components.info(*component).rank);
        let whole = Signature { given, ..Signature::default() };
        let mut supplied = whole.requirements(&mut self.components);
        supplied.retain(|(component, _)| is_wanted(&whole.given, self.components.info(*component)));
        self.find_edge(table, &Signature { supplied, expanded: true, ..Signature::default() })
    }
}
