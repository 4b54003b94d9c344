//! Turns values into an Arrow array of the type that their schema has.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{self as arrow, ArrayRef, BooleanArray, ListArray, MapArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, FieldRef, Fields};
use sheaf_ecs::schema::{Field, Record, Shape, Variant};
use sheaf_ecs::{Schema, Value};

use super::text::cell_text;
use super::types::SECONDS;
use crate::error::TableError;
use crate::layout::{is_nullable, only_field};

type Built = Result<ArrayRef, TableError>;

/// Each of the `values` conforms to `schema`, or is `None` for a null.
pub(super) fn array(schema: &Schema, data_type: &DataType, values: &[Option<&Value>]) -> Built {
    match (schema.shape(), data_type) {
        (_, DataType::Utf8) => {
            strings(values.iter().map(|value| value.and_then(|value| cell_text(schema, value))))
        }
        (Shape::Option(item), _) => {
            let contents = project(values, |value| match value {
                Value::Option(inner) => inner.as_deref(),
                _ => None,
            });
            match data_type {
                DataType::Struct(members) if is_nullable(&item) => {
                    let some = array(&item, members[0].data_type(), &contents)?;
                    Ok(structs(members, vec![some], nulls(&contents)))
                }
                _ => array(&item, data_type, &contents),
            }
        }
        (Shape::List(item) | Shape::Set(item) | Shape::Array(item, _), _) => {
            lists(&item, data_type, values)
        }
        (Shape::Map(key, item), _) => maps([&key, &item], data_type, values),
        (Shape::Record(fields), _) => {
            records(&fields, data_type, &project(values, |value| value.fields().ok()))
        }
        (Shape::Enum(variants), DataType::Struct(members)) => choices(&variants, members, values),
        _ => Ok(scalars(data_type, values)),
    }
}

/// The `values` are lists or sets of `item`.
pub(super) fn lists(item: &Schema, data_type: &DataType, values: &[Option<&Value>]) -> Built {
    let DataType::List(element) = data_type else { unreachable!("a list's type is a list") };
    let lists = project(values, |value| match value {
        Value::List(items) | Value::Set(items) => Some(items),
        _ => None,
    });
    let offsets = offsets(&lists)?;
    let items: Vec<_> = lists.iter().flatten().copied().flatten().map(Some).collect();
    let items = array(item, element.data_type(), &items)?;
    Ok(Arc::new(ListArray::new(element.clone(), offsets, items, nulls(&lists))))
}

fn maps([key, item]: [&Schema; 2], data_type: &DataType, values: &[Option<&Value>]) -> Built {
    let (DataType::Map(entry, _) | DataType::List(entry)) = data_type else {
        unreachable!("a map's type is a map or a list")
    };
    let DataType::Struct(members) = entry.data_type() else { unreachable!("an entry is a struct") };
    let maps = project(values, |value| match value {
        Value::Map(entries) => Some(entries),
        _ => None,
    });
    let offsets = offsets(&maps)?;
    let entries = maps.iter().flatten().copied().flatten();
    let (keys, items): (Vec<_>, Vec<_>) = entries.map(|one| (Some(&one.0), Some(&one.1))).unzip();
    let keys = array(key, members[0].data_type(), &keys)?;
    let items = array(item, members[1].data_type(), &items)?;
    let entries = structs(members, vec![keys, items], None);
    let entry = FieldRef::clone(entry);
    Ok(match data_type {
        DataType::List(_) => Arc::new(ListArray::new(entry, offsets, entries, nulls(&maps))),
        _ => {
            let entries = entries.as_struct().clone();
            Arc::new(MapArray::new(entry, offsets, entries, nulls(&maps), false))
        }
    })
}

