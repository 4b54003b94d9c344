//! Finding entities by value.

mod refresh;
mod registry;
mod value;

pub(crate) use registry::{AnyIndex, IndexId, Indexes};
pub use value::{IndexKey, ValueIndex};
