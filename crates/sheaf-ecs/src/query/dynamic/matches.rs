//! The rows that a run-time query matches, and lending their columns.

use std::fmt;
use std::sync::Arc;

use super::claims::{Claim, Grants};
use super::pattern::Solver;
use super::sieve::{cut_by_state, matching_spans};
use super::{Bindings, Column, DynamicQuery, FieldColumn, Permit, Select, SoaColumns, Terms};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::{Now, Strided, StridedMut, Tick};
use crate::base::schema::plain::Plain;
use crate::query::kernel::at_current_width;
use crate::query::parallel::{Pieces, site_of};
use crate::query::spans::RowSpan;
use crate::storage::component::{Borrow, ComponentId, Split};
use crate::storage::{Place, Storage, Ticks};

/// The entities that a [`DynamicQuery`] matches. `MUT` is whether their columns can be written.
#[must_use]
pub struct Matches<'w, const MUT: bool = false> {
    lender: Lender<'w>,
    spans: Vec<RowSpan<'w>>,
}

/// A run of matching rows, whose columns are borrowed one by one. It can go to another thread.
pub struct Chunk<'w, const MUT: bool = false> {
    lender: Lender<'w>,
    span: RowSpan<'w>,
    grants: Grants,
}

/// A storage, with the terms that say which of its columns may be lent.
#[derive(Clone)]
pub(super) struct Lender<'w> {
    pub(super) storage: &'w Storage,
    pub(super) terms: Arc<Terms>,
    /// What else limits them, if other systems may be running.
    pub(super) permit: Option<&'w Permit>,
    now: Now,
}

/// What a query needs to run in a system, beside others.
#[derive(Clone, Copy)]
pub(crate) struct Beside<'w> {
    pub(crate) permit: &'w Permit,
    /// When the system last ran.
    pub(crate) since: Tick,
}

/// Finds the holder of a key.
type KeyLookup<'a> = &'a dyn Fn(&str) -> Option<Entity>;

impl Storage {
    pub(crate) fn select(&self, query: &DynamicQuery, keys: KeyLookup) -> Result<Matches<'_>> {
        // SAFETY: the storage is borrowed, and nothing is lent for writing.
        unsafe { Matches::new(self, query, keys, None, Now::default()) }
    }

    pub(crate) fn select_mut(
        &mut self,
        query: &DynamicQuery,
        keys: KeyLookup,
    ) -> Result<Matches<'_, true>> {
        let now = self.clock.now();
        // SAFETY: the storage is borrowed mutably.
        unsafe { Matches::new(self, query, keys, None, now) }
    }

    pub(crate) fn bindings(
        &self,
        query: &DynamicQuery,
        keys: KeyLookup,
        beside: Option<Beside>,
    ) -> Result<Bindings> {
        let (spans, solver) = self.solve(query, keys, beside)?;
        let entities = spans.iter().flat_map(RowSpan::entities).copied();
        match solver {
            Some(solver) => solver.bindings(entities),
            None => Ok(Bindings::of_this(entities.collect())),
        }
    }

    /// The rows that match, and the solver of the query's pattern if it has one.
    fn solve<'w: 'q, 'q>(
        &'w self,
        query: &'q DynamicQuery,
        keys: KeyLookup,
        beside: Option<Beside>,
    ) -> Result<(Vec<RowSpan<'w>>, Option<Solver<'q>>)> {
        let DynamicQuery { terms, work_limit, .. } = query;
        let tables = query.tables(self)?;
        if let Some(Beside { permit, .. }) = beside {
            let check = |read| permit.check_component(self.components.resolve(read)?, false);
            terms.read().try_for_each(check)?;
        }
        let since = query.since.or(beside.map(|beside| beside.since)).unwrap_or(Tick::START);
        let pattern = terms.pattern.as_deref();
        let solver = pattern.map(|pattern| Solver::new(self, pattern, since, *work_limit, keys));
        let spans = matching_spans(self, terms, tables.ids(self), since, solver.as_ref());
        match &solver {
            Some(it) => Ok((it.narrow(spans)?, solver)),
            None => Ok((spans, None)),
        }
    }
}

