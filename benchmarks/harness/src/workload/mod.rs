//! The workloads. Each fixes the set-up, the order and the digest; a contender supplies only the
//! calls that are measured.

mod access;
mod cold_build;
mod frame;
mod hierarchy;
mod history;
mod loops;
mod memory;
mod saves;
mod structure;
mod systems;

use std::ops::Range;

pub use access::{lookups, lookups_with, writes, writes_with};
pub use cold_build::cold_build;
pub use frame::{Game, HEALTH, Script, index_of, orbits, whole_frame};
pub use hierarchy::{Hierarchy, hierarchy};
pub use history::{FRAMES, History, rollback, unwritten_history, written_history};
pub use loops::{fragmented, looping};
pub use memory::{COMPONENT_BYTES, memory, memory_tables};
pub use saves::{load, save};
pub use structure::{PREFAB_BODY, add_remove, despawning, spawning};
pub use systems::{Changes, SYSTEMS_PER_COUNTER, changed};

use crate::Digest;

/// A world of standard entities, as the workloads need it.
pub trait Ecs: 'static {
    type Id: Copy + 'static;

    fn new() -> Self;

    /// Spawns the standard entities with these indexes in one call, and appends their ids.
    fn spawn_batch(&mut self, indexes: Range<usize>, ids: &mut Vec<Self::Id>);

    fn despawn(&mut self, id: Self::Id);

    /// Adds one tag for each bit that is set; see [`for_each_tag`](crate::for_each_tag).
    fn tag(&mut self, id: Self::Id, bits: usize);

    /// Gives spare memory back, if the library can.
    fn shrink(&mut self) {}

    /// Does the upkeep that a game would between frames. Not measured.
    fn end_frame(&mut self) {}

    /// Digests every standard entity.
    fn digest(&mut self) -> Digest;
}

fn populated<W: Ecs>(n: usize) -> (W, Vec<W::Id>) {
    let (mut world, mut ids) = (W::new(), Vec::with_capacity(n));
    world.spawn_batch(0..n, &mut ids);
    (world, ids)
}

/// Shuffles slices of one length in the same way, whatever they hold.
fn shuffle<T>(items: &mut [T]) {
    fastrand::Rng::with_seed(1).shuffle(items);
}
