//! Taking the links of some entities out of their relations, and putting them back in order.

use super::Guard;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::codec::Remap;
use crate::storage::relation::{RelationKey, Side};
use crate::storage::resource::Boxed;
use crate::world::World;

/// A link that is out of its world.
pub(crate) struct TakenLink {
    relation: RelationKey,
    /// The source and the target.
    ends: [Entity; 2],
    /// For the source and then the target, the neighbour that its next link leads to, if it has
    /// one.
    followers: [Option<Entity>; 2],
    payload: Boxed,
}

impl Guard<'_> {
    /// Removes every link to or from the live `entities`. No user code runs.
    pub(crate) fn take_links(&mut self, entities: &[Entity]) -> Vec<TakenLink> {
        assert!(!self.world.journal.is_recording(), "the journal would lack the payloads");
        let now = self.stamp();
        let mut taken = Vec::new();
        for store in self.world.storage.relations.iter_all_mut() {
            let relation = store.info.key();
            for (&entity, side) in
                entities.iter().flat_map(|e| [(e, Side::Source), (e, Side::Target)])
            {
                while let Some(link) = store.links.first(entity, side) {
                    let ends = store.links.ends(link);
                    let followers = store.links.followers(link);
                    store.links.unlink(link, now);
                    let payload = store.replace_boxed(link, None, now);
                    let payload = payload.expect("every link has a payload");
                    taken.push(TakenLink { relation, ends, followers, payload });
                }
            }
        }
        taken
    }

    /// Makes the links again, and returns those that no longer fit. No user code runs, so
    /// their observers wait for [`announce_links`](Self::announce_links).
    pub(crate) fn put_back_links(&mut self, links: Vec<TakenLink>) -> Vec<TakenLink> {
        let now = self.stamp();
        let mut unfit = Vec::new();
        // Each link's followers were taken after it, so they are back before it.
        for taken in links.into_iter().rev() {
            let ends @ [source, _] = taken.ends;
            let fits = self.storage.relations.find(taken.relation).is_some_and(|stores| {
                let links = &stores[source.realm()].links;
                self.check_ends(ends).and(self.check_realms(ends, links.rules)).is_ok()
                    && links.has_room_for(ends)
            });
            let reach = self.storage.entities.of(source).reach();
            let store =
                self.world.storage.relations.of_source_mut(taken.relation, source).filter(|_| fits);
            let Some(store) = store else {
                unfit.push(taken);
                continue;
            };
            self.world.connected = true;
            let link = store.links.link(ends, reach, now);
            store.links.place_before(link, taken.followers, now);
            store.replace_boxed(link, Some(taken.payload), now);
            self.note_new_link(taken.relation, ends);
        }
        unfit
    }
}

impl TakenLink {
    /// Replaces its ends, and the entities in its payload if `world` knows the relation.
    pub(crate) fn map_entities(&mut self, world: &World, map: Remap<'_>) -> Result<()> {
        let all = self.ends.iter_mut().chain(self.followers.iter_mut().flatten());
        all.for_each(|entity| *entity = map(*entity));
        let stores = world.storage.relations.find(self.relation);
        stores.map_or(Ok(()), |stores| stores.simulated.map_payload(&mut *self.payload, map))
    }

    /// What a report calls it.
    pub(crate) fn describe(&self, world: &World) -> String {
        let store = world.storage.relations.find(self.relation);
        store
            .map_or("a link".into(), |store| format!("a link of `{}`", store.simulated.info.name()))
    }
}
