//! Prefabs, which are named templates of an entity and its children, and cloning live entities.

// A `Prefab` is what the user wrote. Registering it resolves its bases and references into a
// `Template`, whose root is also a `Recipe`.

mod clone;
mod definition;
mod derived;
mod following;
mod info;
mod instance;
mod library;
#[cfg(feature = "scene")]
mod outline;
mod pending;
mod placeholder;
mod record;
#[cfg(feature = "scene")]
mod recording;
mod staged;
mod template;

pub use crate::base::error::{InvalidPrefab, PrefabProblem};
pub use definition::{Prefab, PrefabBuilder};
pub(crate) use derived::BundlePrefab;
pub use info::PrefabInfo;
pub(crate) use library::{CodedPrefabs, Prefabs};
#[cfg(feature = "scene")]
pub(crate) use outline::{EntityOutline, Opaque, OpaqueIdentity, Origin, changed_fields};
#[cfg(feature = "save")]
pub(crate) use record::{CodedValue, RecordedPart};
pub(crate) use record::{PrefabRecord, RecordedValue};
use template::Template;

/// What the derives' output refers to.
pub(crate) mod plumbing {
    pub use super::derived::BundlePrefab;
}
