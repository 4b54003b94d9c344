//! One description of data, for saves, checksums, scenes and tools.
//!
//! A [`Schema`] says what a type is made of. It comes from deriving [`Data`], or from
//! [`Schema::record`] at run time. A [`Value`] is data that needs no Rust type. The manual's page
//! `docs/data.md` covers paths, defaults and changing a type.

mod builder;
mod bytes;
pub(crate) mod codec;
mod data;
mod describe;
pub(crate) mod erased;
mod error;
mod graph;
mod path;
pub(crate) mod places;
pub(crate) mod plain;
mod scalar;
mod shape;
mod sort;
pub(crate) mod types;
mod value;

pub use builder::{IntoSchema, RecordBuilder};
pub use bytes::{decode, encode};
pub use data::Data;
pub(crate) use error::closest;
pub use error::{DataError, DataErrorKind};
pub use scalar::Scalar;
pub use shape::{Field, Schema, Shape, Variant};
pub use value::{Difference, Record, RecordIter, Value};

/// What `#[derive(Data)]` expands to, and the codec. It is reached as `__private::data`.
#[doc(hidden)]
pub mod plumbing {
    pub use super::codec::{
        Access, Codec, Decoder, Encoder, Evolution, Lend, LendMut, MAX_DEPTH, Outcome, Part, Remap,
        Visit, decode_schema, decode_value, encode_schema, encode_value, encoded, fixed,
    };
    pub use super::describe::{About, Describer, Ranged, SkippedNeedsDefault, migrate};
    pub use super::erased::{DataFns, TypedFns};
    pub use super::graph::{FieldNode, Fields, Kind, NodeId, VariantNode};
    pub use super::places::{FieldLister, Places};
    #[cfg(feature = "serde")]
    pub use super::types::ViaSerde;
}
