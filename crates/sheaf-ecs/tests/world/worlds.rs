//! Worlds on one entity index have disjoint ids, trade entities and share stores.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use sheaf_ecs::SharedStore;
use sheaf_ecs::prelude::*;

use crate::fixtures::*;

fn siblings<const N: usize>() -> (EntityIndex, [World; N]) {
    let index = EntityIndex::new();
    let worlds = [(); N].map(|()| World::with_index(&index));
    (index, worlds)
}

/// Spawns and despawns, and returns every id that was handed out.
fn churn(world: &mut World, count: u32) -> Vec<Entity> {
    let spawn = |n| {
        let entity = world.spawn((Hull(n), Burning(n)));
        if n % 3 == 0 {
            world.despawn(entity).unwrap();
        }
        entity
    };
    (0..count).map(spawn).collect()
}

#[test]
fn worlds_on_threads_never_share_an_id_and_do_not_affect_each_other() {
    let (_, mut worlds) = siblings::<3>();
    let ids = std::thread::scope(|scope| {
        let threads = worlds.each_mut().map(|world| scope.spawn(|| churn(world, 5000)));
        threads.map(|thread| thread.join().unwrap())
    });
    assert_eq!(ids.iter().flatten().collect::<HashSet<_>>().len(), 15_000);
    assert!(!worlds[0].contains(ids[1][1]));
    assert_eq!(worlds[2].get::<Burning>(ids[2][4]).unwrap(), &Burning(4));

    let (_, [_, mut alone]) = siblings();
    assert_eq!(churn(&mut alone, 5000), ids[1]);
}

#[test]
fn an_index_has_a_limited_number_of_ranges_of_limited_size() {
    let index = EntityIndex::for_worlds(2);
    let [_, mut last] = [(); 2].map(|()| World::with_index(&index));
    assert!(error_of(World::try_with_index(&index)).contains("has had its 2 worlds"));
    let first = last.spawn(());
    assert_eq!((index.origin_world(first), index.origin_row(first)), (1, 0));

    let mut small = World::with_index(&EntityIndex::for_worlds(1 << 16));
    small.spawn_batch((0..1 << 16).map(|_| ()));
    assert!(panic_of(|| small.spawn(())).contains("run out of entity ids"));
    assert_eq!(small.len(), 1 << 16);
}

#[test]
fn an_entity_moves_with_its_id_values_and_key() {
    let ((_, [mut a, mut b]), census) = (siblings(), Census::default());
    let ship = a.spawn((Hull(1), at(2.0), Burning(3), Hostile, census.token()));
    let stays = a.spawn((Hull(4), at(5.0), Burning(6), Hostile, census.token()));
    a.set_key(ship, "flagship").unwrap();
    b.spawn(Name("first".into()));

    for _ in 0..2 {
        a.move_entity(ship, &mut b).unwrap();
        assert_eq!(
            (a.contains(ship), a.find("flagship"), b.find("flagship")),
            (false, None, Some(ship))
        );
        assert_eq!(names_of(&b, ship), ["Burning", "Hostile", "Hull", "Position", "Token"]);
        let (hull, position, burning) = b.get::<(Hull, Position, Burning)>(ship).unwrap();
        assert_eq!((*hull, *position, *burning), (Hull(1), at(2.0), Burning(3)));
        assert_eq!(a.get::<(Hull, Burning)>(stays).unwrap(), (&Hull(4), &Burning(6)));
        assert_ne!(a.spawn(()).index(), ship.index());
        b.move_entity(ship, &mut a).unwrap();
    }
    assert_eq!((a.has::<Token>(ship), census.alive()), (true, 2));
    drop(a);
    assert_eq!(census.alive(), 0);
}

