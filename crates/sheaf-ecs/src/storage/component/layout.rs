//! The three storage kinds as types: how each turns lane pointers into references.

use std::ops::{Deref, DerefMut};

use super::{Borrow, Field, LaneLayout, Pick, SoaMut, SoaRef, Split, StorageKind};

/// How values of `C` lie in their lanes.
///
/// For every unsafe method, `lanes` are those of a column of `C`, and the caller may access the
/// rows in the way, and for the lifetime, that it asks to. `read` and `write` move without dropping.
///
/// # Safety
/// Only Sheaf implements this. Every item agrees with `each_lane`, and a type whose `KIND` is `Soa`
/// is `Copy`; any other has one lane, of whole values.
#[allow(missing_docs, clippy::missing_safety_doc)]
pub unsafe trait Layout<C: 'static>: 'static {
    type Pointers: Copy + AsRef<[*mut u8]> + AsMut<[*mut u8]> + 'static;
    type Ref<'w>: Deref<Target = C>;
    type Mut<'w>: DerefMut<Target = C>;
    type Slices<'w, B: Borrow>;
    const KIND: StorageKind;
    const LANES: usize;
    const NULL: Self::Pointers;

    fn each_lane(visit: &mut impl FnMut(LaneLayout));
    unsafe fn read(lanes: Self::Pointers, row: usize) -> C;
    unsafe fn write(lanes: Self::Pointers, row: usize, value: C);
    unsafe fn get<'w>(lanes: Self::Pointers, row: usize) -> Self::Ref<'w>;
    unsafe fn get_mut<'w>(lanes: Self::Pointers, row: usize) -> Self::Mut<'w>;
    unsafe fn slices<'w, B: Borrow>(
        lanes: Self::Pointers,
        row: usize,
        len: usize,
    ) -> Self::Slices<'w, B>;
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
            // SAFETY: the caller may move this row's value out.
            unsafe { lanes[0].cast::<C>().add(row).read() }
        }

        #[inline(always)]
        unsafe fn write(lanes: Self::Pointers, row: usize, value: C) {
            // SAFETY: the caller may write this row.
            unsafe { lanes[0].cast::<C>().add(row).write(value) }
        }

        #[inline(always)]
        unsafe fn get<'w>(lanes: Self::Pointers, row: usize) -> &'w C {
            // SAFETY: the caller may read this row for `'w`.
            unsafe { &*lanes[0].cast::<C>().add(row) }
        }

        #[inline(always)]
        unsafe fn get_mut<'w>(lanes: Self::Pointers, row: usize) -> &'w mut C {
            // SAFETY: this row is the caller's alone for `'w`.
            unsafe { &mut *lanes[0].cast::<C>().add(row) }
        }
    };
}

// SAFETY: every item uses the one lane, of whole values.
unsafe impl<C: 'static> Layout<C> for Dense {
    type Slices<'w, B: Borrow> = B::Slice<'w, C>;
    const KIND: StorageKind = StorageKind::Table;
    whole_values!();

    #[inline(always)]
    unsafe fn slices<'w, B: Borrow>(
        lanes: Self::Pointers,
        row: usize,
        len: usize,
    ) -> B::Slice<'w, C> {
        // SAFETY: the caller may borrow these rows for `'w`.
        unsafe { B::slice(lanes[0].cast::<C>().add(row), len) }
    }
}

// SAFETY: as for `Dense`.
unsafe impl<C: 'static> Layout<C> for Sparse {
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
        // SAFETY: the caller may read this row.
        unsafe { C::gather(lanes.as_ref(), row) }
    }

    #[inline(always)]
    unsafe fn write(lanes: Self::Pointers, row: usize, value: C) {
        // SAFETY: the caller may write this row.
        unsafe { value.scatter(lanes.as_ref(), row) }
    }

    #[inline(always)]
    unsafe fn get<'w>(lanes: Self::Pointers, row: usize) -> SoaRef<'w, C> {
        // SAFETY: the caller may read this row, and a `Split` type is `Copy`.
        SoaRef::new(unsafe { C::gather(lanes.as_ref(), row) })
    }

    #[inline(always)]
    unsafe fn get_mut<'w>(lanes: Self::Pointers, row: usize) -> SoaMut<'w, C> {
        // SAFETY: this row is the caller's alone for `'w`.
        unsafe { SoaMut::new(lanes, row) }
    }

    #[inline(always)]
    unsafe fn slices<'w, B: Borrow>(
        lanes: Self::Pointers,
        row: usize,
        len: usize,
    ) -> C::Slices<'w, B> {
        // SAFETY: the caller may borrow these rows for `'w`.
        unsafe { C::slices(lanes.as_ref(), row, len) }
    }
}
