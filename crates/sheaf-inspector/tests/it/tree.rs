//! The rows of the entity tree.

use serde_json::{Value as Json, json};
use sheaf_ecs::prelude::*;

use crate::client::Client;

#[derive(Component, Data, Clone)]
struct Name(String);

#[derive(Component, Clone)]
struct Hostile;

/// The rows' ids and depths, and the whole answer. `options` replace parts of the request.
pub fn rows(client: &mut Client, options: Json) -> (Vec<(String, u64)>, Json) {
    let mut request = json!({
        "do": "outline", "page": "", "search": "", "query": "", "open": [], "first": 0, "count": 50,
    });
    request.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    loop {
        let answer = client.ask(request.clone()).unwrap();
        if answer["stale"] == false {
            let read =
                |row: &Json| (row["id"].as_str().unwrap().into(), row["depth"].as_u64().unwrap());
            return (answer["rows"].as_array().unwrap().iter().map(read).collect(), answer);
        }
    }
}

#[test]
fn every_window_agrees_with_a_walk_of_the_open_branches() {
    let mut world = World::new();
    let (mut expected, mut open) = (Vec::new(), Vec::new());
    for n in 0..6 {
        let root = if n % 3 == 0 { world.spawn(Hostile) } else { world.spawn(()) };
        let child = world.spawn_child(root, ()).unwrap();
        let grandchild = world.spawn_child(child, ()).unwrap();
        let shown = &[root, child, grandchild][..=n % 3];
        open.extend(shown[..n % 3].iter().map(Entity::to_string));
        expected.extend(shown.iter().map(Entity::to_string).zip(0..));
    }
    let mut client = Client::new(world);
    for (first, window) in expected.windows(4).enumerate() {
        let options = json!({ "open": open, "first": first, "count": 4, "find": window[3].0 });
        let (found, answer) = rows(&mut client, options);
        assert_eq!(found, window);
        assert_eq!((&answer["total"], &answer["found"]), (&json!(12), &json!(first + 3)));
    }
}

#[test]
fn a_search_matches_keys_names_ids_and_components_among_many() {
    let mut world = World::new();
    let keyed = world.spawn(());
    world.set_key(keyed, "Ægir").unwrap();
    world.spawn_batch(std::iter::repeat_n((), 20_000));
    let named = world.spawn_child(keyed, (Name("ægir's heir".into()), Hostile)).unwrap();
    let mut client = Client::new(world);
    assert_eq!(rows(&mut client, json!({})).1["total"], 20_001);
    for (options, expected) in [
        (json!({ "search": "ÆGIR" }), vec![keyed, named]),
        (json!({ "search": "ægir", "query": "!Hostile" }), vec![keyed]),
        (json!({ "search": "hostile" }), vec![named]),
        (json!({ "search": named.to_string() }), vec![named]),
        (json!({ "search": named.index().to_string() }), vec![named]),
        (json!({ "search": format!("{}v7", named.index()) }), vec![]),
    ] {
        let expected: Vec<_> = expected.iter().map(|entity| (entity.to_string(), 0)).collect();
        assert_eq!(rows(&mut client, options).0, expected);
    }
}

#[test]
fn a_query_with_links_and_comparisons_narrows_the_tree_and_the_plot() {
    #[derive(Component, Data, Clone)]
    struct Hull(u32);
    let mut world = World::new();
    let carrier = world.spawn(Hostile);
    let fighters = [3, 30].map(|armour| world.spawn_child(carrier, Hull(armour)).unwrap());
    world.spawn_batch((0..400).map(Hull));
    let mut client = Client::new(world);
    let query = "ChildOf+($this, $top), Hostile($top), Hull < 10";
    assert_eq!(rows(&mut client, json!({ "query": query })).0, [(fighters[0].to_string(), 0)]);

    let axis = json!({ "component": "Hull", "path": "0" });
    let mut plot = |query| {
        client.ask(json!({ "do": "plot", "x": axis, "y": axis, "query": query, "selected": [] }))
    };
    assert_eq!(plot(query).unwrap()["total"], 1);
    assert!(plot("ChlidOf($this, _)").unwrap_err().contains("did you mean"));
    let endless = "Hull < Hull($a), Hull($a) < Hull($b), Hull($b) < Hull";
    assert!(plot(endless).unwrap_err().contains("needs more than"));
}

