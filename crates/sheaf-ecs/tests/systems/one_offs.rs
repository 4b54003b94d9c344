//! One-off systems that return a value or are staged, and `init_resource`.

use super::*;
use crate::fixtures::error_of;

fn count_calls(mut calls: Local<u32>, mut score: ResMut<Score>) -> u32 {
    *calls += 1;
    score.0 += 1;
    *calls
}

#[test]
fn a_call_returns_the_value_and_remembers_as_a_run_does() {
    let mut world = scored_world();
    assert_eq!(world.call(count_calls).unwrap(), 1);
    let before = world.snapshot().unwrap();
    assert_eq!(world.call(count_calls).unwrap(), 2);
    world.restore(&before).unwrap();
    assert_eq!(world.call(count_calls).unwrap(), 2);
    assert!(error_of(World::new().call(count_calls)).contains("its 2nd parameter"));
}

#[test]
fn the_next_barrier_reports_what_a_call_skipped() {
    let mut world = World::new();
    world.call(|mut commands: Commands| commands.despawn(Entity::DANGLING)).unwrap();
    assert_eq!(world.flush().unwrap().skipped().len(), 1);
}

#[test]
fn a_staged_system_keeps_its_place_among_the_commands() {
    let diary = Diary::new();
    let mut world = World::new();
    let mut commands = world.commands();
    for _ in 0..100 {
        let diary = diary.share();
        commands.spawn(());
        commands.run(|mut commands: Commands| _ = commands.spawn(()));
        commands.run(move |world: &World| diary.note(world.len()));
    }
    world.flush().unwrap();
    assert_eq!(diary.take(), Vec::from_iter((1..=100).map(|count| 2 * count)));
}

#[test]
fn a_staged_systems_error_fails_the_frame() {
    let mut schedule = fixed!(|mut commands: Commands| commands.run(|| Err("no fuel")));
    assert!(error_of(schedule.step(&mut World::new())).contains("no fuel"));
}

#[test]
fn a_presentation_can_stage_only_a_system_that_watches() {
    let mut world = scored_world();
    let mut draw = |stage: fn(&mut Commands)| {
        let mut screen = Schedule::presentation();
        screen.add(Phase::Update, move |mut commands: Commands| stage(&mut commands));
        screen.run(&mut world, FRAME)
    };
    draw(|commands| commands.run(|_: Res<Score>| {})).unwrap();
    assert!(draw(|commands| commands.run(|mut score: ResMut<Score>| score.0 = 1)).is_err());
    assert!(draw(|commands| commands.init_resource::<Score>()).is_err());
    assert_eq!(score(&world), 0);
}

#[test]
fn init_resource_keeps_what_is_there_and_can_be_staged_or_undone() {
    let mut world = World::new();
    world.transaction().init_resource::<Score>();
    assert!(!world.has_resource::<Score>());
    world.commands().init_resource::<Score>();
    world.flush().unwrap();
    world.resource_mut::<Score>().unwrap().0 += 3;
    world.init_resource::<Score>();
    assert_eq!(score(&world), 3);
}
