//! Query filters, which are conditions that yield nothing, and the cursors that test them.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use super::members::{ArchetypeTags, Exactly};
use super::related::{few_sources, is_linked};
use super::runs::select;
use super::ticks::{TickKind, TickTest};
use super::{Added, Changed, Related, Unrelated};
use crate::base::entity::{Entity, Realm, Realms};
use crate::base::memory::Tick;
use crate::storage::bundle::{Bundle, Column, Cursor, LaneVisitor, Maybe, Notice, Shape, Window};
use crate::storage::component::{Component, TicksOf, Tracking};
use crate::storage::relation::{Relation, Store};
use crate::storage::{Revised, Storage, Table};

/// A condition on a query's entities: [`With`], [`Without`], [`Or`], [`Not`], [`Added`], [`Changed`],
/// a test of links such as [`AnyTarget`](super::AnyTarget), or a tuple of filters that must all hold.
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

/// Passes the entities that the filter `F` does not.
pub struct Not<F>(PhantomData<F>);

// SAFETY: the shape and the cursor are the bundle's own.
unsafe impl<B: Bundle> Filter for With<B> {
    const SHAPE: &'static Shape = &Shape::with(B::SHAPE);
    type Cursor = B::Cursor;
}

// SAFETY: `Complement` passes the rows that the bundle's cursor does not.
unsafe impl<B: Bundle> Filter for Without<B> {
    const SHAPE: &'static Shape = &Shape::not(B::SHAPE);
    type Cursor = Complement<B::Cursor>;
}

// SAFETY: `Complement` passes the rows that the filter's cursor does not, and reads the same ticks.
unsafe impl<F: Filter> Filter for Not<F> {
    const SHAPE: &'static Shape =
        &Shape::opposite(F::SHAPE, !(F::Cursor::TICKS || F::Cursor::LINKS));
    type Cursor = Complement<F::Cursor>;
}

// SAFETY: the shape and the cursor are those of one other filter.
unsafe impl<A: ArchetypeTags> Filter for Exactly<A> {
    const SHAPE: &'static Shape = <With<(A, A::Exact)> as Filter>::SHAPE;
    type Cursor = <With<(A, A::Exact)> as Filter>::Cursor;
}

// SAFETY: the cursor needs the component and reads its ticks, as the shape says.
unsafe impl<T: Component<Tracking: TicksOf<T>>> Filter for Added<T> {
    const SHAPE: &'static Shape = &Shape::ticks::<T>();
    type Cursor = Ticked<T, true>;
}

// SAFETY: the cursor needs the component and reads its ticks, as the shape says.
unsafe impl<T: Component<Tracking: TicksOf<T>>> Filter for Changed<T> {
    const SHAPE: &'static Shape = &Shape::ticks::<T>();
    type Cursor = Ticked<T, false>;
}

// SAFETY: the cursor touches no column, and the shape rules out no row.
unsafe impl<R: Relation> Filter for Related<R> {
    const SHAPE: &'static Shape = Shape::EMPTY;
    type Cursor = Linked<R, true>;
}

// SAFETY: the cursor touches no column, and the shape rules out no row.
unsafe impl<R: Relation> Filter for Unrelated<R> {
    const SHAPE: &'static Shape = Shape::EMPTY;
    type Cursor = Linked<R, false>;
}

/// The cursor of [`Without`] and [`Not`].
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Complement<K>(Maybe<K>);

// SAFETY: no value is fetched through a filter's cursor.
unsafe impl<K: Cursor> Cursor for Complement<K> {
    const SPARSE: bool = K::SPARSE;
    const TICKS: bool = K::TICKS;
    const LINKS: bool = K::LINKS;
    const BY_TARGET: bool = K::BY_TARGET;

    #[inline(always)]
    fn resolve(storage: &Storage) -> Self {
        Self(Maybe::resolve(storage))
    }

    #[inline(always)]
    fn bind(&mut self, table: &Table) -> bool {
        self.0.bind(table);
        K::SPARSE || K::TICKS || !self.0.bound
    }

    #[inline(always)]
    unsafe fn select<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
        // Without its ticks a filter passes too many rows, whose opposite would be too few.
        if const { if K::TICKS { !TICKS } else { !K::SPARSE } } || !self.0.bound {
            return candidates;
        }
        // SAFETY: the inner cursor is bound to the table of the candidates, and it reads ticks only
        // when this cursor may.
        candidates & !unsafe { select(&self.0.inner, window, candidates) }
    }

    #[inline(always)]
    fn notify(&mut self, notice: Notice) {
        self.0.notify(notice);
    }

    #[inline(always)]
    unsafe fn pin(&mut self, window: Window, rows: usize) -> usize {
        // SAFETY: `bind` bound the inner cursor to the table of the window.
        unsafe { self.0.pin(window, rows) }
    }
}

/// The cursor of [`Added`] or [`Changed`].
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Ticked<T: Component, const ADDED: bool> {
    column: Column<T>,
    revised: *const Revised,
}

impl<T: Component, const ADDED: bool> Ticked<T, ADDED> {
    #[inline(always)]
    fn test(&self) -> TickTest {
        TickTest {
            kind: if ADDED { TickKind::Added } else { TickKind::Changed },
            lanes: self.column.ticks(),
            // SAFETY: row 0 adds no offset, so the lane need not exist.
            changed: unsafe { self.column.changed_tick(0) },
            is_sparse: Column::<T>::SPARSE,
            revised: self.revised,
        }
    }
}

