//! Relations that were kept from a save: they have a name, rules and a schema, but no Rust type.

use std::any::{Any, TypeId};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{
    LinkId, Payload, RelationInfo, RelationKey, RelationStores, Rules, Side, Slots, Store, Verbs,
};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result, TypeKind};
use crate::base::name::TypeName;
use crate::base::schema::codec::Remap;
use crate::base::schema::{Data, Schema, Value};
use crate::world::World;

/// A payload that knows its relation, as a Rust type would.
#[derive(Clone)]
pub(crate) struct KeptPayload {
    pub(super) value: Value,
    relation: (RelationKey, TypeName, Rules),
}

impl RelationStores {
    /// Adds a kept relation, and returns its position.
    pub(crate) fn add_kept(&mut self, name: &str, rules: Rules, schema: Schema) -> usize {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        let info = RelationInfo {
            name: name.to_owned(),
            path: "a relation kept from a save",
            type_id: TypeId::of::<KeptPayload>(),
            rules,
            is_clone: true,
            data: None,
            verbs: VERBS,
            kept: Some((SERIALS.fetch_add(1, Relaxed), schema)),
            needs_drop: true,
        };
        self.add(info, Box::new(Slots::<KeptPayload>::default()))
    }
}

impl Store {
    /// A payload for this kept relation. `value` conforms to its schema.
    pub(crate) fn kept_payload(&self, value: Value) -> Box<KeptPayload> {
        let relation = (self.info.key(), self.info.type_name(), self.info.rules);
        Box::new(KeptPayload { value, relation })
    }

    fn link_between(&self, [entity, target]: [Entity; 2]) -> Result<LinkId> {
        let absent = || Error::NotRelated { entity, relation: self.info.type_name(), target };
        self.links.find(entity, target).ok_or_else(absent)
    }

    fn kept_schema(&self) -> &Schema {
        self.info.schema().expect("a kept relation has a schema")
    }

    fn kept_value(&self, link: LinkId) -> &Value {
        let payload = (self.payloads.erased(link) as &dyn Any).downcast_ref::<KeptPayload>();
        &payload.expect("the relation is a kept one").value
    }
}

const VERBS: Verbs = Verbs {
    relate: |world, key, ends, value| {
        let store = world.kept_store(key, ends)?;
        let payload = store.kept_payload(store.kept_schema().conform(value)?);
        payload.relate(world, ends[0], ends[1])
    },
    #[cfg(feature = "scene")]
    relate_encoded: |_, _, _| unreachable!("a kept relation's payloads are values"),
    unrelate: |world, key, ends| {
        world.recover();
        let Ok(link) = world.kept_store(key, ends)?.link_between(ends) else { return Ok(false) };
        let now = world.storage.clock.now().stamp;
        let store = world.storage.relations.by_key(key).expect("it was just found");
        store.links.unlink(link, now);
        Ok(store.payloads.replace_boxed(link, None, now).is_some())
    },
    get: |world, key, ends, path| {
        let store = world.kept_store(key, ends)?;
        store.kept_schema().get(store.kept_value(store.link_between(ends)?), path).cloned()
    },
    set: |world, key, ends, path, new| {
        world.recover();
        let store = world.kept_store(key, ends)?;
        let mut value = store.kept_value(store.link_between(ends)?).clone();
        store.kept_schema().set(&mut value, path, new)?;
        store.kept_payload(value).relate(world, ends[0], ends[1])
    },
};

impl World {
    /// The store of one of this world's relations, if both entities are alive.
    fn kept_store(&self, key: RelationKey, ends: [Entity; 2]) -> Result<&Store> {
        ends.iter().try_for_each(|end| self.locate(*end).map(drop))?;
        let store = self.storage.relations.iter().find(|store| store.info.key() == key);
        Ok(store.expect("the key came from this world"))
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

    fn relate(self: Box<Self>, world: &mut World, source: Entity, target: Entity) -> Result<()> {
        world.recover();
        world.locate(source).and(world.locate(target))?;
        let storage = &mut world.storage;
        let (now, reach) = (storage.clock.now().stamp, storage.entities.reach());
        let unknown = || TypeKind::Relation.unknown(&self.name().to_string(), None, None);
        let store = storage.relations.by_key(self.relation.0).ok_or_else(unknown)?;
        let link = match store.links.find(source, target) {
            None if self.rules().acyclic && store.links.would_cycle(source, target) => {
                return Err(Error::RelationCycle { entity: source, relation: self.name(), target });
            }
            _ if world.journal.recording => {
                world.relate_recorded(self.relation.0, [source, target], self);
                return Ok(());
            }
            Some(link) => link,
            None => {
                if self.rules().exclusive {
                    store.unlink_all(source, Side::Source, &mut storage.displaced, now);
                }
                world.connected = true;
                store.links.link([source, target], reach, now)
            }
        };
        store.payloads.replace_boxed(link, Some(self), now);
        storage.displaced.clear();
        Ok(())
    }
}
