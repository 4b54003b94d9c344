//! Taking a snapshot.

use std::sync::Arc;

use super::Snapshot;
use super::image::{Frozen, Image, Origin, SnapshotBuffers};
use super::timeline::TimelineState;
use crate::base::error::Result;
use crate::base::memory::{Capture, FirstPanic, Stamp};
use crate::base::serial::next_serial;
use crate::world::World;

impl World {
    /// Copies the world's state. It shares with the last snapshot that was taken or restored all
    /// that was not written since, so it costs the written chunks and a scan of the stamps.
    ///
    /// Transient types are left out. Fails if any other type in use is not `Clone`, if commands are
    /// unapplied, or inside a queued closure or a state's callback. A write through a shared
    /// reference, such as to an atomic, is noticed only in a type with a `#[data(serde)]` field.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let (snapshot, buffers) = self.capture(true)?;
        let baseline = (snapshot.clone(), self.storage.clock.end_stamp());
        self.timeline_state().rebase(baseline, buffers, FirstPanic::default());
        Ok(snapshot)
    }

    /// A snapshot that relies on no stamp, and that later ones do not build on.
    pub(super) fn unshared_snapshot(&mut self) -> Result<Snapshot> {
        let (snapshot, buffers) = self.capture(false)?;
        self.timeline_state().buffer_slot.put_back(buffers);
        Ok(snapshot)
    }

    fn timeline_state(&mut self) -> &mut TimelineState {
        self.timeline.0.get_or_insert_with(|| TimelineState::new(next_serial()))
    }

    fn capture(&mut self, shares: bool) -> Result<(Snapshot, Box<SnapshotBuffers>)> {
        self.check_settled("take a snapshot")?;
        let timeline = self.timeline.0.get_or_insert_with(|| TimelineState::new(next_serial()));
        let mut buffers = timeline.buffer_slot.take().unwrap_or_default();
        let new = || {
            Arc::new(Frozen {
                buffer_slot: Arc::downgrade(&timeline.buffer_slot),
                ..Frozen::default()
            })
        };
        let mut frozen = buffers.spares.pop().unwrap_or_else(new);
        let image = &mut Arc::get_mut(&mut frozen).expect("a spare has one owner").image;

        let known = timeline.origin.as_ref().map(|origin| &origin.numbering);
        if !known.is_some_and(|numbering| self.storage.is_listed_in(numbering)) {
            let numbering = self.storage.numbering(known);
            timeline.origin = Some(Arc::new(Origin {
                family: timeline.family,
                world: timeline.world,
                numbering,
            }));
        }
        if image.origin.as_ref().map(Arc::as_ptr) != timeline.origin.as_ref().map(Arc::as_ptr) {
            image.origin.clone_from(&timeline.origin);
        }
        image.branch = timeline.branch;

        // If user code panics meanwhile, the baseline is lost, which costs only time.
        let baseline = timeline.baseline.take();
        let outcome = match baseline.as_ref().filter(|_| shares) {
            Some((base, since)) => self.fill(image, (&base.frozen().image, *since), &mut buffers),
            None => self.fill(image, (&Image::default(), 0), &mut buffers),
        };
        self.timeline_state().baseline = baseline;
        outcome.map(|()| (Snapshot(Some(frozen)), buffers))
    }

    fn fill(
        &mut self,
        image: &mut Image,
        (base, since): (&Image, Stamp),
        buffers: &mut SnapshotBuffers,
    ) -> Result<()> {
        let arrays = &mut image.arrays;
        let pool = &mut buffers.clones.pool;
        let capture = &mut Capture { arrays, base: &base.arrays, since, pool };
        self.storage.capture(&mut image.storage, &base.storage, capture)?;
        self.resources.capture(&mut image.resources, &base.resources, capture)?;
        self.storage.relations.capture(&mut image.relations, &base.relations, capture)?;
        image.keys = self.keys.capture(&base.keys, capture);
        image.connected = self.connected;
        image.is_mid_frame = self.activity.is_mid_frame();
        image.followed.clone_from(&self.followed);
        self.capture_states(&mut image.states, &base.states, capture);
        self.systems.capture(&mut image.records, capture)?;
        self.capture_logs(&mut image.logs, capture)?;
        image.guests.clone_from(&self.guests);
        Ok(())
    }
}
