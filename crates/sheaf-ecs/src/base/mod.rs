//! The first layer: memory, ids, names, errors and schemas. Nothing here knows of a world.

#[macro_use]
mod copy;
#[macro_use]
mod debug;
#[macro_use]
pub(crate) mod precondition;
#[macro_use]
mod tuples;

pub(crate) mod entity;
pub(crate) mod error;
pub(crate) mod graph;
pub(crate) mod memory;
pub(crate) mod name;
pub mod schema;
pub(crate) mod serial;
pub(crate) mod sort;
pub(crate) mod width;
