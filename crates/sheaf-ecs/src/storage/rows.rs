//! Adding, moving and removing entities' rows while keeping their locations true.

#![allow(unsafe_code)]

use std::sync::Arc;

use super::{NO_LANE, Place, Storage, Table};
use crate::base::entity::{Entity, Location, Realm, TableId};
use crate::base::memory::{FirstPanic, Stamp, Values, copy_bytes, item};
use crate::storage::component::{ComponentIndex, ComponentInfo};

/// How a row moves from one table to another, worked out once.
pub(crate) struct Migration {
    pub(crate) from: TableId,
    pub(crate) to: TableId,
    /// Pairs of a source lane and a destination lane.
    lanes: Box<[(u16, u16)]>,
    /// The first tick lanes, in the destination, of the tracked columns that come along.
    ticks: Box<[u16]>,
    /// The columns that stay behind and need dropping, with their source lanes.
    dropped: Box<[(ComponentIndex, u16)]>,
}

impl Storage {
    pub(crate) fn plan_migration(&self, from: TableId, to: TableId) -> Migration {
        let source = &self.tables[from.index()];
        let destination = &self.tables[to.index()];
        let mut lanes = Vec::new();
        let mut ticks = Vec::new();
        let mut dropped = Vec::new();
        for info in source.components().filter(|_| from != to) {
            let first = source.lane_of(info.index()).expect("the table lists this component");
            let parts = info.lanes.len() as u16;
            match destination.lane_of(info.index()) {
                Some(NO_LANE) => {}
                Some(there) => {
                    let count = info.lane_count() as u16;
                    lanes.extend((0..count).map(|lane| (first + lane, there + lane)));
                    ticks.extend(info.tracked.then_some(there + parts));
                }
                None => dropped.extend(info.drop.map(|_| (info.index(), first))),
            }
        }
        Migration { from, to, lanes: lanes.into(), ticks: ticks.into(), dropped: dropped.into() }
    }

    /// The table of a location or an edge of this storage.
    ///
    /// # Safety
    /// `id` came from this storage, since it last got a new serial.
    #[inline(always)]
    pub(crate) unsafe fn table(&self, id: TableId) -> &Table {
        precondition!(id.index() < self.tables.len(), "the table is of this storage");
        // SAFETY: tables are removed only together with a change of the serial.
        unsafe { item(self.tables.as_ptr(), id.index()) }
    }

    /// Where the entity at `location` has `component`. For a bare tag the lane dangles.
    #[inline]
    pub(crate) fn place(
        &self,
        entity: Entity,
        location: Location,
        component: ComponentIndex,
    ) -> Option<Place> {
        let table = &self.tables[location.table.index()];
        if let Some(lane) = table.lane_of(component) {
            return Some(Place { lane: table.lane(lane), row: location.row as usize });
        }
        let set = self.sparse.get(component, entity.realm())?;
        Some(Place { lane: set.lane(), row: set.row(entity)? })
    }

    /// Starts loading the row of `entity`, if it is alive.
    #[inline]
    pub(crate) fn prefetch_row(&self, entity: Entity) {
        if let Some(Location { table, row }) = self.entities.find(entity) {
            self.tables[table.index()].prefetch_row(row as usize);
        }
    }

    /// Gives `entity` a row in `table`, which brings it to life.
    ///
    /// # Safety
    /// `entity` is reserved, it and the table are of `realm`, and the caller initialises the row before anything reads or drops it.
    #[inline(always)]
    pub(crate) unsafe fn add_row(
        &mut self,
        entity: Entity,
        realm: Realm,
        table: TableId,
        now: Stamp,
    ) -> Location {
        precondition!(self.entities.find(entity).is_none(), "the entity has no row yet");
        precondition!(
            self.tables[table.index()].realm() == realm && entity.realm() == realm,
            "the id fits the table"
        );
        let mut rows = &mut self.tables[table.index()];
        if rows.is_full() {
            rows = self.grow_table(table);
        }
        // SAFETY: there is room, and the caller initialises the row before anything reads or drops it.
        let row = unsafe { rows.push_within_capacity(entity, now) };
        let location = Location { table, row: row as u32 };
        self.entities[realm].place(entity, location, now);
        location
    }

    /// Brings to life the `count` rows past the length of `table`. Those whose entity is `None` get
    /// new ids, in order.
    ///
    /// # Safety
    /// The rows are within the capacity and initialised, each with a reserved id or `None`.
    pub(crate) unsafe fn add_written_rows(&mut self, table: TableId, count: usize) {
        if count == 0 {
            return;
        }
        let now = self.clock.now().stamp;
        let rows = &mut self.tables[table.index()];
        let first = rows.len();
        let ids = &mut self.entities[rows.realm()];
        // SAFETY: the rows are within the capacity and initialised. Running out of ids panics
        // before any of them is taken in.
        unsafe {
            ids.reserve_missing(rows.spare_entities(count));
            rows.extend(count, now);
        }
        let first_row = Location { table, row: first as u32 };
        ids.place_all(&rows.entities()[first..], first_row, now);
    }

