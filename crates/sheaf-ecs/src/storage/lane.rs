//! Lanes, the arrays that tables are made of, and moving one value in and out of them.
//!
//! A column is a run of lanes: one for each part of the value, then, if the component is tracked,
//! one for the tick when each row was added and one for when it last changed. Whatever a value has
//! to drop or clone is in its first lane, where the component's `drop` can be applied to it.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::memory::{Stamp, Tick, Values, copy_bytes};
use crate::storage::component::{ComponentInfo, with_room};

/// The rows whose ticks fill a cache line. A search for scattered changes reads one mark for each
/// such group, and the ticks of few.
pub(crate) const GROUP: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Lane {
    pub(crate) start: *mut u8,
    /// One number per `1 << shift` rows, or null. A column's first lane has a stamp per chunk. Its
    /// lane of changed ticks has the highest of them per chunk, and its lane of added ticks the
    /// highest changed tick per [`GROUP`].
    pub(super) marks: *const AtomicU64,
    /// Bytes per row.
    pub(super) width: u32,
    pub(super) shift: u8,
    pub(super) align_shift: u8,
    pub(super) has_marks: bool,
    #[cfg(all(debug_assertions, feature = "_preconditions"))]
    pub(super) capacity: usize,
}

impl Lane {
    /// Whether the rows before `end` are within the capacity. Only preconditions may ask this, since
    /// a lane knows its capacity only where they are checked.
    #[inline(always)]
    pub(crate) fn reaches(&self, end: usize) -> bool {
        #[cfg(all(debug_assertions, feature = "_preconditions"))]
        return end <= self.capacity;
        #[cfg(not(all(debug_assertions, feature = "_preconditions")))]
        unreachable!("row {end} was checked outside a precondition")
    }

    #[inline(always)]
    pub(crate) fn at(&self, row: usize) -> *mut u8 {
        precondition!(self.reaches(row + 1), "row {row} is within the lane");
        self.start.wrapping_add(row * self.width as usize)
    }

    /// Bytes per row.
    #[inline(always)]
    pub(crate) fn width(&self) -> usize {
        self.width as usize
    }

    /// Points to the first of `rows`, which may be empty.
    #[inline(always)]
    pub(crate) fn span(&self, rows: Range<usize>) -> *mut u8 {
        precondition!(self.reaches(rows.end), "rows {rows:?} are within the lane");
        self.start.wrapping_add(rows.start * self.width as usize)
    }

    /// The mark of the chunk that holds `row`.
    ///
    /// # Safety
    /// The lane has marks, `row` is within its table's capacity, and the table neither moves its
    /// rows nor is dropped during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn mark<'a>(&self, row: usize) -> &'a AtomicU64 {
        precondition!(self.has_marks && self.reaches(row + 1), "row {row} has a mark");
        // SAFETY: there is an initialised mark for every chunk of the capacity.
        unsafe { &*self.marks.add(row.wrapping_shr(self.shift.into())) }
    }

    /// Sets the mark of every chunk that `rows` touch.
    ///
    /// # Safety
    /// As for [`mark`](Self::mark), and `rows` is not empty.
    #[inline(always)]
    pub(crate) unsafe fn set_marks(&self, rows: Range<usize>, value: Stamp) {
        precondition!(self.has_marks && self.reaches(rows.end), "rows {rows:?} have marks");
        let first = rows.start >> self.shift;
        let last = (rows.end - 1) >> self.shift;
        // SAFETY: every chunk up to `last` is one of the capacity.
        let set = |chunk| unsafe { (*self.marks.add(chunk)).store(value, Relaxed) };
        // Most ranges lie in one chunk, and skip the set-up of an unrolled loop.
        set(last);
        (first..last).for_each(set);
    }
}

/// The two tick lanes of a tracked column. It points to the first, which has the added ticks.
#[derive(Clone, Copy)]
pub(crate) struct Ticks(pub(crate) *const Lane);

/// For every method, the lanes are alive, and any `row` is within their table's capacity.
impl Ticks {
    #[inline(always)]
    unsafe fn lanes<'a>(self) -> &'a [Lane; 2] {
        // SAFETY: the lanes are alive, and that of the changed ticks follows that of the added.
        let lanes @ [added, changed]: &[Lane; 2] = unsafe { &*self.0.cast() };
        precondition!(
            added.has_marks && changed.has_marks && 1 << added.shift == GROUP,
            "the lanes hold ticks"
        );
        lanes
    }

