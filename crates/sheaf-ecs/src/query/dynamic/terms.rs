//! A query that is put together at run time, and the tables that it can match.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::pattern::Pattern;
use crate::base::error::{Error, Result};
use crate::base::memory::Tick;
use crate::query::ticks::TickKind;
use crate::storage::component::{ComponentId, ComponentIndex};
use crate::storage::{MatchingTables, Storage, Table};

/// Says by component id which entities are wanted. Run it with
/// [`World::select`](crate::World::select).
///
/// Build it here or with [`World::parse_query`](crate::World::parse_query), and keep it: it
/// remembers its matching tables. Entities come in the order of typed queries, and those with
/// [`Disabled`](crate::Disabled) are skipped unless it is mentioned.
#[derive(Default)]
#[must_use]
pub struct DynamicQuery {
    pub(super) terms: Arc<Terms>,
    pub(super) since: Option<Tick>,
    pub(super) work_limit: Option<u64>,
    known: Mutex<KnownTables>,
}

/// The conditions of a run-time query, apart from the moment that changes are compared with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Terms {
    /// The components that every match has, among them those that `ticks` tests.
    pub(super) all: Vec<ComponentId>,
    any: Vec<Vec<ComponentId>>,
    pub(super) not: Vec<ComponentId>,
    optional: Vec<ComponentId>,
    pub(super) ticks: Vec<(ComponentId, TickKind)>,
    pub(crate) pattern: Option<Arc<Pattern>>,
}

/// The matching tables in the storage that the query last ran on.
#[derive(Default)]
struct KnownTables {
    storage: Option<u64>,
    tables: Arc<MatchingTables>,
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
        self.all([component]).edit(|terms| terms.ticks.push((component, TickKind::Added)))
    }

    /// As [`added`](Self::added), and also keeps those whose value was set or borrowed mutably.
    pub fn changed(self, component: ComponentId) -> Self {
        self.all([component]).edit(|terms| terms.ticks.push((component, TickKind::Changed)))
    }

    /// Sets the moment that `added` and `changed` compare with, from
    /// [`World::tick`](crate::World::tick). Without it they pass every entity that has the component,
    /// or in a [`DynamicSystem`](crate::runtime::DynamicSystem) what has changed since that last ran.
    pub fn since(mut self, tick: Tick) -> Self {
        self.set_since(tick);
        self
    }

    /// As [`since`](Self::since), for a query that is kept.
    pub fn set_since(&mut self, tick: Tick) {
        self.since = Some(tick);
    }

    /// Sets how many steps a run may spend on links, comparisons and variables before it fails.
    ///
    /// The default is 4,194,304, and 64 for each of the world's entities and links.
    pub fn work_limit(mut self, steps: u64) -> Self {
        self.work_limit = Some(steps);
        self
    }

    pub(crate) fn matching(self, pattern: Pattern) -> Self {
        self.edit(|terms| terms.pattern = Some(Arc::new(pattern)))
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
    pub(super) fn tables(&self, storage: &Storage) -> Result<Arc<MatchingTables>> {
        let in_pattern = self.terms.pattern.iter().flat_map(|pattern| &pattern.components);
        for component in self.terms.mentioned().chain(in_pattern.copied()) {
            storage.components.resolve(component)?;
        }
        for (component, _) in &self.terms.ticks {
            let info = storage.components.info(component.index());
            if !info.tracked {
                return Err(Error::NotTracked { component: info.type_name() });
            }
        }
        let known = &mut *self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if known.storage.replace(storage.serial) != Some(storage.serial) {
            known.tables = Arc::default();
        }
        let admits = |storage: &Storage, table: &Table| self.terms.admits(storage, table);
        Arc::make_mut(&mut known.tables).update(storage, admits);
        Ok(known.tables.clone())
    }
}

impl Terms {
    /// The components whose columns may be borrowed.
    pub(super) fn lent(&self) -> impl Iterator<Item = ComponentId> {
        self.all.iter().chain(self.any.iter().flatten()).chain(&self.optional).copied()
    }

    /// The components whose values or ticks decide a match.
    pub(super) fn read(&self) -> impl Iterator<Item = ComponentId> {
        let in_pattern = self.pattern.iter().flat_map(|pattern| &pattern.read).copied();
        self.ticks.iter().map(|(component, _)| *component).chain(in_pattern)
    }

    /// The first component whose ticks are tested.
    pub(crate) fn first_timed(&self) -> Option<ComponentId> {
        self.ticks.first().map(|(component, _)| *component)
    }

    /// Whether an entity that `has` those components passes, ticks aside.
    pub(crate) fn matches(&self, has: &dyn Fn(ComponentIndex) -> bool) -> bool {
        let has = |component: &ComponentId| has(component.index());
        self.needed_groups().all(|group| group.iter().any(has)) && !self.not.iter().any(has)
    }

    pub(crate) fn mentioned(&self) -> impl Iterator<Item = ComponentId> {
        self.lent().chain(self.not.iter().copied())
    }

    /// The components whose presence can decide a match.
    pub(super) fn tested(&self) -> impl Iterator<Item = ComponentId> {
        self.needed_groups().flatten().chain(&self.not).copied()
    }

    /// A match has at least one component of each of these groups.
    pub(super) fn needed_groups(&self) -> impl Iterator<Item = &[ComponentId]> {
        self.all.chunks(1).chain(self.any.iter().map(Vec::as_slice))
    }

    /// Whether any row of `table` can match.
    fn admits(&self, storage: &Storage, table: &Table) -> bool {
        let may_have = |component: &ComponentId| {
            table.has(component.index()) || storage.components.info(component.index()).is_sparse()
        };
        let is_disabled = |component: ComponentId| component.index() == ComponentIndex::DISABLED;
        self.needed_groups().all(|group| group.iter().any(may_have))
            && !self.not.iter().any(|component| table.has(component.index()))
            && (!table.is_disabled() || self.mentioned().any(is_disabled))
    }
}

impl Clone for DynamicQuery {
    fn clone(&self) -> Self {
        Self { terms: self.terms.clone(), known: Mutex::default(), ..*self }
    }
}

impl fmt::Debug for DynamicQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DynamicQuery").field(&self.terms).field(&self.since).finish()
    }
}
