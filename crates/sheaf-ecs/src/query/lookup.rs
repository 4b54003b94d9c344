//! Reaching a query's entities one at a time, and counting them.

use super::{Filter, Query, Term};
use crate::base::entity::Entity;
use crate::base::error::Result;

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// Whether the query matches `entity`. O(1).
    #[inline]
    pub fn contains(&self, entity: impl Into<Entity>) -> bool {
        self.find(entity.into()).is_some()
    }

    /// Reads the terms of one entity. O(1).
    #[inline(always)]
    pub fn get(&self, entity: impl Into<Entity>) -> Result<Q::Shared<'w, '_>> {
        self.read_item(entity.into())
    }

    /// Borrows the terms of one entity. O(1).
    #[inline(always)]
    pub fn get_mut(&mut self, entity: impl Into<Entity>) -> Result<Q::Item<'_>> {
        self.reborrow().into_item(entity.into())
    }

    /// Borrows the terms of several entities at once. Fails if one is listed twice. O(N²).
    #[inline]
    pub fn get_many_mut<const N: usize>(
        &mut self,
        entities: [impl Into<Entity>; N],
    ) -> Result<[Q::Item<'_>; N]> {
        self.reborrow().into_items(entities.map(Into::into))
    }

    /// Reads the terms of the only entity that matches. Fails if there is none, or several.
    #[inline]
    pub fn single(&self) -> Result<Q::Shared<'w, '_>> {
        Ok(self.only_row()?.read())
    }

    /// Borrows the terms of the only entity that matches. Fails if there is none, or several.
    #[inline]
    pub fn single_mut(&mut self) -> Result<Q::Item<'_>> {
        self.reborrow().into_only_item()
    }

    /// How many entities match. O(tables), unless a sparse component or a change filter decides.
    pub fn count(&self) -> usize {
        self.runs().count_rows()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.runs().next().is_none()
    }
}

#[cfg(feature = "space")]
impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// As [`get`](Self::get), without working out why an entity does not match.
    #[inline(always)]
    pub(crate) fn get_if_matching(&self, entity: Entity) -> Option<Q::Shared<'w, '_>> {
        Some(self.find(entity)?.read())
    }

    /// The storage, of which the caller reads only what nothing else is writing.
    #[inline(always)]
    pub(crate) fn storage(&self) -> &'w crate::storage::Storage {
        self.scope.storage
    }
}
