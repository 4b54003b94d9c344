//! Links of a relation of any world, with their payloads as values, for scenes.

use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::storage::relation::{RelationInfo, Side};
use crate::world::World;

impl World {
    /// As [`relate_named`](Self::relate_named), for a payload that conforms to the relation's
    /// schema. Ranges are not checked.
    pub(crate) fn relate_unchecked(
        &mut self,
        info: &RelationInfo,
        ends: [Entity; 2],
        payload: &Value,
    ) -> Result<()> {
        let mut world = self.guard();
        world.relate_any(ends, info.clone().payload(payload.clone()))?;
        world.fit_state_to_link(info.key(), ends);
        Ok(())
    }

    /// The targets of `source`, if it is alive.
    pub(crate) fn targets_in(&self, info: &RelationInfo, source: Entity) -> Vec<Entity> {
        let store = self.storage().relations.find(info.key()).filter(|_| self.contains(source));
        store
            .iter()
            .flat_map(|stores| stores[source.realm()].links.neighbours(source, Side::Source))
            .collect()
    }

    /// Removes the link between `ends`, if there is one.
    pub(crate) fn unrelate_in(&mut self, info: &RelationInfo, ends: [Entity; 2]) {
        _ = self.guard().unrelate(info.key(), ends);
    }

    /// Every link from the live `source`, with its payload if that is `Data`.
    pub(crate) fn links_by_value(
        &self,
        source: Entity,
    ) -> impl Iterator<Item = (&RelationInfo, Entity, Option<Result<Value>>)> {
        self.storage().relations.iter_in(source.realm()).flat_map(move |store| {
            store.links_of(source, Side::Source).map(|(link, target)| {
                (&store.info, target, store.held(link).map(|one| one.to_value()))
            })
        })
    }
}
