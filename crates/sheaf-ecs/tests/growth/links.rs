//! Many links: checking them for cycles, comparing them, and replicating their order.

use std::collections::HashSet;

use super::*;

#[derive(Relation, Clone)]
#[relation(acyclic)]
struct Needs;

#[derive(Relation, Data, Clone)]
struct Owes(u32);

/// The bytes that the searches ask for while a band of nodes is linked in random order.
fn cost_of_linking(nodes: usize) -> usize {
    let (mut world, mut ids) = numbered(nodes as u32 + 50);
    let mut dice = Dice(1);
    dice.shuffle(&mut ids);
    let mut links: Vec<_> = (0..4 * nodes).map(|n| (n / 4, n / 4 + 1 + dice.below(50))).collect();
    dice.shuffle(&mut links);
    bytes_allocated_by(|| {
        links.iter().for_each(|(from, to)| world.relate(ids[*from], Needs, ids[*to]).unwrap());
    })
}

#[test]
fn linking_ten_times_the_nodes_costs_at_most_thirty_times_as_much() {
    let [small, large] = [1000, 10_000].map(cost_of_linking);
    assert!(large <= 30 * small, "{small} {large}");
}

fn reaches(world: &World, from: Entity, goal: Entity) -> bool {
    let mut pending = vec![from];
    let mut seen = HashSet::from([from]);
    while let Some(entity) = pending.pop() {
        pending.extend(world.targets::<Needs>(entity).filter(|next| seen.insert(*next)));
    }
    seen.contains(&goal)
}

#[test]
fn exactly_the_links_that_close_a_cycle_are_refused() {
    let (mut world, mut ids) = numbered(120);
    let mut snapshot = (world.snapshot().unwrap(), ids.clone());
    let mut dice = Dice(2);
    let mut refused = 0;
    for _ in 0..12_000 {
        let [source, target] = [(); 2].map(|()| dice.below(ids.len()));
        match dice.below(1000) {
            0 => snapshot = (world.snapshot().unwrap(), ids.clone()),
            1 => {
                world.restore(&snapshot.0).unwrap();
                ids.clone_from(&snapshot.1);
            }
            2..100 => {
                world.despawn(ids[source]).unwrap();
                ids[source] = world.spawn(());
            }
            100..200 => world.unrelate_all::<Needs>(ids[source]).unwrap(),
            _ => {
                let closes = reaches(&world, ids[target], ids[source]);
                assert_eq!(world.relate(ids[source], Needs, ids[target]).is_err(), closes);
                refused += usize::from(closes);
            }
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn a_chain_that_grows_in_its_middle_stays_acyclic() {
    let (mut world, ids) = numbered(600);
    for pair in ids.windows(2).skip(1) {
        world.relate(ids[0], Needs, pair[1]).unwrap();
        world.relate(pair[1], Needs, pair[0]).unwrap();
        assert!(world.relate(ids[1], Needs, pair[1]).is_err());
    }
}

fn family(children: u32) -> (World, Entity, Vec<Entity>) {
    let (mut world, ids) = numbered(children);
    let parent = world.spawn(());
    ids.iter().for_each(|id| world.relate(id, ChildOf, parent).unwrap());
    (world, parent, ids)
}

#[test]
fn a_diff_describes_only_the_links_that_differ() {
    let (mut ours, parent, ids) = family(20_000);
    ours.relate(ids[7], Owes(1), parent).unwrap();
    let mut theirs = ours.snapshot().unwrap().fork();
    let peak = allocations::peak_bytes_of(|| assert!(ours.diff(&theirs).unwrap().is_empty()));
    assert!(peak < 60 * ids.len(), "{peak}");

    theirs.relate(ids[7], Owes(2), parent).unwrap();
    theirs.move_child(ids[19_999], 19_998).unwrap();
    let differences = ours.diff(&theirs).unwrap();
    let places: Vec<_> =
        differences.iter().map(|one| (one.entity().unwrap(), one.path())).collect();
    let position = "[0].position";
    assert_eq!(places[1..], [(ids[19_998], position), (ids[19_999], position)]);
    assert_eq!(places[0].0, ids[7]);
}

#[cfg(feature = "save")]
#[test]
fn a_replica_reorders_children_in_proportion_to_the_change() {
    use sheaf_ecs::delta::{Feed, Replica};

    let (mut server, parent, ids) = family(5000);
    let mut feed = Feed::new();
    let mut replica = Replica::new();
    let mut client = World::new();
    let mut follow = |server: &World| {
        let delta = feed.delta(server).unwrap();
        let bytes = bytes_allocated_by(|| replica.apply(&mut client, &delta).unwrap());
        assert!(client.children(parent).eq(server.children(parent)));
        bytes
    };
    follow(&server);
    let mut dice = Dice(3);
    for round in 0..60 {
        let moves = 1 + round % 5;
        // Every other round stays among the first few, so that the moves meet.
        let end = if round % 2 == 0 { ids.len() } else { 8 };
        for _ in 0..moves {
            let child = server.children(parent).nth(dice.below(end)).unwrap();
            server.move_child(child, dice.below(end)).unwrap();
        }
        let bytes = follow(&server);
        assert!(bytes < 40_000, "{bytes}");
    }
    server.sort_children_by_key(parent, |child, _| (child.index() + 2500) % 5000).unwrap();
    follow(&server);
    server.sort_children_by_key(parent, |child, _| child.index()).unwrap();
    follow(&server);
}

#[test]
fn shrinking_frees_what_joins_have_kept() {
    let (mut world, parent, ids) = family(20_000);
    world.insert(parent, Number(0)).unwrap();
    world.shrink_to_fit();
    let join = |world: &World| {
        let query = world.query::<(Target<ChildOf, &Number>, Ancestor<ChildOf, &Number>)>();
        let mut rows = 0;
        query.for_each(|_| rows += 1);
        assert_eq!(rows, ids.len());
    };
    let cached = bytes_kept_by(|| join(&world));
    assert!(cached > 100_000, "{cached}");
    world.shrink_to_fit();
    let cached_again = bytes_kept_by(|| join(&world));
    assert!(cached_again > cached * 9 / 10, "{cached} {cached_again}");
}
