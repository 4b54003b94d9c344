//! A copy of one component for the length of a visit, as records that never move.

use std::collections::HashMap;

use sheaf_ecs::{Entity, World};

use super::ComponentSpec;
use crate::element::Element;
use crate::error::Result;
use crate::rows::Columns;

/// Entities with higher indexes, as transient ones have, are found through a hash table.
const NEAR_INDEXES: u32 = 1 << 26;
const ROWS_PER_PAGE: usize = 128;

pub struct Sheet<'p> {
    spec: &'p ComponentSpec,
    /// The id in each row, or 0 once it is dead.
    ids: Vec<u64>,
    /// The row of each entity index. It counts only if that row has the entity's id.
    near_rows: Vec<u32>,
    far_rows: HashMap<u64, u32>,
    /// The rows that were there at the start, and what they held then.
    loaded: Vec<u64>,
    original: Vec<u64>,
    loaded_rows: usize,
    newborn_pages: Vec<Box<[u64]>>,
    /// If an index or a grid follows the sheet, the rows that it has yet to look at.
    pub touched: Option<Touched>,
}

/// The rows whose addresses the kernel was given. It can write to one until its agent's turn ends.
#[derive(Default)]
pub struct Touched {
    pub rows: Vec<u32>,
    /// How many of `rows` are from earlier turns.
    earlier: usize,
    is_listed: Vec<bool>,
}

impl<'p> Sheet<'p> {
    pub fn load(world: &World, spec: &'p ComponentSpec, is_followed: bool) -> Result<Self> {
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
        let near = ids.iter().map(|id| *id as u32).filter(|index| *index < NEAR_INDEXES);
        let mut sheet = Self {
            spec,
            near_rows: vec![0; near.max().map_or(0, |index| index as usize + 1)],
            far_rows: HashMap::new(),
            original: loaded.clone(),
            loaded,
            loaded_rows: ids.len(),
            newborn_pages: Vec::new(),
            touched: is_followed
                .then(|| Touched { is_listed: vec![false; ids.len()], ..Touched::default() }),
            ids,
        };
        (0..sheet.loaded_rows).for_each(|row| sheet.enter(row));
        Ok(sheet)
    }

    #[inline]
    fn enter(&mut self, row: usize) {
        let id = self.ids[row];
        let index = id as u32;
        if index >= NEAR_INDEXES {
            self.far_rows.insert(id, row as u32);
            return;
        }
        if index as usize >= self.near_rows.len() {
            self.near_rows.resize(index as usize + 1, 0);
        }
        self.near_rows[index as usize] = row as u32;
    }

    /// The row of a live entity that has the component. `id` may be any bits.
    #[inline]
    pub fn find(&self, id: u64) -> Option<usize> {
        let row =
            *self.near_rows.get(id as u32 as usize).or_else(|| self.far_rows.get(&id))? as usize;
        (id != 0 && self.ids.get(row) == Some(&id)).then_some(row)
    }

    /// `None` if the row's entity is dead.
    #[inline]
    pub fn entity(&self, row: usize) -> Option<Entity> {
        Some(self.ids[row]).filter(|id| *id != 0).and_then(|id| Entity::from_bits(id).ok())
    }

    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        (0..self.ids.len()).filter_map(|row| self.entity(row))
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[u64] {
        let words = self.spec.layout.words;
        match row.checked_sub(self.loaded_rows) {
            None => &self.loaded[row * words..][..words],
            Some(born) => {
                &self.newborn_pages[born / ROWS_PER_PAGE][born % ROWS_PER_PAGE * words..][..words]
            }
        }
    }

    /// The row for writing, which stays at its address until the sheet is dropped.
    #[inline]
    pub fn touch(&mut self, row: usize) -> &mut [u64] {
        if let Some(touched) = &mut self.touched
            && !std::mem::replace(&mut touched.is_listed[row], true)
        {
            touched.rows.push(row as u32);
        }
        let words = self.spec.layout.words;
        match row.checked_sub(self.loaded_rows) {
            None => &mut self.loaded[row * words..][..words],
            Some(born) => {
                &mut self.newborn_pages[born / ROWS_PER_PAGE][born % ROWS_PER_PAGE * words..]
                    [..words]
            }
        }
    }

    pub fn add(&mut self, entity: Entity, record: &[u64]) {
        let row = self.ids.len();
        if (row - self.loaded_rows).is_multiple_of(ROWS_PER_PAGE) {
            self.newborn_pages.push(vec![0; ROWS_PER_PAGE * self.spec.layout.words].into());
        }
        self.ids.push(entity.to_bits());
        self.enter(row);
        if let Some(touched) = &mut self.touched {
            touched.is_listed.push(false);
        }
        self.touch(row).copy_from_slice(record);
    }

    /// Says whether it was there. The record stays, since the kernel may still have its address.
    #[inline]
    pub fn remove(&mut self, entity: Entity) -> bool {
        self.find(entity.to_bits()).map(|row| self.ids[row] = 0).is_some()
    }

    /// Writes the rows that are new or have changed. An id that is none is an error, and is not written.
    pub fn store(&self, world: &mut World) -> Result {
        let words = self.spec.layout.words;
        let mut entities = Vec::new();
        let mut rows = Vec::new();
        for row in 0..self.ids.len() {
            let record = self.row(row);
            let is_same = |old: &[u64]| old.iter().zip(record).all(|(old, new)| old == new);
            if !self.original.get(row * words..(row + 1) * words).is_some_and(is_same)
                && let Some(entity) = self.entity(row)
            {
                entities.push(entity);
                rows.push(record);
            }
        }
        if entities.is_empty() || self.spec.layout.fields.is_empty() {
            return Ok(());
        }
        let mut outcome = Ok(());
        let mut columns = Columns::default();
        for field in &self.spec.layout.fields {
            with_element!(field.scalar, T => {
                let mut column = Vec::with_capacity(rows.len());
                for (row, entity) in rows.iter().zip(&entities) {
                    column.push(match T::from_raw(field.read::<T>(row)) {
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
        world.set_rows(&entities, &columns.rows(entities.len())?)?;
        outcome
    }
}

impl Touched {
    #[inline]
    pub fn end_turn(&mut self) {
        for row in &self.rows[self.earlier..] {
            self.is_listed[*row as usize] = false;
        }
        self.earlier = self.rows.len();
        // A kernel that never searches would let the list grow with every row that it reads.
        if self.earlier > 2 * self.is_listed.len() {
            self.rows.clear();
            self.rows.extend(0..self.is_listed.len() as u32);
            self.earlier = self.rows.len();
        }
    }

    /// Call it once the index has looked at all of the rows.
    #[inline]
    pub fn forget_earlier_turns(&mut self) {
        self.rows.drain(..std::mem::take(&mut self.earlier));
    }
}
