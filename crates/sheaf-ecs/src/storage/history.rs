//! A storage's entities and components in a snapshot.

use std::ops::Range;

use super::component_lists::ComponentLists;
use super::revisions::{Revision, reconcile};
use super::table::history::{PageCopy, TableImage, TableKey};
use super::{NO_LANE, RestorePlan, SparseSet, Storage, Table};
use crate::base::entity::{DirectoryImage, Entity, Realm, TableId};
use crate::base::error::Result;
use crate::base::memory::{Arrays, Capture, MapImage, Page, Rewind, Tick};
use crate::base::sort::ColdSort;
use crate::storage::component::{ComponentIndex, ComponentInfo, Registry};

/// How one storage numbers its components and tables.
pub(crate) struct Numbering {
    pub(super) components: Registry,
    pub(super) tables: ComponentLists,
    pub(super) ids: Range<u32>,
    /// The serial of that storage.
    serial: u64,
}

/// What another storage calls the components and tables of a [`Numbering`].
pub(crate) struct Renumbering {
    components: Vec<ComponentIndex>,
    /// For each table of one image, in order, its id there and its id here.
    tables: Vec<[TableId; 2]>,
}

impl Renumbering {
    pub(crate) fn component(&self, component: ComponentIndex) -> ComponentIndex {
        self.components[component.get()]
    }
}

#[derive(Clone, Default)]
pub(crate) struct StorageImage {
    pub(crate) directory: DirectoryImage,
    /// The tables that have rows, by ascending id.
    pub(super) tables: Vec<(TableId, TableImage)>,
    /// The sparse sets by component index. A set past the end is empty.
    sets: Vec<(TableImage, MapImage)>,
    /// No row has a later tick.
    pub(super) tick: Tick,
    /// The serial of the storage whose numbers it has.
    pub(super) numbered_by: u64,
}

impl StorageImage {
    pub(super) fn table(&self, id: TableId) -> TableImage {
        let found = self.tables.binary_search_by_key(&id.0, |(id, _)| id.0);
        found.map_or(TableImage::default(), |position| self.tables[position].1)
    }

    /// As [`table`](Self::table), for ascending ids, in constant time for each on average.
    #[inline]
    pub(super) fn tables_in_turn(&self) -> impl FnMut(TableId) -> TableImage {
        let mut rest = self.tables.as_slice();
        move |wanted| {
            while let [(id, image), later @ ..] = rest
                && id.0 <= wanted.0
            {
                rest = later;
                if *id == wanted {
                    return *image;
                }
            }
            TableImage::default()
        }
    }

    /// Whether it pays to make this many tables only so that ids agree with this image's, which
    /// spares each restore a pass over its entities.
    fn is_worth_making(&self, tables: usize) -> bool {
        tables <= 1024 + self.tables.len() + self.directory.alive / 16
    }

    pub(super) fn set(&self, info: &ComponentInfo) -> (TableImage, MapImage) {
        self.sets.get(info.index().get()).copied().unwrap_or_default()
    }
}

/// A row as change filters see it. The ticks are when it was added and when it last changed.
pub(super) type RowTicks = (Entity, [Tick; 2]);

/// Where a restore reports the components that it removes.
pub(crate) trait RemovalLogs {
    /// Whether a presentation schedule reads the removals of `component`.
    fn shows_removals(&self, component: ComponentIndex) -> bool;
    /// Tells only presentation schedules that `entity` lost `component`.
    fn show_removal(&mut self, component: ComponentIndex, entity: Entity);
    /// Tells every reader that `entity` lost `component`.
    fn record_removal(&mut self, component: ComponentIndex, entity: Entity);
}

fn put<T: Clone + Default>(list: &mut Vec<T>, index: usize, item: T) {
    list.resize(list.len().max(index + 1), T::default());
    list[index] = item;
}

impl Storage {
    /// Whether `numbering` is of this storage, and from since its tables last got other ids.
    pub(crate) fn is_numbered_by(&self, numbering: &Numbering) -> bool {
        numbering.serial == self.serial
    }

    /// Whether `numbering` is of this storage, and still lists all that it has.
    pub(crate) fn is_listed_in(&self, numbering: &Numbering) -> bool {
        self.is_numbered_by(numbering)
            && numbering.tables.len() == self.tables.len()
            && numbering.components.infos().count() == self.components.infos().count()
            && numbering.components.live_marks == self.components.live_marks
    }

    pub(crate) fn numbering(&self) -> Numbering {
        Numbering {
            components: self.components.clone(),
            tables: self.component_lists.clone(),
            ids: self.entities.simulated.own_range(),
            serial: self.serial,
        }
    }

