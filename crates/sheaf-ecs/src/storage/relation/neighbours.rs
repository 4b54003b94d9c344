//! The iterator over an entity's targets or sources.

use std::fmt;
use std::iter::FusedIterator;

use super::links::RingLinks;
use super::{LinkId, Side, Store};
use crate::base::entity::{Entity, Realms};

/// An entity's targets or its sources, in order. Its length is known in O(1).
///
/// Transient sources come after the simulated ones.
#[derive(Clone)]
#[must_use = "iterators are lazy"]
pub struct Neighbours<'w>(RingLinks<'w>, RingLinks<'w>);

impl<'w> Neighbours<'w> {
    pub(crate) const NONE: Self = Self(RingLinks::NONE, RingLinks::NONE);

    #[inline]
    pub(crate) fn targets(stores: &'w Realms<Store>, source: Entity) -> Self {
        Self(stores[source.realm()].links.neighbours(source, Side::Source), RingLinks::NONE)
    }

    /// A transient target has only transient sources, so it has those whether they are shown or not.
    #[inline]
    pub(crate) fn sources(
        stores: &'w Realms<Store>,
        target: Entity,
        shows_transients: bool,
    ) -> Self {
        let ring = |store: &'w Store| store.links.neighbours(target, Side::Target);
        let has_more = shows_transients || target.is_transient();
        Self(
            ring(&stores.simulated),
            if has_more { ring(&stores.transient) } else { RingLinks::NONE },
        )
    }

    /// The next link, which is in the store of its source's realm, and its other end.
    #[inline]
    pub(crate) fn next_link(&mut self) -> Option<(LinkId, Entity)> {
        self.0.next_link().or_else(|| self.1.next_link())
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
        let len = self.0.len() + self.1.len();
        (len, Some(len))
    }

    #[inline]
    fn fold<T, F: FnMut(T, Entity) -> T>(self, start: T, fold: F) -> T {
        self.0.chain(self.1).fold(start, fold)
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
        self.1.next_back().or_else(|| self.0.next_back())
    }
}

impl ExactSizeIterator for Neighbours<'_> {}
impl FusedIterator for Neighbours<'_> {}

impl fmt::Debug for Neighbours<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
