//! Worlds built to be weighed. A pass builds one and keeps nothing else.

use super::{Ecs, populated};
use crate::{Body, Trial};

/// The size of a standard entity's components.
pub const COMPONENT_BYTES: usize = size_of::<Body>();

/// `n` entities in one table, shrunk.
pub fn memory<W: Ecs>(n: usize) -> Trial {
    weighed(move || populated::<W>(n).0)
}

/// `n` tables of one entity each, shrunk.
pub fn memory_tables<W: Ecs>(n: usize) -> Trial {
    weighed(move || {
        let (mut world, mut ids) = (W::new(), Vec::new());
        // Downwards, so that the tables an entity passes through are still empty and never grow.
        for index in (0..n).rev() {
            world.spawn_batch(index..index + 1, &mut ids);
            ids.drain(..).for_each(|id| world.tag(id, index));
        }
        world
    })
}

fn weighed<W: Ecs>(build: impl Fn() -> W + 'static) -> Trial {
    Trial::with_prepare(
        None,
        |world| *world = None,
        move |world| world.insert(build()).shrink(),
        |world| world.as_mut().expect("a pass has run").digest(),
    )
}
