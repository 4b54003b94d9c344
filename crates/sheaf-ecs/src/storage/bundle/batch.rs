//! Spawning many entities along one edge: their rows are written first, and come alive together.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use smallvec::SmallVec;

use super::place::write;
use super::plan::Target;
use super::{Additions, Bundle, Column, Cursor, EdgeId, NewValues, Sink, Spawn};
use crate::base::entity::{Entity, Reserved, TableId};
use crate::base::memory::{FirstPanic, Handed, Now, Values, hand_over};
use crate::base::schema::Value;
use crate::storage::component::{Component, ComponentInfo, Factory, Layout, StorageKind, Tracking};
use crate::storage::data_column::copy_spaced;
use crate::storage::{Lane, NO_LANE, Place, Storage, Ticks};

/// How many rows [`Batch::spawn_counted`] is best given, so that they stay in the cache.
pub(crate) const ROUND_ROWS: usize = 2048;

/// Spawns values of `B` along one edge. Each comes with its id, or else gets the next one.
///
/// If an iterator of bundles panics, the entities that it had yielded stay.
pub(crate) struct Batch<'s, B> {
    storage: &'s mut Storage,
    /// The edge of every `B`, since the type has no optional parts.
    edge: EdgeId,
    bundle: PhantomData<fn(B)>,
}

