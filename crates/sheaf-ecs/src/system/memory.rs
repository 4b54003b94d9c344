//! What a world remembers of each system that ran on it, under the system's stable name.

mod history;
#[cfg(feature = "save")]
mod loading;

use std::any::{Any, TypeId};
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use hashbrown::HashMap;

pub(crate) use history::RecordsImage;

#[cfg(feature = "save")]
pub(crate) use loading::SavedSystem;

use super::abilities::Catalogue;
use super::callable::{Failure, Prepare, Runnable, Turn};
use super::param::{Context, Locals, Setup};
use crate::base::memory::{Now, Tick, TypeMap};
use crate::world::World;

/// The records of a world's systems. Their positions never change, and order nothing.
#[derive(Default)]
pub(crate) struct Records {
    records: Vec<Record>,
    positions: HashMap<Identity, usize>,
    /// For each type given to `World::run`, its record and whether it runs alone.
    pub(super) once: TypeMap<Option<(usize, bool)>>,
    /// Unique in the process, or 0 before it is first asked for. A schedule that finds the epoch
    /// that it last saw knows that its systems' records are in place and prepared.
    epoch: u64,
    pub(crate) catalogue: Catalogue,
}

/// What a system is called in a world.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub(crate) name: Arc<str>,
    /// Its memory is outside the world's state. Such names are counted apart from the others, so
    /// that a peer that draws agrees with one that does not.
    pub(crate) presentation: bool,
}

struct Record {
    identity: Identity,
    /// Closures of one function share a name, so the name alone does not say whose record it is.
    /// `None` for a record from a save, which any system of its name can take.
    system: Option<TypeId>,
    /// The schedule's entry that uses the record. Once that is gone, another can take over.
    owner: Weak<()>,
    memory: UnsafeCell<Memory>,
}

// SAFETY: the memory is `Sync`, and is written through `&self` only by `run_shared`, while no safe
// code has the world.
unsafe impl Sync for Record {}

#[derive(Default)]
pub(super) struct Memory {
    last_run: Tick,
    /// Whether `last_run` can affect what the system does.
    pub(super) looks_for_changes: bool,
    pub(super) locals: Locals,
    /// The parameters' states. Unlike the rest, they are no part of the world's state.
    cache: Option<Box<dyn Any + Send + Sync>>,
    /// Set in what stands in for the memory of a system that runs alone: the epoch when it began.
    lent: Option<u64>,
    /// Whether the restore that is under way has dealt with it.
    is_restored: bool,
}

impl Records {
    pub(super) fn epoch(&mut self) -> u64 {
        static EPOCHS: AtomicU64 = AtomicU64::new(1);
        if self.epoch == 0 {
            self.epoch = EPOCHS.fetch_add(1, Relaxed);
        }
        self.epoch
    }

    /// The record of `owner`, a system of type `system`. Without one it takes over an abandoned
    /// record of its name and type, or else gets a new one, whose name may need a number.
    pub(super) fn claim(&mut self, wanted: &Identity, system: TypeId, owner: &Arc<()>) -> usize {
        let (mut identity, mut abandoned, mut count) = (wanted.clone(), None, 1);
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
        let position = abandoned.unwrap_or_else(|| {
            self.positions.insert(identity.clone(), self.records.len());
            let (owner, memory) = Default::default();
            self.records.push(Record { identity, system: None, owner, memory });
            self.records.len() - 1
        });
        self.records[position].system = Some(system);
        self.records[position].owner = Arc::downgrade(owner);
        position
    }

    pub(super) fn identity(&self, record: usize) -> &Identity {
        &self.records[record].identity
    }

    pub(super) fn memory_mut(&mut self, record: usize) -> &mut Memory {
        self.records[record].memory.get_mut()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Identity, &Memory)> {
        // SAFETY: callers have the whole world, so no system is in `run_shared`.
        self.records.iter().map(|record| (&record.identity, unsafe { &*record.memory.get() }))
    }
}

impl World {
    /// Makes the parameters' states of `record`, unless it has them.
    pub(super) fn prepare_system(&mut self, record: usize, prepare: Prepare) {
        if self.systems.memory_mut(record).cache.is_none() {
            self.systems.memory_mut(record).lent = None;
            let cache = prepare(&mut Setup { world: self, record, locals: 0, readers: 0 });
            self.systems.memory_mut(record).cache = Some(cache);
        }
    }

    /// Runs a system that others may be running beside.
    ///
    /// # Safety
    /// `record` was prepared for `system`, whose access passed its check and does not need to run
    /// alone. The world is borrowed mutably by the caller, which meanwhile runs nothing that
    /// conflicts with the system, and nothing else with this record.
    #[inline]
    pub(super) unsafe fn run_shared(
        &self,
        system: &mut dyn Runnable,
        record: usize,
        now: Now,
    ) -> Turn {
        // SAFETY: the caller's promise; such a system never writes through the world's pointer.
        unsafe {
            let memory = &mut *self.systems.records[record].memory.get();
            memory.run(system, std::ptr::from_ref(self).cast_mut(), now)
        }
    }

    /// Runs a system that can reach all of the world. Its memory is moved out meanwhile.
    ///
    /// # Safety
    /// `record` was prepared for `system`, whose access passed its check.
    pub(super) unsafe fn run_alone(
        &mut self,
        system: &mut dyn Runnable,
        record: usize,
        now: Now,
    ) -> Turn {
        let epoch = self.systems.epoch();
        let stand_in = Memory { lent: Some(epoch), ..Memory::default() };
        let mut memory = std::mem::replace(self.systems.memory_mut(record), stand_in);
        // SAFETY: the caller's promise, and the world is borrowed mutably.
        let outcome = unsafe { memory.run(system, self, now) };
        // The system may have put another world in this one's place.
        if self.systems.epoch == epoch {
            *self.systems.memory_mut(record) = memory;
        } else if let Some(own) =
            self.systems.records.get_mut(record).map(|own| own.memory.get_mut())
            && own.lent == Some(epoch)
        {
            // It restored a snapshot, after which systems are prepared anew.
            *own = Memory { cache: None, ..memory };
        }
        outcome
    }
}

impl Memory {
    /// When the system last looked for changes, if it ever did.
    pub(super) fn last_look(&self) -> Option<Tick> {
        (self.looks_for_changes && self.last_run != Tick::START).then_some(self.last_run)
    }

    /// # Safety
    /// As for [`Runnable::run`].
    #[inline]
    unsafe fn run(&mut self, system: &mut dyn Runnable, world: *mut World, now: Now) -> Turn {
        let (locals, since) = (&raw mut self.locals, self.last_run);
        let context = Context { world, locals, since, now, borrow: PhantomData };
        let states = self.cache.as_deref_mut().expect("the record was prepared");
        // SAFETY: the caller's promise.
        let outcome = catch_unwind(AssertUnwindSafe(|| unsafe { system.run(states, context) }));
        let turn = outcome.unwrap_or_else(|payload| Err(Failure::Panic(payload)).into());
        // A system that did not get to its end is shown the same changes again.
        if matches!(turn.failure.as_deref(), None | Some(Failure::Returned(_))) {
            self.last_run = now.tick;
        }
        turn
    }
}
