//! Taking in rows that were built elsewhere: decoded from a save, or in another storage.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Place, Scratch, Storage, Table, Ticks};
use crate::base::entity::{Entity, Location, Realm, TableId};
use crate::base::error::Result;
use crate::base::memory::{FirstPanic, Stamp, Tick, copy_bytes};
use crate::base::schema::Schema;
use crate::base::schema::codec::{Decoder, Outcome, Remap};
use crate::storage::component::{ComponentIndex, ComponentInfo};

/// Rows past the end of a table, which are decoded one column at a time. Unless they are finished,
/// an error or a panic drops the values that they have.
///
/// The methods that take a component panic if the table lacks it.
pub(crate) struct NewRows<'a> {
    table: &'a mut Table,
    entities: &'a [Entity],
    /// For each of the table's components, whether the rows have their values, and their ticks.
    filled: SmallVec<[[bool; 2]; 32]>,
}

impl<'a> NewRows<'a> {
    /// Panics unless the table has room for the rows of `entities`.
    pub(crate) fn new(table: &'a mut Table, entities: &'a [Entity]) -> Self {
        assert!(entities.len() <= table.capacity() - table.len());
        Self { filled: smallvec![[false; 2]; table.components().len()], table, entities }
    }

    fn rows(&self) -> Range<usize> {
        self.table.len()..self.table.len() + self.entities.len()
    }

    /// Reads a value for each row. Panics unless the component is `Data`.
    pub(crate) fn decode(
        &mut self,
        component: ComponentIndex,
        scratch: &mut Scratch,
        input: &mut Decoder<'_>,
    ) -> Outcome {
        let position = self.table.position_of(component).expect("the table has the component");
        let info = &self.table.components().as_slice()[position];
        let data = info.data.as_deref().expect("the component is `Data`");
        let lane = self.table.place_of(info, 0).lane;
        let rows = self.rows();
        assert!(!self.filled[position][0], "a column is decoded once");
        // SAFETY: either way there is a vacant place for each row, within the capacity. Nothing can
        // panic between decoding values and moving them there.
        unsafe {
            if info.is_stored_whole() {
                data.decode((*lane).span(rows.clone()), rows.len(), input)?;
            } else {
                data.decode(scratch.places(info, rows.len()), rows.len(), input)?;
                scratch.scatter(info, lane, rows);
            }
        }
        self.filled[position][0] = true;
        Ok(())
    }

    /// Takes from `next` the tick when each row was added, and then when each last changed. Panics
    /// unless the component is tracked.
    pub(crate) fn set_ticks(
        &mut self,
        component: ComponentIndex,
        mut next: impl FnMut() -> Result<Tick>,
    ) -> Result<()> {
        let position = self.table.position_of(component).expect("the table has the component");
        let info = &self.table.components().as_slice()[position];
        assert!(info.tracked);
        // SAFETY: a tracked column's tick lanes follow its values, and the rows are within the capacity.
        unsafe {
            let ticks = Ticks(self.table.place_of(info, 0).lane.add(info.lanes.len()));
            precondition!((*ticks.0).reaches(self.rows().end), "the rows are within the lanes");
            for lane in [ticks.added(), ticks.changed()] {
                self.rows().try_for_each(|row| next().map(|tick| lane.add(row).write(tick)))?;
            }
        }
        self.filled[position][1] = true;
        Ok(())
    }

    /// Makes the rows the table's. Panics if they lack any values or ticks.
    pub(crate) fn finish(mut self, now: Stamp) {
        let wanted = self.table.components().map(|info| [true, info.tracked]);
        assert!(wanted.eq(self.filled.iter().copied()), "every column is filled");
        let rows = self.rows();
        self.filled.clear();
        // SAFETY: the rows are within the capacity, and have all their values and ticks.
        unsafe {
            self.entities.iter().for_each(|entity| _ = self.table.push(*entity, now));
            self.table.admit_all_ticks(rows);
        }
    }
}

