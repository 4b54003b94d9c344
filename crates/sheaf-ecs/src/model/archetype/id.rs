//! The methods and conversions of entity handles that know their archetype.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::{Archetype, Extends, Id, Key, Member, WorldRead};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::types::data_as;

impl<A> Id<A> {
    /// An id that is never alive, for a reference that points nowhere yet.
    pub const DANGLING: Self = Self::new(Entity::DANGLING);

    /// The untyped handle.
    #[inline(always)]
    pub const fn entity(self) -> Entity {
        self.entity
    }

    /// The same entity, as a member of an ancestor.
    #[inline(always)]
    pub const fn upcast<Ancestor>(self) -> Id<Ancestor>
    where
        A: Extends<Ancestor>,
    {
        Id::new(self.entity)
    }

    /// The same entity, as a member of a descendant. Fails if it is not one, or is not alive. O(1).
    #[inline]
    pub fn downcast<Descendant: Extends<A>>(
        self,
        world: &impl WorldRead,
    ) -> Result<Id<Descendant>> {
        self.entity.downcast(world)
    }
}

impl Entity {
    /// This entity as a member of the archetype `A`. Fails if it is not one, or is not alive. O(1).
    #[inline]
    pub fn downcast<A: Archetype>(self, world: &impl WorldRead) -> Result<Id<A>> {
        world.for_reading(Key).get::<Member<A>>(self).map(|_| Id::new(self))
    }
}

impl<A> From<Id<A>> for Entity {
    #[inline(always)]
    fn from(id: Id<A>) -> Self {
        id.entity
    }
}

impl<A> From<&Id<A>> for Entity {
    #[inline(always)]
    fn from(id: &Id<A>) -> Self {
        id.entity
    }
}

data_as!([A: 'static] Id<A> as Entity, Id::entity, Id::new);

#[cfg(feature = "serde")]
impl<A> serde::Serialize for Id<A> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.entity().serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, A> serde::Deserialize<'de> for Id<A> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Entity::deserialize(deserializer).map(Self::new)
    }
}

always_copy! { [A] Id<A>; }

// The derives would ask each of these traits of `A`.
impl<A> Eq for Id<A> {}

impl<A> PartialEq for Id<A> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.entity == other.entity
    }
}

impl<A> Ord for Id<A> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        self.entity.cmp(&other.entity)
    }
}

impl<A> PartialOrd for Id<A> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<A> Hash for Id<A> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.entity.hash(state);
    }
}

impl<A> fmt::Display for Id<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entity.fmt(f)
    }
}

impl<A: Archetype> fmt::Debug for Id<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", A::NAME, self.entity)
    }
}
