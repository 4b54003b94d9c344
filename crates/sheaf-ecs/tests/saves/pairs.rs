//! Pairs of features that the model test does not mix: each works, or is refused.

use sheaf_ecs::SharedStore;
use sheaf_ecs::delta::{Feed, Replica};

use super::*;
#[cfg(feature = "store")]
use crate::disk::Disk;

#[cfg(feature = "store")]
fn open(disk: &Disk, world: &mut World) -> sheaf_ecs::Result<Store> {
    Store::options().open_backend(disk.clone(), world)
}

/// The world by way of each feature that copies all of its state.
fn copies(world: &mut World) -> Vec<World> {
    let snapshot = world.snapshot().unwrap();
    #[cfg(feature = "store")]
    let recovered = {
        let (disk, mut recovered) = (Disk::default(), World::new());
        open(&disk, world).unwrap();
        open(&disk, &mut recovered).unwrap();
        recovered
    };
    vec![
        snapshot.fork(),
        loaded(&bytes(world)),
        loaded(&bytes(snapshot.world())).snapshot().unwrap().fork(),
        #[cfg(feature = "store")]
        recovered,
    ]
}

fn replica_of(world: &World) -> World {
    let mut copy = World::new();
    Replica::new().apply(&mut copy, &Feed::new().delta(world).unwrap()).unwrap();
    copy
}

#[test]
fn nothing_copies_or_replaces_the_state_while_a_resource_is_lent() {
    const LENT: &[&str] = &["`Tally` is lent", "after the scope"];
    let (mut world, mut feed) = (fleet(8), Feed::new());
    let (save, snapshot, delta) =
        (bytes(&world), world.snapshot().unwrap(), feed.delta(&world).unwrap());
    let mut client = World::new();
    client.insert_resource(Tally::default());
    let applied =
        client.resource_scope(|client, _: &mut Tally| Replica::new().apply(client, &delta));
    assert_fails(applied.unwrap(), LENT);
    #[cfg(feature = "store")]
    let mut store = open(&Disk::default(), &mut world).unwrap();

    let lent = |world: &mut World, _: &mut Tally| {
        assert_fails(world.save(Vec::new()), LENT);
        assert_fails(world.checksum(), LENT);
        assert_fails(client.diff(world), LENT);
        assert_fails(world.snapshot(), LENT);
        assert_fails(world.restore(&snapshot), LENT);
        assert_fails(world.load(&*save), LENT);
        assert_fails(feed.delta(world), LENT);
        #[cfg(feature = "scene")]
        assert_fails(world.to_scene(), LENT);
        #[cfg(feature = "store")]
        {
            assert_fails(store.persist(world), LENT);
            assert_fails(open(&Disk::default(), world), LENT);
            let mut tx = store.transaction(world);
            tx.get_mut::<Plating>(nth(0)).unwrap().0 = 1;
            assert_fails(tx.commit(), LENT);
        }
        world.saver().without_resources().save(Vec::new()).unwrap();
        Feed::builder().without_type("Tally").build().delta(world).unwrap();
    };
    world.resource_scope(lent).unwrap();
    assert!(bytes(&world) == save);
    assert_eq!(feed.point(), 1);
}

#[test]
fn a_lent_transient_resource_stops_nothing_and_a_loan_ends_with_its_scope() {
    let (mut world, mut other) = (fleet(8), World::new());
    world.insert_resource(Window(1));
    let copies = world.resource_scope(|world, _: &mut Window| copies(world)).unwrap();
    copies.iter().for_each(|copy| assert_same(&world, copy));

    world.resource_scope(|world, _: &mut Tally| std::mem::swap(world, &mut other)).unwrap();
    assert!(world.checksum().is_ok() && other.checksum().is_ok());
}

