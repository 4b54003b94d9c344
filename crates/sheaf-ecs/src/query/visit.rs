//! Listing a query's entities in an order that does not depend on their tables.

use super::{Filter, Query, Term};
use crate::base::entity::Entity;

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// The entities that match, in ascending order. O(n log n).
    ///
    /// The list borrows nothing, so a loop over it can [`get`](Self::get) and
    /// [`get_mut`](Self::get_mut) any entity, and each turn sees what the earlier ones wrote.
    pub fn ids(&self) -> Vec<Entity> {
        sorted(self.entities())
    }

    /// As [`ids`](Self::ids), in a random order. That depends only on which entities match, and on the
    /// numbers of `generator`. O(n), unless the matches are few among very many entities.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # #[derive(Component)] struct Hunger(u32);
    /// # #[derive(Resource)] struct Loaves(u32);
    /// fn eat(mut eaters: Query<&mut Hunger>, mut loaves: ResMut<Loaves>, mut random: ResMut<Random>) {
    ///     for eater in eaters.shuffled_ids(&mut random).into_iter().take(loaves.0 as usize) {
    ///         eaters.get_mut(eater).unwrap().0 = 0;
    ///         loaves.0 -= 1;
    ///     }
    /// }
    /// ```
    #[cfg(feature = "random")]
    pub fn shuffled_ids(&self, generator: &mut impl rand::Rng) -> Vec<Entity> {
        let mut entities = self.entities();
        shuffle_ids(&mut entities, generator);
        entities
    }

    /// As [`shuffled_ids`](Self::shuffled_ids), with only the entities whose terms `keep` passes.
    #[cfg(feature = "random")]
    pub fn shuffled_ids_where<'s>(
        &'s self,
        generator: &mut impl rand::Rng,
        keep: impl FnMut(Q::Shared<'w, 's>) -> bool,
    ) -> Vec<Entity> {
        let mut entities = self.iter().entities_where(keep);
        shuffle_ids(&mut entities, generator);
        entities
    }
}

fn sorted(mut entities: Vec<Entity>) -> Vec<Entity> {
    entities.sort_unstable();
    entities
}

/// Puts entities in a random order that does not depend on the one they were in, as
/// [`Query::shuffled_ids`] does. It draws one 64-bit number for each entity but the first.
#[cfg(feature = "random")]
pub fn shuffle_ids(entities: &mut [Entity], generator: &mut impl rand::Rng) {
    sort_by_index(entities);
    // This is Fisher and Yates's shuffle. `rand` has one too, but is free to change its results.
    for last in 1..entities.len() {
        let other = (u128::from(generator.next_u64()) * (last as u128 + 1)) >> 64;
        entities.swap(last, other as usize);
    }
}

#[cfg(feature = "random")]
fn sort_by_index(entities: &mut [Entity]) {
    if !(entities.is_sorted_by(|a, b| a.index() < b.index()) || place_by_index(entities)) {
        entities.sort_unstable_by_key(|entity| (entity.index(), entity.generation()));
    }
}

/// Sorts without comparing, unless the indexes are far apart or not distinct. Says whether it did.
#[cfg(feature = "random")]
fn place_by_index(entities: &mut [Entity]) -> bool {
    let indexes = entities.iter().map(|entity| entity.index());
    let (low, high) =
        indexes.fold((u32::MAX, 0), |(low, high), index| (low.min(index), high.max(index)));
    let span = (high - low) as usize;
    if span / 32 > entities.len() {
        return false;
    }
    let mut generations = vec![0_u32; span + 1];
    let mut present = vec![0_u64; span / 64 + 1];
    for &entity in &*entities {
        let offset = (entity.index() - low) as usize;
        if std::mem::replace(&mut generations[offset], entity.generation()) != 0 {
            return false;
        }
        present[offset / 64] |= 1 << (offset % 64);
    }
    let mut next = 0;
    for (word, mut bits) in present.into_iter().enumerate() {
        while bits != 0 {
            let offset = word * 64 + bits.trailing_zeros() as usize;
            entities[next] = Entity::new(low + offset as u32, generations[offset]);
            next += 1;
            bits &= bits - 1;
        }
    }
    true
}
