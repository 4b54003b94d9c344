//! A verb means the same on a world, its commands, a parallel loop's commands and a transaction.

use std::fmt::Write;

use sheaf_ecs::prelude::*;

use crate::fixtures::{error_of, sorted};

#[derive(Component, Data, Clone, Debug, PartialEq)]
#[component(tracked)]
struct Mass(u32);

#[derive(Component, Data, Clone)]
#[component(sparse)]
struct Note(String);

#[derive(Component, Data, Clone)]
struct Marked;

#[derive(Relation, Data, Clone)]
struct Owes(u32);

#[derive(Resource, Data, Clone)]
struct Gold(u32);

#[derive(Resource, Data, Clone)]
struct Tide(u32);

#[derive(Resource, Data, Clone)]
struct Wind(u32);

struct Bell(u32);

#[derive(Clone, Copy)]
struct Cast {
    ships: [Entity; 6],
    heat: ComponentId,
    mass: ComponentId,
}

fn harbour() -> (World, Cast) {
    let mut world = World::new();
    let ships = [0, 1, 2, 3, 4, 5].map(|n| world.spawn(Mass(n)));
    ships[1..4].iter().for_each(|ship| world.relate(ship, ChildOf, ships[0]).unwrap());
    ships[1..].iter().for_each(|ship| world.relate(ships[0], Owes(1), ship).unwrap());
    world.relate(ships[1], Owes(2), ships[2]).unwrap();
    world.set_key(ships[1], "tender").unwrap();
    world.insert_resource(Gold(1));
    world.insert_resource(Tide(1));
    world.insert_resource(Wind(1));
    world.define_bundle::<Mass>("buoy").with(|| Marked).register().unwrap();
    world.define_prefab("raft").with(Mass(7)).child("oar", Marked).register().unwrap();
    let heat = world.define_component(Schema::record("Heat").field::<f32>("kelvin")).unwrap();
    let mass = world.component_id::<Mass>();
    (world, Cast { ships, heat, mass })
}

fn kelvin(kelvin: f32) -> Value {
    Value::record([("kelvin", kelvin.into())])
}

fn first(n: u32) -> Value {
    Value::record([("0", n.into())])
}

/// Uses every verb that all four have. A `Result` that is an error leaves a difference behind.
macro_rules! every_verb {
    ($on:expr, $cast:expr) => {{
        let (on, Cast { ships: [a, b, c, d, e, f], heat, mass }) = ($on, $cast);
        _ = on.spawn(Mass(10));
        _ = on.spawn_batch([Mass(11), Mass(12)]);
        _ = on.spawn_dynamic(&mut DynamicBundle::new().with(Mass(13)));
        _ = on.spawn_values([(heat, kelvin(14.0))]);
        _ = on.spawn_named("buoy", Mass(15));
        _ = on.spawn_child(a, Mass(16));
        _ = on.clone_entity(b);
        _ = on.spawn_prefab("raft", ());
        _ = on.spawn_prefab_batch("raft", [Mass(17)]);
        _ = on.spawn_at(Entity::from_bits(1 << 32 | 900).unwrap(), Mass(18));

        _ = on.insert(a, Note("a".into()));
        _ = on.insert_dynamic(b, &mut DynamicBundle::new().with(Marked));
        _ = on.try_add(c, Marked);
        _ = on.remove::<Mass>(e);
        _ = on.add_ids(a, &[heat]);
        _ = on.insert_value(b, heat, kelvin(2.0));
        _ = on.insert_values(c, [(heat, kelvin(3.0)), (mass, first(30))]);
        _ = on.set_value(c, heat, "kelvin", 4.0);
        _ = on.set_value(d, mass, "0", 40);
        _ = on.remove_ids(b, &[mass]);

        _ = on.relate(c, Owes(3), d);
        _ = on.unrelate::<Owes>(a, b);
        _ = on.unrelate_all::<Owes>(b);
        _ = on.relate_named(d, "Owes", e, first(4));
        _ = on.unrelate_named(a, "Owes", c);
        _ = on.set_relation_value(a, "Owes", d, "0", 5);
        _ = on.sort_children_by_key(a, |child, world| world.has::<Marked>(child));
        _ = on.move_child(d, 2);
        _ = on.move_child_before(c, b);
        _ = on.remove_key(b);
        _ = on.set_key(a, &String::from("flagship"));
        _ = on.despawn(f);

        _ = on.set_resource_value("Gold", "0", 2);
        _ = on.remove_resource_named("Tide");
        _ = on.insert_resource_value("Tide", first(3));
        _ = on.remove_resource::<Wind>();
        _ = on.insert_resource(Wind(4));
        on.send_event(Bell(1));
    }};
}

