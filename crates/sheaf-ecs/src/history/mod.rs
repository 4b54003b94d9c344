//! Going back in time: snapshots, and what is built on them.

mod snapshot;

pub(crate) use snapshot::Timeline;
pub use snapshot::{Snapshot, SnapshotRing, SyncTest};
