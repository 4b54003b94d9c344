//! Every verb takes any bundle: nested, optional, overlapping or built at run time.

use std::ptr;

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

#[derive(Bundle, Clone, Debug, PartialEq)]
struct Chassis {
    position: Position,
    hull: Hull,
}

#[derive(Bundle, Clone, Debug, PartialEq)]
struct Raider {
    chassis: Chassis,
    burning: Burning,
    name: Option<Name>,
}

#[derive(Bundle, Debug, PartialEq)]
struct Convoy {
    flag: Hostile,
    raider: Option<Raider>,
}

#[derive(Bundle)]
#[bundle(no_new)]
struct Armour {
    hull: Hull,
    token: Token,
}

#[derive(Bundle)]
struct Overlap {
    chassis: Chassis,
    token: Token,
    armour: Armour,
}

fn raider(n: u32) -> Raider {
    Raider::new(Chassis::new(at(n as f32), Hull(n)), Burning(n))
}

fn named(n: u32) -> Raider {
    raider(n).with_name(Name(n.to_string()))
}

#[test]
fn every_way_of_attaching_a_bundle_gives_the_same_entity() {
    let mut world = World::new();
    let [inserted, added, filled] = [(); 3].map(|()| world.spawn(Hostile));
    world.insert(inserted, named(1)).unwrap();
    world.try_add(added, named(1)).unwrap();
    let mut parts = DynamicBundle::new();
    world.insert_dynamic(filled, parts.add(named(1))).unwrap();
    assert!(parts.is_empty());
    let spawned = [
        world.spawn((named(1), Hostile)),
        world.spawn_batch([(named(1), Hostile)]).next().unwrap(),
        world.new_entity().with(named(1)).with_tag::<Hostile>().build(),
        world.spawn_dynamic(parts.add(Hostile).add(named(1))),
    ];
    for entity in spawned.into_iter().chain([inserted, added, filled]) {
        assert_eq!(names_of(&world, entity), ["Burning", "Hostile", "Hull", "Name", "Position"]);
        assert_eq!(world.take::<Raider>(entity).unwrap(), named(1));
        assert_eq!(names_of(&world, entity), ["Hostile"]);
    }
}

#[test]
fn try_add_changes_nothing_if_any_part_is_present() {
    let mut world = World::new();
    let (dense, sparse) = (world.spawn(Hull(9)), world.spawn(Burning(9)));
    assert!(error_of(world.try_add(dense, named(1))).contains("already has `Hull`"));
    assert!(error_of(world.try_add(sparse, named(1))).contains("already has `Burning`"));
    assert_eq!([names_of(&world, dense), names_of(&world, sparse)], [["Hull"], ["Burning"]]);
    assert_eq!(world.get::<Hull>(dense).unwrap(), &Hull(9));

    let labelled = world.spawn(Name("old".into()));
    world.try_add(labelled, raider(1)).expect("a `None` part is not added");
}

#[test]
fn take_needs_every_part_but_remove_does_not() {
    let mut world = World::new();
    let ship = world.spawn((Hull(1), at(1.0), Hostile));
    assert_eq!(error_of(world.take::<Raider>(ship)), "entity 0v1 has no `Burning`");
    assert!(world.has::<Chassis>(ship) && !world.has::<Raider>(ship));
    world.remove::<Raider>(ship).unwrap();
    assert_eq!(names_of(&world, ship), ["Hostile"]);
}

#[test]
fn bundles_nest_five_levels_deep() {
    #[derive(Bundle)]
    struct Third(Raider);
    #[derive(Bundle)]
    struct Fourth(Third, Hostile);
    #[derive(Bundle)]
    struct Fifth(Option<Fourth>);

    let mut world = World::new();
    let ship = world.spawn(Fifth(Some(Fourth(Third(raider(4)), Hostile))));
    world.get_mut::<Fifth>(ship).unwrap().0.unwrap().0.0.chassis.hull.0 += 1;
    assert_eq!(world.get::<Hull>(ship).unwrap(), &Hull(5));
    assert_eq!(names_of(&world, ship), ["Burning", "Hostile", "Hull", "Position"]);
}

