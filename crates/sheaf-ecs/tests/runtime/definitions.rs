//! Defining components, and adding and removing them by id.

use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::{Definition, DynamicQuery};
use sheaf_ecs::{Error, StorageKind};

use super::{Mass, Opaque, every_storage, heat, kelvin};

#[test]
fn every_scalar_has_a_column_that_starts_zeroed_and_survives_moves() {
    macro_rules! check {
        ($($ty:ident $zero:expr, $other:expr;)*) => {
            let mut world = World::new();
            let record = Schema::record("All")$(.field::<$ty>(stringify!($ty)))*;
            let all = world.define_component(record).unwrap();
            assert_eq!(world.component_info(all).unwrap().storage(), StorageKind::Soa);
            let [first, second] = [(); 2].map(|()| world.spawn(()));
            world.add_ids(first, &[all]).unwrap();
            world.add_ids(second, &[all]).unwrap();
            $(world.set_value(second, all, stringify!($ty), $other).unwrap();)*
            world.insert(first, Opaque).unwrap();
            world.insert(second, Opaque).unwrap();
            let query = DynamicQuery::new().all([all]);
            let mut chunk = world.select(&query).unwrap().into_chunks().next().unwrap();
            $(
                let column = world.column::<$ty>(all, stringify!($ty)).unwrap();
                assert_eq!(chunk.get(column).unwrap(), [$zero, $other]);
                assert_eq!(world.get_value(second, all, stringify!($ty)).unwrap(), $other.into());
            )*
        };
    }
    check! {
        bool false, true; u128 0, u128::MAX; u8 0, u8::MAX; u64 0, u64::MAX; u16 0, u16::MAX;
        u32 0, u32::MAX; i8 0, i8::MIN; i16 0, i16::MIN; i32 0, i32::MIN; i64 0, i64::MIN;
        i128 0, i128::MIN; f32 0.0, f32::MAX; f64 0.0, f64::MIN; char '\0', 'é';
        Entity Entity::DANGLING, Entity::from_bits(7 << 32).unwrap();
    }
}

#[test]
fn nested_records_and_arrays_of_scalars_get_columns_too() {
    let mut world = World::new();
    let record = Schema::record("Body").field::<super::Spot>("at").field::<[u8; 2]>("teeth");
    let body = world.define_component(record.field::<bool>("a.b").default(true)).unwrap();
    let paths: Vec<_> =
        world.component_info(body).unwrap().columns().map(|(path, _)| path.to_owned()).collect();
    assert_eq!(paths, ["at.x", "at.y", "teeth[0]", "teeth[1]", "[\"a.b\"]"]);
    let e = world.spawn_values([(body, Value::record([("teeth", [3, 4].into())]))]).unwrap();
    world.set_value(e, body, "at", [1.0, 2.0]).unwrap();
    let values: Vec<_> = paths.iter().map(|path| world.get_value(e, body, path).unwrap()).collect();
    assert_eq!(values, [1f32.into(), 2f32.into(), 3u8.into(), 4u8.into(), Value::Bool(true)]);
}

#[test]
fn lists_strings_and_very_wide_records_are_stored_whole() {
    let mut world = World::new();
    let log = Schema::record("Log").field::<Vec<String>>("lines").default(vec!["begin"]);
    let ids =
        world.define_components([log, Schema::record("Wide").field::<[u8; 999]>("all")]).unwrap();
    let e = world.spawn(());
    world.add_ids(e, &ids).unwrap();
    world.set_value(e, ids[0], "lines[0]", "end").unwrap();
    world.insert(e, Opaque).unwrap();
    assert_eq!(world.get_value(e, ids[0], "lines").unwrap(), vec!["end"].into());
    assert_eq!(world.get_value(e, ids[1], "all[998]").unwrap(), Value::U8(0));
    for id in ids {
        let info = world.component_info(id).unwrap();
        assert!(info.is_clone() && info.is_runtime() && info.columns().next().is_none());
    }
}

#[test]
fn tags_work_in_every_storage() {
    let mut world = World::new();
    let tag = || Definition::new(Schema::record("Dead"));
    let e = world.spawn(Mass(1.0));
    for id in world
        .define_components([tag(), tag().sparse(), tag().tracked(), tag().transient()])
        .unwrap()
    {
        assert_eq!(world.component_info(id).unwrap().size(), 0);
        world.add_ids(e, &[id]).unwrap();
        world.set_value(e, id, "", Value::record([])).unwrap();
        assert_eq!(world.get_value(e, id, "").unwrap(), Value::record([]));
        world.remove_ids(e, &[id]).unwrap();
        assert!(!world.has_id(e, id).unwrap());
    }
}

