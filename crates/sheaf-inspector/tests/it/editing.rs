//! Edits, and undoing them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value as Json, json};
use sheaf_ecs::prelude::*;

use crate::client::Client;

#[derive(Data, Clone, Debug, Default, PartialEq)]
enum Order {
    #[default]
    Hold,
    Patrol(u8, String),
}

#[derive(Component, Data, Clone, Debug, Default, PartialEq)]
struct Ship {
    #[data(range = 0.0..=9.0)]
    speed: f32,
    debt: i64,
    wait: Duration,
    order: Order,
    #[data(range = 1..=3)]
    ranks: Vec<u8>,
    flags: BTreeSet<u8>,
    prices: BTreeMap<String, u32>,
    maybe: Option<Option<(u8, bool)>>,
    leader: Option<Entity>,
    #[data(skip)]
    cache: u32,
}

#[derive(Component, Clone)]
struct Sprite(u32);

#[derive(Component)]
struct Socket(u16);

#[derive(Component, Data, Clone, Default)]
#[component(requires(Ship))]
struct Flagship;

#[derive(Relation, Data, Clone)]
struct Escorts {
    distance: f32,
}

fn ids(entities: &[Entity]) -> Vec<String> {
    entities.iter().map(Entity::to_string).collect()
}

fn field(entities: &[Entity], name: &str, more: Json, action: Json) -> Json {
    let mut steps = vec![json!({ "field": name })];
    steps.extend(more.as_array().unwrap().iter().cloned());
    let of = json!({ "kind": "component", "name": "Ship", "entities": ids(entities) });
    json!({ "kind": "field", "of": of, "steps": steps, "action": action })
}

fn set(entities: &[Entity], name: &str, text: &str) -> Json {
    field(entities, name, json!([]), json!({ "set": text }))
}

#[test]
fn every_shape_of_value_is_edited_undone_and_redone() {
    let (mut world, before) = (World::new(), Ship { cache: 7, ..Ship::default() });
    let ship = world.spawn(before.clone());
    let mut client = Client::new(world);
    let edits = json!([
        ["debt", [], { "set": "-9223372036854775807" }],
        ["wait", [], { "set": "9007199254.000000001" }],
        ["order", [], { "variant": "Patrol" }],
        ["order", [{ "field": "1" }], { "set": " north " }],
        ["ranks", [], "push"],
        ["ranks", [], "push"],
        ["ranks", [{ "item": 1 }], { "set": "3" }],
        ["flags", [], "push"],
        ["flags", [], "push"],
        ["flags", [], { "delete": 0 }],
        ["prices", [], "push"],
        ["prices", [{ "key": 0 }], { "set": "ore" }],
        ["prices", [{ "item": 0 }], { "set": "12" }],
        ["maybe", [], { "present": true }],
        ["maybe", ["inside"], { "present": true }],
        ["maybe", ["inside", "inside", { "field": "1" }], { "set": "true" }],
    ]);
    let edits = edits.as_array().unwrap();
    for edit in edits {
        let name = edit[0].as_str().unwrap();
        client.edit(field(&[ship], name, edit[1].clone(), edit[2].clone())).expect(name);
    }
    let after = Ship {
        debt: -i64::MAX,
        wait: Duration::new(9_007_199_254, 1),
        order: Order::Patrol(0, " north ".into()),
        ranks: vec![1, 3],
        flags: [1].into(),
        prices: [("ore".into(), 12)].into(),
        maybe: Some(Some((0, true))),
        ..before.clone()
    };
    assert_eq!(client.world.get::<Ship>(ship).unwrap(), &after);
    let shown = client.ask(json!({ "do": "details", "entities": ids(&[ship]), "items": 1 }));
    let fields = &shown.unwrap()["components"][0]["node"]["children"];
    assert_eq!(fields[1]["text"], "-9223372036854775807");
    assert_eq!(fields[2]["text"], "9007199254.000000001");
    assert_eq!((&fields[4]["length"], &fields[4]["children"][1]), (&json!(2), &Json::Null));

    edits.iter().for_each(|_| _ = client.run("undo"));
    assert_eq!(client.world.get::<Ship>(ship).unwrap(), &before);
    edits.iter().for_each(|_| _ = client.run("redo"));
    assert_eq!(client.world.get::<Ship>(ship).unwrap(), &after);
}

