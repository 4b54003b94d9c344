//! Where a store's bytes are: a locked file, or the caller's own storage.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use redb::StorageBackend;
use redb::backends::FileBackend;

use super::header::Header;
use crate::base::error::{Error, Result};
use crate::files::save::file;

/// An array of bytes that outlasts a crash, for
/// [`StoreOptions::open_backend`](super::StoreOptions::open_backend).
///
/// A crash may lose or tear any of the writes since the latest sync, but must leave other bytes alone.
pub trait StoreBackend: Send + Sync + 'static {
    /// How many bytes there are; 0 for new storage.
    fn size(&self) -> io::Result<u64>;

    /// Cuts the bytes short, or adds zeros.
    fn resize(&self, size: u64) -> io::Result<()>;

    /// Fills `out` from `offset` on. Fails if there are too few bytes.
    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()>;

    /// Overwrites bytes that exist.
    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;

    /// Returns once all earlier changes will outlast a crash.
    fn sync(&self) -> io::Result<()>;
}

/// A file that is not empty. The system frees its lock if the process dies.
pub(super) struct LockedFile {
    bytes: FileBackend,
    /// A second handle to the file, through which the lock is held.
    lock: File,
}

impl LockedFile {
    /// Opens a file that nobody else has open. If there is none, makes one with a store's header.
    pub(super) fn for_writing(path: &Path) -> Result<Self> {
        let failed = |source| cannot_open(path, source);
        if !path.try_exists().map_err(failed)?
            && let Some(file) = file::create(path, &Header::CREATING.bytes()).map_err(failed)?
        {
            return Self::new(file, path);
        }
        let file = file::open_writable(path).map_err(failed)?;
        check_lock(file.try_lock(), path)?;
        Self::new(file, path)
    }

    /// Opens a file that nobody has open for writing.
    pub(super) fn for_reading(path: &Path) -> Result<Self> {
        let file = file::regular_file(path).and_then(|_| File::open(path));
        let file = file.map_err(|source| cannot_open(path, source))?;
        check_lock(file.try_lock_shared(), path)?;
        Self::new(file, path)
    }

    fn new(lock: File, path: &Path) -> Result<Self> {
        let failed = |source| cannot_open(path, source);
        let file = Self { bytes: FileBackend::new(lock.try_clone().map_err(failed)?), lock };
        // A store's file has its header from the start, so an empty one may have lost its commits.
        if file.size().map_err(failed)? == 0 {
            return Err(super::damaged("its file is empty; to make a new store, delete the file"));
        }
        Ok(file)
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the file.
        _ = self.lock.unlock();
    }
}

impl StoreBackend for LockedFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.bytes.len()?)
    }

    fn resize(&self, size: u64) -> io::Result<()> {
        Ok(self.bytes.set_len(size)?)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        Ok(self.bytes.read(offset, out)?)
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        Ok(self.bytes.write(offset, bytes)?)
    }

    fn sync(&self) -> io::Result<()> {
        Ok(self.bytes.sync_data()?)
    }
}

fn check_lock(outcome: Result<(), TryLockError>, path: &Path) -> Result<()> {
    outcome.map_err(|error| match error {
        TryLockError::WouldBlock => Error::StoreInUse { path: path.into() },
        TryLockError::Error(source) => cannot_open(path, source),
    })
}

fn cannot_open(path: &Path, source: io::Error) -> Error {
    file::io_error("open the store", path, source)
}
