//! The `Query` type: what it holds, how it is made and how it is narrowed.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use super::runs::{Runs, Spans};
use super::{Filter, ReadOnly, Term, With, Without};
use crate::base::entity::TableId;
use crate::base::memory::{Now, Tick};
use crate::base::name::Short;
use crate::storage::bundle::{Access, Bundle, Cursor, Shape};
use crate::storage::{Storage, Table};

/// The entities that have the [terms](Term) `Q` and pass the [filters](Filter) `F`.
///
/// It comes from [`World::query`](crate::World::query) or
/// [`World::query_mut`](crate::World::query_mut). Entities are visited table by table, in an order
/// that depends only on the components' names and on the calls made to the world. Those with
/// [`Disabled`](crate::Disabled) are skipped unless a term or a filter mentions it.
#[must_use = "a query does nothing until it is iterated"]
pub struct Query<'w, Q: Term, F: Filter = ()> {
    pub(super) scope: Scope<'w>,
    pub(super) cursor: Cursors<Q, F>,
    terms: PhantomData<fn() -> (Q, F)>,
}

pub(super) type Cursors<Q, F> = (<Q as Term>::Cursor, <F as Filter>::Cursor);

/// Where and when a query runs.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'w> {
    pub(crate) storage: &'w Storage,
    /// The matching tables, if the caller keeps them; otherwise the storage's cache has them.
    pub(crate) tables: Option<&'w [TableId]>,
    pub(crate) since: Tick,
    pub(crate) now: Now,
    /// Whether others may be writing the columns that the query does not list, as in a system.
    pub(crate) shared: bool,
}

impl<'w> Scope<'w> {
    /// The scope of a query that has all of `storage` to itself, or shares it with readers only.
    #[inline(always)]
    pub(crate) fn whole(storage: &'w Storage, now: Now) -> Self {
        Self { storage, tables: None, since: Tick::START, now, shared: false }
    }
}

// SAFETY: a query stands for references to components, which are `Send + Sync`.
unsafe impl<Q: Term, F: Filter> Send for Query<'_, Q, F> {}
// SAFETY: as above; its `&self` methods only read.
unsafe impl<Q: Term, F: Filter> Sync for Query<'_, Q, F> {}

impl Storage {
    #[inline(always)]
    pub(crate) fn query<Q: ReadOnly>(&self) -> Query<'_, Q> {
        // SAFETY: the query only reads, and whoever writes through a shared storage keeps it from
        // safe code meanwhile.
        unsafe { Query::new(Scope::whole(self, Now::default())) }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn query_mut<Q: Term>(&mut self) -> Query<'_, Q> {
        if const { Q::SHAPE.may_alias() } {
            refuse_aliasing(Q::SHAPE, std::any::type_name::<Q>());
        }
        let now = self.clock.now();
        // SAFETY: the storage is borrowed mutably, and the terms do not overlap.
        unsafe { Query::new(Scope::whole(self, now)) }
    }
}

