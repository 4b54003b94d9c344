//! The filters for entities whose links have changed, and the hidden tags whose ticks they read.

use std::marker::PhantomData;

use super::Changed;
use crate::base::schema::plumbing::TypedFns;
use crate::storage::component::{Abilities, Component, Sparse, WithTicks};
use crate::storage::relation::Relation;

/// Passes entities that have gained or lost a target in `R`, such as a child with a new parent. It
/// looks as far back as [`Changed`] does.
///
/// # Panics
/// A query with it panics unless [`World::track_links`](crate::World::track_links) was called for `R`.
pub type TargetsChanged<R> = Changed<TargetsMark<R>>;

/// As [`TargetsChanged`], for entities that have gained or lost a source, such as a parent with
/// other children.
pub type SourcesChanged<R> = Changed<SourcesMark<R>>;

macro_rules! mark {
    ($($name:ident $stable:literal;)*) => {$(
        /// A tag that is inserted anew whenever the links at one side of its entity change. As a
        /// component, its ticks go through snapshots, files and transactions as any other's do.
        #[derive(crate::Data)]
        #[data(name = $stable)]
        #[allow(missing_debug_implementations, reason = "no part of the API")]
        pub struct $name<R: Relation>(#[data(skip)] PhantomData<fn() -> R>);

        impl<R: Relation> Default for $name<R> {
            fn default() -> Self {
                Self(PhantomData)
            }
        }

        impl<R: Relation> Component for $name<R> {
            type Layout = Sparse;
            type Tracking = WithTicks;
            const ABILITIES: Abilities<Self> = Abilities {
                name: Some($stable),
                origin: $stable,
                default: Some(Self::default),
                clone: Some(|_| Self::default()),
                data: Some(TypedFns::NEW),
                ..Abilities::NONE
            };
            const IS_LINK_MARK: bool = true;
        }
    )*};
}

mark! {
    TargetsMark "sheaf::LinksOut";
    SourcesMark "sheaf::LinksIn";
}

/// A filter that found no mark would pass nothing, and so give a wrong result unnoticed.
#[cold]
pub(super) fn untracked(mark: &str) -> ! {
    let relation =
        mark.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>')).unwrap_or(mark);
    panic!(
        "changes to the links of `{relation}` are not tracked\n\
         help: call `world.track_links::<{relation}>()` first"
    )
}
