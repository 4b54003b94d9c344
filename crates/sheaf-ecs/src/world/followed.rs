//! How far a world has followed the feeds that replicas apply to it.

use crate::storage::part::{ClonedWhole, Saved};

/// The id of each feed, with the lineage of the point that the world has reached.
///
/// A restore brings these back and a load forgets them, which is how a replica notices either.
#[derive(Clone, Default)]
#[cfg_attr(not(feature = "save"), allow(dead_code, reason = "feeds come with files"))]
pub(crate) struct Followed(pub(crate) Vec<(u64, u64)>);

impl ClonedWhole for Followed {}

impl Saved for Followed {
    #[cfg(feature = "save")]
    type Loaded = ();

    #[cfg(feature = "save")]
    fn install(&mut self, (): (), _: &mut crate::storage::Storage) {
        self.0.clear();
    }
}