impl Drop for NewRows<'_> {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        for (&[has_values, _], info) in self.filled.iter().zip(self.table.components()) {
            let Some(drop) = info.drop.filter(|_| has_values) else { continue };
            let lane = self.table.place_of(info, 0).lane;
            // SAFETY: the first lane has all that needs dropping, and the table never took it in.
            self.rows().for_each(|row| panic.catch(|| unsafe { drop((*lane).at(row)) }));
        }
        panic.resume_unless_unwinding();
    }
}

impl Table {
    /// # Safety
    /// The ticks of `rows` are initialised.
    unsafe fn admit_all_ticks(&self, rows: Range<usize>) {
        for info in self.components().filter(|info| info.tracked) {
            let first = self.lane_of(info.index()).expect("the table lists this component");
            let ticks = first + info.lanes.len() as u16;
            // SAFETY: the tick lanes follow the values, and the rows have their ticks.
            rows.clone().for_each(|row| unsafe { self.admit_ticks(ticks, row) });
        }
    }

    /// Where the value of one of the table's components is in `row`.
    fn place_of(&self, info: &ComponentInfo, row: usize) -> Place {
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
                let source = &*from.lane.add(index);
                let destination = &*self.lane.add(index);
                copy_bytes(source.at(from.row), destination.at(self.row), source.width as usize);
            }
        }
    }
}

/// Values of one component, each meant for an entity that does not have it yet.
pub(crate) struct Unattached {
    pub(crate) info: Arc<ComponentInfo>,
    pub(crate) table: Table,
}

impl Unattached {
    pub(crate) fn new(info: &Arc<ComponentInfo>) -> Self {
        Self { info: info.clone(), table: Table::new([info.clone()].into_iter()) }
    }
}

impl Drop for Unattached {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        self.table.clear(0, &mut panic);
        panic.resume_unless_unwinding();
    }
}

