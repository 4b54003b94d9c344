//! Many links: checking them for cycles, comparing them, and replicating a change to their order.

use bench_harness::{Contender, Digest, Trial, Work};
use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;

use super::in_parts;

/// The links of each node of the acyclic graph.
const DEGREE: usize = 4;
/// How far ahead of a node its links may lead.
const REACH: usize = 50;

#[derive(Relation)]
#[relation(acyclic)]
struct Needs;

pub fn contenders() -> Vec<Contender> {
    vec![
        Contender::new(Work::AcyclicLinks, "sheaf", |n| in_parts(n, 1, graph, link)),
        Contender::new(Work::AcyclicLinks, "sheaf/tenths", |n| in_parts(n, 10, graph, link)),
        Contender::new(Work::DiffLinks, "sheaf", diff),
        Contender::new(Work::DiffLinks, "sheaf/save", save),
        Contender::new(Work::ReplicaReorder, "sheaf", reorder),
        Contender::new(Work::ReplicaReorder, "sheaf/small", |n| reorder(n.min(1000))),
    ]
}

type Graph = (World, Vec<(Entity, Entity)>);

/// Nodes, and links in random order. Each leads to a later node, so they make no cycle.
fn graph(nodes: usize) -> Graph {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..nodes + REACH).map(drop)).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut links = Vec::new();
    for node in 0..nodes {
        let steps = rng.choose_multiple(1..=REACH, DEGREE);
        links.extend(steps.into_iter().map(|step| (ids[node], ids[node + step])));
    }
    rng.shuffle(&mut links);
    (world, links)
}

fn link((world, links): &mut Graph, _: usize) -> usize {
    links.iter().for_each(|&(source, target)| world.relate(source, Needs, target).unwrap());
    links.len()
}

/// A parent with `n` children.
fn family(n: usize) -> (World, Entity) {
    let mut world = World::new();
    let parent = world.spawn(());
    for _ in 0..n {
        world.spawn_child(parent, ()).unwrap();
    }
    (world, parent)
}

fn count_entities(world: &World) -> Digest {
    Digest::default().and(world.len() as u64)
}

fn diff(n: usize) -> Trial {
    Trial::new(
        (family(n).0, family(n).0),
        |(ours, theirs)| assert!(ours.diff(theirs).unwrap().is_empty()),
        |(ours, _)| count_entities(ours),
    )
}

fn save(n: usize) -> Trial {
    Trial::new(
        family(n).0,
        |world| world.save(&mut Vec::new()).unwrap(),
        |world| count_entities(world),
    )
}

struct Replication {
    server: World,
    client: World,
    delta: Vec<u8>,
}

/// Applies a delta in which the last child has become the first.
fn reorder(n: usize) -> Trial {
    let (server, parent) = family(n);
    let mut feed = Feed::new();
    let mut client = World::new();
    let mut replica = Replica::new();
    replica.apply(&mut client, &feed.delta(&server).unwrap()).unwrap();
    Trial::with_prepare(
        Replication { server, client, delta: Vec::new() },
        move |Replication { server, delta, .. }| {
            let last = server.children(parent).last().unwrap();
            server.move_child(last, 0).unwrap();
            *delta = feed.delta(server).unwrap();
        },
        move |Replication { client, delta, .. }| replica.apply(client, delta).unwrap(),
        move |Replication { server, client, .. }| {
            assert!(client.children(parent).eq(server.children(parent)));
            Digest::default()
        },
    )
}
