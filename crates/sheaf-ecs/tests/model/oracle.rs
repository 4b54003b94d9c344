//! What a world should hold, kept in plain maps.

use std::collections::{BTreeMap, HashMap, VecDeque};

use sheaf_ecs::prelude::*;

use super::graph::{Graph, Link};
use super::parts::{Kind, Parts};

#[derive(Clone, Copy, Debug)]
pub struct Stored {
    pub value: u32,
    pub added: bool,
    pub changed: bool,
}

pub type Row = BTreeMap<Kind, Stored>;

pub fn mark_as_new(row: &mut Row) {
    row.values_mut().for_each(|stored| (stored.added, stored.changed) = (true, true));
}

/// Methods that name an entity give `None` if it is dead.
#[derive(Clone, Default)]
pub struct Oracle {
    pub entities: HashMap<Entity, Row>,
    pub graph: Graph,
    pub score: Option<u32>,
    /// The resource that is defined at run time.
    pub tally: Option<u32>,
}

impl Oracle {
    pub fn spawn(&mut self, entity: Entity, parts: &Parts) {
        let clash = self.entities.keys().find(|other| other.index() == entity.index());
        assert_eq!(clash, None, "{entity} shares its index");
        self.entities.insert(entity, Row::new());
        self.insert(entity, parts);
    }

    pub fn insert(&mut self, entity: Entity, parts: &Parts) -> Option<()> {
        self.insert_in_order(entity, &Vec::from_iter(parts.0.clone()))
    }

    /// The last value of a kind wins, and the first requirement of one.
    pub fn insert_in_order(&mut self, entity: Entity, values: &[(Kind, u32)]) -> Option<()> {
        let row = self.entities.get_mut(&entity)?;
        for &(kind, value) in values {
            let added = row.get(&kind).is_none_or(|old| old.added);
            row.insert(kind, Stored { value, added, changed: true });
        }
        let mut requirers: VecDeque<Kind> = values.iter().map(|(kind, _)| *kind).collect();
        while let Some(requirer) = requirers.pop_front() {
            for &(kind, value) in requirer.requires() {
                row.entry(kind).or_insert(Stored { value, added: true, changed: true });
                requirers.push_back(kind);
            }
        }
        Some(())
    }

    pub fn remove(&mut self, entity: Entity, kinds: &[Kind]) -> Option<()> {
        self.entities.get_mut(&entity).map(|row| row.retain(|kind, _| !kinds.contains(kind)))
    }

    pub fn despawn(&mut self, entity: Entity) -> Option<()> {
        self.entities.get(&entity)?;
        self.graph.despawn(entity).iter().for_each(|doomed| _ = self.entities.remove(doomed));
        Some(())
    }

    pub fn clear(&mut self) {
        self.entities.clear();
        self.graph = Graph::default();
    }

    /// False if the world must refuse the link.
    pub fn relate(&mut self, link: Link) -> bool {
        let alive = [link.source, link.target].iter().all(|end| self.entities.contains_key(end));
        alive && self.graph.relate(link)
    }

    /// False if the world must refuse the key.
    pub fn set_key(&mut self, entity: Entity, key: String) -> bool {
        let is_free = self.graph.keys.get(&key).is_none_or(|holder| *holder == entity);
        let allowed = is_free && self.entities.contains_key(&entity);
        if allowed {
            self.graph.keys.retain(|_, holder| *holder != entity);
            self.graph.keys.insert(key, entity);
        }
        allowed
    }

    /// What snapshots, saves, deltas, stores and scenes hold.
    pub fn without_transient(&self) -> Self {
        let mut state = self.clone();
        state.entities.values_mut().for_each(|row| _ = row.remove(&Kind::Fleeting));
        state
    }

    /// How many of its values count themselves.
    pub fn counted(&self) -> isize {
        let kinds = self.entities.values().flat_map(Row::keys);
        let owners =
            kinds.filter(|kind| matches!(kind, Kind::Owned | Kind::LooseOwned | Kind::Fleeting));
        owners.count() as isize + isize::from(self.score.is_some())
    }

    pub fn value(&self, entity: Entity, kind: Kind) -> Option<u32> {
        Some(self.entities.get(&entity)?.get(&kind)?.value)
    }
}
