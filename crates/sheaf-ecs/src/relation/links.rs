//! The links of one relation, without their payloads, in plain stamped arrays.
//!
//! Each link is in two rings: that of its source's links and that of its target's. Link numbers
//! depend on what was freed when, so nothing visible follows from them.

use std::fmt;
use std::iter::FusedIterator;

use hashbrown::HashSet;

use super::Rules;
use crate::entity::Entity;
use crate::memory::{HashChains, IndexMap, Stamp, StampedVec};

/// Which end of a link an entity is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Source,
    Target,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct LinkId(pub(super) u32);

/// Every array is indexed by [`Side`].
#[derive(Clone, Copy)]
struct Link {
    ends: [Entity; 2],
    previous: [u32; 2],
    next: [u32; 2],
}

/// The links of which one entity is the same end.
#[derive(Clone, Copy, Default, PartialEq)]
struct Ring {
    first: u32,
    len: u32,
}

/// Links join only live entities. In an acyclic relation, none joins an entity to itself.
pub(crate) struct Links {
    pub(super) rules: Rules,
    links: StampedVec<Link>,
    free: StampedVec<u32>,
    /// By entity index, then by side.
    rings: IndexMap<[Ring; 2]>,
    /// Each source's target, if the relation is exclusive. Propagation reads nothing else.
    only_targets: IndexMap<Option<Entity>>,
    /// Finds a link by its ends, unless the relation is exclusive.
    by_ends: HashChains,
}

