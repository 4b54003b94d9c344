//! The shorter ways that batches, sparse changes, lookups and change filters take give the same
//! results as the general ones.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(tracked)]
struct Heat(u32);

#[derive(Component, Clone, Copy)]
#[component(tracked, soa)]
struct Spin {
    x: u32,
    y: u8,
}

/// So wide that a chunk has fewer rows than a group of ticks.
#[derive(Component)]
struct Wide([u8; 5000]);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(sparse)]
struct Burning(u32);

#[derive(Component)]
#[component(sparse, requires(Heat))]
struct Smoking;

#[derive(Component)]
#[component(sparse)]
struct Held(Arc<()>);

#[derive(Component)]
struct Docked;

fn changed_since(world: &World, tick: Tick) -> BTreeSet<Entity> {
    let changed = world.query::<Entity>().filter::<Changed<Heat>>().since(tick);
    let found: Vec<Entity> = changed.iter().collect();
    assert_eq!(changed.count(), found.len());
    let distinct = BTreeSet::from_iter(found.iter().copied());
    assert_eq!(distinct.len(), found.len());
    distinct
}

/// Each entity at a position that `keep` passes.
fn picked(ids: &[Entity], keep: impl Fn(usize) -> bool) -> BTreeSet<Entity> {
    ids.iter().enumerate().filter(|(at, _)| keep(*at)).map(|(_, id)| *id).collect()
}

#[test]
fn changes_of_any_density_are_found_exactly() {
    let patterns: [fn(usize) -> bool; 6] = [
        |_| false,
        |_| true,
        |at| at % 97 == 3,
        |at| at % 8 == 7,
        |at| (500..1100).contains(&at) || at >= 5001,
        |at| at / 70 % 3 == 0 && at > 2048,
    ];
    let (mut narrow, mut wide) = (World::new(), World::new());
    let narrow_ids: Vec<_> = narrow.spawn_batch((0..5003).map(Heat)).collect();
    let wide_ids: Vec<_> =
        wide.spawn_batch((0..1203).map(|n| (Heat(n), Wide([1; 5000])))).collect();
    assert_eq!(wide.get::<Wide>(wide_ids[1202]).unwrap().0[4999], 1);
    for (world, ids) in [(&mut narrow, narrow_ids), (&mut wide, wide_ids)] {
        for pattern in patterns {
            let (tick, written) = (world.tick(), picked(&ids, pattern));
            written.iter().for_each(|id| world.get_mut::<Heat>(id).unwrap().0 += 1);
            assert_eq!(changed_since(world, tick), written);

            let tick = world.tick();
            world.query_mut::<(Entity, Mut<Heat>)>().for_each(|(id, mut heat)| {
                if written.contains(&id) {
                    heat.0 += 1;
                }
            });
            assert_eq!(changed_since(world, tick), written);

            let seen = Mutex::new(BTreeSet::new());
            let query = world.query_mut::<(Entity, &mut Heat)>().filter::<Changed<Heat>>();
            query.since(tick).par_for_each(|(id, _)| assert!(seen.lock().unwrap().insert(id)));
            assert_eq!(seen.into_inner().unwrap(), written);
        }
    }
}

#[test]
fn scattered_changes_follow_rows_that_move() {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..6000).map(Heat)).collect();
    let (tick, mut written) = (world.tick(), picked(&ids, |at| at % 101 == 0));
    written.iter().for_each(|id| world.insert(id, Heat(0)).unwrap());
    for (at, id) in ids.iter().enumerate() {
        match at % 7 {
            0 | 1 => world.insert(id, Docked).unwrap(),
            2 => {
                world.despawn(id).unwrap();
                written.remove(id);
            }
            _ => {}
        }
    }
    assert_eq!(changed_since(&world, tick), written);
    world.shrink_to_fit();
    assert_eq!(changed_since(&world, tick), written);
}

#[test]
fn change_filters_combine_over_large_tables() {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..3000).map(|x| (Heat(x), Spin { x, y: 0 }))).collect();
    let tick = world.tick();
    ids.iter().step_by(50).for_each(|id| world.get_mut::<Heat>(id).unwrap().0 += 1);
    ids.iter().step_by(75).for_each(|id| world.get_mut::<Spin>(id).unwrap().y += 1);
    let all = || world.query::<Entity>().since(tick);
    let both = all().filter::<(Changed<Heat>, Changed<Spin>)>();
    assert_eq!(BTreeSet::from_iter(both), picked(&ids, |at| at % 150 == 0));
    let either = all().filter::<Or<(Changed<Heat>, Changed<Spin>)>>();
    assert_eq!(BTreeSet::from_iter(either), picked(&ids, |at| at % 50 == 0 || at % 75 == 0));
    assert_eq!(all().filter::<Added<Heat>>().count(), 0);
}

