//! What `#[derive(Term)]` builds on.
//!
//! A loop yields the user's own struct if every field yields its own type there. Otherwise it yields
//! a view with the same field names. The derive asks a [`Yields`] which holds, and picks with [`If`].

#![allow(missing_docs, missing_debug_implementations, reason = "no part of the API")]

use std::marker::PhantomData;

use super::{ReadOnly, Term};

/// What one kind of loop yields for a term.
pub trait Form {
    type Of<'w, 's, Q: Term>;
}

macro_rules! forms {
    ($($form:ident<$w:lifetime, $s:lifetime> = $of:ty;)*) => {$(
        pub enum $form {}

        impl Form for $form {
            type Of<$w, $s, Q: Term> = $of;
        }
    )*};
}

forms! {
    Item<'w, 's> = Q::Item<'w>;
    Shared<'w, 's> = Q::Shared<'w, 's>;
    Lent<'w, 's> = Q::Lent<'w>;
    Chunk<'w, 's> = Q::Chunk<'w>;
}

/// Answers questions about a type. An inherent constant hides that of [`Otherwise`] only where its
/// bounds hold, so no question is a compile error.
pub struct Yields<Q>(PhantomData<Q>);

impl<Q: Term> Yields<Q> {
    pub const ANYTHING: bool = true;
}

impl<Q: Term<Item<'static> = Q>> Yields<Q> {
    pub const ITSELF: bool = true;
}

impl<Q: Term<Lent<'static> = Q>> Yields<Q> {
    pub const ITSELF_WHEN_LENT: bool = true;
}

// A generic struct has a view for each of the two, even if it only reads.
impl<Q: ReadOnly<Item<'static> = I, Shared<'static, 'static> = I>, I> Yields<Q> {
    pub const THE_SAME_WHEN_SHARED: bool = true;
}

pub trait Otherwise {
    const ANYTHING: bool = false;
    const ITSELF: bool = false;
    const ITSELF_WHEN_LENT: bool = false;
    const THE_SAME_WHEN_SHARED: bool = false;
}

impl<Q> Otherwise for Yields<Q> {}

pub struct If<const HOLDS: bool>;

pub trait Choice {
    type Of<Then, Else>;
}

impl Choice for If<true> {
    type Of<Then, Else> = Then;
}

impl Choice for If<false> {
    type Of<Then, Else> = Else;
}

/// Fails to compile for a field that is no term.
pub const fn assert_term<Q: Term>() {}
