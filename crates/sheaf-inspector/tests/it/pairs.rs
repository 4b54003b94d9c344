//! The inspector beside the library's other features.

use std::time::Duration;

use serde_json::{Value as Json, json};
use sheaf_ecs::prelude::*;

use crate::client::Client;

#[derive(Component, Data, Clone, Debug, PartialEq)]
struct Place {
    x: f32,
    y: f32,
}

#[derive(Component, Data, Clone)]
struct Fuse {
    timer: Timer,
}

#[derive(Resource, Data, Clone)]
struct Grass {
    heights: CellValues<u8>,
}

fn field(of: Json, path: &[&str], action: Json) -> Json {
    let step = |step: &&str| match step.parse::<usize>() {
        Ok(index) => json!({ "item": index }),
        Err(_) => json!({ "field": step }),
    };
    let steps = Vec::from_iter(path.iter().map(step));
    json!({ "kind": "field", "of": of, "steps": steps, "action": action })
}

pub fn set_component(entity: Entity, name: &str, path: &[&str], text: &str) -> Json {
    let of = json!({ "kind": "component", "name": name, "entities": [entity.to_string()] });
    field(of, path, json!({ "set": text }))
}

fn resource(name: &str) -> Json {
    json!({ "kind": "resource", "name": name })
}

pub fn verb(kind: &str, entity: Entity) -> Json {
    json!({ "kind": kind, "entities": [entity.to_string()] })
}

#[test]
fn spatial_indexes_and_grids_follow_edits_undo_and_the_timeline() {
    let mut world = World::new();
    world.add_spatial_index(|at: &Place| [at.x, at.y]).unwrap();
    world.define_grid([9, 9], |at: &Place| [at.x as i32, at.y as i32]).register().unwrap();
    let ship = world.spawn(Place { x: 1.0, y: 1.0 });
    let mut client = Client::new(world);
    let assert_found = |client: &Client, count| {
        let space = client.world.spatial_index::<Place, [f32; 2]>().unwrap();
        assert_eq!(space.within([5.0, 1.0], 0.5).count(), count);
        assert_eq!(client.world.grid::<Place, 2>().unwrap().at([5, 1]).len(), count);
    };
    client.run("pause");
    client.run("step");
    assert_found(&client, 0);
    client.edit(set_component(ship, "Place", &["x"], "5")).unwrap();
    assert_found(&client, 1);
    client.edit(verb("duplicate", ship)).unwrap();
    assert_found(&client, 2);
    client.edit(verb("despawn", ship)).unwrap();
    assert_found(&client, 1);
    client.run("undo");
    assert_found(&client, 2);
    client.ask(json!({ "do": "scrub", "frame": 0 })).unwrap();
    assert_found(&client, 0);
}

#[test]
fn timers_cell_values_and_random_are_shown_and_edited_and_stay_usable() {
    let mut world = World::new();
    let bomb = world.spawn(Fuse { timer: Timer::repeating(Duration::from_secs(2)) });
    world.insert_resource(Grass { heights: CellValues::new([3, 2], 5) });
    world.insert_resource(Random::new(7));
    let before = world.checksum().unwrap();
    let mut client = Client::new(world);
    let cards = client.ask(json!({ "do": "resources", "items": 50 })).unwrap();
    let shown = cards.as_array().unwrap().iter().filter(|card| card["node"].is_object());
    assert!(shown.map(|card| card["name"].as_str().unwrap()).eq(["Grass", "sheaf::Random"]));

    client.edit(set_component(bomb, "Fuse", &["timer", "duration"], "0")).unwrap();
    let mut timer = client.world.get::<Fuse>(bomb).unwrap().timer;
    assert!(timer.tick(Duration::from_millis(1)));
    client.edit(field(resource("sheaf::Random"), &["seed"], json!({ "set": "8" }))).unwrap();
    assert_eq!(client.world.resource::<Random>().unwrap(), &Random::new(8));
    let grass = |path: &[&str], action| field(resource("Grass"), path, action);
    client.edit(grass(&["heights", "values", "4"], json!({ "set": "9" }))).unwrap();
    assert_eq!(client.world.resource::<Grass>().unwrap().heights[[1, 1]], 9);

    // The values would no longer fill the cells.
    client.edit(grass(&["heights", "values"], json!({ "delete": 0 }))).unwrap_err();
    client.edit(grass(&["heights", "size", "0"], json!({ "set": "4" }))).unwrap_err();
    (0..3).for_each(|_| _ = client.run("undo"));
    assert_eq!(client.world.checksum().unwrap(), before);
}

#[test]
fn edits_and_their_undoing_run_hooks_and_observers_once() {
    #[derive(Component, Data, Clone, Default)]
    #[component(on_add = alarm)]
    struct Burning;

    struct Alarm;

    #[derive(Resource, Default)]
    struct Alarms(u32);

    fn alarm(ship: Entity, _: &World, commands: &mut Commands) {
        commands.trigger(ship, Alarm);
    }
    let mut world = World::new();
    world.register::<Burning>().unwrap();
    world.init_resource::<Alarms>();
    world.observe(|_: On<Alarm>, mut alarms: ResMut<Alarms>| alarms.0 += 1).unwrap();
    let ship = world.spawn(());
    let mut client = Client::new(world);
    let alarms = |client: &Client| client.world.resource::<Alarms>().unwrap().0;
    let add = json!({ "kind": "add", "entities": [ship.to_string()], "component": "Burning" });
    client.edit(add).unwrap();
    assert_eq!(alarms(&client), 1);
    client.edit(verb("duplicate", ship)).unwrap();
    assert_eq!(alarms(&client), 2);
    client.edit(verb("despawn", ship)).unwrap();
    client.run("undo");
    assert_eq!(alarms(&client), 3);
}

#[test]
fn an_edit_is_undone_on_its_entity_although_every_frame_sorts_the_rows() {
    let mut world = World::new();
    let ships = [1.0, 2.0, 3.0].map(|x| world.spawn(Place { x, y: 0.0 }));
    let simulate = |world: &mut World| world.sort_rows_by_key(|at: &Place| -at.x as i32);
    let mut client = Client { simulate, ..Client::new(world) };
    client.edit(set_component(ships[0], "Place", &["x"], "9")).unwrap();
    client.frame();
    assert_eq!(client.world.query::<Entity>().iter().next(), Some(ships[0]));
    client.run("undo");
    assert_eq!(ships.map(|ship| client.world.get::<Place>(ship).unwrap().x), [1.0, 2.0, 3.0]);
}

#[test]
fn a_transient_child_outlasts_the_timeline_and_comes_back_with_its_parent() {
    let mut world = World::new();
    let ship = world.spawn(());
    let spark = world.spawn_child(ship, (Transient, Place { x: 0.0, y: 0.0 })).unwrap();
    let mut client = Client::new(world);
    client.run("pause");
    client.run("step");
    client.edit(set_component(spark, "Place", &["x"], "4")).unwrap();
    client.ask(json!({ "do": "scrub", "frame": 0 })).unwrap();
    client.edit(verb("despawn", ship)).unwrap();
    client.run("undo");
    let (spark, place) = client.world.query::<(Entity, &Place)>().single().unwrap();
    assert!(spark.is_transient() && place.x == 4.0 && client.world.parent(spark).is_some());
}
