//! Building an entity step by step.

use super::World;
use crate::bundle::Bundle;
use crate::component::Tag;
use crate::entity::Entity;

/// Gathers bundles and spawns them as one. See [`World::new_entity`].
#[must_use = "nothing is spawned until `build` is called"]
pub struct EntityBuilder<'w, B = ()> {
    world: &'w mut World,
    bundle: B,
}

impl World {
    /// Starts an entity whose parts are added one by one. It costs no more than
    /// [`spawn`](Self::spawn) with a tuple.
    ///
    /// For parts that are decided at run time, use `Option`s or a
    /// [`DynamicBundle`](crate::DynamicBundle).
    #[inline(always)]
    pub fn new_entity(&mut self) -> EntityBuilder<'_> {
        EntityBuilder { world: self, bundle: () }
    }
}

impl<'w, B: Bundle> EntityBuilder<'w, B> {
    /// Adds a component or a bundle.
    #[inline(always)]
    pub fn with<Next: Bundle>(self, bundle: Next) -> EntityBuilder<'w, (B, Next)> {
        EntityBuilder { world: self.world, bundle: (self.bundle, bundle) }
    }

    /// Adds a tag.
    #[inline(always)]
    pub fn with_tag<T: Tag>(self) -> EntityBuilder<'w, (B, T)> {
        self.with(T::make())
    }

    /// Spawns the entity.
    #[inline(always)]
    pub fn build(self) -> Entity {
        self.world.spawn(self.bundle)
    }
}
