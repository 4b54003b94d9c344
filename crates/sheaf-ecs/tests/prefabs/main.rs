//! Prefabs and cloning.

#[path = "../common/fixtures.rs"]
mod fixtures;

mod batches;
mod cloning;
mod definitions;
mod derived;
mod instances;
mod staged;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(tracked)]
struct Hull(u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(soa, tracked)]
struct Position {
    x: f32,
    y: u8,
}

#[derive(Component, Clone, Debug, PartialEq)]
#[component(sparse, tracked)]
struct Note(String);

#[derive(Component, Clone, Debug, PartialEq)]
struct Cargo(Vec<u32>);

#[derive(Component, Clone, Copy, Default)]
struct Hostile;

#[derive(Component, Clone, Copy)]
#[component(requires(Hull = Hull(1), Fuel))]
struct Engine;

/// Not `Clone`, which a requirement need not be.
#[derive(Component, Default, Debug, PartialEq)]
struct Fuel(u32);

#[derive(Component, Data, Clone, Debug, PartialEq)]
struct Aim(Entity);

#[derive(Component, Data, Clone, Debug, PartialEq)]
#[component(sparse)]
struct Wiring(Vec<(u8, Option<Entity>)>);

#[derive(Relation, Data, Clone, Debug, PartialEq)]
struct Feeds {
    via: Entity,
}

#[derive(Relation, Clone)]
#[relation(exclusive, acyclic)]
struct Follows;

/// States need not be `Clone`.
#[derive(Component)]
struct Battle;

#[derive(Component)]
struct Menu;

/// Its clones share a budget, and panic once it is spent. The `Arc` counts the live values.
#[derive(Component)]
struct Fragile(Arc<AtomicUsize>);

impl Fragile {
    fn with_budget(clones: usize) -> (Self, Arc<AtomicUsize>) {
        let budget = Arc::new(AtomicUsize::new(clones));
        (Self(budget.clone()), budget)
    }
}

impl Clone for Fragile {
    fn clone(&self) -> Self {
        self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).expect("out of clones");
        Self(self.0.clone())
    }
}

fn panics<T>(work: impl FnOnce() -> T) -> bool {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err()
}

fn hull(world: &World, entity: Entity) -> u32 {
    world.get::<Hull>(entity).unwrap().0
}

fn aim(world: &World, entity: Entity) -> Entity {
    world.get::<Aim>(entity).unwrap().0
}

fn descendants<const N: usize>(world: &World, root: Entity) -> [Entity; N] {
    world.descendants(root).collect::<Vec<_>>().try_into().unwrap()
}

/// Has `"gun"`, with a muzzle that it aims at, and `"ship"`, with two guns.
fn armoury() -> World {
    let mut world = World::new();
    let gun = world.define_prefab("gun").with((Hull(5), Aim(Prefab::part("muzzle"))));
    gun.child("muzzle", Aim(Prefab::ROOT)).register().unwrap();
    let ship = world.define_prefab("ship").with((Hull(30), Aim(Prefab::part("aft/muzzle"))));
    let aft = Prefab::new().extends("gun").with(Hull(6));
    ship.child("fore", Prefab::new().extends("gun")).child("aft", aft).register().unwrap();
    world
}

/// Checks the shape and the references of an instance of `"ship"`.
fn assert_is_ship(world: &World, ship: Entity) {
    let [fore, fore_muzzle, aft, aft_muzzle] = descendants(world, ship);
    assert!(world.children(ship).eq([fore, aft]));
    assert_eq!([fore, aft].map(|gun| hull(world, gun)), [5, 6]);
    let aims = [ship, fore, fore_muzzle, aft, aft_muzzle].map(|part| aim(world, part));
    assert_eq!(aims, [aft_muzzle, fore_muzzle, fore, aft_muzzle, aft]);
}
