//! What a world remembers of each system that ran on it, under the system's stable name.

mod history;
#[cfg(feature = "save")]
mod loading;

use std::any::{Any, TypeId};
use std::sync::{Arc, Weak};

use hashbrown::HashMap;

#[cfg(feature = "save")]
pub(crate) use loading::SavedSystem;

use super::abilities::KnownAbilities;
use super::callable::Prepare;
use super::event::Logs;
use super::param::{Locals, Setup};
use crate::base::memory::{LendingCell, Tick, TypeMap};
use crate::base::serial::next_serial;
use crate::world::World;

/// What a world keeps for its systems: a record of each, and the events and removals that they read.
#[derive(Default)]
pub(crate) struct SystemMemory {
    /// The positions of the records never change, and order nothing.
    pub(super) records: Vec<SystemRecord>,
    positions: HashMap<SystemName, usize>,
    /// For each type given to `World::run`, its record and whether it runs alone.
    pub(super) once: TypeMap<Option<(usize, bool)>>,
    /// A serial number, or 0 before it is first asked for. A schedule that finds the epoch that it
    /// last saw knows that its systems' records are in place and prepared.
    pub(super) epoch: u64,
    pub(crate) catalogue: KnownAbilities,
    pub(crate) logs: Logs,
}

/// What a system is called in a world.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct SystemName {
    pub(crate) name: Arc<str>,
    /// Whether its memory is outside the world's state. Such names are counted apart from the
    /// others, so that a peer that draws agrees with one that does not.
    pub(crate) presentation: bool,
}

pub(super) struct SystemRecord {
    identity: SystemName,
    /// Closures of one function share a name, so the name alone does not say whose record it is.
    /// `None` for a record from a save, which any system of its name can take.
    system: Option<TypeId>,
    /// The schedule's entry that uses the record. Once that is gone, another can take over.
    owner: Weak<()>,
    pub(super) memory: LendingCell<Memory>,
}

#[derive(Default)]
pub(super) struct Memory {
    pub(super) last_run: Tick,
    /// Whether `last_run` can affect what the system does.
    pub(super) looks_for_changes: bool,
    pub(super) locals: Locals,
    /// The parameters' states. Unlike the rest, they are no part of the world's state.
    pub(super) cache: Option<Box<dyn Any + Send + Sync>>,
    /// Set in what stands in for the memory of a system that runs alone: the epoch when it began.
    pub(super) lent: Option<u64>,
    /// Whether the restore that is under way has dealt with it.
    pub(super) is_restored: bool,
}

impl SystemMemory {
    pub(super) fn epoch(&mut self) -> u64 {
        if self.epoch == 0 {
            self.epoch = next_serial();
        }
        self.epoch
    }

    /// The record of `owner`, a system of type `system`. Without one it takes over an abandoned
    /// record of its name and type, or else gets a new one, whose name may need a number.
    pub(super) fn claim(&mut self, wanted: &SystemName, system: TypeId, owner: &Arc<()>) -> usize {
        let mut identity = wanted.clone();
        let mut abandoned = None;
        let mut count = 1;
        while let Some(&position) = self.positions.get(&identity) {
            let record = &self.records[position];
            if record.owner.as_ptr() == Arc::as_ptr(owner) {
                return position;
            }
            if record.system.is_none_or(|own| own == system) && record.owner.strong_count() == 0 {
                abandoned = abandoned.or(Some(position));
            }
            count += 1;
            identity.name = format!("{}@{count}", wanted.name).into();
        }
        let position = abandoned.unwrap_or_else(|| self.find_or_add(identity, None));
        self.records[position].system = Some(system);
        self.records[position].owner = Arc::downgrade(owner);
        position
    }

    /// The position of the record of that name. A new one is for `system`, and has no owner.
    fn find_or_add(&mut self, identity: SystemName, system: Option<TypeId>) -> usize {
        *self.positions.entry(identity).or_insert_with_key(|identity| {
            let identity = identity.clone();
            self.records.push(SystemRecord {
                identity,
                system,
                owner: Weak::new(),
                memory: <_>::default(),
            });
            self.records.len() - 1
        })
    }

    pub(super) fn identity(&self, record: usize) -> &SystemName {
        &self.records[record].identity
    }

    pub(super) fn memory_mut(&mut self, record: usize) -> &mut Memory {
        self.records[record].memory.get_mut()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&SystemName, &Memory)> {
        self.records.iter().map(|record| (&record.identity, record.memory.get()))
    }
}

impl World {
    /// Makes the parameters' states of `record`, unless it has them.
    pub(super) fn prepare_system(&mut self, record: usize, prepare: Prepare) {
        let memory = self.guard().systems_mut().memory_mut(record);
        if memory.cache.is_none() {
            memory.lent = None;
            let cache = prepare(&mut Setup { world: self, record, locals: 0, readers: 0 });
            self.guard().systems_mut().memory_mut(record).cache = Some(cache);
        }
    }
}

impl Memory {
    /// When the system last looked for changes, if it ever did.
    pub(super) fn last_look(&self) -> Option<Tick> {
        (self.looks_for_changes && self.last_run != Tick::START).then_some(self.last_run)
    }
}
