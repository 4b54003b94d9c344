//! Following one relation's links in one direction, for queries.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::{LinkId, Neighbours, Side, Store};
use crate::base::entity::{Entity, Realm, Realms};
use crate::base::sort::ColdSort;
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

    pub(crate) fn is_exclusive(self) -> bool {
        self.stores.simulated.links.rules.exclusive
    }

    /// Whether there is a link from `source` to `target`.
    pub(crate) fn joins(self, source: Entity, target: Entity) -> bool {
        self.stores[source.realm()].links.find(source, target).is_some()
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
    #[inline(always)]
    pub(super) fn first_link(self, entity: Entity) -> Option<(usize, Entity)> {
        let (link, source, other) = if self.from == Side::Source {
            let links = &self.stores[entity.realm()].links;
            let link = links.first(entity, Side::Source)?;
            (link, entity, links.end(link, Side::Target))
        } else {
            let (link, source) = self.step(entity).next_link()?;
            (link, source, source)
        };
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

    /// At most `limit` entities, among which are all from which the way leads to one of `ends`, or to
    /// anything if that is `None`. Some may be dead or listed twice.
    pub(crate) fn few_starts(
        self,
        ends: Option<&[Entity]>,
        transitive: bool,
        limit: usize,
    ) -> Option<Vec<Entity>> {
        let back = self.reversed();
        let numbers = 0..self.numbers_end();
        let every = || {
            (numbers.len() <= limit).then(|| numbers.map(|link| back.destination(link)).collect())
        };
        ends.and_then(|ends| back.spread(ends, transitive, limit)).or_else(every)
    }

    /// The entities that are one link away from any of `starts`, or with `transitive` one or more.
    /// It is `None` if more than `limit` links lead to them, which are counted before they are
    /// followed.
    pub(crate) fn spread(
        self,
        starts: &[Entity],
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
            enlist(&mut rings, *start)?;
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
        // The links to unsettled entities, as where each leads and where it starts.
        let mut links = SmallVec::<[(Entity, Entity); 8]>::new();
        let mut followed = 0;
        let mut reaching = Vec::new();
        let mut entity = start;
        loop {
            let first = links.len();
            // Another thread may settle an entity at any moment, so each is asked about only once.
            let is_reaching = self.step(entity).any(|next| {
                let verdict = known.get(next);
                if verdict.is_none() && self.step(next).len() != 0 {
                    links.push((next, entity));
                }
                verdict == Some(true) || passes(next)
            });
            if is_reaching && entity == start {
                known.set(start, true);
                return true;
            } else if is_reaching {
                links.truncate(first);
                reaching.push(entity);
            }
            let is_new = |(next, _): &(Entity, Entity)| *next != start && open.insert(*next);
            let Some(skipped) = links[followed..].iter().position(is_new) else { break };
            entity = links[followed + skipped].0;
            followed += skipped + 1;
        }
        // The start leads to every open entity, so it reaches a match if any of them does.
        let verdict = !reaching.is_empty();
        if verdict {
            links.cold_sort();
            reaching.iter().for_each(|entity| _ = open.remove(entity));
            reaching.push(start);
        }
        while let Some(entity) = reaching.pop() {
            known.set(entity, true);
            let later = links[links.partition_point(|(next, _)| *next < entity)..].iter();
            let leading = later.take_while(|(next, _)| *next == entity).map(|(_, before)| *before);
            reaching.extend(leading.filter(|before| open.remove(before)));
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
