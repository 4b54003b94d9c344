//! Moving an entity to another world, under the same id.

use crate::base::entity::{Entity, TableId};
use crate::base::error::{Error, Result};
use crate::storage::bundle::{Claim, Signature};
use crate::world::World;

impl World {
    /// Moves `entity` to another world on the same [`EntityIndex`](super::EntityIndex), with its
    /// id, its components and its key. No value is cloned.
    ///
    /// It stays in its state if that is on the stack there, and otherwise joins the top one.
    /// Observers here see a despawn, and those there a spawn. It fails, changing nothing, if the
    /// entity has links, which cannot span worlds, or if its key is taken there. Links from transient
    /// entities to a simulated one do not count: they end as in a despawn.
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
        if let Some((key, holder)) =
            key.as_ref().and_then(|key| Some((key, to.key_holder(key, entity.realm())?)))
        {
            return Err(Error::KeyInUse { key: key.clone(), holder });
        }
        to.storage().entities.of(entity).check_arrival(entity)?;
        let mut given = Vec::new();
        let mut states = Vec::new();
        for info in from.storage().components_of(entity, location) {
            let component = to.components_mut().register_type(&info.kind);
            given.push(component);
            states.extend(from.is_state(info.index()).then_some(component));
        }
        let edge = to.find_edge(TableId::EMPTY, &Signature::exactly(given, Vec::new()));

        from.shed_transients(entity);
        from.announce_doomed(&[entity]);
        let cover = from.forget_cover(entity);
        let mut arrival =
            to.spawn_unannounced(Claim(entity), from.send_away(entity).moved(edge, 0));
        to.swap_key(entity, key.as_deref());
        to.note_guest(entity);
        from.return_dead_guests(&mut to, entity.realm());
        to.return_dead_guests(&mut from, entity.realm());
        to.join_states(&mut arrival, &states, cover);
        to.announce(arrival);
        from.finish();
        to.finish();
        Ok(())
    }
}
