//! Observers of many changes that count as one: some run before the first, the rest after the last.

use super::notify::Due;
use crate::base::entity::Entity;
use crate::storage::bundle::EdgeId;
use crate::world::World;

/// What observers are yet to hear of one entity.
pub(crate) struct Notice(Entity, Change);

enum Change {
    Spawn(EdgeId),
    Edit(Due),
}

impl World {
    /// Calls the observers that come before `entity` follows `edge`, which spawns it unless it is
    /// alive. The caller follows the edge itself, outside any transaction.
    pub(crate) fn announce(&mut self, edge: EdgeId, entity: Entity) -> Notice {
        let Ok(at) = self.locate(entity) else { return Notice(entity, Change::Spawn(edge)) };
        self.before_edit(edge, at);
        Notice(entity, Change::Edit(std::mem::take(&mut self.observers.due)))
    }

    /// Logs the removals of an announced change that was made, and calls its other observers.
    pub(crate) fn deliver(&mut self, Notice(entity, change): Notice) {
        match change {
            Change::Spawn(edge) => self.notify_spawned(edge, entity),
            Change::Edit(due) => {
                self.observers.due = due;
                self.after_edit(entity);
            }
        }
    }
}
