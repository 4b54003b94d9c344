//! Spawning through either a world or its commands.

use std::sync::Arc;

use super::Commands;
use crate::bundle::Bundle;
use crate::component::sealed::Sealed;
use crate::entity::Entity;
use crate::recipe::Recipe;
use crate::world::World;

/// A [`World`], which spawns at once, or [`Commands`], which spawn at the barrier.
pub trait Spawner: Sealed {
    /// See [`World::spawn`] and [`Commands::spawn`].
    fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity;

    #[doc(hidden)]
    fn spawn_from<B: Bundle>(&mut self, recipe: &Arc<Recipe>, arguments: B) -> Entity;
}

macro_rules! spawner {
    ($($target:ty),*) => {$(
        impl Sealed for $target {}

        impl Spawner for $target {
            #[inline]
            fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
                <$target>::spawn(self, bundle)
            }

            #[inline]
            fn spawn_from<B: Bundle>(&mut self, recipe: &Arc<Recipe>, arguments: B) -> Entity {
                self.spawn_recipe(recipe, arguments)
            }
        }
    )*};
}

spawner!(World, Commands<'_>);
