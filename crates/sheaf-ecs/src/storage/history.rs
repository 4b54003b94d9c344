//! A storage's entities and components in a snapshot.

use std::ops::Range;
use std::sync::Arc;

use super::revisions::{Revision, reconcile};
use super::table::history::{Sighting, Step, TableImage};
use super::{SparseSet, Storage, Table};
use crate::base::entity::{DirectoryImage, Entity, Location, TableId};
use crate::base::error::Result;
use crate::base::memory::{Arrays, Capture, Clones, MapImage, Rewind, Tick};
use crate::storage::component::{ComponentIndex, ComponentInfo, Registry};
use crate::system::Logs;

/// How one storage numbers its components and tables.
pub(crate) struct Numbering {
    pub(super) components: Registry,
    pub(super) tables: Vec<Arc<[ComponentIndex]>>,
    pub(super) ids: Range<u32>,
}

/// What another storage calls the components and tables of a [`Numbering`].
pub(crate) struct Renumbering {
    components: Vec<ComponentIndex>,
    tables: Vec<TableId>,
}

impl Renumbering {
    pub(crate) fn component(&self, component: ComponentIndex) -> ComponentIndex {
        self.components[component.get()]
    }
}

#[derive(Clone, Default)]
pub(crate) struct StorageImage {
    pub(crate) directory: DirectoryImage,
    /// By id. A table past the end is empty.
    tables: Vec<TableImage>,
    /// By component index, likewise.
    sets: Vec<(TableImage, MapImage)>,
    /// No row has a later tick.
    pub(crate) tick: Tick,
}

impl StorageImage {
    pub(super) fn table(&self, id: usize) -> TableImage {
        self.tables.get(id).copied().unwrap_or_default()
    }

    pub(super) fn set(&self, info: &ComponentInfo) -> (TableImage, MapImage) {
        self.sets.get(info.index().get()).copied().unwrap_or_default()
    }
}

/// Where rows are kept.
#[derive(Clone, Copy)]
enum Home {
    Table(usize),
    Set(ComponentIndex),
}

/// What a restore will copy. It keeps its memory for the next.
#[derive(Default)]
pub(crate) struct Plan {
    /// Each table that differs, with its part of `steps`.
    tables: Vec<(Home, TableImage, Range<usize>)>,
    steps: Vec<Step>,
    sightings: [Vec<Sighting>; 2],
}

fn put<T: Clone + Default>(list: &mut Vec<T>, index: usize, item: T) {
    list.resize(list.len().max(index + 1), T::default());
    list[index] = item;
}

impl Storage {
    /// Whether `numbering`, which is of this storage, still lists all that it has.
    pub(crate) fn is_listed_in(&self, numbering: &Numbering) -> bool {
        numbering.tables.len() == self.tables.len()
            && numbering.components.infos().count() == self.components.infos().count()
    }

    /// `earlier` is of this storage.
    pub(crate) fn numbering(&self, earlier: Option<&Numbering>) -> Numbering {
        let mut tables = earlier.map_or_else(Vec::new, |earlier| earlier.tables.clone());
        let list = |table: &Table| table.components().map(|info| info.index()).collect();
        tables.extend(self.tables[tables.len()..].iter().map(list));
        Numbering { components: self.components.clone(), tables, ids: self.entities.own_range() }
    }

    /// A storage without entities that numbers everything so.
    pub(crate) fn numbered(numbering: &Numbering) -> Self {
        let mut storage = Self::for_range(numbering.ids.clone());
        storage.components = numbering.components.clone();
        numbering.tables.iter().for_each(|list| _ = storage.table_for(list.to_vec()));
        storage
    }

    /// Registers what another storage has. Gives `None` if all has the same number here.
    pub(crate) fn adopt(&mut self, theirs: &Numbering) -> Option<Renumbering> {
        let infos = theirs.components.infos();
        let components: Vec<_> =
            infos.map(|one| self.components.register_type(&one.kind)).collect();
        let own = |list: &[ComponentIndex]| list.iter().map(|one| components[one.get()]).collect();
        let tables: Vec<_> = theirs.tables.iter().map(|list| self.table_for(own(list))).collect();
        let same = components.iter().enumerate().all(|(number, own)| own.get() == number)
            && tables.iter().enumerate().all(|(number, own)| own.index() == number);
        (!same).then_some(Renumbering { components, tables })
    }

    /// Gives another storage's image this one's numbers, except in the entities' locations.
    pub(crate) fn renumber(
        &self,
        (image, arrays): (&mut StorageImage, &mut Arrays),
        theirs: &Numbering,
        renumbering: &Renumbering,
    ) {
        for (id, TableImage(first)) in std::mem::take(&mut image.tables).into_iter().enumerate() {
            let own = renumbering.tables[id].index();
            put(&mut image.tables, own, TableImage(arrays.repeat(first)));
            // Columns lie in the order of their components' numbers.
            for info in self.tables[own].components() {
                let columns = theirs.tables[id].iter();
                let earlier =
                    columns.take_while(|one| renumbering.component(**one) != info.index());
                let start =
                    1 + earlier.map(|one| theirs.components.info(*one).lane_count()).sum::<usize>();
                (start..start + info.lane_count())
                    .for_each(|lane| _ = arrays.repeat(first.after(lane)));
            }
        }
        for (component, set) in std::mem::take(&mut image.sets).into_iter().enumerate() {
            put(&mut image.sets, renumbering.components[component].get(), set);
        }
    }

