//! Getting and setting by value and path, and the observers of that.

use std::sync::{Arc, Mutex};

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::DynamicQuery;

use super::{Mass, Opaque, Spot, every_storage, heat, kelvin, matches};

#[derive(Component, Data)]
struct Hold {
    crates: Vec<String>,
    #[data(range = 0..=5)]
    deck: u8,
    #[data(skip)]
    _cache: Option<Arc<()>>,
}

#[test]
fn rust_components_of_every_storage_are_read_and_written_by_path() {
    #[derive(Component, Data, Clone, Copy)]
    #[component(soa)]
    #[repr(align(512))]
    struct Aligned(u16);
    #[derive(Component, Data)]
    #[component(sparse)]
    struct Rare(u16);

    let mut world = World::new();
    let cache = Arc::new(());
    let hold = || Hold { crates: vec!["ore".into()], deck: 1, _cache: Some(cache.clone()) };
    let [other, e] = [(); 2].map(|()| world.spawn((Spot::default(), Aligned(1), Rare(1), hold())));
    for (name, path, new) in [
        ("Spot", "y", Value::F32(2.0)),
        ("Aligned", "0", Value::U16(2)),
        ("Rare", "0", Value::U16(2)),
        ("Hold", "crates[0]", "ice".into()),
    ] {
        let id = world.component_named(name).unwrap().id();
        world.set_value(e, id, path, &new).unwrap();
        assert_eq!(world.get_value(e, id, path).unwrap(), new);
        assert_ne!(world.get_value(other, id, path).unwrap(), new);
    }
    assert_eq!(*world.get::<Spot>(e).unwrap(), Spot { x: 0.0, y: 2.0 });
    assert_eq!(Arc::strong_count(&cache), 3, "setting a field keeps the skipped ones");
    let id = world.component_id::<Hold>();
    world.insert_value(e, id, Value::record([("deck", 4.into())])).unwrap();
    assert_eq!((world.get::<Hold>(e).unwrap().deck, Arc::strong_count(&cache)), (4, 2));
}

#[test]
fn faults_name_their_cause() {
    let mut world = World::new();
    let id = world.define_component(heat()).unwrap();
    let opaque = world.component_id::<Opaque>();
    let e = world.spawn(Opaque);
    let message = |result: Result<(), Error>| result.unwrap_err().to_string();
    assert_eq!(
        message(world.set_value(e, id, "", kelvin(1.0))),
        format!("entity {e} has no `Heat`")
    );
    assert!(
        message(world.get_value(e, opaque, "").map(drop)).starts_with("`Opaque` is not `Data`")
    );
    world.add_ids(e, &[id]).unwrap();
    assert!(message(world.set_value(e, id, "kelvn", 1.0)).contains("did you mean `kelvin`?"));
    assert!(message(world.set_value(e, id, "kelvin", "hot")).starts_with("`Heat.kelvin`"));
    world.despawn(e).unwrap();
    assert!(matches!(world.get_value(e, id, ""), Err(Error::NoSuchEntity { .. })));
}

#[test]
fn a_set_runs_observers_and_marks_the_row_and_a_failed_one_does_neither() {
    for definition in every_storage() {
        let mut world = World::new();
        let id = world.define_component(definition).unwrap();
        let log = Arc::new(Mutex::new(Vec::new()));
        let note = |what: &'static str| {
            let log = log.clone();
            move |e: Entity, world: &World, _: &mut Commands| {
                log.lock().unwrap().push((what, world.get_value(e, id, "level").unwrap()));
            }
        };
        let [_, e] = [(); 2].map(|()| world.spawn_values([(id, kelvin(1.0))]).unwrap());
        world.on_replace_id(id, note("replace")).unwrap();
        world.on_set_id(id, note("set")).unwrap();
        world.on_add_id(id, note("add")).unwrap();
        world.on_remove_id(id, note("remove")).unwrap();
        world.on_set_id(id, |e, _, commands| commands.insert(e, Opaque)).unwrap();
        let changed = DynamicQuery::new().changed(id).since(world.tick());

        assert!(world.set_value(e, id, "level", 10u8).is_err());
        assert!(world.insert_value(e, id, Value::record([("level", 10.into())])).is_err());
        assert!(matches(&world, &changed).is_empty());
        world.set_value(e, id, "level", 9).unwrap();
        assert_eq!(matches(&world, &changed), [e]);
        assert!(world.has::<Opaque>(e), "an observer's commands apply before the call returns");
        world.remove_ids(e, &[id]).unwrap();
        world.add_ids(e, &[id]).unwrap();
        let expected = [("replace", 0), ("set", 9), ("remove", 9), ("add", 0), ("set", 0)];
        assert_eq!(*log.lock().unwrap(), expected.map(|(what, level)| (what, Value::U8(level))));
    }
}

