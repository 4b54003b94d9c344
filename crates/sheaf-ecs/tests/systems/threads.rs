//! Threads change how long a frame takes, and nothing else.

use std::cell::Cell;
use std::collections::HashSet;
use std::rc::Rc;
use std::thread::{self, ThreadId};

use super::*;
use crate::fixtures::*;

const PARALLEL: bool = cfg!(feature = "parallel");

fn note_thread(diary: &Diary<ThreadId>) -> impl FnMut() + Send + use<> {
    let diary = diary.share();
    move || diary.note(thread::current().id())
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
struct Fuel(u32);

struct Refuelled(Entity);

/// Four systems spawn, one of them from a parallel loop, while others write, read changes, send
/// events and despawn.
fn busy_frame() -> Systems {
    fn launch<const KIND: u32>(mut commands: Commands, mut launched: Local<u32>) {
        for n in *launched..*launched + 40 {
            let ship =
                commands.spawn((Hull(n * 7 + KIND), Fuel(n % 11), (KIND == 1).then(|| at(0.5))));
            if n % 3 == KIND {
                commands.insert(ship, Burning(n));
            }
        }
        *launched += 40;
    }
    fn split(mut ships: Query<(Entity, &Hull)>, mut commands: Commands) {
        ships.par_for_each_with(&mut commands, |(ship, hull), commands| match hull.0 % 97 {
            0 => commands.spawn((Hull(ship.index()), Fuel(3), Hostile)),
            1 | 2 => commands.despawn(ship),
            _ => {}
        });
    }
    fn drift(mut ships: Query<&mut Position>) {
        ships.par_for_each(|position| position.x = position.x * 1.01 + position.y);
    }
    fn refuel<F: sheaf_ecs::Filter>(mut tanks: Query<(&Hull, Mut<Fuel>), F>) {
        tanks.par_for_each(|(hull, mut fuel)| {
            _ = fuel.set_if_different(Fuel(fuel.0.max(hull.0 % 13)))
        });
    }
    fn announce(tanks: Query<Entity, Changed<Fuel>>, mut events: EventWriter<Refuelled>) {
        events.send_batch(tanks.iter().map(Refuelled));
    }
    fn wear(mut events: EventReader<Refuelled>, mut hulls: Query<&mut Hull>) {
        (1..).zip(events.read()).for_each(|(n, event)| hulls.get_mut(event.0).unwrap().0 += n % 5);
    }
    fn mourn(mut lost: Removed<Hull>, mut score: ResMut<Score>) {
        score.0 = lost.read().fold(score.0, |hash, ship| hash.wrapping_mul(31) ^ ship.index());
    }
    let refuels = (refuel::<With<Burning>>, refuel::<(Without<Burning>, With<Hostile>)>);
    (launch::<0>, drift, refuels, launch::<1>, split, announce, wear, launch::<2>, mourn)
        .into_systems()
}

#[test]
fn ids_query_order_and_values_are_the_same_at_any_thread_count() {
    let [one, two, eight] = [1, 2, 8].map(|threads| {
        let mut world = scored_world();
        world.spawn_batch((0..6000).map(|n| (Hull(n), Fuel(n % 7), at(n as f32))));
        let mut schedule = schedule_of(Phase::Update, busy_frame());
        schedule.set_threads(threads).set_always_parallel(true);
        for _ in 0..12 {
            schedule.run(&mut world, FRAME).unwrap();
            assert_eq!(schedule.last_frame().used_threads(), PARALLEL && threads > 1);
        }
        let ships = world.query::<(Entity, &Hull, &Fuel, Option<&Position>, Has<Burning>)>();
        let ships: Vec<_> =
            ships.iter().map(|(e, h, f, p, b)| (e, *h, *f, p.map(|p| *p), b)).collect();
        assert!(ships.iter().any(|ship| ship.0.generation() > 1), "ids were recycled");
        (ships, score(&world), world.tick(), world.spawn(Hostile))
    });
    assert!(one.1 != 0 && one == two && one == eight);
}

#[cfg(feature = "parallel")]
#[test]
fn systems_that_do_not_conflict_run_at_the_same_time() {
    let meeting = Arc::new(std::sync::Barrier::new(3));
    let [a, b, c] = [(); 3].map(|()| meeting.clone());
    let held = Rc::new(c);
    let mut schedule = Schedule::new();
    schedule.set_threads(2).add(
        Phase::Update,
        (
            move |_: Query<&mut Hull, With<Hostile>>, _: Res<Time>, _: Commands| _ = a.wait(),
            move |_: Query<&mut Hull, Without<Hostile>>, _: Res<Time>| _ = b.wait(),
            (move |_: Query<&Name>| _ = held.wait()).on_this_thread(),
        ),
    );
    schedule.run(&mut World::new(), FRAME).unwrap();
    assert!(schedule.last_frame().used_threads());
}

/// The first system lingers, so the second would overtake it if it were allowed to.
macro_rules! assert_takes_turns {
    ($first:ty, $second:ty) => {
        let diary = Diary::new();
        let (mut first, mut second) = (diary.noting(1), diary.noting(2));
        let linger = move |_: $first| {
            thread::sleep(Duration::from_millis(5));
            first();
        };
        let mut schedule =
            schedule_of(Phase::Update, (linger, move |_: $second| second()).into_systems());
        schedule.set_threads(2).set_always_parallel(true).run(&mut scored_world(), FRAME).unwrap();
        assert_eq!(diary.take(), [1, 2], "{} and {}", stringify!($first), stringify!($second));
    };
}

#[test]
fn systems_that_conflict_take_turns() {
    assert_takes_turns!(Query<&Hull>, Query<&mut Hull>);
    assert_takes_turns!(Query<Mut<Fuel>>, Query<Entity, Changed<Fuel>>);
    assert_takes_turns!(Query<&mut Fuel, With<Burning>>, Query<&mut Fuel, Without<Burning>>);
    assert_takes_turns!(Query<&mut Burning, With<Hull>>, Query<&mut Burning, Without<Hull>>);
    assert_takes_turns!(ParamSet<(Res<Time>, ResMut<Score>)>, Res<Score>);
    assert_takes_turns!(EventWriter<u8>, EventReader<u8>);
    assert_takes_turns!(Commands, &World);
    assert_takes_turns!(&World, Local<u8>);
}

#[test]
fn a_schedule_turns_to_threads_for_slow_systems_only_if_they_can_overlap() {
    let nap = || thread::sleep(Duration::from_millis(2));
    for (systems, overlap) in [((nap, nap).into_systems(), true), ((nap, nap).chain(), false)] {
        let (mut world, mut schedule) = (World::new(), schedule_of(Phase::Update, systems));
        (0..4).for_each(|_| schedule.set_threads(2).run(&mut world, FRAME).unwrap());
        assert_eq!(schedule.last_frame().used_threads(), PARALLEL && overlap);
    }
}

#[test]
fn a_default_schedule_starts_on_the_calling_thread() {
    let diary = Diary::new();
    let mut schedule =
        schedule_of(Phase::Update, (note_thread(&diary), note_thread(&diary)).into_systems());
    (0..2).for_each(|_| schedule.run(&mut World::new(), FRAME).unwrap());
    assert_eq!(diary.take(), [thread::current().id(); 4]);
}

#[test]
fn parallel_loops_in_a_system_use_the_schedules_threads() {
    let mut world = World::new();
    world.spawn_batch((0..100_000).map(Hull));
    for threads in [1, 3] {
        let (mut schedule, diary) = (Schedule::new(), Diary::new());
        let seen = diary.share();
        schedule.set_threads(threads).add(Phase::Update, move |hulls: Query<&Hull>| {
            hulls.par_for_each_chunk(|_| {
                thread::sleep(Duration::from_millis(1));
                seen.note(thread::current());
            });
        });
        schedule.run(&mut world, FRAME).unwrap();
        let mut others = diary.take();
        others.retain(|other| other.id() != thread::current().id());
        assert!(
            others.iter().all(|other| other.name().is_some_and(|name| name.starts_with("sheaf-")))
        );
        assert!(others.iter().map(thread::Thread::id).collect::<HashSet<_>>().len() < threads);
    }
}

#[test]
fn a_system_that_is_not_send_runs_in_its_turn_on_the_calling_thread() {
    on_either_path(|mut schedule| {
        let (window, diary) = (Rc::new(Cell::new(0)), Diary::new());
        let (shown, mut note) = (window.clone(), note_thread(&diary));
        let draw = move |score: Res<Score>| {
            shown.set(score.0);
            note();
        };
        let add = |mut score: ResMut<Score>| score.0 += 1;
        schedule.add(Phase::Update, (add, draw.on_this_thread(), add));
        let mut world = scored_world();
        (0..20).for_each(|_| schedule.run(&mut world, FRAME).unwrap());
        assert_eq!((window.get(), diary.take()), (39, vec![thread::current().id(); 20]));

        let (mut schedule, refusal) = thread::spawn(move || {
            let refusal = error_of(schedule.run(&mut world, FRAME));
            (schedule, refusal)
        })
        .join()
        .unwrap();
        assert!(refusal.contains("is tied to another thread"), "{refusal}");
        schedule.run(&mut scored_world(), FRAME).unwrap();
        drop(schedule);
        assert_eq!(Rc::strong_count(&window), 1);
    });
}

#[test]
fn a_tied_system_is_not_dropped_on_another_thread() {
    thread_local!(static DROPS: Cell<u32> = const { Cell::new(0) });
    struct Window;
    impl Drop for Window {
        fn drop(&mut self) {
            DROPS.set(DROPS.get() + 1);
        }
    }
    let window = Window;
    let systems = (move || _ = size_of_val(&window)).on_this_thread();
    let drops = thread::spawn(move || {
        drop(systems);
        DROPS.get()
    });
    assert_eq!(drops.join().unwrap(), 0);
}

#[cfg(feature = "parallel")]
#[test]
fn schedules_with_tied_systems_can_run_on_every_worker_of_their_pool() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let scores = pool.broadcast(|_| {
        let add = |mut score: ResMut<Score>| score.0 += 1;
        let mut schedule =
            schedule_of(Phase::Update, (add, add.on_this_thread(), add).into_systems());
        let mut world = scored_world();
        (0..50).for_each(|_| schedule.set_always_parallel(true).run(&mut world, FRAME).unwrap());
        (score(&world), schedule.last_frame().used_threads())
    });
    assert_eq!(scores, [(150, true); 2]);
}
