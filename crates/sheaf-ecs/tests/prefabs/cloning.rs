//! Cloning live entities.

use sheaf_ecs::Error;

use super::*;

#[test]
fn a_clone_has_its_own_tree_and_no_key() {
    let mut world = armoury();
    let ship = world.spawn_prefab("ship", Cargo(vec![1])).unwrap();
    world.set_key(ship, "flagship").unwrap();
    let copy = world.clone_entity(ship).unwrap();
    world.get_mut::<Cargo>(ship).unwrap().0.clear();
    assert_is_ship(&world, ship);
    world.despawn(ship).unwrap();
    assert_is_ship(&world, copy);
    assert_eq!(world.get::<Cargo>(copy).unwrap().0, [1]);
    assert_eq!(world.find("flagship"), None);
}

#[test]
fn outgoing_links_are_copied_in_order_and_turned_inward() {
    let mut world = armoury();
    let [depot, fan] = [(); 2].map(|()| world.spawn(()));
    let ship = world.spawn_prefab("ship", ()).unwrap();
    let [fore, muzzle, aft, _] = descendants(&world, ship);
    world.relate(fore, Feeds { via: muzzle }, depot).unwrap();
    world.relate(fore, Feeds { via: aft }, muzzle).unwrap();
    world.relate(fan, Follows, fore).unwrap();
    world.insert(muzzle, Wiring(vec![(0, Some(fore)), (1, Some(ship))])).unwrap();

    let copy = world.clone_entity(fore).unwrap();
    let [new_muzzle] = descendants(&world, copy);
    assert!(world.children(ship).eq([fore, aft, copy]));
    assert!(world.targets::<Feeds>(copy).eq([depot, new_muzzle]));
    let via = |target| world.relation::<Feeds>(copy, target).unwrap().via;
    assert_eq!([via(depot), via(new_muzzle)], [new_muzzle, aft]);
    assert_eq!(world.get::<Wiring>(new_muzzle).unwrap().0, [(0, Some(copy)), (1, Some(ship))]);
    assert_eq!(world.sources::<Follows>(copy).len(), 0);
}

#[test]
fn what_is_not_clone_is_named_and_nothing_changes() {
    #[derive(Relation)]
    struct Tows;
    let mut world = World::new();
    let root = world.spawn(Hull(1));
    let child = world.spawn_child(root, Fuel(1)).unwrap();
    let message = world.clone_entity(root).unwrap_err().to_string();
    assert!(message.contains(&format!("entity {child}: `Fuel` is not `Clone`")), "{message}");
    world.remove::<Fuel>(child).unwrap();
    world.relate(root, Tows, child).unwrap();
    assert!(world.clone_entity(root).unwrap_err().to_string().contains("`Tows` is not `Clone`"));
    assert!(matches!(world.clone_entity(Entity::DANGLING), Err(Error::NoSuchEntity { .. })));
    assert_eq!(world.spawn(()).to_string(), "2v1");
}

#[test]
fn a_transient_component_that_is_not_clone_is_left_out() {
    #[derive(Component)]
    #[component(transient)]
    struct Sound;
    #[derive(Component, Clone)]
    #[component(transient)]
    struct Glow;
    let mut world = World::new();
    let original = world.spawn((Sound, Glow));
    let copy = world.clone_entity(original).unwrap();
    assert!(world.has::<Glow>(copy) && !world.has::<Sound>(copy));
}

#[test]
fn a_clone_leaves_the_originals_state_and_what_covering_it_did() {
    let mut world = World::new();
    world.define_state::<Battle>().while_covered(WhileCovered::Disable).register().unwrap();
    world.push_state::<Battle>().unwrap();
    let originals = [world.spawn(Hull(1)), world.spawn(Disabled)];
    world.push_state::<Menu>().unwrap();
    let copies = originals.map(|original| world.clone_entity(original).unwrap());
    assert!(copies.iter().all(|copy| world.has::<Menu>(copy) && !world.has::<Battle>(copy)));
    assert_eq!(copies.map(|copy| world.has::<Disabled>(copy)), [false, true]);
}

#[test]
fn a_deep_chain_is_cloned_without_a_deep_stack() {
    let mut world = World::new();
    let root = world.spawn(Hull(0));
    (1..50_000).fold(root, |parent, n| world.spawn_child(parent, Hull(n)).unwrap());
    let copy = world.clone_entity(root).unwrap();
    assert!(world.descendants(copy).map(|link| hull(&world, link)).eq(1..50_000));
    assert_eq!(world.len(), 100_000);
}

#[test]
fn cloned_components_outlive_their_entity_and_leave_out_what_is_not_clone() {
    #[derive(Component)]
    struct Socket;
    let mut world = World::new();
    let ship = world.spawn((Cargo(vec![1, 2]), Socket));
    let mut parts = world.clone_components(ship).unwrap();
    world.despawn(ship).unwrap();
    assert!(matches!(world.clone_components(ship), Err(Error::NoSuchEntity { .. })));

    let mut elsewhere = World::new();
    let copy = elsewhere.spawn_dynamic(&mut parts);
    assert_eq!(elsewhere.get::<Cargo>(copy).unwrap().0, [1, 2]);
    assert!(!elsewhere.has::<Socket>(copy));
}

#[test]
fn a_requirement_that_was_removed_stays_so_in_a_clone() {
    #[derive(Component, Default)]
    #[component(transient)]
    struct Sound;
    #[derive(Component, Clone)]
    #[component(requires(Hull, Sound, Stateless = Stateless))]
    struct Drone;
    #[derive(Component)]
    #[component(requires(Hostile))]
    struct Raid;
    let mut world = World::new();
    let original = world.spawn(Drone);
    world.remove::<(Hull, Stateless)>(original).unwrap();
    world.push_state::<Raid>().unwrap();
    let copies = [world.clone_entity(original).unwrap(), world.commands().clone_entity(original)];
    world.flush().unwrap();
    for copy in copies {
        assert_eq!(crate::fixtures::names_of(&world, copy), ["Drone", "Hostile", "Raid", "Sound"]);
    }
}

#[test]
fn copied_membership_comes_with_a_spawn_and_with_no_edit() {
    #[archetype]
    struct Vessel {
        hull: Hull,
    }
    let mut world = World::new();
    let ship = Vessel { hull: Hull(1) }.spawn(&mut world);
    let tag = world.component_named("sheaf::Is<Vessel>").unwrap().id();
    let [direct, staged, by_id] = [(); 3].map(|()| world.spawn(()));
    let [mut first, mut second, mut third] =
        [(); 3].map(|()| world.clone_components(ship).unwrap());
    world.insert_dynamic(direct, &mut first).unwrap();
    world.commands().insert_dynamic(staged, &mut second);
    world.flush().unwrap();
    world.add_ids(by_id, &[tag]).unwrap();
    world.insert_value(by_id, tag, Value::record([])).unwrap();
    world.remove_ids(ship, &[tag]).unwrap();
    let spawned = world.spawn_dynamic(&mut third);

    assert!(world.has::<Hull>(direct) && world.has::<Hull>(staged));
    let all = [direct, staged, by_id, ship.entity(), spawned];
    assert_eq!(all.map(|entity| world.archetypes_of(entity).unwrap().len()), [0, 0, 0, 1, 1]);
}
