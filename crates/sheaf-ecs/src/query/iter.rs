//! Stepping through a query's rows: the iterators, on which every loop is built.

use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::access::QueryCursor;
use super::join::with_targets_pinned;
use super::kernel::{dispatch, each_match};
use super::parallel::{Pieces, is_alone, rows_to_divide, site_of};
use super::runs::{RowRun, Runs};
use super::spans::Spans;
use super::{Filter, Query, Term, VectorWidth};
use crate::base::entity::Entity;
use crate::base::memory::{Now, Tick, item};
use crate::storage::bundle::{At, Cursor};

/// Steps through a query's rows, and stamps them if `WRITES`.
struct RowWalk<'w, Q: Term, F: Filter, const WRITES: bool> {
    runs: Runs<'w, 'w, QueryCursor<Q, F>>,
    /// The latest run, from the row that was last yielded on. A loop then needs only one counter.
    ///
    /// If the matches are [scattered](Self::SCATTERED), it is the latest window instead.
    latest: RowRun,
    /// The matches of that window that were not yet yielded, as bits counted from its first row.
    pending: u64,
    now: Now,
}

// SAFETY: the rows stand for references to components, which are `Send + Sync`.
unsafe impl<Q: Term, F: Filter, const WRITES: bool> Send for RowWalk<'_, Q, F, WRITES> {}
// SAFETY: components are `Sync`, and a shared walk can only be cloned to read them.
unsafe impl<Q: Term, F: Filter, const WRITES: bool> Sync for RowWalk<'_, Q, F, WRITES> {}

impl<Q: Term, F: Filter, const WRITES: bool> Clone for RowWalk<'_, Q, F, WRITES> {
    #[inline]
    fn clone(&self) -> Self {
        Self { runs: self.runs.clone(), ..*self }
    }
}

impl<'w, Q: Term, F: Filter, const WRITES: bool> RowWalk<'w, Q, F, WRITES> {
    /// Whether matches tend to come in runs too short to be worth finding, so that it is quicker to
    /// step through the bits of a window.
    const SCATTERED: bool = QueryCursor::<Q, F>::SPARSE;

    /// # Safety
    /// The spans are the query's. While the result lives, their rows are lent for writing through
    /// nothing else, and if `WRITES`, not for reading either.
    #[inline(always)]
    unsafe fn new(query: &Query<'w, Q, F>, spans: Spans<'w, 'w>) -> Self {
        // SAFETY: the cursor was resolved in the spans' storage, and in their matching rows only
        // this walk can write ticks.
        let runs = unsafe { Runs::new(query.cursor, spans, query.scope.since) };
        Self { runs, latest: RowRun::NONE, pending: 0, now: query.scope.now }
    }

    #[inline(always)]
    fn cursor(&self) -> &Q::Cursor {
        &self.runs.cursor.0
    }

    #[inline(always)]
    fn next_run(&mut self) -> Option<RowRun> {
        let run = self.runs.next()?;
        if WRITES {
            // SAFETY: the cursor is bound to the run's table, and a run is not empty.
            unsafe { Q::stamp(self.cursor(), run.rows(), self.now) }
        }
        Some(run)
    }

    /// Makes the matches of the next window pending. Stamps may say too much, so the rows between
    /// them are stamped too.
    #[inline(always)]
    fn next_window(&mut self) -> Option<()> {
        (self.latest, self.pending) = self.runs.take_window()?;
        if WRITES {
            // SAFETY: the cursor is bound to the window's table, and a window is not empty.
            unsafe { Q::stamp(self.cursor(), self.latest.rows(), self.now) }
        }
        Some(())
    }

    /// Takes the first of the pending rows, of which there is one.
    #[inline(always)]
    fn take_pending(&mut self) -> usize {
        let row = self.latest.start + self.pending.trailing_zeros() as usize;
        self.pending &= self.pending - 1;
        row
    }

    /// Moves on to the next row and gives its number. [`cursor`](Self::cursor) then matches it, and it
    /// is one of [`latest`](Self::latest).
    #[inline(always)]
    fn next_row(&mut self) -> Option<usize> {
        if Self::SCATTERED {
            if self.pending == 0 {
                std::hint::cold_path();
                self.next_window()?;
            }
            return Some(self.take_pending());
        }
        self.latest.start += 1;
        if self.latest.start >= self.latest.end {
            std::hint::cold_path();
            // Calls after the end must not count on until the row wraps, which 32 bits allow.
            self.latest.start = self.latest.end;
            self.latest = self.next_run()?;
        }
        Some(self.latest.start)
    }