#[test]
fn of_overlapping_parts_the_last_wins_and_only_reading_is_allowed() {
    let (mut world, loser, winner) = (World::new(), Census::default(), Census::default());
    let armour = Armour { hull: Hull(2), token: winner.token() };
    let ship = world.spawn(Overlap::new(Chassis::new(at(0.0), Hull(1)), loser.token(), armour));
    assert_eq!((loser.alive(), winner.alive()), (0, 1));

    let view = world.get::<Overlap>(ship).unwrap();
    assert!(view.chassis.hull == &Hull(2) && ptr::eq(view.chassis.hull, view.armour.hull));
    let refusals = [
        error_of(world.get_mut::<Overlap>(ship)),
        error_of(world.get_many_mut::<Overlap, 1>([ship])),
        error_of(world.take::<Overlap>(ship)),
        panic_of(|| world.query_mut::<&mut Overlap>().count()),
    ];
    assert!(refusals.iter().all(|text| text.contains("`Hull` is listed twice")), "{refusals:?}");
    world.remove::<Overlap>(ship).unwrap();
    assert_eq!(winner.alive(), 0);
}

#[test]
fn the_last_value_that_is_present_wins() {
    let mut world = World::new();
    let ship = world.spawn((Hull(1), Some(Hull(2)), None::<Hull>, Burning(1), Burning(2)));
    assert_eq!(world.get::<(Hull, Burning)>(ship).unwrap(), (&Hull(2), &Burning(2)));
    let mut parts = DynamicBundle::new().with(Name("a".into())).with(Name("b".into()));
    world.insert_dynamic(ship, &mut parts).unwrap();
    assert_eq!(world.get::<Name>(ship).unwrap().0, "b");
}

#[test]
fn an_optional_part_is_attached_only_when_some_and_never_needed() {
    let mut world = World::new();
    let convoys = [None, Some(raider(1)), Some(named(2)), None]
        .map(|raider| Convoy { flag: Hostile, raider });
    let ids: Vec<_> = world.spawn_batch(convoys).collect();
    assert!(ids.iter().map(|entity| names_of(&world, *entity).len()).eq([1, 4, 5, 1]));
    assert!(ids.iter().all(|entity| world.has::<Convoy>(entity)));
    let query = world.query::<&Convoy>();
    let seen = query.iter().map(|view| view.raider.map(|raider| raider.name.is_some()));
    assert_eq!(sorted(seen), [None, None, Some(false), Some(true)]);

    assert_eq!(world.take::<Convoy>(ids[1]).unwrap().raider, Some(raider(1)));
    world.remove::<Convoy>(ids[2]).unwrap();
    assert!(names_of(&world, ids[2]).is_empty());
}

#[test]
fn inserting_none_leaves_the_existing_value_alone() {
    let mut world = World::new();
    let ship = world.spawn(named(1));
    world.insert(ship, raider(2)).unwrap();
    assert_eq!(world.take::<Raider>(ship).unwrap(), raider(2).with_name(Name("1".into())));
}

#[test]
fn taking_an_incomplete_optional_bundle_drops_the_parts_that_are_there() {
    let (mut world, census) = (World::new(), Census::default());
    let ship = world.spawn(census.token());
    assert!(world.take::<Option<Armour>>(ship).unwrap().is_none());
    assert_eq!((census.alive(), names_of(&world, ship).len()), (0, 0));
}

