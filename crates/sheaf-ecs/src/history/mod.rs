//! Going back in time: snapshots, and what is built on them.

pub mod checksum;
mod snapshot;
pub(crate) mod transaction;
mod verbs;

pub(crate) use snapshot::Timeline;
pub use snapshot::{Snapshot, SnapshotRing, SyncTest};
