//! Who is a member, and which verbs and queries ask.

use super::*;

/// One of each archetype and a lookalike, told apart by their hulls.
fn fleet() -> World {
    let mut world = World::new();
    world.spawn(vessel());
    world.spawn((freighter(), Docked));
    world.spawn(tanker());
    world.spawn(Yacht::new(HARBOUR, Hull(40)));
    world.spawn(lookalike());
    world
}

fn hulls<F: sheaf_ecs::Filter>(world: &World) -> Vec<i32> {
    let mut hulls: Vec<_> = world.query::<&Hull>().filter::<F>().iter().map(|h| h.0).collect();
    hulls.sort_unstable();
    hulls
}

#[test]
fn filters_ask_for_an_archetype_with_or_without_its_descendants() {
    let world = fleet();
    assert_eq!(hulls::<With<Vessel>>(&world), [10, 20, 30, 40]);
    assert_eq!(hulls::<With<Freighter>>(&world), [20, 30]);
    assert_eq!(hulls::<Without<Freighter>>(&world), [10, 40, 99]);
    assert_eq!(hulls::<Exactly<Vessel>>(&world), [10]);
    assert_eq!(hulls::<Or<(Exactly<Freighter>, Exactly<Yacht>)>>(&world), [20, 40]);
}

#[test]
fn an_archetype_is_a_query_term() {
    let mut world = fleet();
    world.query_mut::<&mut Freighter>().for_each(|ship| ship.hull.0 += ship.position.x as i32);
    assert_eq!(hulls::<()>(&world), [10, 21, 31, 40, 99]);
    let terms = world.query::<(Has<Vessel>, Option<&Tanker>)>();
    assert_eq!(terms.iter().filter(|(is_vessel, _)| *is_vessel).count(), 4);
    assert_eq!(terms.iter().filter_map(|(_, ship)| ship).map(|ship| ship.pump.0).sum::<u32>(), 4);
}

#[test]
fn an_id_is_a_query_term_that_yields_each_member() {
    let world = fleet();
    let ids: Vec<Id<Freighter>> = world.query::<Id<Freighter>>().iter().collect();
    let mut chunked = Vec::new();
    world.query::<Id<Freighter>>().for_each_chunk(|ids| chunked.extend_from_slice(ids));
    assert_eq!((ids.len(), &ids), (2, &chunked));
    assert!(ids.iter().all(|id| world.has::<Freighter>(id)));
}

#[test]
fn every_way_of_spawning_gives_membership() {
    let mut world = World::new();
    let chosen = Entity::from_bits(1 << 32 | 500).unwrap();
    world.spawn_at(chosen, freighter()).unwrap();
    #[derive(Bundle)]
    struct Convoy {
        lead: Option<Freighter>,
    }
    let mut entities = vec![
        chosen,
        world.new_entity().with(freighter()).with_tag::<Docked>().build(),
        world.spawn(Convoy::new().with_lead(freighter())),
        world.spawn_dynamic(DynamicBundle::new().add(freighter())),
    ];
    entities.extend(world.spawn_batch([freighter(), freighter()]));
    for entity in entities {
        assert_eq!(world.archetypes_of(entity).unwrap(), ["Freighter", "Vessel"]);
    }
    let empty = world.spawn(Convoy::new());
    assert!(world.archetypes_of(empty).unwrap().is_empty());
}

#[test]
fn insert_and_take_move_components_and_never_membership() {
    let mut world = World::new();
    let plain = world.spawn(Docked);
    world.insert(plain, freighter()).unwrap();
    assert!(world.has::<(Position, Hull, Cargo)>(plain) && !world.has::<Freighter>(plain));
    let outsider = format!("entity {plain} is not a `Freighter`");
    assert_eq!(message(world.get::<Freighter>(plain)), outsider);
    assert_eq!(message(world.query::<&Freighter>().get(plain)), outsider);
    assert_eq!(world.take::<Freighter>(plain).unwrap(), freighter());
    assert_eq!(
        message(world.take::<Freighter>(plain)),
        format!("entity {plain} has no `Position`")
    );

    world.insert(plain, vessel()).unwrap();
    assert_eq!(world.take::<(Option<Vessel>, Docked)>(plain).unwrap().0, Some(vessel()));
}

