//! What a scene puts into a world.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use sheaf_ecs::prelude::*;

use super::game::*;

#[test]
fn missing_fields_come_from_the_prefab_and_then_the_default() {
    let (world, level) = spawned(LEVEL);
    let [harbour, picket] = named(&level, ["harbour", "picket"]);
    assert_eq!(
        *world.get::<Planking>(picket).unwrap(),
        Planking { armour: 30, mass: 950.0, cache: 3 }
    );
    assert_eq!(*world.get::<Mooring>(picket).unwrap(), Mooring { x: 7.0, y: 7.0 });
    assert_eq!(*world.get::<Cresset>(harbour).unwrap(), Cresset { reach: 80.0, pulse: 1.5 });
    assert_eq!(*world.resource::<Tides>().unwrap(), Tides { height: 2.0, turns: 0 });
}

#[test]
fn names_become_parents_links_keys_and_references() {
    let (world, level) = spawned(LEVEL);
    let [harbour, picket, mast, lamp, skerry] =
        named(&level, ["harbour", "picket", "picket/mast", "picket/lamp", "schäre"]);
    assert_eq!((world.parent(picket), world.find("home")), (Some(harbour), Some(harbour)));
    assert!(world.children(picket).eq([mast, lamp]));
    assert!(world.targets::<Convoys>(picket).eq([skerry, harbour]));
    assert_eq!(world.relation::<Convoys>(picket, skerry).unwrap().gap, 2.0);
    assert_eq!(world.relation::<Convoys>(lamp, mast).unwrap().gap, 5.0);
    assert!(world.is_related::<Hauls>(mast, picket));
    assert_eq!(world.get::<Trailing>(mast).unwrap().target, picket);
    assert_eq!(world.get::<Sundries>(skerry).unwrap().crew, [mast].into());
    assert_eq!((level.name(lamp), world.len()), (Some("picket/lamp"), 5));
}

#[test]
fn each_instance_refers_to_its_own_entities() {
    let (mut world, first) = spawned(LEVEL);
    let clash = problems(world.spawn_scene(first.scene()));
    assert!(clash[0].help().contains("with_key_prefix") && world.len() == 5);
    let second = world.spawn_scene(&first.scene().with_key_prefix("b/")).unwrap();
    let [harbour, picket] = named(&second, ["harbour", "picket"]);
    assert_eq!(world.get::<Trailing>(picket).unwrap().target, harbour);
    assert_eq!(world.find("b/home"), Some(harbour));
    world.despawn_scene(first).unwrap();
    assert_eq!((world.len(), world.find("home")), (5, None));
}

#[test]
fn a_scenes_prefabs_can_be_spawned_from_code() {
    let (mut world, _) = spawned(LEVEL);
    let ship = world.spawn_prefab("corvette", ()).unwrap();
    let [mast, lamp] = world.children(ship).collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(
        *world.get::<Planking>(ship).unwrap(),
        Planking { armour: 30, mass: 950.0, cache: 3 }
    );
    assert_eq!(world.get::<Trailing>(mast).unwrap().target, ship);
    assert_eq!(world.get::<Cresset>(lamp).unwrap().reach, 5.0);
    assert!(world.is_related::<Convoys>(lamp, mast) && world.is_related::<Hauls>(mast, ship));
}

#[test]
fn a_prefab_from_code_gives_what_is_not_data() {
    let mut world = game();
    world.define_prefab("carved").with(Figurehead(4)).register().unwrap();
    let mut level = world.spawn_scene(&scene("entity.a.prefab = 'carved'\n")).unwrap();
    assert_eq!(*world.get::<Figurehead>(level.get("a").unwrap()).unwrap(), Figurehead(4));
    assert_eq!(
        world.scene_writer().update(&mut level).unwrap().text(),
        "entity.a.prefab = 'carved'\n"
    );
}

#[test]
fn an_instance_can_drop_what_its_prefab_gives() {
    let (world, level) = spawned(
        "[entity.a]\nprefab = 'base'\nremove = ['Planking']\nchild.mast = false\n\
         [entity.b]\nprefab = 'base'\nchild.mast.Hauls = []",
    );
    let [a, mast] = named(&level, ["a", "b/mast"]);
    assert!(!world.has::<Planking>(a) && level.get("a/mast").is_none());
    assert_eq!((world.targets::<Hauls>(mast).len(), world.len()), (0, 3));
}

#[test]
fn a_key_refers_to_an_entity_outside_the_scene() {
    let (mut world, first) = spawned(LEVEL);
    let visitor = scene("entity.a = { parent = '@home', Trailing.target = '@home' }");
    assert_eq!(visitor.check(&game()).unwrap().external_keys(), ["home"]);
    assert!(problems(game().spawn_scene(&visitor))[0].message().contains("no entity has the key"));
    let a = world.spawn_scene(&visitor).unwrap().get("a").unwrap();
    assert_eq!(world.parent(a), first.get("harbour"));
}

#[test]
fn types_need_no_registration() {
    let mut world = World::new();
    let text = "resource.Tides.turns = 1\n[entity.a]\nCresset = {}\nDisabled = true\nHauls = 'b'\n[entity.b]";
    let [a, b] = named(&world.spawn_scene(&scene(text)).unwrap(), ["a", "b"]);
    assert!(world.has::<(Cresset, Disabled)>(a) && world.is_related::<Hauls>(a, b));
    assert_eq!(world.resource::<Tides>().unwrap().turns, 1);
}

#[test]
fn observers_see_the_whole_scene() {
    let (mut world, seen) = (game(), Arc::new(Mutex::new(Vec::new())));
    let log = seen.clone();
    world.on_add::<Piratical>(move |entity, world, _| {
        let home = world.parent(entity).and_then(|parent| world.key(parent));
        log.lock().unwrap().push((
            home == Some("home"),
            world.len(),
            world.has_resource::<Tides>(),
        ));
    });
    world.spawn_scene(&scene(LEVEL)).unwrap();
    assert_eq!(*seen.lock().unwrap(), [(true, 5, true)]);
}

#[test]
fn every_kind_of_value_has_a_form() {
    let (world, level) = spawned(
        r#"[entity.a.Sundries]
        big = "18446744073709551615"
        letter = "ß"
        label = { Some = "None" }
        nested = 3.0
        wait = 1.5
        pair = [1, true]
        duties = ["idle", { Wait = 2 }]
        slots = { 4 = { y = 1 } }
        grid = [[[1, 2], true]]"#,
    );
    let expected = Sundries {
        big: u64::MAX,
        letter: 'ß',
        label: Some("None".into()),
        nested: Some(Some(3)),
        wait: Duration::from_millis(1500),
        pair: (1, true),
        duties: vec![Duty::Idle, Duty::Wait(2.0)],
        slots: [(4, Mooring { x: 0.0, y: 1.0 })].into(),
        grid: [((1, 2), true)].into(),
        ..Default::default()
    };
    assert_eq!(*world.get::<Sundries>(level.get("a").unwrap()).unwrap(), expected);
}

#[test]
fn a_deep_hierarchy_loads_in_any_order() {
    const DEPTH: usize = 10_000;
    let table = |n: usize| format!("[entity.e{n}]\nparent = 'e{}'\n", n - 1);
    let tables = (1..DEPTH).step_by(2).chain((2..DEPTH).step_by(2)).map(table);
    let (world, level) = spawned(&(tables.collect::<String>() + "[entity.e0]"));
    assert_eq!(world.ancestors(level.get("e9999").unwrap()).count(), DEPTH - 1);
}
