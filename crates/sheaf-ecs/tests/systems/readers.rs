//! Readers that are slow, late, removed or renamed, and events that the simulation does not read.

use super::*;
use crate::fixtures::error_of;

#[derive(Event, Data, Clone)]
struct Bounty(u32);

#[derive(Component, Data, Clone)]
struct Crate;

#[derive(Resource, Data, Clone)]
struct Open;

fn pay(mut bounties: EventReader<Bounty>, mut score: ResMut<Score>) {
    score.0 += bounties.read().map(|one| one.0).sum::<u32>();
}

fn pay_out(bounties: EventReader<Bounty>, score: ResMut<Score>) {
    pay(bounties, score);
}

fn count_losses(mut lost: Removed<Crate>, mut score: ResMut<Score>) {
    score.0 += lost.read().count() as u32;
}

fn sending(count: u32) -> Systems {
    (move |mut out: EventWriter<Bounty>| out.send_batch((0..count).map(|_| Bounty(1))))
        .into_systems()
}

fn step(schedule: &mut Schedule, world: &mut World, steps: usize) {
    (0..steps).for_each(|_| schedule.step(world).unwrap());
}

#[test]
fn a_slow_reader_gets_every_event_and_removal() {
    let every_fifth = |time: Res<Time>| time.steps().is_multiple_of(5);
    let mut world = scored_world();
    step(&mut fixed!((sending(100_000), pay.run_if(every_fifth))), &mut world, 10);
    assert_eq!(score(&world), 1_000_000);

    let mut world = scored_world();
    let churn = |world: &mut World| {
        world.spawn_batch((0..30_000).map(|_| Crate));
        world.clear();
    };
    step(&mut fixed!((churn, count_losses.run_if(every_fifth))), &mut world, 5);
    assert_eq!(score(&world), 150_000);
}

#[test]
fn a_replay_does_not_depend_on_earlier_restores() {
    let mut world = scored_world();
    world.set_event_limit(50);
    let mut schedule = fixed!((sending(10), pay.run_if(resource_exists::<Open>())));
    let mut snapshots = Vec::new();
    for _ in 0..2 {
        (0..8).for_each(|_| _ = schedule.step(&mut world));
        snapshots.push(world.snapshot().unwrap());
    }
    let mut read_after = |restores: &[usize]| {
        restores.iter().for_each(|index| world.restore(&snapshots[*index]).unwrap());
        world.insert_resource(Open);
        schedule.step(&mut world).unwrap();
        (score(&world), world.checksum().unwrap())
    };
    let direct = read_after(&[1]);
    assert_eq!(direct.0, 70);
    assert_eq!([read_after(&[0, 1]), read_after(&[1, 0, 1])], [direct; 2]);
}

#[test]
fn a_renamed_reader_goes_on_where_it_was() {
    for is_loaded in [false, true] {
        let mut world = scored_world();
        let mut schedule = fixed!((sending(1), pay, sending(10)));
        step(&mut schedule, &mut world, 3);
        assert_eq!(score(&world), 23);
        if is_loaded {
            world = reloaded(&world);
        }
        schedule.remove(pay);
        schedule.add(Phase::FixedUpdate, pay_out);
        step(&mut schedule, &mut world, 1);
        assert_eq!(score(&world), 44);
        step(&mut schedule, &mut world, 110);
        assert_eq!((score(&world), world.unclaimed_systems()), (11 * 114, vec![]));
    }
}

#[test]
fn a_reader_that_is_gone_holds_nothing() {
    type Leave = fn(&mut World, &mut Schedule);
    let ways: [Leave; 4] = [
        |_, schedule| assert_eq!(schedule.remove(pay_out) + schedule.remove(count_losses), 2),
        |_, schedule| *schedule = fixed!(pay),
        |_, schedule| *schedule = Schedule::new(),
        |world, schedule| {
            *world = reloaded(world);
            *schedule = fixed!(pay);
        },
    ];
    for leave in ways {
        let mut world = scored_world();
        let mut schedule = fixed!((pay, pay_out, count_losses));
        step(&mut schedule, &mut world, 1);
        leave(&mut world, &mut schedule);
        for _ in 0..150 {
            (0..100).for_each(|_| world.send_event(Bounty(1)));
            world.spawn_batch((0..30).map(|_| Crate));
            world.clear();
            step(&mut schedule, &mut world, 1);
        }
        let size = bytes(&world).len();
        assert!(size < 3000, "an empty world saves {size} bytes");
    }
}

