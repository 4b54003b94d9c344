//! The cursor of one component.

use std::any::TypeId;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::{At, Cursor, LaneVisitor, Listed, Refs, Window};
use crate::base::entity::{Entity, Realms};
use crate::base::memory::{Now, Tick, item};
use crate::base::precondition::CHECKS_PRECONDITIONS;
use crate::storage::component::{
    Component, ComponentIndex, ComponentType, Descriptor, Layout, OptionalPointer, StorageKind,
    Tracking,
};
use crate::storage::{ColumnsByTable, FrozenRow, Lane, SparseSet, Storage, Table, Ticks};

type Pointers<C> = <<C as Component>::Layout as Layout<C>>::Pointers;
type IfSparse<C, T> = <<C as Component>::Layout as Layout<C>>::IfSparse<T>;

/// Points to the column of `C` in a table, or to its sparse set.
///
/// Its unsafe methods need what those of [`Cursor`] do, and a row that matches.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Column<C: Component> {
    pub(crate) index: ComponentIndex,
    /// The sparse set of `C`. It is null unless `C` is sparse and has a set.
    set: IfSparse<C, SparseSet>,
    /// The sets of both realms, if `set` is one of them.
    sets: IfSparse<C, Realms<SparseSet>>,
    /// The set's array of rows by entity index, in a lightened cursor whose set has all members there.
    /// Otherwise it is null.
    rows: IfSparse<C, u32>,
    /// The component's list in the storage's `ColumnMap`; null unless it is in tables.
    by_table: ColumnsByTable,
    lane: *const Lane,
    pub(crate) pointers: Pointers<C>,
    /// The lane of changed ticks, if `C` is tracked.
    changed: *mut u8,
}

always_copy! {
    [C: Component] Column<C>;
}

impl<C: Component> Column<C> {
    /// Whether tables have lanes for `C`.
    pub(crate) const IN_TABLES: bool = !Self::SPARSE && !Descriptor::of::<C>().is_bare_tag();
    /// Whether one lane holds whole values.
    const IS_WHOLE: bool = !matches!(C::Layout::KIND, StorageKind::Soa);

    /// Points to the column that starts at `lane`.
    ///
    /// # Safety
    /// `lane` is the first lane of a column of `C`.
    #[inline(always)]
    pub(crate) unsafe fn at_lane(lane: *const Lane) -> Self {
        let mut column = Self::unbound(ComponentIndex::UNKNOWN);
        // SAFETY: `lane` is the first of a column of `C`.
        unsafe { column.point_at(lane) };
        column
    }

    #[inline(always)]
    fn unbound(index: ComponentIndex) -> Self {
        let mut pointers = C::Layout::NULL;
        // A bare tag is never bound to a lane, and is read from here. The fields of a packed one
        // can be more aligned than it is.
        if const { size_of::<C>() == 0 } {
            let mut part = 0;
            C::Layout::each_lane(&mut |lane| {
                pointers.as_mut()[part] = lane.layout.dangling_ptr().as_ptr();
                part += 1;
            });
        }
        Self {
            index,
            set: OptionalPointer::NULL,
            sets: OptionalPointer::NULL,
            rows: OptionalPointer::NULL,
            by_table: ColumnsByTable::NULL,
            lane: ptr::null(),
            pointers,
            changed: ptr::null_mut(),
        }
    }

    #[inline(always)]
    unsafe fn point_at(&mut self, lane: *const Lane) {
        // SAFETY: a column of `C` has a lane for each pointer, and tick lanes if it is tracked.
        unsafe {
            if Self::IS_WHOLE {
                return self.point_at_whole(lane, (*lane).start);
            }
            // An unoptimised build makes several calls for each step of an iterator.
            let pointers = self.pointers.as_mut();
            let mut part = 0;
            while part < pointers.len() {
                pointers[part] = (*lane.add(part)).start;
                part += 1;
            }
            self.point_at_ticks(lane);
        }
    }

    /// As [`point_at`](Self::point_at), for a column of whole values that begin at `start`.
    #[inline(always)]
    unsafe fn point_at_whole(&mut self, lane: *const Lane, start: *mut u8) {
        // SAFETY: such a column's pointers are an array of one. Unoptimised, `as_mut` is two calls.
        unsafe {
            precondition!(Self::IS_WHOLE && (*lane).start == start, "the values are there");
            self.pointers = *item((&raw const start).cast::<Pointers<C>>(), 0);
            self.point_at_ticks(lane);
        }
    }

    #[inline(always)]
    unsafe fn point_at_ticks(&mut self, lane: *const Lane) {
        self.lane = lane;
        if C::Tracking::ON {
            // SAFETY: a tracked column has tick lanes.
            self.changed = unsafe { self.ticks().changed().cast() };
        }
    }