/// All that the verbs can change, apart from which ids the new entities have.
fn describe(world: &mut World) -> Vec<String> {
    let own = |entity| {
        let values = world.components_of(entity).unwrap().into_iter();
        let value = |info: &sheaf_ecs::ComponentInfo| world.get_value(entity, info.id(), "");
        format!("{:?}", Vec::from_iter(values.map(|info| (info.name(), value(info).unwrap()))))
    };
    let mut lines = sorted(world.query::<Entity>().iter().map(|entity| {
        let mut line = format!("{} {:?}", own(entity), world.key(entity));
        world.children(entity).for_each(|child| write!(line, " child {}", own(child)).unwrap());
        for target in world.targets::<Owes>(entity) {
            let owed = world.relation::<Owes>(entity, target).unwrap().0;
            write!(line, " owes {owed} to {}", own(target)).unwrap();
        }
        line
    }));
    let resource = |name| format!("{:?}", world.get_resource_value(name, "").ok());
    lines.extend(["Gold", "Tide", "Wind"].map(resource));
    let mut ring = |bell: &Bell| lines.push(format!("bell {}", bell.0));
    world.run(|mut bells: EventReader<Bell>| bells.read().for_each(&mut ring)).unwrap();
    lines
}

fn after_every_verb() -> Vec<String> {
    let (mut world, cast) = harbour();
    every_verb!(&mut world, cast);
    assert_eq!((world.len(), world.resource::<Gold>().unwrap().0), (18, 2));
    describe(&mut world)
}

#[test]
fn commands_do_what_the_world_does() {
    let (mut world, cast) = harbour();
    every_verb!(&mut world.commands(), cast);
    assert!(world.flush().unwrap().is_empty());
    assert_eq!(describe(&mut world), after_every_verb());
}

#[test]
fn a_parallel_loops_commands_do_what_the_world_does() {
    let (mut world, cast) = harbour();
    let (reading, mut commands) = world.with_commands();
    reading.query::<Entity>().par_for_each_with(&mut commands, |ship, commands| {
        if ship == cast.ships[0] {
            every_verb!(commands, cast);
        }
    });
    assert!(world.flush().unwrap().is_empty());
    assert_eq!(describe(&mut world), after_every_verb());
}

#[test]
fn a_transaction_does_what_the_world_does_or_nothing() {
    for is_observed in [false, true] {
        let begin = || {
            let (mut world, cast) = harbour();
            if is_observed {
                world.on_set::<Mass>(|_, _, _| {});
            }
            (world, cast)
        };
        let (mut world, cast) = begin();
        let before = describe(&mut world);
        every_verb!(&mut world.transaction(), cast);
        assert_eq!(describe(&mut world), before);

        // The rollback used up the id that `spawn_at` takes.
        let (mut world, cast) = begin();
        let mut tx = world.transaction();
        every_verb!(&mut tx, cast);
        tx.commit().unwrap();
        assert_eq!(describe(&mut world), after_every_verb());
    }
}

#[test]
fn every_verb_that_an_observer_stages_is_undone_with_a_failed_commit() {
    #[derive(Component)]
    struct Fuse;
    #[derive(Component)]
    struct Echo;
    let (mut world, cast) = harbour();
    let before = describe(&mut world);
    world.on_add::<Fuse>(move |fuse, _, commands| {
        every_verb!(&mut *commands, cast);
        commands.clear();
        commands.spawn_at(Entity::from_bits(fuse.to_bits() + 500).unwrap(), Echo);
    });
    world.on_set::<Echo>(|echo, _, commands| commands.insert(echo, Echo));
    let mut tx = world.transaction();
    tx.spawn(Fuse);
    assert!(error_of(tx.commit()).contains("after 64 waves"));
    assert_eq!(describe(&mut world), before);
}

