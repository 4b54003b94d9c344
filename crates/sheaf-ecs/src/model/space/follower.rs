//! Keeping a structure equal to a world's components, from the chunks that were written.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::source::Source;
use super::structure::{HIDDEN, NOWHERE, Structure};
use crate::base::entity::{Entity, Realm};
use crate::base::memory::Stamp;
use crate::storage::component::ComponentIndex;
use crate::storage::{MatchingTables, Storage, Table};

/// Where the places of an index come from. The entities that have the first are in it.
pub(super) struct Sources<T> {
    pub(super) position: Arc<dyn Source<T>>,
    pub(super) radius: Option<Arc<dyn Source<T>>>,
}

/// Entities with their places and their slots.
#[derive(Clone)]
pub(super) struct Rows<T> {
    pub(super) entities: Vec<Entity>,
    pub(super) places: Vec<T>,
    pub(super) slots: Vec<u32>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { entities: Vec::new(), places: Vec::new(), slots: Vec::new() }
    }
}

impl<T: Copy> Rows<T> {
    pub(super) fn resize(&mut self, len: usize, place: T) {
        if len == 0 {
            *self = Self::default();
        }
        self.entities.resize(len, Entity::DANGLING);
        self.places.resize(len, place);
        self.slots.resize(len, NOWHERE);
    }

    /// Gives a row another place, in the structure too.
    #[inline(always)]
    pub(super) fn place(
        &mut self,
        row: usize,
        place: T,
        structure: &mut impl Structure<Place = T>,
    ) {
        self.places[row] = place;
        let slot = &mut self.slots[row];
        *slot = match *slot {
            HIDDEN => HIDDEN,
            NOWHERE => structure.insert(self.entities[row], place),
            slot => structure.relocate(self.entities[row], slot, place),
        };
    }

    /// Takes a row out of the structure, and gives it a slot that is not a real one.
    #[inline]
    pub(super) fn vacate(&mut self, row: usize, slot: u32, structure: &mut impl Structure) {
        let old = std::mem::replace(&mut self.slots[row], slot);
        if old < HIDDEN {
            structure.remove(self.entities[row], old);
        }
    }
}

/// The rows of each table as an index last saw them.
pub(super) struct Follower<T> {
    /// By the table's id, or by realm for a sparse component.
    pub(super) tables: Vec<Rows<T>>,
    /// The numbers of those that have rows.
    occupied: Vec<u32>,
    /// The tables that have the component of each source.
    matching: [MatchingTables; 2],
    /// How many entities had the component with the radius.
    radius_count: usize,
    /// Every write with this stamp or an earlier one is accounted for. It is 0 before the first look.
    seen: Stamp,
    /// The serial of the storage, under which its tables have these ids.
    serial: u64,
}

impl<T> Default for Follower<T> {
    fn default() -> Self {
        Self {
            tables: Vec::new(),
            occupied: Vec::new(),
            matching: Default::default(),
            radius_count: 0,
            seen: 0,
            serial: 0,
        }
    }
}

/// What a look at the world has found.
#[derive(Default)]
struct Changes {
    /// Entities that have left their rows, with their slots.
    gone: Vec<(Entity, u32)>,
    /// The table and the row of each entity that is new or has moved.
    moved: Vec<(u32, u32)>,
    /// How many more insertions and removals are quicker than a rebuild. `None` once none are.
    budget: Option<usize>,
}

impl Changes {
    #[inline]
    fn spend(&mut self, count: usize) {
        self.budget = self.budget.and_then(|budget| budget.checked_sub(count));
    }
}

