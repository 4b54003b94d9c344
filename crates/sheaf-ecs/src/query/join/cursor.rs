//! The cursor that follows links, and the terms and filters that are made of it.

use std::any::TypeId;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Ancestor, AnyAncestor, AnySource, AnyTarget, Sources, Target, Targets};
use crate::base::entity::{Entity, Location};
use crate::base::memory::Tick;
use crate::query::runs::{RowRun, select};
use crate::query::spans::rarest_members;
use crate::query::{Filter, ReadOnly, Term};
use crate::storage::bundle::{At, Cursor, Listed, Notice, Shape, Window};
use crate::storage::relation::{Memo, Neighbours, Relation, Route, Side, TargetColumn, Verdicts};
use crate::storage::{Storage, Table};

/// Fewer rows with one target than this do not repay a loop of their own.
const WORTH_PINNING: usize = 8;
/// Testing this many neighbours again is as quick as remembering the result.
const FEW_NEIGHBOURS: usize = 4;
const REACHES: &str = "a row that matches reaches a match";

/// Passes the rows from which a link of `R` leads to an entity that `K` and `F` match. With
/// `TRANSITIVE` it may take several links, and with `BACKWARD` they are followed to their sources.
///
/// Its references last only while the storage that it was resolved in stays borrowed.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Join<R, K, F: Filter, const TRANSITIVE: bool, const BACKWARD: bool> {
    /// Bound to the table of the pinned entity, if there is one.
    inner: (K, F::Cursor),
    storage: &'static Storage,
    /// `None` if the world does not know the relation.
    memo: Option<Memo<'static>>,
    /// The targets of the bound table's rows, during a loop over many of them.
    column: Option<&'static TargetColumn>,
    /// The column's tables in which every target matches, if tables alone decide that.
    passing_tables: Option<u64>,
    /// What every row reaches, once the cursor is pinned.
    pinned: Option<Option<At>>,
    relation: PhantomData<fn() -> R>,
}

