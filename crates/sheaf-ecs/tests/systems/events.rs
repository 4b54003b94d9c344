//! Events and removals reach each reader once.

use super::*;
use crate::fixtures::*;

struct Sunk(u32);

fn reader(diary: &Diary<u32>) -> Systems {
    let diary = diary.share();
    (move |mut sunk: EventReader<Sunk>| sunk.read().for_each(|one| diary.note(one.0)))
        .into_systems()
}

fn removals<T: Component>(diary: &Diary<Entity>) -> Systems {
    let diary = diary.share();
    (move |mut lost: Removed<T>| lost.read().for_each(|entity| diary.note(entity))).into_systems()
}

fn send_frame_number(mut sunk: EventWriter<Sunk>, time: Res<Time>) {
    sunk.send(Sunk(time.frames() as u32));
}

#[test]
fn readers_after_the_writer_hear_in_this_frame_and_those_before_in_the_next() {
    on_either_path(|mut schedule| {
        let (mut world, early, late) = (World::new(), Diary::new(), Diary::new());
        let batch = |mut sunk: EventWriter<Sunk>| sunk.send_batch([Sunk(8), Sunk(9)]);
        schedule.add(Phase::Update, (reader(&early), send_frame_number, batch, reader(&late)));
        world.send_event(Sunk(0));
        schedule.run(&mut world, FRAME).unwrap();
        assert_eq!((early.take(), late.take()), (vec![0], vec![0, 1, 8, 9]));
        schedule.run(&mut world, FRAME).unwrap();
        assert_eq!((early.take(), late.take()), (vec![1, 8, 9], vec![2, 8, 9]));
    });
}

#[test]
fn a_fixed_step_system_that_sits_out_frames_sees_every_event_and_removal_once() {
    let (mut world, events, lost) = (World::new(), Diary::new(), Diary::new());
    world.insert_resource(Time::with_step(FRAME * 7, 10).unwrap());
    let ships: Vec<_> = world.spawn_batch((0..8).map(Hull)).collect();
    let mut schedule = schedule_of(Phase::First, send_frame_number.into_systems());
    schedule.add(Phase::FixedUpdate, (reader(&events), removals::<Hull>(&lost)));
    schedule.add(Phase::Update, (reader(&Diary::new()), removals::<Hull>(&Diary::new())));
    for ship in &ships[..5] {
        schedule.run(&mut world, FRAME).unwrap();
        world.despawn(ship).unwrap();
    }
    assert_eq!((events.take(), lost.take()), (vec![], vec![]));
    schedule.run(&mut world, FRAME * 20).unwrap();
    assert_eq!(schedule.last_frame().steps(), 3);
    assert_eq!((events.take(), lost.take()), ((1..=6).collect(), ships[..5].to_vec()));
}

#[test]
fn events_that_a_reader_does_not_get_to_stay_unread() {
    fn first(mut sunk: EventReader<Sunk>, mut score: ResMut<Score>) {
        let waiting = sunk.len() as u32;
        score.0 = waiting * 10 + sunk.read().next().map_or(0, |one| one.0);
        if waiting == 3 {
            sunk.clear();
            assert!(sunk.is_empty());
        }
    }
    let (mut world, mut schedule) =
        (scored_world(), schedule_of(Phase::Last, first.into_systems()));
    (1..=5).for_each(|n| world.send_event(Sunk(n)));
    for expected in [51, 42, 33, 0] {
        schedule.run(&mut world, FRAME).unwrap();
        assert_eq!(score(&world), expected);
    }
}

