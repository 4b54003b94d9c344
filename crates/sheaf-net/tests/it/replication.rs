//! What arrives, and in how many bytes.

use std::collections::BTreeMap;

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

fn watched() -> Rig {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    rig.join(BOB, None);
    rig.run(5);
    rig
}

#[test]
fn only_listed_types_of_marked_entities_arrive_and_private_ones_only_at_the_owner() {
    let mut rig = watched();
    let ship = rig.world.spawn((Owner(ANN), Hull(3), Plan(7), Unlisted(1)));
    let turret = rig.world.spawn_child(ship, (Replicated, Plan(8))).unwrap();
    let unmarked = rig.world.spawn(Hull(4));
    rig.run(2);
    let [ann, bob] = &rig.players[..] else { unreachable!() };
    assert_eq!((ann.value(ship), bob.value(ship)), (Some(Hull(3)), Some(Hull(3))));
    assert_eq!((ann.value(ship), bob.value::<Plan>(ship)), (Some(Plan(7)), None));
    assert_eq!((ann.value(turret), bob.value::<Plan>(turret)), (Some(Plan(8)), None));
    assert_eq!((ann.value::<Unlisted>(ship), bob.value::<Owner>(ship)), (None, None));
    assert_eq!(ann.client.copy_of(unmarked), None);

    rig.world.insert(ship, Owner(BOB)).unwrap();
    rig.run(2);
    let [ann, bob] = &rig.players[..] else { unreachable!() };
    assert_eq!((ann.value::<Plan>(turret), bob.value(turret)), (None, Some(Plan(8))));
}

#[test]
fn the_server_simulates_the_rounded_values_that_it_sends() {
    #[derive(Data, Clone, Debug, PartialEq)]
    enum Leg {
        Rest,
        Walk { to: [f32; 2], then: Option<Box<Leg>> },
    }
    #[derive(Component, Data, Clone, Debug, PartialEq)]
    struct Route {
        note: Value,
        legs: BTreeMap<String, Leg>,
        heading: f64,
        exact: f32,
    }
    let route = |x: f32, heading| {
        let then = Some(Box::new(Leg::Walk { to: [x, -x], then: Some(Box::new(Leg::Rest)) }));
        let legs = BTreeMap::from([("out".to_owned(), Leg::Walk { to: [1.0, x], then })]);
        let note = Value::record([("tags", vec!["a", "b"].into()), ("mass", 0.123f32.into())]);
        Route { note, legs, heading, exact: 0.123 }
    };
    let mut protocol = protocol();
    protocol.component::<Route>().field_precision("legs", 0.5).field_precision("heading", 1.0);
    let mut rig = Rig::new(protocol);
    rig.join(ANN, None);
    let walker = rig.world.spawn((Replicated, at(1.234, -0.004), route(2.4, 89.7)));
    let far = rig.world.spawn((Replicated, at(f32::INFINITY, -3e30), route(f32::MAX, f64::MIN)));
    let lost = rig.world.spawn((Replicated, at(f32::NAN, 0.0)));
    rig.run(5);
    let ann = &rig.players[0];
    for (world, [walker, far, lost]) in [
        (&rig.world, [walker, far, lost]),
        (&ann.world, [walker, far, lost].map(|one| ann.copy(one))),
    ] {
        assert_eq!(value(world, walker), Some(at(1.23, 0.0)));
        assert_eq!(value(world, walker), Some(route(2.5, 90.0)));
        assert_eq!(value(world, far), Some(at(f32::INFINITY, -3e30)));
        assert_eq!(value(world, far), Some(route(f32::MAX, f64::MIN)));
        assert!(value::<Position>(world, lost).unwrap().x.is_nan());
    }
}

#[test]
fn a_reference_to_a_hidden_entity_is_harmless_and_comes_right() {
    let mut rig = watched();
    let hidden = [(); 2].map(|()| rig.world.spawn((Replicated, VisibleTo::default())));
    let hunter = rig.world.spawn((Replicated, Aim(hidden[0]), Grudges(hidden.into())));
    rig.world.relate(hunter, Escorts(5), hidden[0]).unwrap();
    rig.world.insert_resource(Leader(hidden[0]));
    for is_shown in [false, true, false, true] {
        rig.world.insert(hidden[0], VisibleTo::from_iter(Some(ANN).filter(|_| is_shown))).unwrap();
        rig.run(4);
        let ann = &rig.players[0];
        let Aim(aim) = ann.value(hunter).unwrap();
        assert_eq!(ann.world.contains(aim), is_shown);
        assert_eq!(Some(aim).filter(|_| is_shown), ann.client.copy_of(hidden[0]));
        assert_eq!(ann.world.resource::<Leader>().unwrap().0, aim);
        assert_eq!(ann.world.target::<Escorts>(ann.copy(hunter)), ann.client.copy_of(hidden[0]));
        assert_eq!(ann.value::<Grudges>(hunter).unwrap().0.len(), 2);
    }
}

