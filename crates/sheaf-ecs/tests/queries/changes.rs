//! `Added` and `Changed` are exact per row, in every storage kind.

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

/// Enough rows for several chunks.
const COUNT: u32 = 5000;

macro_rules! for_each_storage_kind {
    ($($kind:ident $options:tt),*) => {$(mod $kind {
        use super::*;

        #[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
        #[component $options]
        struct Heat(u32, u8);

        /// Entity `n` has index `n` and `Heat(n, 0)`.
        fn reactors() -> (World, Vec<Entity>, Tick) {
            let mut world = World::new();
            let ids = world.spawn_batch((0..COUNT).map(|n| Heat(n, 0))).collect();
            let tick = world.tick();
            (world, ids, tick)
        }

        fn changed(world: &World, tick: Tick) -> Vec<u32> {
            passing::<Changed<Heat>>(world, tick)
        }

        #[test]
        fn adding_counts_as_added_and_overwriting_only_as_changed() {
            #[derive(Component)]
            #[component(requires(Heat))]
            struct Engine;

            let (mut world, ids, tick) = reactors();
            assert_eq!(changed(&world, tick), [0_u32; 0]);
            assert_eq!(world.query::<Entity>().filter::<Added<Heat>>().count(), ids.len());
            world.insert(ids[1], Heat(1, 1)).unwrap();
            world.insert_dynamic(ids[4000], DynamicBundle::new().add(Heat(0, 0))).unwrap();
            world.remove::<Heat>(ids[2]).unwrap();
            world.insert(ids[2], Heat(2, 0)).unwrap();
            world.insert(ids[3], Engine).unwrap();
            world.spawn(Engine);
            assert_eq!(passing::<Added<Heat>>(&world, tick), [2, COUNT]);
            assert_eq!(changed(&world, tick), [1, 2, 4000, COUNT]);
            assert_eq!(changed(&world, world.tick()), [0_u32; 0]);
        }

        #[test]
        fn a_mutable_borrow_marks_the_rows_that_it_visits_and_reading_marks_none() {
            let (mut world, ids, tick) = reactors();
            let mut query = world.query_mut::<&mut Heat>();
            assert_eq!((query.iter().last().unwrap().0, query.get(ids[9]).unwrap().0), (COUNT - 1, 9));
            query.iter_mut().next();
            query.get_mut(ids[2100]).unwrap();
            world.get_mut::<(Heat,)>(ids[4999]).unwrap();
            assert_eq!(changed(&world, tick), [0, 2100, 4999]);

            let tick = world.tick();
            [63, 64, 3000].iter().for_each(|n| world.insert(ids[*n], Burning(0)).unwrap());
            world.query_mut::<&mut Heat>().with::<Burning>().for_each(|_| {});
            assert_eq!(changed(&world, tick), [63, 64, 3000]);
        }

        #[test]
        fn mut_marks_only_the_rows_written_through_it() {
            let (mut world, ids, tick) = reactors();
            let mut query = world.query_mut::<Mut<Heat>>();
            query.par_for_each(|mut heat| if heat.0 % 2049 == 1 { heat.1 = 1 });
            for mut heat in &mut query {
                if heat.0 == 70 {
                    heat.1 = 1;
                }
            }
            assert!(!query.get_mut(ids[5]).unwrap().set_if_different(Heat(5, 0)));
            assert!(query.get_mut(ids[6]).unwrap().set_if_different(Heat(6, 1)));
            let written = world.query::<&Heat>().into_iter().filter(|heat| heat.1 == 1);
            assert_eq!(sorted(written.map(|heat| heat.0)), [1, 6, 70, 2050, 4099]);
            assert_eq!(changed(&world, tick), [1, 6, 70, 2050, 4099]);
        }

        #[test]
        fn a_change_follows_its_entity_to_another_row_or_table_and_a_move_is_no_change() {
            let (mut world, ids, tick) = reactors();
            [4998, 4999].iter().for_each(|n| world.get_mut::<Heat>(ids[*n]).unwrap().1 = 1);
            world.despawn(ids[0]).unwrap();
            world.insert(ids[4998], Hostile).unwrap();
            world.insert(ids[7], Hostile).unwrap();
            world.shrink_to_fit();
            assert_eq!(changed(&world, tick), [4998, 4999]);
            assert_eq!(passing::<Added<Heat>>(&world, tick), [0_u32; 0]);
        }

        #[test]
        fn every_pattern_of_changes_in_eight_rows_is_visited_once_and_in_order() {
            let (mut world, ids, tick) = reactors();
            // Each pattern is followed by eight unchanged rows.
            let written = Vec::from_iter((0..4096).filter(|n| (n / 16) >> (n % 16) & 1 == 1));
            written.iter().for_each(|n| world.get_mut::<Heat>(ids[*n as usize]).unwrap().1 = 1);
            assert_eq!(changed(&world, tick), written);

            let later = world.tick();
            let mut visited = Vec::new();
            let query = world.query_mut::<&mut Heat>().filter::<Changed<Heat>>();
            query.since(tick).for_each(|heat| {
                visited.push(heat.0);
                heat.1 += 1;
            });
            assert_eq!((&visited, &changed(&world, later)), (&written, &written));
            assert!(written.iter().all(|n| world.get::<Heat>(ids[*n as usize]).unwrap().1 == 2));
        }

        #[test]
        fn change_filters_combine_with_others_and_with_writing() {
            let (mut world, ids, tick) = reactors();
            (2000..2200).for_each(|n| world.get_mut::<Heat>(ids[n]).unwrap().1 = 1);
            [5, 2001].iter().for_each(|n| world.insert(ids[*n], Burning(0)).unwrap());
            assert_eq!(passing::<(Changed<Heat>, With<Burning>)>(&world, tick), [2001]);
            assert_eq!(passing::<Or<(Added<Heat>, With<Burning>)>>(&world, tick), [5, 2001]);

            let later = world.tick();
            let query = world.query_mut::<&mut Heat>().filter::<Changed<Heat>>();
            query.since(tick).for_each(|heat| heat.1 += 1);
            assert_eq!(changed(&world, later), Vec::from_iter(2000..2200));
        }
    })*};
}

