//! One relation's links in a snapshot.

use super::{CycleAids, Links};
use crate::base::memory::{ArrayId, Capture, ChainsImage, MapImage, Rewind};

#[derive(Clone, Default)]
pub(in crate::storage::relation) struct LinksImage {
    links: ArrayId,
    free: ArrayId,
    rings: MapImage,
    only_targets: MapImage,
    by_ends: ChainsImage,
}

impl Links {
    pub(in crate::storage::relation) fn capture(
        &self,
        base: &LinksImage,
        capture: &mut Capture,
    ) -> LinksImage {
        LinksImage {
            links: self.links.capture(base.links, capture),
            free: self.free.capture(base.free, capture),
            rings: self.rings.capture(base.rings, capture),
            only_targets: self.only_targets.capture(base.only_targets, capture),
            by_ends: self.by_ends.capture(&base.by_ends, capture),
        }
    }

    pub(in crate::storage::relation) fn restore(
        &mut self,
        images: [&LinksImage; 2],
        rewind: Rewind,
    ) {
        self.links.restore(images.map(|image| image.links), rewind);
        self.free.restore(images.map(|image| image.free), rewind);
        self.rings.restore(images.map(|image| image.rings), rewind);
        self.only_targets.restore(images.map(|image| image.only_targets), rewind);
        self.by_ends.restore(images.map(|image| &image.by_ends), rewind);
        self.cycle_aids = CycleAids::default();
    }
}
