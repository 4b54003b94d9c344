//! An index map in a snapshot.

use super::IndexMap;
use crate::memory::{ArrayId, Capture, Element, Rewind};

#[derive(Clone, Copy, Default)]
pub(crate) struct MapImage {
    near: ArrayId,
    far: ArrayId,
}

impl<T: Copy + Send + Sync + 'static> IndexMap<T> {
    pub(crate) fn capture(&self, base: MapImage, capture: &mut Capture) -> MapImage {
        let far = if self.far_stamp <= capture.since && capture.base.len(base.far) == self.far.len()
        {
            capture.share(base.far)
        } else {
            capture.list(&Element::plain::<(u32, T)>(), self.far.len(), |push| {
                self.far.iter().for_each(|(index, value)| push(&(*index, *value)));
            })
        };
        MapImage { near: self.near.capture(base.near, capture), far }
    }

    /// The images are of maps that start at the same index.
    pub(crate) fn restore(&mut self, images: [MapImage; 2], rewind: Rewind) {
        self.near.restore(images.map(|image| image.near), rewind);
        let far = images.map(|image| image.far);
        if !rewind.is_current(far, self.far.len(), || self.far_stamp > rewind.since) {
            self.far.clear();
            self.far.extend(rewind.target.items::<(u32, T)>(far[0]).copied());
            self.far_stamp = rewind.now;
        }
    }
}
