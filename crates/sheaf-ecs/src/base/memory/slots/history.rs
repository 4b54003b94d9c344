//! Slots in a snapshot.

use std::ops::Range;

use super::{CHUNK_SHIFT, Slots};
use crate::base::memory::image::is_stamped;
use crate::base::memory::{ArrayId, Capture, Clones, Element, Pool, Rewind, Stamp, Values};

impl<T: Send + Sync + 'static> Slots<T> {
    fn written(&self, since: Stamp) -> impl Fn(Range<usize>) -> bool {
        move |rows| is_stamped(&self.stamps, CHUNK_SHIFT, rows, since)
    }

    pub(crate) fn capture(
        &self,
        base: ArrayId,
        clone: fn(&T) -> T,
        capture: &mut Capture,
    ) -> ArrayId {
        capture.slice(base, &Element::optional(clone), &self.values, self.written(capture.since))
    }

    /// Makes the clones for [`restore`](Self::restore).
    pub(crate) fn prepare(
        &self,
        ids: [ArrayId; 2],
        rewind: Rewind,
        clones: &mut Clones,
        pool: &mut Pool,
    ) {
        let len = self.values.len();
        let written = self.written(rewind.since);
        if !rewind.is_current(ids, len, || written(0..len)) {
            let mut gaps = rewind.gaps(ids, len, size_of::<Option<T>>());
            while let Some(gap) = gaps.next(&written)
                && let Some(new) = gap.new
            {
                clones.add(ids[0], gap.old.start, new, pool);
            }
        }
    }

    pub(crate) fn restore(
        &mut self,
        target: ArrayId,
        rewind: Rewind,
        clones: &mut Clones,
        displaced: &mut Values,
    ) {
        let len = rewind.target.len(target);
        let surplus = self.values.drain(len.min(self.values.len())..).flatten();
        surplus.filter(|_| std::mem::needs_drop::<T>()).for_each(|value| displaced.push(value));
        self.values.resize_with(len, || None);
        self.stamps.resize(len.div_ceil(1 << CHUNK_SHIFT), rewind.now);
        for (start, page) in clones.pages(target) {
            let new = page.items_mut::<Option<T>>();
            let end = start + new.len();
            self.values[start..end].swap_with_slice(new);
            self.stamps[start >> CHUNK_SHIFT..end.div_ceil(1 << CHUNK_SHIFT)].fill(rewind.now);
        }
    }
}
