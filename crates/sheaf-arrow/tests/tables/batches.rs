//! Spawning and updating from tables that other programs have made.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sheaf_arrow::arrow_array::types::Int8Type;
use sheaf_arrow::arrow_array::{
    BooleanArray, Date32Array, DictionaryArray, Float32Array, Float64Array, Int64Array,
    StringViewArray, UInt64Array,
};
use sheaf_arrow::{Export, Format, Import};
use sheaf_ecs::prelude::*;

use crate::support::*;

#[test]
fn columns_of_other_types_are_converted_and_missing_fields_take_defaults() {
    let mut world = new_world();
    let import = batch([
        ("Position.x", Arc::new(Int64Array::from(vec![1, 2]))),
        ("Hull.armor", Arc::new(Float64Array::from(vec![Some(3.0), None]))),
        ("Name", Arc::new(StringViewArray::from(vec!["'=a", "b"]))),
        ("Order", Arc::new(DictionaryArray::<Int8Type>::from_iter([Some("Idle"), None]))),
    ]);
    let ids = import.spawn(&mut world).unwrap();
    assert_eq!(world.get::<Position>(ids[1]).unwrap(), &Position { x: 2.0, y: 0.0 });
    assert_eq!(world.get::<Hull>(ids[0]).unwrap(), &Hull { armour: 3, mass: 1.5 });
    assert_eq!(world.get::<Name>(ids[0]).unwrap().0, "'=a");
    assert_eq!(world.get::<Order>(ids[0]).unwrap(), &Order::Idle);
    assert!(!world.has::<Hull>(ids[1]) && !world.has::<Order>(ids[1]));
}

#[test]
fn batches_of_plain_numbers_spawn_and_update_and_are_checked() {
    let mut world = new_world();
    let hulls = |armour: Vec<i64>| {
        let moored = BooleanArray::from(vec![true; armour.len()]);
        batch([("Hull.armour", Arc::new(Int64Array::from(armour))), ("Moored", Arc::new(moored))])
    };
    let ids = hulls(vec![4, 5]).spawn(&mut world).unwrap();
    assert!(world.has::<Moored>(ids[1]));
    let bad = hulls(vec![4, 5001]);
    assert_refused(&mut world, |world| bad.spawn(world), (2, "Hull.armour", "out of range"));

    let masses = |entities: [Entity; 2]| {
        let bits = UInt64Array::from_iter_values(entities.map(Entity::to_bits));
        batch([
            ("entity", Arc::new(bits)),
            ("Hull.mass", Arc::new(Float32Array::from(vec![7.0, 8.0]))),
        ])
    };
    masses([ids[1], ids[0]]).update(&mut world).unwrap();
    assert_eq!(world.get::<Hull>(ids[0]).unwrap(), &Hull { armour: 4, mass: 8.0 });
    let bare = world.spawn(());
    masses([ids[0], bare]).update(&mut world).unwrap();
    assert_eq!(world.get::<Hull>(bare).unwrap(), &Hull { armour: 0, mass: 8.0 });
}

#[test]
fn a_cell_that_would_lose_something_is_refused() {
    let mut world = new_world();
    let fraction = batch([("Hull.armour", Arc::new(Float64Array::from(vec![1.0, 2.5])))]);
    assert_refused(&mut world, |world| fraction.spawn(world), (2, "Hull.armour", "not a whole"));
    let date = batch([("Hull.armour", Arc::new(Date32Array::from(vec![1])))]);
    assert_refused(&mut world, |world| date.spawn(world), (1, "Hull.armour", "Date32"));
    let rounded = batch([("Follows", Arc::new(Float64Array::from(vec![1e18])))]);
    assert_refused(
        &mut world,
        |world| rounded.spawn(world),
        (1, "Follows", "lost the last digits"),
    );
}

#[test]
fn references_lead_to_the_new_rows_and_never_to_strangers() {
    #[derive(Component, Data, Clone)]
    struct Threats(BTreeMap<Entity, u8>);

    let mut world = new_world();
    let [port, rock] = [(); 2].map(|()| world.spawn(()));
    let leader = world.spawn((Moored, Follows(port)));
    let threats = Threats([(port, 1), (rock, 2), (leader, 3)].into());
    world.spawn((Moored, Follows(leader), threats));
    let ids = [world.component_id::<Follows>(), world.component_id::<Threats>()];
    let export = Export::query(world.parse_query("Moored").unwrap()).components(ids);
    let import = Import::from_batches([export.to_batch(&world).unwrap()]).unwrap();
    let by_role = |world: &World, mut copies: Vec<Entity>| {
        copies.sort_by_key(|copy| world.has::<Threats>(copy));
        (copies[0], copies[1])
    };

    let copies = import.spawn(&mut world).unwrap();
    let (first, second) = by_role(&world, copies);
    assert_eq!(world.get::<Follows>(first).unwrap().0, Entity::DANGLING);
    assert_eq!(world.get::<Follows>(second).unwrap().0, first);
    let threats = &world.get::<Threats>(second).unwrap().0;
    assert_eq!(threats.len(), 3);
    assert!(threats.keys().filter(|key| world.contains(**key)).eq([&first]));

    let copies = import.keep_references().spawn(&mut world).unwrap();
    let (first, second) = by_role(&world, copies);
    assert_eq!(world.get::<Follows>(first).unwrap().0, port);
    assert_eq!(world.get::<Follows>(second).unwrap().0, first);
}

