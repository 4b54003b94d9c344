//! Finding entities by name or by value.

mod keys;
mod refresh;
mod value;

pub use keys::Keys;
pub(crate) use keys::{KeyStore, KeysImage};
pub(crate) use value::Indexes;
pub use value::{IndexKey, ValueIndex};
