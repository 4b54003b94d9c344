//! The durable store: a world's state in an embedded database, kept up to date row by row.
//! `docs/formats.md` specifies it.

mod backend;
mod database;
mod disk;
mod header;
mod ids;
mod image;
mod options;
mod records;
mod recovery;
mod syncer;

use std::fmt;
use std::path::Path;

pub use backend::StoreBackend;
pub use options::{Durability, StoreOptions};

use crate::base::error::{Error, Format, Result};
use crate::files::save::LoadReport;
use crate::history::transaction::{Durable, Transaction};
use crate::world::World;
use disk::Disk;
use image::Committed;
use records::Records;
use syncer::Syncer;

/// Keeps one world's state on disk: all that a save holds.
///
/// It also holds an encoded copy of that state in memory, to find the rows that differ. Dropping it
/// syncs what was committed; [`close`](Self::close) also says whether that worked.
pub struct Store {
    image: Committed,
    /// The stored records, while they are in another build's types. They stay on the disk until the
    /// first commit, so that opening takes nothing from that build.
    outdated: Option<Records>,
    disk: Syncer,
    durability: Durability,
    recovered: Option<LoadReport>,
}

impl Store {
    /// Replaces the state of `world` by that of the store at `path`, as [`World::load`] does. If
    /// there is none, makes one that holds `world` as it is. O(the state's bytes).
    ///
    /// Fails if the store is open already, in any process, if it is damaged or the file is something
    /// else, or if it holds data that this program would drop and has not
    /// [retired](StoreOptions::retire). What the store holds stays as it is until the first commit.
    pub fn open(path: impl AsRef<Path>, world: &mut World) -> Result<Self> {
        Self::options().open(path, world)
    }

    /// Starts opening a store with options.
    pub fn options() -> StoreOptions {
        StoreOptions::default()
    }

    /// What recovering the world dropped or kept; `None` if the store was made by this opening.
    pub fn recovered(&self) -> Option<&LoadReport> {
        self.recovered.as_ref()
    }

    /// Begins a transaction whose commit also does what [`persist`](Self::persist) does, and is
    /// rolled back if that fails.
    pub fn transaction<'w>(&'w mut self, world: &'w mut World) -> Transaction<'w> {
        Transaction::new(world, Some(self))
    }

    /// Writes all that has changed since the last commit, as one commit.
    /// O(chunks + the bytes of those that were written).
    ///
    /// Fails as [`World::save`] does, if the disk fails, or if `world` is not the store's. The
    /// changes then stay in the world, and the next commit writes them.
    pub fn persist(&mut self, world: &mut World) -> Result<()> {
        world.guard();
        self.write(world)
    }

    /// Syncs every commit so far.
    pub fn flush(&mut self) -> Result<()> {
        let mut disk = self.disk.lock();
        self.mend(&mut disk)?;
        disk.sync()
    }

    /// Whether every commit so far is known to be synced.
    pub fn is_synced(&self) -> bool {
        let disk = self.disk.lock();
        disk.is_sound() && disk.unsynced_for().is_none()
    }

    /// Syncs every commit so far, and closes the store. Changes that were not committed are not
    /// written.
    pub fn close(mut self) -> Result<()> {
        self.flush()
    }

    /// After a failure, makes the disk hold the latest commit that succeeded. Then returns any failure
    /// that nobody was told of.
    fn mend(&self, disk: &mut Disk) -> Result<()> {
        if !disk.is_sound() {
            let found = disk.read()?;
            match &self.outdated {
                Some(stored) => disk.commit(&found.edits_to(stored), true)?,
                None => disk.commit(&found.edits_to(&self.image.whole()), true)?,
            }
        }
        disk.unreported.take().map_or(Ok(()), Err)
    }
}

impl Durable for Store {
    fn write(&mut self, world: &mut World) -> Result<()> {
        let [old, new] = self.image.scan(world)?;
        let mut disk = self.disk.lock();
        self.mend(&mut disk)?;
        let upgrade = self.outdated.as_ref().map(|stored| (stored, self.image.whole()));
        let mut edits = upgrade.as_ref().map_or(Vec::new(), |(stored, all)| stored.edits_to(all));
        edits.append(&mut old.edits_to(&new));
        let was_synced = disk.unsynced_for().is_none();
        let syncs = match self.durability {
            Durability::Immediate => true,
            // The thread that syncs cannot count on getting a turn between busy commits.
            Durability::Grouped(interval) => {
                disk.unsynced_for().unwrap_or_default() >= syncer::delay(interval)
            }
            Durability::Deferred => false,
        };
        if !edits.is_empty()
            && let Err(error) = disk.update_header().and_then(|()| disk.commit(&edits, syncs))
        {
            // The commit may have reached the disk all the same, so it is taken back if possible.
            _ = self.mend(&mut disk);
            return Err(error);
        }
        if was_synced && disk.unsynced_for().is_some() {
            self.disk.wake();
        }
        self.image.accept();
        self.outdated = None;
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        _ = self.flush();
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("durability", &self.durability).finish_non_exhaustive()
    }
}

#[cold]
fn damaged(problem: impl fmt::Display) -> Error {
    Format::Store.damaged(problem)
}
