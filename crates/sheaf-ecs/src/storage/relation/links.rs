//! The links of one relation, without their payloads, in plain stamped arrays.
//!
//! Each link is in two rings: that of its source's links and that of its target's. Link numbers
//! depend on what was freed when, so nothing visible follows from them.
//!
//! A symmetric relation has two links for each pair, one each way, so that readers need not know of
//! it. They are made and removed together, take an even number and the next, and share a payload.

mod cycles;
mod history;

#[cfg(feature = "save")]
mod numbered;

use std::mem::{replace, take};

pub(super) use history::LinksImage;

use self::cycles::CycleAids;
use super::Rules;
use crate::base::entity::Entity;
use crate::base::memory::{HashChains, IndexMap, Stamp, StampedVec, Version, reach_for};

/// Which end of a link an entity is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Source,
    Target,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct LinkId(pub(super) u32);

/// One link, with its neighbours in both rings. Every array is indexed by [`Side`].
#[derive(Clone, Copy)]
struct Link {
    ends: [Entity; 2],
    previous: [u32; 2],
    next: [u32; 2],
}

/// What follows a removed link on its source's side. Writing it gives the removal a stamp.
const REMOVED: u32 = u32::MAX;

/// The links of which one entity is the same end.
#[derive(Clone, Copy, Default, PartialEq)]
struct Ring {
    first: u32,
    len: u32,
}

/// The links whose sources are of one realm. They join only live entities.
/// In an acyclic relation, none joins an entity to itself.
pub(crate) struct Links {
    pub(crate) rules: Rules,
    links: StampedVec<Link>,
    free: StampedVec<u32>,
    /// Each entity's two rings, indexed by the entity and then by [`Side`].
    rings: IndexMap<[Ring; 2]>,
    /// Each source's target, if the relation is exclusive. Propagation reads nothing else.
    only_targets: IndexMap<Option<Entity>>,
    /// Finds a link by its ends, unless the relation is exclusive.
    by_ends: HashChains,
    cycle_aids: CycleAids,
}

