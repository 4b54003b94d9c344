//! The named fields of a value.

use std::sync::Arc;

use super::Value;

/// The fields of a struct, a tuple or a variant, in order. Looking one up is O(fields).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record(pub(in crate::base::schema) Vec<(Arc<str>, Value)>);

impl Record {
    /// How many fields it has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no fields.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The field `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.position(name).map(|position| &self.0[position].1)
    }

    /// The field `name`, to change.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.position(name).map(|position| &mut self.0[position].1)
    }

    /// Sets the field `name`, which goes last if it is new, and returns what it held.
    pub fn insert(&mut self, name: &str, value: impl Into<Value>) -> Option<Value> {
        if let Some(held) = self.get_mut(name) {
            return Some(std::mem::replace(held, value.into()));
        }
        self.0.push((name.into(), value.into()));
        None
    }

    /// Takes the field `name` out.
    pub fn remove(&mut self, name: &str) -> Option<Value> {
        self.position(name).map(|position| self.0.remove(position).1)
    }

    /// The names and values, in order.
    pub fn iter(&self) -> RecordIter<'_> {
        RecordIter(self.0.iter())
    }

    #[cfg(feature = "scene")]
    pub(crate) fn with_capacity(fields: usize) -> Self {
        Self(Vec::with_capacity(fields))
    }

    /// No two of the fields have the same name.
    #[cfg(feature = "scene")]
    pub(crate) fn of_distinct(fields: Vec<(Arc<str>, Value)>) -> Self {
        Self(fields)
    }

    #[cfg(feature = "scene")]
    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    pub(in crate::base::schema) fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|(own, _)| **own == *name)
    }
}

impl<'a> FromIterator<(&'a str, Value)> for Record {
    fn from_iter<I: IntoIterator<Item = (&'a str, Value)>>(fields: I) -> Self {
        Self(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }
}

/// The name and the value of each of a [`Record`]'s fields.
#[derive(Clone, Debug)]
pub struct RecordIter<'a>(std::slice::Iter<'a, (Arc<str>, Value)>);

impl<'a> Iterator for RecordIter<'a> {
    type Item = (&'a str, &'a Value);

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|(name, value)| (&**name, value))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for RecordIter<'_> {}
impl std::iter::FusedIterator for RecordIter<'_> {}

impl<'a> IntoIterator for &'a Record {
    type Item = (&'a str, &'a Value);
    type IntoIter = RecordIter<'a>;

    fn into_iter(self) -> RecordIter<'a> {
        self.iter()
    }
}
