//! A transaction is kept or undone as a whole.

use std::sync::{Arc, Mutex};

use sheaf_ecs::prelude::*;

use crate::allocations::allocations_of;
use crate::fixtures::*;

#[derive(Component, Debug, PartialEq)]
struct Unique(u32);

#[derive(Component, Debug, PartialEq)]
#[component(single_version)]
struct Odometer(u32);

#[derive(Component, Debug, PartialEq)]
#[component(transient)]
struct Sprite(u32);

#[derive(Resource, Clone, Debug, PartialEq)]
struct Gold(u32);

#[derive(Resource, Debug, PartialEq)]
struct Socket(u32);

#[derive(Relation, Clone, Debug, PartialEq)]
struct Owes(u32);

#[archetype]
struct Vessel {
    position: Position,
    hull: Hull,
}

fn hulls(world: &World) -> Vec<u32> {
    world.query::<&Hull>().iter().map(|hull| hull.0).collect()
}

fn fleet() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let ships = world.spawn_batch((0..4).map(|n| (Hull(n), at(0.0)))).collect();
    (world, ships)
}

fn raid(tx: &mut Transaction, ships: &[Entity]) -> sheaf_ecs::Result<Entity> {
    tx.get_mut::<Hull>(ships[3])?.0 += 10;
    tx.despawn(ships[0])?;
    tx.remove::<Hull>(ships[1])?;
    tx.insert_resource(Gold(1));
    Ok(tx.spawn((Hull(9), at(0.0))))
}

#[test]
fn it_sees_its_own_writes_and_commit_keeps_them() {
    let (mut world, ships) = fleet();
    let mut tx = world.transaction();
    let new = raid(&mut tx, &ships).unwrap();
    assert_eq!((hulls(&tx), tx.contains(new)), (vec![13, 2, 9], true));
    tx.commit().unwrap();
    assert_eq!((hulls(&world), world.resource::<Gold>().unwrap()), (vec![13, 2, 9], &Gold(1)));
    assert_eq!(world.spawn(()).index(), ships[0].index());
}

#[test]
fn rollback_a_drop_an_early_return_a_panic_and_a_leak_all_undo_it() {
    type Ending = fn(&mut World, &[Entity], &mut Entity);
    let endings: [Ending; 5] = [
        |world, ships, new| {
            let mut tx = world.transaction();
            *new = raid(&mut tx, ships).unwrap();
            tx.rollback();
        },
        |world, ships, new| *new = raid(&mut world.transaction(), ships).unwrap(),
        |world, ships, new| {
            let mut attempt = || {
                let mut tx = world.transaction();
                *new = raid(&mut tx, ships)?;
                tx.despawn(ships[0])?;
                tx.commit()
            };
            attempt().unwrap_err();
        },
        |world, ships, new| {
            panic_of(|| {
                let mut tx = world.transaction();
                *new = raid(&mut tx, ships).unwrap();
                panic!("midway");
            });
        },
        |world, ships, new| {
            let mut tx = world.transaction();
            *new = raid(&mut tx, ships).unwrap();
            std::mem::forget(tx);
            assert_eq!(world.get_mut::<Hull>(ships[3]).unwrap().0, 3);
        },
    ];
    for ending in endings {
        let ((mut world, ships), mut new) = (fleet(), Entity::DANGLING);
        ending(&mut world, &ships, &mut new);
        assert_eq!((hulls(&world), world.has_resource::<Gold>()), (vec![0, 1, 2, 3], false));
        ships.iter().for_each(|ship| world.despawn(ship).unwrap());
        assert!(world.spawn_batch((0..8).map(Hull)).all(|id| id != new));
        assert!(world.spawn_at(new, ()).is_err());
    }
}

#[test]
fn a_versioned_value_is_copied_once_and_only_then() {
    let (mut world, census) = (World::new(), Census::default());
    let ships: Vec<_> = world.spawn_batch((0..40).map(|_| census.token())).collect();
    let mut tx = world.transaction();
    for ship in ships[..20].iter().chain(&ships[..20]) {
        tx.get_mut::<Token>(ship).unwrap();
    }
    assert_eq!(census.alive(), 60);
    tx.commit().unwrap();
    assert_eq!(census.alive(), 40);
}

