//! Taking in rows that were built elsewhere: decoded from a save, or in another storage.

use std::ops::Range;
use std::sync::Arc;

use super::{Place, Storage, Table};
use crate::base::entity::{Entity, Location, TableId};
use crate::base::memory::{FirstPanic, Stamp, copy_bytes};
use crate::storage::component::{ComponentIndex, ComponentInfo};

impl Table {
    /// Takes in the rows past the length, as those of `entities`.
    ///
    /// # Safety
    /// They are within the capacity, and their values and ticks are initialised.
    pub(crate) unsafe fn take_in(&mut self, entities: &[Entity], now: Stamp) {
        let rows = self.len()..self.len() + entities.len();
        // SAFETY: the caller's promise.
        unsafe {
            entities.iter().for_each(|entity| _ = self.push(*entity, now));
            self.admit_all_ticks(rows);
        }
    }

    /// # Safety
    /// The ticks of `rows` are initialised.
    unsafe fn admit_all_ticks(&self, rows: Range<usize>) {
        for info in self.components().filter(|info| info.tracked) {
            let first = self.lane_of(info.index()).expect("the table lists this component");
            // SAFETY: the tick lanes follow the values; the rest is the caller's promise.
            rows.clone().for_each(|row| unsafe {
                self.admit_ticks(first + info.lanes.len() as u16, row);
            });
        }
    }

    /// Where the value of one of the table's components is in `row`.
    pub(crate) fn place_of(&self, info: &ComponentInfo, row: usize) -> Place {
        let lane = self.lane_of(info.index()).expect("the table lists this component");
        Place { lane: self.lane(lane), row }
    }
}

impl Place {
    /// Copies the bytes of the value at `from` here, with its ticks.
    ///
    /// # Safety
    /// Both columns are of `info`, they differ, and this row is the caller's alone.
    unsafe fn copy_from(self, from: Place, info: &ComponentInfo) {
        for index in 0..info.lane_count() {
            // SAFETY: both columns have these lanes.
            unsafe {
                let (source, destination) = (&*from.lane.add(index), &*self.lane.add(index));
                copy_bytes(source.at(from.row), destination.at(self.row), source.width as usize);
            }
        }
    }
}

/// Values of one component, each meant for an entity that does not have it yet.
pub(crate) struct Loose {
    pub(crate) info: Arc<ComponentInfo>,
    pub(crate) table: Table,
}

impl Loose {
    pub(crate) fn new(info: &Arc<ComponentInfo>) -> Self {
        Self { info: info.clone(), table: Table::new([info.clone()].into_iter()) }
    }
}

impl Drop for Loose {
    fn drop(&mut self) {
        let (rows, mut panic) = (self.table.forget_rows(0), FirstPanic::default());
        // SAFETY: `rows` came from `forget_rows` just now.
        unsafe { self.table.drop_rows(rows, &mut panic) };
        if !std::thread::panicking() {
            panic.resume();
        }
    }
}

impl Storage {
    /// Gives each of the values to its entity. Indexes below `reach` are worth an array entry.
    ///
    /// Changes nothing and gives back an entity that is dead, listed twice or has the component.
    pub(crate) fn attach(&mut self, loose: &mut Loose, reach: usize) -> Result<(), Entity> {
        let (info, now) = (loose.info.clone(), self.clock.now().stamp);
        assert!(Arc::ptr_eq(&info, self.components.info(info.index())));
        let mut entities = loose.table.entities().to_vec();
        for &entity in &entities {
            let at = self.entities.find(entity);
            at.filter(|at| !self.has(entity, *at, info.index())).ok_or(entity)?;
        }
        entities.sort_unstable();
        entities
            .windows(2)
            .try_for_each(|pair| if pair[0] == pair[1] { Err(pair[0]) } else { Ok(()) })?;
        entities.copy_from_slice(loose.table.entities());
        loose.table.forget_rows(now);
        let mut migration = None;
        for (row, entity) in entities.into_iter().enumerate() {
            let from = loose.table.place_of(&info, row);
            // SAFETY: the entity is alive and lacks the component, and its new place is filled at
            // once with a value that the loose table has given up.
            unsafe {
                if info.is_sparse() {
                    self.add_to_set(entity, &info, from, reach);
                    continue;
                }
                let at = self.entities.find(entity).expect("it was checked");
                migration.take_if(|plan: &mut super::Migration| plan.from != at.table);
                let plan = migration.get_or_insert_with(|| {
                    let components = self.components_of_table(at.table).chain([info.index()]);
                    let to = self.table_for(components.collect());
                    self.plan_migration(at.table, to)
                });
                let Location { table, row } = self.migrate(entity, at, plan, &[]);
                let (table, row) = (&self.tables[table.index()], row as usize);
                table.place_of(&info, row).copy_from(from, &info);
                table.admit_all_ticks(row..row + 1);
            }
        }
        Ok(())
    }

