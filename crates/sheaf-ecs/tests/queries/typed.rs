//! Every term, filter and loop over every storage kind.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

use crate::fixtures::*;

/// Enough rows for several chunks in a table.
const COUNT: u32 = 15_000;

macro_rules! for_each_storage_kind {
    ($($kind:ident $options:tt),*) => {$(mod $kind {
        use super::*;

        #[derive(Component, Clone, Copy, Debug, PartialEq)]
        #[component $options]
        struct Fuel(u32, u8);

        /// Entity `n` has `Hull(n)`; `Fuel` unless 3 divides `n`; `Hostile` if 2 does; and
        /// `Burning` if 100 does.
        fn fleet() -> (World, Vec<Entity>) {
            let mut world = World::new();
            let ship = |n| {
                let fuel = (n % 3 != 0).then_some(Fuel(n, 7));
                (Hull(n), fuel, (n % 2 == 0).then_some(Hostile), (n % 100 == 0).then_some(Burning(n)))
            };
            let ids = world.spawn_batch((0..COUNT).map(ship)).collect();
            (world, ids)
        }

        #[test]
        fn reading_terms_yield_each_entitys_own_values() {
            let (world, ids) = fleet();
            let all = world.query::<(Entity, &Hull, Option<&Fuel>, Has<Fuel>)>();
            for (entity, &Hull(n), fuel, has_fuel) in &all {
                assert_eq!((entity, has_fuel), (ids[n as usize], n % 3 != 0));
                assert_eq!(fuel.map(|fuel| *fuel), has_fuel.then_some(Fuel(n, 7)));
            }
            assert_eq!((all.count(), all.iter().count()), (ids.len(), ids.len()));
            let fuelled = world.query::<&Fuel>();
            assert_eq!(sorted(fuelled.iter().map(|fuel| fuel.0)), numbers(|n| n % 3 != 0));
        }

        #[test]
        fn filters_pass_exactly_the_entities_that_they_describe() {
            let (world, _) = fleet();
            assert_passes::<With<Fuel>>(&world, |n| n % 3 != 0);
            assert_passes::<Without<Fuel>>(&world, |n| n % 3 == 0);
            assert_passes::<(With<Fuel>, With<Burning>)>(&world, |n| n % 3 != 0 && n % 100 == 0);
            assert_passes::<Without<(Fuel, Hostile)>>(&world, |n| n % 3 == 0 || n % 2 != 0);
            assert_passes::<Or<(Without<Fuel>, (With<Hostile>, Without<Burning>))>>(&world, |n| {
                n % 3 == 0 || (n % 2 == 0 && n % 100 != 0)
            });
        }

        #[test]
        fn every_loop_writes_each_match_once() {
            let (mut world, ids) = fleet();
            let mut query = world.query_mut::<&mut Fuel>().without::<Burning>();
            query.for_each(|fuel| fuel.1 += 1);
            query.par_for_each(|fuel| fuel.1 += 2);
            #[allow(unused_mut, reason = "only the guard of an `soa` component needs it")]
            {
                for mut fuel in &mut query {
                    fuel.1 += 4;
                }
                let mut rest = query.iter_mut();
                rest.next().unwrap().1 += 8;
                rest.for_each(|mut fuel| fuel.1 += 8);
            }
            let mut optional = world.query_mut::<Option<Mut<Fuel>>>();
            optional.par_for_each(|fuel| fuel.into_iter().for_each(|mut fuel| fuel.1 += 16));
            for n in numbers(|n| n % 3 != 0) {
                let expected = Fuel(n, if n % 100 == 0 { 23 } else { 38 });
                assert_eq!(*world.get::<Fuel>(ids[n as usize]).unwrap(), expected);
            }
        }

        #[test]
        fn lookups_reach_matches_and_say_why_others_fail() {
            let (mut world, ids) = fleet();
            let mut query = world.query_mut::<&mut Fuel>().without::<Hostile>();
            query.get_mut(ids[1]).unwrap().0 = 99;
            #[allow(unused_mut, reason = "only the guard of an `soa` component needs it")]
            {
                let [mut a, mut b] = query.get_many_mut([ids[1], ids[5]]).unwrap();
                std::mem::swap(&mut a.0, &mut b.0);
            }
            assert_eq!([1, 5].map(|n| query.get(ids[n]).unwrap().0), [5, 99]);
            assert_eq!(error_of(query.get(ids[3])), "entity 3v1 has no `Fuel`");
            assert!(matches!(query.get(ids[2]), Err(Error::FilteredOut { .. })));
            assert!(error_of(query.get_many_mut([ids[1], ids[5], ids[1]])).contains("1v1 is listed twice"));
            assert!(error_of(world.get_many_mut::<Fuel, 2>([ids[2]; 2])).contains("2v1 is listed twice"));
        }

        #[test]
        fn pairs_cover_each_two_entities_once_across_tables() {
            let mut world = World::new();
            world.spawn_batch((0..6).map(|n| (Fuel(n, 0), (n % 2 == 0).then_some(Hostile))));
            world.spawn(Hostile);
            let mut written = Vec::new();
            let mut query = world.query_mut::<&mut Fuel>();
            query.for_each_pair(|a, b| {
                written.push((a.0, b.0));
                (a.1, b.1) = (a.1 + 1, b.1 + 1);
            });
            assert!(query.iter().all(|fuel| fuel.1 == 5));
            assert!(query.pairs().map(|(a, b)| (a.0, b.0)).eq(written.clone()));
            let expected = (0..6).flat_map(|a| (a + 1..6).map(move |b| (a, b)));
            assert_eq!(sorted(written.iter().map(|&(a, b)| (a.min(b), a.max(b)))), sorted(expected));
        }

        #[test]
        fn a_component_that_is_written_cannot_be_listed_again() {
            let mut world = World::new();
            let ship = world.spawn(Fuel(1, 1));
            let refusals = [
                panic_of(|| drop(world.query_mut::<(&mut Fuel, &Fuel)>())),
                panic_of(|| drop(world.query_mut::<(Option<&Fuel>, (Entity, Mut<Fuel>))>())),
                panic_of(|| drop(world.query_mut::<(&mut (Hull, Fuel), &(Fuel, Name))>())),
                error_of(world.get_mut::<(Fuel, Option<Fuel>)>(ship)),
            ];
            assert!(refusals.iter().all(|text| text.contains("`Fuel` is listed twice")), "{refusals:?}");
            assert_eq!(world.query_mut::<(&mut Fuel, Has<Fuel>)>().with::<Fuel>().count(), 1);
            assert_eq!(world.query_mut::<(&Fuel, &Fuel)>().count(), 1);
        }
    })*};
}

