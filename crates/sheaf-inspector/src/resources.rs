//! A world's resources, whether they have Rust types or were kept from a file as run-time data.

use sheaf_ecs::{Schema, World};

use crate::names::is_internal;
use crate::protocol::Result;

/// The name of each resource that the world holds, and its schema if it is `Data`. Sorted.
pub(crate) fn all(world: &World) -> Vec<(&str, Option<&Schema>)> {
    let typed = world.resource_types().map(|info| (info.name(), info.schema()));
    // A name that two types share cannot be looked up, and is listed so that its card can say so.
    let typed = typed.filter(|(name, _)| world.has_resource_named(name).unwrap_or(true));
    let kept = world.kept_resources().map(|kept| (kept.name(), Some(kept.schema())));
    let mut all: Vec<_> = typed.chain(kept).filter(|(name, _)| !is_internal(name)).collect();
    all.sort_by_key(|(name, _)| *name);
    all.dedup_by_key(|(name, _)| *name);
    all
}

pub(crate) fn schema<'w>(world: &'w World, name: &str) -> Result<Option<&'w Schema>> {
    match world.resource_named(name) {
        Ok(info) => Ok(info.schema()),
        Err(unknown) => {
            let kept = world.kept_resources().find(|kept| kept.name() == name);
            Ok(Some(kept.ok_or(unknown)?.schema()))
        }
    }
}
