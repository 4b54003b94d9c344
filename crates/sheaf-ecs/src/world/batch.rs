//! Spawning many entities in one call.

use std::iter::FusedIterator;

use smallvec::SmallVec;

use super::World;
use super::structure::next_id;
use crate::bundle::{Bundle, EdgeId, Typed};
use crate::entity::Entity;

/// The most rows that an iterator's hint, which may be wrong, makes room for in advance.
pub(crate) const TRUSTED_HINT: usize = 1 << 24;

impl World {
    /// Spawns every bundle at once, and returns the ids in the same order.
    ///
    /// If the iterator panics, the entities that it had yielded stay.
    #[inline]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Spawned {
        let bundles = bundles.into_iter();
        let expected = bundles.size_hint().0.min(TRUSTED_HINT);
        let (mut ids, mut first_edge) = (Ids::default(), None);
        for bundle in bundles {
            let edge = match first_edge {
                Some(edge) if B::SHAPE.options() == 0 => edge,
                Some(_) => self.edges.spawn(&mut self.storage, &bundle, self.states.spawn_tag()),
                None => {
                    let edge =
                        self.edges.spawn(&mut self.storage, &bundle, self.states.spawn_tag());
                    self.make_room(edge, expected);
                    *first_edge.insert(edge)
                }
            };
            // SAFETY: the edge was planned for this bundle, or for one with the same parts.
            ids.push(unsafe { self.place(edge, next_id, Typed(bundle)) });
        }
        self.settle();
        ids.finish()
    }

    /// Makes room for `count` spawns along `edge`, if there is memory for them.
    pub(crate) fn make_room(&mut self, edge: EdgeId, count: usize) {
        let table = self.edges[edge].migration.to;
        if self.storage.tables[table.index()].try_reserve(count) {
            self.storage.entities.make_room(count);
        }
    }
}

/// The bits of the first id of a run of consecutive ids, and of the one after its last.
type Run = (u64, u64);

/// Collects ids as runs, since a batch's are mostly consecutive.
#[derive(Default)]
pub(crate) struct Ids {
    finished: SmallVec<[Run; 2]>,
    current: Run,
    len: usize,
}

impl Ids {
    #[inline(always)]
    pub(crate) fn push(&mut self, entity: Entity) {
        if entity.to_bits() != self.current.1 {
            self.start_run(entity.to_bits());
        }
        // No live entity has the highest index, so this neither overflows nor changes generation.
        self.current.1 += 1;
    }

    #[inline]
    fn start_run(&mut self, bits: u64) {
        let (start, end) = std::mem::replace(&mut self.current, (bits, bits));
        if start != end {
            self.len += (end - start) as usize;
            self.finished.push((start, end));
        }
    }

    pub(crate) fn finish(mut self) -> Spawned {
        self.start_run(0);
        Spawned { runs: self.finished.into_iter(), current: 0..0, len: self.len }
    }
}

/// The ids of a batch, in order. The entities exist whether or not this is used.
#[derive(Clone, Debug)]
pub struct Spawned {
    runs: smallvec::IntoIter<[Run; 2]>,
    current: std::ops::Range<u64>,
    len: usize,
}

impl Iterator for Spawned {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        if self.current.is_empty() {
            let (start, end) = self.runs.next()?;
            self.current = start..end;
        }
        self.len -= 1;
        self.current.next().map(|bits| Entity::new(bits as u32, (bits >> 32) as u32))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl ExactSizeIterator for Spawned {}
impl FusedIterator for Spawned {}
