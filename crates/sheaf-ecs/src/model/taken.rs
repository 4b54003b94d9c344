//! Taking components and entities of any types out of a world, and putting them back.

use std::fmt;

use hashbrown::{HashMap, HashSet};

use crate::base::entity::{Entity, Realms, TableId};
use crate::base::error::Result;
use crate::storage::bundle::{OwnedRow, Signature};
use crate::storage::component::{ComponentId, ComponentType, Descriptor};
use crate::world::{Guard, TakenLink, World};

/// The values that [`World::take_components`] moved out of an entity. Dropping it drops them.
pub struct TakenComponents(OwnedRow);

/// All that [`World::take_entities`] moved out of a world. Dropping it drops the values.
pub struct TakenEntities {
    entities: Vec<TakenEntity>,
    links: Vec<TakenLink>,
}

struct TakenEntity {
    id: Entity,
    key: Option<String>,
    components: TakenComponents,
    /// The entity's components that were the tags of states on the stack.
    states: Vec<ComponentType>,
    /// The tag that it had only because its state was covered.
    cover: Option<&'static Descriptor>,
}

/// What [`World::put_back_entities`] did.
#[derive(Clone, Debug)]
pub struct PutBackReport {
    ids: Vec<(Entity, Entity)>,
    dropped: Vec<String>,
}

impl PutBackReport {
    /// The old id and the new one of each entity.
    pub fn ids(&self) -> &[(Entity, Entity)] {
        &self.ids
    }

    /// What no longer fitted the world, in words: a key that is in use, or a link whose other end
    /// has died or which its relation's rules now forbid.
    pub fn dropped(&self) -> &[String] {
        &self.dropped
    }
}

impl World {
    /// As [`remove_ids`](Self::remove_ids), and returns the values in place of dropping them. They
    /// need not be `Clone` or [`Data`](crate::Data).
    pub fn take_components(
        &mut self,
        entity: impl Into<Entity>,
        components: &[ComponentId],
    ) -> Result<TakenComponents> {
        let mut world = self.guard();
        let removed = world.storage().components.indexes(components)?;
        let values = world.take_values(entity.into(), removed)?;
        world.finish();
        Ok(TakenComponents(values))
    }

    /// Inserts the values, without supplying what they require. `map` gives the replacement for
    /// each entity inside a [`Data`](crate::Data) value. After an error, the values are dropped.
    pub fn put_back_components(
        &mut self,
        entity: impl Into<Entity>,
        mut taken: TakenComponents,
        mut map: impl FnMut(Entity) -> Entity,
    ) -> Result<()> {
        let mut world = self.guard();
        let (entity, location) = world.locate(entity.into())?;
        taken.map_entities(&mut map)?;
        let signature = taken.signature(&mut world);
        signature.check(world.storage(), location.table)?;
        let edge = world.find_edge(location.table, &signature);
        world.edit(entity, taken.0.moved(edge, 0))?;
        world.finish();
        Ok(())
    }

    /// Despawns the entities as [`despawn`](Self::despawn) does, and returns their components,
    /// keys and links in place of dropping them. Nothing need be `Clone` or [`Data`](crate::Data).
    ///
    /// Fails, changing nothing, if one of them is dead.
    pub fn take_entities(
        &mut self,
        entities: impl IntoIterator<Item: Into<Entity>>,
    ) -> Result<TakenEntities> {
        let mut world = self.guard();
        let mut doomed = Vec::new();
        let mut seen = HashSet::new();
        for root in entities {
            let (root, _) = world.locate(root.into())?;
            if !seen.contains(&root) {
                let mut cascade = Vec::new();
                world.storage().relations.collect_cascade(root, &mut cascade);
                doomed.extend(cascade.into_iter().filter(|entity| seen.insert(*entity)));
            }
        }
        world.announce_doomed(&doomed);
        let links = world.take_links(&doomed);
        let entities = doomed.iter().map(|entity| TakenEntity::of(*entity, &mut world)).collect();
        world.finish();
        Ok(TakenEntities { entities, links })
    }

