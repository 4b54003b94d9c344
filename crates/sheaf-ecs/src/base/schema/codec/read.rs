//! Reads bytes as a `Value`, given only their schema.

use std::sync::Arc;

use super::{Codec, Decoder, Outcome};
use crate::base::schema::graph::{Fields, Kind, MigrateFn, NodeId, Ty, VariantNode};
use crate::base::schema::sort::sort_distinct;
use crate::base::schema::{DataError, DataErrorKind, Record, Value};

#[derive(Clone, Copy)]
pub(super) struct ValueReader<'a> {
    /// For each node, the migration to run on its values as they are read. Inner values migrate
    /// first.
    pub(super) upgrades: &'a [Option<Upgrade>],
}

/// Brings the values of one type up to its current version.
#[derive(Clone)]
pub(super) struct Upgrade {
    pub(super) name: Arc<str>,
    pub(super) to: u32,
    pub(super) migrate: MigrateFn,
}

/// The one value that `bytes` hold.
pub(in crate::base::schema) fn value_of(ty: Ty<'_>, bytes: &[u8]) -> Outcome<Value> {
    let mut input = Decoder::new(bytes);
    let value = ValueReader::PLAIN.read(ty, &mut input)?;
    input.finish().map(|()| value)
}

/// Puts the entries of a set or a map in ascending order, and refuses equal keys.
pub(in crate::base::schema) fn sort_keys<T>(
    mut items: Vec<T>,
    key: fn(&T) -> &Value,
) -> Outcome<Vec<T>> {
    if !sort_distinct(&mut items, key) {
        return Err(DataError::corrupt("a set or a map has a key twice"));
    }
    Ok(items)
}

/// The variant whose position comes next in `input`.
pub(super) fn variant_among<'v, V>(variants: &'v [V], input: &mut Decoder<'_>) -> Outcome<&'v V> {
    let position = input.count()?;
    let unknown = || DataError::corrupt(format_args!("the enum has no variant number {position}"));
    variants.get(position).ok_or_else(unknown)
}

impl ValueReader<'_> {
    pub(super) const PLAIN: Self = Self { upgrades: &[] };

    pub(super) fn read(self, ty: Ty<'_>, input: &mut Decoder<'_>) -> Outcome<Value> {
        let value = input.part(|input| match ty.kind() {
            Kind::Scalar(scalar) => scalar.read(input),
            Kind::Option(item) => self.option(ty.item(*item), input),
            Kind::List(item) => self.list(ty.item(*item), input).map(Value::List),
            Kind::Array(item, len) => self.array(ty.item(*item), *len, input),
            Kind::Set(item) => self.set(ty.item(*item), input),
            Kind::Map(key, value) => self.map(ty, *key, *value, input),
            Kind::Record(fields) => self.fields(ty, fields, input).map(Value::Record),
            Kind::Enum(variants) => self.variant(ty, variants, input),
            Kind::Any => input.same_level(Value::decode),
        });
        match self.upgrades.get(ty.id.index()) {
            Some(Some(upgrade)) => upgrade.apply(ty.node().version, value?),
            _ => value,
        }
    }

    fn option(self, item: Ty<'_>, input: &mut Decoder<'_>) -> Outcome<Value> {
        let value = if bool::decode(input)? { Some(self.read(item, input)?) } else { None };
        Ok(value.into())
    }

    fn list(self, item: Ty<'_>, input: &mut Decoder<'_>) -> Outcome<Vec<Value>> {
        let mut items = Vec::new();
        for _ in 0..input.length()? {
            items.push(input.element(|input| self.read(item, input))?);
        }
        Ok(items)
    }

    fn array(self, item: Ty<'_>, len: usize, input: &mut Decoder<'_>) -> Outcome<Value> {
        let mut items = Vec::new();
        for _ in 0..len {
            items.push(self.read(item, input)?);
        }
        Ok(Value::List(items))
    }

    fn set(self, item: Ty<'_>, input: &mut Decoder<'_>) -> Outcome<Value> {
        sort_keys(self.list(item, input)?, |item| item).map(Value::Set)
    }

    fn map(
        self,
        ty: Ty<'_>,
        key: NodeId,
        value: NodeId,
        input: &mut Decoder<'_>,
    ) -> Outcome<Value> {
        let mut entries = Vec::new();
        for _ in 0..input.length()? {
            entries.push(input.element(|input| {
                Ok((self.read(ty.item(key), input)?, self.read(ty.item(value), input)?))
            })?);
        }
        sort_keys(entries, |entry| &entry.0).map(Value::Map)
    }

    fn fields(self, ty: Ty<'_>, fields: &Fields, input: &mut Decoder<'_>) -> Outcome<Record> {
        let mut record = Vec::with_capacity(fields.list.len().min(64));
        for field in &fields.list {
            let name = &field.label.name;
            let value = self.read(ty.item(field.node), input).map_err(|e| within(e, name))?;
            record.push((name.clone(), value));
        }
        Ok(Record(record))
    }

    fn variant(self, ty: Ty<'_>, all: &[VariantNode], input: &mut Decoder<'_>) -> Outcome<Value> {
        let variant = variant_among(all, input)?;
        Ok(Value::Variant(variant.label.name.clone(), self.fields(ty, &variant.fields, input)?))
    }
}

/// Adds a step to the error's path, unless that would only repeat a recursive field many times.
pub(super) fn within(error: DataError, step: impl std::fmt::Display) -> DataError {
    if error.kind() == DataErrorKind::LimitExceeded { error } else { error.within(step) }
}

impl Upgrade {
    fn apply(&self, from: u32, mut value: Value) -> Outcome<Value> {
        for version in from..self.to {
            (self.migrate)(version, &mut value).map_err(|cause| {
                let name = &self.name;
                let problem = format!("cannot migrate `{name}` from version {version}: {cause}");
                DataError::new(DataErrorKind::Custom, problem)
            })?;
        }
        Ok(value)
    }
}
