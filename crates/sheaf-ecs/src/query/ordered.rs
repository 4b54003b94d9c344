//! Loops in an order of the caller's choice: that of a list of entities, or a sorted one.

use std::cmp::Ordering;

use hashbrown::HashSet;

use super::{Filter, Query, Term};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// The entities that match, in ascending order whatever their tables. O(n log n).
    ///
    /// The list borrows nothing, so a loop over it can [`get`](Self::get) and
    /// [`get_mut`](Self::get_mut) any entity, and each turn sees what the earlier ones wrote.
    pub fn ids(&self) -> Vec<Entity> {
        sorted(self.entities())
    }

    /// Reads the terms of each listed entity, in the list's order and as often as it is listed.
    /// Entities that are dead or do not match are skipped. O(listed).
    #[inline]
    pub fn iter_many<'s>(
        &'s self,
        entities: impl IntoIterator<Item: Into<Entity>>,
    ) -> impl Iterator<Item = Q::Shared<'w, 's>> {
        entities.into_iter().filter_map(|entity| Some(self.find(entity.into())?.read()))
    }

    /// As [`iter_many`](Self::iter_many), and lends the terms as [`for_each`](Self::for_each) does.
    #[inline]
    pub fn for_each_many(
        &mut self,
        entities: impl IntoIterator<Item: Into<Entity>>,
        mut visit: impl FnMut(Q::Lent<'_>),
    ) {
        for entity in entities {
            if let Some(mut item) = self.reborrow().into_item_if_matching(entity.into()) {
                visit(Q::lend(&mut item));
            }
        }
    }

    /// As [`iter_many`](Self::iter_many), mutably. The items can be held together, so it fails if an
    /// entity that matches is listed twice. [`for_each_many`](Self::for_each_many) allows that.
    pub fn iter_many_mut<I: IntoIterator<Item: Into<Entity>>>(
        &mut self,
        entities: I,
    ) -> Result<impl DoubleEndedIterator<Item = Q::Item<'_>> + use<'_, 'w, Q, F, I>> {
        let matching = entities.into_iter().map(Into::into).filter(|one| self.contains(*one));
        let entities = Distinct::checked(matching.collect())?;
        Ok(self.reborrow().into_distinct_items(entities).map(|(_, item)| item))
    }

    /// Reads each entity's terms, by ascending key. Equal keys stay in query order, and `key` is
    /// called at most once for each entity. O(n log n).
    pub fn sorted_by_key<'s, K: Ord>(
        &'s self,
        key: impl FnMut(&Q::Shared<'w, 's>) -> K,
    ) -> std::vec::IntoIter<Q::Shared<'w, 's>> {
        let mut items: Vec<_> = self.iter().collect();
        items.sort_by_cached_key(key);
        items.into_iter()
    }

    /// As [`sorted_by_key`](Self::sorted_by_key), by a comparison such as [`f32::total_cmp`].
    pub fn sorted_by<'s>(
        &'s self,
        compare: impl FnMut(&Q::Shared<'w, 's>, &Q::Shared<'w, 's>) -> Ordering,
    ) -> std::vec::IntoIter<Q::Shared<'w, 's>> {
        let mut items: Vec<_> = self.iter().collect();
        items.sort_by(compare);
        items.into_iter()
    }

    /// As [`sorted_by_key`](Self::sorted_by_key), mutably. Sorting only reads, so an entity counts
    /// as changed only once the loop reaches it.
    pub fn sorted_by_key_mut<K: Ord>(
        &mut self,
        mut key: impl FnMut(&Q::Shared<'w, '_>) -> K,
    ) -> impl DoubleEndedIterator<Item = Q::Item<'_>> {
        let entities = self.sorted_entities(|rows| rows.sort_by_cached_key(|row| key(&row.1)));
        self.reborrow().into_distinct_items(entities).map(|(_, item)| item)
    }

    /// As [`sorted_by_key_mut`](Self::sorted_by_key_mut), by a comparison.
    pub fn sorted_by_mut(
        &mut self,
        mut compare: impl for<'s> FnMut(&Q::Shared<'w, 's>, &Q::Shared<'w, 's>) -> Ordering,
    ) -> impl DoubleEndedIterator<Item = Q::Item<'_>> {
        let entities = self.sorted_entities(|rows| rows.sort_by(|a, b| compare(&a.1, &b.1)));
        self.reborrow().into_distinct_items(entities).map(|(_, item)| item)
    }

    /// `sort` only changes the order of the rows.
    fn sorted_entities<'s>(
        &'s self,
        sort: impl FnOnce(&mut [(Entity, Q::Shared<'w, 's>)]),
    ) -> Distinct {
        let mut rows: Vec<_> = self.entities().into_iter().zip(self.iter()).collect();
        sort(&mut rows);
        Distinct(rows.into_iter().map(|(entity, _)| entity).collect())
    }

    /// Borrows the terms of the entities that `keep` passes, each at most once, in query order.
    pub(crate) fn into_items_where(
        self,
        keep: &dyn Fn(Entity) -> bool,
    ) -> impl Iterator<Item = (Entity, Q::Item<'w>)> + use<'w, Q, F> {
        let mut entities = self.entities();
        entities.retain(|entity| keep(*entity));
        self.into_distinct_items(Distinct(entities))
    }
}

fn sorted(mut entities: Vec<Entity>) -> Vec<Entity> {
    entities.sort_unstable();
    entities
}

/// A list in which no entity appears twice.
pub(super) struct Distinct(Vec<Entity>);

impl Distinct {
    fn checked(entities: Vec<Entity>) -> Result<Self> {
        let mut seen = HashSet::with_capacity(entities.len());
        match entities.iter().find(|entity| !seen.insert(**entity)) {
            Some(&entity) => Err(Error::RepeatedEntity { entity }),
            None => Ok(Self(entities)),
        }
    }

    pub(super) fn into_vec(self) -> Vec<Entity> {
        self.0
    }
}