#[test]
fn events_are_dropped_once_read_and_with_the_world() {
    let (mut world, census) = (World::new(), Census::default());
    let read = |mut tokens: EventReader<Token>| tokens.clear();
    let mut schedule = schedule_of(Phase::Update, read.into_systems());
    for _ in 0..5 {
        world.send_event(census.token());
        schedule.run(&mut world, FRAME).unwrap();
        assert_eq!(census.alive(), 1, "only the latest frame's is kept");
    }
    drop(world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn past_the_limit_the_run_fails_and_the_oldest_go_but_not_the_latest_frames() {
    let (mut world, diary) = (World::new(), Diary::new());
    world.set_event_limit(3);
    let seen = diary.share();
    let lazy = move |mut sunk: EventReader<Sunk>| {
        let numbers: Vec<_> = sunk.read().map(|one| one.0).collect();
        seen.note((sunk.missed(), numbers));
    };
    let lazy = lazy.named("lazy").run_if(resource_exists::<Score>());
    let mut schedule = schedule_of(Phase::Update, lazy);
    (0..10).for_each(|n| world.send_event(Sunk(n)));
    schedule.run(&mut world, FRAME).unwrap();
    (10..15).for_each(|n| world.send_event(Sunk(n)));
    let message = error_of(schedule.run(&mut world, FRAME));
    assert!(message.starts_with("system `lazy` has lost 7 `Sunk` events"), "{message}");
    assert!(message.contains("`lifetime`") && message.contains("set_event_limit"), "{message}");
    world.insert_resource(Score(0));
    (0..2).for_each(|_| schedule.run(&mut world, FRAME).unwrap());
    assert_eq!(diary.take(), [(7, (7..15).collect()), (0, vec![])]);
}

#[test]
fn events_that_nobody_reads_stay_bounded_without_a_schedule_too() {
    let (mut world, census) = (World::new(), Census::default());
    world.set_event_limit(10);
    for _ in 0..100 {
        world.run(|mut tokens: EventWriter<Token>| tokens.send(census.token())).unwrap();
    }
    assert_eq!(census.alive(), 11);
}

#[test]
fn every_way_to_lose_a_component_is_a_removal() {
    let (mut world, plain, sparse) = (World::new(), Diary::new(), Diary::new());
    let both = (removals::<Hull>(&plain), removals::<Burning>(&sparse));
    let mut schedule = schedule_of(Phase::Update, both.into_systems());
    let ships: Vec<_> = world.spawn_batch((0..8).map(|n| (Hull(n), Burning(n)))).collect();
    let bystander = world.spawn(Hostile);
    schedule.run(&mut world, FRAME).unwrap();

    world.insert(ships[7], (Hull(0), Burning(0), Hostile)).unwrap();
    world.remove::<(Hull, Burning)>(bystander).unwrap();
    world.remove::<(Hull, Burning)>(ships[0]).unwrap();
    world.take::<(Hull, Burning)>(ships[1]).unwrap();
    world.relate(ships[3], ChildOf, ships[2]).unwrap();
    world.despawn(ships[2]).unwrap();
    world.commands().remove::<(Hull, Burning)>(ships[4]);
    world.commands().despawn(ships[5]);
    schedule.run(&mut world, FRAME).unwrap();
    assert_eq!([sorted(plain.take()), sorted(sparse.take())], [&ships[..6]; 2]);

    world.clear();
    schedule.run(&mut world, FRAME).unwrap();
    assert_eq!([sorted(plain.take()), sorted(sparse.take())], [&ships[6..]; 2]);
}

#[test]
fn a_presentation_schedule_hears_everything_and_changes_nothing_for_the_simulation() {
    let heard_late = [false, true].map(|presents| {
        let (mut world, shown, late) = (World::new(), Diary::new(), Diary::new());
        let send =
            |mut sunk: EventWriter<Sunk>, time: Res<Time>| sunk.send(Sunk(time.steps() as u32));
        let mut simulation = schedule_of(Phase::FixedUpdate, (send, reader(&Diary::new())).chain());
        let mut presentation = Schedule::presentation();
        presentation.add(Phase::Update, reader(&shown));
        let mut present =
            |world: &mut World| presents.then(|| presentation.run(world, FRAME).unwrap());
        present(&mut world);
        (0..5).for_each(|_| simulation.step(&mut world).unwrap());
        world
            .run(|mut sunk: EventReader<Sunk>| sunk.read().for_each(|one| late.note(one.0)))
            .unwrap();
        present(&mut world);
        assert_eq!(shown.take(), if presents { vec![1, 2, 3, 4, 5] } else { vec![] });
        late.take()
    });
    assert_eq!(heard_late, [[5], [5]]);
}
