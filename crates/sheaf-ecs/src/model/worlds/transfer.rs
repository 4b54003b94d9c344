//! Moving an entity to another world, under the same id.

use crate::base::entity::{Entity, TableId};
use crate::base::error::{Error, Result};
use crate::storage::bundle::{Claim, Signature};
use crate::world::{Guard, World};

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
        let mut from = self.guard();
        let mut to = to.guard();
        let (entity, location) = from.locate(entity.into())?;
        if from.entity_index().is_none() || from.entity_index() != to.entity_index() {
            return Err(Error::OtherEntityIndex);
        }
        if let Some(relation) = from.storage().relations.linking(entity) {
            return Err(Error::StillLinked { entity, relation: relation.type_name() });
        }
        let key = from.key(entity).map(Box::<str>::from);
        if let Some((key, holder)) = key.as_ref().and_then(|key| Some((key, to.find(key)?))) {
            return Err(Error::KeyInUse { key: key.clone(), holder });
        }
        to.storage().entities.check_arrival(entity)?;
        let mut given = Vec::new();
        let mut states = Vec::new();
        for info in from.storage().components_of(entity, location) {
            let component = to.components_mut().register_type(&info.kind);
            given.push(component);
            states.extend(from.state_stack().is_state(info.index()).then_some(component));
        }
        let edge = to.find_edge(TableId::EMPTY, &Signature::exactly(given, Vec::new()));

        from.announce_doomed(&[entity]);
        let cover = from.forget_cover(entity);
        let mut arrival =
            to.spawn_unannounced(Claim(entity), from.send_away(entity).moved(edge, 0));
        to.swap_key(entity, key.as_deref());
        to.note_guest(entity);
        from.return_dead_guests(&mut to);
        to.return_dead_guests(&mut from);
        to.join_states(&mut arrival, &states, cover);
        to.announce(arrival);
        from.finish();
        to.finish();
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
}

impl Guard<'_> {
    /// The guests from the world that owns the index of `entity`.
    fn guests_like(&mut self, entity: Entity) -> Option<&mut Guests> {
        let origin = self.entity_index()?.origin_world(entity);
        let guests = self.guests_mut();
        if guests.len() <= origin {
            guests.resize_with(origin + 1, Guests::default);
        }
        Some(&mut guests[origin])
    }

    fn note_guest(&mut self, entity: Entity) {
        if !self.storage().entities.own_range().contains(&entity.index())
            && let Some(guests) = self.guests_like(entity)
        {
            guests.entities.push(entity);
        }
    }

    /// Lets `origin` reuse the indexes of its entities that died here. Doing so only when both worlds
    /// are at hand keeps the ids independent of thread timing.
    fn return_dead_guests(&mut self, origin: &mut Guard<'_>) {
        let first = Entity::new(origin.storage().entities.own_range().start, 1);
        let due =
            self.guests_like(first).filter(|guests| guests.entities.len() > 2 * guests.survivors);
        let Some(mut entities) = due.map(|guests| std::mem::take(&mut guests.entities)) else {
            return;
        };
        entities.sort_unstable();
        entities.dedup();
        entities.retain(|&guest| {
            self.return_index_if_dead(guest, origin);
            self.contains(guest)
        });
        if let Some(guests) = self.guests_like(first) {
            *guests = Guests { survivors: entities.len(), entities };
        }
    }
}
