//! Spawning through a world, its commands or a transaction.

use std::sync::Arc;

use super::Commands;
use crate::base::entity::Entity;
use crate::storage::bundle::Bundle;
use crate::storage::component::sealed::Sealed;
use crate::world::Recipe;
use crate::world::World;

/// A [`World`] or a [`Transaction`](crate::Transaction), which spawn at once, or [`Commands`], which
/// spawn at the barrier.
pub trait Spawner: Sealed {
    /// See [`World::spawn`] and [`Commands::spawn`].
    fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity;

    #[doc(hidden)]
    fn spawn_from<B: Bundle>(&mut self, recipe: &Arc<Recipe>, arguments: B) -> Entity;

    /// Gives [`Entity::DANGLING`] if the parent is known to be dead.
    #[doc(hidden)]
    fn spawn_under<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Entity;
}

impl Sealed for World {}

impl Spawner for World {
    #[inline]
    fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        World::spawn(self, bundle)
    }

    #[inline]
    fn spawn_from<B: Bundle>(&mut self, recipe: &Arc<Recipe>, arguments: B) -> Entity {
        self.spawn_recipe(recipe, arguments)
    }

    #[inline]
    fn spawn_under<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Entity {
        self.spawn_child(parent, bundle).unwrap_or(Entity::DANGLING)
    }
}

impl Sealed for Commands<'_> {}

impl Spawner for Commands<'_> {
    #[inline]
    fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        Commands::spawn(self, bundle)
    }

    #[inline]
    fn spawn_from<B: Bundle>(&mut self, recipe: &Arc<Recipe>, arguments: B) -> Entity {
        self.spawn_recipe(recipe, arguments)
    }

    #[inline]
    fn spawn_under<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Entity {
        self.spawn_child(parent, bundle)
    }
}
