//! Spawning, despawning, and adding and removing a component.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Ecs, populated};
use crate::Trial;

/// The index of the standard entity that a prefab's instances copy.
pub const PREFAB_BODY: usize = 7;

/// Entities that outlive a despawning pass, to show that it harmed no others.
const BYSTANDERS: usize = 16;

/// Repeats a pass that spawns an entity per index and appends the ids. They are despawned between
/// passes, so the first pass fills new memory and later ones reuse it.
pub fn spawning<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W) -> P) -> Trial
where
    P: FnMut(&mut W, Range<usize>, &mut Vec<W::Id>) + 'static,
{
    let mut world = W::new();
    let mut pass = set_up(&mut world);
    Trial::with_prepare(
        (world, touched(n)),
        |(world, ids)| {
            ids.drain(..).for_each(|id| world.despawn(id));
            world.end_frame();
        },
        move |(world, ids)| pass(world, 0..n, ids),
        |(world, ids)| world.digest().and(ids.len() as u64),
    )
}

/// An empty list whose pages are mapped already, so that their faults are not the library's cost.
fn touched<T: Copy>(capacity: usize) -> Vec<T> {
    let mut list = Vec::with_capacity(capacity);
    black_box(list.spare_capacity_mut()).fill(MaybeUninit::zeroed());
    black_box(list)
}

/// Despawns `n` entities one call each, oldest first.
pub fn despawning<W: Ecs>(n: usize) -> Trial {
    let (world, _) = populated::<W>(BYSTANDERS);
    Trial::with_prepare(
        (world, Vec::new()),
        move |(world, ids)| {
            world.end_frame();
            world.spawn_batch(BYSTANDERS..BYSTANDERS + n, ids);
        },
        |(world, ids)| ids.drain(..).for_each(|id| world.despawn(id)),
        |(world, _)| world.digest(),
    )
}

/// Gives every entity a component that holds `1_u32`, then takes it away. `sum` totals its values.
pub fn add_remove<W: Ecs>(
    n: usize,
    add: fn(&mut W, &[W::Id]),
    remove: fn(&mut W, &[W::Id]),
    sum: fn(&mut W) -> u32,
) -> Trial {
    Trial::with_prepare(
        populated::<W>(n),
        |(world, _)| world.end_frame(),
        move |(world, ids)| {
            add(world, ids);
            remove(world, ids);
        },
        move |(world, ids)| {
            // A whole pass leaves no trace, so look halfway through one as well.
            let after_removing = sum(world);
            add(world, ids);
            let mut digest = world.digest();
            digest.add([after_removing, sum(world)].map(u64::from));
            digest
        },
    )
}
