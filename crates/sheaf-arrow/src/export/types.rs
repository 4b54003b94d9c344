//! The Arrow type of each schema.

use std::sync::Arc;

use arrow_schema::{DataType, Field as ArrowField};
use sheaf_ecs::Schema;
use sheaf_ecs::schema::{Field, Scalar, Shape, Variant};

use crate::layout::{SOME, VARIANT, bare, is_nullable, only_field};

/// Arrow's file format refuses types that nest far deeper.
const MOST_DEPTH: usize = 12;
const MOST_PARTS: usize = 1024;

/// Seconds to nine places. Arrow's own durations end at 292 years, and some readers of Parquet drop
/// their unit.
pub(super) const SECONDS: DataType = DataType::Decimal128(29, 9);

/// What Arrow cannot describe is JSON in a string: any [`Value`](sheaf_ecs::Value), a type inside
/// itself, and the parts of a type that is too deep or too wide.
pub(super) fn arrow_type(schema: &Schema) -> DataType {
    Describer { enclosing: Vec::new(), budget: MOST_PARTS }.describe(schema)
}

pub(super) fn list_of(item: DataType) -> DataType {
    DataType::List(Arc::new(ArrowField::new_list_field(item, true)))
}

struct Describer {
    enclosing: Vec<Schema>,
    budget: usize,
}

impl Describer {
    fn describe(&mut self, schema: &Schema) -> DataType {
        let schema = &bare(schema);
        if let Shape::Scalar(scalar) = schema.shape() {
            return scalar_type(scalar);
        }
        let is_itself = |outer: &Schema| outer.name() == schema.name() && outer == schema;
        let is_too_large = self.budget == 0 || self.enclosing.len() == MOST_DEPTH;
        if is_too_large || self.enclosing.iter().any(is_itself) {
            return DataType::Utf8;
        }
        self.budget -= 1;
        self.enclosing.push(schema.clone());
        let described = self.composite(schema);
        self.enclosing.pop();
        described
    }

    fn composite(&mut self, schema: &Schema) -> DataType {
        match schema.shape() {
            Shape::Option(item) if is_nullable(&item) => struct_of([(SOME, self.describe(&item))]),
            Shape::Option(item) => self.describe(&item),
            // pyarrow cannot read a null in a Parquet column of fixed-size lists.
            Shape::List(item) | Shape::Set(item) | Shape::Array(item, _) => {
                list_of(self.describe(&item))
            }
            Shape::Map(key, value) => self.map(&key, &value),
            Shape::Record(fields) => self.record(&fields),
            Shape::Enum(variants) => self.choice(&variants),
            _ => DataType::Utf8,
        }
    }

    /// Readers differ on maps whose keys are null, nested or floats, so those are lists of entries.
    fn map(&mut self, key: &Schema, value: &Schema) -> DataType {
        let has_plain_keys = matches!(bare(key).shape(), Shape::Scalar(scalar)
            if !matches!(scalar, Scalar::F32 | Scalar::F64));
        let key = ArrowField::new("key", self.describe(key), !has_plain_keys);
        let value = ArrowField::new("value", self.describe(value), true);
        let entry = DataType::Struct(vec![key, value].into());
        match has_plain_keys {
            true => DataType::Map(Arc::new(ArrowField::new("entries", entry, false)), false),
            false => list_of(entry),
        }
    }

    fn record(&mut self, fields: &[Field<'_>]) -> DataType {
        match only_field(fields) {
            Some(only) => self.describe(&only),
            // Parquet has no struct without members.
            None if fields.is_empty() => DataType::Boolean,
            None => struct_of(fields.iter().map(|one| (one.name(), self.describe(&one.schema())))),
        }
    }

    /// Parquet has no unions, so each variant's payload is a member that is null for the others.
    fn choice(&mut self, variants: &[Variant<'_>]) -> DataType {
        let filled: Vec<_> = variants.iter().filter(|one| !one.fields().is_empty()).collect();
        if filled.is_empty() || variants.iter().any(|one| one.name() == VARIANT) {
            return DataType::Utf8;
        }
        let payloads = filled.iter().map(|one| (one.name(), self.record(&one.fields())));
        struct_of([(VARIANT, DataType::Utf8)].into_iter().chain(payloads))
    }
}

fn struct_of<'n>(members: impl IntoIterator<Item = (&'n str, DataType)>) -> DataType {
    let members = members.into_iter().map(|(name, member)| ArrowField::new(name, member, true));
    DataType::Struct(members.collect())
}

fn scalar_type(scalar: Scalar) -> DataType {
    match scalar {
        Scalar::Bool => DataType::Boolean,
        Scalar::U8 => DataType::UInt8,
        Scalar::U16 => DataType::UInt16,
        Scalar::U32 => DataType::UInt32,
        Scalar::U64 | Scalar::Entity => DataType::UInt64,
        Scalar::I8 => DataType::Int8,
        Scalar::I16 => DataType::Int16,
        Scalar::I32 => DataType::Int32,
        Scalar::I64 => DataType::Int64,
        Scalar::F32 => DataType::Float32,
        Scalar::F64 => DataType::Float64,
        Scalar::Duration => SECONDS,
        _ => DataType::Utf8,
    }
}
