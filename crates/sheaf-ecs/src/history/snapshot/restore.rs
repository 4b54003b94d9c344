//! Restoring a snapshot: first all cloning, then moves that run no user code, then all dropping.

use std::sync::Arc;

use super::Snapshot;
use super::image::{Frozen, Image};
use super::timeline::TimelineState;
use crate::base::error::{Error, Result};
use crate::base::memory::FirstPanic;
use crate::base::serial::next_serial;
use crate::storage::Renumbering;
use crate::world::World;
use crate::world::parts::StateImage;

impl World {
    /// Returns to the state in `snapshot`, be that older or newer, copying only the chunks that
    /// differ. The ids handed out afterwards are the ones that were next then.
    ///
    /// Transient values stay, unless their entity vanishes. No observer or state's callback runs,
    /// but presentation schedules see what changed. If a `Clone` panics, nothing has changed.
    ///
    /// Fails unless the snapshot is of this world or of one that is related to it by forks; loading
    /// a save with another range of ids ends that relation. It also fails if commands are
    /// unapplied, or inside a queued closure or a state's callback.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        let image = &snapshot.frozen().image;
        let origin = image.origin();
        let timeline =
            self.timeline().0.as_ref().filter(|timeline| timeline.family == origin.family);
        timeline.ok_or(Error::UnrelatedSnapshot)?;
        let is_own = self.storage().is_numbered_by(&origin.numbering);
        self.check_whole("restore a snapshot")?;
        self.date_events();
        let (target, renumbering) =
            if is_own { (snapshot.clone(), None) } else { self.adopt(snapshot) };

        let timeline = self.known_timeline();
        let mut buffers = timeline.buffer_slot.take().unwrap_or_default();
        let exact = timeline.branch == image.branch;
        let baseline = timeline.baseline.take();
        let shown = self.shown_time();
        let mut rewind = |base, since| {
            let images = [target.state(), base];
            self.guard().rewind(images, since, renumbering.as_ref(), exact, &mut buffers.rewind)
        };
        let blank;
        let since = match &baseline {
            Some((base, since)) => rewind(base.state(), *since),
            None => {
                blank = StateImage::default();
                rewind(&blank, 0)
            }
        };
        self.show_time(shown);

        let mut panic = FirstPanic::default();
        self.guard().drop_rewound(&mut buffers.rewind, &mut panic);
        let timeline = self.known_timeline();
        timeline.baseline = baseline;
        if !exact {
            timeline.branch = next_serial();
        }
        timeline.rebase((target, since), buffers, panic);
        self.follow_prefab_records();
        Ok(())
    }

    fn known_timeline(&mut self) -> &mut TimelineState {
        self.guard().timeline_mut().0.as_deref_mut().expect("the world is related to a snapshot")
    }

    /// Registers all that a snapshot with other numbers has, and gives it this world's. It is of a
    /// related world, or from before this one's tables got other ids.
    #[cold]
    fn adopt(&mut self, snapshot: &Snapshot) -> (Snapshot, Option<Renumbering>) {
        let theirs = &snapshot.frozen().image;
        let Some((state, renumbering)) =
            self.guard().adopt(&theirs.state, &theirs.origin().numbering)
        else {
            return (snapshot.clone(), None);
        };
        let image = Image { origin: theirs.origin.clone(), branch: theirs.branch, state };
        (Snapshot(Some(Arc::new(Frozen { image, ..Frozen::default() }))), Some(renumbering))
    }
}