#[test]
fn writes_are_undone_by_mode_and_structure_always() {
    let mut world = World::new();
    let [ship, wreck] = [(); 2].map(|()| world.spawn((Hull(1), Unique(1), Odometer(1), Sprite(1))));
    let mut tx = world.transaction();
    let message = error_of(tx.get_mut::<(Hull, Unique)>(ship));
    assert!(["`Unique`", "`Clone`", "`single_version`"].iter().all(|part| message.contains(part)));
    assert!(tx.query_mut::<&mut Unique>().is_err());
    assert!(error_of(tx.take::<Unique>(ship)).contains("cannot take `Unique`"));

    let (hull, odometer) = tx.get_mut::<(Hull, Odometer)>(ship).unwrap();
    (hull.0, odometer.0) = (2, 2);
    tx.insert(ship, (Unique(2), Sprite(2))).unwrap();
    tx.remove::<(Odometer, Sprite)>(ship).unwrap();
    tx.despawn(wreck).unwrap();
    tx.rollback();

    type All = (Hull, Unique, Odometer, Sprite);
    assert_eq!(world.get::<All>(ship).unwrap(), (&Hull(1), &Unique(1), &Odometer(2), &Sprite(2)));
    assert_eq!(world.get::<All>(wreck).unwrap(), (&Hull(1), &Unique(1), &Odometer(1), &Sprite(1)));
}

#[test]
fn queries_are_undone_and_a_filter_limits_the_copy() {
    let ((mut world, ships), census) = (fleet(), Census::default());
    ships.iter().for_each(|ship| world.insert(ship, census.token()).unwrap());
    world.insert(ships[2], (Hostile, Disabled)).unwrap();
    let mut tx = world.transaction();
    let mut hidden =
        tx.query_mut::<(&mut Hull, &mut Position, &Token)>().unwrap().with::<Disabled>();
    hidden.for_each(|(hull, position, _)| (hull.0, position.x) = (7, 7.0));
    assert_eq!(
        tx.query_mut_filtered::<&mut Token, (With<Hostile>, With<Disabled>)>().unwrap().count(),
        1
    );
    assert_eq!(census.alive(), 5);
    assert!(error_of(tx.get_many_mut::<Hull, 2>([ships[0]; 2])).contains("is listed twice"));
    let [first, second] = tx.get_many_mut::<Hull, 2>([ships[0], ships[1]]).unwrap();
    std::mem::swap(first, second);
    drop(tx);
    assert_eq!(hulls(&world), [0, 1, 3]);
    let (hull, position) = world.get::<(Hull, Position)>(ships[2]).unwrap();
    assert_eq!((*hull, *position), (Hull(2), at(0.0)));
}

#[test]
fn resources_are_undone() {
    let mut world = World::new();
    world.insert_resource(Gold(1));
    world.insert_resource(Socket(1));
    let mut tx = world.transaction();
    tx.resource_mut::<Gold>().unwrap().0 = 2;
    assert!(error_of(tx.resource_mut::<Socket>()).contains("`single_version`"));
    tx.insert_resource(Socket(2));
    assert!(tx.remove_resource::<Gold>() && !tx.remove_resource::<Gold>());
    drop(tx);
    assert_eq!((world.resource().ok(), world.resource().ok()), (Some(&Gold(1)), Some(&Socket(1))));
}

