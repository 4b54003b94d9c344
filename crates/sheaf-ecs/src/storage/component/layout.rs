//! The three storage kinds as types: how each turns lane pointers into references or guards.

#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use super::{Borrow, Field, LaneLayout, Pick, Split, StorageKind};
use crate::base::memory::{item, item_mut};

/// How values of `C` lie in their lanes.
///
/// For every unsafe method, `lanes` are those of a column of `C`, and the caller may access the
/// rows in the way, and for the lifetime, that it asks to. `read` and `write` move without dropping.
///
/// # Safety
/// Only Sheaf implements this. Every item agrees with `each_lane`, and a type whose `KIND` is `Soa`
/// is `Copy`; any other has one lane, of whole values, and its `Pointers` are an array of one.
#[allow(missing_docs, clippy::missing_safety_doc)]
pub unsafe trait Layout<C: 'static>: 'static {
    type Pointers: Copy + AsRef<[*mut u8]> + AsMut<[*mut u8]> + 'static;
    type IfSparse<T: 'static>: OptionalPointer<T>;
    type Ref<'w>: Deref<Target = C>;
    type Mut<'w>: DerefMut<Target = C>;
    type Slices<'w, B: Borrow>;
    const KIND: StorageKind;
    const LANES: usize;
    const NULL: Self::Pointers;

    fn each_lane(visit: &mut impl FnMut(LaneLayout));
    unsafe fn read(lanes: Self::Pointers, row: usize) -> C;
    /// Stores the value at `value`, which the caller gives up.
    unsafe fn move_in(lanes: Self::Pointers, row: usize, value: *const C);
    #[inline(always)]
    unsafe fn write(lanes: Self::Pointers, row: usize, value: C) {
        let value = ManuallyDrop::new(value);
        // SAFETY: the lanes are those of `C`, nothing else touches `row`, and the value is given up.
        unsafe { Self::move_in(lanes, row, &raw const *value) }
    }
    unsafe fn get<'w>(lanes: &Self::Pointers, row: usize) -> Self::Ref<'w>;
    unsafe fn get_mut<'w>(lanes: &Self::Pointers, row: usize) -> Self::Mut<'w>;
    unsafe fn slices<'w, B: Borrow>(
        lanes: Self::Pointers,
        row: usize,
        len: usize,
    ) -> Self::Slices<'w, B>;

    // These two dereference. For plain references they spare an unoptimised build the call to `deref`.
    #[inline(always)]
    fn lend<'a>(view: &'a Self::Ref<'_>) -> &'a C {
        view
    }

    #[inline(always)]
    fn lend_mut<'a>(view: &'a mut Self::Mut<'_>) -> &'a mut C {
        view
    }
}

/// A pointer that only some kinds need. For the others it is `()`, which takes no room in a cursor and
/// reads as null.
#[allow(missing_docs, reason = "no part of the API")]
pub trait OptionalPointer<T>: Copy + 'static {
    const NULL: Self;
    fn new(pointer: *const T) -> Self;
    fn get(self) -> *const T;
}

impl<T: 'static> OptionalPointer<T> for *const T {
    const NULL: Self = std::ptr::null();

    #[inline(always)]
    fn new(pointer: Self) -> Self {
        pointer
    }

    #[inline(always)]
    fn get(self) -> Self {
        self
    }
}

impl<T> OptionalPointer<T> for () {
    const NULL: Self = ();

    #[inline(always)]
    fn new(_: *const T) {}

    #[inline(always)]
    fn get(self) -> *const T {
        std::ptr::null()
    }
}

/// The default storage kind.
#[derive(Debug)]
pub struct Dense;
/// The `soa` storage kind.
#[derive(Debug)]
pub struct Soa;
/// The `sparse` storage kind.
#[derive(Debug)]
pub struct Sparse;

/// What `for_each_chunk` would yield for a `sparse` component. Use `for_each` instead.
#[derive(Debug)]
pub enum SparseComponentsHaveNoSlices {}

/// The items of a layout that keeps whole values in one lane.
macro_rules! whole_values {
    () => {
        type Pointers = [*mut u8; 1];
        type Ref<'w> = &'w C;
        type Mut<'w> = &'w mut C;
        const LANES: usize = 1;
        const NULL: Self::Pointers = [std::ptr::null_mut()];

        #[inline(always)]
        fn each_lane(visit: &mut impl FnMut(LaneLayout)) {
            <Pick<false> as Field<C>>::each_lane(0, visit);
        }

        #[inline(always)]
        unsafe fn read(lanes: Self::Pointers, row: usize) -> C {
            // SAFETY: the lane is an array of `C`, whose `row` holds a value that may be moved out.
            unsafe { lanes[0].cast::<C>().add(row).read() }
        }

        #[inline(always)]
        unsafe fn move_in(lanes: Self::Pointers, row: usize, value: *const C) {
            // SAFETY: the lanes are those of `C`, and nothing else touches `row`.
            unsafe { lanes[0].cast::<C>().add(row).copy_from_nonoverlapping(value, 1) }
        }

        #[inline(always)]
        unsafe fn get<'w>(lanes: &Self::Pointers, row: usize) -> &'w C {
            // SAFETY: the lane is an array of `C`, whose `row` nothing writes during `'w`.
            unsafe { item(lanes[0] as *const C, row) }
        }

        #[inline(always)]
        fn lend<'a>(view: &'a &C) -> &'a C {
            view
        }

        #[inline(always)]
        fn lend_mut<'a>(view: &'a mut &mut C) -> &'a mut C {
            view
        }

        #[inline(always)]
        unsafe fn get_mut<'w>(lanes: &Self::Pointers, row: usize) -> &'w mut C {
            // SAFETY: the lane is an array of `C`, whose `row` nothing else touches during `'w`.
            unsafe { item_mut(lanes[0] as *mut C, row) }
        }
    };
}

