//! The guards through which `soa` components are read and written one at a time.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use super::Split;

/// The value of an `soa` component, gathered from its columns.
#[derive(Clone, Copy)]
pub struct SoaRef<'w, T> {
    value: T,
    borrow: PhantomData<&'w T>,
}

impl<T> SoaRef<'_, T> {
    #[inline(always)]
    pub(crate) fn new(value: T) -> Self {
        Self { value, borrow: PhantomData }
    }
}

/// The value of an `soa` component, written back to its columns when the guard is dropped.
///
/// Leaking the guard loses the write.
pub struct SoaMut<'w, T: Split> {
    value: ManuallyDrop<T>,
    lanes: T::Pointers,
    row: usize,
    borrow: PhantomData<&'w mut T>,
}

// SAFETY: the guard stands for a `&mut T`.
unsafe impl<T: Split + Send> Send for SoaMut<'_, T> {}
// SAFETY: as above, and a shared guard lends only `&T`.
unsafe impl<T: Split + Sync> Sync for SoaMut<'_, T> {}

impl<T: Split> SoaMut<'_, T> {
    /// # Safety
    /// `lanes` are those of a column of `T`, whose `row` is the caller's alone while the guard lives.
    #[inline(always)]
    pub(crate) unsafe fn new(lanes: T::Pointers, row: usize) -> Self {
        // SAFETY: the caller's promise.
        let value = ManuallyDrop::new(unsafe { T::gather(lanes.as_ref(), row) });
        Self { value, lanes, row, borrow: PhantomData }
    }
}

impl<T: Split> Drop for SoaMut<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the row is still borrowed, and the value is not used again.
        unsafe { ManuallyDrop::take(&mut self.value).scatter(self.lanes.as_ref(), self.row) }
    }
}

impl<T: Split> DerefMut for SoaMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

macro_rules! act_as_reference {
    ($($guard:ident),*) => {$(
        impl<T: Split> Deref for $guard<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                &self.value
            }
        }

        impl<T: Split + fmt::Debug> fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                T::fmt(self, f)
            }
        }
    )*};
}

act_as_reference!(SoaRef, SoaMut);
