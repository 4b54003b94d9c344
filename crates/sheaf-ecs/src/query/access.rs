//! The `Query` type: the right to access the rows that match, and how it is made and narrowed.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::ordered::Distinct;
use super::runs::{Runs, select};
use super::spans::{Shortlist, Spans};
use super::{Filter, ReadOnly, Term, With, Without};
use crate::base::entity::{Entity, Location, NearSlots, TableId};
use crate::base::error::{Error, Result};
use crate::base::memory::{Now, Tick};
use crate::base::name::Short;
use crate::storage::bundle::{Access, At, Bundle, Cursor, Listed, Notice, Shape, missing};
use crate::storage::component::Descriptor;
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
    pub(super) cursor: QueryCursor<Q, F>,
    near: NearSlots<'w>,
    terms: PhantomData<fn() -> (Q, F)>,
}

pub(super) type QueryCursor<Q, F> = (<Q as Term>::Cursor, <F as Filter>::Cursor);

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
    /// The rows in a piece of a parallel loop, or 0 to have that chosen.
    pub(crate) grain: u32,
}

impl<'w> Scope<'w> {
    /// The scope of a query that has all of `storage` to itself, or shares it with readers only.
    #[inline(always)]
    pub(crate) fn whole(storage: &'w Storage, now: Now) -> Self {
        Self { storage, tables: None, since: Tick::START, now, shared: false, grain: 0 }
    }
}

