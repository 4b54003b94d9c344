//! Snapshots, restores, forks, and what is built on them.

#[path = "../common/allocations.rs"]
mod allocations;
#[path = "../common/fixtures.rs"]
mod fixtures;

mod cost;
mod effects;
mod forks;
mod presentation;
mod replay;
mod robustness;
mod state;
mod unsaved;

use sheaf_ecs::prelude::*;

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
#[component(tracked)]
struct Armour(u32);

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
#[component(soa)]
struct Place {
    x: f64,
    deck: u8,
}

#[derive(Component, Data, Clone, Debug, Default, PartialEq)]
struct Title(String);

#[derive(Component, Data, Clone, Debug, Default, PartialEq)]
#[component(sparse, tracked)]
struct Alight(u32);

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
struct Harbour;

#[derive(Resource, Data, Clone, Debug, Default, PartialEq)]
struct Score(u64);

#[derive(Relation, Data, Clone, Debug, PartialEq)]
struct Trades(String);

/// Enough ships to fill several pages of every column.
fn fleet() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let ship = |n: u32| (Armour(n), Place { x: n.into(), deck: n as u8 }, Title(n.to_string()));
    let ships = world.spawn_batch((0..5000).map(ship)).collect();
    (world, ships)
}

#[track_caller]
fn assert_same(left: &World, right: &World) {
    assert_eq!(left.diff(right).unwrap().first(), None);
    assert_eq!(left.checksum().unwrap(), right.checksum().unwrap());
}
