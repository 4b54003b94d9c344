//! The comparison of queries that follow links with the oracle.

use sheaf_ecs::prelude::*;

use super::connections::{Cascading, Exclusive, Symmetric};
use super::graph::Tie;
use super::named::RELATION;
use super::oracle::Oracle;
use super::parts::*;
use crate::fixtures::sorted;

/// Each entity for which `find` gives something, with that.
fn expected<T: Ord>(oracle: &Oracle, find: impl Fn(Entity) -> Option<T>) -> Vec<(Entity, T)> {
    sorted(oracle.entities.keys().filter_map(|entity| Some((*entity, find(*entity)?))))
}

pub fn compare(world: &World, oracle: &Oracle) {
    let graph = &oracle.graph;
    let target = |tie, source| graph.targets(tie, source).next();

    let found = world.query::<(Entity, Target<Exclusive, &Plain>)>();
    assert_eq!(
        sorted(found.iter().map(|(entity, plain)| (entity, plain.0))),
        expected(oracle, |entity| oracle.value(target(Tie::Exclusive, entity)?, Kind::Plain)),
    );

    let found = world.query::<(Entity, Ancestor<ChildOf, &Halves>)>();
    let inherited = |entity| {
        let chain = std::iter::successors(Some(entity), |child| target(Tie::Child, *child));
        chain.skip(1).find_map(|ancestor| oracle.value(ancestor, Kind::Halves))
    };
    assert_eq!(
        sorted(found.iter().map(|(entity, halves)| (entity, halves.value()))),
        expected(oracle, inherited),
    );

    let found = world.query::<(Entity, Sources<ChildOf, &Loose>)>();
    let of_children = |parent| {
        let children = graph.sources(Tie::Child, parent);
        Some(Vec::from_iter(children.filter_map(|child| oracle.value(child, Kind::Loose))))
    };
    assert_eq!(
        sorted(found.iter().map(|(entity, all)| (entity, all.map(|loose| loose.0).collect()))),
        expected(oracle, of_children),
    );

    type Linked = Or<(AnySource<Cascading, With<Plain>>, AnyTarget<Symmetric, With<Plain>>)>;
    let is_linked = |entity: &Entity| {
        let mut ends =
            graph.sources(Tie::Cascading, *entity).chain(graph.targets(Tie::Symmetric, *entity));
        ends.any(|end| oracle.value(end, Kind::Plain).is_some())
    };
    assert_eq!(
        world.query::<Entity>().filter::<Linked>().ids(),
        sorted(oracle.entities.keys().copied().filter(is_linked)),
    );

    let text = world.parse_query(&format!("{RELATION}($this, $end), ModelPlain($end)")).unwrap();
    let links = graph.of(Tie::Defined).filter(|it| oracle.value(it.target, Kind::Plain).is_some());
    assert_eq!(
        sorted(world.select(&text).unwrap().entities()),
        sorted(links.map(|link| link.source)),
    );
}
