//! Taking a snapshot.

use std::sync::Arc;

use super::Snapshot;
use super::image::{Frozen, ImageOrigin, SnapshotBuffers};
use super::program::Program;
use super::timeline::TimelineState;
use crate::base::error::Result;
use crate::base::memory::FirstPanic;
use crate::base::serial::next_serial;
use crate::world::World;
use crate::world::parts::StateImage;

impl World {
    /// Copies the world's state. It shares with the last snapshot that was taken or restored all
    /// that was not written since, so it costs the written chunks and a scan of the stamps.
    ///
    /// Transient types are left out. Fails if any other type in use is not `Clone`, if commands are
    /// unapplied, or inside a queued closure or a state's callback. A write through a shared
    /// reference, such as to an atomic, is noticed only in a type with a `#[data(serde)]` field.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let (snapshot, buffers) = self.capture(true)?;
        let baseline = (snapshot.clone(), self.storage().clock.end_stamp());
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
        self.guard().timeline_mut().0.get_or_insert_with(|| TimelineState::new(next_serial()))
    }

    fn capture(&mut self, shares: bool) -> Result<(Snapshot, Box<SnapshotBuffers>)> {
        self.check_whole("take a snapshot")?;
        self.date_events();
        let origin = self.timeline().0.as_ref().and_then(|timeline| timeline.origin.as_ref());
        let known = origin.map(|origin| &origin.numbering);
        let program = origin.map(|origin| &origin.program).filter(|program| program.is_of(self));
        let is_current = program.is_some()
            && known.is_some_and(|numbering| self.storage().is_listed_in(numbering));
        let news = (!is_current).then(|| {
            let program = program.cloned().unwrap_or_else(|| Arc::new(Program::of(self)));
            (self.storage().numbering(), program)
        });

        let timeline = self.timeline_state();
        let mut buffers = timeline.buffer_slot.take().unwrap_or_default();
        let new = || {
            Arc::new(Frozen {
                buffer_slot: Arc::downgrade(&timeline.buffer_slot),
                ..Frozen::default()
            })
        };
        let mut frozen = buffers.spares.pop().unwrap_or_else(new);
        let image = &mut Arc::get_mut(&mut frozen).expect("a spare has one owner").image;

        if let Some((numbering, program)) = news {
            timeline.origin =
                Some(Arc::new(ImageOrigin { family: timeline.family, numbering, program }));
        }
        if image.origin.as_ref().map(Arc::as_ptr) != timeline.origin.as_ref().map(Arc::as_ptr) {
            image.origin.clone_from(&timeline.origin);
        }
        image.branch = timeline.branch;

        // If user code panics meanwhile, the baseline is lost, which costs only time.
        let baseline = timeline.baseline.take();
        let state = &mut image.state;
        let pool = &mut buffers.rewind.pool;
        let outcome = match baseline.as_ref().filter(|_| shares) {
            Some((base, since)) => self.guard().capture(state, (base.state(), *since), pool),
            None => self.guard().capture(state, (&StateImage::default(), 0), pool),
        };
        self.timeline_state().baseline = baseline;
        outcome.map(|()| (Snapshot(Some(frozen)), buffers))
    }
}
