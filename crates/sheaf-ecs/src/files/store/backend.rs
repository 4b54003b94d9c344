//! Where a store's bytes are: a locked file, a copy in memory, or the caller's own storage.

use std::fs::{File, TryLockError};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::base::error::{Error, Result};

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

/// The system frees the lock if the process dies.
pub(super) struct LockedFile(Mutex<File>);

impl LockedFile {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = file.map_err(|source| cannot_open(path, source))?;
        check_lock(file.try_lock(), path)?;
        // A new file's name must outlast a crash too. Not every file system can sync a folder.
        let folder = path.canonicalize().ok().and_then(|path| File::open(path.parent()?).ok());
        _ = folder.map(|folder| folder.sync_all());
        Ok(Self(Mutex::new(file)))
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the file.
        _ = lock(&self.0).unlock();
    }
}

impl StoreBackend for LockedFile {
    fn size(&self) -> io::Result<u64> {
        Ok(lock(&self.0).metadata()?.len())
    }

    fn resize(&self, size: u64) -> io::Result<()> {
        lock(&self.0).set_len(size)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let mut file = lock(&self.0);
        io::Seek::seek(&mut *file, io::SeekFrom::Start(offset))?;
        file.read_exact(out)
    }

    #[cfg(unix)]
    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(&*lock(&self.0), bytes, offset)
    }

    #[cfg(not(unix))]
    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut file = lock(&self.0);
        io::Seek::seek(&mut *file, io::SeekFrom::Start(offset))?;
        io::Write::write_all(&mut *file, bytes)
    }

    fn sync(&self) -> io::Result<()> {
        lock(&self.0).sync_data()
    }
}

pub(super) struct InMemory(Mutex<Vec<u8>>);

/// The bytes of a file that no store has open. Of one that is not a store, only the first few.
pub(super) fn copy_of(path: &Path) -> Result<InMemory> {
    let file = File::open(path).map_err(|source| cannot_open(path, source))?;
    check_lock(file.try_lock_shared(), path)?;
    let (mut bytes, signature) = (Vec::new(), super::disk::SIGNATURE);
    let mut read = (&file).take(signature.len() as u64).read_to_end(&mut bytes);
    if bytes == signature {
        read = (&file).read_to_end(&mut bytes);
    }
    _ = file.unlock();
    read.map_err(|source| cannot_open(path, source))?;
    Ok(InMemory(Mutex::new(bytes)))
}

impl InMemory {
    fn with(&self, offset: u64, len: usize, work: impl FnOnce(&mut [u8])) -> io::Result<()> {
        let (mut bytes, start) = (lock(&self.0), usize::try_from(offset).ok());
        let part = start.and_then(|start| bytes.get_mut(start..)?.get_mut(..len));
        part.map(work).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }
}

impl StoreBackend for InMemory {
    fn size(&self) -> io::Result<u64> {
        Ok(lock(&self.0).len() as u64)
    }

    fn resize(&self, size: u64) -> io::Result<()> {
        let (mut bytes, size) = (lock(&self.0), usize::try_from(size).map_err(io::Error::other)?);
        let more = size.saturating_sub(bytes.len());
        bytes.try_reserve(more)?;
        bytes.resize(size, 0);
        Ok(())
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.with(offset, out.len(), |part| out.copy_from_slice(part))
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.with(offset, bytes.len(), |part| part.copy_from_slice(bytes))
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}

/// Nothing in this folder is left half changed by a panic.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn check_lock(outcome: Result<(), TryLockError>, path: &Path) -> Result<()> {
    outcome.map_err(|error| match error {
        TryLockError::WouldBlock => Error::StoreInUse { path: path.into() },
        TryLockError::Error(source) => cannot_open(path, source),
    })
}

fn cannot_open(path: &Path, source: io::Error) -> Error {
    Error::Io { action: format!("open the store `{}`", path.display()).into(), source }
}
