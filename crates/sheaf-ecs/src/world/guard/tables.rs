//! Changing all entities of a table at once, where that equals changing each in the order of its rows.
//!
//! Each method returns false, and changes nothing, if the entities have to go one by one.

use super::Guard;
use crate::base::entity::{Entity, TableId};
use crate::storage::bundle::{Bundle, EdgeId, Placement, Remove, presence};

impl Guard<'_> {
    pub(in crate::world) fn despawn_table(&mut self, id: TableId) -> bool {
        let table = &self.storage.tables[id.index()];
        let entities = table.entities();
        if self.is_watched() {
            let mut sets = self.storage.sparse.iter(table.realm());
            let is_heard = self.observers.attend_to_every_entity()
                || table.components().any(|info| self.attends_to(info.index()))
                || sets.any(|set| {
                    self.attends_to(set.info().index())
                        && entities.iter().any(|entity| set.contains(*entity))
                });
            if is_heard || self.world.journal.is_recording() {
                return false;
            }
        }
        if self.world.connected && self.is_any_connected(entities) {
            return false;
        }
        self.world.storage.end_table(id);
        self.world.storage.displaced.clear();
        true
    }

    /// Whether any of the live entities may have a link or a key.
    fn is_any_connected(&self, entities: &[Entity]) -> bool {
        let has_keys = !(self.world.keys.is_empty() && self.world.transient_keys.is_empty());
        self.storage.relations.may_link_any(entities)
            || has_keys && entities.iter().any(|entity| self.key(*entity).is_some())
    }

    pub(in crate::world) fn insert_in_table<B: Bundle + Clone>(
        &mut self,
        table: TableId,
        bundle: &B,
    ) -> bool {
        let parts = presence(bundle);
        let edge = self.world.storage.insert_edge::<B>(parts, table);
        if !self.may_move_at_once(edge) || self.may_overrule_cover::<B>() {
            return false;
        }
        // A `Clone` may panic, so all are made before the first row moves.
        let count = self.storage.tables[table.index()].len();
        let clones: Vec<_> = (0..count).map(|_| bundle.clone()).collect();
        if clones.iter().any(|clone| presence(clone) != parts) {
            return false;
        }
        self.world.storage.insert_in_table(table, clones);
        self.world.storage.displaced.clear();
        true
    }

    pub(in crate::world) fn remove_in_table<B: Bundle>(&mut self, table: TableId) -> bool {
        let edge = Remove::of::<B>().edge(&mut self.world.storage, table);
        if !self.may_move_at_once(edge) || self.may_overrule_cover::<B>() {
            return false;
        }
        self.world.storage.remove_in_table(table, Remove::of::<B>());
        self.world.storage.displaced.clear();
        true
    }

    fn may_move_at_once(&self, edge: EdgeId) -> bool {
        let edge = self.storage.edge(edge);
        let is_heard = || {
            self.world.journal.is_recording()
                || edge.named().any(|component| self.attends_to(component))
        };
        edge.suits_whole_tables() && !(self.is_watched() && is_heard())
    }
}