/// A bundle itself, or one that waits in a queue and is best copied from there.
pub(crate) trait Holds<B> {
    fn hand_to(self, receive: impl FnOnce(Handed<'_, B>));
}

impl<B: Bundle> Holds<B> for B {
    #[inline(always)]
    fn hand_to(self, receive: impl FnOnce(Handed<'_, B>)) {
        let bundle = self;
        hand_over!(bundle);
        receive(bundle);
    }
}

impl<B> Holds<B> for Handed<'_, B> {
    #[inline(always)]
    fn hand_to(self, receive: impl FnOnce(Handed<'_, B>)) {
        receive(self);
    }
}

impl Storage {
    /// `None` if `B` has optional parts, so that each value may need another edge.
    #[inline]
    pub(crate) fn batch<B: Bundle>(&mut self, additions: Additions<'_>) -> Option<Batch<'_, B>> {
        let edge = (B::SHAPE.options() == 0).then(|| self.spawn_edge::<B>(0, additions))?;
        Some(Batch { storage: self, edge, bundle: PhantomData })
    }

    /// Makes room for `count` more entities in `table`, if there is memory for them.
    pub(crate) fn make_room(&mut self, table: TableId, count: usize) {
        if self.awake_table(table).try_reserve(count) {
            self.entities[self.tables[table.index()].realm()].make_room(count);
        }
    }

    /// Makes room for `count` spawns along `edge`, and says false if there cannot be so many.
    pub(crate) fn try_make_room(&mut self, edge: EdgeId, count: usize) -> bool {
        let table = self.edge(edge).migration.to;
        let realm = self.realm_after(edge);
        let ids = &self.entities[realm];
        let unused = ids.own_range().len().saturating_sub(ids.len());
        let fits = count <= unused && self.awake_table(table).try_reserve(count);
        if fits {
            self.entities[realm].make_room(count);
        }
        fits
    }

    /// Spawns these `rows` of the values, which has an item for each target of the spawn's `edge`, and
    /// returns their ids. It does nothing and gives `None` unless the edge fills by column.
    pub(crate) fn spawn_columns(
        &mut self,
        edge: EdgeId,
        values: &mut [NewValues<'_>],
        rows: Range<usize>,
    ) -> Option<&[Entity]> {
        // Ids run out only in spawns of one entity, where that loses no value.
        let has_ids = rows.len() <= self.entities[self.realm_after(edge)].ids_left();
        if !(has_ids && self.fills_by_column(edge)) {
            return None;
        }
        assert!(self.edge(edge).migration.from == TableId::EMPTY, "the edge is that of a spawn");
        assert!(self.edge(edge).targets.len() == values.len(), "each target has its values");
        let id = self.edge(edge).migration.to;
        let first = self.tables[id.index()].len();
        let tick = self.clock.now().tick;
        // SAFETY: the edge fills by column.
        unsafe { fill_supplied(self, edge, rows.len()) };
        for start in rows.clone().step_by(ROUND_ROWS) {
            let count = ROUND_ROWS.min(rows.end - start);
            let table = &self.tables[id.index()];
            let spare = table.len()..table.len() + count;
            // SAFETY: `fill_supplied` made room for all rows and filled the columns that have no
            // target. The others, their ticks and the entities are written before the rows come alive.
            unsafe {
                for (target, values) in self.edge(edge).targets.iter().zip(&mut *values) {
                    let info = self.components.info(target.component);
                    let lane = table.lane(target.lane);
                    write_column(info, lane, spare.clone(), values, start);
                    if info.tracked {
                        Ticks(lane.add(info.lanes.len())).record_added(spare.clone(), tick);
                    }
                }
                let entities = (*table.lane(0)).span(spare).cast::<MaybeUninit<Option<Entity>>>();
                std::slice::from_raw_parts_mut(entities, count).fill(MaybeUninit::new(None));
                self.add_written_rows(id, count);
            }
        }
        Some(&self.tables[id.index()].entities()[first..])
    }

    /// Whether every value of a spawn along `edge` goes to a table column of its own.
    fn fills_by_column(&self, edge: EdgeId) -> bool {
        let edge = self.edge(edge);
        let supplied = edge.extras.iter().flat_map(|extras| &extras.supplied);
        let mut targets = edge.targets.iter().chain(supplied.map(|(target, _)| target));
        targets.all(|to| !to.replaces && !self.components.info(to.component).is_sparse())
    }
}

impl<B: Bundle> Batch<'_, B> {
    /// Spawns the bundles, and returns their ids.
    #[inline(always)]
    pub(crate) fn spawn(&mut self, bundles: impl Iterator<Item = B>) -> &[Entity] {
        let first = self.entities().len();
        // Ids run out only in the loop of `one_by_one`, where that loses no entity and no value.
        let most = self.storage.entities[self.storage.realm_after(self.edge)].ids_left();
        let mut bundles = bundles.map(|bundle| (None, bundle));
        let is_plain = self.storage.edge(self.edge).extras.is_none();
        if !B::Cursor::SPARSE && is_plain && self.storage.fills_by_column(self.edge) {
            // SAFETY: the edge fills by column, and supplies nothing.
            unsafe { self.write_rows(bundles.by_ref().take(most)) };
            if self.entities().len() - first < most {
                return &self.entities()[first..];
            }
        }
        self.one_by_one(bundles);
        &self.entities()[first..]
    }

    /// Spawns the `count` bundles that `bundles` yields, and returns their ids. What the edge
    /// supplies is made first, a column at a time if it can be. If that panics, nothing is spawned.
    #[inline(always)]
    pub(crate) fn spawn_counted(
        &mut self,
        count: usize,
        bundles: impl Iterator<Item = (Option<Reserved>, impl Holds<B>)>,
    ) -> &[Entity] {
        let first = self.entities().len();
        if !B::Cursor::SPARSE && self.storage.fills_by_column(self.edge) {
            // SAFETY: the edge fills by column, and no more rows are written than were supplied.
            unsafe {
                fill_supplied(self.storage, self.edge, count);
                self.write_rows(bundles.take(count));
            }
        } else {
            self.one_by_one(bundles);
        }
        &self.entities()[first..]
    }

    #[inline(always)]
    fn entities(&self) -> &[Entity] {
        self.storage.tables[self.storage.edge(self.edge).migration.to.index()].entities()
    }

    #[inline]
    fn one_by_one(&mut self, bundles: impl Iterator<Item = (Option<Reserved>, impl Holds<B>)>) {
        for (id, bundle) in bundles {
            bundle.hand_to(
                #[inline(always)]
                |bundle| {
                    // SAFETY: this is the edge of every `B`. The additions only serve to plan one.
                    unsafe {
                        self.storage.spawn_along(self.edge, id, Spawn(bundle, Additions::NONE))
                    };
                },
            );
            self.storage.displaced.clear();
        }
    }

    /// # Safety
    /// The edge [fills by column](Storage::fills_by_column). The columns that it supplies are filled
    /// already, in a spare row for each bundle.
    #[inline(always)]
    unsafe fn write_rows(
        &mut self,
        bundles: impl Iterator<Item = (Option<Reserved>, impl Holds<B>)>,
    ) {
        let storage = &mut *self.storage;
        // SAFETY: nothing below plans an edge.
        let edge = unsafe { storage.detached_edge(self.edge) };
        let now = storage.clock.now();
        let table = &storage.tables[edge.migration.to.index()];
        let mut lanes = table.lane(0);
        let mut capacity = table.capacity();
        let end = table.len();
        // SAFETY: the lanes are those of the table that the targets were planned for.
        let mut starts = unsafe { Starts::of(lanes, &edge.targets) };
        let mut written = WrittenRows { storage, table: edge.migration.to, end };
        for (id, bundle) in bundles {
            let row = written.end;
            if row == capacity {
                (lanes, capacity) = grow(written.storage, written.table, row);
                // SAFETY: the lanes are still those of the targets' table.
                starts = unsafe { Starts::of(lanes, &edge.targets) };
            }
            let entity = id.map(Reserved::into_entity);
            // SAFETY: the row is within the capacity, and lane 0 holds entities.
            unsafe {
                precondition!((*lanes).reaches(row + 1), "row {row} is within the table");
                starts.entities.add(row).write(entity);
            }
            let displaced = &mut written.storage.displaced;
            let targets = edge.targets.as_ptr();
            let mut sink = IntoRow { lanes, starts, row, targets, next: 0, displaced, now };
            bundle.hand_to(
                #[inline(always)]
                |bundle| B::put(bundle, &mut sink),
            );
            written.end += 1;
        }
    }
}

/// The rows from a table's length up to `end`, which are initialised. Dropping brings them to life.
struct WrittenRows<'a> {
    storage: &'a mut Storage,
    table: TableId,
    end: usize,
}

impl Drop for WrittenRows<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let count = self.end - self.storage.tables[self.table.index()].len();
        // SAFETY: the rows are initialised, each with a reserved id or `None`.
        unsafe { self.storage.add_written_rows(self.table, count) }
    }
}

/// Makes room after the rows that [`WrittenRows`] holds, which end at `end`. Returns the first
/// lane and the capacity.
#[cold]
fn grow(storage: &mut Storage, table: TableId, end: usize) -> (*const Lane, usize) {
    // Growing keeps only live rows.
    drop(WrittenRows { storage, table, end });
    let mut table = storage.awake_table(table);
    table.grow();
    (table.lane(0), table.capacity())
}

/// Where the entities and the first few targets' columns start. The compiler keeps these in
/// registers, whereas it would read a lane again after every write.
#[derive(Clone, Copy)]
struct Starts {
    entities: *mut Option<Entity>,
    columns: [*mut u8; 8],
}

impl Starts {
    /// # Safety
    /// `lanes` is the first lane of the table that the targets were planned for.
    #[inline(always)]
    unsafe fn of(lanes: *const Lane, targets: &[Target]) -> Self {
        // SAFETY: the table has lane 0, and that of each target which has one.
        let start = |lane: u16| unsafe { (*lanes.add(lane as usize)).start };
        let lane = |target: &Target| if target.lane == NO_LANE { 0 } else { target.lane };
        let columns = std::array::from_fn(|position| start(targets.get(position).map_or(0, lane)));
        Self { entities: start(0).cast(), columns }
    }
}

/// Receives the values of a bundle that the targets were planned for.
struct IntoRow<'a> {
    lanes: *const Lane,
    starts: Starts,
    row: usize,
    targets: *const Target,
    /// The position of the next target.
    next: usize,
    displaced: &'a mut Values,
    now: Now,
}

