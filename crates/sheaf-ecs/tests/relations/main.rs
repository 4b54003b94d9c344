//! Relations: links, hierarchies, cascades and queries over them.

mod cascades;
mod everyday;
mod hierarchy;
mod joins;
mod links;
mod observers;
mod pairs;
mod presented;
mod propagation;
mod queries;
mod staging;

use sheaf_ecs::prelude::*;

#[derive(Relation, Clone, Debug, PartialEq)]
struct Escorts(u32);

#[derive(Relation, Debug, PartialEq)]
#[relation(exclusive)]
struct Aims(String);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Number(u32);

#[derive(Component)]
struct Marked;

fn world_of<const N: usize>() -> (World, [Entity; N]) {
    let mut world = World::new();
    let entities = std::array::from_fn(|n| world.spawn(Number(n as u32)));
    (world, entities)
}

fn list(entities: impl IntoIterator<Item = Entity>) -> Vec<Entity> {
    entities.into_iter().collect()
}

/// An id whose index is far beyond any array.
fn far(offset: u64) -> Entity {
    Entity::from_bits(1 << 32 | (4_000_000_000 + offset)).unwrap()
}