#[test]
fn a_replica_notices_that_its_world_was_restored_or_loaded() {
    let (mut source, mut feed) = (fleet(8), Feed::new());
    let (mut client, mut replica) = (World::new(), Replica::new());
    let mut next = |armour| {
        source.get_mut::<Plating>(nth(0)).unwrap().0 = armour;
        feed.delta(&source).unwrap()
    };
    let mut snapshots = vec![client.snapshot().unwrap()];
    for armour in [1, 2] {
        replica.apply(&mut client, &next(armour)).unwrap();
        snapshots.push(client.snapshot().unwrap());
    }
    let (save, delta) = (bytes(&client), next(3));
    for snapshot in &snapshots[..2] {
        client.restore(snapshot).unwrap();
        assert_fails(replica.apply(&mut client, &delta), &["at point 2", "a restore or a load"]);
    }
    client.restore(&snapshots[2]).unwrap();
    client.load(&*save).unwrap();
    assert_fails(replica.apply(&mut client, &delta), &["a restore or a load"]);
    assert!(bytes(&client) == save);

    client.restore(&snapshots[2]).unwrap();
    replica.apply(&mut client, &delta).unwrap();
    assert_eq!(client.get::<Plating>(nth(0)).unwrap().0, 3);
}

#[test]
fn a_schedule_goes_on_alike_in_any_copy_and_after_any_way_back() {
    let future = |world: &mut World, schedule: &mut Schedule| {
        (0..6).for_each(|_| schedule.step(world).unwrap());
        bytes(world)
    };
    let (mut world, mut steps) = (fleet(12), schedule());
    future(&mut world, &mut steps);
    let (copies, snapshot, save) = (copies(&mut world), world.snapshot().unwrap(), bytes(&world));
    let expected = future(&mut world, &mut steps);
    for mut copy in copies {
        assert!(future(&mut copy, &mut schedule()) == expected);
    }
    // Each way back follows the other, with the same schedule running.
    for _ in 0..2 {
        world.restore(&snapshot).unwrap();
        assert!(bytes(&world) == save && future(&mut world, &mut steps) == expected);
        world.load(&*save).unwrap();
        let mut abandoned = world.transaction();
        abandoned.remove::<Plating>(order(&abandoned)[0]).unwrap();
        drop(abandoned);
        assert!(future(&mut world, &mut steps) == expected);
    }
}

#[test]
fn disabled_entities_stay_so_in_every_copy_and_a_pop_enables_only_those_of_its_state() {
    let visible =
        |world: &World| world.query::<&Plating>().iter().map(|one| one.0).collect::<Vec<_>>();
    let define = |world: &mut World| {
        world.define_state::<Voyage>().while_covered(WhileCovered::Disable).register()
    };
    let mut world = World::new();
    define(&mut world).unwrap();
    world.push_state::<Voyage>().unwrap();
    let ships = [world.spawn(Plating(1)), world.spawn((Plating(2), Disabled))];
    world.push_state::<Harbour>().unwrap();
    world.spawn(Plating(3));

    let mut tx = world.transaction();
    tx.remove::<Disabled>(ships[0]).unwrap();
    tx.despawn(ships[1]).unwrap();
    tx.rollback();
    let snapshot = world.snapshot().unwrap();
    assert_eq!(snapshot.get::<Plating>(ships[1]).unwrap().0, 2);
    world.pop_state().unwrap();
    world.restore(&snapshot).unwrap();

    let mut all = copies(&mut world);
    all.push(replica_of(&world));
    for copy in &mut all {
        assert_fails(define(copy), &["`Voyage`", "before use"]);
        *copy = copy.snapshot().unwrap().fork_with(define).unwrap();
    }
    // These have no definition, and yet must undo what the cover did.
    all.extend(copies(&mut world));
    all.push(world);
    for mut copy in all {
        assert_eq!((visible(&copy), copy.len()), (vec![3], 3));
        copy.pop_state().unwrap();
        assert_eq!((visible(&copy), copy.len()), (vec![1], 2));
    }
}

