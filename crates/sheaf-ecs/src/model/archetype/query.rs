//! The query terms and filters that test membership.

use std::marker::PhantomData;

use super::{Archetype, Exact, Id, Member};
use crate::base::entity::Entity;
use crate::query::{Filter, ReadOnly, Term, With};
use crate::storage::bundle::{At, Shape};

/// Passes what [`With<A>`] does, except the members of descendants of the archetype `A`.
pub struct Exactly<A>(PhantomData<A>);

// SAFETY: the shape and the cursor are those of one filter.
unsafe impl<A: Archetype> Filter for Exactly<A> {
    const SHAPE: &'static Shape = <With<(A, Exact<A>)> as Filter>::SHAPE;
    type Cursor = <With<(A, Exact<A>)> as Filter>::Cursor;
}

// SAFETY: no column is touched, and the cursor passes only the rows that the shape describes.
unsafe impl<A: Archetype> Term for Id<A> {
    type Item<'w> = Self;
    type Shared<'w, 's> = Self;
    type Lent<'a> = Self;
    type Chunk<'a> = &'a [Self];
    const SHAPE: &'static Shape = <With<Member<A>> as Filter>::SHAPE;
    type Cursor = (<Entity as Term>::Cursor, <With<Member<A>> as Filter>::Cursor);

    #[inline(always)]
    unsafe fn fetch<'w>(_: &Self::Cursor, at: At) -> Self::Item<'w> {
        Self::new(at.entity)
    }

    #[inline(always)]
    unsafe fn fetch_shared<'w, 's>(_: &Self::Cursor, at: At) -> Self::Shared<'w, 's> {
        Self::new(at.entity)
    }

    #[inline(always)]
    unsafe fn fetch_chunk<'a>(cursor: &Self::Cursor, at: At) -> Self::Chunk<'a> {
        // SAFETY: the caller's promise, and `Id` is a transparent wrapper of `Entity`.
        unsafe {
            let entities = <Entity as Term>::fetch_chunk(&cursor.0, at);
            std::slice::from_raw_parts(entities.as_ptr().cast(), entities.len())
        }
    }

    #[inline(always)]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a> {
        *item
    }
}

// SAFETY: see above.
unsafe impl<A: Archetype> ReadOnly for Id<A> {}

debug_by_name! {
    [A] Exactly<A>;
}
