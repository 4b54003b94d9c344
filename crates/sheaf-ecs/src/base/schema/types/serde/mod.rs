//! Stores a `#[data(serde)]` field as the `Value` that serde describes it to be.
//!
//! Enums take serde's usual outer form: a variant's name, or a record of that name and the payload.

mod from_value;
mod to_value;

use std::fmt::{self, Display};

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use self::from_value::FromValue;
use self::to_value::ToValue;
use crate::base::entity::Entity;
use crate::base::schema::codec::{
    Codec, Decoder, Encoder, Lend, LendMut, MAX_DEPTH, Outcome, Remap, Visit,
};
use crate::base::schema::describe::Describer;
use crate::base::schema::graph::NodeId;
use crate::base::schema::{DataError, DataErrorKind, Value};
use crate::model::archetype::Id;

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

    fn encode(&self, out: &mut Encoder) -> Outcome {
        value_of(self)?.encode(out)
    }

    fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
        Self::deserialize(FromValue(Value::decode(input)?))
    }

    /// A field that cannot be serialised has no entities that could be saved or remapped.
    fn visit_entities(&self, visit: Visit<'_>) {
        value_of(self).iter().for_each(|value| value.visit_entities(visit));
    }

    fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
        let (mut value, mut changed) = (value_of(self)?, false);
        value.remap_entities(&mut |old| {
            let new = map(old);
            changed |= new != old;
            new
        })?;
        if changed {
            *self = Self::deserialize(FromValue(value))?;
        }
        Ok(())
    }

    fn lend(&self, to: Lend<'_>) -> Outcome {
        to(&value_of(self)?)
    }

    fn lend_mut(&mut self, to: LendMut<'_>) -> Outcome {
        let mut value = value_of(self)?;
        to(&mut value)?;
        Self::deserialize(FromValue(value)).map(|new| *self = new)
    }
}

fn value_of(field: &impl Serialize) -> Outcome<Value> {
    field.serialize(ToValue { depth_left: MAX_DEPTH })
}

impl ser::Error for DataError {
    fn custom<T: Display>(problem: T) -> Self {
        Self::new(DataErrorKind::Custom, problem)
    }
}

impl de::Error for DataError {
    fn custom<T: Display>(problem: T) -> Self {
        Self::new(DataErrorKind::Custom, problem)
    }
}

impl<A> Serialize for Id<A> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.entity().serialize(serializer)
    }
}

impl<'de, A> Deserialize<'de> for Id<A> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Entity::deserialize(deserializer).map(Self::new)
    }
}

impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(ENTITY, &self.to_bits())
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bits;

        impl<'de> de::Visitor<'de> for Bits {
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

        deserializer.deserialize_newtype_struct(ENTITY, Bits)
    }
}
