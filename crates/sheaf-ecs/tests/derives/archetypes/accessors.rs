//! `read_all`, `write_all`, `open` and `open_mut`.

use super::*;

#[test]
fn read_all_names_every_component_of_every_storage_kind() {
    let mut world = World::new();
    let id = tanker().spawn(&mut world);
    let ship: Refs<'_, Tanker> = Tanker::read_all(&world, id).unwrap();
    assert_eq!((*ship.position, *ship.hull, *ship.pump), (HARBOUR, Hull(30), Pump(4)));
    assert_eq!(ship.cargo.0, "oil");
}

#[test]
fn an_ancestors_accessors_take_a_descendants_id() {
    fn ram(mut ship: MutRefs<'_, Vessel>) {
        ship.hull.0 -= 4;
        ship.position.x += 1.0;
    }
    let mut world = World::new();
    let id = tanker().spawn(&mut world);
    ram(Vessel::write_all(&mut world, id).unwrap());
    let ship = Freighter::read_all(&world, id).unwrap();
    assert_eq!((ship.hull.0, ship.position.x), (26, 2.0));
}

#[test]
fn the_world_may_come_through_references_and_guards() {
    fn twice(world: &mut World) -> i32 {
        let id = vessel().spawn(world);
        Vessel::write_all(world, id).unwrap().hull.0 += 1;
        Vessel::write_all(world, id).unwrap().hull.0 += 1;
        Vessel::read_all(world, id).unwrap().hull.0
    }
    let shared = std::sync::Mutex::new(World::new());
    let mut guard = shared.lock().unwrap();
    assert_eq!(twice(&mut guard), 12);
    let id = vessel().spawn(&mut *guard);
    Vessel::write_all(&mut guard, id).unwrap().hull.0 = 3;
    assert_eq!(Vessel::read_all(&guard, id).unwrap().hull.0, 3);
}

#[test]
fn handles_and_types_reach_single_components() {
    let mut world = World::new();
    let id = tanker().spawn(&mut world);
    world.insert(id, Docked).unwrap();

    let mut ship = world.open_mut(id).unwrap();
    ship.write(Vessel::HULL).unwrap().0 = 1;
    ship.write(Tanker::POSITION).unwrap().y = 7.0;
    ship.get_mut::<Pump>().unwrap().0 = 5;
    assert_eq!(*ship.read(Tanker::PUMP).unwrap(), Pump(5));
    assert!(ship.has::<Docked>() && ship.entity() == id.entity());
    assert!(message(ship.get_mut::<(Vessel, Hull)>()).starts_with("`Hull` is listed twice"));

    let hull = world.open(id).unwrap().read(Vessel::HULL).unwrap();
    let ship = world.open(id.entity()).unwrap();
    assert_eq!((*hull, ship.get::<Position>().unwrap().y), (Hull(1), 7.0));
    assert!(ship.has::<Freighter>() && !ship.has::<Yacht>());
}

#[test]
fn only_writes_count_as_changes() {
    let mut world = World::new();
    let [all, one, neither] = [(); 3].map(|()| vessel().spawn(&mut world));
    let tick = world.tick();
    Vessel::write_all(&mut world, all).unwrap().hull.0 = 0;
    world.open_mut(one).unwrap().write(Vessel::HULL).unwrap().0 = 0;
    world.open_mut(neither).unwrap().read(Vessel::HULL).unwrap();
    let changed = world.query::<Id<Vessel>>().filter::<Changed<Hull>>().since(tick);
    assert_eq!(changed.iter().collect::<Vec<_>>(), [all, one]);
}

#[test]
fn a_removed_component_is_named_and_can_come_back() {
    let mut world = World::new();
    let id = tanker().spawn(&mut world);
    world.remove::<Cargo>(id).unwrap();
    let lacks = format!("entity {id} has no `Cargo`");
    assert_eq!(message(Tanker::read_all(&world, id)), lacks);
    assert_eq!(message(Freighter::write_all(&mut world, id)), lacks);
    assert_eq!(message(world.open(id).unwrap().read(Freighter::CARGO)), lacks);
    assert_eq!(message(world.open_mut(id).unwrap().write(Freighter::CARGO)), lacks);
    assert_eq!(*Vessel::read_all(&world, id).unwrap().hull, Hull(30));

    world.insert(id, Cargo("gas".into())).unwrap();
    assert_eq!(Tanker::read_all(&world, id).unwrap().cargo.0, "gas");
    world.remove::<Pump>(id).unwrap();
    assert_eq!(message(Tanker::read_all(&world, id)), format!("entity {id} has no `Pump`"));
}

#[test]
fn a_despawned_id_reaches_nothing_when_its_slot_is_reused() {
    let mut world = World::new();
    let id = vessel().spawn(&mut world);
    world.despawn(id).unwrap();
    vessel().spawn(&mut world);
    let dead = format!("entity {id} is not alive");
    assert_eq!(message(Vessel::read_all(&world, id)), dead);
    assert_eq!(message(Vessel::write_all(&mut world, id)), dead);
    assert_eq!(message(world.open(id)), dead);
    assert_eq!(message(world.open_mut(id)), dead);
    assert_eq!(message(id.downcast::<Yacht>(&world)), dead);
}

#[test]
fn an_id_from_another_world_does_not_make_a_member() {
    let id = freighter().spawn(&mut World::new());
    let mut other = World::new();
    assert_eq!(other.spawn(lookalike()), id.entity());
    let outsider = format!("entity {id} is not a `Freighter`");
    assert_eq!(message(Freighter::read_all(&other, id)), outsider);
    assert_eq!(message(Freighter::write_all(&mut other, id)), outsider);
}

#[test]
fn the_accessors_allocate_nothing() {
    let mut world = World::new();
    let id = tanker().spawn(&mut world);
    let allocations = crate::allocations::allocations_of(|| {
        Vessel::write_all(&mut world, id).unwrap().hull.0 += 1;
        Tanker::write_all(&mut world, id).unwrap().pump.0 += 1;
        world.open_mut(id).unwrap().write(Vessel::HULL).unwrap().0 += 1;
        assert_eq!(Freighter::read_all(&world, id).unwrap().hull.0, 32);
        assert_eq!(Tanker::read_all(&world, id).unwrap().pump.0, 5);
        assert_eq!(world.open(id).unwrap().read(Vessel::HULL).unwrap().0, 32);
    });
    assert_eq!(allocations, 0);
}
