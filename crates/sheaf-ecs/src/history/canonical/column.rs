//! Encoding rows of one column, however it is stored.

use std::alloc::Layout;
use std::ops::Range;

use crate::base::memory::{Block, Fit, Tick, copy_bytes};
use crate::base::schema::Schema;
use crate::base::schema::codec::{Encoder, Outcome};
use crate::storage::component::{ComponentInfo, DataOps};
use crate::storage::{Lane, Table, Ticks};

/// The values of one `Data` component in a table or a sparse set. Nothing writes them during `'w`.
#[derive(Clone, Copy)]
pub(crate) struct Column<'w> {
    pub(crate) info: &'w ComponentInfo,
    data: &'w dyn DataOps,
    rows: usize,
    /// Dangles for a bare tag.
    lane: *const Lane,
}

impl<'w> Column<'w> {
    /// `None` if the table lacks the component, or that is not `Data`. Both are of one world.
    pub(crate) fn new(table: &'w Table, info: &'w ComponentInfo) -> Option<Self> {
        let lane = table.lane(table.lane_of(info.index())?);
        Some(Self { info, data: info.data.as_deref()?, rows: table.len(), lane })
    }

    pub(crate) fn schema(&self) -> &'w Schema {
        self.data.schema()
    }

    /// Writes the values of `rows` one after another.
    pub(crate) fn encode(
        &self,
        rows: Range<usize>,
        scratch: &mut Scratch,
        out: &mut Encoder,
    ) -> Outcome {
        assert!(rows.start <= rows.end && rows.end <= self.rows);
        // SAFETY: the rows exist and may be read, and a split value is `Copy`.
        unsafe {
            let values = match self.info.is_stored_whole() {
                true => (*self.lane).at(rows.start),
                false => scratch.gather(self.info, self.lane, rows.clone()),
            };
            self.data.encode(values, rows.len(), out)
        }
    }

    /// When each row was added and when it last changed; empty unless the column is tracked.
    pub(crate) fn ticks(&self) -> [&'w [Tick]; 2] {
        if !self.info.tracked {
            return [&[], &[]];
        }
        // SAFETY: a tracked column's tick lanes follow its values, and every row has its ticks.
        unsafe {
            let ticks = Ticks(self.lane.add(self.info.lanes.len()));
            [ticks.added(), ticks.changed()].map(|lane| std::slice::from_raw_parts(lane, self.rows))
        }
    }
}

/// Room for whole values of components that are stored in parts.
pub(crate) struct Scratch(Block);

impl Default for Scratch {
    fn default() -> Self {
        Self(Block::empty(1))
    }
}

impl Scratch {
    /// `count` adjacent, zeroed places for values of `info`.
    pub(crate) fn places(&mut self, info: &ComponentInfo, count: usize) -> *mut u8 {
        let size = info.layout.size().checked_mul(count).expect("capacity overflow");
        if self.0.size() < size || self.0.align() < info.layout.align() {
            let layout = Layout::from_size_align(size, info.layout.align());
            self.0 = Block::new(layout.expect("capacity overflow"), Fit::Exact);
        }
        // SAFETY: the block has that many bytes.
        unsafe { self.0.start().write_bytes(0, size) };
        self.0.start()
    }

    /// Copies the bytes of `rows` here, as whole values.
    ///
    /// # Safety
    /// `lane` starts a column of `info` in which the caller may read `rows`.
    pub(crate) unsafe fn gather(
        &mut self,
        info: &ComponentInfo,
        lane: *const Lane,
        rows: Range<usize>,
    ) -> *mut u8 {
        let values = self.places(info, rows.len());
        for (index, part) in info.lanes.iter().enumerate() {
            let width = part.layout.size();
            // SAFETY: the column has a lane for each part, and the part lies within each value.
            unsafe {
                let from = ((*lane.add(index)).at(rows.start), width);
                let to = (values.wrapping_add(part.offset), info.layout.size());
                copy_spaced(from, to, width, rows.len());
            }
        }
        values
    }

    /// Moves the values that are here into `rows`, without dropping what was there.
    ///
    /// # Safety
    /// That many values of `info` are here, and `lane` starts a column of it in which the caller
    /// may write `rows`.
    #[cfg(feature = "save")]
    pub(crate) unsafe fn scatter(
        &self,
        info: &ComponentInfo,
        lane: *const Lane,
        rows: Range<usize>,
    ) {
        for (index, part) in info.lanes.iter().enumerate() {
            let width = part.layout.size();
            // SAFETY: as in `gather`.
            unsafe {
                let from = (self.0.start().wrapping_add(part.offset), info.layout.size());
                let to = ((*lane.add(index)).at(rows.start), width);
                copy_spaced(from, to, width, rows.len());
            }
        }
    }
}

/// Copies `count` pieces of `width` bytes. Each side is its first piece and the step to the next.
///
/// # Safety
/// Every piece may be read on one side and written on the other, and the sides do not overlap.
unsafe fn copy_spaced(from: (*mut u8, usize), to: (*mut u8, usize), width: usize, count: usize) {
    macro_rules! copy_each {
        ($width:expr) => {
            for piece in 0..count {
                // SAFETY: the caller's promise.
                unsafe { copy_bytes(from.0.add(piece * from.1), to.0.add(piece * to.1), $width) }
            }
        };
    }
    // With a constant width, a piece is one load and one store.
    match width {
        4 => copy_each!(4),
        8 => copy_each!(8),
        _ => copy_each!(width),
    }
}