impl<R: Relation, K: Cursor, F: Filter, const TRANSITIVE: bool, const BACKWARD: bool>
    Join<R, K, F, TRANSITIVE, BACKWARD>
{
    /// Whether a link leads to one entity at most.
    const SINGLE: bool = R::RULES.exclusive && !BACKWARD;
    const TESTS_ROWS: bool = <(K, F::Cursor)>::SPARSE || <(K, F::Cursor)>::TICKS;

    /// Starts with a memo that knows nothing.
    fn forget(&mut self) {
        if let Some(memo) = self.memo.as_mut().filter(|_| TRANSITIVE || !Self::SINGLE) {
            let (entries, tag) = self.storage.derived.memo(TypeId::of::<Self>(), memo.route);
            // SAFETY: the storage keeps the entries for as long as it stays borrowed.
            memo.entries = unsafe { &*Arc::as_ptr(&entries) };
            memo.tag = tag;
        }
    }

    /// The row at `location` and a cursor that is bound to it, if it matches.
    #[inline(always)]
    fn probe(&self, location: Location, since: Tick) -> Option<(K, At)> {
        let table = self.storage.tables.get(location.table.index())?;
        let mut inner = self.inner;
        let is_bound = inner.bind_enabled(Listed { id: location.table, table })
            || table.is_disabled() && inner.bind(table);
        let row = is_bound.then_some(location.row as usize)?;
        let at = At::untimed(table.entities()[row], row);
        // SAFETY: the cursor is bound to the row's table. The shape declares the ticks that it reads,
        // so nothing writes them in a row that passes its other parts.
        let passes = !Self::TESTS_ROWS || unsafe { select(&inner, at.window(since), 1) } != 0;
        passes.then_some((inner.0, at))
    }

    #[inline]
    fn passes(&self, entity: Entity, since: Tick) -> bool {
        self.storage.entities.find(entity).is_some_and(|at| self.probe(at, since).is_some())
    }

    /// Where the only target of a row of the bound table is.
    #[inline(always)]
    fn target_of(&self, row: usize, source: Entity) -> Option<Location> {
        match self.column {
            Some(column) => Some(column.locations()[row]),
            None => self.storage.entities.find(self.memo?.route.only_target(source)?),
        }
    }

    /// The match that a row reaches, given where its only target is.
    #[inline(always)]
    fn reach(&self, target: Location, since: Tick) -> Option<(K, At)> {
        match self.probe(target, since) {
            None if TRANSITIVE => self.nearest_above(target, since),
            found => found,
        }
    }

    /// It takes a copy for the reason that [`follow_first`](Self::follow_first) does.
    #[inline(always)]
    fn reach_from(self, row: usize, source: Entity, since: Tick) -> Option<(K, At)> {
        self.reach(self.target_of(row, source)?, since)
    }

    #[inline(never)]
    fn nearest_above(&self, start: Location, since: Tick) -> Option<(K, At)> {
        let start = self.storage.tables.get(start.table.index())?.entities()[start.row as usize];
        let found = self.memo.as_ref()?.nearest(start, |above| self.passes(above, since))?;
        self.probe(self.storage.entities.find(found)?, since)
    }

    /// Whether `entity` reaches a match, along links that branch.
    #[inline]
    fn any_passes(&self, memo: &Memo, entity: Entity, since: Tick) -> bool {
        let mut passes = |other| self.passes(other, since);
        if TRANSITIVE {
            return memo.route.reaches(entity, memo, &mut passes);
        }
        let mut neighbours = memo.route.step(entity);
        if neighbours.len() <= FEW_NEIGHBOURS {
            return neighbours.any(passes);
        }
        // Inside another join, this entity may be asked about once for each of its neighbours.
        memo.get(entity).unwrap_or_else(|| {
            let verdict = neighbours.any(passes);
            memo.set(entity, verdict);
            verdict
        })
    }

    /// The match that the row of `at` reaches.
    ///
    /// # Safety
    /// The cursor passes the row.
    #[inline(always)]
    unsafe fn reached(&self, at: &At) -> (K, At) {
        const {
            assert!(
                Self::SINGLE,
                "`Target` and `Ancestor` need an `exclusive` relation; for another, use `Targets`"
            );
        }
        let mut cursor = self.inner.0;
        let found = match self.pinned {
            Some(pinned) => pinned.map(|at| (cursor, at)),
            None if TRANSITIVE => self.reach_from(at.row, at.entity, Tick::START),
            // SAFETY: a column has every row of the bound table. This row passed, so it has a target,
            // and the column is made anew whenever the rows of a target's table have changed.
            None => unsafe {
                let Location { table: id, row } = match self.column {
                    Some(column) => *column.locations().get_unchecked(at.row),
                    None => self.target_of(at.row, at.entity).expect(REACHES),
                };
                let table = self.storage.table(id);
                let row = row as usize;
                precondition!(
                    table.entities().get(row).copied()
                        == self.memo.and_then(|memo| memo.route.only_target(at.entity)),
                    "the target is where it was found"
                );
                let at = At::untimed(*table.entities().get_unchecked(row), row);
                let is_bound = cursor.bind_enabled(Listed { id, table }) || cursor.bind(table);
                is_bound.then_some((cursor, at))
            },
        };
        found.expect(REACHES)
    }

    /// What the first of `sources`, which is in `row`, reaches, and how many of them have its target.
    ///
    /// It takes a copy, so that the compiler can keep a pinned cursor in registers and see that it is
    /// pinned.
    #[inline(never)]
    fn follow_first(self, row: usize, sources: &[Entity]) -> (Option<(K, At)>, usize) {
        let shared = match (self.column, self.memo) {
            (Some(column), _) => column.count_siblings(row, sources.len()),
            (None, Some(memo)) => memo.route.count_siblings(sources),
            (None, None) => sources.len(),
        };
        (self.reach_from(row, sources[0], Tick::START), shared)
    }

    /// Entities that include every match of the inner cursor, if it is known to have few.
    unsafe fn few_matches(&self, limit: usize) -> Option<Vec<Entity>> {
        let storage = self.storage;
        let mut needed = Vec::new();
        F::SHAPE.each_needed(&mut |one| {
            needed.extend(one.is_sparse().then(|| storage.components.index_of(one.type_id)));
        });
        let is_few =
            |lists: &[&[Entity]]| lists.iter().map(|ids| ids.len()).sum::<usize>() <= limit;
        if let Some(members) = rarest_members(storage, needed).filter(|lists| is_few(lists)) {
            return Some(members.concat());
        }
        let test =
            |storage: &Storage, table: &Table| <(K, F::Cursor)>::resolve(storage).bind(table);
        let tables = storage.matching(TypeId::of::<Self>(), test).iter();
        let lists: Vec<_> = tables.map(|id| storage.tables[id.index()].entities()).collect();
        // SAFETY: the inner cursor was resolved in the same storage.
        if is_few(&lists) { Some(lists.concat()) } else { unsafe { self.inner.shortlist(limit) } }
    }
}

