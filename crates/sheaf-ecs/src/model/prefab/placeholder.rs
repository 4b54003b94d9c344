//! Handles that stand for a part of whichever instance is being spawned.
//!
//! They have the one index that is never alive. The generation stands for a path, through a table
//! that is read only while prefabs are defined.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::entity::Entity;
use crate::storage::bundle::Bundle;
use crate::storage::component::stable_hash;

pub(super) const ROOT: Entity = Entity::new(u32::MAX, 1);

static PATHS: Mutex<BTreeMap<u32, Arc<str>>> = Mutex::new(BTreeMap::new());

pub(super) fn for_path(path: &str) -> Entity {
    if path.is_empty() {
        return ROOT;
    }
    let mut paths = PATHS.lock().unwrap_or_else(PoisonError::into_inner);
    // Starting from a hash keeps the bits independent of what else the process has defined.
    let mut generation = stable_hash(path) as u32;
    loop {
        let is_reserved =
            [0, ROOT.generation(), Entity::DANGLING.generation()].contains(&generation);
        if !is_reserved && **paths.entry(generation).or_insert_with(|| path.into()) == *path {
            return Entity::new(u32::MAX, generation);
        }
        generation = generation.wrapping_add(1);
    }
}

/// Whether any of the values may hold a placeholder.
#[inline(always)]
pub(super) fn is_in<B: Bundle>(values: &B) -> bool {
    B::__holds_entity(values, |entity| entity.index() == u32::MAX && entity != Entity::DANGLING)
}

/// The path that `entity` stands for, if it is a placeholder. The root's is empty.
pub(super) fn path_of(entity: Entity) -> Option<Arc<str>> {
    match entity {
        ROOT => Some("".into()),
        _ if entity.index() != u32::MAX => None,
        _ => {
            PATHS.lock().unwrap_or_else(PoisonError::into_inner).get(&entity.generation()).cloned()
        }
    }
}
