//! What the accessors take in place of a bare world.

use std::ops::{Deref, DerefMut};

use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::storage::bundle::Shape;
use crate::world::{Guard, World};

/// Other crates cannot name this, so they can neither implement nor call the methods that take it.
#[derive(Debug)]
pub struct Key;

/// A [`World`], or anything that dereferences to one. The trait is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a world", note = "pass `&world`")]
pub trait WorldRead {
    #[doc(hidden)]
    fn for_reading(&self, key: Key) -> &World;
}

/// A [`World`], or anything that dereferences to one mutably. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a world that can be written",
    note = "pass `&mut world`"
)]
pub trait WorldWrite: WorldRead {
    /// Announces a write to the components of `shape` on `entity`. It moves no entity.
    #[doc(hidden)]
    fn for_writing(&mut self, entity: Entity, shape: &Shape, key: Key) -> Result<Guard<'_>>;
}

impl WorldRead for World {
    #[inline(always)]
    fn for_reading(&self, _: Key) -> &World {
        self
    }
}

impl WorldWrite for World {
    #[inline(always)]
    fn for_writing(&mut self, _: Entity, _: &Shape, _: Key) -> Result<Guard<'_>> {
        Ok(self.guard())
    }
}

// A generic parameter gets no deref coercion, so these two stand in for it.
#[diagnostic::do_not_recommend]
impl<P: Deref<Target: WorldRead>> WorldRead for P {
    #[inline(always)]
    fn for_reading(&self, key: Key) -> &World {
        (**self).for_reading(key)
    }
}

#[diagnostic::do_not_recommend]
impl<P: DerefMut<Target: WorldWrite>> WorldWrite for P {
    #[inline(always)]
    fn for_writing(&mut self, entity: Entity, shape: &Shape, key: Key) -> Result<Guard<'_>> {
        (**self).for_writing(entity, shape, key)
    }
}
