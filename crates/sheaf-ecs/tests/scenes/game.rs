//! The types and the level that the scene tests and the fuzzer share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::time::Duration;

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;
use sheaf_ecs::scene::SceneInstance;
use sheaf_ecs::scene::SceneProblem;

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
#[component(soa)]
pub struct Mooring {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Data, Clone, Debug, Default, PartialEq)]
#[component(requires(Mooring = Mooring { x: 7.0, y: 7.0 }))]
pub struct Planking {
    #[data(range = 0..=100)]
    pub armour: u32,
    pub mass: f32,
    #[data(skip)]
    pub cache: u8,
}

/// It is not `Clone`.
#[derive(Component, Data, Debug, PartialEq)]
pub struct Cresset {
    /// How far it shines.
    #[data(range = 0.0..=500.0)]
    pub reach: f32,
    #[data(alias = "period", default = 1.5)]
    pub pulse: f32,
}

#[derive(Component, Data, Clone, Debug, PartialEq)]
pub struct Trailing {
    pub target: Entity,
}

#[derive(Component, Data, Clone)]
pub struct Piratical;

/// It is not `Data`.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Figurehead(pub u8);

#[derive(Data, Clone, Debug, Default, PartialEq)]
pub enum Duty {
    #[default]
    Idle,
    Wait(f32),
    Sail {
        to: Mooring,
        knots: u8,
    },
}

#[derive(Data, Clone, Debug, Default, PartialEq)]
pub struct Knot(pub Option<Box<Knot>>);

#[derive(Component, Data, Clone, Debug, Default, PartialEq)]
pub struct Sundries {
    pub big: u64,
    pub huge: i128,
    pub letter: char,
    pub label: Option<String>,
    pub nested: Option<Option<u8>>,
    pub wait: Duration,
    pub pair: (u8, bool),
    pub corners: [f64; 2],
    pub duties: Vec<Duty>,
    pub duty: Duty,
    pub stock: BTreeMap<String, u32>,
    pub slots: BTreeMap<u8, Mooring>,
    pub grid: BTreeMap<(u8, u8), bool>,
    pub crew: BTreeSet<Entity>,
    pub knot: Knot,
    pub extra: Option<Value>,
}

#[derive(Relation, Data, Clone, Debug, PartialEq)]
pub struct Convoys {
    #[data(default = 5.0)]
    pub gap: f32,
}

#[derive(Relation, Data, Clone)]
#[relation(acyclic)]
pub struct Hauls;

#[derive(Resource, Data, Clone, Debug, PartialEq)]
pub struct Tides {
    pub height: f32,
    pub turns: u32,
}

pub fn game() -> World {
    let mut world = World::new();
    world.register::<(Planking, Cresset, Trailing, Piratical, Figurehead, Sundries)>().unwrap();
    world.register::<(Stateless, Paused)>().unwrap();
    world.register_relation::<Convoys>().unwrap();
    world.register_relation::<Hauls>().unwrap();
    world.register_resource::<Tides>().unwrap();
    (world.define_prefab("base").with(Planking { armour: 10, mass: 950.0, cache: 3 }))
        .child("mast", Prefab::from(Trailing { target: Prefab::ROOT }).relate(Hauls, Prefab::ROOT))
        .register()
        .unwrap();
    world
}

pub const LEVEL: &str = include_str!("bay.toml");

pub fn scene(text: &str) -> Scene {
    text.parse().unwrap()
}

pub fn spawned(text: &str) -> (World, SceneInstance) {
    let mut world = game();
    let instance = world.spawn_scene(&scene(text)).unwrap();
    (world, instance)
}

pub fn named<const N: usize>(instance: &SceneInstance, names: [&str; N]) -> [Entity; N] {
    names.map(|name| instance.get(name).unwrap_or_else(|| panic!("there is no `{name}`")))
}

pub fn problems<T: std::fmt::Debug>(result: Result<T, Error>) -> Vec<SceneProblem> {
    match result {
        Err(Error::Scene(error)) => error.problems().to_vec(),
        other => panic!("expected a scene's problems, got {other:?}"),
    }
}

/// Any bytes give located errors and change nothing, or else a scene that survives a round trip.
pub fn survive(bytes: &[u8]) {
    static PARSED: LazyLock<Scene> = LazyLock::new(|| scene(LEVEL));
    let mut world = game();
    let mut level = world.spawn_scene(&PARSED).unwrap();
    let before = world.checksum().unwrap();
    let reloaded =
        Scene::from_bytes("mutant", bytes).and_then(|new| world.reload_scene(&mut level, &new));
    if let Err(error) = reloaded {
        assert!(
            matches!(error, Error::Scene(_)) && error.to_string().contains("mutant:"),
            "{error}"
        );
        assert_eq!(world.checksum().unwrap(), before);
        return;
    }
    let written = world.scene_writer().update(&mut level).unwrap();
    let mut fresh = game();
    let mut again = fresh.spawn_scene(&written).unwrap();
    assert_eq!(fresh.len(), world.len());
    assert_eq!(
        fresh.scene_writer().everything().update(&mut again).unwrap().text(),
        written.text()
    );
}