    /// A storage without entities that numbers everything as `image` does, if that pays.
    pub(crate) fn numbered(numbering: &Numbering, image: &StorageImage) -> Self {
        let mut storage = Self::for_range(numbering.ids.clone());
        storage.components = numbering.components.clone();
        storage.follow_tables(numbering, image);
        storage
    }

    /// Tries to have the tables of a storage whose components have the same numbers under the same
    /// ids, and says whether it has.
    fn follow_tables(&mut self, theirs: &Numbering, image: &StorageImage) -> bool {
        let count = theirs.tables.len();
        let known = if self.adopted.0 == theirs.serial { self.adopted.1 } else { 0 };
        let follows = image.is_worth_making(count.saturating_sub(self.tables.len()))
            && (known..count).all(|id| match id < self.tables.len() {
                true => self.component_lists[id] == theirs.tables[id],
                false => self.table_for(theirs.tables[id].to_vec()).index() == id,
            });
        if follows {
            self.adopted = (theirs.serial, count.max(known));
        }
        follows
    }

    /// Registers what another storage's image needs. Gives `None` if all has the same number here.
    pub(crate) fn adopt(
        &mut self,
        theirs: &Numbering,
        image: &StorageImage,
    ) -> Option<Renumbering> {
        let infos = theirs.components.infos();
        let components: Vec<_> =
            infos.map(|one| self.components.register_type(&one.kind)).collect();
        let same = components.iter().enumerate().all(|(number, own)| own.get() == number);
        if same && self.follow_tables(theirs, image) {
            return None;
        }
        let tables = image.tables.iter().map(|(id, _)| {
            let own = theirs.tables[id.index()].iter().map(|one| components[one.get()]);
            [*id, self.table_for(own.collect())]
        });
        let tables = tables.collect();
        Some(Renumbering { components, tables })
    }

    /// Gives another storage's image this one's numbers, except in the entities' locations.
    pub(crate) fn renumber(
        &self,
        (image, arrays): (&mut StorageImage, &mut Arrays),
        theirs: &Numbering,
        renumbering: &Renumbering,
    ) {
        image.numbered_by = self.serial;
        for (table, &[id, own]) in image.tables.iter_mut().zip(&renumbering.tables) {
            let TableImage(first) = table.1;
            *table = (own, TableImage(arrays.repeat(first)));
            // Columns lie in the order of their components' numbers.
            for info in self.tables[own.index()].components() {
                let columns = theirs.tables[id.index()].iter();
                let earlier =
                    columns.take_while(|one| renumbering.component(**one) != info.index());
                let start =
                    1 + earlier.map(|one| theirs.components.info(*one).lane_count()).sum::<usize>();
                (start..start + info.lane_count())
                    .for_each(|lane| _ = arrays.repeat(first.after(lane)));
            }
        }
        image.tables.cold_sort_by_key(|(id, _)| id.0);
        for (component, set) in std::mem::take(&mut image.sets).into_iter().enumerate() {
            put(&mut image.sets, renumbering.components[component].get(), set);
        }
    }

    /// Mends the locations after a renumbered image was restored.
    pub(super) fn relocate_renumbered(&mut self, renumbering: &Renumbering) {
        let now = self.clock.now().stamp;
        for [_, own] in renumbering.tables.iter().filter(|[theirs, own]| own != theirs) {
            self.relocate_rows(*own, now);
        }
    }

    /// Overwrites `image`. Fails if a component in use is neither `Clone` nor transient.
    pub(crate) fn capture(
        &self,
        image: &mut StorageImage,
        base: &StorageImage,
        capture: &mut Capture,
    ) -> Result<()> {
        image.numbered_by = self.serial;
        image.directory = self.entities.simulated.capture(&base.directory, capture);
        image.tables.clear();
        let mut base_of = base.tables_in_turn();
        for (id, table) in self.occupied_tables(Realm::Simulated) {
            image.tables.push((id, table.capture(base_of(id), capture)?));
        }
        image.sets.clear();
        for set in self.sparse.iter(Realm::Simulated).filter(|set| !set.info().transient) {
            let (table, rows) = base.set(set.info());
            let parts = (set.table.capture(table, capture)?, set.rows.capture(rows, capture));
            put(&mut image.sets, set.info().index().get(), parts);
        }
        // Later writes get later ticks, so equal ticks on the two sides of a restore mean equal values.
        image.tick = self.clock.end_tick();
        Ok(())
    }

