//! The part of the systems' memory that is the simulation's state, for checksums and saves.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::SystemMemory;
use super::abilities::{Describe, Erased, KnownAbilities};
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

    fn contents(&self, _: &KnownAbilities) -> StateView<'_> {
        StateView::new(self.origin.clone(), self.origin.kept_schema(), vec![&*self.value])
    }
}

/// The values of a local or of a queue that are part of the state, and a queue's readers.
pub(crate) struct StateView<'w> {
    origin: Origin,
    kept_schema: Option<&'w Schema>,
    pub(super) values: Vec<&'w dyn Any>,
    /// This and `readers` mean what they do in a [`LogState`].
    pub(super) earlier: usize,
    pub(super) readers: Vec<(&'w str, usize, i64)>,
}

impl<'w> StateView<'w> {
    pub(super) fn new(
        origin: Origin,
        kept_schema: Option<&'w Schema>,
        values: Vec<&'w dyn Any>,
    ) -> Self {
        Self { origin, kept_schema, values, earlier: 0, readers: Vec::new() }
    }

    /// `None` if the type is transient. `kind` is what to call it if it is not `Data`.
    fn state(self, kind: TypeKind) -> Result<Option<LogState<'w>>> {
        let Self { origin, kept_schema, values, earlier, readers } = self;
        if origin.is_transient() {
            return Ok(None);
        }
        let name = origin.describe().name().to_owned();
        let fns = if let Origin::Rust(kind) = origin { kind.data() } else { None };
        let schema = fns.map(|fns| fns.schema()).or(kept_schema);
        let schema = schema.ok_or_else(|| kind.unsavable(&name))?;
        let hold = |value: &'w dyn Any| match fns {
            Some(fns) => Some(Held::Rust(fns, value)),
            None => value.downcast_ref::<Value>().map(|value| Held::Kept(schema, value)),
        };
        let items = values.into_iter().filter_map(hold).collect();
        Ok(Some(LogState { name, schema, items, earlier, readers }))
    }
}

/// What the systems of a save remember.
#[cfg(feature = "save")]
#[derive(Default)]
pub(crate) struct LoadedMemory {
    pub(crate) systems: Vec<super::SavedSystem>,
    pub(crate) logs: super::event::SavedLogs,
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
        let systems = self.system_states()?;
        let events = self.event_states()?;
        let mut removals = self.logs.removal_states(&storage.components);
        removals.retain(|log| selection.choice.has_named(TypeKind::Component, &log.name));
        removals.cold_sort_by(|a, b| a.name.cmp(&b.name));
        check_distinct_names(TypeKind::Event, events.iter().map(|log| &*log.name))?;
        check_distinct_names(TypeKind::Component, removals.iter().map(|log| &*log.name))?;
        Ok(Box::new(MemorySection { systems, events, removals }))
    }

    #[cfg(feature = "save")]
    fn install(&mut self, LoadedMemory { systems, logs }: LoadedMemory, storage: &mut Storage) {
        let mut old = self.replace(systems);
        old.append(&mut self.logs.replace(logs, &self.catalogue));
        old.into_iter().for_each(|value| storage.displaced.push(value));
    }
}

impl SystemMemory {
    /// The systems that remember anything, by name.
    fn system_states(&self) -> Result<Vec<SystemState<'_>>> {
        let mut all = Vec::new();
        for (identity, memory) in self.iter().filter(|(one, _)| !one.presentation) {
            let mut locals = Vec::new();
            for local in &memory.locals {
                let state = local.contents(&self.catalogue).state(TypeKind::Local)?;
                locals.push(state.map(|one| Item { name: one.name, value: one.items[0] }));
            }
            locals.truncate(locals.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
            let last_run = memory.last_look();
            if last_run.is_some() || !locals.is_empty() {
                all.push(SystemState { name: &identity.name, last_run, locals });
            }
        }
        all.cold_sort_by_key(|system| system.name);
        Ok(all)
    }

    /// The queues that have events or readers, by name.
    fn event_states(&self) -> Result<Vec<LogState<'_>>> {
        let mut all = Vec::new();
        for queue in self.logs.queues() {
            let contents = queue.contents(&self.catalogue);
            if !(contents.values.is_empty() && contents.readers.is_empty()) {
                all.extend(contents.state(TypeKind::Event)?);
            }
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
