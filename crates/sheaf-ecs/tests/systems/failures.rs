//! Errors, panics and skipped commands in a frame.

use sheaf_ecs::Error;
use sheaf_ecs::staging::CommandKind;

use super::*;
use crate::fixtures::*;

fn count(mut score: ResMut<Score>) {
    score.0 += 1;
}

#[test]
fn errors_come_out_in_schedule_order_once_the_frame_is_done() {
    fn parse() -> Result<(), std::num::ParseIntError> {
        "one".parse::<u8>().map(drop)
    }
    fn sulk(mut commands: Commands) -> Result<(), &'static str> {
        commands.spawn(Hull(1));
        Err("no")
    }
    on_either_path(|mut schedule| {
        let mut world = scored_world();
        schedule.add(Phase::Update, (parse, sulk, count)).add(Phase::Last, count);
        for frame in 1..20 {
            let error = schedule.run(&mut world, FRAME).unwrap_err();
            assert_eq!(error.to_string(), "system `parse` failed: invalid digit found in string");
            let Error::SystemFailed { source, .. } = error else { panic!("{error}") };
            assert!(source.is::<std::num::ParseIntError>());
            let [other] = schedule.last_frame().other_errors() else { panic!("one more failed") };
            assert_eq!(other.to_string(), "system `sulk` failed: no");
            assert_eq!((score(&world), world.len() as u32), (2 * frame, frame));
        }
        assert_eq!(error_of(world.run(sulk)), "system `sulk` failed: no");
        assert_eq!(world.len(), 20);
    });
}

#[test]
fn a_missing_resource_names_the_system_the_parameter_and_both_remedies() {
    fn show(_: Res<Time>, _: Res<Score>) {}
    let (mut world, mut schedule) = (World::new(), schedule_of(Phase::Update, show.into_systems()));
    assert_eq!(
        error_of(schedule.run(&mut world, FRAME)),
        "system `show` could not get its 2nd parameter: the world has no resource `Score`\n\
         help: add it with `insert_resource`\n\
         help: to run without it, wrap the parameter in `Option`"
    );
    assert!(error_of(world.run(|_: ParamSet<(Res<Score>,)>| {})).contains("no resource `Score`"));
    world.insert_resource(Score(0));
    schedule.run(&mut world, FRAME).unwrap();
}

#[test]
fn a_panic_leaves_the_world_and_the_schedule_usable() {
    fn brittle(mut runs: Local<u32>, mut commands: Commands) {
        *runs += 1;
        commands.spawn(Hull(*runs));
        assert!(*runs != 1, "brittle");
    }
    fn exclusive(_: &mut World, mut runs: Local<u32>) {
        *runs += 1;
        assert!(*runs != 1, "exclusive");
    }
    on_either_path(|mut schedule| {
        let mut world = scored_world();
        schedule.add(Phase::FixedUpdate, (brittle, count.after(brittle), exclusive));
        assert_eq!(panic_of(|| schedule.step(&mut world)), "brittle");
        assert_eq!(world.resource::<Time>().unwrap().delta(), Duration::ZERO, "the step is over");
        assert_eq!((score(&world), world.len()), (1, 0));
        assert_eq!(panic_of(|| schedule.step(&mut world)), "exclusive");
        schedule.step(&mut world).unwrap();
        assert_eq!(sorted(world.query::<&Hull>().iter().map(|hull| hull.0)), [1, 2, 3]);
    });
}

#[test]
fn a_local_whose_default_panics_is_made_on_the_next_try() {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    static READY: AtomicBool = AtomicBool::new(false);
    struct Shy(u32);
    impl Default for Shy {
        fn default() -> Self {
            assert!(READY.swap(true, Relaxed), "not yet");
            Self(7)
        }
    }
    let system = |_: Local<u8>, shy: Local<Shy>, mut score: ResMut<Score>| score.0 = shy.0;
    let (mut world, mut schedule) =
        (scored_world(), schedule_of(Phase::Last, system.into_systems()));
    assert_eq!(panic_of(|| schedule.run(&mut world, FRAME)), "not yet");
    schedule.run(&mut world, FRAME).unwrap();
    assert_eq!(score(&world), 7);
}

#[test]
fn commands_on_an_entity_that_another_system_despawned_are_skipped_and_reported() {
    fn sink(ships: Query<Entity>, mut commands: Commands) {
        ships.for_each(|ship| commands.despawn(ship));
    }
    fn arm(ships: Query<Entity>, mut commands: Commands) {
        ships.for_each(|ship| commands.insert(ship, Hostile));
    }
    on_either_path(|mut schedule| {
        let mut world = World::new();
        let ship = world.spawn(Hull(1));
        schedule.add(Phase::Update, (sink, sink, arm)).run(&mut world, FRAME).unwrap();
        let skipped = schedule.last_frame().skipped().map(|one| (one.kind(), one.entity()));
        assert!(
            skipped.eq([(CommandKind::Despawn, Some(ship)), (CommandKind::Insert, Some(ship))])
        );
        schedule.run(&mut world, FRAME).unwrap();
        assert_eq!((schedule.last_frame().skipped().count(), world.len()), (0, 0));
    });
}
