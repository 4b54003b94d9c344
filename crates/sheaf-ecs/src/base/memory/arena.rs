//! Bytes handed out in order and given back all at once. It knows nothing of what they hold.

use std::alloc::Layout;

use super::{Block, Fit};

/// Growing moves the bytes, so places are named by offset.
pub(crate) struct Arena {
    block: Block,
    used: usize,
}

impl Default for Arena {
    fn default() -> Self {
        Self { block: Block::empty(1), used: 0 }
    }
}

impl Arena {
    /// Makes a place and returns its offset. Places of one layout lie evenly spaced.
    #[inline(always)]
    pub(crate) fn push(&mut self, layout: Layout) -> usize {
        let offset = (self.used + (layout.align() - 1)) & !(layout.align() - 1);
        let end = offset + layout.size();
        if end > self.block.size() || layout.align() > self.block.align() {
            self.grow(end, layout.align());
        }
        self.used = end;
        offset
    }

    #[cold]
    fn grow(&mut self, size: usize, align: usize) {
        let size = size.max(self.block.size() * 2).max(128);
        let layout = Layout::from_size_align(size, align.max(self.block.align()).max(16));
        // Offsets stay aligned, since the alignment only grows.
        let mut block = Block::new(layout.expect("capacity overflow"), Fit::Roomy);
        block.copy_from(0, &self.block, self.used);
        self.block = block;
    }

    #[inline(always)]
    pub(crate) fn at(&self, offset: usize) -> *mut u8 {
        precondition!(offset <= self.block.size(), "the offset is in the arena");
        self.block.start().wrapping_add(offset)
    }

    /// Copies in the bytes of `other`, and returns what to add to their offsets.
    pub(crate) fn append(&mut self, other: &Self) -> usize {
        let layout = Layout::from_size_align(other.used, other.block.align());
        let offset = self.push(layout.expect("the bytes are allocated so"));
        self.block.copy_from(offset, &other.block, other.used);
        offset
    }

    /// Lets every place be handed out again. Their bytes stay until then.
    #[inline(always)]
    pub(crate) fn reset(&mut self) {
        self.used = 0;
    }
}
