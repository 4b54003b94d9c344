//! Taking components and entities of any types out of a world, and putting them back.

use std::fmt;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use crate::base::entity::{Entity, Location, TableId};
use crate::base::error::Result;
use crate::base::memory::Values;
use crate::model::relation::TakenLink;
use crate::storage::Storage;
use crate::storage::bundle::{EdgeId, Erased, Signature, Source, Typed};
use crate::storage::component::{ComponentId, ComponentIndex, ComponentInfo, Descriptor};
use crate::world::World;

/// The values that [`World::take_components`] moved out of an entity. Dropping it drops them.
pub struct TakenComponents {
    /// Each component once.
    components: Vec<Arc<ComponentInfo>>,
    /// One value of each of `components`, in the same order.
    values: Values,
}

/// All that [`World::take_entities`] moved out of a world. Dropping it drops the values.
pub struct TakenEntities {
    entities: Vec<TakenEntity>,
    links: Vec<TakenLink>,
}

struct TakenEntity {
    id: Entity,
    key: Option<String>,
    components: TakenComponents,
    /// Those of its components that were states on the stack.
    states: Vec<Arc<ComponentInfo>>,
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
        self.recover();
        let at @ (entity, location) = self.locate(entity.into())?;
        let removed = self.storage.components.indexes(components)?;
        let present = self.storage.components_of(entity, location);
        let present = present.filter(|info| removed.contains(&info.index())).cloned().collect();
        let edge = self.removal(location, &removed);
        if self.observers.active {
            self.before_edit(edge, at);
        }
        // SAFETY: observers only read, so the entity is still at `location` with the components
        // that were found there, and the edge removes all of those.
        let taken = unsafe { self.move_out(edge, at, present, &removed) };
        if self.observers.active {
            self.after_edit(entity);
        }
        self.settle();
        Ok(taken)
    }

    /// Inserts the values, without supplying what they require. `map` gives the replacement for
    /// each entity inside a [`Data`](crate::Data) value. After an error, the values are dropped.
    pub fn put_back_components(
        &mut self,
        entity: impl Into<Entity>,
        mut taken: TakenComponents,
        mut map: impl FnMut(Entity) -> Entity,
    ) -> Result<()> {
        self.recover();
        let at @ (_, location) = self.locate(entity.into())?;
        taken.map_entities(&mut map)?;
        let signature = taken.signature(&mut self.storage);
        signature.check(&self.storage, location.table)?;
        let edge = self.edges.find(&mut self.storage, location.table, &signature);
        // SAFETY: the edge starts at the entity's table, and was planned for these values.
        unsafe { self.edit(edge, at, taken.source(), &[]) };
        self.settle();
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
        self.recover();
        let mut doomed = Vec::new();
        let mut seen = HashSet::new();
        for root in entities {
            let (root, _) = self.locate(root.into())?;
            if !seen.contains(&root) {
                let mut cascade = Vec::new();
                self.collect_cascade(root, &mut cascade);
                doomed.extend(cascade.into_iter().filter(|entity| seen.insert(*entity)));
            }
        }
        if self.observers.active {
            self.notify_despawning(&doomed);
        }
        let links = self.take_links(&doomed);
        let entities = doomed.iter().map(|entity| self.take_entity(*entity)).collect();
        self.storage.displaced.clear();
        self.settle();
        Ok(TakenEntities { entities, links })
    }

    /// Spawns the entities again under new ids, in their states, with their keys and with their
    /// links in the old order. Requirements are not supplied. Observers run once all is in place.
    ///
    /// References between them follow, in links' ends and in [`Data`](crate::Data) components.
    /// `map` gives the replacement for every other entity there.
    pub fn put_back_entities(
        &mut self,
        taken: TakenEntities,
        mut map: impl FnMut(Entity) -> Entity,
    ) -> PutBackReport {
        self.recover();
        let TakenEntities { mut entities, mut links } = taken;
        let upcoming = self.storage.entities.upcoming();
        let ids: Vec<_> = entities.iter().map(|entity| entity.id).zip(upcoming).collect();
        assert!(ids.len() == entities.len(), "the world has run out of entity ids");
        let new_ids: HashMap<_, _> = ids.iter().copied().collect();
        let map = &mut |old| new_ids.get(&old).copied().unwrap_or_else(|| map(old));
        let mut dropped = Vec::new();
        links.iter_mut().for_each(|link| link.map_ends(map));
        for entity in &mut entities {
            dropped.extend(entity.components.map_entities(map).err().map(|why| why.to_string()));
        }

        // From here on, no user code runs until every entity is whole.
        ids.iter().for_each(|_| _ = self.storage.entities.reserve());
        for (entity, &(_, id)) in entities.iter_mut().zip(&ids) {
            let signature = entity.components.signature(&mut self.storage);
            let edge = self.edges.find(&mut self.storage, TableId::EMPTY, &signature);
            // SAFETY: the edge was planned for these values, and the id was reserved above.
            unsafe {
                self.edges[edge].spawn(&mut self.storage, |_| id, entity.components.source())
            };
            if let Some(key) = entity.key.take_if(|key| self.set_key(id, &**key).is_err()) {
                dropped.push(format!("the key {key:?}"));
            }
        }
        let unfit = self.put_back_links(links);
        dropped.extend(unfit.iter().map(|link| link.describe(self)));
        for (entity, &(_, id)) in entities.iter().zip(&ids) {
            // One that belonged to no state must not join the state on top.
            if !entity.states.is_empty() {
                let states = indexes(&entity.states, &mut self.storage);
                self.naturalise(id, &states, entity.cover);
            }
        }
        if self.observers.active {
            ids.iter().for_each(|(_, id)| self.notify_arrived(*id));
        }
        self.settle();
        PutBackReport { ids, dropped }
    }

    /// Ends a live entity that has no links. No user code runs.
    fn take_entity(&mut self, id: Entity) -> TakenEntity {
        let location = self.storage.entities.find(id).expect("the entity is alive");
        let all: Vec<_> = self.storage.components_of(id, location).cloned().collect();
        let is_on_stack = |info: &&Arc<ComponentInfo>| {
            self.states.stack.iter().any(|entry| entry.tag == info.index())
        };
        let states = all.iter().filter(is_on_stack).cloned().collect();
        let key = self.key(id).map(str::to_owned);
        let cover = self.forget_cover(id);
        let owning = all.iter().filter(|info| info.drop.is_some());
        let owning: Vec<_> = owning.map(|info| info.index()).collect();
        let edge = self.removal(location, &owning);
        // SAFETY: the components were found at `location`, and the edge removes those that need
        // dropping. The others go with the row on the next line, unread.
        let components = unsafe { self.move_out(edge, (id, location), all, &owning) };
        self.end_entities(&[id]);
        TakenEntity { id, key, components, states, cover }
    }

    fn removal(&mut self, from: Location, removed: &[ComponentIndex]) -> EdgeId {
        let signature = Signature { removed: removed.into(), expanded: true, ..Default::default() };
        self.edges.find(&mut self.storage, from.table, &signature)
    }

    /// Moves the values of `components` out, and follows `edge` without dropping them.
    ///
    /// # Safety
    /// The entity is at the location and has each of the distinct `components`. The edge is the
    /// [`removal`](Self::removal) of `removed` from there, and those of `removed` that the entity
    /// has are among `components`. Any other of `components` is never read or dropped again.
    unsafe fn move_out(
        &mut self,
        edge: EdgeId,
        at @ (entity, location): (Entity, Location),
        components: Vec<Arc<ComponentInfo>>,
        removed: &[ComponentIndex],
    ) -> TakenComponents {
        let mut values = Values::default();
        for info in &components {
            let place = self.storage.place(entity, location, info.index());
            let place = place.expect("the entity has the component");
            // SAFETY: the place holds a value of the component, and `gather` fills a place of its
            // layout. The row gives the value up below, before any user code runs.
            unsafe { place.gather(info, values.push_uninit(info.layout, info.drop)) };
        }
        // SAFETY: the edge starts at the entity's table and has no targets.
        unsafe { self.edges[edge].apply(&mut self.storage, at, Typed(()), removed) };
        TakenComponents { components, values }
    }
}

