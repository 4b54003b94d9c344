//! Adding value indexes and looking entities up in them.

use std::ops::Bound::{Excluded, Unbounded};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::*;

#[test]
fn lookups_are_sorted_by_key_and_then_by_handle() {
    let mut world = World::new();
    let [a, b, c, d] = [2, 1, 2, 4].map(|team| world.spawn(Team(team)));
    world.insert(a, Disabled).unwrap();
    world.add_value_index(|team: &Team| team.0).unwrap();
    let teams = world.value_index::<Team, u32>().unwrap();
    assert_eq!((list(teams.get(2)), list(teams.get(3))), (vec![a, c], vec![]));
    assert_eq!([0, 2, 3, 5].map(|team| teams.first(team)), [None, Some(a), None, None]);
    assert_eq!(list(teams.range(..)), [b, a, c, d]);
    assert_eq!(list(teams.range(1..2)), [b]);
    assert_eq!(list(teams.range(2..=4).rev()), [d, c, a]);
    assert_eq!(list(teams.range((Excluded(2), Unbounded))), [d]);
    for (start, end) in [(2, 2), (4, 1)] {
        assert_eq!(teams.range(start..end).count(), 0);
        assert_eq!(teams.range((Excluded(start), Excluded(end))).count(), 0);
    }
}

#[test]
fn indexes_are_told_apart_by_component_and_key_type() {
    let mut world = World::new();
    let missing = world.value_index::<Team, String>().unwrap_err().to_string();
    assert_eq!(
        missing,
        "the world has no index of `Team` by `String`\nhelp: add it with `add_value_index`"
    );
    world.add_value_index(|team: &Team| format!("#{}", team.0)).unwrap();
    world.add_value_index(|team: &Team| team.0 > 5).unwrap();
    assert!(world.value_index::<Team, bool>().unwrap().is_empty());
    let twice = world.add_value_index(|team: &Team| team.0 < 5).unwrap_err().to_string();
    assert!(twice.starts_with("the world already has an index of `Team` by `bool`"));
    let entity = world.spawn(Team(7));
    assert_eq!(world.value_index::<Team, String>().unwrap().first("#7".into()), Some(entity));
    assert_eq!(world.value_index::<Team, bool>().unwrap().first(true), Some(entity));
    assert!(world.remove_value_index::<Team, bool>() && !world.remove_value_index::<Team, bool>());
    assert!(world.value_index::<Team, bool>().is_err());
}

#[test]
fn a_tag_can_be_indexed() {
    let mut world = World::new();
    world.add_value_index(|_: &Disabled| ()).unwrap();
    let entity = world.spawn(Disabled);
    assert_eq!(list(world.value_index::<Disabled, ()>().unwrap().get(())), [entity]);
}

#[test]
fn an_index_recovers_from_a_panicking_key_function() {
    let mut world = World::new();
    let [a, b] = [1, 2].map(|team| world.spawn(Team(team)));
    world.add_value_index(|team: &Team| 12 / team.0).unwrap();
    assert_eq!(world.value_index::<Team, u32>().unwrap().len(), 2);
    world.insert(a, Team(3)).unwrap();
    world.insert(b, Team(0)).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| drop(world.value_index::<Team, u32>()))).is_err());
    world.insert(b, Team(4)).unwrap();
    assert!(world.value_index::<Team, u32>().unwrap().iter().eq([(&3, b), (&4, a)]));
}

#[test]
fn views_can_overlap_cross_threads_and_leak() {
    let mut world = World::new();
    let all = list(world.spawn_batch((0..100).map(Team)));
    world.add_value_index(|team: &Team| team.0).unwrap();
    let find = |world: &World, team| world.value_index::<Team, u32>().unwrap().first(team);
    let held = world.value_index::<Team, u32>().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(find(&world, 5), held.first(5)));
        }
    });
    std::mem::forget(held);
    world.insert(all[5], Team(500)).unwrap();
    assert_eq!((find(&world, 5), find(&world, 500)), (None, Some(all[5])));
}