impl<'w, const MUT: bool> Matches<'w, MUT> {
    /// # Safety
    /// During `'w` nothing else writes what the permit lets this read. If `MUT`, nothing else touches
    /// what it lets this write. Without a permit, that goes for every component.
    pub(crate) unsafe fn new(
        storage: &'w Storage,
        query: &DynamicQuery,
        keys: KeyLookup,
        beside: Option<Beside<'w>>,
        now: Now,
    ) -> Result<Self> {
        let (spans, _) = storage.solve(query, keys, beside)?;
        let permit = beside.map(|beside| beside.permit);
        Ok(Self { lender: Lender { storage, terms: query.terms.clone(), permit, now }, spans })
    }

    /// How many entities match.
    pub fn len(&self) -> usize {
        self.spans.iter().map(|span| span.rows.len()).sum()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The entities, in query order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.spans.iter().flat_map(RowSpan::entities).copied()
    }

    /// Calls `visit` with the selected slices of each run of rows. Runs have no promised length.
    /// It is compiled for each [vector width](crate::query::VectorWidth), and one is picked at run time.
    ///
    /// Fails, visiting nothing, if the query does not promise a selected component, or if a column
    /// is selected twice and once for writing.
    #[inline(always)]
    pub fn for_each_chunk<S: Select<MUT>>(
        &mut self,
        selection: S,
        visit: impl FnMut(S::Slices<'_>),
    ) -> Result<()> {
        let mut grants = Grants::default();
        let claims = grants.add(&selection, &self.lender)?;
        // SAFETY: the claims were granted, and the matches are borrowed mutably.
        unsafe { self.lender.visit::<S, MUT>(&self.spans, claims, &selection, visit) };
        Ok(())
    }

    /// As [`for_each_chunk`](Self::for_each_chunk), in no particular order, on the threads that
    /// [`Query::par_for_each`](crate::Query::par_for_each) uses. Where the slices end depends on
    /// the state alone, so each has one row if the query lends the values of a sparse component.
    pub fn par_for_each_chunk<S: Select<MUT> + Sync>(
        &mut self,
        selection: S,
        visit: impl Fn(S::Slices<'_>) + Sync,
    ) -> Result<()> {
        let mut grants = Grants::default();
        let claims = grants.add(&selection, &self.lender)?;
        let spans = cut_by_state(self.lender.storage, &self.lender.terms, &self.spans);
        // SAFETY: the claims were granted, the matches are borrowed mutably, and no two pieces
        // share a row.
        Pieces::new(&spans, 0).run(site_of(&visit), &|_, spans| unsafe {
            self.lender.visit::<S, MUT>(spans, claims, &selection, &visit);
        });
        Ok(())
    }

    /// The runs of rows, in query order. Their slices last as long as the borrow of the world.
    pub fn into_chunks(self) -> impl ExactSizeIterator<Item = Chunk<'w, MUT>> + Send {
        let Self { lender, spans } = self;
        let chunk = move |span| Chunk { lender: lender.clone(), span, grants: Grants::default() };
        spans.into_iter().map(chunk)
    }
}

impl<'w, const MUT: bool> Chunk<'w, MUT> {
    /// The entity in each row. There is at least one.
    pub fn entities(&self) -> &'w [Entity] {
        self.span.entities()
    }

    /// Whether every row has the component. Only for one that is sparse, and is a tag or is not among
    /// the query's [`components`](DynamicQuery::components), can the rows differ.
    pub fn has(&self, component: ComponentId) -> Result<bool> {
        let storage = self.lender.storage;
        let index = storage.components.resolve(component)?.index();
        Ok(match storage.sparse.get(index, self.span.table.realm()) {
            Some(set) => self.entities().iter().all(|entity| set.contains(*entity)),
            None => self.span.table.has(index),
        })
    }

