//! Joining the results of a search with a query.

use crate::base::entity::Entity;
use crate::query::{Filter, Query, Term};

/// Combines any search with a query's terms and filters.
pub trait Matching: Iterator<Item: Copy + Into<Entity>> + Sized {
    /// Keeps the results that `query` matches, each with the terms that it reads. To write them,
    /// pass a result to [`Query::get_mut`].
    #[inline(always)]
    fn matching<'w, 'q, Q: Term, F: Filter>(
        self,
        query: &'q Query<'w, Q, F>,
    ) -> impl Iterator<Item = (Self::Item, Q::Shared<'w, 'q>)> {
        self.filter_map(
            #[inline(always)]
            move |found| Some((found, query.get_if_matching(found.into())?)),
        )
    }
}

impl<I: Iterator<Item: Copy + Into<Entity>>> Matching for I {}
