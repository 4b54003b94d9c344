//! Relations and resources that are defined at run time, on every path that carries state.

use sheaf_ecs::Error;
use sheaf_ecs::runtime::RelationDefinition;
use sheaf_ecs::schema::RecordBuilder;

use super::*;

fn owes() -> RecordBuilder {
    Schema::record("NamedOwes").field::<u32>("coins").range(0..=99)
}

fn market() -> RecordBuilder {
    Schema::record("NamedMarket")
        .field::<f64>("price")
        .default(1.5)
        .field::<Option<Entity>>("mayor")
}

fn coins(coins: u32) -> Value {
    Value::record([("coins", coins.into())])
}

/// A world that knows both types, and holds no data of them.
fn knowing() -> World {
    let mut world = World::new();
    world.define_relation(RelationDefinition::new(owes()).exclusive().acyclic()).unwrap();
    world.define_resource(market()).unwrap();
    world.remove_resource_named("NamedMarket").unwrap();
    world
}

/// Gives the world a debtor and a creditor, who is the mayor.
fn populate(world: &mut World) -> [Entity; 2] {
    let [debtor, creditor] = [Mass(1.0), Mass(2.0)].map(|mass| world.spawn(mass));
    world.relate_named(debtor, "NamedOwes", creditor, coins(7)).unwrap();
    let mayor = Value::record([("mayor", Some(creditor).into())]);
    world.insert_resource_value("NamedMarket", mayor).unwrap();
    [debtor, creditor]
}

#[track_caller]
fn assert_populated(world: &World) {
    let [(debtor, payload, creditor)] = &*world.relation_values("NamedOwes").unwrap() else {
        panic!("there is not one link");
    };
    assert_eq!((world.get::<Mass>(*debtor).unwrap(), payload), (&Mass(1.0), &coins(7)));
    assert_eq!(world.get_resource_value("NamedMarket", "mayor").unwrap(), Some(*creditor).into());
    assert_eq!(world.get_resource_value("NamedMarket", "price").unwrap(), Value::F64(1.5));
}

#[test]
fn rules_and_ranges_hold_and_text_follows_the_links() {
    let mut world = knowing();
    let [debtor, creditor] = populate(&mut world);
    assert!(matches!(
        world.relate_named(creditor, "NamedOwes", debtor, coins(1)),
        Err(Error::RelationCycle { .. })
    ));
    assert!(world.set_relation_value(debtor, "NamedOwes", creditor, "coins", 100).is_err());
    let text = world.parse_query("NamedOwes($this, $bank).coins > 5, Mass($bank) > 1").unwrap();
    assert_eq!(matches(&world, &text), [debtor]);
    assert!(world.relation_named("NamedOwes").unwrap().is_runtime());
    assert!(world.resource_types().any(|info| info.name() == "NamedMarket" && info.is_runtime()));

    world
        .define_relation(RelationDefinition::new(Schema::record("Pair")).symmetric().cascade())
        .unwrap();
    world.relate_named(debtor, "Pair", creditor, Value::record([])).unwrap();
    assert!(world.targets_named(creditor, "Pair").unwrap().eq([debtor]));
    world.despawn(creditor).unwrap();
    assert!(world.is_empty());
}

#[test]
fn one_name_is_one_type() {
    let mut world = knowing();
    populate(&mut world);
    world.define_resource(market()).unwrap();
    world.define_relation(RelationDefinition::new(owes()).exclusive().acyclic()).unwrap();
    assert_populated(&world);
    let refused = [
        world.define_resource(market().field::<u8>("stalls")),
        world.define_relation(owes()),
        world.define_relation(Schema::record("ChildOf")),
    ];
    assert!(refused.iter().all(|outcome| matches!(outcome, Err(Error::Redefined { .. }))));
    assert!(world.define_resource(Schema::record("sheaf::Mine")).is_err());
    let contradictory = RelationDefinition::new(Schema::record("Loop")).symmetric().acyclic();
    assert!(
        world.define_relation(contradictory).unwrap_err().to_string().contains("cannot be acyclic")
    );
}

#[test]
fn snapshots_forks_and_transactions_carry_them() {
    let mut world = World::new();
    let empty = world.snapshot().unwrap();
    let mut fork = empty.fork();
    // Each defines the types for itself, and they are still the same types.
    for world in [&mut world, &mut fork] {
        world.define_relation(RelationDefinition::new(owes()).exclusive().acyclic()).unwrap();
        world.define_resource(market()).unwrap();
    }
    let [debtor, creditor] = populate(&mut world);
    let full = world.snapshot().unwrap();
    fork.restore(&full).unwrap();
    assert_populated(&fork);
    assert_populated(&full.fork());

    let mut transaction = world.transaction();
    transaction.set_resource_value("NamedMarket", "price", 9).unwrap();
    transaction.set_relation_value(debtor, "NamedOwes", creditor, "coins", 8).unwrap();
    transaction.remove_resource_named("NamedMarket").unwrap();
    transaction.rollback();
    assert_populated(&world);

    world.set_resource_value("NamedMarket", "price", 9).unwrap();
    assert_ne!(world.checksum().unwrap(), fork.checksum().unwrap());
    world.restore(&empty).unwrap();
    assert!(!world.has_resource_named("NamedMarket").unwrap());
    world.restore(&full).unwrap();
    assert_populated(&world);
}

#[cfg(feature = "save")]
mod files {
    use sheaf_ecs::delta::{Feed, Replica};

    use super::*;