    /// # Safety
    /// The live `entity` lacks the sparse `info`, and the caller gives up the value of it at `from`.
    unsafe fn add_to_set(
        &mut self,
        entity: Entity,
        info: &Arc<ComponentInfo>,
        from: Place,
        reach: usize,
    ) {
        let now = self.clock.now().stamp;
        self.sparse.prepare(info);
        let set = self.sparse.get_mut(info.index()).expect("it was just prepared");
        // SAFETY: the caller's promise, and the place is filled at once.
        unsafe {
            let (place, _) = set.entry(entity, reach, now);
            place.copy_from(from, info);
            set.table.admit_all_ticks(place.row..place.row + 1);
        }
    }

    fn components_of_table(&self, table: TableId) -> impl Iterator<Item = ComponentIndex> {
        self.tables[table.index()].components().map(|info| info.index())
    }

    /// Makes this storage know the components of `other`, whose registry began as a copy of this one.
    fn take_registry(&mut self, other: &Storage) {
        let mut theirs = other.components.infos();
        let is_shared = |own| theirs.next().is_some_and(|theirs| Arc::ptr_eq(own, theirs));
        assert!(self.components.infos().all(is_shared), "the registries have grown apart");
        self.components = other.components.clone();
    }

    /// Takes over the entities, components and links of `other`, whose registry began as a copy of
    /// this one, and leaves its own there to be dropped. Tables keep their ids.
    pub(crate) fn exchange(&mut self, mut other: Storage) -> Leftovers {
        let now = self.clock.now().stamp;
        self.take_registry(&other);
        std::mem::swap(&mut self.entities, &mut other.entities);
        std::mem::swap(&mut self.relations, &mut other.relations);
        self.sparse.base = other.sparse.base;
        for id in (0..self.tables.len() as u32).map(TableId) {
            if self.tables[id.index()].len() > 0 {
                other.table_for(self.components_of_table(id).collect());
            }
        }
        for theirs in (0..other.tables.len() as u32).map(TableId) {
            let own = self.table_for(other.components_of_table(theirs).collect());
            std::mem::swap(&mut self.tables[own.index()], &mut other.tables[theirs.index()]);
            self.column_map.enter(own, &self.tables[own.index()]);
            other.column_map.enter(theirs, &other.tables[theirs.index()]);
            if own != theirs {
                for (entity, row) in self.tables[own.index()].entities().iter().zip(0..) {
                    self.entities.relocate(*entity, Location { table: own, row }, now);
                }
            }
        }
        other.sparse.iter().for_each(|set| self.sparse.prepare(set.info()));
        for own in self.sparse.iter_mut() {
            other.sparse.prepare(own.info());
            let theirs = other.sparse.get_mut(own.info().index()).expect("it was just prepared");
            if theirs.entities().is_empty() {
                // This stamps the index, which would otherwise look older than it was.
                theirs.forget_members(now);
            }
            std::mem::swap(own, theirs);
        }
        Leftovers { _rows: other }
    }

    /// Moves every row of `other`, whose registry began as a copy of this one, into this storage.
    ///
    /// # Safety
    /// `new_id` gives a reserved id of its own for each entity of `other`, and the same each time.
    pub(crate) unsafe fn absorb(&mut self, mut other: Storage, new_id: &dyn Fn(Entity) -> Entity) {
        let now = self.clock.now().stamp;
        self.take_registry(&other);
        for theirs in (0..other.tables.len() as u32).map(TableId) {
            let own = self.table_for(other.components_of_table(theirs).collect());
            let source = &mut other.tables[theirs.index()];
            let entities = source.entities().to_vec();
            source.forget_rows(now);
            for (from, entity) in entities.into_iter().enumerate() {
                // SAFETY: the id is reserved, and the row is filled at once with the values that the
                // source, which has the same components, has given up.
                unsafe {
                    let row = self.add_row(new_id(entity), own, now).row as usize;
                    let table = &self.tables[own.index()];
                    for info in table.components() {
                        table.place_of(info, row).copy_from(source.place_of(info, from), info);
                    }
                    table.admit_all_ticks(row..row + 1);
                }
            }
        }
        let reach = self.entities.reach();
        for (number, set) in other.sparse.iter_mut().enumerate() {
            let (entities, info) = (set.entities().to_vec(), set.info().clone());
            set.table.forget_rows(now);
            for (row, entity) in entities.into_iter().enumerate() {
                let from = set.table.place_of(&info, row);
                // SAFETY: the entity is new, and the set has given up the value.
                unsafe { self.add_to_set(new_id(entity), &info, from, affordable(reach, number)) }
            }
        }
    }
}

/// A world's former rows, which are dropped with this.
pub(crate) struct Leftovers {
    _rows: Storage,
}

/// The reach for the index of a save's `number`th sparse set or relation. Each array is as long as
/// the world has entities, so a file may ask only for a few; the others are hash maps.
pub(crate) fn affordable(reach: usize, number: usize) -> usize {
    if number < 64 { reach } else { 0 }
}
