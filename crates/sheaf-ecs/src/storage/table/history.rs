//! Copying tables to a snapshot, in which each lane is one sequence, and copying them back.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::ops::Range;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Table;
use crate::base::entity::{Entity, Realm};
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{
    ArrayId, Capture, Element, ErasedSlice, FirstPanic, Page, Pool, Rewind, Stamp, Tick, Values,
};
use crate::storage::component::{ComponentIndex, ComponentInfo};
use crate::storage::history::RowTicks;
use crate::storage::{Lane, Place, RemovalLogs, Renumbering, Storage, StorageImage, Ticks};

/// Names lane 0; the other lanes follow it.
#[derive(Clone, Copy, Default)]
pub(crate) struct TableImage(pub(in crate::storage) ArrayId);

/// What a restore will copy. It keeps its memory for the next.
#[derive(Default)]
pub(crate) struct RestorePlan {
    /// Each table that differs, with its target and its part of `pages`.
    pub(in crate::storage) tables: Vec<(TableKey, TableImage, Range<usize>)>,
    pub(in crate::storage) pages: Vec<PageCopy>,
    /// The clones of the pages that need them, in the same order.
    clones: Vec<Arc<Page>>,
    /// The rows that differ in one component, as they are now and as they will be.
    pub(in crate::storage) differences: [Vec<RowTicks>; 2],
    /// The entities that will lack a transient component which they require.
    pub(crate) unsupplied: Vec<Entity>,
}

/// Names a table of a storage, or that of one of its sparse sets.
#[derive(Clone, Copy)]
pub(in crate::storage) enum TableKey {
    Table(usize),
    Set(ComponentIndex),
}

/// One page of one lane that has to be copied back.
pub(in crate::storage) struct PageCopy {
    pub(in crate::storage) lane: u16,
    /// The lane that has the stamps.
    pub(in crate::storage) column: u16,
    pub(in crate::storage) page: usize,
    /// The live rows that it replaces.
    pub(in crate::storage) old: Range<usize>,
    /// The component, if its values are cloned.
    cloned: Option<ComponentIndex>,
    pub(in crate::storage) holds_changed_ticks: bool,
}

/// The stamps that cover one column, less those that are known to be old.
#[derive(Clone, Copy)]
struct ColumnStamps<'t>([Option<&'t Lane>; 2], Stamp);

impl ColumnStamps<'_> {
    /// `rows` are the table's, and there is at least one.
    #[inline]
    fn written(self, rows: Range<usize>) -> bool {
        self.0.into_iter().flatten().any(|lane| {
            let chunks = rows.start >> lane.shift..((rows.end - 1) >> lane.shift) + 1;
            precondition!(lane.has_marks && lane.reaches(rows.end), "rows {rows:?} have marks");
            // SAFETY: these lanes have a mark for every chunk of their table's rows.
            let marks =
                unsafe { slice::from_raw_parts(lane.marks.add(chunks.start), chunks.len()) };
            let is_later = |mark: &AtomicU64| mark.load(Relaxed) > self.1;
            // The compiler does not unroll a search by itself.
            let (eights, rest) = marks.as_chunks::<8>();
            eights.iter().any(|eight| eight.iter().any(is_later)) || rest.iter().any(is_later)
        })
    }

    fn any(self) -> bool {
        self.0.iter().any(Option::is_some)
    }
}