    /// Mends the locations after a renumbered image was restored.
    pub(crate) fn relocate_renumbered(&mut self, renumbering: &Renumbering) {
        let now = self.clock.now().stamp;
        let tables = renumbering.tables.iter().enumerate();
        for (_, &table) in tables.filter(|(theirs, own)| own.index() != *theirs) {
            for (entity, row) in self.tables[table.index()].entities().iter().zip(0..) {
                self.entities.relocate(*entity, Location { table, row }, now);
            }
        }
    }

    /// Overwrites `image`. Fails if a component in use is neither `Clone` nor transient.
    pub(crate) fn capture(
        &self,
        image: &mut StorageImage,
        base: &StorageImage,
        capture: &mut Capture,
    ) -> Result<()> {
        image.directory = self.entities.capture(&base.directory, capture);
        image.tables.clear();
        for (id, table) in self.tables.iter().enumerate() {
            image.tables.push(table.capture(base.table(id), capture)?);
        }
        image.sets.clear();
        for set in self.sparse.iter().filter(|set| !set.info().transient) {
            let (table, rows) = base.set(set.info());
            let parts = (set.table.capture(table, capture)?, set.rows.capture(rows, capture));
            put(&mut image.sets, set.info().index().get(), parts);
        }
        // Later writes get later ticks, so equal ticks on the two sides of a restore mean equal values.
        image.tick = self.clock.end_tick();
        Ok(())
    }

    /// Does all of a restore that can panic, and changes nothing visible.
    pub(crate) fn prepare(
        &mut self,
        images: [&StorageImage; 2],
        rewind: Rewind,
        plan: &mut Plan,
        clones: &mut Clones,
    ) {
        for (info, (table, _)) in self.components.infos().zip(&images[0].sets) {
            if rewind.target.len(table.0) > 0 {
                self.sparse.prepare(info);
            }
        }
        plan.tables.clear();
        plan.steps.clear();
        let mut add = |home, table: &mut Table, images: [TableImage; 2]| {
            let start = plan.steps.len();
            table.prepare(images, rewind, &mut plan.steps, clones);
            if plan.steps.len() > start {
                plan.tables.push((home, images[0], start..plan.steps.len()));
            }
        };
        for (id, table) in self.tables.iter_mut().enumerate() {
            add(Home::Table(id), table, images.map(|image| image.table(id)));
        }
        for set in self.sparse.iter_mut().filter(|set| !set.info().transient) {
            let images = images.map(|image| image.set(set.info()).0);
            add(Home::Set(set.info().index()), &mut set.table, images);
        }
    }

    /// Tells presentation schedules what the plan changes: through the revisions, as of `tick`, and
    /// through their logs of removals.
    pub(crate) fn revise(
        &mut self,
        plan: &mut Plan,
        (arrays, exact, tick): (&Arrays, bool, Tick),
        logs: &mut Logs,
    ) {
        let ids = (self.entities.own_range().start, self.entities.reach());
        for info in self.components.infos() {
            if !info.tracked && !logs.shows_removals(info.index()) {
                continue;
            }
            for (home, image, steps) in &plan.tables {
                let table = match *home {
                    Home::Table(id) => Some(&self.tables[id]),
                    Home::Set(component) => self.sparse.get(component).map(SparseSet::table),
                };
                if let Some(table) = table.filter(|table| table.has(info.index())) {
                    let steps = &plan.steps[steps.clone()];
                    table.compare(info, (*image, arrays, exact), steps, &mut plan.sightings);
                }
            }
            reconcile(&mut plan.sightings, exact, |entity, revision| match revision {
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

    /// Takes on the target's entities and components. Runs no user code: old values are displaced.
    /// Transient values of entities that vanish are displaced too, and shown to `removed`.
    ///
    /// # Safety
    /// The images have this storage's numbers. The plan and the next clones are what
    /// [`prepare`](Self::prepare) made of them, and no rows have changed since.
    pub(crate) unsafe fn restore(
        &mut self,
        images @ [target, _]: [&StorageImage; 2],
        rewind: Rewind,
        (plan, clones): (&Plan, &mut Clones),
        mut removed: impl FnMut(ComponentIndex, Entity),
    ) {
        for (home, image, steps) in &plan.tables {
            let table = match *home {
                Home::Table(id) => &mut self.tables[id],
                Home::Set(component) => {
                    &mut self.sparse.get_mut(component).expect("it has steps").table
                }
            };
            let (image, steps) = ((*image, target.tick), &plan.steps[steps.clone()]);
            // SAFETY: the caller's promise.
            unsafe { table.restore(image, rewind, steps, clones, &mut self.displaced) };
        }
        self.entities.restore(images.map(|image| &image.directory), rewind);
        for set in self.sparse.iter_mut() {
            if !set.info().transient {
                let images = images.map(|image| image.set(set.info()).1);
                set.rows.restore(images, rewind);
            } else if !plan.tables.is_empty() {
                for row in (0..set.entities().len()).rev() {
                    let entity = set.entities()[row];
                    if self.entities.find(entity).is_none() {
                        set.remove(entity, Some(&mut self.displaced), rewind.now);
                        removed(set.info().index(), entity);
                    }
                }
            }
        }
    }
}