    /// Borrows the selected slices, which threads can share or split.
    ///
    /// Fails as [`Matches::for_each_chunk`] does. Columns that this chunk lent earlier count too.
    pub fn get<S: Select<MUT>>(&mut self, selection: S) -> Result<S::Slices<'w>> {
        let claims = self.grants.add(&selection, &self.lender)?;
        // SAFETY: the rows are this chunk's alone, and the claims clash with none that it granted.
        Ok(selection.fetch(&mut unsafe { self.lender.loan(&self.span, claims) }))
    }
}

impl<'w> Lender<'w> {
    /// # Safety
    /// `span` is part of one that the terms matched, and `claims` were granted. Until the loan's
    /// slices are dropped, nothing else borrows against those claims in the span's rows.
    #[inline(always)]
    unsafe fn loan<'l>(&self, span: &'l RowSpan<'w>, claims: &'l [Claim]) -> Loan<'l, 'w> {
        precondition!(span.rows.start < span.rows.end, "a span has a row");
        precondition!(span.rows.end <= span.table.len(), "a span is within its table");
        Loan { storage: self.storage, span, claims, now: self.now }
    }

    /// # Safety
    /// The contract of [`loan`](Self::loan) holds for each of the spans during the call.
    #[inline(always)]
    unsafe fn visit<S: Select<MUT>, const MUT: bool>(
        &self,
        spans: &[RowSpan<'w>],
        claims: &[Claim],
        selection: &S,
        mut visit: impl FnMut(S::Slices<'_>),
    ) {
        at_current_width(
            #[inline(always)]
            move || {
                for span in spans {
                    // SAFETY: the claims are free in the span, and its slices last only for the call.
                    visit(selection.fetch(&mut unsafe { self.loan(span, claims) }));
                }
            },
        );
    }
}

/// The columns that were granted in one span. Each is taken once, in the order of its claim.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Loan<'l, 'w> {
    storage: &'w Storage,
    span: &'l RowSpan<'w>,
    /// The claims that are left.
    claims: &'l [Claim],
    now: Now,
}

