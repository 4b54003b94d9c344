//! A table: the entities that have the same table-stored components.

#![allow(unsafe_code)]

mod growth;
pub(super) mod history;

use std::alloc::Layout;
use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::declared::Declared;
use super::{GROUP, Lane, Place, Ticks};
use crate::base::entity::{Entity, Realm};
use crate::base::memory::{
    Block, CACHE_LINE, FirstPanic, Stamp, Tick, Values, copy_bytes, prefetch,
};
use crate::storage::component::{ComponentIndex, ComponentInfo, Transient};

/// The widest lane of a chunk spans at most this many bytes.
const CHUNK_BYTES: usize = 16 << 10;
const ABSENT: u16 = u16::MAX;
/// The lane of a bare tag.
pub(crate) const NO_LANE: u16 = u16::MAX - 1;

/// Rows of entities and their components.
///
/// Lane 0 holds the entities. Its stamp covers every column of its chunk, so adding, moving or
/// removing a row sets that one alone. The owner drops the values, with `forget_rows` or `clear`.
///
/// One of a storage's own tables changes its capacity only as a `GrowingTable`.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Table {
    /// The first lane of each component's column, or `NO_LANE` or `ABSENT`.
    lane_of: Box<[u16]>,
    /// Pointers to these outlive moves of the table, which a `Box` would not allow.
    lanes: Vec<Lane>,
    len: usize,
    /// It is 0 while the table is asleep.
    capacity: usize,
    disabled: bool,
    realm: Realm,
    has_drop: bool,
    /// Whether lanes may have moved since the storage's `ColumnMap` listed them.
    pub(super) has_moved: bool,
    /// The first tick lane of each tracked column.
    ticks: Box<[u16]>,
    components: Box<[Arc<ComponentInfo>]>,
    declared: Box<[Declared]>,
    /// Holds the marks, and the lanes that have no block of their own.
    block: Block,
    /// The blocks of large lanes, each with its lane's number.
    own_blocks: Vec<(usize, Block)>,
    rank: (u64, u64),
    /// The capacity of the block, while the table is asleep.
    sleeping_capacity: Option<usize>,
}

// SAFETY: the lanes point into the table's own blocks, and components are `Send + Sync`.
unsafe impl Send for Table {}
// SAFETY: components are `Sync`, and only `unsafe` code that owns rows writes through a shared table.
unsafe impl Sync for Table {}

