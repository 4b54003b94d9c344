//! Change detection: the filters that read row ticks, and the term that sets them sparingly.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::later::{later_in_group, later_than};
use super::{Filter, Term};
use crate::base::memory::{Now, Tick};
use crate::storage::bundle::{At, Bundle, Column, Cursor, Fetch, LaneVisitor, Read, Shape, Window};
use crate::storage::component::{Component, Layout, TicksOf, Tracking};
use crate::storage::{GROUP, Revised, Storage, Table};

/// Passes entities that gained the `tracked` component `T`: in a system, since it last ran;
/// elsewhere, after [`Query::since`](super::Query::since).
///
/// Code that is generic over `T` states `where Added<T>: Filter`.
pub struct Added<T>(PhantomData<T>);

/// As [`Added`], and also passes entities whose `T` was overwritten or borrowed mutably.
pub struct Changed<T>(PhantomData<T>);

// SAFETY: the cursor needs the component and reads its ticks.
unsafe impl<T: Component<Tracking: TicksOf<T>>> Filter for Added<T> {
    const SHAPE: &'static Shape = &Shape::ticks::<T>();
    type Cursor = Ticked<T, true>;
}

// SAFETY: as above.
unsafe impl<T: Component<Tracking: TicksOf<T>>> Filter for Changed<T> {
    const SHAPE: &'static Shape = &Shape::ticks::<T>();
    type Cursor = Ticked<T, false>;
}

/// The cursor of [`Added`] or [`Changed`]. The pointer is null unless a presentation schedule has
/// yet to see what a restore changed.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Ticked<T: Component, const ADDED: bool>(Column<T>, *const Revised);

impl<T: Component, const ADDED: bool> Clone for Ticked<T, ADDED> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Component, const ADDED: bool> Copy for Ticked<T, ADDED> {}

// SAFETY: nothing is fetched through it.
unsafe impl<T: Component<Tracking: TicksOf<T>>, const ADDED: bool> Cursor for Ticked<T, ADDED> {
    const SPARSE: bool = Column::<T>::SPARSE;
    const TICKS: bool = true;

    #[inline(always)]
    fn resolve(storage: &Storage) -> Self {
        const { assert!(T::Tracking::ON) };
        let column = Column::<T>::resolve(storage);
        Self(
            column,
            storage.revisions.of(column.index).map_or(std::ptr::null(), std::ptr::from_ref),
        )
    }

    #[inline(always)]
    fn bind(&mut self, table: &Table) -> bool {
        self.0.bind(table)
    }

    #[inline(always)]
    unsafe fn select<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
        // SAFETY: ticks are read only in candidate rows that have the component, which is tracked.
        // The revisions change only while the storage is borrowed mutably.
        unsafe {
            let candidates = self.0.select::<false>(window, candidates);
            if !TICKS || candidates == 0 {
                return candidates;
            }
            let ticks = if ADDED { self.0.ticks().added() } else { self.0.changed_tick(0) };
            if let Some(revised) = self.1.as_ref() {
                std::hint::cold_path();
                return window.retain(candidates, |row, entity| {
                    let own = ticks.add(self.0.lane_row(entity, row)).read();
                    own.max(revised.get(entity.index())[usize::from(!ADDED)]) > window.since
                });
            }
            if !Self::SPARSE && candidates == u64::MAX {
                return later_than(&*ticks.add(window.first).cast(), window.since);
            }
            if !Self::SPARSE && candidates == (1 << GROUP) - 1 {
                return later_in_group(&*ticks.add(window.first).cast(), window.since);
            }
            window.retain(candidates, |row, entity| {
                ticks.add(self.0.lane_row(entity, row)).read() > window.since
            })
        }
    }

    #[inline(always)]
    unsafe fn is_quiet(&self, row: usize, since: Tick) -> bool {
        if Self::SPARSE || !self.1.is_null() {
            return false;
        }
        // SAFETY: the column is bound and tracked, and the row is its table's.
        let highest = unsafe { self.0.ticks().highest(row) };
        highest.load(Relaxed) <= since.0
    }

    #[inline(always)]
    unsafe fn active_groups(&self, row: usize, since: Tick) -> u64 {
        if Self::SPARSE || !self.1.is_null() {
            return u64::MAX;
        }
        // SAFETY: the column is bound and tracked, and the groups are its table's. A group's mark is
        // only written along with one of its rows' ticks, so these can be read as plain numbers.
        later_than(unsafe { &*self.0.ticks().group_marks(row).cast() }, since)
    }

    #[inline(always)]
    fn each_lane(&mut self, bound: bool, visit: &mut impl LaneVisitor) {
        if !ADDED {
            self.0.visit_changed_ticks(bound, visit);
        }
    }
}