// SAFETY: a row passes only if it reaches one that the inner cursor passes, and a fetch finds the same.
unsafe impl<R: Relation, K: Cursor, F: Filter, const TRANSITIVE: bool, const BACKWARD: bool> Cursor
    for Join<R, K, F, TRANSITIVE, BACKWARD>
{
    const SPARSE: bool = true;
    const TICKS: bool = F::Cursor::TICKS;
    const LINKS: bool = true;
    const FOLLOWS: bool = Self::SINGLE;
    const BY_TARGET: bool = Self::SINGLE && !Self::TICKS;

    #[inline]
    fn resolve(storage: &Storage) -> Self {
        // SAFETY: a cursor is used only while its storage stays borrowed.
        let storage: &'static Storage = unsafe { &*std::ptr::from_ref(storage) };
        let from = if BACKWARD { Side::Target } else { Side::Source };
        let route = storage.relations.pair::<R>().map(|stores| Route::new(storage, stores, from));
        let mut join = Self {
            inner: Cursor::resolve(storage),
            storage,
            memo: route.map(|route| Memo { route, entries: &[], tag: 0 }),
            column: None,
            passing_tables: None,
            pinned: None,
            relation: PhantomData,
        };
        join.forget();
        join
    }

    #[inline(always)]
    fn bind(&mut self, _: &Table) -> bool {
        self.column = None;
        self.pinned = None;
        true
    }

    #[inline(always)]
    unsafe fn select<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
        if Self::TICKS && !TICKS {
            return candidates;
        }
        if let Some(pinned) = self.pinned {
            return if pinned.is_some() { candidates } else { 0 };
        }
        let Some(memo) = &self.memo else { return 0 };
        let since = window.since;
        if let Some(column) = self.column.filter(|_| Self::SINGLE && candidates > 1) {
            let leads_to_match = |target| self.reach(target, since).is_some();
            let Some(tables) = self.passing_tables else {
                return column.retain(window.first, candidates, leads_to_match);
            };
            let passed = candidates & column.leading_to(tables, window.first);
            return match TRANSITIVE && passed != candidates {
                true => passed | column.retain(window.first, candidates ^ passed, leads_to_match),
                false => passed,
            };
        }
        // SAFETY: the candidates are rows of the window.
        unsafe {
            window.retain(
                candidates,
                #[inline(always)]
                |row, entity| match Self::SINGLE {
                    true => self.reach_from(row, entity, since).is_some(),
                    false => self.any_passes(memo, entity, since),
                },
            )
        }
    }

    /// Starts from the far end of the links, if that has few matches or there are few links.
    unsafe fn shortlist(&self, limit: usize) -> Option<Vec<Entity>> {
        let Some(Memo { route, .. }) = self.memo else { return Some(Vec::new()) };
        // SAFETY: the storage's structure has not changed since the cursor was resolved.
        let matches = unsafe { self.few_matches(limit) };
        route.few_starts(matches.as_deref(), TRANSITIVE, limit)
    }

    #[inline]
    fn notify(&mut self, notice: Notice) {
        match (notice, self.memo) {
            (Notice::Loop { table, rows }, Some(Memo { route, .. })) if Self::SINGLE => {
                let column = self.storage.target_column(route, table, rows);
                // SAFETY: the storage keeps the column as it is for as long as it stays borrowed.
                self.column = column.map(|column| unsafe { &*Arc::as_ptr(&column) });
                let mut passes = |target| self.probe(target, Tick::START).is_some();
                let by_table = self.column.filter(|_| !Self::TESTS_ROWS);
                self.passing_tables = by_table.and_then(|column| column.tables_where(&mut passes));
            }
            (Notice::NewSince, _) if Self::TICKS => {
                self.inner.notify(notice);
                self.forget();
            }
            _ => {}
        }
    }

    #[inline(always)]
    unsafe fn pin(&mut self, window: Window, rows: usize) -> usize {
        // SAFETY: the window has that many rows.
        let sources = unsafe { std::slice::from_raw_parts(window.entities, rows) };
        let (found, shared) = self.follow_first(window.first, sources);
        self.pinned = Some(found.map(|(_, at)| at));
        if let Some((cursor, _)) = found {
            self.inner.0 = cursor;
        }
        shared
    }
}

