//! Who sees what.

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

fn seen(rig: &Rig, player: usize, entities: &[Entity]) -> Vec<bool> {
    let player = &rig.players[player];
    let sees = |entity: &Entity| {
        let has_copy = player.client.copy_of(*entity).is_some_and(|one| player.world.contains(one));
        assert_eq!(has_copy, rig.server.is_visible(player.id, *entity));
        has_copy
    };
    entities.iter().map(sees).collect()
}

#[test]
fn sets_and_the_rule_both_hide_an_entity_with_its_descendants_but_not_from_its_owner() {
    let mut rig = Rig::new(protocol());
    rig.server
        .limit_by_rule(|world, client, entity| client == BOB || !world.has::<Burning>(entity));
    rig.join(ANN, None);
    rig.join(BOB, None);
    let listed = rig.world.spawn((Replicated, VisibleTo::from_iter([ANN])));
    let child = rig.world.spawn_child(listed, Replicated).unwrap();
    let ruled = rig.world.spawn((Replicated, Burning));
    let both = rig.world.spawn((Replicated, Burning, VisibleTo::from_iter([ANN])));
    let owned = rig.world.spawn((Owner(ANN), Burning, VisibleTo::default()));
    let all = [listed, child, ruled, both, owned];
    rig.run(4);
    assert_eq!(seen(&rig, 0, &all), [true, true, false, false, true]);
    assert_eq!(seen(&rig, 1, &all), [false, false, true, false, false]);
}

#[test]
fn a_viewer_is_refused_where_distance_hides_nothing() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    rig.run(4);
    rig.take_bytes();
    rig.world.spawn((ship(ANN), Viewer::new(10.0)));
    let error = rig.server.send(&mut rig.world).unwrap_err();
    assert!(error.to_string().contains("limit_by_distance"));
    assert_eq!(rig.take_bytes(), 0);
}

fn by_distance() -> Rig {
    let mut rig = Rig::new(protocol());
    rig.server.limit_by_distance(&mut rig.world, |at: &Position| [at.x, at.y]).unwrap();
    rig.join(ANN, None);
    rig.join(BOB, None);
    rig.world.spawn((ship(ANN), Viewer { radius: 10.0, margin: 2.0 }));
    rig
}

#[test]
fn an_entity_enters_at_the_radius_leaves_beyond_the_margin_and_returns_as_it_now_is() {
    let mut rig = by_distance();
    let walker = rig.world.spawn(Replicated);
    let lantern = rig.world.spawn_child(walker, (Replicated, at(900.0, 0.0))).unwrap();
    let walk =
        [(11.0, false), (10.0, true), (12.0, true), (12.5, false), (11.0, false), (3.0, true)];
    for (step, (x, is_seen)) in (0..).zip(walk) {
        rig.world.insert(walker, (at(x, 0.0), Hull(step))).unwrap();
        rig.run(4);
        assert_eq!(seen(&rig, 0, &[walker, lantern]), [is_seen; 2], "at {x}");
        assert!(!is_seen || rig.players[0].value(walker) == Some(Hull(step)));
    }
}

#[test]
fn each_viewer_adds_to_the_view_and_distance_spares_what_has_no_place() {
    let mut rig = by_distance();
    rig.world.spawn((Owner(ANN), at(100.0, 0.0), Viewer::new(5.0)));
    let all = [
        rig.world.spawn((Replicated, at(103.0, 0.0))),
        rig.world.spawn((Replicated, at(50.0, 0.0))),
        rig.world.spawn((Replicated, at(50.0, 0.0), AlwaysNear)),
        rig.world.spawn((Replicated, Hull(1))),
        rig.world.spawn((Replicated, at(1.0, 0.0), VisibleTo::from_iter([BOB]))),
        rig.world.spawn(at(1.0, 0.0)),
    ];
    rig.run(4);
    assert_eq!(seen(&rig, 0, &all), [true, false, true, true, false, false]);
    assert_eq!(seen(&rig, 1, &all), [false, false, true, true, false, false]);
}

