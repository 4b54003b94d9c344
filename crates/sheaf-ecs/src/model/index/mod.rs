//! Finding entities by name or by value.

#[allow(unsafe_code)]
mod column;
mod keys;
mod refresh;
mod value;

pub use keys::Keys;
pub(crate) use keys::{KeyStore, KeysImage};
pub(crate) use value::Indexes;
pub use value::{IndexKey, ValueIndex};
