//! A copy of one component for kernels, as records that never move.

use std::collections::HashMap;
use std::sync::Arc;

use sheaf_ecs::{Entity, World};

use super::ComponentSpec;
use crate::element::Element;
use crate::error::Result;
use crate::rows::Columns;

/// Entities with higher indexes, as transient ones have, are found through a hash table.
const NEAR_INDEXES: usize = 1 << 26;
const ROWS_PER_PAGE: usize = 128;

pub struct Sheet {
    pub spec: Arc<ComponentSpec>,
    pub directory: Directory,
    /// By entity index.
    near_slots: Vec<Slot>,
    far_slots: HashMap<u64, Slot>,
    /// The id in each row, or 0 once it is dead.
    ids: Vec<u64>,
    /// The records of the entities that were there at the start, and then pages for more.
    loaded: Vec<u64>,
    loaded_rows: usize,
    pages: Vec<Box<[u64]>>,
    /// The id and the record of each row, as the world has them.
    stored_ids: Vec<u64>,
    stored: Vec<u64>,
    /// The rows of the dead. A kernel may still have the addresses of all but the first `reusable`.
    dead_rows: Vec<u32>,
    reusable: usize,
    /// Whether a kernel may have written to it since it was stored.
    pub is_ahead: bool,
    /// If an index or a grid follows the sheet, the rows that it has yet to look at.
    touched: Option<Touched>,
}

/// Lets compiled code find a record without a call. `_numba.py` knows its layout, and that of a slot.
#[repr(C)]
#[derive(Default)]
pub struct Directory {
    slots: usize,
    /// It is 0 while every access must be noted.
    len: usize,
}

/// All of a vacant slot is 0.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Slot {
    generation: u32,
    row: u32,
    record: usize,
}

/// The rows whose addresses a kernel was given. It can write to one until its agent's turn ends.
#[derive(Default)]
struct Touched {
    rows: Vec<u32>,
    /// For each row, the latest turn that touched it, or 0 if it is not listed.
    turns: Vec<u64>,
}

impl Sheet {
    pub fn load(world: &World, spec: Arc<ComponentSpec>) -> Result<Self> {
        let words = spec.layout.words;
        let holders = world.select(&spec.holders)?;
        let mut ids = Vec::with_capacity(holders.len());
        let mut loaded = vec![0; holders.len() * words];
        for mut chunk in holders.into_chunks() {
            let rows = &mut loaded[ids.len() * words..];
            for field in &spec.layout.fields {
                with_element!(field.scalar, T => {
                    let column = chunk.get(world.column::<T>(spec.id, &field.path)?)?;
                    for (row, element) in rows.chunks_exact_mut(words).zip(column) {
                        field.write(row, *element);
                    }
                }, _ => {});
            }
            ids.extend(chunk.entities().iter().map(|entity| entity.to_bits()));
        }
        let near = ids.iter().map(|id| index_of(*id)).filter(|index| *index < NEAR_INDEXES);
        let mut sheet = Self {
            spec,
            directory: Directory::default(),
            near_slots: vec![Slot::default(); near.max().map_or(0, |index| index + 1)],
            far_slots: HashMap::new(),
            stored_ids: ids.clone(),
            stored: loaded.clone(),
            loaded,
            loaded_rows: ids.len(),
            pages: Vec::new(),
            ids,
            dead_rows: Vec::new(),
            reusable: 0,
            is_ahead: false,
            touched: None,
        };
        (0..sheet.loaded_rows).for_each(|row| sheet.enter(row));
        sheet.update_directory();
        Ok(sheet)
    }

    #[inline(always)]
    fn enter(&mut self, row: usize) {
        let id = self.ids[row];
        let record = self.row_mut(row).as_mut_ptr().expose_provenance();
        let slot = Slot { generation: generation_of(id), row: row as u32, record };
        match self.near_slots.get_mut(index_of(id)) {
            Some(place) => *place = slot,
            None => self.enter_beyond(id, slot),
        }
    }

