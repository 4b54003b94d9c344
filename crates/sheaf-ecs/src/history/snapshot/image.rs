//! What a snapshot holds, and where its memory waits between uses.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use super::program::Program;
use crate::base::memory::FirstPanic;
use crate::storage::Numbering;
use crate::world::World;
use crate::world::parts::{RewindBuffers, StateImage};

/// How many dropped snapshots' memory a world keeps at most.
const MOST_SPARES: usize = 16;

/// A world's state, and where it came from.
#[derive(Default)]
pub(super) struct Image {
    pub(super) origin: Option<Arc<ImageOrigin>>,
    /// See [`Timeline`](super::Timeline).
    pub(super) branch: u64,
    pub(super) state: StateImage,
}

/// The world that took an image.
pub(super) struct ImageOrigin {
    /// Shared by a world and all forks that descend from it.
    pub(super) family: u64,
    pub(super) numbering: Numbering,
    pub(super) program: Arc<Program>,
}

impl Image {
    pub(super) fn origin(&self) -> &ImageOrigin {
        self.origin.as_deref().expect("an image that was taken has an origin")
    }
}

/// What a snapshot's handles share.
#[derive(Default)]
pub(super) struct Frozen {
    pub(super) image: Image,
    pub(super) view: OnceLock<Box<World>>,
    pub(super) buffer_slot: Weak<BufferSlot>,
}

/// The memory that taking and restoring snapshots reuse.
#[derive(Default)]
pub(super) struct SnapshotBuffers {
    pub(super) rewind: RewindBuffers,
    /// Dropped snapshots that can be filled again. Each has no other owner, and no sequences.
    pub(super) spares: Vec<Arc<Frozen>>,
}

impl SnapshotBuffers {
    /// Drops the values of a snapshot that has no other owner, and keeps its memory.
    pub(super) fn dismantle(&mut self, mut frozen: Arc<Frozen>, panic: &mut FirstPanic) {
        match Arc::get_mut(&mut frozen) {
            Some(own) if self.spares.len() < MOST_SPARES => {
                own.image.state.arrays.release(&mut self.rewind.pool, panic);
                if let Some(view) = own.view.take() {
                    panic.catch(|| drop(view));
                }
                self.spares.push(frozen);
            }
            _ => panic.catch(|| drop(frozen)),
        }
    }
}

/// Lends one world's buffers to one user at a time. User code runs while they are in use, and may
/// drop a snapshot, so they are taken out rather than used under the lock.
#[derive(Default)]
pub(super) struct BufferSlot(Mutex<Option<Box<SnapshotBuffers>>>);

impl BufferSlot {
    #[inline]
    pub(super) fn take(&self) -> Option<Box<SnapshotBuffers>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    #[inline]
    pub(super) fn put_back(&self, buffers: Box<SnapshotBuffers>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(buffers);
    }

    pub(super) fn recycle(&self, frozen: Arc<Frozen>) {
        let Some(mut buffers) = self.take() else { return };
        let mut panic = FirstPanic::default();
        buffers.dismantle(frozen, &mut panic);
        self.put_back(buffers);
        if !std::thread::panicking() {
            panic.resume();
        }
    }
}
