//! Loops over every entity. Each pass is given the time step.

use super::{Ecs, half, populated, shuffle};
use crate::kernel::time_step;
use crate::{Digest, Trial};

/// Repeats a pass on any state.
pub fn stepping<S: 'static>(
    state: S,
    mut pass: impl FnMut(&mut S, f32) + 'static,
    digest: impl FnMut(&mut S) -> Digest + 'static,
) -> Trial {
    Trial::new(state, move |state| pass(state, time_step()), digest)
}

/// Repeats a pass over `n` entities in one table. `set_up` can cache a query for the pass it returns.
pub fn looping<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W) -> P) -> Trial
where
    P: FnMut(&mut W, f32) + 'static,
{
    arranged(n, |_, _| {}, set_up)
}

/// Like [`looping`], with the entities dealt out over 256 tables.
pub fn fragmented<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W) -> P) -> Trial
where
    P: FnMut(&mut W, f32) + 'static,
{
    arranged(n, |world, ids| deal(world, ids, 256), set_up)
}

/// Like [`looping`], with the entities dealt out at random over 65,536 tables.
pub fn shattered<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W) -> P) -> Trial
where
    P: FnMut(&mut W, f32) + 'static,
{
    let arrange = |world: &mut W, ids: &mut [W::Id]| {
        shuffle(ids);
        deal(world, ids, 65_536);
    };
    arranged(n, arrange, set_up)
}

/// Like [`looping`], after `give` has added a component to a random half of the entities.
pub fn half_marked<W: Ecs, P>(
    n: usize,
    give: fn(&mut W, &[W::Id]),
    set_up: impl FnOnce(&mut W) -> P,
) -> Trial
where
    P: FnMut(&mut W, f32) + 'static,
{
    let arrange = |world: &mut W, ids: &mut [W::Id]| {
        shuffle(ids);
        give(world, half(ids));
    };
    arranged(n, arrange, set_up)
}

fn arranged<W: Ecs, P>(
    n: usize,
    arrange: impl FnOnce(&mut W, &mut [W::Id]),
    set_up: impl FnOnce(&mut W) -> P,
) -> Trial
where
    P: FnMut(&mut W, f32) + 'static,
{
    let (mut world, mut ids) = populated::<W>(n);
    arrange(&mut world, &mut ids);
    let pass = set_up(&mut world);
    stepping(world, pass, W::digest)
}

fn deal<W: Ecs>(world: &mut W, ids: &[W::Id], tables: usize) {
    for (index, &id) in ids.iter().enumerate() {
        world.tag(id, index % tables);
    }
}
