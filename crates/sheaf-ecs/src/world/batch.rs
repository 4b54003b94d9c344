//! Spawning many entities in one call.

use std::iter::FusedIterator;
use std::ops::Range;

use super::World;
use super::structure::next_id;
use crate::base::entity::Entity;
use crate::storage::bundle::{Bundle, EdgeId, Typed};

/// The most rows that an iterator's hint, which may be wrong, makes room for in advance.
pub(crate) const TRUSTED_HINT: usize = 1 << 24;

/// How many rows [`World::place_supplied`] is best given, so that they stay in the cache.
pub(crate) const ROUND_ROWS: usize = 2048;

impl World {
    /// Spawns every bundle at once, and returns the ids in the same order.
    ///
    /// If the iterator panics, the entities that it had yielded stay.
    #[inline]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Spawned {
        self.recover();
        let mut bundles = bundles.into_iter();
        let expected = bundles.size_hint().0.min(TRUSTED_HINT);
        let Some(first) = bundles.next() else { return Ids::default().finish() };
        let mut edge = self.edges.spawn(&mut self.storage, &first, self.states.spawn_tag());
        self.make_room(edge, expected);
        let mut ids = Ids::default();
        // SAFETY: the edge was planned for this bundle.
        ids.push(unsafe { self.place(edge, next_id, Typed(first)) });

        if self.places_in_bulk::<B>(edge) {
            // Ids run out in the loop below, where that loses no entity and leaks no value.
            let most = self.storage.entities.ids_left();
            let unnamed = bundles.by_ref().take(most).map(|bundle| (None, bundle));
            // SAFETY: the edge serves, and no ids are given.
            let placed = unsafe { self.place_all(edge, unnamed) };
            ids.extend(placed);
            if placed.len() < most {
                return ids.finish();
            }
        }
        for bundle in bundles {
            if B::SHAPE.options() != 0 {
                edge = self.edges.spawn(&mut self.storage, &bundle, self.states.spawn_tag());
            }
            // SAFETY: the edge was planned for this bundle, or for one with the same parts.
            ids.push(unsafe { self.place(edge, next_id, Typed(bundle)) });
        }
        self.settle();
        ids.finish()
    }

    /// Whether [`place_all`](Self::place_all) serves `edge`, which spawns a `B`.
    #[inline(always)]
    pub(crate) fn places_in_bulk<B: Bundle>(&self, edge: EdgeId) -> bool {
        self.is_unwatched() && self.edges[edge].spawns_in_bulk::<B>()
    }

    /// As [`place`](Self::place) for each bundle, under the id beside it or else the next one.
    /// Returns the ids. The caller checks that enough are left.
    ///
    /// # Safety
    /// [`places_in_bulk`](Self::places_in_bulk) holds, and the given ids are reserved and distinct.
    #[inline(always)]
    pub(crate) unsafe fn place_all<B: Bundle>(
        &mut self,
        edge: EdgeId,
        bundles: impl Iterator<Item = (Option<Entity>, B)>,
    ) -> &[Entity] {
        let edge = &self.edges[edge];
        let table = edge.migration.to.index();
        let first = self.storage.tables[table].len();
        // SAFETY: the caller's promise.
        unsafe { edge.spawn_all(&mut self.storage, bundles) };
        &self.storage.tables[table].entities()[first..]
    }

    /// Whether [`place_supplied`](Self::place_supplied) serves `edge`, which spawns a `B`.
    #[inline]
    pub(crate) fn supplies_in_bulk<B: Bundle>(&self, edge: EdgeId) -> bool {
        self.is_unwatched() && self.edges[edge].fills_by_column::<B>(&self.storage)
    }

    /// As [`place_all`](Self::place_all), and first makes what the edge supplies, a column at a
    /// time. If that panics, nothing is spawned.
    ///
    /// # Safety
    /// [`supplies_in_bulk`](Self::supplies_in_bulk) holds, and the given ids are reserved and
    /// distinct. There are `count` bundles, and yielding them does not panic.
    #[inline(always)]
    pub(crate) unsafe fn place_supplied<B: Bundle>(
        &mut self,
        edge: EdgeId,
        count: usize,
        bundles: impl Iterator<Item = (Option<Entity>, B)>,
    ) -> &[Entity] {
        // SAFETY: the caller's promise, and the table has room for the rows that were filled.
        unsafe {
            self.edges[edge].fill_supplied(&mut self.storage, count);
            self.place_all(edge, bundles)
        }
    }

    /// Makes room for `count` spawns along `edge`, if there is memory for them.
    pub(crate) fn make_room(&mut self, edge: EdgeId, count: usize) {
        let table = self.edges[edge].migration.to;
        if self.storage.tables[table.index()].try_reserve(count) {
            self.storage.entities.make_room(count);
        }
    }
}

/// Collects a batch's ids. New ones are consecutive and come last, so they take no memory.
#[derive(Default)]
pub(crate) struct Ids {
    listed: Vec<Entity>,
    /// The bits of the consecutive ids that follow.
    run: Range<u64>,
}

impl Ids {
    #[inline(always)]
    pub(crate) fn push(&mut self, entity: Entity) {
        if entity.to_bits() != self.run.end {
            self.start_run(entity);
        }
        // No live entity has the highest index, so this neither overflows nor changes generation.
        self.run.end += 1;
    }

    pub(crate) fn extend(&mut self, entities: &[Entity]) {
        let follows = |pair: &[Entity]| pair[0].to_bits() + 1 == pair[1].to_bits();
        let run_start = entities.windows(2).rposition(|pair| !follows(pair)).map_or(0, |at| at + 1);
        let (listed, run @ [first, ..]) = entities.split_at(run_start) else { return };
        if !listed.is_empty() || first.to_bits() != self.run.end {
            self.listed.reserve((self.run.end - self.run.start) as usize + listed.len());
            self.start_run(*first);
            self.listed.extend_from_slice(listed);
        }
        self.run.end += run.len() as u64;
    }

    #[inline]
    fn start_run(&mut self, first: Entity) {
        let ended = std::mem::replace(&mut self.run, first.to_bits()..first.to_bits());
        self.listed.extend(ended.map(from_bits));
    }

    #[inline]
    pub(crate) fn finish(self) -> Spawned {
        Spawned { listed: self.listed.into_iter(), run: self.run }
    }
}

#[inline(always)]
fn from_bits(bits: u64) -> Entity {
    Entity::new(bits as u32, (bits >> 32) as u32)
}

/// The ids of a batch, in order. The entities exist whether or not this is used.
#[derive(Clone, Debug)]
pub struct Spawned {
    listed: std::vec::IntoIter<Entity>,
    run: Range<u64>,
}

impl Iterator for Spawned {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.listed.next().or_else(|| self.run.next().map(from_bits))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.listed.len() + (self.run.end - self.run.start) as usize;
        (len, Some(len))
    }
}

impl DoubleEndedIterator for Spawned {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        self.run.next_back().map(from_bits).or_else(|| self.listed.next_back())
    }
}

impl ExactSizeIterator for Spawned {}
impl FusedIterator for Spawned {}
