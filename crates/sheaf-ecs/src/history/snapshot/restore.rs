//! Restoring a snapshot: first all cloning, then moves that run no user code, then all dropping.

use std::sync::Arc;

use super::Snapshot;
use super::image::{Frozen, Image, Tools};
use super::timeline::{Past, unique_number};
use crate::base::error::{Error, Result};
use crate::base::memory::{FirstPanic, Rewind, Stamp};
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
        let (image, origin) = (&snapshot.frozen().image, snapshot.frozen().image.origin());
        let past = self.timeline.0.as_ref().filter(|past| past.family == origin.family);
        let is_own = past.ok_or(Error::UnrelatedSnapshot)?.world == origin.world;
        self.check_settled("restore a snapshot")?;
        let (target, renumbering) =
            if is_own { (snapshot.clone(), None) } else { self.adopt(snapshot) };

        let past = self.known_past();
        let (mut tools, exact) =
            (past.shed.take().unwrap_or_default(), past.branch == image.branch);
        let baseline = past.baseline.take();
        let (image, shown) = (&target.frozen().image, self.shown_time());
        // SAFETY: the target and the baseline have this world's numbers.
        unsafe {
            match &baseline {
                Some((base, since)) => {
                    self.rewind([image, &base.frozen().image], *since, exact, &mut tools);
                }
                None => self.rewind([image, &Image::default()], 0, exact, &mut tools),
            }
        }
        let since = self.storage.clock.end_stamp();
        // These writes come after `since`, as they make the world differ from its new baseline.
        if let Some(renumbering) = &renumbering {
            self.storage.relocate_renumbered(renumbering);
        }
        self.show_time(shown);

        let mut panic = FirstPanic::default();
        panic.catch(|| self.storage.displaced.clear());
        tools.clones.clear(&mut panic);
        let past = self.known_past();
        past.baseline = baseline;
        if !exact {
            past.branch = unique_number();
        }
        past.rebase((target, since), tools, panic);
        Ok(())
    }

    fn known_past(&mut self) -> &mut Past {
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
    /// # Safety
    /// The images are the target and the baseline, and have this world's numbers. Nothing runs
    /// before any renumbered locations are mended.
    unsafe fn rewind(
        &mut self,
        images @ [target, base]: [&Image; 2],
        since: Stamp,
        exact: bool,
        Tools { clones, plan, .. }: &mut Tools,
    ) {
        let now = self.storage.clock.now().stamp;
        let rewind = Rewind { target: &target.arrays, base: &base.arrays, since, now };
        let (storage, relations) =
            (images.map(|one| &one.storage), images.map(|one| &one.relations));
        let keys = images.map(|image| &image.keys);

        self.storage.prepare(storage, rewind, plan, clones);
        self.storage.relations.prepare(relations, rewind, clones);
        self.keys.prepare(keys, rewind, clones);
        self.resources.prepare(images.map(|image| &image.resources), rewind, clones);
        Records::prepare(&target.records, rewind.target, clones);
        target.logs.prepare(rewind.target, clones);

        // Rows and systems get their ticks back, but the clock runs on. Only the order of ticks
        // matters, and whoever holds one from before then misses nothing of the replay.
        self.storage.clock.skip_to(target.storage.tick);
        let tick = self.storage.clock.take_ticks(2).later(1).tick;
        if self.systems.oldest_presentation().is_some() {
            self.storage.revise(plan, (rewind.target, exact, tick), &mut self.logs);
        }
        let removed = |component, entity| self.logs.record_removal(component, entity);
        // SAFETY: the caller's promise, and no rows have changed since the plan was made.
        unsafe { self.storage.restore(storage, rewind, (plan, clones), removed) };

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
    }
}
