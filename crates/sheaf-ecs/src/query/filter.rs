//! Query filters: conditions that yield nothing.

use std::marker::PhantomData;

use crate::base::memory::Tick;
use crate::storage::bundle::{Bundle, Cursor, Maybe, Shape, Window};
use crate::storage::{Storage, Table};

/// A condition on a query's entities: [`With`], [`Without`], [`Or`], [`Added`](super::Added),
/// [`Changed`](super::Changed), or a tuple of filters that must all hold.
///
/// # Safety
/// Only Sheaf implements this. The cursor passes exactly the rows that `SHAPE` describes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    note = "a filter is `With<B>`, `Without<B>`, `Or<(..)>`, `Added<T>`, `Changed<T>`, or a tuple of filters"
)]
pub unsafe trait Filter: 'static {
    #[doc(hidden)]
    const SHAPE: &'static Shape;
    #[doc(hidden)]
    type Cursor: Cursor;
}

/// Passes entities that have all of `B`, as [`World::has`](crate::World::has) sees it.
pub struct With<B>(PhantomData<B>);

/// Passes the entities that [`With<B>`] does not: those that lack at least one part of `B`.
///
/// To exclude each of two components, use `(Without<A>, Without<B>)`.
pub struct Without<B>(PhantomData<B>);

/// Passes entities that any filter of the tuple passes.
pub struct Or<Filters>(PhantomData<Filters>);

// SAFETY: this is the bundle's own cursor.
unsafe impl<B: Bundle> Filter for With<B> {
    const SHAPE: &'static Shape = &Shape::with(B::SHAPE);
    type Cursor = B::Cursor;
}

// SAFETY: `Not` inverts the bundle's cursor.
unsafe impl<B: Bundle> Filter for Without<B> {
    const SHAPE: &'static Shape = &Shape::not(B::SHAPE);
    type Cursor = Not<B::Cursor>;
}

/// The cursor of [`Without`].
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Not<K>(Maybe<K>);

// SAFETY: nothing is fetched through it.
unsafe impl<K: Cursor> Cursor for Not<K> {
    const SPARSE: bool = K::SPARSE;

    #[inline(always)]
    fn resolve(storage: &Storage) -> Self {
        Self(Maybe::resolve(storage))
    }

    #[inline(always)]
    fn bind(&mut self, table: &Table) -> bool {
        self.0.bind(table);
        K::SPARSE || !self.0.bound
    }

    #[inline(always)]
    unsafe fn select<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
        if !K::SPARSE {
            return candidates;
        }
        // SAFETY: the caller's promise.
        candidates & !unsafe { self.0.present::<false>(window, candidates) }
    }
}

/// The cursor of [`Or`].
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct AnyOf<K>(K);

macro_rules! tuple_filter {
    ($($F:ident $n:tt),*) => {
        // SAFETY: a tuple of cursors passes the rows that all of them do.
        unsafe impl<$($F: Filter),*> Filter for ($($F,)*) {
            const SHAPE: &'static Shape = &Shape::all(&[$($F::SHAPE),*]);
            type Cursor = ($($F::Cursor,)*);
        }

        // SAFETY: `AnyOf` passes the rows that any of them does.
        unsafe impl<$($F: Filter),*> Filter for Or<($($F,)*)> {
            const SHAPE: &'static Shape = &Shape::any(&[$($F::SHAPE),*]);
            type Cursor = AnyOf<($(Maybe<$F::Cursor>,)*)>;
        }

        #[allow(unused_variables, unused_mut, unused_unsafe)]
        // SAFETY: nothing is fetched through it.
        unsafe impl<$($F: Cursor),*> Cursor for AnyOf<($(Maybe<$F>,)*)> {
            const SPARSE: bool = false $(|| $F::SPARSE)*;
            const TICKS: bool = false $(|| $F::TICKS)*;
            const LINKS: bool = false $(|| $F::LINKS)*;

            #[inline(always)]
            fn resolve(storage: &Storage) -> Self {
                Self(Cursor::resolve(storage))
            }

            #[inline(always)]
            fn bind(&mut self, table: &Table) -> bool {
                self.0.bind(table) && (false $(|| self.0.$n.bound)*)
            }

            #[inline(always)]
            unsafe fn select<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
                // SAFETY: the caller's promise.
                unsafe { 0 $(| self.0.$n.present::<TICKS>(window, candidates))* }
            }

            #[inline(always)]
            unsafe fn is_quiet(&self, row: usize, since: Tick) -> bool {
                // SAFETY: only bound cursors are asked.
                unsafe { true $(&& (!self.0.$n.bound || self.0.$n.inner.is_quiet(row, since)))* }
            }

            #[inline(always)]
            unsafe fn active_groups(&self, row: usize, since: Tick) -> u64 {
                let mut active = 0;
                $(if self.0.$n.bound {
                    // SAFETY: only bound cursors are asked.
                    active |= unsafe { self.0.$n.inner.active_groups(row, since) };
                })*
                active
            }
        }
    };
}

for_tuples!(tuple_filter);

debug_by_name! {
    [B] With<B>;
    [B] Without<B>;
    [Filters] Or<Filters>;
}
