//! Named bundles, which take some components from the caller and supply the rest.

mod builder;
mod named;

use std::sync::Arc;

use hashbrown::HashMap;

pub use builder::BundleBuilder;
pub use named::{BundleInfo, NamedBundle};

/// A world's named bundles.
#[derive(Clone, Default)]
pub(crate) struct NamedBundles {
    named: HashMap<Arc<str>, BundleInfo>,
}

impl NamedBundles {
    /// No bundle is ever removed, so this changes whenever they do.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.named.len()
    }

    /// Takes on those of another world's bundles whose names are free.
    pub(crate) fn inherit(&mut self, theirs: &Self) {
        theirs
            .named
            .iter()
            .for_each(|(name, info)| _ = self.named.try_insert(name.clone(), info.clone()));
    }
}
