//! Finding entities by name or by value.

mod keys;

pub(crate) use keys::KeyStore;
pub use keys::Keys;
