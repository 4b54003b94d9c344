//! Taking components and entities out of a world, and putting them back.

use std::sync::{Arc, Mutex};

use sheaf_ecs::prelude::*;

/// Neither `Clone` nor `Data`. The count shows whether it has been dropped.
#[derive(Component)]
struct Socket(Arc<()>);

#[derive(Component)]
#[component(sparse)]
struct Note(String);

#[derive(Component, Data, Clone, Default)]
struct Hull(u32);

#[derive(Component, Data, Clone)]
#[component(requires(Hull))]
struct Follows(Entity);

#[derive(Relation)]
struct Cable(String);

#[derive(Component)]
struct Level;

#[derive(Component)]
struct Menu;

fn put_back_one(world: &mut World, taken: sheaf_ecs::TakenEntities) -> Entity {
    world.put_back_entities(taken, |other| other).ids()[0].1
}

#[test]
fn taken_entities_come_back_with_their_values_keys_and_links_in_order() {
    let mut world = World::new();
    let handle = Arc::new(());
    let fleet = world.spawn(());
    let [first, ship, last] = [(); 3].map(|()| world.spawn_child(fleet, ()).unwrap());
    world.insert(ship, (Socket(handle.clone()), Note("leaky".into()))).unwrap();
    world.set_key(ship, "ship").unwrap();
    let gun = world.spawn_child(ship, Follows(ship)).unwrap();
    world.remove::<Hull>(gun).unwrap();
    world.relate(first, Cable("red".into()), ship).unwrap();
    world.relate(first, Cable("blue".into()), last).unwrap();

    let taken = world.take_entities([ship, gun, ship]).unwrap();
    assert_eq!((world.len(), world.find("ship")), (3, None));
    assert!(world.targets::<Cable>(first).eq([last]));
    let report = world.put_back_entities(taken, |other| other);
    assert!(report.dropped().is_empty());

    let ship = world.find("ship").unwrap();
    let gun = world.children(ship).next().unwrap();
    assert!(report.ids().iter().map(|(_, new)| *new).eq([ship, gun]));
    assert!(world.children(fleet).eq([first, ship, last]));
    assert!(world.targets::<Cable>(first).eq([ship, last]));
    assert_eq!(world.relation::<Cable>(first, ship).unwrap().0, "red");
    assert_eq!(world.get::<Note>(ship).unwrap().0, "leaky");
    assert_eq!(world.get::<Follows>(gun).unwrap().0, ship);
    assert!(!world.has::<Hull>(gun));
    assert_eq!(Arc::strong_count(&world.get::<Socket>(ship).unwrap().0), 2);

    drop(world.take_entities([ship]).unwrap());
    assert_eq!(Arc::strong_count(&handle), 1);
    assert!(world.take_entities([first, ship]).is_err() && world.contains(first));
}

#[test]
fn what_no_longer_fits_is_reported() {
    let mut world = World::new();
    let [ship, mast] = [(); 2].map(|()| world.spawn(()));
    world.set_key(ship, "ship").unwrap();
    world.relate(ship, Cable(String::new()), mast).unwrap();
    let taken = world.take_entities([ship]).unwrap();
    world.despawn(mast).unwrap();
    let usurper = world.spawn(());
    world.set_key(usurper, "ship").unwrap();
    let report = world.put_back_entities(taken, |other| other);
    assert_eq!(report.dropped(), ["the key \"ship\"", "a link of `Cable`"]);
    assert_eq!((world.len(), world.find("ship")), (2, Some(usurper)));
}

#[test]
fn an_entity_goes_back_to_its_own_state_or_to_none() {
    let mut world = World::new();
    let camera = world.spawn(());
    world.define_state::<Level>().while_covered(WhileCovered::Pause).register().unwrap();
    world.push_state::<Level>().unwrap();
    let ship = world.spawn(());
    world.push_state::<Menu>().unwrap();
    let [camera, ship] = [camera, ship].map(|entity| {
        let taken = world.take_entities([entity]).unwrap();
        put_back_one(&mut world, taken)
    });
    assert!(world.has::<(Level, Paused)>(ship));
    world.pop_state().unwrap();
    assert!(world.has::<Level>(ship) && !world.has::<Paused>(ship));
    world.pop_state().unwrap();
    assert!(world.contains(camera) && !world.contains(ship));
}

