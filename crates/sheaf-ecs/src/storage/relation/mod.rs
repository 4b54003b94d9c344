//! Relations: typed, ordered links from a source entity to a target, and where they are kept.

mod cascade;
mod derived;
mod links;
mod marks;
mod memo;
mod neighbours;
mod payload;
mod route;
mod store;
mod targets;
mod view;

use std::any::type_name;

pub(crate) use derived::Derived;
pub(crate) use links::{LinkId, Links, Side};
pub(crate) use marks::{SourcesMark, TargetsMark, split_mark_name};
pub(crate) use memo::Memo;
pub use neighbours::Neighbours;
pub(crate) use payload::Payload;
pub(crate) use plumbing::Rules;
pub(crate) use route::{Route, Verdicts};
pub use store::RelationInfo;
pub(crate) use store::{RelationKey, RelationStores, RelationsImage, SavedLink, Store};
pub(crate) use targets::TargetColumn;
pub use view::{Ancestors, Descendants, Relations};

use crate::base::entity::Entity;
use crate::base::name::{Naming, TypeName};
use crate::storage::component::Abilities;

/// A kind of link from a source entity to a target; a value of it is one link's payload.
/// Implement it with [`#[derive(Relation)]`](macro@crate::Relation), which lists the options.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    note = "add `#[derive(Relation)]` to `{Self}`"
)]
pub trait Relation: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    const ABILITIES: Abilities<Self>;
    #[doc(hidden)]
    const RULES: Rules;
}

/// A relation whose links form trees. The derive implements this for every relation that is both
/// `exclusive` and `acyclic`.
#[diagnostic::on_unimplemented(
    message = "the links of `{Self}` do not form trees",
    note = "add `#[relation(exclusive, acyclic)]` to `{Self}`"
)]
pub trait TreeRelation: Relation {
    #[doc(hidden)]
    const FROM_MACRO: ();
}

#[diagnostic::do_not_recommend]
impl<R: Relation + plumbing::FormsTrees> TreeRelation for R {
    const FROM_MACRO: () = ();
}

/// Links a child to its parent. A child has one parent and is despawned with it, children keep
/// their order, and no entity can become its own ancestor.
#[derive(crate::Relation, crate::Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[relation(exclusive, acyclic, cascade)]
pub struct ChildOf;

impl Rules {
    /// Stops a hand-written [`TreeRelation`] that is not one from compiling.
    pub(crate) const fn assert_tree(self) {
        let is_tree = self.exclusive && self.acyclic && !self.symmetric;
        assert!(is_tree, "a `TreeRelation` is exclusive and acyclic");
    }

    /// Whether a list that has each link once has the one between these ends.
    #[inline]
    pub(crate) fn lists(self, [source, target]: [Entity; 2]) -> bool {
        !self.symmetric || source.index() <= target.index()
    }

    /// The rules that are stated, with those that they imply. `None` if they contradict each other.
    pub(crate) fn stated(
        [exclusive, acyclic, cascade, one_to_one, symmetric]: [bool; 5],
    ) -> Option<Self> {
        let exclusive = exclusive || one_to_one;
        let one_to_one = one_to_one || (exclusive && symmetric);
        let rules = Self { exclusive, acyclic, cascade, one_to_one, symmetric };
        (!(symmetric && acyclic)).then_some(rules)
    }
}

pub(crate) const fn relation_name<R: Relation>() -> TypeName {
    TypeName::of(const { &Naming::new(R::ABILITIES.name, type_name::<R>) })
}

/// What the derives' output refers to.
pub(crate) mod plumbing {
    /// The options of a relation, as its derive found them.
    #[derive(Clone, Copy, PartialEq)]
    #[allow(missing_debug_implementations, reason = "no part of the API")]
    pub struct Rules {
        /// A source has at most one target.
        pub exclusive: bool,
        /// No entity can reach itself.
        pub acyclic: bool,
        /// Sources are despawned with their target.
        pub cascade: bool,
        /// A target has at most one source of each realm. Such a relation is also `exclusive`.
        pub one_to_one: bool,
        /// Every link also leads back. Such a relation is not `acyclic`.
        pub symmetric: bool,
    }

    /// What the derive implements in place of [`TreeRelation`](super::TreeRelation). That takes a
    /// `diagnostic` attribute, whose name a user's module may hide.
    pub trait FormsTrees {}
}
