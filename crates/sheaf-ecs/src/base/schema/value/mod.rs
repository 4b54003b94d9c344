//! Data that needs no Rust type.

mod compare;
mod display;
mod ordered;
mod record;
mod tagged;

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

pub use compare::Difference;
pub(super) use display::KeyStep;
pub use record::{Record, RecordIter};

use super::{Data, DataError, DataErrorKind, Scalar, path};
use crate::base::entity::Entity;
use crate::base::error::Result;

/// Any value of any [`Data`] type, or of a type defined at run time.
///
/// It is `Data` itself, so [`Data::for_each_entity`] and [`Data::map_entities`] work on it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each scalar is the Rust type of its name")]
pub enum Value {
    Bool(bool),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128(u128),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    I128(i128),
    F32(f32),
    F64(f64),
    Char(char),
    String(String),
    Entity(Entity),
    Duration(Duration),
    Option(Option<Box<Value>>),
    /// A list or an array.
    List(Vec<Value>),
    /// A set. Those that Sheaf makes are in ascending order.
    Set(Vec<Value>),
    /// A map. Those that Sheaf makes are in ascending order of key.
    Map(Vec<(Value, Value)>),
    /// A struct or a tuple.
    Record(Record),
    /// An enum's variant, by name, and its payload.
    Variant(Arc<str>, Record),
}

impl Value {
    /// A record with these fields.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Record(fields.into_iter().collect())
    }

    /// The variant `name` with these fields.
    pub fn variant<'a>(name: &str, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Variant(name.into(), fields.into_iter().collect())
    }

    /// The part at `path`, such as `"pos.x"` or `"items[2].name"`.
    pub fn get(&self, path: &str) -> Result<&Value> {
        Ok(path::get(Self::schema().ty(), self, &path::parse(path)?)?)
    }

    /// The part at `path`, to change at will. [`Schema::set`](super::Schema::set) checks types.
    pub fn get_mut(&mut self, path: &str) -> Result<&mut Value> {
        Ok(path::get_mut(Self::schema().ty(), self, &path::parse(path)?)?.0)
    }

    /// The value as a Rust type; see [`Data::from_value`].
    pub fn to<T: Data>(&self) -> Result<T> {
        T::from_value(self)
    }

    /// The fields of a record or a variant.
    pub fn fields(&self) -> Result<&Record> {
        match self {
            Self::Record(fields) | Self::Variant(_, fields) => Ok(fields),
            other => Err(other.has_no_fields().into()),
        }
    }

    /// The fields of a record or a variant, to add to or remove from.
    pub fn fields_mut(&mut self) -> Result<&mut Record> {
        match self {
            Self::Record(fields) | Self::Variant(_, fields) => Ok(fields),
            other => Err(other.has_no_fields().into()),
        }
    }

    /// A number of any type, rounded if need be.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::F32(number) => Some(number.into()),
            Self::F64(number) => Some(number),
            Self::U128(number) => Some(number as f64),
            _ => self.as_i128().map(|number| number as f64),
        }
    }

    /// An integer of any type, if it fits.
    pub fn as_i128(&self) -> Option<i128> {
        match *self {
            Self::U8(number) => Some(number.into()),
            Self::U16(number) => Some(number.into()),
            Self::U32(number) => Some(number.into()),
            Self::U64(number) => Some(number.into()),
            Self::U128(number) => number.try_into().ok(),
            Self::I8(number) => Some(number.into()),
            Self::I16(number) => Some(number.into()),
            Self::I32(number) => Some(number.into()),
            Self::I64(number) => Some(number.into()),
            Self::I128(number) => Some(number),
            _ => None,
        }
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The part that is reached by taking the field or the element at each of these positions.
    pub(crate) fn at(&self, route: &[usize]) -> &Self {
        route.iter().fold(self, |value, &position| match value {
            Self::Record(fields) => &fields.0[position].1,
            Self::List(items) => &items[position],
            _ => unreachable!("the route leads through records and arrays"),
        })
    }

    /// As [`at`](Self::at), to change.
    pub(crate) fn at_mut(&mut self, route: &[usize]) -> &mut Self {
        route.iter().fold(self, |value, &position| match value {
            Self::Record(fields) => &mut fields.0[position].1,
            Self::List(items) => &mut items[position],
            _ => unreachable!("the route leads through records and arrays"),
        })
    }

    /// The error for this value in a place that takes `expected`.
    #[cold]
    pub(super) fn mismatch(&self, expected: impl Display, help: impl Display) -> DataError {
        let problem = format!("expected {expected}, found {}", self.summary());
        DataError::new(DataErrorKind::WrongType, problem).with_help(help)
    }

    /// A few words on what the value is, however large it is.
    pub(super) fn summary(&self) -> String {
        match self {
            Self::String(text) if text.len() > 40 => "a string".to_owned(),
            Self::String(text) => format!("the string {text:?}"),
            Self::Option(None) => "`None`".to_owned(),
            Self::Option(Some(_)) => "an option".to_owned(),
            Self::List(items) => format!("a list of {}", items.len()),
            Self::Set(items) => format!("a set of {}", items.len()),
            Self::Map(_) => "a map".to_owned(),
            Self::Record(_) => "a record".to_owned(),
            Self::Variant(name, _) => format!("the variant `{name}`"),
            scalar => format!("the {} {scalar}", Scalar::of(scalar).map_or("", Scalar::name)),
        }
    }

    fn has_no_fields(&self) -> DataError {
        self.mismatch("a record or a variant", "only structs, tuples and enums have fields")
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::U64(number as u64)
    }
}

impl From<isize> for Value {
    fn from(number: isize) -> Self {
        Self::I64(number as i64)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<&Value> for Value {
    fn from(value: &Value) -> Self {
        value.clone()
    }
}

impl From<Record> for Value {
    fn from(fields: Record) -> Self {
        Self::Record(fields)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        Self::Option(option.map(|value| Box::new(value.into())))
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
