//! Opening a store: to write it, or only to read its world.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::backend::{self, LockedFile};
use super::{Disk, Image, Records, Store, StoreBackend, Syncer, damaged, overwrite, recovery};
use crate::base::error::{Error, Format, Result};
use crate::files::save::{LoadReport, Loader};
use crate::world::World;

/// When a [`Store`] syncs its commits. A crash loses only whole commits, and only the latest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Durability {
    /// Before the commit returns.
    #[default]
    Immediate,
    /// Within this interval. The sync begins halfway through it, on a thread of the store's own.
    Grouped(Duration),
    /// On [`Store::flush`], and when the store is closed or dropped.
    Deferred,
}

/// Says how to open a store. See [`Store::options`].
#[derive(Clone, Debug, Default)]
#[must_use = "nothing happens until `open` or `open_backend` is called"]
pub struct StoreOptions {
    durability: Durability,
    keep_unknown: bool,
    registered_only: bool,
}

impl StoreOptions {
    /// Sets when commits are synced.
    pub fn durability(self, durability: Durability) -> Self {
        Self { durability, ..self }
    }

    /// See [`Loader::keep_unknown`].
    pub fn keep_unknown(self) -> Self {
        Self { keep_unknown: true, ..self }
    }

    /// See [`Loader::registered_only`].
    pub fn registered_only(self) -> Self {
        Self { registered_only: true, ..self }
    }

    /// As [`Store::open`].
    pub fn open(self, path: impl AsRef<Path>, world: &mut World) -> Result<Store> {
        let path = path.as_ref();
        self.open_disk(Disk::new(Arc::new(LockedFile::open(path)?), Some(path)), world)
    }

    /// As [`Store::open`], on other storage than a file. The caller keeps other openers away from it.
    pub fn open_backend(self, backend: impl StoreBackend, world: &mut World) -> Result<Store> {
        self.open_disk(Disk::new(Arc::new(backend), None), world)
    }

    fn open_disk(self, disk: Disk, world: &mut World) -> Result<Store> {
        world.recover();
        let (syncer, mut image) = (Syncer::start(disk, self.durability)?, Image::new());
        let mut disk = syncer.lock();
        let stored = disk.holds_store()?.then(|| disk.read()).transpose()?;
        let mut loader = world.loader();
        loader = if self.keep_unknown { loader.keep_unknown() } else { loader };
        loader = if self.registered_only { loader.registered_only() } else { loader };
        let recovered = stored.as_ref().map(|stored| load(stored, loader)).transpose()?;
        if stored.is_none() {
            world.check_between_frames("make a store")?;
        }
        image.begin(world)?;
        match stored {
            // Types and ticks may have changed. If this fails, the next commit does it first.
            Some(stored) => _ = overwrite(&stored, &image, &mut disk),
            None => disk.create(|disk| overwrite(&Records::default(), &image, disk))?,
        }
        drop(disk);
        Ok(Store { image, disk: syncer, durability: self.durability, recovered })
    }
}

impl Loader<'_> {
    /// Replaces the world's state by that of the [`Store`] at `path`, and never writes to the file.
    ///
    /// Fails with [`Error::WrongFormat`] if the file is something else, and also while it is open.
    pub fn load_store(self, path: impl AsRef<Path>) -> Result<LoadReport> {
        // Recovering from a crash writes, so it is done to a copy.
        let path = path.as_ref();
        let mut disk = Disk::new(Arc::new(backend::copy_of(path)?), Some(path));
        if !disk.holds_store()? {
            return Err(Error::WrongFormat { expected: Format::Store });
        }
        load(&disk.read()?, self)
    }
}

fn load(stored: &Records, loader: Loader<'_>) -> Result<LoadReport> {
    let loaded = recovery::to_save(stored).and_then(|save| loader.load(save.as_slice()));
    loaded.map_err(|error| match error {
        Error::Damaged { format: Format::Save, problem } => damaged(problem),
        other => other,
    })
}