    #[cold]
    fn enter_beyond(&mut self, id: u64, slot: Slot) {
        if index_of(id) >= NEAR_INDEXES {
            self.far_slots.insert(id, slot);
            return;
        }
        self.near_slots.resize((index_of(id) + 1).next_power_of_two(), Slot::default());
        self.near_slots[index_of(id)] = slot;
        self.update_directory();
    }

    fn update_directory(&mut self) {
        let len = if self.touched.is_some() { 0 } else { self.near_slots.len() };
        self.directory = Directory { slots: self.near_slots.as_ptr().expose_provenance(), len };
    }

    /// From now on it notes which rows are touched.
    pub fn be_followed(&mut self) {
        let turns = || vec![0; self.ids.len()];
        self.touched.get_or_insert_with(|| Touched { rows: Vec::new(), turns: turns() });
        self.update_directory();
    }

    /// Call it between visits, when no kernel has an address.
    pub fn release_dead_rows(&mut self) {
        self.reusable = self.dead_rows.len();
    }

    /// The slot of a live entity that has the component. `id` may be any bits.
    #[inline(always)]
    pub fn find(&self, id: u64) -> Option<Slot> {
        let slot = self.near_slots.get(index_of(id)).copied().or_else(|| self.find_far(id))?;
        (slot.generation == generation_of(id) && slot.record != 0).then_some(slot)
    }

    #[inline(never)]
    fn find_far(&self, id: u64) -> Option<Slot> {
        self.far_slots.get(&id).copied()
    }

    pub fn record_of(&self, id: u64) -> Option<&[u64]> {
        self.find(id).map(|slot| self.row(slot.row as usize))
    }

