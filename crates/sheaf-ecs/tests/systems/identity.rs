//! No system gets the memory of another, and its own follows it through changes to the program.

use super::*;
use crate::fixtures::error_of;

/// The latest count of each of two systems.
#[derive(Resource, Data, Clone, Default)]
struct Counts([u64; 2]);

mod player {
    use super::*;

    pub fn update(mut count: Local<u64>, mut counts: ResMut<Counts>) {
        *count += 1;
        counts.0[0] = *count;
    }
}

mod enemy {
    use super::*;

    pub fn update(mut count: Local<u64>, mut counts: ResMut<Counts>) {
        *count += 1000;
        counts.0[1] = *count;
    }
}

type Pointer = fn(Local<u64>, ResMut<Counts>);

fn counter(slot: usize, by: u64) -> impl FnMut(Local<u64>, ResMut<Counts>) {
    move |mut count, mut counts| {
        *count += by;
        counts.0[slot] = *count;
    }
}

fn counts(schedule: &mut Schedule, world: &mut World) -> [u64; 2] {
    world.insert_resource(Counts::default());
    schedule.step(world).unwrap();
    world.resource::<Counts>().unwrap().0
}

/// A world that `schedule` has stepped once.
fn after(mut schedule: Schedule) -> World {
    let mut world = World::new();
    counts(&mut schedule, &mut world);
    world
}

#[test]
fn functions_of_one_short_name_keep_their_own_locals() {
    let both = || after(fixed!((player::update, enemy::update)));
    let ways: [fn(World) -> World; 3] =
        [|world| world, |world| reloaded(&world), |mut world| world.snapshot().unwrap().fork()];
    for carry in ways {
        let swapped = &mut fixed!((enemy::update, player::update));
        assert_eq!(counts(swapped, &mut carry(both())), [2, 2000]);
        assert_eq!(counts(&mut fixed!(enemy::update), &mut carry(both())), [0, 2000]);
        assert_eq!(counts(swapped, &mut carry(after(fixed!(player::update)))), [2, 1000]);
    }
}

#[test]
fn a_load_into_a_running_world_sorts_out_who_is_who() {
    let mut world = World::new();
    let mut schedule = fixed!((enemy::update, player::update));
    (0..5).for_each(|_| _ = counts(&mut schedule, &mut world));
    let before = world.snapshot().unwrap();
    world.load(&*bytes(&after(fixed!((player::update, enemy::update))))).unwrap();
    assert_eq!(counts(&mut schedule, &mut world), [2, 2000]);
    world.restore(&before).unwrap();
    assert_eq!(counts(&mut schedule, &mut world), [6, 6000]);
}

#[test]
fn namesakes_in_two_schedules_or_run_alone_can_come_in_either_order() {
    let mut world = World::new();
    let mut schedules = [fixed!(player::update), fixed!(enemy::update)];
    schedules.iter_mut().for_each(|schedule| _ = counts(schedule, &mut world));
    world.run(player::update).unwrap();
    let mut world = reloaded(&world);
    assert_eq!(counts(&mut schedules[1], &mut world), [0, 2000]);
    assert_eq!(counts(&mut schedules[0], &mut world), [2, 0]);
    world.run(enemy::update).and(world.run(player::update)).unwrap();
    assert_eq!(world.resource::<Counts>().unwrap().0, [2, 1000]);
}

#[test]
fn a_function_that_moves_to_another_module_or_phase_keeps_its_locals() {
    fn update(count: Local<u64>, counts: ResMut<Counts>, _: Res<Time>) {
        player::update(count, counts);
    }
    let mut world = reloaded(&after(fixed!(player::update)));
    schedule_of(Phase::Last, update.into_systems()).run(&mut world, FRAME).unwrap();
    assert_eq!(world.resource::<Counts>().unwrap().0, [2, 0]);
}

#[test]
fn closures_with_other_parameters_and_conditions_of_other_systems_are_told_apart() {
    let first = |count: Local<u64>, counts: ResMut<Counts>| player::update(count, counts);
    let second = |counts: ResMut<Counts>, count: Local<u64>| enemy::update(count, counts);
    let mut world = reloaded(&after(fixed!((first, second))));
    assert_eq!(counts(&mut fixed!((second, first)), &mut world), [2, 2000]);

    let once_in = |period: u32| {
        move |mut waited: Local<u32>| {
            *waited = (*waited + 1) % period;
            *waited == 0
        }
    };
    let gated = || [player::update.run_if(once_in(1)), enemy::update.run_if(once_in(2))];
    let [first, second] = gated();
    let mut world = reloaded(&after(fixed!((first, second))));
    let [first, second] = gated();
    assert_eq!(counts(&mut fixed!((second, first)), &mut world), [2, 1000]);
}