#[test]
fn links_come_back_in_their_order_with_their_payloads() {
    let (mut world, ships) = fleet();
    let [a, b, c, d] = ships[..] else { panic!() };
    for (n, (source, target)) in (0..).zip([(a, b), (a, c), (d, c), (a, d), (b, c)]) {
        world.relate(source, Owes(n), target).unwrap();
    }
    world.set_key(d, "tender").unwrap();
    let mut tx = world.transaction();
    tx.relation_mut::<Owes>(a, b).unwrap().0 = 9;
    assert!(tx.unrelate::<Owes>(a, c).unwrap());
    tx.relate(a, Owes(8), c).unwrap();
    tx.despawn(d).unwrap();
    tx.set_key(a, "tender").unwrap();
    tx.unrelate_all::<Owes>(b).unwrap();
    drop(tx);
    assert_eq!(Vec::from_iter(world.targets::<Owes>(a)), [b, c, d]);
    assert_eq!(Vec::from_iter(world.sources::<Owes>(c)), [a, d, b]);
    assert_eq!([b, c, d].map(|target| world.relation::<Owes>(a, target).unwrap().0), [0, 1, 3]);
    assert_eq!((world.find("tender"), world.key(a)), (Some(d), None));
}

#[test]
fn archetype_accessors_prefabs_and_clones_take_part() {
    let mut world = World::new();
    let id = Vessel { position: at(1.0), hull: Hull(10) }.spawn(&mut world);
    world.define_prefab("buoy").with(Hull(1)).register().unwrap();
    let mut tx = world.transaction();
    Vessel::write_all(&mut tx, id).unwrap().hull.0 -= 4;
    tx.open_mut(id).unwrap().write(Vessel::POSITION).unwrap().x = 5.0;
    assert_eq!(Vessel::read_all(&tx, id).unwrap().hull.0, 6);
    assert_eq!(tx.open(id).unwrap().read(Vessel::POSITION).unwrap().x, 5.0);
    Vessel { position: at(1.0), hull: Hull(3) }.spawn(&mut tx);
    tx.spawn_prefab("buoy", ()).unwrap();
    tx.clone_entity(id).unwrap();
    tx.despawn(id).unwrap();
    drop(tx);
    let ship = Vessel::read_all(&world, id).unwrap();
    assert_eq!((*ship.hull, *ship.position, world.len()), (Hull(10), at(1.0), 1));
}

#[test]
fn observers_run_at_commit_with_removed_values_readable() {
    let ((mut world, ships), log) = (fleet(), Arc::new(Mutex::new(Vec::new())));
    world.relate(ships[2], ChildOf, ships[0]).unwrap();
    let (removed, added) = (log.clone(), log.clone());
    world.on_remove::<Hull>(move |e, world, commands| {
        let hull = world.get::<Hull>(e).unwrap().0;
        removed.lock().unwrap().push(("remove", hull, world.parent(e)));
        commands.spawn(Burning(hull));
    });
    world.on_add::<Hull>(move |e, world, _| {
        added.lock().unwrap().push(("add", world.get::<Hull>(e).unwrap().0, world.parent(e)));
    });

    raid(&mut world.transaction(), &ships).unwrap();
    let mut tx = world.transaction();
    tx.get_mut::<Hull>(ships[0]).unwrap().0 = 5;
    tx.despawn(ships[0]).unwrap();
    tx.spawn_child(ships[1], Hull(7)).unwrap();
    assert!(log.lock().unwrap().is_empty());
    tx.commit().unwrap();
    let expected = [("remove", 5, None), ("remove", 2, Some(ships[0])), ("add", 7, Some(ships[1]))];
    assert_eq!(*log.lock().unwrap(), expected);
    assert_eq!(sorted(world.query::<&Burning>().iter().map(|fire| fire.0)), [2, 5]);
}

