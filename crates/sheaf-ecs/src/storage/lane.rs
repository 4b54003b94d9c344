//! Lanes, the arrays that tables are made of, and moving one value in and out of them.
//!
//! A column is a run of lanes: one for each part of the value, then, if the component is tracked,
//! one for the tick when each row was added and one for when it last changed.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::memory::{Stamp, Tick, Values, copy_bytes};
use crate::storage::component::ComponentInfo;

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
}

impl Lane {
    #[inline(always)]
    pub(crate) fn at(&self, row: usize) -> *mut u8 {
        self.start.wrapping_add(row * self.width as usize)
    }

    /// The mark of the chunk that holds `row`.
    ///
    /// # Safety
    /// The lane has marks, `row` is within its table's capacity, and the table neither moves its
    /// rows nor is dropped during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn mark<'a>(&self, row: usize) -> &'a AtomicU64 {
        // SAFETY: there is an initialised mark for every chunk of the capacity.
        unsafe { &*self.marks.add(row.wrapping_shr(self.shift.into())) }
    }

    /// Sets the mark of every chunk that `rows` touch.
    ///
    /// # Safety
    /// As for [`mark`](Self::mark), and `rows` is not empty.
    #[inline(always)]
    pub(crate) unsafe fn set_marks(&self, rows: Range<usize>, value: Stamp) {
        let (first, last) = (rows.start >> self.shift, (rows.end - 1) >> self.shift);
        // SAFETY: every chunk up to `last` is one of the capacity.
        let set = |chunk| unsafe { (*self.marks.add(chunk)).store(value, Relaxed) };
        // Most ranges lie in one chunk, and skip the set-up of an unrolled loop.
        set(last);
        (first..last).for_each(set);
    }
}

/// The two tick lanes of a tracked column: the first of them.
#[derive(Clone, Copy)]
pub(crate) struct Ticks(pub(crate) *const Lane);

impl Ticks {
    /// # Safety
    /// For every method: the lanes are alive, and any `row` is within their table's capacity.
    #[inline(always)]
    pub(crate) unsafe fn added(self) -> *mut Tick {
        // SAFETY: the caller's promise.
        unsafe { (*self.0).start.cast() }
    }

    #[inline(always)]
    pub(crate) unsafe fn changed(self) -> *mut Tick {
        // SAFETY: the lane of changed ticks follows that of added ticks.
        unsafe { (*self.0.add(1)).start.cast() }
    }

    /// No row of the chunk that holds `row` has a later tick than this.
    #[inline(always)]
    pub(crate) unsafe fn highest<'a>(self, row: usize) -> &'a AtomicU64 {
        // SAFETY: the lane of changed ticks has marks.
        unsafe { (*self.0.add(1)).mark(row) }
    }

    /// As [`highest`](Self::highest), for the [`GROUP`] that holds `row`.
    #[inline(always)]
    pub(crate) unsafe fn highest_in_group<'a>(self, row: usize) -> &'a AtomicU64 {
        // SAFETY: the caller's promise.
        unsafe { &*self.group_marks(row) }
    }

    /// Points to the marks of the group that holds `row` and of those after it.
    #[inline(always)]
    pub(crate) unsafe fn group_marks(self, row: usize) -> *const AtomicU64 {
        // SAFETY: the lane of added ticks has a mark for every group of the capacity.
        unsafe { (*self.0).marks.add(row / GROUP) }
    }

    /// Makes `tick` the highest in the chunks and groups that `rows` touch.
    #[inline(always)]
    pub(crate) unsafe fn set_highest(self, rows: Range<usize>, tick: Tick) {
        // SAFETY: both lanes have marks; the caller passes at least one row.
        unsafe {
            for group in rows.start / GROUP..(rows.end - 1) / GROUP + 1 {
                (*(*self.0).marks.add(group)).store(tick.0, Relaxed);
            }
            (*self.0.add(1)).set_marks(rows, tick.0);
        }
    }

    /// Keeps the highest ticks true after `row` was given ticks from elsewhere.
    #[inline(always)]
    pub(crate) unsafe fn admit(self, row: usize) {
        // SAFETY: the caller's promise, and the row's ticks are initialised.
        unsafe {
            let changed = self.changed().add(row).read();
            for mark in [self.highest(row), self.highest_in_group(row)] {
                mark.store(mark.load(Relaxed).max(changed.0), Relaxed);
            }
        }
    }

    /// Records that `row`, which is the caller's alone, was given a value.
    #[inline(always)]
    pub(crate) unsafe fn record(self, row: usize, added: bool, tick: Tick) {
        // SAFETY: the caller's promise.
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

impl Place {
    /// Moves the value at `value` here, without dropping what was here.
    ///
    /// # Safety
    /// The column and the value are of `info`, and the row is the caller's alone.
    #[inline(always)]
    pub(crate) unsafe fn scatter(self, info: &ComponentInfo, value: *const u8) {
        for (index, part) in info.lanes.iter().enumerate() {
            // SAFETY: the column has a lane for each part, and the part lies within the value.
            unsafe {
                let to = (*self.lane.add(index)).at(self.row);
                copy_bytes(value.add(part.offset), to, part.layout.size());
            }
        }
    }

    /// Copies the bytes of the value here to `out`.
    ///
    /// # Safety
    /// The column is of `info`, the row may be read, and `out` has room for a value.
    #[inline]
    pub(crate) unsafe fn gather(self, info: &ComponentInfo, out: *mut u8) {
        // SAFETY: as in `scatter`. The parts of a split value need not cover it.
        unsafe {
            if info.lanes.len() > 1 {
                out.write_bytes(0, info.layout.size());
            }
            for (index, part) in info.lanes.iter().enumerate() {
                let from = (*self.lane.add(index)).at(self.row);
                copy_bytes(from, out.add(part.offset), part.layout.size());
            }
        }
    }

    /// Moves the value here to `displaced`, if it needs dropping.
    ///
    /// # Safety
    /// The column is of `info`, and the caller overwrites or removes the row's value next.
    #[inline(always)]
    pub(crate) unsafe fn displace(self, info: &ComponentInfo, displaced: &mut Values) {
        if info.drop.is_some() {
            // SAFETY: the new place has the component's layout, and `gather` fills it.
            unsafe { self.gather(info, displaced.push_uninit(info.layout, info.drop)) }
        }
    }
}
