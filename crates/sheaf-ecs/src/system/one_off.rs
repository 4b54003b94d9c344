//! Staging a system that runs without a schedule, and finding its record.

use std::sync::Arc;

use super::callable::{Signature, SystemType, system_name};
use super::memory::{ASKER, Claimant, LocalType, ONE_OFF, SystemKey, SystemName};
use super::{IntoSystems, Outcome};
use crate::base::error::{Error, Result};
use crate::storage::component::stable_hash;
use crate::world::World;
use crate::world::staging::{Commands, Written};

/// What a world keeps for one type that was given to `World::run`.
pub(super) struct OneOff {
    admission: Admission,
    locals: Arc<[LocalType]>,
    /// The system's claim on its record. The claim also stands for its schedule.
    pub(super) owner: Arc<()>,
}

/// How to run a one-off system.
#[derive(Clone, Copy)]
pub(super) struct Admission {
    pub(super) record: usize,
    pub(super) alone: bool,
    pub(super) watches: bool,
    /// The hash of the system's name.
    #[cfg_attr(not(feature = "random"), allow(dead_code))]
    pub(super) key: u64,
}

impl Commands<'_> {
    /// Stages [`World::run`]. The system sees the effect of every earlier command, and its own commands
    /// apply before the later ones. Its error fails the barrier.
    pub fn run<S, M>(&mut self, system: S)
    where
        S: IntoSystems<M> + Send + 'static,
        M: Signature<S, Output: Outcome>,
    {
        if self.may_write(|world| world.written_by_system(&SystemType::of::<S, M>())) {
            self.queue(|world| _ = world.run(system).map_err(|error| world.fail_barrier(error)));
        }
    }
}

impl World {
    fn written_by_system(&self, kind: &SystemType) -> Written {
        let watches = (kind.access)().only_watches(&self.systems().catalogue);
        Written(
            (!watches).then(|| format!("what the system `{}` can write", system_name(kind.path))),
        )
    }

    /// Checks the system's access, and finds and prepares its record. `is_nested` says whether a
    /// system of the simulation is running it.
    #[inline]
    pub(super) fn admit(&mut self, kind: &SystemType, is_nested: bool) -> Result<Admission> {
        let systems = self.systems();
        let known = systems.one_offs.get(kind.id)[usize::from(is_nested)].as_deref();
        if !known.is_some_and(|one| systems.records[one.admission.record].is_owned_by(&one.owner)) {
            self.admit_anew(kind, is_nested)?;
        }
        let one_off = self.one_off(kind, is_nested);
        let admission = one_off.admission;
        if self.systems().records[admission.record].memory.get().cache.is_none() {
            self.prepare_system(admission.record, &one_off.locals.clone(), kind.prepare);
        }
        Ok(admission)
    }

    /// The system was admitted.
    #[inline]
    pub(super) fn one_off(&self, kind: &SystemType, is_nested: bool) -> &OneOff {
        self.systems().one_offs.get(kind.id)[usize::from(is_nested)]
            .as_deref()
            .expect("the system was admitted")
    }

    #[cold]
    fn admit_anew(&mut self, kind: &SystemType, is_nested: bool) -> Result<()> {
        let name = system_name(kind.path);
        let access = (kind.access)();
        access.check(&name)?;
        if kind.is_opaque() && access.is_particular() {
            return Err(Error::OpaqueSystem { system: name.into() });
        }
        let systems = self.guard().systems_mut();
        // The system that runs it can act on what it remembers, which then has to be state.
        let watches =
            access.only_watches(&systems.catalogue) && !(is_nested && access.is_particular());
        if !watches {
            access.check_simulation(&name)?;
        }
        // A watcher's answer about a resource counts too, if the simulation gets it.
        let counts = !watches || (is_nested && access.takes_resources());
        let only_asks = counts && access.only_asks();
        let key = stable_hash(&name) ^ u64::from(is_nested);
        let label = format!("{ONE_OFF}/{}{name}", if only_asks { ASKER } else { "" });
        let is_state = only_asks || (counts && access.remembers());
        let name = SystemName { name: label.as_str().into(), is_state };
        let owner = Arc::new(());
        let claimant = Claimant {
            name: &name,
            provenance: &Arc::new(kind.provenance(label, "")),
            system: SystemKey { type_id: kind.id, address: 0 },
            owner: &owner,
            is_named: false,
            watches: watches && access.looks_back(),
            is_particular: access.is_particular(),
            only_asks,
            is_plain: kind.is_plain,
        };
        let record = systems.claim(&[claimant], &owner)[0];
        // Closures share their name, so what is saved under it may be another's.
        #[cfg(feature = "save")]
        if watches && !name.is_closure() {
            systems.inherit_saved_memory(record, &name.name);
        }
        let admission = Admission { record, alone: access.runs_alone(), watches, key };
        let one_off = OneOff { admission, locals: access.locals.into(), owner };
        systems.one_offs.get_or_insert(kind.id)[usize::from(is_nested)] = Some(Arc::new(one_off));
        Ok(())
    }
}
