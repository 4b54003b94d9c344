//! Components, values and queries that are only known at run time, for scripts, mods and tools.
//!
//! [`World::define_component`](crate::World::define_component) makes a component from a schema.
//! Verbs that take a [`ComponentId`](crate::ComponentId) work on those and on Rust components
//! alike. The manual's page `docs/runtime.md` has the details.

#[allow(unsafe_code)]
mod access;
mod column;
mod definition;
#[allow(unsafe_code)]
mod matches;
mod named;
mod parse;
mod query;
#[allow(unsafe_code)]
mod runs;
#[allow(unsafe_code)]
mod select;
#[allow(unsafe_code)]
mod structure;

pub use column::{Column, EntityColumn, Optional, SoaColumns, Writing};
pub use definition::Definition;
pub use matches::{Chunk, Matches};
pub use parse::QueryTextError;
pub use query::DynamicQuery;
pub(crate) use query::Terms;
pub use select::Select;