impl Links {
    pub(crate) fn new(rules: Rules, base: u32) -> Self {
        Self {
            rules,
            links: StampedVec::default(),
            free: StampedVec::default(),
            rings: IndexMap::starting_at(base),
            only_targets: IndexMap::starting_at(base),
            by_ends: HashChains::default(),
            cycle_aids: CycleAids::default(),
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.links.len() - self.free.len()
    }

    /// How many numbers a link takes, with its way back if it has one.
    #[inline]
    pub(super) fn numbers_per_link(&self) -> usize {
        1 << u32::from(self.rules.symmetric)
    }

    /// Where the payload of `link` is kept.
    #[inline(always)]
    pub(super) fn slot(&self, link: LinkId) -> u32 {
        link.0 >> u32::from(self.rules.symmetric)
    }

    /// The link that leads the opposite way, in a symmetric relation. One from an entity to itself
    /// has none.
    pub(super) fn way_back(&self, link: LinkId) -> Option<LinkId> {
        let [source, target] = self.ends(link);
        (self.rules.symmetric && source != target).then_some(LinkId(link.0 ^ 1))
    }

    /// One past the highest link number.
    pub(crate) fn numbers_end(&self) -> usize {
        self.links.len()
    }

    /// The links of which `entity` is the `side`. A dead entity has none, even if another has its
    /// index.
    #[inline]
    fn ring(&self, entity: Entity, side: Side) -> Ring {
        let ring = self.rings.get(entity.index())[side as usize];
        let is_own = ring.len != 0 && self.end(LinkId(ring.first), side) == entity;
        if is_own { ring } else { Ring::default() }
    }

    #[inline]
    pub(crate) fn end(&self, link: LinkId, side: Side) -> Entity {
        self.links[link.0 as usize].ends[side as usize]
    }

    /// The source and the target.
    #[inline]
    pub(crate) fn ends(&self, link: LinkId) -> [Entity; 2] {
        self.links[link.0 as usize].ends
    }

    /// A link that has to go before these live entities, which are not linked, can be.
    #[inline]
    pub(crate) fn rival(&self, [source, target]: [Entity; 2]) -> Option<LinkId> {
        if !self.rules.exclusive {
            return None;
        }
        let into_target = || self.first(target, Side::Target).filter(|_| self.rules.one_to_one);
        self.first(source, Side::Source).or_else(into_target)
    }

    /// Whether these live entities are not linked, and can be while all other links stay.
    pub(crate) fn has_room_for(&self, ends @ [source, target]: [Entity; 2]) -> bool {
        self.find(source, target).is_none()
            && self.rival(ends).is_none()
            && !(self.rules.acyclic && self.would_cycle(source, target))
    }

    /// The first link of which `entity` is the `side`.
    #[inline]
    pub(crate) fn first(&self, entity: Entity, side: Side) -> Option<LinkId> {
        let ring = self.ring(entity, side);
        (ring.len != 0).then_some(LinkId(ring.first))
    }

    /// The link after `link` among those of its target.
    #[inline]
    pub(crate) fn next_sibling(&self, link: LinkId) -> Option<LinkId> {
        const TARGET: usize = Side::Target as usize;
        let Link { ends, next, .. } = self.links[link.0 as usize];
        let first = self.rings.get(ends[TARGET].index())[TARGET].first;
        (next[TARGET] != first).then_some(LinkId(next[TARGET]))
    }

    /// Whether the live `entity` is the `side` of any link.
    #[inline(always)]
    pub(crate) fn is_end(&self, entity: Entity, side: Side) -> bool {
        self.rings.get(entity.index())[side as usize].len != 0
    }

    /// Whether the live `entity` has any link.
    #[inline(always)]
    pub(crate) fn is_either_end(&self, entity: Entity) -> bool {
        let [as_source, as_target] = self.rings.get(entity.index());
        as_source.len | as_target.len != 0
    }

    /// Whether the links at the index of `entity` are its own. In a world that is nearly full, they
    /// may be those of an entity of the other realm.
    #[inline]
    pub(super) fn owns_index(&self, entity: Entity) -> bool {
        self.ring(entity, Side::Source).len | self.ring(entity, Side::Target).len != 0
    }

    /// The target of the live `source` in an exclusive relation.
    #[inline(always)]
    pub(crate) fn only_target(&self, source: Entity) -> Option<Entity> {
        self.only_targets.get(source.index())
    }

    /// Tells whether any [`only_target`](Self::only_target) may have changed.
    pub(super) fn targets_version(&self) -> Version {
        self.only_targets.version()
    }

    /// How many of the live `sources`, from the first on, have this [`only_target`](Self::only_target).
    #[inline]
    pub(crate) fn count_leading(&self, sources: &[Entity], target: Option<Entity>) -> usize {
        // In a chain no entity has a sibling, and the loops below cost more to set up than this.
        if sources.first().is_none_or(|first| self.only_target(*first) != target) {
            return 0;
        }
        let near = self.only_targets.near();
        // As bits, two options take one comparison.
        let bits = |target: Option<Entity>| target.map_or(0, Entity::to_bits);
        let is_near = |source: &Entity| {
            let own = near.get(self.only_targets.position(source.index()));
            own.is_some_and(|own| bits(*own) == bits(target))
        };
        let is_sibling = |source: &&Entity| self.only_target(**source) == target;
        // In a chain, the first one already has another target.
        if !sources.first().is_some_and(|first| is_sibling(&first)) {
            return 0;
        }
        let fours = sources.as_chunks::<4>().0.iter();
        let known = 4 * fours.take_while(|four| four.iter().all(is_near)).count();
        known + sources[known..].iter().take_while(is_sibling).count()
    }

    /// The other ends of the links of which `entity` is the `side`.
    #[inline]
    pub(crate) fn neighbours(&self, entity: Entity, side: Side) -> RingLinks<'_> {
        let Ring { first, len } = self.ring(entity, side);
        RingLinks { links: &self.links, side, front: first, after_back: first, len }
    }

    #[inline]
    pub(crate) fn find(&self, source: Entity, target: Entity) -> Option<LinkId> {
        let joins = |link: u32| self.links[link as usize].ends == [source, target];
        if self.rules.exclusive {
            self.first(source, Side::Source).filter(|link| joins(link.0))
        } else {
            self.by_ends.find((source, target), joins).map(LinkId)
        }
    }

    /// Every entity that has a target, by ascending index.
    pub(crate) fn all_sources(&self) -> impl Iterator<Item = Entity> {
        let rings = self.rings.indexes().map(|index| self.rings.get(index)[Side::Source as usize]);
        rings.filter(|ring| ring.len != 0).map(|ring| self.end(LinkId(ring.first), Side::Source))
    }

    /// Adds a link that the rules allow and that is not there yet, last in both rings. Indexes
    /// below `reach` are worth an array entry, if there are enough links.
    pub(crate) fn link(&mut self, ends: [Entity; 2], reach: usize, now: Stamp) -> LinkId {
        let [source, target] = ends;
        assert!(!(self.rules.acyclic && source == target));
        if self.rules.acyclic && !self.rules.exclusive {
            self.make_way_for(ends);
        }
        let link = self.link_one_way(ends, self.rules.exclusive, reach, now);
        if self.rules.symmetric {
            self.link_back([target, source], reach, now);
        }
        link
    }

