//! The sheets, indexes and grids that kernels work on, which last from one visit to the next.

use std::sync::Arc;

use sheaf_ecs::{ComponentId, Entity, World};

use super::ComponentSpec;
use super::places::{Place, PlaceSpec};
use super::sheet::Sheet;
use crate::error::Result;

/// They have the same entities as the world, and may have newer values. So a call that reads values from
/// the world first [stores](Self::store) them, and one that changes the world [settles](Self::settle) them.
#[derive(Default)]
pub struct Copies {
    pub(super) sheets: Vec<Sheet>,
    pub(super) places: Vec<Place>,
    /// The number of the agent's turn, counted from 1 over all visits.
    pub(super) turn: u64,
}

impl Copies {
    /// Brings the world up to date.
    pub fn store(&mut self, world: &mut World) -> Result {
        self.store_where(world, |_| true)
    }

    /// Brings the world up to date, and drops the copies.
    pub fn settle(&mut self, world: &mut World) -> Result {
        std::mem::take(self).store(world)
    }

    pub fn are_ahead(&self) -> bool {
        self.sheets.iter().any(|sheet| sheet.is_ahead)
    }

    /// Writes back all that it can, and returns the first error.
    pub(super) fn store_where(
        &mut self,
        world: &mut World,
        is_due: impl Fn(&ComponentSpec) -> bool,
    ) -> Result {
        let mut outcome = Ok(());
        for sheet in self.sheets.iter_mut().filter(|sheet| is_due(&sheet.spec)) {
            outcome = outcome.and(sheet.store(world));
        }
        // A sheet would keep the value that the world has refused.
        outcome.inspect_err(|_| _ = self.settle(world))
    }

    /// The number of the component's sheet, which is loaded unless it has been.
    pub(super) fn open_sheet(&mut self, world: &World, spec: &Arc<ComponentSpec>) -> Result<usize> {
        if let Some(number) = self.sheet_of(spec.id) {
            return Ok(number);
        }
        self.sheets.push(Sheet::load(world, spec.clone())?);
        Ok(self.sheets.len() - 1)
    }

    #[inline]
    pub(super) fn sheet_of(&self, component: ComponentId) -> Option<usize> {
        self.sheets.iter().position(|sheet| sheet.spec.id == component)
    }

    /// The number of an index or a grid over that sheet, which is copied unless it has been.
    pub(super) fn open_place(
        &mut self,
        world: &mut World,
        spec: &PlaceSpec,
        sheet: usize,
    ) -> Result<usize> {
        if let Some(number) = self.places.iter().position(|place| place.is(spec, sheet)) {
            return Ok(number);
        }
        self.sheets[sheet].store(world)?;
        self.places.push(Place::copy(world, spec, sheet, &self.sheets[sheet])?);
        self.sheets[sheet].be_followed();
        Ok(self.places.len() - 1)
    }

    /// Tells every index and grid of the sheet where kernels have put things.
    #[inline]
    pub(super) fn follow(&mut self, sheet: usize) {
        if self.sheets[sheet].has_touched_rows() {
            self.sheets[sheet].look_at_touched(self.turn, |row, id, record| {
                for place in self.places.iter_mut().filter(|place| place.sheet == sheet) {
                    place.follow(row, id, record);
                }
            });
        }
    }

    pub(super) fn forget(&mut self, entity: Entity) {
        for (number, sheet) in self.sheets.iter_mut().enumerate() {
            if sheet.remove(entity.to_bits()) {
                let following = self.places.iter_mut().filter(|place| place.sheet == number);
                following.for_each(|place| place.remove(entity));
            }
        }
    }
}
