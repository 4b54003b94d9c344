//! A counter for an observer to bump.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Counts calls on one thread. It can be a `static`, and takes no locked instruction.
#[derive(Default)]
pub struct Tally(AtomicU64);

impl Tally {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    #[inline(always)]
    pub fn bump(&self) {
        self.0.store(self.0.load(Relaxed) + 1, Relaxed);
    }

    /// Returns the count, and starts again from zero.
    pub fn take(&self) -> u64 {
        self.0.swap(0, Relaxed)
    }
}
