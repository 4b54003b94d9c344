//! What one query has found out by following links, so that it need not follow them twice.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Route, Verdicts};
use crate::base::entity::Entity;

/// The answer of an entity that reaches nothing.
const NOTHING: u32 = u32::MAX;

/// An answer for each entity that has links, found by the number of its first link.
///
/// All queries with one term share the entries, on any threads. Each entry holds an answer and the
/// tag of the query that wrote it, so nothing is cleared between queries and a race only loses work.
#[derive(Clone, Copy)]
pub(crate) struct Memo<'w> {
    pub(crate) route: Route<'w>,
    pub(crate) entries: &'w [AtomicU64],
    pub(crate) tag: u32,
}

impl Memo<'_> {
    #[inline]
    fn read(&self, link: usize) -> Option<u32> {
        let entry = self.entries.get(link)?.load(Relaxed);
        ((entry >> 32) as u32 == self.tag).then_some(entry as u32)
    }

    #[inline]
    fn write(&self, link: usize, answer: u32) {
        if let Some(entry) = self.entries.get(link) {
            entry.store(u64::from(self.tag) << 32 | u64::from(answer), Relaxed);
        }
    }

    /// The first entity that `passes` on the way up from `start`, along an exclusive relation.
    #[inline]
    pub(crate) fn nearest(
        &self,
        start: Entity,
        mut passes: impl FnMut(Entity) -> bool,
    ) -> Option<Entity> {
        let mut entity = start;
        let mut steps = 0_usize;
        // The landmark moves up at ever longer intervals, so a walk around a cycle meets it.
        let mut landmark = start;
        let answer = loop {
            let Some((link, above)) = self.route.first_link(entity) else { break NOTHING };
            if let Some(answer) = self.read(link) {
                break answer;
            }
            steps += 1;
            if passes(above) {
                break u32::try_from(link).expect("a relation has too many links");
            }
            if above == landmark {
                break NOTHING;
            }
            if steps.is_power_of_two() {
                landmark = above;
            }
            entity = above;
        };
        entity = start;
        for _ in 0..steps {
            let (link, above) = self.route.first_link(entity).expect("the walk came this way");
            self.write(link, answer);
            entity = above;
        }
        (answer != NOTHING).then(|| self.route.destination(answer as usize))
    }
}

impl Verdicts for Memo<'_> {
    #[inline]
    fn get(&self, entity: Entity) -> Option<bool> {
        let Some((link, _)) = self.route.first_link(entity) else { return Some(false) };
        Some(self.read(link)? != NOTHING)
    }

    #[inline]
    fn set(&self, entity: Entity, verdict: bool) {
        if let Some((link, _)) = self.route.first_link(entity) {
            self.write(link, if verdict { 0 } else { NOTHING });
        }
    }
}