#[test]
fn peers_forget_an_absent_reader_in_the_same_step_however_they_roll_back_or_load() {
    let [mut plain, mut jumpy] = [(); 2].map(|()| scored_world());
    let mut schedule = fixed!(sending(100));
    for world in [&mut plain, &mut jumpy] {
        step(&mut fixed!(pay), world, 1);
    }
    for number in 0..130 {
        let before = jumpy.snapshot().unwrap();
        step(&mut schedule, &mut jumpy, 2);
        jumpy.restore(&before).unwrap();
        if number == 50 {
            jumpy = reloaded(&jumpy);
        }
        step(&mut schedule, &mut jumpy, 1);
        step(&mut schedule, &mut plain, 1);
        assert_eq!(jumpy.checksum().unwrap(), plain.checksum().unwrap());
    }
    assert_eq!(plain.unclaimed_systems(), [""; 0]);
}

#[test]
fn a_named_schedule_lets_its_removed_readers_go_at_once_after_a_load() {
    let mut world = scored_world();
    step(&mut fixed!((pay, pay_out)).named("rules"), &mut world, 1);
    let mut world = reloaded(&world);
    assert_eq!(world.unclaimed_systems(), ["rules/pay", "rules/pay_out"]);
    fixed!(pay).named("rules").step(&mut world).unwrap();
    assert_eq!(world.unclaimed_systems(), ["rules/pay"], "its schedule has just been dropped");
}

#[test]
fn a_second_schedule_that_runs_long_after_a_load_gets_everything_or_says_so() {
    let play = |mut rare: Schedule, attaches: bool| {
        let mut world = scored_world();
        rare.attach(&mut world).unwrap();
        let mut world = reloaded(&world);
        if attaches {
            rare.attach(&mut world).unwrap();
        }
        step(&mut fixed!(sending(100)), &mut world, 200);
        rare.step(&mut world).map(|()| score(&world))
    };
    assert_eq!(play(fixed!(pay).named("rare"), false).unwrap(), 20_000);
    assert_eq!(play(fixed!(pay), true).unwrap(), 20_000);
    assert!(error_of(play(fixed!(pay), false)).contains("`Schedule::attach`"));
}

#[test]
fn the_first_run_of_a_second_schedule_gets_what_the_first_has_read() {
    let mut world = scored_world();
    world.send_event(Bounty(100));
    let mut first = fixed!(pay);
    first.step(&mut world).unwrap();
    fixed!(pay_out).follow(&mut world, first.last_frame()).unwrap();
    assert_eq!(score(&world), 200);
}

#[test]
fn a_reader_keeps_its_place_when_its_parameters_change() {
    mod old {
        use super::*;
        pub fn collect(_: Removed<Crate>, bounties: EventReader<Bounty>, score: ResMut<Score>) {
            pay(bounties, score);
        }
    }
    fn collect(bounties: EventReader<Bounty>, score: ResMut<Score>) {
        pay(bounties, score);
    }
    let mut world = scored_world();
    step(&mut fixed!((sending(1), old::collect, sending(10))), &mut world, 1);
    let mut world = reloaded(&world);
    let mut schedule = fixed!(collect);
    step(&mut schedule, &mut world, 1);
    assert_eq!(score(&world), 11);
    let before = bytes(&world).len();
    world.spawn_batch((0..100).map(|_| Crate));
    world.clear();
    step(&mut schedule, &mut world, 2);
    assert!(bytes(&world).len() < before + 900, "the removals are held besides the free ids");
}

#[test]
fn a_one_off_reader_holds_events_until_it_is_forgotten() {
    let mut world = scored_world();
    world.set_event_limit(25);
    world.run(pay).unwrap();
    let mut schedule = fixed!(sending(10));
    step(&mut schedule, &mut world, 3);
    assert!(error_of(schedule.step(&mut world)).starts_with("system `World::run/pay` has lost 5"));
    assert!(world.forget_system("World::run/pay") && !world.forget_system("World::run/pay"));
    step(&mut schedule, &mut world, 10);
}

#[test]
fn events_that_only_a_presentation_reads_do_not_pile_up_in_the_state() {
    let mut world = scored_world();
    let mut quiet = scored_world();
    let heard = Diary::new();
    let diary = heard.share();
    let mut screen = Schedule::presentation();
    screen.add(Phase::Update, move |mut new: EventReader<Bounty>| diary.note(new.read().count()));
    let mut schedule = fixed!(sending(50));
    let mut sizes = Vec::new();
    for _ in 0..5 {
        step(&mut schedule, &mut world, 400);
        step(&mut Schedule::new(), &mut quiet, 400);
        screen.run(&mut world, FRAME).unwrap();
        sizes.push(bytes(&world).len());
        assert_eq!(world.checksum().unwrap(), quiet.checksum().unwrap());
    }
    assert_eq!((heard.take(), &sizes), (vec![20_000; 5], &vec![sizes[0]; 5]));
}

