//! Splitting a struct into lanes: one array for each leaf field.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::any::TypeId;

use super::sealed::Sealed;

/// One separately stored part of a value.
#[derive(Clone, Copy, Debug)]
pub struct LaneLayout {
    /// Where the part lies in the whole value.
    pub(crate) offset: usize,
    pub(crate) layout: Layout,
    /// `None` for a run-time component.
    pub(crate) type_id: Option<TypeId>,
}

/// A struct that is stored as one column per field when it is, or is inside, an `soa` component.
///
/// `#[component(soa)]` implements this. [`#[derive(Split)]`](macro@crate::Split) does so for a
/// struct that is only a field of components; a field of any other type is stored whole.
///
/// # Safety
/// Use the derive. The type is `Copy`; its lanes are its fields' lanes in order, `Pointers` has one
/// entry for each, and any valid parts at their offsets in zeroed memory make a valid value.
pub unsafe trait Split: Sized + 'static {
    /// `[*mut u8; LANES]`.
    #[doc(hidden)]
    type Pointers: Copy + AsRef<[*mut u8]> + AsMut<[*mut u8]> + 'static;
    /// A struct with a slice for each field.
    #[doc(hidden)]
    type Slices<'a, B: Borrow>;
    #[doc(hidden)]
    const LANES: usize;
    #[doc(hidden)]
    const NULL: Self::Pointers;
    #[doc(hidden)]
    fn each_lane(offset: usize, visit: &mut impl FnMut(LaneLayout));
    #[doc(hidden)]
    unsafe fn gather(lanes: &[*mut u8], row: usize) -> Self;
    #[doc(hidden)]
    unsafe fn scatter(self, lanes: &[*mut u8], row: usize);
    #[doc(hidden)]
    unsafe fn slices<'a, B: Borrow>(
        lanes: &[*mut u8],
        row: usize,
        len: usize,
    ) -> Self::Slices<'a, B>;
}

/// `Copy`, with an error worded for `soa`.
#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be split into a column per field, because it is not `Copy`",
    note = "derive `Clone` and `Copy` for it, or leave out `soa` to store it whole"
)]
pub trait Splittable<T> {}

#[diagnostic::do_not_recommend]
impl<T: Copy> Splittable<T> for T {}

/// Fails to compile unless `T` is `Copy`.
pub const fn assert_splittable<T: Splittable<T>>() {}

/// Chooses between shared and exclusive slices.
pub trait Borrow: Sealed + 'static {
    /// `&[T]` or `&mut [T]`.
    type Slice<'a, T: 'static>;
    /// Whether the slices are exclusive.
    const WRITES: bool;
    /// # Safety
    /// As for `slice::from_raw_parts`, or its `_mut` form.
    unsafe fn slice<'a, T>(start: *mut T, len: usize) -> Self::Slice<'a, T>;
}

/// Borrows as `&[T]`.
#[derive(Debug)]
pub struct Shared;
/// Borrows as `&mut [T]`.
#[derive(Debug)]
pub struct Exclusive;

impl Sealed for Shared {}
impl Sealed for Exclusive {}

impl Borrow for Shared {
    type Slice<'a, T: 'static> = &'a [T];
    const WRITES: bool = false;

    #[inline(always)]
    unsafe fn slice<'a, T: 'static>(start: *mut T, len: usize) -> &'a [T] {
        // SAFETY: `start` has `len` values, which nothing writes during `'a`.
        unsafe { std::slice::from_raw_parts(start, len) }
    }
}

impl Borrow for Exclusive {
    type Slice<'a, T: 'static> = &'a mut [T];
    const WRITES: bool = true;

    #[inline(always)]
    unsafe fn slice<'a, T: 'static>(start: *mut T, len: usize) -> &'a mut [T] {
        // SAFETY: `start` has `len` values, which nothing else touches during `'a`.
        unsafe { std::slice::from_raw_parts_mut(start, len) }
    }
}

/// Stores a field split further (`true`) or whole (`false`).
#[derive(Debug)]
pub struct Pick<const SPLITS: bool>;

/// How one field of type `T` is stored. The items mean what those of [`Split`] do.
///
/// For every unsafe method, `lanes` starts with this field's lanes, and the caller may access the
/// rows in the way that it asks to.
///
/// # Safety
/// Only Sheaf implements this. Every item agrees with `each_lane`.
#[allow(missing_docs, clippy::missing_safety_doc)]
pub unsafe trait Field<T> {
    type Slices<'a, B: Borrow>;
    const LANES: usize;
    fn each_lane(offset: usize, visit: &mut impl FnMut(LaneLayout));
    unsafe fn gather(lanes: &[*mut u8], row: usize) -> T;
    unsafe fn scatter(value: T, lanes: &[*mut u8], row: usize);
    unsafe fn slices<'a, B: Borrow>(
        lanes: &[*mut u8],
        row: usize,
        len: usize,
    ) -> Self::Slices<'a, B>;
}

// SAFETY: every item uses the one lane, of whole values.
unsafe impl<T: 'static> Field<T> for Pick<false> {
    type Slices<'a, B: Borrow> = B::Slice<'a, T>;
    const LANES: usize = 1;

    #[inline(always)]
    fn each_lane(offset: usize, visit: &mut impl FnMut(LaneLayout)) {
        visit(LaneLayout {
            offset,
            layout: Layout::new::<T>(),
            type_id: const { Some(TypeId::of::<T>()) },
        });
    }

    #[inline(always)]
    unsafe fn gather(lanes: &[*mut u8], row: usize) -> T {
        // SAFETY: the first lane is an array of `T` in which the caller may read `row`.
        unsafe { lanes[0].cast::<T>().add(row).read() }
    }

    #[inline(always)]
    unsafe fn scatter(value: T, lanes: &[*mut u8], row: usize) {
        // SAFETY: the first lane is an array of `T` in which the caller may write `row`.
        unsafe { lanes[0].cast::<T>().add(row).write(value) }
    }

    #[inline(always)]
    unsafe fn slices<'a, B: Borrow>(lanes: &[*mut u8], row: usize, len: usize) -> B::Slice<'a, T> {
        // SAFETY: the first lane is an array of `T` in which the caller may borrow these rows.
        unsafe { B::slice(lanes[0].cast::<T>().add(row), len) }
    }
}

// SAFETY: every item is that of `Split`.
unsafe impl<T: Split> Field<T> for Pick<true> {
    type Slices<'a, B: Borrow> = T::Slices<'a, B>;
    const LANES: usize = T::LANES;

    #[inline(always)]
    fn each_lane(offset: usize, visit: &mut impl FnMut(LaneLayout)) {
        T::each_lane(offset, visit);
    }

    #[inline(always)]
    unsafe fn gather(lanes: &[*mut u8], row: usize) -> T {
        // SAFETY: `lanes` starts with those of `T`, in which no other access to the rows clashes.
        unsafe { T::gather(lanes, row) }
    }

    #[inline(always)]
    unsafe fn scatter(value: T, lanes: &[*mut u8], row: usize) {
        // SAFETY: `lanes` starts with those of `T`, in which no other access to the rows clashes.
        unsafe { value.scatter(lanes, row) }
    }

    #[inline(always)]
    unsafe fn slices<'a, B: Borrow>(lanes: &[*mut u8], row: usize, len: usize) -> T::Slices<'a, B> {
        // SAFETY: `lanes` starts with those of `T`, in which no other access to the rows clashes.
        unsafe { T::slices(lanes, row, len) }
    }
}
