//! Making what an edge supplies a column at a time, for many spawns.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Bundle, Edge};
use crate::base::memory::{FirstPanic, Values};
use crate::storage::component::{ComponentInfo, Factory};
use crate::storage::{Lane, Place, Storage, Ticks};

impl Edge {
    /// Whether every value of a spawn of a `B` goes to a table column of its own.
    pub(crate) fn fills_by_column<B: Bundle>(&self, storage: &Storage) -> bool {
        let supplied = self.extras.iter().flat_map(|extras| &extras.supplied);
        let mut targets = self.targets.iter().chain(supplied.map(|(target, _)| target));
        B::SHAPE.options() == 0
            && targets.all(|to| !to.replaces && !storage.components.info(to.component).is_sparse())
    }

    /// Makes room for `count` rows, and fills their supplied columns. After a panic, none is filled.
    ///
    /// # Safety
    /// The edge is of `storage`, and [fills by column](Self::fills_by_column).
    pub(crate) unsafe fn fill_supplied(&self, storage: &mut Storage, count: usize) {
        let table = &mut storage.tables[self.migration.to.index()];
        table.reserve(count);
        storage.supplied.clear();
        let (rows, tick) = (table.len()..table.len() + count, storage.clock.now().tick);
        let mut filled = Filled { rows: rows.clone(), columns: SmallVec::new() };
        for (target, factory) in self.extras.iter().flat_map(|extras| &extras.supplied) {
            let (info, lane) = (storage.components.info(target.component), table.lane(target.lane));
            filled.columns.push((info, lane, rows.clone()));
            let (_, _, vacant) = filled.columns.last_mut().expect("it was just pushed");
            // SAFETY: the lane is of the factory's component, and the rows are spare.
            unsafe {
                fill(info, lane, factory, vacant, &mut storage.supplied);
                if info.tracked {
                    let ticks = Ticks(lane.add(info.lanes.len()));
                    rows.clone().for_each(|row| ticks.record(row, true, tick));
                }
            }
        }
        filled.columns.clear();
    }
}

/// # Safety
/// `lane` is the first of a column of `info`, which the factory makes, and `rows` are vacant in it.
unsafe fn fill(
    info: &ComponentInfo,
    lane: *const Lane,
    factory: &Factory,
    rows: &mut Range<usize>,
    made: &mut Values,
) {
    // SAFETY: the caller's promise. Each value that is pushed is given up.
    unsafe {
        let starts: SmallVec<[_; 16]> =
            (0..info.lanes.len()).map(|part| (*lane.add(part)).start).collect();
        if !starts.is_empty() {
            factory.fill(&starts, rows);
        }
        while rows.start < rows.end {
            factory.push(made);
            Place { lane, row: rows.start }.scatter(info, made.take(0));
            rows.start += 1;
            made.clear();
        }
    }
}

/// Owns values in spare rows of a table, so that a panic drops them.
struct Filled<'a> {
    rows: Range<usize>,
    /// Each with the rows at the end of `rows` that it has no value in.
    columns: SmallVec<[(&'a ComponentInfo, *const Lane, Range<usize>); 8]>,
}

impl Drop for Filled<'_> {
    fn drop(&mut self) {
        // This only has work while a panic unwinds, so a second one goes no further.
        let mut ignored = FirstPanic::default();
        for (info, lane, vacant) in &self.columns {
            let Some(drop) = info.drop else { continue };
            for row in self.rows.start..vacant.start {
                // SAFETY: types with `Drop` are stored whole, and nothing else owns these values.
                ignored.catch(|| unsafe { drop((**lane).at(row)) });
            }
        }
    }
}