impl Sink for IntoRow<'_> {
    #[inline(always)]
    fn put<C: Component>(&mut self, value: Handed<'_, C>) {
        let is_plain = const { matches!(C::Layout::KIND, StorageKind::Table) && !C::Tracking::ON };
        // SAFETY: the next target is of `C`, and its column holds no value in this row. A plain
        // column is one array of `C`.
        unsafe {
            if Column::<C>::IN_TABLES && is_plain && self.next < self.starts.columns.len() {
                let place = self.starts.columns[self.next].cast::<C>().add(self.row);
                place.copy_from_nonoverlapping(value.into_raw(), 1);
            } else if Column::<C>::IN_TABLES {
                let lane = self.lanes.add((*self.targets.add(self.next)).lane as usize);
                write(value, Place { lane, row: self.row }, false, self.displaced, self.now);
            }
        }
        self.next += 1;
    }
}

/// Moves the values from number `first` on into `rows`. Panics unless they are of `info`.
///
/// # Safety
/// `lane` is the first of a column of `info`, and `rows` are vacant in it.
unsafe fn write_column(
    info: &ComponentInfo,
    lane: *const Lane,
    rows: Range<usize>,
    NewValues { values, is_repeated, plain }: &mut NewValues<'_>,
    first: usize,
) {
    assert!(plain.iter().all(|column| *column.kind() == info.kind));
    assert!(!*is_repeated || info.is_copy() || info.is_runtime(), "only such a value is repeated");
    // SAFETY: the rows are vacant, and each gets a whole value of the component: one that is given up,
    // or a copy of a `Copy` or run-time one. All that the latter owns is the `Value` that it may start
    // with, in its first lane, which is cloned. The plain fields, which are separate, come last.
    unsafe {
        if *is_repeated {
            let value = values.address(0, &info.kind);
            for (number, part) in info.lanes.iter().enumerate() {
                let width = part.layout.size();
                let given = plain.iter().filter(|column| column.place().lane == number);
                if number == 0 && info.is_runtime() && info.drop.is_some() {
                    let rest = &*value.cast::<Value>();
                    rows.clone()
                        .for_each(|row| (*lane).at(row).cast::<Value>().write(rest.clone()));
                } else if given.map(|column| column.width()).sum::<usize>() < width {
                    let to = (*lane.add(number)).span(rows.clone());
                    copy_spaced((value.add(part.offset), 0), (to, width), width, rows.len());
                }
            }
        } else {
            for (position, row) in (first..).zip(rows.clone()) {
                Place { lane, row }.scatter(info, values.give_up(position, &info.kind));
            }
        }
        for column in plain {
            let place = column.place();
            let start = (*lane.add(place.lane)).span(rows.clone()).add(place.offset);
            let from = (column.span(first, rows.len()), column.width());
            copy_spaced(
                from,
                (start, info.lanes[place.lane].layout.size()),
                column.width(),
                rows.len(),
            );
        }
    }
}

