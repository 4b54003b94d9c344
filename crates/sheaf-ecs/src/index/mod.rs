//! Finding entities by name or by value.

#[allow(unsafe_code)]
mod column;
mod keys;
mod refresh;
mod value;

pub(crate) use keys::KeyStore;
pub use keys::Keys;
pub(crate) use value::Indexes;
pub use value::{IndexKey, ValueIndex};
