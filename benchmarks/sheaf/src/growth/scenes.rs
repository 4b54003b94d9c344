//! Large scenes: their memory, editing them, and refusing those past the limits.

use std::fmt::Write;

use bench_harness::{Contender, Digest, Trial, Work};
use sheaf_ecs::prelude::*;
use sheaf_ecs::scene::{Scene, SceneInstance};

use super::in_parts;

#[derive(Component, Data, Clone)]
struct Berth {
    x: f32,
    y: f32,
}

#[derive(Component, Data, Clone)]
struct Plating {
    armour: u32,
    mass: f32,
}

#[derive(Component, Data, Clone)]
struct Route(Vec<u32>);

const PREFAB: &str = "[prefab.ship]\nPlating = { armour = 10, mass = 950.0 }\n";

pub fn contenders() -> Vec<Contender> {
    let sheaf = |work, build| Contender::new(work, "sheaf", build);
    let tenths = |work, build| Contender::new(work, "sheaf/tenths", build);
    vec![
        sheaf(Work::SceneLoad, load),
        sheaf(Work::SceneEdit, edit),
        sheaf(Work::ScenePrefabs, |n| in_parts(n, 1, small_harbour, add_prefabs)),
        tenths(Work::ScenePrefabs, |n| in_parts(n, 10, small_harbour, add_prefabs)),
        sheaf(Work::SceneUpdate, |n| in_parts(n, 1, half_empty_harbour, update)),
        tenths(Work::SceneUpdate, |n| in_parts(n, 10, half_empty_harbour, update)),
        sheaf(Work::SceneTooManyEntities, |_| refuse(too_many_entities())),
        sheaf(Work::SceneTooManyValues, |_| refuse(too_many_values())),
    ]
}

/// A scene of ships, which grows until `is_done` accepts their count and its length.
fn ships(is_done: impl Fn(usize, usize) -> bool) -> String {
    let mut text = PREFAB.to_owned();
    let mut count = 0;
    while !is_done(count, text.len()) {
        let berth = format!("Berth = {{ x = {count}.5, y = {}.25 }}", count % 1000);
        let plating = format!("Plating = {{ armour = {} }}", count % 90 + 11);
        writeln!(text, "\n[entity.ship{count}]\nprefab = \"ship\"\n{berth}\n{plating}").unwrap();
        count += 1;
    }
    text
}

type Level = (World, SceneInstance);

fn spawn(text: &str) -> Level {
    let mut world = World::new();
    let instance = world.spawn_scene(&text.parse().unwrap()).unwrap();
    (world, instance)
}

/// Parses and spawns a scene of this many bytes, and keeps the world and the instance.
fn load(bytes: usize) -> Trial {
    let text = ships(|_, length| length >= bytes);
    Trial::new(
        None,
        move |level| *level = Some(spawn(&text)),
        |level| Digest::default().and(level.as_ref().expect("a pass has run").0.len() as u64),
    )
}

/// Like [`load`], and then writes the scene with one value changed.
fn edit(bytes: usize) -> Trial {
    let text = ships(|_, length| length >= bytes);
    Trial::new(
        0,
        move |length| {
            let (mut world, mut instance) = spawn(&text);
            world.get_mut::<Plating>(instance.get("ship0").unwrap()).unwrap().mass = 900.0;
            *length = world.scene_writer().update(&mut instance).unwrap().text().len();
        },
        |length| Digest::default().and(*length as u64),
    )
}

fn harbour(n: usize) -> Level {
    spawn(&ships(|count, _| count == n))
}

fn small_harbour(n: usize) -> Level {
    harbour(n / 100)
}

fn add_prefabs((world, instance): &mut Level, n: usize) -> usize {
    for _ in 0..n {
        world.spawn_prefab_in(instance, "ship").unwrap();
    }
    world.len()
}

fn half_empty_harbour(n: usize) -> Level {
    let (mut world, instance) = harbour(n);
    for ship in (0..n).step_by(2) {
        world.despawn(instance.get(&format!("ship{ship}")).unwrap()).unwrap();
    }
    (world, instance)
}

fn update((world, instance): &mut Level, _: usize) -> usize {
    world.scene_writer().update(instance).unwrap().text().matches("[entity.").count()
}

/// One more than a scene may have.
fn too_many_entities() -> String {
    (0..=1 << 20).map(|number| format!("[entity.e{number}]\n")).collect()
}

/// 17 million numbers once the prefab is expanded, where a scene may have 2^24.
fn too_many_values() -> String {
    let prefab = format!("[prefab.tour]\nRoute = {:?}\n", [7; 1000]);
    let entities = (0..17_000).map(|number| format!("[entity.e{number}]\nprefab = \"tour\"\n"));
    prefab + &entities.collect::<String>()
}

fn refuse(text: String) -> Trial {
    Trial::new(
        World::new(),
        move |world| {
            let spawned = text.parse::<Scene>().and_then(|scene| world.spawn_scene(&scene));
            assert!(spawned.is_err(), "the scene is past the limits");
        },
        |world| Digest::default().and(world.len() as u64),
    )
}
