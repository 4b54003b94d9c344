//! Writes a `Value` as its schema says, which is also how a value is checked.

use std::collections::HashSet;

use super::defaults::{Budget, write_default};
use super::read::{value_of, within};
use super::{Codec, Encoder, MAX_DYNAMIC_DEPTH, Outcome, encoded};
use crate::base::schema::graph::{FieldNode, Fields, Kind, Ty, VariantNode};
use crate::base::schema::value::KeyStep;
use crate::base::schema::{DataError, DataErrorKind, Record, Scalar, Value, scalar};

pub(super) struct ValueWriter<'a> {
    /// Ranges bind what people enter. State that a program produced is kept as it is.
    ranges: bool,
    /// Where unknown fields are noted, if they are not errors.
    dropped: Option<&'a mut HashSet<String>>,
    budget: Budget,
}

/// The bytes of `value`, if its types and ranges are right.
pub(in crate::base::schema) fn checked_bytes(ty: Ty<'_>, value: &Value) -> Outcome<Vec<u8>> {
    encoded(|out| ValueWriter { ranges: true, ..ValueWriter::unchecked() }.write(ty, value, out))
}

/// The bytes of `value`, if its types are right.
pub(in crate::base::schema) fn unchecked_bytes(ty: Ty<'_>, value: &Value) -> Outcome<Vec<u8>> {
    encoded(|out| ValueWriter::unchecked().write(ty, value, out))
}

/// `value` exactly as `ty` holds it.
pub(in crate::base::schema) fn conform(ty: Ty<'_>, value: &Value) -> Outcome<Value> {
    value_of(ty, &checked_bytes(ty, value)?)
}

impl<'a> ValueWriter<'a> {
    pub(super) fn unchecked() -> Self {
        Self { ranges: false, dropped: None, budget: Budget::FULL }
    }

    pub(super) fn dropping(dropped: &'a mut HashSet<String>) -> Self {
        Self { dropped: Some(dropped), ..Self::unchecked() }
    }

    pub(super) fn write(&mut self, ty: Ty<'_>, value: &Value, out: &mut Encoder) -> Outcome {
        self.budget.earn();
        match ty.kind() {
            Kind::Scalar(scalar) => self.scalar(ty, *scalar, value, out),
            Kind::Any => value.encode(out),
            _ => out.nested_up_to(MAX_DYNAMIC_DEPTH, |out| self.composite(ty, value, out)),
        }
    }

    fn composite(&mut self, ty: Ty<'_>, value: &Value, out: &mut Encoder) -> Outcome {
        match (ty.kind(), value) {
            (Kind::Option(_), Value::Option(None)) => false.encode(out),
            (Kind::Option(item), _) => {
                let value = if let Value::Option(Some(inner)) = value { inner } else { value };
                true.encode(out).and_then(|()| self.write(ty.item(*item), value, out))
            }
            (Kind::List(item), Value::List(items) | Value::Set(items)) => {
                out.count(items.len());
                let mut items = items.iter().enumerate();
                items.try_for_each(|at| out.element(|out| self.item(ty.item(*item), at, out)))
            }
            (Kind::Array(item, len), Value::List(items)) if items.len() == *len => {
                items.iter().enumerate().try_for_each(|at| self.item(ty.item(*item), at, out))
            }
            (Kind::Set(item), Value::List(items) | Value::Set(items)) => out
                .sorted(items.iter().enumerate(), |out, at| {
                    self.item(ty.graph.ty(*item), at, out).map(|()| out.bytes.len())
                }),
            (Kind::Map(key, item), Value::Map(entries)) => {
                let types = (ty.graph.ty(*key), ty.graph.ty(*item));
                out.sorted(entries.iter(), |out, (key, item)| self.entry(types, key, item, out))
            }
            (Kind::Map(key, item), Value::Record(fields)) => {
                let types = (ty.graph.ty(*key), ty.graph.ty(*item));
                out.sorted(fields.iter(), |out, (key, item)| {
                    self.entry(types, &key.into(), item, out)
                })
            }
            (Kind::Record(fields), _) => self.payload(ty, ty.name(), fields, value, out),
            (Kind::Enum(variants), _) => self.variant(ty, variants, value, out),
            _ => Err(mismatch(ty, value)),
        }
    }

    fn scalar(&self, ty: Ty<'_>, scalar: Scalar, value: &Value, out: &mut Encoder) -> Outcome {
        let exact = Scalar::of(value) == Some(scalar);
        let value = if exact { value } else { &scalar.convert(value)? };
        if let Some(field) = ty.holder.filter(|_| self.ranges) {
            check_range(field, value)?;
        }
        scalar::write(value, out)
    }

    fn item(&mut self, ty: Ty<'_>, (index, item): (usize, &Value), out: &mut Encoder) -> Outcome {
        self.write(ty, item, out).map_err(|error| within(error, format_args!("[{index}]")))
    }

    /// Returns where the key ends.
    fn entry(
        &mut self,
        (key_ty, value_ty): (Ty<'_>, Ty<'_>),
        key: &Value,
        value: &Value,
        out: &mut Encoder,
    ) -> Outcome<usize> {
        let written = self.write(key_ty, key, out).and_then(|()| {
            let key_end = out.bytes.len();
            self.write(value_ty, value, out).map(|()| key_end)
        });
        written.map_err(|error| within(error, KeyStep(key)))
    }

