//! One cell of any kind of table, before a schema says what it means.

use std::borrow::Cow;
use std::fmt;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, DurationMicrosecondType,
    DurationMillisecondType, DurationNanosecondType, DurationSecondType, Float16Type, Float32Type,
    Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type, UInt32Type,
    UInt64Type,
};
use arrow_array::{Array, downcast_dictionary_array};
use arrow_schema::{DataType, TimeUnit};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Quoted, TableError};

/// A level of a value takes up to three of JSON, and a value has up to 256.
const MOST_JSON_DEPTH: usize = 800;

#[derive(Debug)]
pub(super) enum Cell<'a> {
    /// A line of JSON does not mention the column.
    Missing,
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    /// The digits of a JSON number or of a decimal, which only the target type may round.
    Digits(Cow<'a, str>),
    /// Text that may spell a value of any type, JSON included.
    Text(Cow<'a, str>),
    /// A string of JSON.
    String(Cow<'a, str>),
    List(Vec<Cell<'a>>),
    Object(Vec<(Cow<'a, str>, Cell<'a>)>),
}

impl<'a> Cell<'a> {
    pub(super) fn is_blank(&self) -> bool {
        matches!(self, Self::Missing | Self::Null)
    }

    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn of_array(array: &'a dyn Array, row: usize) -> Result<Self, TableError> {
        if array.is_null(row) {
            return Ok(Self::Null);
        }
        macro_rules! at {
            ($ty:ty) => {
                array.as_primitive::<$ty>().value(row)
            };
            (decimal $ty:ty) => {
                Self::Digits(array.as_primitive::<$ty>().value_as_string(row).into())
            };
        }
        Ok(match array.data_type() {
            DataType::Null => Self::Null,
            DataType::Boolean => Self::Bool(array.as_boolean().value(row)),
            DataType::Int8 => Self::Integer(at!(Int8Type).into()),
            DataType::Int16 => Self::Integer(at!(Int16Type).into()),
            DataType::Int32 => Self::Integer(at!(Int32Type).into()),
            DataType::Int64 => Self::Integer(at!(Int64Type).into()),
            DataType::UInt8 => Self::Integer(at!(UInt8Type).into()),
            DataType::UInt16 => Self::Integer(at!(UInt16Type).into()),
            DataType::UInt32 => Self::Integer(at!(UInt32Type).into()),
            DataType::UInt64 => Self::Integer(at!(UInt64Type).into()),
            DataType::Float16 => Self::Float(at!(Float16Type).into()),
            DataType::Float32 => Self::Float(at!(Float32Type).into()),
            DataType::Float64 => Self::Float(at!(Float64Type)),
            DataType::Decimal32(..) => at!(decimal Decimal32Type),
            DataType::Decimal64(..) => at!(decimal Decimal64Type),
            DataType::Decimal128(..) => at!(decimal Decimal128Type),
            DataType::Decimal256(..) => at!(decimal Decimal256Type),
            DataType::Duration(TimeUnit::Second) => seconds(at!(DurationSecondType), 0),
            DataType::Duration(TimeUnit::Millisecond) => seconds(at!(DurationMillisecondType), 3),
            DataType::Duration(TimeUnit::Microsecond) => seconds(at!(DurationMicrosecondType), 6),
            DataType::Duration(TimeUnit::Nanosecond) => seconds(at!(DurationNanosecondType), 9),
            DataType::Utf8 => Self::Text(array.as_string::<i32>().value(row).into()),
            DataType::LargeUtf8 => Self::Text(array.as_string::<i64>().value(row).into()),
            DataType::Utf8View => Self::Text(array.as_string_view().value(row).into()),
            _ => return Self::of_nested(array, row),
        })
    }

    fn of_nested(array: &'a dyn Array, row: usize) -> Result<Self, TableError> {
        let list = |items: &'a dyn Array, start: usize, len: usize| {
            let cells = (start..start + len).map(|item| Self::of_array(items, item));
            cells.collect::<Result<_, _>>().map(Self::List)
        };
        macro_rules! with_offsets {
            ($lists:expr, $items:ident) => {{
                let lists = $lists;
                let start = lists.value_offsets()[row] as usize;
                list(lists.$items(), start, lists.value_length(row) as usize)
            }};
        }
        match array.data_type() {
            DataType::List(_) => with_offsets!(array.as_list::<i32>(), values),
            DataType::LargeList(_) => with_offsets!(array.as_list::<i64>(), values),
            DataType::Map(..) => with_offsets!(array.as_map(), entries),
            DataType::FixedSizeList(_, len) => {
                list(array.as_fixed_size_list().values(), row * *len as usize, *len as usize)
            }
            DataType::Struct(members) => {
                let parts = members.iter().zip(array.as_struct().columns());
                let cells = parts.map(|(member, part)| {
                    Ok((member.name().as_str().into(), Self::of_array(part, row)?))
                });
                cells.collect::<Result<_, _>>().map(Self::Object)
            }
            other => downcast_dictionary_array! {
                array => {
                    let key = array.key(row);
                    key.map_or(Ok(Self::Null), |key| Self::of_array(array.values(), key))
                }
                _ => Err(TableError::new(
                    format!("no field can hold the type {other}"),
                    "cast the column to numbers or to text",
                ))
            },
        }
    }

    pub(super) fn of_json(text: &'a str) -> Result<Self, TableError> {
        let raw: &RawValue = serde_json::from_str(text).map_err(|cause| not_json(text, cause))?;
        Self::of_raw(raw.get(), 0)
    }

    /// `text` is JSON, with no space around it.
    pub(super) fn of_raw(text: &'a str, depth: usize) -> Result<Self, TableError> {
        if depth > MOST_JSON_DEPTH {
            return Err(too_deep());
        }
        let refused = |cause| not_json(text, cause);
        Ok(match text.as_bytes()[0] {
            b'n' => Self::Null,
            b't' => Self::Bool(true),
            b'f' => Self::Bool(false),
            b'"' => Self::String(serde_json::from_str::<String>(text).map_err(refused)?.into()),
            b'[' => {
                let mut cells = Vec::new();
                for item in serde_json::from_str::<Vec<&RawValue>>(text).map_err(refused)? {
                    cells.push(Self::of_raw(item.get(), depth + 1)?);
                }
                Self::List(cells)
            }
            b'{' => {
                let mut cells = Vec::new();
                for (name, member) in serde_json::from_str::<Members<'_>>(text).map_err(refused)?.0
                {
                    cells.push((name.into(), Self::of_raw(member.get(), depth + 1)?));
                }
                Self::Object(cells)
            }
            _ => Self::Digits(text.into()),
        })
    }
}

/// A few words on what the cell holds.
impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing | Self::Null => f.write_str("null"),
            Self::Bool(flag) => write!(f, "`{flag}`"),
            Self::Integer(number) => write!(f, "`{number}`"),
            Self::Float(number) => write!(f, "`{number:?}`"),
            Self::Digits(text) | Self::Text(text) | Self::String(text) => Quoted(text).fmt(f),
            Self::List(items) => write!(f, "a list of {}", items.len()),
            Self::Object(_) => f.write_str("an object"),
        }
    }
}

/// The members of a JSON object in their order, with any that are given twice.
pub(super) struct Members<'a>(pub(super) Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some(member) = object.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// A count of units of which a second has ten to the power of `places`.
fn seconds(units: i64, places: u32) -> Cell<'static> {
    let sign = if units < 0 { "-" } else { "" };
    let whole = units.unsigned_abs() / 10u64.pow(places);
    let part = units.unsigned_abs() % 10u64.pow(places);
    Cell::Digits(format!("{sign}{whole}.{part:0places$}", places = places as usize).into())
}

fn not_json(text: &str, cause: serde_json::Error) -> TableError {
    let problem = format!("{} is not JSON: {cause}", Quoted(text));
    TableError::new(problem, r#"write a list as `[1, 2]`, and a struct or a map as `{"x": 1}`"#)
}

pub(super) fn too_deep() -> TableError {
    TableError::new("the value is nested too deeply", "keep long chains in lists, or as entities")
}