    #[derive(Relation, Data, Clone, Debug, PartialEq)]
    #[relation(exclusive, acyclic, name = "TypedOwes")]
    struct Owes {
        coins: u32,
    }

    #[derive(Resource, Data, Clone, Debug, PartialEq)]
    #[resource(name = "TypedMarket")]
    struct Market {
        price: f64,
    }

    fn bytes(world: &World) -> Vec<u8> {
        let mut bytes = Vec::new();
        world.save(&mut bytes).unwrap();
        bytes
    }

    #[test]
    fn saves_pass_both_ways_between_rust_types_and_definitions() {
        let mut typed = World::new();
        let [debtor, creditor] = [(); 2].map(|()| typed.spawn(()));
        typed.relate(debtor, Owes { coins: 3 }, creditor).unwrap();
        typed.insert_resource(Market { price: 2.0 });

        let mut defined = World::new();
        let owes = Schema::record("TypedOwes").field::<u32>("coins");
        defined.define_relation(RelationDefinition::new(owes).exclusive().acyclic()).unwrap();
        defined.define_resource(Schema::record("TypedMarket").field::<f64>("price")).unwrap();
        defined.load(&*bytes(&typed)).unwrap();
        assert!(!defined.has_resource::<Market>());
        assert_eq!(defined.checksum().unwrap(), typed.checksum().unwrap());
        defined.set_resource_value("TypedMarket", "price", 4).unwrap();
        defined.set_relation_value(debtor, "TypedOwes", creditor, "coins", 5).unwrap();

        typed.load(&*bytes(&defined)).unwrap();
        assert_eq!(typed.resource::<Market>().unwrap(), &Market { price: 4.0 });
        assert_eq!(typed.relation::<Owes>(debtor, creditor).unwrap(), &Owes { coins: 5 });
    }

    #[test]
    fn a_world_learns_them_from_a_save_and_then_follows_deltas() {
        let mut source = knowing();
        let [debtor, creditor] = populate(&mut source);
        let save = bytes(&source);
        assert!(matches!(World::new().load(&*save), Err(Error::NoSuchType { .. })));
        let mut learner = World::new();
        learner.loader().keep_unknown().load(&*save).unwrap();
        learner.define_resource(market()).unwrap();
        assert_populated(&learner);
        assert!(learner.relation_named("NamedOwes").unwrap().is_acyclic());
        assert_eq!(bytes(&learner), save);

        // It knows the types now, so it can take the place of a world that defines them.
        learner.load(&*bytes(&World::new())).unwrap();
        let mut feed = Feed::new();
        let mut replica = Replica::new();
        let first = feed.delta(&source).unwrap();
        assert!(matches!(
            Replica::new().apply(&mut World::new(), &first),
            Err(Error::NoSuchType { .. })
        ));
        replica.apply(&mut learner, &first).unwrap();
        assert_populated(&learner);
        source.remove_resource_named("NamedMarket").unwrap();
        source.unrelate_named(debtor, "NamedOwes", creditor).unwrap();
        replica.apply(&mut learner, &feed.delta(&source).unwrap()).unwrap();
        assert!(!learner.has_resource_named("NamedMarket").unwrap());
        assert!(learner.relation_values("NamedOwes").unwrap().is_empty());
    }

    #[test]
    fn a_load_converts_to_the_definition() {
        let mut old = knowing();
        populate(&mut old);
        let mut new = World::new();
        new.define_relation(owes().field::<bool>("overdue").default(true)).unwrap();
        new.define_resource(market().field::<u8>("stalls").default(4)).unwrap();
        new.load(&*bytes(&old)).unwrap();
        assert_eq!(new.get_resource_value("NamedMarket", "stalls").unwrap(), Value::U8(4));
        assert_eq!(
            new.relation_values("NamedOwes").unwrap()[0].1.get("overdue").unwrap(),
            &true.into()
        );
    }

    #[cfg(feature = "store")]
    #[test]
    fn a_store_recovers_them() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("world.store");
        let mut world = knowing();
        let mut store = Store::open(&path, &mut world).unwrap();
        populate(&mut world);
        store.persist(&mut world).unwrap();
        store.close().unwrap();

        let mut later = knowing();
        Store::open(&path, &mut later).unwrap().close().unwrap();
        assert_populated(&later);
        let mut learner = World::new();
        Store::options().keep_unknown().open(&path, &mut learner).unwrap();
        assert_populated(&learner);
    }

    #[cfg(feature = "scene")]
    #[test]
    fn scenes_hold_them_and_a_schema_file_describes_them() {
        let mut world = knowing();
        populate(&mut world);
        let mut level = world.spawn_scene(&"".parse().unwrap()).unwrap();
        let written = world.scene_writer().everything().update(&mut level).unwrap();
        let mut copy = knowing();
        let mut instance = copy.spawn_scene(&written.text().parse().unwrap()).unwrap();
        assert_populated(&copy);
        let edited = written.text().replace("coins = 7", "coins = 8");
        copy.reload_scene(&mut instance, &edited.parse().unwrap()).unwrap();
        assert_eq!(copy.relation_values("NamedOwes").unwrap()[0].1, coins(8));

        let mut tool = World::from_json_schema(world.to_json_schema().unwrap()).unwrap();
        tool.spawn_scene(&written.text().parse().unwrap()).unwrap();
        assert_eq!(tool.relation_values("NamedOwes").unwrap()[0].1, coins(7));
        assert_eq!(tool.get_resource_value("NamedMarket", "price").unwrap(), Value::F64(1.5));
    }
}
