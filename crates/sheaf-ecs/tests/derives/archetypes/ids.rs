//! Typed ids: their size, their casts, and storing them.

use std::collections::{BTreeSet, HashSet};

use super::*;

#[test]
fn an_id_is_the_size_of_an_entity() {
    assert_eq!(size_of::<Option<Id<Vessel>>>(), size_of::<Entity>());
    assert_eq!(size_of::<Comp<Hull>>(), 0);
}

#[test]
fn casts_go_up_freely_and_down_only_for_members() {
    let mut world = World::new();
    let id = tanker().spawn(&mut world);
    let up: Id<Vessel> = id.upcast();
    assert_eq!(up.downcast::<Tanker>(&world).unwrap(), id);
    assert_eq!(id.entity().downcast::<Freighter>(&world).unwrap(), id.upcast());
    assert_eq!(message(up.downcast::<Yacht>(&world)), format!("entity {id} is not a `Yacht`"));

    let other = world.spawn(lookalike());
    let outsider = format!("entity {other} is not a `Vessel`");
    assert_eq!(message(other.downcast::<Vessel>(&world)), outsider);
}

#[test]
fn a_function_can_take_the_id_of_any_descendant() {
    fn armour(world: &World, id: Id<impl Extends<Vessel>>) -> i32 {
        Vessel::read_all(world, id).unwrap().hull.0
    }
    let mut world = World::new();
    let (small, large) = (vessel().spawn(&mut world), tanker().spawn(&mut world));
    assert_eq!((armour(&world, small), armour(&world, large)), (10, 30));
}

#[test]
fn ids_order_hash_and_print() {
    let mut world = World::new();
    let [a, b] = [(); 2].map(|()| tanker().spawn(&mut world));
    assert_eq!(Vec::from_iter(BTreeSet::from([b, a, b])), [a, b]);
    assert_eq!(HashSet::from([a, b, a]).len(), 2);
    assert_eq!(format!("{a} {a:?}"), format!("{0} Tanker({0})", a.entity()));
    assert!(!world.contains(Id::<Tanker>::DANGLING));
}

#[derive(Component, Data, Clone, Debug, PartialEq)]
struct Towing {
    next: Option<Id<Tug>>,
    barges: Vec<Id<Vessel>>,
}

#[archetype(extends(Vessel))]
struct Tug {
    towing: Towing,
}

#[test]
fn a_component_can_hold_ids_even_of_its_own_archetype() {
    let mut world = World::new();
    let barges = vec![freighter().spawn(&mut world).upcast()];
    let last = Tug::new(HARBOUR, Hull(1), Towing { next: None, barges }).spawn(&mut world);
    let lead = Tug::new(HARBOUR, Hull(2), Towing { next: Some(last), barges: vec![] });
    let lead = lead.spawn(&mut world);

    let next = Tug::read_all(&world, lead).unwrap().towing.next.unwrap();
    let barge = Tug::read_all(&world, next).unwrap().towing.barges[0];
    assert_eq!(*Vessel::read_all(&world, barge).unwrap().hull, Hull(20));
}

#[test]
fn an_id_is_data_as_an_entity_reference() {
    let mut world = World::new();
    let [old, new] = [(); 2].map(|()| vessel().spawn(&mut world));
    let mut towing = Towing { next: None, barges: vec![old] };
    assert!(Towing::schema().may_hold_entities());
    assert_eq!(towing.get_path("barges[0]").unwrap(), Value::from(old.entity()));
    assert_eq!(Towing::from_value(&towing.to_value().unwrap()).unwrap(), towing);

    let mut seen = Vec::new();
    towing.for_each_entity(|entity| seen.push(entity));
    towing.map_entities(|_| new.entity()).unwrap();
    assert_eq!((seen, towing.barges), (vec![old.entity()], vec![new]));
}
