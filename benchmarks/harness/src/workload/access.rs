//! Reads and writes by id, in random order.

use std::hint::black_box;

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

/// Like [`writes`], for a pass that resolves a query ahead of its loop over the ids.
pub fn writes_through<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W) -> P) -> Trial
where
    P: FnMut(&mut W, &[W::Id]) + 'static,
{
    let (mut world, mut ids) = populated::<W>(n);
    shuffle(&mut ids);
    let mut pass = set_up(&mut world);
    Trial::new(world, move |world| pass(world, &ids), W::digest)
}

/// Asks a small question `n` times, and sums the answers. The world has 64 tables, and `give` has
/// added a component to `marked` entities of one of them.
pub fn asking<W: Ecs, P>(
    n: usize,
    marked: usize,
    give: fn(&mut W, &[W::Id]),
    set_up: impl FnOnce(&mut W) -> P,
) -> Trial
where
    P: FnMut(&mut W) -> u64 + 'static,
{
    let (mut world, ids) = populated::<W>(1024);
    let (chosen, others) = ids.split_at(marked);
    for (index, &id) in others.iter().enumerate() {
        world.tag(id, index % 64);
    }
    give(&mut world, chosen);
    let mut ask = set_up(&mut world);
    Trial::new(
        (world, 0_u64),
        move |(world, sum)| {
            for _ in 0..n {
                // The compiler must not keep one answer for the next call.
                *sum = sum.wrapping_add(ask(black_box(world)));
            }
        },
        |(world, sum)| world.digest().and(*sum),
    )
}

/// How many entities the small query matches.
pub const FEW: usize = 8;

/// The links of a tree in which each node has four children, as pairs of a child and its parent.
/// The first id is the root.
pub fn tree<Id: Copy>(ids: &[Id]) -> impl Iterator<Item = (Id, Id)> {
    (1..ids.len()).map(|index| (ids[index], ids[(index - 1) / 4]))
}

/// Gives each leaf of [`tree`] a parent that differs from that of the turn before.
pub fn adoptions<Id: Copy>(ids: &[Id], turn: usize) -> impl Iterator<Item = (Id, Id)> {
    let (parents, leaves) = ids.split_at(ids.len() / 4 + 1);
    let parents = parents.iter().cycle().skip(turn % parents.len());
    leaves.iter().copied().zip(parents.copied())
}

/// How many ids of a [`fleet`] have children.
pub const OFFICERS: usize = 1 + 8 + 64;

/// The links of a tree in which every id after the [`OFFICERS`] has three ancestors, as pairs of a
/// child and its parent.
pub fn fleet<Id: Copy>(ids: &[Id]) -> impl Iterator<Item = (Id, Id)> {
    let parent = |index| if index < OFFICERS { (index - 1) / 8 } else { 9 + index % 64 };
    (1..ids.len()).map(move |index| (ids[index], ids[parent(index)]))
}

/// Pairs each entity with the one that it follows.
pub fn pursuits<Id: Copy>(ids: &[Id]) -> impl Iterator<Item = (Id, Id)> {
    ids.iter().copied().zip(ids.iter().rev().copied())
}
