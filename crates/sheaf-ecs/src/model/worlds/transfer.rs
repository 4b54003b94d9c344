//! Moving an entity to another world, under the same id.

use std::sync::Arc;

use crate::base::entity::{Entity, TableId};
use crate::base::error::{Error, Result};
use crate::base::memory::Values;
use crate::storage::bundle::{Erased, Signature};
use crate::storage::component::ComponentInfo;
use crate::world::World;

/// The entities that came from one world. Their indexes go back to it once they have died.
#[derive(Clone, Default)]
pub(crate) struct Guests {
    entities: Vec<Entity>,
    /// How many were alive at the last look. The next waits for as many again, to stay O(1) a move.
    survivors: usize,
}

impl World {
    /// Moves `entity` to another world on the same [`EntityIndex`](super::EntityIndex), with its
    /// id, its components and its key. No value is cloned.
    ///
    /// It stays in its state if that is on the stack there, and otherwise joins the top one.
    /// Observers here see a despawn, and those there a spawn. It fails, changing nothing, if the
    /// entity has links, which cannot span worlds, or if its key is taken there.
    pub fn move_entity(&mut self, entity: impl Into<Entity>, to: &mut World) -> Result<()> {
        self.recover();
        to.recover();
        let (entity, location) = self.locate(entity.into())?;
        if self.entity_index().is_none() || self.entity_index() != to.entity_index() {
            return Err(Error::OtherEntityIndex);
        }
        if let Some(relation) = self.storage.relations.linking(entity) {
            return Err(Error::StillLinked { entity, relation: relation.type_name() });
        }
        let key = self.keys().key(entity).map(Box::<str>::from);
        if let Some((key, holder)) = key.as_ref().and_then(|key| Some((key, to.find(key)?))) {
            return Err(Error::KeyInUse { key: key.clone(), holder });
        }
        to.storage.entities.check_arrival(entity)?;
        let components: Vec<Arc<ComponentInfo>> =
            self.storage.components_of(entity, location).cloned().collect();
        let given: Vec<_> =
            components.iter().map(|info| to.storage.components.register_type(&info.kind)).collect();
        let pairs = components.iter().zip(&given);
        let states = pairs.filter(|(info, _)| self.states.is_state(info.index()));
        let states: Vec<_> = states.map(|(_, there)| *there).collect();
        let signature = Signature { given, expanded: true, ..Signature::default() };
        let edge = to.edges.find(&mut to.storage, TableId::EMPTY, &signature);

        if self.observers.active {
            self.notify_despawning(&[entity]);
        }
        let (mut values, cover) = (Values::default(), self.forget_cover(entity));
        // SAFETY: the components are the entity's, and the values that are moved out of its row go
        // to targets of the same types, in the same order. The arrival was checked.
        unsafe {
            self.storage.evict(entity, &components, &mut values);
            let source = Erased((0..components.len()).map(|position| values.take(position)));
            let claim = |storage: &mut crate::storage::Storage| {
                storage.entities.claim(entity, storage.clock.now().stamp);
                entity
            };
            to.edges[edge].spawn(&mut to.storage, claim, source);
        }
        self.keys.remove(entity, self.storage.clock.now().stamp);
        key.map_or(Ok(()), |key| to.set_key(entity, key))?;
        to.note_guest(entity);
        self.return_dead_guests(to);
        to.return_dead_guests(self);
        to.naturalise(entity, &states, cover);
        if to.observers.active {
            to.notify_arrived(entity);
        }
        self.settle();
        to.settle();
        Ok(())
    }

    /// By world number: how many of its guests were alive at the last look, and all that came.
    pub(crate) fn guest_lists(&self) -> Vec<(u32, Vec<Entity>)> {
        let used = self.guests.iter().rposition(|guests| !guests.entities.is_empty());
        let used = &self.guests[..used.map_or(0, |last| last + 1)];
        used.iter().map(|guests| (guests.survivors as u32, guests.entities.clone())).collect()
    }

    /// `lists` are as [`guest_lists`](Self::guest_lists) gives them.
    #[cfg(feature = "save")]
    pub(crate) fn set_guest_lists(&mut self, lists: Vec<(u32, Vec<Entity>)>) {
        let guests = |(survivors, entities)| Guests { entities, survivors: survivors as usize };
        self.guests = lists.into_iter().map(guests).collect();
    }

    /// The guests from the world that owns the index of `entity`.
    fn guests_like(&mut self, entity: Entity) -> Option<&mut Guests> {
        let siblings = self.siblings.as_ref()?;
        let (origin, _) = siblings.index.origin(entity);
        if self.guests.len() <= origin {
            self.guests.resize_with(origin + 1, Guests::default);
        }
        Some(&mut self.guests[origin])
    }

    fn note_guest(&mut self, entity: Entity) {
        if !self.storage.entities.own_range().contains(&entity.index())
            && let Some(guests) = self.guests_like(entity)
        {
            guests.entities.push(entity);
        }
    }

    /// Lets `home` reuse the indexes of its entities that died here. Doing so only when both worlds
    /// are at hand keeps the ids independent of thread timing.
    fn return_dead_guests(&mut self, home: &mut World) {
        let first = Entity::new(home.storage.entities.own_range().start, 1);
        let due =
            self.guests_like(first).filter(|guests| guests.entities.len() > 2 * guests.survivors);
        let Some(mut entities) = due.map(|guests| std::mem::take(&mut guests.entities)) else {
            return;
        };
        entities.sort_unstable();
        entities.dedup();
        entities.retain(|&guest| {
            if self.storage.entities.forget_dead_guest(guest, self.storage.clock.now().stamp) {
                home.storage.entities.take_back(guest, home.storage.clock.now().stamp);
            }
            self.contains(guest)
        });
        if let Some(guests) = self.guests_like(first) {
            *guests = Guests { survivors: entities.len(), entities };
        }
    }
}
