//! Makes `Value` itself `Data`. With no schema to go by, each part is written after a tag.

use std::sync::Arc;

use super::{Record, Value};
use crate::base::schema::codec::{Codec, Decoder, Encoder, Outcome, Remap, Visit, sort_keys};
use crate::base::schema::describe::Describer;
use crate::base::schema::graph::{Kind, NodeId};
use crate::base::schema::sort::sort_distinct;
use crate::base::schema::{DataError, Scalar, scalar};

// Scalars take the tags from 0, in their order.
const OPTION: u8 = 64;
const LIST: u8 = 65;
const SET: u8 = 66;
const MAP: u8 = 67;
const RECORD: u8 = 68;
const VARIANT: u8 = 69;

impl Value {
    pub(super) fn tag(&self) -> u8 {
        match self {
            Self::Option(_) => OPTION,
            Self::List(_) => LIST,
            Self::Set(_) => SET,
            Self::Map(_) => MAP,
            Self::Record(_) => RECORD,
            Self::Variant(..) => VARIANT,
            scalar => Scalar::of(scalar).expect("all else is a scalar") as u8,
        }
    }
}

impl Codec for Value {
    fn describe(types: &mut Describer) -> NodeId {
        types.plain::<Self>(|_| Kind::Any)
    }

    fn encode(&self, out: &mut Encoder) -> Outcome {
        self.tag().encode(out)?;
        match self {
            Self::Option(option) => option.encode(out),
            Self::List(items) => items.encode(out),
            Self::Set(items) => out.set(items.iter()),
            Self::Map(entries) => out.map(entries.iter().map(|(key, value)| (key, value))),
            Self::Record(fields) => fields.0.encode(out),
            Self::Variant(name, fields) => name.encode(out).and_then(|()| fields.0.encode(out)),
            scalar => scalar::write(scalar, out),
        }
    }

    fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
        match u8::decode(input)? {
            OPTION => Codec::decode(input).map(Self::Option),
            LIST => Codec::decode(input).map(Self::List),
            SET => sort_keys(Codec::decode(input)?, |item| item).map(Self::Set),
            MAP => decode_map(input),
            RECORD => Codec::decode(input).map(|fields| Self::Record(Record(fields))),
            VARIANT => decode_variant(input),
            tag => match Scalar::ALL.get(usize::from(tag)) {
                Some(scalar) => scalar.read(input),
                None => Err(DataError::corrupt(format_args!("{tag} is not the tag of a value"))),
            },
        }
    }

    fn visit_entities(&self, visit: Visit<'_>) {
        match self {
            Self::Entity(entity) => visit(*entity),
            Self::Option(option) => option.visit_entities(visit),
            Self::List(items) | Self::Set(items) => items.visit_entities(visit),
            Self::Map(entries) => entries.visit_entities(visit),
            Self::Record(fields) | Self::Variant(_, fields) => fields.0.visit_entities(visit),
            _ => {}
        }
    }

    fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
        match self {
            Self::Entity(entity) => *entity = map(*entity),
            Self::Option(option) => option.remap_entities(map)?,
            Self::List(items) => items.remap_entities(map)?,
            Self::Set(items) => {
                items.remap_entities(map)?;
                sort_distinct(items, |item| item)
                    .then_some(())
                    .ok_or_else(DataError::keys_collide)?;
            }
            Self::Map(entries) => {
                entries.remap_entities(map)?;
                let are_distinct = sort_distinct(entries, |entry| &entry.0);
                are_distinct.then_some(()).ok_or_else(DataError::keys_collide)?;
            }
            Self::Record(fields) | Self::Variant(_, fields) => fields.0.remap_entities(map)?,
            _ => {}
        }
        Ok(())
    }
}

fn decode_map(input: &mut Decoder<'_>) -> Outcome<Value> {
    let mut entries = Vec::new();
    input.each(|input| {
        entries.push((Value::decode(input)?, Value::decode(input)?));
        Ok(())
    })?;
    sort_keys(entries, |entry| &entry.0).map(Value::Map)
}

fn decode_variant(input: &mut Decoder<'_>) -> Outcome<Value> {
    Ok(Value::Variant(Arc::decode(input)?, Record(Codec::decode(input)?)))
}
