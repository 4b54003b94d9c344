//! Query terms: what a query yields for each entity.

use std::marker::PhantomData;
use std::ops::Range;

use super::changes::{Mut, MutHasNoSlices, TickSlots};
use super::members::{ArchetypeTags, Id};
use crate::base::entity::Entity;
use crate::base::memory::Now;
use crate::storage::bundle::{
    At, Bundle, Column, Cursor, Fetch, LaneVisitor, LentRead, LentWrite, Maybe, Read, Shape,
    Slices, SlicesMut, Write,
};
use crate::storage::component::{Component, Layout, Tracking};
use crate::storage::{Storage, Table};

/// What a query yields: [`Entity`], `&B` or `&mut B` for any [`Bundle`], [`Mut`],
/// [`Has`], a term that follows links such as [`Target`](super::Target), an `Option` or a tuple of
/// terms, or a struct with [`#[derive(Term)]`](macro@crate::Term).
///
/// # Safety
/// Only Sheaf and the derive implement this. `SHAPE` lists every column that the fetching methods touch.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query term",
    note = "a term is `Entity`, `&B`, `&mut B`, `Mut<T>`, `Has<B>`, an `Option` or a tuple of terms, or a struct with `#[derive(Term)]`",
    note = "filters such as `With<B>` go in `.filter()`, or second in `Query<Terms, Filters>`"
)]
pub unsafe trait Term {
    /// What `iter_mut`, `get_mut` and a `for` loop over the query yield.
    type Item<'w>;
    /// What `iter` and `get` yield: every `&mut B` becomes a `&B` that borrows the query for `'s`.
    type Shared<'w, 's>;
    /// What `for_each` lends: plain references, whatever the storage kind.
    type Lent<'a>;
    /// What `for_each_chunk` lends: slices.
    type Chunk<'a>;

    #[doc(hidden)]
    const SHAPE: &'static Shape;
    #[doc(hidden)]
    type Cursor: Cursor;

    // The fetching methods need a cursor that matches the rows, and the right to access them as
    // `SHAPE` says for as long as the result lives. All but `fetch_shared` need them stamped too.
    #[doc(hidden)]
    unsafe fn fetch<'w>(cursor: &Self::Cursor, at: &At) -> Self::Item<'w>;
    #[doc(hidden)]
    unsafe fn fetch_shared<'w, 's>(cursor: &Self::Cursor, at: &At) -> Self::Shared<'w, 's>;
    #[doc(hidden)]
    unsafe fn fetch_chunk<'a>(cursor: &Self::Cursor, at: &At) -> Self::Chunk<'a>;
    #[doc(hidden)]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a>;

    /// [`Cursor::stamp`], for the columns that the term writes.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn stamp(_cursor: &Self::Cursor, _rows: Range<usize>, _now: Now) {}

    /// [`Cursor::each_lane`], for the columns that the term writes.
    #[doc(hidden)]
    #[inline(always)]
    fn each_written_lane(_cursor: &mut Self::Cursor, _bound: bool, _visit: &mut impl LaneVisitor) {}
}

/// A [`Term`] that writes nothing, so that a shared world can run it.
///
/// # Safety
/// Only Sheaf and the derive implement this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a read-only query term",
    note = "use `query_mut` for terms that write"
)]
pub unsafe trait ReadOnly: Term {}

// SAFETY: the bundle's shape lists its columns, and they are only read.
unsafe impl<B: Bundle> Term for &B {
    type Item<'w> = B::View<'w, Read>;
    type Shared<'w, 's> = B::View<'w, Read>;
    type Lent<'a> = B::View<'a, LentRead>;
    type Chunk<'a> = B::View<'a, Slices>;
    const SHAPE: &'static Shape = B::SHAPE;
    type Cursor = B::Cursor;

    #[inline(always)]
    unsafe fn fetch<'w>(cursor: &B::Cursor, at: &At) -> Self::Item<'w> {
        // SAFETY: the cursor matches the row, which nothing writes during `'w`.
        unsafe { B::view::<Read>(cursor, at) }
    }

    #[inline(always)]
    unsafe fn fetch_shared<'w, 's>(cursor: &B::Cursor, at: &At) -> Self::Shared<'w, 's> {
        // SAFETY: nothing writes these columns in matching rows while the query's world is borrowed.
        unsafe { B::view::<Read>(cursor, at) }
    }

