//! Pausing, stepping and scrubbing.

use serde_json::{Value as Json, json};
use sheaf_ecs::prelude::*;

use crate::client::Client;

#[derive(Resource, Clone)]
struct Frames(u64);

fn counting() -> Client {
    let mut world = World::new();
    world.insert_resource(Frames(0));
    Client {
        simulate: |world| world.resource_mut::<Frames>().unwrap().0 += 1,
        ..Client::new(world)
    }
}

fn frames(client: &Client) -> u64 {
    client.world.resource::<Frames>().unwrap().0
}

#[test]
fn scrubbing_goes_both_ways_until_the_past_is_changed() {
    let mut client = counting();
    client.run("pause");
    let start = frames(&client);
    (0..3).for_each(|_| _ = client.run("step"));
    client.edit(json!({ "kind": "spawn" })).unwrap();
    assert_eq!(frames(&client), start + 3);

    let past = client.ask(json!({ "do": "scrub", "frame": 0 })).unwrap();
    assert_eq!(past["timeline"]["span"], json!([start, start + 3]));
    assert_eq!((frames(&client), client.world.len(), &past["undo"]), (start, 0, &Json::Null));
    let present = client.ask(json!({ "do": "scrub", "frame": u64::MAX })).unwrap();
    assert_eq!((frames(&client), client.world.len()), (start + 3, 1));
    assert_eq!(present["undo"], "spawn an entity");

    client.ask(json!({ "do": "scrub", "frame": start })).unwrap();
    client.run("step");
    let forked = client.run("status");
    assert_eq!(forked["timeline"]["span"], json!([start, start + 1]));
    assert_eq!((client.world.len(), &forked["undo"]), (0, &Json::Null));
}

#[test]
fn a_world_that_cannot_be_copied_says_why_and_runs_on() {
    #[derive(Component)]
    struct Socket;
    let mut client = counting();
    client.world.spawn(Socket);
    let status = client.run("status");
    assert!(status["timeline"]["problem"].as_str().unwrap().contains("Socket"));
    assert!(client.ask(json!({ "do": "scrub", "frame": 0 })).unwrap_err().contains("Socket"));
    assert!(client.inspector.poll(&mut client.world));
}

#[test]
fn no_snapshot_is_taken_before_a_page_opens() {
    #[derive(Resource)]
    struct Uncopied;
    impl Clone for Uncopied {
        fn clone(&self) -> Self {
            panic!("a snapshot was taken")
        }
    }
    let mut client = counting();
    client.world.insert_resource(Uncopied);
    (0..10).for_each(|_| client.frame());
    assert_eq!(frames(&client), 10);
}
