//! Reliable messages in both directions.

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

pub fn send<M: Send + Sync + 'static>(world: &mut World, message: M) {
    world.resource_mut::<Outbox<M>>().unwrap().send(message);
}

pub fn read<M: Send + Sync + 'static>(world: &mut World) -> Vec<(ClientId, M)> {
    world.resource_mut::<Inbox<M>>().unwrap().read().collect()
}

#[test]
fn messages_arrive_once_and_in_order_both_ways() {
    let mut rig = Rig::new(protocol());
    rig.network.set_conditions(stormy(0.3));
    rig.rules.add(
        Phase::FixedUpdate,
        |mut inbox: ResMut<Inbox<Chat>>, mut outbox: ResMut<Outbox<Chat>>| {
            inbox
                .read()
                .for_each(|(sender, Chat(words))| outbox.send(Chat(format!("{sender}: {words}"))));
        },
    );
    rig.join(BOB, None);
    rig.run(60);
    rig.join(ANN, Some(rules()));
    for number in 0..30 {
        send(&mut rig.players[1].world, Chat(number.to_string()));
        rig.run(1);
    }
    rig.run(400);
    let expected = (0..30).map(|number| (ClientId::SERVER, Chat(format!("client 1: {number}"))));
    for player in &mut rig.players {
        assert_eq!(read(&mut player.world), Vec::from_iter(expected.clone()));
    }
}

#[test]
fn a_replayed_step_sends_nothing_again() {
    let mut rig = Rig::new(protocol());
    rig.network.set_conditions(delay(5));
    let mut rules = Schedule::new();
    rules.add(Phase::FixedUpdate, |time: Res<Time>, mut outbox: ResMut<Outbox<Chat>>| {
        if time.steps() == 70 {
            outbox.send(Chat("now".into()));
        }
    });
    rig.join(ANN, Some(rules));
    rig.run(100);
    assert_eq!(read(&mut rig.world), [(ANN, Chat("now".into()))]);
}

#[test]
fn a_message_waits_for_the_entity_that_it_names() {
    for seed in 0..8 {
        let mut rig = Rig::seeded(protocol(), seed);
        rig.network.set_conditions(stormy(0.4));
        rig.join(ANN, None).world.spawn(());
        rig.run(90);
        let rocket = rig.world.spawn(Replicated);
        send(&mut rig.world, Launched(rocket));
        rig.run(90);
        let ann = &mut rig.players[0];
        assert_eq!(read(&mut ann.world), [(ClientId::SERVER, Launched(ann.copy(rocket)))]);
    }
}

#[test]
fn a_client_can_name_only_what_it_sees() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    let [seen, hidden] = [(); 2].map(|()| rig.world.spawn(Replicated));
    rig.run(5);
    let ann = &mut rig.players[0];
    for entity in [ann.copy(seen), ann.copy(hidden), ann.world.spawn(())] {
        send(&mut ann.world, Order(entity));
    }
    rig.world.insert(hidden, VisibleTo::default()).unwrap();
    rig.server.send(&mut rig.world).unwrap();
    rig.run(5);
    let named = read::<Order>(&mut rig.world).into_iter().map(|(_, order)| order.0);
    let alive = Vec::from_iter(named.map(|one| Some(one).filter(|one| rig.world.contains(*one))));
    assert_eq!(alive, [Some(seen), None, None]);
}

#[test]
fn a_message_that_the_server_would_refuse_is_an_error_at_its_sender() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    rig.run(5);
    let ann = &mut rig.players[0];
    assert!(!ann.world.has_resource::<Outbox<Launched>>());
    send(&mut ann.world, Chat("a".repeat(70_000)));
    assert!(ann.frame(STEP).unwrap_err().to_string().contains("`Chat` has 70003 bytes"));
    send(&mut ann.world, Chat("a".repeat(65_000)));
    rig.run(5);
    assert_eq!(read::<Chat>(&mut rig.world).len(), 1);
}

#[test]
fn a_message_does_not_tell_hidden_entities_apart() {
    let [first, second] = [0, 1].map(|chosen| {
        let mut rig = Rig::new(protocol());
        rig.join(ANN, None);
        rig.join(BOB, None);
        let hidden = [(); 2].map(|()| rig.world.spawn(VisibleTo::from_iter([BOB])));
        hidden.iter().for_each(|one| rig.world.insert(*one, Replicated).unwrap());
        rig.run(5);
        send(&mut rig.world, Launched(hidden[chosen]));
        rig.run(5);
        let bob = &mut rig.players[1];
        assert_eq!(read(&mut bob.world), [(ClientId::SERVER, Launched(bob.copy(hidden[chosen])))]);
        let [(_, Launched(named))] = read(&mut rig.players[0].world)[..] else {
            panic!("one came")
        };
        assert!(!rig.players[0].world.contains(named));
        let mut sent = std::mem::take(&mut *rig.sent.lock().unwrap());
        sent.retain(|(client, ..)| *client == ANN);
        sent
    });
    assert!(first == second);
}

#[test]
fn messages_that_a_client_never_reads_do_not_pile_up() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    rig.run(5);
    let error = (0..20).find_map(|_| {
        send(&mut rig.world, Chat("a".repeat(1_000_000)));
        rig.server.run(&mut rig.world, &mut rig.rules, STEP).unwrap();
        rig.players[0].frame(STEP).err()
    });
    assert!(error.unwrap().to_string().starts_with("16 unread messages `Chat` were dropped"));
    assert_eq!(read::<Chat>(&mut rig.players[0].world).len(), 1);
}
