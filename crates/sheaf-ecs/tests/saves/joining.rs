//! A world that was loaded goes on as the one that was saved.

use std::time::Duration;

use super::*;

/// Steps both and compares them after each step.
#[track_caller]
fn assert_in_step(mut peers: [(&mut World, &mut Schedule); 2], steps: usize) {
    for _ in 0..steps {
        peers.iter_mut().for_each(|(world, schedule)| schedule.step(world).unwrap());
        let [(left, _), (right, _)] = &peers;
        assert_eq!(left.resource::<Tally>().unwrap(), right.resource::<Tally>().unwrap());
        assert_same(left, right);
    }
}

#[test]
fn a_late_joiner_stays_in_step_whenever_it_joins() {
    let (mut host, mut host_schedule) = (fleet(40), schedule());
    for _ in 0..6 {
        let mut joiner = World::new();
        joiner.register::<(Pirate, Aim, Plating)>().unwrap();
        joiner.register::<(Manifest, Course, Paused)>().unwrap();
        joiner.send_event(Bell);
        (0..50).for_each(|_| _ = joiner.tick());
        joiner.load(&*bytes(&host)).unwrap();
        assert_same(&host, &joiner);
        assert_in_step([(&mut host, &mut host_schedule), (&mut joiner, &mut schedule())], 7);
        assert!(bytes(&host) == bytes(&joiner));
    }
    assert!(host.resource::<Tally>().unwrap().sunk > 10);
}

#[test]
fn what_happens_between_the_load_and_the_first_step_is_seen() {
    let (mut host, mut host_schedule) = (fleet(40), schedule());
    host_schedule.step(&mut host).unwrap();
    let mut joiner = loaded(&bytes(&host));
    for world in [&mut host, &mut joiner] {
        world.despawn(nth(20)).unwrap();
        world.get_mut::<Plating>(nth(21)).unwrap().0 = 3;
        world.send_event(Salvo(nth(22), 100));
    }
    assert_in_step([(&mut host, &mut host_schedule), (&mut joiner, &mut schedule())], 3);
}

#[test]
fn a_running_schedule_goes_back_to_an_earlier_save() {
    let (mut world, mut own) = (fleet(40), schedule());
    for _ in 0..2 {
        let save = bytes(&world);
        (0..5).for_each(|_| own.step(&mut world).unwrap());
        world.load(&*save).unwrap();
        assert!(bytes(&world) == save);
        assert_in_step([(&mut world, &mut own), (&mut loaded(&save), &mut schedule())], 5);
    }
}

#[test]
fn a_system_can_load_in_the_middle_of_a_step() {
    let save = bytes(&game(20));
    let (mut world, mut own, copy) = (fleet(50), schedule(), save.clone());
    own.add(Phase::Last, move |world: &mut World| world.load(&*copy).map(drop));
    own.run(&mut world, Duration::from_millis(40)).unwrap();
    assert_in_step([(&mut world, &mut own), (&mut loaded(&save), &mut schedule())], 1);
}

#[test]
fn drawing_on_one_peer_changes_nothing_and_sees_a_load() {
    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Drawn(usize);
    fn draw(
        ships: Query<Entity, Changed<Plating>>,
        mut removed: Removed<Aim>,
        mut salvos: EventReader<Salvo>,
        mut frames: Local<u32>,
        mut drawn: ResMut<Drawn>,
    ) {
        *frames += (removed.read().count() + salvos.read().count()) as u32;
        drawn.0 = ships.iter().count();
    }

    let (mut server, mut client, mut screen) = (fleet(40), fleet(40), Schedule::presentation());
    let mut schedules = [schedule(), schedule()];
    screen.add(Phase::Update, draw);
    client.insert_resource(Drawn::default());
    for frame in 0..12 {
        (0..frame % 3).for_each(|_| screen.run(&mut client, Duration::from_millis(7)).unwrap());
        client.tick();
        client.run(|ships: Query<&Course>| assert!(ships.iter().count() > 0)).unwrap();
        let [first, second] = &mut schedules;
        assert_in_step([(&mut server, first), (&mut client, second)], 1);
        assert!(bytes(&server) == bytes(&client));
    }
    screen.run(&mut client, Duration::ZERO).unwrap();
    client.load(&*bytes(&server)).unwrap();
    screen.run(&mut client, Duration::ZERO).unwrap();
    assert_eq!(client.resource::<Drawn>().unwrap().0, server.query::<&Plating>().iter().count());
}

