//! The query term and the filter that test which archetype an entity is a member of.

use std::marker::PhantomData;

use crate::base::entity::Entity;
use crate::storage::bundle::Bundle;
use crate::storage::component::Tag;

/// A handle to a member of the archetype `A`, the size of an [`Entity`], also inside an `Option`.
///
/// Every verb that takes an entity takes it too. As a query term, it yields the id of each member.
#[repr(transparent)]
pub struct Id<A> {
    pub(crate) entity: Entity,
    archetype: PhantomData<fn() -> A>,
}

impl<A> Id<A> {
    #[inline(always)]
    pub(crate) const fn new(entity: Entity) -> Self {
        Self { entity, archetype: PhantomData }
    }
}

/// Passes what [`With<A>`](super::With) does, except the members of descendants of the archetype `A`.
pub struct Exactly<A>(PhantomData<A>);

/// The hidden tags of an [`Archetype`](crate::Archetype). Every archetype implements this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an archetype",
    note = "declare it with `#[archetype]`"
)]
pub trait ArchetypeTags: Bundle {
    /// The tag of every entity that was spawned as the archetype or as a descendant.
    type Member: Tag;
    /// The tag of every entity that was spawned as the archetype itself.
    type Exact: Tag;
}

debug_by_name! {
    [A] Exactly<A>;
}