    fn variant(
        &mut self,
        ty: Ty<'_>,
        variants: &[VariantNode],
        value: &Value,
        out: &mut Encoder,
    ) -> Outcome {
        let name: &str = match value {
            Value::Variant(name, _) => name,
            Value::String(name) => name,
            Value::Record(Record(fields)) if fields.len() == 1 => &fields[0].0,
            _ => return Err(mismatch(ty, value)),
        };
        let Some(position) = variants.iter().position(|one| one.label.answers_to(name)) else {
            return Err(unknown_variant(ty, variants, name));
        };
        out.count(position);
        let fields = &variants[position].fields;
        match value {
            Value::Variant(_, given) => self.fields(ty, name, fields, given, out),
            Value::Record(Record(given)) => self.payload(ty, name, fields, &given[0].1, out),
            _ => self.fields(ty, name, fields, &Record::default(), out),
        }
    }

    /// Writes fields that are given by name, by position, or bare if there is one with no name.
    fn payload(
        &mut self,
        ty: Ty<'_>,
        owner: &str,
        fields: &Fields,
        value: &Value,
        out: &mut Encoder,
    ) -> Outcome {
        match (&*fields.list, value) {
            ([only], _) if *only.label.name == *"0" && !names_only_field(only, value) => {
                self.field(ty, only, Some(value), out)
            }
            (_, Value::Record(given)) => self.fields(ty, owner, fields, given, out),
            (list, Value::List(items)) if items.len() == list.len() => {
                list.iter().zip(items).try_for_each(|(f, item)| self.field(ty, f, Some(item), out))
            }
            (list, _) => {
                let help = format!("give a record of its fields, or a list of all {}", list.len());
                Err(value.mismatch(format_args!("`{owner}`"), help))
            }
        }
    }

    fn fields(
        &mut self,
        ty: Ty<'_>,
        owner: &str,
        fields: &Fields,
        given: &Record,
        out: &mut Encoder,
    ) -> Outcome {
        let values = self.arrange(owner, fields, given)?;
        for (field, value) in fields.list.iter().zip(values) {
            self.field(ty, field, value, out)?;
        }
        Ok(())
    }

    /// The value that is given for each field.
    fn arrange<'v>(
        &mut self,
        owner: &str,
        fields: &Fields,
        given: &'v Record,
    ) -> Outcome<Vec<Option<&'v Value>>> {
        let mut values = vec![None; fields.list.len()];
        for (index, (name, value)) in given.iter().enumerate() {
            let in_place = fields.list.get(index).is_some_and(|field| *field.label.name == *name);
            let position = if in_place { Some(index) } else { fields.position(name) };
            match (position, &mut self.dropped) {
                (Some(position), _) if values[position].is_none() => values[position] = Some(value),
                (Some(position), _) => {
                    let name = &fields.list[position].label.name;
                    let problem = format!("the field `{name}` is given twice");
                    return Err(DataError::new(DataErrorKind::Duplicate, problem)
                        .with_help("give it once, by its name or by an alias"));
                }
                (None, Some(dropped)) => _ = dropped.insert(format!("{owner}.{name}")),
                (None, None) => return Err(fields.unknown(name, owner)),
            }
        }
        Ok(values)
    }

    fn field(
        &mut self,
        owner: Ty<'_>,
        field: &FieldNode,
        value: Option<&Value>,
        out: &mut Encoder,
    ) -> Outcome {
        let written = match value {
            Some(value) => self.write(owner.field(field), value, out),
            None => write_default(owner.field(field), &mut self.budget, out),
        };
        written.map_err(|error| within(error, &field.label.name))
    }
}

/// Whether `value` is the record around a newtype's field, rather than that field's own value.
fn names_only_field(only: &FieldNode, value: &Value) -> bool {
    matches!(value, Value::Record(given)
        if given.is_empty() || given.iter().any(|(name, _)| only.label.answers_to(name)))
}

pub(in crate::base::schema) fn check_range(field: &FieldNode, value: &Value) -> Outcome {
    let ordered = |low: &Value, high: &Value| match (low, high) {
        (Value::F32(low), Value::F32(high)) => low <= high,
        (Value::F64(low), Value::F64(high)) => low <= high,
        _ => low.order(high).is_le(),
    };
    let help = match (&field.min, &field.max) {
        (Some(min), Some(max)) if !ordered(min, value) || !ordered(value, max) => {
            format!("give a number from {min} to {max}")
        }
        (Some(min), None) if !ordered(min, value) => format!("give at least {min}"),
        (None, Some(max)) if !ordered(value, max) => format!("give at most {max}"),
        _ => return Ok(()),
    };
    let problem = format!("{value} is out of range");
    Err(DataError::new(DataErrorKind::OutOfRange, problem).with_help(help))
}

#[cold]
fn unknown_variant(ty: Ty<'_>, variants: &[VariantNode], name: &str) -> DataError {
    let known = variants.iter().map(|variant| &*variant.label.name);
    DataError::unknown(DataErrorKind::UnknownVariant, name, format_args!("`{}`", ty.name()), known)
}

#[cold]
fn mismatch(ty: Ty<'_>, value: &Value) -> DataError {
    let help = match ty.kind() {
        Kind::Array(_, len) => format!("give a list of exactly {len}"),
        Kind::Map(..) => "give a map".to_owned(),
        Kind::Enum(_) => "give a variant, or the name of one".to_owned(),
        _ => "give a list".to_owned(),
    };
    value.mismatch(format_args!("`{}`", ty.name()), help)
}
