//! Spawning many entities in one call.

use std::iter::FusedIterator;
use std::ops::Range;

use super::{Guard, Recipe, World};
use crate::base::entity::Entity;
use crate::base::memory::{FirstPanic, hand_over};
use crate::storage::bundle::{Batch, Bundle, ROUND_ROWS, Spawn};

/// The most rows that an iterator's hint, which may be wrong, makes room for in advance.
const TRUSTED_HINT: usize = 1 << 24;

/// The bundles of one round wait in a buffer of at most this many bytes, or one row.
const ROUND_BYTES: usize = 16 << 10;

impl World {
    /// Spawns every bundle at once, and returns the ids in the same order.
    ///
    /// If the iterator panics, the entities that it had yielded stay.
    #[inline]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Spawned {
        let mut world = self.guard();
        let all = |mut batch: Batch<B>, rest, ids: &mut Ids| ids.extend(batch.spawn(rest));
        let spawned = world.spawn_each(None, bundles.into_iter(), all);
        world.finish();
        spawned
    }
}

impl Guard<'_> {
    /// Spawns each bundle with what `recipe` supplies, which is made a column at a time.
    #[inline]
    pub(crate) fn spawn_supplied<B: Bundle>(
        &mut self,
        recipe: &Recipe,
        bundles: impl Iterator<Item = B>,
    ) -> Spawned {
        self.spawn_each(Some(recipe), bundles, |mut batch, mut rest, ids| {
            let rows = (ROUND_BYTES / size_of::<B>().max(1)).clamp(1, ROUND_ROWS);
            let mut round = Vec::new();
            let mut panic = FirstPanic::default();
            let mut is_last = false;
            while !is_last {
                panic.catch(|| round.extend(rest.by_ref().take(rows)));
                is_last = round.len() < rows;
                let bundles = round.drain(..).map(|bundle| (None, bundle));
                ids.extend(batch.spawn_counted(bundles.len(), bundles));
            }
            panic.resume();
        })
    }

    /// Spawns the bundles one by one, except that `in_batch` gets all after the first if it can.
    #[inline(always)]
    fn spawn_each<B: Bundle, I: Iterator<Item = B>>(
        &mut self,
        recipe: Option<&Recipe>,
        mut bundles: I,
        in_batch: impl FnOnce(Batch<'_, B>, I, &mut Ids),
    ) -> Spawned {
        let additions = self.additions(recipe);
        let mut ids = Ids::default();
        let mut is_first = true;
        while let Some(bundle) = bundles.next() {
            hand_over!(bundle);
            let entity = self.spawn(None, Spawn(bundle, additions));
            ids.push(entity);
            if std::mem::take(&mut is_first) {
                self.make_room_like(entity, bundles.size_hint().0.min(TRUSTED_HINT));
                if let Some(batch) = self.batch_like(entity, additions) {
                    in_batch(batch, bundles, &mut ids);
                    break;
                }
            }
        }
        ids.finish()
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
        let is_one_run = Entity::are_consecutive(entities);
        let last_gap = || entities.windows(2).rposition(|pair| !follows(pair));
        let run_start = if is_one_run { 0 } else { last_gap().map_or(0, |at| at + 1) };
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