/// Calls `work` on the parts of `run` whose rows reach the same entities, with a cursor that has
/// found those. With `BY_ROW`, short parts may come together and unpinned.
///
/// # Safety
/// The cursor passes the run's rows.
#[inline(always)]
pub(in crate::query) unsafe fn with_targets_pinned<K: Cursor, A, const BY_ROW: bool>(
    mut state: A,
    cursor: &K,
    mut run: RowRun,
    work: &mut impl FnMut(A, &K, RowRun) -> A,
) -> A {
    while run.start < run.end {
        let entities = run.entities.wrapping_add(run.start);
        let window = Window { first: run.start, entities, since: Tick::START };
        let mut pinned = *cursor;
        // SAFETY: the cursor is bound to the run's table, and the window has the rest of the run.
        let shared = unsafe { pinned.pin(window, run.end - run.start) };
        let end;
        if BY_ROW && shared < WORTH_PINNING {
            end = run.end.min(run.start + 4 * WORTH_PINNING);
            state = work(state, cursor, RowRun { end, ..run });
        } else {
            end = run.start + shared;
            state = work(state, &pinned, RowRun { end, ..run });
        }
        run.start = end;
    }
    state
}

/// The shape of a term that reads `T` on linked entities which pass `F`.
struct Reading<T, F>(PhantomData<(T, F)>);

impl<T: Term, F: Filter> Reading<T, F> {
    const SHAPE: Shape = {
        assert!(
            !F::Cursor::TICKS,
            "a term cannot test changes through a link; add a filter such as `AnyTarget` for that"
        );
        Shape::linked(const { &Shape::all(&[T::SHAPE, F::SHAPE]).reached() })
    };
}

macro_rules! term_of_one {
    ($($name:ident $transitive:literal),*) => {$(
        // SAFETY: the shape lists what `T` reads, in the rows that it is read from.
        unsafe impl<R: Relation, T: ReadOnly, F: Filter> Term for $name<R, T, F> {
            type Item<'w> = T::Item<'w>;
            type Shared<'w, 's> = T::Shared<'w, 's>;
            type Lent<'a> = T::Lent<'a>;
            type Chunk<'a> = T::Item<'a>;
            const SHAPE: &'static Shape = &Reading::<T, F>::SHAPE;
            type Cursor = Join<R, T::Cursor, F, $transitive, false>;

            #[inline(always)]
            unsafe fn fetch<'w>(join: &Self::Cursor, at: &At) -> Self::Item<'w> {
                // SAFETY: the join passes the row, so it reaches a match, which nothing writes.
                unsafe {
                    let (cursor, at) = &join.reached(at);
                    T::fetch(cursor, at)
                }
            }

            #[inline(always)]
            unsafe fn fetch_shared<'w, 's>(join: &Self::Cursor, at: &At) -> Self::Shared<'w, 's> {
                // SAFETY: the join passes the row, so it reaches a match, which nothing writes.
                unsafe {
                    let (cursor, at) = &join.reached(at);
                    T::fetch_shared(cursor, at)
                }
            }

            #[inline(always)]
            unsafe fn fetch_chunk<'a>(join: &Self::Cursor, at: &At) -> Self::Chunk<'a> {
                // SAFETY: the cursor matches the first row, and the others reach the same entity.
                unsafe { Self::fetch(join, at) }
            }

            #[inline(always)]
            fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a> {
                T::lend(item)
            }
        }

        // SAFETY: `T` writes nothing.
        unsafe impl<R: Relation, T: ReadOnly, F: Filter> ReadOnly for $name<R, T, F> {}
    )*};
}

term_of_one!(Target false, Ancestor true);

macro_rules! filter {
    ($($name:ident $transitive:literal $backward:literal),*) => {$(
        // SAFETY: the shape rules out no row, and lists the ticks that `F` reads through the links.
        unsafe impl<R: Relation, F: Filter> Filter for $name<R, F> {
            const SHAPE: &'static Shape = &Shape::linked(const { &F::SHAPE.reached() });
            type Cursor = Join<R, (), F, $transitive, $backward>;
        }
    )*};
}

filter!(AnyTarget false false, AnyAncestor true false, AnySource false true);

/// The cursor of [`Targets`] and [`Sources`]. It passes every row.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Fan<R, K, const BACKWARD: bool> {
    inner: K,
    /// As in a [`Join`], the references last only while the storage stays borrowed.
    storage: &'static Storage,
    route: Option<Route<'static>>,
    relation: PhantomData<fn() -> R>,
}

// SAFETY: values are fetched only by `LinkedItems`, which tests each entity first.
unsafe impl<R: Relation, K: Cursor, const BACKWARD: bool> Cursor for Fan<R, K, BACKWARD> {
    #[inline]
    fn resolve(storage: &Storage) -> Self {
        // SAFETY: a cursor is used only while its storage stays borrowed.
        let storage: &'static Storage = unsafe { &*std::ptr::from_ref(storage) };
        let from = if BACKWARD { Side::Target } else { Side::Source };
        let route = storage.relations.pair::<R>().map(|stores| Route::new(storage, stores, from));
        Self { inner: K::resolve(storage), storage, route, relation: PhantomData }
    }

