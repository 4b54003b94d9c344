//! The filters that test an entity's links.

use std::marker::PhantomData;

use super::{Filter, Query, Term};
use crate::base::entity::{Entity, Realms};
use crate::storage::relation::{Links, Neighbours, Relation, Side, Store};

/// Passes entities that have a target in the relation `R`. For a given target, see
/// [`Query::related_to`].
pub struct Related<R>(PhantomData<R>);

/// Passes entities that have no target in the relation `R`, such as the roots of a hierarchy.
pub struct Unrelated<R>(PhantomData<R>);

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// Keeps only the entities that are linked to `target` by `R`. They come in query order.
    ///
    /// A loop then takes time in proportion to the target's sources, not to the query's entities.
    #[inline]
    pub fn related_to<R: Relation>(
        self,
        target: impl Into<Entity>,
    ) -> Query<'w, Q, (F, Related<R>)> {
        let mut query = self.filter::<Related<R>>();
        let (_, (_, related)) = &mut query.cursor;
        related.target = Some(target.into());
        query
    }
}

/// Whether `entity` is linked to `target`, or to anything if that is `None`.
#[inline(always)]
pub(super) fn is_linked<R: Relation>(
    links: &Links,
    entity: Entity,
    target: Option<Entity>,
) -> bool {
    match target {
        None => links.is_end(entity, Side::Source),
        Some(target) if R::RULES.exclusive => links.only_target(entity) == Some(target),
        Some(target) => links.find(entity, target).is_some(),
    }
}

/// The entities that are linked to `target`, unless there are more than `limit`.
pub(super) fn few_sources(
    stores: &Realms<Store>,
    target: Entity,
    limit: usize,
) -> Option<Vec<Entity>> {
    let sources = Neighbours::sources(stores, target, true);
    (sources.len() <= limit).then(|| sources.collect())
}

debug_by_name! {
    [R] Related<R>;
    [R] Unrelated<R>;
}
