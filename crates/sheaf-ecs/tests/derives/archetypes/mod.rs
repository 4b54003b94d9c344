//! Declared archetypes, and the fleet that these tests share.

#![deny(warnings)]

mod accessors;
mod declaring;
mod ids;
mod membership;

use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(soa)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
struct Hull(i32);

#[derive(Component, Clone, Debug, PartialEq)]
struct Cargo(String);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(sparse)]
struct Pump(u32);

#[derive(Component)]
struct Docked;

#[archetype]
#[derive(Clone, Debug, PartialEq)]
struct Vessel {
    position: Position,
    hull: Hull,
}

#[archetype(extends(Vessel))]
#[derive(Clone, Debug, PartialEq)]
struct Freighter {
    cargo: Cargo,
}

#[archetype(extends(Freighter))]
struct Tanker {
    pump: Pump,
}

/// Has the same components as its parent.
#[archetype(extends(Vessel))]
struct Yacht;

const HARBOUR: Position = Position { x: 1.0, y: 2.0 };

fn vessel() -> Vessel {
    Vessel { position: HARBOUR, hull: Hull(10) }
}

fn freighter() -> Freighter {
    Freighter { position: HARBOUR, hull: Hull(20), cargo: Cargo("tea".into()) }
}

fn tanker() -> Tanker {
    Tanker::new(HARBOUR, Hull(30), Cargo("oil".into()), Pump(4))
}

/// The components of a freighter, without the archetype.
fn lookalike() -> impl Bundle {
    (HARBOUR, Hull(99), Cargo("junk".into()))
}

fn message<T>(result: sheaf_ecs::Result<T>) -> String {
    result.err().expect("the call should fail").to_string()
}