impl Links {
    pub(super) fn new(rules: Rules) -> Self {
        Self {
            rules,
            links: StampedVec::default(),
            free: StampedVec::default(),
            rings: IndexMap::default(),
            only_targets: IndexMap::default(),
            by_ends: HashChains::default(),
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.links.len() - self.free.len()
    }

    /// Empty for a dead entity, even if another has its index.
    #[inline]
    fn ring(&self, entity: Entity, side: Side) -> Ring {
        let ring = self.rings.get(entity.index())[side as usize];
        let is_own = ring.len != 0 && self.end(LinkId(ring.first), side) == entity;
        if is_own { ring } else { Ring::default() }
    }

    #[inline]
    pub(super) fn end(&self, link: LinkId, side: Side) -> Entity {
        self.links[link.0 as usize].ends[side as usize]
    }

    /// The first link of which `entity` is the `side`.
    #[inline]
    pub(super) fn first(&self, entity: Entity, side: Side) -> Option<LinkId> {
        let ring = self.ring(entity, side);
        (ring.len != 0).then_some(LinkId(ring.first))
    }

    /// The link after `link` among those of its target.
    #[inline]
    pub(super) fn next_sibling(&self, link: LinkId) -> Option<LinkId> {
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

    /// The target of the live `source` in an exclusive relation.
    #[inline(always)]
    pub(crate) fn only_target(&self, source: Entity) -> Option<Entity> {
        self.only_targets.get(source.index())
    }

    /// The other ends of the links of which `entity` is the `side`.
    #[inline]
    pub(crate) fn neighbours(&self, entity: Entity, side: Side) -> Neighbours<'_> {
        let Ring { first, len } = self.ring(entity, side);
        Neighbours { links: &self.links, side, front: first, after_back: first, len }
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
    pub(super) fn all_sources(&self) -> impl Iterator<Item = Entity> {
        let rings = self.rings.indexes().map(|index| self.rings.get(index)[Side::Source as usize]);
        rings.filter(|ring| ring.len != 0).map(|ring| self.end(LinkId(ring.first), Side::Source))
    }

    /// Whether a link between these live entities would let `source` reach itself.
    #[inline]
    pub(super) fn would_cycle(&self, source: Entity, target: Entity) -> bool {
        source == target || (self.is_end(source, Side::Target) && self.reaches(target, source))
    }

    fn reaches(&self, from: Entity, goal: Entity) -> bool {
        if self.rules.exclusive {
            return std::iter::successors(Some(from), |e| self.only_target(*e)).any(|e| e == goal);
        }
        let (mut pending, mut seen) = (vec![from], HashSet::new());
        while let Some(entity) = pending.pop() {
            if entity == goal {
                return true;
            }
            pending.extend(self.neighbours(entity, Side::Source).filter(|next| seen.insert(*next)));
        }
        false
    }

    /// Adds a link that the rules allow and that is not there yet, last in both rings. Indexes
    /// below `reach` are worth an array entry.
    pub(super) fn link(&mut self, ends: [Entity; 2], reach: usize, now: Stamp) -> LinkId {
        let [source, target] = ends;
        assert!(!(self.rules.acyclic && source == target));
        let new = Link { ends, previous: [0; 2], next: [0; 2] };
        let link = if let Some(&link) = self.free.last() {
            self.free.truncate(self.free.len() - 1);
            self.links.set(link as usize, new, now);
            link
        } else {
            assert!(self.links.len() < u32::MAX as usize, "a relation has too many links");
            self.links.push(new, now);
            self.links.len() as u32 - 1
        };
        self.enter_ring(link, Side::Target, None, reach, now);
        self.enter_ring(link, Side::Source, None, reach, now);
        if self.rules.exclusive {
            self.only_targets.set(source.index(), Some(target), || reach, now);
        } else {
            self.by_ends.insert((source, target), link, now);
        }
        LinkId(link)
    }

    pub(super) fn unlink(&mut self, link: LinkId, now: Stamp) {
        self.leave_ring(link.0, Side::Source, now);
        self.leave_ring(link.0, Side::Target, now);
        if self.rules.exclusive {
            self.only_targets.set(self.end(link, Side::Source).index(), None, || 0, now);
        } else {
            self.by_ends.remove(link.0, now);
        }
        self.free.push(link.0, now);
    }

    /// Moves `link` among its target's links: before another of them, or else to the end.
    pub(super) fn reorder(&mut self, link: LinkId, before: Option<LinkId>, now: Stamp) {
        if before != Some(link) {
            self.leave_ring(link.0, Side::Target, now);
            self.enter_ring(link.0, Side::Target, before, 0, now);
        }
    }

    #[inline(always)]
    fn enter_ring(
        &mut self,
        link: u32,
        side: Side,
        before: Option<LinkId>,
        reach: usize,
        now: Stamp,
    ) {
        let owner = self.end(LinkId(link), side).index();
        let mut rings = self.rings.get(owner);
        let ring = &mut rings[side as usize];
        if ring.len == 0 {
            self.join(link, link, side, now);
        } else {
            let next = before.map_or(ring.first, |before| before.0);
            self.join(self.links[next as usize].previous[side as usize], link, side, now);
            self.join(link, next, side, now);
        }
        if ring.len == 0 || before == Some(LinkId(ring.first)) {
            ring.first = link;
        }
        ring.len += 1;
        self.rings.set(owner, rings, || reach, now);
    }

    #[inline(always)]
    fn leave_ring(&mut self, link: u32, side: Side, now: Stamp) {
        let Link { ends, previous, next } = self.links[link as usize];
        let (owner, next) = (ends[side as usize].index(), next[side as usize]);
        let mut rings = self.rings.get(owner);
        let ring = &mut rings[side as usize];
        if ring.len == 1 {
            *ring = Ring::default();
        } else {
            self.join(previous[side as usize], next, side, now);
            ring.len -= 1;
            if ring.first == link {
                ring.first = next;
            }
        }
        self.rings.set(owner, rings, || 0, now);
    }

    /// Makes `right` follow `left`.
    #[inline(always)]
    fn join(&mut self, left: u32, right: u32, side: Side, now: Stamp) {
        self.links.get_mut(left as usize, now).next[side as usize] = right;
        self.links.get_mut(right as usize, now).previous[side as usize] = left;
    }

    pub(super) fn clear(&mut self, now: Stamp) {
        self.links.truncate(0);
        self.free.truncate(0);
        self.rings.clear(now);
        self.only_targets.clear(now);
        self.by_ends.clear();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.links.shrink_to_fit();
        self.free.shrink_to_fit();
        self.rings.shrink_to_fit();
        self.only_targets.shrink_to_fit();
        self.by_ends.shrink_to_fit();
    }
}

/// An entity's targets or its sources, in order. Its length is known in O(1).
#[derive(Clone)]
#[must_use = "iterators are lazy"]
pub struct Neighbours<'w> {
    links: &'w [Link],
    side: Side,
    front: u32,
    after_back: u32,
    len: u32,
}

impl Neighbours<'_> {
    pub(super) const NONE: Self =
        Self { links: &[], side: Side::Source, front: 0, after_back: 0, len: 0 };

    #[inline]
    pub(super) fn next_link(&mut self) -> Option<(LinkId, Entity)> {
        self.len = self.len.checked_sub(1)?;
        let (id, link) = (LinkId(self.front), &self.links[self.front as usize]);
        self.front = link.next[self.side as usize];
        Some((id, link.ends[1 - self.side as usize]))
    }
}

impl Iterator for Neighbours<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.next_link().map(|(_, entity)| entity)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len as usize, Some(self.len as usize))
    }

    fn count(self) -> usize {
        self.len()
    }

    fn last(mut self) -> Option<Entity> {
        self.next_back()
    }
}

impl DoubleEndedIterator for Neighbours<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        self.len = self.len.checked_sub(1)?;
        self.after_back = self.links[self.after_back as usize].previous[self.side as usize];
        Some(self.links[self.after_back as usize].ends[1 - self.side as usize])
    }
}

impl ExactSizeIterator for Neighbours<'_> {}
impl FusedIterator for Neighbours<'_> {}

impl fmt::Debug for Neighbours<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