fn records(fields: &[Field<'_>], data_type: &DataType, records: &[Option<&Record>]) -> Built {
    let part = |name: &str| project(records, |record| record.get(name));
    match (only_field(fields), data_type) {
        (Some(only), _) => array(&only, data_type, &part("0")),
        (None, DataType::Struct(members)) => {
            let arrays = fields.iter().zip(members).map(|(field, member)| {
                array(&field.schema(), member.data_type(), &part(field.name()))
            });
            Ok(structs(members, arrays.collect::<Result<_, _>>()?, nulls(records)))
        }
        _ => Ok(Arc::new(BooleanArray::from_iter(records.iter().map(|one| one.map(|_| true))))),
    }
}

fn choices(variants: &[Variant<'_>], members: &Fields, values: &[Option<&Value>]) -> Built {
    let names = project(values, |value| match value {
        Value::Variant(name, _) => Some(&**name),
        _ => None,
    });
    let mut arrays = vec![strings(names.into_iter())?];
    let filled = variants.iter().filter(|variant| !variant.fields().is_empty());
    for (variant, member) in filled.zip(&members[1..]) {
        let payloads = project(values, |value| match value {
            Value::Variant(name, payload) if **name == *variant.name() => Some(payload),
            _ => None,
        });
        arrays.push(records(&variant.fields(), member.data_type(), &payloads)?);
    }
    Ok(structs(members, arrays, nulls(values)))
}

fn scalars(data_type: &DataType, values: &[Option<&Value>]) -> ArrayRef {
    macro_rules! collect {
        ($array:ident, $($pattern:pat => $native:expr),+) => {
            arrow::$array::from_iter(values.iter().map(|value| match value.as_ref()? {
                $($pattern => Some($native),)+
                _ => unreachable!("a stored value conforms to its schema"),
            }))
        };
    }
    match data_type {
        DataType::Boolean => Arc::new(collect!(BooleanArray, Value::Bool(flag) => *flag)),
        DataType::UInt8 => Arc::new(collect!(UInt8Array, Value::U8(number) => *number)),
        DataType::UInt16 => Arc::new(collect!(UInt16Array, Value::U16(number) => *number)),
        DataType::UInt32 => Arc::new(collect!(UInt32Array, Value::U32(number) => *number)),
        DataType::UInt64 => Arc::new(collect!(UInt64Array,
            Value::U64(number) => *number, Value::Entity(entity) => entity.to_bits())),
        DataType::Int8 => Arc::new(collect!(Int8Array, Value::I8(number) => *number)),
        DataType::Int16 => Arc::new(collect!(Int16Array, Value::I16(number) => *number)),
        DataType::Int32 => Arc::new(collect!(Int32Array, Value::I32(number) => *number)),
        DataType::Int64 => Arc::new(collect!(Int64Array, Value::I64(number) => *number)),
        DataType::Float32 => Arc::new(collect!(Float32Array, Value::F32(number) => *number)),
        DataType::Float64 => Arc::new(collect!(Float64Array, Value::F64(number) => *number)),
        _ => {
            let nanos = collect!(Decimal128Array, Value::Duration(time) => time.as_nanos() as i128);
            Arc::new(nanos.with_data_type(SECONDS))
        }
    }
}

fn strings(texts: impl Iterator<Item = Option<impl AsRef<str>>>) -> Built {
    let mut builder = StringBuilder::with_capacity(texts.size_hint().0, 0);
    for text in texts {
        let bytes = text.as_ref().map_or(0, |text| text.as_ref().len());
        fit_offset(builder.values_slice().len() + bytes)?;
        builder.append_option(text);
    }
    Ok(Arc::new(builder.finish()))
}

fn structs(members: &Fields, arrays: Vec<ArrayRef>, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(StructArray::new(members.clone(), arrays, nulls))
}

fn offsets<T>(lists: &[Option<&Vec<T>>]) -> Result<OffsetBuffer<i32>, TableError> {
    let lengths = lists.iter().map(|list| list.map_or(0, Vec::len));
    fit_offset(lengths.clone().sum())?;
    Ok(OffsetBuffer::from_lengths(lengths))
}

fn fit_offset(offset: usize) -> Result<(), TableError> {
    let problem = "one batch cannot hold over 2 GiB of text or 2³¹ elements in a column";
    let help = "use `batches` in place of `to_batch`, or export fewer entities at a time";
    i32::try_from(offset).map(drop).map_err(|_| TableError::new(problem, help))
}

fn project<'v, T, U: ?Sized>(
    values: &[Option<&'v T>],
    part: impl Fn(&'v T) -> Option<&'v U>,
) -> Vec<Option<&'v U>> {
    values.iter().map(|value| value.and_then(&part)).collect()
}

fn nulls<T>(values: &[Option<T>]) -> Option<NullBuffer> {
    Some(values.iter().map(Option::is_some).collect::<NullBuffer>())
        .filter(|nulls| nulls.null_count() > 0)
}
