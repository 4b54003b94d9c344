//! Loops over every entity.

use super::{Ecs, populated};
use crate::Trial;

const FRAGMENTS: usize = 256;

/// Repeats a pass over `n` entities in one table. `set_up` can cache a query for the pass it returns.
pub fn looping<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W) -> P) -> Trial
where
    P: FnMut(&mut W) + 'static,
{
    let (mut world, _) = populated::<W>(n);
    let pass = set_up(&mut world);
    Trial::new(world, pass, W::digest)
}

/// Like [`looping`], with the entities dealt out over 256 tables.
pub fn fragmented<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W) -> P) -> Trial
where
    P: FnMut(&mut W) + 'static,
{
    let (mut world, ids) = populated::<W>(n);
    for (index, id) in ids.into_iter().enumerate() {
        world.tag(id, index % FRAGMENTS);
    }
    let pass = set_up(&mut world);
    Trial::new(world, pass, W::digest)
}
