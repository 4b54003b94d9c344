//! What generic code and files rely on: standard traits, nameable bounds and derived names.

use sheaf_ecs::prelude::*;
use sheaf_ecs::system::{Outcome, Signature};
use sheaf_ecs::{Error, Filter, TypeKind};

use crate::fixtures::*;

#[test]
fn an_entity_is_read_as_it_is_written() {
    for entity in [World::new().spawn(()), Entity::DANGLING] {
        assert_eq!(entity.to_string().parse::<Entity>().unwrap(), entity);
    }
    for text in ["", "12", "12v0", "v3", "+1v1", "1v1 ", "4294967296v1"] {
        assert!(matches!(text.parse::<Entity>(), Err(Error::InvalidEntityText { .. })), "{text}");
    }
}

#[test]
fn a_batch_of_reused_and_fresh_ids_reads_the_same_from_both_ends() {
    let mut world = World::new();
    let old = world.spawn(());
    world.spawn(());
    world.despawn(old).unwrap();
    let ids: Vec<_> = world.spawn_batch((0..5).map(Hull)).rev().collect();
    let hulls = ids.into_iter().map(|id| world.get::<Hull>(id).unwrap().0);
    assert!(hulls.eq([4, 3, 2, 1, 0]));
}

#[test]
fn a_report_prints_a_line_for_each_skipped_command() {
    let mut world = World::new();
    assert_eq!(world.flush().unwrap().to_string(), "no command was skipped");
    let gone = world.spawn(());
    world.despawn(gone).unwrap();
    world.commands().despawn(gone);
    world.commands().despawn(gone);
    let line = format!("skipped a despawn: entity {gone} is not alive");
    assert_eq!(world.flush().unwrap().to_string(), format!("{line}\n{line}"));
}

#[test]
fn generic_code_can_pass_on_systems_conditions_and_change_filters() {
    #[derive(Component)]
    #[component(tracked)]
    struct Fuel;

    fn run<S: IntoSystems<M>, M: Signature<S, Output: Outcome>>(world: &mut World, system: S) {
        world.run(system).unwrap();
    }

    fn refuel_if<C, M>(condition: C) -> Systems
    where
        C: IntoSystems<M> + Send + 'static,
        M: Signature<C, Output = bool> + 'static,
    {
        (|mut commands: Commands| _ = commands.spawn(Fuel)).run_if(condition)
    }

    fn changed<T: Component>(world: &World, tick: Tick) -> usize
    where
        Changed<T>: Filter,
    {
        world.query::<Entity>().filter::<Changed<T>>().since(tick).iter().count()
    }

    let mut world = World::new();
    let tick = world.tick();
    run(&mut world, |mut commands: Commands| _ = commands.spawn(Fuel));
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, (refuel_if(|| true), refuel_if(|| false)));
    schedule.run(&mut world, std::time::Duration::ZERO).unwrap();
    assert_eq!(changed::<Fuel>(&world, tick), 2);
}

