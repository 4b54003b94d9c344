//! The snapshots of the latest frames.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::Snapshot;
use crate::base::error::{Error, Result};
use crate::world::World;

/// The snapshots of the latest frames, by frame number. Once warm, it allocates nothing.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// let (mut world, mut ring) = (World::new(), SnapshotRing::new(8));
/// for frame in 0..20 {
///     ring.record(&mut world, frame)?;
///     world.spawn(());
/// }
/// assert_eq!(ring.frames(), Some(12..=19));
/// ring.restore(&mut world, 15)?;
/// assert_eq!(world.len(), 15);
/// # Ok::<(), sheaf_ecs::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SnapshotRing {
    /// Each snapshot with its frame, oldest first.
    frames: VecDeque<(u64, Snapshot)>,
    /// The snapshots of frames that a restore has undone. One is dropped before each new snapshot,
    /// which reuses its memory.
    abandoned: Vec<Snapshot>,
    capacity: usize,
}

impl SnapshotRing {
    /// A ring for this many frames.
    ///
    /// # Panics
    /// If `capacity` is zero.
    pub fn new(capacity: usize) -> Self {
        assert!(capacity > 0, "a ring of snapshots needs room for at least one");
        Self { frames: VecDeque::new(), abandoned: Vec::new(), capacity }
    }

    /// Takes a snapshot as that of `frame`. Those of this frame and later ones are forgotten, and
    /// so is the oldest if the ring is full. Fails as [`World::snapshot`] does.
    pub fn record(&mut self, world: &mut World, frame: u64) -> Result<()> {
        let snapshot = world.snapshot()?;
        let later = self.frames.partition_point(|(recorded, _)| *recorded < frame)..;
        self.abandoned.extend(self.frames.drain(later).rev().map(|(_, snapshot)| snapshot));
        let oldest = (self.frames.len() == self.capacity).then(|| self.frames.pop_front());
        self.frames.push_back((frame, snapshot));
        drop((oldest, self.abandoned.pop()));
        Ok(())
    }

    /// Restores the snapshot of `frame`. Later ones stay until a frame is recorded in their place.
    ///
    /// Fails if the ring does not have that frame, or as [`World::restore`] does.
    pub fn restore(&self, world: &mut World, frame: u64) -> Result<()> {
        world.restore(
            self.get(frame).ok_or_else(|| Error::NoSuchFrame { frame, held: self.frames() })?,
        )
    }

    /// Restores the latest snapshot and forgets it, so that each call goes further back. Returns
    /// its frame, or `None` if the ring is empty. Fails as [`World::restore`] does.
    ///
    /// Unlike after a rollback, a presentation hears the events of the frames that are played again.
    pub fn rewind(&mut self, world: &mut World) -> Result<Option<u64>> {
        let Some(&(frame, ref snapshot)) = self.frames.back() else { return Ok(None) };
        world.restore(snapshot)?;
        world.forget_undone_events();
        self.abandoned.extend(self.frames.pop_back().map(|(_, snapshot)| snapshot));
        Ok(Some(frame))
    }

    /// The snapshot of `frame`, if the ring has it.
    pub fn get(&self, frame: u64) -> Option<&Snapshot> {
        let position = self.frames.binary_search_by_key(&frame, |(recorded, _)| *recorded).ok()?;
        Some(&self.frames[position].1)
    }

    /// The range from the ring's oldest frame to its latest, unless it is empty.
    pub fn frames(&self) -> Option<RangeInclusive<u64>> {
        Some(self.frames.front()?.0..=self.frames.back()?.0)
    }

    /// Forgets every frame.
    pub fn clear(&mut self) {
        self.frames.clear();
        self.abandoned.clear();
    }
}
