//! Stores a `#[data(serde)]` field as the `Value` that serde describes it to be.
//!
//! Enums take serde's usual outer form: a variant's name, or a record of that name and the payload.

mod from_value;
mod json;
mod order;
mod to_value;

use std::cell::Cell;
use std::fmt::{self, Display};

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use self::from_value::FromValue;
use self::to_value::to_value;
use crate::base::entity::Entity;
use crate::base::schema::codec::{
    Codec, Decoder, Encoder, Lend, LendMut, Outcome, Remap, Visit, encoded,
};
use crate::base::schema::describe::Describer;
use crate::base::schema::graph::NodeId;
use crate::base::schema::{DataError, DataErrorKind, Value};

/// The name by which an entity is recognised among other newtypes, so that it can be remapped.
const ENTITY: &str = "sheaf_ecs::Entity";

/// Stores a `#[data(serde)]` field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored through serde",
    note = "`#[data(serde)]` needs `#[derive(serde::Serialize, serde::Deserialize)]` on `{Self}`"
)]
#[allow(missing_docs, reason = "each is as its namesake in `Codec`")]
pub trait ViaSerde: Sized {
    const ENTITIES: bool = true;

    fn describe(types: &mut Describer) -> NodeId;
    fn encode(&self, out: &mut Encoder) -> Outcome;
    fn decode(input: &mut Decoder<'_>) -> Outcome<Self>;
    fn visit_entities(&self, visit: Visit<'_>);
    fn remap_entities(&mut self, map: Remap<'_>) -> Outcome;
    fn lend(&self, to: Lend<'_>) -> Outcome;
    fn lend_mut(&mut self, to: LendMut<'_>) -> Outcome;
}

// As supertraits, these bounds would be reported many times over, and without the note above.
#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> ViaSerde for T {
    fn describe(types: &mut Describer) -> NodeId {
        Value::describe(types)
    }

    /// serde does not promise that a type reads what it writes, so that is tried before it is stored.
    fn encode(&self, out: &mut Encoder) -> Outcome {
        let start = out.bytes().len();
        value_of(self)?.encode(out)?;
        if out.is_hashing() {
            return Ok(());
        }
        read::<Self>(&mut Decoder::new(&out.bytes()[start..])).map(drop).map_err(|error| {
            let problem = format!("serde cannot read what it writes of this: {}", error.problem());
            DataError::new(DataErrorKind::Custom, problem).with_help(
                "make `Deserialize` agree with `Serialize`; a field that is skipped needs `default`",
            )
        })
    }

    fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
        read(input)
    }

    /// A field that cannot be serialised has no entities that could be saved or remapped.
    fn visit_entities(&self, visit: Visit<'_>) {
        value_of(self).iter().for_each(|value| value.visit_entities(visit));
    }

    fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
        let mut value = value_of(self)?;
        let mut count = 0;
        let mut changed = false;
        value.remap_entities(&mut |old| {
            let new = map(old);
            count += 1;
            changed |= new != old;
            new
        })?;
        if changed {
            let remapped: Self = rebuild(&value)?;
            // serde presents a set as a list, so only the set itself finds that two keys became one.
            let mut kept = 0;
            to_value(&remapped)?.0.visit_entities(&mut |_| kept += 1);
            if kept < count {
                return Err(DataError::keys_collide());
            }
            *self = remapped;
        }
        Ok(())
    }

    fn lend(&self, to: Lend<'_>) -> Outcome {
        to(&value_of(self)?)
    }

    fn lend_mut(&mut self, to: LendMut<'_>) -> Outcome {
        let mut value = value_of(self)?;
        to(&mut value)?;
        rebuild(&value).map(|new| *self = new)
    }
}

fn value_of<T: Serialize + DeserializeOwned>(field: &T) -> Outcome<Value> {
    let (mut value, has_doubts) = to_value(field)?;
    if has_doubts {
        let round_trip = |value: &Value| Some(to_value(&rebuild::<T>(value).ok()?).ok()?.0);
        order::resolve_doubts(&mut value, &round_trip);
    }
    Ok(value)
}

fn rebuild<T: Serialize + DeserializeOwned>(value: &Value) -> Outcome<T> {
    read(&mut Decoder::new(&encoded(|out| value.encode(out))?))
}

thread_local! {
    /// Counts the points at which a type may have misread a value without failing. An untagged enum
    /// swallows a variant's error and tries the next, and JSON has no `Some(None)`.
    static DOUBTS: Cell<u64> = const { Cell::new(0) };
}

fn doubt_the_reading() {
    DOUBTS.set(DOUBTS.get() + 1);
}

/// Reads the value exactly as it is. A type that refuses or misreads that is offered looser readings.
fn read<T: Serialize + DeserializeOwned>(input: &mut Decoder<'_>) -> Outcome<T> {
    let bytes = input.rest();
    let doubts = DOUBTS.get();
    let exact = T::deserialize(FromValue(Value::decode(input)?));
    if exact.is_ok() && DOUBTS.get() == doubts {
        return exact;
    }
    let mut value = Value::decode(&mut Decoder::new(bytes))?;
    match exact {
        Ok(exact) if is_written_as(&exact, &value) => Ok(exact),
        Ok(exact) => {
            let loose = json::through_json(&value).filter(|loose| is_written_as(loose, &value));
            Ok(loose.unwrap_or(exact))
        }
        Err(refusal) => json::through_json(&value).ok_or(refusal).or_else(|refusal| {
            units_to_structs(&mut value);
            T::deserialize(FromValue(value)).map_err(|_| refusal)
        }),
    }
}

fn is_written_as<T: Serialize>(field: &T, value: &Value) -> bool {
    to_value(field).is_ok_and(|(written, _)| order::differ_only_in_order(written, value.clone()))
}

/// A scene's `{}` and a file of format 1 give a struct without fields as the empty record.
fn units_to_structs(value: &mut Value) {
    match value {
        Value::Record(fields) if fields.is_empty() => *value = Value::Map(Vec::new()),
        _ => value.parts_mut().into_iter().for_each(units_to_structs),
    }
}

impl ser::Error for DataError {
    fn custom<T: Display>(problem: T) -> Self {
        Self::new(DataErrorKind::Custom, problem)
    }
}

impl de::Error for DataError {
    fn custom<T: Display>(problem: T) -> Self {
        doubt_the_reading();
        Self::new(DataErrorKind::Custom, problem)
    }
}

impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(ENTITY, &self.to_bits())
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct EntityVisitor;

        impl<'de> de::Visitor<'de> for EntityVisitor {
            type Value = Entity;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an entity")
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                bits: D,
            ) -> Result<Entity, D::Error> {
                Entity::from_bits(u64::deserialize(bits)?).map_err(de::Error::custom)
            }
        }

        deserializer.deserialize_newtype_struct(ENTITY, EntityVisitor)
    }
}
