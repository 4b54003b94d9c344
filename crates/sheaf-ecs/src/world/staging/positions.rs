//! A map from the entities that a batch edits to positions in it.

use hashbrown::HashMap;

use crate::base::entity::Entity;

/// Each entity has one place in an array, chosen by its index. A batch tends to edit entities in the
/// order of their indexes, and then reads the array in order, whereas hashing would scatter them.
#[derive(Default)]
pub(super) struct Positions {
    /// Empty, or a power of two long.
    places: Vec<Option<(Entity, u32)>>,
    /// The entities whose places were taken.
    others: HashMap<Entity, u32>,
}

impl Positions {
    pub(super) fn clear(&mut self) {
        self.places.clear();
        self.others.clear();
    }

    /// Sizes the array for this many entities, unless it is in use.
    pub(super) fn expect(&mut self, count: usize) {
        if self.places.is_empty() {
            self.places.resize(count.next_power_of_two(), None);
        }
    }

    #[inline]
    fn place_of(&self, entity: Entity) -> usize {
        entity.index() as usize & self.places.len().wrapping_sub(1)
    }

    #[inline]
    pub(super) fn get(&self, entity: Entity) -> Option<u32> {
        match (*self.places.get(self.place_of(entity))?)? {
            (holder, position) if holder == entity => Some(position),
            _ => self.others.get(&entity).copied(),
        }
    }

    /// Returns the position that the entity had. Panics unless [`expect`](Self::expect) was called.
    #[inline]
    pub(super) fn insert(&mut self, entity: Entity, position: u32) -> Option<u32> {
        let place = self.place_of(entity);
        match &mut self.places[place] {
            Some((holder, _)) if *holder != entity => self.others.insert(entity, position),
            place => place.replace((entity, position)).map(|(_, earlier)| earlier),
        }
    }
}