#[test]
fn a_disabled_entity_is_merged_and_written_to_a_scene_as_such() {
    let mut world = World::new();
    world.spawn((Plating(1), Disabled));
    world.merge(&*bytes(&world)).unwrap();
    assert_eq!(world.query::<&Plating>().with::<Disabled>().count(), 2);
    #[cfg(feature = "scene")]
    {
        world.spawn_scene(&world.to_scene().unwrap()).unwrap();
        assert_eq!(world.query::<&Plating>().with::<Disabled>().count(), 4);
    }
}

#[test]
fn a_guest_from_another_world_is_part_of_every_copy() {
    let index = EntityIndex::new();
    let (mut home, mut world) = (World::with_index(&index), World::with_index(&index));
    let own = world.spawn(Plating(-1));
    let guests: Vec<_> = home.spawn_batch((0..40).map(|n| (Plating(n), Aim(own)))).collect();
    guests.iter().for_each(|guest| home.move_entity(guest, &mut world).unwrap());
    world.relate(guests[3], ChildOf, own).unwrap();
    world.transaction().despawn(own).unwrap();

    let (snapshot, mut all) = (world.snapshot().unwrap(), copies(&mut world));
    all.iter().for_each(|copy| assert_same(&world, copy));
    all.push(replica_of(&world));
    for (guest, n) in guests.iter().zip(0..) {
        assert_eq!(snapshot.get::<(Plating, Aim)>(guest).unwrap(), (&Plating(n), &Aim(own)));
        assert!(all.iter().all(|copy| copy.get::<Plating>(guest).unwrap().0 == n));
    }
    let map = home.merge(&*bytes(&world)).unwrap();
    assert!(map.iter().all(|(_, new)| index.origin_world(new) == 0 && !guests.contains(&new)));
    assert_eq!(home.parent(map.get(guests[3]).unwrap()), map.get(own));
    assert_fails(all[0].move_entity(guests[0], &mut home), &["index"]);
}

#[test]
fn a_shared_store_and_its_handle_are_outside_every_history() {
    let index = EntityIndex::new();
    let (mut world, shared) = (World::with_index(&index), SharedStore::<Plating>::new(&index));
    let ship = world.spawn(());
    let (snapshot, save) = (world.snapshot().unwrap(), bytes(&world));
    let tx = world.transaction();
    shared.write(&tx).unwrap().insert(ship, Plating(4)).unwrap();
    tx.rollback();
    assert!(bytes(&world) == save);
    world.restore(&snapshot).unwrap();
    world.load(&*save).unwrap();
    assert_eq!(shared.read(&world).unwrap().get(ship).unwrap().0, 4);
    assert_fails(shared.read(&snapshot.fork()), &["index"]);

    world.insert_resource(shared.clone());
    assert!(bytes(&world) == save);
    world.restore(&snapshot).unwrap();
    world.load(&*save).unwrap();
    assert!(world.has_resource::<SharedStore<Plating>>());
}

#[cfg(feature = "scene")]
#[test]
fn a_restore_undoes_a_reload_and_the_next_reload_writes_what_its_file_changes() {
    let scene = |armour: i32, lane: u8, more: &str| {
        format!("[entity.a]\nPlating = {armour}\nCourse.lane = {lane}\n{more}")
            .parse::<Scene>()
            .unwrap()
    };
    let mut world = World::new();
    world.register::<(Plating, Course)>().unwrap();
    let mut level = world.spawn_scene(&scene(1, 1, "")).unwrap();
    let (a, before) = (level.get("a").unwrap(), world.snapshot().unwrap());
    world.reload_scene(&mut level, &scene(2, 1, "[entity.b]\nPlating = 7")).unwrap();
    world.restore(&before).unwrap();
    assert_eq!((world.len(), world.get::<Plating>(a).unwrap().0), (1, 1));

    world.reload_scene(&mut level, &scene(2, 3, "[entity.b]\nPlating = 7")).unwrap();
    let (plating, course) = world.get::<(Plating, Course)>(a).unwrap();
    assert_eq!((plating.0, course.lane), (1, 3));
    assert_eq!(world.get::<Plating>(level.get("b").unwrap()).unwrap().0, 7);
}
