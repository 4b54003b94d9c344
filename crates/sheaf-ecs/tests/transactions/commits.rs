//! A commit that fails leaves no trace of what its observers did.

use std::sync::{Arc, Mutex};

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

/// Adding it makes an observer panic.
#[derive(Component)]
struct Mine;

#[derive(Component)]
struct Menu;

fn minefield() -> (World, Entity) {
    let mut world = World::new();
    world.on_add::<Mine>(|_, _, _| panic!("mine"));
    let ship = world.spawn(Hull(1));
    (world, ship)
}

fn lost_hulls(world: &mut World) -> Vec<Entity> {
    let mut lost = Vec::new();
    world.run(|mut removed: Removed<Hull>| lost.extend(removed.read())).unwrap();
    lost
}

#[test]
fn a_failed_commit_reports_no_removal() {
    let (mut world, ship) = minefield();
    let [wreck, other] = [2, 3].map(|n| world.spawn(Hull(n)));
    lost_hulls(&mut world);
    world.despawn(wreck).unwrap();
    let strip = |world: &mut World, mine: Option<Mine>| {
        let mut tx = world.transaction();
        tx.remove::<Hull>(ship).unwrap();
        tx.despawn(other).unwrap();
        tx.spawn(mine);
        tx.commit()
    };
    assert_eq!(panic_of(|| strip(&mut world, Some(Mine))), "mine");
    assert_eq!(lost_hulls(&mut world), [wreck]);
    strip(&mut world, None).unwrap();
    assert_eq!(lost_hulls(&mut world), [ship, other]);
}

#[test]
fn a_failed_commit_reports_no_skipped_command() {
    let (mut world, ship) = minefield();
    world.on_add::<Burning>(|ship, _, commands| {
        commands.despawn(Entity::DANGLING);
        commands.insert(ship, Mine);
    });
    let mut tx = world.transaction();
    tx.insert(ship, Burning(1)).unwrap();
    panic_of(|| tx.commit());
    assert!(world.flush().unwrap().is_empty());
}

#[test]
fn a_cascade_or_a_clear_that_an_observer_prevents_reports_no_removal() {
    let (mut world, ship) = minefield();
    world.spawn_child(ship, (Hull(2), Hostile)).unwrap();
    world.on_remove::<Hostile>(|_, _, _| panic!("no"));
    lost_hulls(&mut world);
    panic_of(|| world.despawn(ship));
    panic_of(|| world.clear());
    assert_eq!((lost_hulls(&mut world), world.len()), (vec![], 2));
}

#[test]
fn a_removal_is_reported_even_if_dropping_the_value_panics() {
    #[derive(Component)]
    struct Brittle;
    impl Drop for Brittle {
        fn drop(&mut self) {
            panic!("drop");
        }
    }
    let mut world = World::new();
    let ship = world.spawn((Hull(1), Brittle));
    lost_hulls(&mut world);
    panic_of(|| world.remove::<(Hull, Brittle)>(ship));
    assert_eq!(lost_hulls(&mut world), [ship]);
}

#[test]
fn a_closure_or_a_change_of_state_runs_only_once_the_commit_has_succeeded() {
    let ((mut world, ship), census) = (minefield(), Census::default());
    let tokens = census.clone();
    world.on_add::<Burning>(move |ship, world, commands| {
        // This comes first, and so is applied within the commit.
        commands.insert(ship, world.has::<Hostile>(ship).then_some(Mine));
        let token = tokens.token();
        commands.queue(move |world| {
            drop(token);
            world.get_mut::<Hull>(ship).unwrap().0 += 10;
        });
        commands.push_state::<Menu>();
        commands.remove::<Burning>(ship);
    });
    let mut tx = world.transaction();
    tx.insert(ship, (Burning(1), Hostile)).unwrap();
    assert_eq!(panic_of(|| tx.commit()), "mine");
    world.flush().unwrap();
    assert_eq!((world.get::<Hull>(ship).unwrap().0, census.alive()), (1, 0));
    assert!(world.state().is_none());

    let mut tx = world.transaction();
    tx.insert(ship, Burning(1)).unwrap();
    tx.commit().unwrap();
    assert_eq!(world.get::<Hull>(ship).unwrap().0, 11);
    assert!(world.in_state::<Menu>() && !world.has::<Burning>(ship));
}

#[test]
fn a_closure_that_panics_finds_the_commit_made() {
    let (mut world, ship) = minefield();
    world.on_add::<Burning>(|_, _, commands| commands.queue(|_| -> () { panic!("closure") }));
    let mut tx = world.transaction();
    tx.insert(ship, Burning(1)).unwrap();
    assert_eq!(panic_of(|| tx.commit()), "closure");
    world.flush().unwrap();
    assert!(world.has::<Burning>(ship));
}