#[test]
fn two_definitions_of_one_shape_are_two_components() {
    let mut world = World::new();
    let ids = world.define_components([heat(), heat()]).unwrap();
    let e = world.spawn_values([(ids[0], kelvin(1.0))]).unwrap();
    assert!(world.has_id(e, ids[0]).unwrap() && !world.has_id(e, ids[1]).unwrap());
    assert!(matches!(world.component_named("Heat"), Err(Error::AmbiguousName { .. })));
}

#[test]
fn a_faulty_definition_defines_none_of_the_others() {
    let mut world = World::new();
    let twice = Schema::record("Twice").field::<u8>("a").field::<u8>("a");
    for faulty in [twice, Schema::record(" "), Schema::record("sheaf::Mine")] {
        assert!(matches!(world.define_components([heat(), faulty]), Err(Error::Data(_))));
        assert!(world.component_named("Heat").is_err());
    }
}

#[test]
fn many_are_added_in_one_move_and_present_values_are_kept() {
    let mut world = World::new();
    let mut ids = world.define_components(every_storage()).unwrap();
    ids.extend([world.component_id::<Mass>(), ids[0]]);
    let e = world.spawn_values([(ids[0], kelvin(5.0)), (ids[1], kelvin(6.0))]).unwrap();
    let tables = world.tables().len();
    world.add_ids(e, &ids).unwrap();
    assert_eq!(world.tables().len(), tables + 1);
    let found = [0, 1, 2, 3].map(|n| world.get_value(e, ids[n], "kelvin").unwrap());
    assert_eq!(found, [5.0, 6.0, 0.0, 0.0].map(Value::F32));
    world.remove_ids(e, &ids).unwrap();
    assert_eq!(world.tables().len(), tables + 1);
    assert!(world.components_of(e).unwrap().is_empty());
}

#[test]
fn adding_by_id_brings_requirements_and_needs_data() {
    #[derive(Component, Data)]
    #[component(requires(Mass = Mass(3.0)))]
    struct Heavy;

    let mut world = World::new();
    let heavy = world.component_id::<Heavy>();
    let opaque = world.component_id::<Opaque>();
    let e = world.spawn(());
    assert!(matches!(world.add_ids(e, &[heavy, opaque]), Err(Error::NotData { .. })));
    assert!(!world.has::<Heavy>(e));
    world.add_ids(e, &[heavy]).unwrap();
    assert_eq!(world.get::<Mass>(e).unwrap(), &Mass(3.0));
    world.insert(e, Opaque).unwrap();
    world.remove_ids(e, &[opaque]).unwrap();
    assert!(!world.has::<Opaque>(e));
}

#[test]
fn the_id_of_another_world_is_refused_everywhere() {
    let mut world = World::new();
    let mut other = World::new();
    let own = world.define_component(heat()).unwrap();
    let id = other.define_component(heat()).unwrap();
    let e = world.spawn_values([(own, kelvin(1.0))]).unwrap();
    let foreign_column = other.column::<f32>(id, "kelvin").unwrap();
    let results = [
        world.has_id(e, id).map(drop),
        world.add_ids(e, &[id]),
        world.remove_ids(e, &[own, id]),
        world.insert_value(e, id, kelvin(2.0)),
        world.get_value(e, id, "").map(drop),
        world.set_value(e, id, "kelvin", 2.0),
        world.commands().add_ids(e, &[id]),
        world.commands().remove_ids(e, &[id]),
        world.commands().set_value(e, id, "kelvin", 2.0),
        world.on_add_id(id, |_, _, _| {}).map(drop),
        world.on_get_id(id, |_, _, _| {}).map(drop),
        world.define_bundle::<()>("Ember").with_id(id).register().map(drop),
        world.column::<f32>(id, "kelvin").map(drop),
        world.select(&DynamicQuery::new().not([id])).map(drop),
        world
            .select(&DynamicQuery::new().all([own]))
            .unwrap()
            .for_each_chunk(foreign_column, |_| {}),
    ];
    for (position, result) in results.iter().enumerate() {
        assert!(matches!(result, Err(Error::ForeignComponent { .. })), "{position}: {result:?}");
    }
    assert_eq!(world.get_value(e, own, "kelvin").unwrap(), Value::F32(1.0));
}

#[test]
fn another_world_adopts_a_definition_once() {
    let mut home = World::new();
    let mut away = World::new();
    let id = home.define_component(heat()).unwrap();
    let info = home.component_info(id).unwrap();
    away.spawn(Mass(0.0));
    let e = away.spawn_dynamic(DynamicBundle::new().add_value(info, kelvin(4.0)).unwrap());
    let adopted = away.adopt_component(info);
    assert_ne!(adopted, id);
    assert_eq!(away.get_value(e, adopted, "kelvin").unwrap(), Value::F32(4.0));
}