#[test]
fn an_entity_hides_its_descendants_also_through_one_that_is_not_replicated() {
    let mut rig = Rig::new(protocol());
    rig.server
        .limit_by_rule(|world, client, entity| client == BOB || !world.has::<Burning>(entity));
    rig.join(ANN, None);
    rig.join(BOB, None);
    let room = rig.world.spawn(VisibleTo::from_iter([ANN]));
    let chest = rig.world.spawn_child(room, Replicated).unwrap();
    let thief = rig.world.spawn_child(room, Owner(BOB)).unwrap();
    let ghost = rig.world.spawn((Replicated, Burning));
    let hand = rig.world.spawn_child(ghost, ()).unwrap();
    let sword = rig.world.spawn_child(hand, Replicated).unwrap();
    rig.run(4);
    assert_eq!(seen(&rig, 0, &[chest, thief, sword]), [true, true, false]);
    assert_eq!(seen(&rig, 1, &[chest, thief, sword]), [false, true, true]);
}

#[test]
fn a_private_hierarchy_keeps_its_order_and_changes_no_bit_that_others_are_sent() {
    let [first, second] = [0, 1].map(|choice| {
        let mut protocol = protocol();
        protocol.relation::<ChildOf>().owner_only();
        let mut rig = Rig::new(protocol);
        rig.join(ANN, None);
        rig.join(BOB, None);
        let bags = [ANN, ANN, BOB].map(|owner| rig.world.spawn(Owner(owner)));
        for bag in [bags[choice], bags[2]] {
            let gems = [(); 2].map(|()| rig.world.spawn_child(bag, Owner(ANN)).unwrap());
            rig.world.move_child(gems[choice], 0).unwrap();
        }
        rig.run(6);
        let ann = &rig.players[0];
        let gems = rig.world.children(bags[choice]).map(|gem| ann.copy(gem));
        assert!(ann.world.children(ann.copy(bags[choice])).eq(gems));
        let sent = rig.sent.lock().unwrap();
        Vec::from_iter(sent.iter().filter(|(client, ..)| *client == BOB).cloned())
    });
    assert!(first == second);
}

#[test]
fn a_descendant_that_stays_in_view_keeps_its_copy_when_its_ancestors_leave() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    let carriers = [(); 2].map(|()| rig.world.spawn((Replicated, Burning)));
    // Whichever way round the client takes them, one deck goes with its carrier.
    let decks = [(); 2].map(|()| rig.world.spawn((Replicated, Burning)));
    let stacks = [(carriers[0], decks[0]), (decks[1], carriers[1])];
    let ships = stacks.map(|(upper, lower)| {
        rig.world.relate(lower, ChildOf, upper).unwrap();
        rig.world.spawn_child(lower, Owner(ANN)).unwrap()
    });
    rig.run(4);
    let copies = |rig: &Rig| ships.map(|ship| rig.players[0].copy(ship));
    let before = copies(&rig);
    for (upper, _) in stacks {
        rig.world.insert(upper, VisibleTo::default()).unwrap();
    }
    rig.run(4);
    assert_eq!((copies(&rig), rig.players[0].world.len()), (before, 2));
}

#[test]
fn a_viewer_that_an_input_has_sent_to_infinity_harms_nobody() {
    let mut rig = by_distance();
    let rock = rig.world.spawn((Replicated, at(1.0, 0.0)));
    for x in [f32::MAX, f32::INFINITY, f32::NAN] {
        let stray = rig.world.spawn((Owner(BOB), at(x, 0.0), Viewer::new(5.0)));
        rig.run(4);
        assert_eq!([0, 1].map(|player| seen(&rig, player, &[rock])[0]), [true, false]);
        assert_eq!(rig.players[1].value::<Position>(stray).unwrap().x.to_string(), x.to_string());
    }
}
