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
    #[cfg(all(feature = "random", feature = "space"))]
    pub chance: Option<super::chance::Expected>,
    /// Whether the world has only a range of the indexes.
    pub shares_index: bool,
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
        let may_cross = match [link.source, link.target].map(Entity::is_transient) {
            [false, true] => false,
            [true, false] => !link.tie.is_symmetric() && !self.is_crowded(link.target),
            _ => true,
        };
        alive && may_cross && self.graph.relate(link)
    }

    /// Whether a simulated entity has an index from the quarter that transient ones use.
    pub fn is_crowded(&self, entity: Entity) -> bool {
        !entity.is_transient() && !self.shares_index && entity.index() >= 3 << 30
    }

    /// False if the world must refuse the key.
    pub fn set_key(&mut self, entity: Entity, key: String) -> bool {
        let is_free = self.graph.rival(&key, entity).is_none_or(|holder| holder == entity);
        let allowed = is_free && self.entities.contains_key(&entity);
        if allowed {
            self.graph.keys.retain(|(_, holder)| *holder != entity);
            self.graph.keys.insert((key, entity));
        }
        allowed
    }

    /// What snapshots, saves, deltas, stores and scenes hold.
    pub fn without_transient(&self) -> Self {
        let mut state = self.clone();
        state.retain(|entity| !entity.is_transient());
        state.entities.values_mut().for_each(|row| _ = row.remove(&Kind::Fleeting));
        state
    }

    /// Keeps some entities with their links, whether or not it keeps the targets of those.
    pub fn retain(&mut self, keep: impl Fn(Entity) -> bool) {
        self.entities.retain(|entity, _| keep(*entity));
        self.graph.retain(keep);
    }

    /// Takes on another state. Transient entities stay, unless they die with a target that vanishes.
    pub fn jump_to(&mut self, state: Self) {
        let mut old = std::mem::replace(self, state);
        old.graph.links.retain(|link| link.source.is_transient());
        let has_vanished = |id: &Entity| !id.is_transient() && !self.entities.contains_key(id);
        for entity in Vec::from_iter(old.entities.keys().copied().filter(has_vanished)) {
            old.despawn(entity);
        }
        old.retain(Entity::is_transient);
        self.entities.extend(old.entities);
        self.graph.extend(old.graph);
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