impl Table {
    /// `components` are distinct, and in the order of their indexes.
    pub(super) fn new(components: impl Iterator<Item = Arc<ComponentInfo>>) -> Self {
        let components: Box<[_]> = components.collect();
        let end = components.iter().map(|info| info.index().get() + 1).max().unwrap_or(0);
        let mut lane_of = vec![ABSENT; end];
        let mut parts = vec![(Layout::new::<Entity>(), true)];
        let mut ticks = Vec::new();
        let mut rank = (0_u64, 0_u64);
        for info in &components {
            let first = if info.lanes.is_empty() { NO_LANE } else { parts.len() as u16 };
            lane_of[info.index().get()] = first;
            parts.extend(info.lanes.iter().enumerate().map(|(n, part)| (part.layout, n == 0)));
            if info.tracked {
                ticks.push(parts.len() as u16);
                parts.extend([(Layout::new::<Tick>(), true); 2]);
            }
            rank = (rank.0.wrapping_add(info.rank.0), rank.1.wrapping_add(info.rank.1));
        }
        assert!(parts.len() < NO_LANE as usize, "an entity has too many component fields");
        let widest = parts.iter().map(|(layout, _)| layout.size()).max().unwrap_or(1);
        let rows_per_mark = |lane: usize| {
            if ticks.contains(&(lane as u16)) { GROUP } else { (CHUNK_BYTES / widest).max(1) }
        };
        let lanes = parts.iter().enumerate().map(|(lane, &(layout, has_marks))| Lane {
            start: layout.dangling_ptr().as_ptr(),
            marks: std::ptr::null(),
            width: u32::try_from(layout.size()).expect("a component is larger than 4 GiB"),
            shift: rows_per_mark(lane).ilog2() as u8,
            align_shift: layout.align().ilog2() as u8,
            has_marks,
            #[cfg(all(debug_assertions, feature = "_preconditions"))]
            capacity: 0,
        });
        Self {
            lanes: lanes.collect(),
            len: 0,
            capacity: 0,
            disabled: components.iter().any(|info| info.index() == ComponentIndex::DISABLED),
            realm: Realm::transient_if(components.iter().any(|info| info.kind.is::<Transient>())),
            has_drop: components.iter().any(|info| info.drop.is_some()),
            has_moved: false,
            declared: Declared::all(&components, &lane_of),
            lane_of: lane_of.into(),
            ticks: ticks.into(),
            components,
            block: Block::empty(1),
            own_blocks: Vec::new(),
            rank,
            sleeping_capacity: None,
        }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// See [`roster`](super::roster).
    #[inline(always)]
    pub(crate) fn is_asleep(&self) -> bool {
        self.sleeping_capacity.is_some()
    }

    /// Hides the capacity of an empty table that is awake. It keeps its memory and its stamps.
    pub(super) fn sleep(&mut self) {
        assert!(self.len == 0 && !self.is_asleep());
        self.sleeping_capacity = Some(std::mem::take(&mut self.capacity));
    }

    pub(super) fn wake(&mut self) {
        self.capacity = self.sleeping_capacity.take().unwrap_or(self.capacity);
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.len == self.capacity
    }

    #[inline(always)]
    pub(crate) fn is_disabled(&self) -> bool {
        self.disabled
    }

    /// The realm of its entities, unless it is the table of a sparse set.
    #[inline(always)]
    pub(crate) fn realm(&self) -> Realm {
        self.realm
    }

    #[inline(always)]
    pub(crate) fn rows_per_chunk(&self) -> usize {
        1 << self.entity_lane().shift
    }

    pub(crate) fn bytes(&self) -> usize {
        self.block.size() + self.own_blocks.iter().map(|(_, block)| block.size()).sum::<usize>()
    }

    pub(super) fn rank(&self) -> (u64, u64) {
        self.rank
    }

    pub(crate) fn components(&self) -> std::slice::Iter<'_, Arc<ComponentInfo>> {
        self.components.iter()
    }

    #[inline(always)]
    pub(crate) fn has(&self, component: ComponentIndex) -> bool {
        self.lane_of(component).is_some()
    }

    /// Where `component` is among the [`components`](Self::components). O(log components).
    #[inline]
    pub(super) fn position_of(&self, component: ComponentIndex) -> Option<usize> {
        self.components.binary_search_by_key(&component, |info| info.index()).ok()
    }

    /// The first lane of a component's column, or `NO_LANE` for a bare tag.
    #[inline(always)]
    pub(crate) fn lane_of(&self, component: ComponentIndex) -> Option<u16> {
        self.lane_of.get(component.get()).copied().filter(|lane| *lane != ABSENT)
    }

    /// As [`lane_of`](Self::lane_of), as a pointer. It compiles to fewer instructions.
    #[inline(always)]
    pub(crate) fn column(&self, component: ComponentIndex) -> Option<*const Lane> {
        let index = component.get();
        let lane = if index < self.lane_of.len() { self.lane_of[index] } else { ABSENT };
        if lane == ABSENT { None } else { Some(self.lane(lane)) }
    }

    /// [`lane_of`](Self::lane_of) each component of an archetype, in order, if the table's entities
    /// are members and it has them all.
    #[inline(always)]
    pub(crate) fn lanes_of_archetype(&self, archetype: TypeId) -> Option<&[u16]> {
        self.declared.iter().find(|one| one.archetype == archetype).map(|one| &one.lanes[..])
    }

    /// Points to lane `index` and those after it. Dangles for `NO_LANE`.
    #[inline(always)]
    pub(crate) fn lane(&self, index: u16) -> *const Lane {
        precondition!(index == NO_LANE || (index as usize) < self.lanes.len(), "the lane exists");
        self.lanes.as_ptr().wrapping_add(index as usize)
    }

    /// Where the values of lane `index` start. Dangles for `NO_LANE`.
    pub(super) fn start_of(&self, index: u16) -> *mut u8 {
        self.lanes.get(index as usize).map_or(std::ptr::dangling_mut(), |lane| lane.start)
    }

    #[inline(always)]
    fn entity_lane(&self) -> &Lane {
        // SAFETY: `new` always makes lane 0.
        unsafe { &*self.lanes.as_ptr() }
    }

