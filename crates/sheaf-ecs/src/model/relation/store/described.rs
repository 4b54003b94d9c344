//! Links whose payloads are held as values, for scenes.

use super::kept::KeptPayload;
use super::{Payload, RelationInfo, RelationKey, RelationStores, Rules, Side, Slots};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::name::TypeName;
use crate::base::schema::codec::{Remap, encode_value, encoded};
use crate::base::schema::{Data, Value};
use crate::model::relation::Relation;
use crate::world::World;

/// A payload of any `Data` relation. It need not be `Clone`, nor lie within its ranges.
#[derive(Clone)]
struct Described {
    info: RelationInfo,
    value: Value,
}

impl RelationInfo {
    pub(crate) fn of<R: Relation>() -> Self {
        RelationStores::default().register::<R>().info.clone()
    }

    /// `value` conforms to the relation's schema.
    pub(crate) fn payload(self, value: Value) -> Box<dyn Payload> {
        Box::new(Described { info: self, value })
    }
}

impl World {
    /// As [`relate_named`](Self::relate_named), for a relation of any world and a payload that
    /// conforms to its schema. Ranges are not checked.
    pub(crate) fn relate_unchecked(
        &mut self,
        info: &RelationInfo,
        ends: [Entity; 2],
        payload: &Value,
    ) -> Result<()> {
        if let Some(data) = info.data {
            let bytes = encoded(|out| encode_value(data.schema(), payload, out))?;
            return (info.verbs.relate_encoded)(self, ends, &bytes);
        }
        let relations = &mut self.storage.relations;
        if relations.by_key(info.key()).is_none() {
            relations.add(info.clone(), Box::new(Slots::<KeptPayload>::default()));
        }
        let store = relations.by_key(info.key()).expect("it was just looked for");
        store.kept_payload(payload.clone()).relate(self, ends[0], ends[1])
    }

    /// The live `source`'s targets in a relation of any world.
    pub(crate) fn targets_in(&self, info: &RelationInfo, source: Entity) -> Vec<Entity> {
        let stores = self.storage.relations.iter().filter(|_| self.contains(source));
        let own = stores.filter(|store| store.info.key() == info.key());
        own.flat_map(|store| store.links.neighbours(source, Side::Source)).collect()
    }

    /// Removes the link between `ends` in a relation of any world, if there is one.
    pub(crate) fn unrelate_in(&mut self, info: &RelationInfo, ends: [Entity; 2]) {
        if self.storage.relations.by_key(info.key()).is_some() {
            _ = (info.verbs.unrelate)(self, info.key(), ends);
        }
    }

    /// Every link from the live `source`, with its payload if that is `Data`.
    pub(crate) fn links_by_value(
        &self,
        source: Entity,
    ) -> impl Iterator<Item = (&RelationInfo, Entity, Option<Result<Value>>)> {
        self.storage.relations.iter().flat_map(move |store| {
            let mut targets = store.links.neighbours(source, Side::Source);
            let links = std::iter::from_fn(move || targets.next_link());
            links.map(|(link, target)| {
                (&store.info, target, store.held(link).map(|one| one.to_value()))
            })
        })
    }
}

impl Payload for Described {
    fn cloner() -> Option<fn(&Self) -> Self> {
        Some(Self::clone)
    }

    fn name(&self) -> TypeName {
        self.info.type_name()
    }

    fn key(&self) -> RelationKey {
        self.info.key()
    }

    fn rules(&self) -> Rules {
        self.info.rules
    }

    fn is_clone(&self) -> bool {
        true
    }

    fn duplicate(&self) -> Box<dyn Payload> {
        Box::new(self.clone())
    }

    fn describe(&self) -> Option<(RelationInfo, Result<Value>)> {
        Some((self.info.clone(), Ok(self.value.clone())))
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
        world.relate_unchecked(&self.info, [source, target], &self.value)
    }
}