#[test]
fn typed_change_filters_and_indexes_see_writes_by_value_and_by_slice() {
    #[derive(Component, Data)]
    struct Team(u8);

    let mut world = World::new();
    let [first, second] = [(); 2].map(|()| world.spawn((Spot::default(), Team(0))));
    world.add_value_index(|team: &Team| team.0).unwrap();
    let spot = world.component_id::<Spot>();
    let team = world.component_id::<Team>();
    let in_team =
        |world: &mut World, team: u8| world.value_index::<Team, u8>().unwrap().get(team).count();
    assert_eq!(in_team(&mut world, 0), 2);
    let tick = world.tick();
    world.set_value(second, spot, "x", 1).unwrap();
    world.set_value(first, team, "0", 7).unwrap();
    let changed = world.query::<Entity>().filter::<Changed<Spot>>().since(tick);
    assert_eq!(changed.iter().collect::<Vec<_>>(), [second]);
    assert_eq!(in_team(&mut world, 7), 1);
    let teams = world.column::<Team>(team, "").unwrap().write();
    let mut all = world.select_mut(&DynamicQuery::new().all([team])).unwrap();
    all.for_each_chunk(teams, |teams| teams.fill_with(|| Team(9))).unwrap();
    assert_eq!(in_team(&mut world, 9), 2);
}

#[test]
fn on_get_adjusts_copies_in_order_until_it_is_removed() {
    let mut world = World::new();
    let id = world.define_component(heat()).unwrap();
    let mass = world.component_id::<Mass>();
    let e = world.spawn(Mass(2.0));
    world.add_ids(e, &[id]).unwrap();
    let supply =
        |e, world: &World, value: &mut Value| *value = kelvin(world.get::<Mass>(e).unwrap().0);
    let supplier = world.on_get_id(id, supply).unwrap();
    let add_one = |_, _: &World, value: &mut Value| {
        let kelvin = value.get_mut("kelvin").unwrap();
        *kelvin = Value::F64(kelvin.as_f64().unwrap() + 1.0);
    };
    world.on_get_id(id, add_one).unwrap();
    assert_eq!(world.get_value(e, id, "kelvin").unwrap(), Value::F32(3.0));
    assert_eq!(world.get_stored_value(e, id, "kelvin").unwrap(), Value::F32(0.0));
    assert!(world.unobserve(supplier) && !world.unobserve(supplier));
    assert_eq!(world.get_value(e, id, "kelvin").unwrap(), Value::F32(1.0));

    world.on_get::<Mass>(|_, _, value| *value = "heavy".into());
    assert!(matches!(world.get_value(e, mass, ""), Err(Error::Data(_))));
}

#[test]
fn resources_are_read_and_written_by_name() {
    #[derive(Resource, Data)]
    struct Weather {
        #[data(range = 0..=12, default = 3)]
        wind: u8,
    }
    #[derive(Resource)]
    struct Socket;

    let mut world = World::new();
    world.register_resource::<Weather>().unwrap();
    assert!(matches!(world.get_resource_value("Weather", ""), Err(Error::MissingResource { .. })));
    world.insert_resource_value("Weather", Value::record([])).unwrap();
    assert!(world.set_resource_value("Weather", "wind", 13).is_err());
    assert_eq!(world.get_resource_value("Weather", "wind").unwrap(), Value::U8(3));
    world.set_resource_value("Weather", "wind", 12).unwrap();
    assert_eq!(world.resource::<Weather>().unwrap().wind, 12);

    world.insert_resource(Socket);
    let listed =
        world.resource_types().map(|info| (info.name(), info.schema())).collect::<Vec<_>>();
    assert_eq!(listed, [("Socket", None), ("Weather", Some(Weather::schema()))]);
    assert!(matches!(world.get_resource_value("Socket", ""), Err(Error::NotData { .. })));
    assert!(world.remove_resource_named("Socket").unwrap());
    assert!(!world.has_resource_named("Socket").unwrap());
}

#[test]
fn links_are_made_read_and_written_by_name() {
    #[derive(Relation, Data)]
    struct Escorts {
        gap: f32,
    }

    let mut world = World::new();
    world.register_relation::<Escorts>().unwrap();
    world.register_relation::<ChildOf>().unwrap();
    let [a, b] = [(); 2].map(|()| world.spawn(()));
    assert!(world.relate_named(a, "Escorts", b, "near").is_err());
    world.relate_named(a, "Escorts", b, Value::record([])).unwrap();
    world.set_relation_value(a, "Escorts", b, "gap", 4).unwrap();
    assert_eq!(world.relation::<Escorts>(a, b).unwrap().gap, 4.0);
    assert_eq!(world.get_relation_value(a, "Escorts", b, "gap").unwrap(), Value::F32(4.0));
    assert!(world.targets_named(a, "Escorts").unwrap().eq([b]));
    assert!(world.sources_named(b, "Escorts").unwrap().eq([a]));
    assert!(world.unrelate_named(a, "Escorts", b).unwrap());
    let cycle = world.relate_named(a, "ChildOf", a, Value::record([]));
    assert!(matches!(cycle, Err(Error::RelationCycle { .. })));
}
