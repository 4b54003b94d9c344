//! Reading one component's values chunk by chunk, wherever they are stored.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::entity::Entity;
use crate::base::memory::Stamp;
use crate::storage::bundle::Column;
use crate::storage::component::{Component, Descriptor, Layout};
use crate::storage::{Lane, NO_LANE, Storage, Table};

/// The values of `C` in one table, or in its sparse set. Nothing writes them during `'w`.
pub(super) struct Values<'w, C> {
    table: &'w Table,
    /// Their first lane; `None` for a bare tag.
    lane: Option<*const Lane>,
    component: PhantomData<&'w C>,
}

impl<'w, C: Component> Values<'w, C> {
    /// Everywhere that `C` is stored, each with a number that stays its own.
    pub(super) fn all(storage: &'w Storage) -> impl Iterator<Item = (u32, Self)> {
        fn holds<C: Component>(storage: &Storage, table: &Table) -> bool {
            table.has(storage.components.index_of(TypeId::of::<C>()))
        }
        let component = storage.components.index_of(TypeId::of::<C>());
        let tables = match Descriptor::of::<C>().is_sparse() {
            true => &[],
            false => storage.matching(TypeId::of::<Values<'static, C>>(), holds::<C>),
        };
        let tables = tables.iter().map(|id| (id.0, &storage.tables[id.index()]));
        let set = storage.sparse.get(component).map(|set| (0, set.table()));
        tables.chain(set).filter_map(move |(number, table)| {
            let lane = table.lane_of(component)?;
            let lane = (lane != NO_LANE).then(|| table.lane(lane));
            Some((number, Self { table, lane, component: PhantomData }))
        })
    }

    pub(super) fn len(&self) -> usize {
        self.table.len()
    }

    /// The rows of each chunk in which a value or a row was written after `seen`, ascending.
    pub(super) fn written_after(&self, seen: Stamp) -> impl Iterator<Item = Range<usize>> {
        let (len, step) = (self.len(), self.table.rows_per_chunk());
        // SAFETY: lane 0 and a column's first lane have marks, and each row is below the length.
        let moved = move |lane: *const Lane, row| unsafe { (*lane).mark(row) }.load(Relaxed) > seen;
        let starts = (0..len).step_by(step).filter(move |row| {
            moved(self.table.lane(0), *row) || self.lane.is_some_and(|lane| moved(lane, *row))
        });
        starts.map(move |start| start..len.min(start + step))
    }

    /// The entity in `row`, and what `read` makes of its value.
    #[inline]
    pub(super) fn read<T>(&self, row: usize, read: impl FnOnce(&C) -> T) -> (Entity, T) {
        let entity = self.table.entities()[row];
        // SAFETY: the lane starts a column of `C`, and indexing checked the row. A bare tag has no
        // bytes to read.
        let value = unsafe {
            let column = self.lane.map_or_else(Column::<C>::of_bare_tag, |l| Column::at_lane(l));
            C::Layout::get(column.pointers, row)
        };
        (entity, read(&value))
    }
}