for_each_storage_kind!(table(), soa(soa), sparse(sparse));

fn numbers(keep: fn(u32) -> bool) -> Vec<u32> {
    (0..COUNT).filter(|n| keep(*n)).collect()
}

#[track_caller]
fn assert_passes<F: sheaf_ecs::Filter>(world: &World, expected: fn(u32) -> bool) {
    let query = world.query::<&Hull>().filter::<F>();
    assert_eq!(sorted(query.iter().map(|hull| hull.0)), numbers(expected));
    for (entity, hull) in world.query::<(Entity, &Hull)>() {
        assert_eq!(query.contains(entity), expected(hull.0));
    }
}

#[test]
fn two_instances_of_a_generic_component_do_not_alias() {
    #[derive(Component)]
    struct Tank<T>(T);

    let mut world = World::new();
    let ship = world.spawn((Tank(1_u8), Tank(2_u32)));
    world.query_mut::<(&mut Tank<u32>, &Tank<u8>)>().for_each(|(a, b)| a.0 += u32::from(b.0));
    assert_eq!(world.get_mut::<(Tank<u8>, Tank<u32>)>(ship).unwrap().1.0, 3);
}

#[test]
fn chunks_are_slices_of_the_matching_rows_only() {
    let mut world = World::new();
    let ship = |n| {
        let burning = (n % 150 < 70).then_some(Burning(n));
        (Hull(n), at(0.0), burning, (n % 2 == 0).then(Name::default))
    };
    let ids: Vec<_> = world.spawn_batch((0..COUNT).map(ship)).collect();
    let query = world.query_mut::<(Entity, &mut Position, &Hull, Option<&Name>, Has<Name>)>();
    let mut query = query.without::<Burning>();
    query.for_each_chunk(|(entities, positions, hulls, names, has_names)| {
        assert_eq!(names.map(<[Name]>::len), has_names.then_some(hulls.len()));
        assert!(hulls.iter().map(|hull| &ids[hull.0 as usize]).eq(entities));
        positions.x.iter_mut().zip(hulls).for_each(|(x, hull)| *x += hull.0 as f32);
    });
    query.par_for_each_chunk(|(_, positions, ..)| positions.y.iter_mut().for_each(|y| *y += 1.0));
    for (position, &Hull(n)) in world.query::<(&Position, &Hull)>() {
        assert_eq!(
            *position,
            if n % 150 < 70 { at(0.0) } else { Position { x: n as f32, y: 1.0 } }
        );
    }
}

