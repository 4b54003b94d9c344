//! A query that is put together at run time, and the tables that it can match.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::entity::TableId;
use crate::base::error::{Error, Result};
use crate::base::memory::Tick;
use crate::base::sort::ColdSort;
use crate::storage::component::{ComponentId, ComponentIndex};
use crate::storage::{Storage, Table};

/// Says by component id which entities are wanted. Run it with [`World::select`](crate::World::select).
///
/// Build it here or with [`World::parse_query`](crate::World::parse_query), and keep it: it remembers its matching tables.
/// Entities come in the order of typed queries, and those with [`Disabled`](crate::Disabled) are
/// skipped unless it is mentioned.
#[derive(Default)]
#[must_use]
pub struct DynamicQuery {
    pub(super) terms: Arc<Terms>,
    pub(super) since: Tick,
    known: Mutex<Known>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Terms {
    /// Includes those that `ticks` tests.
    pub(super) all: Vec<ComponentId>,
    pub(super) any: Vec<Vec<ComponentId>>,
    pub(super) not: Vec<ComponentId>,
    pub(super) optional: Vec<ComponentId>,
    pub(super) ticks: Vec<(ComponentId, Since)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Since {
    Added,
    Changed,
}

/// The tables that the terms admit, among the first `tested` of one storage, in query order.
#[derive(Default)]
struct Known {
    storage: Option<u64>,
    tested: usize,
    tables: Arc<Vec<TableId>>,
}

impl DynamicQuery {
    /// A query that matches every entity.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the entities that have all of these.
    pub fn all(self, components: impl IntoIterator<Item = ComponentId>) -> Self {
        self.edit(|terms| terms.all.extend(components))
    }

    /// Keeps the entities that have at least one of these. Each call is a condition of its own.
    pub fn any(self, components: impl IntoIterator<Item = ComponentId>) -> Self {
        self.edit(|terms| terms.any.push(components.into_iter().collect()))
    }

    /// Keeps the entities that have none of these.
    pub fn not(self, components: impl IntoIterator<Item = ComponentId>) -> Self {
        self.edit(|terms| terms.not.extend(components))
    }

    /// Makes the columns of these available where they are present. It leaves no entity out.
    pub fn optional(self, components: impl IntoIterator<Item = ComponentId>) -> Self {
        self.edit(|terms| terms.optional.extend(components))
    }

    /// Keeps the entities that gained the tracked component after [`since`](Self::since).
    pub fn added(self, component: ComponentId) -> Self {
        self.all([component]).edit(|terms| terms.ticks.push((component, Since::Added)))
    }

    /// As [`added`](Self::added), and also keeps those whose value was set or borrowed mutably.
    pub fn changed(self, component: ComponentId) -> Self {
        self.all([component]).edit(|terms| terms.ticks.push((component, Since::Changed)))
    }

    /// Sets the moment that `added` and `changed` compare with, from [`World::tick`](crate::World::tick). Without it
    /// they pass every entity that has the component.
    pub fn since(mut self, tick: Tick) -> Self {
        self.set_since(tick);
        self
    }

    /// As [`since`](Self::since), for a query that is kept.
    pub fn set_since(&mut self, tick: Tick) {
        self.since = tick;
    }

    /// The components that a match has or may have. One may be listed more than once.
    pub fn components(&self) -> impl Iterator<Item = ComponentId> {
        self.terms.lent()
    }

    pub(crate) fn terms(&self) -> &Arc<Terms> {
        &self.terms
    }

    fn edit(mut self, change: impl FnOnce(&mut Terms)) -> Self {
        change(Arc::make_mut(&mut self.terms));
        Self { known: Mutex::default(), ..self }
    }

    /// Checks the terms against `storage`, and gives the tables whose rows can match, in order.
    pub(super) fn tables(&self, storage: &Storage) -> Result<Arc<Vec<TableId>>> {
        for component in self.terms.mentioned() {
            storage.components.resolve(component)?;
        }
        for (component, _) in &self.terms.ticks {
            let info = storage.components.info(component.index());
            if !info.tracked {
                return Err(Error::NotTracked { component: info.type_name() });
            }
        }
        let known = &mut *self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if known.storage != Some(storage.serial) || known.tested > storage.tables.len() {
            *known = Known { storage: Some(storage.serial), ..Known::default() };
        }
        if known.tested < storage.tables.len() {
            let new = known.tested..storage.tables.len();
            let admitted = new.filter(|id| self.terms.admits(storage, &storage.tables[*id]));
            let tables = Arc::make_mut(&mut known.tables);
            tables.extend(admitted.map(|id| TableId(id as u32)));
            tables.cold_sort_by_key(|table| storage.rank(*table));
            known.tested = storage.tables.len();
        }
        Ok(known.tables.clone())
    }
}

impl Terms {
    /// The components whose columns may be borrowed.
    pub(super) fn lent(&self) -> impl Iterator<Item = ComponentId> {
        self.all.iter().chain(self.any.iter().flatten()).chain(&self.optional).copied()
    }

    /// The first component whose ticks are tested.
    pub(crate) fn first_timed(&self) -> Option<ComponentId> {
        self.ticks.first().map(|(component, _)| *component)
    }

    /// Whether an entity that `has` those components passes, ticks aside.
    pub(crate) fn matches(&self, has: &dyn Fn(ComponentIndex) -> bool) -> bool {
        let has = |component: &ComponentId| has(component.index());
        self.all.iter().all(has)
            && self.any.iter().all(|group| group.iter().any(has))
            && !self.not.iter().any(has)
    }

    pub(crate) fn mentioned(&self) -> impl Iterator<Item = ComponentId> {
        self.lent().chain(self.not.iter().copied())
    }

    fn admits(&self, storage: &Storage, table: &Table) -> bool {
        let may_have = |component: &ComponentId| {
            table.has(component.index()) || storage.components.info(component.index()).is_sparse()
        };
        let is_disabled = |component: ComponentId| component.index() == ComponentIndex::DISABLED;
        self.all.iter().all(may_have)
            && self.any.iter().all(|group| group.iter().any(may_have))
            && !self.not.iter().any(|component| table.has(component.index()))
            && (!table.is_disabled() || self.mentioned().any(is_disabled))
    }
}

impl Clone for DynamicQuery {
    fn clone(&self) -> Self {
        Self { terms: self.terms.clone(), since: self.since, known: Mutex::default() }
    }
}

impl fmt::Debug for DynamicQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DynamicQuery").field(&self.terms).field(&self.since).finish()
    }
}