impl<'w> Loan<'_, 'w> {
    #[inline]
    pub(super) fn entities(&self) -> &'w [Entity] {
        self.span.entities()
    }

    /// Whether the span's entities have `component`.
    #[inline]
    pub(super) fn has(&self, component: ComponentId) -> bool {
        self.place(component).is_some()
    }

    /// Gives up the next `count` claims.
    #[inline]
    pub(super) fn skip(&mut self, count: usize) {
        self.claims = &self.claims[count..];
    }

    #[inline(always)]
    pub(super) fn slice<T: 'static, B: Borrow>(&mut self, column: Column<T>) -> B::Slice<'w, T> {
        let Place { lane, row } = self.open(&column.claim(B::WRITES));
        let len = self.span.rows.len();
        // SAFETY: the claim lets `B` borrow this lane in the span's rows. It holds `T`s, as making
        // the handle checked.
        unsafe { B::slice((*lane.add(column.lane)).start.cast::<T>().add(row), len) }
    }

    #[inline]
    pub(super) fn strided<T: Plain>(&mut self, field: FieldColumn<T>) -> Strided<'w, T> {
        let (start, stride) = self.open_field(field, false);
        // SAFETY: the claim lets the field be read in the span's rows.
        unsafe { Strided::new(start, stride, self.span.rows.len()) }
    }

    #[inline]
    pub(super) fn strided_mut<T: Plain>(&mut self, field: FieldColumn<T>) -> StridedMut<'w, T> {
        let (start, stride) = self.open_field(field, true);
        // SAFETY: the claim lets the field be written in the span's rows, and any `T` is valid there.
        unsafe { StridedMut::new(start, stride, self.span.rows.len()) }
    }

    /// Where the field is in the span's first row, and the step to the next.
    #[inline]
    fn open_field<T: Plain>(&mut self, field: FieldColumn<T>, writes: bool) -> (*mut T, usize) {
        let Place { lane, row } = self.open(&field.claim(writes));
        // SAFETY: making the handle checked that the component has this lane.
        let lane = unsafe { &*lane.add(field.place.lane) };
        (lane.at(row).wrapping_add(field.place.offset).cast(), lane.width())
    }

    #[inline]
    pub(super) fn soa_slices<C: Split, B: Borrow>(
        &mut self,
        columns: SoaColumns<C>,
    ) -> C::Slices<'w, B> {
        let Place { lane, row } = self.open(&columns.claim(B::WRITES));
        let mut starts = C::NULL;
        let mut part = 0;
        C::each_lane(0, &mut |field| {
            starts.as_mut()[part] = match size_of::<C>() {
                // The component may have no column, and its slices cover no memory.
                0 => field.layout.dangling_ptr().as_ptr(),
                // SAFETY: making the handle checked that the component's lanes are those of `C`.
                _ => unsafe { (*lane.add(part)).start },
            };
            part += 1;
        });
        // SAFETY: the claim lets `B` borrow all of these lanes in the span's rows.
        unsafe { C::slices::<B>(starts.as_ref(), row, self.span.rows.len()) }
    }

    /// Uses up the next claim, which must be the `wanted` one, and gives the place of the span's
    /// first value. If the claim writes, the values are marked as written.
    #[inline(always)]
    fn open(&mut self, wanted: &Claim) -> Place {
        let component = wanted.component;
        let is_next = |claim: &Claim| {
            claim.component == component
                && claim.bytes == wanted.bytes
                && claim.writes == wanted.writes
        };
        assert!(self.claims.split_off_first().is_some_and(is_next), "columns are taken as claimed");
        let place =
            self.place(component).expect("the rows have every component that is not optional");
        if wanted.writes {
            self.mark_written(component, place);
        }
        place
    }

    /// Stamps the span's values of `component`, which start at `place`, and sets their ticks.
    #[inline]
    fn mark_written(&self, component: ComponentId, place: Place) {
        let info = self.storage.components.info(component.index());
        let rows = place.row..place.row + self.span.rows.len();
        // SAFETY: the rows are the column's, and there is at least one. A column's first lane has
        // marks, and the ticks of a row are written only by the one holder of its span.
        unsafe {
            if !info.lanes.is_empty() {
                (*place.lane).set_marks(rows.clone(), self.now.stamp);
            }
            if info.tracked {
                let ticks = Ticks(place.lane.add(info.lanes.len()));
                let changed = ticks.changed().add(rows.start);
                std::slice::from_raw_parts_mut(changed, rows.len()).fill(self.now.tick);
                ticks.set_highest(rows, self.now.tick);
            }
        }
    }

    /// Where the first row's value of `component` is, if it has one.
    #[inline(always)]
    fn place(&self, component: ComponentId) -> Option<Place> {
        if let Some(lane) = self.span.table.column(component.index()) {
            return Some(Place { lane, row: self.span.rows.start });
        }
        self.sparse_place(component)
    }

    #[inline]
    fn sparse_place(&self, component: ComponentId) -> Option<Place> {
        let set = self.storage.sparse.get(component.index(), self.span.table.realm())?;
        let row = set.row(self.entities()[0])?;
        precondition!(set.entities()[row..].starts_with(self.entities()), "values are consecutive");
        Some(Place { lane: set.lane(), row })
    }
}

impl<const MUT: bool> fmt::Debug for Matches<'_, MUT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matches").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl<const MUT: bool> fmt::Debug for Chunk<'_, MUT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunk").field("rows", &self.span.rows.len()).finish_non_exhaustive()
    }
}
