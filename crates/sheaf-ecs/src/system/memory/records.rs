//! The records of a world's systems, and who holds each.

use std::any::TypeId;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Weak};

use hashbrown::HashMap;

use super::Memory;
use crate::base::memory::{LendingCell, Tick};
use crate::system::event::Absence;

/// The scope of the systems that `World::run` runs.
pub(in crate::system) const ONE_OFF: &str = "World::run";

/// What a record is called in its world. No two have the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct SystemName {
    pub(crate) name: Arc<str>,
    /// False for a system that only watches, or that remembers nothing. Such names are counted apart
    /// from the others, so that a peer that draws agrees with one that does not.
    pub(crate) is_state: bool,
}

/// What the names start with, after that of their schedule, of the systems that
/// [only ask](Tenant::only_asks). They thus never shift the number in the name of another.
pub(in crate::system) const ASKER: &str = "resources of ";

impl SystemName {
    /// The name of its schedule, if that has one.
    pub(in crate::system) fn scope(&self) -> Option<&str> {
        self.name.split_once('/').map(|(scope, _)| scope)
    }

    /// Whether it is the unnumbered name that all closures of some function share.
    pub(in crate::system) fn is_closure(&self) -> bool {
        self.name.ends_with("{closure}")
    }
}

/// What tells a system from others, also in another build of the program. A later field decides
/// only between systems that agree in the earlier ones.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Provenance {
    /// The system's name, after the name of its schedule and without any number.
    pub(crate) label: String,
    /// The full path of the system's type.
    pub(crate) path: String,
    /// A hash of its parameters' types.
    pub(crate) signature: u64,
    /// A hash of its phase and its conditions; for a condition, of what it gates.
    pub(crate) place: u64,
}

impl Provenance {
    /// The place of every system of `Phase::Startup`.
    pub(in crate::system) const START_UP: u64 = 0;

    /// How much speaks for the two being one system under two names.
    fn likeness(&self, other: &Self) -> u8 {
        let [own_module, other_module] =
            [self, other].map(|one| one.path.rsplit_once("::").map(|(module, _)| module));
        8 * u8::from(self.path == other.path && !self.path.ends_with("{{closure}}"))
            + 4 * u8::from(self.signature == other.signature)
            + 2 * u8::from(self.place == other.place)
            + u8::from(own_module == other_module)
    }
}

/// What tells a system from others within one process.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::system) struct SystemKey {
    /// The type of the system with its signature.
    pub(in crate::system) type_id: TypeId,
    /// What a function pointer points at; otherwise 0.
    pub(in crate::system) address: usize,
}

/// Whether a record's system still exists.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::system) enum Presence {
    Present,
    /// It was removed, or its schedule was dropped.
    Dropped,
    /// The system's memory came from a save or another world, and it has not turned up yet.
    Unclaimed,
}

pub(in crate::system) struct SystemRecord {
    pub(in crate::system) identity: SystemName,
    /// `None` in a vacant record, and in one from a save of format 1.
    pub(in crate::system) provenance: Option<Arc<Provenance>>,
    /// `None` for a record from a save.
    pub(in crate::system) system: Option<SystemKey>,
    /// A vacant record is no system's, and holds nothing but transient locals.
    pub(super) is_vacant: bool,
    /// The system that last held the record in this world, or still does.
    pub(super) tenant: Option<Tenant>,
    /// The type of the last tenant, to which the transient locals belong.
    pub(super) last_type: Option<SystemKey>,
    pub(in crate::system) memory: LendingCell<Memory>,
}

pub(super) struct Tenant {
    /// The schedule's entry that uses the record. Once that is gone, another can take over.
    pub(super) owner: Weak<()>,
    pub(super) schedule: Weak<()>,
    /// Whether the system is a watcher that has to be shown what restores change.
    pub(super) watches: bool,
    /// Whether the system would go wrong with the memory of another system of its provenance.
    pub(super) is_particular: bool,
    /// Whether the system has nothing to remember unless it asks if a resource has changed.
    pub(super) only_asks: bool,
    /// Whether all values of its type are the same, as those of a function are.
    pub(super) is_plain: bool,
}

impl SystemRecord {
    pub(in crate::system) fn is_owned_by(&self, owner: &Arc<()>) -> bool {
        self.tenant.as_ref().is_some_and(|tenant| tenant.owner.as_ptr() == Arc::as_ptr(owner))
    }

    /// The record's name, if its system is a watcher that is shown restores, as a presentation's
    /// all are.
    pub(in crate::system) fn watcher_name(&self) -> Option<Arc<str>> {
        self.tenant.as_ref().filter(|tenant| tenant.watches).map(|_| self.identity.name.clone())
    }

    /// See [`Tenant::only_asks`]. Snapshots pass over such a record until its system has asked.
    pub(super) fn only_asks(&self) -> bool {
        self.tenant.as_ref().is_some_and(|tenant| tenant.only_asks)
    }

    pub(super) fn is_of_schedule(&self, schedule: &Arc<()>) -> bool {
        self.tenant.as_ref().is_some_and(|one| one.schedule.as_ptr() == Arc::as_ptr(schedule))
    }