    #[inline(always)]
    fn bind(&mut self, _: &Table) -> bool {
        true
    }
}

/// The terms of an entity's targets or sources. See [`Targets`] and [`Sources`].
#[must_use = "iterators are lazy"]
pub struct LinkedItems<'w, T: ReadOnly, F: Filter = ()> {
    cursor: (T::Cursor, F::Cursor),
    storage: &'w Storage,
    neighbours: Neighbours<'w>,
}

// SAFETY: it stands for shared references to components, which are `Sync`.
unsafe impl<T: ReadOnly, F: Filter> Send for LinkedItems<'_, T, F> {}
// SAFETY: it stands for shared references to components, which are `Sync`.
unsafe impl<T: ReadOnly, F: Filter> Sync for LinkedItems<'_, T, F> {}

impl<'w, T: ReadOnly, F: Filter> Iterator for LinkedItems<'w, T, F> {
    type Item = T::Item<'w>;

    #[inline]
    fn next(&mut self) -> Option<T::Item<'w>> {
        let Self { cursor, storage, neighbours } = self;
        neighbours.find_map(|entity| {
            let Location { table, row } = storage.entities.find(entity)?;
            let at = At::untimed(entity, row as usize);
            // SAFETY: the cursor is bound to the row's table before it tests, and fetches only from
            // a row that matches. The term's shape keeps writers from such rows during `'w`.
            unsafe {
                let matches = cursor.bind(&storage.tables[table.index()])
                    && select(cursor, at.window(Tick::START), 1) != 0;
                matches.then(|| T::fetch(&cursor.0, &at))
            }
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.neighbours.len()))
    }
}

impl<T: ReadOnly, F: Filter> FusedIterator for LinkedItems<'_, T, F> {}

impl<T: ReadOnly, F: Filter> Clone for LinkedItems<'_, T, F> {
    #[inline]
    fn clone(&self) -> Self {
        Self { neighbours: self.neighbours.clone(), ..*self }
    }
}

macro_rules! term_of_many {
    ($($name:ident $backward:literal),*) => {$(
        // SAFETY: the shape lists what `T` reads, in the rows that it is read from.
        unsafe impl<R: Relation, T: ReadOnly, F: Filter> Term for $name<R, T, F> {
            type Item<'w> = LinkedItems<'w, T, F>;
            type Shared<'w, 's> = LinkedItems<'w, T, F>;
            type Lent<'a> = LinkedItems<'a, T, F>;
            type Chunk<'a> = ();
            const SHAPE: &'static Shape = &Reading::<T, F>::SHAPE.unsliceable(true);
            type Cursor = Fan<R, (T::Cursor, F::Cursor), $backward>;

            #[inline(always)]
            unsafe fn fetch<'w>(fan: &Self::Cursor, at: &At) -> Self::Item<'w> {
                let neighbours = fan.route.map_or(Neighbours::NONE, |route| route.step(at.entity));
                LinkedItems { cursor: fan.inner, storage: fan.storage, neighbours }
            }

            #[inline(always)]
            unsafe fn fetch_shared<'w, 's>(fan: &Self::Cursor, at: &At) -> Self::Shared<'w, 's> {
                // SAFETY: the items only read, so the two ways to fetch are the same.
                unsafe { Self::fetch(fan, at) }
            }

            unsafe fn fetch_chunk<'a>(_: &Self::Cursor, _: &At) -> Self::Chunk<'a> {
                unreachable!("`for_each_chunk` refuses this term when compiling")
            }

            #[inline(always)]
            fn lend<'a>(item: &'a mut Self::Item<'_>) -> Self::Lent<'a> {
                let LinkedItems { cursor, storage, neighbours } = item.clone();
                LinkedItems { cursor, storage, neighbours }
            }
        }

        // SAFETY: `T` writes nothing.
        unsafe impl<R: Relation, T: ReadOnly, F: Filter> ReadOnly for $name<R, T, F> {}
    )*};
}

term_of_many!(Targets false, Sources true);

always_copy! {
    [R, K: Copy, F: Filter, const TRANSITIVE: bool, const BACKWARD: bool]
        Join<R, K, F, TRANSITIVE, BACKWARD>;
    [R, K: Copy, const BACKWARD: bool] Fan<R, K, BACKWARD>;
}

debug_by_name! {
    [T: ReadOnly, F: Filter] LinkedItems<'_, T, F>;
}