// SAFETY: every item uses the one lane, of whole values.
unsafe impl<C: 'static> Layout<C> for Dense {
    type IfSparse<T: 'static> = ();
    type Slices<'w, B: Borrow> = B::Slice<'w, C>;
    const KIND: StorageKind = StorageKind::Table;
    whole_values!();

    #[inline(always)]
    unsafe fn slices<'w, B: Borrow>(
        lanes: Self::Pointers,
        row: usize,
        len: usize,
    ) -> B::Slice<'w, C> {
        // SAFETY: the lanes are those of `C`, and no other borrow of the rows clashes during `'w`.
        unsafe { B::slice(lanes[0].cast::<C>().add(row), len) }
    }
}

// SAFETY: every item uses the one lane, of whole values.
unsafe impl<C: 'static> Layout<C> for Sparse {
    type IfSparse<T: 'static> = *const T;
    type Slices<'w, B: Borrow> = SparseComponentsHaveNoSlices;
    const KIND: StorageKind = StorageKind::Sparse;
    whole_values!();

    unsafe fn slices<'w, B: Borrow>(_: Self::Pointers, _: usize, _: usize) -> Self::Slices<'w, B> {
        unreachable!("`for_each_chunk` refuses sparse terms when compiling")
    }
}

// SAFETY: every item is that of `Split`, whose types are `Copy`.
unsafe impl<C: Split> Layout<C> for Soa {
    type Pointers = C::Pointers;
    type IfSparse<T: 'static> = ();
    type Ref<'w> = SoaRef<'w, C>;
    type Mut<'w> = SoaMut<'w, C>;
    type Slices<'w, B: Borrow> = C::Slices<'w, B>;
    const KIND: StorageKind = StorageKind::Soa;
    const LANES: usize = C::LANES;
    const NULL: Self::Pointers = C::NULL;

    #[inline(always)]
    fn each_lane(visit: &mut impl FnMut(LaneLayout)) {
        C::each_lane(0, visit);
    }

    #[inline(always)]
    unsafe fn read(lanes: Self::Pointers, row: usize) -> C {
        // SAFETY: the lanes are those of `C`, and `row` holds a value that nothing writes.
        unsafe { C::gather(lanes.as_ref(), row) }
    }

    #[inline(always)]
    unsafe fn move_in(lanes: Self::Pointers, row: usize, value: *const C) {
        // SAFETY: the lanes are those of `C`, and nothing else touches `row`.
        unsafe { value.read().scatter(lanes.as_ref(), row) }
    }

    #[inline(always)]
    unsafe fn get<'w>(lanes: &Self::Pointers, row: usize) -> SoaRef<'w, C> {
        // SAFETY: the row holds a readable `C`, and a `Split` type is `Copy`.
        SoaRef { value: unsafe { C::gather(lanes.as_ref(), row) }, borrow: PhantomData }
    }

    #[inline(always)]
    unsafe fn get_mut<'w>(lanes: &Self::Pointers, row: usize) -> SoaMut<'w, C> {
        // SAFETY: the row holds a `C` that nothing else touches during `'w`.
        let value = ManuallyDrop::new(unsafe { C::gather(lanes.as_ref(), row) });
        SoaMut { value, lanes: *lanes, row, borrow: PhantomData }
    }

    #[inline(always)]
    unsafe fn slices<'w, B: Borrow>(
        lanes: Self::Pointers,
        row: usize,
        len: usize,
    ) -> C::Slices<'w, B> {
        // SAFETY: the lanes are those of `C`, and no other borrow of the rows clashes during `'w`.
        unsafe { C::slices(lanes.as_ref(), row, len) }
    }
}

/// The value of an `soa` component, gathered from its columns.
#[derive(Clone, Copy)]
pub struct SoaRef<'w, T> {
    value: T,
    borrow: PhantomData<&'w T>,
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
// SAFETY: a shared guard lends only `&T`.
unsafe impl<T: Split + Sync> Sync for SoaMut<'_, T> {}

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