    #[inline(always)]
    pub(crate) fn entities(&self) -> &[Entity] {
        // SAFETY: lane 0 holds an entity for each row, and only `&mut self` methods write it.
        unsafe { std::slice::from_raw_parts(self.entity_lane().start.cast(), self.len) }
    }

    /// When each row's value of `component` was added and when it last changed, if it is tracked.
    pub(crate) fn ticks(&self, component: ComponentIndex) -> Option<[&[Tick]; 2]> {
        let info = &self.components[self.position_of(component)?];
        let added = self.lane_of(component).filter(|_| info.tracked)? as usize + info.lanes.len();
        // SAFETY: a tracked column's tick lanes follow its values, and every row has its ticks.
        let read = |lane: &Lane| unsafe { std::slice::from_raw_parts(lane.start.cast(), self.len) };
        Some([read(&self.lanes[added]), read(&self.lanes[added + 1])])
    }

    /// The stamp of each chunk that has rows: of a component's column, or else of lane 0. A bare tag
    /// has none.
    pub(crate) fn stamps(&self, component: Option<ComponentIndex>) -> &[AtomicU64] {
        let number = component.map_or(Some(0), |component| self.lane_of(component));
        let lane = number.and_then(|number| self.lanes.get(number as usize));
        let Some(lane) = lane.filter(|_| self.len > 0) else { return &[] };
        // SAFETY: these lanes have a mark for every chunk of the capacity, which is not 0.
        unsafe { std::slice::from_raw_parts(lane.marks, self.len.div_ceil(1 << lane.shift)) }
    }

    /// Adds a row and returns it.
    ///
    /// # Safety
    /// The caller initialises the row's values and ticks before they are read or dropped.
    #[inline(always)]
    pub(super) unsafe fn push(&mut self, entity: Entity, now: Stamp) -> usize {
        if self.is_full() {
            self.grow();
        }
        // SAFETY: there is room now, and the caller initialises the row.
        unsafe { self.push_within_capacity(entity, now) }
    }

    /// # Safety
    /// As for [`push`](Self::push), and the table is not full.
    #[inline(always)]
    pub(super) unsafe fn push_within_capacity(&mut self, entity: Entity, now: Stamp) -> usize {
        precondition!(!self.is_full(), "the table has room");
        let row = self.len;
        let lane = *self.entity_lane();
        self.len += 1;
        // SAFETY: `row` is within the capacity, and lane 0 has marks.
        unsafe {
            lane.start.cast::<Entity>().add(row).write(entity);
            lane.mark(row).store(now, Relaxed);
        }
        row
    }

    #[inline(always)]
    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// The entities of the first `count` rows past the length.
    ///
    /// # Safety
    /// The rows are within the capacity, and each entity has been written as an `Option`.
    #[inline(always)]
    pub(super) unsafe fn spare_entities(&mut self, count: usize) -> &mut [Option<Entity>] {
        let start = self.entity_lane().span(self.len..self.len + count).cast();
        // SAFETY: each of the rows holds an `Option<Entity>`, which has the layout of an `Entity`.
        unsafe { std::slice::from_raw_parts_mut(start, count) }
    }

    /// Takes in the first `count > 0` rows past the length.
    ///
    /// # Safety
    /// They are within the capacity, and their entities, values and ticks are initialised.
    pub(super) unsafe fn extend(&mut self, count: usize, now: Stamp) {
        // SAFETY: the rows are within the capacity, and lane 0 has marks.
        unsafe { self.entity_lane().set_marks(self.len..self.len + count, now) };
        self.len += count;
    }

    /// Removes `row` by moving the last row into its place, and drops nothing. O(lanes).
    ///
    /// Returns the entity that moved, whose location the caller must update.
    ///
    /// # Safety
    /// `row < self.len()`.
    #[inline(always)]
    pub(super) unsafe fn swap_remove(&mut self, row: usize, now: Stamp) -> Option<Entity> {
        // SAFETY: both rows were below the length, and they differ if an entity moved.
        unsafe {
            let moved = self.swap_remove_entity(row, now)?;
            let last = self.len;
            for lane in self.lanes.get_unchecked(1..) {
                copy_bytes(lane.at(last), lane.at(row), lane.width as usize);
            }
            for &ticks in &self.ticks {
                self.admit_ticks(ticks, row);
            }
            Some(moved)
        }
    }

