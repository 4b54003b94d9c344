//! The type-level helpers that `#[mixin]` and `#[archetype]` expand to.

use std::marker::PhantomData;

use crate::storage::component::Component;

/// Gives the type of field `N`, so that a struct that takes the field need not have it in scope.
pub trait FieldAt<const N: usize> {
    /// The field's type.
    type Type;
}

/// Names `T` by way of `PhantomData<T>`.
///
/// `Owner` keeps the bound of one struct from matching that of the struct it took the field from.
pub trait Marks<Owner: ?Sized> {
    /// `T`.
    type Type;
}

impl<T, Owner: ?Sized> Marks<Owner> for PhantomData<T> {
    type Type = T;
}

/// What `#[archetype]` implements in place of [`Extends`](super::Extends). That takes a `diagnostic`
/// attribute, whose name a user's module may hide.
pub trait Descends<Ancestor> {}

/// A type that has a hidden macro, which pastes its fields into another struct.
pub trait Offers {}

/// [`Offers`], with an error worded for `#[mixin]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component with named fields, so it cannot be mixed in",
    label = "not a source",
    note = "make it a struct with named fields and `#[derive(Component)]`, or hold it in a field"
)]
pub trait Mixable {}

#[diagnostic::do_not_recommend]
impl<T: Offers> Mixable for T {}

/// Fails to compile if `T` has no fields to offer.
pub const fn assert_mixable<T: Mixable>() {}

/// [`Offers`], with an error worded for `extends`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an archetype, so it cannot be extended",
    label = "not an archetype",
    note = "declare it with `#[archetype]`, or list its components as fields"
)]
pub trait Extendable {}

#[diagnostic::do_not_recommend]
impl<T: Offers> Extendable for T {}

/// Fails to compile if `T` has no fields to offer.
pub const fn assert_extendable<T: Extendable>() {}

/// Compares two concrete types: an inherent constant hides that of [`Differ`].
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Pair<A, B>(PhantomData<(A, B)>);

impl<A> Pair<A, A> {
    /// The types are one.
    pub const SAME: bool = true;
}

/// The answer of a [`Pair`] of two types.
pub trait Differ {
    /// They are not one.
    const SAME: bool = false;
}

impl<A, B> Differ for Pair<A, B> {}

/// [`Component`], with an error worded for an archetype's field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component, so an archetype cannot declare it",
    note = "each field is one component; spawn bundles and optional parts beside the archetype, in a tuple",
    note = "to inherit another archetype's components, use `#[archetype(extends(..))]`"
)]
pub trait Declarable {}

#[diagnostic::do_not_recommend]
impl<C: Component> Declarable for C {}

/// Fails to compile unless `C` is a component.
pub const fn assert_declarable<C: Declarable>() {}
