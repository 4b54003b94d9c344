//! Cursors: the pointers through which a bundle, a term or a filter reaches one table's rows.

use std::ops::Range;

use crate::base::entity::{Entity, TableId};
use crate::base::memory::{Now, Tick};
use crate::storage::{FrozenRow, Storage, Table};

/// The rows to fetch from a bound cursor.
///
/// It is passed by reference, since an unoptimised build calls `memcpy` for each copy of it.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct At {
    /// The entity in `row`.
    pub(crate) entity: Entity,
    pub(crate) row: usize,
    /// 1, except for slices.
    pub(crate) len: usize,
    pub(crate) now: Now,
    /// The tick after which a [`Mut`](crate::Mut) says that its row has changed.
    pub(crate) since: Tick,
}

impl At {
    /// One row, for a borrow that looks at no tick.
    #[inline(always)]
    pub(crate) fn untimed(entity: Entity, row: usize) -> Self {
        Self { entity, row, len: 1, now: Now::default(), since: Tick::START }
    }

    #[inline(always)]
    pub(crate) fn window(&self, since: Tick) -> Window {
        Window { first: self.row, entities: &self.entity, since }
    }
}

/// Up to 64 consecutive rows of a table. Bit `n` of a mask stands for row `first + n`.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Window {
    pub(crate) first: usize,
    /// Points to the entity in row `first`, and those after it.
    pub(crate) entities: *const Entity,
    /// Change filters pass what happened after this.
    pub(crate) since: Tick,
}

impl Window {
    /// The `candidates` for which `keep(row, entity)` holds.
    ///
    /// # Safety
    /// Every candidate is a row of the window.
    #[inline(always)]
    pub(crate) unsafe fn retain(
        self,
        candidates: u64,
        keep: impl Fn(usize, Entity) -> bool,
    ) -> u64 {
        let mut kept = 0;
        let mut rest = candidates;
        while rest != 0 {
            let bit = rest.trailing_zeros() as usize;
            // SAFETY: every candidate is a row of the window, and so has an entity.
            let entity = unsafe { self.entities.add(bit).read() };
            kept |= u64::from(keep(self.first + bit, entity)) << bit;
            rest &= rest - 1;
        }
        kept
    }
}

/// A table and its id.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Listed<'a> {
    pub(crate) id: TableId,
    pub(crate) table: &'a Table,
}

/// What a cursor that follows links is told, so that it can keep and drop what it has worked out.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, missing_docs, reason = "no part of the API")]
pub enum Notice<'a> {
    /// A loop is about to test this many rows of the table that the cursor is bound to.
    Loop { table: &'a Table, rows: usize },
    /// Change filters are to compare with another tick.
    NewSince,
}

/// Is shown a cursor's pointer to each lane, the bytes per row, and whether the table has the lane.
pub trait LaneVisitor: FnMut(&mut *mut u8, usize, bool) {}

impl<F: FnMut(&mut *mut u8, usize, bool)> LaneVisitor for F {}