    #[inline(always)]
    pub(crate) unsafe fn added(self) -> *mut Tick {
        // SAFETY: the lanes are alive.
        unsafe { self.lanes()[0].start.cast() }
    }

    #[inline(always)]
    pub(crate) unsafe fn changed(self) -> *mut Tick {
        // SAFETY: the lanes are alive.
        unsafe { self.lanes()[1].start.cast() }
    }

    /// No row of the chunk that holds `row` has a later tick than this.
    #[inline(always)]
    pub(crate) unsafe fn highest<'a>(self, row: usize) -> &'a AtomicU64 {
        // SAFETY: the lane of changed ticks has a mark for every chunk of the capacity.
        unsafe { self.lanes()[1].mark(row) }
    }

    /// As [`highest`](Self::highest), for the [`GROUP`] that holds `row`.
    #[inline(always)]
    pub(crate) unsafe fn highest_in_group<'a>(self, row: usize) -> &'a AtomicU64 {
        // SAFETY: every group of the capacity has an initialised mark.
        unsafe { &*self.group_marks(row) }
    }

    /// Points to the marks of the group that holds `row` and of those after it.
    #[inline(always)]
    pub(crate) unsafe fn group_marks(self, row: usize) -> *const AtomicU64 {
        // SAFETY: the lane of added ticks has a mark for every group of the capacity.
        unsafe {
            precondition!(self.lanes()[0].reaches(row + 1), "row {row} is in a group");
            self.lanes()[0].marks.add(row / GROUP)
        }
    }

    /// Makes `tick` the highest in the chunks and groups that `rows`, which is not empty, touch.
    #[inline(always)]
    pub(crate) unsafe fn set_highest(self, rows: Range<usize>, tick: Tick) {
        // SAFETY: both lanes have marks for every row of the capacity.
        unsafe {
            precondition!(self.lanes()[0].reaches(rows.end), "rows {rows:?} are in groups");
            for group in rows.start / GROUP..(rows.end - 1) / GROUP + 1 {
                (*self.lanes()[0].marks.add(group)).store(tick.0, Relaxed);
            }
            self.lanes()[1].set_marks(rows, tick.0);
        }
    }

    /// Keeps the highest ticks true after `row` was given ticks from elsewhere.
    #[inline(always)]
    pub(crate) unsafe fn admit(self, row: usize) {
        // SAFETY: the row is within the capacity, and its ticks are initialised.
        unsafe {
            let changed = self.changed().add(row).read();
            for mark in [self.highest(row), self.highest_in_group(row)] {
                mark.store(mark.load(Relaxed).max(changed.0), Relaxed);
            }
        }
    }

    /// Records that `rows`, which is not empty and is the caller's alone, were given their first values.
    pub(crate) unsafe fn record_added(self, rows: Range<usize>, tick: Tick) {
        // SAFETY: the rows are within the capacity, and nothing else touches their ticks.
        unsafe {
            for lane in [self.added(), self.changed()] {
                rows.clone().for_each(|row| lane.add(row).write(tick));
            }
            self.set_highest(rows, tick);
        }
    }

    /// Records that `row`, which is the caller's alone, was given a value.
    #[inline(always)]
    pub(crate) unsafe fn record(self, row: usize, added: bool, tick: Tick) {
        // SAFETY: the row is within the capacity, and nothing else touches its ticks.
        unsafe {
            if added {
                self.added().add(row).write(tick);
            }
            self.changed().add(row).write(tick);
            self.set_highest(row..row + 1, tick);
        }
    }
}

/// Where one value is, or is to be, stored: a column's first lane, and a row within capacity.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) lane: *const Lane,
    pub(crate) row: usize,
}

/// For every method, the column is one of `info`, and nothing else accesses the row in a way that
/// clashes with what the method does.
impl Place {
    /// Points to the value's part number `index`.
    #[inline(always)]
    unsafe fn part(self, info: &ComponentInfo, index: usize) -> *mut u8 {
        // SAFETY: the column has a lane for each part of `info`.
        let lane = unsafe { &*self.lane.add(index) };
        precondition!(lane.width as usize == info.lanes[index].layout.size(), "the part fits");
        lane.at(self.row)
    }

