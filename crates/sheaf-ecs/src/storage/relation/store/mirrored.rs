//! Reading links by number for a baseline, and making the changes that a delta lists.

use std::any::Any;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::{LinkId, Side, Store};
use crate::base::entity::Entity;
use crate::base::memory::{Stamp, Values};
use crate::base::sort::ColdSort;
use crate::storage::Held;

/// For the source and then the target of a link, the neighbour that its previous link leads to.
type Leaders = [Option<Entity>; 2];

/// The leaders that some links of one list are to have, by the links' numbers.
type WantedLeaders = HashMap<u32, Option<Entity>>;

/// The most links that are moved as a block without going through their whole list.
const LONGEST_BLOCK: usize = 64;

impl Store {
    /// One past the highest link number.
    pub(crate) fn numbers_end(&self) -> usize {
        self.links.numbers_end()
    }

    /// The numbers whose link or payload may have been written after `seen`. The runs may overlap.
    pub(crate) fn written_after(&self, seen: Stamp) -> impl Iterator<Item = Range<usize>> {
        let width = self.links.numbers_per_link();
        let slots = self.payloads.written_after(self.trusted_since(seen)).into_iter();
        self.links
            .written_after(seen)
            .chain(slots.map(move |run| run.start * width..run.end * width))
    }

    /// The ends, leaders and payload of the link that has this number. The relation is `Data`.
    pub(crate) fn numbered(&self, number: usize) -> Option<([Entity; 2], Leaders, Held<'_>)> {
        let link = self.links.numbered(number)?;
        Some((self.links.ends(link), self.links.leaders(link), self.held(link)?))
    }

    /// Removes the link between `ends`, if there is one.
    pub(crate) fn cut(&mut self, ends: [Entity; 2], displaced: &mut Values, now: Stamp) {
        if let Some(link) = self.links.find(ends[0], ends[1]) {
            self.unlink(link, displaced, now);
        }
    }

    /// Makes a link that the rules allow, or replaces its payload.
    pub(crate) fn set(&mut self, ends: [Entity; 2], new: Box<dyn Any>, reach: usize, now: Stamp) {
        let link = self.links.find(ends[0], ends[1]);
        let link = link.unwrap_or_else(|| self.links.link(ends, reach, now));
        self.payloads.put(self.links.slot(link), new, now);
    }

    /// Gives these existing links their leaders, while the others keep theirs. Any that this leaves
    /// without a place go last.
    pub(crate) fn arrange(&mut self, places: &[([Entity; 2], Leaders)], now: Stamp) {
        let mut misplaced: [Vec<_>; 2] = Default::default();
        for (ends, leaders) in places {
            let Some(link) = self.links.find(ends[0], ends[1]) else { continue };
            let present = self.links.leaders(link);
            for side in (0..2).filter(|side| present[*side] != leaders[*side]) {
                misplaced[side].push((ends[side], link, leaders[side]));
            }
        }
        for (side, mut misplaced) in [Side::Source, Side::Target].into_iter().zip(misplaced) {
            misplaced.cold_sort_by_key(|(owner, ..)| *owner);
            for list in misplaced.chunk_by(|a, b| a.0 == b.0) {
                let owner = list[0].0;
                let mut wanted = list.iter().map(|(_, link, leader)| (link.0, *leader)).collect();
                let blocks = self.short_blocks(list.iter().map(|one| one.1), side, &wanted);
                self.move_blocks(owner, side, &blocks, &mut wanted, now);
                if wanted.iter().any(|(link, leader)| self.leader(LinkId(*link), side) != *leader) {
                    self.arrange_list(owner, side, &wanted, now);
                }
            }
        }
    }

    fn leader(&self, link: LinkId, side: Side) -> Option<Entity> {
        self.links.leaders(link)[side as usize]
    }

    /// Each of the `misplaced` links with those that follow it up to the next, if they are few. When
    /// a few links have moved, these blocks include them, and the long ones can stay where they are.
    fn short_blocks(
        &self,
        misplaced: impl Iterator<Item = LinkId>,
        side: Side,
        wanted: &WantedLeaders,
    ) -> Vec<Vec<LinkId>> {
        let follower = |link: &LinkId| {
            self.links.after(*link, side).filter(|next| !wanted.contains_key(&next.0))
        };
        let block = |first| std::iter::successors(Some(first), follower).take(LONGEST_BLOCK + 1);
        let blocks = misplaced.map(|first| block(first).collect::<Vec<_>>());
        blocks.filter(|block| block.len() <= LONGEST_BLOCK).collect()
    }

    /// Moves each block behind its leader. Any other link that thereby gets a new leader is added to
    /// `wanted` with its old one.
    fn move_blocks(
        &mut self,
        owner: Entity,
        side: Side,
        blocks: &[Vec<LinkId>],
        wanted: &mut WantedLeaders,
        now: Stamp,
    ) {
        let other_side = if side == Side::Source { Side::Target } else { Side::Source };
        let last_end = |block: &Vec<LinkId>| self.links.end(block[block.len() - 1], other_side);
        let last_ends: HashSet<_> = blocks.iter().map(last_end).collect();
        let leaders: Vec<_> = blocks.iter().map(|block| wanted[&block[0].0]).collect();
        let mut by_leader: HashMap<_, _> = leaders.iter().copied().zip(blocks).collect();
        // A block whose leader also moves has its turn right after that.
        for mut leader in leaders {
            if leader.is_some_and(|leader| last_ends.contains(&leader)) {
                continue;
            }
            while let Some(block) = by_leader.remove(&leader) {
                for &link in block {
                    let before = match leader.map(|leader| self.link_to(owner, side, leader)) {
                        None => self.links.first(owner, side),
                        Some(Some(previous)) => self.links.after(previous, side),
                        Some(None) => return,
                    };
                    for one in [Some(link), self.links.after(link, side), before].iter().flatten() {
                        wanted.entry(one.0).or_insert_with(|| self.leader(*one, side));
                    }
                    self.links.move_before(link, side, before, now);
                    leader = Some(self.links.end(link, other_side));
                }
            }
        }
    }

    /// The link of which `owner` is the `side`, and `other` the other end.
    fn link_to(&self, owner: Entity, side: Side, other: Entity) -> Option<LinkId> {
        match side {
            Side::Source => self.links.find(owner, other),
            Side::Target => self.links.find(other, owner),
        }
    }

    /// Puts every link of a list behind its leader. O(the list).
    fn arrange_list(&mut self, owner: Entity, side: Side, wanted: &WantedLeaders, now: Stamp) {
        let present: Vec<(LinkId, Entity)> = self.links_of(owner, side).collect();
        let mut followers = HashMap::new();
        let mut previous = None;
        for &(link, other) in &present {
            let leader = previous.replace(other);
            followers.insert(*wanted.get(&link.0).unwrap_or(&leader), (link, other));
        }
        let mut placed = HashSet::new();
        let mut leader = None;
        while let Some((link, other)) = followers.remove(&leader) {
            self.links.move_before(link, side, None, now);
            placed.insert(other);
            leader = Some(other);
        }
        for (link, _) in present.into_iter().filter(|(_, other)| !placed.contains(other)) {
            self.links.move_before(link, side, None, now);
        }
    }
}
