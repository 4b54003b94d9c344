//! Iterators over a query.

use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::kernel::{Run, dispatch};
use super::runs::{Runs, Spans};
use super::state::Cursors;
use super::{Filter, Query, Term, VectorWidth};
use crate::base::memory::Now;
use crate::storage::bundle::{At, Cursor};

/// Steps through a query's rows, and stamps them if `WRITES`.
pub(super) struct Rows<'w, Q: Term, F: Filter, const WRITES: bool> {
    pub(super) runs: Runs<'w, Cursors<Q, F>>,
    /// The latest run, from the row that was last yielded on. A loop then needs only one counter.
    latest: Run,
    now: Now,
}

// SAFETY: the rows stand for references to components, which are `Send + Sync`.
unsafe impl<Q: Term, F: Filter, const WRITES: bool> Send for Rows<'_, Q, F, WRITES> {}
// SAFETY: as above.
unsafe impl<Q: Term, F: Filter, const WRITES: bool> Sync for Rows<'_, Q, F, WRITES> {}

impl<Q: Term, F: Filter, const WRITES: bool> Clone for Rows<'_, Q, F, WRITES> {
    #[inline]
    fn clone(&self) -> Self {
        Self { runs: self.runs.clone(), latest: self.latest, now: self.now }
    }
}

impl<'w, Q: Term, F: Filter, const WRITES: bool> Rows<'w, Q, F, WRITES> {
    #[inline(always)]
    pub(super) fn new(query: &Query<'w, Q, F>, spans: Spans<'w>) -> Self {
        let latest = Run { entities: std::ptr::null(), start: 0, end: 0 };
        Self { runs: query.runs(spans), latest, now: query.scope.now }
    }

    #[inline(always)]
    pub(super) fn cursor(&self) -> &Q::Cursor {
        &self.runs.cursor.0
    }

    #[inline(always)]
    fn next_run(&mut self) -> Option<Run> {
        let run = self.runs.next()?;
        if WRITES {
            // SAFETY: the cursor is bound to the run's table, and a run is not empty.
            unsafe { Q::stamp(self.cursor(), run.rows(), self.now) }
        }
        Some(run)
    }

    /// The next row, which [`cursor`](Self::cursor) then matches.
    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<At> {
        self.latest.start += 1;
        if self.latest.start >= self.latest.end {
            std::hint::cold_path();
            // Calls after the end must not count on until the row wraps, which 32 bits allow.
            self.latest.start = self.latest.end;
            self.latest = self.next_run()?;
        }
        // SAFETY: the row is one of the run's.
        Some(unsafe { self.latest.at(self.latest.start, self.now) })
    }

    /// What is left of the latest run, which may be nothing.
    #[inline(always)]
    fn rest(&self) -> Run {
        Run { start: self.latest.end.min(self.latest.start + 1), ..self.latest }
    }

    /// Calls `work` on each remaining run, compiled for the current vector width.
    ///
    /// # Safety
    /// If `WRITES`, the remaining rows are the caller's alone in the columns that `Q` writes.
    #[inline(always)]
    pub(super) unsafe fn fold_runs<A>(
        mut self,
        mut state: A,
        mut work: impl FnMut(A, &Q::Cursor, Run) -> A,
    ) -> A {
        let (width, mut rest) = (VectorWidth::current(), self.rest());
        loop {
            if rest.start == rest.end {
                let Some(run) = self.next_run() else { return state };
                rest = run;
            }
            let (mut cursor, run) = (*self.cursor(), rest);
            rest.start = run.end;
            // SAFETY: the width is the CPU's, and the cursor is bound to the run's table. The work
            // only fetches.
            unsafe {
                cursor.lighten();
                // Scattered matches come one by one, and a call would cost more than most work.
                state = if Runs::<Cursors<Q, F>>::PER_ROW && run.end == run.start + 1 {
                    work(state, &cursor, Run { end: run.start + 1, ..run })
                } else {
                    dispatch::<Q, A, WRITES>(width, &cursor, run, state, &mut work)
                };
            }
        }
    }