impl Table {
    /// Shows each column's lanes, its component unless it is that of the entities, and its stamps.
    #[inline]
    fn each_column(
        &self,
        since: Stamp,
        mut visit: impl FnMut(Range<usize>, Option<&ComponentInfo>, ColumnStamps<'_>),
    ) {
        let if_written = |lane: usize| {
            let lane = Some(&self.lanes[lane]);
            lane.filter(|_| self.len > 0 && ColumnStamps([lane, None], since).written(0..self.len))
        };
        let moved = if_written(0);
        let mut next = 1;
        visit(0..1, None, ColumnStamps([moved, None], since));
        for info in self.components.iter().filter(|info| !info.lanes.is_empty()) {
            let lanes = next..next + info.lane_count();
            next = lanes.end;
            // The bytes of a `Copy` value cannot change through `&`. Those of another value count
            // as written, since the entities' lane has a stamp after 0 for every row.
            let marks = match self.len > 0 && info.has_shared_writes() && !info.is_copy() {
                true => ColumnStamps([Some(&self.lanes[0]), None], 0),
                false => ColumnStamps([moved, if_written(lanes.start)], since),
            };
            visit(lanes, Some(info), marks);
        }
    }

    /// Whether one of its columns, or with `None` the entities, has a stamp after `since` in `rows`.
    pub(crate) fn is_written(
        &self,
        column: Option<&ComponentInfo>,
        rows: Range<usize>,
        since: Stamp,
    ) -> bool {
        assert!(rows.start < rows.end && rows.end <= self.len);
        let lane = column.map_or(Some(0), |info| self.lane_of(info.index()));
        ColumnStamps([lane.and_then(|lane| self.lanes.get(lane as usize)), None], since)
            .written(rows)
    }

    /// Fails if it has rows of a component that is not `Clone`.
    pub(in crate::storage) fn capture(
        &self,
        base: TableImage,
        capture: &mut Capture,
    ) -> Result<TableImage> {
        if self.len == 0 {
            return Ok(TableImage::default());
        }
        let base_len = capture.base.len(base.0);
        if base_len == 0
            && let Some(info) = self.components.iter().find(|info| !info.is_clone())
        {
            return Err(TypeKind::Component.not_in_snapshot(info.name()));
        }
        let mut image = TableImage::default();
        self.each_column(capture.since, |lanes, info, marks| {
            for number in lanes.clone() {
                let lane = &self.lanes[number];
                let base = base.0.after(number);
                if base_len == self.len && !marks.any() {
                    let id = capture.share(base);
                    image.0 = if number == 0 { id } else { image.0 };
                    continue;
                }
                let element = match info.filter(|_| number == lanes.start) {
                    Some(info) => info.cloner().unwrap_or_else(|| bytes_of(lane)),
                    None if number == 0 => Element::plain::<Entity>(),
                    None if lanes.end - number <= 2 && info.is_some_and(|info| info.tracked) => {
                        Element::plain::<Tick>()
                    }
                    None => bytes_of(lane),
                };
                // SAFETY: the lane holds a value of that element in each row. A `Clone` component
                // without a cloner is `Copy`.
                let values = unsafe { ErasedSlice::from_raw(&element, lane.start, self.len) };
                let id = capture.erased(base, values, |rows| marks.written(rows));
                image.0 = if number == 0 { id } else { image.0 };
            }
        });
        Ok(image)
    }

    /// Makes room, lists the pages that differ by lane, and clones those that need it.
    fn prepare(
        &mut self,
        key: TableKey,
        images: [TableImage; 2],
        rewind: Rewind,
        (plan, pool): (&mut RestorePlan, &mut Pool),
    ) {
        let len = rewind.target.len(images[0].0);
        if len == 0 && self.len == 0 {
            return;
        }
        self.reserve(len.saturating_sub(self.len));
        let first = plan.pages.len();
        self.each_column(rewind.since, |lanes, info, marks| {
            for number in lanes.clone() {
                let ids = images.map(|image| image.0.after(number));
                if rewind.is_current(ids, self.len, || marks.any()) {
                    continue;
                }
                let cloned = info.filter(|info| {
                    number == lanes.start && (info.drop.is_some() || info.cloner().is_some())
                });
                let width = self.lanes[number].width as usize;
                let mut gaps = rewind.gaps(ids, self.len, width);
                while let Some(gap) = gaps.next(|rows| marks.written(rows)) {
                    precondition!(
                        gap.new.is_none_or(|page| page.width() == width),
                        "the page fits"
                    );
                    if let Some(page) = cloned.and(gap.new) {
                        plan.clones.push(pool.copy(page.values()));
                    }
                    plan.pages.push(PageCopy {
                        lane: number as u16,
                        column: lanes.start as u16,
                        page: gap.number,
                        old: gap.old,
                        cloned: cloned.map(ComponentInfo::index),
                        holds_changed_ticks: number + 1 == lanes.end
                            && info.is_some_and(|info| info.tracked),
                    });
                }
            }
        });
        if plan.pages.len() > first {
            plan.tables.push((key, images[0], first..plan.pages.len()));
        }
    }

    /// Takes on the rows of `target`, none of whose ticks is later than `latest`. Runs no user code.
    ///
    /// # Safety
    /// `target` is of a table with the same components. `pages` and the next clones are what
    /// [`prepare`](Self::prepare) made for it, and the table has not changed since.
    unsafe fn restore(
        &mut self,
        (target, latest): (TableImage, Tick),
        rewind: Rewind,
        pages: &[PageCopy],
        clones: &mut slice::IterMut<Arc<Page>>,
        displaced: &mut Values,
    ) {
        for copy in pages {
            let lane = &self.lanes[copy.lane as usize];
            let start = copy.old.start;
            let page = rewind.target.pages(target.0.after(copy.lane as usize)).get(copy.page);
            let (mut from, count) =
                page.map_or((std::ptr::null(), 0), |one| (one.start(), one.len()));
            // SAFETY: the old rows are the table's, and are each displaced before they are
            // overwritten or cut off. The new ones are within the capacity, and are either `Copy`
            // or given up by their page. Only a column's first lane needs dropping.
            unsafe {
                if let Some(component) = copy.cloned {
                    let info = self.components.iter().find(|info| info.index() == component);
                    let info = info.expect("the page is of this table");
                    copy.old.clone().for_each(|row| Place { lane, row }.displace(info, displaced));
                    if count > 0 {
                        let clone = clones.next().and_then(Arc::get_mut);
                        let clone = clone.expect("the plan alone has a clone of the page");
                        clone.give_up();
                        from = clone.start();
                    }
                }
                if count > 0 {
                    let to = lane.span(start..start + count);
                    to.copy_from_nonoverlapping(from, count * lane.width as usize);
                    if copy.holds_changed_ticks {
                        Ticks(self.lane(copy.lane - 1)).set_highest(start..start + count, latest);
                    }
                }
                let touched = start..copy.old.end.max(start + count);
                self.lanes[copy.column as usize].set_marks(touched, rewind.now);
            }
        }
        self.len = rewind.target.len(target.0);
    }
}

impl Storage {
    /// Takes on the entities and components of the first image. The second is the baseline. Old
    /// values are displaced, as are the transient values of entities that vanish.
    ///
    /// All user code runs before anything visible changes. If `revises` is given, presentation
    /// schedules are told of the changes, and it says whether equal ticks prove equal values.
    ///
    /// Returns the last stamp up to which the storage equals the image. Panics unless the image is
    /// this storage's own, or was adopted by it, or was renumbered by it with `renumbering`.
    pub(crate) fn restore(
        &mut self,
        images @ [target, base]: [&StorageImage; 2],
        renumbering: Option<&Renumbering>,
        rewind: Rewind,
        (plan, pool): (&mut RestorePlan, &mut Pool),
        revises: Option<bool>,
        logs: &mut impl RemovalLogs,
    ) -> Stamp {
        assert!(target.numbered_by == self.serial || target.numbered_by == self.adopted.0);
        self.prepare_sets(target, rewind.target);
        plan.tables.clear();
        plan.pages.clear();
        plan.clones.clear();
        target.tables.iter().for_each(|(id, _)| _ = self.awake_table(*id));
        let mut target_of = target.tables_in_turn();
        let mut base_of = base.tables_in_turn();
        for &id in self.roster.awake() {
            let mut table = self.column_map.watch(id, &mut self.tables);
            if table.realm() == Realm::Simulated {
                let images = [target_of(id), base_of(id)];
                table.prepare(TableKey::Table(id.index()), images, rewind, (plan, pool));
            }
        }
        for set in self.sparse.iter_mut(Realm::Simulated).filter(|set| !set.info.transient) {
            let images = images.map(|image| image.set(&set.info).0);
            set.table.prepare(TableKey::Set(set.info.index()), images, rewind, (plan, pool));
        }

        self.list_unsupplied(plan, rewind.target);

        // Rows and systems get their ticks back, but the clock runs on. Only the order of ticks
        // matters, and whoever holds one from before then misses nothing of the replay.
        self.clock.skip_to(target.tick);
        let tick = self.clock.take_ticks(2).later(1).tick;
        if let Some(exact) = revises {
            self.revise(plan, (rewind.target, exact, tick), logs);
        }

        let clones = &mut plan.clones.iter_mut();
        for (key, image, pages) in &plan.tables {
            let table = match *key {
                TableKey::Table(id) => &mut self.tables[id],
                TableKey::Set(set) => {
                    &mut self.sparse.get_mut(set, Realm::Simulated).expect("it was planned").table
                }
            };
            let pages = &plan.pages[pages.clone()];
            // SAFETY: the image has this storage's numbers, and no row changed since `prepare`.
            unsafe {
                table.restore((*image, target.tick), rewind, pages, clones, &mut self.displaced)
            }
        }
        // The clones have given their values up, so nothing is dropped here.
        plan.clones.drain(..).for_each(|page| pool.release_page(page, &mut FirstPanic::default()));
        self.restore_indexes(images, rewind, !plan.tables.is_empty(), logs);
        let since = self.clock.end_stamp();
        // These writes come after `since`, as they make the storage differ from its new baseline.
        renumbering.into_iter().for_each(|renumbering| self.relocate_renumbered(renumbering));
        since
    }
}

fn bytes_of(lane: &Lane) -> Element {
    let layout = Layout::from_size_align(lane.width as usize, 1 << lane.align_shift);
    Element::bytes(layout.expect("the lane was made from this layout"))
}
