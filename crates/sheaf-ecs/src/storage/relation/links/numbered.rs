//! Links by their numbers, for those who keep a copy of them.

use std::ops::Range;

use super::{Entity, Link, LinkId, Links, REMOVED, Side, Stamp};

impl Links {
    /// The numbers of the links that may have been made, moved or removed after `seen`.
    pub(in crate::storage::relation) fn written_after(
        &self,
        seen: Stamp,
    ) -> impl Iterator<Item = Range<usize>> {
        self.links.written_after(seen)
    }

    /// The link that has this number, unless that is free.
    pub(in crate::storage::relation) fn numbered(&self, number: usize) -> Option<LinkId> {
        (self.links.get(number)?.next[Side::Source as usize] != REMOVED)
            .then_some(LinkId(number as u32))
    }

    /// For the source and then the target of `link`, the neighbour that its previous link leads to,
    /// if it has a previous link.
    pub(in crate::storage::relation) fn leaders(&self, link: LinkId) -> [Option<Entity>; 2] {
        let Link { ends, previous, .. } = self.links[link.0 as usize];
        [0, 1].map(|side| {
            let is_first = link.0 == self.rings.get(ends[side].index())[side].first;
            (!is_first).then(|| self.links[previous[side] as usize].ends[1 - side])
        })
    }

    /// The link after `link` among those of its `side`.
    pub(in crate::storage::relation) fn after(&self, link: LinkId, side: Side) -> Option<LinkId> {
        let next = self.links[link.0 as usize].next[side as usize];
        (next != self.ring(self.end(link, side), side).first).then_some(LinkId(next))
    }
}
