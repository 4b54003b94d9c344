//! A serde serializer that builds a `Value`.

use std::sync::Arc;

use serde::ser::{self, Serialize};

use super::ENTITY;
use crate::base::entity::Entity;
use crate::base::schema::codec::{Outcome, sort_keys, too_deep};
use crate::base::schema::{DataError, Record, Value};

#[derive(Clone, Copy)]
pub(super) struct ToValue {
    pub(super) depth_left: u32,
}

/// The parts so far of a sequence, a map or a struct, which may be the payload of a variant.
pub(super) struct Parts {
    outer: ToValue,
    variant: Option<&'static str>,
    names: Vec<Arc<str>>,
    values: Vec<Value>,
}

impl ToValue {
    fn inner<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        value.serialize(Self { depth_left: self.depth_left.checked_sub(1).ok_or_else(too_deep)? })
    }

    fn parts(self, variant: Option<&'static str>) -> Outcome<Parts> {
        Ok(Parts { outer: self, variant, names: Vec::new(), values: Vec::new() })
    }
}

macro_rules! scalars {
    ($($method:ident $ty:ty),*) => {$(
        fn $method(self, scalar: $ty) -> Outcome<Value> {
            Ok(scalar.into())
        }
    )*};
}

impl ser::Serializer for ToValue {
    type Ok = Value;
    type Error = DataError;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    scalars!(serialize_bool bool, serialize_char char, serialize_str &str);
    scalars!(serialize_f32 f32, serialize_f64 f64, serialize_u128 u128, serialize_i128 i128);
    scalars!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64);
    scalars!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);

    fn serialize_bytes(self, bytes: &[u8]) -> Outcome<Value> {
        Ok(bytes.to_vec().into())
    }

    fn serialize_none(self) -> Outcome<Value> {
        Ok(Value::Option(None))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        Ok(Some(self.inner(value)?).into())
    }

    fn serialize_unit(self) -> Outcome<Value> {
        Ok(Record::default().into())
    }

    fn serialize_unit_struct(self, _: &str) -> Outcome<Value> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Outcome<Value> {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &str,
        value: &T,
    ) -> Outcome<Value> {
        match self.inner(value)? {
            Value::U64(bits) if name == ENTITY => {
                Entity::from_bits(bits).map(Value::Entity).map_err(ser::Error::custom)
            }
            value => Ok(value),
        }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Outcome<Value> {
        Ok(Value::record([(variant, self.inner(value)?)]))
    }

    fn serialize_seq(self, _: Option<usize>) -> Outcome<Parts> {
        self.parts(None)
    }

    fn serialize_tuple(self, _: usize) -> Outcome<Parts> {
        self.parts(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Outcome<Parts> {
        self.parts(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Outcome<Parts> {
        self.parts(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Parts> {
        self.parts(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Outcome<Parts> {
        self.parts(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Outcome<Parts> {
        self.parts(Some(variant))
    }
}

impl Parts {
    fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        self.outer.inner(value).map(|value| self.values.push(value))
    }
}

fn in_variant(variant: Option<&str>, payload: Value) -> Outcome<Value> {
    Ok(match variant {
        Some(variant) => Value::record([(variant, payload)]),
        None => payload,
    })
}

macro_rules! sequences {
    ($($name:ident $method:ident),*) => {$(
        impl ser::$name for Parts {
            type Ok = Value;
            type Error = DataError;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
                self.push(value)
            }

            fn end(self) -> Outcome<Value> {
                in_variant(self.variant, Value::List(self.values))
            }
        }
    )*};
}

sequences!(SerializeSeq serialize_element, SerializeTuple serialize_element);
sequences!(SerializeTupleStruct serialize_field, SerializeTupleVariant serialize_field);

macro_rules! structs {
    ($($name:ident),*) => {$(
        impl ser::$name for Parts {
            type Ok = Value;
            type Error = DataError;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Outcome {
                self.names.push(name.into());
                self.push(value)
            }

            fn end(self) -> Outcome<Value> {
                let fields = self.names.into_iter().zip(self.values).collect();
                in_variant(self.variant, Value::Record(Record(fields)))
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Parts {
    type Ok = Value;
    type Error = DataError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome {
        self.push(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        self.push(value)
    }

    fn end(self) -> Outcome<Value> {
        let mut values = self.values.into_iter();
        let entries = std::iter::from_fn(|| values.next().zip(values.next())).collect();
        sort_keys(entries, |entry| &entry.0).map(Value::Map)
    }
}
