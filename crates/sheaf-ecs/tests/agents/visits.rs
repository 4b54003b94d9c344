//! Visiting entities in the order of their ids, or in a random one, whatever their tables.

use std::collections::HashMap;

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;
use sheaf_ecs::query::shuffle_ids;
use sheaf_ecs::rand::Rng;

#[derive(Component)]
struct Wealth(u32);
#[derive(Component)]
struct Unused;

/// Some of its indexes were used before.
fn traders(count: u32) -> Result<World> {
    let mut world = World::new();
    let first: Vec<_> = world.spawn_batch((0..count).map(Wealth)).collect();
    first.iter().step_by(3).try_for_each(|trader| world.despawn(trader))?;
    world.spawn_batch((0..count / 4).map(Wealth));
    world.insert_resource(Random::new(5));
    Ok(world)
}

/// Each gives half of what it has to the next, so any other order would end otherwise.
fn pass_on(traders: &mut Query<&mut Wealth>, order: &[Entity]) -> Result<()> {
    for pair in order.windows(2) {
        let [giver, taker] = traders.get_many_mut([pair[0], pair[1]])?;
        taker.0 += giver.0 / 2;
        giver.0 -= giver.0 / 2;
    }
    Ok(())
}

fn trade(mut traders: Query<&mut Wealth>, mut random: ResMut<Random>) -> Result<()> {
    let orders = [traders.ids(), traders.shuffled_ids(&mut random)];
    orders.iter().try_for_each(|order| pass_on(&mut traders, order))
}

#[test]
fn an_unused_tag_and_sorted_rows_change_no_outcome() -> Result<()> {
    let outcome = |disturbs: bool| -> Result<Vec<_>> {
        let mut world = traders(300)?;
        let ids = world.query::<&Wealth>().ids();
        assert!(ids.is_sorted() && ids.len() == world.len());
        for round in 0..5 {
            if disturbs {
                world.insert(ids[round * 7], Unused)?;
                world.sort_rows_by_key(|wealth: &Wealth| wealth.0);
            }
            world.run(trade)?;
        }
        Ok(world.query::<&Wealth>().iter_many(ids).map(|wealth| wealth.0).collect())
    };
    assert_eq!(outcome(true)?, outcome(false)?);
    Ok(())
}

#[test]
fn a_shuffle_is_that_of_the_manual_for_any_ids() -> Result<()> {
    let mut dice = RandomStream::new(1);
    // The indexes repeat, lie close together, or lie far apart.
    for (count, range) in [(0, 1), (1, 1), (50, 20), (30, 900), (60, 1800), (50, u32::MAX)] {
        for _ in 0..20 {
            let id = |_| dice.random_range(1..4_u64) << 32 | u64::from(dice.random_range(0..range));
            let mut ids = (0..count).map(id).map(Entity::from_bits).collect::<Result<Vec<_>>>()?;
            let mut expected = ids.clone();
            shuffle_ids(&mut ids, &mut dice.clone());
            expected.sort_by_key(|id| (id.index(), id.generation()));
            for last in 1..expected.len() {
                let other = (u128::from(dice.next_u64()) * (last as u128 + 1)) >> 64;
                expected.swap(last, other as usize);
            }
            assert_eq!(ids, expected);
        }
    }
    Ok(())
}

#[test]
fn a_test_of_values_shuffles_as_a_filter_does() -> Result<()> {
    let mut world = traders(300)?;
    for trader in world.query::<&Wealth>().ids() {
        if world.get::<Wealth>(trader)?.0 > 50 {
            world.insert(trader, Unused)?;
        }
    }
    let traders = world.query::<&Wealth>();
    let rich = traders.shuffled_where(&mut Random::new(1), |wealth| wealth.0 > 50);
    assert!(rich.eq(traders.with::<Unused>().shuffled(&mut Random::new(1))));
    Ok(())
}

#[test]
fn a_visit_that_loads_ahead_has_the_order_of_the_list() -> Result<()> {
    let mut world = traders(20_000)?;
    let mut traders = world.query_mut::<&mut Wealth>();
    let mut listed = traders.shuffled_ids(&mut Random::new(1)).into_iter();
    for trader in traders.shuffled(&mut Random::new(1)) {
        traders.get_mut(trader)?.0 += 1;
        assert_eq!(Some(trader), listed.next());
    }
    assert_eq!(listed.next(), None);
    Ok(())
}

#[test]
fn every_order_is_as_likely() {
    let mut world = World::new();
    world.spawn_batch((0..4).map(Wealth));
    let mut random = Random::new(0);
    let mut counts = HashMap::new();
    for _ in 0..24_000 {
        *counts.entry(world.query::<&Wealth>().shuffled_ids(&mut random)).or_insert(0) += 1;
    }
    assert_eq!(counts.len(), 24);
    assert!(counts.values().all(|count| (880..1120).contains(count)), "{counts:?}");
}
