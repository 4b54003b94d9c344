//! The `Bundle` trait, and the bundles that need no derive: components, options, markers and tuples.

use std::any::Any;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::{At, Column, Cursor, Fetch, Lend, Maybe, Mode, Shape};
use crate::base::entity::Entity;
use crate::base::memory::{Handed, hand_over};
use crate::storage::component::{Component, ComponentIndex, Layout};

/// Anything that can be attached to an entity: a component, a tuple or an `Option` of bundles, or
/// a struct with [`#[derive(Bundle)]`](macro@crate::Bundle). A `PhantomData` attaches nothing.
///
/// # Safety
/// Use the derive. Every item must agree with `SHAPE`, and none may panic.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle",
    label = "cannot be attached to an entity",
    note = "add `#[derive(Component)]` or `#[derive(Bundle)]` to `{Self}`, or wrap it in a struct that has one",
    note = "a relation is no component: link two entities with `relate`, and query links with `Related<R>` or `Target<R, T>`"
)]
pub unsafe trait Bundle: Send + Sync + Sized + 'static {
    // No item has a receiver, or it would take over users' own methods of the same name.

    #[doc(hidden)]
    const SHAPE: &'static Shape;
    #[doc(hidden)]
    type Cursor: Cursor;
    #[doc(hidden)]
    type View<'w, M: Mode>;

    /// Fetches every component as [`Fetch::fetch`] does.
    #[doc(hidden)]
    unsafe fn view<'w, M: Fetch>(cursor: &Self::Cursor, at: &At) -> Self::View<'w, M>;

    #[doc(hidden)]
    fn lend<'a, M: Lend>(view: &'a mut Self::View<'_, M>) -> Self::View<'a, M::Lent>;

    /// A bit for each `Option` in the shape, outer before inner, set if it is `Some`.
    #[doc(hidden)]
    fn presence(this: &Self) -> u64;

    /// Whether a `Data` value holds an entity that `is_wanted` accepts.
    #[doc(hidden)]
    fn __holds_entity(_this: &Self, _is_wanted: fn(Entity) -> bool) -> bool {
        false
    }

    /// Hands over each value that is present, in order.
    #[doc(hidden)]
    fn put(this: Handed<'_, Self>, sink: &mut impl Sink);

    /// Moves the values out of a matching row, which the caller then removes them from.
    #[doc(hidden)]
    unsafe fn take(cursor: &Self::Cursor, at: &At, taken: &mut Taken) -> Self;

    /// Lists the `prefab` options of the bundle and of those inside it. Storage does not look at
    /// them: `World::register` knows their type.
    #[doc(hidden)]
    fn prefabs(_list: &mut Vec<&'static dyn Any>) {}
}

/// Receives a bundle's values.
pub trait Sink {
    /// Takes the next value.
    fn put<C: Component>(&mut self, value: Handed<'_, C>);
}

/// The components that a `take` moved out and that must not be dropped in place.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Taken(pub(crate) SmallVec<[ComponentIndex; 4]>);

#[diagnostic::do_not_recommend]
// SAFETY: every item handles exactly the one component.
unsafe impl<C: Component> Bundle for C {
    const SHAPE: &'static Shape = &Shape::component::<C>();
    type Cursor = Column<C>;
    type View<'w, M: Mode> = M::Of<'w, C>;

    #[inline(always)]
    unsafe fn view<'w, M: Fetch>(column: &Column<C>, at: &At) -> M::Of<'w, C> {
        // SAFETY: the column matches the rows, which may be accessed in the mode `M` during `'w`.
        unsafe { M::fetch(column, at) }
    }

    #[inline(always)]
    fn lend<'a, M: Lend>(view: &'a mut M::Of<'_, C>) -> <M::Lent as Mode>::Of<'a, C> {
        M::lend::<C>(view)
    }

    #[inline(always)]
    fn presence(_: &Self) -> u64 {
        0
    }

    #[inline(always)]
    fn __holds_entity(this: &Self, is_wanted: fn(Entity) -> bool) -> bool {
        let mut is_found = false;
        if let Some(data) = const { C::ABILITIES.data }
            && data.may_hold_entities
        {
            data.erased.for_each_entity(this, &mut |entity| is_found |= is_wanted(entity));
        }
        is_found
    }

    #[inline(always)]
    fn put(this: Handed<'_, Self>, sink: &mut impl Sink) {
        sink.put(this);
    }

    #[inline(always)]
    unsafe fn take(column: &Column<C>, at: &At, taken: &mut Taken) -> C {
        if std::mem::needs_drop::<C>() {
            taken.0.push(column.index);
        }
        // SAFETY: the row matches, and the caller does not drop what is listed in `taken`.
        unsafe { C::Layout::read(column.pointers, column.lane_row(at.entity, at.row)) }
    }
}

// SAFETY: bit 0 says whether the inner bundle's values follow, as `Shape::each_leaf` expects.
unsafe impl<B: Bundle> Bundle for Option<B> {
    const SHAPE: &'static Shape = &Shape::optional(B::SHAPE);
    type Cursor = Maybe<B::Cursor>;
    type View<'w, M: Mode> = Option<B::View<'w, M>>;

    #[inline(always)]
    unsafe fn view<'w, M: Fetch>(cursor: &Self::Cursor, at: &At) -> Self::View<'w, M> {
        // SAFETY: `get` gives a cursor only if it matches, and the shape has the inner bundle's access.
        unsafe { Some(B::view::<M>(cursor.get(at)?, at)) }
    }

    #[inline(always)]
    fn lend<'a, M: Lend>(view: &'a mut Self::View<'_, M>) -> Self::View<'a, M::Lent> {
        Some(B::lend::<M>(view.as_mut()?))
    }

    #[inline(always)]
    fn presence(this: &Self) -> u64 {
        this.as_ref().map_or(0, |bundle| B::presence(bundle) << 1 | 1)
    }

    #[inline(always)]
    fn __holds_entity(this: &Self, is_wanted: fn(Entity) -> bool) -> bool {
        this.as_ref().is_some_and(|bundle| B::__holds_entity(bundle, is_wanted))
    }

    #[inline(always)]
    fn put(this: Handed<'_, Self>, sink: &mut impl Sink) {
        // SAFETY: the option was given up, and has nothing to drop but the bundle inside it.
        unsafe {
            if let Some(bundle) = &mut *this.into_raw() {
                B::put(Handed::from_raw(bundle), sink);
            }
        }
    }

    #[inline(always)]
    unsafe fn take(cursor: &Self::Cursor, at: &At, taken: &mut Taken) -> Self {
        // SAFETY: `get` gives a cursor only if it matches, and the row is then removed from all of `B`.
        unsafe { Some(B::take(cursor.get(at)?, at, taken)) }
    }

    fn prefabs(list: &mut Vec<&'static dyn Any>) {
        B::prefabs(list);
    }
}

#[diagnostic::do_not_recommend]
// SAFETY: the shape is empty, and no item touches a column.
unsafe impl<T: ?Sized + Send + Sync + 'static> Bundle for PhantomData<T> {
    const SHAPE: &'static Shape = Shape::EMPTY;
    type Cursor = ();
    type View<'w, M: Mode> = Self;

    #[inline(always)]
    unsafe fn view<'w, M: Fetch>((): &(), _: &At) -> Self::View<'w, M> {
        PhantomData
    }

    #[inline(always)]
    fn lend<'a, M: Lend>(_: &'a mut Self::View<'_, M>) -> Self::View<'a, M::Lent> {
        PhantomData
    }

    #[inline(always)]
    fn presence(_: &Self) -> u64 {
        0
    }

    #[inline(always)]
    fn put(_: Handed<'_, Self>, _: &mut impl Sink) {}

    #[inline(always)]
    unsafe fn take((): &(), _: &At, _: &mut Taken) -> Self {
        PhantomData
    }
}

macro_rules! tuple_bundle {
    ($($B:ident $n:tt),*) => {
        #[allow(unused_variables, unused_mut, unused_unsafe, unused_assignments, clippy::unused_unit)]
        // SAFETY: every item goes through the parts in order.
        unsafe impl<$($B: Bundle),*> Bundle for ($($B,)*) {
            const SHAPE: &'static Shape = &Shape::all(&[$($B::SHAPE),*]);
            type Cursor = ($($B::Cursor,)*);
            type View<'w, Md: Mode> = ($($B::View<'w, Md>,)*);

            #[inline(always)]
            unsafe fn view<'w, Md: Fetch>(cursor: &Self::Cursor, at: &At) -> Self::View<'w, Md> {
                // SAFETY: every part matches the rows, which may be accessed in this mode during `'w`.
                unsafe { ($($B::view::<Md>(&cursor.$n, at),)*) }
            }

            #[inline(always)]
            fn lend<'a, Md: Lend>(view: &'a mut Self::View<'_, Md>) -> Self::View<'a, Md::Lent> {
                ($($B::lend::<Md>(&mut view.$n),)*)
            }

            #[inline(always)]
            fn presence(this: &Self) -> u64 {
                let mut bits = 0;
                let mut used = 0;
                $(
                    bits |= $B::presence(&this.$n).unbounded_shl(used);
                    used += const { $B::SHAPE.options() };
                )*
                bits
            }

            #[inline(always)]
            fn __holds_entity(this: &Self, is_wanted: fn(Entity) -> bool) -> bool {
                false $(|| $B::__holds_entity(&this.$n, is_wanted))*
            }

            #[inline(always)]
            fn put(this: Handed<'_, Self>, sink: &mut impl Sink) {
                let this = this.into_raw();
                // SAFETY: the tuple was given up, and each part is handed on once.
                unsafe { $($B::put(Handed::from_raw(&raw mut (*this).$n), sink);)* }
            }

            #[inline(always)]
            unsafe fn take(cursor: &Self::Cursor, at: &At, taken: &mut Taken) -> Self {
                // SAFETY: every part matches the row, no two share a component, and all are then removed.
                unsafe { ($($B::take(&cursor.$n, at, taken),)*) }
            }

            fn prefabs(list: &mut Vec<&'static dyn Any>) {
                $($B::prefabs(list);)*
            }
        }
    };
}

for_tuples!(tuple_bundle);

/// [`Bundle::presence`], for a bundle whose options fit its bits.
#[inline(always)]
pub(crate) fn presence<B: Bundle>(bundle: &B) -> u64 {
    const {
        assert!(
            B::SHAPE.options() <= 64,
            "a bundle can hold at most 64 `Option`s; insert it in parts"
        );
        assert!(B::SHAPE.depth() <= 5, "bundles nest at most five levels deep; flatten one level");
    }
    if const { B::SHAPE.options() == 0 } { 0 } else { B::presence(bundle) }
}

/// Gives each value of `bundle` that is present to `sink`.
#[inline(always)]
pub(crate) fn put_all<B: Bundle>(bundle: B, sink: &mut impl Sink) {
    hand_over!(bundle);
    B::put(bundle, sink);
}
