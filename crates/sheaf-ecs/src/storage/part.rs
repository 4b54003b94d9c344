//! What a part of a world's state implements: one trait for snapshots, and one for frames.
//!
//! The tables and links of a [`Storage`] are not parts. Every part may refer to them.

use super::canonical::{Eras, Legend, Selection, Writer};
use super::component::ComponentIndex;
use super::{Renumbering, Storage};
use crate::base::entity::Entity;
use crate::base::error::{Aspect, Result};
use crate::base::memory::{Capture, Pool, Release, Rewind, Tick};
use crate::base::schema::Value;

/// How a part goes into a snapshot and comes back.
///
/// A restore prepares every part before it changes any, so a `Clone` that panics changes nothing.
/// A pair of images is the target and then the baseline.
pub(crate) trait Rewindable {
    /// The part in a snapshot. The default is the image of a new world's part.
    type Image: Clone + Default + Send + Sync;
    /// What [`prepare`](Self::prepare) hands to [`restore`](Self::restore).
    type Prepared: Release;

    /// Overwrites `image`, sharing with `base` what was not written since.
    fn capture(
        &mut self,
        image: &mut Self::Image,
        base: &Self::Image,
        storage: &Storage,
        capture: &mut Capture,
    ) -> Result<()>;

    /// Learns the types in the image of a related world.
    fn adopt(&mut self, _image: &Self::Image) {}

    /// Gives the components in the image of a related world the numbers that they have here.
    fn renumber(_image: &mut Self::Image, _renumbering: &Renumbering) {}

    /// Makes the clones that the restore needs. No other step of a restore may run user code.
    fn prepare(
        &self,
        _images: [&Self::Image; 2],
        _rewind: Rewind,
        _prepared: &mut Self::Prepared,
        _pool: &mut Pool,
    ) {
    }

    /// Takes on the target, which `storage` has done already. Old values are left in `prepared`, or
    /// among the storage's displaced ones.
    fn restore(
        &mut self,
        images: [&Self::Image; 2],
        rewind: Rewind,
        prepared: &mut Self::Prepared,
        storage: &mut Storage,
    );
}

/// A small part that every snapshot clones whole. Cloning and dropping it run no user code.
pub(crate) trait ClonedWhole: Clone + Default + Send + Sync {}

impl<P: ClonedWhole> Rewindable for P {
    type Image = Self;
    type Prepared = ();

    #[inline]
    fn capture(&mut self, image: &mut Self, _: &Self, _: &Storage, _: &mut Capture) -> Result<()> {
        image.clone_from(self);
        Ok(())
    }

    #[inline]
    fn restore(&mut self, [target, _]: [&Self; 2], _: Rewind, (): &mut (), _: &mut Storage) {
        self.clone_from(target);
    }
}

/// How a part goes into checksums, comparisons, saves and stores, and comes back from a file.
pub(crate) trait Saved {
    /// The part as a save has it, once that is read and checked. The default is for a save without it.
    #[cfg(feature = "save")]
    type Loaded: Default;

    /// Whether a store follows the part's changes in a copy of its own. If not, each commit
    /// compares the part's frames, which must start with a name, with those of the last commit.
    #[cfg(feature = "store")]
    const IS_MIRRORED: bool = false;

    /// What the part adds to the frames. Fails if it cannot be saved.
    fn section<'w>(
        &'w self,
        _storage: &'w Storage,
        _selection: &Selection<'w>,
    ) -> Result<Box<dyn Section + 'w>> {
        Ok(Box::new(()))
    }

    /// Takes on a save's part, which `storage` has done already. It runs no user code, so it leaves
    /// old values among the storage's displaced ones.
    #[cfg(feature = "save")]
    fn install(&mut self, loaded: Self::Loaded, storage: &mut Storage);
}

/// One part's share of an [`Outline`](super::canonical::Outline): sorted, checked, and without what is transient.
pub(crate) trait Section {
    /// Sends the part's frames.
    fn write(&self, _legend: &Legend<'_>, _writer: &mut Writer<'_>) -> Result<()> {
        Ok(())
    }

    /// Appends to the frame of ids.
    fn write_ids(&self, _writer: &mut Writer<'_>) -> Result<()> {
        Ok(())
    }

    /// Shows all that the frames hold as values, so that two worlds can be compared.
    fn facts(&self, eras: &Eras, visit: Visit<'_>) -> Result<()>;

    /// The components that the frames name by number.
    fn components(&self) -> Vec<ComponentIndex> {
        Vec::new()
    }

    /// For each frame of a system, when that system last looked for changes.
    fn last_runs(&self) -> Vec<Option<Tick>> {
        Vec::new()
    }
}

/// Is shown one fact of the state: its aspect, its entity if any, its name and its value.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(Aspect, Option<Entity>, &str, Value);

/// The section of a part that no file holds.
impl Section for () {
    fn facts(&self, _: &Eras, _: Visit<'_>) -> Result<()> {
        Ok(())
    }
}
