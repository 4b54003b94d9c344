//! The parameters that lend a resource, and tell whether it has changed.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Context;
use crate::base::memory::Tick;
use crate::storage::resource::ResourceTicks;

/// A system parameter that reads the resource `R`.
///
/// If the world has no `R`, the system fails without running. `Option<Res<R>>` runs it anyway.
pub struct Res<'w, R> {
    pub(super) value: &'w R,
    pub(super) ticks: ResourceTicks,
    pub(super) asker: Asker<'w>,
}

/// As [`Res`], and also writes. The resource counts as changed once this is dereferenced mutably.
pub struct ResMut<'w, R> {
    pub(super) value: &'w mut R,
    pub(super) ticks: &'w mut ResourceTicks,
    pub(super) now: Tick,
    pub(super) asker: Asker<'w>,
}

/// A system that may ask whether a resource has changed.
///
/// When a system last ran is part of the state only from its first question on, so that the many
/// which never ask cost nothing. In that first run it must therefore find everything new.
#[derive(Clone, Copy)]
pub(super) struct Asker<'w> {
    since: Tick,
    asks: &'w AtomicBool,
}

impl<'w> Asker<'w> {
    #[inline(always)]
    pub(super) fn of(context: Context<'w>) -> Self {
        Self {
            since: if context.has_asked { context.since } else { Tick::START },
            asks: context.asks,
        }
    }

    #[inline]
    fn is_new(self, tick: Tick) -> bool {
        self.asks.store(true, Relaxed);
        tick > self.since
    }
}

macro_rules! shared_methods {
    ($($param:ident),*) => {$(
        impl<R> $param<'_, R> {
            /// Whether the resource was inserted or written since the system last ran, apart from its
            /// own writes in that run. It is true in the first run in which the system asks this or
            /// [`is_added`](Self::is_added) of any resource, and always in an observer.
            #[inline]
            pub fn is_changed(&self) -> bool {
                self.asker.is_new(self.ticks.changed)
            }

            /// As [`is_changed`](Self::is_changed), for an insert into a world that had no `R`.
            #[inline]
            pub fn is_added(&self) -> bool {
                self.asker.is_new(self.ticks.added)
            }
        }

        impl<R> Deref for $param<'_, R> {
            type Target = R;

            #[inline(always)]
            fn deref(&self) -> &R {
                self.value
            }
        }

        impl<R: fmt::Debug> fmt::Debug for $param<'_, R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                R::fmt(self, f)
            }
        }
    )*};
}

shared_methods!(Res, ResMut);

impl<'w, R> Res<'w, R> {
    /// The plain reference, for as long as the system runs.
    #[inline(always)]
    pub fn into_inner(self) -> &'w R {
        self.value
    }
}

impl<'w, R> ResMut<'w, R> {
    /// The plain reference, for as long as the system runs. The resource counts as changed.
    #[inline(always)]
    pub fn into_inner(self) -> &'w mut R {
        self.ticks.changed = self.now;
        self.value
    }

    /// Writes `value` only if it differs from the current one, and says whether it did.
    #[inline]
    pub fn set_if_different(&mut self, value: R) -> bool
    where
        R: PartialEq,
    {
        let differs = **self != value;
        if differs {
            **self = value;
        }
        differs
    }
}

impl<R> DerefMut for ResMut<'_, R> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut R {
        self.ticks.changed = self.now;
        self.value
    }
}
