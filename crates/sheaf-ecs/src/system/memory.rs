//! What a world remembers of each system that ran on it.

mod claims;
mod history;
#[cfg(feature = "save")]
mod loading;
mod locals;
mod records;
mod unclaimed;

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(super) use claims::Claimant;
#[cfg(feature = "save")]
pub(crate) use loading::SavedSystem;
pub(super) use locals::LocalType;
pub(super) use records::{ASKER, ONE_OFF, Presence, SystemKey, SystemRecord, SystemRecords};
pub(crate) use records::{Provenance, SystemName};

use super::abilities::KnownAbilities;
use super::callable::Prepare;
use super::event::Logs;
use super::one_off::OneOff;
use super::param::{Locals, Setup};
use crate::base::memory::{Tick, TypeMap};
use crate::base::serial::next_serial;
use crate::world::World;

/// What a world keeps for its systems: a record of each, and the events and removals that they read.
#[derive(Default)]
pub(crate) struct SystemMemory {
    pub(super) records: SystemRecords,
    /// For each type that was given to `World::run`, what is kept for calls from outside the
    /// simulation, and for calls from one of its systems.
    pub(super) one_offs: TypeMap<[Option<Arc<OneOff>>; 2]>,
    /// A serial number, or 0 before it is first asked for. A schedule that finds the epoch that it
    /// last saw knows that its systems' records are in place and prepared.
    pub(super) epoch: u64,
    pub(crate) catalogue: KnownAbilities,
    pub(crate) logs: Logs,
    /// See [`World::dropped_locals`].
    dropped_locals: Vec<String>,
}

#[derive(Default)]
pub(super) struct Memory {
    pub(super) last_run: Tick,
    /// Whether `last_run` can affect what the system does.
    pub(super) looks_for_changes: bool,
    /// Whether the system has asked if a resource has changed, so that `last_run` affects it too.
    pub(super) asks: AtomicBool,
    pub(super) locals: Locals,
    /// The hash of the system's name, by which its streams of random numbers differ from others'.
    pub(super) key: u64,
    /// The parameters' states. Unlike the rest, they are no part of the world's state.
    pub(super) cache: Option<Box<dyn Any + Send + Sync>>,
    /// Set in what stands in for the memory of a system that runs alone: the epoch when it began.
    pub(super) lent: Option<u64>,
    /// Whether the restore that is under way has dealt with it.
    pub(super) is_restored: bool,
}

impl SystemMemory {
    #[inline]
    pub(super) fn epoch(&mut self) -> u64 {
        if self.epoch == 0 {
            self.epoch = next_serial();
        }
        self.epoch
    }

    pub(super) fn memory_mut(&mut self, record: usize) -> &mut Memory {
        self.records[record].memory.get_mut()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&SystemName, &Memory)> {
        self.records.iter().map(|record| (&record.identity, record.memory.get()))
    }
}

impl World {
    /// Makes the parameters' states of `record`, unless it has them. `locals` are its system's.
    #[inline]
    pub(super) fn prepare_system(&mut self, record: usize, locals: &[LocalType], prepare: Prepare) {
        if self.systems().records[record].memory.get().cache.is_none() {
            self.prepare_anew(record, locals, prepare);
        }
    }

    /// What an observer's parameters are prepared with. All observers share one record, which stays
    /// vacant and is no part of the state.
    #[cold]
    pub(super) fn setup_of_observer(&mut self, presenter: Option<&str>) -> Setup<'_> {
        let name = SystemName { name: "World::observe".into(), is_state: false };
        let record = self.guard_in_transaction().systems_mut().records.find_or_add(name);
        let presenter = presenter.map(Arc::from);
        Setup { world: self, record, serial: next_serial(), presenter, locals: 0, readers: 0 }
    }

    #[cold]
    fn prepare_anew(&mut self, record: usize, locals: &[LocalType], prepare: Prepare) {
        let systems = self.guard().systems_mut();
        let memory = systems.memory_mut(record);
        memory.lent = None;
        // The parameters say again whether they look for changes, as they may differ from a save's.
        memory.looks_for_changes = false;
        systems.arrange_locals(record, locals);
        let serial = next_serial();
        let presenter = systems.records[record].watcher_name();
        let cache =
            prepare(&mut Setup { world: self, record, serial, presenter, locals: 0, readers: 0 });
        let systems = self.guard().systems_mut();
        systems.memory_mut(record).cache = Some(cache);
        systems.logs.finish_joining(&systems.records[record].identity, serial);
    }
}

impl Memory {
    /// When the system last looked for changes, if it ever did.
    pub(super) fn last_look(&self) -> Option<Tick> {
        let looks = self.looks_for_changes || self.asks.load(Relaxed);
        (looks && self.last_run != Tick::START).then_some(self.last_run)
    }

    /// When the system last ran, if it has asked whether a resource has changed.
    pub(super) fn last_question(&self) -> Option<Tick> {
        self.last_look().filter(|_| self.asks.load(Relaxed))
    }
}
