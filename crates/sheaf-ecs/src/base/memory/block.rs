//! One uninitialised allocation, aligned and paged to suit its size.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

pub(crate) const CACHE_LINE: usize = 64;
const CACHE_ALIGNED_FROM: usize = 1024;
const HUGE_PAGE: usize = 2 << 20;
/// Faulting in one huge page costs less than faulting in this many bytes of small ones.
const HUGE_FROM: usize = 512 << 10;

/// Whether a block may be rounded up to whole huge pages.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fit {
    Roomy,
    Exact,
}

pub(crate) struct Block {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: a block only owns memory; its owner decides what may be stored there.
unsafe impl Send for Block {}
// SAFETY: no method writes the memory through a shared block.
unsafe impl Sync for Block {}

impl Block {
    /// Allocates at least `layout`, or gives `None` if the allocator refuses.
    pub(crate) fn try_new(layout: Layout, fit: Fit) -> Option<Self> {
        if layout.size() == 0 {
            return Some(Self::empty(layout.align()));
        }
        let huge_from = if fit == Fit::Roomy { HUGE_FROM } else { HUGE_PAGE };
        let huge = cfg!(target_os = "linux") && layout.size() >= huge_from;
        let layout = match (huge, fit) {
            (true, Fit::Roomy) => layout.align_to(HUGE_PAGE).ok()?.pad_to_align(),
            (true, Fit::Exact) => layout.align_to(HUGE_PAGE).ok()?,
            _ if layout.size() >= CACHE_ALIGNED_FROM => layout.align_to(CACHE_LINE).ok()?,
            _ => layout,
        };
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
        #[cfg(target_os = "linux")]
        if huge {
            // SAFETY: the range is page-aligned and inside this allocation, and the advice does not
            // change its contents. A refusal leaves ordinary pages, so the result is ignored.
            unsafe {
                let whole_pages = layout.size() & !(HUGE_PAGE - 1);
                libc::madvise(start.as_ptr().cast(), whole_pages, libc::MADV_HUGEPAGE);
            }
        }
        Some(Self { start, layout })
    }

    pub(crate) fn new(layout: Layout, fit: Fit) -> Self {
        Self::try_new(layout, fit).unwrap_or_else(|| alloc::handle_alloc_error(layout))
    }

    /// A block of no bytes whose address is a multiple of `align`.
    pub(crate) fn empty(align: usize) -> Self {
        let layout = Layout::from_size_align(0, align).expect("alignments are powers of two");
        Self { start: layout.dangling_ptr(), layout }
    }

    #[inline(always)]
    pub(crate) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline(always)]
    pub(crate) fn size(&self) -> usize {
        self.layout.size()
    }

    #[inline(always)]
    pub(crate) fn align(&self) -> usize {
        self.layout.align()
    }

    /// Copies the first `count` bytes of `other` to `offset`. Panics unless both have that many.
    pub(crate) fn copy_from(&mut self, offset: usize, other: &Self, count: usize) {
        assert!(count <= other.size() && offset <= self.size() && count <= self.size() - offset);
        // SAFETY: both ranges were checked, and lie in different blocks.
        unsafe { self.start().add(offset).copy_from_nonoverlapping(other.start(), count) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.layout.size() != 0 {
            // SAFETY: `start` came from `alloc` with this layout.
            unsafe { alloc::dealloc(self.start(), self.layout) }
        }
    }
}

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
