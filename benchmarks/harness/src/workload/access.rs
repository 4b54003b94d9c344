//! Reads and writes by id, in random order.

use super::{Ecs, populated, shuffle};
use crate::Trial;

/// Looks every entity up with `get`, and sums what it returns.
pub fn lookups<W: Ecs>(n: usize, get: impl Fn(&mut W, W::Id) -> u64 + 'static) -> Trial {
    lookups_with(n, |_, _| {
        move |world: &mut W, ids: &[W::Id]| ids.iter().map(|&id| get(world, id)).sum()
    })
}

/// Like [`lookups`], for a pass that resolves something ahead of its loop. The pass returns the sum.
pub fn lookups_with<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W, &[W::Id]) -> P) -> Trial
where
    P: FnMut(&mut W, &[W::Id]) -> u64 + 'static,
{
    let (mut world, mut ids) = populated::<W>(n);
    shuffle(&mut ids);
    let mut pass = set_up(&mut world, &ids);
    Trial::new(
        (world, 0_u64),
        move |(world, sum)| *sum = sum.wrapping_add(pass(world, &ids)),
        |(world, sum)| world.digest().and(*sum),
    )
}

/// Calls `write`, which adds one to the position's `x`, on every entity.
pub fn writes<W: Ecs>(n: usize, write: impl Fn(&mut W, W::Id) + 'static) -> Trial {
    writes_with(n, |_| write)
}

/// Like [`writes`], for a `write` that resolves something ahead.
pub fn writes_with<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W) -> P) -> Trial
where
    P: FnMut(&mut W, W::Id) + 'static,
{
    let (mut world, mut ids) = populated::<W>(n);
    shuffle(&mut ids);
    let mut write = set_up(&mut world);
    let pass = move |world: &mut W| ids.iter().for_each(|&id| write(world, id));
    Trial::new(world, pass, W::digest)
}