// SAFETY: a query stands for references to components, which are `Send + Sync`.
unsafe impl<Q: Term, F: Filter> Send for Query<'_, Q, F> {}
// SAFETY: components are `Sync`, and a shared query only reads them.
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
            refuse_aliasing(Q::SHAPE, type_name::<Q>());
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
        let near = scope.storage.entities.simulated.near_slots();
        Self { scope, cursor: Cursor::resolve(scope.storage), near, terms: PhantomData }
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
    /// In a system, if `G` tests changes through a link, or to a component that the query's type does
    /// not use. Anywhere, if it tests changes through a link to a component that the query writes.
    #[inline(always)]
    #[track_caller]
    pub fn filter<G: Filter>(self) -> Query<'w, Q, (F, G)> {
        if G::SHAPE.facts.reads_ticks && self.scope.shared {
            refuse_undeclared_ticks(Self::SHAPE, G::SHAPE);
        }
        if const { G::Cursor::TICKS && G::Cursor::LINKS } {
            refuse_aliasing(Query::<Q, (F, G)>::SHAPE, type_name::<(Q, F, G)>());
        }
        let cursor = (self.cursor.0, (self.cursor.1, G::Cursor::resolve(self.scope.storage)));
        Query {
            scope: Scope { tables: None, ..self.scope },
            cursor,
            near: self.near,
            terms: PhantomData,
        }
    }

    /// Makes [`Added`](super::Added) and [`Changed`](super::Changed) pass what happened after
    /// `tick`, which came from [`World::tick`](crate::World::tick).
    ///
    /// Outside a system they otherwise pass every entity that has the component.
    #[inline(always)]
    pub fn since(mut self, tick: Tick) -> Self {
        self.scope.since = tick;
        if const { F::Cursor::LINKS } {
            self.cursor.1.notify(Notice::NewSince);
        }
        self
    }

    /// Has the `par_` loops hand out `rows` rows at a time, and always use the pool.
    ///
    /// With 0, the default, they choose the size, and use the pool when a loop is slow enough to gain.
    #[inline(always)]
    pub fn grain(mut self, rows: usize) -> Self {
        self.scope.grain = rows.try_into().unwrap_or(u32::MAX);
        self
    }

    /// Borrows the query as one that can be narrowed or consumed, so that this one stays usable.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Query<'_, Q, F> {
        Query { scope: self.scope, cursor: self.cursor, near: self.near, terms: PhantomData }
    }

    /// Whether any row of `table` can match.
    pub(crate) fn test(storage: &Storage, table: &Table) -> bool {
        (Self::SHAPE.facts.mentions_disabled || !table.is_disabled())
            && QueryCursor::<Q, F>::resolve(storage).bind(table)
    }

    /// The tables that pass [`test`](Self::test), in query order.
    #[inline(always)]
    fn tables(&self) -> &'w [TableId] {
        match self.scope.tables {
            Some(tables) => tables,
            None => self.scope.storage.matching(TypeId::of::<QueryCursor<Q, F>>(), Self::test),
        }
    }

    /// The rows that may match.
    #[inline(always)]
    pub(super) fn spans(&self) -> Spans<'w, 'w> {
        let storage = self.scope.storage;
        let tables = self.tables();
        let mut shortlist = None;
        if QueryCursor::<Q, F>::LINKS {
            // SAFETY: the cursor was resolved in this storage, which has been borrowed since.
            let linked = |most| unsafe { self.cursor.shortlist(most) };
            shortlist = Shortlist::of(storage, tables, linked);
        }
        if Self::SHAPE.facts.needs_sparse && shortlist.is_none() {
            shortlist = Shortlist::of_shape(storage, tables, Self::SHAPE);
        }
        Spans::new(storage, tables, shortlist)
    }

    /// The rows that match.
    #[inline(always)]
    pub(super) fn runs(&self) -> Runs<'_, '_, QueryCursor<Q, F>> {
        // SAFETY: the cursor was resolved in this storage. In matching rows only this query could
        // write the ticks that it tests, and it is borrowed.
        unsafe { Runs::new(self.cursor, self.spans(), self.scope.since) }
    }

    /// The row of `entity`, if it matches.
    #[inline(always)]
    pub(super) fn find(&self, entity: Entity) -> Option<MatchedRow<'w, '_, Q, F>> {
        let location = match self.near.find(entity) {
            Some(location) => location,
            None => self.scope.storage.find_visible_elsewhere(entity)?,
        };
        // SAFETY: the location was just looked up.
        unsafe { self.match_at(entity, location) }
    }

    /// As [`find`](Self::find), but it misses an entity that is transient or has a far-off index.
    #[inline(always)]
    fn find_near(&self, entity: Entity) -> Option<MatchedRow<'w, '_, Q, F>> {
        #[allow(clippy::question_mark, reason = "`?` is a call in an unoptimised build")]
        let Some(location) = self.near.find(entity) else { return None };
        // SAFETY: the location was just looked up.
        unsafe { self.match_at(entity, location) }
    }

    /// # Safety
    /// `entity` is at `location` in the query's storage.
    #[inline(always)]
    unsafe fn match_at(
        &self,
        entity: Entity,
        location: Location,
    ) -> Option<MatchedRow<'w, '_, Q, F>> {
        let storage = self.scope.storage;
        let mut cursor = self.cursor;
        let Location { table: id, row } = location;
        // SAFETY: the id is from this storage's directory.
        let table = unsafe { storage.table(id) };
        precondition!(table.entities().get(row as usize) == Some(&entity), "a location is right");
        let admitted = if Self::SHAPE.facts.mentions_disabled {
            cursor.bind(table)
        } else {
            (QueryCursor::<Q, F>::SCREENS_DISABLED || !table.is_disabled())
                && cursor.bind_enabled(Listed { id, table })
        };
        let at =
            At { entity, row: row as usize, len: 1, now: self.scope.now, since: self.scope.since };
        let tests_rows = Runs::<QueryCursor<Q, F>>::PER_ROW;
        if !admitted
            // SAFETY: the cursor is bound to the entity's table, and the window is its row.
            || tests_rows && unsafe { select(&cursor, at.window(self.scope.since), 1) } == 0
        {
            return None;
        }
        Some(MatchedRow { cursor: cursor.0, at, query: PhantomData })
    }

    /// The row of `entity` if it has the terms, whatever `Disabled` and the filters say. It is only
    /// for reading.
    #[inline(never)]
    pub(super) fn find_unfiltered(
        &self,
        entity: Entity,
    ) -> Result<Option<MatchedRow<'w, '_, Q, F>>, Undeclared> {
        let storage = self.scope.storage;
        let Some(location) = storage.entities.find(entity) else { return Ok(None) };
        let mut cursor = self.cursor.0;
        if !cursor.bind(&storage.tables[location.table.index()]) {
            return Ok(None);
        }
        let at = At {
            entity,
            row: location.row as usize,
            len: 1,
            now: self.scope.now,
            since: self.scope.since,
        };
        // SAFETY: the cursor is bound to the entity's table, the window is the entity's row, and no
        // tick is read.
        if unsafe { cursor.select::<false>(at.window(self.scope.since), 1) } == 0 {
            return Ok(None);
        }
        // A system's queries are told apart by their shapes alone, so one has the right to every row
        // of its shape, also where `Disabled`, ticks or links keep the row from matching.
        let has = |one: &Descriptor| {
            storage.has(entity, location, storage.components.index_of(one.type_id))
        };
        if self.scope.shared && !Self::SHAPE.matches(&has) {
            return Err(Undeclared);
        }
        Ok(Some(MatchedRow { cursor, at, query: PhantomData }))
    }

    /// The row of the only entity that matches.
    #[inline(always)]
    pub(super) fn only_row(&self) -> Result<MatchedRow<'w, '_, Q, F>> {
        let Scope { storage, now, since, .. } = self.scope;
        if const { Runs::<QueryCursor<Q, F>>::PER_ROW } {
            let mut runs = self.runs();
            if let Some(run) = runs.next()
                && run.end == run.start + 1
                && let cursor = runs.cursor.0
                && runs.next().is_none()
            {
                // SAFETY: the row is the run's, whose table is borrowed.
                let at = unsafe { run.at(run.start, now, since) };
                return Ok(MatchedRow { cursor, at, query: PhantomData });
            }
        } else if let Some(table) = storage.only_occupied(self.tables())
            && let [entity] = *table.entities()
            && let mut cursor = self.cursor.0
            && cursor.bind(table)
        {
            let at = At { entity, row: 0, len: 1, now, since };
            return Ok(MatchedRow { cursor, at, query: PhantomData });
        }
        Err(Error::NotSingle { count: self.slowly(|query| query.count()) })
    }

    #[inline(always)]
    pub(crate) fn into_only_item(self) -> Result<Q::Item<'w>> {
        let row = self.only_row()?;
        // SAFETY: the query is consumed, so it lends nothing else.
        Ok(unsafe { row.write() })
    }

    /// Runs `work` out of line on a query like this one.
    ///
    /// The rare cases of a lookup go through this one small call. The closure around the lookup is
    /// then inlined, and the query stays in registers.
    #[inline(always)]
    fn slowly<T>(&self, work: impl FnOnce(Self) -> T) -> T {
        #[cold]
        #[inline(never)]
        fn call<'w, Q: Term, F: Filter, T>(
            storage: &'w Storage,
            since: Tick,
            now: Now,
            work: impl FnOnce(Query<'w, Q, F>) -> T,
        ) -> T {
            // SAFETY: the query stands in for the caller's, and has the same matches. No `work` looks
            // outside those, or lends more than the caller may.
            work(unsafe { Query::new(Scope { since, shared: true, ..Scope::whole(storage, now) }) })
        }
        // A cursor that follows links knows more than a new one: a given target, and its memo.
        if const { QueryCursor::<Q, F>::LINKS || Q::Cursor::FOLLOWS } {
            return work(Self { terms: PhantomData, ..*self });
        }
        // Values that the call is sure not to use need not be kept for it.
        let compares_ticks =
            const { Self::SHAPE.facts.reads_ticks || Self::SHAPE.facts.lends_ticks };
        let since = if compares_ticks { self.scope.since } else { Tick::START };
        call(self.scope.storage, since, self.scope.now, work)
    }

    #[inline(always)]
    pub(super) fn into_item_if_matching(self, entity: Entity) -> Option<Q::Item<'w>> {
        // SAFETY: the query is consumed, so it lends nothing else.
        Some(unsafe { self.find(entity)?.write() })
    }

    /// Borrows the terms of those of the entities that match, each when it is reached.
    #[inline]
    pub(super) fn into_distinct_items(
        self,
        entities: Distinct,
    ) -> impl DoubleEndedIterator<Item = (Entity, Q::Item<'w>)> {
        // SAFETY: the query is consumed, and no row is lent twice.
        let lend = move |entity| Some((entity, unsafe { self.find(entity)?.write() }));
        entities.into_vec().into_iter().filter_map(lend)
    }

    /// The entities that match, in query order.
    pub(crate) fn entities(&self) -> Vec<Entity> {
        let mut entities = Vec::new();
        let mut runs = self.runs();
        while let Some(run) = runs.next() {
            // SAFETY: a run is within its table, which is borrowed.
            let rows = unsafe { std::slice::from_raw_parts(run.entities, run.end) };
            entities.extend_from_slice(&rows[run.start..]);
        }
        entities
    }

    /// The row of `entity`, or why it does not match.
    #[inline(always)]
    fn locate(&self, entity: Entity) -> Result<MatchedRow<'w, '_, Q, F>> {
        self.find(entity).ok_or_else(|| missing(self.scope.storage, entity, Self::SHAPE))
    }

    #[inline(always)]
    pub(super) fn read_item<'s>(&'s self, entity: Entity) -> Result<Q::Shared<'w, 's>> {
        // A row inside a `Result` would share bytes with the error, and be taken apart to do so.
        if let Some(row) = &self.find_near(entity) {
            return Ok(row.read());
        }
        self.slowly(move |query| {
            let row = query.locate(entity)?;
            // SAFETY: the cursor matches the row, and `self`, which alone could write it, is borrowed.
            Ok(unsafe { Q::fetch_shared(&row.cursor, &row.at) })
        })
    }

    #[inline(always)]
    pub(super) fn into_item(self, entity: Entity) -> Result<Q::Item<'w>> {
        // SAFETY: the query is consumed, so it lends nothing else.
        unsafe {
            match &self.find_near(entity) {
                Some(row) => Ok(row.write()),
                None => self.slowly(move |query| Ok(query.locate(entity)?.write())),
            }
        }
    }

    #[inline(always)]
    pub(crate) fn into_items<const N: usize>(
        self,
        entities: [Entity; N],
    ) -> Result<[Q::Item<'w>; N]> {
        let mut rows = [MaybeUninit::uninit(); N];
        for (position, &entity) in entities.iter().enumerate() {
            match self.find_near(entity) {
                Some(row) if !entities[..position].contains(&entity) => rows[position].write(row),
                _ => return self.slowly(move |query| query.into_any_items(entities)),
            };
        }
        // SAFETY: the loop filled every entry, the rows are distinct, and the query is consumed.
        Ok(std::array::from_fn(|position| unsafe { rows[position].assume_init_ref().write() }))
    }

    fn into_any_items<const N: usize>(self, entities: [Entity; N]) -> Result<[Q::Item<'w>; N]> {
        for (position, &entity) in entities.iter().enumerate() {
            if entities[..position].contains(&entity) {
                return Err(Error::RepeatedEntity { entity });
            }
            self.locate(entity)?;
        }
        let row = |entity| self.find(entity).expect("it was just located");
        // SAFETY: the rows are distinct, and the query is consumed.
        Ok(entities.map(|entity| unsafe { row(entity).write() }))
    }
}

