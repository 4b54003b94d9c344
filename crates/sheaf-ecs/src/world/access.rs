//! Reading and writing components: one entity at a time, or by query.

use super::World;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::query::{Query, ReadOnly, Term};
use crate::storage::bundle::{Bundle, MutRefs, Refs};

impl World {
    /// Whether `entity` is alive. O(1).
    #[inline]
    pub fn contains(&self, entity: impl Into<Entity>) -> bool {
        self.storage.entities.find(entity.into()).is_some()
    }

    /// Whether `entity` is alive and has every part of `B` that is not optional. O(1).
    #[inline]
    pub fn has<B: Bundle>(&self, entity: impl Into<Entity>) -> bool {
        self.storage.has_bundle::<B>(entity.into())
    }

    /// Borrows a component, or all parts of a bundle, with one entity lookup. O(1).
    #[inline(always)]
    pub fn get<B: Bundle>(&self, entity: impl Into<Entity>) -> Result<Refs<'_, B>> {
        self.storage.view::<B>(entity.into())
    }

    /// As [`get`](Self::get), mutably. Fails for a bundle that holds one component twice.
    #[inline(always)]
    pub fn get_mut<B: Bundle>(&mut self, entity: impl Into<Entity>) -> Result<MutRefs<'_, B>> {
        self.guard().view_mut::<B>(entity.into())
    }

    /// As [`get_mut`](Self::get_mut), for several entities at once. Fails if one is listed twice.
    #[inline]
    pub fn get_many_mut<B: Bundle, const N: usize>(
        &mut self,
        entities: [impl Into<Entity>; N],
    ) -> Result<[MutRefs<'_, B>; N]> {
        self.guard().view_many_mut::<B, N>(entities.map(Into::into))
    }

    /// A query that only reads. Its matching tables are cached in the world.
    #[inline(always)]
    pub fn query<Q: ReadOnly>(&self) -> Query<'_, Q> {
        self.storage.query()
    }

    /// A query that may write.
    ///
    /// # Panics
    /// If `Q` lists a component twice, at least once mutably.
    #[inline(always)]
    #[track_caller]
    pub fn query_mut<Q: Term>(&mut self) -> Query<'_, Q> {
        self.guard().query_mut()
    }
}