#[test]
fn a_large_value_sends_what_changed_in_it() {
    let mut rig = Rig::new(protocol());
    rig.network.set_conditions(stormy(0.1));
    rig.join(ANN, None);
    let mut dice = Dice(1);
    rig.world.insert_resource(Terrain((0..25_000).map(|_| dice.below(200) as u32).collect()));
    rig.run(150);
    let changes: [fn(&mut Vec<u32>); 4] = [
        |cells| cells[12_345] += 1,
        |cells| cells.insert(7, 99),
        |cells| drop(cells.drain(100..5_000)),
        |cells| cells.rotate_left(333),
    ];
    for change in changes {
        assert_eq!(rig.players[0].world.resource::<Terrain>().ok(), rig.world.resource().ok());
        rig.take_bytes();
        change(&mut rig.world.resource_mut::<Terrain>().unwrap().0);
        rig.run(1);
        assert!(rig.take_bytes() < 100);
        rig.run(25);
    }
    assert_eq!(rig.players[0].world.resource::<Terrain>().ok(), rig.world.resource().ok());
    rig.world.remove_resource::<Terrain>();
    rig.run(25);
    assert!(!rig.players[0].world.has_resource::<Terrain>());
}

#[test]
fn what_stands_still_takes_no_bytes_and_steady_motion_under_two() {
    let mut rig = Rig::new(protocol());
    rig.network.set_conditions(delay(3));
    rig.join(ANN, None);
    rig.world.spawn_batch((0..100).map(|n| (Replicated, at(n as f32 * 3.7, 500.0), Hull(n))));
    rig.run(40);
    rig.take_bytes();
    rig.run(1);
    assert!(rig.take_bytes() <= 9);
    rig.rules.add(Phase::FixedUpdate, |all: Query<&mut Position>| {
        all.into_iter().for_each(|mut position| position.x += 0.137);
    });
    rig.run(30);
    rig.take_bytes();
    rig.run(1);
    assert!(rig.take_bytes() < 200);
}

#[test]
fn a_child_outlives_a_parent_that_leaves_view_and_children_keep_their_order() {
    let mut rig = watched();
    let parent = rig.world.spawn(Replicated);
    let children = [(); 3].map(|()| rig.world.spawn_child(parent, Replicated).unwrap());
    rig.world.insert(children[1], Owner(ANN)).unwrap();
    rig.world.move_child(children[2], 0).unwrap();
    rig.run(2);
    let ann = &rig.players[0];
    let copies = children.map(|child| ann.copy(child));
    assert!(ann.world.children(ann.copy(parent)).eq([copies[2], copies[0], copies[1]]));

    rig.world.insert(parent, VisibleTo::default()).unwrap();
    rig.run(2);
    let ann = &rig.players[0];
    assert_eq!((ann.world.len(), ann.copy(children[1])), (1, copies[1]));
}

#[test]
fn a_mistake_in_the_protocol_is_named() {
    #[derive(Component, Data)]
    #[component(transient)]
    struct Sprite;
    #[derive(Component, Data)]
    struct Cached(f32, #[data(skip)] ());
    #[derive(Component, Data)]
    #[data(name = "Hull")]
    struct Twin;
    #[derive(Component, Data, Default)]
    struct Mouse;
    #[derive(Resource, Data)]
    #[resource(transient)]
    struct Camera;

    type Mistake = fn(&mut Protocol);
    let mistakes: [(Mistake, &str); 9] = [
        (|one| _ = one.component::<Sprite>(), "`Sprite` is transient"),
        (|one| _ = one.resource::<Camera>(), "`Camera` is transient"),
        (|one| _ = one.component::<Remote>(), "`net::Remote` cannot be sent"),
        (|one| _ = one.component::<Cached>().precision(1.0), "skipped field `1`"),
        (|one| _ = one.component::<Hull>().precision(1.0), "`Hull` has a precision, but no float"),
        (|one| _ = one.component::<Position>().field_precision("z", 1.0), "`Position.z`"),
        (|one| _ = one.component::<Position>().precision(0.0), "the precision 0"),
        (|one| _ = one.component::<Twin>(), "both the component `Hull`"),
        (|one| one.input::<Mouse>(), "second type of input"),
    ];
    for (mistake, words) in mistakes {
        let mut protocol = protocol();
        mistake(&mut protocol);
        let error = Server::new(&mut World::new(), &protocol, MemoryNetwork::new(0).server());
        let error = error.unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("help:"), "{error}");
    }
}

#[test]
fn listing_a_type_again_widens_only_what_the_game_did_not_narrow() {
    let mut protocol = protocol();
    protocol.component::<Plan>();
    protocol.component::<Owner>();
    protocol.component::<Steering>();
    let mut rig = Rig::new(protocol);
    rig.join(BOB, None);
    let ship = rig.world.spawn((ship(ANN), Plan(1)));
    rig.run(4);
    let bob = &rig.players[0];
    assert_eq!((bob.value(ship), bob.value::<Plan>(ship)), (Some(Owner(ANN)), None));
    assert!(bob.value::<Steering>(ship).is_some() && bob.value::<Predicted>(ship).is_none());
}