    /// Moves `entity` to the migration's destination. Values that stay behind are displaced,
    /// except those of `taken`, which the caller has moved out.
    ///
    /// # Safety
    /// `entity` is at `location`, in the source table of a migration of this storage. The caller
    /// initialises the columns that only the destination has before anything reads or drops them.
    #[inline(always)]
    pub(crate) unsafe fn migrate(
        &mut self,
        entity: Entity,
        location: Location,
        migration: &Migration,
        taken: &[ComponentIndex],
    ) -> Location {
        precondition!(location.table == migration.from, "the migration starts at the entity");
        if migration.from == migration.to {
            return location;
        }
        // SAFETY: the entity is in the source table at that row, and the tables differ.
        let row = unsafe { self.move_row(entity, location.row as usize, migration, taken) };
        Location { table: migration.to, row }
    }

    unsafe fn move_row(
        &mut self,
        entity: Entity,
        old_row: usize,
        migration: &Migration,
        taken: &[ComponentIndex],
    ) -> u32 {
        let now = self.clock.now().stamp;
        let tables = [migration.from.index(), migration.to.index()];
        // SAFETY: `migrate` checked that the tables differ, and the plan's lanes are theirs.
        unsafe {
            if self.table(migration.to).is_full() {
                self.grow_table(migration.to);
            }
            let [source, destination] = self.tables.get_disjoint_unchecked_mut(tables);
            precondition!(source.entities()[old_row] == entity, "the entity is in that row");
            let row = destination.push_within_capacity(entity, now);
            for &(from, to) in &migration.lanes {
                let from = &*source.lane(from);
                let to = &*destination.lane(to);
                precondition!(from.width == to.width, "the lanes are of one type");
                copy_bytes(from.at(old_row), to.at(row), from.width as usize);
            }
            for &ticks in &migration.ticks {
                destination.admit_ticks(ticks, row);
            }
            for &(component, lane) in &migration.dropped {
                if !taken.contains(&component) {
                    let place = Place { lane: source.lane(lane), row: old_row };
                    place.displace(self.components.info(component), &mut self.displaced);
                }
            }
            // The entity that fills the hole is of the same table, and so of the same realm.
            let ids = &mut self.entities[source.realm()];
            if let Some(moved) = source.swap_remove(old_row, now) {
                ids.relocate(moved, Location { table: migration.from, row: old_row as u32 }, now);
            }
            ids.relocate(entity, Location { table: migration.to, row: row as u32 }, now);
            row as u32
        }
    }

    /// As [`migrate`](Self::migrate) for each row of the source table in turn, with one copy for each
    /// lane. Returns the first of their rows in the destination.
    ///
    /// # Safety
    /// The migration is of this storage. The caller initialises the columns that only the
    /// destination has before anything reads or drops them.
    pub(crate) unsafe fn migrate_table(&mut self, migration: &Migration) -> usize {
        let count = self.tables[migration.from.index()].len();
        if migration.from == migration.to || count == 0 {
            return 0;
        }
        let now = self.clock.now().stamp;
        self.awake_table(migration.to).reserve(count);
        let tables = self.tables.get_disjoint_mut([migration.from.index(), migration.to.index()]);
        let [source, destination] = tables.expect("the tables differ");
        let rows = destination.len()..destination.len() + count;
        // SAFETY: the plan's lanes are those of the tables, and there is room for the rows. Each value
        // is copied or displaced once, and the source then forgets it.
        unsafe {
            for &(from, to) in [(0, 0)].iter().chain(&migration.lanes) {
                let from = &*source.lane(from);
                let to = (*destination.lane(to)).span(rows.clone());
                to.copy_from_nonoverlapping(from.span(0..count), count * from.width as usize);
            }
            for &ticks in &migration.ticks {
                rows.clone().for_each(|row| destination.admit_ticks(ticks, row));
            }
            for row in (0..count).take_while(|_| !migration.dropped.is_empty()) {
                for &(component, lane) in &migration.dropped {
                    let place = Place { lane: source.lane(lane), row };
                    place.displace(self.components.info(component), &mut self.displaced);
                }
            }
            destination.extend(count, now);
        }
        source.forget_rows(now);
        let first = Location { table: migration.to, row: rows.start as u32 };
        let moved = &destination.entities()[rows.start..];
        self.entities[destination.realm()].relocate_all(moved, first, now);
        rows.start
    }

    /// As [`remove_entity`](Self::remove_entity) for each entity of `table` in turn. No row moves.
    pub(crate) fn end_table(&mut self, table: TableId) {
        let now = self.clock.now().stamp;
        let table = &mut self.tables[table.index()];
        let realm = table.realm();
        let has_sparse = self.sparse.iter(realm).any(|set| !set.entities().is_empty());
        if has_sparse || table.components().any(|info| info.drop.is_some()) {
            for row in 0..table.len() {
                for set in self.sparse.iter_mut(realm) {
                    set.remove(table.entities()[row], Some(&mut self.displaced), now);
                }
                // SAFETY: the row is in the table, which forgets it below.
                unsafe { table.displace_row(row, &mut self.displaced) };
            }
        }
        self.entities[realm].remove_all(table.entities(), now);
        table.forget_rows(now);
    }