/// Finds columns, and tells which rows match.
///
/// Its unsafe methods need a cursor whose last `bind` returned true, rows of that table, and a
/// storage whose structure has not changed since `resolve`.
///
/// # Safety
/// Only Sheaf and its derives implement this. A row that `bind` and `select` pass has every value
/// that the cursor's owner fetches.
#[allow(clippy::missing_safety_doc)]
pub unsafe trait Cursor: Copy + 'static {
    /// Whether some sparse set decides which rows match.
    const SPARSE: bool = false;
    /// Whether row ticks do.
    const TICKS: bool = false;
    /// Whether links do. Such a cursor is `SPARSE` too.
    const LINKS: bool = false;
    /// Whether it can be [pinned](Self::pin).
    const FOLLOWS: bool = false;
    /// Whether the rows that a [pin](Self::pin) covers all match, or none of them.
    const BY_TARGET: bool = !Self::SPARSE && !Self::TICKS;
    /// Whether [`bind_enabled`](Self::bind_enabled) refuses every table of disabled entities.
    const SCREENS_DISABLED: bool = false;

    /// Looks up the components.
    fn resolve(storage: &Storage) -> Self;

    /// Points at `table`. Returns false if none of its rows can ever match.
    fn bind(&mut self, table: &Table) -> bool;

    /// As `bind`, and quicker, but it may refuse a table of disabled entities.
    #[inline(always)]
    fn bind_enabled(&mut self, listed: Listed) -> bool {
        self.bind(listed.table)
    }

    /// A cursor that is bound to `table` and good for views. It takes the first lane of each of its
    /// components from `lanes`, which must be those of the table. No component is sparse or optional.
    unsafe fn at_lanes(_table: &Table, _lanes: &mut &[u16]) -> Self {
        unreachable!("only the cursors of plain components are made this way")
    }

    /// A cursor that has the values of `row` in its row 0, and whether that matches. It is good for
    /// views that only read, and only while `row` stays where it is.
    fn frozen(_row: &FrozenRow<'_>) -> (Self, bool) {
        unreachable!("only the cursors of bundles are made this way")
    }

    /// As `bind`, but an archetype needs only its components, and not membership.
    #[inline(always)]
    fn bind_parts(&mut self, table: &Table) -> bool {
        self.bind(table)
    }

    /// The `candidates` that match. Without `TICKS` no tick is read, and change filters pass all.
    #[inline(always)]
    unsafe fn select<const TICKS: bool>(&self, _window: Window, candidates: u64) -> u64 {
        candidates
    }

    /// At most `limit` entities that include every match, if the cursor knows of so few.
    /// It need not be bound.
    #[inline(always)]
    unsafe fn shortlist(&self, _limit: usize) -> Option<Vec<Entity>> {
        None
    }

    /// Only a cursor with `LINKS` or `FOLLOWS` takes notice.
    #[inline(always)]
    fn notify(&mut self, _notice: Notice) {}

    /// Follows the links of the window's first row, and says how many of its `rows` reach the same
    /// entities: at least one. Only testing and fetching those rows may follow.
    #[inline(always)]
    unsafe fn pin(&mut self, _window: Window, rows: usize) -> usize {
        rows
    }

    /// Whether change filters reject the whole chunk that holds `row`.
    #[inline(always)]
    unsafe fn is_quiet(&self, _row: usize, _since: Tick) -> bool {
        false
    }

    /// A bit for each of the 64 groups of eight rows that start at `row`, a multiple of eight. It is
    /// clear only if change filters reject the whole group. Nothing may be writing those rows' ticks.
    #[inline(always)]
    unsafe fn active_groups(&self, _row: usize, _since: Tick) -> u64 {
        u64::MAX
    }

    /// Records that the table's columns are about to be written in `rows`, which are not empty.
    #[inline(always)]
    unsafe fn stamp(&self, _rows: Range<usize>, _now: Now) {}

    /// Forgets what fetching does not need, so that a copy is cheap. Only fetching may follow.
    #[inline(always)]
    unsafe fn lighten(&mut self) {}

    /// Visits the table lanes that a view or a change filter touches; always as many, in one order.
    #[inline(always)]
    fn each_lane(&mut self, _bound: bool, _visit: &mut impl LaneVisitor) {}
}

/// Matches every row, and knows where `K` does.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Maybe<K> {
    pub(crate) inner: K,
    pub(crate) bound: bool,
}

impl<K: Cursor> Maybe<K> {
    /// The `candidates` that `K` matches.
    ///
    /// # Safety
    /// As for [`Cursor::select`].
    #[inline(always)]
    pub(crate) unsafe fn present<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
        // SAFETY: the inner cursor is bound to the table that the candidates are rows of.
        if self.bound { unsafe { self.inner.select::<TICKS>(window, candidates) } } else { 0 }
    }

    /// The inner cursor, if it matches the row.
    ///
    /// # Safety
    /// As for [`Cursor::select`].
    #[inline(always)]
    pub(crate) unsafe fn get(&self, at: &At) -> Option<&K> {
        // SAFETY: the window is the one row of `at`, which is in the table of the last `bind`.
        (unsafe { self.present::<false>(at.window(Tick::START), 1) } != 0).then_some(&self.inner)
    }
}

// SAFETY: owners fetch through `get`, which asks the inner cursor.
unsafe impl<K: Cursor> Cursor for Maybe<K> {
    const FOLLOWS: bool = K::FOLLOWS;

    #[inline(always)]
    fn resolve(storage: &Storage) -> Self {
        Self { inner: K::resolve(storage), bound: false }
    }

    #[inline(always)]
    fn bind(&mut self, table: &Table) -> bool {
        self.bound = self.inner.bind(table);
        true
    }

    fn frozen(row: &FrozenRow<'_>) -> (Self, bool) {
        let (inner, bound) = K::frozen(row);
        (Self { inner, bound }, true)
    }

    #[inline(always)]
    fn bind_parts(&mut self, table: &Table) -> bool {
        self.bound = self.inner.bind_parts(table);
        true
    }

    #[inline(always)]
    fn notify(&mut self, notice: Notice) {
        if self.bound || matches!(notice, Notice::NewSince) {
            self.inner.notify(notice);
        }
    }