for_each_storage_kind!(table(tracked), soa(soa, tracked), sparse(sparse, tracked));

/// The indexes of the entities that pass `F`, on which looping and looking up must agree.
#[track_caller]
fn passing<F: sheaf_ecs::Filter>(world: &World, tick: Tick) -> Vec<u32> {
    let query = world.query::<Entity>().filter::<F>().since(tick);
    assert!(world.query::<Entity>().into_iter().filter(|e| query.contains(e)).eq(&query));
    sorted(query.iter().map(Entity::index))
}

#[test]
fn a_mutable_slice_marks_its_rows() {
    #[derive(Component, Clone, Copy)]
    #[component(soa, tracked)]
    struct Charge(f32);

    let mut world = World::new();
    world.spawn_batch((0..200).map(|n| (Charge(0.0), (n % 100 > 1).then_some(Burning(n)))));
    let tick = world.tick();
    world.query_mut::<&mut Charge>().without::<Burning>().for_each_chunk(|_| {});
    assert_eq!(passing::<Changed<Charge>>(&world, tick), [0, 1, 100, 101]);
}

#[test]
fn a_tag_can_be_tracked() {
    #[derive(Component)]
    #[component(tracked)]
    struct Spotted;

    let mut world = World::new();
    let ships = [world.spawn(Hull(0)), world.spawn((Hull(1), Spotted))];
    let tick = world.tick();
    world.insert(ships[0], Spotted).unwrap();
    assert_eq!(passing::<Added<Spotted>>(&world, tick), [0]);
}

#[test]
fn ticks_are_too_wide_to_wrap() {
    let world = World::new();
    assert!(Tick::START < world.tick() && world.tick() < world.tick());
    assert_eq!(size_of::<Tick>(), 8);
}
