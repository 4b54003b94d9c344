//! Observers that take system parameters.

mod causes;

use std::any::type_name;

pub use causes::{
    Cause, On, OnAdd, OnEnter, OnExit, OnRelate, OnRemove, OnReplace, OnSet, OnUnrelate,
};

use super::SystemParam;
use super::callable::system_name;
use super::param::ObserverParams;
use crate::base::error::{AnyError, Result};
use crate::world::World;
use crate::world::observer::{Bubble, Notice, ObserverId};

/// A function or closure that [`World::observe`] takes. `M` is its signature, which is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an observer",
    note = "an observer first takes a cause, such as `On<E>` or `OnAdd<C>`, and then system parameters",
    note = "it returns nothing, a `Bubble`, or a `Result` of either"
)]
pub trait ObserverSystem<M>: Send + 'static {
    #[doc(hidden)]
    type Cause: Cause;
    #[doc(hidden)]
    type Params: SystemParam + 'static;

    #[doc(hidden)]
    fn react(
        &mut self,
        notice: Notice<'_>,
        params: <Self::Params as SystemParam>::Item<'_>,
    ) -> Result<Bubble, AnyError>;
}

/// What an observer with parameters may return: nothing, a [`Bubble`], or a `Result` of either.
pub trait Reaction {
    #[doc(hidden)]
    fn into_result(self) -> Result<Bubble, AnyError>;
}

impl Reaction for () {
    fn into_result(self) -> Result<Bubble, AnyError> {
        Ok(Bubble::Continue)
    }
}

impl Reaction for Bubble {
    fn into_result(self) -> Result<Bubble, AnyError> {
        Ok(self)
    }
}

impl<T: Into<Bubble>, E: Into<AnyError>> Reaction for Result<T, E> {
    fn into_result(self) -> Result<Bubble, AnyError> {
        self.map(Into::into).map_err(Into::into)
    }
}

macro_rules! observer_system {
    ($($P:ident $n:tt),*) => {
        #[diagnostic::do_not_recommend]
        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl<F, O, First, $($P),*> ObserverSystem<fn(First, $($P),*) -> O> for F
        where
            F: FnMut(First, $($P),*) -> O + Send + 'static,
            F: for<'a, 'w> FnMut(First::Item<'a>, $($P::Item<'w>),*) -> O,
            O: Reaction,
            First: Cause,
            $($P: SystemParam + 'static,)*
        {
            type Cause = First;
            type Params = ($($P,)*);

            #[inline]
            fn react(
                &mut self,
                notice: Notice<'_>,
                ($($P,)*): <Self::Params as SystemParam>::Item<'_>,
            ) -> Result<Bubble, AnyError> {
                // The compiler cannot choose between the two bounds of `F` in a direct call.
                fn call<O, First, $($P),*>(
                    observer: &mut impl FnMut(First, $($P),*) -> O,
                    cause: First,
                    $($P: $P),*
                ) -> O {
                    observer(cause, $($P),*)
                }
                call::<O, First::Item<'_>, $($P::Item<'_>),*>(self, First::of(notice), $($P),*).into_result()
            }
        }
    };
}

for_tuples!(observer_system);

impl World {
    /// Adds an observer that takes system parameters. Its first parameter says when it runs, in the
    /// same order as any other observer of that kind.
    ///
    /// It can write components and resources in place. An error that it returns, or a parameter that
    /// is missing, fails the barrier or the commit that is under way, or else the next barrier.
    ///
    /// Fails if the parameters conflict, or if one would have to remember something between calls.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # #[derive(Component)] struct Hull(u32);
    /// struct Damage(u32);
    ///
    /// let mut world = World::new();
    /// world.observe(|damage: On<Damage>, mut hulls: Query<&mut Hull>| {
    ///     hulls.get_mut(damage.entity).map(|hull| hull.0 -= damage.0)
    /// })?;
    /// let ship = world.spawn(Hull(10));
    /// world.trigger(ship, Damage(3));
    /// assert_eq!(world.get::<Hull>(ship)?.0, 7);
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn observe<O: ObserverSystem<M>, M>(&mut self, mut observer: O) -> Result<ObserverId> {
        let mut params = ObserverParams::<O::Params>::new(system_name(type_name::<O>()))?;
        let subject = O::Cause::subject(self);
        Ok(self.add_writing::<O>(
            subject,
            params.access.written_types(),
            Box::new(move |notice, world, presenter| {
                let outcome =
                    params.lend(world, presenter, |params| observer.react(notice, params));
                outcome.unwrap_or_else(|error| {
                    world.fail_observer(error);
                    Bubble::Continue
                })
            }),
        ))
    }
}
