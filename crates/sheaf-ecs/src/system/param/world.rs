//! The parameters that borrow from the world: queries, resources, commands and all of it.

use std::any::TypeId;
use std::fmt;
use std::ops::{Deref, DerefMut};

use super::{Context, Local, Setup, SystemParam};
use crate::base::error::Result;
use crate::base::memory::Now;
use crate::query::{Filter, Query, Scope, Term};
use crate::storage::MatchingTables;
use crate::storage::resource::{Resource, resource_name};
use crate::system::access::{Access, Target};
use crate::world::World;
use crate::world::staging::Commands;

/// A system parameter that reads the resource `R`.
///
/// If the world has no `R`, the system fails without running. `Option<Res<R>>` runs it anyway.
pub struct Res<'w, R>(&'w R);

/// As [`Res`], and also writes.
pub struct ResMut<'w, R>(&'w mut R);

// SAFETY: the shape lists every column that the query touches.
unsafe impl<Q: Term, F: Filter> SystemParam for Query<'_, Q, F> {
    type Item<'w> = Query<'w, Q, F>;
    type State = MatchingTables;

    fn declare(access: &mut Access) {
        access.query(Self::SHAPE);
    }

    fn prepare(setup: &mut Setup) -> MatchingTables {
        // `filter` can add `Changed` for any tracked component that the query uses.
        let looks = &mut setup.world.systems.memory_mut(setup.record).looks_for_changes;
        Self::SHAPE.each_access(&mut |component, _| *looks |= component.tracked);
        MatchingTables::default()
    }

    #[inline(always)]
    unsafe fn fetch<'w>(
        matches: &'w mut MatchingTables,
        context: Context<'w>,
    ) -> Result<Self::Item<'w>> {
        let Context { since, now, .. } = context;
        // SAFETY: declaring checked the shape for aliasing, and the rest is the caller's promise.
        unsafe {
            let storage = &context.world().storage;
            // An index may have ended the stamp period since the batch began.
            let now = Now { stamp: storage.clock.stamp(), ..now };
            let tables = Some(matches.update(storage, Self::test));
            Ok(Query::new(Scope { storage, tables, since, now, shared: true }))
        }
    }
}

// SAFETY: it reads the resource that it declares.
unsafe impl<R: Resource> SystemParam for Res<'_, R> {
    type Item<'w> = Res<'w, R>;
    type State = ();

    fn declare(access: &mut Access) {
        access.read(Target::Resource(TypeId::of::<R>(), resource_name::<R>()));
    }

    fn prepare(_: &mut Setup) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<Res<'w, R>> {
        // SAFETY: nobody writes `R` meanwhile.
        unsafe { context.world() }.resources.get().map(Res)
    }
}

// SAFETY: it writes the resource that it declares.
unsafe impl<R: Resource> SystemParam for ResMut<'_, R> {
    type Item<'w> = ResMut<'w, R>;
    type State = ();

    fn declare(access: &mut Access) {
        access.write(Target::Resource(TypeId::of::<R>(), resource_name::<R>()));
    }

    fn prepare(_: &mut Setup) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<ResMut<'w, R>> {
        // SAFETY: nobody else touches `R` meanwhile.
        unsafe {
            let world = context.world();
            world.resources.get_unchecked_mut(world.storage.clock.stamp()).map(ResMut)
        }
    }
}

// SAFETY: it declares the queue, which has one holder at a time.
unsafe impl SystemParam for Commands<'_> {
    type Item<'w> = Commands<'w>;
    type State = ();

    fn declare(access: &mut Access) {
        access.write(Target::Commands);
    }

    fn prepare(_: &mut Setup) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<Commands<'w>> {
        // SAFETY: nobody else holds the queue meanwhile.
        Ok(unsafe { context.world().commands_unchecked() })
    }
}

#[diagnostic::do_not_recommend]
// SAFETY: it declares that it reads everything.
unsafe impl SystemParam for &World {
    type Item<'w> = &'w World;
    type State = ();

    fn declare(access: &mut Access) {
        access.read(Target::World);
    }

    fn prepare(_: &mut Setup) {}

    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<&'w World> {
        // SAFETY: nobody writes anything meanwhile.
        Ok(unsafe { context.world() })
    }
}

#[diagnostic::do_not_recommend]
// SAFETY: it declares that it writes everything.
unsafe impl SystemParam for &mut World {
    type Item<'w> = &'w mut World;
    type State = ();

    fn declare(access: &mut Access) {
        access.write(Target::World);
    }

    fn prepare(_: &mut Setup) {}

    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<&'w mut World> {
        // SAFETY: the system runs alone, with its memory moved out of the world.
        Ok(unsafe { &mut *context.world })
    }
}

macro_rules! act_as_reference {
    ($($param:ident $($mutable:ident)?),*) => {$(
        impl<'w, T> $param<'w, T> {
            /// The plain reference, for as long as the system runs.
            #[inline(always)]
            pub fn into_inner(self) -> &'w $($mutable)? T {
                self.0
            }
        }

        impl<T> Deref for $param<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }

        $(impl<T> DerefMut for $param<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &$mutable T {
                self.0
            }
        })?

        impl<T: fmt::Debug> fmt::Debug for $param<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                T::fmt(self, f)
            }
        }
    )*};
}

act_as_reference!(Res, ResMut mut, Local mut);
