//! A copy of an index that belongs to no world.

use std::fmt;
use std::ops::Deref;

use hashbrown::HashMap;

use super::follower::Rows;
use super::occupancy::Occupancy;
use super::point::Point;
use super::points::Space;
use super::structure::{HIDDEN, NOWHERE, Structure};
use crate::base::entity::Entity;

/// A copy of a [`Space`] or an [`Occupancy`], which it dereferences to. It borrows nothing, and
/// follows no component: its owner says where entities are.
///
/// It comes from [`SpatialIndex::detach`](super::SpatialIndex::detach) or
/// [`Grid::detach`](super::Grid::detach), for code that works on raw columns or on another thread.
#[derive(Clone)]
pub struct Detached<S: Structure> {
    structure: S,
    rows: Rows<S::Place>,
    row_of: HashMap<Entity, u32>,
    unused_rows: Vec<u32>,
}

impl<S: Structure> Detached<S> {
    pub(super) fn new(rows: Rows<S::Place>, structure: S) -> Self {
        let row_of = rows.entities.iter().copied().zip(0..).collect();
        Self { structure, rows, row_of, unused_rows: Vec::new() }
    }

    /// Takes an entity out, and says whether it was there. O(1).
    pub fn remove(&mut self, entity: Entity) -> bool {
        let Some(row) = self.row_of.remove(&entity) else { return false };
        self.rows.vacate(row as usize, HIDDEN, &mut self.structure);
        self.unused_rows.push(row);
        self.rebuild_if_worn();
        true
    }

    #[inline]
    fn change(&mut self, entity: Entity, change: impl FnOnce(&mut S::Place)) {
        // A grid uses such handles for its own ends.
        if entity.generation() == Entity::DANGLING.generation() {
            return;
        }
        let rows = &mut self.rows;
        let row = *self.row_of.entry(entity).or_insert_with(|| {
            let row = self.unused_rows.pop().unwrap_or(rows.slots.len() as u32) as usize;
            rows.resize(rows.slots.len().max(row + 1), S::origin());
            rows.entities[row] = entity;
            rows.places[row] = S::origin();
            rows.slots[row] = NOWHERE;
            row as u32
        }) as usize;
        let mut place = rows.places[row];
        change(&mut place);
        rows.place(row, place, &mut self.structure);
        self.rebuild_if_worn();
    }

    fn rebuild_if_worn(&mut self) {
        if self.structure.is_worn() {
            self.structure.rebuild(&self.rows.entities, &self.rows.places, &mut self.rows.slots);
        }
    }
}

impl<P: Point> Detached<Space<P>> {
    /// Moves an entity, or adds it as a point. Amortised O(1).
    #[inline]
    pub fn set(&mut self, entity: Entity, position: P) {
        self.change(entity, |ball| ball.centre = position);
    }
}

impl<const D: usize> Detached<Occupancy<D>> {
    /// Moves an entity, or adds it. Amortised O(1).
    #[inline]
    pub fn set(&mut self, entity: Entity, cell: [i32; D]) {
        self.change(entity, |place| *place = cell);
    }
}

impl<S: Structure> Deref for Detached<S> {
    type Target = S;

    #[inline(always)]
    fn deref(&self) -> &S {
        &self.structure
    }
}

impl<S: Structure + fmt::Debug> fmt::Debug for Detached<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.structure.fmt(f)
    }
}