    /// Whether the rows before `end` are within the column's lanes. Only preconditions may ask this.
    /// A bare tag and a snapshot's row have no lanes to overrun.
    #[inline(always)]
    pub(super) fn reaches(&self, end: usize) -> bool {
        // SAFETY: the lane is null, or is that of a table or a set whose structure has not changed.
        unsafe { self.lane.as_ref() }.is_none_or(|lane| lane.reaches(end))
    }

    /// The tick lanes, which exist if `C` is tracked.
    #[inline(always)]
    pub(crate) fn ticks(&self) -> Ticks {
        Ticks(self.lane.wrapping_add(C::Layout::LANES))
    }

    /// Where the tick of the last change to lane row `row` is, if `C` is tracked.
    #[inline(always)]
    pub(crate) unsafe fn changed_tick(&self, row: usize) -> *mut Tick {
        // SAFETY: the row is within the lane.
        unsafe { self.changed.cast::<Tick>().add(row) }
    }

    #[inline(always)]
    pub(crate) fn visit_changed_ticks(&mut self, bound: bool, visit: &mut impl LaneVisitor) {
        if Self::IN_TABLES && C::Tracking::ON {
            visit(&mut self.changed, size_of::<Tick>(), bound);
        }
    }

    /// The row of the lanes that holds the value of `entity`, which is in table row `row`.
    #[inline(always)]
    pub(crate) unsafe fn lane_row(&self, entity: Entity, row: usize) -> usize {
        if !Self::SPARSE {
            precondition!(self.reaches(row + 1), "row {row} is within the column");
            return row;
        }
        let set = self.set.get();
        let rows = self.rows.get();
        precondition!(!set.is_null(), "the sparse set exists");
        // SAFETY: the row matches, so the set exists and holds the entity.
        unsafe {
            precondition!((*set).contains(entity), "the entity is in the sparse set");
            if rows.addr() != 0 {
                return *rows.wrapping_add(entity.index() as usize) as usize - 1;
            }
            (*set).row(entity).unwrap_unchecked()
        }
    }

