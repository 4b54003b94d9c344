//! Dividing a query's rows among threads.

use std::any::TypeId;

use super::runs::RowRun;
use super::spans::RowSpan;
use crate::storage::GROUP;

/// More pieces than threads let a thread that finishes early take over some work.
const MOST_PIECES: usize = 256;
/// Pieces that are smaller than a chunk are no more than this, since each costs a call.
const SMALL_PIECES: usize = 32;
/// The rows of every table's chunk divide this. A table's own number would not do, since it follows
/// from the sizes of types, which differ between platforms.
const LARGEST_CHUNK: usize = 2048;

/// A query's spans, grouped into pieces of about equal size that follow one another in query order.
///
/// Where they end depends on the rows and the grain alone, and never on the threads.
pub(super) struct Pieces<'w> {
    spans: Vec<RowSpan<'w>>,
    /// Where each piece ends in `spans`.
    ends: Vec<usize>,
    #[cfg_attr(not(feature = "parallel"), expect(dead_code, reason = "one thread has no choice"))]
    rows: usize,
    /// Whether the user chose their size, and so asked for threads.
    #[cfg_attr(not(feature = "parallel"), expect(dead_code, reason = "one thread has no choice"))]
    has_grain: bool,
}

impl<'w> Pieces<'w> {
    /// `grain` is the number of rows in a piece, or 0 to have it chosen.
    pub(super) fn new(whole: &[RowSpan<'w>], grain: usize) -> Self {
        let total: usize = whole.iter().map(|span| span.rows.len()).sum();
        let spans = Vec::with_capacity(whole.len() + SMALL_PIECES);
        let ends = Vec::with_capacity(SMALL_PIECES);
        let mut pieces = Self { spans, ends, rows: total, has_grain: grain != 0 };
        let mut filled = 0;
        let size = if grain == 0 { piece_size(total) } else { grain };
        for RowSpan { table, mut rows } in whole.iter().cloned() {
            while !rows.is_empty() {
                let cut = rows.start + size.min(rows.len());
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
    ///
    /// `site` tells this loop from the program's others, so that its cost can be remembered.
    #[cfg_attr(not(feature = "parallel"), expect(unused_variables))]
    pub(super) fn run(&self, site: TypeId, work: &(dyn Fn(usize, &[RowSpan<'w>]) + Sync)) {
        let run = |piece: usize| {
            let start = piece.checked_sub(1).map_or(0, |before| self.ends[before]);
            work(piece, &self.spans[start..self.ends[piece]]);
        };
        #[cfg(feature = "parallel")]
        if self.len() > 1 && !is_alone() {
            let load = super::sharing::Load { site, pieces: self.len(), rows: self.rows };
            return if self.has_grain { _ = load.share(0, &run) } else { load.share_if_slow(&run) };
        }
        (0..self.len()).for_each(run);
    }
}

/// Whole chunks where there are many, so that threads do not share stamps. Smaller pieces keep to
/// whole vectors as far as they can.
fn piece_size(rows: usize) -> usize {
    match rows.div_ceil(SMALL_PIECES) {
        small if small >= LARGEST_CHUNK => {
            rows.div_ceil(MOST_PIECES).next_multiple_of(LARGEST_CHUNK)
        }
        small if small >= GROUP => small.next_multiple_of(GROUP),
        small => small,
    }
}

/// The rows to divide for a query that tests each row: its runs of matches if those are few, and
/// otherwise the `whole` tables. `next_window` yields the matches as `Runs::take_window` does.
///
/// A query's own spans would not do where pieces show in a result. Whether it has a shortlist, and of
/// what, depends on more than the state.
pub(super) fn rows_to_divide<'w>(
    whole: Vec<RowSpan<'w>>,
    next_window: &mut dyn FnMut() -> Option<(RowRun, u64)>,
) -> Vec<RowSpan<'w>> {
    let few = whole.iter().map(|span| span.rows.len()).sum::<usize>() / 16;
    let mut windows = Vec::new();
    let mut count = 0;
    while let Some(window @ (_, matches)) = next_window() {
        count += matches.count_ones() as usize;
        if count > few {
            return whole;
        }
        windows.push(window);
    }
    let mut runs: Vec<RowSpan> = Vec::with_capacity(count);
    let mut tables = whole.iter().map(|span| span.table).peekable();
    for (window, mut matches) in windows {
        while tables.next_if(|table| table.entities().as_ptr() != window.entities).is_some() {}
        let table = *tables.peek().expect("matches come in the order of their tables");
        while matches != 0 {
            let row = window.start + matches.trailing_zeros() as usize;
            matches &= matches - 1;
            match runs.last_mut() {
                Some(last) if std::ptr::eq(last.table, table) && last.rows.end == row => {
                    last.rows.end += 1;
                }
                _ => runs.push(RowSpan { table, rows: row..row + 1 }),
            }
        }
    }
    runs
}

/// Each closure has a type of its own, which stands for the loop that it is the body of.
#[inline(always)]
pub(super) fn site_of<Body>(_: &Body) -> TypeId {
    typeid::of::<Body>()
}

/// Whether there is no other thread to share work with.
pub(super) fn is_alone() -> bool {
    #[cfg(feature = "parallel")]
    return super::Threads::available() == 1;
    #[cfg(not(feature = "parallel"))]
    true
}
