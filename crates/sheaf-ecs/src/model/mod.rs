//! The fifth layer: what a program models its world with, beyond plain components.

pub(crate) mod archetype;
pub(crate) mod index;
pub(crate) mod named_bundle;
pub mod prefab;
pub(crate) mod registration;
pub mod relation;
pub mod runtime;
pub(crate) mod scene_records;
#[cfg(feature = "space")]
pub mod space;
pub(crate) mod taken;
pub(crate) mod worlds;