    /// Moves the value at `value` here, without dropping what was here.
    #[inline(always)]
    pub(crate) unsafe fn scatter(self, info: &ComponentInfo, value: *const u8) {
        for (index, part) in info.lanes.iter().enumerate() {
            // SAFETY: the column has a lane for each part, and the part lies within the value.
            unsafe {
                copy_bytes(value.add(part.offset), self.part(info, index), part.layout.size())
            }
        }
    }

    /// Copies the bytes of the value here to `out`, which has room for a value.
    #[inline]
    pub(crate) unsafe fn gather(self, info: &ComponentInfo, out: *mut u8) {
        // SAFETY: the column has a lane for each part, and the part lies within the value.
        unsafe {
            // The parts of a split value need not cover it.
            if info.lanes.len() > 1 {
                out.write_bytes(0, info.layout.size());
            }
            for (index, part) in info.lanes.iter().enumerate() {
                copy_bytes(self.part(info, index), out.add(part.offset), part.layout.size());
            }
        }
    }

    /// Moves the value to `displaced`, if it needs dropping. The caller overwrites or removes it next.
    #[inline(always)]
    pub(crate) unsafe fn displace(self, info: &ComponentInfo, displaced: &mut Values) {
        if info.drop.is_some() {
            // SAFETY: the new place has the component's layout, and `gather` fills it.
            unsafe { self.gather(info, displaced.push_uninit(info.layout, info.drop)) }
        }
    }

    /// Pushes a clone of the value. Panics unless the component is `Clone`.
    #[inline]
    pub(crate) unsafe fn push_clone(self, info: &ComponentInfo, values: &mut Values) {
        // SAFETY: the place holds a value of `info`. One that is not stored whole is `Copy` or has no
        // bytes, unless it needs dropping; then a copy of its bytes is only read.
        unsafe {
            if info.is_stored_whole() {
                info.kind.push_clone(self.part(info, 0), values);
            } else if info.drop.is_none() {
                self.gather(info, values.push_uninit(info.layout, None));
            } else {
                self.push_clone_of_parts(info, values);
            }
        }
    }

    #[inline(never)]
    unsafe fn push_clone_of_parts(self, info: &ComponentInfo, values: &mut Values) {
        // SAFETY: the room is made for a value, and the copy in it is cloned and never dropped.
        with_room(info.layout, |room| unsafe {
            self.gather(info, room);
            info.kind.push_clone(room, values);
        });
    }

    /// Exchanges the value with the one at `other`.
    pub(crate) unsafe fn swap(self, info: &ComponentInfo, other: *mut u8, now: Stamp) {
        for (index, part) in info.lanes.iter().enumerate() {
            // SAFETY: the column has a lane for each part, and its first lane has marks.
            unsafe {
                let here = self.part(info, index);
                std::ptr::swap_nonoverlapping(here, other.add(part.offset), part.layout.size());
                (*self.lane).mark(self.row).store(now, Relaxed);
            }
        }
    }

    /// When the value was added and when it last changed, if the component is tracked.
    #[inline]
    pub(crate) unsafe fn ticks(self, info: &ComponentInfo) -> [Tick; 2] {
        if !info.tracked {
            return [Tick::START; 2];
        }
        // SAFETY: a tracked column has tick lanes after its parts, and the row has its ticks.
        unsafe {
            let [added, changed] = Ticks(self.lane.add(info.lanes.len())).lanes();
            [*added.at(self.row).cast(), *changed.at(self.row).cast()]
        }
    }

    /// The reverse of [`ticks`](Self::ticks).
    pub(crate) unsafe fn set_ticks(self, info: &ComponentInfo, ticks: [Tick; 2], now: Stamp) {
        if info.tracked {
            // SAFETY: a tracked column has tick lanes after its parts, and its first lane has marks.
            unsafe {
                let lanes = Ticks(self.lane.add(info.lanes.len()));
                lanes.added().add(self.row).write(ticks[0]);
                lanes.changed().add(self.row).write(ticks[1]);
                lanes.admit(self.row);
                (*self.lane).mark(self.row).store(now, Relaxed);
            }
        }
    }
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use crate::storage::Table;

    #[test]
    #[should_panic = "row 3 is within the lane"]
    fn a_row_past_the_capacity_fails_its_precondition() {
        let mut table = Table::new(std::iter::empty());
        table.reserve(3);
        // SAFETY: every table has lane 0.
        unsafe { *table.lane(0) }.at(table.capacity());
    }
}