/// Has a closure exchange `world` with `other` whenever a `C` is added.
fn swap_on_add<C: Component>(world: &mut World, other: &Arc<Mutex<World>>) {
    // The observer ends up inside `other`, which a strong count would keep alive for ever.
    let other = Arc::downgrade(other);
    world.on_add::<C>(move |_, _, commands| {
        let other = other.upgrade().unwrap();
        commands.queue(move |world| std::mem::swap(world, &mut other.lock().unwrap()));
    });
}

#[test]
fn a_world_that_a_closure_takes_away_has_finished_its_commit() {
    let ((mut world, ship), census) = (minefield(), Census::default());
    let shelf = Arc::new(Mutex::new(World::new()));
    swap_on_add::<Burning>(&mut world, &shelf);
    let mut tx = world.transaction();
    tx.insert(ship, (Burning(1), census.token())).unwrap();
    tx.commit().unwrap();

    let mut shelved = shelf.lock().unwrap();
    assert!(world.is_empty() && shelved.has::<Burning>(ship));
    shelved.despawn(ship).unwrap();
    assert_eq!((census.alive(), shelved.spawn(()).index()), (0, ship.index()));
}

#[test]
fn inside_a_barrier_the_waiting_commands_apply_in_that_barrier() {
    let (mut world, ship) = minefield();
    world.on_add::<Burning>(|ship, _, commands| commands.queue(move |world| world.despawn(ship)));
    world.commands().queue(move |world| {
        let mut tx = world.transaction();
        tx.insert(ship, Burning(1))?;
        tx.commit()
    });
    assert!(world.flush().unwrap().is_empty() && world.is_empty());
}

#[test]
fn abandoned_children_and_clones_give_their_indexes_back() {
    let (mut world, ship) = minefield();
    world.on_add::<Burning>(|ship, _, commands| {
        commands.spawn_child(ship, ());
        commands.clone_entity(ship);
        panic!("observer");
    });
    for _ in 0..5 {
        let mut tx = world.transaction();
        tx.insert(ship, Burning(1)).unwrap();
        panic_of(|| tx.commit());
    }
    assert_eq!(sorted(world.spawn_batch([(); 3]).map(|id| id.index())), [1, 2, 3]);
}

#[test]
fn a_value_that_an_observers_insert_supersedes_is_dropped() {
    let (mut world, census) = (World::new(), Census::default());
    let (ship, tokens) = (world.spawn(census.token()), census.clone());
    world.on_add::<Burning>(move |ship, _, commands| {
        commands.insert(ship, (tokens.token(), tokens.token()));
    });
    let mut tx = world.transaction();
    tx.insert(ship, Burning(1)).unwrap();
    tx.commit().unwrap();
    assert_eq!(census.alive(), 1);
}

#[cfg(feature = "store")]
#[test]
fn a_store_gets_the_waiting_commands_with_its_next_commit() {
    #[derive(Component, Data)]
    struct Cargo(u32);
    let name = format!("sheaf-waiting-commands-{}", std::process::id());
    let (path, mut world) = (std::env::temp_dir().join(name), World::new());
    let mut store = Store::open(&path, &mut world).unwrap();
    world.on_add::<Cargo>(|_, _, commands| {
        commands.queue(|_| {});
        commands.spawn(());
    });
    let mut tx = store.transaction(&mut world);
    tx.spawn(Cargo(1));
    tx.commit().unwrap();
    store.persist(&mut world).unwrap();
    store.close().unwrap();

    let mut recovered = World::new();
    drop(Store::open(&path, &mut recovered).unwrap());
    std::fs::remove_file(path).unwrap();
    assert_eq!((recovered.len(), recovered.checksum().unwrap()), (2, world.checksum().unwrap()));
}

/// Commits a transaction whose observer has a closure exchange `world` with `other`.
fn swap_at_a_commit(world: &mut World, other: &Arc<Mutex<World>>) {
    #[derive(Component)]
    struct Portal;

    swap_on_add::<Portal>(world, other);
    let mut tx = world.transaction();
    tx.spawn(Portal);
    tx.commit().unwrap();
}

#[test]
fn a_spawn_that_waited_for_a_commit_does_not_take_an_id_that_a_restore_gave_out_again() {
    let (mut world, aside) = (World::new(), Arc::new(Mutex::new(World::new())));
    let empty = world.snapshot().unwrap();
    // The observer's spawn still waits when the transaction begins, and so waits for its end.
    world.on_add::<Hostile>(|_, _, commands| {
        commands.spawn(Hull(99));
        panic!("observer");
    });
    panic_of(|| world.spawn(Hostile));
    swap_at_a_commit(&mut world, &aside);

    let mut moved = aside.lock().unwrap();
    moved.restore(&empty).unwrap();
    let ships: Vec<_> = moved.spawn_batch((0..3).map(Hull)).collect();
    drop(moved);
    swap_at_a_commit(&mut world, &aside);
    world.flush().unwrap();
    assert_eq!(Vec::from_iter(world.query::<Entity>()), ships);
}
