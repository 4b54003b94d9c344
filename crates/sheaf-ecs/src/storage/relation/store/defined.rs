//! Relations that have a name, rules and a schema but no Rust type: defined, or kept from a file.

use std::any::TypeId;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::{Payload, RelationInfo, RelationKey, RelationStores, Rules, Slots};
use crate::base::error::Result;
use crate::base::name::TypeName;
use crate::base::schema::codec::{Codec, Encoder, Remap, decode_value, encode_schema};
use crate::base::schema::{Data, Schema, Value};
use crate::storage::resource::Boxed;

/// One definition, apart from any world.
pub(super) struct DefinedRelation {
    /// A hash of the rest, which is not 0. Worlds that define it alike thus have the same relation.
    pub(super) identity: u64,
    name: Arc<str>,
    rules: Rules,
    pub(super) schema: Schema,
}

/// A payload that knows its relation, as a Rust type would.
#[derive(Clone)]
pub(crate) struct DefinedPayload {
    pub(super) value: Value,
    relation: Arc<DefinedRelation>,
}

impl RelationInfo {
    /// A saved relation's name need not be that of its schema.
    pub(crate) fn defined(name: &str, rules: Rules, schema: Schema) -> Self {
        let Rules { exclusive, acyclic, cascade, one_to_one, symmetric } = rules;
        let mut out = Encoder::new();
        // Neither fails for a schema that can be saved, and any other needs only its name and rules.
        _ = (name.to_owned(), [exclusive, acyclic, cascade, one_to_one, symmetric])
            .encode(&mut out);
        _ = encode_schema(&schema, &mut out);
        let identity = xxh3_64(out.bytes()) | 1;
        Self::of_defined(Arc::new(DefinedRelation { identity, name: name.into(), rules, schema }))
    }

    fn of_defined(defined: Arc<DefinedRelation>) -> Self {
        Self {
            #[cfg(feature = "save")]
            marks: None,
            name: defined.name.to_string(),
            path: "a run-time relation",
            type_id: TypeId::of::<DefinedPayload>(),
            rules: defined.rules,
            is_clone: true,
            data: None,
            single_version: false,
            no_checksum: false,
            decode: |info, input| {
                let schema = info.schema().expect("a run-time relation has a schema");
                Ok(info.defined_payload(decode_value(schema, input)?))
            },
            new_payloads: || Box::new(Slots::<DefinedPayload>::default()),
            defined: Some(defined),
            needs_drop: true,
        }
    }

    /// A payload for this run-time relation. `value` conforms to its schema.
    pub(crate) fn defined_payload(&self, value: Value) -> Box<DefinedPayload> {
        let relation = self.defined.clone().expect("the relation has no Rust type");
        Box::new(DefinedPayload { value, relation })
    }
}

impl Payload for DefinedPayload {
    fn cloner() -> Option<fn(&Self) -> Self> {
        Some(Self::clone)
    }

    fn name(&self) -> TypeName {
        TypeName::text(self.relation.name.clone())
    }

    fn key(&self) -> RelationKey {
        RelationKey(TypeId::of::<Self>(), self.relation.identity)
    }

    fn rules(&self) -> Rules {
        self.relation.rules
    }

    #[cfg(feature = "scene")]
    fn describe(&self) -> Option<(RelationInfo, Result<Value>)> {
        Some((RelationInfo::of_defined(self.relation.clone()), Ok(self.value.clone())))
    }

    fn is_clone(&self) -> bool {
        true
    }

    fn duplicate(&self) -> Box<dyn Payload> {
        Box::new(self.clone())
    }

    fn map_entities(&mut self, map: Remap<'_>) -> Result<()> {
        Data::map_entities(&mut self.value, map)
    }

    fn admit(self: Box<Self>, stores: &mut RelationStores) -> Result<Boxed> {
        if stores.find(self.key()).is_none() {
            stores.add(RelationInfo::of_defined(self.relation.clone()));
        }
        Ok(self)
    }
}
