//! Keys in a snapshot.

use super::KeyStore;
use crate::base::memory::{ArrayId, Capture, ChainsImage, Clones, MapImage, Rewind, Values};

#[derive(Clone, Default)]
pub(crate) struct KeysImage {
    slots: ArrayId,
    free: ArrayId,
    by_entity: MapImage,
    by_text: ChainsImage,
}

impl KeyStore {
    pub(crate) fn capture(&self, base: &KeysImage, capture: &mut Capture) -> KeysImage {
        KeysImage {
            slots: self.slots.capture(base.slots, Clone::clone, capture),
            free: self.free.capture(base.free, capture),
            by_entity: self.by_entity.capture(base.by_entity, capture),
            by_text: self.by_text.capture(&base.by_text, capture),
        }
    }

    /// Makes the clones for [`restore`](Self::restore).
    pub(crate) fn prepare(&self, images: [&KeysImage; 2], rewind: Rewind, clones: &mut Clones) {
        self.slots.prepare(images.map(|image| image.slots), rewind, clones);
    }

    pub(crate) fn restore(
        &mut self,
        images: [&KeysImage; 2],
        rewind: Rewind,
        clones: &mut Clones,
        displaced: &mut Values,
    ) {
        self.slots.restore(images[0].slots, rewind, clones, displaced);
        self.free.restore(images.map(|image| image.free), rewind);
        self.by_entity.restore(images.map(|image| image.by_entity), rewind);
        self.by_text.restore(images.map(|image| &image.by_text), rewind);
    }
}
