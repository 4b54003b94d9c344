//! What systems remember lives in the world, under stable names.

use super::*;
use crate::fixtures::*;

fn count(mut runs: Local<u32>, mut score: ResMut<Score>) {
    *runs += 1;
    score.0 = score.0 * 10 + *runs;
}

/// Runs a frame, and returns the counts of the systems that ran, as digits.
fn counts(schedule: &mut Schedule, world: &mut World) -> u32 {
    world.insert_resource(Score(0));
    schedule.run(world, FRAME).unwrap();
    score(world)
}

fn owners(world: &World) -> Vec<String> {
    world.system_data().iter().filter_map(|data| data.system().map(Into::into)).collect()
}

#[test]
fn a_function_added_twice_is_two_systems() {
    let (mut world, mut schedule) = (World::new(), schedule_of(Phase::Last, count.into_systems()));
    assert_eq!(counts(&mut schedule, &mut world), 1);
    schedule.add(Phase::First, count);
    assert_eq!(counts(&mut schedule, &mut world), 12);
    assert_eq!(owners(&world), ["count", "count#2"]);
}

#[test]
fn one_schedule_serves_worlds_that_are_laid_out_differently() {
    fn total(
        hulls: Query<&Hull>,
        mut events: EventReader<u32>,
        mut sum: Local<u32>,
        mut score: ResMut<Score>,
    ) {
        *sum += hulls.iter().map(|hull| hull.0).chain(events.read().copied()).sum::<u32>();
        score.0 = *sum;
    }
    let mut schedule = schedule_of(Phase::Update, total.into_systems());
    let (mut first, mut second) = (World::new(), scored_world());
    first.spawn(Hull(1));
    second.spawn(Name::default());
    second.spawn((at(0.0), Hull(100)));
    second.run(count).unwrap();
    second.send_event("other");
    second.send_event(5_u32);
    for frame in 1..4 {
        assert_eq!(counts(&mut schedule, &mut first), frame);
        assert_eq!(counts(&mut schedule, &mut second), 100 * frame + 5);
    }
}

#[test]
fn schedules_keep_apart_and_a_rebuilt_one_takes_over() {
    let build = || schedule_of(Phase::Update, count.into_systems());
    let (mut world, mut first, mut second) = (World::new(), build(), build());
    assert_eq!([(); 2].map(|()| counts(&mut first, &mut world)), [1, 2]);
    assert_eq!(counts(&mut second, &mut world), 1);
    assert_eq!(counts(&mut build().named("other"), &mut world), 1);
    drop(first);
    counts(&mut second, &mut World::new());
    assert_eq!(counts(&mut second, &mut world), 2);
    assert_eq!(counts(&mut build(), &mut world), 3);
    assert_eq!(owners(&world), ["count", "count@2", "other/count"]);
}

#[test]
fn closures_of_one_function_do_not_inherit_from_one_another() {
    let mut world = World::new();
    let first = |runs: Local<u32>, score: ResMut<Score>| count(runs, score);
    let second = |runs: Local<u32>, score: ResMut<Score>| count(runs, score);
    assert_eq!(counts(&mut schedule_of(Phase::Update, first.into_systems()), &mut world), 1);
    assert_eq!(counts(&mut schedule_of(Phase::Update, second.into_systems()), &mut world), 1);
    world.run(first).and(world.run(second)).and(world.run(first)).unwrap();
    assert_eq!(score(&world), 1112);
    assert_eq!(
        owners(&world)[2],
        "closures_of_one_function_do_not_inherit_from_one_another::{closure}"
    );
}

#[test]
fn a_system_may_put_another_world_in_its_own_ones_place() {
    #[derive(Resource)]
    struct Next(World);
    fn switch(world: &mut World, _: Local<String>) {
        if let Some(Next(next)) = world.remove_resource() {
            let previous = std::mem::replace(world, next);
            world.insert_resource(Next(previous));
        }
    }
    fn total(hulls: Query<&Hull>, mut score: ResMut<Score>) {
        score.0 += hulls.iter().map(|hull| hull.0).sum::<u32>();
    }
    on_either_path(|mut schedule| {
        let (mut world, mut next) = (scored_world(), scored_world());
        world.spawn(Hull(1));
        next.spawn(at(0.0));
        next.spawn((Name::default(), Hull(100)));
        world.insert_resource(Next(next));
        schedule.add(Phase::Update, (total, switch, total, switch));
        (0..2).for_each(|_| schedule.run(&mut world, FRAME).unwrap());
        assert_eq!((score(&world), score(&world.resource::<Next>().unwrap().0)), (2, 200));
    });
}

#[test]
fn the_world_knows_what_can_be_done_with_events_and_locals() {
    #[derive(Event, Data, Clone)]
    #[event(name = "Sinking")]
    struct Sunk;
    #[derive(Event)]
    #[event(transient)]
    struct Beep;
    struct Bare;
    #[derive(Local, Clone, Default)]
    struct Aim;
    type Kept<'w> =
        (Local<'w, Aim>, Local<'w, Vec<Entity>>, Local<'w, [u8; 2]>, Local<'w, Vec<Bare>>);
    fn keep(_: Kept, _: EventWriter<Sunk>, _: EventReader<Beep>, _: EventWriter<Bare>) {}

    let mut world = World::new();
    world.register_clone::<[u8; 2]>();
    world.register_data::<[u8; 2]>();
    world.register_transient::<Vec<Bare>>();
    world.register_transient::<Sunk>();
    world.register_data::<Sunk>();
    schedule_of(Phase::Update, keep.into_systems()).run(&mut world, FRAME).unwrap();
    fn count(_: Local<u32>) {}
    Schedule::presentation().add(Phase::Last, count).run(&mut world, FRAME).unwrap();
    let data = world.system_data();
    let saved = data.iter().filter(|one| one.is_data()).map(|one| one.name());
    assert!(saved.eq(["Sinking", "u32", "Vec<Entity>", "[u8; 2]"]));
    let data =
        data.iter().map(|one| (one.system(), one.name(), one.is_clone(), one.is_transient()));
    let expected = [
        (None, "Bare", false, false),
        (None, "Beep", false, true),
        (None, "Sinking", true, false),
        (Some("count"), "u32", true, true),
        (Some("keep"), "Aim", true, false),
        (Some("keep"), "Vec<Bare>", false, true),
        (Some("keep"), "Vec<Entity>", true, false),
        (Some("keep"), "[u8; 2]", true, false),
    ];
    assert_eq!(data.collect::<Vec<_>>(), expected);
}
