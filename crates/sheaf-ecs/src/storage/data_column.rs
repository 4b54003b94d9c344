//! Encoding the rows of a `Data` component's column, however it is stored.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::ops::Range;

use super::component::{ComponentInfo, DataOps};
use super::{Lane, Table};
use crate::base::memory::{Block, Fit, Tick, copy_bytes};
use crate::base::schema::Schema;
use crate::base::schema::codec::{Encoder, Outcome};

/// The values of one `Data` component in a table or a sparse set. Nothing writes them during `'w`.
#[derive(Clone, Copy)]
pub(crate) struct DataColumn<'w> {
    pub(crate) info: &'w ComponentInfo,
    table: &'w Table,
    data: &'w dyn DataOps,
    /// Dangles for a bare tag.
    lane: *const Lane,
}

impl<'w> DataColumn<'w> {
    /// `None` if the table lacks the component, or that is not `Data`.
    pub(crate) fn new(table: &'w Table, info: &ComponentInfo) -> Option<Self> {
        // Only the table's own description is sure to fit its lanes.
        let info = &table.components().as_slice()[table.position_of(info.index())?];
        Some(Self { info, table, data: info.data.as_deref()?, lane: table.column(info.index())? })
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
        assert!(rows.start <= rows.end && rows.end <= self.table.len());
        // SAFETY: the rows exist and nothing writes them, and a copy of a split value is only read.
        unsafe { self.data.encode(scratch.lend(self.info, self.lane, &rows), rows.len(), out) }
    }

    /// Converts the number at `path` in each of `rows`. It does nothing unless that is a plain field.
    #[cfg(feature = "space")]
    pub(crate) fn read_numbers(&self, path: &str, rows: Range<usize>, numbers: &mut [f64]) {
        use crate::base::schema::Scalar;
        assert!(rows.end <= self.table.len());
        let Some(field) = self.info.plain_field(path) else { return };
        let place = self.info.place_of(field);
        macro_rules! read_as {
            ($($scalar:ident $number:ty),*) => {
                match field.scalar {
                    // SAFETY: the rows exist and nothing writes them. The place is that of an aligned
                    // field of this type, in one of the column's lanes.
                    $(Scalar::$scalar => rows.zip(numbers).for_each(|(row, number)| unsafe {
                        let item = (*self.lane.add(place.lane)).at(row);
                        *number = item.add(place.offset).cast::<$number>().read() as f64;
                    }),)*
                    _ => {}
                }
            };
        }
        read_as!(U8 u8, U16 u16, U32 u32, U64 u64, U128 u128, I8 i8, I16 i16, I32 i32, I64 i64,
            I128 i128, F32 f32, F64 f64);
    }

    /// When each row was added and when it last changed; empty unless the column is tracked.
    pub(crate) fn ticks(&self) -> [&'w [Tick]; 2] {
        let ticks = self.info.tracked.then(|| self.table.ticks(self.info.index()));
        ticks.flatten().unwrap_or_default()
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
    pub(super) fn places(&mut self, info: &ComponentInfo, count: usize) -> *mut u8 {
        let size = info.layout.size().checked_mul(count).expect("capacity overflow");
        if self.0.size() < size || self.0.align() < info.layout.align() {
            let layout = Layout::from_size_align(size, info.layout.align());
            self.0 = Block::new(layout.expect("capacity overflow"), Fit::Exact);
        }
        // SAFETY: the block has that many bytes.
        unsafe { self.0.start().write_bytes(0, size) };
        self.0.start()
    }

    /// Points to `rows` as whole values: in place if they are stored so, and otherwise copied here.
    ///
    /// # Safety
    /// `lane` starts a column of `info`, whose `rows` hold values that nothing writes.
    #[inline]
    pub(super) unsafe fn lend(
        &mut self,
        info: &ComponentInfo,
        lane: *const Lane,
        rows: &Range<usize>,
    ) -> *mut u8 {
        if info.is_stored_whole() {
            // SAFETY: a column of whole values has a lane.
            return unsafe { (*lane).span(rows.clone()) };
        }
        let values = self.places(info, rows.len());
        for (index, part) in info.lanes.iter().enumerate() {
            let width = part.layout.size();
            let to = (values.wrapping_add(part.offset), info.layout.size());
            // SAFETY: the column has a lane for each part, and the part lies within each value.
            unsafe {
                copy_spaced(((*lane.add(index)).span(rows.clone()), width), to, width, rows.len());
            }
        }
        values
    }

    /// Moves the values that are here into `rows`, without dropping what was there.
    ///
    /// # Safety
    /// That many values of `info` are here. `lane` starts a column of it, whose `rows` nothing else
    /// touches.
    #[cfg(feature = "save")]
    pub(super) unsafe fn scatter(
        &self,
        info: &ComponentInfo,
        lane: *const Lane,
        rows: Range<usize>,
    ) {
        precondition!(info.layout.size() * rows.len() <= self.0.size(), "the values are here");
        for (index, part) in info.lanes.iter().enumerate() {
            let width = part.layout.size();
            let from = (self.0.start().wrapping_add(part.offset).cast_const(), info.layout.size());
            // SAFETY: the column has a lane for each part, and the part lies within each value.
            unsafe {
                copy_spaced(
                    from,
                    ((*lane.add(index)).span(rows.clone()), width),
                    width,
                    rows.len(),
                );
            }
        }
    }
}

/// Copies `count` pieces of `width` bytes. Each side is its first piece and the step to the next.
///
/// # Safety
/// Every piece may be read on one side and written on the other, and the sides do not overlap.
pub(super) unsafe fn copy_spaced(
    from: (*const u8, usize),
    to: (*mut u8, usize),
    width: usize,
    count: usize,
) {
    macro_rules! copy_each {
        ($width:expr) => {
            for piece in 0..count {
                // SAFETY: both sides have `count` separate pieces of that width.
                unsafe { copy_bytes(from.0.add(piece * from.1), to.0.add(piece * to.1), $width) }
            }
        };
    }
    // With a constant width, a piece is one load and one store.
    match width {
        // SAFETY: the pieces are adjacent on both sides.
        _ if from.1 == width && to.1 == width => unsafe {
            to.0.copy_from_nonoverlapping(from.0, count * width)
        },
        4 => copy_each!(4),
        8 => copy_each!(8),
        _ => copy_each!(width),
    }
}