impl TakenComponents {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) -> Result<()> {
        let mut outcome = Ok(());
        for (position, info) in self.components.iter().enumerate() {
            if let Some(data) = info.data.as_ref().filter(|data| data.schema().may_hold_entities())
            {
                // SAFETY: the value at this position is of this component, and `self` owns it.
                outcome = outcome.and(unsafe { data.map_entities(self.values.at(position), map) });
            }
        }
        outcome
    }

    fn signature(&self, storage: &mut Storage) -> Signature {
        let given = indexes(&self.components, storage);
        Signature { given, expanded: true, ..Signature::default() }
    }

    /// The values, in the order of the [`signature`](Self::signature). It is used at most once.
    fn source(&mut self) -> impl Source {
        Erased((0..self.components.len()).map(|position| self.values.take(position)))
    }
}

/// Where `storage` has each component, which it registers if it is another world's.
fn indexes(components: &[Arc<ComponentInfo>], storage: &mut Storage) -> Vec<ComponentIndex> {
    components.iter().map(|info| storage.components.register_type(&info.kind)).collect()
}

impl fmt::Debug for TakenComponents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.components.iter().map(|info| info.name())).finish()
    }
}

impl fmt::Debug for TakenEntities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.entities.iter().map(|entity| (entity.id, &entity.components));
        f.debug_map().entries(entries).finish()
    }
}
