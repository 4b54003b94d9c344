//! Reading links by number for a baseline, and making the changes that a delta lists.

use std::any::Any;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::{LinkId, Side, Store};
use crate::base::entity::Entity;
use crate::base::memory::{Stamp, Values};
use crate::storage::Held;

/// For the source and then the target of a link, the neighbour that its previous link leads to.
type Leaders = [Option<Entity>; 2];

impl Store {
    /// One past the highest link number.
    pub(crate) fn numbers_end(&self) -> usize {
        self.links.numbers_end()
    }

    /// The numbers whose link or payload may have been written after `seen`. The runs may overlap.
    pub(crate) fn written_after(&self, seen: Stamp) -> impl Iterator<Item = Range<usize>> {
        self.links.written_after(seen).chain(self.payloads.written_after(self.trusted_since(seen)))
    }

    /// The ends, leaders and payload of the link that has this number. The relation is `Data`.
    pub(crate) fn numbered(&self, number: usize) -> Option<([Entity; 2], Leaders, Held<'_>)> {
        let link = self.links.numbered(number)?;
        let ends = [Side::Source, Side::Target].map(|side| self.links.end(link, side));
        Some((ends, self.links.leaders(link), self.held(link)?))
    }

    /// Removes the link between `ends`, if there is one.
    pub(crate) fn cut(&mut self, ends: [Entity; 2], displaced: &mut Values, now: Stamp) {
        if let Some(link) = self.links.find(ends[0], ends[1]) {
            self.links.unlink(link, now);
            self.payloads.displace(link, displaced, now);
        }
    }

    /// Makes a link that the rules allow, or replaces its payload.
    pub(crate) fn set(&mut self, ends: [Entity; 2], new: Box<dyn Any>, reach: usize, now: Stamp) {
        let link = self.links.find(ends[0], ends[1]);
        let link = link.unwrap_or_else(|| self.links.link(ends, reach, now));
        self.payloads.put(link, new, now);
    }

    /// Gives these existing links their leaders, while the others keep theirs. Any that this leaves
    /// without a place go last.
    pub(crate) fn arrange(&mut self, places: &[([Entity; 2], Leaders)], now: Stamp) {
        let find = |ends: [Entity; 2]| self.links.find(ends[0], ends[1]);
        let mut wanted = HashMap::new();
        let mut lists: [Vec<Entity>; 2] = Default::default();
        for (link, ends, leaders) in places.iter().filter_map(|(a, b)| Some((find(*a)?, a, b))) {
            let present = self.links.leaders(link);
            for side in (0..2).filter(|side| present[*side] != leaders[*side]) {
                wanted.insert((link.0, side), leaders[side]);
                lists[side].push(ends[side]);
            }
        }
        for (side, mut owners) in [Side::Source, Side::Target].into_iter().zip(lists) {
            owners.sort_unstable();
            owners.dedup();
            owners.into_iter().for_each(|owner| self.arrange_list(owner, side, &wanted, now));
        }
    }

    fn arrange_list(
        &mut self,
        owner: Entity,
        side: Side,
        wanted: &HashMap<(u32, usize), Option<Entity>>,
        now: Stamp,
    ) {
        let present: Vec<(LinkId, Entity)> = self.links_of(owner, side).collect();
        let mut followers = HashMap::new();
        let mut previous = None;
        for &(link, other) in &present {
            let leader = previous.replace(other);
            followers
                .insert(*wanted.get(&(link.0, side as usize)).unwrap_or(&leader), (link, other));
        }
        let mut placed = HashSet::new();
        let mut leader = None;
        while let Some((link, other)) = followers.remove(&leader) {
            self.links.move_last(link, side, now);
            placed.insert(other);
            leader = Some(other);
        }
        for (link, _) in present.into_iter().filter(|(_, other)| !placed.contains(other)) {
            self.links.move_last(link, side, now);
        }
    }
}