    /// Calls `step` on each remaining row, in a loop that can be vectorised.
    ///
    /// # Safety
    /// As for [`fold_runs`](Self::fold_runs).
    #[inline(always)]
    pub(super) unsafe fn fold<A>(
        self,
        state: A,
        mut step: impl FnMut(A, &Q::Cursor, At) -> A,
    ) -> A {
        let now = self.now;
        // SAFETY: the caller's promise, and each row is one of its run.
        unsafe {
            self.fold_runs(
                state,
                #[inline(always)]
                move |mut state, cursor, run| {
                    for row in run.rows() {
                        state = step(state, cursor, run.at(row, now));
                    }
                    state
                },
            )
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.rest().rows().len(), None)
    }

    fn count(mut self) -> usize {
        let later: usize =
            std::iter::from_fn(|| self.runs.next()).map(|run| run.rows().len()).sum();
        self.rest().rows().len() + later
    }
}

/// Reads a query's entities. See [`Query::iter`].
#[must_use = "iterators are lazy"]
pub struct Iter<'w, 's, Q: Term, F: Filter = ()> {
    rows: Rows<'w, Q, F, false>,
    query: PhantomData<&'s ()>,
}

/// Borrows a query's entities. See [`Query::iter_mut`].
#[must_use = "iterators are lazy"]
pub struct IterMut<'w, Q: Term, F: Filter = ()> {
    rows: Rows<'w, Q, F, true>,
}

macro_rules! iterator {
    ($iterator:ident<$($life:lifetime),*> $item:ident $fetch:ident) => {
        impl<$($life,)* Q: Term, F: Filter> Iterator for $iterator<$($life,)* Q, F> {
            type Item = Q::$item<$($life),*>;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                let at = self.rows.next()?;
                // SAFETY: the iterator holds the query's borrow, and yields each row once.
                Some(unsafe { Q::$fetch(self.rows.cursor(), at) })
            }

            #[inline(always)]
            fn fold<A, G: FnMut(A, Self::Item) -> A>(self, state: A, mut step: G) -> A {
                // SAFETY: as in `next`.
                unsafe {
                    self.rows.fold(
                        state,
                        #[inline(always)]
                        move |state, cursor, at| step(state, Q::$fetch(cursor, at)),
                    )
                }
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
                return Some((
                    unsafe { Q::fetch_shared(self.firsts.rows.cursor(), *first) },
                    second,
                ));
            }
            self.current = None;
            self.current = Some((self.firsts.rows.next()?, self.firsts.clone()));
        }
    }
}

impl<Q: Term, F: Filter> FusedIterator for Pairs<'_, '_, Q, F> {}

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// Reads each entity's terms.
    ///
    /// Adapters that consume the iterator, such as `sum` and `for_each`, are vectorised; a `for`
    /// loop is not.
    #[inline(always)]
    pub fn iter(&self) -> Iter<'w, '_, Q, F> {
        Iter { rows: Rows::new(self, self.spans()), query: PhantomData }
    }

    /// Borrows each entity's terms.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> IterMut<'_, Q, F> {
        self.reborrow().into_iter()
    }

    /// Reads each unordered pair of distinct entities once, the earlier in query order first.
    pub fn pairs(&self) -> Pairs<'w, '_, Q, F> {
        Pairs { firsts: self.iter(), current: None }
    }
}

impl<'w, Q: Term, F: Filter> IntoIterator for Query<'w, Q, F> {
    type Item = Q::Item<'w>;
    type IntoIter = IterMut<'w, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        IterMut { rows: Rows::new(&self, self.spans()) }
    }
}

impl<'w, 's, Q: Term, F: Filter> IntoIterator for &'s Query<'w, Q, F> {
    type Item = Q::Shared<'w, 's>;
    type IntoIter = Iter<'w, 's, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'s, Q: Term, F: Filter> IntoIterator for &'s mut Query<'_, Q, F> {
    type Item = Q::Item<'s>;
    type IntoIter = IterMut<'s, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

debug_by_name! {
    [Q: Term, F: Filter] Iter<'_, '_, Q, F>;
    [Q: Term, F: Filter] IterMut<'_, Q, F>;
    [Q: Term, F: Filter] Pairs<'_, '_, Q, F>;
}