    pub(super) fn presence(&self) -> Presence {
        match &self.tenant {
            Some(tenant) if tenant.owner.strong_count() > 0 => Presence::Present,
            Some(_) => Presence::Dropped,
            None => Presence::Unclaimed,
        }
    }

    /// Makes it the record of the system that a snapshot or a save describes so. Says whether its
    /// tenant had to leave.
    pub(super) fn assign(
        &mut self,
        provenance: &Option<Arc<Provenance>>,
        system: Option<SystemKey>,
    ) -> bool {
        let is_other_type = self.system.zip(system).is_some_and(|(own, theirs)| own != theirs);
        if self.provenance == *provenance && !is_other_type && !self.is_vacant {
            return false;
        }
        self.vacate();
        self.is_vacant = false;
        self.provenance.clone_from(provenance);
        self.system = system;
        true
    }

    /// Frees its name. The caller takes out the locals that are state, and ends the epoch.
    pub(super) fn vacate(&mut self) {
        self.is_vacant = true;
        self.provenance = None;
        self.system = None;
        self.tenant = None;
        let memory = self.memory.get_mut();
        memory.last_run = Tick::START;
        *memory.asks.get_mut() = false;
        memory.cache = None;
    }
}

/// The positions of the records never change, and order nothing.
#[derive(Default)]
pub(in crate::system) struct SystemRecords {
    all: Vec<SystemRecord>,
    positions: HashMap<SystemName, usize>,
    /// The record that each owner claimed, by the owner's address. The owner may have lost the
    /// record since.
    pub(super) claimed: HashMap<usize, usize>,
}

impl SystemRecords {
    pub(super) fn position(&self, name: &SystemName) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// The position of the record of that name. A new one is vacant.
    pub(super) fn find_or_add(&mut self, identity: SystemName) -> usize {
        *self.positions.entry(identity).or_insert_with_key(|identity| {
            self.all.push(SystemRecord {
                identity: identity.clone(),
                provenance: None,
                system: None,
                is_vacant: true,
                tenant: None,
                last_type: None,
                memory: LendingCell::default(),
            });
            self.all.len() - 1
        })
    }

    pub(in crate::system) fn presence(&self, name: &SystemName) -> Presence {
        match self.position(name) {
            Some(position) => self.all[position].presence(),
            // These readers belong to no system, so nothing shows that one is gone.
            None if name.scope() == Some("World::removed_id") => Presence::Present,
            None => Presence::Unclaimed,
        }
    }

    /// How much speaks for the system of `record` being the one that was called `name`.
    pub(in crate::system) fn likeness(&self, record: usize, name: &SystemName) -> u8 {
        let other = self.position(name).and_then(|position| self.all[position].provenance.as_ref());
        self.all[record]
            .provenance
            .as_ref()
            .zip(other)
            .map_or(0, |(own, other)| own.likeness(other))
    }

    /// The highest [`likeness`](Self::likeness) of `record` to that of a system which is absent.
    pub(in crate::system) fn likeness_to_absent(&self, record: usize) -> u8 {
        let absent = self.all.iter().filter(|other| other.presence() != Presence::Present);
        absent.map(|other| self.likeness(record, &other.identity)).max().unwrap_or(0)
    }

    /// A reader's absence as a snapshot or a save has it. A world that goes on from those cannot see
    /// that the system has left, and must forget the reader in the same step all the same.
    pub(in crate::system) fn absence_of(&self, name: &SystemName, absence: Absence) -> Absence {
        let tenant = self.position(name).and_then(|position| self.all[position].tenant.as_ref());
        match tenant.filter(|tenant| tenant.owner.strong_count() == 0) {
            Some(tenant) if tenant.schedule.strong_count() > 0 => Absence::OVER,
            Some(_) if name.scope().is_some() => Absence { steps: absence.steps.max(1), ..absence },
            _ => absence,
        }
    }

    pub(in crate::system) fn is_of_schedule(&self, name: &SystemName, schedule: &Arc<()>) -> bool {
        self.position(name).is_some_and(|position| self.all[position].is_of_schedule(schedule))
    }

    /// The earliest of the last runs of the watchers that have run and still exist.
    pub(in crate::system) fn oldest_watcher(&mut self) -> Option<Tick> {
        let watches = |tenant: &Tenant| tenant.watches && tenant.owner.strong_count() > 0;
        let live = self.all.iter().filter(|record| record.tenant.as_ref().is_some_and(watches));
        let runs = live.map(|record| record.memory.get());
        runs.filter(|one| one.last_run != Tick::START || one.lent.is_some())
            .map(|one| one.last_run)
            .min()
    }
}

impl Deref for SystemRecords {
    type Target = [SystemRecord];

    #[inline]
    fn deref(&self) -> &[SystemRecord] {
        &self.all
    }
}

impl DerefMut for SystemRecords {
    #[inline]
    fn deref_mut(&mut self) -> &mut [SystemRecord] {
        &mut self.all
    }
}