    #[inline(always)]
    unsafe fn pin(&mut self, window: Window, rows: usize) -> usize {
        // SAFETY: the inner cursor is bound to the table of the window.
        if self.bound { unsafe { self.inner.pin(window, rows) } } else { rows }
    }

    #[inline(always)]
    unsafe fn stamp(&self, rows: Range<usize>, now: Now) {
        if self.bound {
            // SAFETY: the inner cursor is bound to the table of `rows`, which are not empty.
            unsafe { self.inner.stamp(rows, now) }
        }
    }

    #[inline(always)]
    unsafe fn lighten(&mut self) {
        // SAFETY: only fetching follows, for the inner cursor as for this one.
        unsafe { self.inner.lighten() }
    }

    #[inline(always)]
    fn each_lane(&mut self, bound: bool, visit: &mut impl LaneVisitor) {
        self.inner.each_lane(bound && self.bound, visit);
    }
}

macro_rules! tuple_cursor {
    ($($K:ident $n:tt),*) => {
        #[allow(unused_variables, unused_mut, unused_unsafe, clippy::unused_unit)]
        // SAFETY: a row matches only if it matches every part.
        unsafe impl<$($K: Cursor),*> Cursor for ($($K,)*) {
            const SPARSE: bool = false $(|| $K::SPARSE)*;
            const TICKS: bool = false $(|| $K::TICKS)*;
            const LINKS: bool = false $(|| $K::LINKS)*;
            const FOLLOWS: bool = false $(|| $K::FOLLOWS)*;
            const BY_TARGET: bool = true $(&& $K::BY_TARGET)*;
            const SCREENS_DISABLED: bool = false $(|| $K::SCREENS_DISABLED)*;

            #[inline(always)]
            fn resolve(storage: &Storage) -> Self {
                ($($K::resolve(storage),)*)
            }

            #[inline(always)]
            fn bind(&mut self, table: &Table) -> bool {
                true $(&& self.$n.bind(table))*
            }

            #[inline(always)]
            fn bind_enabled(&mut self, listed: Listed) -> bool {
                true $(&& self.$n.bind_enabled(listed))*
            }

            #[inline(always)]
            unsafe fn at_lanes(table: &Table, lanes: &mut &[u16]) -> Self {
                // SAFETY: the parts take their lanes in order.
                unsafe { ($($K::at_lanes(table, lanes),)*) }
            }

            fn frozen(row: &FrozenRow<'_>) -> (Self, bool) {
                let parts = ($($K::frozen(row),)*);
                (($(parts.$n.0,)*), true $(&& parts.$n.1)*)
            }

            #[inline(always)]
            fn bind_parts(&mut self, table: &Table) -> bool {
                true $(&& self.$n.bind_parts(table))*
            }

            #[inline(always)]
            unsafe fn select<const TICKS: bool>(&self, window: Window, mut rows: u64) -> u64 {
                // SAFETY: every part is bound.
                unsafe { $(rows = self.$n.select::<TICKS>(window, rows);)* }
                rows
            }

            #[inline(always)]
            unsafe fn shortlist(&self, limit: usize) -> Option<Vec<Entity>> {
                // SAFETY: every part was resolved in a storage whose structure has not changed since.
                unsafe { None $(.or_else(|| self.$n.shortlist(limit)))* }
            }

            #[inline(always)]
            fn notify(&mut self, notice: Notice) {
                $(self.$n.notify(notice);)*
            }

            #[inline(always)]
            unsafe fn pin(&mut self, window: Window, mut rows: usize) -> usize {
                // SAFETY: every part is bound, and none adds rows.
                unsafe { $(rows = self.$n.pin(window, rows);)* }
                rows
            }

            #[inline(always)]
            unsafe fn is_quiet(&self, row: usize, since: Tick) -> bool {
                // SAFETY: every part is bound.
                unsafe { false $(|| self.$n.is_quiet(row, since))* }
            }

            #[inline(always)]
            unsafe fn active_groups(&self, row: usize, since: Tick) -> u64 {
                // SAFETY: every part is bound.
                unsafe { u64::MAX $(& self.$n.active_groups(row, since))* }
            }

            #[inline(always)]
            unsafe fn stamp(&self, rows: Range<usize>, now: Now) {
                // SAFETY: every part is bound.
                unsafe { $(self.$n.stamp(rows.start..rows.end, now);)* }
            }

            #[inline(always)]
            unsafe fn lighten(&mut self) {
                // SAFETY: only fetching follows, for each part as for the whole.
                unsafe { $(self.$n.lighten();)* }
            }

            #[inline(always)]
            fn each_lane(&mut self, bound: bool, visit: &mut impl LaneVisitor) {
                $(self.$n.each_lane(bound, visit);)*
            }
        }
    };
}

for_tuples!(tuple_cursor);
