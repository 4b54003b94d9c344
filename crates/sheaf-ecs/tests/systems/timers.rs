//! Timers, and conditions that hold at intervals.

use super::*;

const SECOND: Duration = Duration::from_secs(1);

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[test]
fn a_timer_finishes_once_and_stands_still() {
    let mut timer = Timer::once(millis(30));
    assert!(!timer.tick(millis(15)) && !timer.is_finished());
    assert_eq!((timer.remaining(), timer.fraction()), (millis(15), 0.5));
    assert!(timer.tick(millis(100)) && !timer.tick(millis(100)) && timer.is_finished());
    assert_eq!((timer.elapsed(), timer.fraction()), (millis(30), 1.0));
    timer.set_duration(millis(40));
    assert!(!timer.is_finished() && timer.tick(millis(10)));
    timer.reset();
    assert_eq!(timer, Timer::once(millis(40)));
}

#[test]
fn a_repeating_timer_loses_no_time() {
    let mut timer = Timer::repeating(millis(30));
    assert_eq!([20, 20, 20, 95, 0].map(|length| timer.advance(millis(length))), [0, 1, 1, 3, 0]);
    assert_eq!(timer.elapsed(), millis(5));
    assert_eq!(Timer::repeating(Duration::ZERO).advance(SECOND), 1);
    assert_eq!(Timer::repeating(Duration::from_nanos(1)).advance(Duration::MAX), u32::MAX);
}

#[test]
fn a_second_is_a_whole_number_of_steps_for_hours() {
    for rate in [30, 50, 60, 144, 1000] {
        let mut timer = Timer::repeating(SECOND);
        for step in 1..=600_000 {
            assert_eq!(timer.tick(SECOND / rate), step % rate == 0, "step {step} at {rate} Hz");
        }
    }
}

#[derive(Component, Data, Clone)]
struct Fuse(Timer);

fn burn(fuses: Query<&mut Fuse>, time: Res<Time>, mut score: ResMut<Score>) {
    for fuse in fuses {
        score.0 += fuse.0.advance(time.delta());
    }
}

fn game() -> Schedule {
    fixed!((burn, (|mut score: ResMut<Score>| score.0 += 100).run_if(every(SECOND))))
}

#[test]
fn timers_and_intervals_go_on_in_every_copy_of_the_state() {
    let mut world = scored_world();
    world.spawn(Fuse(Timer::repeating(SECOND)));
    let mut schedule = game();
    (0..50).for_each(|_| schedule.step(&mut world).unwrap());
    for mut copy in copies(&mut world) {
        let mut schedule = game();
        for step in 51..=240 {
            schedule.step(&mut copy).unwrap();
            assert_eq!(score(&copy), 101 * (step / 60));
        }
    }
}

#[test]
fn a_timer_can_be_a_local_that_is_saved() {
    fn wait(mut timer: Local<Timer>, mut score: ResMut<Score>) {
        timer.set_duration(SECOND);
        score.0 += timer.advance(millis(600));
    }
    let mut world = scored_world();
    world.run(wait).unwrap();
    let mut world = reloaded(&world);
    world.run(wait).unwrap();
    assert_eq!(score(&world), 1);
}

#[test]
fn outside_a_step_an_interval_follows_the_schedules_frames() {
    for mut schedule in [Schedule::new(), Schedule::presentation()] {
        let diary = Diary::new();
        let notes = diary.share();
        let note = move |time: Res<Time>| notes.note(time.elapsed().as_millis());
        schedule.add(Phase::Update, note.run_if(every(millis(100))));
        let mut world = World::new();
        for length in [60, 40, 0, 99, 250, 51] {
            schedule.run(&mut world, millis(length)).unwrap();
        }
        assert_eq!(diary.take(), [100, 449, 500]);
    }
}
