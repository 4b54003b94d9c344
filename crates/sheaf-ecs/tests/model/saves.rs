//! Operations that save the world, and load or merge a save.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::oracle::mark_as_new;
use super::{CROWD, Operation, Record, Trial, compare, parts};

#[derive(Clone, Debug)]
pub enum Saving {
    Save,
    /// Saves a snapshot, as another thread would.
    SaveSnapshot(Index),
    Load(Index),
    LoadElsewhere(Index),
    Merge(Index),
}

pub fn strategy() -> impl Strategy<Value = Saving> {
    prop_oneof![
        3 => Just(Saving::Save),
        1 => any::<Index>().prop_map(Saving::SaveSnapshot),
        3 => any::<Index>().prop_map(Saving::Load),
        1 => any::<Index>().prop_map(Saving::LoadElsewhere),
        3 => any::<Index>().prop_map(Saving::Merge),
    ]
}

pub fn bytes(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save(&mut bytes).unwrap();
    bytes
}

/// A world with the model's types, and nothing else.
pub fn bare_world() -> World {
    let mut world = World::new();
    parts::define(&mut world, None);
    world
}

impl Trial {
    /// Follows the world, which has just loaded the state of `record`.
    pub(super) fn loaded(&mut self, mut record: Record) {
        record.check(&self.world);
        record.oracle.entities.values_mut().for_each(mark_as_new);
        self.jumped(record.oracle, record.ids);
    }
}

impl Operation for Saving {
    fn apply(&self, trial: &mut Trial) {
        match self {
            Self::SaveSnapshot(which) if !trial.moments.is_empty() => {
                let (snapshot, record) = which.get(&trial.moments);
                trial.saves.push((bytes(snapshot.world()), record.clone()));
            }
            Self::Load(which) if !trial.saves.is_empty() => {
                let (save, record) = which.get(&trial.saves).clone();
                trial.world.load(&*save).unwrap();
                assert!(bytes(&trial.world) == save);
                trial.loaded(record);
            }
            Self::LoadElsewhere(which) if !trial.saves.is_empty() => {
                let ((save, record), mut world) = (which.get(&trial.saves), bare_world());
                world.load(&**save).unwrap();
                record.check(&world);
                compare::state(&world, &record.oracle, &record.ids);
            }
            Self::Merge(which) if !trial.saves.is_empty() => {
                let (save, record) = which.get(&trial.saves).clone();
                if trial.oracle.entities.len() + record.oracle.entities.len() <= CROWD {
                    merge(trial, &save, record);
                }
            }
            _ => trial.saves.push((bytes(&trial.world), trial.record())),
        }
    }
}

fn merge(trial: &mut Trial, save: &[u8], Record { mut oracle, .. }: Record) {
    let keys = oracle.graph.keys.len();
    oracle.graph.keys.retain(|(key, holder)| trial.oracle.graph.rival(key, *holder).is_none());
    if oracle.graph.keys.len() < keys {
        assert!(trial.world.merge(save).is_err());
        trial.check_contents();
    }
    let map = trial.world.loader().drop_used_keys().merge(save).unwrap();
    assert_eq!(map.len(), oracle.entities.len());
    for (saved, new) in map.iter() {
        let mut row = oracle.entities[&saved].clone();
        mark_as_new(&mut row);
        trial.issue(new);
        trial.oracle.entities.insert(new, row);
    }
    trial.oracle.graph.absorb(oracle.graph, &HashMap::<Entity, Entity>::from_iter(map.iter()));
}
