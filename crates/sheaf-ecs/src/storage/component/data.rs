//! Reading, writing and encoding a `Data` component's values when its type is not known.

use std::any::Any;

use super::Component;
use crate::base::error::Result;
use crate::base::schema::codec::{Decoder, Encoder, Outcome, Remap, Visit};
use crate::base::schema::erased::{DataFns, TypedFns};
use crate::base::schema::{Schema, Value};

/// What can be done with the values of one `Data` component.
///
/// In every unsafe method, a pointer is to whole, aligned values of that component, which the
/// caller may access in the way that the pointer's type says.
#[allow(dead_code, reason = "which of these are called depends on the crate's features")]
pub(crate) trait DataOps: Send + Sync {
    fn schema(&self) -> &Schema;

    /// Writes `count` adjacent values, without their number.
    unsafe fn encode(&self, values: *const u8, count: usize, out: &mut Encoder) -> Outcome;

    /// Fills `count` adjacent, uninitialised places. After an error or a panic none is filled.
    unsafe fn decode(&self, places: *mut u8, count: usize, input: &mut Decoder<'_>) -> Outcome;

    /// A copy of the part at `path`.
    unsafe fn get(&self, value: *const u8, path: &str) -> Result<Value>;

    /// Replaces the part at `path`. An error changes nothing.
    unsafe fn set(&self, value: *mut u8, path: &str, new: &Value) -> Result<()>;

    unsafe fn for_each_entity(&self, value: *const u8, visit: Visit<'_>);

    unsafe fn map_entities(&self, value: *mut u8, map: Remap<'_>) -> Result<()>;
}

/// The [`DataOps`] of a Rust type. It is a table, so that little code is compiled for each type.
#[derive(Clone, Copy)]
pub(crate) struct RustData {
    pub(crate) fns: &'static DataFns,
    as_any: fn(*mut u8) -> *mut dyn Any,
    encode: unsafe fn(*const u8, usize, &mut Encoder) -> Outcome,
    decode: unsafe fn(*mut u8, usize, &mut Decoder<'_>) -> Outcome,
}

impl RustData {
    pub(super) const fn of<C: Component>() -> Option<Self> {
        let Some(typed) = C::ABILITIES.data else { return None };
        Some(Self {
            fns: typed.erased,
            as_any: |value| value.cast::<C>(),
            encode: encode::<C>,
            decode: decode::<C>,
        })
    }
}

impl DataOps for RustData {
    fn schema(&self) -> &Schema {
        self.fns.schema()
    }

    unsafe fn encode(&self, values: *const u8, count: usize, out: &mut Encoder) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe { (self.encode)(values, count, out) }
    }

    unsafe fn decode(&self, places: *mut u8, count: usize, input: &mut Decoder<'_>) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe { (self.decode)(places, count, input) }
    }

    unsafe fn get(&self, value: *const u8, path: &str) -> Result<Value> {
        // SAFETY: the caller may read the value.
        self.fns.get(unsafe { &*(self.as_any)(value.cast_mut()) }, path)
    }

    unsafe fn set(&self, value: *mut u8, path: &str, new: &Value) -> Result<()> {
        // SAFETY: the caller may write the value.
        self.fns.set(unsafe { &mut *(self.as_any)(value) }, path, new)
    }

    unsafe fn for_each_entity(&self, value: *const u8, visit: Visit<'_>) {
        // SAFETY: the caller may read the value.
        self.fns.for_each_entity(unsafe { &*(self.as_any)(value.cast_mut()) }, visit);
    }

    unsafe fn map_entities(&self, value: *mut u8, map: Remap<'_>) -> Result<()> {
        // SAFETY: the caller may write the value.
        self.fns.map_entities(unsafe { &mut *(self.as_any)(value) }, map)
    }
}

fn typed<C: Component>() -> TypedFns<C> {
    const { C::ABILITIES.data }.expect("only called for types with `Data`")
}

unsafe fn encode<C: Component>(values: *const u8, count: usize, out: &mut Encoder) -> Outcome {
    // SAFETY: the caller may read that many values.
    let values = unsafe { std::slice::from_raw_parts(values.cast::<C>(), count) };
    (typed::<C>().encode_slice)(values, out)
}

unsafe fn decode<C: Component>(places: *mut u8, count: usize, input: &mut Decoder<'_>) -> Outcome {
    #[cfg(feature = "save")]
    if count != 1 {
        let mut values = Vec::new();
        (typed::<C>().decode_slice)(count, input, &mut values)?;
        assert_eq!(values.len(), count, "a type decoded another number of values than asked for");
        // SAFETY: there are that many places, and the vector gives its values up.
        unsafe {
            places.cast::<C>().copy_from_nonoverlapping(values.as_ptr(), count);
            values.set_len(0);
        }
        return Ok(());
    }
    assert!(count == 1, "only saves decode whole columns");
    let value = (typed::<C>().decode)(input)?;
    // SAFETY: there is one place.
    unsafe { places.cast::<C>().write(value) };
    Ok(())
}
