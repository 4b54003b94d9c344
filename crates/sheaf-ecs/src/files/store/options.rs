//! Opening a store: to write it, or only to read its world.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::backend::LockedFile;
use super::{Committed, Disk, Records, Store, StoreBackend, Syncer, recovery};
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
    retired: Vec<String>,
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

    /// Lets the first commit delete a field or a type that the program has no place for. `name` is as
    /// in [`LoadReport::dropped`], such as `"Account.gems"`. It has no effect if nothing of that name
    /// would be lost.
    pub fn retire(mut self, name: impl Into<String>) -> Self {
        self.retired.push(name.into());
        self
    }

    /// As [`Store::open`].
    pub fn open(self, path: impl AsRef<Path>, world: &mut World) -> Result<Store> {
        let path = path.as_ref();
        LockedFile::for_writing(path)
            .and_then(|file| self.open_disk(Disk::new(Arc::new(file), Some(path)), world))
            .map_err(|error| error.in_file(path))
    }

    /// As [`Store::open`], on other storage than a file. The caller keeps other openers away from it.
    pub fn open_backend(self, backend: impl StoreBackend, world: &mut World) -> Result<Store> {
        self.open_disk(Disk::new(Arc::new(backend), None), world)
    }

    fn open_disk(self, disk: Disk, world: &mut World) -> Result<Store> {
        world.guard();
        let syncer = Syncer::start(disk, self.durability)?;
        let mut disk = syncer.lock();
        let mut image = Committed::new();
        let mut recovered = None;
        let mut outdated = None;
        if let Some(stored) = disk.find_store()? {
            let save = recovery::to_save(&stored).map_err(of_store)?;
            let mut loader = world.loader();
            loader = if self.keep_unknown { loader.keep_unknown() } else { loader };
            loader = if self.registered_only { loader.registered_only() } else { loader };
            recovered = Some(loader.load_retiring(&save, self.retired).map_err(of_store)?);
            image.begin(world)?;
            let current = image.whole();
            let edits = stored.edits_to(&current);
            // Loading gives rows new ticks. Writing those now spares the first commit the work.
            let is_same_state = edits.is_empty() || recovery::to_save(&current)? == save;
            // If this fails, the first commit does it again and reports the failure.
            _ = disk.commit(if is_same_state { &edits } else { &[] }, true);
            outdated = (!is_same_state).then_some(stored);
        } else {
            world.check_between_frames("make a store")?;
            image.begin(world)?;
            disk.create(&Records::default().edits_to(&image.whole()))?;
        }
        drop(disk);
        Ok(Store { image, outdated, disk: syncer, durability: self.durability, recovered })
    }
}

impl Loader<'_> {
    /// Replaces the world's state by that of the [`Store`] at `path`, and never writes to the file.
    ///
    /// Fails with [`Error::WrongFormat`] if the file is something else, and also while it is open.
    pub fn load_store(self, path: impl AsRef<Path>) -> Result<LoadReport> {
        let path = path.as_ref();
        let report = read_as_save(path).and_then(|save| self.load(save.as_slice()));
        report.map_err(|error| of_store(error).in_file(path))
    }
}

fn read_as_save(path: &Path) -> Result<Vec<u8>> {
    let stored = Disk::new(Arc::new(LockedFile::for_reading(path)?), Some(path)).find_store()?;
    recovery::to_save(&stored.ok_or(Format::Store.expected())?)
}

/// Recovery goes through a save, but its errors are about the store.
fn of_store(mut error: Error) -> Error {
    if let Error::Damaged { format, .. } | Error::NoSuchType { format: Some(format), .. } =
        &mut error
    {
        *format = Format::Store;
    }
    error
}
