//! A query that has found its columns in every table, for many lookups in a row.

use std::fmt;

use super::state::Cursors;
use super::{Filter, Query, Term};
use crate::bundle::{At, missing};
use crate::entity::Entity;
use crate::error::Result;

/// A query prepared for many lookups. See [`Query::resolve`].
pub struct Resolved<'w, Q: Term, F: Filter = ()> {
    query: Query<'w, Q, F>,
    /// For each table of the storage, the cursor bound to it if any of its rows can match.
    cursors: Box<[Option<Cursors<Q, F>>]>,
}

// SAFETY: the cursors reach only what the query does.
unsafe impl<Q: Term, F: Filter> Send for Resolved<'_, Q, F> {}
// SAFETY: as above; its `&self` methods only read.
unsafe impl<Q: Term, F: Filter> Sync for Resolved<'_, Q, F> {}

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// Finds the query's columns in every table now, so that each lookup does less. It allocates and
    /// is O(tables), so it pays for many more lookups than the world has tables.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # #[derive(Component)]
    /// # struct Hull(u32);
    /// # let mut world = World::new();
    /// let hits: Vec<Entity> = world.spawn_batch([Hull(5), Hull(7)]).collect();
    /// let mut hulls = world.query_mut::<&mut Hull>().resolve();
    /// for hit in &hits {
    ///     hulls.get_mut(hit)?.0 -= 1;
    /// }
    /// assert_eq!(hulls.get(hits[1])?.0, 6);
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    #[inline]
    pub fn resolve(self) -> Resolved<'w, Q, F> {
        let bind = |table| {
            let mut cursor = self.cursor;
            Self::admits(&mut cursor, table).then_some(cursor)
        };
        Resolved { cursors: self.scope.storage.tables.iter().map(bind).collect(), query: self }
    }
}

impl<'w, Q: Term, F: Filter> Resolved<'w, Q, F> {
    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<(Cursors<Q, F>, At)> {
        let location = self.query.scope.storage.entities.find(entity)?;
        // SAFETY: every table has an entry, whose cursor is bound to it, and none can be added
        // while the storage is borrowed.
        unsafe {
            let cursor = (*self.cursors.get_unchecked(location.table.index()))?;
            self.query.match_row(cursor, entity, location)
        }
    }

    #[inline(always)]
    fn locate(&self, entity: Entity) -> Result<(Cursors<Q, F>, At)> {
        match self.find(entity) {
            Some(found) => Ok(found),
            None => Err(missing(self.query.scope.storage, entity, Query::<Q, F>::SHAPE)),
        }
    }

    /// As [`Query::contains`].
    #[inline]
    pub fn contains(&self, entity: impl Into<Entity>) -> bool {
        self.find(entity.into()).is_some()
    }

    /// As [`Query::get`].
    #[inline(always)]
    pub fn get(&self, entity: impl Into<Entity>) -> Result<Q::Shared<'w, '_>> {
        let (cursor, at) = self.locate(entity.into())?;
        // SAFETY: the cursor matches the row, and the query is borrowed.
        Ok(unsafe { Q::fetch_shared(&cursor.0, at) })
    }

    /// As [`Query::get_mut`].
    #[inline(always)]
    pub fn get_mut(&mut self, entity: impl Into<Entity>) -> Result<Q::Item<'_>> {
        let found = self.locate(entity.into())?;
        // SAFETY: the query is borrowed mutably for as long as the item lives.
        Ok(unsafe { Query::<Q, F>::fetch(found) })
    }
}

impl<Q: Term, F: Filter> fmt::Debug for Resolved<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Resolved").field(&self.query).finish()
    }
}
