//! `Single`, with one match, none and several.

use std::time::Duration;

use sheaf_ecs::prelude::*;

#[derive(Component)]
#[component(tracked)]
struct Pace(u32);
#[derive(Component)]
struct Leader;
#[derive(Resource, Default)]
struct Seen(Vec<usize>);

fn hurry(mut pace: Single<&mut Pace, With<Leader>>) {
    pace.0 += 1;
}

fn frame(schedule: &mut Schedule, world: &mut World) -> sheaf_ecs::Result<()> {
    schedule.run(world, Duration::ZERO).map(drop)
}

#[test]
fn a_schedule_skips_the_system_without_a_match_and_fails_with_several() {
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, hurry);
    world.spawn(Pace(0));
    frame(&mut schedule, &mut world).unwrap();
    let leader = world.spawn((Pace(0), Leader));
    frame(&mut schedule, &mut world).unwrap();
    world.spawn((Pace(0), Leader));
    let error = frame(&mut schedule, &mut world).unwrap_err().to_string();
    assert!(error.contains("hurry") && error.contains("matches 2"), "{error}");
    assert_eq!(world.get::<Pace>(leader).unwrap().0, 1);
}

#[test]
fn a_one_off_run_says_that_nothing_matches() {
    let error = World::new().run(hurry).unwrap_err().to_string();
    assert!(error.contains("hurry") && error.contains("matches 0"), "{error}");
}

#[test]
fn an_option_stands_for_none_but_not_for_several() {
    let mut world = World::new();
    let look = |world: &mut World| {
        let mut found = None;
        let run = world.run(|one: Option<Single<(Entity, &Pace)>>| {
            found = one.map(|one| one.into_inner().0);
        });
        run.map(|_| found).ok()
    };
    assert_eq!(look(&mut world), Some(None));
    let first = world.spawn(Pace(0));
    assert_eq!(look(&mut world), Some(Some(first)));
    world.spawn(Pace(0));
    assert_eq!(look(&mut world), None);
}

#[test]
fn a_skipped_system_gets_the_changes_that_it_missed() {
    fn count(_: Single<&Leader>, changed: Query<(), Changed<Pace>>, mut seen: ResMut<Seen>) {
        seen.0.push(changed.count());
    }

    let mut world = World::new();
    world.insert_resource(Seen::default());
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, count);
    world.spawn(Pace(0));
    frame(&mut schedule, &mut world).unwrap();
    world.spawn(Leader);
    frame(&mut schedule, &mut world).unwrap();
    frame(&mut schedule, &mut world).unwrap();
    assert_eq!(world.resource::<Seen>().unwrap().0, [1, 0]);
}

#[test]
fn a_condition_without_a_match_does_not_hold() {
    let mut world = World::new();
    world.insert_resource(Seen::default());
    let mut schedule = Schedule::new();
    let note = |mut seen: ResMut<Seen>| seen.0.push(0);
    schedule.add(Phase::Update, note.run_if(|pace: Single<&Pace>| pace.0 == 0));
    frame(&mut schedule, &mut world).unwrap();
    world.spawn(Pace(0));
    frame(&mut schedule, &mut world).unwrap();
    assert_eq!(world.resource::<Seen>().unwrap().0.len(), 1);
}

#[test]
fn a_system_that_does_not_run_changes_nothing() {
    #[derive(SystemParam)]
    struct Both<'w> {
        _pace: Single<'w, &'w mut Pace>,
        _leader: Single<'w, &'w Leader>,
    }
    type Paced<'w> = Single<'w, &'static mut Pace>;

    let mut world = World::new();
    world.insert_resource(Seen::default());
    let runner = world.spawn(Pace(0));
    world.observe(|_: On<u8>, _: Paced, _: Single<&Leader>| {}).unwrap();
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, |_: ResMut<Seen>, _: Paced, _: Single<&Leader>| {});
    schedule.add(Phase::Update, |_: Option<Paced>, _: Single<&Leader>| {});
    schedule.add(Phase::Update, (|_: Both| {}, |_: Option<Both>| {}, |_: ParamSet<(Paced,)>| {}));
    let has_changed = |world: &mut World| world.call(|seen: Res<Seen>| seen.is_changed()).unwrap();
    has_changed(&mut world);
    let since = world.tick();
    frame(&mut schedule, &mut world).unwrap();
    world.trigger(runner, 0_u8);
    assert!(world.query::<()>().filter::<Changed<Pace>>().since(since).is_empty());
    assert!(!has_changed(&mut world));
}

#[test]
fn a_set_is_refused_if_one_member_can_change_how_many_its_single_matches() {
    type Hurried<'w> = Single<'w, &'static Pace, Changed<Pace>>;
    type Leading<'w> = Single<'w, &'static Pace, With<Leader>>;
    type Slowed<'w> = Single<'w, &'static mut Pace, Changed<Pace>>;

    let mut world = World::new();
    world.spawn((Pace(0), Leader));
    let refused = world.run(|_: ParamSet<(Hurried, Query<&mut Pace>)>| {});
    let error = refused.unwrap_err().to_string();
    assert!(
        error.contains("the `Single` in the 1st member") && error.contains("`Query`"),
        "{error}"
    );
    assert!(world.run(|_: ParamSet<(Query<&mut Pace>, Option<Hurried>)>| {}).is_err());

    let unfiltered = |mut set: ParamSet<(Leading, Query<&mut Pace>)>| {
        set.p1().for_each(|pace| pace.0 += 1);
        set.p0().0
    };
    assert_eq!(world.call(unfiltered).unwrap(), 1);
    world.run(|_: ParamSet<(Slowed, Query<&Pace>)>| {}).unwrap();
}
