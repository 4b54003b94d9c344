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
    ] {
        let expected: Vec<_> = expected.iter().map(|entity| (entity.to_string(), 0)).collect();
        assert_eq!(rows(&mut client, options).0, expected);
    }
}
