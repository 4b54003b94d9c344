//! Keys and value indexes.

mod keys;
mod lookups;
mod systems;
mod writes;

use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy)]
struct Team(u32);

fn list(entities: impl IntoIterator<Item = Entity>) -> Vec<Entity> {
    entities.into_iter().collect()
}
