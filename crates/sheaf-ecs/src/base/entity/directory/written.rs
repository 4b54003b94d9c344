//! Finding the dead ids that may have changed since a stamp, for the durable store.

use std::ops::Range;

use super::{Directory, Entity, Relaxed, Slot, Stamp};

impl Directory {
    /// The indexes that were handed out in turn.
    pub(crate) fn used(&self) -> Range<u32> {
        self.slots.base()..self.next_index.load(Relaxed)
    }

    /// The positions in the free list that may have been written after `seen`.
    pub(crate) fn free_written_after(&self, seen: Stamp) -> impl Iterator<Item = Range<usize>> {
        self.free.written_after(seen)
    }

    /// The indexes within [`reach`](Self::reach) whose slots may have been written after `seen`.
    pub(crate) fn indexes_written_after(&self, seen: Stamp) -> impl Iterator<Item = u32> {
        self.slots.near_written_after(seen)
    }

    /// Whether a slot out of reach was written after `seen`, or all were cleared.
    pub(crate) fn far_written_after(&self, seen: Stamp) -> bool {
        self.slots.far_written_after(seen)
    }

    /// The indexes out of reach that have slots, in no particular order.
    pub(crate) fn far_indexes(&self) -> impl Iterator<Item = u32> {
        self.slots.far_indexes()
    }

    /// The entry of [`withheld`](Self::withheld) for this index, if it has one.
    pub(crate) fn withheld_at(&self, index: u32) -> Option<Entity> {
        let slot = self.slots.get(index);
        let is_free =
            || self.free_list().get(slot.row as usize).is_some_and(|id| id.index() == index);
        let is_used = || slot != Slot::default() || self.used().contains(&index);
        (slot.generation == 0 && is_used() && !is_free())
            .then(|| Entity::new(index, slot.table.max(1)))
    }
}