    /// As [`link`](Self::link) in a tree, for a new entity and its parent.
    pub(crate) fn link_leaf(&mut self, ends: [Entity; 2], reach: usize, now: Stamp) -> LinkId {
        assert!(ends[0] != ends[1]);
        self.link_one_way(ends, true, reach, now)
    }

    #[inline(never)]
    fn link_back(&mut self, ends: [Entity; 2], reach: usize, now: Stamp) {
        if ends[0] != ends[1] {
            self.link_one_way(ends, self.rules.exclusive, reach, now);
        } else {
            // The number stays unused, so that the next link gets an even one.
            let spare = self.take_number();
            self.write(spare, Link { ends, previous: [0; 2], next: [REMOVED; 2] }, now);
        }
    }

    #[inline(always)]
    fn link_one_way(
        &mut self,
        ends @ [source, target]: [Entity; 2],
        is_exclusive: bool,
        reach: usize,
        now: Stamp,
    ) -> LinkId {
        let link = self.take_number();
        let among_sources = self.append(link, target, Side::Target, reach, now);
        let among_targets = self.append(link, source, Side::Source, reach, now);
        let previous = [among_targets[0], among_sources[0]];
        let next = [among_targets[1], among_sources[1]];
        self.write(link, Link { ends, previous, next }, now);
        if is_exclusive {
            let reach = || reach_for(self.links.len(), reach);
            self.only_targets.set(source.index(), Some(target), reach, now);
        } else {
            self.by_ends.insert((source, target), link, now);
        }
        LinkId(link)
    }

    /// The number for a new link, which the caller then [writes](Self::write).
    #[inline(always)]
    fn take_number(&mut self) -> u32 {
        let Some(&link) = self.free.last() else {
            assert!(self.links.len() < u32::MAX as usize, "a relation has too many links");
            return self.links.len() as u32;
        };
        self.free.truncate(self.free.len() - 1);
        link
    }

    #[inline(always)]
    fn write(&mut self, number: u32, link: Link, now: Stamp) {
        match number as usize == self.links.len() {
            true => self.links.push(link, now),
            false => self.links.set(number as usize, link, now),
        }
    }

    /// Puts a link that is yet to be written last in a ring. Returns its previous link and its next.
    #[inline(always)]
    fn append(
        &mut self,
        link: u32,
        owner: Entity,
        side: Side,
        reach: usize,
        now: Stamp,
    ) -> [u32; 2] {
        let reach = || reach_for(self.links.len() + 1, reach);
        let first = self.rings.update(owner.index(), reach, now, move |rings| {
            let ring = &mut rings[side as usize];
            if ring.len == 0 {
                ring.first = link;
            }
            ring.len += 1;
            ring.first
        });
        if first == link {
            return [link; 2];
        }
        let last =
            replace(&mut self.links.get_mut(first as usize, now).previous[side as usize], link);
        self.links.get_mut(last as usize, now).next[side as usize] = link;
        [last, first]
    }

    pub(crate) fn unlink(&mut self, link: LinkId, now: Stamp) {
        let mut number = link.0;
        if self.rules.symmetric {
            // The odd number is freed first, so that the even one is handed out first.
            match self.way_back(link) {
                Some(_) => self.unlink_one_way(number | 1, now),
                None => self.free.push(number | 1, now),
            }
            number &= !1;
        }
        self.unlink_one_way(number, now);
    }

    #[inline]
    fn unlink_one_way(&mut self, link: u32, now: Stamp) {
        self.leave_ring(link, Side::Target, now);
        self.leave_source(link, now);
    }

    /// Removes every link to the live `target`, and shows each to `removed`. Their ring is given
    /// up whole, which is quicker than mending it after each. The relation is not symmetric.
    #[inline(always)]
    pub(crate) fn unlink_sources(
        &mut self,
        target: Entity,
        now: Stamp,
        mut removed: impl FnMut(LinkId),
    ) {
        const TARGET: usize = Side::Target as usize;
        let ring = self.rings.update(target.index(), || 0, now, |rings| take(&mut rings[TARGET]));
        let mut link = ring.first;
        for _ in 0..ring.len {
            // Last first, so that the numbers are handed out again in their old order.
            link = self.links[link as usize].previous[TARGET];
            self.leave_source(link, now);
            removed(LinkId(link));
        }
    }

    /// Finishes the removal of a link that its target no longer lists.
    #[inline(always)]
    fn leave_source(&mut self, link: u32, now: Stamp) {
        if self.rules.exclusive {
            let source = self.end(LinkId(link), Side::Source).index();
            self.rings.update(source, || 0, now, |rings| take(&mut rings[Side::Source as usize]));
            self.only_targets.update(source, || 0, now, take);
        } else {
            self.leave_ring(link, Side::Source, now);
            self.by_ends.remove(link, now);
        }
        self.links.get_mut(link as usize, now).next[Side::Source as usize] = REMOVED;
        self.free.push(link, now);
    }

