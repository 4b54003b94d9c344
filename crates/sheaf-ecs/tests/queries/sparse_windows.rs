//! Loops over a sparse component find its members in large tables, however the rows are mixed.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Visits(u32);

#[derive(Component)]
#[component(sparse)]
struct Mark(Entity);

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn every_loop_agrees_with_asking_each_entity(
        marked in prop::collection::vec((0..700_usize, prop_oneof![1..4_usize, 1..200_usize]), 0..30),
        despawned in prop::collection::vec(0..700_usize, 0..60),
        is_transient: bool,
        has_far_id: bool,
    ) {
        let mut world = World::new();
        let bundles = (0..700).map(|_| (Visits(0), is_transient.then_some(Transient)));
        let mut all: Vec<_> = world.spawn_batch(bundles).collect();
        if has_far_id {
            all[0] = Entity::from_bits(1 << 32 | 1 << 30)?;
            world.spawn_at(all[0], Visits(0))?;
        }
        for entity in marked.iter().flat_map(|(start, len)| all.iter().skip(*start).take(*len)) {
            world.insert(entity, Mark(*entity))?;
        }
        despawned.iter().for_each(|position| _ = world.despawn(all[*position]));
        let rows = world.query::<Entity>().into_iter();
        let (with, without): (Vec<_>, Vec<_>) = rows.partition(|entity| world.has::<Mark>(entity));

        let mut folded = Vec::new();
        world.query_mut::<(&mut Visits, &Mark)>().for_each(|(visits, mark)| {
            visits.0 += 1;
            folded.push(mark.0);
        });
        prop_assert_eq!(&folded, &with);
        let mut sliced = Vec::new();
        world.query::<Entity>().without::<Mark>().for_each_chunk(|run| sliced.extend_from_slice(run));
        prop_assert_eq!(&sliced, &without);

        // A few steps leave part of a window for the fold, and for the count.
        let marks = world.query::<&Mark>();
        let mut rest = marks.iter();
        let mut stepped: Vec<_> = (0..5).map_while(|_| rest.next()).map(|mark| mark.0).collect();
        prop_assert_eq!(rest.clone().count(), with.len() - stepped.len());
        rest.for_each(|mark| stepped.push(mark.0));
        prop_assert_eq!(&stepped, &with);
        for (visits, is_marked) in world.query::<(&Visits, sheaf_ecs::query::Has<Mark>)>() {
            prop_assert_eq!(visits.0, u32::from(is_marked));
        }
    }
}