    #[inline(always)]
    unsafe fn fetch_chunk<'a>(cursor: &B::Cursor, at: &At) -> Self::Chunk<'a> {
        // SAFETY: the cursor matches the rows, which nothing writes during `'a`.
        unsafe { B::view::<Slices>(cursor, at) }
    }

    #[inline(always)]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a> {
        B::lend::<Read>(item)
    }
}

// SAFETY: the term fetches only shared references.
unsafe impl<B: Bundle> ReadOnly for &B {}

// SAFETY: the shape says that every column of the bundle is written.
unsafe impl<B: Bundle> Term for &mut B {
    type Item<'w> = B::View<'w, Write>;
    type Shared<'w, 's> = B::View<'s, Read>;
    type Lent<'a> = B::View<'a, LentWrite>;
    type Chunk<'a> = B::View<'a, SlicesMut>;
    const SHAPE: &'static Shape = &Shape::write(B::SHAPE);
    type Cursor = B::Cursor;

    #[inline(always)]
    unsafe fn fetch<'w>(cursor: &B::Cursor, at: &At) -> Self::Item<'w> {
        // SAFETY: the cursor matches the row, which is stamped and lent only here during `'w`.
        unsafe { B::view::<Write>(cursor, at) }
    }

    #[inline(always)]
    unsafe fn fetch_shared<'w, 's>(cursor: &B::Cursor, at: &At) -> Self::Shared<'w, 's> {
        // SAFETY: the query, which alone could write the row, is borrowed for `'s`.
        unsafe { B::view::<Read>(cursor, at) }
    }

    #[inline(always)]
    unsafe fn fetch_chunk<'a>(cursor: &B::Cursor, at: &At) -> Self::Chunk<'a> {
        // SAFETY: the cursor matches the rows, which are stamped and lent only here during `'a`.
        unsafe { B::view::<SlicesMut>(cursor, at) }
    }

    #[inline(always)]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a> {
        B::lend::<Write>(item)
    }

    #[inline(always)]
    unsafe fn stamp(cursor: &B::Cursor, rows: Range<usize>, now: Now) {
        // SAFETY: the cursor is bound to the table of the rows, and there is at least one.
        unsafe { cursor.stamp(rows, now) }
    }

    #[inline(always)]
    fn each_written_lane(cursor: &mut B::Cursor, bound: bool, visit: &mut impl LaneVisitor) {
        cursor.each_lane(bound, visit);
    }
}

// SAFETY: the shape says that the column is written.
unsafe impl<T: Component> Term for Mut<'_, T> {
    type Item<'w> = Mut<'w, T>;
    type Shared<'w, 's> = <T::Layout as Layout<T>>::Ref<'s>;
    type Lent<'a> = Mut<'a, T, &'a mut T>;
    type Chunk<'a> = MutHasNoSlices;
    const SHAPE: &'static Shape = &Shape::write(T::SHAPE).unsliceable(true).lending_ticks();
    type Cursor = Column<T>;

    #[inline(always)]
    unsafe fn fetch<'w>(column: &Column<T>, at: &At) -> Self::Item<'w> {
        // SAFETY: the column matches the row, which with its ticks is lent only here during `'w`.
        unsafe {
            let row = column.lane_row_mut(at);
            let ticks = T::Tracking::ON.then(|| TickSlots {
                changed: &mut *column.changed_tick(row),
                highest: [column.ticks().highest(row), column.ticks().highest_in_group(row)],
                added: &*column.ticks().added().add(row),
                now: at.now.tick,
                since: at.since,
            });
            Mut::new(T::Layout::get_mut(&column.pointers, row), ticks)
        }
    }

    #[inline(always)]
    unsafe fn fetch_shared<'w, 's>(column: &Column<T>, at: &At) -> Self::Shared<'w, 's> {
        // SAFETY: the query, which alone could write the row, is borrowed for `'s`.
        unsafe { Read::fetch(column, at) }
    }

    unsafe fn fetch_chunk<'a>(_: &Column<T>, _: &At) -> Self::Chunk<'a> {
        unreachable!("`for_each_chunk` refuses `Mut` when compiling")
    }

    #[inline(always)]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a> {
        Mut::lend(item)
    }

    #[inline(always)]
    unsafe fn stamp(column: &Column<T>, rows: Range<usize>, now: Now) {
        // SAFETY: the column is bound to the table of the rows, and there is at least one.
        unsafe { column.stamp_memory(rows, now) }
    }

    #[inline(always)]
    fn each_written_lane(column: &mut Column<T>, bound: bool, visit: &mut impl LaneVisitor) {
        column.each_lane(bound, visit);
    }
}