    /// Moves `link` among the links of its `side`: before another of them, or else to the end.
    pub(crate) fn move_before(
        &mut self,
        link: LinkId,
        side: Side,
        before: Option<LinkId>,
        now: Stamp,
    ) {
        let owner = self.end(link, side);
        if before == Some(link) || self.ring(owner, side).len < 2 {
            return;
        }
        self.leave_ring(link.0, side, now);
        let next = self.rings.update(
            owner.index(),
            || 0,
            now,
            |rings| {
                let ring = &mut rings[side as usize];
                let next = before.map_or(ring.first, |before| before.0);
                if before == Some(LinkId(ring.first)) {
                    ring.first = link.0;
                }
                ring.len += 1;
                next
            },
        );
        self.join(self.links[next as usize].previous[side as usize], link.0, side, now);
        self.join(link.0, next, side, now);
    }

    /// For the source and then the target of `link`, the neighbour that its next link leads to, if
    /// it has a next link.
    pub(crate) fn followers(&self, link: LinkId) -> [Option<Entity>; 2] {
        let Link { ends, next, .. } = self.links[link.0 as usize];
        [0, 1].map(|side| {
            let is_last = next[side] == self.rings.get(ends[side].index())[side].first;
            (!is_last).then(|| self.links[next[side] as usize].ends[1 - side])
        })
    }

    /// Moves a link that is last at both ends to where it has these [`followers`](Self::followers).
    pub(crate) fn place_before(
        &mut self,
        link: LinkId,
        followers: [Option<Entity>; 2],
        now: Stamp,
    ) {
        let back = self.way_back(link).map(|back| (back, [followers[1], followers[0]]));
        for (link, followers) in std::iter::once((link, followers)).chain(back) {
            let [source, target] = self.ends(link);
            if let Some(before) = followers[0].and_then(|other| self.find(source, other)) {
                self.move_before(link, Side::Source, Some(before), now);
            }
            if let Some(before) = followers[1].and_then(|other| self.find(other, target)) {
                self.move_before(link, Side::Target, Some(before), now);
            }
        }
    }

    #[inline(always)]
    fn leave_ring(&mut self, link: u32, side: Side, now: Stamp) {
        let Link { ends, previous, next } = &self.links[link as usize];
        let previous = previous[side as usize];
        let next = next[side as usize];
        self.rings.update(
            ends[side as usize].index(),
            || 0,
            now,
            |rings| {
                let Ring { first, len } = rings[side as usize];
                rings[side as usize] = match len {
                    1 => Ring::default(),
                    _ => Ring { first: if first == link { next } else { first }, len: len - 1 },
                };
            },
        );
        self.join(previous, next, side, now);
    }

    /// Makes `right` follow `left`.
    #[inline(always)]
    fn join(&mut self, left: u32, right: u32, side: Side, now: Stamp) {
        self.links.get_mut(left as usize, now).next[side as usize] = right;
        self.links.get_mut(right as usize, now).previous[side as usize] = left;
    }

    pub(crate) fn clear(&mut self, now: Stamp) {
        self.links.truncate(0);
        self.free.truncate(0);
        self.rings.clear(now);
        self.only_targets.clear(now);
        self.by_ends.clear();
        self.cycle_aids = CycleAids::default();
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.links.shrink_to_fit();
        self.free.shrink_to_fit();
        self.rings.shrink_to_fit();
        self.only_targets.shrink_to_fit();
        self.by_ends.shrink_to_fit();
        self.cycle_aids = CycleAids::default();
    }
}

/// The other ends of the links in one ring, in order.
#[derive(Clone)]
pub(crate) struct RingLinks<'w> {
    links: &'w [Link],
    side: Side,
    front: u32,
    after_back: u32,
    len: u32,
}

impl RingLinks<'_> {
    pub(super) const NONE: Self =
        Self { links: &[], side: Side::Source, front: 0, after_back: 0, len: 0 };

    #[inline]
    pub(crate) fn next_link(&mut self) -> Option<(LinkId, Entity)> {
        self.len = self.len.checked_sub(1)?;
        let id = LinkId(self.front);
        let link = &self.links[self.front as usize];
        self.front = link.next[self.side as usize];
        Some((id, link.ends[1 - self.side as usize]))
    }
}

impl Iterator for RingLinks<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.next_link().map(|(_, entity)| entity)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len as usize, Some(self.len as usize))
    }
}

impl DoubleEndedIterator for RingLinks<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        self.len = self.len.checked_sub(1)?;
        self.after_back = self.links[self.after_back as usize].previous[self.side as usize];
        Some(self.links[self.after_back as usize].ends[1 - self.side as usize])
    }
}

impl ExactSizeIterator for RingLinks<'_> {}
