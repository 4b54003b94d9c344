//! A value as JSON, and as the text of a cell.

use std::fmt::Write;

use sheaf_ecs::schema::{Field, Record, Scalar, Shape, Variant};
use sheaf_ecs::{Entity, Schema, Value};

use crate::layout::{DANGLING, SOME, VARIANT, is_nullable, only_field};

/// The text of a cell, or `None` for null. It is JSON unless the value is a scalar or a bare variant.
pub(super) fn cell_text(schema: &Schema, value: &Value) -> Option<String> {
    match (schema.shape(), value) {
        (Shape::Scalar(_), _) => return Some(scalar_text(value)),
        (Shape::Option(_), Value::Option(None)) => return None,
        (Shape::Option(item), Value::Option(Some(inner))) if !is_nullable(&item) => {
            return cell_text(&item, inner);
        }
        (Shape::Enum(_), Value::Variant(name, fields)) if fields.is_empty() => {
            return Some(name.to_string());
        }
        (Shape::Record(fields), Value::Record(given)) => {
            if let Some((item, inner)) = only_field(&fields).zip(given.get("0")) {
                return cell_text(&item, inner);
            }
        }
        _ => {}
    }
    let mut text = String::new();
    write_json(schema, value, &mut text);
    Some(text)
}

/// All values of a type have one shape, that of its Arrow type, since readers give a column one type.
pub(super) fn write_json(schema: &Schema, value: &Value, out: &mut String) {
    match (schema.shape(), value) {
        (Shape::Any, Value::Option(None)) => write_tagged("none", out, |out| out.push_str("null")),
        (Shape::Any, _) => write_any(value, out),
        (_, Value::Option(None)) => out.push_str("null"),
        (Shape::Option(item), Value::Option(Some(inner))) if is_nullable(&item) => {
            write_object([(SOME, inner)], out, |inner, out| write_json(&item, inner, out));
        }
        (Shape::Option(item), Value::Option(Some(inner))) => write_json(&item, inner, out),
        (
            Shape::List(item) | Shape::Array(item, _) | Shape::Set(item),
            Value::List(items) | Value::Set(items),
        ) => write_list(items, out, |value, out| write_json(&item, value, out)),
        (Shape::Map(key, item), Value::Map(entries)) => match key.shape() {
            Shape::Scalar(Scalar::String) => {
                let named = entries.iter().filter_map(|(key, value)| Some((key.as_str()?, value)));
                write_object(named, out, |value, out| write_json(&item, value, out));
            }
            _ => write_list(entries, out, |entry, out| {
                let pair = [("key", (&key, &entry.0)), ("value", (&item, &entry.1))];
                write_object(pair, out, |(schema, value), out| write_json(schema, value, out));
            }),
        },
        (Shape::Record(fields), Value::Record(given)) => write_fields(&fields, given, out),
        (Shape::Enum(variants), Value::Variant(name, given)) => {
            write_variant(&variants, name, given, out)
        }
        _ => write_scalar(value, out),
    }
}