#[test]
fn missed_events_and_registered_locals_come_back() {
    fn listen(
        mut bells: EventReader<Bell>,
        mut heard: Local<(u64, u64)>,
        mut tally: ResMut<Tally>,
    ) {
        *heard = (heard.0 + bells.missed(), heard.1 + bells.read().count() as u64);
        (tally.sunk, tally.mix) = *heard;
    }

    let (mut host, mut joiner) = (fleet(8), World::new());
    host.register_data::<(u64, u64)>();
    host.set_event_limit(4);
    host.send_event(Bell);
    host.run(listen).unwrap();
    for _ in 0..20 {
        host.send_event(Bell);
        _ = Schedule::new().step(&mut host);
    }
    assert_fails(joiner.load(&*bytes(&host)), &["unknown local `(u64, u64)`"]);
    joiner.register_data::<(u64, u64)>();
    joiner.load(&*bytes(&host)).unwrap();
    [&mut host, &mut joiner].into_iter().for_each(|world| _ = world.run(listen).unwrap());
    let tally = joiner.resource::<Tally>().unwrap();
    assert!(tally.sunk > 0 && tally.sunk + tally.mix == 21);
    assert_eq!(tally, host.resource::<Tally>().unwrap());
}

/// A save whose systems are as in format 1: their frames end before the provenance.
fn with_short_names_only(world: &World) -> Vec<u8> {
    let mut frames = forge::frames(&bytes(world));
    for (_, payload) in frames.iter_mut().filter(|frame| frame.0 == 9) {
        // The provenance begins with the name, without its number and after its length.
        let name = &payload[1..=usize::from(payload[0])];
        let label = name.split(|byte| *byte == b'#').next().unwrap();
        let label = [&[label.len() as u8], label].concat();
        let start = payload.windows(label.len()).rposition(|window| window == label).unwrap();
        payload.truncate(start);
    }
    forge::seal(&frames)
}

#[test]
fn systems_find_their_memory_by_name_alone_in_a_save_of_format_1() {
    mod old {
        use super::*;

        // A one-off system that only reads was part of the state then, as this one still is.
        pub fn count(mut bells: EventReader<Bell>, mut rung: Local<u64>, _: Commands) {
            *rung += bells.read().count() as u64;
        }
    }
    fn count(mut bells: EventReader<Bell>, rung: Local<u64>) {
        assert_eq!((*rung, bells.read().count()), (2, 1));
    }
    let closures = || {
        let mut schedule = Schedule::new();
        let first = |mut sum: Local<u64>, mut tally: ResMut<Tally>| {
            *sum += 1;
            tally.sunk = *sum;
        };
        let second = |mut tally: ResMut<Tally>, mut sum: Local<u64>| {
            *sum += 1000;
            tally.mix = *sum;
        };
        schedule.add(Phase::FixedUpdate, (first, second));
        schedule
    };

    let mut world = World::new();
    world.insert_resource(Tally::default());
    closures().step(&mut world).unwrap();
    (0..2).for_each(|_| world.send_event(Bell));
    world.run(old::count).unwrap();
    world.send_event(Bell);
    let mut world = loaded(&with_short_names_only(&world));
    let mut schedule = closures();
    schedule.step(&mut world).unwrap();
    assert_eq!(world.resource::<Tally>().unwrap(), &Tally { sunk: 2, mix: 2000 });
    world.run(count).unwrap();
    assert_eq!(world.unclaimed_systems(), [""; 0]);
}
