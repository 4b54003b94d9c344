//! A table in a snapshot: one sequence for each lane.

use std::alloc::Layout;
use std::ops::Range;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use super::{NO_LANE, Table};
use crate::base::entity::Entity;
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{
    ArrayId, Arrays, Capture, Clones, Element, Page, Rewind, Stamp, Tick, Values,
};
use crate::storage::component::{ComponentIndex, ComponentInfo};
use crate::storage::{Lane, Place, Ticks};

/// Names lane 0; the other lanes follow it.
#[derive(Clone, Copy, Default)]
pub(crate) struct TableImage(pub(in crate::storage) ArrayId);

/// One page of one lane that has to be copied back.
pub(in crate::storage) struct Step {
    lane: u16,
    /// The lane that has the stamps.
    column: u16,
    page: usize,
    old: Range<usize>,
    /// The component, if its values are cloned.
    cloned: Option<ComponentIndex>,
    holds_changed_ticks: bool,
}

/// A row as change filters see it. The ticks are when it was added and when it last changed.
pub(crate) type Sighting = (Entity, [Tick; 2]);

/// The stamps that cover one column, less those that are known to be old.
#[derive(Clone, Copy)]
struct Marks<'t>([Option<&'t Lane>; 2], Stamp);

impl Marks<'_> {
    /// `rows` are the table's, and there is at least one.
    #[inline]
    fn written(self, rows: Range<usize>) -> bool {
        self.0.into_iter().flatten().any(|lane| {
            let chunks = rows.start >> lane.shift..((rows.end - 1) >> lane.shift) + 1;
            // SAFETY: these lanes have a mark for every chunk of their table's rows.
            let marks =
                unsafe { slice::from_raw_parts(lane.marks.add(chunks.start), chunks.len()) };
            marks.iter().any(|mark| mark.load(Relaxed) > self.1)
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
        mut visit: impl FnMut(Range<usize>, Option<&ComponentInfo>, Marks<'_>),
    ) {
        let if_written = |lane: usize| {
            let lane = Some(&self.lanes[lane]);
            lane.filter(|_| self.len > 0 && Marks([lane, None], since).written(0..self.len))
        };
        let (moved, mut next) = (if_written(0), 1);
        visit(0..1, None, Marks([moved, None], since));
        for info in self.components.iter().filter(|info| !info.lanes.is_empty()) {
            let lanes = next..next + info.lane_count();
            next = lanes.end;
            // The bytes of a `Copy` value cannot change through `&`. Those of another value count
            // as written, since the entities' lane has a stamp after 0 for every row.
            let marks = match self.len > 0 && info.has_shared_writes() && !info.is_copy() {
                true => Marks([Some(&self.lanes[0]), None], 0),
                false => Marks([moved, if_written(lanes.start)], since),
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
        Marks([lane.and_then(|lane| self.lanes.get(lane as usize)), None], since).written(rows)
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
                let (lane, base) = (&self.lanes[number], base.0.after(number));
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
                let values = (lane.start.cast_const(), self.len);
                // SAFETY: the lane holds such values, as did the same lane of the baseline. A
                // `Clone` component without a cloner is `Copy`.
                let id =
                    unsafe { capture.lane(base, &element, values, |rows| marks.written(rows)) };
                image.0 = if number == 0 { id } else { image.0 };
            }
        });
        Ok(image)
    }

    /// Makes room, lists the pages that differ by lane, and clones those that need it.
    pub(in crate::storage) fn prepare(
        &mut self,
        images: [TableImage; 2],
        rewind: Rewind,
        steps: &mut Vec<Step>,
        clones: &mut Clones,
    ) {
        let len = rewind.target.len(images[0].0);
        if len == 0 && self.len == 0 {
            return;
        }
        self.reserve(len.saturating_sub(self.len));
        self.each_column(rewind.since, |lanes, info, marks| {
            for number in lanes.clone() {
                let ids = images.map(|image| image.0.after(number));
                if rewind.is_current(ids, self.len, || marks.any()) {
                    continue;
                }
                let cloned = info.filter(|info| {
                    number == lanes.start && (info.drop.is_some() || info.cloner().is_some())
                });
                let mut gaps = rewind.gaps(ids, self.len, self.lanes[number].width as usize);
                while let Some(gap) = gaps.next(|rows| marks.written(rows)) {
                    cloned.and(gap.new).into_iter().for_each(|page| clones.add(page));
                    steps.push(Step {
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
    }

    /// Takes on the rows of `target`, none of whose ticks is later than `latest`. Runs no user code.
    ///
    /// # Safety
    /// `target` is of a table with the same components. `steps` and the next clones are what
    /// [`prepare`](Self::prepare) made for it, and the table has not changed since.
    pub(in crate::storage) unsafe fn restore(
        &mut self,
        (target, latest): (TableImage, Tick),
        rewind: Rewind,
        steps: &[Step],
        clones: &mut Clones,
        displaced: &mut Values,
    ) {
        for step in steps {
            let (lane, start) = (&self.lanes[step.lane as usize], step.old.start);
            let page = rewind.target.pages(target.0.after(step.lane as usize)).get(step.page);
            let (mut from, count) =
                page.map_or((std::ptr::null(), 0), |one| (one.start(), one.len()));
            // SAFETY: the old rows are the table's, and are each displaced before they are
            // overwritten or cut off. The new ones are within the capacity, and are either `Copy`
            // or given up by their page. Only types that are stored whole need dropping.
            unsafe {
                if let Some(component) = step.cloned {
                    let info = self.components.iter().find(|info| info.index() == component);
                    let info = info.expect("the step is of this table");
                    step.old.clone().for_each(|row| Place { lane, row }.displace(info, displaced));
                    if count > 0 {
                        let clone = clones.take();
                        clone.give_up();
                        from = clone.start();
                    }
                }
                if count > 0 {
                    lane.at(start).copy_from_nonoverlapping(from, count * lane.width as usize);
                    if step.holds_changed_ticks {
                        Ticks(self.lane(step.lane - 1)).set_highest(start..start + count, latest);
                    }
                }
                let touched = start..step.old.end.max(start + count);
                self.lanes[step.column as usize].set_marks(touched, rewind.now);
            }
        }
        self.len = rewind.target.len(target.0);
    }

    /// Adds the rows in which `steps` change the entity or the ticks of one of the table's
    /// components, as they are now and as they will be. Unless `exact`, equal ticks prove nothing.
    pub(in crate::storage) fn compare(
        &self,
        info: &ComponentInfo,
        (target, arrays, exact): (TableImage, &Arrays, bool),
        steps: &[Step],
        [before, after]: &mut [Vec<Sighting>; 2],
    ) {
        let column = self.lane_of(info.index()).unwrap_or(NO_LANE);
        let added = info.tracked.then(|| column as usize + info.lanes.len());
        // Entities and ticks are equally wide, so their pages cover the same rows.
        let of_ticks = |step: &&Step| step.holds_changed_ticks && step.column == column;
        let of_entities = &steps[..steps.partition_point(|step| step.lane == 0)];
        let is_new =
            |step: &&Step| of_entities.binary_search_by_key(&step.page, |s| s.page).is_err();
        for step in of_entities.iter().chain(steps.iter().filter(of_ticks).filter(is_new)) {
            let page = |lane| arrays.pages(target.0.after(lane)).get(step.page).map(|page| &**page);
            let entities: &[Entity] = page(0).map_or(&[], Page::items);
            let ticks =
                [0, 1].map(|n| added.and_then(|lane| page(lane + n)).map(Page::items::<Tick>));
            for offset in 0..entities.len().max(step.old.len()) {
                let row = step.old.start + offset;
                let old = self.entities().get(row).map(|entity| {
                    // SAFETY: these are the column's tick lanes, and the row is the table's.
                    let tick = |lane: usize| unsafe { *self.lanes[lane].at(row).cast::<Tick>() };
                    (*entity, added.map_or([Tick::START; 2], |lane| [tick(lane), tick(lane + 1)]))
                });
                let new = entities.get(offset).map(|entity| {
                    (*entity, ticks.map(|ticks| ticks.map_or(Tick::START, |ticks| ticks[offset])))
                });
                if old != new || !exact {
                    before.extend(old);
                    after.extend(new);
                }
            }
        }
    }
}

fn bytes_of(lane: &Lane) -> Element {
    let layout = Layout::from_size_align(lane.width as usize, 1 << lane.align_shift);
    Element::bytes(layout.expect("the lane was made from this layout"))
}