    #[inline(always)]
    fn next(&mut self) -> Option<At> {
        let row = self.next_row()?;
        // SAFETY: the row is one of the latest, whose table is borrowed.
        Some(unsafe { self.latest.at(row, self.now, self.runs.since) })
    }

    /// What is left of the latest run, which may be nothing.
    #[inline(always)]
    fn rest(&self) -> RowRun {
        if Self::SCATTERED {
            return RowRun::NONE;
        }
        RowRun { start: self.latest.end.min(self.latest.start + 1), ..self.latest }
    }

    /// Calls `work` on each remaining run, compiled for the current vector width. With `BY_ROW`,
    /// scattered matches may come one by one although they are neighbours.
    #[inline(always)]
    fn fold_runs<A, const BY_ROW: bool>(
        mut self,
        mut state: A,
        mut work: impl FnMut(A, &Q::Cursor, RowRun) -> A,
    ) -> A {
        let width = VectorWidth::current();
        let mut rest = self.rest();
        loop {
            if Self::SCATTERED && BY_ROW {
                let matches = std::mem::take(&mut self.pending);
                if matches != 0 {
                    let mut cursor = *self.cursor();
                    // SAFETY: the work only fetches.
                    unsafe { cursor.lighten() };
                    state = each_match(&cursor, self.latest, matches, state, &mut work);
                }
                if self.runs.peek_window() != Some(u64::MAX) {
                    let Some(()) = self.next_window() else { return state };
                    continue;
                }
            }
            if rest.start == rest.end {
                let Some(run) = self.next_run() else { return state };
                rest = run;
            }
            let mut cursor = *self.cursor();
            let run = rest;
            rest.start = run.end;
            // A call would cost more than most work on one row.
            let has_lone_rows = Runs::<QueryCursor<Q, F>>::PER_ROW && !(Self::SCATTERED && BY_ROW);
            // SAFETY: the width is the CPU's, the cursor is bound to the run's table, and a walk
            // that writes has its rows to itself. The work only fetches.
            unsafe {
                cursor.lighten();
                state = if has_lone_rows && run.end == run.start + 1 {
                    work(state, &cursor, RowRun { end: run.start + 1, ..run })
                } else if const { Q::Cursor::FOLLOWS } {
                    let mut by_target = std::convert::identity(
                        #[inline(always)]
                        |state, cursor: &Q::Cursor, run| {
                            with_targets_pinned::<_, A, BY_ROW>(state, cursor, run, &mut work)
                        },
                    );
                    dispatch::<Q, A, WRITES>(width, &cursor, run, state, &mut by_target)
                } else {
                    dispatch::<Q, A, WRITES>(width, &cursor, run, state, &mut work)
                };
            }
        }
    }

    /// Calls `step` on each remaining row, in a loop that can be vectorised.
    #[inline(always)]
    fn fold<A>(self, state: A, mut step: impl FnMut(A, &Q::Cursor, &At) -> A) -> A {
        let now = self.now;
        let since = self.runs.since;
        self.fold_runs::<A, true>(
            state,
            #[inline(always)]
            move |mut state, cursor, run| {
                // An unoptimised build makes several calls for each step of a range, and would
                // build the whole `At` for each row.
                let mut at = At { entity: Entity::DANGLING, row: run.start, len: 1, now, since };
                while at.row < run.end {
                    // SAFETY: the row is one of the run's, whose table is borrowed.
                    at.entity = unsafe { *item(run.entities, at.row) };
                    state = step(state, cursor, &at);
                    at.row = at.row.wrapping_add(1);
                }
                state
            },
        )
    }

    /// How many rows it has found and not yet yielded.
    fn found(&self) -> usize {
        self.rest().rows().len() + self.pending.count_ones() as usize
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.found(), None)
    }

    fn count(self) -> usize {
        self.found() + self.runs.count_rows()
    }
}

/// Reads a query's entities. See [`Query::iter`].
#[must_use = "iterators are lazy"]
pub struct Iter<'w, 's, Q: Term, F: Filter = ()> {
    rows: RowWalk<'w, Q, F, false>,
    query: PhantomData<&'s ()>,
}

/// Borrows a query's entities. See [`Query::iter_mut`].
#[must_use = "iterators are lazy"]
pub struct IterMut<'w, Q: Term, F: Filter = ()> {
    rows: RowWalk<'w, Q, F, true>,
}