impl<T: Copy + PartialEq> Follower<T> {
    /// Nothing may be writing the sources' components. If user code panics, `self` is half updated
    /// and must be discarded.
    pub(super) fn refresh<S: Structure<Place = T>>(
        &mut self,
        storage: &Storage,
        sources: &Sources<T>,
        structure: &mut Arc<S>,
    ) {
        if self.serial != storage.serial {
            *self = Self { serial: storage.serial, ..Self::default() };
        }
        let budget = (self.seen != 0).then(|| structure.changes_per_rebuild() + 16);
        let mut changes = Changes { budget, ..Changes::default() };
        self.look(storage, sources, S::origin(), &mut changes);
        if changes.budget.is_some() && changes.gone.is_empty() && changes.moved.is_empty() {
            // Others may be holding the structure, and then nothing can have changed.
            return;
        }
        let structure = Arc::make_mut(structure);
        if changes.budget.is_none() || !self.apply(&changes, structure) {
            self.rebuild(structure);
        }
    }

    /// Copies what was written since the last look, and lists the changes while they are few.
    fn look(&mut self, storage: &Storage, sources: &Sources<T>, origin: T, changes: &mut Changes) {
        let seen = std::mem::replace(&mut self.seen, storage.clock.end_stamp());
        let position = sources.position.component(storage);
        let radius = sources.radius.as_ref().map(|source| source.component(storage));
        let is_all_written = radius.is_some_and(|radius| {
            let is_apart = is_sparse(storage, position) || is_sparse(storage, radius);
            radius != position && is_apart && self.has_radius_changed(storage, radius, seen)
        });
        for number in self.occupied.drain(..) {
            let len = table_numbered(storage, position, number).map_or(0, Table::len);
            let rows = &mut self.tables[number as usize];
            if len < rows.entities.len() {
                changes.spend(rows.entities.len() - len);
                let lost = (len..rows.entities.len()).filter(|_| changes.budget.is_some());
                changes.gone.extend(lost.map(|row| (rows.entities[row], rows.slots[row])));
                rows.resize(len, origin);
            }
        }
        let mut fresh = Vec::new();
        for (number, table) in tables_of(storage, position, &mut self.matching[0]) {
            self.occupied.push(number);
            self.tables.resize_with(self.tables.len().max(number as usize + 1), Rows::default);
            let rows = &mut self.tables[number as usize];
            // Adding a row stamps its chunk, so every new one is read below.
            rows.resize(table.len(), origin);
            let radius_stamps = radius.map_or(&[][..], |radius| table.stamps(Some(radius)));
            let value_stamps = [table.stamps(Some(position)), radius_stamps];
            for (chunk, stamp) in table.stamps(None).iter().enumerate() {
                let is_new = |stamp: &AtomicU64| stamp.load(Relaxed) > seen;
                let has_new_values =
                    value_stamps.iter().any(|it| it.get(chunk).is_some_and(is_new));
                if !(is_new(stamp) || has_new_values || is_all_written) {
                    continue;
                }
                let start = chunk * table.rows_per_chunk();
                let span = start..table.len().min(start + table.rows_per_chunk());
                fresh.clear();
                fresh.resize(span.len(), origin);
                for source in [&sources.position].into_iter().chain(&sources.radius) {
                    source.read(storage, table, span.clone(), &mut fresh);
                }
                if is_new(stamp) {
                    let entities = &table.entities()[span.clone()];
                    if changes.budget.is_some() {
                        list_replaced(number, rows, start, entities, &fresh, changes);
                    }
                    rows.entities[span.clone()].copy_from_slice(entities);
                }
                if changes.budget.is_some() {
                    list_moved(number, &mut rows.places[span], start, &fresh, changes);
                } else {
                    rows.places[span].copy_from_slice(&fresh);
                }
            }
        }
    }

    /// Whether any radius was written, added or removed. It is asked if their rows are not those of
    /// the positions.
    fn has_radius_changed(
        &mut self,
        storage: &Storage,
        radius: ComponentIndex,
        seen: Stamp,
    ) -> bool {
        let mut count = 0;
        let mut is_written = false;
        for (_, table) in tables_of(storage, radius, &mut self.matching[1]) {
            let mut stamps = table.stamps(None).iter().chain(table.stamps(Some(radius)));
            is_written |= stamps.any(|stamp| stamp.load(Relaxed) > seen);
            count += table.len();
        }
        std::mem::replace(&mut self.radius_count, count) != count || is_written
    }

