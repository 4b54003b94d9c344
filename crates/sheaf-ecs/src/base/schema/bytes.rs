//! Typed values as the bytes that every file holds them in.

use super::codec::{Decoder, Encoder, decode_value, encode_value};
use super::{Data, Schema, Value};
use crate::base::error::Result;

/// Appends the bytes of `value` to `bytes`. Equal values give equal bytes on every machine, as
/// `docs/formats.md` specifies under "Values". They hold no schema, so only the same type reads them.
///
/// Fails, and appends nothing, if the value nests too deeply or a serde field refuses.
///
/// ```
/// use sheaf_ecs::schema::{decode, encode};
///
/// let mut bytes = Vec::new();
/// encode(&(7u16, String::from("ore")), &mut bytes)?;
/// assert_eq!(bytes, b"\x07\x00\x03ore");
/// assert_eq!(decode::<(u16, String)>(&bytes)?, (7, "ore".into()));
/// assert!(decode::<(u16, String)>(&bytes[..5]).is_err());
/// assert!(decode::<u16>(&bytes).is_err());
/// # Ok::<(), sheaf_ecs::Error>(())
/// ```
#[inline]
pub fn encode<T: Data>(value: &T, bytes: &mut Vec<u8>) -> Result<()> {
    let start = bytes.len();
    let mut out = Encoder::new();
    std::mem::swap(&mut out.bytes, bytes);
    let written = value.encode(&mut out);
    *bytes = out.bytes;
    written.or_else(|error| {
        bytes.truncate(start);
        T::schema().report(Err(error))
    })
}

/// Reads what [`encode`] wrote for one `T`. Ranges are not checked.
///
/// Any other bytes give an error, at a cost in proportion to their length.
#[inline]
pub fn decode<T: Data>(bytes: &[u8]) -> Result<T> {
    let mut input = Decoder::new(bytes);
    let read = T::decode(&mut input).and_then(|value| input.finish().map(|()| value));
    read.or_else(|error| T::schema().report(Err(error)))
}

impl Schema {
    /// As [`encode`], for a value of this schema. A Rust type of the same schema has the same bytes.
    ///
    /// Fails, and appends nothing, if the value has other types. Ranges are not checked.
    pub fn encode(&self, value: &Value, bytes: &mut Vec<u8>) -> Result<()> {
        let mut out = Encoder::new();
        encode_value(self, value, &mut out)?;
        bytes.extend_from_slice(out.bytes());
        Ok(())
    }

    /// As [`decode`], for a value of this schema.
    pub fn decode(&self, bytes: &[u8]) -> Result<Value> {
        let mut input = Decoder::new(bytes);
        let value = decode_value(self, &mut input)?;
        self.report(input.finish())?;
        Ok(value)
    }
}
