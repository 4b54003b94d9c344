//! Prefabs, which are named templates of an entity and its children, and cloning live entities.

// A `Prefab` is what the user wrote. Registering it resolves its bases and references into a
// `Template`, whose root is also a `Recipe`.

#[allow(unsafe_code)]
mod bulk;
#[allow(unsafe_code)]
mod clone;
mod definition;
mod derived;
#[allow(unsafe_code)]
mod draft;
#[allow(unsafe_code)]
mod held;
mod info;
#[allow(unsafe_code)]
mod instance;
mod library;
#[cfg(feature = "scene")]
#[allow(unsafe_code)]
mod outline;
mod placeholder;
mod template;

pub use crate::base::error::{InvalidPrefab, PrefabProblem};
pub use definition::{Prefab, PrefabBuilder};
pub(crate) use derived::BundlePrefab;
pub use info::PrefabInfo;
pub(crate) use library::Prefabs;
#[cfg(feature = "scene")]
pub(crate) use outline::{Opaque, Origin, Outline, changed_fields};
pub(crate) use template::Template;

/// What the derives' output refers to.
pub(crate) mod plumbing {
    pub use super::derived::BundlePrefab;
}
