//! Prefabs and clones through commands.

use sheaf_ecs::Error;

use super::*;

#[test]
fn a_staged_instance_merges_with_later_edits() {
    let mut world = armoury();
    world.define_prefab("hulk").with((Hull(1), Hostile)).register().unwrap();
    world.define_prefab("raider").extends("ship").with(Hostile).register().unwrap();
    world.on_add::<Hostile>(|_, _, _| panic!("the tag was removed before the barrier"));
    let mut commands = world.commands();
    let roots = ["hulk", "raider"].map(|name| commands.spawn_prefab(name, Hull(2)).unwrap());
    for root in roots {
        commands.remove::<Hostile>(root);
        commands.insert(root, Cargo(vec![3]));
    }
    assert!(world.is_empty() && world.flush().unwrap().is_empty());
    assert!(roots.iter().all(|root| hull(&world, *root) == 2 && world.has::<Cargo>(root)));
    assert_is_ship(&world, roots[1]);
}

#[test]
fn an_instance_that_is_despawned_before_the_barrier_leaves_nothing() {
    let mut world = armoury();
    let mut commands = world.commands();
    let ships: Vec<_> = commands.spawn_prefab_batch("ship", (0..3).map(Hull)).unwrap().collect();
    commands.despawn(ships[1]);
    assert!(world.flush().unwrap().is_empty());
    assert_eq!((world.len(), hull(&world, ships[2])), (10, 2));
    assert_is_ship(&world, ships[0]);
    assert_is_ship(&world, ships[2]);
}

#[test]
fn staged_trees_belong_to_the_state_that_was_on_top() {
    let mut world = armoury();
    let original = world.spawn_prefab("ship", ()).unwrap();
    world.define_state::<Battle>().while_covered(WhileCovered::Pause).register().unwrap();
    world.push_state::<Battle>().unwrap();
    let stage = |world: &mut World| {
        let mut commands = world.commands();
        [commands.spawn_prefab("ship", ()).unwrap(), commands.clone_entity(original)]
    };
    let ships = stage(&mut world);
    world.push_state::<Menu>().unwrap();
    world.flush().unwrap();
    ships.into_iter().for_each(|ship| assert_is_ship(&world, ship));
    let paused = |world: &World| world.query::<Entity>().with::<(Battle, Paused)>().iter().count();
    assert_eq!((paused(&world), world.query::<&Menu>().iter().count()), (10, 0));
    world.pop_state().unwrap();
    assert_eq!(paused(&world), 0);

    stage(&mut world);
    world.pop_state().unwrap();
    assert!(world.flush().unwrap().is_empty());
    assert_eq!(world.len(), 5);
}

#[test]
fn a_staged_clone_sees_earlier_commands_and_takes_later_ones() {
    let mut world = World::new();
    let original = world.spawn(Hull(1));
    let mut commands = world.commands();
    commands.insert(original, Hull(2));
    let copy = commands.clone_entity(original);
    commands.insert(original, Hull(3));
    commands.insert(copy, Hostile);
    assert!(world.flush().unwrap().is_empty());
    assert!(hull(&world, copy) == 2 && world.has::<Hostile>(copy));
}

#[test]
fn a_staged_clone_that_fails_is_reported_and_frees_its_index() {
    let mut world = World::new();
    let original = world.spawn(Fuel(1));
    let copy = world.commands().clone_entity(original);
    let report = world.flush().unwrap();
    assert!(matches!(report.skipped(), [one] if matches!(one.error(), Error::NotClone { .. })));
    assert_eq!(world.spawn(()).index(), copy.index());
    assert!(!world.contains(copy));
}

#[test]
fn a_parallel_loop_stages_instances_in_query_order() {
    let mut world = armoury();
    world.spawn_batch((0..50).map(|n| Cargo(vec![n])));
    let (reader, mut commands) = world.with_commands();
    reader.query::<&Cargo>().par_for_each_with(&mut commands, |cargo, commands| {
        commands.spawn_prefab("ship", (Hull(cargo.0[0]), Hostile)).unwrap();
    });
    world.flush().unwrap();
    let ships: Vec<_> = world.query::<Entity>().with::<Hostile>().iter().collect();
    assert!(ships.iter().map(|ship| hull(&world, *ship)).eq(0..50));
    ships.into_iter().for_each(|ship| assert_is_ship(&world, ship));
}
