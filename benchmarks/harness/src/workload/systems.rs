//! Change detection, and the shape of the scheduled frame.

use super::shuffle;
use crate::{Body, Contender, Digest, Trial, Vec3, Work};

/// The scheduled frame has, for each step below this number, a system on each of the five counters
/// of [`counter_components`](crate::counter_components). It reads `Seed` and calls
/// [`bump`](crate::kernel::bump). The digest has a record per entity: its seed, then its counters.
pub const SYSTEMS_PER_COUNTER: u32 = 10;

/// A world of entities with one tracked vector each, and one reader of their changes.
pub trait Changes: 'static {
    type Id: Copy + 'static;

    fn new() -> Self;

    fn spawn(&mut self, value: Vec3) -> Self::Id;

    /// Adds one to the vector's `x`.
    fn write(&mut self, id: Self::Id);

    /// Sums [`read`](crate::kernel::read) over the vectors that changed since the last call.
    fn read_changed(&mut self) -> u64;
}

/// The contenders for finding no changes, and changes in a scattered hundredth of the rows.
pub fn changed<W: Changes>(name: &'static str) -> [Contender; 2] {
    [
        Contender::new(Work::ChangedNone, name, |n| trial::<W>(n, 0)),
        Contender::new(Work::ChangedScattered, name, |n| trial::<W>(n, n / 100)),
    ]
}

fn trial<W: Changes>(n: usize, written: usize) -> Trial {
    let mut world = W::new();
    let mut ids: Vec<_> = (0..n).map(|index| world.spawn(Body::at(index).position)).collect();
    shuffle(&mut ids);
    ids.truncate(written);
    // The first read sees every entity as changed.
    let sum = world.read_changed();
    Trial::with_prepare(
        (world, sum),
        move |(world, _)| ids.iter().for_each(|&id| world.write(id)),
        |(world, sum)| *sum = sum.wrapping_add(world.read_changed()),
        |(_, sum)| Digest::default().and(*sum),
    )
}