#[test]
fn builders_and_clear_work_on_commands_and_in_transactions() {
    macro_rules! start_over {
        ($on:expr) => {{
            let on = $on;
            on.clear();
            on.new_entity().with(Mass(1)).with_tag::<Marked>().build();
            on.spawn_with_children(Mass(2), |parent| {
                parent.spawn_with_children(Mass(3), |child| _ = child.spawn(Mass(4)));
            });
        }};
    }
    let [mut direct, mut staged, mut logged] = [(); 3].map(|()| harbour().0);
    start_over!(&mut direct);
    start_over!(&mut staged.commands());
    assert!(staged.flush().unwrap().is_empty());
    start_over!(&mut logged.transaction());
    assert_eq!(describe(&mut logged), describe(&mut harbour().0));
    let mut tx = logged.transaction();
    start_over!(&mut tx);
    tx.commit().unwrap();

    assert_eq!(direct.len(), 4);
    let expected = describe(&mut direct);
    assert_eq!([&describe(&mut staged), &describe(&mut logged)], [&expected; 2]);
}

#[test]
fn a_write_by_value_in_a_transaction_follows_the_components_mode() {
    #[derive(Component, Data)]
    struct Unique(u32);
    #[derive(Component, Data)]
    #[component(single_version)]
    struct Odometer(u32);
    #[derive(Resource, Data)]
    struct Socket(u32);
    #[derive(Relation, Data)]
    struct Tows(u32);

    let mut world = World::new();
    let ship = world.spawn((Mass(1), Unique(1), Odometer(1)));
    world.insert_resource(Socket(1));
    world.relate(ship, Tows(1), ship).unwrap();
    let [mass, unique, odometer] =
        ["Mass", "Unique", "Odometer"].map(|name| world.component_named(name).unwrap().id());
    let before = world.tick();
    let mut tx = world.transaction();
    assert!(error_of(tx.set_value(ship, unique, "0", 2)).contains("cannot copy `Unique`"));
    assert!(error_of(tx.set_resource_value("Socket", "0", 2)).contains("cannot copy `Socket`"));
    assert!(error_of(tx.set_relation_value(ship, "Tows", ship, "0", 2)).contains("copy `Tows`"));
    assert!(tx.unrelate_named(ship, "Tows", ship).unwrap());
    tx.set_value(ship, odometer, "0", 2).unwrap();
    tx.set_value(ship, mass, "0", 2).unwrap();
    drop(tx);
    let (mass, unique, odometer) = world.get::<(Mass, Unique, Odometer)>(ship).unwrap();
    assert_eq!([mass.0, unique.0, odometer.0], [1, 1, 2]);
    assert_eq!(world.query::<Entity>().filter::<Changed<Mass>>().since(before).iter().count(), 0);
    assert!(world.is_related::<Tows>(ship, ship));
}

#[test]
fn observers_hear_of_each_write_by_value_at_the_commit() {
    let (mut world, Cast { ships: [ship, ..], mass, .. }) = harbour();
    let (log, heard) = std::sync::mpsc::channel();
    let note = |sign: i64| {
        let log = log.clone();
        move |ship, world: &World, _: &mut Commands| {
            log.send(sign * i64::from(world.get::<Mass>(ship).unwrap().0)).unwrap();
        }
    };
    world.insert(ship, Mass(1)).unwrap();
    world.on_replace::<Mass>(note(-1));
    world.on_set::<Mass>(note(1));
    let mut tx = world.transaction();
    tx.set_value(ship, mass, "0", 2).unwrap();
    tx.set_value(ship, mass, "0", "heavy").unwrap_err();
    tx.set_value(ship, mass, "0", 3).unwrap();
    assert_eq!(heard.try_iter().count(), 0);
    tx.commit().unwrap();
    assert_eq!(Vec::from_iter(heard.try_iter()), [-1, 2, -2, 3]);
}

#[cfg(feature = "save")]
#[test]
fn writes_to_data_that_has_no_rust_type_are_undone() {
    let ((source, Cast { ships: [a, b, c, ..], .. }), mut save) = (harbour(), Vec::new());
    source.save(&mut save).unwrap();
    let mut tool = World::new();
    tool.loader().keep_unknown().registered_only().load(&*save).unwrap();
    let before = tool.checksum().unwrap();
    let mut tx = tool.transaction();
    tx.relate_named(c, "Owes", a, first(9)).unwrap();
    tx.set_relation_value(a, "Owes", c, "0", 8).unwrap();
    assert!(tx.unrelate_named(a, "Owes", b).unwrap());
    tx.set_resource_value("Gold", "0", 7).unwrap();
    assert_ne!(tx.checksum().unwrap(), before);
    drop(tx);
    assert_eq!(tool.checksum().unwrap(), before);
}
