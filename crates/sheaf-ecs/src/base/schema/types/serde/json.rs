//! Presenting a `Value` as JSON would, for serde types that rely on JSON's conversions: of keys to
//! strings, of `Some` to its contents, of `None` to a unit, and of every number to a wide one.

use serde::de::DeserializeOwned;
use serde::ser::{Error, Serialize, Serializer};

use super::from_value::outer_form;
use crate::base::schema::Value;

pub(super) fn through_json<T: DeserializeOwned>(value: &Value) -> Option<T> {
    serde_json::from_str(&serde_json::to_string(&Untagged(value)).ok()?).ok()
}

/// Serialises as the Rust value did that it was made of.
struct Untagged<'v>(&'v Value);

impl Serialize for Untagged<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if let Some(entries) = self.0.entries() {
            return out.collect_map(entries.into_iter().map(|(key, item)| (Self(key), Self(item))));
        }
        match self.0 {
            Value::Bool(flag) => flag.serialize(out),
            Value::U128(number) => number.serialize(out),
            Value::F32(number) if number.is_finite() => number.serialize(out),
            Value::F64(number) if number.is_finite() => number.serialize(out),
            Value::Char(letter) => letter.serialize(out),
            Value::String(text) => text.serialize(out),
            Value::Entity(entity) => entity.serialize(out),
            Value::Duration(time) => time.serialize(out),
            Value::Option(inner) => inner.as_deref().map(Self).serialize(out),
            Value::List(items) | Value::Set(items) => out.collect_seq(items.iter().map(Self)),
            Value::Record(fields) if fields.is_empty() => out.serialize_unit(),
            Value::Record(fields) => {
                out.collect_map(fields.iter().map(|(n, item)| (n, Self(item))))
            }
            Value::Variant(name, fields) => {
                Untagged(&outer_form(name, fields.clone())).serialize(out)
            }
            other => other
                .as_i128()
                .ok_or_else(|| Error::custom("JSON has no such number"))?
                .serialize(out),
        }
    }
}
