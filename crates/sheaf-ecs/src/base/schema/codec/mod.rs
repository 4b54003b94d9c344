//! The canonical binary form of data: equal values give equal bytes, on every machine.
//!
//! | Type | Bytes |
//! |---|---|
//! | number | little-endian at its full width; `usize` and `isize` take 8 bytes |
//! | `bool`, `char`, `Entity` | 0 or 1; the code point as a `u32`; `to_bits` as a `u64` |
//! | `Duration` | seconds as a `u64`, then nanoseconds as a `u32` |
//! | count | LEB128, in as few bytes as it takes |
//! | string | the count of its bytes, then UTF-8 |
//! | option | 0, or 1 and the value |
//! | record, array | the parts in order |
//! | enum | the variant's position as a count, then its fields |
//! | list | the count of elements, then the elements |
//! | set, map | a list of keys or of keys and values, sorted by their bytes |
//! | any value | a tag for its type, then as above; a record is a list of names and values |
//!
//! An element of a list, set or map that would take no bytes takes one zero byte. So no count can
//! exceed the bytes that are left, which bounds the time and memory that bad input can cost.

mod decoder;
mod defaults;
mod encoder;
mod evolve;
pub mod fixed;
mod plan;
mod read;
mod typed;
mod write;

pub use decoder::Decoder;
pub(super) use defaults::default_value;
pub use encoder::{Encoder, encoded};
pub use evolve::Evolution;
pub(super) use read::{sort_keys, value_of};
pub use typed::{Access, Codec, Lend, LendMut, Part, Remap, Visit};
#[cfg(feature = "scene")]
pub(super) use write::check_range;
pub(super) use write::{checked_bytes, conform, unchecked_bytes};

use super::graph::{self, Node, NodeId};
use super::{DataError, DataErrorKind, Schema, Value};

/// A result whose error is one pointer wide, which keeps the loops of the codec tight.
pub type Outcome<T = ()> = Result<T, DataError>;

/// How many structs, enums, options and collections a value may have one inside another.
pub const MAX_DEPTH: u32 = 256;

/// The limit where a schema drives the codec. Typed code does not count the levels of a fixed-size
/// value, and whatever it writes must be readable by schema.
const MAX_DYNAMIC_DEPTH: u32 = MAX_DEPTH + 32;

#[cold]
pub(super) fn too_deep() -> DataError {
    let problem = format!("the value is nested more than {MAX_DEPTH} deep");
    DataError::new(DataErrorKind::LimitExceeded, problem)
        .with_help("keep long chains in a `Vec`, or as entities")
}

/// Reads a value that was written with exactly this schema.
pub fn decode_value(schema: &Schema, input: &mut Decoder<'_>) -> Outcome<Value> {
    input.begin_value();
    read::ValueReader::PLAIN.read(schema.ty(), input).map_err(|error| error.about(schema.name()))
}

/// Writes `value` as its Rust type would. Its types are checked, but not its ranges.
pub fn encode_value(schema: &Schema, value: &Value, out: &mut Encoder) -> Outcome {
    let written = write::ValueWriter::unchecked().write(schema.ty(), value, out);
    written.map_err(|error| error.about(schema.name()))
}

/// Writes all of `schema` but its migration functions.
pub fn encode_schema(schema: &Schema, out: &mut Encoder) -> Outcome {
    let nodes = schema.canonical_nodes();
    graph::validate(&nodes)?;
    nodes.encode(out)
}

/// Reads what [`encode_schema`] wrote.
pub fn decode_schema(input: &mut Decoder<'_>) -> Outcome<Schema> {
    let nodes = Vec::<Node>::decode(input)?;
    graph::validate(&nodes)?;
    Ok(Schema::new(nodes, NodeId::ROOT))
}