#[test]
fn a_loop_writes_more_columns_than_the_kernel_has_arguments() {
    #[derive(Split, Clone, Copy, Debug, PartialEq)]
    struct Row(u8, u16, u32, u64, u8);
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[component(soa)]
    struct Grid(Row, Row, Row, Row);

    let grid =
        |n| Grid(Row(1, 2, n, 4, 5), Row(6, 7, 8, 9, 0), Row(1, 2, 3, 4, 5), Row(6, 7, n, 9, 0));
    let mut world = World::new();
    world.spawn_batch((0..300).map(|n| (grid(n), (n % 7 == 0).then_some(Burning(n)))));
    let mut query = world.query_mut::<&mut Grid>().without::<Burning>();
    query.for_each(|value| *value = grid(value.0.2 + value.3.2));
    let expected = (0..300).map(|n| grid(if n % 7 == 0 { n } else { 2 * n }));
    assert!(world.query::<&Grid>().iter().map(|value| *value).eq(expected));
}

#[test]
fn a_shared_query_runs_every_loop() {
    let mut world = World::new();
    world.spawn_batch((0..COUNT).map(Hull));
    let query = world.query::<&Hull>();
    let total = AtomicU32::new(0);
    let add = |hull: &Hull| _ = total.fetch_add(hull.0, Relaxed);
    query.for_each(add);
    query.par_for_each(add);
    query.for_each_chunk(|hulls| hulls.iter().for_each(add));
    query.par_for_each_chunk(|hulls| hulls.iter().for_each(add));
    assert_eq!(total.into_inner(), 4 * (0..COUNT).sum::<u32>());
}

#[test]
fn single_needs_exactly_one_match() {
    let mut world = World::new();
    assert!(matches!(world.query::<&Hull>().single(), Err(Error::NotSingle { count: 0, .. })));
    world.spawn(Hull(1));
    world.query_mut::<&mut Hull>().single_mut().unwrap().0 = 5;
    assert_eq!(world.query::<&Hull>().single().unwrap(), &Hull(5));
    world.spawn((Hull(2), Hostile));
    assert!(matches!(world.query::<&Hull>().single(), Err(Error::NotSingle { count: 2, .. })));
}

#[test]
fn a_query_takes_in_types_and_tables_that_came_after_its_first_use() {
    let mut world = World::new();
    let count = |world: &World| world.query::<(&Hull, &Burning)>().without::<Name>().count();
    assert_eq!(count(&world), 0);
    world.spawn((Hull(1), Burning(1)));
    assert_eq!(count(&world), 1);
    world.spawn((Hull(1), Burning(1), Hostile));
    world.spawn((Hull(1), Burning(1), Name::default()));
    assert_eq!(count(&world), 2);
}

#[test]
fn disabled_entities_are_skipped_unless_the_query_mentions_the_tag() {
    let mut world = World::new();
    world.spawn_batch((0..100).map(Hull));
    let hidden = world.spawn((Hull(0), Burning(0), Disabled));
    assert_eq!((world.query::<&Hull>().count(), world.query::<&Burning>().count()), (100, 0));
    assert!(!world.query::<&Hull>().contains(hidden) && world.get::<Hull>(hidden).is_ok());
    assert!(world.get_many_mut::<Hull, 1>([hidden]).is_ok());
    assert_eq!(world.query::<(&Hull, Has<Disabled>)>().count(), 101);
    assert_eq!(world.query::<Entity>().with::<Disabled>().single().unwrap(), hidden);
}

#[test]
fn each_of_many_query_types_follows_the_tables_that_are_made() {
    #[derive(Component)]
    struct Kind<const N: usize>;

    let mut world = World::new();
    macro_rules! check {
        ($($n:literal)*) => {
            $(
                assert_eq!(world.query::<&Kind<$n>>().count(), 0);
                world.spawn(Kind::<$n>);
            )*
            $(assert_eq!(world.query::<&Kind<$n>>().count(), 1);)*
            world.spawn(($(Kind::<$n>,)*));
            $(assert_eq!(world.query::<&Kind<$n>>().count(), 2);)*
        };
    }
    check!(0 1 2 3 4 5 6 7 8 9 10 11);
}
