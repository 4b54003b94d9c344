//! A value as JSON.

use std::time::Duration;

use serde_json::{Map, Number, Value as Json, json};
use sheaf_ecs::schema::Record;
use sheaf_ecs::{Entity, Value};

/// What an entity is shown as.
type Reference<'a> = &'a dyn Fn(Entity) -> Json;

pub fn to_json(value: &Value, reference: Reference<'_>) -> Json {
    let part = |value| to_json(value, reference);
    match value {
        Value::Bool(flag) => (*flag).into(),
        // By way of its shortest digits, so that `0.1` is not printed as the double that it is.
        Value::F32(number) => float(number.to_string().parse().unwrap_or(f64::NAN)),
        Value::F64(number) => float(*number),
        Value::Char(letter) => letter.to_string().into(),
        Value::String(text) => text.as_str().into(),
        Value::Entity(entity) => reference(*entity),
        Value::Duration(time) => seconds(*time),
        Value::Option(None) => Json::Null,
        Value::Option(Some(inner)) if ends_in_none(inner) => json!([part(inner)]),
        Value::Option(Some(inner)) => part(inner),
        Value::List(items) | Value::Set(items) => items.iter().map(part).collect(),
        Value::Map(entries) => {
            let named = |(key, item): &(Value, Value)| {
                Some((key.as_str()?.to_owned(), to_json(item, reference)))
            };
            let object = entries.iter().map(named).collect::<Option<Map<_, _>>>();
            let pairs =
                || entries.iter().map(|(key, item)| json!([part(key), part(item)])).collect();
            object.map_or_else(pairs, Json::Object)
        }
        Value::Record(fields) => record(fields, reference),
        Value::Variant(name, fields) if fields.is_empty() => name.to_string().into(),
        Value::Variant(name, fields) => json!({ &**name: record(fields, reference) }),
        integer => {
            let number = integer.as_i128().and_then(Number::from_i128);
            number.map_or_else(|| integer.to_string().into(), Json::Number)
        }
    }
}

/// JSON has no number for `NaN`, `inf` and `-inf`, so they are strings.
fn float(number: f64) -> Json {
    Number::from_f64(number).map_or_else(|| number.to_string().into(), Json::Number)
}

/// A time that a double would round is a string.
fn seconds(time: Duration) -> Json {
    if Duration::try_from_secs_f64(time.as_secs_f64()) == Ok(time) {
        return float(time.as_secs_f64());
    }
    format!("{}.{:09}", time.as_secs(), time.subsec_nanos()).into()
}

/// Whether it is `None`, perhaps inside `Some`s, each of which must show to be told from `None`.
fn ends_in_none(value: &Value) -> bool {
    matches!(value, Value::Option(inner) if inner.as_deref().is_none_or(ends_in_none))
}

fn record(fields: &Record, reference: Reference<'_>) -> Json {
    let values = fields.iter().map(|(_, field)| to_json(field, reference));
    match fields.get("0") {
        Some(only) if fields.len() == 1 => to_json(only, reference),
        Some(_) if fields.iter().all(|(name, _)| name.parse::<usize>().is_ok()) => values.collect(),
        _ => fields.iter().map(|(name, _)| name.to_owned()).zip(values).collect(),
    }
}
