//! Building an entity step by step.

use super::World;
use crate::base::entity::Entity;
use crate::storage::bundle::Bundle;
use crate::storage::component::Tag;
use crate::world::staging::{Commands, Spawner};

/// Gathers bundles and spawns them as one. See [`World::new_entity`].
#[must_use = "nothing is spawned until `build` is called"]
pub struct EntityBuilder<'w, B = (), S = World> {
    spawner: &'w mut S,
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
        EntityBuilder::new(self)
    }
}

impl Commands<'_> {
    /// As [`World::new_entity`]. Building the entity stages its spawn.
    #[inline(always)]
    pub fn new_entity(&mut self) -> EntityBuilder<'_, (), Self> {
        EntityBuilder::new(self)
    }
}

impl<'w, S> EntityBuilder<'w, (), S> {
    #[inline(always)]
    pub(crate) fn new(spawner: &'w mut S) -> Self {
        Self { spawner, bundle: () }
    }
}

impl<'w, B: Bundle, S: Spawner> EntityBuilder<'w, B, S> {
    /// Adds a component or a bundle.
    #[inline(always)]
    pub fn with<Next: Bundle>(self, bundle: Next) -> EntityBuilder<'w, (B, Next), S> {
        EntityBuilder { spawner: self.spawner, bundle: (self.bundle, bundle) }
    }

    /// Adds a tag.
    #[inline(always)]
    pub fn with_tag<T: Tag>(self) -> EntityBuilder<'w, (B, T), S> {
        self.with(T::make())
    }

    /// Spawns the entity.
    #[inline(always)]
    pub fn build(self) -> Entity {
        self.spawner.spawn(self.bundle)
    }
}

debug_by_name! {
    [B, S] EntityBuilder<'_, B, S>;
}
