//! Spawning many values of one bundle type: their rows are written first, and come alive together.

use super::place::write;
use super::plan::Target;
use super::{Bundle, Column, Cursor, Edge, Sink};
use crate::base::entity::{Entity, TableId};
use crate::base::memory::{Now, Values};
use crate::storage::component::Component;
use crate::storage::{Lane, Place, Storage};

impl Edge {
    /// Whether [`spawn_all`](Self::spawn_all) serves this edge, which was planned for a `B`: every
    /// value of that type fills each column of the row once, and nothing else.
    #[inline]
    pub(crate) fn spawns_in_bulk<B: Bundle>(&self) -> bool {
        B::SHAPE.options() == 0
            && !B::Cursor::SPARSE
            && self.extras.is_none()
            && self.targets.iter().all(|target| !target.replaces)
    }

    /// Spawns each bundle under the id beside it, or else under the next one. The entities are the
    /// table's last rows afterwards. If the iterator panics, those that it had yielded stay.
    ///
    /// # Safety
    /// The edge is of `storage` and spawns a `B` [in bulk](Self::spawns_in_bulk), or else the
    /// columns that it supplies are filled already in a row for each bundle. The ids that are
    /// given are reserved and distinct.
    #[inline(always)]
    pub(crate) unsafe fn spawn_all<B: Bundle>(
        &self,
        storage: &mut Storage,
        bundles: impl Iterator<Item = (Option<Entity>, B)>,
    ) {
        let (id, now) = (self.migration.to, storage.clock.now());
        let table = &storage.tables[id.index()];
        let (mut lanes, row, mut capacity) = (table.lane(0), table.len(), table.capacity());
        let mut written = Written { storage, table: id, end: row };
        for (entity, bundle) in bundles {
            let row = written.end;
            if row == capacity {
                (lanes, capacity) = grow(written.storage, id, row);
            }
            let (targets, displaced) = (self.targets.as_ptr(), &mut written.storage.displaced);
            // SAFETY: the row is within the capacity, and lane 0 holds entities.
            unsafe { (*lanes).start.cast::<Option<Entity>>().add(row).write(entity) };
            B::put(bundle, &mut IntoRow { lanes, row, targets, displaced, now });
            written.end += 1;
        }
    }
}

/// The rows from a table's length up to `end`, which are initialised. Dropping brings them to life.
struct Written<'a> {
    storage: &'a mut Storage,
    table: TableId,
    end: usize,
}

impl Drop for Written<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let count = self.end - self.storage.tables[self.table.index()].len();
        // SAFETY: the rows are initialised, each with a reserved id or `None`.
        unsafe { self.storage.add_written_rows(self.table, count) }
    }
}

/// Makes room after the rows that [`Written`] holds, which end at `end`. Returns the first
/// lane and the capacity.
#[cold]
fn grow(storage: &mut Storage, table: TableId, end: usize) -> (*const Lane, usize) {
    // Growing keeps only live rows.
    drop(Written { storage, table, end });
    let table = &mut storage.tables[table.index()];
    table.grow();
    (table.lane(0), table.capacity())
}

/// Receives the values of a bundle that the targets were planned for.
struct IntoRow<'a> {
    lanes: *const Lane,
    row: usize,
    targets: *const Target,
    displaced: &'a mut Values,
    now: Now,
}

impl Sink for IntoRow<'_> {
    #[inline(always)]
    fn put<C: Component>(&mut self, value: C) {
        // SAFETY: the next target is of `C`, and its column holds no value in this row.
        unsafe {
            if Column::<C>::IN_TABLES {
                let lane = self.lanes.add((*self.targets).lane as usize);
                write(value, Place { lane, row: self.row }, false, self.displaced, self.now);
            }
            self.targets = self.targets.add(1);
        }
    }
}
