//! Events whose type has a lifetime.

use super::*;

#[derive(Event, Data, Clone)]
#[event(lifetime = 2)]
struct Click(u64);

#[derive(Resource, Data, Clone, Default)]
struct Clicked(Vec<u64>);

fn click(mut clicks: EventWriter<Click>, time: Res<Time>) {
    clicks.send(Click(time.steps().max(time.frames() * u64::from(time.steps() == 0))));
}

fn menu(mut clicks: EventReader<Click>, mut clicked: ResMut<Clicked>) {
    assert_eq!(clicks.missed(), 0);
    clicked.0.extend(clicks.read().map(|click| click.0));
}

fn clicking_world() -> World {
    let mut world = World::new();
    world.insert_resource(Clicked::default());
    world.insert_resource(Time::with_step(FRAME, 100).unwrap());
    world
}

fn clicked(world: &World) -> &[u64] {
    &world.resource::<Clicked>().unwrap().0
}

fn every_seventh_step() -> Schedule {
    fixed!((click, menu.run_if(|time: Res<Time>| time.steps().is_multiple_of(7))))
}

#[test]
fn a_reader_that_wakes_gets_only_the_recent_events_at_any_frame_rate() {
    let checksums = [1, 2, 4, 16, 64].map(|frames| {
        let mut world = clicking_world();
        world.set_event_limit(20);
        let mut schedule = every_seventh_step();
        (0..frames).for_each(|_| schedule.run(&mut world, FRAME * 16 / frames).unwrap());
        assert_eq!(clicked(&world), [5, 6, 7, 12, 13, 14]);
        world.checksum().unwrap()
    });
    assert_eq!(checksums, [checksums[0]; 5]);
}

#[test]
fn a_reader_that_runs_on_every_frame_misses_nothing() {
    let mut world = clicking_world();
    let mut schedule = fixed!(click);
    schedule.add(Phase::First, menu);
    (0..3).for_each(|_| schedule.run(&mut world, FRAME * 10).unwrap());
    assert!(clicked(&world).iter().copied().eq(1..=20));
}

#[test]
fn frames_count_where_there_is_no_fixed_step() {
    let mut world = clicking_world();
    let wakes = |time: Res<Time>| time.frames() == 50;
    let mut schedule = schedule_of(Phase::Update, (click, menu.run_if(wakes)).into_systems());
    (0..50).for_each(|_| schedule.run(&mut world, FRAME).unwrap());
    assert_eq!(clicked(&world), [48, 49, 50]);
}

#[test]
fn a_presentation_does_not_get_the_clicks_of_the_last_hour() {
    let mut world = clicking_world();
    let seen = Diary::new();
    let diary = seen.share();
    let mut screen = Schedule::presentation();
    screen.add(Phase::Update, move |mut clicks: EventReader<Click>| {
        clicks.read().for_each(|click| diary.note(click.0));
    });
    screen.attach(&mut world).unwrap();
    let mut schedule = fixed!(click);
    for _ in 0..500 {
        let before = world.snapshot().unwrap();
        schedule.step(&mut world).unwrap();
        world.restore(&before).unwrap();
        schedule.step(&mut world).unwrap();
    }
    screen.run(&mut world, FRAME).unwrap();
    assert_eq!(seen.take(), [499, 500]);
}

#[test]
fn events_wait_past_their_lifetime_to_be_confirmed() {
    let mut world = clicking_world();
    let seen = Diary::new();
    let diary = seen.share();
    let mut screen = Schedule::presentation();
    screen.add(Phase::Update, move |mut clicks: ConfirmedEvents<Click>| {
        clicks.read().for_each(|click| diary.note(click.0));
    });
    let mut schedule = fixed!(click);
    for steps in 1..=10_u64 {
        schedule.step(&mut world).unwrap();
        world.confirm_steps(steps.saturating_sub(6));
        screen.run(&mut world, FRAME).unwrap();
    }
    assert_eq!(seen.take(), [1, 2, 3, 4]);
}

#[cfg(feature = "save")]
#[test]
fn ages_survive_a_save_and_a_restore() {
    let mut world = clicking_world();
    let mut schedule = every_seventh_step();
    for _ in 0..14 {
        let before = world.snapshot().unwrap();
        schedule.run(&mut world, FRAME * 5).unwrap();
        world.restore(&before).unwrap();
        schedule.step(&mut world).unwrap();
        let copy = reloaded(&world);
        assert!(bytes(&copy) == bytes(&world));
        world = copy;
    }
    assert_eq!(clicked(&world), [5, 6, 7, 12, 13, 14]);
}