    /// The part of [`swap_remove`](Self::swap_remove) that concerns lane 0.
    ///
    /// # Safety
    /// `row < self.len()`. If an entity moved, the caller moves its values from row `self.len()`.
    #[inline(always)]
    pub(super) unsafe fn swap_remove_entity(&mut self, row: usize, now: Stamp) -> Option<Entity> {
        precondition!(row < self.len, "row {row} is in the table");
        self.len -= 1;
        let last = self.len;
        let entities = *self.entity_lane();
        // SAFETY: both rows were below the length.
        unsafe {
            entities.mark(last).store(now, Relaxed);
            if row == last {
                return None;
            }
            entities.mark(row).store(now, Relaxed);
            let moved = entities.start.cast::<Entity>().add(last).read();
            entities.start.cast::<Entity>().add(row).write(moved);
            Some(moved)
        }
    }

    /// Starts loading every lane's item of `row`.
    #[inline(always)]
    pub(super) fn prefetch_row(&self, row: usize) {
        self.lanes.iter().for_each(|lane| prefetch(lane.at(row)));
    }

    /// Starts loading what a query reads to find its columns and to stamp them.
    #[inline(always)]
    pub(crate) fn prefetch_directory(&self) {
        let lanes = self.lanes.as_ptr().cast::<u8>();
        prefetch(self.lane_of.as_ptr().cast());
        prefetch(lanes);
        prefetch(lanes.wrapping_add(CACHE_LINE));
        prefetch(self.block.start());
    }

    /// Exchanges two rows. The caller updates their entities' locations.
    ///
    /// # Safety
    /// The rows differ, and are below the length.
    pub(super) unsafe fn swap_rows(&mut self, rows @ [a, b]: [usize; 2], now: Stamp) {
        precondition!(a != b && a.max(b) < self.len, "the rows differ and are in the table");
        // SAFETY: the rows differ and are initialised, and lane 0 has marks.
        unsafe {
            for lane in self.lanes.iter() {
                std::ptr::swap_nonoverlapping(lane.at(a), lane.at(b), lane.width as usize);
            }
            for row in rows {
                self.entity_lane().mark(row).store(now, Relaxed);
                self.ticks.iter().for_each(|ticks| self.admit_ticks(*ticks, row));
            }
        }
    }

    /// Keeps the highest ticks true after a row was moved to `row`.
    ///
    /// # Safety
    /// `lane` is a column's first tick lane, and its ticks of `row` are initialised.
    #[inline(always)]
    pub(super) unsafe fn admit_ticks(&self, lane: u16, row: usize) {
        // SAFETY: `lane` is this table's first tick lane of a column, and `row` has its ticks.
        unsafe { Ticks(self.lane(lane)).admit(row) }
    }

    /// Moves the values of `row` that need dropping to `displaced`.
    ///
    /// # Safety
    /// `row < self.len()`, and the caller removes the row next.
    #[inline(always)]
    pub(super) unsafe fn displace_row(&mut self, row: usize, displaced: &mut Values) {
        precondition!(row < self.len, "row {row} is in the table");
        if self.has_drop {
            for info in &self.components {
                let lane = self.lane(self.lane_of[info.index().get()]);
                // SAFETY: the lane is this component's, and one that needs dropping has lanes.
                unsafe { Place { lane, row }.displace(info, displaced) }
            }
        }
    }

    /// Empties the table without dropping anything, and returns how many rows it had.
    pub(super) fn forget_rows(&mut self, now: Stamp) -> usize {
        if self.len > 0 {
            // SAFETY: the rows are within the capacity, and lane 0 has marks.
            unsafe { self.entity_lane().set_marks(0..self.len, now) }
        }
        std::mem::take(&mut self.len)
    }

    /// Empties the table and drops its values.
    pub(super) fn clear(&mut self, now: Stamp, panic: &mut FirstPanic) {
        let rows = self.forget_rows(now);
        for info in &self.components {
            let Some(drop) = info.drop else { continue };
            let lane = self.lanes[self.lane_of[info.index().get()] as usize];
            for row in 0..rows {
                // SAFETY: all that needs dropping is in the first lane, and nothing else owns these values.
                panic.catch(|| unsafe { drop(lane.at(row)) });
            }
        }
    }
}
