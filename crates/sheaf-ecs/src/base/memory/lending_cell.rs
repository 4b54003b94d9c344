//! A value that can be lent mutably through a shared reference to its owner.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;

/// Whoever lends the value with [`lend`](Self::lend) answers for keeping readers away, so reading
/// is safe.
#[derive(Default)]
pub(crate) struct LendingCell<T>(UnsafeCell<T>);

// SAFETY: shared threads only read the value, or take turns to borrow it mutably through `lend`.
unsafe impl<T: Send + Sync> Sync for LendingCell<T> {}

impl<T> LendingCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> &T {
        // SAFETY: a mutable loan rules out any call of this method while it lasts.
        unsafe { &*self.0.get() }
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    /// # Safety
    /// No other reference to the value exists or is made while the result lives.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    pub(crate) unsafe fn lend(&self) -> &mut T {
        // SAFETY: the result is the only reference to the value.
        unsafe { &mut *self.0.get() }
    }
}