    /// As [`lane_row`](Self::lane_row), and stamps a sparse value, which `stamp` cannot reach.
    #[inline(always)]
    pub(crate) unsafe fn lane_row_mut(&self, at: &At) -> usize {
        // SAFETY: the row is within the set's table, whose first value lane has marks.
        unsafe {
            let row = self.lane_row(at.entity, at.row);
            if Self::SPARSE {
                self.stamp_lane_row(row, at.now);
            }
            row
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn stamp_lane_row(&self, row: usize, now: Now) {
        // SAFETY: the row is within the column, whose first lane has marks.
        unsafe { (*self.lane).mark(row).store(now.stamp, Relaxed) }
    }

    /// Stamps `rows` of a table without claiming that they changed.
    #[inline(always)]
    pub(crate) unsafe fn stamp_memory(&self, rows: Range<usize>, now: Now) {
        if Self::IN_TABLES && now.needs_stamps() {
            // SAFETY: a column's first lane has marks, and the rows are the table's.
            unsafe { (*self.lane).set_marks(rows, now.stamp) }
        }
    }
}

// SAFETY: `bind` passes only tables with the column, and `select` only members of the set.
unsafe impl<C: Component> Cursor for Column<C> {
    const SPARSE: bool = Descriptor::of::<C>().is_sparse();
    const SCREENS_DISABLED: bool = Self::IN_TABLES;

    #[inline(always)]
    fn resolve(storage: &Storage) -> Self {
        let mut column = Self::unbound(storage.components.index_of(TypeId::of::<C>()));
        if Self::IN_TABLES {
            column.by_table = storage.column_map.of(column.index);
        }
        if Self::SPARSE
            && let Some(sets @ Realms { simulated: set, .. }) = storage.sparse.pair(column.index)
        {
            column.sets = OptionalPointer::new(sets);
            column.set = OptionalPointer::new(set);
            // SAFETY: this is the set of `C`.
            unsafe { column.point_at(set.lane()) }
        }
        column
    }

    #[inline(always)]
    fn bind(&mut self, table: &Table) -> bool {
        if Self::SPARSE {
            // SAFETY: sets do not move while the structure stays, and both are of `C`.
            unsafe {
                if let Some(set) = self.sets.get().as_ref().map(|sets| &sets[table.realm()])
                    && !ptr::eq(set, self.set.get())
                {
                    std::hint::cold_path();
                    self.set = OptionalPointer::new(set);
                    self.point_at(set.lane());
                }
            }
            return true;
        }
        let Some(lane) = table.column(self.index) else { return false };
        if Self::IN_TABLES {
            // SAFETY: only Sheaf has tables to pass, and it passes those of the resolved storage.
            unsafe { self.point_at(lane) }
        }
        true
    }

    #[inline(always)]
    fn bind_enabled(&mut self, listed: Listed) -> bool {
        if !Self::IN_TABLES {
            return self.bind(listed.table);
        }
        // SAFETY: the table is of the storage that the column was resolved in. The list is of `C`,
        // has an entry for every table, and is brought up to date whenever a table's lanes move.
        unsafe {
            let lane = *item(self.by_table.lanes, listed.id.index());
            if Self::IS_WHOLE {
                let start = *item(self.by_table.starts, listed.id.index());
                if start.addr() == 0 {
                    return false;
                }
                self.point_at_whole(lane, start);
            } else if lane.addr() == 0 {
                return false;
            } else {
                self.point_at(lane);
            }
        }
        true
    }

    #[inline(always)]
    unsafe fn at_lanes(table: &Table, lanes: &mut &[u16]) -> Self {
        let mut column = Self::unbound(ComponentIndex::UNKNOWN);
        if const { C::MEMBERSHIP.is_none() } {
            let lane = *lanes.split_off_first().expect("there is a lane for each component");
            if Self::IN_TABLES {
                // SAFETY: `lane` is the number of the first lane of `C` in this table.
                unsafe { column.point_at(table.lane(lane)) }
            }
        } else {
            assert!(const { !Self::IN_TABLES && !Self::SPARSE }, "a hidden tag has no data");
        }
        column
    }

    fn frozen(row: &FrozenRow<'_>) -> (Self, bool) {
        let mut column = Self::unbound(ComponentIndex::UNKNOWN);
        let found = row.point_to(TypeId::of::<C>(), column.pointers.as_mut());
        column.set = OptionalPointer::new(found.flatten().map_or(ptr::null(), ptr::from_ref));
        (column, found.is_some())
    }

    #[inline(always)]
    fn bind_parts(&mut self, table: &Table) -> bool {
        // A bare tag has no lane to point at.
        let waived = const { C::MEMBERSHIP.is_some() && !Self::IN_TABLES };
        waived || self.bind(table)
    }

    #[inline(always)]
    unsafe fn select<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
        if !Self::SPARSE {
            return candidates;
        }
        // SAFETY: sets do not move while the structure stays, and the window's rows reach as far as
        // the last candidate.
        unsafe {
            let Some(set) = self.set.get().as_ref() else { return 0 };
            if candidates < 1 << 4 {
                return window.retain(candidates, |_, entity| set.contains(entity));
            }
            let rows = 64 - candidates.leading_zeros() as usize;
            candidates & set.members_among(std::slice::from_raw_parts(window.entities, rows))
        }
    }

    #[inline(always)]
    unsafe fn stamp(&self, rows: Range<usize>, now: Now) {
        // SAFETY: the column is bound to the table of `rows`, which are not empty, and it has tick
        // lanes if it is tracked.
        unsafe {
            self.stamp_memory(rows.start..rows.end, now);
            if Self::IN_TABLES && C::Tracking::ON {
                self.ticks().set_highest(rows, now.tick);
            }
        }
    }

    #[inline(always)]
    unsafe fn lighten(&mut self) {
        self.index = ComponentIndex::UNKNOWN;
        self.by_table = ColumnsByTable::NULL;
        if Self::SPARSE
            // SAFETY: sets neither move nor gain members while the structure stays.
            && let Some(set) = unsafe { self.set.get().as_ref() }
        {
            self.rows = OptionalPointer::new(set.rows_from_index_zero().unwrap_or(ptr::null()));
        }
        // Preconditions compare each fetched row with the lane's capacity.
        if !Self::SPARSE && !C::Tracking::ON && !CHECKS_PRECONDITIONS {
            self.lane = ptr::null();
        }
    }

    #[inline(always)]
    fn each_lane(&mut self, bound: bool, visit: &mut impl LaneVisitor) {
        if Self::IN_TABLES {
            let pointers = self.pointers.as_mut();
            let mut part = 0;
            C::Layout::each_lane(&mut |lane| {
                visit(&mut pointers[part], lane.layout.size(), bound);
                part += 1;
            });
        }
        self.visit_changed_ticks(bound, visit);
    }
}

/// The values of `C` in a table, or in the table of its sparse set, for safe code to read.
pub(crate) struct CheckedColumn<'t, C: Component> {
    column: Column<C>,
    entities: &'t [Entity],
}

impl<'t, C: Component> CheckedColumn<'t, C> {
    /// `None` if the table lacks `C`. O(the table's components).
    pub(crate) fn of(table: &'t Table) -> Option<Self> {
        let info = table.components().find(|info| {
            matches!(info.kind, ComponentType::Rust(rust) if rust.type_id == TypeId::of::<C>())
        })?;
        let mut column = Column::unbound(info.index());
        if !info.lanes.is_empty() {
            // SAFETY: the component's type is `C`, and it has lanes in this table.
            unsafe { column.point_at(table.column(info.index())?) };
        }
        Some(Self { column, entities: table.entities() })
    }

    /// The entity in `row`, and its value.
    #[inline]
    pub(crate) fn row(&self, row: usize) -> (Entity, Refs<'t, C>) {
        let entity = self.entities[row];
        // SAFETY: indexing checked the row, and whoever writes a column through a shared table
        // keeps that column from safe code meanwhile.
        (entity, unsafe { C::Layout::get(&self.column.pointers, row) })
    }
}
