//! `requires` brings missing components along, in the same move.

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

#[derive(Component, Default)]
#[component(requires(Hull = Hull(10), Position, Burning = Burning(3)))]
struct Vessel;

#[derive(Component, Default)]
#[component(sparse, requires(Vessel, Name = Name("nameless".into())))]
struct Pirate;

#[test]
fn every_way_of_adding_a_component_brings_its_whole_closure_in_one_move() {
    let mut world = World::new();
    let tables = world.tables().len();
    let [inserted, added, filled] = [(); 3].map(|()| world.spawn(()));
    world.insert(inserted, Pirate).unwrap();
    world.try_add(added, Pirate).unwrap();
    world.insert_dynamic(filled, DynamicBundle::new().add(Pirate)).unwrap();
    let chosen = Entity::from_bits(1 << 32 | 50).unwrap();
    world.spawn_at(chosen, Pirate).unwrap();
    let spawned = [
        world.spawn(Some(Pirate)),
        world.spawn_batch([Pirate, Pirate]).next_back().unwrap(),
        world.new_entity().with_tag::<Pirate>().build(),
        world.spawn_dynamic(DynamicBundle::new().add(Pirate)),
    ];
    for entity in spawned.into_iter().chain([inserted, added, filled, chosen]) {
        let (hull, burning, name, position, _) =
            world.get::<(Hull, Burning, Name, Position, Vessel)>(entity).unwrap();
        assert_eq!((hull.0, burning.0, &*name.0, *position), (10, 3, "nameless", at(0.0)));
    }
    assert_eq!(world.tables().len(), tables + 1);
    let bare = world.spawn(None::<Pirate>);
    assert!(names_of(&world, bare).is_empty());
}

#[test]
fn given_and_existing_values_beat_defaults() {
    let mut world = World::new();
    let given = world.spawn((Hull(1), Pirate, Burning(2)));
    let existing = world.spawn((Hull(1), Burning(2)));
    world.try_add(existing, Pirate).unwrap();
    for entity in [given, existing] {
        let (hull, burning, name) = world.get::<(Hull, Burning, Name)>(entity).unwrap();
        assert_eq!((hull.0, burning.0, &*name.0), (1, 2, "nameless"));
    }
}

#[test]
fn in_a_diamond_the_first_declared_wins() {
    #[derive(Component, Default)]
    #[component(requires(Hull = Hull(20)))]
    struct Barge;
    #[derive(Component)]
    #[component(requires(Vessel, Barge))]
    struct VesselFirst;
    #[derive(Component)]
    #[component(requires(Barge, Vessel))]
    struct BargeFirst;

    let mut world = World::new();
    let ships = [world.spawn(VesselFirst), world.spawn(BargeFirst), world.spawn((Barge, Vessel))];
    assert_eq!(ships.map(|ship| world.get::<Hull>(ship).unwrap().0), [10, 20, 20]);
}

#[test]
fn cycles_end() {
    #[derive(Component)]
    #[component(requires(Egg = Egg(1), Hen = Hen(9)))]
    struct Hen(u32);
    #[derive(Component)]
    #[component(requires(Hen = Hen(2)))]
    struct Egg(u32);

    let mut world = World::new();
    let birds = [world.spawn(Hen(5)), world.spawn(Egg(6))];
    let values = birds.map(|bird| world.get::<(Hen, Egg)>(bird).map(|(h, e)| (h.0, e.0)).unwrap());
    assert_eq!(values, [(5, 1), (2, 6)]);
}

#[test]
fn a_required_component_can_be_removed_and_outlasts_its_requirer() {
    let mut world = World::new();
    let ship = world.spawn(Vessel);
    world.remove::<(Hull, Burning)>(ship).unwrap();
    world.insert(ship, Hostile).unwrap();
    assert_eq!(names_of(&world, ship), ["Hostile", "Position", "Vessel"]);
    world.remove::<Vessel>(ship).unwrap();
    assert_eq!(names_of(&world, ship), ["Hostile", "Position"]);
}

#[test]
fn a_stated_requirement_beats_a_default_at_any_depth() {
    #[derive(Component, Data, Default)]
    struct Mask(u8);
    #[derive(Component, Data, Clone, Default)]
    #[component(requires(Mask))]
    struct Solid;
    #[derive(Component, Data, Default)]
    #[component(requires(Mask = Mask(9), Solid))]
    struct Ghost;
    #[derive(Component, Data, Default)]
    #[component(requires(Ghost, Solid))]
    struct Wraith;
    #[derive(Component, Data, Clone)]
    #[component(requires(Mask, Wraith, Solid))]
    struct WraithKing;

    let mut world = World::new();
    world.define_prefab("king").with(WraithKing).register().unwrap();
    let mut all = vec![
        world.spawn(Wraith),
        world.spawn(WraithKing),
        world.spawn((Solid, Wraith)),
        world.spawn_prefab("king", ()).unwrap(),
        world.commands().spawn(()),
    ];
    world.commands().insert(all[4], WraithKing);
    world.flush().unwrap();
    #[cfg(feature = "scene")]
    {
        let scene = "[entity.king]\nWraithKing = {}\nMask = 1\n".parse().unwrap();
        let mut instance = world.spawn_scene(&scene).unwrap();
        world
            .reload_scene(&mut instance, &"[entity.king]\nWraithKing = {}\n".parse().unwrap())
            .unwrap();
        all.extend(instance.get("king"));
    }
    all.push(world.spawn((Solid, Ghost)));
    assert!(all.iter().all(|spirit| world.get::<Mask>(spirit).unwrap().0 == 9));
}
