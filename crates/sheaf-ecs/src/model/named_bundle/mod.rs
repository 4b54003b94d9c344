//! Named bundles, which take some components from the caller and supply the rest.

mod builder;
mod named;

use std::sync::Arc;

use hashbrown::HashMap;

pub use builder::BundleBuilder;
pub use named::{BundleInfo, NamedBundle};

/// A world's named bundles.
#[derive(Default)]
pub(crate) struct NamedBundles {
    named: HashMap<Arc<str>, BundleInfo>,
}