#[test]
fn views_point_into_storage() {
    let mut world = World::new();
    let ship = world.spawn_batch((0..3).map(named)).nth(1).unwrap();
    let mut column = ptr::null();
    world.query::<&Hull>().for_each_chunk(|hulls| column = hulls.as_ptr());
    let (burning, name) = world.get::<(Burning, Name)>(ship).unwrap();
    let stored = (column.wrapping_add(1), ptr::from_ref(burning), ptr::from_ref(name));

    let view: Refs<Raider> = world.get::<Raider>(ship).unwrap();
    assert_eq!(
        (&raw const *view.chassis.hull, &raw const *view.burning, &raw const *view.name.unwrap()),
        stored
    );
    let view: MutRefs<Raider> = world.get_mut::<Raider>(ship).unwrap();
    assert_eq!(
        (&raw const *view.chassis.hull, &raw const *view.burning, &raw const *view.name.unwrap()),
        stored
    );
}

#[test]
fn bundle_terms_mix_with_component_terms_and_filters() {
    let mut world = World::new();
    let hit = world.spawn((raider(1), Hostile));
    let spared = [world.spawn(raider(2)), world.spawn((named(3), Hostile))];
    let query = world.query_mut::<(&mut Chassis, &Burning)>();
    query.with::<Convoy>().without::<Name>().for_each(|(chassis, burning)| {
        chassis.hull.0 += burning.0;
        chassis.position.x = 50.0;
    });
    let expected = Chassis::new(Position { x: 50.0, y: -1.0 }, Hull(2));
    assert_eq!(world.take::<Chassis>(hit).unwrap(), expected);
    assert_eq!(spared.map(|ship| world.get::<Position>(ship).unwrap().x), [2.0, 3.0]);
}

#[test]
fn an_entity_goes_straight_to_its_table() {
    let mut world = World::new();
    let before = world.tables().len();
    let ship = world.new_entity().with(Hull(1)).with(at(0.0)).with_tag::<Hostile>().build();
    assert_eq!(world.tables().len(), before + 1);
    world.insert(ship, (Name::default(), Disabled)).unwrap();
    world.remove::<(Hull, Position, Hostile)>(ship).unwrap();
    assert_eq!(world.tables().len(), before + 3);
}

#[test]
fn register_and_reserve_prepare_the_table_ahead() {
    let mut world = World::new();
    world.register::<Raider>().unwrap();
    assert!(
        table_of(&world, &["Hull", "Position"]).is_some()
            && world.component_info_of::<Name>().is_some()
    );
    world.reserve::<Raider>(3000);
    let prepared = (world.tables().len(), table_of(&world, &["Hull", "Position"]).unwrap().bytes());
    for n in 0..3000 {
        world.spawn(raider(n));
    }
    let filled = (world.tables().len(), table_of(&world, &["Hull", "Position"]).unwrap().bytes());
    assert_eq!(filled, prepared);

    assert!(panic_of(|| world.reserve::<Raider>(usize::MAX)).contains("out of memory"));
    assert_eq!(world.query::<&Raider>().count(), 3000);
}

#[test]
fn register_all_prepares_the_table_of_every_derived_bundle() {
    #[derive(Component)]
    struct NeverSpawned;
    #[derive(Bundle)]
    struct Unused(NeverSpawned, Hull);

    let mut world = World::new();
    world.register_all().unwrap();
    assert!(world.is_empty() && table_of(&world, &["Hull", "NeverSpawned"]).is_some());
    assert!(table_of(&world, &["Hull", "Position", "Token"]).is_some());
}

#[test]
fn a_dynamic_bundle_keeps_its_values_when_refused_and_serves_any_world() {
    let (census, mut first, mut second) = (Census::default(), World::new(), World::new());
    second.spawn((at(0.0), Name::default()));
    let mut parts = DynamicBundle::new().with((Hull(3), census.token()));
    assert!(first.insert_dynamic(Entity::DANGLING, &mut parts).is_err());
    assert!(parts.has::<Hull>() && census.alive() == 1);
    first.spawn_dynamic(&mut parts);
    let ship = second.spawn_dynamic(parts.add((Hull(4), census.token())));
    assert_eq!(second.get::<Hull>(ship).unwrap(), &Hull(4));
    parts.add(census.token());
    drop((parts, first, second));
    assert_eq!(census.alive(), 0);
}
