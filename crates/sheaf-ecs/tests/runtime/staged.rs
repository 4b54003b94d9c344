//! Run-time components in commands, named bundles and prefabs.

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::Definition;
use sheaf_ecs::staging::CommandKind;

use super::{Mass, Opaque, every_storage, heat, kelvin};

#[test]
fn edits_by_id_merge_with_typed_ones_into_one_move() {
    let mut world = World::new();
    let ids = world.define_components(every_storage()).unwrap();
    let mut commands = world.commands();
    let e = commands.spawn_values([(ids[0], kelvin(1.0))]).unwrap();
    commands.insert(e, (Mass(1.0), Opaque));
    commands.add_ids(e, &ids).unwrap();
    commands.insert_value(e, ids[2], kelvin(3.0)).unwrap();
    commands.remove_ids(e, &[ids[1]]).unwrap();
    commands.remove::<Opaque>(e);
    assert!(world.flush().unwrap().is_empty());
    assert_eq!(world.tables().len(), 2, "the empty table and the final one");
    let found = ids.iter().map(|id| world.get_value(e, *id, "kelvin").ok()).collect::<Vec<_>>();
    assert_eq!(found, [Some(1.0), None, Some(3.0), Some(0.0)].map(|kelvin| kelvin.map(Value::F32)));
}

#[test]
fn bad_values_fail_at_once_and_dead_entities_are_reported() {
    let mut world = World::new();
    let id = world.define_component(heat()).unwrap();
    let e = world.spawn(());
    world.despawn(e).unwrap();
    let mut commands = world.commands();
    assert!(commands.insert_value(e, id, "hot").is_err());
    commands.add_ids(e, &[id]).unwrap();
    commands.remove_ids(e, &[id]).unwrap();
    commands.set_value(e, id, "kelvin", 1).unwrap();
    let report = world.flush().unwrap();
    let kinds: Vec<_> = report.skipped().iter().map(|skipped| skipped.kind()).collect();
    assert_eq!(kinds, [CommandKind::Insert, CommandKind::Remove, CommandKind::Other]);
}

#[test]
fn named_bundles_supply_values_and_defaults_on_any_world() {
    let mut world = World::new();
    let id = world.define_component(heat()).unwrap();
    let log = world
        .define_component(Schema::record("Log").field::<String>("text").default("lit"))
        .unwrap();
    let ember = world
        .define_bundle::<Mass>("Ember")
        .with_value(id, kelvin(900.0))
        .with_id(log)
        .register()
        .unwrap();
    assert_eq!(ember.info().supplied(), ["Heat", "Log"]);
    let staged = ember.spawn(&mut world.commands(), Mass(1.0));
    world.flush().unwrap();
    world.set_value(staged, log, "text", "out").unwrap();
    let direct = world.spawn_named("Ember", Mass(1.0)).unwrap();
    assert_eq!(world.get_value(staged, id, "kelvin").unwrap(), Value::F32(900.0));
    assert_eq!(world.get_value(direct, log, "text").unwrap(), "lit".into());

    let mut other = World::new();
    let e = ember.spawn(&mut other, Mass(1.0));
    let adopted = other.component_named("Heat").unwrap().id();
    assert_eq!(other.get_value(e, adopted, "kelvin").unwrap(), Value::F32(900.0));

    let mass = world.component_id::<Mass>();
    let twice = world.define_bundle::<Mass>("Twice").with_id(mass).register();
    assert!(matches!(twice, Err(Error::ListedTwice { .. })));
    assert!(matches!(
        world.define_bundle::<()>("Bad").with_value(id, "hot").register(),
        Err(Error::Data(_))
    ));
}

#[test]
fn prefabs_and_clones_carry_values_of_every_storage() {
    for definition in every_storage() {
        let mut world = World::new();
        let id = world.define_component(definition).unwrap();
        let mass = world.component_id::<Mass>();
        let base = world.define_prefab("base").with_value(id, kelvin(1.0));
        base.with_value(mass, 2).register().unwrap();
        let hot = world.define_prefab("hot").extends("base").with_value(id, kelvin(9.0));
        hot.register().unwrap();
        assert!(world.define_prefab("bad").with_value(id, "hot").register().is_err());
        let held =
            world.prefab("hot").unwrap().get_value(world.component_info(id).unwrap(), "kelvin");
        assert_eq!(held.unwrap(), Some(Value::F32(9.0)));

        let mut all: Vec<_> = world.spawn_prefab_batch("hot", [(); 3]).unwrap().collect();
        all.push(world.spawn_prefab("hot", ()).unwrap());
        all.push(world.clone_entity(all[0]).unwrap());
        for e in all {
            assert_eq!(world.get_value(e, id, "kelvin").unwrap(), Value::F32(9.0));
            assert_eq!(world.get::<Mass>(e).unwrap(), &Mass(2.0));
        }
    }
}

#[test]
fn entity_fields_in_a_prefab_point_into_each_instance() {
    let follow =
        || Definition::new(Schema::record("Follow").field::<u8>("gap").field::<Entity>("target"));
    for definition in [follow(), follow().whole()] {
        let mut world = World::new();
        let id = world.define_component(definition).unwrap();
        let value = Value::record([("target", Prefab::part("tug").into())]);
        world
            .define_prefab("barge")
            .with_value(id, value)
            .child("tug", Mass(1.0))
            .register()
            .unwrap();
        for _ in 0..2 {
            let barge = world.spawn_prefab("barge", ()).unwrap();
            let tug = world.sources::<ChildOf>(barge).next().unwrap();
            assert_eq!(world.get_value(barge, id, "target").unwrap(), tug.into());
        }
    }
}