#[test]
fn a_batch_gets_the_ids_and_rows_of_single_spawns() {
    let make = |x| (Heat(x), Docked, Spin { x, y: 7 });
    let (mut batched, mut single) = (World::new(), World::new());
    for world in [&mut batched, &mut single] {
        let old: Vec<_> = (0..300).map(|n| world.spawn(Heat(n))).collect();
        old.iter().step_by(3).chain(&old[1..3]).for_each(|id| world.despawn(id).unwrap());
        world.spawn_at(Entity::from_bits(1 << 32 | 450).unwrap(), Heat(0)).unwrap();
    }
    let tick = batched.tick();
    // The filter hides the length, so the table grows on the way.
    let spawned = batched.spawn_batch((0..2000).filter(|_| true).map(make));
    let expected: Vec<_> = (0..2000).map(|n| single.spawn(make(n))).collect();
    assert_eq!(spawned.len(), 2000);
    assert_eq!(spawned.collect::<Vec<_>>(), expected);
    assert_eq!(batched.len(), single.len());
    assert!(batched.query::<Entity>().iter().eq(single.query::<Entity>()));
    assert!(expected.iter().zip(0..).all(|(id, x)| batched.get::<Spin>(id).unwrap().x == x));
    assert_eq!(changed_since(&batched, tick), BTreeSet::from_iter(expected));
}

#[test]
fn a_batch_that_panics_keeps_what_it_yielded() {
    let mut world = World::new();
    let heats = (0..100).map(|n| if n == 40 { panic!("no more") } else { Heat(n) });
    assert!(catch_unwind(AssertUnwindSafe(|| world.spawn_batch(heats))).is_err());
    assert_eq!(world.len(), 40);
    for ((id, heat), n) in world.query::<(Entity, &Heat)>().iter().zip(0..) {
        assert_eq!((heat, world.get::<Heat>(id).unwrap()), (&Heat(n), &Heat(n)));
    }
}

#[test]
fn sparse_values_stay_with_their_entities_and_drop_once() {
    let (mut world, token) = (World::new(), Arc::new(()));
    let ids: Vec<_> = world.spawn_batch((0..50).map(|_| Docked)).collect();
    for round in 0..2 {
        for (id, n) in ids.iter().zip(0..) {
            world.insert(id, Burning(n + round)).unwrap();
            world.insert(id, Held(token.clone())).unwrap();
            world.insert(id, Smoking).unwrap();
        }
    }
    assert_eq!(Arc::strong_count(&world.get::<Held>(ids[0]).unwrap().0), 51);
    assert_eq!(world.query::<&Heat>().count(), 50);
    for id in ids.iter().step_by(2).chain(&ids[..1]) {
        world.remove::<Burning>(id).unwrap();
        world.remove::<Held>(id).unwrap();
    }
    assert_eq!(Arc::strong_count(&token), 26);
    for (id, n) in ids.iter().zip(0..) {
        assert_eq!(world.get::<Burning>(id).ok(), (n % 2 == 1).then_some(&Burning(n + 1)));
    }
}

#[test]
fn observers_see_batches_and_sparse_changes() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let mut world = World::new();
    let early: Vec<_> = world.spawn_batch((0..3).map(Heat)).collect();
    early.iter().for_each(|id| world.insert(id, Burning(0)).unwrap());
    world.on_add::<Heat>(|_, _, _| _ = CALLS.fetch_add(1, Relaxed));
    world.on_add::<Burning>(|_, _, _| _ = CALLS.fetch_add(100, Relaxed));
    world.on_remove::<Burning>(|_, _, _| _ = CALLS.fetch_add(10_000, Relaxed));
    for id in world.spawn_batch((0..5).map(Heat)) {
        world.insert(id, Burning(1)).unwrap();
        world.remove::<Burning>(id).unwrap();
    }
    assert_eq!(CALLS.load(Relaxed), 50_505);
}

#[test]
fn a_lookup_finds_what_a_loop_does() {
    let mut world = World::new();
    let ids = [
        world.spawn(Heat(1)),
        world.spawn((Heat(2), Spin { x: 0, y: 0 })),
        world.spawn((Heat(3), Docked)),
        world.spawn((Heat(4), Disabled)),
        world.spawn((Heat(5), Burning(0))),
        world.spawn(Docked),
        Entity::DANGLING,
    ];
    let query = world.query::<&Heat>().without::<Docked>().without::<Burning>();
    for id in ids {
        assert_eq!(query.contains(id), ids[..2].contains(&id));
    }
    assert!(matches!(query.get(ids[5]), Err(Error::MissingComponent { .. })));
    assert!(matches!(query.get(ids[3]), Err(Error::FilteredOut { .. })));
    assert_eq!(world.query::<&Heat>().with::<Disabled>().get(ids[3]).unwrap(), &Heat(4));
    assert!(!world.query::<Option<&Heat>>().contains(ids[3]));

    let tick = world.tick();
    world.query_mut::<&mut Heat>().get_mut(ids[1]).unwrap().0 = 9;
    assert_eq!(world.get::<Heat>(ids[1]).unwrap(), &Heat(9));
    assert_eq!(changed_since(&world, tick), BTreeSet::from([ids[1]]));
}
