//! What a world remembers between one snapshot or restore and the next.

use std::sync::Arc;

use super::Snapshot;
use super::image::{BufferSlot, ImageOrigin, SnapshotBuffers};
use crate::base::error::{Error, Result};
use crate::base::memory::{FirstPanic, Stamp};
use crate::base::serial::next_serial;
use crate::world::World;

/// Holds nothing until the world takes a snapshot, or is made from one.
#[derive(Default)]
pub(crate) struct Timeline(pub(super) Option<Box<TimelineState>>);

pub(super) struct TimelineState {
    pub(super) family: u64,
    /// Among the states of one branch, rows of an entity that have equal ticks have equal values.
    /// Taking on the state of another branch begins a new one, as its ticks come from another clock.
    pub(super) branch: u64,
    /// The latest that its snapshots have.
    pub(super) origin: Option<Arc<ImageOrigin>>,
    pub(super) buffer_slot: Arc<BufferSlot>,
    /// The image that was last taken or restored, with this world's numbers, and the last stamp
    /// from before that.
    pub(super) baseline: Option<(Snapshot, Stamp)>,
}

impl TimelineState {
    pub(super) fn new(family: u64) -> Box<Self> {
        let branch = next_serial();
        Box::new(Self { family, branch, origin: None, buffer_slot: Arc::default(), baseline: None })
    }

    /// Makes `snapshot` the baseline, puts the buffers away, and then raises any panic.
    pub(super) fn rebase(
        &mut self,
        baseline: (Snapshot, Stamp),
        mut buffers: Box<SnapshotBuffers>,
        mut panic: FirstPanic,
    ) {
        if let Some((mut old, _)) = self.baseline.replace(baseline)
            && let Some(frozen) = old.0.take_if(|frozen| Arc::strong_count(frozen) == 1)
        {
            match frozen.buffer_slot.as_ptr() == Arc::as_ptr(&self.buffer_slot) {
                true => buffers.dismantle(frozen, &mut panic),
                false => panic.catch(|| drop(Snapshot(Some(frozen)))),
            }
        }
        self.buffer_slot.put_back(buffers);
        panic.resume();
    }
}

impl Timeline {
    pub(super) fn related_to(origin: &ImageOrigin) -> Self {
        Self(Some(TimelineState::new(origin.family)))
    }

    /// Lets go of the baseline and of spare memory, so that the next snapshot or restore copies all.
    pub(crate) fn forget(&mut self) {
        if let Some(timeline) = &mut self.0 {
            timeline.buffer_slot = Arc::default();
            timeline.origin = None;
            timeline.baseline = None;
        }
    }
}

impl World {
    /// Fails while the state is not all in place.
    pub(super) fn check_whole(&mut self, action: &'static str) -> Result<()> {
        self.guard();
        self.check_between_changes(action)?;
        if self.guard().has_commands() {
            Err(Error::UnappliedCommands)
        } else {
            self.resources().check_none_lent(&|_| true)
        }
    }
}
