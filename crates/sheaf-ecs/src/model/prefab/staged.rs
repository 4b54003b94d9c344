//! Staging prefab instances and clones.

use super::clone::clone_staged;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::storage::bundle::Bundle;
use crate::world::staging::{Commands, ParCommands};
use crate::world::{Ids, Spawned};

impl Commands<'_> {
    /// Stages [`World::spawn_prefab`](crate::World::spawn_prefab). The name is looked up at once, and
    /// the root's id can be used as that of any staged [`spawn`](Self::spawn). The children get their
    /// ids at the barrier.
    #[inline]
    pub fn spawn_prefab<B: Bundle>(&mut self, name: &str, overrides: B) -> Result<Entity> {
        let entry = self.definitions().prefab_library().entry(name)?;
        Ok(self.spawn_recipe(entry.recipe_for(&overrides), overrides))
    }

    /// Stages [`World::spawn_prefab_batch`](crate::World::spawn_prefab_batch). The name is looked up
    /// at once.
    #[inline]
    pub fn spawn_prefab_batch<B: Bundle>(
        &mut self,
        name: &str,
        overrides: impl IntoIterator<Item = B>,
    ) -> Result<Spawned> {
        let entry = self.definitions().prefab_library().entry(name)?;
        let mut ids = Ids::default();
        overrides.into_iter().for_each(|overrides| {
            ids.push(self.spawn_recipe(entry.recipe_for(&overrides), overrides))
        });
        Ok(ids.finish())
    }

    /// Stages [`World::clone_entity`](crate::World::clone_entity), which copies the entity as the
    /// earlier commands leave it.
    ///
    /// The copy's id can be used in later commands at once.
    /// A failure is listed in the barrier's report, and the id then never comes alive.
    pub fn clone_entity(&mut self, entity: impl Into<Entity>) -> Entity {
        self.stage_clone(entity.into(), clone_staged)
    }
}

impl ParCommands<'_> {
    /// See [`Commands::spawn_prefab`].
    #[inline]
    pub fn spawn_prefab<B: Bundle>(&mut self, name: &str, overrides: B) -> Result<()> {
        self.spawn_prefab_batch(name, [overrides])
    }

    /// See [`Commands::spawn_prefab_batch`].
    #[inline]
    pub fn spawn_prefab_batch<B: Bundle>(
        &mut self,
        name: &str,
        overrides: impl IntoIterator<Item = B>,
    ) -> Result<()> {
        let entry = self.commands().definitions().prefab_library().entry(name)?;
        overrides
            .into_iter()
            .for_each(|overrides| self.spawn_recipe(entry.recipe_for(&overrides), overrides));
        Ok(())
    }

    /// See [`Commands::clone_entity`].
    pub fn clone_entity(&mut self, entity: impl Into<Entity>) {
        self.stage_clone(entity.into(), clone_staged);
    }
}
