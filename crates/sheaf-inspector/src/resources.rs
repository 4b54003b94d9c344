//! A world's resources, whether they have Rust types or are run-time data.

use sheaf_ecs::{Schema, World};

use crate::names::is_internal;
use crate::protocol::Result;

/// The name of each resource that the world holds, and its schema if it is `Data`. Sorted.
pub(crate) fn all(world: &World) -> Vec<(&str, Option<&Schema>)> {
    let known = world.resource_types().map(|info| (info.name(), info.schema()));
    // A name that two types share cannot be looked up, and is listed so that its card can say so.
    let held = known.filter(|(name, _)| world.has_resource_named(name).unwrap_or(true));
    let mut all: Vec<_> = held.filter(|(name, _)| !is_internal(name)).collect();
    all.dedup_by_key(|(name, _)| *name);
    all
}

pub(crate) fn schema<'w>(world: &'w World, name: &str) -> Result<Option<&'w Schema>> {
    Ok(world.resource_named(name)?.schema())
}
