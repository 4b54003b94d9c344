//! One uninitialised allocation, aligned and paged to suit its size.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;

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
    /// Whether the block aligned itself, within an allocation that is longer by its alignment.
    is_padded: bool,
    /// How many bytes of that padding lie before `start`.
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
        Some(Self { start, layout, is_padded: false, lead: 0 })
    }

    /// Allocates enough to find the alignment within.
    fn self_aligned(layout: Layout) -> Option<Self> {
        // The lead is less than the alignment, so it fits if that does.
        u32::try_from(layout.align()).ok()?;
        // SAFETY: the padding is not zero, so neither is the size.
        let allocation = NonNull::new(unsafe { alloc::alloc(padded(layout)?) })?;
        let lead = allocation.addr().get().wrapping_neg() % layout.align();
        // SAFETY: the lead is less than the padding.
        let start = unsafe { allocation.add(lead) };
        Some(Self { start, layout, is_padded: true, lead: lead as u32 })
    }

    /// The address and the layout that the allocator knows.
    fn allocation(&self) -> (*mut u8, Layout) {
        let layout = match self.is_padded {
            false => self.layout,
            true => padded(self.layout).expect("the block was allocated so"),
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
        if self.is_padded && self.align() == align && has_own_pages {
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
        assert!(self.is_padded && layout.align() == self.align());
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
        Self { start: layout.dangling_ptr(), layout, is_padded: false, lead: 0 }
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
        self.is_padded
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
