//! What lets `#[derive(Bundle)]` report a mistake once, in the user's terms.

use super::Bundle;
use crate::component::Probe;

/// The fallbacks for a type that is not a derived bundle, or whose derive failed.
#[allow(missing_docs)]
pub trait NotDerived {
    const DEPTH: u32 = 0;
    /// A derived bundle's own constant of this name uses those of its fields, so the compiler shows
    /// the name when it finds a cycle.
    const BUNDLES_CONTAIN_EACH_OTHER_SO_REMOVE_THIS_FIELD: usize = 0;
}

impl<T> NotDerived for T {}

#[allow(missing_docs)]
impl<B: Bundle> Probe<B> {
    pub const DEPTH: u32 = B::SHAPE.depth();
}