/// The cursor of the term [`Entity`].
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct EntityCursor(*const Entity);

// SAFETY: every row has an entity.
unsafe impl Cursor for EntityCursor {
    #[inline(always)]
    fn resolve(_: &Storage) -> Self {
        Self(std::ptr::null())
    }

    #[inline(always)]
    fn bind(&mut self, table: &Table) -> bool {
        self.0 = table.entities().as_ptr();
        true
    }
}

/// The items of a term that yields a plain value computed from `$cursor` and `$at`.
macro_rules! yields_value {
    ($value:ty, |$cursor:pat_param, $at:ident| $fetch:expr) => {
        type Item<'w> = $value;
        type Shared<'w, 's> = $value;
        type Lent<'a> = $value;

        #[inline(always)]
        unsafe fn fetch<'w>($cursor: &Self::Cursor, $at: &At) -> Self::Item<'w> {
            $fetch
        }

        #[inline(always)]
        unsafe fn fetch_shared<'w, 's>($cursor: &Self::Cursor, $at: &At) -> Self::Shared<'w, 's> {
            $fetch
        }

        #[inline(always)]
        fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a> {
            *item
        }
    };
}

// SAFETY: the term touches no column.
unsafe impl Term for Entity {
    type Chunk<'a> = &'a [Entity];
    const SHAPE: &'static Shape = Shape::EMPTY;
    type Cursor = EntityCursor;
    yields_value!(Entity, |_, at| at.entity);

    #[inline(always)]
    unsafe fn fetch_chunk<'a>(cursor: &EntityCursor, at: &At) -> Self::Chunk<'a> {
        // SAFETY: the rows are the bound table's, and its entities do not change while it is lent.
        let entities = unsafe { std::slice::from_raw_parts(cursor.0.add(at.row), at.len) };
        precondition!(entities.first() == Some(&at.entity), "the cursor is bound to the table");
        entities
    }
}

// SAFETY: the term touches no column.
unsafe impl ReadOnly for Entity {}

// SAFETY: the term touches no column, and the cursor passes only the rows that have the tag.
unsafe impl<A: ArchetypeTags> Term for Id<A> {
    type Chunk<'a> = &'a [Self];
    const SHAPE: &'static Shape = &Shape::with(A::Member::SHAPE);
    type Cursor = (EntityCursor, Column<A::Member>);
    yields_value!(Self, |_, at| Self::new(at.entity));

    #[inline(always)]
    unsafe fn fetch_chunk<'a>(cursor: &Self::Cursor, at: &At) -> Self::Chunk<'a> {
        // SAFETY: the rows are the bound table's, and `Id` is a transparent wrapper of `Entity`.
        unsafe {
            let entities = <Entity as Term>::fetch_chunk(&cursor.0, at);
            std::slice::from_raw_parts(entities.as_ptr().cast(), entities.len())
        }
    }
}

// SAFETY: the term touches no column.
unsafe impl<A: ArchetypeTags> ReadOnly for Id<A> {}

/// A term that yields whether the entity has all of `B`, without borrowing it.
pub struct Has<B>(PhantomData<B>);

// SAFETY: the term touches no column.
unsafe impl<B: Bundle> Term for Has<B> {
    type Chunk<'a> = bool;
    const SHAPE: &'static Shape =
        &Shape::optional(const { &Shape::with(B::SHAPE) }).unsliceable(B::Cursor::SPARSE);
    type Cursor = Maybe<B::Cursor>;
    yields_value!(bool, |cursor, at| {
        // SAFETY: the cursor is bound to the table of the row.
        unsafe { cursor.get(at) }.is_some()
    });

    #[inline(always)]
    unsafe fn fetch_chunk<'a>(cursor: &Self::Cursor, _: &At) -> Self::Chunk<'a> {
        cursor.bound
    }
}

// SAFETY: the term touches no column.
unsafe impl<B: Bundle> ReadOnly for Has<B> {}

// SAFETY: the inner term is used only where its cursor matches.
unsafe impl<Q: Term> Term for Option<Q> {
    type Item<'w> = Option<Q::Item<'w>>;
    type Shared<'w, 's> = Option<Q::Shared<'w, 's>>;
    type Lent<'a> = Option<Q::Lent<'a>>;
    type Chunk<'a> = Option<Q::Chunk<'a>>;
    const SHAPE: &'static Shape = &Shape::optional(Q::SHAPE);
    type Cursor = Maybe<Q::Cursor>;

