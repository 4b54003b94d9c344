//! A boxed slice that raw pointers may point into for as long as it lives.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// Unlike a `Box`, it does not claim to be the only way to its items when it is moved or borrowed.
pub(crate) struct Anchored<T>(NonNull<[T]>);

impl<T> Anchored<T> {
    /// Stays valid, between borrows of the items, until this is dropped.
    #[inline(always)]
    pub(crate) fn start(&self) -> *const T {
        self.0.as_ptr().cast()
    }
}

impl<T> FromIterator<T> for Anchored<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(NonNull::from(Box::leak(items.into_iter().collect::<Box<[T]>>())))
    }
}

impl<T> Deref for Anchored<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: it owns the items.
        unsafe { self.0.as_ref() }
    }
}

impl<T> DerefMut for Anchored<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: it owns the items, and is borrowed mutably.
        unsafe { self.0.as_mut() }
    }
}

impl<T> Drop for Anchored<T> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a leaked box, and is not used again.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
