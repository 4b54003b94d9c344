//! Phases, orderings, sets, conditions and barriers.

use super::*;
use crate::fixtures::*;

fn digit<const N: u32>(mut score: ResMut<Score>) {
    score.0 = score.0 * 10 + N;
}

/// The digits in the order that their systems ran in one frame.
fn digits(schedule: &mut Schedule) -> u32 {
    let mut world = scored_world();
    schedule.run(&mut world, Duration::from_millis(17)).unwrap();
    score(&world)
}

#[test]
fn phases_run_in_order_and_users_can_add_more() {
    let [input, physics, late] = ["Input", "Physics", "Late"].map(Phase::Custom);
    let mut schedule = Schedule::new();
    schedule.add(Phase::Last, digit::<8>).add(late, digit::<7>).add(Phase::PostUpdate, digit::<6>);
    schedule.add(Phase::Update, digit::<5>).add(physics, digit::<4>);
    schedule
        .add(Phase::FixedUpdate, digit::<3>)
        .add(input, digit::<2>)
        .add(Phase::First, digit::<1>);
    assert!(error_of(schedule.check()).contains("no phase `Late`"));

    schedule.add_phase_before(Phase::Last, late).unwrap();
    schedule.add_phase_after(Phase::First, input).unwrap();
    schedule.add_phase_after(Phase::FixedUpdate, physics).unwrap();
    assert!(
        error_of(schedule.add_phase_after(late, input)).contains("already has the phase `Input`")
    );
    assert_eq!(digits(&mut schedule), 12_345_678);

    let mut world = scored_world();
    schedule.step(&mut world).unwrap();
    assert_eq!(score(&world), 34, "a phase next to the fixed one is part of the step");
}

#[test]
fn conflicting_systems_run_as_added_unless_an_ordering_moves_one_up() {
    on_either_path(|mut schedule| {
        schedule.add(Phase::Update, (digit::<1>, digit::<2>.after(digit::<4>), digit::<3>));
        schedule.add(Phase::Update, (digit::<4>, digit::<5>.before(digit::<1>), digit::<6>));
        assert_eq!(digits(&mut schedule), 514_236);
    });
}

#[test]
fn orderings_hold_between_systems_that_do_not_conflict() {
    on_either_path(|mut schedule| {
        let diary = Diary::new();
        let note = |n| diary.noting(n);
        schedule.add(Phase::Update, note(5).after("middle"));
        schedule.add(Phase::Update, (note(2), note(3), note(4)).chain().in_set("middle"));
        schedule.add(Phase::Update, (note(0).before("opening"), note(1).named("opening")));
        schedule.configure_set("middle").after("opening");
        for _ in 0..50 {
            digits(&mut schedule);
            assert_eq!(diary.take(), [0, 1, 2, 3, 4, 5]);
        }
    });
}

#[test]
fn a_cycle_names_every_system_in_it_and_no_other() {
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, (digit::<0>.after(digit::<1>), digit::<1>.after(digit::<2>)));
    schedule.add(Phase::Update, (digit::<2>.after("third"), digit::<3>.in_set("third")));
    schedule.configure_set("third").after(digit::<1>);
    assert_eq!(
        error_of(schedule.check()),
        "these systems wait for one another in a cycle: \
         `digit<1>` runs after `digit<2>` runs after `digit<3>` runs after `digit<1>`\n\
         help: drop one of these orderings"
    );
    schedule.remove("third");
    assert_eq!(digits(&mut schedule), 210);

    let mut selfish = schedule_of(Phase::Update, digit::<1>.after(digit::<1>));
    assert!(error_of(selfish.check()).contains("`digit<1>` runs after `digit<1>`"));
}

#[test]
fn a_very_long_chain_is_ordered_without_recursion() {
    let (mut schedule, diary) = (Schedule::new(), Diary::new());
    schedule.set_threads(1).configure_set("5000");
    for n in 0..5000 {
        let system = diary.noting(n).named(&n.to_string());
        schedule.add(Phase::Update, system.after((n + 1).to_string().as_str()));
    }
    digits(&mut schedule);
    assert!(diary.take().into_iter().eq((0..5000).rev()));
}

