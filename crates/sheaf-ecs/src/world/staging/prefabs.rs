//! Staging prefab instances and clones.

use super::Commands;
use super::queue::Command;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::storage::bundle::Bundle;
use crate::world::{Ids, Spawned};

impl Commands<'_> {
    /// Stages [`World::spawn_prefab`](crate::World::spawn_prefab). The name is looked up at once, and the root's id can be used
    /// as that of any staged [`spawn`](Self::spawn). The children get their ids at the barrier.
    #[inline]
    pub fn spawn_prefab<B: Bundle>(&mut self, name: &str, overrides: B) -> Result<Entity> {
        let recipe = self.world.prefabs.recipe(name)?;
        Ok(self.spawn_recipe(recipe, overrides))
    }

    /// Stages [`World::spawn_prefab_batch`](crate::World::spawn_prefab_batch). The name is looked up at once.
    #[inline]
    pub fn spawn_prefab_batch<B: Bundle>(
        &mut self,
        name: &str,
        overrides: impl IntoIterator<Item = B>,
    ) -> Result<Spawned> {
        let (recipe, mut ids) = (self.world.prefabs.recipe(name)?, Ids::default());
        overrides.into_iter().for_each(|overrides| ids.push(self.spawn_recipe(recipe, overrides)));
        Ok(ids.finish())
    }

    /// Stages [`World::clone_entity`](crate::World::clone_entity), which copies the entity as the earlier commands leave it.
    ///
    /// The copy's id can be used in later commands at once, and it belongs to the state that is on
    /// top now. A failure is listed in the barrier's report, and the id then never comes alive.
    pub fn clone_entity(&mut self, entity: impl Into<Entity>) -> Entity {
        let copy = self.world.storage.entities.reserve();
        self.push_clone(entity.into(), copy);
        copy
    }

    /// Before the queue is applied, `copy` must be, or be replaced by, an id that is reserved for it.
    pub(super) fn push_clone(&mut self, original: Entity, copy: Entity) {
        let state = self.world.states.birthplace();
        self.queue.commands.push(Command::Clone { original, copy, state });
    }
}
