//! Networking beside several worlds, deltas and the store.

use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

#[test]
fn an_end_refuses_another_world_and_one_that_a_newer_end_has_taken() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, Some(rules()));
    rig.run(10);
    let ann = &mut rig.players[0];
    let mut fork = ann.world.snapshot().unwrap().fork();
    let _newer = Server::new(&mut rig.world, &protocol(), MemoryNetwork::new(2).server()).unwrap();
    let outcomes = [
        rig.server.run(&mut rig.world, &mut rig.rules, STEP),
        rig.server.send(&mut World::new()),
        rig.server.receive(&mut ann.world, STEP),
        ann.client.run(&mut fork, &mut rules(), STEP),
        ann.client.run_without_prediction(&mut rig.world, STEP),
    ];
    for outcome in outcomes {
        assert!(outcome.unwrap_err().to_string().contains("made for another world"));
    }
}

#[test]
fn a_clients_world_can_be_served_and_then_has_authority() {
    let mut rig = Rig::new(protocol());
    rig.world.spawn((Replicated, Hull(4)));
    rig.join(ANN, Some(rules()));
    rig.run(10);
    rig.world = rig.players.remove(0).world;
    assert!(!rig.world.call(has_authority).unwrap());
    rig.network = MemoryNetwork::new(2);
    rig.server = Server::new(&mut rig.world, &protocol(), rig.network.server()).unwrap();
    rig.join(BOB, None);
    rig.run(10);
    assert!(rig.world.call(has_authority).unwrap());
    assert_eq!(rig.players[0].world.query::<&Hull>().single().unwrap(), &Hull(4));
}

#[test]
fn an_entity_that_moves_between_two_served_worlds_moves_between_their_clients() {
    let index = EntityIndex::new();
    let [mut harbour, mut sea] = [ANN, BOB].map(|client| {
        let mut rig = Rig::new(protocol());
        rig.world = World::with_index(&index);
        rig.server = Server::new(&mut rig.world, &protocol(), rig.network.server()).unwrap();
        rig.server.limit_by_distance(&mut rig.world, |at: &Position| [at.x, at.y]).unwrap();
        rig.world.spawn((ship(client), Viewer::new(9.0)));
        rig.join(client, Some(rules()));
        rig
    });
    let barge = harbour.world.spawn((Replicated, at(1.0, 1.0), Hull(7)));
    harbour.run(10);
    assert_eq!(harbour.players[0].value(barge), Some(Hull(7)));
    harbour.world.move_entity(barge, &mut sea.world).unwrap();
    harbour.run(10);
    sea.run(10);
    assert_eq!(harbour.players[0].client.copy_of(barge), None);
    assert_eq!(sea.players[0].value(barge), Some(Hull(7)));
}

#[test]
fn deltas_can_feed_a_server_and_be_taken_from_one() {
    let index = EntityIndex::new();
    let mut source = World::with_index(&index);
    let mut rig = Rig::new(protocol());
    rig.world = World::with_index(&index);
    rig.server = Server::new(&mut rig.world, &protocol(), rig.network.server()).unwrap();
    rig.join(ANN, None);
    let mut backup = World::new();
    let [mut into_server, mut out_of_server] = [(); 2].map(|()| (Feed::new(), Replica::new()));
    let ship = source.spawn((Replicated, Hull(0)));
    for armour in 1..20 {
        source.insert(ship, Hull(armour)).unwrap();
        into_server.1.apply(&mut rig.world, &into_server.0.delta(&source).unwrap()).unwrap();
        rig.run(2);
        out_of_server.1.apply(&mut backup, &out_of_server.0.delta(&rig.world).unwrap()).unwrap();
    }
    assert_eq!(rig.players[0].value(ship), Some(Hull(19)));
    assert_eq!(value(&backup, ship), Some(Hull(19)));
    assert_eq!(backup.query::<&Connection>().single().unwrap().0, ANN);
}

#[test]
fn a_server_that_restarts_from_its_store_gives_a_client_its_ship_back() {
    let path = std::env::temp_dir().join(format!("sheaf-net-{}.store", std::process::id()));
    let mut rig = Rig::new(protocol());
    rig.rules = rules();
    let mut store = Store::open(&path, &mut rig.world).unwrap();
    let ship = rig.world.spawn(ship(ANN));
    let forward = Steering { x: 1.0, ..Steering::default() };
    rig.join(ANN, Some(rules())).client.set_input(&forward).unwrap();
    for _ in 0..3 {
        rig.run(10);
        store.persist(&mut rig.world).unwrap();
    }
    store.close().unwrap();
    let stored = value::<Position>(&rig.world, ship).unwrap();
    let mut ann = rig.players.remove(0);

    let mut rig = Rig::new(protocol());
    rig.rules = rules();
    Store::open(&path, &mut rig.world).unwrap().close().unwrap();
    std::fs::remove_file(&path).unwrap();
    rig.run(5);
    assert_eq!((value(&rig.world, ship), rig.world.len()), (Some(stored), 1));
    ann.client.reconnect(rig.network.connect(ANN));
    rig.players.push(ann);
    rig.run(30);
    assert!(stored.x > 0.0 && value::<Position>(&rig.world, ship).unwrap().x > stored.x);
    assert_eq!(rig.players[0].world.len(), 1);
}

#[test]
fn a_client_that_does_not_predict_comes_right_after_a_restore_or_a_load() {
    for by_save in [false, true] {
        let mut rig = Rig::new(protocol());
        let old = rig.world.spawn((Replicated, Hull(1)));
        rig.join(ANN, None);
        rig.run(5);
        let snapshot = rig.players[0].world.snapshot().unwrap();
        let mut save = Vec::new();
        rig.players[0].world.save(&mut save).unwrap();
        rig.world.insert(old, Hull(2)).unwrap();
        let new = rig.world.spawn((Replicated, Hull(3)));
        rig.run(5);

        let ann = &mut rig.players[0];
        if by_save {
            ann.world.load(&*save).unwrap();
        } else {
            ann.world.restore(&snapshot).unwrap();
        }
        let own = ann.world.spawn(Unlisted(0));
        assert_eq!(own, ann.copy(new));
        rig.run(1);
        let ann = &rig.players[0];
        assert_eq!([old, new].map(|one| ann.value(one)), [Some(Hull(2)), Some(Hull(3))]);
        assert!(!ann.world.has::<Hull>(own) && ann.world.len() == 3);
    }
}

/// Every later release must open these files, so they are never written again.
#[test]
fn saves_of_release_0_2_with_every_component_of_this_crate_open() {
    let mut world = World::new();
    let ship = world.spawn((Owner(ANN), Viewer::new(50.0), Predicted));
    let beacon =
        world.spawn((Replicated, AlwaysNear, Importance(2.5), VisibleTo::from_iter([BOB])));
    world.spawn((Connection(ANN), Stateless));
    let [server, client] = ["server", "client"].map(|end| {
        let mut loaded = World::new();
        loaded
            .load_from_path(format!("{}/tests/{end}-0.2.sheaf", env!("CARGO_MANIFEST_DIR")))
            .unwrap();
        loaded
    });
    assert_eq!(value(&server, ship), Some(Viewer { radius: 50.0, margin: 5.0 }));
    assert_eq!(value(&server, beacon), Some(Importance(2.5)));
    assert_eq!(server.diff(&world).unwrap().to_string(), "");
    let (remote, hull) = client.query::<(&Remote, &Hull)>().single().unwrap();
    assert_eq!((remote.on_server().to_string().as_str(), hull), ("0v1", &Hull(3)));
    assert!(client.in_state::<Battle>());
}