/// A term like `&mut T` that marks a row as [`Changed`] only when it is written through.
pub struct Mut<'w, T: Component, V = <<T as Component>::Layout as Layout<T>>::Mut<'w>> {
    value: V,
    /// `None` if `T` is not tracked.
    mark: Option<Mark<'w>>,
    component: PhantomData<&'w mut T>,
}

struct Mark<'w> {
    row: &'w mut Tick,
    /// The highest ticks of the row's chunk and group.
    highest: [&'w AtomicU64; 2],
    now: Tick,
}

impl<T: Component, V: DerefMut<Target = T>> Mut<'_, T, V> {
    /// Writes `value` only if it differs from the current one, and says whether it did.
    #[inline]
    pub fn set_if_different(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        let differs = **self != value;
        if differs {
            **self = value;
        }
        differs
    }
}

impl<T: Component, V: DerefMut<Target = T>> Deref for Mut<'_, T, V> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Component, V: DerefMut<Target = T>> DerefMut for Mut<'_, T, V> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        if let Some(mark) = &mut self.mark {
            *mark.row = mark.now;
            mark.highest.iter().for_each(|highest| highest.store(mark.now.0, Relaxed));
        }
        &mut self.value
    }
}

impl<T: Component + fmt::Debug, V: DerefMut<Target = T>> fmt::Debug for Mut<'_, T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

/// What `for_each_chunk` would yield for a [`Mut`]. Use `&mut T` or `for_each` instead.
#[derive(Debug)]
pub enum MutHasNoSlices {}

// SAFETY: the shape says that the column is written.
unsafe impl<T: Component> Term for Mut<'_, T> {
    type Item<'w> = Mut<'w, T>;
    type Shared<'w, 's> = <T::Layout as Layout<T>>::Ref<'s>;
    type Lent<'a> = Mut<'a, T, &'a mut T>;
    type Chunk<'a> = MutHasNoSlices;
    const SHAPE: &'static Shape = &Shape::write(T::SHAPE).unsliceable(true);
    type Cursor = Column<T>;

    #[inline(always)]
    unsafe fn fetch<'w>(column: &Column<T>, at: At) -> Self::Item<'w> {
        // SAFETY: the row, with its ticks, is the caller's alone for `'w`.
        unsafe {
            let row = column.lane_row_mut(at);
            let mark = T::Tracking::ON.then(|| Mark {
                row: &mut *column.changed_tick(row),
                highest: [column.ticks().highest(row), column.ticks().highest_in_group(row)],
                now: at.now.tick,
            });
            Mut { value: T::Layout::get_mut(column.pointers, row), mark, component: PhantomData }
        }
    }

    #[inline(always)]
    unsafe fn fetch_shared<'w, 's>(column: &Column<T>, at: At) -> Self::Shared<'w, 's> {
        // SAFETY: the query, which alone could write the row, is borrowed for `'s`.
        unsafe { Read::fetch(column, at) }
    }

    unsafe fn fetch_chunk<'a>(_: &Column<T>, _: At) -> Self::Chunk<'a> {
        unreachable!("`for_each_chunk` refuses `Mut` when compiling")
    }

    #[inline(always)]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a> {
        let mark = item.mark.as_mut().map(|mark| Mark { row: mark.row, ..*mark });
        Mut { value: &mut item.value, mark, component: PhantomData }
    }

    #[inline(always)]
    unsafe fn stamp(column: &Column<T>, rows: Range<usize>, now: Now) {
        // SAFETY: the caller's promise.
        unsafe { column.stamp_memory(rows, now) }
    }

    #[inline(always)]
    fn each_written_lane(column: &mut Column<T>, bound: bool, visit: &mut impl LaneVisitor) {
        column.each_lane(bound, visit);
    }
}

debug_by_name! {
    [T] Added<T>;
    [T] Changed<T>;
}
