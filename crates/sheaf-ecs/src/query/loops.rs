//! The loops over a query: iterators, and those that take a closure.

use std::sync::{Mutex, PoisonError};

use super::iter::Divided;
use super::{Filter, Iter, IterMut, Pairs, Query, ReadOnly, Term};
use crate::storage::component::sealed::Sealed;

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// Reads each entity's terms.
    ///
    /// Adapters that consume the iterator, such as `sum` and `for_each`, are vectorised; a `for`
    /// loop is not.
    #[inline(always)]
    pub fn iter(&self) -> Iter<'w, '_, Q, F> {
        Iter::new(self)
    }

    /// Borrows each entity's terms.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> IterMut<'_, Q, F> {
        self.reborrow().into_iter()
    }

    /// Reads each unordered pair of distinct entities once, the earlier in query order first.
    pub fn pairs(&self) -> Pairs<'w, '_, Q, F> {
        self.iter().into_pairs()
    }

    /// Calls `visit` with plain references to each entity's terms. This is the fastest loop: it is
    /// compiled for each [vector width](super::VectorWidth), and one is picked at run time.
    #[inline(always)]
    pub fn for_each(&mut self, visit: impl FnMut(Q::Lent<'_>)) {
        self.iter_mut().lend_rows(visit);
    }

    /// Calls `visit` with slices over each run of matching rows. Runs have no promised length.
    ///
    /// An `soa` component comes as a struct with a slice per field. Sparse components and
    /// [`Mut`](super::Mut) have no slices, and do not compile here; sparse filters do.
    #[inline(always)]
    pub fn for_each_chunk(&mut self, visit: impl FnMut(Q::Chunk<'_>)) {
        self.iter_mut().lend_runs(visit);
    }

    /// As [`for_each`](Self::for_each), on the threads of the current rayon pool, in no
    /// particular order. Without the `parallel` feature it runs on the calling thread.
    #[inline]
    pub fn par_for_each(&mut self, visit: impl Fn(Q::Lent<'_>) + Sync) {
        Divided::by_row(self.reborrow()).run(|_| (), |(), rows| rows.lend_rows(&visit));
    }

    /// As [`for_each_chunk`](Self::for_each_chunk), on threads as in
    /// [`par_for_each`](Self::par_for_each). Where the slices end depends on the state alone.
    #[inline]
    pub fn par_for_each_chunk(&mut self, visit: impl Fn(Q::Chunk<'_>) + Sync) {
        Divided::new(self.reborrow()).run(|_| (), |(), rows| rows.lend_runs(&visit));
    }

    /// Maps each entity's terms to a value and combines those, on threads as in
    /// [`par_for_each`](Self::par_for_each). `identity` gives the value of no entities.
    ///
    /// Values are combined in query order, and grouped in a way that depends on the state alone. So
    /// even a sum of floats has the same bits on any number of threads, and on any platform.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # #[derive(Component)] struct Mass(f64);
    /// # let mut world = World::new();
    /// world.spawn_batch([Mass(1.5), Mass(2.0)]);
    /// let total = world.query::<&Mass>().par_reduce(|| 0.0, |mass| mass.0, |a, b| a + b);
    /// assert_eq!(total, 3.5);
    /// ```
    #[inline]
    pub fn par_reduce<T: Send>(
        &mut self,
        identity: impl Fn() -> T + Sync,
        map: impl Fn(Q::Lent<'_>) -> T + Sync,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> T {
        let pieces = Divided::new(self.reborrow());
        let totals: Vec<_> = (0..pieces.len()).map(|_| Mutex::new(None)).collect();
        pieces.run(
            |piece| totals[piece].lock().unwrap_or_else(PoisonError::into_inner),
            |total, rows| {
                let so_far = total.take().unwrap_or_else(&identity);
                **total = Some(rows.fold_lent(so_far, |total, item| combine(total, map(item))));
            },
        );
        let totals = totals.into_iter().filter_map(|total| total.into_inner().ok()?);
        totals.reduce(combine).unwrap_or_else(identity)
    }

    /// As [`par_for_each`](Self::par_for_each). The rows are cut into pieces that follow one
    /// another in query order, and each piece is visited in order with its own entry of `states`.
    #[inline]
    pub(crate) fn par_for_each_in_pieces<S: Default + Send>(
        &mut self,
        states: &mut Vec<Mutex<S>>,
        visit: impl Fn(Q::Lent<'_>, &mut S) + Sync,
    ) {
        let pieces = Divided::by_row(self.reborrow());
        states.resize_with(states.len().max(pieces.len()), Mutex::default);
        pieces.run(
            |piece| states[piece].lock().unwrap_or_else(PoisonError::into_inner),
            |state, rows| rows.lend_rows(|item| visit(item, state)),
        );
    }

    /// Calls `visit` once for each unordered pair of distinct entities, the earlier in query order
    /// first.
    #[inline]
    pub fn for_each_pair(&mut self, visit: impl FnMut(Q::Lent<'_>, Q::Lent<'_>)) {
        self.iter_mut().lend_pairs(visit);
    }
}

impl<'w, Q: Term, F: Filter> IntoIterator for Query<'w, Q, F> {
    type Item = Q::Item<'w>;
    type IntoIter = IterMut<'w, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        IterMut::new(self)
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
    /// See [`Query::par_reduce`].
    fn par_reduce<T: Send>(
        &self,
        identity: impl Fn() -> T + Sync,
        map: impl Fn(Q::Lent<'_>) -> T + Sync,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> T;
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

    #[inline]
    fn par_reduce<T: Send>(
        &self,
        identity: impl Fn() -> T + Sync,
        map: impl Fn(Q::Lent<'_>) -> T + Sync,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> T {
        Query::par_reduce(&mut self.clone(), identity, map, combine)
    }
}
