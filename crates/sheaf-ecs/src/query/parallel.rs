//! Dividing a query's rows among threads.

use super::spans::RowSpan;

/// More pieces than threads let a thread that finishes early take over some work.
const PIECES_PER_THREAD: usize = 8;

/// A query's spans, grouped into pieces of about equal size that follow one another in query order.
pub(super) struct Pieces<'w> {
    spans: Vec<RowSpan<'w>>,
    /// Where each piece ends in `spans`.
    ends: Vec<usize>,
}

impl<'w> Pieces<'w> {
    /// Makes no piece smaller than a chunk, so that a small query stays on the calling thread.
    pub(super) fn new(whole: &[RowSpan<'w>]) -> Self {
        let rows: usize = whole.iter().map(|span| span.rows.len()).sum();
        let goal = if threads() == 1 { rows } else { rows.div_ceil(threads() * PIECES_PER_THREAD) };
        let mut pieces = Self { spans: Vec::new(), ends: Vec::new() };
        let mut filled = 0;
        for RowSpan { table, mut rows } in whole.iter().cloned() {
            let size = goal.next_multiple_of(table.rows_per_chunk());
            while !rows.is_empty() {
                let cut = rows.end.min(rows.start + size);
                pieces.spans.push(RowSpan { table, rows: rows.start..cut });
                filled += cut - rows.start;
                rows.start = cut;
                if filled >= size {
                    pieces.ends.push(pieces.spans.len());
                    filled = 0;
                }
            }
        }
        pieces.ends.extend((filled > 0).then_some(pieces.spans.len()));
        pieces
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// Calls `work` once for each piece, with its number and its spans, on any threads.
    pub(super) fn run(&self, work: &(dyn Fn(usize, &[RowSpan<'w>]) + Sync)) {
        let run = |piece: usize| {
            let start = piece.checked_sub(1).map_or(0, |before| self.ends[before]);
            work(piece, &self.spans[start..self.ends[piece]]);
        };
        #[cfg(feature = "parallel")]
        if self.len() > 1 && threads() > 1 {
            use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
            // The calling thread starts at once, and the others join in as they wake.
            let next = AtomicUsize::new(0);
            let take = || Some(next.fetch_add(1, Relaxed)).filter(|piece| *piece < self.len());
            let drain = || std::iter::from_fn(take).for_each(run);
            return super::Threads::scope(|scope| {
                (1..threads().min(self.len())).for_each(|_| scope.spawn(|_| drain()));
                drain();
            });
        }
        (0..self.len()).for_each(run);
    }
}

fn threads() -> usize {
    #[cfg(feature = "parallel")]
    return super::Threads::available();
    #[cfg(not(feature = "parallel"))]
    1
}
