//! What a comparison of two worlds found.

use std::fmt;

pub use crate::base::error::{Aspect, Divergence};

/// The places where two worlds differ, from [`World::diff`](crate::World::diff).
///
/// Entities and their components come first, by entity index and then by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diff {
    pub(super) places: Vec<Divergence>,
    pub(super) frame_time: Vec<Divergence>,
    pub(super) scene_instances: Vec<Divergence>,
}

impl Diff {
    /// Also lists, last, the part of [`Time`](crate::Time) that follows the frames. Two saves
    /// hold it, but peers need not agree on it.
    #[must_use]
    pub fn with_frame_time(mut self) -> Self {
        self.places.append(&mut self.frame_time);
        self
    }

    /// Also lists, last, where the instances of scenes own different entities. A checksum covers that.
    /// Without this, a world has no difference from the scene that was written of it.
    #[must_use]
    pub fn with_scene_instances(mut self) -> Self {
        self.places.append(&mut self.scene_instances);
        self
    }

    /// Whether no place differs.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// How many places differ.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// The first place that differs.
    pub fn first(&self) -> Option<&Divergence> {
        self.places.first()
    }

    /// Every place that differs.
    pub fn iter(&self) -> std::slice::Iter<'_, Divergence> {
        self.places.iter()
    }
}

impl<'a> IntoIterator for &'a Diff {
    type Item = &'a Divergence;
    type IntoIter = std::slice::Iter<'a, Divergence>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// One line for each place.
impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|divergence| writeln!(f, "{divergence}"))
    }
}