    #[inline(always)]
    unsafe fn fetch<'w>(cursor: &Self::Cursor, at: &At) -> Self::Item<'w> {
        // SAFETY: `get` gives a cursor only if it matches, and the shape has the inner term's access.
        unsafe { Some(Q::fetch(cursor.get(at)?, at)) }
    }

    #[inline(always)]
    unsafe fn fetch_shared<'w, 's>(cursor: &Self::Cursor, at: &At) -> Self::Shared<'w, 's> {
        // SAFETY: `get` gives a cursor only if it matches, and the shape has the inner term's access.
        unsafe { Some(Q::fetch_shared(cursor.get(at)?, at)) }
    }

    #[inline(always)]
    unsafe fn fetch_chunk<'a>(cursor: &Self::Cursor, at: &At) -> Self::Chunk<'a> {
        // SAFETY: `get` gives a cursor only if it matches the first row, and a term that can be
        // sliced matches all of a run or none.
        unsafe { Some(Q::fetch_chunk(cursor.get(at)?, at)) }
    }

    #[inline(always)]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a> {
        Some(Q::lend(item.as_mut()?))
    }

    #[inline(always)]
    unsafe fn stamp(cursor: &Self::Cursor, rows: Range<usize>, now: Now) {
        if cursor.bound {
            // SAFETY: the inner cursor is bound to the table of the rows.
            unsafe { Q::stamp(&cursor.inner, rows, now) }
        }
    }

    #[inline(always)]
    fn each_written_lane(cursor: &mut Self::Cursor, bound: bool, visit: &mut impl LaneVisitor) {
        Q::each_written_lane(&mut cursor.inner, bound && cursor.bound, visit);
    }
}

// SAFETY: the inner term writes nothing.
unsafe impl<Q: ReadOnly> ReadOnly for Option<Q> {}

macro_rules! tuple_term {
    ($($Q:ident $n:tt),*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: the shape lists those of all parts.
        unsafe impl<$($Q: Term),*> Term for ($($Q,)*) {
            type Item<'w> = ($($Q::Item<'w>,)*);
            type Shared<'w, 's> = ($($Q::Shared<'w, 's>,)*);
            type Lent<'a> = ($($Q::Lent<'a>,)*);
            type Chunk<'a> = ($($Q::Chunk<'a>,)*);
            const SHAPE: &'static Shape = &Shape::all(&[$($Q::SHAPE),*]);
            type Cursor = ($($Q::Cursor,)*);

            #[inline(always)]
            unsafe fn fetch<'w>(cursor: &Self::Cursor, at: &At) -> Self::Item<'w> {
                // SAFETY: every part matches the row, and the shape has every part's access.
                unsafe { ($($Q::fetch(&cursor.$n, at),)*) }
            }

            #[inline(always)]
            unsafe fn fetch_shared<'w, 's>(cursor: &Self::Cursor, at: &At) -> Self::Shared<'w, 's> {
                // SAFETY: every part matches the row, and the shape has every part's access.
                unsafe { ($($Q::fetch_shared(&cursor.$n, at),)*) }
            }

            #[inline(always)]
            unsafe fn fetch_chunk<'a>(cursor: &Self::Cursor, at: &At) -> Self::Chunk<'a> {
                // SAFETY: every part matches the rows, and the shape has every part's access.
                unsafe { ($($Q::fetch_chunk(&cursor.$n, at),)*) }
            }

            #[inline(always)]
            fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a> {
                ($($Q::lend(&mut item.$n),)*)
            }

            #[inline(always)]
            unsafe fn stamp(cursor: &Self::Cursor, rows: Range<usize>, now: Now) {
                // SAFETY: every part is bound to the table of the rows.
                unsafe { $($Q::stamp(&cursor.$n, rows.start..rows.end, now);)* }
            }

            #[inline(always)]
            fn each_written_lane(cursor: &mut Self::Cursor, bound: bool, visit: &mut impl LaneVisitor) {
                $($Q::each_written_lane(&mut cursor.$n, bound, visit);)*
            }
        }

        // SAFETY: no part writes.
        unsafe impl<$($Q: ReadOnly),*> ReadOnly for ($($Q,)*) {}
    };
}

for_tuples!(tuple_term);

debug_by_name! {
    [B] Has<B>;
}
