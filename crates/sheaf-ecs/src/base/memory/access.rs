//! The smallest steps of hot loops over raw memory: borrowing, prefetching and copying an item.

#![allow(unsafe_code)]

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