#[test]
fn an_ordering_must_name_something_that_can_be_on_that_side() {
    let mut schedule = schedule_of(Phase::Update, digit::<2>.after("physcis"));
    assert!(error_of(schedule.check()).contains("after `physcis`, which is not in the schedule"));

    let mut schedule = schedule_of(Phase::Update, digit::<2>.after(digit::<1>));
    schedule.add(Phase::Last, digit::<1>);
    assert!(error_of(schedule.check()).contains("in the phase `Last` and the system in `Update`"));
    schedule.add(Phase::First, digit::<1>);
    assert_eq!(digits(&mut schedule), 121);
}

#[test]
fn commands_apply_after_each_phase_and_at_each_barrier() {
    fn launch(mut commands: Commands) {
        commands.spawn(Hull(1));
    }
    fn count(ships: Query<&Hull>, mut score: ResMut<Score>) {
        score.0 = score.0 * 10 + ships.count() as u32;
    }
    on_either_path(|mut schedule| {
        schedule.add(Phase::First, (count, launch, count));
        schedule
            .add(Phase::Update, (count, launch, Barrier.run_if(|| false), count, Barrier, count));
        schedule.add(Phase::Last, launch);
        let mut world = scored_world();
        world.commands().spawn(Hull(0));
        schedule.run(&mut world, FRAME).unwrap();
        assert_eq!((score(&world), world.len()), (11_223, 4));
    });
}

#[test]
fn a_sets_condition_is_asked_once_and_before_its_members_own() {
    on_either_path(|mut schedule| {
        let diary = Diary::new();
        let asked = diary.share();
        let below = |limit| move |score: Res<Score>| score.0 < limit;
        let third = digit::<3>.run_unless(move || {
            asked.note(());
            false
        });
        let members = (digit::<1>, digit::<2>.run_if(below(1)), third);
        schedule.add(Phase::Update, members.in_set("opening"));
        schedule.configure_set("opening").run_if(below(1));
        let mut world = scored_world();
        (0..2).for_each(|_| schedule.run(&mut world, FRAME).unwrap());
        assert_eq!((score(&world), diary.take().len()), (13, 1));
    });
}

#[test]
fn a_condition_can_guard_the_next_ones_parameters() {
    let diary = Diary::new();
    let guarded = diary.noting(()).run_if(resource_exists::<Score>());
    let mut schedule = schedule_of(Phase::Update, guarded.run_if(|score: Res<Score>| score.0 == 0));
    schedule.run(&mut World::new(), FRAME).unwrap();
    assert_eq!(diary.take().len(), 0);
    schedule.run(&mut scored_world(), FRAME).unwrap();
    assert_eq!(diary.take().len(), 1);
}

#[test]
fn systems_can_follow_the_state_on_top() {
    #[derive(Component)]
    struct Menu;
    let mut world = scored_world();
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, digit::<1>.run_if(in_state::<Menu>()));
    schedule.add(Phase::Update, digit::<2>.run_unless(in_state::<Menu>()));
    schedule.run(&mut world, FRAME).unwrap();
    world.push_state::<Menu>().unwrap();
    schedule.run(&mut world, FRAME).unwrap();
    world.push_state::<Hostile>().unwrap();
    schedule.run(&mut world, FRAME).unwrap();
    assert_eq!(score(&world), 212);
}

#[test]
fn removing_systems_drops_them_and_their_conditions() {
    let census = Census::default();
    let (held, asked) = (census.token(), census.token());
    let system = (move || drop(held.clone())).run_if(move || Some(asked.clone()).is_some());
    let system = system.named("holder");
    let mut schedule = schedule_of(Phase::Update, (system, digit::<1>, digit::<1>).into_systems());
    assert_eq!(digits(&mut schedule), 11);
    assert_eq!((schedule.remove("holder"), census.alive()), (1, 0));
    assert_eq!(schedule.remove("digit<1>#2"), 1);
    assert_eq!(digits(&mut schedule), 1);
}
