//! Several worlds on one entity index: disjoint ids, moves between worlds, and shared stores.

mod guests;
#[allow(unsafe_code)]
mod segment;
mod store;
mod transfer;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(crate) use guests::GuestLists;
pub use store::{SharedRead, SharedStore, SharedWrite};

use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::storage::Storage;
use crate::world::World;

/// Hands each of its worlds a range of ids, so that no two ever use the same one.
///
/// The `n`th world made on an index gets the `n`th range, and its ids do not depend on what the
/// others do. Clones are handles to the same index.
#[derive(Clone)]
pub struct EntityIndex(Arc<Ranges>);

struct Ranges {
    /// A range has `1 << shift` indexes.
    shift: u32,
    /// How many have been handed out. None is used twice, as its ids may live on elsewhere.
    taken: AtomicU32,
}

impl EntityIndex {
    /// An index for up to 256 worlds in its lifetime, of 16 million entities each.
    pub fn new() -> Self {
        Self::for_worlds(256)
    }

    /// An index for at least `worlds` worlds in its lifetime. They share 2³² indexes equally,
    /// and a spawn in a world that has used up its share panics.
    ///
    /// # Panics
    /// If `worlds` is above 65,536.
    pub fn for_worlds(worlds: usize) -> Self {
        assert!(worlds <= 1 << 16, "an entity index serves at most 65,536 worlds, not {worlds}");
        let shift = 32 - worlds.max(2).next_power_of_two().ilog2();
        Self(Arc::new(Ranges { shift, taken: AtomicU32::new(0) }))
    }

    /// The number of the world that first spawned `entity`, counting from 0 in the order that the
    /// worlds were made.
    pub fn origin_world(&self, entity: impl Into<Entity>) -> usize {
        self.origin(entity.into()).0
    }

    /// The row of `entity` in the part of a [`SharedStore`] that belongs to its
    /// [`origin_world`](Self::origin_world).
    pub fn origin_row(&self, entity: impl Into<Entity>) -> usize {
        self.origin(entity.into()).1
    }

    fn origin(&self, entity: Entity) -> (usize, usize) {
        let index = entity.index();
        let shift = self.0.shift;
        ((index >> shift) as usize, (index & ((1 << shift) - 1)) as usize)
    }

    fn limit(&self) -> u32 {
        1 << (32 - self.0.shift)
    }

    fn has_world(&self, number: usize) -> bool {
        number < self.0.taken.load(Relaxed) as usize
    }

    /// The number of `world`, if it is on this index.
    fn number_of(&self, world: &World) -> Result<usize> {
        match world.entity_index() {
            Some(index) if index == self => {
                Ok((world.storage().entities.simulated.own_range().start >> self.0.shift) as usize)
            }
            _ => Err(Error::OtherEntityIndex),
        }
    }
}

impl Default for EntityIndex {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for EntityIndex {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for EntityIndex {}

impl fmt::Debug for EntityIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EntityIndex").field("worlds", &self.0.taken).finish_non_exhaustive()
    }
}

impl World {
    /// An empty world whose ids differ from those of every other world on `index`.
    ///
    /// # Panics
    /// If the index has no range left. [`try_with_index`](Self::try_with_index) returns an error.
    pub fn with_index(index: &EntityIndex) -> Self {
        Self::try_with_index(index).unwrap_or_else(|error| panic!("{error}"))
    }

    /// As [`with_index`](Self::with_index), but fails if the index has no range left.
    pub fn try_with_index(index: &EntityIndex) -> Result<Self> {
        let Ranges { shift, taken } = &*index.0;
        let limit = index.limit();
        let number =
            taken.try_update(Relaxed, Relaxed, |taken| (taken < limit).then_some(taken + 1));
        let start = number.map_err(|_| Error::TooManyWorlds { limit: limit as usize })? << shift;
        let mut world = Self::around(Storage::for_range(start..start.saturating_add(1 << shift)));
        *world.guard().shared_index_mut() = Some(index.clone());
        Ok(world)
    }

    /// The index that the world was made on, if any.
    pub fn entity_index(&self) -> Option<&EntityIndex> {
        self.shared_index().as_ref()
    }
}
