//! Change detection: the filters that read row ticks, and the term that sets them sparingly.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::memory::Tick;
use crate::storage::component::{Component, Layout, TicksOf};

/// Passes entities that gained the `tracked` component `T`: in a system, since it last ran;
/// elsewhere, after [`Query::since`](super::Query::since).
///
/// Code that is generic over `T` states `where Added<T>: Filter`.
pub struct Added<T>(PhantomData<T>);

/// As [`Added`], and also passes entities whose `T` was overwritten or borrowed mutably.
pub struct Changed<T>(PhantomData<T>);

/// A term like `&mut T` that marks a row as [`Changed`] only when it is written through.
pub struct Mut<'w, T: Component, V = <<T as Component>::Layout as Layout<T>>::Mut<'w>> {
    value: V,
    /// Where a write is recorded, or `None` if `T` is not tracked.
    ticks: Option<TickSlots<'w>>,
    component: PhantomData<&'w mut T>,
}

/// Where a write to one row is recorded.
pub(super) struct TickSlots<'w> {
    pub(super) changed: &'w mut Tick,
    /// The highest ticks of the row's chunk and group.
    pub(super) highest: [&'w AtomicU64; 2],
    pub(super) added: &'w Tick,
    pub(super) now: Tick,
    pub(super) since: Tick,
}

impl<'w, T: Component, V: DerefMut<Target = T>> Mut<'w, T, V> {
    #[inline(always)]
    pub(super) fn new(value: V, ticks: Option<TickSlots<'w>>) -> Self {
        Self { value, ticks, component: PhantomData }
    }

    /// The same borrow through a plain reference, whatever the storage kind.
    #[inline(always)]
    pub(super) fn lend(this: &mut Self) -> Mut<'_, T, &mut T> {
        let ticks = this.ticks.as_mut().map(|ticks| TickSlots { changed: ticks.changed, ..*ticks });
        Mut::new(&mut this.value, ticks)
    }

    /// Whether [`Changed<T>`] would pass the row. After a write through this borrow, it does.
    #[inline]
    pub fn is_changed(&self) -> bool
    where
        T::Tracking: TicksOf<T>,
    {
        self.ticks.as_ref().is_some_and(|ticks| *ticks.changed > ticks.since)
    }

    /// Whether [`Added<T>`] would pass the row.
    #[inline]
    pub fn is_added(&self) -> bool
    where
        T::Tracking: TicksOf<T>,
    {
        self.ticks.as_ref().is_some_and(|ticks| *ticks.added > ticks.since)
    }

    /// Writes `value` only if it differs from the current one, and says whether it did.
    #[inline]
    pub fn set_if_different(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        let differs = **self != value;
        if differs {
            **self = value;
        }
        differs
    }
}

impl<T: Component, V: DerefMut<Target = T>> Deref for Mut<'_, T, V> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Component, V: DerefMut<Target = T>> DerefMut for Mut<'_, T, V> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        if let Some(ticks) = &mut self.ticks {
            *ticks.changed = ticks.now;
            ticks.highest.iter().for_each(|highest| highest.store(ticks.now.0, Relaxed));
        }
        &mut self.value
    }
}

impl<T: Component + fmt::Debug, V: DerefMut<Target = T>> fmt::Debug for Mut<'_, T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

/// What `for_each_chunk` would yield for a [`Mut`]. Use `&mut T` or `for_each` instead.
#[derive(Debug)]
pub enum MutHasNoSlices {}

debug_by_name! {
    [T] Added<T>;
    [T] Changed<T>;
}
