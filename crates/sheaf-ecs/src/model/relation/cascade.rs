//! Despawning in a world that uses relations, keys or observers.

use hashbrown::HashSet;

use super::Side;
use crate::base::entity::Entity;
use crate::model::index::Keys;
use crate::world::World;

impl World {
    /// Despawns `root` and its cascade. Observers see all of them whole, and no value is dropped
    /// until all have ended. Returns false if `root` was not alive.
    #[inline(never)]
    pub(crate) fn despawn_connected(&mut self, root: Entity) -> bool {
        if !self.contains(root) {
            return false;
        }
        let mut doomed = std::mem::take(&mut self.doomed);
        self.collect_cascade(root, &mut doomed);
        if self.journal.recording {
            self.despawn_recorded(&doomed);
        } else {
            if self.observers.active {
                self.notify_despawning(&doomed);
            }
            self.end_entities(&doomed);
        }
        doomed.clear();
        self.doomed = doomed;
        self.storage.displaced.clear();
        true
    }

    /// Whether `entity` is the `side` of a link that cascades.
    #[inline]
    pub(crate) fn cascades_at(&self, entity: Entity, side: Side) -> bool {
        let mut all = self.storage.relations.iter().map(|store| &store.links);
        all.any(|links| links.rules.cascade && links.neighbours(entity, side).len() != 0)
    }

    /// Appends the live `root` and every entity that dies with it, each once and after the target
    /// that dooms it. It changes nothing.
    pub(crate) fn collect_cascade(&self, root: Entity, doomed: &mut Vec<Entity>) {
        let cascading = || {
            let all = self.storage.relations.iter().map(|store| &store.links);
            all.filter(|links| links.rules.cascade && links.len() != 0)
        };
        // Where each entity has one target in all, only the root can be reached twice.
        let paths_merge = cascading().enumerate().any(|(n, links)| n > 0 || !links.rules.exclusive);
        let mut seen = paths_merge.then(HashSet::new);
        let mut next = doomed.len();
        doomed.push(root);
        // A generation at a time, which keeps the choice of relation out of the inner loop.
        while next < doomed.len() {
            let generation = next..doomed.len();
            next = generation.end;
            for links in cascading() {
                for position in generation.clone() {
                    for source in links.neighbours(doomed[position], Side::Target) {
                        if source != root && seen.as_mut().is_none_or(|seen| seen.insert(source)) {
                            doomed.push(source);
                        }
                    }
                }
            }
        }
    }

    /// Ends distinct live entities, and no others: unlinks them, frees their keys and removes their
    /// rows.
    ///
    /// No user code runs. Values and payloads wait in `storage.displaced`, which the caller clears.
    pub(crate) fn end_entities(&mut self, entities: &[Entity]) {
        let storage = &mut self.storage;
        let now = storage.clock.now().stamp;
        storage.relations.isolate(entities, &mut storage.displaced, now);
        if !Keys(&self.keys).is_empty() {
            entities.iter().for_each(|entity| _ = self.keys.remove(*entity, now));
        }
        storage.remove_entities(entities);
    }

    /// Forgets every link and key. The payloads wait in `storage.displaced`.
    pub(crate) fn clear_connections(&mut self) {
        let now = self.storage.clock.now().stamp;
        self.storage.relations.clear(&mut self.storage.displaced, now);
        self.keys.clear(now);
    }

    pub(crate) fn shrink_connections(&mut self) {
        let now = self.storage.clock.now().stamp;
        self.storage.relations.shrink_to_fit(now);
        self.keys.shrink_to_fit(now);
        self.doomed = Vec::new();
    }
}
