//! Restoring a snapshot: first all cloning, then moves that run no user code, then all dropping.

use std::sync::Arc;

use super::Snapshot;
use super::image::{Frozen, Image, SnapshotBuffers};
use super::timeline::TimelineState;
use crate::base::error::{Error, Result};
use crate::base::memory::{FirstPanic, Rewind, Stamp};
use crate::base::serial::next_serial;
use crate::storage::Renumbering;
use crate::system::Records;
use crate::world::World;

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
        let origin = snapshot.frozen().image.origin();
        let timeline = self.timeline.0.as_ref().filter(|timeline| timeline.family == origin.family);
        let is_own = timeline.ok_or(Error::UnrelatedSnapshot)?.world == origin.world;
        self.check_settled("restore a snapshot")?;
        let (target, renumbering) =
            if is_own { (snapshot.clone(), None) } else { self.adopt(snapshot) };

        let timeline = self.known_timeline();
        let mut buffers = timeline.buffer_slot.take().unwrap_or_default();
        let exact = timeline.branch == image.branch;
        let baseline = timeline.baseline.take();
        let image = &target.frozen().image;
        let shown = self.shown_time();
        let renumbering = renumbering.as_ref();
        let since = match &baseline {
            Some((base, since)) => {
                self.rewind([image, &base.frozen().image], *since, renumbering, exact, &mut buffers)
            }
            None => self.rewind([image, &Image::default()], 0, renumbering, exact, &mut buffers),
        };
        self.show_time(shown);

        let mut panic = FirstPanic::default();
        panic.catch(|| self.storage.displaced.clear());
        buffers.clones.clear(&mut panic);
        let timeline = self.known_timeline();
        timeline.baseline = baseline;
        if !exact {
            timeline.branch = next_serial();
        }
        timeline.rebase((target, since), buffers, panic);
        Ok(())
    }

    fn known_timeline(&mut self) -> &mut TimelineState {
        self.timeline.0.as_deref_mut().expect("the world is related to a snapshot")
    }

    /// Registers all that a related world's snapshot has, and gives it this world's numbers.
    #[cold]
    fn adopt(&mut self, snapshot: &Snapshot) -> (Snapshot, Option<Renumbering>) {
        let theirs = &snapshot.frozen().image;
        self.resources.adopt(&theirs.resources);
        self.storage.relations.adopt(&theirs.relations);
        self.systems.adopt(&theirs.records);
        let numbering = &theirs.origin().numbering;
        let Some(renumbering) = self.storage.adopt(numbering) else {
            return (snapshot.clone(), None);
        };
        let mut image = theirs.clone();
        self.storage.renumber((&mut image.storage, &mut image.arrays), numbering, &renumbering);
        image.states.renumber(&renumbering);
        image.logs.renumber(&renumbering);
        (Snapshot(Some(Arc::new(Frozen { image, ..Frozen::default() }))), Some(renumbering))
    }

    /// Leaves the old values in the storage's displaced ones and among the clones.
    ///
    /// The images are the target and the baseline. Returns the stamp for the next baseline.
    fn rewind(
        &mut self,
        images @ [target, base]: [&Image; 2],
        since: Stamp,
        renumbering: Option<&Renumbering>,
        exact: bool,
        SnapshotBuffers { clones, plan, .. }: &mut SnapshotBuffers,
    ) -> Stamp {
        let now = self.storage.clock.now().stamp;
        let rewind = Rewind { target: &target.arrays, base: &base.arrays, since, now };
        let storage = images.map(|one| &one.storage);
        let relations = images.map(|one| &one.relations);
        let keys = images.map(|image| &image.keys);

        self.storage.relations.prepare(relations, rewind, clones);
        self.keys.prepare(keys, rewind, clones);
        self.resources.prepare(images.map(|image| &image.resources), rewind, clones);
        Records::prepare(&target.records, rewind.target, clones);
        target.logs.prepare(rewind.target, clones);

        // The storage clones last and changes first, in one call.
        let revises = self.systems.oldest_presentation().map(|_| exact);
        let memory = (plan, &mut clones.pool);
        let since =
            self.storage.restore(storage, renumbering, rewind, memory, revises, &mut self.logs);

        let old = &mut self.storage.displaced;
        self.storage.relations.restore(relations, rewind, clones, old);
        self.keys.restore(keys, rewind, clones, old);
        self.resources.restore(&target.resources, rewind, clones, old);
        self.systems.restore(&target.records, clones, old);
        self.restore_logs(&target.logs, clones);
        self.restore_states(&target.states, rewind.target);
        self.connected = target.connected;
        self.activity.is_restored_mid_frame = target.is_mid_frame;
        self.followed.clone_from(&target.followed);
        self.guests.clone_from(&target.guests);
        since
    }
}
