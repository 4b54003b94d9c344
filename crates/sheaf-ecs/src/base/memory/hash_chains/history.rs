//! Hash chains in a snapshot.

use super::{DefaultHashBuilder, HashChains};
use crate::base::memory::{ArrayId, Capture, Rewind};

#[derive(Clone, Default)]
pub(crate) struct ChainsImage {
    heads: ArrayId,
    entries: ArrayId,
    /// Each table has a seed of its own, which its chains depend on.
    hasher: Option<DefaultHashBuilder>,
}

impl HashChains {
    pub(crate) fn capture(&self, base: &ChainsImage, capture: &mut Capture) -> ChainsImage {
        ChainsImage {
            heads: self.heads.capture(base.heads, capture),
            entries: self.entries.capture(base.entries, capture),
            hasher: Some(self.hasher.clone()),
        }
    }

    pub(crate) fn restore(&mut self, images: [&ChainsImage; 2], rewind: Rewind) {
        self.heads.restore(images.map(|image| image.heads), rewind);
        self.entries.restore(images.map(|image| image.entries), rewind);
        if let Some(hasher) = &images[0].hasher {
            self.hasher.clone_from(hasher);
        }
    }
}
