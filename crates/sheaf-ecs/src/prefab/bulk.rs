//! Spawning many instances of a prefab that is one entity, a column at a time.

use std::ops::Range;

use super::Template;
use super::held::Held;
use crate::bundle::{Bundle, Edge, EdgeId, Typed};
use crate::component::{ComponentInfo, Factory};
use crate::memory::{FirstPanic, Values};
use crate::recipe::Recipe;
use crate::storage::{Lane, Place, Storage, Ticks};
use crate::world::{Ids, TRUSTED_HINT, World, next_id};

/// The overrides of one round wait in a buffer of at most this many bytes, or one row.
const ROUND_BYTES: usize = 16 << 10;
const ROUND_ROWS: usize = 2048;

impl World {
    /// Leaves the observers' commands for [`settle`](Self::settle).
    #[inline]
    pub(super) fn spawn_plain_batch<B: Bundle>(
        &mut self,
        recipe: &Recipe,
        template: &Template,
        overrides: impl Iterator<Item = B>,
        ids: &mut Ids,
    ) {
        let expected = overrides.size_hint().0.min(TRUSTED_HINT);
        let (mut overrides, state) = (overrides.peekable(), self.states.spawn_tag());
        let Some(first) = overrides.peek() else { return };
        let edge = self.spawn_edge(first, Some(recipe), state);
        self.make_room(edge, expected);
        if self.is_unwatched() && self.edges[edge].fills_by_column::<B>(&self.storage) {
            // SAFETY: the edge was planned for a `B`, and serves.
            return unsafe { self.spawn_in_rounds(edge, template, overrides, ids) };
        }
        for bundle in overrides {
            let edge = self.spawn_edge(&bundle, Some(recipe), state);
            // SAFETY: the edge was planned for this bundle.
            ids.push(unsafe { self.place(edge, next_id, Typed(bundle)) });
        }
    }

    /// # Safety
    /// The edge spawns a `B`, and [fills by column](Edge::fills_by_column).
    #[inline]
    unsafe fn spawn_in_rounds<B: Bundle>(
        &mut self,
        edge: EdgeId,
        template: &Template,
        mut overrides: impl Iterator<Item = B>,
        ids: &mut Ids,
    ) {
        let rows = (ROUND_BYTES / size_of::<B>().max(1)).clamp(1, ROUND_ROWS);
        let (mut round, mut panic) = (Vec::new(), FirstPanic::default());
        let mut is_last = false;
        while !is_last {
            panic.catch(|| round.extend(overrides.by_ref().take(rows)));
            is_last = round.len() < rows;
            // SAFETY: the supplied columns of the new rows are filled first, and the overrides
            // fill the others, without running user code.
            unsafe {
                self.edges[edge].fill_supplied(&mut self.storage, template, round.len());
                for bundle in round.drain(..) {
                    ids.push(self.edges[edge].spawn_given(
                        &mut self.storage,
                        next_id,
                        Typed(bundle),
                    ));
                }
            }
        }
        panic.resume();
    }
}

impl Edge {
    /// Whether every value of a spawn of a `B` goes to a table column of its own.
    fn fills_by_column<B: Bundle>(&self, storage: &Storage) -> bool {
        let supplied = self.extras.iter().flat_map(|extras| &extras.supplied);
        let mut targets = self.targets.iter().chain(supplied.map(|(target, _)| target));
        B::SHAPE.options() == 0
            && targets.all(|to| !to.replaces && !storage.components.info(to.component).is_sparse())
    }

    /// Makes room for `count` rows, and fills their supplied columns. After a panic, none is filled.
    ///
    /// # Safety
    /// The edge is of `storage`, and [fills by column](Self::fills_by_column).
    unsafe fn fill_supplied(&self, storage: &mut Storage, template: &Template, count: usize) {
        let table = &mut storage.tables[self.migration.to.index()];
        table.reserve(count);
        let (rows, tick) = (table.len()..table.len() + count, storage.clock.now().tick);
        let mut filled = Filled { rows: rows.clone(), columns: Vec::new() };
        for (target, factory) in self.extras.iter().flat_map(|extras| &extras.supplied) {
            let (info, lane) = (storage.components.info(target.component), table.lane(target.lane));
            let slot = template.nodes[0].values.iter().find(|slot| slot.factory == *factory);
            let held = slot
                .map(|slot| &*slot.held)
                .filter(|held| held.can_fill() && !info.lanes.is_empty());
            filled.columns.push((info, lane, rows.clone()));
            let (_, _, vacant) = filled.columns.last_mut().expect("it was just pushed");
            // SAFETY: the lane is of the factory's component, and the rows are spare.
            unsafe {
                fill(Column { info, lane }, held, factory, vacant);
                if info.tracked {
                    let ticks = Ticks(lane.add(info.lanes.len()));
                    rows.clone().for_each(|row| ticks.record(row, true, tick));
                }
            }
        }
        filled.columns.clear();
    }
}

struct Column<'a> {
    info: &'a ComponentInfo,
    lane: *const Lane,
}

/// As [`Held::fill`], through `factory` if the value is not the template's.
unsafe fn fill(column: Column, held: Option<&Held>, factory: &Factory, rows: &mut Range<usize>) {
    if let Some(held) = held {
        // SAFETY: the caller's promise.
        return unsafe { held.fill(column.lane, rows) };
    }
    let mut made = Values::default();
    while rows.start < rows.end {
        factory.push(&mut made);
        // SAFETY: the value is of the column's component, and is given up.
        unsafe { Place { lane: column.lane, row: rows.start }.scatter(column.info, made.take(0)) };
        rows.start += 1;
        made.clear();
    }
}

/// Owns values in spare rows of a table, so that a panic drops them.
struct Filled<'a> {
    rows: Range<usize>,
    /// Each with the rows at the end of `rows` that it has no value in.
    columns: Vec<(&'a ComponentInfo, *const Lane, Range<usize>)>,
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
