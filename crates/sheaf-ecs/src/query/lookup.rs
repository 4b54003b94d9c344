//! Reaching a query's entities one at a time.

use super::runs::select;
use super::state::Cursors;
use super::{Filter, Query, Term};
use crate::base::entity::{Entity, Location};
use crate::base::error::{Error, Result};
use crate::storage::bundle::{At, Cursor, Listed, missing};

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// A cursor that matches the entity's row.
    #[inline(always)]
    pub(super) fn find(&self, entity: Entity) -> Option<(Cursors<Q, F>, At)> {
        let (storage, mut cursor) = (self.scope.storage, self.cursor);
        let Location { table: id, row } = storage.entities.find(entity)?;
        // SAFETY: the id is from this storage's directory.
        let table = unsafe { storage.table(id) };
        let admitted = if Self::SHAPE.facts.mentions_disabled {
            cursor.bind(table)
        } else {
            (Cursors::<Q, F>::SCREENS_DISABLED || !table.is_disabled())
                && cursor.bind_enabled(Listed { id, table })
        };
        let at = At { entity, row: row as usize, len: 1, now: self.scope.now };
        // SAFETY: the cursor is bound to the entity's table.
        (admitted && unsafe { select(&cursor, at.window(self.scope.since), 1) } != 0)
            .then_some((cursor, at))
    }

    #[inline(always)]
    fn locate(&self, entity: Entity) -> Result<(Cursors<Q, F>, At)> {
        match self.find(entity) {
            Some(found) => Ok(found),
            None => Err(missing(self.scope.storage, entity, Self::SHAPE)),
        }
    }

    /// # Safety
    /// The arguments came from `find`, and the row is not lent to anyone else during `'a`.
    #[inline(always)]
    unsafe fn fetch<'a>((cursor, at): (Cursors<Q, F>, At)) -> Q::Item<'a> {
        // SAFETY: the cursor matches the row, which the query may access.
        unsafe {
            Q::stamp(&cursor.0, at.row..at.row + 1, at.now);
            Q::fetch(&cursor.0, at)
        }
    }

    /// Whether the query matches `entity`. O(1).
    #[inline]
    pub fn contains(&self, entity: impl Into<Entity>) -> bool {
        self.find(entity.into()).is_some()
    }

    /// Reads the terms of one entity. O(1).
    #[inline(always)]
    pub fn get(&self, entity: impl Into<Entity>) -> Result<Q::Shared<'w, '_>> {
        let (cursor, at) = self.locate(entity.into())?;
        // SAFETY: the cursor matches the row, and the query is borrowed.
        Ok(unsafe { Q::fetch_shared(&cursor.0, at) })
    }

    /// Borrows the terms of one entity. O(1).
    #[inline(always)]
    pub fn get_mut(&mut self, entity: impl Into<Entity>) -> Result<Q::Item<'_>> {
        self.reborrow().into_item(entity.into())
    }

    #[inline(always)]
    fn into_item(self, entity: Entity) -> Result<Q::Item<'w>> {
        let found = self.locate(entity)?;
        // SAFETY: the query is consumed, so it lends nothing else.
        Ok(unsafe { Self::fetch(found) })
    }

    /// Borrows the terms of several entities at once. Fails if one is listed twice. O(N²).
    #[inline]
    pub fn get_many_mut<const N: usize>(
        &mut self,
        entities: [impl Into<Entity>; N],
    ) -> Result<[Q::Item<'_>; N]> {
        self.reborrow().into_items(entities.map(Into::into))
    }

    #[inline]
    pub(crate) fn into_items<const N: usize>(
        self,
        entities: [Entity; N],
    ) -> Result<[Q::Item<'w>; N]> {
        let mut found = [None; N];
        for (position, &entity) in entities.iter().enumerate() {
            if entities[..position].contains(&entity) {
                return Err(Error::RepeatedEntity { entity });
            }
            found[position] = Some(self.locate(entity)?);
        }
        // SAFETY: every entry was filled, the rows are distinct, and the query is consumed.
        Ok(found.map(|found| unsafe { Self::fetch(found.unwrap_unchecked()) }))
    }

    /// Reads the terms of the only entity that matches. Fails if there is none, or several.
    pub fn single(&self) -> Result<Q::Shared<'w, '_>> {
        self.get(self.only_entity()?)
    }

    /// Borrows the terms of the only entity that matches. Fails if there is none, or several.
    pub fn single_mut(&mut self) -> Result<Q::Item<'_>> {
        self.get_mut(self.only_entity()?)
    }

    fn only_entity(&self) -> Result<Entity> {
        let mut runs = self.runs(self.spans());
        match (runs.next(), runs.next()) {
            (Some(run), None) if run.rows().len() == 1 => {
                // SAFETY: a run's first row is one of its rows.
                Ok(unsafe { run.at(run.start, self.scope.now) }.entity)
            }
            _ => Err(Error::NotSingle { count: self.count() }),
        }
    }

    /// How many entities match. O(tables), unless a sparse component or a change filter decides.
    pub fn count(&self) -> usize {
        let mut runs = self.runs(self.spans());
        std::iter::from_fn(|| runs.next()).map(|run| run.rows().len()).sum()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.runs(self.spans()).next().is_none()
    }
}
