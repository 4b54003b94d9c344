//! A stamped vector in a snapshot.

use std::ops::Range;

use super::{CHUNK_SHIFT, StampedVec};
use crate::base::memory::image::is_stamped;
use crate::base::memory::{ArrayId, Capture, Element, Rewind, Stamp};

impl<T: Copy + Send + Sync + 'static> StampedVec<T> {
    fn written(&self, since: Stamp) -> impl Fn(Range<usize>) -> bool {
        move |rows| is_stamped(&self.stamps, CHUNK_SHIFT, rows, since)
    }

    pub(crate) fn capture(&self, base: ArrayId, capture: &mut Capture) -> ArrayId {
        capture.slice(base, &const { Element::plain::<T>() }, self, self.written(capture.since))
    }

    pub(crate) fn restore(&mut self, ids: [ArrayId; 2], rewind: Rewind) {
        if rewind.is_current(ids, self.len, || self.written(rewind.since)(0..self.len)) {
            return;
        }
        let len = rewind.target.len(ids[0]);
        self.reserve(len.saturating_sub(self.len));
        let mut gaps = rewind.gaps(ids, self.len, size_of::<T>());
        while let Some(gap) = gaps.next(self.written(rewind.since)) {
            let Some(new) = gap.new.map(|page| page.items::<T>()) else { break };
            let (start, end) = (gap.old.start, gap.old.start + new.len());
            self.stamps[start >> CHUNK_SHIFT..end.div_ceil(1 << CHUNK_SHIFT)].fill(rewind.now);
            // SAFETY: the target's rows are within the capacity, and a page is separate memory.
            unsafe {
                let to = self.block.start().cast::<T>().add(start);
                to.copy_from_nonoverlapping(new.as_ptr(), new.len());
            }
        }
        // Each of the target's pages was copied, or had all of its rows here already.
        self.len = len;
    }
}