#[test]
fn observers_see_the_entities_whole_as_they_leave_and_as_they_return() {
    let mut world = World::new();
    let ship = world.spawn(Note("ship".into()));
    world.spawn_child(ship, Socket(Arc::new(()))).unwrap();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let note_parent = |seen: Arc<Mutex<Vec<String>>>| {
        move |child: Entity, world: &World| {
            let parent = world.parent(child).unwrap();
            seen.lock().unwrap().push(world.get::<Note>(parent).unwrap().0.clone());
        }
    };
    let [leaving, returning] = [(); 2].map(|()| note_parent(seen.clone()));
    world.on_remove::<Socket>(move |child, world, _| leaving(child, world));
    world.on_add::<Socket>(move |child, world, _| returning(child, world));
    let taken = world.take_entities([ship]).unwrap();
    put_back_one(&mut world, taken);
    assert_eq!(*seen.lock().unwrap(), ["ship", "ship"]);
}

#[test]
fn taken_components_come_back_without_their_requirements() {
    let mut world = World::new();
    let handle = Arc::new(());
    let [old, new] = [(); 2].map(|()| world.spawn(()));
    let ship = world.spawn((Socket(handle.clone()), Follows(old), Note("leaky".into())));
    world.remove::<Hull>(ship).unwrap();
    let socket = world.component_id::<Socket>();
    let others = [world.component_id::<Follows>(), world.component_id::<Note>()];
    let absent = world.component_id::<Hull>();
    let taken = world.take_components(ship, &[socket, others[0], others[1], socket, absent]);
    assert!(world.components_of(ship).unwrap().is_empty());

    world.put_back_components(ship, taken.unwrap(), |_| new).unwrap();
    assert_eq!(world.get::<Follows>(ship).unwrap().0, new);
    assert_eq!(world.get::<Note>(ship).unwrap().0, "leaky");
    assert_eq!((Arc::strong_count(&handle), world.has::<Hull>(ship)), (2, false));

    let taken = world.take_components(ship, &[socket]).unwrap();
    world.despawn(ship).unwrap();
    assert!(world.put_back_components(ship, taken, |other| other).is_err());
    assert_eq!(Arc::strong_count(&handle), 1);
}

#[test]
fn a_sparse_component_is_listed_as_a_table_of_its_own() {
    let mut world = World::new();
    let ship = world.spawn((Hull(1), Note(String::new())));
    let table = world.sparse_tables().find(|table| table.rows() > 0).unwrap();
    assert_eq!((table.components()[0].name(), table.entities()), ("Note", &[ship][..]));
    assert!(table.bytes() >= size_of::<Note>());
}

#[test]
fn the_entities_in_a_links_payload_follow_as_those_in_components_do() {
    #[derive(Relation, Data)]
    struct Via(Entity);

    let mut world = World::new();
    world.define_relation(Schema::record("Owes").field::<Entity>("witness")).unwrap();
    let [ship, port, old_buoy, new_buoy] = [(); 4].map(|()| world.spawn(()));
    let mate = world.spawn_child(ship, ()).unwrap();
    world.relate(ship, Via(mate), port).unwrap();
    world.relate(port, Via(old_buoy), ship).unwrap();
    world.relate_named(port, "Owes", ship, Value::record([("witness", mate.into())])).unwrap();

    let taken = world.take_entities([ship]).unwrap();
    let map = |other| if other == old_buoy { new_buoy } else { other };
    let &[(_, ship), (_, mate)] = world.put_back_entities(taken, map).ids() else { panic!() };
    assert_eq!(world.relation::<Via>(ship, port).unwrap().0, mate);
    assert_eq!(world.relation::<Via>(port, ship).unwrap().0, new_buoy);
    assert_eq!(world.get_relation_value(port, "Owes", ship, "witness").unwrap(), mate.into());
}
