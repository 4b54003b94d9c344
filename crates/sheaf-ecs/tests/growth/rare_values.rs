//! Sparse components and links that few entities of a large world have.

use std::collections::BTreeSet;

use super::*;

#[derive(Component, Data, Clone, Debug, PartialEq)]
#[component(sparse)]
struct Rare(u32);

#[derive(Relation, Clone)]
#[relation(exclusive)]
struct Tie;

#[test]
fn rare_values_and_their_snapshots_take_memory_in_proportion() {
    let (mut world, ids) = numbered(200_000);
    let holders: Vec<_> = ids.iter().rev().step_by(20_000).copied().collect();
    let _earlier = world.snapshot().unwrap();
    let live = bytes_kept_by(|| {
        holders.iter().for_each(|id| world.insert(id, Rare(1)).unwrap());
        holders.windows(2).for_each(|pair| world.relate(pair[0], Tie, pair[1]).unwrap());
    });
    let mut snapshots = Vec::new();
    let frozen = bytes_kept_by(|| snapshots.push(world.snapshot().unwrap()));
    assert!(live < 16_000 && frozen < 16_000, "{live} {frozen}");
    assert!(holders.iter().all(|id| *snapshots[0].get::<Rare>(id).unwrap() == Rare(1)));
    assert_eq!(snapshots[0].world().target::<Tie>(holders[0]), Some(holders[1]));
}

#[test]
fn a_set_stays_right_as_it_goes_from_rare_to_dense_and_back() {
    let (mut world, ids) = numbered(30_000);
    let mut members = BTreeSet::new();
    let mut past = Vec::new();
    let mut dice = Dice(1);
    // Some entities go to another table, where their indexes do not follow each other.
    ids[20_000..].iter().step_by(3).for_each(|id| world.remove::<Number>(id).unwrap());
    let check = |world: &World, members: &BTreeSet<Entity>| {
        let holders = world.query::<Entity>().filter::<With<Rare>>();
        assert_eq!(holders.iter().collect::<BTreeSet<_>>(), *members);
        let others = world.query::<Entity>().filter::<Without<Rare>>();
        assert_eq!(others.iter().filter(|id| !members.contains(id)).count(), others.count());
        assert_eq!(others.count() + members.len(), ids.len());
        assert!(ids.iter().all(|id| world.has::<Rare>(id) == members.contains(id)));
    };
    for wanted in [5, 60, 20, 90, 3000, 10, 0, 40] {
        while members.len() < wanted {
            let id = ids[dice.below(ids.len())];
            world.insert(id, Rare(0)).unwrap();
            members.insert(id);
        }
        while members.len() > wanted {
            world.remove::<Rare>(members.pop_last().unwrap()).unwrap();
        }
        check(&world, &members);
        past.push((world.snapshot().unwrap(), members.clone()));
        world.shrink_to_fit();
    }
    for (snapshot, members) in &past {
        world.restore(snapshot).unwrap();
        check(&world, members);
    }
}