#[test]
fn observers_see_a_despawn_and_a_spawn() {
    let ((_, [mut a, mut b]), log) = (siblings(), Arc::new(Mutex::new(Vec::new())));
    let (left, arrived) = (log.clone(), log.clone());
    a.on_remove::<Hull>(move |e, world, _| {
        left.lock().unwrap().push(("left", world.has::<Hull>(e)))
    });
    b.on_add::<Hull>(move |e, world, commands| {
        arrived.lock().unwrap().push(("arrived", world.has::<Hull>(e)));
        commands.insert(e, Hostile);
    });
    let ship = a.spawn(Hull(1));
    a.move_entity(ship, &mut b).unwrap();
    assert_eq!(*log.lock().unwrap(), [("left", true), ("arrived", true)]);
    assert!(b.has::<Hostile>(ship));
}

#[test]
fn a_move_that_cannot_be_made_changes_nothing() {
    let (_, [mut a, mut b]) = siblings();
    let [ship, turret] = [1, 2].map(|n| a.spawn(Hull(n)));
    assert!(
        error_of(a.move_entity(ship, &mut World::new())).contains("not on the same entity index")
    );
    assert!(error_of(a.move_entity(ship, &mut siblings::<1>().1[0])).contains("not on the same"));
    a.relate(turret, ChildOf, ship).unwrap();
    assert!(error_of(a.move_entity(ship, &mut b)).contains("has a `ChildOf` link"));
    a.unrelate::<ChildOf>(turret, ship).unwrap();
    let holder = b.spawn(());
    a.set_key(ship, "flagship").unwrap();
    b.set_key(holder, "flagship").unwrap();
    assert!(error_of(a.move_entity(ship, &mut b)).contains("is held by"));
    b.spawn_at(turret, ()).unwrap();
    assert!(error_of(a.move_entity(turret, &mut b)).contains("in use"));
    assert_eq!((a.len(), b.len(), a.find("flagship")), (2, 2, Some(ship)));
}

#[test]
fn indexes_of_entities_that_died_abroad_are_reused_at_home_only() {
    let (index, [mut a, mut b, mut c]) = siblings();
    let (mut seen, mut travellers) = (HashSet::new(), Vec::new());
    for round in 0..2000 {
        let ship = a.spawn(Hull(round));
        assert!(seen.insert(ship) && seen.insert(b.spawn(())));
        a.move_entity(ship, &mut b).unwrap();
        if round % 100 == 0 {
            b.move_entity(ship, &mut c).unwrap();
            travellers.push(ship.index());
        } else {
            assert!(!travellers.contains(&ship.index()));
            b.despawn(ship).unwrap();
        }
    }
    assert!(b.query::<Entity>().iter().all(|entity| index.origin_world(entity) == 1));
    assert!(index.origin_row(a.spawn(())) < 40);
    assert_eq!(c.len(), 20);
}

