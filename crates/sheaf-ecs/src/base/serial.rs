//! Numbers that tell things apart within one process.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A number that is not 0, and that is greater than any that was given out before.
///
/// It differs from one run to the next, so it must never reach a world's state.
pub(crate) fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}
