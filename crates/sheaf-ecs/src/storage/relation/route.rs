//! Following one relation's links in one direction, for queries.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::{LinkId, Neighbours, Side, Store};
use crate::base::entity::{Entity, Realm, Realms};
use crate::storage::Storage;

/// The way from an entity to its targets, or to its sources.
#[derive(Clone, Copy)]
pub(crate) struct Route<'w> {
    pub(super) stores: &'w Realms<Store>,
    /// The end of a link that the way starts from.
    from: Side,
    shows_transients: bool,
}

/// What a search has found out about entities. It may forget.
pub(crate) trait Verdicts {
    fn get(&self, entity: Entity) -> Option<bool>;
    fn set(&self, entity: Entity, verdict: bool);
}

impl<'w> Route<'w> {
    #[inline]
    pub(crate) fn new(storage: &Storage, stores: &'w Realms<Store>, from: Side) -> Self {
        Self { stores, from, shows_transients: storage.shows_transients() }
    }

    pub(crate) fn reversed(self) -> Self {
        Self { from: self.from.opposite(), ..self }
    }

    /// The entities that are one link away.
    #[inline]
    pub(crate) fn step(self, entity: Entity) -> Neighbours<'w> {
        match self.from {
            Side::Source => Neighbours::targets(self.stores, entity),
            Side::Target => Neighbours::sources(self.stores, entity, self.shows_transients),
        }
    }

    /// The target of the live `source` in an exclusive relation.
    #[inline(always)]
    pub(crate) fn only_target(self, source: Entity) -> Option<Entity> {
        self.stores[source.realm()].links.only_target(source)
    }

    /// How many of the live `sources`, which are of one realm, have the target of the first.
    #[inline]
    pub(crate) fn count_siblings(self, sources: &[Entity]) -> usize {
        let links = &self.stores[sources[0].realm()].links;
        links.count_leading(sources, links.only_target(sources[0]))
    }

    /// One past the highest number that [`first_link`](Self::first_link) gives.
    pub(crate) fn numbers_end(self) -> usize {
        self.stores.simulated.links.numbers_end() + self.stores.transient.links.numbers_end()
    }

    /// The number of the first link that leads away from `entity`, and where it leads. No two
    /// entities have the same number, and numbers are dense however far apart ids are.
    #[inline]
    pub(super) fn first_link(self, entity: Entity) -> Option<(usize, Entity)> {
        let (link, other) = self.step(entity).next_link()?;
        let source = if self.from == Side::Source { entity } else { other };
        let before = match source.realm() {
            Realm::Simulated => 0,
            Realm::Transient => self.stores.simulated.links.numbers_end(),
        };
        Some((before + link.0 as usize, other))
    }

    /// Where the link with this number leads, or led before it was removed.
    #[inline]
    pub(super) fn destination(self, number: usize) -> Entity {
        let simulated = &self.stores.simulated.links;
        let (links, link) = match number.checked_sub(simulated.numbers_end()) {
            None => (simulated, number),
            Some(link) => (&self.stores.transient.links, link),
        };
        links.end(LinkId(link as u32), self.from.opposite())
    }

    /// Entities among which are all that any link leads to, unless that takes more than `limit`.
    /// Some may be dead or listed twice.
    pub(crate) fn few_destinations(self, limit: usize) -> Option<Vec<Entity>> {
        let numbers = 0..self.numbers_end();
        (numbers.len() <= limit).then(|| numbers.map(|number| self.destination(number)).collect())
    }

    /// The entities that are one link away from any of `starts`, or with `transitive` one or more.
    /// It is `None` if more than `limit` links lead to them, which are counted before they are
    /// followed.
    pub(crate) fn spread(
        self,
        starts: impl Iterator<Item = Entity>,
        transitive: bool,
        mut limit: usize,
    ) -> Option<Vec<Entity>> {
        let mut rings = Vec::new();
        let mut enlist = |rings: &mut Vec<_>, entity| {
            let ring = self.step(entity);
            limit = limit.checked_sub(ring.len())?;
            rings.extend((ring.len() != 0).then_some(ring));
            Some(())
        };
        for start in starts {
            enlist(&mut rings, start)?;
        }
        if !transitive {
            return Some(rings.into_iter().flatten().collect());
        }
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        while let Some(ring) = rings.pop() {
            for entity in ring.filter(|entity| seen.insert(*entity)) {
                found.push(entity);
                enlist(&mut rings, entity)?;
            }
        }
        Some(found)
    }

    /// Whether one or more links lead from `start` to an entity that `passes`.
    ///
    /// It settles the verdict of every entity that it goes through, so all calls that share
    /// `known` take time in proportion to the links, whatever cycles there are.
    pub(crate) fn reaches(
        self,
        start: Entity,
        known: &dyn Verdicts,
        passes: &mut dyn FnMut(Entity) -> bool,
    ) -> bool {
        if let Some(verdict) = known.get(start) {
            return verdict;
        }
        let mut open = HashSet::new();
        let mut waiting = SmallVec::<[Entity; 8]>::new();
        let mut reaching = Vec::new();
        let mut entity = start;
        loop {
            // Another thread may settle an entity at any moment, so each is asked about only once.
            let first = waiting.len();
            let is_reaching = self.step(entity).any(|next| {
                let verdict = known.get(next);
                waiting.extend((verdict.is_none() && next != start).then_some(next));
                verdict == Some(true) || passes(next)
            });
            if is_reaching {
                waiting.truncate(first);
                if entity == start {
                    known.set(start, true);
                    return true;
                }
                reaching.push(entity);
            }
            let is_new = |next: &Entity| self.step(*next).len() != 0 && open.insert(*next);
            let Some(next) = std::iter::from_fn(|| waiting.pop()).find(is_new) else { break };
            entity = next;
        }
        // Every open entity was reached from the start, so the start reaches whatever they do.
        let verdict = !reaching.is_empty();
        reaching.iter().for_each(|entity| _ = open.remove(entity));
        if verdict {
            reaching.push(start);
        }
        while let Some(entity) = reaching.pop() {
            known.set(entity, true);
            reaching.extend(self.reversed().step(entity).filter(|before| open.remove(before)));
        }
        open.into_iter().for_each(|entity| known.set(entity, false));
        known.set(start, verdict);
        verdict
    }
}

impl Side {
    #[inline(always)]
    pub(crate) const fn opposite(self) -> Self {
        match self {
            Self::Source => Self::Target,
            Self::Target => Self::Source,
        }
    }
}
