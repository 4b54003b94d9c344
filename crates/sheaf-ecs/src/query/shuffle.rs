//! Visiting a query's entities in a random order that does not depend on their tables.

use std::iter::FusedIterator;

use rand::Rng;

use super::{Filter, Query, Term};
use crate::base::entity::Entity;
use crate::storage::Storage;

/// A row is fetched this many turns early, and its entry in the directory twice as many.
const LOOKAHEAD: usize = 6;
/// Fewer entities than this tend to be in the cache already.
const MANY: usize = 1 << 14;

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// The entities that match, in a random order. That depends only on which they are, and on the
    /// numbers of `generator`. O(n), unless the matches are few among very many entities.
    ///
    /// The result does not borrow the query, so a loop over it can [`get`](Self::get) and
    /// [`get_mut`](Self::get_mut) any entity, and each turn sees what the earlier ones wrote.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # #[derive(Component)] struct Hunger(u32);
    /// # #[derive(Resource)] struct Loaves(u32);
    /// fn eat(mut eaters: Query<&mut Hunger>, mut loaves: ResMut<Loaves>, mut random: ResMut<Random>) {
    ///     for eater in eaters.shuffled(&mut random).take(loaves.0 as usize) {
    ///         eaters.get_mut(eater).unwrap().0 = 0;
    ///         loaves.0 -= 1;
    ///     }
    /// }
    /// ```
    pub fn shuffled(&self, generator: &mut impl Rng) -> Shuffled<'w> {
        Shuffled::new(self.scope.storage, self.shuffled_ids(generator))
    }

    /// As [`shuffled`](Self::shuffled), with only the entities whose terms `keep` passes now.
    pub fn shuffled_where<'s>(
        &'s self,
        generator: &mut impl Rng,
        keep: impl FnMut(Q::Shared<'w, 's>) -> bool,
    ) -> Shuffled<'w> {
        let mut entities = self.iter().entities_where(keep);
        shuffle_ids(&mut entities, generator);
        Shuffled::new(self.scope.storage, entities)
    }

    /// As [`shuffled`](Self::shuffled), as a list that does not even borrow the world.
    pub fn shuffled_ids(&self, generator: &mut impl Rng) -> Vec<Entity> {
        let mut entities = self.entities();
        shuffle_ids(&mut entities, generator);
        entities
    }
}

/// Yields entities in a random order, and starts loading the rows of those that come next. See
/// [`Query::shuffled`].
#[must_use = "iterators are lazy"]
pub struct Shuffled<'w> {
    entities: std::vec::IntoIter<Entity>,
    /// It is `None` if the entities are too few to gain from loading early.
    storage: Option<&'w Storage>,
}

impl<'w> Shuffled<'w> {
    #[inline]
    fn new(storage: &'w Storage, entities: Vec<Entity>) -> Self {
        Self {
            storage: (entities.len() >= MANY).then_some(storage),
            entities: entities.into_iter(),
        }
    }
}

#[inline(never)]
fn load_ahead(storage: &Storage, coming: &[Entity]) {
    if let Some(far) = coming.get(2 * LOOKAHEAD) {
        storage.entities.simulated.near_slots().prefetch(*far);
        storage.prefetch_row(coming[LOOKAHEAD]);
    }
}

impl Iterator for Shuffled<'_> {
    type Item = Entity;

    #[inline(always)]
    fn next(&mut self) -> Option<Entity> {
        if let Some(storage) = self.storage {
            load_ahead(storage, self.entities.as_slice());
        }
        self.entities.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.entities.size_hint()
    }
}

impl ExactSizeIterator for Shuffled<'_> {}

impl FusedIterator for Shuffled<'_> {}

debug_by_name! { ['w] Shuffled<'w>; }

/// Puts entities in a random order that does not depend on the one they were in, as
/// [`Query::shuffled`] does. It draws one 64-bit number for each entity but the first.
pub fn shuffle_ids(entities: &mut [Entity], generator: &mut impl Rng) {
    sort_by_index(entities);
    // This is Fisher and Yates's shuffle. `rand` has one too, but is free to change its results.
    for last in 1..entities.len() {
        let other = (u128::from(generator.next_u64()) * (last as u128 + 1)) >> 64;
        entities.swap(last, other as usize);
    }
}

fn sort_by_index(entities: &mut [Entity]) {
    if !(entities.is_sorted_by(|a, b| a.index() < b.index()) || place_by_index(entities)) {
        entities.sort_unstable_by_key(|entity| (entity.index(), entity.generation()));
    }
}

/// Sorts without comparing, unless the indexes are far apart or not distinct. Says whether it did.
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
