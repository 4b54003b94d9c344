//! The start-up phase runs once for each world, and that it has is state.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::*;
use crate::fixtures::error_of;

fn set_up(mut commands: Commands) {
    commands.spawn(());
}

fn starting(systems: Systems) -> Schedule {
    schedule_of(Phase::Startup, systems)
}

fn game() -> Schedule {
    starting(set_up.into_systems())
}

#[test]
fn it_runs_once_before_the_first_frame_or_step_of_each_world() {
    let diary = Diary::new();
    let notes = diary.share();
    let mut schedule = game();
    schedule.add(Phase::FixedUpdate, move |world: &World| notes.note(world.len()));
    schedule.add(Phase::Startup, |world: &mut World| {
        world.insert_resource(Time::with_step(FRAME, 1).unwrap());
    });
    let [mut first, mut second, mut third] = [(); 3].map(|()| World::new());
    for _ in 0..2 {
        schedule.run(&mut first, FRAME).unwrap();
        schedule.step(&mut second).unwrap();
        schedule.start_up(&mut third).unwrap();
    }
    assert_eq!(diary.take(), [1; 4]);
    assert_eq!((first.time().frames(), third.time().frames(), third.len()), (2, 0, 1));
}

#[test]
fn no_copy_of_the_state_runs_it_again() {
    let mut world = World::new();
    let mut schedule = game();
    schedule.step(&mut world).unwrap();
    for mut copy in copies(&mut world) {
        game().step(&mut copy).unwrap();
        schedule.step(&mut copy).unwrap();
        assert_eq!(copy.len(), 1);
    }
    assert_eq!(bytes(&reloaded(&world)), bytes(&world));
}

#[test]
fn a_restore_or_a_load_to_before_it_runs_it_again() {
    let mut world = World::new();
    let mut schedule = game();
    let save = bytes(&world);
    let unknown = world.snapshot().unwrap();
    schedule.attach(&mut world).unwrap();
    let known = world.snapshot().unwrap();
    schedule.step(&mut world).unwrap();
    let checksum = world.checksum().unwrap();
    for snapshot in [Some(&known), Some(&unknown), None] {
        match snapshot {
            Some(snapshot) => world.restore(snapshot).unwrap(),
            None => _ = world.load(&*save).unwrap(),
        }
        schedule.step(&mut world).unwrap();
        assert_eq!((world.len(), world.checksum().unwrap()), (1, checksum));
    }
}

#[test]
fn a_system_that_is_added_later_runs_once_also_if_it_has_a_namesake() {
    mod audio {
        pub fn set_up(mut score: super::ResMut<super::Score>) {
            score.0 += 1;
        }
    }
    let mut world = scored_world();
    game().step(&mut world).unwrap();
    for _ in 0..2 {
        world = reloaded(&world);
        starting((audio::set_up, set_up).into_systems()).step(&mut world).unwrap();
        assert_eq!((world.len(), score(&world)), (1, 1));
    }
}

#[test]
fn each_schedule_runs_its_own_systems_and_a_shared_function_runs_once() {
    let mut world = scored_world();
    let mut first = starting((set_up, |mut score: ResMut<Score>| score.0 += 1).into_systems());
    let mut second = starting((set_up, |mut score: ResMut<Score>| score.0 += 10).into_systems());
    for _ in 0..2 {
        first.run(&mut world, FRAME).unwrap();
        second.follow(&mut world, first.last_frame()).unwrap();
        assert_eq!((world.len(), score(&world)), (1, 11));
        world = reloaded(&world);
    }
}

#[test]
fn a_presentations_start_up_is_outside_the_state() {
    let mut world = World::new();
    let save = bytes(&world);
    let before = world.snapshot().unwrap();
    let mut screen = Schedule::presentation();
    screen.add(Phase::Startup, set_up).run(&mut world, FRAME).unwrap();
    assert_eq!(bytes(&world), save);
    world.restore(&before).unwrap();
    screen.run(&mut world, FRAME).unwrap();
    world.load(&*save).unwrap();
    screen.run(&mut world, FRAME).unwrap();
    assert_eq!(world.query::<&Transient>().count(), 1);
}

#[test]
fn a_system_gets_one_turn_whatever_comes_of_it() {
    let diary = Diary::new();
    let skipped = diary.noting("skipped").run_if(resource_exists::<Score>());
    let fails = || Err("no level");
    let panics = || -> () { panic!("no device") };
    let mut schedule = starting((panics, skipped, fails, diary.noting("last")).into_systems());
    let mut world = World::new();
    assert!(catch_unwind(AssertUnwindSafe(|| schedule.step(&mut world))).is_err());
    assert!(error_of(schedule.step(&mut world)).contains("no level"));
    world.insert_resource(Score(0));
    schedule.step(&mut world).unwrap();
    assert_eq!(diary.take(), ["last"]);
}

#[test]
fn a_system_that_loads_a_save_runs_once_and_spares_what_the_save_has_run() {
    let mut played = World::new();
    game().step(&mut played).unwrap();
    let save = bytes(&played);
    let resume = move |world: &mut World| world.load(&*save).map(drop);
    let mut schedule = starting((resume, set_up).into_systems());
    let mut world = World::new();
    (0..3).for_each(|_| schedule.step(&mut world).unwrap());
    assert_eq!((world.len(), world.time().steps()), (1, 4));
}

#[test]
fn a_replica_keeps_its_own_start_up_done() {
    use sheaf_ecs::delta::{Feed, Replica};

    let diary = Diary::new();
    let mut own = starting(diary.noting(()).into_systems());
    let mut replica = World::new();
    own.run(&mut replica, FRAME).unwrap();
    let mut source = World::new();
    game().step(&mut source).unwrap();
    Replica::new().apply(&mut replica, &Feed::new().delta(&source).unwrap()).unwrap();
    own.run(&mut replica, FRAME).unwrap();
    assert_eq!(diary.take().len(), 1);
}

#[test]
fn no_phase_can_be_its_neighbour() {
    let refusal = error_of(Schedule::new().add_phase_after(Phase::Startup, Phase::Custom("late")));
    assert!(refusal.contains("`chain`"));
}
