//! The part of the systems' memory that is the simulation's state, for checksums and saves.

use std::any::{Any, TypeId};
use std::sync::Arc;

use hashbrown::HashSet;

use super::SystemMemory;
use super::abilities::{Describe, Erased, KnownAbilities};
use super::memory::{Provenance, SystemName};
use super::section::{LogState, MemorySection, SystemState};
use crate::base::error::{Result, TypeKind};
use crate::base::memory::Element;
use crate::base::schema::{Schema, Value};
use crate::base::sort::ColdSort;
use crate::storage::Storage;
use crate::storage::canonical::{Held, Item, Selection, check_distinct_names};
use crate::storage::component::Abilities;
use crate::storage::part::{Saved, Section};
use crate::storage::resource::Boxed;

/// The type of a local or of a queue's events.
#[derive(Clone)]
pub(crate) enum Origin {
    Rust(Erased),
    /// The program does not have it, so its values are [`Value`]s.
    #[cfg_attr(not(feature = "save"), expect(dead_code))]
    Kept(Arc<str>, Schema),
}

impl Origin {
    pub(super) fn is<T: 'static>(&self) -> bool {
        matches!(self, Self::Rust(kind) if kind.subject() == TypeId::of::<T>())
    }

    pub(super) fn is_transient(&self) -> bool {
        matches!(self, Self::Rust(kind) if kind.is_transient())
    }

    /// `None` unless its values can be cloned.
    pub(super) fn element(&self) -> Option<Element> {
        match self {
            Self::Rust(kind) => kind.element(),
            Self::Kept(..) => Some(Element::cloned(Value::clone)),
        }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Rust(a), Self::Rust(b)) => a.subject() == b.subject(),
            (Self::Kept(a, _), Self::Kept(b, _)) => a == b,
            _ => false,
        }
    }

    pub(super) fn kept_schema(&self) -> Option<&Schema> {
        if let Self::Kept(_, schema) = self { Some(schema) } else { None }
    }

    /// `None` unless the type is `Data`. `kept` is [`kept_schema`](Self::kept_schema), borrowed from
    /// the world.
    fn schema<'w>(&self, kept: Option<&'w Schema>) -> Option<&'w Schema> {
        match self {
            Self::Rust(kind) => kind.data().map(|fns| fns.schema()),
            Self::Kept(..) => kept,
        }
    }

    /// One of its values as data, with `kept` and `None` as for [`schema`](Self::schema).
    pub(super) fn hold<'w>(
        &self,
        kept: Option<&'w Schema>,
        value: &'w dyn Any,
    ) -> Option<Held<'w>> {
        match self {
            Self::Rust(kind) => Some(Held::Rust(kind.data()?, value)),
            Self::Kept(..) => Some(Held::Kept(kept?, value.downcast_ref()?)),
        }
    }
}

/// Holds the place of a local that will start from its default.
pub(super) struct Vacant;

pub(super) fn vacancy() -> Box<dyn Describe> {
    let origin =
        Origin::Rust(const { &Abilities::<Vacant> { transient: true, ..Abilities::NONE } });
    Box::new(LoadedLocal { origin, value: Box::new(Vacant) })
}

/// A local's value from a save, until its system is prepared and takes it over.
pub(crate) struct LoadedLocal {
    pub(crate) origin: Origin,
    pub(crate) value: Boxed,
}

impl Describe for LoadedLocal {
    fn origin(&self, _: &KnownAbilities) -> Origin {
        self.origin.clone()
    }

    fn value(&mut self) -> Option<&mut dyn Any> {
        Some(&mut *self.value)
    }

    fn local(&self) -> Option<&dyn Any> {
        Some(&*self.value)
    }

    fn kept_schema(&self) -> Option<&Schema> {
        self.origin.kept_schema()
    }
}

/// What the systems of a save remember.
#[cfg(feature = "save")]
#[derive(Default)]
pub(crate) struct LoadedMemory {
    pub(crate) systems: Vec<super::SavedSystem>,
    pub(crate) logs: super::event::SavedLogs,
    pub(crate) seen_resources: crate::storage::resource::SeenResources,
}

impl Saved for SystemMemory {
    #[cfg(feature = "save")]
    type Loaded = LoadedMemory;