#[test]
fn events_that_the_simulation_does_not_read_need_no_traits() {
    struct Beep;
    let mut world = World::new();
    step(&mut fixed!(|mut out: EventWriter<Beep>| out.send(Beep)), &mut world, 2);
    let snapshot = world.snapshot().unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(reloaded(&world).checksum().unwrap(), world.checksum().unwrap());
}

#[test]
fn peers_agree_on_their_events_at_any_frame_rate() {
    let checksums = [1, 2, 3, 12, 36].map(|frames| {
        let mut world = scored_world();
        world.insert_resource(Time::with_step(Duration::from_millis(3), 20).unwrap());
        let mut schedule = fixed!((sending(1), pay, sending(2)));
        for _ in 0..frames {
            schedule.run(&mut world, Duration::from_millis(36 / frames)).unwrap();
        }
        world.checksum().unwrap()
    });
    assert_eq!(checksums, [checksums[0]; 5]);
}

#[test]
fn a_presentation_that_falls_behind_fails_and_the_simulation_does_not() {
    fn listen(mut bounties: EventReader<Bounty>) {
        bounties.clear();
    }
    let mut world = World::new();
    world.set_event_limit(25);
    let mut screen = Schedule::presentation();
    screen.add(Phase::Update, listen).attach(&mut world).unwrap();
    step(&mut fixed!(sending(10)), &mut world, 10);
    assert!(error_of(screen.run(&mut world, FRAME)).starts_with("system `listen` has lost 75"));
    screen.run(&mut world, FRAME).unwrap();
}

#[test]
fn readers_that_are_renamed_at_once_each_go_on_where_they_were() {
    fn tally(bounties: EventReader<Bounty>) {
        std::hint::black_box(bounties);
    }
    let diary = Diary::new();
    let game = |[early, late, closed]: [&'static str; 3], is_new: bool| {
        let reader = |name: &'static str| {
            let diary = diary.share();
            (move |mut new: EventReader<Bounty>| diary.note(new.read().count())).named(name)
        };
        let mut schedule = Schedule::new();
        if is_new {
            schedule.add(Phase::FixedUpdate, tally);
        }
        schedule.add(Phase::FixedUpdate, (sending(10), reader(late)));
        schedule.add(Phase::FixedUpdate, reader(closed).run_if(resource_exists::<Open>()));
        schedule.add(Phase::FixedUpdate, reader(early).before("sending::{closure}"));
        schedule
    };
    for is_loaded in [false, true] {
        let mut world = World::new();
        step(&mut game(["c", "a", "b"], false), &mut world, 3);
        assert_eq!(diary.take(), [0, 10, 10, 10, 10, 10]);
        if is_loaded {
            world = reloaded(&world);
        }
        world.insert_resource(Open);
        step(&mut game(["x", "y", "z"], true), &mut world, 1);
        assert_eq!(diary.take(), [10, 10, 40]);
    }
}

#[test]
fn a_peer_that_joins_at_any_moment_forgets_a_reader_that_is_gone_in_the_same_step() {
    let rules = || fixed!(sending(100));
    for (joins_at, way) in [0, 5, 50, 111].into_iter().flat_map(|at| [(at, 0), (at, 1), (at, 2)]) {
        let mut host = scored_world();
        let mut schedule = rules();
        match way {
            0 => step(&mut fixed!(pay), &mut host, 1),
            1 => step(&mut fixed!(pay).named("bonus"), &mut host, 1),
            _ => {
                step(schedule.add(Phase::FixedUpdate, pay), &mut host, 1);
                schedule.remove(pay);
            }
        }
        step(&mut schedule, &mut host, joins_at);
        let peers = [reloaded(&host), host.snapshot().unwrap().fork()];
        let mut peers = peers.map(|world| (world, rules()));
        for _ in 0..120 {
            step(&mut schedule, &mut host, 1);
            for (world, schedule) in &mut peers {
                step(schedule, world, 1);
                assert_eq!(world.checksum().unwrap(), host.checksum().unwrap(), "{joins_at} {way}");
            }
        }
        assert_eq!(host.unclaimed_systems(), [""; 0]);
    }
}

#[test]
fn peers_forget_an_absent_reader_in_the_same_step_at_any_frame_rate() {
    let checksums = [1, 3, 12].map(|frames| {
        let mut world = scored_world();
        world.insert_resource(Time::with_step(Duration::from_millis(3), 20).unwrap());
        step(&mut fixed!(pay), &mut world, 1);
        let mut schedule = fixed!(sending(100));
        let mut play = || {
            (0..frames).for_each(|_| {
                schedule.run(&mut world, Duration::from_millis(12 / frames)).unwrap()
            });
            world.checksum().unwrap()
        };
        Vec::from_iter((0..40).map(|_| play()))
    });
    assert!(checksums[0] == checksums[1] && checksums[0] == checksums[2]);
}