#[test]
fn a_shared_value_is_stored_once_and_seen_by_all() {
    let ((index, [mut a, mut b]), census) = (siblings(), Census::default());
    let names = SharedStore::<Name>::new(&index);
    b.insert_resource(names.clone());
    let ids: Vec<_> = a.spawn_batch((0..100).map(Hull)).chain([b.spawn(())]).collect();
    for id in &ids {
        names.write(&a).unwrap().insert(id, Name(id.to_string())).unwrap();
    }
    let through_b = b.resource::<SharedStore<Name>>().unwrap();
    through_b.write(&b).unwrap().get_mut(ids[0]).unwrap().0.push('!');
    assert_eq!(names.read(&a).unwrap().get(ids[0]).unwrap().0, "0v1!");
    assert_eq!(names.write(&a).unwrap().remove(ids[100]), Some(Name(ids[100].to_string())));
    assert!(error_of(names.read(&a).unwrap().get(ids[100])).contains("has no `Name`"));

    let tokens = SharedStore::<Token>::new(&index);
    a.despawn(ids[0]).unwrap();
    let successor = a.spawn(());
    let mut writing = tokens.write(&a).unwrap();
    writing.insert(ids[0], census.token()).unwrap();
    assert!(writing.get(successor).is_err());
    writing.insert(successor, census.token()).unwrap();
    assert!(writing.insert(ids[0], census.token()).is_err() && writing.get(ids[0]).is_err());
    assert_eq!(census.alive(), 1);
    drop(writing);
    drop(tokens);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_growing_store_reuses_rows_and_does_not_grow_with_an_id() {
    #[derive(Component)]
    struct Huge([u8; 1 << 16]);
    let index = EntityIndex::for_worlds(2);
    let (world, store) = (World::with_index(&index), SharedStore::<Huge>::new(&index));
    let far = |n: u8| Entity::from_bits(1 << 32 | 0x7fff_ff00 | u64::from(n)).unwrap();
    let mut writing = store.write(&world).unwrap();
    for n in 0..40 {
        writing.insert(far(n), Huge([n; _])).unwrap();
        if n % 3 == 2 {
            assert_eq!(writing.remove(far(n - 1)).unwrap().0[0], n - 1);
        }
    }
    for n in 0..40 {
        assert_eq!(writing.get(far(n)).ok().map(|huge| huge.0[9]), (n % 3 != 1).then_some(n));
    }
}

#[test]
fn a_fixed_store_is_zeroed_and_stays_in_the_callers_buffer() {
    let (index, [mut a, mut b]) = siblings();
    let buffer = vec![0xff; SharedStore::<Position>::buffer_size(2, 3)];
    let inside = buffer.as_ptr_range();
    let store = SharedStore::<Position>::in_buffer(&index, 2, 3, buffer).unwrap();
    let (first, ships) = (a.spawn(()), [(); 3].map(|()| b.spawn(())));

    let mut writing = store.write(&b).unwrap();
    let columns = writing.columns_mut().unwrap();
    assert_eq!((&*columns.x, &*columns.y), (&[0.0; 3][..], &[0.0; 3][..]));
    let address = columns.y.as_ptr();
    assert!(inside.contains(&address.cast()));
    writing.insert(first, at(7.0)).unwrap();
    ships.iter().for_each(|ship| writing.insert(ship, at(1.0)).unwrap());
    writing.columns_mut().unwrap().y[2] = 9.0;
    writing.remove(ships[0]).unwrap();
    assert_eq!(writing.owners(), [None, Some(ships[1]), Some(ships[2])]);
    assert_eq!(writing.columns().unwrap().y, [0.0, -1.0, 9.0]);
    assert_eq!(writing.columns().unwrap().y.as_ptr(), address);
    drop(writing);
    let reading = store.read(&a).unwrap();
    assert_eq!(
        (reading.get(ships[2]).unwrap().y, reading.columns().unwrap().x),
        (9.0, &[7.0, 0.0, 0.0][..])
    );
}

#[test]
fn misusing_a_store_is_an_error() {
    let (index, [mut a, mut b]) = siblings();
    let store = SharedStore::<Position>::with_capacity(&index, 1, 1).unwrap();
    let [_, second] = [(); 2].map(|()| a.spawn(()));
    for past in [second, b.spawn(())] {
        let message = error_of(store.write(&a).unwrap().insert(past, at(1.0)));
        assert!(message.contains("past the store's capacity of 1 rows"), "{message}");
    }
    assert!(error_of(store.read(&World::new())).contains("not on the same entity index"));
    assert!(error_of(store.write(&siblings::<1>().1[0])).contains("not on the same entity index"));
    assert!(store.read(&b).unwrap().columns().is_err());

    let growing = SharedStore::<Position>::new(&index);
    assert!(growing.read(&a).unwrap().columns().is_err());
    assert!(growing.write(&a).unwrap().insert(Entity::DANGLING, at(1.0)).is_err());
    assert!(error_of(SharedStore::<Name>::with_capacity(&index, 1, 1)).contains("make it `soa`"));
    assert!(
        error_of(SharedStore::<Position>::in_buffer(&index, 1, 64, [0; 8])).contains("no room")
    );
    assert!(
        error_of(SharedStore::<Position>::with_capacity(&index, 2, usize::MAX)).contains("no room")
    );
}