    fn section<'w>(
        &'w self,
        storage: &'w Storage,
        selection: &Selection,
    ) -> Result<Box<dyn Section + 'w>> {
        if selection.only.is_some() {
            return Ok(Box::new(()));
        }
        if !selection.is_for_peers {
            self.check_told_apart()?;
        }
        let systems = self.system_states(selection.is_for_peers)?;
        let mut events = self.event_states(selection.is_for_peers)?;
        let mut removals = self.logs.removal_states(&storage.components);
        removals.retain(|log| selection.choice.has_named(TypeKind::Component, &log.name));
        removals.cold_sort_by(|a, b| a.name.cmp(&b.name));
        for LogState { positions, .. } in events.iter_mut().chain(&mut removals) {
            if selection.is_for_peers {
                // A system that is merely late on a peer that has just loaded is present on the others.
                positions.absences.clear();
            }
            for (absence, (name, ..)) in positions.absences.iter_mut().zip(&positions.readers) {
                let name = SystemName { name: (*name).into(), is_state: true };
                *absence = self.records.absence_of(&name, *absence);
            }
        }
        check_distinct_names(TypeKind::Event, events.iter().map(|log| &*log.name))?;
        check_distinct_names(TypeKind::Component, removals.iter().map(|log| &*log.name))?;
        Ok(Box::new(MemorySection { systems, events, removals }))
    }

    #[cfg(feature = "save")]
    fn install(&mut self, LoadedMemory { systems, logs, .. }: LoadedMemory, storage: &mut Storage) {
        self.replace(systems).into_iter().for_each(|value| storage.displaced.push(value));
        self.logs.replace(logs, &self.catalogue, &mut storage.displaced);
    }
}

impl SystemMemory {
    /// The systems that remember anything, by name. Peers need not agree on their provenance, which
    /// depends on the name of the crate and on the compiler.
    fn system_states(&self, for_peers: bool) -> Result<Vec<SystemState<'_>>> {
        let reading: HashSet<_> = self.logs.reading_systems().filter(|_| !for_peers).collect();
        let mut all = Vec::new();
        for record in self.records.iter().filter(|record| record.identity.is_state) {
            let memory = record.memory.get();
            let mut locals = Vec::new();
            for local in &memory.locals {
                locals.push(self.local_state(&**local)?);
            }
            locals.truncate(locals.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
            let name = &*record.identity.name;
            let last_run = memory.last_look();
            let provenance = record.provenance.as_deref().filter(|_| !for_peers);
            let is_known_reader = provenance.is_some() && reading.contains(name);
            // The world lists a start-up system by its name, which must not pass to a namesake.
            let is_start_up = provenance.is_some_and(|one| one.place == Provenance::START_UP);
            if last_run.is_some() || !locals.is_empty() || is_known_reader || is_start_up {
                all.push(SystemState { name, provenance, last_run, locals });
            }
        }
        all.cold_sort_by_key(|system| system.name);
        Ok(all)
    }

    /// `None` if it is transient.
    fn local_state<'w>(&self, local: &'w dyn Describe) -> Result<Option<Item<'w>>> {
        let origin = local.origin(&self.catalogue);
        if origin.is_transient() {
            return Ok(None);
        }
        let name = origin.describe().name().to_owned();
        let value = local.local().and_then(|value| origin.hold(local.kept_schema(), value));
        let value = value.ok_or_else(|| TypeKind::Local.unsavable(&name))?;
        Ok(Some(Item { name, value }))
    }

    /// The queues that have events or readers, by name.
    fn event_states(&self, for_peers: bool) -> Result<Vec<LogState<'_>>> {
        let mut all = Vec::new();
        for queue in self.logs.queues() {
            let progress = queue.progress();
            let start = progress.start_of_state(for_peers);
            let origin = queue.origin(&self.catalogue);
            let is_unused = start == queue.end() && progress.slowest_reader().is_none();
            if is_unused || origin.is_transient() {
                continue;
            }
            let name = origin.describe().name().to_owned();
            let kept = queue.kept_schema();
            let schema = match origin.schema(kept) {
                Some(schema) => schema,
                None if !progress.is_needed(queue.end()) => continue,
                None => return Err(TypeKind::Event.unsavable(&name)),
            };
            let items = queue.events(start).into_iter().filter_map(|one| origin.hold(kept, one));
            let positions = progress.positions(start);
            all.push(LogState { name, schema, items: items.collect(), positions });
        }
        all.cold_sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    /// The types of events and locals that the world was told of or has used.
    #[cfg(feature = "save")]
    pub(crate) fn system_kinds(&self) -> Vec<Erased> {
        let catalogue = &self.catalogue;
        let locals = self.iter().flat_map(|(_, memory)| &memory.locals).map(|one| &**one);
        let used = locals.chain(self.logs.queues().map(|queue| queue as &dyn Describe));
        let used = used.filter_map(|one| match one.origin(catalogue) {
            Origin::Rust(kind) => Some(kind),
            Origin::Kept(..) => None,
        });
        let used = used.filter(|kind| kind.subject() != TypeId::of::<Vacant>());
        catalogue.told().chain(used).collect()
    }
}
