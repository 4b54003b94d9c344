//! An entity that is looked up once, and then read or written one component at a time.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::{Key, WorldWrite};
use crate::base::entity::{Entity, Location};
use crate::base::error::Result;
use crate::base::name::Short;
use crate::storage::Storage;
use crate::storage::bundle::{Bundle, Found, MutRefs, Refs, missing};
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

impl<T> Copy for Comp<T> {}

impl<T> Clone for Comp<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> fmt::Debug for Comp<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Comp<{}>", Short(type_name::<T>()))
    }
}

impl World {
    /// Looks `entity` up once, to read its components one at a time. O(1).
    #[inline(always)]
    pub fn open(&self, entity: impl Into<Entity>) -> Result<EntityRef<'_>> {
        let (entity, location) = self.locate(entity.into())?;
        Ok(EntityRef { storage: &self.storage, entity, location })
    }

    /// As [`open`](Self::open), to write them too.
    #[inline(always)]
    pub fn open_mut(&mut self, entity: impl Into<Entity>) -> Result<EntityMut<'_>> {
        self.recover();
        EntityMut::new(self, entity.into())
    }
}

/// A live entity whose components can be read. See [`World::open`].
#[derive(Clone, Copy)]
pub struct EntityRef<'w> {
    storage: &'w Storage,
    entity: Entity,
    /// Where `entity` is. It cannot move while the storage is borrowed.
    location: Location,
}

impl<'w> EntityRef<'w> {
    /// The entity's handle.
    #[inline(always)]
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// Borrows the handle's component. Fails if the entity lacks it. O(1).
    #[inline(always)]
    pub fn read<T: Component>(&self, _handle: Comp<T>) -> Result<Refs<'w, T>> {
        self.get::<T>()
    }

    /// Borrows a component or a bundle by type, as [`World::get`] does. O(1).
    #[inline(always)]
    pub fn get<B: Bundle>(&self) -> Result<Refs<'w, B>> {
        let found = self.require::<B>()?;
        // SAFETY: the world is borrowed for `'w`, so nothing changes or writes it.
        Ok(unsafe { found.read() })
    }

    /// Whether the entity has `B`, as [`World::has`] sees it. O(1).
    #[inline(always)]
    pub fn has<B: Bundle>(&self) -> bool {
        self.find::<B>().is_some()
    }

    #[inline(always)]
    fn find<B: Bundle>(&self) -> Option<Found<B>> {
        // SAFETY: the location is the entity's.
        unsafe { Found::at(self.storage, self.entity, self.location) }
    }

    #[inline(always)]
    fn require<B: Bundle>(&self) -> Result<Found<B>> {
        match self.find() {
            Some(found) => Ok(found),
            None => Err(missing(self.storage, self.entity, B::SHAPE)),
        }
    }
}

/// A live entity whose components can be read and written. See [`World::open_mut`].
pub struct EntityMut<'w, W = World> {
    /// One of this crate's own types, which always lends the same world.
    world: &'w mut W,
    entity: Entity,
    /// Where `entity` is. Nothing here moves it.
    location: Location,
}

impl<'w, W: WorldWrite> EntityMut<'w, W> {
    #[inline(always)]
    pub(crate) fn new(world: &'w mut W, entity: Entity) -> Result<Self> {
        let (_, location) = W::for_reading(world, Key).locate(entity)?;
        Ok(Self { world, entity, location })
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
        self.shared().get::<B>()
    }

    /// Borrows a component or a bundle mutably by type, as [`World::get_mut`] does. O(1).
    #[inline(always)]
    pub fn get_mut<B: Bundle>(&mut self) -> Result<MutRefs<'_, B>> {
        Found::<B>::check_distinct()?;
        let storage = &mut self.world.for_writing(self.entity, B::SHAPE, Key)?.storage;
        let now = storage.clock.now();
        let shared = EntityRef { storage, entity: self.entity, location: self.location };
        let found = shared.require::<B>()?;
        // SAFETY: the parts are distinct, and the world is borrowed mutably while the view lives.
        Ok(unsafe { found.write(now) })
    }

    /// As [`EntityRef::has`].
    #[inline(always)]
    pub fn has<B: Bundle>(&self) -> bool {
        self.shared().has::<B>()
    }

    #[inline(always)]
    fn shared(&self) -> EntityRef<'_> {
        let storage = &W::for_reading(self.world, Key).storage;
        EntityRef { storage, entity: self.entity, location: self.location }
    }
}

impl fmt::Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EntityRef").field(&self.entity).finish()
    }
}

impl<W> fmt::Debug for EntityMut<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EntityMut").field(&self.entity).finish()
    }
}
