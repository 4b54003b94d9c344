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

#[test]
fn seeking_visits_every_stepped_frame_and_stops_at_the_ends() {
    let mut client = counting();
    client.run("pause");
    let start = frames(&client);
    (0..3).for_each(|_| _ = client.run("step"));
    for (snapshots, frame) in [(-1, 2), (-1, 1), (1, 2), (-10, 0), (1, 1), (10, 3)] {
        client.ask(json!({ "do": "seek", "snapshots": snapshots })).unwrap();
        assert_eq!(frames(&client), start + frame);
    }
}

#[test]
fn what_the_program_changed_in_a_paused_world_is_there_after_a_look_at_the_past() {
    let mut client = counting();
    client.run("pause");
    client.run("step");
    client.ask(json!({ "do": "seek", "snapshots": 0 })).unwrap();
    let newcomer = client.world.spawn(());
    for (snapshots, is_there) in [(-1, false), (1, true)] {
        client.ask(json!({ "do": "seek", "snapshots": snapshots })).unwrap();
        assert_eq!(client.world.contains(newcomer), is_there);
    }
}

#[test]
fn a_world_that_is_slow_to_copy_keeps_few_snapshots() {
    /// Stands for a value that owns much heap memory.
    #[derive(Resource)]
    struct Heavy;
    impl Clone for Heavy {
        fn clone(&self) -> Self {
            std::thread::sleep(std::time::Duration::from_millis(400));
            Self
        }
    }
    let mut client = Client::new(World::new());
    client.simulate = |world| _ = world.insert_resource(Heavy);
    client.run("pause");
    (0..6).for_each(|_| _ = client.run("step"));
    let status = client.ask(json!({ "do": "seek", "snapshots": 0 })).unwrap();
    let [first, last] = [0, 1].map(|end| status["timeline"]["span"][end].as_u64().unwrap());
    assert!((1..=4).contains(&(last - first)), "{status}");
}
