//! Joining, leaving and being refused.

use sheaf_ecs::prelude::*;
use sheaf_net::Error;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

fn connected(world: &World) -> Vec<ClientId> {
    world.query::<&Connection>().iter().map(|connection| connection.0).collect()
}

/// Runs until the last player's connection ends.
fn reason(rig: &mut Rig) -> Reason {
    let mut player = rig.players.pop().unwrap();
    for _ in 0..30 {
        rig.run(1);
        match player.frame(STEP) {
            Err(Error::Disconnected(reason)) => return reason,
            other => other.unwrap(),
        }
    }
    panic!("the client is still connected");
}

#[test]
fn a_client_joins_late_leaves_and_finds_its_ship_again() {
    let mut rig = Rig::new(protocol());
    rig.rules = rules();
    rig.network.set_conditions(delay(2));
    let ship = rig.world.spawn(ship(ANN));
    rig.run(100);
    rig.join(ANN, Some(rules()))
        .client
        .set_input(&Steering { x: 1.0, y: 0.0, fire: false })
        .unwrap();
    rig.run(30);
    assert_eq!((connected(&rig.world), rig.players[0].client.id()), (vec![ANN], Some(ANN)));
    assert_eq!(rig.players[0].world.resource::<LocalClient>().unwrap().id(), Some(ANN));

    rig.server.kick(ANN, "time for bed");
    let mut ann = rig.players.pop().unwrap();
    rig.run(5);
    let ended = (0..5).find_map(|_| ann.frame(STEP).err()).unwrap();
    assert_eq!(ended.to_string(), "disconnected: sent away by the server: time for bed");
    assert_eq!(connected(&rig.world), []);
    let left_at = value::<Position>(&rig.world, ship).unwrap().x;

    ann.client.reconnect(rig.network.connect(ANN));
    rig.players.push(ann);
    rig.run(100);
    assert!(value::<Position>(&rig.world, ship).unwrap().x > left_at + 5.0);
    assert_eq!((rig.players[0].world.len(), connected(&rig.world)), (1, vec![ANN]));

    rig.players.clear();
    rig.run(1);
    let reasons = [Reason::Kicked("time for bed".into()), Reason::Closed];
    assert!(rig.server.departures().eq(reasons.map(|reason| (ANN, reason))));
}

#[test]
fn builds_with_different_types_are_told_so_by_name() {
    mod newer {
        #[derive(sheaf_ecs::Component, sheaf_ecs::Data)]
        pub struct Hull(pub i64);
    }
    let mut ours = Protocol::new("game");
    ours.component::<Hull>();
    ours.component::<Position>().precision(0.01);
    ours.component::<Cargo>();
    ours.component::<Burning>();
    let mut theirs = Protocol::new("game");
    theirs.message_to_server::<Chat>();
    theirs.component::<Burning>();
    theirs.component::<Position>().precision(0.1);
    theirs.component::<newer::Hull>();
    let mut rig = Rig::new(ours);
    rig.protocol = theirs;
    rig.join(ANN, None);
    let differences = "only the server has component `Cargo`; component `Hull` has other fields or \
                       options; component `Position` has other fields or options; only the client \
                       has message `Chat`";
    assert_eq!(reason(&mut rig), Reason::OtherProtocol(differences.into()));
    assert!(rig.server.departures().eq([(ANN, Reason::OtherProtocol(differences.into()))]));
}

#[test]
fn a_silent_client_times_out_and_a_stalled_server_blames_nobody() {
    let mut rig = Rig::new(protocol());
    rig.server.limits_mut().timeout = 60 * STEP;
    rig.join(ANN, Some(rules()));
    rig.run(10);
    (0..1200).for_each(|_| rig.players[0].frame(STEP).unwrap());
    rig.run(120);
    let ann = &rig.players[0].client;
    assert!((1..8).contains(&(ann.predicted_tick() - rig.server.tick())));

    let _mute = rig.network.connect(BOB);
    let frozen = rig.players.pop().unwrap();
    rig.run(70);
    let mut departures = Vec::from_iter(rig.server.departures());
    departures.sort_by_key(|(client, _)| *client);
    assert_eq!(departures, [(ANN, Reason::TimedOut), (BOB, Reason::TimedOut)]);
    rig.players.push(frozen);
    assert_eq!(reason(&mut rig), Reason::TimedOut);
}

#[test]
fn the_numbers_of_ticks_and_packets_wrap_unnoticed() {
    let mut protocol = Protocol::new("long");
    protocol.component::<Hull>();
    let mut rig = Rig::new(protocol);
    rig.server.limits_mut().timeout = 100_000 * STEP;
    let counter = rig.world.spawn((Replicated, Hull(0)));
    rig.join(ANN, None);
    for round in 0..660 {
        rig.world.insert(counter, Hull(round)).unwrap();
        rig.run(3);
        assert_eq!(rig.players[0].value(counter), Some(Hull(round)));
        (0..97).for_each(|_| rig.server.send(&mut rig.world).unwrap());
    }
}

#[test]
fn a_client_that_reconnects_between_two_steps_gets_a_new_connection() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    rig.run(5);
    let connection = |rig: &Rig| rig.world.query::<Entity>().with::<Connection>().single().unwrap();
    let old = connection(&rig);
    let ann = &mut rig.players[0];
    ann.client.reconnect(rig.network.connect(ANN));
    ann.frame(STEP).unwrap();
    rig.run(1);
    assert_ne!(connection(&rig), old);
}

#[test]
fn an_input_whose_default_no_client_could_send_is_refused_at_once() {
    #[derive(Component, Data, Default)]
    struct Keys([[u64; 8]; 8]);
    let mut protocol = Protocol::new("organ");
    protocol.input::<Keys>();
    let server = Server::new(&mut World::new(), &protocol, MemoryNetwork::new(1).server());
    assert!(server.unwrap_err().to_string().contains("512 bytes"));
}
