//! Saving a world as a scene.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use sheaf_ecs::prelude::*;
use sheaf_inspector::Inspector;

use crate::client::Client;

#[derive(Component, Data, Clone)]
struct Lamp {
    watts: u32,
}

const LEVEL: &str = r#"[prefab.post]
Lamp = { watts = 5 }

# By the gate.
[entity.north]
prefab = "post"
"#;

fn open(name: &str) -> (Client, Entity, PathBuf) {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, LEVEL).unwrap();
    let mut world = World::new();
    world.register::<Lamp>().unwrap();
    let instance = world.spawn_scene(&Scene::from_path(&path).unwrap()).unwrap();
    let north = instance.get("north").unwrap();
    let export = path.with_extension("export.toml");
    let options = Inspector::builder().edit_scene(instance, &path).scene_file(export);
    (Client::with(world, options), north, path)
}

fn save(client: &mut Client, path: &Path) -> Result<String, String> {
    client.ask(json!({ "do": "save", "output": 0 }))?;
    Ok(fs::read_to_string(path).unwrap())
}

#[test]
fn an_undone_despawn_leaves_the_file_as_it_was_and_a_spawn_keeps_its_prefab() {
    let (mut client, north, path) = open("undone.toml");
    client.edit(json!({ "kind": "despawn", "entities": [north.to_string()] })).unwrap();
    client.run("undo");
    client.edit(json!({ "kind": "spawn", "prefab": "post" })).unwrap();
    client.run("undo");
    assert_eq!(save(&mut client, &path).unwrap(), LEVEL);

    client.edit(json!({ "kind": "spawn", "prefab": "post" })).unwrap();
    let text = save(&mut client, &path).unwrap();
    assert_eq!(text.strip_prefix(LEVEL).unwrap().trim(), "[entity.post]\nprefab = \"post\"");

    client.edit(json!({ "kind": "spawn", "prefab": "post" })).unwrap();
    assert_eq!(save(&mut client, &path).unwrap().matches("[entity.post").count(), 2);
    client.run("undo");
    assert_eq!(save(&mut client, &path).unwrap(), text);

    client.ask(json!({ "do": "save", "output": 1 })).unwrap();
    let mut copy = World::new();
    copy.register::<Lamp>().unwrap();
    copy.spawn_scene(&Scene::from_path(path.with_extension("export.toml")).unwrap()).unwrap();
    assert_eq!(copy.query::<&Lamp>().into_iter().map(|lamp| lamp.watts).sum::<u32>(), 10);
}

#[test]
fn the_scenes_names_label_the_tree_and_are_found_by_a_search() {
    let (mut client, north, _) = open("named.toml");
    client.edit(json!({ "kind": "spawn" })).unwrap();
    let (rows, answer) = crate::tree::rows(&mut client, json!({ "search": "ORT" }));
    assert_eq!((rows, &answer["rows"][0]["name"]), (vec![(north.to_string(), 0)], &json!("north")));
}

#[test]
fn a_file_that_changed_on_disk_is_overwritten_only_by_a_second_save() {
    let (mut client, _, path) = open("contested.toml");
    fs::write(&path, "# Theirs.").unwrap();
    assert!(save(&mut client, &path).unwrap_err().contains("another program has changed"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "# Theirs.");
    assert_eq!(save(&mut client, &path).unwrap(), LEVEL);
}

#[test]
fn a_change_between_the_spawn_and_the_inspectors_start_is_noticed() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("early.toml");
    fs::write(&path, "[entity.old]").unwrap();
    let mut world = World::new();
    let instance = world.spawn_scene(&Scene::from_path(&path).unwrap()).unwrap();
    fs::write(&path, "[entity.new]").unwrap();
    let mut client = Client::with(world, Inspector::builder().edit_scene(instance, &path));
    assert!(save(&mut client, &path).unwrap_err().contains("another program has changed"));
}

#[test]
fn an_export_does_not_put_its_schema_in_the_place_of_another_file() {
    let (mut client, _, path) = open("crowded.toml");
    let schema = path.with_extension("export.toml.schema.json");
    fs::write(&schema, "{}").unwrap();
    let export = json!({ "do": "save", "output": 1 });
    assert!(client.ask(export.clone()).unwrap_err().contains("is in the way"));
    assert_eq!(fs::read_to_string(&schema).unwrap(), "{}");
    fs::remove_file(&schema).unwrap();
    (0..2).for_each(|_| _ = client.ask(export.clone()).unwrap());
}

#[test]
fn every_edit_to_a_stand_in_is_refused() {
    let mut world = World::new();
    world.register::<Lamp>().unwrap();
    let scene = "entity.hat.parent = '@player'".parse().unwrap();
    let instance = world.spawn_scene_with_stand_ins(&scene).unwrap();
    let player = instance.stand_ins()[0].to_string();
    let both = [instance.get("hat").unwrap().to_string(), player.clone()];
    let mut client = Client::with(world, Inspector::builder().edit_scene(instance, "unused.toml"));
    for edit in [
        json!({ "kind": "add", "entities": both, "component": "Lamp" }),
        json!({ "kind": "duplicate", "entities": both }),
        json!({ "kind": "despawn", "entities": both }),
        json!({ "kind": "reparent", "entities": both, "parent": null }),
        json!({ "kind": "key", "entity": player, "key": "" }),
        json!({ "kind": "rename", "entity": player, "name": "hero" }),
    ] {
        assert!(client.edit(edit).unwrap_err().contains("`player` only stands in"));
    }
    assert_eq!(client.inspector.unsaved_edits().len(), 0);
}