macro_rules! iterator {
    ($iterator:ident<$($life:lifetime),*> $item:ident $fetch:ident) => {
        impl<$($life,)* Q: Term, F: Filter> Iterator for $iterator<$($life,)* Q, F> {
            type Item = Q::$item<$($life),*>;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                #[allow(clippy::question_mark, reason = "`?` is a call in an unoptimised build")]
                let Some(row) = self.rows.next_row() else { return None };
                let RowWalk { runs, latest, now, .. } = &self.rows;
                // SAFETY: the row is one of the latest. The iterator holds the query's borrow, and
                // yields each row once.
                Some(unsafe { Q::$fetch(&runs.cursor.0, &latest.at(row, *now, runs.since)) })
            }

            #[inline(always)]
            fn fold<A, G: FnMut(A, Self::Item) -> A>(self, state: A, mut step: G) -> A {
                self.rows.fold(
                    state,
                    // SAFETY: the iterator holds the query's borrow, and yields each row once.
                    #[inline(always)]
                    move |state, cursor, at| step(state, unsafe { Q::$fetch(cursor, at) }),
                )
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.rows.size_hint()
            }

            fn count(self) -> usize {
                self.rows.count()
            }
        }

        impl<$($life,)* Q: Term, F: Filter> FusedIterator for $iterator<$($life,)* Q, F> {}
    };
}

