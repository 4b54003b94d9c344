//! One component value that a prefab's instances are cloned from.

use std::ops::Range;
use std::sync::Arc;

use super::{OwnedRow, Sink};
use crate::base::memory::{Handed, Values};
use crate::storage::component::{Component, ComponentType, Factory, Make, fill_with};

/// Writes a clone of the value to each of the rows of a column, and leaves in the range those that
/// a panic kept it from filling.
type Fill = unsafe fn(&OwnedRow, &[*mut u8], &mut Range<usize>);

/// The value never changes, so templates share it.
pub(crate) struct Prototype {
    row: OwnedRow,
    /// Fills many rows at once. Only a value that came with its Rust type has such a function.
    fill: Option<Fill>,
    /// The encoded value, which copies are made from if its type is not `Clone`.
    bytes: Option<Vec<u8>>,
}

impl Prototype {
    /// The prototype of the first value of `row`.
    pub(crate) fn new(row: OwnedRow, bytes: Option<Vec<u8>>) -> Arc<Self> {
        Arc::new(Self { row, fill: None, bytes })
    }

    /// A row that has the value at position 0.
    pub(crate) fn row(&self) -> &OwnedRow {
        &self.row
    }

    pub(crate) fn kind(&self) -> &ComponentType {
        self.row.kind(0)
    }

    pub(crate) fn can_copy(&self) -> bool {
        self.kind().is_clone() || self.bytes.is_some()
    }

    /// Makes copies. It panics when it is used unless [`can_copy`](Self::can_copy) holds.
    pub(crate) fn factory(self: &Arc<Self>) -> Factory {
        // SAFETY: `CopyMaker` makes values of this prototype's kind.
        unsafe { Factory::erased(self.kind().clone(), CopyMaker(self.clone())) }
    }
}

impl Sink for Vec<Arc<Prototype>> {
    fn put<C: Component>(&mut self, value: Handed<'_, C>) {
        let mut row = OwnedRow::default();
        row.put(value);
        self.push(Arc::new(Prototype { row, fill: Some(fill::<C>), bytes: None }));
    }
}

struct CopyMaker(Arc<Prototype>);

impl Make for CopyMaker {
    fn push(&self, values: &mut Values) {
        let kind = self.0.kind();
        match &self.0.bytes {
            Some(bytes) => {
                kind.push_decoded(bytes, values).expect("these bytes were decoded before")
            }
            // SAFETY: `address` checks that the value is of `kind`, and nothing writes it.
            None => unsafe { kind.push_clone(self.0.row.address(0, kind), values) },
        }
    }

    unsafe fn fill(&self, lanes: &[*mut u8], rows: &mut Range<usize>) {
        if let Some(fill) = self.0.fill {
            // SAFETY: the rows are vacant in a column of the value's type, which `fill` is for.
            unsafe { fill(&self.0.row, lanes, rows) }
        }
    }
}

/// # Safety
/// `lanes` start the lanes of a column of `C`, in which `rows` are vacant.
unsafe fn fill<C: Component>(row: &OwnedRow, lanes: &[*mut u8], rows: &mut Range<usize>) {
    /// As arguments, the references are known not to overlap the column, so the original of a
    /// plain type stays in registers.
    #[inline(never)]
    unsafe fn fill_from<C: Component>(original: &C, lanes: &[*mut u8], rows: &mut Range<usize>) {
        let clone = const { C::ABILITIES.clone }.expect("templates hold only `Clone` components");
        // SAFETY: the rows are vacant in a column of `C`.
        unsafe { fill_with(lanes, rows, || clone(original)) }
    }
    let original = row.downcast::<C>(0).expect("the function was chosen by the value's type");
    // SAFETY: the rows are vacant in a column of `C`.
    unsafe { fill_from(original, lanes, rows) }
}
