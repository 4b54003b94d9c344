//! An entity whose components are read or written one at a time.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::{Key, WorldWrite};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::name::Short;
use crate::storage::Storage;
use crate::storage::bundle::{Bundle, Found, Located, MutRefs, Refs};
use crate::storage::component::Component;
use crate::world::World;

/// Names the component `T` in calls to [`EntityRef::read`] and [`EntityMut::write`].
///
/// An archetype has a constant of this type for each field, such as `Vessel::HULL`. It has no size.
pub struct Comp<T>(PhantomData<fn() -> T>);

impl<T> Comp<T> {
    /// The handle of `T`.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T> Default for Comp<T> {
    fn default() -> Self {
        Self::new()
    }
}

always_copy! { [T] Comp<T>; }

impl<T> fmt::Debug for Comp<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Comp<{}>", Short(type_name::<T>()))
    }
}

impl World {
    /// Looks `entity` up once, to read its components one at a time. O(1).
    #[inline(always)]
    pub fn open(&self, entity: impl Into<Entity>) -> Result<EntityRef<'_>> {
        Located::new(self.storage(), entity.into()).map(EntityRef)
    }

    /// Checks that `entity` is alive, to read and write its components one at a time. O(1).
    #[inline(always)]
    pub fn open_mut(&mut self, entity: impl Into<Entity>) -> Result<EntityMut<'_>> {
        self.guard();
        EntityMut::new(self, entity.into())
    }
}

/// A live entity whose components can be read. See [`World::open`].
#[derive(Clone, Copy)]
pub struct EntityRef<'w>(Located<'w>);

impl<'w> EntityRef<'w> {
    /// The entity's handle.
    #[inline(always)]
    pub fn entity(&self) -> Entity {
        self.0.entity()
    }

    /// Borrows the handle's component. Fails if the entity lacks it. O(1).
    #[inline(always)]
    pub fn read<T: Component>(&self, _handle: Comp<T>) -> Result<Refs<'w, T>> {
        self.get::<T>()
    }

    /// Borrows a component or a bundle by type, as [`World::get`] does. O(1).
    #[inline(always)]
    pub fn get<B: Bundle>(&self) -> Result<Refs<'w, B>> {
        self.0.view::<B>()
    }

    /// Whether the entity has `B`, as [`World::has`] sees it. O(1).
    #[inline(always)]
    pub fn has<B: Bundle>(&self) -> bool {
        self.0.find::<B>().is_some()
    }
}

/// A live entity whose components can be read and written. See [`World::open_mut`].
pub struct EntityMut<'w, W = World> {
    world: &'w mut W,
    entity: Entity,
}

impl<'w, W: WorldWrite> EntityMut<'w, W> {
    #[inline(always)]
    pub(crate) fn new(world: &'w mut W, entity: Entity) -> Result<Self> {
        W::for_reading(world, Key).locate(entity)?;
        Ok(Self { world, entity })
    }

    /// The entity's handle.
    #[inline(always)]
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// As [`EntityRef::read`].
    #[inline(always)]
    pub fn read<T: Component>(&self, _handle: Comp<T>) -> Result<Refs<'_, T>> {
        self.get::<T>()
    }

    /// Borrows the handle's component mutably. Fails if the entity lacks it. O(1).
    #[inline(always)]
    pub fn write<T: Component>(&mut self, _handle: Comp<T>) -> Result<MutRefs<'_, T>> {
        self.get_mut::<T>()
    }

    /// As [`EntityRef::get`].
    #[inline(always)]
    pub fn get<B: Bundle>(&self) -> Result<Refs<'_, B>> {
        self.storage().view::<B>(self.entity)
    }

    /// Borrows a component or a bundle mutably by type, as [`World::get_mut`] does. O(1).
    #[inline(always)]
    pub fn get_mut<B: Bundle>(&mut self) -> Result<MutRefs<'_, B>> {
        Found::<B>::check_distinct()?;
        self.world.for_writing(self.entity, B::SHAPE, Key)?.view_mut::<B>(self.entity)
    }

    /// As [`EntityRef::has`].
    #[inline(always)]
    pub fn has<B: Bundle>(&self) -> bool {
        self.storage().has_bundle::<B>(self.entity)
    }

    #[inline(always)]
    fn storage(&self) -> &Storage {
        W::for_reading(self.world, Key).storage()
    }
}

impl fmt::Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EntityRef").field(&self.entity()).finish()
    }
}

impl<W> fmt::Debug for EntityMut<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EntityMut").field(&self.entity).finish()
    }
}
