//! Sparse sets: a one-column table for each sparse component, found by entity index.

use std::sync::Arc;

use super::{Lane, Place, Table};
use crate::component::{ComponentIndex, ComponentInfo};
use crate::entity::Entity;
use crate::memory::{IndexMap, Stamp, Values};

/// The values of one sparse component. Their order is never visible: queries follow table order.
///
/// Lookups go by index alone, so they take only live entities.
pub(crate) struct SparseSet {
    /// One more than each member's row.
    rows: IndexMap<u32>,
    pub(super) table: Table,
    info: Arc<ComponentInfo>,
}

impl SparseSet {
    pub(crate) fn info(&self) -> &Arc<ComponentInfo> {
        &self.info
    }

    pub(crate) fn entities(&self) -> &[Entity] {
        self.table.entities()
    }

    pub(crate) fn table(&self) -> &Table {
        &self.table
    }

    /// The first lane of the values.
    #[inline(always)]
    pub(crate) fn lane(&self) -> *const Lane {
        self.table.lane(1)
    }

    #[inline(always)]
    pub(crate) fn row(&self, entity: Entity) -> Option<usize> {
        (self.rows.get(entity.index()) as usize).checked_sub(1)
    }

    #[inline(always)]
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        self.row(entity).is_some()
    }

    /// The place of `entity`'s value, and whether it held one already.
    ///
    /// # Safety
    /// If it did not, the caller initialises the place before anything reads or drops it.
    #[inline(always)]
    pub(crate) unsafe fn entry(
        &mut self,
        entity: Entity,
        reach: usize,
        now: Stamp,
    ) -> (Place, bool) {
        if let Some(row) = self.row(entity) {
            return (Place { lane: self.lane(), row }, true);
        }
        // SAFETY: the caller's promise.
        let row = unsafe { self.table.push(entity, now) };
        self.rows.set(entity.index(), row as u32 + 1, || reach, now);
        (Place { lane: self.lane(), row }, false)
    }

    /// Removes `entity`'s value, if it has one: to `displaced`, or else without dropping it.
    #[inline(always)]
    pub(crate) fn remove(&mut self, entity: Entity, displaced: Option<&mut Values>, now: Stamp) {
        let Some(row) = self.row(entity) else { return };
        // SAFETY: `rows` only holds rows of the table, and the row goes right after its value.
        let moved = unsafe {
            if let Some(displaced) = displaced {
                self.table.displace_row(row, displaced);
            }
            self.table.swap_remove(row, now)
        };
        if let Some(moved) = moved {
            self.rows.set(moved.index(), row as u32 + 1, || 0, now);
        }
        self.rows.set(entity.index(), 0, || 0, now);
    }

    /// Empties the index; the caller empties the table.
    pub(super) fn forget_members(&mut self, now: Stamp) {
        self.rows.clear(now);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit();
        self.table.shrink_to_fit();
    }
}

/// The sparse sets of a world.
#[derive(Default)]
pub(crate) struct SparseSets {
    sets: Vec<SparseSet>,
    /// By component index: a position in `sets`, or `u32::MAX`.
    positions: Vec<u32>,
    /// The first index that the world hands out.
    pub(super) base: u32,
}

impl SparseSets {
    #[inline(always)]
    pub(crate) fn get(&self, component: ComponentIndex) -> Option<&SparseSet> {
        self.sets.get(*self.positions.get(component.get())? as usize)
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, component: ComponentIndex) -> Option<&mut SparseSet> {
        self.sets.get_mut(*self.positions.get(component.get())? as usize)
    }

    /// Makes the set of a sparse component, unless it exists.
    pub(crate) fn prepare(&mut self, info: &Arc<ComponentInfo>) {
        if self.get(info.index()).is_none() {
            let index = info.index().get();
            self.positions.resize(self.positions.len().max(index + 1), u32::MAX);
            self.positions[index] = self.sets.len() as u32;
            let table = Table::new([info.clone()].into_iter());
            self.sets.push(SparseSet {
                rows: IndexMap::starting_at(self.base),
                table,
                info: info.clone(),
            });
        }
    }

    pub(crate) fn iter(&self) -> std::slice::Iter<'_, SparseSet> {
        self.sets.iter()
    }

    #[inline(always)]
    pub(super) fn iter_mut(&mut self) -> std::slice::IterMut<'_, SparseSet> {
        self.sets.iter_mut()
    }
}