#[test]
fn the_plots_sample_has_its_share_of_every_pattern_in_the_order_of_spawning() {
    #[derive(Component, Data, Clone)]
    struct Serial(u32);
    let mut world = World::new();
    world.spawn_batch((0..48_000).map(Serial));
    let mut client = Client::new(world);
    let axis = json!({ "component": "Serial", "path": "0" });
    let request = json!({ "do": "plot", "x": axis, "y": axis, "query": "", "selected": [] });
    let plot = client.ask(request.clone()).unwrap();
    assert_eq!(plot, client.ask(request).unwrap());
    let points = plot["points"].as_array().unwrap();
    assert_eq!(points.len(), 4000);
    for period in 2..=24 {
        let mut counts = vec![0; period];
        points.iter().for_each(|point| counts[point[1].as_f64().unwrap() as usize % period] += 1);
        let shares = 4000 / period * 2 / 3..4000 / period * 3 / 2;
        assert!(counts.iter().all(|count| shares.contains(count)), "{counts:?}");
    }
}

#[test]
fn the_plot_colours_by_numbers_flags_enums_and_tags() {
    #[derive(Data, Clone)]
    enum Mood {
        Calm,
        Angry(u8),
    }
    #[derive(Component, Data, Clone)]
    struct Citizen {
        wealth: Option<f32>,
        employed: bool,
        mood: Mood,
    }
    #[derive(Component, Data, Clone)]
    struct Age(u32);
    #[derive(Component, Data, Clone)]
    struct Mayor;

    let mut world = World::new();
    world.spawn((Age(0), Citizen { wealth: Some(2.5), employed: true, mood: Mood::Calm }, Mayor));
    world.spawn((Age(1), Citizen { wealth: None, employed: false, mood: Mood::Angry(3) }));
    world.spawn(Age(2));
    let mut client = Client::new(world);
    let catalogue = client.run("catalogue");
    let offers = catalogue["components"].as_array().unwrap();
    let offer = |name| &offers.iter().find(|offer| offer["name"] == name).unwrap()["categories"];
    assert_eq!([offer("Citizen"), offer("Mayor")], [&json!(["employed", "mood"]), &json!([""])]);
    for (component, path, expected) in [
        ("Citizen", "wealth", json!([2.5, null, null])),
        ("Citizen", "employed", json!(["true", "false", null])),
        ("Citizen", "mood", json!(["Calm", "Angry", null])),
        ("Mayor", "", json!(["Mayor", null, null])),
    ] {
        let age = json!({ "component": "Age", "path": "0" });
        let colour = json!({ "component": component, "path": path });
        let request = json!({
            "do": "plot", "x": age, "y": age, "colour": colour, "query": "", "selected": [],
        });
        let plot = client.ask(request).unwrap();
        assert_eq!(plot["shades"].as_array().unwrap().len(), 3);
        for (at, point) in plot["points"].as_array().unwrap().iter().enumerate() {
            assert_eq!(plot["shades"][at], expected[point[1].as_f64().unwrap() as usize], "{path}");
        }
    }
}

#[test]
fn memory_counts_sparse_components() {
    #[derive(Component, Clone)]
    #[component(sparse)]
    struct Cargo(#[expect(dead_code)] [u8; 1000]);
    let mut world = World::new();
    world.spawn_batch((0..100).map(|_| Cargo([0; 1000])));
    let memory = Client::new(world).run("memory");
    assert_eq!(memory["tables"][0]["components"], json!(["Cargo"]));
    assert!(memory["bytes"].as_u64() > Some(100_000));
}

#[test]
fn traffic_is_shown_as_rates_by_client_and_type_once_it_is_recorded() {
    let mut client = Client::new(World::new());
    assert!(client.run("traffic").is_null());
    client.inspector.record_traffic([(1, "Hull", 5_000), (u64::MAX, "Hull", 900_000)]);
    std::thread::sleep(std::time::Duration::from_millis(500));
    // The second client has reconnected, so its total has started again.
    client.inspector.record_traffic([
        (1, "Hull", 5_100),
        (1, "Pose", 300),
        (u64::MAX, "Hull", 800),
    ]);
    let traffic = client.run("traffic");
    let [second, first] = [0, 1].map(|place| &traffic["clients"][place]);
    assert_eq!(
        (&second["id"], &first["types"][0][0]),
        (&json!(u64::MAX.to_string()), &json!("Pose"))
    );
    let rate = |rate: &serde_json::Value| rate.as_f64().unwrap();
    let share = |one| (12.0 * rate(one) / rate(&traffic["rate"])).round();
    assert_eq!(
        [&second["rate"], &first["rate"], &first["types"][1][1]].map(share),
        [8.0, 4.0, 1.0]
    );
    assert!(rate(&traffic["rate"]) <= 1200.0 * 16.0);
}
