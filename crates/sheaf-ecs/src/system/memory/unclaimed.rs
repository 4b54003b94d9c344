//! Listing and dropping the memory that no system has any use for.

use super::{Presence, SystemMemory, SystemName};
use crate::base::sort::ColdSort;
use crate::system::saved::Vacant;
use crate::world::World;

impl World {
    /// The names of the simulation's systems that the world remembers something of, and that no
    /// schedule holds, sorted.
    ///
    /// Once each schedule has run or was [attached](crate::Schedule::attach) after a load, these are
    /// the systems that were removed or renamed, and the one-off systems that have yet to be called.
    /// Their `Local`s stay until [`forget_system`](Self::forget_system) drops them.
    pub fn unclaimed_systems(&self) -> Vec<String> {
        let SystemMemory { records, logs, catalogue, .. } = self.systems();
        let remembering = records.iter().filter(|record| {
            let memory = record.memory.get();
            let has_locals = memory.locals.iter().any(|one| !one.origin(catalogue).is::<Vacant>());
            record.identity.is_state
                && !record.is_vacant
                && (has_locals || memory.last_look().is_some())
        });
        let names = remembering.map(|record| &*record.identity.name).chain(logs.reading_systems());
        let is_absent = |name: &&str| {
            let name = SystemName { name: (*name).into(), is_state: true };
            records.presence(&name) != Presence::Present
        };
        let mut names: Vec<_> = names.filter(is_absent).map(str::to_owned).collect();
        names.cold_sort();
        names.dedup();
        names
    }

    /// What the systems of this program had no place for among their saved `Local`s, as
    /// `system: Type` or `system: Type.field`. A load starts the list anew, and a system adds to it
    /// when its schedule first runs after that.
    pub fn dropped_locals(&self) -> &[String] {
        &self.systems().dropped_locals
    }

    /// Drops the `Local`s of the system that has this name in errors and in
    /// [`unclaimed_systems`](Self::unclaimed_systems), and holds no more events for it. If it runs
    /// again, it starts afresh. Says whether there was such a system.
    pub fn forget_system(&mut self, name: &str) -> bool {
        let systems = self.guard().systems_mut();
        let mut old = Vec::new();
        let mut was_known = systems.logs.retain_readers(&mut |system, _| *system.name != *name);
        for record in systems.records.iter_mut().filter(|record| *record.identity.name == *name) {
            was_known |= !record.is_vacant;
            record.vacate();
            let memory = record.memory.get_mut();
            // A system that forgets itself does not get its memory back when it returns.
            memory.lent = None;
            old.append(&mut memory.locals);
        }
        systems.epoch = 0;
        was_known
    }
}