#[test]
fn a_field_marked_whole_is_not_split() {
    #[derive(Split, Clone, Copy, Debug, PartialEq)]
    struct Span(Position, #[split(whole)] Position);

    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[component(soa)]
    struct Route {
        #[component(whole)]
        home: Position,
        leg: Span,
    }

    let mut world = World::new();
    let route = Route { home: at(1.0), leg: Span(at(2.0), at(3.0)) };
    let ship = world.spawn(route);
    world.query_mut::<&mut Route>().for_each_chunk(|routes| {
        routes.home[0].x += routes.leg.0.x[0] + routes.leg.1[0].x;
    });
    let home = Position { x: 6.0, ..route.home };
    assert_eq!(*world.get::<Route>(ship).unwrap(), Route { home, ..route });
}

// These names go into files, and come from text that the compiler does not promise.
#[test]
fn names_derived_from_the_compiler_keep_their_form() {
    #[derive(Component)]
    struct Pair<A, B>(A, B);

    #[derive(Component)]
    #[component(name = "Rack")]
    struct Shelf<T, const N: usize>([T; N]);

    struct Pilot;

    impl Pilot {
        fn steer() {}
    }

    fn drift() {}

    fn wrap<T: Component>(_: Query<&T>) {}

    fn setup() -> Systems {
        (|| {}).into_systems()
    }

    let mut world = World::new();
    let odd = Pair((1u8, "a"), [Some(0.5f32); 2]);
    let entity = world.spawn((Pair(vec![1u8], Hull(1)), odd, Shelf([Hostile, Hostile])));
    assert_eq!(
        names_of(&world, entity),
        ["Pair<(u8, &str), [Option<f32>; 2]>", "Pair<Vec<u8>, Hull>", "Rack<Hostile, 2>"]
    );

    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, (drift, Pilot::steer, wrap::<Hull>, setup()));
    schedule.run(&mut world, std::time::Duration::ZERO).unwrap();
    let names: Vec<_> = schedule.timings().map(|timing| timing.name()).collect();
    assert_eq!(names, ["drift", "steer", "wrap<Hull>", "setup::{closure}"]);
}

#[test]
fn an_error_names_the_kind_and_the_name_of_a_type() {
    #[derive(Resource)]
    struct Socket;

    let mut world = World::new();
    world.insert_resource(Socket);
    let Err(Error::NotClone { kind, name, .. }) = world.snapshot() else { panic!("no `Clone`") };
    assert!(kind == TypeKind::Resource && name == "Socket");
    let Err(Error::NoSuchType { kind, suggestion, .. }) = world.resource_named("Sockit") else {
        panic!("it is misspelt")
    };
    assert_eq!((kind, suggestion.as_deref()), (TypeKind::Resource, Some("Socket")));
}

#[test]
fn a_queued_closure_can_fail_with_an_error_of_its_own() {
    let mut world = World::new();
    world.commands().queue(|_| "x".parse::<u8>().map_err(Error::other));
    let report = world.flush().unwrap();
    let error = report.skipped()[0].error();
    assert!(matches!(error, Error::Other(own) if own.is::<std::num::ParseIntError>()));
    assert_eq!(error.to_string(), "invalid digit found in string");
    assert!(std::error::Error::source(error).is_none(), "a chain would show it twice");
}

#[test]
fn a_record_is_iterated_by_reference() {
    let Value::Record(record) = Value::record([("x", 1u8.into()), ("y", 2u8.into())]) else {
        panic!("it is a record")
    };
    assert_eq!(Vec::from_iter(&record), [("x", &Value::U8(1)), ("y", &Value::U8(2))]);
}

#[cfg(feature = "save")]
#[test]
fn an_entity_map_is_iterated_by_reference() {
    let (mut world, mut bytes) = (World::new(), Vec::new());
    let saved = world.spawn(());
    world.save(&mut bytes).unwrap();
    let map = world.merge(bytes.as_slice()).unwrap();
    let added = world.query::<Entity>().iter().find(|entity| *entity != saved).unwrap();
    assert_eq!(Vec::from_iter(&map), [(saved, added)]);
}

#[cfg(feature = "serde")]
#[test]
fn serde_takes_a_typed_id_as_it_does_an_entity() {
    #[archetype]
    struct Vessel {
        hull: Hull,
    }

    #[derive(Data)]
    struct Escort(#[data(serde)] Id<Vessel>, #[data(serde)] Entity);

    let id = Vessel { hull: Hull(1) }.spawn(&mut World::new());
    let value = Escort(id, id.entity()).to_value().unwrap();
    assert_eq!(value.get("0").unwrap(), value.get("1").unwrap());
    assert_eq!(Escort::from_value(&value).unwrap().0, id);
}

#[test]
fn an_entity_index_refuses_more_worlds_than_it_can_serve() {
    assert!(panic_of(|| EntityIndex::for_worlds(65_537)).contains("at most 65,536 worlds"));
}