// SAFETY: no value is fetched through a filter's cursor.
unsafe impl<T: Component<Tracking: TicksOf<T>>, const ADDED: bool> Cursor for Ticked<T, ADDED> {
    const SPARSE: bool = Column::<T>::SPARSE;
    const TICKS: bool = true;

    #[inline(always)]
    fn resolve(storage: &Storage) -> Self {
        const { assert!(T::Tracking::ON) };
        let column = Column::<T>::resolve(storage);
        if const { T::MARKED_RELATION.is_some() }
            && !storage.components.live_marks.contains(&column.index)
        {
            super::link_changes::untracked(std::any::type_name::<T>());
        }
        let revised = storage.revisions.of(column.index).map_or(ptr::null(), ptr::from_ref);
        Self { column, revised }
    }

    #[inline(always)]
    fn bind(&mut self, table: &Table) -> bool {
        self.column.bind(table)
    }

    #[inline(always)]
    unsafe fn select<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
        // SAFETY: the column is bound and tracked, and it keeps only candidates that have a value.
        unsafe {
            let candidates = self.column.select::<false>(window, candidates);
            let lane_row = |entity, row| self.column.lane_row(entity, row);
            if TICKS { self.test().select(window, candidates, lane_row) } else { candidates }
        }
    }

    #[inline(always)]
    unsafe fn is_quiet(&self, row: usize, since: Tick) -> bool {
        // SAFETY: the column is tracked, and is bound to the row's table.
        unsafe { self.test().is_quiet(row, since) }
    }

    #[inline(always)]
    unsafe fn active_groups(&self, row: usize, since: Tick) -> u64 {
        // SAFETY: the column is tracked and bound to the groups' table, and nothing writes them.
        unsafe { self.test().active_groups(row, since) }
    }

    #[inline(always)]
    fn each_lane(&mut self, bound: bool, visit: &mut impl LaneVisitor) {
        if !ADDED {
            self.column.visit_changed_ticks(bound, visit);
        }
    }
}

/// The cursor of [`Related`] if `WANTED`, and of [`Unrelated`] otherwise.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Linked<R, const WANTED: bool> {
    /// The links of `R`, or `None` if the world does not know the relation.
    stores: Option<NonNull<Realms<Store>>>,
    /// The realm of the table that it is bound to.
    realm: Realm,
    /// The target that a link must have, or `None` if any will do.
    pub(super) target: Option<Entity>,
    relation: PhantomData<R>,
}

// SAFETY: no value is fetched through a filter's cursor, and an entity's sources are distinct.
unsafe impl<R: Relation, const WANTED: bool> Cursor for Linked<R, WANTED> {
    const SPARSE: bool = true;
    const LINKS: bool = true;

    #[inline(always)]
    fn resolve(storage: &Storage) -> Self {
        let stores = storage.relations.pair::<R>().map(NonNull::from);
        Self { stores, realm: Realm::Simulated, target: None, relation: PhantomData }
    }

    #[inline(always)]
    fn bind(&mut self, table: &Table) -> bool {
        self.realm = table.realm();
        true
    }

    #[inline(always)]
    unsafe fn select<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
        // SAFETY: links neither move nor change while the structure stays; the candidates are rows.
        let related = self.stores.map_or(0, |stores| unsafe {
            let links = &stores.as_ref()[self.realm].links;
            window.retain(candidates, |_, entity| is_linked::<R>(links, entity, self.target))
        });
        if WANTED { related } else { candidates & !related }
    }

    unsafe fn shortlist(&self, limit: usize) -> Option<Vec<Entity>> {
        let target = self.target?;
        let Some(stores) = self.stores else { return Some(Vec::new()) };
        // SAFETY: links neither move nor change while the structure stays.
        few_sources(unsafe { stores.as_ref() }, target, limit)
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
        // SAFETY: no value is fetched through a filter's cursor.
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
                // SAFETY: `bind` bound every part to the table of the candidates.
                unsafe { 0 $(| self.0.$n.present::<TICKS>(window, candidates))* }
            }

            #[inline(always)]
            fn notify(&mut self, notice: Notice) {
                self.0.notify(notice);
            }

            #[inline(always)]
            unsafe fn is_quiet(&self, row: usize, since: Tick) -> bool {
                // SAFETY: a part is asked only if it is bound to the row's table.
                unsafe { true $(&& (!self.0.$n.bound || self.0.$n.inner.is_quiet(row, since)))* }
            }

            #[inline(always)]
            unsafe fn active_groups(&self, row: usize, since: Tick) -> u64 {
                let mut active = 0;
                $(if self.0.$n.bound {
                    // SAFETY: a part is asked only if it is bound to the row's table.
                    active |= unsafe { self.0.$n.inner.active_groups(row, since) };
                })*
                active
            }
        }
    };
}

for_tuples!(tuple_filter);

always_copy! {
    [T: Component, const ADDED: bool] Ticked<T, ADDED>;
    [R, const WANTED: bool] Linked<R, WANTED>;
}

debug_by_name! {
    [B] With<B>;
    [B] Without<B>;
    [Filters] Or<Filters>;
    [F] Not<F>;
}
