//! Loops over a given list of entities, and sorted loops.

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

#[derive(Component)]
#[component(tracked)]
struct Rank(u32);
#[derive(Component, Clone, Copy)]
#[component(soa)]
struct Depth(f32);
#[derive(Component)]
struct Title(String);
#[derive(Component)]
#[component(sparse)]
struct Hidden;

/// Six entities in two tables, with the ranks 0, 1, 2, 0, 1, 2.
fn crew() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let spawn = |n: u32| {
        let title = (n % 2 == 1).then(|| Title((9 - n).to_string()));
        world.spawn((Rank(n % 3), Depth(-(n as f32)), title))
    };
    let crew = (0..6).map(spawn).collect();
    (world, crew)
}

#[test]
fn a_list_is_visited_in_its_order_without_those_that_do_not_match() {
    let (mut world, crew) = crew();
    world.despawn(crew[0]).unwrap();
    world.insert(crew[1], Hidden).unwrap();
    world.insert(crew[2], Disabled).unwrap();
    let list = [5, 0, 1, 3, 2, 5].map(|n| crew[n]);
    let mut query = world.query_mut::<(Entity, &mut Depth)>().without::<Hidden>();
    let read = Vec::from_iter(query.iter_many(&list).map(|(entity, _)| entity));
    assert_eq!(read, [crew[5], crew[3], crew[5]]);
    query.for_each_many(list, |(_, depth)| depth.0 -= 10.0);
    assert_eq!(Vec::from_iter(query.iter_many(list).map(|one| one.1.0)), [-25.0, -13.0, -25.0]);
}

#[test]
fn items_that_are_held_together_need_distinct_entities() {
    let (mut world, crew) = crew();
    let since = world.tick();
    let mut query = world.query_mut::<&mut Rank>().with::<Title>();
    let repeated = query.iter_many_mut([crew[3], crew[1], crew[3]]).map(drop);
    assert!(matches!(repeated, Err(Error::RepeatedEntity { entity, .. }) if entity == crew[3]));
    let mut held =
        Vec::from_iter(query.iter_many_mut([crew[5], crew[0], crew[0], crew[1]]).unwrap());
    let [first, second] = &mut held[..] else { panic!("two have a title") };
    std::mem::swap(*first, *second);
    assert_eq!(query.get(crew[1]).unwrap().0, 2);
    let changed = world.query::<Entity>().filter::<Changed<Rank>>().since(since);
    assert_eq!(Vec::from_iter(changed), [crew[1], crew[5]]);
}

#[test]
fn equal_keys_stay_in_query_order() {
    let mut world = World::new();
    for n in 0..500 {
        world.spawn((Rank(n * 7 % 5), (n % 3 == 0).then_some(Depth(0.0))));
    }
    let mut query = world.query_mut::<(Entity, &mut Rank)>();
    let ranked = |rank| query.iter().filter(move |one| one.1.0 == rank).map(|one| one.0);
    let expected = Vec::from_iter((0..5).flat_map(ranked));
    let mut calls = 0;
    let by_key = query.sorted_by_key(|(_, rank)| {
        calls += 1;
        rank.0
    });
    assert_eq!(Vec::from_iter(by_key.map(|one| one.0)), expected);
    assert_eq!(calls, 500);
    assert!(query.sorted_by(|a, b| a.1.0.cmp(&b.1.0)).map(|one| one.0).eq(expected.clone()));
    assert!(query.sorted_by_key_mut(|one| one.1.0).map(|one| one.0).eq(expected.clone()));
    assert!(query.sorted_by_mut(|a, b| a.1.0.cmp(&b.1.0)).map(|one| one.0).eq(expected));
}

#[test]
fn a_key_can_borrow_what_is_only_read() {
    let (mut world, crew) = crew();
    let mut query = world.query_mut::<(&Title, &mut Depth)>();
    for ((_, mut depth), place) in query.sorted_by_key_mut(|(title, _)| title.0.as_str()).zip(0..3)
    {
        depth.0 = place as f32;
    }
    let depths = world.query::<&Depth>();
    assert_eq!([5, 3, 1].map(|n| depths.get(crew[n]).unwrap().0), [0.0, 1.0, 2.0]);
    assert_eq!(depths.sorted_by(|a, b| a.0.total_cmp(&b.0)).next().unwrap().0, -4.0);
}

#[test]
fn sorting_changes_only_what_the_loop_reaches() {
    let (mut world, crew) = crew();
    let since = world.tick();
    let mut query = world.query_mut::<(&mut Rank, &Depth)>();
    query.sorted_by_mut(|a, b| a.1.0.total_cmp(&b.1.0)).next_back().unwrap().0.0 = 9;
    let changed = world.query::<Entity>().filter::<Changed<Rank>>().since(since);
    assert_eq!(Vec::from_iter(changed), [crew[0]]);
}