#[test]
fn a_commit_whose_observers_fail_is_undone_with_their_commands() {
    let (mut world, ships) = fleet();
    world.on_set::<Burning>(|e, _, commands| {
        commands.spawn(Hull(50));
        commands.insert_resource(Socket(1));
        commands.insert(e, Burning(1));
    });
    world.on_add::<Hostile>(|_, _, commands| {
        commands.spawn(Hull(60));
        panic!("observer");
    });

    let mut tx = world.transaction();
    raid(&mut tx, &ships).unwrap();
    tx.insert(ships[2], Burning(0)).unwrap();
    assert!(error_of(tx.commit()).contains("after 64 waves"));

    let mut tx = world.transaction();
    tx.insert(ships[2], Hostile).unwrap();
    raid(&mut tx, &ships).unwrap();
    assert_eq!(panic_of(|| tx.commit()), "observer");

    assert!(world.flush().unwrap().is_empty());
    assert_eq!(
        (hulls(&world), world.len(), world.has_resource::<Socket>()),
        (vec![0, 1, 2, 3], 4, false)
    );
    assert_eq!(names_of(&world, ships[2]), ["Hull", "Position"]);
}

#[test]
fn a_factory_that_panics_in_a_transaction_drops_nothing_twice() {
    #[derive(Component)]
    #[component(requires(Unique = panic!("factory")))]
    struct Unbuildable;
    let (mut world, census) = (World::new(), Census::default());
    let ship = world.spawn(census.token());
    let mut tx = world.transaction();
    assert_eq!(panic_of(|| tx.try_add(ship, Unbuildable)), "factory");
    assert_eq!(panic_of(|| tx.insert(ship, (census.token(), Unbuildable))), "factory");
    tx.insert(ship, (census.token(), census.token())).unwrap();
    tx.commit().unwrap();

    let mut tx = world.transaction();
    assert_eq!(panic_of(|| tx.try_add(ship, Unbuildable)), "factory");
    tx.commit().unwrap();
    world.on_set::<Token>(|_, _, _| {});
    world.insert(ship, census.token()).unwrap();
    assert_eq!(census.alive(), 1);
}

#[test]
fn a_warm_write_and_commit_allocates_nothing() {
    let (mut world, ships) = fleet();
    let mut pay = || {
        let mut tx = world.transaction();
        tx.get_mut::<(Hull, Position)>(ships[1]).unwrap().0.0 += 1;
        tx.commit().unwrap();
    };
    pay();
    assert_eq!(allocations_of(pay), 0);
}

#[test]
fn inside_a_barrier_it_owns_its_observers_commands_and_no_others() {
    let mut world = World::new();
    world.on_add::<Hull>(|ship, world, commands| {
        let hull = world.get::<Hull>(ship).unwrap().0;
        assert_ne!(hull, 0, "no hull");
        commands.spawn(Burning(hull));
    });
    let fires = |world: &World| sorted(world.query::<&Burning>().iter().map(|fire| fire.0));
    let mut commands = world.commands();
    commands.spawn(Hull(1));
    commands.queue(move |world| {
        let mut kept = world.transaction();
        kept.spawn(Hull(2));
        kept.commit().unwrap();
        assert_eq!(fires(world), [2]);

        let mut failed = world.transaction();
        failed.spawn_batch([Hull(3), Hull(0)]);
        assert!(panic_of(|| failed.commit()).contains("no hull"));
    });
    world.flush().unwrap();
    assert_eq!((hulls(&world), fires(&world)), (vec![1, 2], vec![1, 2]));
}

#[test]
fn the_log_owns_a_value_as_its_observers_left_it() {
    #[derive(Component, Default)]
    struct Diary(Mutex<Vec<Token>>);

    let (mut world, census) = (World::new(), Census::default());
    let ship = world.spawn(Diary(Mutex::new(vec![census.token()])));
    let counted = census.clone();
    // This moves the entries to another allocation, through a shared reference.
    world.on_replace::<Diary>(move |ship, world, _| {
        *world.get::<Diary>(ship).unwrap().0.lock().unwrap() = vec![counted.token(); 3];
    });
    world.on_set::<Diary>(|_, _, _| panic!("observer"));
    let mut tx = world.transaction();
    tx.insert(ship, Diary::default()).unwrap();
    assert_eq!(panic_of(|| tx.commit()), "observer");
    assert_eq!((world.get::<Diary>(ship).unwrap().0.lock().unwrap().len(), census.alive()), (3, 3));
    drop(world);
    assert_eq!(census.alive(), 0);
}