#[test]
fn a_refused_edit_changes_no_entity() {
    let mut world = World::new();
    let [a, b] = [(); 2].map(|()| world.spawn(Ship::default()));
    let c = world.spawn((Ship::default(), Socket(1)));
    let keys = BTreeMap::from([("a".into(), 1), ("b".into(), 2)]);
    world.get_mut::<Ship>(a).unwrap().prices = keys.clone();
    let mut client = Client::new(world);
    for (edit, reason) in [
        (set(&[a, b], "speed", "9.5"), "9"),
        (set(&[a], "speed", "1e99"), "too large"),
        (set(&[a], "debt", "1.5"), "whole number"),
        (set(&[a], "missing", "1"), "gone"),
        (field(&[a], "prices", json!([{ "key": 0 }]), json!({ "set": "b" })), "prices"),
        (json!({ "kind": "duplicate", "entities": ids(&[a, c]) }), "Socket"),
        (json!({ "kind": "remove", "entities": ids(&[c]), "component": "Socket" }), "Data"),
        (
            json!({ "kind": "reparent", "entities": ids(&[a, b]), "parent": b.to_string() }),
            "ChildOf",
        ),
    ] {
        let refusal = client.edit(edit).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
    assert_eq!((client.world.len(), client.world.parent(a)), (3, None));
    assert_eq!(client.world.get::<Ship>(a).unwrap(), &Ship { prices: keys, ..Ship::default() });
    assert_eq!(client.run("status")["undo"], Json::Null);
}

#[test]
fn undo_leaves_what_the_simulation_wrote_and_skips_what_it_removed() {
    let mut world = World::new();
    let [a, b] = [(); 2].map(|()| world.spawn(Ship::default()));
    let mut client = Client::new(world);
    client.edit(set(&[a], "speed", "3")).unwrap();
    client.edit(set(&[b], "speed", "4")).unwrap();
    client.world.get_mut::<Ship>(a).unwrap().debt = 5;
    client.world.despawn(b).unwrap();
    assert!(client.ask(json!({ "do": "undo" })).unwrap_err().contains("skipped"));
    client.run("undo");
    assert_eq!(client.world.get::<Ship>(a).unwrap(), &Ship { debt: 5, ..Ship::default() });
}

#[test]
fn undoing_an_addition_removes_what_it_required() {
    let mut world = World::new();
    world.register::<Flagship>().unwrap();
    let bare = world.spawn(());
    let mut client = Client::new(world);
    client
        .edit(json!({ "kind": "add", "entities": ids(&[bare]), "component": "Flagship" }))
        .unwrap();
    assert!(client.world.has::<(Flagship, Ship)>(bare));
    client.run("undo");
    assert!(client.world.components_of(bare).unwrap().is_empty());
}

#[test]
fn undoing_a_despawn_restores_values_children_links_and_references() {
    let mut world = World::new();
    let fleet = world.spawn(());
    let [first, ship, last] = [(); 3].map(|()| world.spawn_child(fleet, Ship::default()).unwrap());
    world.insert(ship, (Sprite(4), Socket(80))).unwrap();
    world.set_key(ship, "ship").unwrap();
    world.spawn_child(ship, Sprite(5)).unwrap();
    world.relate(first, Escorts { distance: 2.0 }, ship).unwrap();
    *world.get_mut::<Ship>(last).unwrap() =
        Ship { leader: Some(ship), cache: 9, ..Ship::default() };
    let mut client = Client::new(world);
    client.edit(set(&[ship], "speed", "3")).unwrap();
    let outcome = client.edit(json!({ "kind": "despawn", "entities": ids(&[ship]) })).unwrap();
    assert_eq!((&outcome["lost"], client.world.len()), (&json!([]), 3));
    for verb in ["undo", "redo", "undo"] {
        client.run(verb);
    }

    let world = &client.world;
    let ship = world.find("ship").unwrap();
    assert!(world.children(fleet).eq([first, ship, last]));
    let sprite = |entity| world.get::<Sprite>(entity).unwrap().0;
    assert_eq!((sprite(ship), world.children(ship).map(sprite).collect()), (4, vec![5]));
    assert_eq!(world.get::<Socket>(ship).unwrap().0, 80);
    assert_eq!(world.relation::<Escorts>(first, ship).unwrap().distance, 2.0);
    let follower = world.get::<Ship>(last).unwrap();
    assert_eq!((follower.leader, follower.cache), (Some(ship), 9));
    client.run("undo");
    assert_eq!(client.world.get::<Ship>(ship).unwrap().speed, 0.0);
}

#[test]
fn run_time_components_and_link_payloads_are_edited_too() {
    let mut world = World::new();
    let heat = world.define_component(Schema::record("Heat").field::<f32>("kelvin")).unwrap();
    let [a, b] = [(); 2].map(|()| world.spawn(()));
    world.add_ids(a, &[heat]).unwrap();
    world.relate(a, Escorts { distance: 2.0 }, b).unwrap();
    let mut client = Client::new(world);
    let link = json!({ "kind": "link", "name": "Escorts", "source": a.to_string(), "target": b.to_string() });
    let component = json!({ "kind": "component", "name": "Heat", "entities": ids(&[a]) });
    for (of, name) in [(link, "distance"), (component, "kelvin")] {
        let (steps, action) = (json!([{ "field": name }]), json!({ "set": "8" }));
        client
            .edit(json!({ "kind": "field", "of": of, "steps": steps, "action": action }))
            .unwrap();
    }
    assert_eq!(client.world.relation::<Escorts>(a, b).unwrap().distance, 8.0);
    assert_eq!(client.world.get_value(a, heat, "kelvin").unwrap(), Value::F32(8.0));
}

#[test]
fn run_time_resources_relations_and_mixed_components_are_edited_and_undone() {
    let mut world = World::new();
    let record = |name| Schema::record(name).field::<u8>("size").field::<String>("note");
    let cargo = world.define_component(record("Cargo")).unwrap();
    world.define_resource(record("Market")).unwrap();
    world.define_relation(record("Owes")).unwrap();
    let [a, b] = [(); 2].map(|()| world.spawn(()));
    world.add_ids(a, &[cargo]).unwrap();
    world.relate_named(a, "Owes", b, Value::record([])).unwrap();
    let mut client = Client::new(world);
    assert_eq!(client.ask(json!({ "do": "resources", "items": 1 })).unwrap()[0]["name"], "Market");
    let sizes = |world: &World| {
        let owed = world.get_relation_value(a, "Owes", b, "size");
        [world.get_value(a, cargo, "size"), world.get_resource_value("Market", "size"), owed]
            .map(Result::unwrap)
    };
    for of in [
        json!({ "kind": "component", "name": "Cargo", "entities": ids(&[a]) }),
        json!({ "kind": "resource", "name": "Market" }),
        json!({ "kind": "link", "name": "Owes", "source": a.to_string(), "target": b.to_string() }),
    ] {
        let (steps, action) = (json!([{ "field": "size" }]), json!({ "set": "8" }));
        client
            .edit(json!({ "kind": "field", "of": of, "steps": steps, "action": action }))
            .unwrap();
    }
    assert_eq!(sizes(&client.world), [8u8; 3].map(Value::from));
    (0..3).for_each(|_| drop(client.run("undo")));
    assert_eq!(sizes(&client.world), [0u8; 3].map(Value::from));
}

#[test]
fn undo_reverses_what_it_still_can_of_an_edit_to_several() {
    let mut world = World::new();
    let [a, b] = [(); 2].map(|()| world.spawn(Ship::default()));
    let mut client = Client::new(world);
    client.edit(set(&[a, b], "speed", "3")).unwrap();
    client.world.despawn(b).unwrap();
    assert!(client.run("undo")["lost"][0].as_str().unwrap().starts_with("1 of 2 changes"));
    assert_eq!(client.world.get::<Ship>(a).unwrap().speed, 0.0);
}

#[test]
fn skipped_fields_outlast_edits_inside_maps_and_an_undone_despawn() {
    #[derive(Component, Data, Clone)]
    struct Docks {
        named: BTreeMap<String, Ship>,
        numbered: BTreeMap<i8, Ship>,
        queue: Vec<Ship>,
    }
    let mut world = World::new();
    let leader = world.spawn(());
    let ship = Ship { cache: 7, leader: Some(leader), ..Ship::default() };
    let idle = Ship { leader: None, ..ship.clone() };
    let awkward = "a \"b\"\\].c".to_owned();
    let port = world.spawn(Docks {
        named: [(awkward.clone(), idle.clone())].into(),
        numbered: [(-3, idle)].into(),
        queue: vec![ship],
    });
    let mut client = Client::new(world);
    for map in ["named", "numbered"] {
        let of = json!({ "kind": "component", "name": "Docks", "entities": ids(&[port]) });
        let steps = json!([{ "field": map }, { "item": 0 }, { "field": "speed" }]);
        let edit = json!({ "kind": "field", "of": of, "steps": steps, "action": { "set": "2" } });
        client.edit(edit).unwrap();
    }
    client.edit(json!({ "kind": "despawn", "entities": ids(&[leader]) })).unwrap();
    let revived = client.run("undo")["spawned"][0].as_str().unwrap().parse().ok();

    let docks = client.world.get::<Docks>(port).unwrap();
    let edited = Ship { speed: 2.0, cache: 7, ..Ship::default() };
    assert_eq!([&docks.named[&awkward], &docks.numbered[&-3]], [&edited; 2]);
    assert_eq!(docks.queue, [Ship { leader: revived, cache: 7, ..Ship::default() }]);
}

#[test]
fn an_entity_is_chosen_by_the_name_that_the_tree_shows_unless_several_have_it() {
    #[derive(Component, Data, Clone)]
    struct Name(String);
    let mut world = World::new();
    let [port, ..] = ["Old Port", "buoy", "buoy"].map(|name| world.spawn(Name(name.into())));
    let ship = world.spawn(Ship { leader: Some(Entity::DANGLING), ..Ship::default() });
    let mut client = Client::new(world);
    let under = |name| json!({ "kind": "reparent", "entities": ids(&[ship]), "parent": name });
    client.edit(under("Old Port")).unwrap();
    client.edit(field(&[ship], "leader", json!(["inside"]), json!({ "set": "Old Port" }))).unwrap();
    assert!(client.edit(under("buoy")).unwrap_err().contains("several entities"));
    assert!(client.edit(under("Port")).unwrap_err().contains("no live entity"));
    assert_eq!(client.world.parent(ship), Some(port));
    assert_eq!(client.world.get::<Ship>(ship).unwrap().leader, Some(port));
}

#[test]
fn the_unsaved_edits_are_those_since_the_last_save_that_were_not_undone() {
    let mut world = World::new();
    let ship = world.spawn(Ship::default());
    world.set_key(ship, "ship").unwrap();
    let options = sheaf_inspector::Inspector::builder().save_with("Keep", "", |_, _| Ok(()));
    let mut client = Client::with(world, options);
    let unsaved = |client: &Client| client.inspector.unsaved_edits().collect::<Vec<_>>().join("; ");
    let drag = |to| json!({ "do": "edit", "edit": set(&[ship], "speed", to), "gesture": "drag" });
    client.ask(drag("1")).unwrap();
    client.ask(drag("2")).unwrap();
    client.edit(json!({ "kind": "spawn" })).unwrap();
    client.run("undo");
    assert_eq!(unsaved(&client), "edit Ship.speed of ship");

    client.ask(json!({ "do": "save", "output": 0 })).unwrap();
    client.ask(drag("3")).unwrap();
    assert_eq!(unsaved(&client), "edit Ship.speed of ship");
    client.run("undo");
    assert_eq!(unsaved(&client), "");
    client.run("undo");
    assert_eq!(unsaved(&client), "undo \"edit Ship.speed of ship\"");
    client.run("redo");
    assert_eq!(client.run("status")["unsaved"], false);
}

#[test]
fn a_save_opened_without_its_types_shows_its_resources_and_archetypes_and_no_workings() {
    #[derive(Resource, Data, Clone)]
    struct Admiral(Entity);
    #[archetype]
    struct Corvette {
        ship: Ship,
    }
    let mut game = World::new();
    let ship = game.spawn(Corvette { ship: Ship::default() });
    game.insert_resource(Admiral(ship));
    let mut bytes = Vec::new();
    game.save(&mut bytes).unwrap();
    let mut world = World::new();
    world.loader().keep_unknown().registered_only().load(&bytes[..]).unwrap();
    let mut client = Client::new(world);

    let names = |cards: &Json| -> Vec<Json> {
        cards.as_array().unwrap().iter().map(|card| card["name"].clone()).collect()
    };
    assert_eq!(names(&client.ask(json!({ "do": "resources", "items": 1 })).unwrap()), ["Admiral"]);
    assert_eq!(names(&client.run("catalogue")["components"]), ["Ship", "sheaf::Disabled"]);
    let details = client.ask(json!({ "do": "details", "entities": ids(&[ship]), "items": 1 }));
    let details = details.unwrap();
    assert_eq!(names(&details["components"]), ["Ship"]);
    assert_eq!(details["archetypes"], json!(["Corvette"]));

    client.edit(json!({ "kind": "despawn", "entities": ids(&[ship]) })).unwrap();
    let revived = client.run("undo")["spawned"][0].clone();
    assert_eq!(client.world.get_resource_value("Admiral", "0").unwrap().to_string(), revived);
}
