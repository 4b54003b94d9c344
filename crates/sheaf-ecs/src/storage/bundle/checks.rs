//! What lets `#[derive(Bundle)]` report a mistake once, in the user's terms.

use super::Bundle;
use crate::storage::component::Probe;

/// [`Bundle`], with an error that lists no impls.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle",
    label = "cannot be attached to an entity",
    note = "add `#[derive(Component)]` or `#[derive(Bundle)]` to `{Self}`, or wrap it in a struct that has one",
    note = "a relation is no component: link two entities with `relate`, and query links with `Related<R>` or `Target<R, T>`"
)]
pub trait Attachable {
    /// Naming it makes the check.
    const CHECK: () = ();
}

#[diagnostic::do_not_recommend]
impl<B: Bundle> Attachable for B {}

/// Names `Self` by way of a constant, so that an error in that stands in for any about `Self`.
pub trait After<const CHECK: usize> {
    /// `Self`.
    type Type;
}

impl<T> After<0> for T {
    type Type = T;
}

/// The fallbacks for a type that is not a derived bundle, or whose derive failed.
#[allow(missing_docs)]
pub trait NotDerived {
    const DEPTH: u32 = 0;
    /// A derived bundle's own constant of this name uses those of its fields, so the compiler shows
    /// the name when it finds a cycle.
    const BUNDLES_CONTAIN_EACH_OTHER_SO_REMOVE_THIS_FIELD: usize = 0;
}

impl<T> NotDerived for T {}

#[allow(missing_docs)]
impl<B: Bundle> Probe<B> {
    pub const DEPTH: u32 = B::SHAPE.depth();
}
