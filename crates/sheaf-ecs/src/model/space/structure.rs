//! What a spatial index and a grid have in common: both keep a place for each entity.

use crate::base::entity::Entity;

/// The slot of an entity that is nowhere, such as one at NaN.
pub(super) const NOWHERE: u32 = u32::MAX;
/// The slot of an entity that is left out for a while.
pub(super) const HIDDEN: u32 = u32::MAX - 1;

/// Entities arranged by place. Each is in a *slot*, which stays its own until the next rebuild.
///
/// No search may show how the entities came to be where they are.
#[allow(missing_docs, reason = "no part of the API")]
pub trait Structure: Clone + Send + Sync + 'static {
    type Place: Copy + PartialEq + Send + Sync + 'static;

    /// The place before any component has been read into it.
    fn origin() -> Self::Place;

    /// One of the same shape that holds no memory. It needs a rebuild before any other use.
    fn blank(&self) -> Self;

    /// Adds an entity, and returns its slot or [`NOWHERE`].
    fn insert(&mut self, entity: Entity, place: Self::Place) -> u32;

    /// Removes the entity in a real slot.
    fn remove(&mut self, entity: Entity, slot: u32);

    /// Moves the entity in a real slot, and returns its new slot or [`NOWHERE`].
    fn relocate(&mut self, entity: Entity, slot: u32, place: Self::Place) -> u32;

    /// The number of insertions and removals that take as long as a rebuild.
    fn changes_per_rebuild(&self) -> usize;

    /// Whether changes have made it so slow that a rebuild pays.
    fn is_worn(&self) -> bool;

    /// Starts anew with those of the entities whose slot is not [`HIDDEN`], and sets their slots.
    fn rebuild(&mut self, entities: &[Entity], places: &[Self::Place], slots: &mut [u32]);
}
