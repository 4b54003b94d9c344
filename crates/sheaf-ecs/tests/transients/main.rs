//! Transient entities, which are outside the state.

#[path = "../common/fixtures.rs"]
mod fixtures;

mod commands;
#[cfg(feature = "save")]
mod jumps;
mod links;
mod verbs;

use std::time::Duration;

use sheaf_ecs::prelude::*;

const FRAME: Duration = Duration::from_millis(16);

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
#[component(tracked)]
struct Hull(u32);

/// It is neither `Clone` nor `Data`, which a transient entity need not mind.
#[derive(Component, Debug, PartialEq)]
struct Glow(u32);

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
#[component(sparse, tracked)]
struct Burning(u32);

#[derive(Component, Default)]
#[component(transient)]
struct Texture;

#[derive(Component, Clone, Default)]
#[component(requires(Transient))]
struct Spark;

#[derive(Component, Data, Clone)]
struct Level;

#[derive(Component, Data, Clone)]
struct Menu;

#[derive(Relation, Data, Clone, Debug, PartialEq)]
struct Follows(u32);

/// Runs `system` once as the simulation's.
fn simulate(world: &mut World, system: Systems) -> sheaf_ecs::Result<()> {
    Schedule::new().add(Phase::FixedUpdate, system).step(world)
}

/// Runs `system` once as a presentation's.
fn present(world: &mut World, system: Systems) -> sheaf_ecs::Result<()> {
    Schedule::presentation().add(Phase::Update, system).run(world, FRAME)
}
