//! Deciding whether a parallel loop is worth waking threads for, and sharing its pieces among them.
//!
//! Only the choice of threads depends on these timings. No result does.

use std::any::TypeId;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::Threads;
use crate::base::memory::{HAS_CLOCK, type_hash};

/// Work that takes one thread less than this is over before others have woken to help.
const WORTH_SHARING: Duration = Duration::from_micros(40);

/// What a row cost in the latest run of each loop. An entry has the high half of the site's hash,
/// and then the picoseconds. Sites that share an entry take it from each other.
static ROW_COSTS: [AtomicU64; 1024] = [const { AtomicU64::new(0) }; 1024];

/// One run of one loop.
pub(super) struct Load {
    pub(super) site: TypeId,
    pub(super) pieces: usize,
    pub(super) rows: usize,
}

type RunPiece<'a> = &'a (dyn Fn(usize) + Sync);

impl Load {
    /// Runs every piece. A loop that was quick last time starts on the calling thread alone, and
    /// calls for help if it turns out slow.
    pub(super) fn share_if_slow(&self, run: RunPiece) {
        if !HAS_CLOCK {
            self.share(0, run);
            return;
        }
        let mut done = 0;
        if self.expected().is_some_and(|time| time < WORTH_SHARING) {
            let start = Instant::now();
            loop {
                let until = self.pieces.min(done * 4 + 1);
                (done..until).for_each(run);
                done = until;
                let per_piece = start.elapsed() / done as u32;
                if done == self.pieces {
                    return self.remember(per_piece);
                } else if per_piece * (self.pieces - done) as u32 >= WORTH_SHARING {
                    break;
                }
            }
        }
        self.share(done, run).into_iter().for_each(|per_piece| self.remember(per_piece));
    }

    /// Runs the pieces from `first` on, on all threads. Returns what one took on the calling thread.
    pub(super) fn share(&self, first: usize, run: RunPiece) -> Option<Duration> {
        // The calling thread has the first piece for certain, and the others join in as they wake.
        let next = AtomicUsize::new(first + 1);
        let take = || Some(next.fetch_add(1, Relaxed)).filter(|piece| *piece < self.pieces);
        let drain = || std::iter::from_fn(take).map(run).count();
        let mut per_piece = None;
        Threads::scope(|scope| {
            let threads = Threads::available().min(self.pieces - first);
            (1..threads).for_each(|_| scope.spawn(|_| _ = drain()));
            let start = HAS_CLOCK.then(Instant::now);
            run(first);
            let own = 1 + drain();
            per_piece = start.map(|start| start.elapsed() / own as u32);
        });
        per_piece
    }

    fn entry(&self) -> (&'static AtomicU64, u64) {
        let hash = type_hash(self.site);
        (&ROW_COSTS[hash as usize % ROW_COSTS.len()], hash >> 32 | 1)
    }

    /// How long one thread should take, if the loop has run before.
    fn expected(&self) -> Option<Duration> {
        let (entry, tag) = self.entry();
        let known = Some(entry.load(Relaxed)).filter(|known| known >> 32 == tag)?;
        let picoseconds = u64::from(known as u32).saturating_mul(self.rows as u64);
        Some(Duration::from_nanos(picoseconds / 1000))
    }

    fn remember(&self, per_piece: Duration) {
        let (entry, tag) = self.entry();
        let picoseconds = per_piece.as_nanos() * 1000 * self.pieces as u128 / self.rows as u128;
        entry.store(tag << 32 | picoseconds.min(u32::MAX.into()) as u64, Relaxed);
    }
}