    /// Spawns the entities again under new ids, in their states, with their keys and with their
    /// links in the old order. Requirements are not supplied. Observers run once all is in place.
    ///
    /// References between them follow, in links' ends and in [`Data`](crate::Data) components and
    /// payloads. `map` gives the replacement for every other entity there.
    pub fn put_back_entities(
        &mut self,
        taken: TakenEntities,
        mut map: impl FnMut(Entity) -> Entity,
    ) -> PutBackReport {
        let mut world = self.guard();
        let TakenEntities { mut entities, mut links } = taken;
        let mut upcoming = Realms::new(|realm| world.storage().entities[realm].upcoming());
        let mut renew = |old: Entity| {
            upcoming[old.realm()].next().expect("the world has run out of entity ids")
        };
        let ids: Vec<_> = entities.iter().map(|entity| (entity.id, renew(entity.id))).collect();
        drop(upcoming);
        let new_ids: HashMap<_, _> = ids.iter().copied().collect();
        let map = &mut |old| new_ids.get(&old).copied().unwrap_or_else(|| map(old));
        let mut dropped = Vec::new();
        for link in &mut links {
            dropped.extend(link.map_entities(&world, map).err().map(|why| why.to_string()));
        }
        for entity in &mut entities {
            dropped.extend(entity.components.map_entities(map).err().map(|why| why.to_string()));
        }

        // From here on, no user code runs until every entity is whole.
        let mut arrivals = Vec::new();
        for entity in &mut entities {
            let signature = entity.components.signature(&mut world);
            let edge = world.find_edge(TableId::EMPTY, &signature);
            let arrival = world.spawn_unannounced(None, entity.components.0.moved(edge, 0));
            let is_refused = |key: &mut String| world.set_key(arrival.entity(), key).is_err();
            dropped.extend(entity.key.take_if(is_refused).map(|key| format!("the key {key:?}")));
            arrivals.push(arrival);
        }
        let unfit = world.put_back_links(links);
        dropped.extend(unfit.iter().map(|link| link.describe(&world)));
        // An entity that belonged to no state must not join the state on top.
        for (entity, arrival) in entities.iter().zip(&mut arrivals) {
            if !entity.states.is_empty() {
                let components = world.components_mut();
                let states: Vec<_> =
                    entity.states.iter().map(|tag| components.register_type(tag)).collect();
                world.join_states(arrival, &states, entity.cover);
            }
        }
        world.announce_all(arrivals);
        world.finish();
        PutBackReport { ids, dropped }
    }
}

impl TakenEntity {
    /// Ends a live entity that has no links. No user code runs.
    fn of(id: Entity, world: &mut Guard<'_>) -> Self {
        let states =
            world.states().filter(|tag| world.storage().check_has(id, tag.index()).is_ok());
        let states = states.map(|tag| tag.kind.clone()).collect();
        let key = world.key(id).map(str::to_owned);
        let cover = world.forget_cover(id);
        Self { id, key, components: TakenComponents(world.take_entity(id)), states, cover }
    }
}

impl TakenComponents {
    /// Goes on after an error, and returns the first.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) -> Result<()> {
        (0..self.0.len())
            .map(|position| self.0.map_entities(position, map))
            .fold(Ok(()), Result::and)
    }

    /// The change that attaches the values to an entity of `world`, which may be another world.
    fn signature(&self, world: &mut Guard<'_>) -> Signature {
        let given = self.0.kinds().map(|kind| world.components_mut().register_type(kind)).collect();
        Signature::exactly(given, Vec::new())
    }
}

impl fmt::Debug for TakenComponents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.kinds().map(ComponentType::name)).finish()
    }
}

impl fmt::Debug for TakenEntities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.entities.iter().map(|entity| (entity.id, &entity.components));
        f.debug_map().entries(entries).finish()
    }
}
