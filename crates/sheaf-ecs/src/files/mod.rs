//! The last layer: a world's state as saves, deltas, stores and scenes.

mod baseline;
pub mod delta;
mod known_types;
pub mod save;
#[cfg(feature = "scene")]
pub mod scene;
#[cfg(feature = "store")]
pub mod store;
