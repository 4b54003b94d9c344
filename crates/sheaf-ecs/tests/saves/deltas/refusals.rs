//! A delta that is refused changes nothing.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sheaf_ecs::delta::Replica;

use super::forge::{reseal, survive_delta};
use super::*;

impl Pair {
    #[track_caller]
    fn refuses(&mut self, delta: &[u8], parts: &[&str]) {
        let before = (bytes(&self.copy), self.replica.point());
        assert_fails(self.replica.apply(&mut self.copy, delta), parts);
        assert!((bytes(&self.copy), self.replica.point()) == before);
    }

    fn next(&mut self) -> Vec<u8> {
        self.feed.delta(&self.source).unwrap()
    }
}

#[test]
fn a_delta_out_of_order_or_of_another_feed_or_world_is_refused() {
    let (mut pair, mut other) = (Pair::of(fleet(8)), Pair::of(fleet(8)));
    pair.source.despawn(nth(0)).unwrap();
    let (second, third) = (pair.next(), pair.next());
    pair.refuses(&third, &["follows point 2", "at point 1"]);
    pair.refuses(&pair.feed.catch_up().unwrap(), &["follows point 0"]);
    pair.refuses(&other.next(), &["another feed"]);
    assert_fails(pair.replica.apply(&mut other.copy, &second), &["another world"]);
    assert_fails(Replica::new().apply(&mut World::new(), &second), &["catch_up"]);
    pair.replica.apply(&mut pair.copy, &second).unwrap();
    pair.refuses(&second, &["follows point 1", "at point 2"]);
    pair.replica.apply(&mut pair.copy, &third).unwrap();
    assert_same_data(&pair.source, &pair.copy);
}

/// Two runs of one WebAssembly program draw the same random numbers.
#[test]
fn a_restarted_feed_is_told_apart_even_if_it_draws_the_same_id() {
    const FEED_ID: std::ops::Range<usize> = 5..13;
    let mut pair = Pair::of(fleet(8));
    let mut restarted = Pair::of(fleet(8));
    let id = pair.feed.catch_up().unwrap()[FEED_ID].to_vec();
    let mut next_of_restarted = |plating| {
        restarted.source.insert(nth(0), Plating(plating)).unwrap();
        let mut delta = restarted.next();
        delta[FEED_ID].copy_from_slice(&id);
        reseal(&mut delta);
        delta
    };
    pair.source.insert(nth(1), Plating(1)).unwrap();
    pair.sync();
    let second = next_of_restarted(2);
    pair.refuses(&second, &["follows point 1"]);
    pair.refuses(&next_of_restarted(3), &["another feed"]);
    // The runs stay apart, however alike their latest deltas are.
    pair.source.insert(nth(0), Plating(3)).unwrap();
    pair.sync();
    pair.refuses(&next_of_restarted(4), &["another feed"]);
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    let mut pair = Pair::of(fleet(8));
    pair.source.spawn(Plating(1));
    let mut delta = pair.next();
    for at in 0..delta.len() {
        pair.refuses(&delta[..at], &["the delta is damaged"]);
        for bit in 0..8 {
            delta[at] ^= 1 << bit;
            let is_newer = at == 4 && delta[at] > 2;
            pair.refuses(&delta, &[if is_newer { "in format" } else { "the delta is damaged" }]);
            delta[at] ^= 1 << bit;
        }
    }
    let mut newer = delta.clone();
    newer[4] = 3;
    reseal(&mut newer);
    pair.refuses(&newer, &["format 3"]);
    pair.replica.apply(&mut pair.copy, &delta).unwrap();
}