#[test]
fn rows_go_by_any_name_and_keys_are_found() {
    let mut world = new_world();
    let port = world.spawn(());
    world.set_key(port, "port").unwrap();
    let ids = spawn(&mut world, "entity,key,Follows\n1,,2\n2,tug,port\n,,tug\n").unwrap();
    let followed: Vec<_> = ids.iter().map(|id| world.get::<Follows>(id).unwrap().0).collect();
    assert_eq!(followed, [ids[1], port, ids[1]]);
    let late = spawn(&mut world, format!("entity,Follows\nlate,{port}\n")).unwrap();
    assert_eq!(world.get::<Follows>(late[0]).unwrap().0, port);

    for (table, fault) in [
        ("entity,Follows\na,b\nb,prot\n", (3, "Follows", "`prot` is no row")),
        ("Follows\n99v1\n", (2, "Follows", "no entity of the world")),
        ("entity\n1\n1\n", (3, "entity", "is in row 2 too")),
        ("key\na\na\n", (3, "key", "is in row 2 too")),
        ("key\nnew\nport\n", (3, "key", "has the key `port` already")),
    ] {
        assert_refused(&mut world, |world| spawn(world, table), fault);
    }
}

#[test]
fn an_update_touches_only_what_the_table_has() {
    #[derive(Component, Data, Clone, Default)]
    #[component(requires(Fuel))]
    struct Engine {
        power: u8,
        #[data(skip)]
        cache: u8,
    }
    #[derive(Component, Data, Clone, Default)]
    struct Fuel(u8);

    let mut world = new_world();
    let parts = (Position { x: 1.0, y: 2.0 }, Hull { armour: 9999, mass: 3.0 }, Moored);
    let ship = world.spawn((parts, Engine { power: 1, cache: 7 }));
    world.remove::<Fuel>(ship).unwrap();
    world.set_key(ship, "ship").unwrap();
    update(&mut world, "entity,Position.x,Hull.mass,Engine.power,Moored\nship,5,6,2,false\n")
        .unwrap();
    assert_eq!(world.get::<Position>(ship).unwrap(), &Position { x: 5.0, y: 2.0 });
    assert_eq!(world.get::<Hull>(ship).unwrap(), &Hull { armour: 9999, mass: 6.0 });
    let engine = world.get::<Engine>(ship).unwrap();
    assert_eq!((engine.power, engine.cache), (2, 7));
    assert!(!world.has::<Moored>(ship) && !world.has::<Fuel>(ship));

    update(&mut world, r#"{"entity": "ship", "Position": {"y": 8}}"#).unwrap();
    assert_eq!(world.get::<Position>(ship).unwrap(), &Position { x: 5.0, y: 8.0 });
    let partly = "entity,Position.x\nship,\n";
    assert_refused(&mut world, |world| update(world, partly), (2, "Position.x", "is blank"));
    update(&mut world, "entity,Position.x,Position.y\nship,,\n").unwrap();
    assert!(!world.has::<Position>(ship));

    let ids = spawn(&mut world, "Engine.power,Fuel\n1,\n1,4\n").unwrap();
    assert_eq!((world.has::<Fuel>(ids[0]), world.get::<Fuel>(ids[1]).unwrap().0), (false, 4));
}

#[test]
fn a_late_failure_undoes_the_rows_before_it_and_no_observer_hears() {
    #[derive(Component, Data, Clone)]
    #[component(single_version)]
    struct Log(u8);

    let mut world = new_world();
    let [first, second] = [(); 2].map(|()| world.spawn((Position { x: 0.0, y: 0.0 }, Log(0))));
    let heard = Arc::new(AtomicUsize::new(0));
    let counter = heard.clone();
    world.on_set::<Position>(move |_, _, _| _ = counter.fetch_add(1, Relaxed));
    for column in ["Position.y", "Log"] {
        let table = format!("entity,Position.x,{column}\n{first},1,1\n{second},2,x\n");
        assert_refused(&mut world, |world| update(world, &table), (3, column, "not a number"));
        assert_refused(&mut world, |world| spawn(world, &table), (3, column, "not a number"));
    }
    let dead = format!("entity,Position.x\n{first},1\n9v1,2\n");
    assert_refused(
        &mut world,
        |world| update(world, dead),
        (3, "entity", "`9v1` is not an entity"),
    );
    assert_eq!(heard.load(Relaxed), 0);

    let snapshot = world.snapshot().unwrap();
    update(&mut world, format!("entity,Position.x\n{first},1\n")).unwrap();
    assert_eq!(heard.load(Relaxed), 1);
    world.restore(&snapshot).unwrap();
    assert_eq!(world.get::<Position>(first).unwrap().x, 0.0);
}

#[test]
fn a_damaged_file_is_an_error() {
    let mut world = new_world();
    world.spawn(Position { x: 1.0, y: 2.0 });
    for format in [Format::Parquet, Format::Arrow] {
        let bytes = written(&world, format);
        for len in (8..bytes.len()).step_by(41) {
            let error = text(&world, &bytes[..len]).unwrap_err();
            assert!(error.to_string().starts_with("cannot read the file as"), "{error}");
        }
    }
}
