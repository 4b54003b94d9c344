//! A global allocator that can count. Until counting starts, it adds one load and one branch.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};

static COUNTING: AtomicBool = AtomicBool::new(false);
static BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

/// Counts from now until the process ends. Timed cases never call this.
pub fn start_counting() {
    COUNTING.store(true, Relaxed);
}

#[inline]
pub fn is_counting() -> bool {
    COUNTING.load(Relaxed)
}

/// Bytes requested less bytes freed since counting started.
pub fn bytes() -> isize {
    BYTES.load(Relaxed)
}

/// The most that [`bytes`] has been since the last call of this function.
pub fn take_peak() -> isize {
    PEAK.swap(bytes(), Relaxed)
}

/// Allocations and reallocations since counting started.
pub fn allocations() -> usize {
    ALLOCATIONS.load(Relaxed)
}

/// Notes that a block went from `old` to `new` bytes. Zero stands for no block.
#[inline]
pub fn record(old: usize, new: usize) {
    if is_counting() {
        let growth = new as isize - old as isize;
        PEAK.fetch_max(BYTES.fetch_add(growth, Relaxed) + growth, Relaxed);
        ALLOCATIONS.fetch_add(usize::from(new > 0), Relaxed);
    }
}

/// The system's allocator, reporting to [`record`].
pub struct CountingAllocator;

// SAFETY: every method passes its arguments to `System` and returns its result unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(0, layout.size());
        // SAFETY: the caller upholds the same contract.
        unsafe { System.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(0, layout.size());
        // SAFETY: the caller upholds the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        record(layout.size(), size);
        // SAFETY: the caller upholds the same contract, and `block` came from `System`.
        unsafe { System.realloc(block, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        record(layout.size(), 0);
        // SAFETY: the caller upholds the same contract, and `block` came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}
