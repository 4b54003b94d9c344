//! Copying the whole state to an image, and back.

use crate::base::error::Result;
use crate::base::memory::{Arrays, Capture, Clones, FirstPanic, Pool, Release, Rewind, Stamp};
use crate::storage::relation::RelationsImage;
use crate::storage::{Numbering, Renumbering, RestorePlan, StorageImage};
use crate::world::{Guard, PartImages, PreparedParts};

/// A world's state. The parts name their sequences in `arrays`, and the default holds nothing.
#[derive(Clone, Default)]
pub(crate) struct StateImage {
    pub(crate) arrays: Arrays,
    pub(crate) storage: StorageImage,
    relations: RelationsImage,
    pub(crate) parts: PartImages,
}

/// The memory that captures and restores reuse.
#[derive(Default)]
pub(crate) struct RewindBuffers {
    pub(crate) pool: Pool,
    plan: RestorePlan,
    payloads: Clones,
    parts: PreparedParts,
}

impl Guard<'_> {
    /// Overwrites `image`, and shares with `base` what has no stamp after `since`. Fails if a type
    /// in use is neither `Clone` nor transient.
    pub(crate) fn capture(
        &mut self,
        image: &mut StateImage,
        (base, since): (&StateImage, Stamp),
        pool: &mut Pool,
    ) -> Result<()> {
        self.age_tables();
        let capture = &mut Capture { arrays: &mut image.arrays, base: &base.arrays, since, pool };
        let storage = &self.world.storage;
        storage.capture(&mut image.storage, &base.storage, capture)?;
        storage.relations.capture(&mut image.relations, &base.relations, capture)?;
        self.world.capture_parts(&mut image.parts, &base.parts, capture)
    }

    /// Registers all that the image of a related world has. If anything has another number here,
    /// this returns a copy of the image that has this world's numbers.
    #[cold]
    pub(crate) fn adopt(
        &mut self,
        theirs: &StateImage,
        numbering: &Numbering,
    ) -> Option<(StateImage, Renumbering)> {
        self.world.adopt_parts(&theirs.parts);
        let storage = &mut self.world.storage;
        storage.relations.adopt(&theirs.relations);
        let renumbering = storage.adopt(numbering, &theirs.storage)?;
        let mut image = theirs.clone();
        storage.renumber((&mut image.storage, &mut image.arrays), numbering, &renumbering);
        image.parts.renumber(&renumbering);
        Some((image, renumbering))
    }

    /// Takes on the first image; the second is the baseline, as of `since`. All cloning comes first,
    /// and then moves that run no user code. `exact` says whether equal ticks prove equal values.
    ///
    /// Returns the stamp for the next baseline. [`drop_rewound`](Self::drop_rewound) must follow.
    pub(crate) fn rewind(
        &mut self,
        images @ [target, base]: [&StateImage; 2],
        since: Stamp,
        renumbering: Option<&Renumbering>,
        exact: bool,
        RewindBuffers { pool, plan, payloads, parts: prepared }: &mut RewindBuffers,
    ) -> Stamp {
        let now = self.stamp();
        let rewind = Rewind { target: &target.arrays, base: &base.arrays, since, now };
        let relations = images.map(|image| &image.relations);
        let parts = images.map(|image| &image.parts);
        let world = &mut *self.world;
        world.storage.relations.prepare(relations, rewind, payloads, pool);
        world.prepare_parts(parts, rewind, prepared, pool);

        // The storage clones last and changes first, in one call.
        let revises = world.systems.oldest_presentation().map(|_| exact);
        let rows = images.map(|image| &image.storage);
        let storage = &mut world.storage;
        let logs = &mut world.systems.logs;
        let since = storage.restore(rows, renumbering, rewind, (plan, pool), revises, logs);
        storage.relations.restore(relations, rewind, payloads, &mut storage.displaced);
        world.restore_parts(parts, rewind, prepared);
        self.derive_from_state();
        since
    }

    /// Drops the values that [`rewind`](Self::rewind) displaced, and makes the transient ones
    /// that the restored entities require.
    #[inline]
    pub(crate) fn drop_rewound(&mut self, buffers: &mut RewindBuffers, panic: &mut FirstPanic) {
        panic.catch(|| self.world.storage.displaced.clear());
        panic.catch(|| self.fit_transients_quietly());
        buffers.payloads.release(&mut buffers.pool, panic);
        buffers.parts.release(&mut buffers.pool, panic);
        panic.catch(|| self.world.storage.supply_transients(&buffers.plan.unsupplied));
    }
}
