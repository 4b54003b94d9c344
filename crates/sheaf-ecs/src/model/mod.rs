//! The fifth layer: what a program models its world with, beyond plain components.

pub(crate) mod archetype;
pub(crate) mod index;
pub mod prefab;
pub(crate) mod recipe;
pub mod relation;
pub mod runtime;
pub(crate) mod state;
#[allow(unsafe_code)]
pub(crate) mod taken;
pub(crate) mod worlds;
