//! Cloning a tree of entities, and taking one out of the world and putting it back.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::graph::{Graph, Link, NewIds, Tie};
use super::oracle::mark_as_new;
use super::transients::Route;
use super::{CROWD, Operation, Trial};
use crate::fixtures::sorted;

#[derive(Clone, Debug)]
pub enum Copying {
    Clone(Index, Route),
    CloneAndRollBack(Index),
    TakeAndPutBack(Index),
}

pub fn strategy() -> impl Strategy<Value = Copying> {
    let who = any::<Index>;
    prop_oneof![
        4 => (who(), Route::any()).prop_map(|(who, route)| Copying::Clone(who, route)),
        1 => who().prop_map(Copying::CloneAndRollBack),
        3 => who().prop_map(Copying::TakeAndPutBack),
    ]
}

impl Operation for Copying {
    fn apply(&self, trial: &mut Trial) {
        let (Self::Clone(who, _) | Self::CloneAndRollBack(who) | Self::TakeAndPutBack(who)) = self;
        let root = trial.pick(*who);
        if !trial.oracle.entities.contains_key(&root) {
            assert!(trial.world.clone_entity(root).is_err());
            assert!(trial.world.take_entities([root]).is_err());
            return;
        }
        match *self {
            Self::Clone(_, route) if trial.oracle.entities.len() < CROWD => {
                clone(trial, root, route);
            }
            Self::Clone(..) | Self::CloneAndRollBack(_) => {
                let mut transaction = trial.world.transaction();
                let copy = transaction.clone_entity(root).unwrap();
                let used = Vec::from_iter([copy].into_iter().chain(transaction.descendants(copy)));
                transaction.rollback();
                used.into_iter().for_each(|id| trial.issue(id));
            }
            Self::TakeAndPutBack(_) => take_and_put_back(trial, root),
        }
    }
}

/// `root` and its descendants, depth first. A simulated entity's transient children are left out.
fn tree_of(graph: &Graph, root: Entity) -> Vec<Entity> {
    let children = graph.sources(Tie::Child, root);
    let children = children.filter(|child| child.is_transient() == root.is_transient());
    [root].into_iter().chain(children.flat_map(|child| tree_of(graph, child))).collect()
}

fn clone(trial: &mut Trial, root: Entity, route: Route) {
    let world = &mut trial.world;
    let copy = match route {
        Route::Direct => world.clone_entity(root).unwrap(),
        Route::Staged => world.commands().clone_entity(root),
        Route::Committed => {
            let mut transaction = world.transaction();
            let copy = transaction.clone_entity(root).unwrap();
            transaction.commit().unwrap();
            copy
        }
    };
    assert!(world.flush().unwrap().is_empty());
    let copies = Vec::from_iter([copy].into_iter().chain(world.descendants(copy)));
    let originals = tree_of(&trial.oracle.graph, root);
    assert_eq!(copies.len(), originals.len());
    assert!(copies.iter().all(|copy| copy.is_transient() == root.is_transient()));
    let new_ids = NewIds::from_iter(originals.iter().copied().zip(copies));

    let graph = trial.oracle.graph.clone();
    let inward = |old| new_ids.get(&old).copied().unwrap_or(old);
    for original in originals {
        let source = new_ids[&original];
        let mut row = trial.oracle.entities[&original].clone();
        mark_as_new(&mut row);
        trial.issue(source);
        trial.oracle.entities.insert(source, row);

        let own = &mut trial.oracle.graph;
        own.aims.extend(graph.aims.get(&original).map(|aim| (source, inward(*aim))));
        own.members.extend(graph.members.contains(&original).then_some(source));
        for link in graph.links.iter().flat_map(|link| link.each_way()) {
            let is_spared = link.tie.is_one_to_one() && !new_ids.contains_key(&link.target);
            if link.source == original && !is_spared {
                assert!(own.relate(Link { source, target: inward(link.target), ..link }));
            }
        }
    }
}

fn take_and_put_back(trial: &mut Trial, root: Entity) {
    let taken = trial.world.take_entities([root]).unwrap();
    let report = trial.world.put_back_entities(taken, |other| other);
    let doomed = trial.oracle.graph.clone().despawn(root);
    assert_eq!(sorted(report.ids().iter().map(|(old, _)| *old)), sorted(doomed));
    for &(old, new) in report.ids() {
        assert_eq!(old.is_transient(), new.is_transient());
        let mut row = trial.oracle.entities.remove(&old).unwrap();
        mark_as_new(&mut row);
        trial.issue(new);
        trial.oracle.entities.insert(new, row);
    }
    let new_ids = NewIds::from_iter(report.ids().iter().copied());
    let graph = trial.oracle.graph.clone().renamed(&new_ids, |other| other);
    trial.oracle.graph = graph.clone();

    // A transient entity cannot take its key back from a simulated one.
    let is_lost = |(key, holder): &(String, Entity)| {
        graph.holder(key) != Some(*holder) && trial.world.key(holder).is_none()
    };
    let lost = trial.oracle.graph.keys.extract_if(.., is_lost).count();
    assert_eq!(report.dropped().len(), lost, "{:?}", report.dropped());
}
