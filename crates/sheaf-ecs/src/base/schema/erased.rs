//! A `Data` type's functions with the type erased, for the descriptors of components and resources.

use std::any::Any;

use super::codec::{Decoder, Encoder, Outcome, Part, Remap, Visit};
use super::places::Places;
use super::{Data, Schema, Value, path};
use crate::base::error::Result;

/// What can be done with a `Data` type that is only known at run time.
///
/// # Panics
///
/// Every method that takes a `dyn Any` panics if it is not of the type that the table was made for.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct DataFns {
    schema: fn() -> &'static Schema,
    view: fn(&dyn Any) -> Option<&dyn Part>,
    view_mut: fn(&mut dyn Any) -> Option<&mut dyn Part>,
    decode: fn(&mut Decoder<'_>) -> Outcome<Box<dyn Any>>,
}

/// [`DataFns`] for code that knows `T`, but not that it is `Data`. Columns go through these.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct TypedFns<T> {
    /// The functions that do not mention `T`.
    pub erased: &'static DataFns,
    /// False if no value holds an entity.
    pub may_hold_entities: bool,
    /// Where the plain fields are.
    pub places: Places<T>,
    /// Reads one value.
    pub decode: fn(&mut Decoder<'_>) -> Outcome<T>,
    /// Writes the values one after another, without their number.
    pub encode_slice: fn(&[T], &mut Encoder) -> Outcome,
    /// Appends that many values.
    #[cfg(feature = "save")]
    pub decode_slice: fn(usize, &mut Decoder<'_>, &mut Vec<T>) -> Outcome,
}

always_copy! {
    [T] TypedFns<T>;
}

impl DataFns {
    /// The table for `T`.
    pub const fn of<T: Data>() -> &'static Self {
        const {
            &Self {
                schema: T::schema,
                view: |value| Some(value.downcast_ref::<T>()?),
                view_mut: |value| Some(value.downcast_mut::<T>()?),
                decode: |input| Ok(Box::new(T::decode(input)?)),
            }
        }
    }

    /// See [`Data::schema`].
    pub fn schema(&self) -> &'static Schema {
        (self.schema)()
    }

    /// Writes `value`.
    pub fn encode(&self, value: &dyn Any, out: &mut Encoder) -> Outcome {
        self.part(value).write(out)
    }

    /// Reads one value.
    pub fn decode(&self, input: &mut Decoder<'_>) -> Outcome<Box<dyn Any>> {
        (self.decode)(input)
    }

    /// See [`Data::get_path`]. The empty path gives the whole value.
    pub fn get(&self, value: &dyn Any, path: &str) -> Result<Value> {
        path::get_typed(self.schema(), self.part(value), path)
    }

    /// See [`Data::set_path`].
    pub fn set(&self, value: &mut dyn Any, path: &str, new: &Value) -> Result<()> {
        path::set_typed(self.schema(), self.part_mut(value), path, new)
    }

    /// See [`Data::for_each_entity`].
    pub fn for_each_entity(&self, value: &dyn Any, visit: Visit<'_>) {
        self.part(value).entities(visit);
    }

    /// See [`Data::map_entities`].
    pub fn map_entities(&self, value: &mut dyn Any, map: Remap<'_>) -> Result<()> {
        self.schema().report(self.part_mut(value).remap(map))
    }

    fn part<'v>(&self, value: &'v dyn Any) -> &'v dyn Part {
        (self.view)(value).unwrap_or_else(|| self.wrong_type())
    }

    fn part_mut<'v>(&self, value: &'v mut dyn Any) -> &'v mut dyn Part {
        (self.view_mut)(value).unwrap_or_else(|| self.wrong_type())
    }

    fn wrong_type(&self) -> ! {
        panic!("the functions of `{}` were given a value of another type", self.schema().name())
    }
}

impl<T: Data> TypedFns<T> {
    /// The table for `T`.
    pub const NEW: Self = Self {
        erased: DataFns::of::<T>(),
        may_hold_entities: T::ENTITIES,
        places: T::PLACES,
        decode: T::decode,
        encode_slice: |values, out| out.slice(values),
        #[cfg(feature = "save")]
        decode_slice: |count, input, values| input.slice(count, values),
    };
}
