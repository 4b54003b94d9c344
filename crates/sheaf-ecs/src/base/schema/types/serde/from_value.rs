//! A serde deserializer that reads a `Value`.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};

use crate::base::schema::codec::Outcome;
use crate::base::schema::{DataError, Record, Value};

pub(super) struct FromValue(pub(super) Value);

type EntryPair = (FromValue, FromValue);

fn entries<'de>(
    all: Vec<(Value, Value)>,
) -> MapDeserializer<'de, impl Iterator<Item = EntryPair>, DataError> {
    MapDeserializer::new(all.into_iter().map(|(key, value)| (FromValue(key), FromValue(value))))
}

fn named(fields: Record) -> Vec<(Value, Value)> {
    fields.0.into_iter().map(|(name, value)| (Value::from(&*name), value)).collect()
}

impl<'de> Deserializer<'de> for FromValue {
    type Error = DataError;

    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        match self.0 {
            Value::Bool(value) => visitor.visit_bool(value),
            Value::U8(value) => visitor.visit_u8(value),
            Value::U16(value) => visitor.visit_u16(value),
            Value::U32(value) => visitor.visit_u32(value),
            Value::U64(value) => visitor.visit_u64(value),
            Value::U128(value) => visitor.visit_u128(value),
            Value::I8(value) => visitor.visit_i8(value),
            Value::I16(value) => visitor.visit_i16(value),
            Value::I32(value) => visitor.visit_i32(value),
            Value::I64(value) => visitor.visit_i64(value),
            Value::I128(value) => visitor.visit_i128(value),
            Value::F32(value) => visitor.visit_f32(value),
            Value::F64(value) => visitor.visit_f64(value),
            Value::Char(value) => visitor.visit_char(value),
            Value::String(value) => visitor.visit_string(value),
            Value::Entity(entity) => visitor.visit_u64(entity.to_bits()),
            Value::Duration(time) => {
                let parts = vec![Value::U64(time.as_secs()), Value::U32(time.subsec_nanos())];
                Self(Value::List(parts)).deserialize_any(visitor)
            }
            Value::Option(None) => visitor.visit_none(),
            Value::Option(Some(value)) => {
                if matches!(*value, Value::Option(None)) {
                    super::doubt_the_reading();
                }
                visitor.visit_some(Self(*value))
            }
            Value::List(items) | Value::Set(items) => {
                SeqDeserializer::new(items.into_iter().map(Self)).deserialize_any(visitor)
            }
            Value::Map(all) => entries(all).deserialize_any(visitor),
            Value::Record(fields) if fields.is_empty() => visitor.visit_unit(),
            Value::Record(fields) => entries(named(fields)).deserialize_any(visitor),
            Value::Variant(..) if self.0.as_ordered_map().is_some() => {
                entries(self.0.take_entries().unwrap_or_default()).deserialize_any(visitor)
            }
            Value::Variant(name, fields) => {
                Self(outer_form(&name, fields)).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.0 {
            Value::Option(_) => self.deserialize_any(visitor),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let byte = |item: &Value| if let Value::U8(byte) = item { Some(*byte) } else { None };
        if let Value::List(items) = &self.0
            && let Some(bytes) = items.iter().map(byte).collect()
        {
            return visitor.visit_byte_buf(bytes);
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &str,
        visitor: V,
    ) -> Outcome<V::Value> {
        // serde_json's `RawValue` writes itself as a struct, and asks for that under this name.
        if name.starts_with("$serde_json::") {
            return self.deserialize_any(visitor);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.0 {
            // Not a unit here, even if it is empty.
            Value::Record(fields) => entries(named(fields)).deserialize_any(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.0 {
            Value::String(variant) => visitor.visit_enum(variant.into_deserializer()),
            Value::Record(fields) if fields.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(named(fields))))
            }
            Value::Map(all) if all.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(all)))
            }
            Value::Variant(variant, fields) => {
                Self(outer_form(&variant, fields)).deserialize_enum(name, variants, visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string
        unit unit_struct seq tuple tuple_struct identifier ignored_any
    }
}

pub(super) fn outer_form(variant: &str, fields: Record) -> Value {
    if fields.is_empty() { variant.into() } else { Value::record([(variant, fields.into())]) }
}

impl IntoDeserializer<'_, DataError> for FromValue {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