#[test]
fn a_wrong_delta_with_a_right_checksum_is_refused_or_leaves_a_valid_world() {
    let (([first, second], _), mut dice) = (two_deltas(), Churn::new(1));
    let mut refused = 0;
    for at in (29..second.len() - 4).cycle().take(600) {
        let (mut copy, mut replica, mut delta) = (World::new(), Replica::new(), second.clone());
        replica.apply(&mut copy, &first).unwrap();
        let (before, end) = (bytes(&copy), [3, 8, 256][dice.below(3)]);
        delta[at] = dice.below(end) as u8;
        reseal(&mut delta);
        if replica.apply(&mut copy, &delta).is_err() {
            refused += 1;
            assert!(bytes(&copy) == before);
            replica.apply(&mut copy, &second).unwrap();
        }
        assert_same(&copy, &loaded(&bytes(&copy)));
    }
    assert!((100..600).contains(&refused), "{refused}");
}

#[test]
fn a_forged_first_delta_is_refused_or_leaves_a_world_that_works() {
    let (([first, _], _), mut dice) = (two_deltas(), Churn::new(2));
    let survives = |_: &usize| {
        let mut delta = first.clone();
        delta[29 + dice.below(first.len() - 33)] = dice.below(8) as u8;
        reseal(&mut delta);
        survive_delta(&[], &delta)
    };
    assert!((1..200).contains(&(0..200).filter(survives).count()));
}

#[test]
fn a_delta_that_clashes_with_the_replicas_own_changes_is_refused() {
    type Change = fn(&mut World) -> sheaf_ecs::Result<()>;
    let cases: [(Change, Change, &str); 5] = [
        (|copy| copy.spawn_at(nth(50), ()), |world| world.spawn_at(nth(50), ()), "index is in use"),
        (|copy| copy.despawn(nth(1)), |world| world.insert(nth(1), Pirate), "not alive"),
        (|copy| copy.set_key(nth(1), "a"), |world| world.set_key(nth(2), "a"), "the key \"a\""),
        (
            |copy| copy.relate(nth(0), ChildOf, nth(1)),
            |world| world.relate(nth(0), ChildOf, nth(3)),
            "`exclusive`",
        ),
        (
            |copy| copy.relate(nth(0), ChildOf, nth(5)),
            |world| world.relate(nth(4), ChildOf, nth(0)),
            "to itself",
        ),
    ];
    for (local, remote, problem) in cases {
        let mut pair = Pair::of(fleet(8));
        local(&mut pair.copy).unwrap();
        remote(&mut pair.source).unwrap();
        pair.source.get_mut::<Plating>(nth(0)).unwrap().0 = 1;
        let delta = pair.next();
        pair.refuses(&delta, &["does not fit", problem]);

        pair.copy.clear();
        Replica::new().apply(&mut pair.copy, &pair.feed.catch_up().unwrap()).unwrap();
        assert_same_data(&pair.source, &pair.copy);
    }
}

#[test]
fn an_unknown_type_is_named_and_can_be_defined_before_trying_again() {
    let heat = || Schema::record("ReplicatedHeat").field::<f32>("kelvin");
    let mut pair = Pair::of(fleet(8));
    let id = pair.source.define_component(heat()).unwrap();
    pair.source.add_ids(nth(0), &[id]).unwrap();
    pair.source.set_value(nth(0), id, "kelvin", 300.0f32).unwrap();
    let delta = pair.next();
    pair.refuses(&delta, &["the delta", "`ReplicatedHeat`"]);
    pair.copy.define_component(heat()).unwrap();
    pair.replica.apply(&mut pair.copy, &delta).unwrap();
    assert_same_data(&pair.source, &pair.copy);
}

#[test]
fn after_an_observer_panics_the_replica_takes_no_more() {
    let mut pair = Pair::of(fleet(8));
    pair.copy.on_add::<Pirate>(|_, _, _| panic!("observer"));
    pair.source.spawn_batch([Pirate; 2]);
    let delta = pair.next();
    catch_unwind(AssertUnwindSafe(|| pair.replica.apply(&mut pair.copy, &delta))).unwrap_err();
    pair.refuses(&delta, &["half applied"]);
}
