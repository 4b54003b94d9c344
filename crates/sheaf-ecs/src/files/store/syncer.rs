//! Sharing the disk with the thread that syncs grouped commits.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::{Disk, Durability};
use crate::base::error::{Error, Result};

pub(super) struct Syncer {
    shared: Arc<SharedDisk>,
    /// The thread that syncs. Only grouped durability has one.
    thread: Option<JoinHandle<()>>,
}

struct SharedDisk {
    disk: Mutex<Disk>,
    wake: Condvar,
    /// Written and read only under the lock.
    closing: AtomicBool,
}

/// How long a commit waits for its sync to begin. The rest of the interval is the disk's.
pub(super) fn delay(interval: Duration) -> Duration {
    interval / 2
}

impl Syncer {
    pub(super) fn start(disk: Disk, durability: Durability) -> Result<Self> {
        let disk = Mutex::new(disk);
        let wake = Condvar::new();
        let closing = AtomicBool::new(false);
        let shared = Arc::new(SharedDisk { disk, wake, closing });
        let Durability::Grouped(interval) = durability else {
            return Ok(Self { shared, thread: None });
        };
        let builder = thread::Builder::new().name("sheaf-store".into());
        let own = shared.clone();
        match builder.spawn(move || own.run(delay(interval))) {
            Ok(thread) => Ok(Self { shared, thread: Some(thread) }),
            Err(source) => Err(Error::Io { action: "start the store's thread".into(), source }),
        }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Disk> {
        lock(&self.shared.disk)
    }

    /// Tells the thread that a commit waits to be synced.
    pub(super) fn wake(&self) {
        self.shared.wake.notify_one();
    }
}

impl SharedDisk {
    fn run(&self, delay: Duration) {
        let mut disk = lock(&self.disk);
        while !self.closing.load(Relaxed) {
            match disk.unsynced_for().map(|waited| delay.saturating_sub(waited)) {
                Some(Duration::ZERO) => disk.unreported = disk.sync().err(),
                Some(left) => {
                    let woken = self.wake.wait_timeout(disk, left);
                    disk = woken.unwrap_or_else(PoisonError::into_inner).0;
                }
                None => disk = self.wake.wait(disk).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }
}

impl Drop for Syncer {
    fn drop(&mut self) {
        let Some(thread) = self.thread.take() else { return };
        let disk = self.lock();
        self.shared.closing.store(true, Relaxed);
        drop(disk);
        self.wake();
        _ = thread.join();
    }
}

/// A panic leaves the disk marked as not sound, so a poisoned lock is safe to take.
fn lock(disk: &Mutex<Disk>) -> MutexGuard<'_, Disk> {
    disk.lock().unwrap_or_else(PoisonError::into_inner)
}
