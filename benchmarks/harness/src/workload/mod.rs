//! The workloads. Each fixes the set-up, the order and the digest; a contender supplies only the
//! calls that are measured.

mod access;
mod cold_build;
mod first_run;
mod frame;
mod hierarchy;
mod history;
mod joins;
mod loops;
mod memory;
pub mod neighbours;
mod saves;
mod stack;
mod structure;
mod systems;

use std::ops::Range;

pub use access::{
    FEW, OFFICERS, adoptions, asking, fleet, lookups, lookups_with, pursuits, tree, writes,
    writes_through, writes_with,
};
pub use cold_build::cold_build;
pub use first_run::first_run;
pub use frame::{Game, HEALTH, Script, index_of, orbits, whole_frame};
pub use hierarchy::{Hierarchy, hierarchy};
pub use history::{FRAMES, History, rollback, unwritten_history, written_history};
pub use joins::{Harbours, Loading, Pass, Scoring, Teams, ancestor_joins, joins, text_join};
pub use loops::{fragmented, half_marked, looping, shattered, stepping};
pub use memory::{COMPONENT_BYTES, memory, memory_tables};
pub use saves::{load, round_trip, save};
pub use stack::{LARGE, stack_use};
pub use structure::{
    PREFAB_BODY, add_remove, clearing, despawning, despawning_at_random, despawning_by,
    filling_worlds, labelling, longest_spawn, spawning, spawning_and_counting,
};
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

/// The first half of a list. Of shuffled ids, that is a random half.
pub fn half<T>(items: &[T]) -> &[T] {
    &items[..items.len() / 2]
}

/// Shuffles slices of one length in the same way, whatever they hold.
fn shuffle<T>(items: &mut [T]) {
    fastrand::Rng::with_seed(1).shuffle(items);
}