/// Makes room for `count` rows, and fills the columns that `edge` supplies. After a panic, none is
/// filled.
///
/// # Safety
/// The edge [fills by column](Storage::fills_by_column).
unsafe fn fill_supplied(storage: &mut Storage, edge: EdgeId, count: usize) {
    // SAFETY: nothing below plans an edge.
    let edge = unsafe { storage.detached_edge(edge) };
    storage.awake_table(edge.migration.to).reserve(count);
    let table = &storage.tables[edge.migration.to.index()];
    storage.supplied.clear();
    let rows = table.len()..table.len() + count;
    let tick = storage.clock.now().tick;
    let mut filled = Filled { rows: rows.clone(), columns: SmallVec::new() };
    for (target, factory) in edge.extras.iter().flat_map(|extras| &extras.supplied) {
        let info = storage.components.info(target.component);
        let lane = table.lane(target.lane);
        filled.columns.push((info, lane, rows.clone()));
        let (_, _, vacant) = filled.columns.last_mut().expect("it was just pushed");
        // SAFETY: the lane is of the factory's component, and the rows are spare.
        unsafe {
            fill(info, lane, factory, vacant, &mut storage.supplied);
            if info.tracked {
                let ticks = Ticks(lane.add(info.lanes.len()));
                rows.clone().for_each(|row| ticks.record(row, true, tick));
            }
        }
    }
    filled.columns.clear();
}

/// # Safety
/// `lane` is the first of a column of `info`, which the factory makes, and `rows` are vacant in it.
unsafe fn fill(
    info: &ComponentInfo,
    lane: *const Lane,
    factory: &Factory,
    rows: &mut Range<usize>,
    made: &mut Values,
) {
    // SAFETY: the rows are vacant in a column of what the factory makes, and each value is given up.
    unsafe {
        precondition!(info.lanes.is_empty() || (*lane).reaches(rows.end), "the rows are spare");
        let starts: SmallVec<[_; 16]> =
            (0..info.lanes.len()).map(|part| (*lane.add(part)).start).collect();
        if !starts.is_empty() {
            factory.fill(&starts, rows);
        }
        while rows.start < rows.end {
            factory.push(made);
            Place { lane, row: rows.start }.scatter(info, made.take(0));
            rows.start += 1;
            made.clear();
        }
    }
}

/// Owns values in spare rows of a table, so that a panic drops them.
struct Filled<'a> {
    rows: Range<usize>,
    /// Each column, with the rows at the end of `rows` in which it has no value yet.
    columns: SmallVec<[(&'a ComponentInfo, *const Lane, Range<usize>); 8]>,
}

impl Drop for Filled<'_> {
    fn drop(&mut self) {
        // This only has work while a panic unwinds, so a second one goes no further.
        let mut ignored = FirstPanic::default();
        for (info, lane, vacant) in &self.columns {
            let Some(drop) = info.drop else { continue };
            for row in self.rows.start..vacant.start {
                // SAFETY: all that needs dropping is in the first lane, and nothing else owns these values.
                ignored.catch(|| unsafe { drop((**lane).at(row)) });
            }
        }
    }
}
