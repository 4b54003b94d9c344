//! How costs grow with a world's past and its size. Bytes and allocations stand in for time.

#[path = "../common/allocations.rs"]
mod allocations;

mod empty_tables;
mod large_tables;
mod links;
mod rare_values;
mod removals;
mod resources;
#[cfg(feature = "scene")]
mod scenes;

use sheaf_ecs::prelude::*;

use allocations::{bytes_allocated_by, bytes_kept_by};

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
struct Number(u32);

/// The same numbers in every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % end
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }
}

fn numbered(count: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let ids = world.spawn_batch((0..count).map(Number)).collect();
    (world, ids)
}

#[track_caller]
fn assert_same(left: &World, right: &World) {
    assert_eq!(left.diff(right).unwrap().to_string(), "");
    assert_eq!(left.checksum().unwrap(), right.checksum().unwrap());
}
