//! The form of a map whose order matters, which only a `serde` field can have.
//!
//! A [`Value::Map`] is always ascending. Any other map is the variant `$ordered`, whose fields
//! `$keys` and `$values` are lists of one length.

use super::{Record, Value};

impl Value {
    /// The keys and the values of a map in the ordered form.
    pub(in crate::base::schema) fn as_ordered_map(&self) -> Option<(&[Value], &[Value])> {
        let Self::Variant(_, Record(fields)) = self else { return None };
        let [(first, Self::List(keys)), (second, Self::List(values))] = &fields[..] else {
            return None;
        };
        let is_map = **first == *"$keys" && **second == *"$values" && keys.len() == values.len();
        is_map.then_some((keys, values))
    }
}

#[cfg(feature = "serde")]
impl Value {
    pub(in crate::base::schema) const ORDERED: &str = "$ordered";

    /// `entries` in the ordered form, as the variant `name`.
    pub(in crate::base::schema) fn ordered_map(name: &str, entries: Vec<(Self, Self)>) -> Self {
        let (keys, values) = entries.into_iter().unzip();
        Self::variant(name, [("$keys", Self::List(keys)), ("$values", Self::List(values))])
    }

    /// The entries of a map in either form.
    pub(in crate::base::schema) fn entries(&self) -> Option<Vec<(&Self, &Self)>> {
        match self {
            Self::Map(entries) => Some(entries.iter().map(|(key, value)| (key, value)).collect()),
            _ => self.as_ordered_map().map(|(keys, values)| keys.iter().zip(values).collect()),
        }
    }

    /// Moves the entries out of a map in either form.
    pub(in crate::base::schema) fn take_entries(&mut self) -> Option<Vec<(Self, Self)>> {
        let is_ordered = self.as_ordered_map().is_some();
        match self {
            Self::Map(entries) => Some(std::mem::take(entries)),
            Self::Variant(_, Record(fields)) if is_ordered => match &mut fields[..] {
                [(_, Self::List(keys)), (_, Self::List(values))] => {
                    Some(keys.drain(..).zip(values.drain(..)).collect())
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The values that lie directly inside this one.
    pub(in crate::base::schema) fn parts_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Option(inner) => inner.as_deref_mut().into_iter().collect(),
            Self::List(items) | Self::Set(items) => items.iter_mut().collect(),
            Self::Map(entries) => {
                entries.iter_mut().flat_map(|(key, value)| [key, value]).collect()
            }
            Self::Record(Record(fields)) | Self::Variant(_, Record(fields)) => {
                fields.iter_mut().map(|(_, value)| value).collect()
            }
            _ => Vec::new(),
        }
    }
}