    /// The id, which is 0 if the entity is dead, and the record of each row.
    pub fn rows(&self) -> impl Iterator<Item = (u64, &[u64])> {
        let words = self.spec.layout.words;
        let paged = self.pages.iter().flat_map(move |page| page.chunks_exact(words));
        self.ids.iter().copied().zip(self.loaded.chunks_exact(words).chain(paged))
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[u64] {
        let words = self.spec.layout.words;
        match row.checked_sub(self.loaded_rows) {
            None => &self.loaded[row * words..][..words],
            Some(born) => {
                &self.pages[born / ROWS_PER_PAGE][born % ROWS_PER_PAGE * words..][..words]
            }
        }
    }

    #[inline(always)]
    fn row_mut(&mut self, row: usize) -> &mut [u64] {
        let words = self.spec.layout.words;
        match row.checked_sub(self.loaded_rows) {
            None => &mut self.loaded[row * words..][..words],
            Some(born) => {
                &mut self.pages[born / ROWS_PER_PAGE][born % ROWS_PER_PAGE * words..][..words]
            }
        }
    }

    /// The address of a record for writing, which stays valid until the sheet is dropped.
    #[inline(always)]
    pub fn touch(&mut self, slot: Slot, turn: u64) -> usize {
        if let Some(touched) = &mut self.touched {
            touched.note(slot.row, turn);
        }
        slot.record
    }

    #[inline]
    pub fn has_touched_rows(&self) -> bool {
        self.touched.as_ref().is_some_and(|touched| !touched.rows.is_empty())
    }

    /// Gives `look` the number, id and record of each live row that was touched. Those of this `turn` can
    /// still be written, so they come again the next time.
    #[inline]
    pub fn look_at_touched(&mut self, turn: u64, mut look: impl FnMut(usize, u64, &[u64])) {
        let Some(Touched { rows, turns }) = &mut self.touched else { return };
        if rows.len() > 64 + turns.len() / 4 {
            // Agents touch their rows in random order, in which each would miss the cache.
            rows.clear();
            rows.extend((0..).zip(&*turns).filter(|(_, turn)| **turn != 0).map(|(row, _)| row));
        }
        let Some(touched) = &self.touched else { return };
        for row in touched.rows.iter().map(|row| *row as usize) {
            if self.ids[row] != 0 {
                look(row, self.ids[row], self.row(row));
            }
        }
        let Some(Touched { rows, turns }) = &mut self.touched else { return };
        rows.retain(|row| {
            let latest = &mut turns[*row as usize];
            *latest = if *latest == turn { turn } else { 0 };
            *latest == turn
        });
    }

    pub fn add(&mut self, entity: Entity, record: &[u64], turn: u64) {
        let row = if self.reusable > 0 {
            self.reusable -= 1;
            self.dead_rows.swap_remove(self.reusable) as usize
        } else {
            self.new_row()
        };
        self.ids[row] = entity.to_bits();
        self.row_mut(row).copy_from_slice(record);
        self.enter(row);
        self.is_ahead = true;
        if let Some(touched) = &mut self.touched {
            touched.note(row as u32, turn);
        }
    }

    fn new_row(&mut self) -> usize {
        let row = self.ids.len();
        if (row - self.loaded_rows).is_multiple_of(ROWS_PER_PAGE) {
            self.pages.push(vec![0; ROWS_PER_PAGE * self.spec.layout.words].into());
        }
        self.ids.push(0);
        if let Some(touched) = &mut self.touched {
            touched.turns.push(0);
        }
        row
    }

    /// Says whether it was there. The record stays, since the kernel may still have its address.
    #[inline]
    pub fn remove(&mut self, id: u64) -> bool {
        let Some(slot) = self.find(id) else { return false };
        match self.near_slots.get_mut(index_of(id)) {
            Some(place) => *place = Slot::default(),
            None => _ = self.far_slots.remove(&id),
        }
        self.ids[slot.row as usize] = 0;
        self.dead_rows.push(slot.row);
        true
    }

    /// Writes the rows that are new or have changed. An id that is none is an error, and is not written.
    pub fn store(&mut self, world: &mut World) -> Result {
        let words = self.spec.layout.words;
        if !std::mem::take(&mut self.is_ahead) || self.spec.layout.fields.is_empty() {
            return Ok(());
        }
        let mut stored = std::mem::take(&mut self.stored);
        stored.resize(self.ids.len() * words, 0);
        self.stored_ids.resize(self.ids.len(), 0);
        let mut entities = Vec::with_capacity(self.ids.len());
        let mut records = Vec::with_capacity(self.ids.len());
        let olds = self.stored_ids.iter().zip(stored.chunks_exact_mut(words));
        for ((id, record), (old_id, old)) in self.rows().zip(olds) {
            let mut difference = id ^ old_id;
            for (old, new) in old.iter_mut().zip(record) {
                difference |= std::mem::replace(old, *new) ^ new;
            }
            if difference != 0 && id != 0 {
                entities.push(Entity::from_bits(id)?);
                records.push(record);
            }
        }
        let outcome = self.write(world, &entities, &records);
        self.stored = stored;
        self.stored_ids.copy_from_slice(&self.ids);
        outcome
    }

    fn write(&self, world: &mut World, entities: &[Entity], records: &[&[u64]]) -> Result {
        if entities.is_empty() {
            return Ok(());
        }
        let mut outcome = Ok(());
        let mut columns = Columns::default();
        for field in &self.spec.layout.fields {
            with_element!(field.scalar, T => {
                let mut column = Vec::with_capacity(records.len());
                for (record, entity) in records.iter().zip(entities) {
                    column.push(match T::from_raw(field.read::<T>(record)) {
                        Ok(element) => element,
                        Err(failure) => {
                            outcome = Err(failure);
                            world.get_column::<T>(&[*entity], self.spec.id, &field.path)?[0]
                        }
                    });
                }
                columns.fields.push((self.spec.id, field.path.clone(), Box::new(column)));
            }, _ => {});
        }
        world.set_rows(entities, &columns.rows(0..entities.len())?)?;
        outcome
    }
}

impl Touched {
    #[inline(always)]
    fn note(&mut self, row: u32, turn: u64) {
        if std::mem::replace(&mut self.turns[row as usize], turn) == 0 {
            self.rows.push(row);
        }
    }
}

#[inline(always)]
fn index_of(id: u64) -> usize {
    id as u32 as usize
}

#[inline(always)]
fn generation_of(id: u64) -> u32 {
    (id >> 32) as u32
}
