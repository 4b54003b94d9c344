//! An index map in a snapshot.

use super::IndexMap;
use crate::base::memory::{ArrayId, Arrays, Capture, Element, Rewind};

#[derive(Clone, Copy, Default)]
pub(crate) struct MapImage {
    near: ArrayId,
    /// A single page of pairs, sorted by index.
    far: ArrayId,
}

impl MapImage {
    /// As [`IndexMap::get`], for a map of `T` that starts at `base`.
    pub(crate) fn get<T: Copy + Default + 'static>(
        self,
        arrays: &Arrays,
        base: u32,
        index: u32,
    ) -> T {
        if let Some((page, position)) = arrays.locate(self.near, index.wrapping_sub(base) as usize)
        {
            return page.items()[position];
        }
        let far: &[(u32, T)] = arrays.pages(self.far).first().map_or(&[], |page| page.items());
        far.binary_search_by_key(&index, |(index, _)| *index).map_or(T::default(), |at| far[at].1)
    }
}

impl<T: Copy + Send + Sync + 'static> IndexMap<T> {
    pub(crate) fn capture(&self, base: MapImage, capture: &mut Capture) -> MapImage {
        let values = self.far.values();
        let far = if self.far_stamp <= capture.since && capture.base.len(base.far) == values.len() {
            capture.share(base.far)
        } else {
            capture.one_page(&Element::plain::<(u32, T)>(), values.len(), |page| {
                values.iter().for_each(|(index, value)| page.push(&(*index, *value)));
                page.items_mut::<(u32, T)>().sort_unstable_by_key(|(index, _)| *index);
            })
        };
        MapImage { near: self.near.capture(base.near, capture), far }
    }

    /// The images are of maps that start at the same index.
    pub(crate) fn restore(&mut self, images: [MapImage; 2], rewind: Rewind) {
        self.near.restore(images.map(|image| image.near), rewind);
        let far = images.map(|image| image.far);
        if !rewind.is_current(far, self.far.values().len(), || self.far_stamp > rewind.since) {
            self.far.clear();
            for &(index, value) in rewind.target.items::<(u32, T)>(far[0]) {
                self.far.entry(index, value);
            }
            self.far_stamp = rewind.now;
        }
    }
}
