//! The filters that test an entity's links.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{Filter, Query, Term};
use crate::base::entity::Entity;
use crate::model::relation::{Links, Relation, Side};
use crate::storage::bundle::{Cursor, Shape, Window};
use crate::storage::{Storage, Table};

/// Passes entities that have a target in the relation `R`. For a given target, see
/// [`Query::related_to`].
pub struct Related<R>(PhantomData<R>);

/// Passes entities that have no target in the relation `R`, such as the roots of a hierarchy.
pub struct Unrelated<R>(PhantomData<R>);

// SAFETY: no column is touched, and the shape rules out no row that the cursor passes.
unsafe impl<R: Relation> Filter for Related<R> {
    const SHAPE: &'static Shape = Shape::EMPTY;
    type Cursor = Linked<R, true>;
}

// SAFETY: as above.
unsafe impl<R: Relation> Filter for Unrelated<R> {
    const SHAPE: &'static Shape = Shape::EMPTY;
    type Cursor = Linked<R, false>;
}

/// The cursor of [`Related`] if `WANTED`, and of [`Unrelated`] otherwise.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Linked<R, const WANTED: bool> {
    /// `None` if the world does not know `R`.
    links: Option<NonNull<Links>>,
    /// `None` stands for any target.
    target: Option<Entity>,
    relation: PhantomData<R>,
}

impl<R, const WANTED: bool> Clone for Linked<R, WANTED> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R, const WANTED: bool> Copy for Linked<R, WANTED> {}

// SAFETY: nothing is fetched through it, and an entity's sources are distinct.
unsafe impl<R: Relation, const WANTED: bool> Cursor for Linked<R, WANTED> {
    const SPARSE: bool = true;
    const LINKS: bool = true;

    #[inline(always)]
    fn resolve(storage: &Storage) -> Self {
        let links = storage.relations.get::<R>().map(|store| NonNull::from(&store.links));
        Self { links, target: None, relation: PhantomData }
    }

    #[inline(always)]
    fn bind(&mut self, _: &Table) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn select<const TICKS: bool>(&self, window: Window, candidates: u64) -> u64 {
        // SAFETY: links neither move nor change while the structure stays; the candidates are rows.
        let related = self.links.map_or(0, |links| unsafe {
            let links = links.as_ref();
            window.retain(candidates, |_, entity| match self.target {
                None => links.is_end(entity, Side::Source),
                Some(target) if R::RULES.exclusive => links.only_target(entity) == Some(target),
                Some(target) => links.find(entity, target).is_some(),
            })
        });
        if WANTED { related } else { candidates & !related }
    }

    unsafe fn shortlist(&self, limit: usize) -> Option<Vec<Entity>> {
        let target = self.target?;
        let Some(links) = self.links else { return Some(Vec::new()) };
        // SAFETY: as in `select`.
        let sources = unsafe { links.as_ref() }.neighbours(target, Side::Target);
        (sources.len() <= limit).then(|| sources.collect())
    }
}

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

debug_by_name! {
    [R] Related<R>;
    [R] Unrelated<R>;
}
