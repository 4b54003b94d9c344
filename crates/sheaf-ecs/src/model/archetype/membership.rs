//! The hidden tags that record which archetypes an entity belongs to.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use super::Archetype;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::name::Naming;
use crate::base::schema::plumbing::{Codec, Describer, Fields, Kind, NodeId, TypedFns};
use crate::base::sort::ColdSort;
use crate::query::members::ArchetypeTags;
use crate::storage::bundle::Leaf;
use crate::storage::component::{
    Abilities, Component, Constant, Dense, Membership, Tag, WithoutTicks,
};
use crate::world::World;

/// A hidden tag of the archetype `A`.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct ArchetypeTag<A, const EXACT: bool>(PhantomData<fn() -> A>);

/// The tag of every entity that was spawned as `A` or as a descendant. Its name is `sheaf::Is<A>`.
pub type Member<A> = ArchetypeTag<A, false>;
/// The tag of every entity that was spawned as `A` itself. Its name is `sheaf::Exactly<A>`.
pub type Exact<A> = ArchetypeTag<A, true>;

#[diagnostic::do_not_recommend]
impl<A: Archetype> ArchetypeTags for A {
    type Member = Member<A>;
    type Exact = Exact<A>;
}

impl<A: Archetype, const EXACT: bool> Component for ArchetypeTag<A, EXACT> {
    type Layout = Dense;
    type Tracking = WithoutTicks;
    const ABILITIES: Abilities<Self> = Abilities {
        name: Some(A::TAG_NAMES[EXACT as usize]),
        origin: A::TAG_NAMES[EXACT as usize],
        default: Some(Self::make),
        clone: Some(Self::clone),
        data: Some(TypedFns::NEW),
        ..Abilities::NONE
    };
    const CONSTANT: Option<Constant<Self>> = Some(Constant::of(Self(PhantomData)));
    const MEMBERSHIP: Option<&'static Membership> = Some(&Membership {
        archetype: Naming::new(Some(A::NAME), type_name::<A>),
        exact: EXACT,
        parts: || (TypeId::of::<A>(), A::SHAPE.plain_parts()),
        lineage: || A::LINEAGE,
    });
}

impl<A: Archetype, const EXACT: bool> Tag for ArchetypeTag<A, EXACT> {
    #[inline(always)]
    fn make() -> Self {
        Self(PhantomData)
    }
}

impl<A, const EXACT: bool> Clone for ArchetypeTag<A, EXACT> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

/// A record without fields, as any derived tag is.
impl<A: Archetype, const EXACT: bool> Codec for ArchetypeTag<A, EXACT> {
    const SIZE: Option<usize> = Some(0);
    const ENTITIES: bool = false;

    fn describe(types: &mut Describer) -> NodeId {
        types.named::<Self>(A::TAG_NAMES[EXACT as usize], |_| {
            Kind::Record(Fields::new(Vec::new(), &[]))
        })
    }

    fn put(&self, _: &mut [u8], _: bool) {}

    fn take(_: &[u8]) -> Self {
        Self::make()
    }
}

impl Membership {
    /// Whether this is an [`Exact`] tag, and `other` is a tag of a descendant of its archetype.
    pub(crate) fn gives_way_to(&self, other: &Self) -> bool {
        let is_own = |tag: &Self| (tag.parts)().0 == (self.parts)().0;
        let mut is_ancestor = false;
        if self.exact && !is_own(other) {
            (other.lineage)().each_leaf(0, &mut |(Leaf::Tag(tag) | Leaf::Value(tag))| {
                is_ancestor |= tag.membership.is_some_and(is_own);
            });
        }
        is_ancestor
    }
}

impl World {
    /// The stable names of the archetypes that `entity` is a member of, ancestors included, sorted.
    pub fn archetypes_of(&self, entity: impl Into<Entity>) -> Result<Vec<&str>> {
        let (entity, location) = self.locate(entity.into())?;
        let tags =
            self.storage().components_of(entity, location).filter_map(|info| info.membership());
        let members = tags.filter(|tag| !tag.exact);
        let mut names: Vec<_> = members.filter_map(|tag| tag.archetype.given).collect();
        names.cold_sort();
        Ok(names)
    }
}
