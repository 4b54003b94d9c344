//! Declared archetypes: named, inheritable sets of components, with typed ids and accessors.

mod access;
mod id;
mod membership;
mod open;
mod plumbing;

pub use access::{WorldRead, WorldWrite};
pub use membership::{Exact, Member};
pub use open::{Comp, EntityMut, EntityRef};
pub use plumbing::{
    Descends, Differ, FieldAt, Marks, Offers, Pair, assert_declarable, assert_extendable,
    assert_mixable,
};

pub use crate::query::members::{Exactly, Id};

use crate::base::error::Result;
use crate::storage::bundle::{Bundle, MutRefs, Refs, Shape};
use crate::world::staging::Spawner;
pub(crate) use access::Key;

/// A named set of components. Declare one with [`#[archetype]`](macro@crate::archetype).
///
/// An entity is a member of the archetype that it was spawned as, and of that one's ancestors, for
/// as long as it lives. Having the same components does not make it one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an archetype",
    note = "declare it with `#[archetype]`"
)]
pub trait Archetype: Bundle {
    /// The stable name: the identifier, or the `name` option.
    const NAME: &'static str;
    /// The stable names of [`Member`] and [`Exact`].
    #[doc(hidden)]
    const TAG_NAMES: [&'static str; 2];
    /// Marks an entity as a member of this archetype and of its ancestors.
    #[doc(hidden)]
    const LINEAGE: &'static Shape;

    /// Spawns a member in a world, or stages that in [`Commands`](crate::Commands). O(1).
    #[inline(always)]
    fn spawn(self, spawner: &mut impl Spawner) -> Id<Self> {
        Id::new(spawner.spawn(self))
    }

    /// Borrows every component, inherited ones included, with one entity lookup. O(1).
    ///
    /// Fails if the entity is not alive, or has lost one of the components.
    #[inline(always)]
    fn read_all(world: &impl WorldRead, id: Id<impl Extends<Self>>) -> Result<Refs<'_, Self>> {
        world.for_reading(Key).storage().view_member::<Self>(id.entity())
    }

    /// As [`read_all`](Self::read_all), mutably.
    #[inline(always)]
    fn write_all(
        world: &mut impl WorldWrite,
        id: Id<impl Extends<Self>>,
    ) -> Result<MutRefs<'_, Self>> {
        world.for_writing(id.entity(), Self::SHAPE, Key)?.view_member_mut::<Self>(id.entity())
    }
}

/// Holds for the archetype `Ancestor` itself, and for all that extend it, directly or not.
///
/// A function that takes an `Id<impl Extends<Vessel>>` accepts the id of any kind of `Vessel`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `{Ancestor}`, and does not extend it",
    label = "needs `{Ancestor}` or an archetype that extends it",
    note = "to go from an ancestor's id to a descendant's, use `downcast`, which checks the entity"
)]
pub trait Extends<Ancestor>: Archetype {
    #[doc(hidden)]
    const FROM_MACRO: ();
}

#[diagnostic::do_not_recommend]
impl<A: Archetype + Descends<Ancestor>, Ancestor> Extends<Ancestor> for A {
    const FROM_MACRO: () = ();
}
