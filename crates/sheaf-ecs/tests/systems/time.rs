//! Frames, the fixed step, and timings.

use super::*;
use crate::fixtures::*;

/// A schedule that notes the delta and the elapsed time, in milliseconds, in each of `phases`.
fn clocked(mut schedule: Schedule, phases: &[Phase]) -> (Schedule, Diary<(u128, u128)>) {
    let diary = Diary::new();
    for phase in phases {
        let diary = diary.share();
        schedule.add(*phase, move |time: Res<Time>| {
            diary.note((time.delta().as_millis(), time.elapsed().as_millis()));
        });
    }
    (schedule, diary)
}

fn world_with_step(millis: u64, max_steps: u32) -> World {
    let mut world = World::new();
    world.insert_resource(Time::with_step(Duration::from_millis(millis), max_steps).unwrap());
    world
}

fn time(world: &World) -> &Time {
    world.resource().unwrap()
}

#[test]
fn a_frame_takes_the_whole_steps_that_have_built_up() {
    let (mut schedule, diary) = clocked(Schedule::new(), &[Phase::FixedUpdate, Phase::Update]);
    let mut world = world_with_step(100, 10);
    schedule.run(&mut world, Duration::from_millis(75)).unwrap();
    assert_eq!((diary.take(), time(&world).fraction()), (vec![(75, 75)], 0.75));
    schedule.run(&mut world, Duration::from_millis(150)).unwrap();
    assert_eq!(diary.take(), [(100, 100), (100, 200), (150, 225)]);
    assert_eq!(
        (time(&world).fraction(), time(&world).frames(), time(&world).steps()),
        (0.25, 2, 2)
    );
}

#[test]
fn steps_over_the_cap_are_dropped_and_reported() {
    let (mut schedule, diary) = clocked(Schedule::new(), &[Phase::FixedUpdate]);
    let mut world = world_with_step(125, 2);
    schedule.run(&mut world, Duration::from_secs(1)).unwrap();
    assert_eq!(diary.take(), [(125, 125), (125, 250)]);
    let frame = schedule.last_frame();
    assert_eq!((frame.steps(), frame.dropped()), (2, Duration::from_millis(750)));
    schedule.run(&mut world, Duration::ZERO).unwrap();
    assert_eq!((diary.take(), time(&world).dropped()), (vec![], Duration::from_millis(750)));
    (0..2).for_each(|_| schedule.run(&mut world, Duration::MAX).unwrap());
    assert_eq!(diary.take().len(), 4);
}

#[test]
fn the_default_is_sixty_steps_a_second_and_ten_a_frame() {
    let (mut schedule, diary) = clocked(Schedule::new(), &[Phase::FixedUpdate]);
    let mut world = World::new();
    (0..10).for_each(|_| schedule.run(&mut world, Duration::from_millis(100)).unwrap());
    assert_eq!(diary.take().len(), 60);
    schedule.run(&mut world, Duration::from_secs(1)).unwrap();
    assert_eq!(diary.take().len(), 10);
}

#[test]
fn step_takes_exactly_one_tick_and_leaves_the_frames_alone() {
    let phases = [Phase::First, Phase::FixedUpdate, Phase::Last];
    let ((mut schedule, diary), mut world) =
        (clocked(Schedule::new(), &phases), world_with_step(100, 1));
    schedule.run(&mut world, Duration::from_millis(50)).unwrap();
    diary.take();
    (0..2).for_each(|_| schedule.step(&mut world).unwrap());
    assert_eq!(diary.take(), [(100, 100), (100, 200)]);
    assert_eq!((time(&world).fraction(), time(&world).frames()), (0.5, 1));
}

#[test]
fn a_step_of_zero_is_refused() {
    let mut time = Time::default();
    assert!(error_of(time.set_step(Duration::ZERO, 3)).contains("make both above zero"));
    assert!(time.set_step(FRAME, 0).is_err());
    assert_eq!(time, Time::default());
}

