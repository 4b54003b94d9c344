//! What comes back, and what is left alone.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::*;
use crate::fixtures::{Census, Token};

#[test]
fn any_snapshot_can_be_restored_in_any_order() {
    let (mut world, ships) = fleet();
    let mut history = Vec::new();
    for round in 0..6 {
        history.push((world.checksum().unwrap(), world.snapshot().unwrap()));
        let mine = ships.iter().copied().skip(round).step_by(601 + round);
        for (turn, ship) in
            mine.filter(|ship| world.contains(*ship)).collect::<Vec<_>>().into_iter().enumerate()
        {
            match (turn + round) % 6 {
                0 => _ = world.despawn(ship),
                1 => _ = world.insert(ship, (Alight(1), Title("new".into()))),
                2 => _ = world.remove::<(Title, Alight)>(ship),
                3 => _ = world.relate(ship, Trades("tea".into()), ships[4999]),
                4 => _ = world.set_key(ship, format!("ship {round} {turn}")),
                _ => _ = world.get_mut::<Place>(ship).map(|mut place| place.deck += 1),
            }
        }
        world.spawn_batch((0..700 * round as u32).map(Armour)).for_each(drop);
        world
            .spawn_at(Entity::from_bits((1 << 32) + (1 << 30) + round as u64).unwrap(), Alight(2))
            .unwrap();
        match round {
            2 => _ = world.remove_resource::<Score>(),
            4 => world.clear(),
            _ => _ = world.insert_resource(Score(round as u64)),
        }
    }
    for position in [5, 0, 3, 3, 4, 1, 2, 5, 2, 0] {
        world.restore(&history[position].1).unwrap();
        assert_eq!(world.checksum().unwrap(), history[position].0, "snapshot {position}");
        world.query_mut::<&mut Armour>().for_each(|armour| armour.0 += 1);
        if position == 4 {
            world.shrink_to_fit();
        }
    }
}

#[test]
fn the_same_ids_are_handed_out_again() {
    let (mut world, ships) = fleet();
    [7, 3, 4000].into_iter().for_each(|ship| world.despawn(ships[ship]).unwrap());
    let snapshot = world.snapshot().unwrap();
    let spawn = |world: &mut World| (0..5).map(|_| world.spawn(())).collect::<Vec<_>>();
    let first = spawn(&mut world);
    world.despawn(ships[9]).unwrap();
    world.restore(&snapshot).unwrap();
    assert!(first.iter().all(|entity| !world.contains(*entity)));
    assert_eq!(spawn(&mut world), first);
}

#[test]
fn links_keys_and_cascades_come_back() {
    let mut world = World::new();
    let [ship, gun, boat] = [(); 3].map(|()| world.spawn(()));
    world.relate(gun, ChildOf, ship).unwrap();
    world.relate(boat, ChildOf, ship).unwrap();
    world.set_key(gun, "gun").unwrap();
    let snapshot = world.snapshot().unwrap();
    world.clear();
    world.shrink_to_fit();
    world.restore(&snapshot).unwrap();
    assert_eq!(world.sources::<ChildOf>(ship).collect::<Vec<_>>(), [gun, boat]);
    assert_eq!(world.find("gun"), Some(gun));
    world.despawn(ship).unwrap();
    assert_eq!((world.len(), world.find("gun")), (0, None));
}

#[test]
fn states_come_back_without_their_callbacks() {
    #[derive(Component, Clone)]
    struct Menu;

    let (mut world, calls) = (World::new(), Arc::new(AtomicUsize::new(0)));
    let counter = calls.clone();
    let state = world.define_state::<Harbour>().while_covered(WhileCovered::Pause);
    state.on_focus(move |_| _ = counter.fetch_add(1, Relaxed)).register().unwrap();
    world.push_state::<Harbour>().unwrap();
    let ship = world.spawn(());
    world.push_state::<Menu>().unwrap();
    let snapshot = world.snapshot().unwrap();
    world.pop_state().unwrap();
    world.pop_state().unwrap();

    world.restore(&snapshot).unwrap();
    assert!(world.in_state::<Menu>() && world.has::<Paused>(ship));
    assert_eq!(calls.load(Relaxed), 1);
    world.pop_state().unwrap();
    assert!(world.has::<Harbour>(ship) && !world.has::<Paused>(ship));
}

