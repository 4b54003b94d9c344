//! Defining types at run time, and the verbs that go by id, by name and by column.

mod access;
mod column;
mod definition;
mod lists;
mod matches;
mod named;
mod named_types;
mod parse;
mod structure;

pub use definition::Definition;
pub use named_types::RelationDefinition;

pub use crate::base::error::QueryTextError;
pub use crate::base::memory::{Strided, StridedMut};
pub use crate::base::schema::plain::{Cell, Plain};
pub use crate::query::dynamic::{
    Binding, Bindings, Chunk, Column, DynamicQuery, EntityColumn, FieldColumn, Matches, Optional,
    Select, SoaColumns, Writing,
};
pub use crate::storage::bundle::Rows;