#[test]
fn a_member_stays_one_when_its_components_go() {
    let mut world = World::new();
    let id = freighter().spawn(&mut world);
    let parts = world.take::<Freighter>(id).unwrap();
    assert!(!world.has::<Freighter>(id) && id.entity().downcast::<Freighter>(&world).is_ok());
    world.insert(id, parts).unwrap();
    world.remove::<Vessel>(id).unwrap();
    world.insert(id, (HARBOUR, Hull(1), Docked)).unwrap();
    assert!(world.has::<(Freighter, Vessel, Docked)>(id));
}

#[test]
fn a_descendant_is_filtered_out_by_exactly() {
    let mut world = World::new();
    let id = freighter().spawn(&mut world);
    let exact = world.query::<&Hull>().filter::<Exactly<Vessel>>();
    assert_eq!(message(exact.get(id)), format!("entity {id} does not pass the query's filters"));
}

#[test]
fn hidden_tags_are_listed_only_by_tables_and_under_stable_names() {
    #[archetype(extends(Vessel), name = "fleet.Sloop")]
    struct Sloop;

    let mut world = World::new();
    let id = Sloop::new(HARBOUR, Hull(1)).spawn(&mut world);
    let names = |infos: Vec<&sheaf_ecs::ComponentInfo>| -> Vec<String> {
        infos.iter().map(|info| info.name().to_owned()).collect()
    };
    assert_eq!(names(world.components_of(id).unwrap()), ["Hull", "Position"]);
    assert!(world.component_types().all(|info| !info.is_membership()));
    assert_eq!(world.archetypes_of(id).unwrap(), ["Vessel", "fleet.Sloop"]);

    let mut tags = world.tables().find(|table| table.rows() == 1).unwrap().components();
    tags.retain(|info| info.is_membership());
    assert!(tags.iter().all(|tag| tag.is_clone() && tag.schema().unwrap().name() == tag.name()));
    assert_eq!(
        names(tags),
        ["sheaf::Exactly<fleet.Sloop>", "sheaf::Is<Vessel>", "sheaf::Is<fleet.Sloop>"]
    );
}

#[test]
fn commands_spawn_members_and_insert_only_components() {
    let mut world = World::new();
    let mut commands = world.commands();
    let id = freighter().spawn(&mut commands);
    commands.insert(id, Docked);
    commands.remove::<Vessel>(id);
    commands.insert(id, vessel());
    let plain = commands.spawn(Docked);
    commands.insert(plain, freighter());
    assert!(Freighter::read_all(&world, id).is_err());

    world.flush().unwrap();
    assert_eq!(*Freighter::read_all(&world, id).unwrap().hull, Hull(10));
    assert!(world.has::<Docked>(id) && world.has::<Cargo>(plain) && !world.has::<Vessel>(plain));
}

#[test]
fn layers_of_archetypes_are_exactly_the_most_derived_ones() {
    let mut world = World::new();
    world.define_prefab("vessel").with(vessel()).register().unwrap();
    let hauler = world.define_prefab("hauler").extends("vessel").with(freighter());
    hauler.child("tender", (freighter(), vessel())).register().unwrap();
    world.spawn_prefab("hauler", ()).unwrap();
    world.spawn_prefab("vessel", freighter()).unwrap();
    world.commands().spawn_prefab("vessel", freighter()).unwrap();
    world.flush().unwrap();
    // Neither of these two extends the other.
    world.spawn((vessel(), freighter(), Yacht::new(HARBOUR, Hull(40))));

    assert_eq!(hulls::<Exactly<Vessel>>(&world), [0_i32; 0]);
    assert_eq!(hulls::<Exactly<Freighter>>(&world), [10, 20, 20, 20, 40]);
    assert_eq!(hulls::<Exactly<Yacht>>(&world), [40]);
}