/// A row lies outside what a system's query has declared, so others may be writing it.
#[derive(Clone, Copy)]
pub(super) struct Undeclared;

/// A row that a query matches. The query stays borrowed for `'s`.
pub(super) struct MatchedRow<'w, 's, Q: Term, F: Filter> {
    cursor: Q::Cursor,
    at: At,
    query: PhantomData<&'s Query<'w, Q, F>>,
}

impl<'w, 's, Q: Term, F: Filter> MatchedRow<'w, 's, Q, F> {
    #[inline(always)]
    pub(super) fn entity(&self) -> Entity {
        self.at.entity
    }

    #[inline(always)]
    pub(super) fn read(&self) -> Q::Shared<'w, 's> {
        // SAFETY: the cursor matches the row, and the query, which alone could write it, is borrowed.
        unsafe { Q::fetch_shared(&self.cursor, &self.at) }
    }

    /// # Safety
    /// The caller has the query to itself during `'a`, and lends the row to nothing else meanwhile.
    #[inline(always)]
    pub(super) unsafe fn write<'a>(&self) -> Q::Item<'a> {
        // SAFETY: the cursor matches the row, which is lent only here and is stamped first.
        unsafe {
            Q::stamp(&self.cursor, self.at.row..self.at.row + 1, self.at.now);
            Q::fetch(&self.cursor, &self.at)
        }
    }
}

always_copy! {
    [Q: Term, F: Filter] MatchedRow<'_, '_, Q, F>;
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
    filter.each_linked_read(&mut |tested, _| undeclared = undeclared.or(Some(tested)));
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
        Self { scope: self.scope, cursor: self.cursor, near: self.near, terms: PhantomData }
    }
}

impl<Q: Term, F: Filter> fmt::Debug for Query<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Query<{}, {}>", Short(type_name::<Q>()), Short(type_name::<F>()))
    }
}
