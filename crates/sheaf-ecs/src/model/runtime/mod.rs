//! Components, values and queries that are only known at run time, for scripts, mods and tools.
//!
//! [`World::define_component`](crate::World::define_component) makes a component from a schema.
//! Verbs that take a [`ComponentId`](crate::ComponentId) work on those and on Rust components
//! alike. The manual's page `docs/runtime.md` has the details.

mod access;
mod column;
mod definition;
mod lists;
mod matches;
mod named;
mod parse;
mod structure;

pub use definition::Definition;

pub use crate::base::error::QueryTextError;
pub use crate::base::memory::{Strided, StridedMut};
pub use crate::base::schema::plain::{Cell, Plain};
pub use crate::query::dynamic::{
    Binding, Bindings, Chunk, Column, DynamicQuery, EntityColumn, FieldColumn, Matches, Optional,
    Select, SoaColumns, Writing,
};
pub use crate::storage::bundle::Rows;
