//! Spawns `examples/scenes/level.toml`. With `--schema`, prints the types for editors and `sheaf`.

use std::collections::BTreeMap;

use sheaf_ecs::prelude::*;

/// Where it is, in kilometres from the harbour.
#[derive(Component, Data, Clone, Copy, Default)]
struct Position {
    x: f32,
    y: f32,
}

/// What keeps the water out.
#[derive(Component, Data, Clone)]
#[component(requires(Position))]
struct Hull {
    #[data(range = 0..=100)]
    armour: u32,
    /// In tonnes.
    mass: f32,
}

/// A light that ships steer by.
#[derive(Component, Data, Clone)]
struct Beacon {
    /// How far the signal carries, in kilometres.
    #[data(range = 0.0..=500.0)]
    reach: f32,
    #[data(alias = "period", default = 1.5)]
    pulse_seconds: f32,
}

/// A gun.
#[derive(Component, Data, Clone)]
struct Turret {
    damage: u16,
    /// The ship that carries it.
    mount: Entity,
}

/// What is in the hold.
#[derive(Component, Data, Clone)]
struct Cargo {
    /// Crates, by their contents.
    manifest: BTreeMap<String, u32>,
}

/// Steers towards another entity.
#[derive(Component, Data, Clone)]
struct Follow {
    target: Entity,
}

/// Attacks on sight.
#[derive(Component, Data, Clone)]
struct Hostile;

/// Keeps station near another ship.
#[derive(Relation, Data, Clone)]
struct Escorts {
    /// In kilometres.
    #[data(default = 5.0)]
    distance: f32,
}

/// The same all over the map.
#[derive(Resource, Data, Clone)]
struct Weather {
    /// In knots.
    #[data(range = 0.0..=80.0)]
    wind: f32,
    sky: Sky,
}

#[derive(Data, Clone)]
enum Sky {
    Clear,
    Overcast,
    Storm,
}

fn game() -> sheaf_ecs::Result<World> {
    let mut world = World::new();
    world.register_all()?;
    world.define_prefab("fleet/base").with(Hull { armour: 10, mass: 950.0 }).register()?;
    Ok(world)
}

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/scenes");

fn main() -> sheaf_ecs::Result<()> {
    let mut world = game()?;
    if std::env::args().any(|argument| argument == "--schema") {
        print!("{}", world.to_json_schema()?);
        return Ok(());
    }
    let level = world.spawn_scene(&Scene::from_path(format!("{FOLDER}/level.toml"))?)?;
    for (name, entity) in level.entities() {
        if let Ok((hull, at)) = world.get::<(Hull, Position)>(entity) {
            println!("{name}: armour {}, at ({}, {})", hull.armour, at.x, at.y);
        }
    }
    Ok(())
}

#[test]
fn the_shipped_schema_is_that_of_these_types() {
    let shipped = std::fs::read_to_string(format!("{FOLDER}/game.schema.json")).unwrap();
    let advice = "write it again with `cargo run --example scene --features scene -- --schema`";
    assert!(game().unwrap().to_json_schema().unwrap().lines().eq(shipped.lines()), "{advice}");
}
