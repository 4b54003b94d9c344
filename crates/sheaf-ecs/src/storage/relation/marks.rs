//! The hidden tags whose ticks say when an entity's links of one relation last changed.

use std::marker::PhantomData;

use super::{Relation, relation_name};
use crate::base::name::TypeName;
use crate::base::schema::plumbing::{Codec, Describer, Fields, Kind, NodeId, TypedFns};
use crate::storage::component::{Abilities, Component, Sparse, WithTicks};

/// The names of the marks on sources and on targets. The relation's stable name is their argument.
const NAMES: [&str; 2] = ["sheaf::LinksOut", "sheaf::LinksIn"];

/// A tag that is inserted anew whenever the links at one side of its entity change. As a component,
/// its ticks go through snapshots, files and transactions as any other's do.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct LinkMark<R, const INCOMING: bool>(PhantomData<fn() -> R>);

/// The mark of an entity whose targets have changed.
pub type TargetsMark<R> = LinkMark<R, false>;
/// The mark of an entity whose sources have changed.
pub type SourcesMark<R> = LinkMark<R, true>;

impl<R, const INCOMING: bool> Default for LinkMark<R, INCOMING> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<R: Relation, const INCOMING: bool> Component for LinkMark<R, INCOMING> {
    type Layout = Sparse;
    type Tracking = WithTicks;
    const ABILITIES: Abilities<Self> = Abilities {
        name: Some(NAMES[INCOMING as usize]),
        origin: NAMES[INCOMING as usize],
        no_checksum: R::ABILITIES.no_checksum,
        default: Some(Self::default),
        clone: Some(|_| Self::default()),
        data: Some(TypedFns::NEW),
        ..Abilities::NONE
    };
    const MARKED_RELATION: Option<fn() -> TypeName> = Some(relation_name::<R>);
}

/// A record without fields, whose schema says nothing of the relation's Rust type.
impl<R: Relation, const INCOMING: bool> Codec for LinkMark<R, INCOMING> {
    const SIZE: Option<usize> = Some(0);
    const ENTITIES: bool = false;

    fn describe(types: &mut Describer) -> NodeId {
        types
            .named::<Self>(NAMES[INCOMING as usize], |_| Kind::Record(Fields::new(Vec::new(), &[])))
    }

    fn put(&self, _: &mut [u8], _: bool) {}

    fn take(_: &[u8]) -> Self {
        Self::default()
    }
}

#[cfg(feature = "save")]
pub(super) fn descriptors<R: Relation>() -> [&'static crate::storage::component::Descriptor; 2] {
    use crate::storage::component::Descriptor;
    [Descriptor::of::<TargetsMark<R>>(), Descriptor::of::<SourcesMark<R>>()]
}

/// If `name` is a mark's: its position in [`RelationInfo::marks`](super::RelationInfo), and the name
/// of its relation.
pub(crate) fn split_mark_name(name: &str) -> Option<(usize, &str)> {
    let (head, rest) = name.split_once('<')?;
    let side = NAMES.iter().position(|one| *one == head)?;
    Some((side, rest.strip_suffix('>')?))
}
