//! A serde serializer that builds a `Value`.

use std::any::type_name;
use std::cell::Cell;
use std::sync::Arc;

use serde::ser::{self, Serialize};

use super::ENTITY;
use super::order::{Order, is_doubtful};
use crate::base::entity::Entity;
use crate::base::schema::codec::{MAX_DEPTH, Outcome, too_deep};
use crate::base::schema::{DataError, Record, Value};

/// What serde makes of `field`, and whether that has maps whose order may or may not matter.
pub(super) fn to_value<T: Serialize>(field: &T) -> Outcome<(Value, bool)> {
    let doubts = &Cell::new(false);
    let value =
        field.serialize(ToValue { depth_left: MAX_DEPTH, source: type_name::<T>(), doubts })?;
    Ok((value, doubts.get()))
}

#[derive(Clone, Copy)]
struct ToValue<'a> {
    depth_left: u32,
    /// The name of the type that is being serialised.
    source: &'static str,
    doubts: &'a Cell<bool>,
}

/// The parts so far of a sequence, a map or a struct, which may be the payload of a variant.
struct Collected<'a> {
    outer: ToValue<'a>,
    variant: Option<&'static str>,
    names: Vec<Arc<str>>,
    values: Vec<Value>,
}

impl<'a> ToValue<'a> {
    fn inner<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        let depth_left = self.depth_left.checked_sub(1).ok_or_else(too_deep)?;
        value.serialize(Self { depth_left, source: type_name::<T>(), ..self })
    }

    fn parts(self, variant: Option<&'static str>) -> Outcome<Collected<'a>> {
        Ok(Collected { outer: self, variant, names: Vec::new(), values: Vec::new() })
    }

    /// The parts of a collection that presents itself as an `I`.
    fn collection<I>(self) -> Outcome<Collected<'a>> {
        let is_telling = Order::of(type_name::<I>()) != Order::Unknown;
        Self { source: if is_telling { type_name::<I>() } else { self.source }, ..self }.parts(None)
    }
}

macro_rules! scalars {
    ($($method:ident $ty:ty),*) => {$(
        fn $method(self, scalar: $ty) -> Outcome<Value> {
            Ok(scalar.into())
        }
    )*};
}

impl<'a> ser::Serializer for ToValue<'a> {
    type Ok = Value;
    type Error = DataError;
    type SerializeSeq = Collected<'a>;
    type SerializeTuple = Collected<'a>;
    type SerializeTupleStruct = Collected<'a>;
    type SerializeTupleVariant = Collected<'a>;
    type SerializeMap = Collected<'a>;
    type SerializeStruct = Collected<'a>;
    type SerializeStructVariant = Collected<'a>;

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

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Outcome<Value> {
        let mut parts = self.collection::<I>()?;
        items.into_iter().try_for_each(|item| parts.push(&item))?;
        ser::SerializeSeq::end(parts)
    }

    fn collect_map<K: Serialize, V: Serialize, I>(self, entries: I) -> Outcome<Value>
    where
        I: IntoIterator<Item = (K, V)>,
    {
        let mut parts = self.collection::<I>()?;
        for (key, value) in entries {
            parts.push(&key)?;
            parts.push(&value)?;
        }
        ser::SerializeMap::end(parts)
    }

    fn serialize_seq(self, _: Option<usize>) -> Outcome<Collected<'a>> {
        self.parts(None)
    }

    fn serialize_tuple(self, _: usize) -> Outcome<Collected<'a>> {
        self.parts(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Outcome<Collected<'a>> {
        self.parts(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Outcome<Collected<'a>> {
        self.parts(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Collected<'a>> {
        self.parts(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Outcome<Collected<'a>> {
        self.parts(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Outcome<Collected<'a>> {
        self.parts(Some(variant))
    }
}

impl Collected<'_> {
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
        impl ser::$name for Collected<'_> {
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

impl ser::SerializeSeq for Collected<'_> {
    type Ok = Value;
    type Error = DataError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        self.push(value)
    }

    fn end(self) -> Outcome<Value> {
        Ok(Order::of(self.outer.source).list(self.values))
    }
}

sequences!(SerializeTuple serialize_element);
sequences!(SerializeTupleStruct serialize_field, SerializeTupleVariant serialize_field);

macro_rules! structs {
    ($($name:ident),*) => {$(
        impl ser::$name for Collected<'_> {
            type Ok = Value;
            type Error = DataError;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Outcome {
                self.names.push(name.into());
                self.push(value)
            }

            fn end(self) -> Outcome<Value> {
                if self.values.is_empty() {
                    // An empty record stands for a unit, which a struct cannot always be read from.
                    return in_variant(self.variant, Value::Map(Vec::new()));
                }
                let fields = self.names.into_iter().zip(self.values).collect();
                in_variant(self.variant, Value::Record(Record(fields)))
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Collected<'_> {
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
        let map = Order::of(self.outer.source).map(entries)?;
        self.outer.doubts.set(self.outer.doubts.get() || is_doubtful(&map));
        Ok(map)
    }
}