#[test]
fn a_presentation_schedule_has_its_own_clock_and_no_fixed_step() {
    let (mut presentation, diary) = clocked(Schedule::presentation(), &[Phase::Update]);
    let mut world = world_with_step(10, 10);
    let before = time(&world).clone();
    (0..2).for_each(|_| presentation.run(&mut world, FRAME).unwrap());
    assert_eq!((diary.take(), time(&world)), (vec![(16, 16), (16, 32)], &before));
    assert!(error_of(presentation.step(&mut world)).contains("no fixed step"));
    assert!(
        error_of(presentation.add(Phase::FixedUpdate, || {}).check()).contains("no fixed step")
    );
}

#[test]
fn timings_list_each_system_and_cover_its_run() {
    fn nap() {
        std::thread::sleep(Duration::from_millis(2));
    }
    on_either_path(|mut schedule| {
        schedule.add(Phase::Last, (nap, Barrier)).add(Phase::First, (nap.run_if(|| false), || {}));
        schedule.set_always_timed(true).run(&mut World::new(), FRAME).unwrap();
        let [ran, skipped, _] = schedule.timings().collect::<Vec<_>>()[..] else { panic!() };
        assert_eq!((ran.name(), ran.phase()), ("nap", Phase::Last));
        assert!(ran.duration() >= Duration::from_millis(2), "a sleep is never shorter than asked");
        assert_eq!((skipped.name(), skipped.duration()), ("nap#2", Duration::ZERO));
    });
}

#[test]
fn a_world_tells_the_time_before_its_first_frame() {
    let mut world = World::new();
    assert_eq!((world.time().steps(), world.time().step()), (0, Duration::from_secs(1) / 60));
    Schedule::new().step(&mut world).unwrap();
    assert_eq!(world.time().steps(), 1);
}

#[test]
fn stepping_a_schedule_that_has_nothing_in_a_fixed_phase_is_refused() {
    let (mut schedule, diary) = clocked(Schedule::new(), &[Phase::Update]);
    let mut world = World::new();
    assert!(error_of(schedule.step(&mut world)).contains("`Phase::FixedUpdate`, or call `run`"));
    assert_eq!((diary.take(), world.time().steps()), (vec![], 0));
}

#[test]
fn a_follower_sees_the_same_frames_and_steps_and_counts_none_again() {
    let phases = [Phase::First, Phase::FixedUpdate, Phase::Last];
    let (mut leader, led) = clocked(Schedule::new(), &phases);
    let (mut follower, followed) = clocked(Schedule::new(), &phases);
    let mut world = world_with_step(100, 10);
    assert!(error_of(follower.follow(&mut world, leader.last_frame())).contains("no frame"));
    for millis in [Some(250), Some(10), None, Some(40)] {
        match millis {
            Some(millis) => leader.run(&mut world, Duration::from_millis(millis)).unwrap(),
            None => leader.step(&mut world).unwrap(),
        }
        let before = time(&world).clone();
        follower.follow(&mut world, leader.last_frame()).unwrap();
        assert_eq!((followed.take(), time(&world)), (led.take(), &before));
    }
    assert_eq!((time(&world).frames(), time(&world).steps()), (3, 4));
}

#[test]
fn a_follower_takes_the_steps_that_its_leader_has_no_use_for() {
    let (mut leader, _) = clocked(Schedule::new(), &[Phase::Update]);
    let (mut follower, diary) = clocked(Schedule::new(), &[Phase::FixedUpdate]);
    let mut world = world_with_step(100, 10);
    leader.run(&mut world, Duration::from_millis(250)).unwrap();
    follower.follow(&mut world, leader.last_frame()).unwrap();
    assert_eq!(diary.take(), [(100, 100), (100, 200)]);
    assert_eq!(time(&world).elapsed(), Duration::from_millis(250));
}

#[test]
fn a_schedule_that_a_system_runs_does_not_count_the_frame_again() {
    let (mut inner, diary) = clocked(Schedule::new(), &[Phase::Update]);
    let mut outer = Schedule::new();
    outer.add(Phase::Update, move |world: &mut World| inner.run(world, FRAME / 2));
    let mut world = World::new();
    (0..2).for_each(|_| outer.run(&mut world, FRAME).unwrap());
    assert_eq!(diary.take(), [(8, 16), (8, 32)]);
    assert_eq!((time(&world).frames(), time(&world).delta()), (2, FRAME));
}
