//! The smallest steps of hot loops over raw memory: borrowing, prefetching and copying an item.

#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use std::mem::MaybeUninit;
use std::ptr;

macro_rules! item {
    ($name:ident, $pointer:ty, $reference:ty) => {
        /// Borrows a row of a lane, as quickly as each build profile allows.
        ///
        /// # Safety
        /// The row is within the lane, holds a value, and may be borrowed so during `'a`.
        #[inline(always)]
        #[allow(
            clippy::transmute_ptr_to_ref,
            reason = "a debug build checks each `&*`, in every row"
        )]
        pub(crate) unsafe fn $name<'a, T>(lane: $pointer, row: usize) -> $reference {
            // SAFETY: the lane is an allocation or dangles, so it is aligned and not null.
            unsafe {
                // This spares a `for` loop the test of each item for `None`. Unoptimised, it is a call.
                if cfg!(not(debug_assertions)) {
                    std::hint::assert_unchecked(!lane.is_null());
                }
                precondition!(!lane.is_null() && lane.is_aligned(), "the lane is bound");
                std::mem::transmute::<$pointer, $reference>(lane.add(row))
            }
        }
    };
}

item!(item, *const T, &'a T);
item!(item_mut, *mut T, &'a mut T);

/// Hints that the cache line at `address`, which may be any, will be read soon.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch accesses no memory that the program can observe, and never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Appends `size` bytes for each value, which `fill` gets zeroed.
///
/// They are zeroed value by value, so that the compiler drops the zeros that `fill` overwrites.
#[inline(always)]
pub(crate) fn append_each<T>(
    bytes: &mut Vec<u8>,
    values: &[T],
    size: usize,
    fill: impl Fn(&T, &mut [u8]),
) {
    let added = values.len().checked_mul(size).expect("capacity overflow");
    bytes.reserve(added);
    for (value, spare) in values.iter().zip(bytes.spare_capacity_mut().chunks_exact_mut(size)) {
        spare.fill(MaybeUninit::new(0));
        // SAFETY: the bytes were just initialised.
        fill(value, unsafe { spare.assume_init_mut() });
    }
    // SAFETY: there was room for a chunk for each value, so `added` more bytes are initialised.
    unsafe { bytes.set_len(bytes.len() + added) }
}

/// Copies one value of a size known only at run time, without calling `memcpy` for small ones.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline(always)]
pub(crate) unsafe fn copy_bytes(from: *const u8, to: *mut u8, size: usize) {
    /// Covers `N..=2 * N` bytes with two copies that may overlap each other.
    #[inline(always)]
    unsafe fn both_ends<const N: usize>(from: *const u8, to: *mut u8, size: usize) {
        precondition!(N <= size && size <= 2 * N, "two copies cover the value");
        // SAFETY: `N <= size`, so both copies stay inside ranges of `size` bytes.
        unsafe {
            ptr::copy_nonoverlapping(from, to, N);
            ptr::copy_nonoverlapping(from.add(size - N), to.add(size - N), N);
        }
    }
    // SAFETY: both sides have `size` bytes and do not overlap, and each arm's `N` is at most `size`.
    unsafe {
        match size {
            8..=16 => both_ends::<8>(from, to, size),
            4..8 => both_ends::<4>(from, to, size),
            17..=32 => both_ends::<16>(from, to, size),
            33..=64 => both_ends::<32>(from, to, size),
            _ => ptr::copy_nonoverlapping(from, to, size),
        }
    }
}

/// Values that lie at equal distances, as one field does in a slice of structs.
pub struct Strided<'a, T> {
    start: *mut T,
    stride: usize,
    len: usize,
    borrow: PhantomData<&'a T>,
}

/// A [`Strided`] that can also be written.
pub struct StridedMut<'a, T>(Strided<'a, T>, PhantomData<&'a mut T>);

// SAFETY: it stands for references to its values.
unsafe impl<T: Send + Sync> Send for Strided<'_, T> {}
// SAFETY: a shared one only reads.
unsafe impl<T: Sync> Sync for Strided<'_, T> {}

impl<T: Copy> Strided<'_, T> {
    /// # Safety
    /// From `start` on there is a `T` every `stride` bytes, `len` in all, which nothing else writes
    /// while the result lives.
    #[inline]
    pub(crate) unsafe fn new(start: *mut T, stride: usize, len: usize) -> Self {
        Self { start, stride, len, borrow: PhantomData }
    }

    /// How many values there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The distance in bytes from one value to the next.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Points to the first value.
    pub fn as_ptr(&self) -> *const T {
        self.start
    }

    /// The values as a slice, if they are adjacent.
    pub fn as_slice(&self) -> Option<&[T]> {
        // SAFETY: there are `len` adjacent values, which nothing writes while `self` is borrowed.
        (self.stride == size_of::<T>())
            .then(|| unsafe { std::slice::from_raw_parts(self.start, self.len) })
    }

    /// The value at `index`, if there is one.
    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        // SAFETY: the index is that of a value.
        (index < self.len).then(|| unsafe { self.start.byte_add(index * self.stride).read() })
    }

    /// The values in `range`. Panics unless it lies within them.
    pub fn slice(&self, range: std::ops::Range<usize>) -> Strided<'_, T> {
        assert!(range.start <= range.end && range.end <= self.len, "the range is out of bounds");
        let start = self.start.wrapping_byte_add(range.start * self.stride);
        Strided { start, stride: self.stride, len: range.len(), borrow: PhantomData }
    }

    /// The values, in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator {
        let Self { start, stride, len, .. } = *self;
        // SAFETY: each index is that of a value, and the iterator borrows `self`.
        (0..len).map(move |index| unsafe { start.byte_add(index * stride).read() })
    }

    /// Copies the values to the end of `out`.
    pub fn append_to(&self, out: &mut Vec<T>) {
        match self.as_slice() {
            Some(values) => out.extend_from_slice(values),
            None => out.extend(self.iter()),
        }
    }
}

impl<T: Copy> StridedMut<'_, T> {
    /// # Safety
    /// As for [`Strided::new`]. The values are separate, and nothing else reads them either.
    #[inline]
    pub(crate) unsafe fn new(start: *mut T, stride: usize, len: usize) -> Self {
        Self(Strided { start, stride, len, borrow: PhantomData }, PhantomData)
    }

    /// Points to the first value.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.start
    }

    /// Replaces the value at `index`.
    ///
    /// # Panics
    /// If there is none.
    #[inline]
    #[track_caller]
    pub fn set(&mut self, index: usize, value: T) {
        assert!(index < self.len, "index {index} is past the end of {} values", self.len);
        // SAFETY: the index is that of a value, which nothing else touches.
        unsafe { self.0.start.byte_add(index * self.stride).write(value) }
    }

    /// The values, in order, to change.
    #[inline]
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = &mut T> + DoubleEndedIterator {
        let Strided { start, stride, len, .. } = self.0;
        // SAFETY: each index comes once and is that of a value, which nothing else touches.
        (0..len).map(move |index| unsafe { &mut *start.byte_add(index * stride) })
    }
}

// This is sound since a `Strided` cannot be cloned, and lends nothing for longer than it is borrowed.
impl<'a, T> Deref for StridedMut<'a, T> {
    type Target = Strided<'a, T>;

    fn deref(&self) -> &Strided<'a, T> {
        &self.0
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Strided<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for StridedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
