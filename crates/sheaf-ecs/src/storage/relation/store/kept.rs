//! Relations that were kept from a save: they have a name, rules and a schema, but no Rust type.

use std::any::TypeId;

use super::{Payload, RelationInfo, RelationKey, RelationStores, Rules, Slots, Store};
use crate::base::entity::Entity;
use crate::base::error::{Result, TypeKind};
use crate::base::name::TypeName;
use crate::base::schema::codec::{Remap, decode_value};
use crate::base::schema::{Data, Schema, Value};
use crate::base::serial::next_serial;
use crate::storage::resource::Boxed;

/// A payload that knows its relation, as a Rust type would.
#[derive(Clone)]
pub(crate) struct KeptPayload {
    pub(super) value: Value,
    relation: (RelationKey, TypeName, Rules),
}

impl RelationStores {
    /// Adds a kept relation, and returns its position.
    pub(crate) fn add_kept(&mut self, name: &str, rules: Rules, schema: Schema) -> usize {
        let info = RelationInfo {
            #[cfg(feature = "save")]
            marks: None,
            name: name.to_owned(),
            path: "a relation kept from a save",
            type_id: TypeId::of::<KeptPayload>(),
            rules,
            is_clone: true,
            data: None,
            single_version: false,
            no_checksum: false,
            decode: |info, input| {
                let schema = info.schema().expect("a kept relation has a schema");
                Ok(KeptPayload::new(info, decode_value(schema, input)?))
            },
            new_payloads: || Box::new(Slots::<KeptPayload>::default()),
            kept: Some((next_serial(), schema)),
            needs_drop: true,
        };
        self.add(info)
    }
}

impl Store {
    /// A payload for this kept relation. `value` conforms to its schema.
    pub(crate) fn kept_payload(&self, value: Value) -> Box<KeptPayload> {
        KeptPayload::new(&self.info, value)
    }
}

impl KeptPayload {
    fn new(info: &RelationInfo, value: Value) -> Box<Self> {
        Box::new(Self { value, relation: (info.key(), info.type_name(), info.rules) })
    }
}

impl Payload for KeptPayload {
    fn cloner() -> Option<fn(&Self) -> Self> {
        Some(Self::clone)
    }

    fn name(&self) -> TypeName {
        self.relation.1.clone()
    }

    fn key(&self) -> RelationKey {
        self.relation.0
    }

    fn rules(&self) -> Rules {
        self.relation.2
    }

    fn is_clone(&self) -> bool {
        true
    }

    fn duplicate(&self) -> Box<dyn Payload> {
        Box::new(self.clone())
    }

    fn entities(&self) -> Vec<Entity> {
        let mut entities = Vec::new();
        self.value.for_each_entity(|entity| entities.push(entity));
        entities
    }

    fn map_entities(&mut self, map: Remap<'_>) -> Result<()> {
        Data::map_entities(&mut self.value, map)
    }

    fn admit(self: Box<Self>, stores: &mut RelationStores) -> Result<Boxed> {
        match stores.find(self.key()) {
            Some(_) => Ok(self),
            None => Err(TypeKind::Relation.unknown(&self.name().to_string(), None, None)),
        }
    }
}
