//! One uninitialised allocation, aligned and paged to suit its size.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

pub(crate) const CACHE_LINE: usize = 64;
const CACHE_ALIGNED_FROM: usize = 1024;
const SMALL_PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;
/// Faulting in one huge page costs less than faulting in this many bytes of small ones.
const HUGE_FROM: usize = 512 << 10;

/// The allocator can resize a block in place only if it was not asked for more alignment than this.
const PLAIN_ALIGN: usize = 16;
/// An allocator's own record of a block, with which a growing block should fill whole huge pages.
const ALLOCATOR_HEADER: usize = 64;
/// A block of more bytes than this is worth growing without a copy.
pub(crate) const GROWS_IN_PLACE: usize = 2 << 20;

/// Whether a block may be rounded up to whole huge pages.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fit {
    Roomy,
    /// As `Roomy`, and in a form that glibc can reuse for the next world. It asks for up to a huge
    /// page more, which is never touched.
    Reusable,
    Exact,
}

pub(crate) struct Block {
    start: NonNull<u8>,
    layout: Layout,
    /// How many more bytes were allocated, if the block aligned itself. Otherwise it is 0.
    padding: u32,
    /// How many of those lie before `start`.
    lead: u32,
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
        let huge_from = if fit == Fit::Exact { HUGE_PAGE } else { HUGE_FROM };
        let huge = cfg!(target_os = "linux") && layout.size() >= huge_from;
        let block = match (huge, fit) {
            (true, Fit::Reusable) => {
                Self::self_aligned(layout.align_to(HUGE_PAGE).ok()?.pad_to_align())
            }
            (true, Fit::Roomy) => Self::aligned(layout.align_to(HUGE_PAGE).ok()?.pad_to_align()),
            (true, Fit::Exact) => Self::aligned(layout.align_to(HUGE_PAGE).ok()?),
            _ if layout.size() >= CACHE_ALIGNED_FROM => {
                Self::aligned(layout.align_to(CACHE_LINE).ok()?)
            }
            _ => Self::aligned(layout),
        }?;
        if huge {
            ask_for_huge_pages(block.start(), block.size() & !(HUGE_PAGE - 1));
        }
        Some(block)
    }

    /// Has the allocator align the block.
    fn aligned(layout: Layout) -> Option<Self> {
        assert!(layout.size() != 0);
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
        Some(Self { start, layout, padding: 0, lead: 0 })
    }

    /// Allocates enough to find the alignment within.
    fn self_aligned(layout: Layout) -> Option<Self> {
        let padding = u32::try_from(layout.align()).ok()?;
        // SAFETY: the padding is not zero, so neither is the size.
        let allocation = NonNull::new(unsafe { alloc::alloc(padded(layout)?) })?;
        let lead = allocation.addr().get().wrapping_neg() % layout.align();
        // SAFETY: the lead is less than the padding.
        Some(Self { start: unsafe { allocation.add(lead) }, layout, padding, lead: lead as u32 })
    }

    /// The address and the layout that the allocator knows.
    fn allocation(&self) -> (*mut u8, Layout) {
        let layout = match self.padding {
            0 => self.layout,
            _ => padded(self.layout).expect("the block was allocated so"),
        };
        (self.start().wrapping_sub(self.lead as usize), layout)
    }

    /// Makes the block at least as large as `layout`, and keeps its first `kept` bytes. It gives
    /// `None` and changes nothing if the allocator refuses.
    ///
    /// A large block is reallocated, for which most allocators move pages and copy nothing.
    pub(crate) fn try_grow(&mut self, layout: Layout, kept: usize) -> Option<()> {
        assert!(kept <= self.size().min(layout.size()));
        if layout.size() <= GROWS_IN_PLACE {
            self.move_to(Self::try_new(layout, Fit::Roomy)?, kept);
            return Some(());
        }
        let align =
            layout.align().max(if cfg!(target_os = "linux") { HUGE_PAGE } else { CACHE_LINE });
        let whole_pages = (layout.size() + ALLOCATOR_HEADER).next_multiple_of(HUGE_PAGE);
        let size = whole_pages - ALLOCATOR_HEADER;
        let layout = Layout::from_size_align(size, align).ok()?;
        // A block from the midst of a heap would be copied by the allocator, to memory that has not yet
        // asked for huge pages.
        let has_own_pages = self.allocation().0.addr() % SMALL_PAGE <= ALLOCATOR_HEADER;
        if self.is_padded() && self.align() == align && has_own_pages {
            self.reallocate(layout, kept)?;
            self.ask_for_huge_pages_throughout();
        } else {
            let block = Self::self_aligned(layout)?;
            block.ask_for_huge_pages_throughout();
            self.move_to(block, kept);
        }
        Some(())
    }

    fn move_to(&mut self, mut block: Self, kept: usize) {
        block.copy_from(0, self, kept);
        *self = block;
    }

    /// Resizes a block that aligned itself. Both sizes are at least `kept`.
    fn reallocate(&mut self, layout: Layout, kept: usize) -> Option<()> {
        assert!(self.padding != 0 && layout.align() == self.align());
        assert!(kept <= self.size().min(layout.size()));
        let (old, old_layout) = self.allocation();
        // SAFETY: the allocator gave `old` for `old_layout`, and the new size is that of a layout.
        let new = NonNull::new(unsafe { alloc::realloc(old, old_layout, padded(layout)?.size()) })?;
        let lead = new.addr().get().wrapping_neg() % layout.align();
        // SAFETY: both leads are less than the padding, so `kept` bytes follow each of them.
        unsafe {
            self.start = new.add(lead);
            if lead != self.lead as usize {
                self.start.copy_from(new.add(self.lead as usize), kept);
            }
        }
        self.layout = layout;
        self.lead = lead as u32;
        Some(())
    }

    /// Linux moves a mapping only if all of it has had the same advice, so this includes the page
    /// with the allocator's header.
    fn ask_for_huge_pages_throughout(&self) {
        let (allocation, layout) = self.allocation();
        let before = allocation.addr() % SMALL_PAGE;
        ask_for_huge_pages(allocation.wrapping_sub(before), before + layout.size());
    }

    pub(crate) fn new(layout: Layout, fit: Fit) -> Self {
        Self::try_new(layout, fit).unwrap_or_else(|| alloc::handle_alloc_error(layout))
    }

    /// A block of no bytes whose address is a multiple of `align`.
    pub(crate) fn empty(align: usize) -> Self {
        let layout = Layout::from_size_align(0, align).expect("alignments are powers of two");
        Self { start: layout.dangling_ptr(), layout, padding: 0, lead: 0 }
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

    /// Whether it was allocated with room to spare, which an exact block would give back.
    pub(crate) fn is_padded(&self) -> bool {
        self.padding != 0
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
            let (allocation, layout) = self.allocation();
            // SAFETY: the allocator gave this address for this layout.
            unsafe { alloc::dealloc(allocation, layout) }
        }
    }
}

/// What to allocate in order to find `layout` within.
fn padded(layout: Layout) -> Option<Layout> {
    Layout::from_size_align(layout.size().checked_add(layout.align())?, PLAIN_ALIGN).ok()
}

/// A refusal leaves ordinary pages, so it is ignored.
fn ask_for_huge_pages(start: *mut u8, size: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: this advice changes neither the contents of any memory nor who may use it.
    unsafe {
        libc::madvise(start.cast(), size, libc::MADV_HUGEPAGE);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (start, size);
}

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