    /// Makes the changes one by one. Returns false if it stopped because a rebuild pays.
    fn apply(&mut self, changes: &Changes, structure: &mut impl Structure<Place = T>) -> bool {
        let mut gone = changes.gone.iter().filter(|(_, slot)| *slot != NOWHERE);
        gone.all(|&(entity, slot)| {
            structure.remove(entity, slot);
            !structure.is_worn()
        }) && changes.moved.iter().all(|&(number, row)| {
            let rows = &mut self.tables[number as usize];
            rows.place(row as usize, rows.places[row as usize], structure);
            !structure.is_worn()
        })
    }

    #[inline(never)]
    pub(super) fn rebuild(&mut self, structure: &mut impl Structure<Place = T>) {
        if let [only] = self.occupied[..] {
            let rows = &mut self.tables[only as usize];
            return structure.rebuild(&rows.entities, &rows.places, &mut rows.slots);
        }
        let mut all = self.all_rows();
        structure.rebuild(&all.entities, &all.places, &mut all.slots);
        let mut slots = &all.slots[..];
        for number in &self.occupied {
            let own = &mut self.tables[*number as usize].slots;
            let len = own.len();
            own.copy_from_slice(slots.split_off(..len).expect("every row has a slot"));
        }
    }

    /// The rows of all tables, one after another.
    pub(super) fn all_rows(&self) -> Rows<T> {
        let mut all = Rows::default();
        for rows in self.occupied.iter().map(|number| &self.tables[*number as usize]) {
            all.entities.extend_from_slice(&rows.entities);
            all.places.extend_from_slice(&rows.places);
            all.slots.extend_from_slice(&rows.slots);
        }
        all
    }
}

/// Lists the rows from `start` on that hold another entity now, and gives them their new places.
fn list_replaced<T: Copy>(
    number: u32,
    rows: &mut Rows<T>,
    start: usize,
    entities: &[Entity],
    places: &[T],
    changes: &mut Changes,
) {
    for ((entity, place), row) in entities.iter().zip(places).zip(start..) {
        if rows.entities[row] != *entity {
            changes
                .gone
                .push((rows.entities[row], std::mem::replace(&mut rows.slots[row], NOWHERE)));
            changes.moved.push((number, row as u32));
            changes.spend(2);
            rows.places[row] = *place;
        }
    }
}

/// Lists the rows from `start` on whose place differs, and gives them their new places.
fn list_moved<T: Copy + PartialEq>(
    number: u32,
    old: &mut [T],
    start: usize,
    new: &[T],
    changes: &mut Changes,
) {
    let before = changes.moved.len();
    for ((old, new), row) in old.iter_mut().zip(new).zip(start as u32..) {
        if old != new {
            *old = *new;
            changes.moved.push((number, row));
        }
    }
    changes.spend(2 * (changes.moved.len() - before));
}

fn is_sparse(storage: &Storage, component: ComponentIndex) -> bool {
    storage.components.get(component).is_some_and(|info| info.is_sparse())
}

/// The visible tables that have rows with `component`, or those of its sparse sets, with numbers.
fn tables_of<'a>(
    storage: &'a Storage,
    component: ComponentIndex,
    matching: &'a mut MatchingTables,
) -> impl Iterator<Item = (u32, &'a Table)> {
    let ids = matching.update(storage, |_, table| table.has(component)).iter().map(|id| id.0);
    let realms = if is_sparse(storage, component) { storage.visibility.realms() } else { &[] };
    let numbers = ids.chain(realms.iter().map(|realm| *realm as u32));
    let tables = numbers.filter_map(move |it| Some((it, table_numbered(storage, component, it)?)));
    tables.filter(|(_, table)| table.len() > 0)
}

fn table_numbered(storage: &Storage, component: ComponentIndex, number: u32) -> Option<&Table> {
    if !is_sparse(storage, component) {
        return storage.tables.get(number as usize);
    }
    Some(storage.sparse.get(component, Realm::ALL[number as usize])?.table())
}
