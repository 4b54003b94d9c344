//! Recipes: the components that a spawn supplies besides the caller's. Named bundles are recipes.

mod builder;
mod named;
#[allow(unsafe_code)]
mod spawn;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::HashMap;

pub use builder::BundleBuilder;
pub use named::{BundleInfo, NamedBundle};

use crate::model::prefab::Template;
use crate::storage::Storage;
use crate::storage::bundle::Signature;
use crate::storage::component::{Descriptor, Factory};

/// Factories for the components that a spawn supplies, unless the caller gives them.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Recipe {
    /// Unique in the process.
    serial: u64,
    factories: Vec<Factory>,
    /// The hidden tags of a prefab's archetypes.
    tags: Vec<&'static Descriptor>,
    /// Set for a prefab with children, links or references. The factories make only its root, so
    /// it is spawned by [`Template::instantiate`].
    pub(crate) tree: Option<Arc<Template>>,
}

impl Recipe {
    /// No two factories are for one component.
    pub(crate) fn new(factories: Vec<Factory>) -> Arc<Self> {
        Self::for_prefab(factories, Vec::new(), None)
    }

    pub(crate) fn for_prefab(
        factories: Vec<Factory>,
        tags: Vec<&'static Descriptor>,
        tree: Option<Arc<Template>>,
    ) -> Arc<Self> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self { serial: SERIALS.fetch_add(1, Relaxed), factories, tags, tree })
    }

    /// Adds the factories for the components that `signature` is not given.
    pub(crate) fn supply(&self, storage: &mut Storage, signature: &mut Signature) {
        signature.tags.extend(self.tags.iter().map(|tag| storage.components.register(tag)));
        for factory in &self.factories {
            let component = storage.components.register_type(factory.kind());
            if !signature.given.contains(&component) {
                signature.supplied.push((component, factory.clone()));
            }
        }
    }
}

/// A world's named bundles, and the edges that recipes spawn along.
#[derive(Default)]
pub(crate) struct Recipes {
    named: HashMap<Arc<str>, BundleInfo>,
    edges: spawn::RecipeEdges,
}