fn write_variant(variants: &[Variant<'_>], name: &str, given: &Record, out: &mut String) {
    if variants.iter().all(|variant| variant.fields().is_empty()) {
        return write_string(name, out);
    }
    let variant = variants.iter().find(|variant| variant.name() == name);
    let fields = variant.expect("a stored value conforms to its schema").fields();
    let has_tag = variants.iter().all(|variant| variant.name() != VARIANT);
    let tag = has_tag.then_some((VARIANT, None));
    let payload = (!has_tag || !given.is_empty()).then_some((name, Some(given)));
    write_object(tag.into_iter().chain(payload), out, |member, out| match member {
        Some(given) => write_fields(&fields, given, out),
        None => write_string(name, out),
    });
}

fn write_fields(fields: &[Field<'_>], given: &Record, out: &mut String) {
    let parts = fields.iter().zip(given).map(|(field, (name, value))| (name, (field, value)));
    let write = |(field, value): (&Field<'_>, &Value), out: &mut String| {
        write_json(&field.schema(), value, out);
    };
    if only_field(fields).is_some() {
        parts.for_each(|(_, part)| write(part, out));
    } else {
        write_object(parts, out, write);
    }
}

/// A value that has no schema. Where plain JSON would lose its type, a tag such as `$u8` keeps it.
fn write_any(value: &Value, out: &mut String) {
    let looks_tagged = |fields: &Record| fields.iter().any(|(name, _)| name.starts_with('$'));
    match value {
        Value::Bool(_) | Value::I64(_) | Value::String(_) => write_scalar(value, out),
        Value::F64(number) if number.is_finite() => write_scalar(value, out),
        Value::Option(None) => out.push_str("null"),
        Value::Option(Some(inner)) => write_tagged("some", out, |out| write_any(inner, out)),
        Value::List(items) => write_list(items, out, write_any),
        Value::Set(items) => write_tagged("set", out, |out| write_list(items, out, write_any)),
        Value::Map(entries) => write_tagged("map", out, |out| {
            write_list(entries, out, |(key, item), out| write_list([key, item], out, write_any));
        }),
        Value::Record(fields) if !looks_tagged(fields) => write_object(fields, out, write_any),
        Value::Record(fields) => {
            write_tagged("record", out, |out| write_object(fields, out, write_any));
        }
        Value::Variant(name, fields) => write_tagged("variant", out, |out| {
            let write = |fields: &Record, out: &mut String| write_object(fields, out, write_any);
            write_object([(&**name, fields)], out, write);
        }),
        scalar => {
            let name = Scalar::of(scalar).expect("all else is a scalar").name();
            write_tagged(name, out, |out| write_scalar(scalar, out));
        }
    }
}

fn write_tagged(tag: &str, out: &mut String, write: impl FnOnce(&mut String)) {
    _ = write!(out, "{{\"${tag}\":");
    write(out);
    out.push('}');
}

/// Readers would round an integer of 128 bits, and JSON has no `NaN`, so those are strings.
fn write_scalar(value: &Value, out: &mut String) {
    let is_bare = match value {
        Value::U128(_) | Value::I128(_) => false,
        Value::Bool(_) | Value::Duration(_) => true,
        other => other.as_f64().is_some_and(f64::is_finite),
    };
    let text = scalar_text(value);
    if is_bare { out.push_str(&text) } else { write_string(&text, out) }
}

fn scalar_text(value: &Value) -> String {
    match value {
        Value::Bool(flag) => flag.to_string(),
        // These are the shortest digits that read back the same, with an exponent if that is shorter.
        Value::F32(number) => format!("{number:?}"),
        Value::F64(number) => format!("{number:?}"),
        Value::U128(number) => number.to_string(),
        Value::Char(letter) => letter.to_string(),
        Value::String(text) => text.clone(),
        Value::Entity(Entity::DANGLING) => DANGLING.to_owned(),
        Value::Entity(entity) => entity.to_string(),
        Value::Duration(time) => {
            let nanos = format!("{:09}", time.subsec_nanos());
            format!("{}.{:0<1}", time.as_secs(), nanos.trim_end_matches('0'))
        }
        integer => integer.as_i128().expect("all other scalars are integers").to_string(),
    }
}

pub(super) fn write_string(text: &str, out: &mut String) {
    out.push_str(&serde_json::to_string(text).expect("any string is JSON"));
}

pub(super) fn write_list<T>(
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    mut write: impl FnMut(T, &mut String),
) {
    out.push('[');
    for (position, item) in items.into_iter().enumerate() {
        out.push_str(if position == 0 { "" } else { "," });
        write(item, out);
    }
    out.push(']');
}

pub(super) fn write_object<'n, T>(
    members: impl IntoIterator<Item = (&'n str, T)>,
    out: &mut String,
    mut write: impl FnMut(T, &mut String),
) {
    out.push('{');
    for (position, (name, member)) in members.into_iter().enumerate() {
        out.push_str(if position == 0 { "" } else { "," });
        write_string(name, out);
        out.push(':');
        write(member, out);
    }
    out.push('}');
}
