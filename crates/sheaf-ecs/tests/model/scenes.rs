//! Writing the world as a scene, and spawning that beside the original.

use std::collections::HashMap;

use proptest::prelude::*;
use sheaf_ecs::prelude::*;

use super::graph::{Link, Tie};
use super::parts::Parts;
use super::{CROWD, Operation, Trial};

#[derive(Clone, Debug)]
pub struct WriteAndSpawn;

pub fn strategy() -> impl Strategy<Value = WriteAndSpawn> {
    Just(WriteAndSpawn)
}

impl Operation for WriteAndSpawn {
    fn apply(&self, trial: &mut Trial) {
        let mut oracle = trial.oracle.without_transient();
        if 2 * oracle.entities.len() > CROWD {
            return;
        }
        // No scene holds a transient entity, so one can refer to it only by a key.
        let is_outside =
            |aim: &Entity| aim.is_transient() && trial.oracle.entities.contains_key(aim);
        let outside = Vec::from_iter(oracle.graph.aims.values().copied().filter(is_outside));
        if !outside.is_empty() {
            let have_keys = outside.iter().all(|aim| trial.oracle.graph.key(*aim).is_some());
            assert!(have_keys || trial.world.to_scene().is_err());
            return;
        }
        // Updating an empty instance tells which name each entity was given.
        let mut original = trial.world.spawn_scene(&"".parse().unwrap()).unwrap();
        let written = trial.world.scene_writer().everything().update(&mut original).unwrap();
        let is_free =
            |prefix: &String| oracle.graph.keys.iter().all(|(key, _)| !key.starts_with(prefix));
        let prefix = (0..).map(|n| format!("{n}/")).find(is_free).unwrap();
        let scene = written.text().parse::<Scene>().unwrap().with_key_prefix(&prefix);
        let copy = trial.world.spawn_scene(&scene).unwrap();

        let pairs: Vec<_> =
            copy.entities().map(|(name, new)| (original.get(name).unwrap(), new)).collect();
        assert_eq!(pairs.len(), oracle.entities.len());
        for (old, new) in &pairs {
            let row = &oracle.entities[old];
            let values = row.iter().map(|(kind, stored)| (*kind, stored.value));
            trial.issue(*new);
            trial.oracle.spawn(*new, &Parts(values.collect()));
            // A required component that the original lacks is removed once the copy is spawned.
            let mut lacking = Vec::from_iter(trial.oracle.entities[new].keys().copied());
            lacking.retain(|kind| !row.contains_key(kind));
            trial.oracle.remove(*new, &lacking);
        }
        // A file lists links under their sources.
        let graph = &mut oracle.graph;
        let place = |entity| pairs.iter().position(|(old, _)| *old == entity);
        let first_place = |link: &Link| link.each_way().filter_map(|way| place(way.source)).min();
        graph.links.sort_by_key(|link| first_place(link).filter(|_| link.tie != Tie::Child));
        graph.keys =
            graph.keys.iter().map(|(key, holder)| (prefix.clone() + key, *holder)).collect();
        trial.oracle.graph.absorb(oracle.graph, &HashMap::from_iter(pairs));
    }
}
