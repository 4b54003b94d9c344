//! Finding entities by value.

mod refresh;
mod value;

pub(crate) use value::Indexes;
pub use value::{IndexKey, ValueIndex};