#[test]
fn observers_stay_silent_and_indexes_stay_right() {
    let (mut world, ships) = fleet();
    world.add_value_index(|armour: &Armour| armour.0).unwrap();
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Armour>(ships[4000]).unwrap().0 = 9999;
    world.despawn(ships[1]).unwrap();
    world.spawn(Armour(7777));
    assert_eq!(world.value_index::<Armour, u32>().unwrap().first(9999), Some(ships[4000]));

    world.on_add::<Armour>(|_, _, _| panic!("an observer ran"));
    world.on_remove::<Armour>(|_, _, _| panic!("an observer ran"));
    world.restore(&snapshot).unwrap();
    let index = world.value_index::<Armour, u32>().unwrap();
    assert!(index.iter().map(|(key, ship)| (*key, ship)).eq((0..).zip(ships)));
}

#[test]
fn transient_values_stay_unless_their_entity_vanishes() {
    #[derive(Component)]
    #[component(transient)]
    struct Sprite(u32, #[allow(dead_code)] Token);
    #[derive(Resource)]
    #[resource(transient)]
    struct Window(u32);

    let (mut world, census) = (World::new(), Census::default());
    let old = world.spawn(Sprite(1, census.token()));
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Sprite>(old).unwrap().0 = 2;
    let new = world.spawn(Sprite(3, census.token()));
    world.insert_resource(Window(4));

    world.restore(&snapshot).unwrap();
    assert_eq!((world.get::<Sprite>(old).unwrap().0, census.alive()), (2, 1));
    assert_eq!(world.resource::<Window>().unwrap().0, 4);
    assert_eq!(world.spawn(()), new);
    assert!(!world.has::<Sprite>(new));
}

#[test]
fn run_time_components_come_back() {
    let mut world = World::new();
    let heat = world.define_component(Schema::record("Heat").field::<f32>("kelvin")).unwrap();
    let note = world.define_component(Schema::record("Note").field::<String>("text")).unwrap();
    let ship = world.spawn(());
    world.add_ids(ship, &[heat, note]).unwrap();
    world.set_value(ship, note, "text", "old").unwrap();
    let snapshot = world.snapshot().unwrap();
    world.set_value(ship, heat, "kelvin", 300.0_f32).unwrap();
    world.set_value(ship, note, "text", "new").unwrap();
    world.restore(&snapshot).unwrap();
    for world in [&world, snapshot.world()] {
        assert_eq!(world.get_value(ship, heat, "kelvin").unwrap(), Value::from(0.0_f32));
        assert_eq!(world.get_value(ship, note, "text").unwrap(), Value::from("old"));
    }
}

#[test]
fn other_threads_read_a_snapshot_while_the_world_runs_on() {
    let (mut world, ships) = fleet();
    let snapshot = world.snapshot().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            let (snapshot, ship) = (snapshot.clone(), ships[42]);
            scope.spawn(move || {
                assert_eq!(snapshot.get::<Title>(ship).unwrap().0, "42");
                assert!(snapshot.query::<&Armour>().iter().map(|armour| armour.0).eq(0..5000));
            });
        }
        world.query_mut::<&mut Armour>().for_each(|armour| armour.0 = 0);
        world.clear();
    });
    assert_eq!(snapshot.len(), 5000);
}

#[test]
fn a_world_on_a_shared_index_is_restored_alone() {
    let index = EntityIndex::new();
    let (mut harbour, mut sea) = (World::with_index(&index), World::with_index(&index));
    let guest = harbour.spawn(Alight(1));
    harbour.move_entity(guest, &mut sea).unwrap();
    let own = sea.spawn(Alight(2));
    let snapshot = sea.snapshot().unwrap();
    sea.clear();
    sea.restore(&snapshot).unwrap();
    for world in [&sea, snapshot.world()] {
        assert_eq!([guest, own].map(|ship| world.get::<Alight>(ship).unwrap().0), [1, 2]);
    }
}

#[test]
fn a_forgotten_transaction_is_no_part_of_a_snapshot() {
    let (mut world, ships) = fleet();
    let mut transaction = world.transaction();
    transaction.despawn(ships[0]).unwrap();
    std::mem::forget(transaction);
    assert_eq!(world.snapshot().unwrap().len(), 5000);
}