    /// Exchanges a live entity with the one at `wanted`, if that is a row of its table. Returns
    /// where it is then.
    pub(crate) fn move_to_row(&mut self, entity: Entity, wanted: Location) -> Location {
        let current = self.entities.find(entity).expect("the entity is alive");
        let now = self.clock.now().stamp;
        let table = &mut self.tables[current.table.index()];
        let rows = if wanted.table == current.table { table.entities() } else { &[] };
        let other = rows.get(wanted.row as usize).filter(|other| **other != entity);
        let Some(&other) = other else { return current };
        // SAFETY: the rows hold two different entities.
        unsafe { table.swap_rows([current.row as usize, wanted.row as usize], now) };
        self.entities.relocate(other, current, now);
        self.entities.relocate(entity, wanted, now);
        wanted
    }

    /// Ends `entity` and displaces its values. Returns false if it was not alive.
    #[inline]
    pub(crate) fn remove_entity(&mut self, entity: Entity) -> bool {
        self.end(entity)
    }

    /// As [`remove_entity`](Self::remove_entity) for each, last first, so that the ids come back in
    /// their old order and few rows move.
    pub(crate) fn remove_entities(&mut self, entities: &[Entity]) {
        for &entity in entities.iter().rev() {
            self.end(entity);
        }
    }

    #[inline(always)]
    fn end(&mut self, entity: Entity) -> bool {
        self.end_in(Realm::Simulated, entity) || self.end_transient(entity)
    }

    #[inline(never)]
    fn end_transient(&mut self, entity: Entity) -> bool {
        self.end_in(Realm::Transient, entity)
    }

    #[inline(always)]
    fn end_in(&mut self, realm: Realm, entity: Entity) -> bool {
        // An entity that takes its row is of the same table, and so of the same realm.
        let ids = &mut self.entities[realm];
        let Some(location) = ids.find(entity) else { return false };
        let now = self.clock.now().stamp;
        self.sparse.remove_entity(entity, realm, &mut self.displaced, now);
        let table = &mut self.tables[location.table.index()];
        // SAFETY: a live entity's row is below its table's length, and goes right after its values.
        let moved = unsafe {
            table.displace_row(location.row as usize, &mut self.displaced);
            table.swap_remove(location.row as usize, now)
        };
        if let Some(moved) = moved {
            ids.relocate(moved, location, now);
        }
        ids.remove(entity, now);
        true
    }

    /// Ends a live entity that lives on in another world, and moves its values to `values`.
    ///
    /// # Safety
    /// `components` are all of the entity's, each once.
    pub(crate) unsafe fn evict(
        &mut self,
        entity: Entity,
        components: &[Arc<ComponentInfo>],
        values: &mut Values,
    ) {
        let location = self.entities.find(entity).expect("the entity is alive");
        let now = self.clock.now().stamp;
        precondition!(
            self.components_of(entity, location).count() == components.len(),
            "all of the entity's components are listed"
        );
        for info in components {
            let place = self.place(entity, location, info.index()).expect("the entity has it");
            // SAFETY: each value is moved out once, and its row then goes without being dropped.
            unsafe { place.gather(info, values.push_uninit(info.layout, info.drop)) };
            if let Some(set) = self.sparse.get_mut(info.index(), entity.realm()) {
                set.remove(entity, None, now);
            }
        }
        // SAFETY: a live entity's row is below its table's length.
        let moved =
            unsafe { self.tables[location.table.index()].swap_remove(location.row as usize, now) };
        if let Some(moved) = moved {
            self.entities.relocate(moved, location, now);
        }
        self.entities.of_mut(entity).send_away(entity, now);
    }

    /// Ends every entity of `realms` and drops its values.
    pub(crate) fn clear(&mut self, realms: &[Realm]) {
        let now = self.clock.now().stamp;
        realms.iter().for_each(|realm| self.entities[*realm].clear(now));
        self.drop_rows(realms);
        self.rest_empty_tables();
    }

    /// Empties the tables and sets of `realms`, and `displaced`. If a `Drop` panics, the rest are
    /// dropped first.
    pub(super) fn drop_rows(&mut self, realms: &[Realm]) {
        let now = self.clock.now().stamp;
        let mut panic = FirstPanic::default();
        for id in self.roster.awake() {
            let table = &mut self.tables[id.index()];
            if realms.contains(&table.realm()) {
                table.clear(now, &mut panic);
            }
        }
        for realm in realms {
            for set in self.sparse.iter_mut(*realm) {
                set.forget_members(now);
                set.table.clear(now, &mut panic);
            }
        }
        panic.catch(|| self.displaced.clear());
        panic.resume();
    }
}
