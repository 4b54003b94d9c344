//! Each client's budget of bytes, and how it is shared.

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

pub fn shake(mut hulls: Query<&mut Hull>) {
    hulls.for_each(|hull| hull.0 = hull.0.wrapping_mul(1_103_515_245).wrapping_add(12_345));
}

#[test]
fn a_budget_is_kept_and_nothing_starves() {
    for budget in [64, 200, 2500] {
        let mut rig = Rig::new(protocol());
        rig.rules.add(Phase::FixedUpdate, shake);
        rig.network.set_conditions(delay(2));
        rig.server.set_budget(budget).unwrap();
        rig.join(ANN, None);
        let crowd = budget as i32 / 2;
        let plain = Vec::from_iter((0..crowd).map(|n| rig.world.spawn((Replicated, Hull(n)))));
        let boss = rig.world.spawn((Replicated, Hull(0), Importance(50.0)));
        let pebble = rig.world.spawn((Replicated, Hull(0), Importance(0.25)));
        rig.world.insert_resource(Terrain(Vec::from_iter(0..2 * budget as u32)));
        rig.run(6);
        rig.take_bytes();

        let mut oldest = [0; 3];
        for tick in 0..90 {
            rig.run(1);
            assert!(rig.take_bytes() <= budget);
            let ann = &rig.players[0];
            let age =
                |entity: Entity| ann.client.confirmed_tick() - ann.client.tick_of(entity).unwrap();
            if tick >= 50 {
                let ages =
                    [age(boss), plain.iter().map(|one| age(*one)).max().unwrap(), age(pebble)];
                oldest = std::array::from_fn(|n| oldest[n].max(ages[n]));
            }
        }
        assert!(oldest[0] == 0 && oldest[1] < oldest[2] && oldest[2] < 30, "{budget}: {oldest:?}");
        assert_eq!(rig.players[0].world.resource::<Terrain>().ok(), rig.world.resource().ok());
    }
}

#[test]
fn a_large_entity_that_leaves_view_is_not_sent_to_its_end() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    let large = rig.world.spawn((Replicated, Cargo(Dice(1).bytes(200_000))));
    rig.run(10);
    rig.world.despawn(large).unwrap();
    let other = rig.world.spawn((Replicated, Cargo(Dice(2).bytes(3_000))));
    rig.take_bytes();
    rig.run(20);
    assert!(rig.take_bytes() < 3_500);
    assert_eq!(rig.players[0].value(other), Some(Cargo(Dice(2).bytes(3_000))));
    assert_eq!(rig.players[0].world.len(), 1);
}

#[test]
fn traffic_is_counted_by_client_and_type() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    rig.join(BOB, None);
    rig.run(5);
    let total = |rig: &Rig| rig.server.traffic().map(|one| one.bytes).sum::<u64>();
    let before = total(&rig);
    rig.take_bytes();
    rig.world.spawn((Replicated, Cargo(vec![1; 500]), VisibleTo::from_iter([BOB])));
    rig.world.resource_mut::<Outbox<Chat>>().unwrap().send_to(ANN, Chat("hello".into()));
    rig.run(5);
    let of = |client, name| {
        let mut all = rig.server.traffic();
        all.find(|one| one.client == client && one.name == name).map_or(0, |one| one.bytes)
    };
    assert!((500..510).contains(&of(BOB, "Cargo")) && of(ANN, "Chat") > 5);
    assert_eq!((of(ANN, "Cargo"), of(BOB, "Chat")), (0, 0));
    assert_eq!(total(&rig) - before, rig.take_bytes() as u64);
    assert!(
        rig.server.set_budget(63).is_err() && rig.server.set_budget_of(ClientId(9), 100).is_err()
    );
}

#[test]
fn an_entity_that_was_large_once_does_not_wait_for_the_transfers_of_others() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    let ship = rig.world.spawn((ship(ANN), Cargo(Dice(1).bytes(3_000))));
    rig.run(20);
    rig.world.spawn((Replicated, Cargo(Dice(2).bytes(200_000))));
    rig.run(5);
    rig.world.insert(ship, Hull(1)).unwrap();
    rig.run(2);
    assert_eq!(rig.players[0].value(ship), Some(Hull(1)));
}

#[test]
fn what_leaves_view_before_it_was_sent_costs_nothing() {
    let mut rig = Rig::new(protocol());
    rig.network.set_conditions(delay(3));
    rig.server.set_budget(64).unwrap();
    rig.join(ANN, None);
    let boss = rig.world.spawn((Replicated, Hull(0), Importance(10.0)));
    rig.run(20);
    for armour in 1..=60 {
        let sparks = Vec::from_iter((0..200).map(|n| rig.world.spawn((Replicated, Hull(n)))));
        rig.world.insert(boss, Hull(armour)).unwrap();
        rig.run(1);
        sparks.into_iter().for_each(|spark| rig.world.despawn(spark).unwrap());
    }
    let Hull(armour) = rig.players[0].value(boss).unwrap();
    assert!(armour >= 50, "{armour}");
    rig.run(20);
    assert_eq!(rig.players[0].world.len(), 1);
}

#[test]
fn a_client_predicts_only_once_it_has_every_resource() {
    let mut rig = Rig::new(protocol());
    rig.server.set_budget(64).unwrap();
    rig.world.insert_resource(Terrain(Vec::from_iter(0..5_000)));
    let mut rules = Schedule::new();
    rules.add(Phase::FixedUpdate, |terrain: Res<Terrain>| assert_eq!(terrain.0.len(), 5_000));
    rig.join(ANN, Some(rules));
    rig.run(420);
    let ann = &rig.players[0];
    assert_eq!(ann.world.time().steps(), ann.client.predicted_tick());
}