iterator!(Iter<'w, 's> Shared fetch_shared);
iterator!(IterMut<'w> Item fetch);

impl<'w, 's, Q: Term, F: Filter> Iter<'w, 's, Q, F> {
    #[inline(always)]
    pub(super) fn new(query: &'s Query<'w, Q, F>) -> Self {
        // SAFETY: the query stays borrowed, so it lends nothing for writing.
        Self { rows: unsafe { RowWalk::new(query, query.spans()) }, query: PhantomData }
    }

    /// The entities whose terms `keep` passes.
    #[cfg(feature = "random")]
    #[inline]
    pub(super) fn entities_where(
        self,
        mut keep: impl FnMut(Q::Shared<'w, 's>) -> bool,
    ) -> Vec<Entity> {
        let mut entities = Vec::new();
        self.rows.fold(
            (),
            #[inline(always)]
            |(), cursor, at| {
                // SAFETY: the iterator holds the query's borrow, and the row is only read.
                if keep(unsafe { Q::fetch_shared(cursor, at) }) {
                    entities.push(at.entity);
                }
            },
        );
        entities
    }

    pub(super) fn into_pairs(self) -> Pairs<'w, 's, Q, F> {
        Pairs { firsts: self, current: None }
    }
}

impl<'w, Q: Term, F: Filter> IterMut<'w, Q, F> {
    #[inline(always)]
    pub(super) fn new(query: Query<'w, Q, F>) -> Self {
        // SAFETY: the query is consumed, so it lends nothing else.
        Self { rows: unsafe { RowWalk::new(&query, query.spans()) } }
    }

    /// Lends each row as plain references.
    #[inline(always)]
    pub(super) fn lend_rows(self, mut visit: impl FnMut(Q::Lent<'_>)) {
        self.rows.fold(
            (),
            // SAFETY: the cursor matches the row, which is stamped and lent once.
            #[inline(always)]
            move |(), cursor, at| visit(Q::lend(&mut unsafe { Q::fetch(cursor, at) })),
        );
    }

    /// As [`lend_rows`](Self::lend_rows), and passes a value from each row to the next.
    #[inline(always)]
    pub(super) fn fold_lent<A>(self, state: A, mut step: impl FnMut(A, Q::Lent<'_>) -> A) -> A {
        self.rows.fold(
            state,
            // SAFETY: the cursor matches the row, which is stamped and lent once.
            #[inline(always)]
            move |state, cursor, at| step(state, Q::lend(&mut unsafe { Q::fetch(cursor, at) })),
        )
    }

    /// Lends each run as slices.
    #[inline(always)]
    pub(super) fn lend_runs(self, mut visit: impl FnMut(Q::Chunk<'_>)) {
        const {
            assert!(
                !Q::SHAPE.facts.unsliceable,
                "`for_each_chunk` has no slices of a sparse component, a `Mut`, `Targets` or `Sources`; use `for_each`"
            );
        }
        let now = self.rows.now;
        self.rows.fold_runs::<(), false>(
            (),
            #[inline(always)]
            move |(), cursor, run| {
                let len = run.rows().len();
                // SAFETY: the cursor matches the run's rows, which are stamped and lent once.
                visit(unsafe {
                    Q::fetch_chunk(cursor, &At { len, ..run.at(run.start, now, Tick::START) })
                });
            },
        );
    }

    /// Lends each row together with each of the rows after it.
    #[inline(always)]
    pub(super) fn lend_pairs(mut self, mut visit: impl FnMut(Q::Lent<'_>, Q::Lent<'_>)) {
        while let Some(at) = self.rows.next() {
            // SAFETY: the cursor matches the row, which is stamped. The clone goes on after this
            // row, and lends the others only until it returns.
            let mut first = unsafe { Q::fetch(self.rows.cursor(), &at) };
            Self { rows: self.rows.clone() }.lend_rows(|second| visit(Q::lend(&mut first), second));
        }
    }
}

impl<Q: Term, F: Filter> Clone for Iter<'_, '_, Q, F> {
    fn clone(&self) -> Self {
        Self { rows: self.rows.clone(), query: PhantomData }
    }
}

/// Reads every pair of a query's entities. See [`Query::pairs`].
#[must_use = "iterators are lazy"]
pub struct Pairs<'w, 's, Q: Term, F: Filter = ()> {
    firsts: Iter<'w, 's, Q, F>,
    /// The row of the first entity, and the entities after it.
    current: Option<(At, Iter<'w, 's, Q, F>)>,
}

impl<'w, 's, Q: Term, F: Filter> Iterator for Pairs<'w, 's, Q, F> {
    type Item = (Q::Shared<'w, 's>, Q::Shared<'w, 's>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some((first, seconds)) = &mut self.current
                && let Some(second) = seconds.next()
            {
                // SAFETY: `firsts` has not moved since it yielded this row, which is only read.
                let first = unsafe { Q::fetch_shared(self.firsts.rows.cursor(), first) };
                return Some((first, second));
            }
            self.current = None;
            self.current = Some((self.firsts.rows.next()?, self.firsts.clone()));
        }
    }
}

impl<Q: Term, F: Filter> FusedIterator for Pairs<'_, '_, Q, F> {}

/// A query's rows, cut into pieces that threads can borrow at the same time.
pub(super) struct Divided<'w, Q: Term, F: Filter> {
    query: Query<'w, Q, F>,
    pieces: Pieces<'w>,
}

impl<'w, Q: Term, F: Filter> Divided<'w, Q, F> {
    /// Where the pieces end depends on the state alone.
    #[inline]
    pub(super) fn new(query: Query<'w, Q, F>) -> Self {
        let spans = query.spans();
        let mut rows = spans.whole_tables();
        if Runs::<QueryCursor<Q, F>>::PER_ROW {
            // SAFETY: the spans are the query's, which lends nothing meanwhile.
            let mut runs = unsafe { RowWalk::<Q, F, false>::new(&query, spans) }.runs;
            rows = rows_to_divide(rows, &mut || runs.take_window());
        }
        Self { pieces: Pieces::new(&rows, query.scope.grain as usize), query }
    }

    /// As [`new`](Self::new), for a loop that cannot tell where its pieces end.
    #[inline]
    pub(super) fn by_row(query: Query<'w, Q, F>) -> Self {
        let grain = if is_alone() { usize::MAX } else { query.scope.grain as usize };
        Self { pieces: Pieces::new(&query.spans().into_vec(), grain), query }
    }

    pub(super) fn len(&self) -> usize {
        self.pieces.len()
    }

    /// On any threads, calls `start` with the number of each piece, and then `work` with the result
    /// and each part of the piece in turn.
    #[inline]
    pub(super) fn run<S>(
        self,
        start: impl Fn(usize) -> S + Sync,
        work: impl Fn(&mut S, IterMut<'w, Q, F>) + Sync,
    ) {
        let query = &self.query;
        self.pieces.run(site_of(&work), &|piece, spans| {
            let mut state = start(piece);
            for span in spans {
                let no_spans = Spans::new(query.scope.storage, &[], None);
                // SAFETY: the query is consumed, and no two of its spans share a row.
                let mut rows = unsafe { RowWalk::new(query, no_spans) };
                rows.runs.enter(span.clone());
                work(&mut state, IterMut { rows });
            }
        });
    }
}

debug_by_name! {
    [Q: Term, F: Filter] Iter<'_, '_, Q, F>;
    [Q: Term, F: Filter] IterMut<'_, Q, F>;
    [Q: Term, F: Filter] Pairs<'_, '_, Q, F>;
}
