//! The loops that take a closure: vectorised, by chunk, in parallel and over pairs.

use std::sync::{Mutex, PoisonError};

use super::iter::Rows;
use super::parallel::Pieces;
use super::runs::{Span, Spans};
use super::{Filter, Query, ReadOnly, Term};
use crate::storage::bundle::At;
use crate::storage::component::sealed::Sealed;

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// Calls `visit` with plain references to each entity's terms. This is the fastest loop: it is
    /// compiled for each [vector width](super::VectorWidth), and one is picked at run time.
    #[inline(always)]
    pub fn for_each(&mut self, visit: impl FnMut(Q::Lent<'_>)) {
        // SAFETY: the query is borrowed mutably.
        unsafe { visit_rows(Rows::new(self, self.spans()), visit) }
    }

    /// Calls `visit` with slices over each run of matching rows. Runs have no promised length.
    ///
    /// An `soa` component comes as a struct with a slice per field. Sparse components and
    /// [`Mut`](super::Mut) have no slices, and do not compile here; sparse filters do.
    #[inline(always)]
    pub fn for_each_chunk(&mut self, visit: impl FnMut(Q::Chunk<'_>)) {
        // SAFETY: the query is borrowed mutably.
        unsafe { self.visit_runs(Rows::new(self, self.spans()), visit) }
    }

    /// As [`for_each`](Self::for_each), on the threads of the current rayon pool, in no
    /// particular order. Without the `parallel` feature it runs on the calling thread.
    #[inline]
    pub fn par_for_each(&mut self, visit: impl Fn(Q::Lent<'_>) + Sync) {
        Pieces::new(self.spans()).run(&|_, spans| {
            for span in spans {
                // SAFETY: the query is borrowed mutably, and no two spans share a row.
                unsafe { visit_rows(self.rows_of(span), &visit) }
            }
        });
    }

    /// As [`for_each_chunk`](Self::for_each_chunk), on threads as in
    /// [`par_for_each`](Self::par_for_each).
    #[inline]
    pub fn par_for_each_chunk(&mut self, visit: impl Fn(Q::Chunk<'_>) + Sync) {
        Pieces::new(self.spans()).run(&|_, spans| {
            for span in spans {
                // SAFETY: the query is borrowed mutably, and no two spans share a row.
                unsafe { self.visit_runs(self.rows_of(span), &visit) }
            }
        });
    }

    /// As [`par_for_each`](Self::par_for_each). The rows are cut into pieces that follow one
    /// another in query order, and each piece is visited in order with its own entry of `states`.
    #[inline]
    pub(crate) fn par_for_each_in_pieces<S: Default + Send>(
        &mut self,
        states: &mut Vec<Mutex<S>>,
        visit: impl Fn(Q::Lent<'_>, &mut S) + Sync,
    ) {
        let pieces = Pieces::new(self.spans());
        states.resize_with(states.len().max(pieces.len()), Mutex::default);
        pieces.run(&|piece, spans| {
            let mut state = states[piece].lock().unwrap_or_else(PoisonError::into_inner);
            for span in spans {
                // SAFETY: the query is borrowed mutably, and no two spans share a row.
                unsafe { visit_rows(self.rows_of(span), |item| visit(item, &mut state)) }
            }
        });
    }

    /// Calls `visit` once for each unordered pair of distinct entities, the earlier in query order
    /// first.
    #[inline]
    pub fn for_each_pair(&mut self, mut visit: impl FnMut(Q::Lent<'_>, Q::Lent<'_>)) {
        let mut firsts = Rows::<Q, F, true>::new(self, self.spans());
        while let Some(at) = firsts.next() {
            // SAFETY: the query is borrowed mutably, and the clone goes on after this row.
            unsafe {
                let mut first = Q::fetch(firsts.cursor(), at);
                visit_rows(firsts.clone(), |second| visit(Q::lend(&mut first), second));
            }
        }
    }

    #[inline(always)]
    fn rows_of(&self, span: &Span<'w>) -> Rows<'w, Q, F, true> {
        let mut rows = Rows::new(self, Spans::none(self.scope.storage));
        rows.runs.enter(span.clone());
        rows
    }

    /// # Safety
    /// As for [`visit_rows`].
    #[inline(always)]
    unsafe fn visit_runs(&self, rows: Rows<'w, Q, F, true>, mut visit: impl FnMut(Q::Chunk<'_>)) {
        const {
            assert!(
                !Q::SHAPE.facts.unsliceable,
                "`for_each_chunk` has no slices of a sparse component or a `Mut`; use `for_each`"
            );
        }
        let now = self.scope.now;
        // SAFETY: the caller's promise; each run is lent once, and only for the call.
        unsafe {
            rows.fold_runs(
                (),
                #[inline(always)]
                move |(), cursor, run| {
                    visit(Q::fetch_chunk(
                        cursor,
                        At { len: run.rows().len(), ..run.at(run.start, now) },
                    ));
                },
            );
        }
    }
}

/// # Safety
/// The rows are the caller's alone in the columns that `Q` writes.
#[inline(always)]
unsafe fn visit_rows<Q: Term, F: Filter>(
    rows: Rows<Q, F, true>,
    mut visit: impl FnMut(Q::Lent<'_>),
) {
    // SAFETY: the caller's promise; each row is lent once, and only for the call.
    unsafe {
        rows.fold(
            (),
            #[inline(always)]
            move |(), cursor, at| visit(Q::lend(&mut Q::fetch(cursor, at))),
        );
    }
}

/// Lets a query that only reads run its loops through a shared reference.
pub trait ReadLoops<Q: ReadOnly>: Sealed {
    /// See [`Query::for_each`].
    fn for_each(&self, visit: impl FnMut(Q::Lent<'_>));
    /// See [`Query::for_each_chunk`].
    fn for_each_chunk(&self, visit: impl FnMut(Q::Chunk<'_>));
    /// See [`Query::par_for_each`].
    fn par_for_each(&self, visit: impl Fn(Q::Lent<'_>) + Sync);
    /// See [`Query::par_for_each_chunk`].
    fn par_for_each_chunk(&self, visit: impl Fn(Q::Chunk<'_>) + Sync);
}

impl<Q: Term, F: Filter> Sealed for Query<'_, Q, F> {}

impl<Q: ReadOnly, F: Filter> ReadLoops<Q> for Query<'_, Q, F> {
    #[inline(always)]
    fn for_each(&self, visit: impl FnMut(Q::Lent<'_>)) {
        Query::for_each(&mut self.clone(), visit);
    }

    #[inline(always)]
    fn for_each_chunk(&self, visit: impl FnMut(Q::Chunk<'_>)) {
        Query::for_each_chunk(&mut self.clone(), visit);
    }

    #[inline]
    fn par_for_each(&self, visit: impl Fn(Q::Lent<'_>) + Sync) {
        Query::par_for_each(&mut self.clone(), visit);
    }

    #[inline]
    fn par_for_each_chunk(&self, visit: impl Fn(Q::Chunk<'_>) + Sync) {
        Query::par_for_each_chunk(&mut self.clone(), visit);
    }
}
