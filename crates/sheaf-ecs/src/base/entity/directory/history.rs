//! The directory in a snapshot.

use std::sync::atomic::Ordering::Relaxed;

use super::{Directory, Slot};
use crate::base::entity::{Entity, Location, TableId};
use crate::base::memory::{ArrayId, Arrays, Capture, MapImage, Rewind};

#[derive(Clone, Copy, Default)]
pub(crate) struct DirectoryImage {
    slots: MapImage,
    free: ArrayId,
    free_len: u32,
    next_index: u32,
    claimed_end: u32,
    pub(crate) alive: usize,
}

impl DirectoryImage {
    /// As [`Directory::find`], for a directory whose range starts at `base`.
    pub(crate) fn find(&self, arrays: &Arrays, base: u32, entity: Entity) -> Option<Location> {
        let slot: Slot = self.slots.get(arrays, base, entity.index());
        let location = Location { table: TableId(slot.table), row: slot.row };
        (slot.generation == entity.generation()).then_some(location)
    }
}

impl Directory {
    pub(crate) fn capture(&self, base: &DirectoryImage, capture: &mut Capture) -> DirectoryImage {
        DirectoryImage {
            slots: self.slots.capture(base.slots, capture),
            free: self.free.capture(base.free, capture),
            free_len: self.free_len.load(Relaxed),
            next_index: self.next_index.load(Relaxed),
            claimed_end: self.claimed_end,
            alive: self.alive,
        }
    }

    /// The images are of directories with the same range.
    pub(crate) fn restore(&mut self, images @ [target, _]: [&DirectoryImage; 2], rewind: Rewind) {
        self.slots.restore(images.map(|image| image.slots), rewind);
        self.free.restore(images.map(|image| image.free), rewind);
        *self.free_len.get_mut() = target.free_len;
        *self.next_index.get_mut() = target.next_index;
        self.claimed_end = target.claimed_end;
        self.alive = target.alive;
    }
}
