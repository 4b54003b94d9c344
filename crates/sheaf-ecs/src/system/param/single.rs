//! The parameter for the only entity that matches a query.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::base::error::Result;
use crate::query::{Filter, Query, Term};

/// A system parameter that dereferences to the terms of the only entity that matches.
///
/// | Matches | In a schedule | `Option<Single<..>>` |
/// |---|---|---|
/// | None | The system is skipped, and a run condition does not hold. | Is `None`. |
/// | Several | The system fails without running. | Fails too. |
///
/// [`World::run`](crate::World::run) fails in both cases.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// # #[derive(Component)] struct Speed(f32);
/// # #[derive(Component)] struct Player;
/// fn brake(mut speed: Single<&mut Speed, With<Player>>) {
///     speed.0 *= 0.5;
/// }
/// # let mut world = World::new();
/// # world.spawn((Speed(2.0), Player));
/// # world.run(brake).unwrap();
/// ```
pub struct Single<'w, Q: Term, F: Filter = ()> {
    item: Q::Item<'w>,
    filter: PhantomData<fn() -> F>,
}

impl<'w, Q: Term, F: Filter> Single<'w, Q, F> {
    #[inline]
    pub(super) fn of(query: Query<'w, Q, F>) -> Result<Self> {
        Ok(Self { item: query.into_only_item()?, filter: PhantomData })
    }

    /// The terms themselves, as when a tuple is to be taken apart.
    #[inline(always)]
    pub fn into_inner(self) -> Q::Item<'w> {
        self.item
    }
}

impl<'w, Q: Term, F: Filter> Deref for Single<'w, Q, F> {
    type Target = Q::Item<'w>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.item
    }
}

impl<Q: Term, F: Filter> DerefMut for Single<'_, Q, F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.item
    }
}

impl<'w, Q: Term<Item<'w>: fmt::Debug>, F: Filter> fmt::Debug for Single<'w, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.item.fmt(f)
    }
}