#[test]
fn a_save_is_refused_while_two_systems_cannot_be_told_apart() {
    let pointers: [Pointer; 2] = [player::update, enemy::update];
    let first = |count: Local<u64>, counts: ResMut<Counts>| player::update(count, counts);
    let second = |count: Local<u64>, counts: ResMut<Counts>| enemy::update(count, counts);
    let alike = [
        fixed!((pointers[0], pointers[1])),
        fixed!((first, second)),
        fixed!((counter(0, 1), counter(1, 1000))),
    ];
    for mut schedule in alike {
        let mut world = World::new();
        assert_eq!(counts(&mut schedule, &mut world), [1, 1000]);
        let message = error_of(world.save(Vec::new()));
        assert!(message.contains("cannot be told apart") && message.contains(".named("));
        let before = world.snapshot().unwrap();
        counts(&mut schedule, &mut world);
        world.restore(&before).unwrap();
        assert_eq!(counts(&mut schedule, &mut world), [2, 2000]);
        world.checksum().unwrap();
    }

    let mut world = World::new();
    let mut twice = [fixed!(player::update), fixed!(player::update)];
    twice.iter_mut().for_each(|schedule| _ = counts(schedule, &mut world));
    assert!(error_of(world.save(Vec::new())).contains("`update` and `update@2`"));
}

#[test]
fn pointers_keep_their_locals_in_a_schedule_that_is_built_again() {
    let [first, second]: [Pointer; 2] = [player::update, enemy::update];
    let mut world = after(fixed!((first, second)));
    assert_eq!(counts(&mut fixed!((second, first)), &mut world), [2, 2000]);
    assert_eq!(counts(&mut fixed!(second), &mut after(fixed!(first))), [0, 1000]);
}

#[test]
fn names_tell_pointers_apart() {
    let named = |pointer: Pointer, name| pointer.named(name);
    let before = fixed!((named(player::update, "player"), named(enemy::update, "enemy")));
    let later = &mut fixed!((named(enemy::update, "enemy"), named(player::update, "player")));
    assert_eq!(counts(later, &mut reloaded(&after(before))), [2, 2000]);
}

#[test]
fn a_pointer_or_a_box_cannot_run_alone_with_anything_to_remember() {
    let mut world = after(Schedule::new());
    assert!(error_of(world.run(player::update as Pointer)).contains("pass the function itself"));
    type Boxed = Box<dyn FnMut(Local<u64>, ResMut<Counts>)>;
    let boxed: Boxed = Box::new(player::update);
    assert!(error_of(world.run(boxed)).contains("cannot tell one"));
    let forgetful: fn(ResMut<Counts>) = |mut counts| counts.0[0] = 7;
    world.run(forgetful).unwrap();
    assert_eq!(world.resource::<Counts>().unwrap().0, [7, 0]);
}

#[test]
fn a_system_that_ran_only_in_undone_frames_takes_no_name_from_a_later_one() {
    let [mut mispredicted, mut exact] = [(); 2].map(|()| after(Schedule::new()));
    let before = mispredicted.snapshot().unwrap();
    mispredicted.run(enemy::update).unwrap();
    mispredicted.restore(&before).unwrap();
    mispredicted.run(player::update).and(exact.run(player::update)).unwrap();
    assert!(bytes(&mispredicted) == bytes(&exact));
}

#[test]
fn locals_evolve_as_fields_do_and_what_is_dropped_is_reported() {
    #[derive(Local, Data, Clone, Default)]
    struct Aim {
        angle: u8,
        spread: u8,
    }
    #[derive(Local, Data, Clone, Default)]
    struct Sight {
        angle: u16,
    }
    fn old(mut shots: Local<u8>, mut title: Local<String>, mut aim: Local<Aim>, _: Local<bool>) {
        *shots = 3;
        *title = "ace".into();
        *aim = Aim { angle: 90, spread: 5 };
    }
    fn new(added: Local<char>, aim: Local<Sight>, title: Local<String>, shots: Local<Option<u64>>) {
        assert_eq!((*added, aim.angle, &**title, *shots), ('\0', 90, "ace", Some(3)));
    }
    let mut world = reloaded(&after(fixed!(old.named("gunner"))));
    fixed!(new.named("gunner")).step(&mut world).unwrap();
    assert_eq!(world.dropped_locals(), ["gunner: Sight.spread", "gunner: bool"]);
}

#[test]
fn the_locals_of_a_system_that_is_gone_are_listed_and_can_be_taken_over_or_dropped() {
    fn advance(count: Local<u64>, counts: ResMut<Counts>) {
        player::update(count, counts);
    }
    let mut world = reloaded(&after(fixed!(player::update)));
    let mut renamed = fixed!(advance);
    assert_eq!(counts(&mut renamed, &mut world), [1, 0]);
    assert_eq!(world.unclaimed_systems(), ["update"]);
    assert_eq!(counts(&mut fixed!(advance.named("update")), &mut world), [2, 0]);
    assert!(world.forget_system("update"));
    assert_eq!(world.unclaimed_systems(), [""; 0]);
    assert_eq!(counts(&mut fixed!(player::update), &mut world), [1, 0]);
}
