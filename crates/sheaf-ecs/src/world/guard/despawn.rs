//! Ending entities, with their links and keys.

use super::{Cut, Guard};
use crate::base::entity::{Entity, Realm};
use crate::storage::RemovalLogs;
use crate::storage::bundle::OwnedRow;
use crate::storage::relation::Side;
use crate::world::World;
use crate::world::journal::Entry;

impl Guard<'_> {
    /// Despawns the entity and its cascade. Returns false if it was not alive.
    #[inline(always)]
    pub(crate) fn despawn(&mut self, entity: Entity) -> bool {
        if self.world.connected | self.is_watched() {
            return self.reborrow().despawn_cascade(entity);
        }
        let was_alive = self.world.storage.remove_entity(entity);
        self.world.storage.displaced.clear();
        was_alive
    }

    #[inline(never)]
    fn despawn_cascade(mut self, root: Entity) -> bool {
        if !self.contains(root) {
            return false;
        }
        let mut doomed = std::mem::take(&mut self.world.doomed);
        self.world.storage.relations.collect_cascade(root, &mut doomed);
        if self.is_watched() {
            self.announce_doomed(&doomed);
        }
        self.end_entities(&doomed);
        doomed.clear();
        self.world.doomed = doomed;
        self.world.storage.displaced.clear();
        true
    }

    /// Calls the observers of live entities that are about to end, or logs that a commit must.
    pub(crate) fn announce_doomed(&mut self, doomed: &[Entity]) {
        if self.is_watched() && !self.world.journal.is_muted() {
            self.notify_despawning(doomed);
        }
        if self.world.journal.is_recording() {
            self.world.journal.record(Entry::Doomed(doomed.to_vec()));
        }
    }

    /// Ends distinct live entities that were announced, and no others. It runs no user code, so
    /// their values and payloads are left displaced.
    #[inline]
    pub(in crate::world) fn end_entities(&mut self, entities: &[Entity]) {
        if self.world.journal.is_recording() {
            return self.end_recorded(entities);
        }
        let now = self.stamp();
        let storage = &mut self.world.storage;
        storage.relations.isolate(entities, &mut storage.displaced, now);
        if !(self.world.keys.is_empty() && self.world.transient_keys.is_empty()) {
            entities.iter().for_each(|one| _ = self.world.keys_of(one.realm()).remove(*one, now));
        }
        let storage = &mut self.world.storage;
        storage.remove_entities(entities);
    }

    /// Despawns distinct live entities that were announced, without their cascades.
    #[cfg(feature = "save")]
    pub(crate) fn despawn_announced(&mut self, entities: &[Entity]) {
        self.end_entities(entities);
        self.world.storage.displaced.clear();
    }

    /// Despawns every entity that can be seen, and the transient ones that die with those.
    pub(crate) fn clear(&mut self) {
        let realms = self.storage.visibility.realms();
        let mut all = Vec::new();
        let spares_some = realms.len() == 1 && self.storage.relations.has_transient_links();
        if self.is_watched() || spares_some {
            let tables = self.storage.tables_in_order(|table| realms.contains(&table.realm()));
            all.extend(tables.flat_map(|table| table.entities()));
        }
        let seen = all.len();
        if spares_some {
            self.storage.relations.extend_cascade(Realm::Transient, &mut all, 0);
        }
        self.announce_doomed(&all);
        if self.world.journal.is_recording() {
            return self.end_recorded(&all);
        }
        let now = self.stamp();
        if spares_some {
            let storage = &mut self.world.storage;
            storage.relations.isolate_in(Realm::Transient, &all, &mut storage.displaced, now);
            self.end_entities(&all[seen..]);
        }
        realms.iter().for_each(|realm| self.world.keys_of(*realm).clear(now));
        let storage = &mut self.world.storage;
        storage.relations.clear(realms, &mut storage.displaced, now);
        storage.clear(realms);
    }

    /// After a restore or a load, ends the transient entities that die with a target which has
    /// vanished. No observer runs, but presentation schedules read the removals.
    #[cold]
    pub(in crate::world) fn end_orphans(&mut self) {
        let orphans = self.world.storage.unlink_orphans();
        self.end_after_jump(&orphans);
    }

    /// Ends a transient entity with its cascade in the same way, unless it is dead.
    pub(in crate::world) fn end_unobserved(&mut self, entity: Entity) {
        if self.contains(entity) {
            let mut doomed = Vec::new();
            self.storage.relations.collect_cascade(entity, &mut doomed);
            self.end_after_jump(&doomed);
            self.world.storage.displaced.clear();
        }
    }

    fn end_after_jump(&mut self, doomed: &[Entity]) {
        let World { storage, systems, .. } = &mut *self.world;
        for &entity in doomed {
            let location = storage.entities.find(entity).expect("the doomed are alive");
            for info in storage.components_of(entity, location) {
                systems.logs.show_removal(info.index(), entity);
            }
        }
        self.end_entities(doomed);
    }

    /// Despawns the transient entities that would die with the live `target`, and cuts the links of
    /// the others to it.
    pub(crate) fn shed_transients(&mut self, target: Entity) {
        if !self.storage.relations.has_transient_links() {
            return;
        }
        let mut doomed = vec![target];
        self.storage.relations.extend_cascade(Realm::Transient, &mut doomed, 0);
        self.forewarn_transient_sources(target, &doomed[1..]);
        self.announce_doomed(&doomed[1..]);
        let now = self.stamp();
        let storage = &mut self.world.storage;
        storage.relations.isolate_in(Realm::Transient, &[target], &mut storage.displaced, now);
        self.end_entities(&doomed[1..]);
        self.world.storage.displaced.clear();
    }

    /// Ends an announced entity that has no links and lives on in another world. Returns its
    /// values, in the order of `Storage::components_of`.
    pub(crate) fn send_away(&mut self, entity: Entity) -> OwnedRow {
        assert!(!self.world.journal.is_recording(), "the journal would lack the values");
        self.swap_key(entity, None);
        self.world.storage.take_row(entity).values
    }

    /// As [`send_away`](Self::send_away), for an entity that ends for good.
    pub(crate) fn take_entity(&mut self, entity: Entity) -> OwnedRow {
        let values = self.send_away(entity);
        let now = self.stamp();
        self.world.storage.entities.of_mut(entity).release_held(entity, now);
        values
    }

    /// If `guest` came from `origin` and has died here, lets that world use its index again.
    pub(crate) fn return_index_if_dead(&mut self, guest: Entity, origin: &mut Guard<'_>) {
        let now = self.stamp();
        if self.world.storage.entities.of_mut(guest).forget_dead_guest(guest, now) {
            let now = origin.stamp();
            origin.world.storage.entities.of_mut(guest).take_back(guest, now);
        }
    }

    /// Ends those of the entities that are alive, and moves all that they have into the journal.
    fn end_recorded(&mut self, entities: &[Entity]) {
        for &entity in entities.iter().rev() {
            if !self.contains(entity) {
                continue;
            }
            let mut links = Vec::new();
            let relations = &self.world.storage.relations;
            for store in Realm::ALL.into_iter().flat_map(|realm| relations.iter_in(realm)) {
                let targets = store.links.neighbours(entity, Side::Source).map(|to| [entity, to]);
                let sources =
                    store.links.neighbours(entity, Side::Target).map(|from| [from, entity]);
                links.extend(targets.chain(sources).map(|ends| (store.info.key(), ends)));
            }
            for (relation, ends) in links {
                self.swap_link(relation, ends, None, Cut::WithEntity);
            }
            self.swap_key(entity, None);
            let old = Box::new(self.world.storage.take_row(entity));
            self.world.journal.record(Entry::Despawned { entity, old });
        }
    }
}