impl Storage {
    /// Gives each of the values to its entity. Indexes below `reach` are worth an array entry.
    ///
    /// Changes nothing and gives back an entity that is dead, listed twice or has the component.
    pub(crate) fn attach(&mut self, values: &mut Unattached, reach: usize) -> Result<(), Entity> {
        let info = values.info.clone();
        let now = self.clock.now().stamp;
        assert!(Arc::ptr_eq(&info, self.components.info(info.index())));
        let mut entities = values.table.entities().to_vec();
        for &entity in &entities {
            let at = self.entities.find(entity);
            at.filter(|at| !self.has(entity, *at, info.index())).ok_or(entity)?;
        }
        entities.sort_unstable();
        entities.array_windows().try_for_each(|&[a, b]| if a == b { Err(a) } else { Ok(()) })?;
        entities.copy_from_slice(values.table.entities());
        values.table.forget_rows(now);
        let mut migration = None;
        for (row, entity) in entities.into_iter().enumerate() {
            let from = values.table.place_of(&info, row);
            // SAFETY: the entity is alive and lacks the component, and its new place is filled at
            // once with a value that the unattached table has given up.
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
                let table = &self.tables[table.index()];
                let row = row as usize;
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
        let set =
            self.sparse.get_mut(info.index(), Realm::Simulated).expect("it was just prepared");
        // SAFETY: the entity's place is new, and is filled at once with a value that nothing else owns.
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
    /// this one, and leaves its own there to be dropped. Tables keep their ids, and transient entities
    /// stay. `other` has no table for those.
    pub(crate) fn exchange(&mut self, mut other: Storage) -> Leftovers {
        let now = self.clock.now().stamp;
        self.take_registry(&other);
        std::mem::swap(&mut self.entities.simulated, &mut other.entities.simulated);
        self.relations.exchange(&mut other.relations);
        self.derived = Default::default();
        self.sparse.bases.simulated = other.sparse.bases.simulated;
        for (id, _) in self.occupied_tables(Realm::Simulated) {
            other.table_for(self.components_of_table(id).collect());
        }
        for theirs in (0..other.tables.len() as u32).map(TableId) {
            let own = self.table_for(other.components_of_table(theirs).collect());
            std::mem::swap(&mut *self.awake_table(own), &mut *other.awake_table(theirs));
            self.column_map.enter(own, &mut self.tables[own.index()]);
            other.column_map.enter(theirs, &mut other.tables[theirs.index()]);
            if own != theirs {
                self.relocate_rows(own, now);
            }
        }
        self.rest_empty_tables();
        other.sparse.iter(Realm::Simulated).for_each(|set| self.sparse.prepare(set.info()));
        for own in self.sparse.iter_mut(Realm::Simulated) {
            other.sparse.prepare(own.info());
            let theirs = other
                .sparse
                .get_mut(own.info().index(), Realm::Simulated)
                .expect("it was just prepared");
            if theirs.entities().is_empty() {
                // This stamps the index, which would otherwise look older than it was.
                theirs.forget_members(now);
            }
            std::mem::swap(own, theirs);
        }
        Leftovers { _rows: other }
    }

    /// Replaces the entities inside every value of the components whose schemas are `wanted`.
    pub(crate) fn remap_entities(
        &mut self,
        wanted: fn(&Schema) -> bool,
        map: Remap<'_>,
    ) -> Result<()> {
        let mut scratch = Scratch::default();
        for table in
            self.tables.iter().chain(self.sparse.iter(Realm::Simulated).map(|set| set.table()))
        {
            for info in table.components().filter(|info| table.len() > 0 && !info.lanes.is_empty())
            {
                let data = info.data.as_deref().filter(|data| wanted(data.schema()));
                let Some(data) = data else { continue };
                let lane = table.place_of(info, 0).lane;
                for row in 0..table.len() {
                    // SAFETY: the storage is borrowed mutably, the row exists, and a copy is stored back.
                    unsafe {
                        data.map_entities(scratch.lend(info, lane, &(row..row + 1)), map)?;
                        if !info.is_stored_whole() {
                            scratch.scatter(info, lane, row..row + 1);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Moves every row of `other`, whose registry began as a copy of this one, into this storage.
    ///
    /// `ids` has each entity of `other`, by index, with its new id. Panics unless the new ids are
    /// the ones that this storage hands out next, in order.
    pub(crate) fn absorb(&mut self, mut other: Storage, ids: &[(Entity, Entity)]) {
        ids.iter()
            .for_each(|(_, new)| assert!(self.entities.simulated.reserve().into_entity() == *new));
        let new_id = |old: Entity| {
            let position = ids.binary_search_by_key(&old.index(), |(old, _)| old.index());
            ids[position.expect("every entity has a new id")].1
        };
        let now = self.clock.now().stamp;
        self.take_registry(&other);
        for theirs in (0..other.tables.len() as u32).map(TableId) {
            let own = self.table_for(other.components_of_table(theirs).collect());
            let source = &mut other.tables[theirs.index()];
            let entities = source.entities().to_vec();
            source.forget_rows(now);
            for (from, entity) in entities.into_iter().enumerate() {
                // SAFETY: the id is reserved for this entity alone, and the row is filled at once with
                // the values that the source, which has the same components, has given up.
                unsafe {
                    let row = self.add_row(new_id(entity), Realm::Simulated, own, now).row as usize;
                    let table = &self.tables[own.index()];
                    for info in table.components() {
                        table.place_of(info, row).copy_from(source.place_of(info, from), info);
                    }
                    table.admit_all_ticks(row..row + 1);
                }
            }
        }
        let reach = self.entities.simulated.reach();
        for (number, set) in other.sparse.iter_mut(Realm::Simulated).enumerate() {
            let entities = set.entities().to_vec();
            let info = set.info().clone();
            set.table.forget_rows(now);
            for (row, entity) in entities.into_iter().enumerate() {
                let from = set.table.place_of(&info, row);
                // SAFETY: the entity is new, and the set has given up the value.
                unsafe {
                    self.add_to_set(new_id(entity), &info, from, bounded_reach(reach, number))
                }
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
pub(crate) fn bounded_reach(reach: usize, number: usize) -> usize {
    if number < 64 { reach } else { 0 }
}