    /// Makes the sparse sets that have members in `image`.
    pub(super) fn prepare_sets(&mut self, image: &StorageImage, arrays: &Arrays) {
        for (info, (table, _)) in self.components.infos().zip(&image.sets) {
            if arrays.len(table.0) > 0 {
                self.sparse.prepare(info);
            }
        }
    }

    /// Tells presentation schedules what the plan changes: through the revisions, as of `tick`, and
    /// through their logs of removals.
    pub(super) fn revise(
        &mut self,
        plan: &mut RestorePlan,
        (arrays, exact, tick): (&Arrays, bool, Tick),
        logs: &mut impl RemovalLogs,
    ) {
        let ids = (self.entities.simulated.own_range().start, self.entities.simulated.reach());
        for info in self.components.infos() {
            if !info.tracked && !logs.shows_removals(info.index()) {
                continue;
            }
            for (key, image, pages) in &plan.tables {
                let table = match *key {
                    TableKey::Table(id) => Some(&self.tables[id]),
                    TableKey::Set(component) => {
                        self.sparse.get(component, Realm::Simulated).map(SparseSet::table)
                    }
                };
                if let Some(table) = table.filter(|table| table.has(info.index())) {
                    let pages = &plan.pages[pages.clone()];
                    table.compare(info, (*image, arrays, exact), pages, &mut plan.differences);
                }
            }
            reconcile(&mut plan.differences, exact, |entity, revision| match revision {
                Revision::Removed => logs.show_removal(info.index(), entity),
                _ if !info.tracked => {}
                _ => self.revisions.mark(
                    info.index(),
                    (entity, revision == Revision::Added),
                    ids,
                    tick,
                ),
            });
        }
    }

    /// Restores the directory and the sets' indexes, once the tables are. If any table `changed`, it
    /// also displaces the transient values of the entities that vanished.
    #[inline]
    pub(super) fn restore_indexes(
        &mut self,
        images: [&StorageImage; 2],
        rewind: Rewind,
        changed: bool,
        logs: &mut impl RemovalLogs,
    ) {
        self.entities.simulated.restore(images.map(|image| &image.directory), rewind);
        for set in self.sparse.iter_mut(Realm::Simulated) {
            if !set.info().transient {
                let images = images.map(|image| image.set(set.info()).1);
                set.rows.restore(images, rewind);
            } else if changed {
                for row in (0..set.entities().len()).rev() {
                    let entity = set.entities()[row];
                    if self.entities.find(entity).is_none() {
                        set.remove(entity, Some(&mut self.displaced), rewind.now);
                        logs.record_removal(set.info().index(), entity);
                    }
                }
            }
        }
    }
}

impl Table {
    /// Adds the rows in which `pages` change the entity or the ticks of one of the table's
    /// components, as they are now and as they will be. Unless `exact`, equal ticks prove nothing.
    fn compare(
        &self,
        info: &ComponentInfo,
        (target, arrays, exact): (TableImage, &Arrays, bool),
        pages: &[PageCopy],
        [before, after]: &mut [Vec<RowTicks>; 2],
    ) {
        let column = self.lane_of(info.index()).unwrap_or(NO_LANE);
        let added = info.tracked.then(|| column as usize + info.lanes.len());
        let old_ticks = self.ticks(info.index());
        let ticks_at = |ticks: Option<[&[Tick]; 2]>, row: usize| {
            ticks.map_or([Tick::START; 2], |[added, changed]| [added[row], changed[row]])
        };
        // Entities and ticks are equally wide, so their pages cover the same rows.
        let of_ticks = |copy: &&PageCopy| copy.holds_changed_ticks && copy.column == column;
        let of_entities = &pages[..pages.partition_point(|copy| copy.lane == 0)];
        let is_new = |copy: &&PageCopy| {
            of_entities.binary_search_by_key(&copy.page, |one| one.page).is_err()
        };
        for copy in of_entities.iter().chain(pages.iter().filter(of_ticks).filter(is_new)) {
            let page = |lane| arrays.pages(target.0.after(lane)).get(copy.page).map(|page| &**page);
            let entities: &[Entity] = page(0).map_or(&[], Page::items);
            let ticks = added.and_then(|lane| Some([page(lane)?.items(), page(lane + 1)?.items()]));
            for offset in 0..entities.len().max(copy.old.len()) {
                let row = copy.old.start + offset;
                let old = self.entities().get(row).map(|one| (*one, ticks_at(old_ticks, row)));
                let new = entities.get(offset).map(|one| (*one, ticks_at(ticks, offset)));
                if old != new || !exact {
                    before.extend(old);
                    after.extend(new);
                }
            }
        }
    }
}