#[cold]
#[track_caller]
fn refuse_aliasing(shape: &Shape, query: &str) {
    if let Err(error) = shape.check_aliasing() {
        panic!("in the query `{}`, {error}", Short(query));
    }
}

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    pub(crate) const SHAPE: &'static Shape = &Shape::all(&[Q::SHAPE, F::SHAPE]);

    /// # Safety
    /// `Q::SHAPE` passes `check_aliasing`. During `'w`, in the rows that match, nothing else writes
    /// what [`SHAPE`](Self::SHAPE) reads or touches what it writes; unless the scope is `shared`,
    /// nothing else writes at all.
    #[inline(always)]
    pub(crate) unsafe fn new(scope: Scope<'w>) -> Self {
        Self { scope, cursor: Cursor::resolve(scope.storage), terms: PhantomData }
    }

    /// Keeps only the entities that have all of `B`.
    #[inline(always)]
    pub fn with<B: Bundle>(self) -> Query<'w, Q, (F, With<B>)> {
        self.filter()
    }

    /// Leaves out the entities that have all of `B`.
    #[inline(always)]
    pub fn without<B: Bundle>(self) -> Query<'w, Q, (F, Without<B>)> {
        self.filter()
    }

    /// Keeps only the entities that pass `G`.
    ///
    /// # Panics
    /// In a system, if `G` tests changes to a component that the query's type does not use.
    #[inline(always)]
    #[track_caller]
    pub fn filter<G: Filter>(self) -> Query<'w, Q, (F, G)> {
        if G::SHAPE.facts.reads_ticks && self.scope.shared {
            refuse_undeclared_ticks(Self::SHAPE, G::SHAPE);
        }
        let cursor = (self.cursor.0, (self.cursor.1, G::Cursor::resolve(self.scope.storage)));
        Query { scope: Scope { tables: None, ..self.scope }, cursor, terms: PhantomData }
    }

    /// Makes [`Added`](super::Added) and [`Changed`](super::Changed) pass what happened after
    /// `tick`, which came from [`World::tick`](crate::World::tick).
    ///
    /// Outside a system they otherwise pass every entity that has the component.
    #[inline(always)]
    pub fn since(mut self, tick: Tick) -> Self {
        self.scope.since = tick;
        self
    }

    /// Borrows the query as one that can be narrowed or consumed, leaving this one for later.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Query<'_, Q, F> {
        Query { scope: self.scope, cursor: self.cursor, terms: PhantomData }
    }

    /// Points `cursor` at `table`, and says whether any of its rows can match.
    #[inline(always)]
    pub(crate) fn admits(cursor: &mut Cursors<Q, F>, table: &Table) -> bool {
        (Self::SHAPE.facts.mentions_disabled || !table.is_disabled()) && cursor.bind(table)
    }

    #[inline(always)]
    pub(super) fn spans(&self) -> Spans<'w> {
        let Scope { storage, tables, .. } = self.scope;
        let tables =
            tables.unwrap_or_else(|| storage.matching(TypeId::of::<Cursors<Q, F>>(), Self::test));
        if Cursors::<Q, F>::LINKS
            // SAFETY: the cursor is of this storage.
            && let Some(spans) = Spans::among(storage, tables, |most| unsafe { self.cursor.shortlist(most) })
        {
            return spans;
        }
        Spans::new(storage, tables, Self::SHAPE)
    }

    /// Whether any row of `table` can match.
    pub(crate) fn test(storage: &Storage, table: &Table) -> bool {
        Self::admits(&mut Cursor::resolve(storage), table)
    }

    /// The runs of `spans`, which are this query's.
    ///
    /// The result must not outlive the borrow of the query, unless that is consumed.
    #[inline(always)]
    pub(super) fn runs(&self, spans: Spans<'w>) -> Runs<'w, Cursors<Q, F>> {
        // SAFETY: the cursor is of this storage, and the query may read the ticks that it lists.
        unsafe { Runs::new(self.cursor, spans, self.scope.since) }
    }
}

#[cold]
#[track_caller]
fn refuse_undeclared_ticks(declared: &Shape, filter: &Shape) {
    let mut undeclared = None;
    filter.each_access(&mut |tested, access| {
        let mut known = access != Access::Ticks;
        declared.each_access(&mut |used, _| known |= used.type_id == tested.type_id);
        undeclared = undeclared.or((!known).then_some(tested));
    });
    if let Some(name) = undeclared.map(|tested| tested.name()) {
        panic!(
            "a system's query cannot start testing changes to `{name}` while it runs\n\
             help: put the filter in the parameter's type, so that the schedule knows of it"
        );
    }
}

impl<Q: ReadOnly, F: Filter> Clone for Query<'_, Q, F> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { scope: self.scope, cursor: self.cursor, terms: PhantomData }
    }
}

impl<Q: Term, F: Filter> fmt::Debug for Query<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (terms, filters) = (std::any::type_name::<Q>(), std::any::type_name::<F>());
        write!(f, "Query<{}, {}>", Short(terms), Short(filters))
    }
}
