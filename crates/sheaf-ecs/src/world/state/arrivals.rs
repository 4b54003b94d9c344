//! Which state an entity belongs to when it comes whole from another world or from a save.

use std::any::TypeId;

use super::Paused;
use crate::base::entity::Entity;
use crate::storage::bundle::{OwnedRow, Signature};
use crate::storage::component::{ComponentIndex, Descriptor, Disabled, Stateless};
use crate::world::{Guard, Unannounced};

impl Guard<'_> {
    /// Takes a live entity that is leaving off the lists of covered ones. Gives the tag that it has
    /// only because its state is covered.
    pub(crate) fn forget_cover(&mut self, entity: Entity) -> Option<&'static Descriptor> {
        if !self.has::<Paused>(entity) && !self.has::<Disabled>(entity) {
            return None;
        }
        let state = self.world.states.stack.iter_mut().find_map(|entry| {
            entry.covered.remove(entry.covered.iter().position(|one| *one == entity)?);
            Some(entry.tag)
        });
        self.cover_of(state?)
    }

    /// Fits a live entity that has just arrived into this world's states. It calls no observer.
    ///
    /// `former` are the tags that were states where it came from, and `cover` is what covering its
    /// state there gave it. It stays in a state that is on the stack here, and otherwise joins the
    /// top one as a spawn does.
    pub(crate) fn join_states(
        &mut self,
        arrival: &mut Unannounced,
        former: &[ComponentIndex],
        cover: Option<&'static Descriptor>,
    ) {
        if former.is_empty() && cover.is_none() && self.states.stack.is_empty() {
            return;
        }
        let Ok((entity, location)) = self.locate(arrival.entity()) else { return };
        let cover = cover.map(|tag| self.components_mut().register(tag));
        let storage = &self.storage;
        let has = |component: &ComponentIndex| storage.has(entity, location, *component);
        let stack = || self.states.stack.iter().map(|entry| entry.tag);
        let foreign = former.iter().copied().filter(|tag| stack().all(|own| own != *tag));
        let removed = foreign.chain(cover).filter(has).collect();
        let mut change = Signature::exactly(Vec::new(), removed);

        let own = stack().rfind(has);
        let top = self.states.spawn_tag();
        let opts_out = has(&storage.components.index_of(TypeId::of::<Stateless>()));
        let mut covered = None;
        match own {
            None if top != ComponentIndex::UNKNOWN && !opts_out => {
                change.supplied = change.requirements_of(top, self.components_mut());
                change.supplied.retain(|(required, _)| !change.removed.contains(required));
                change.tags.push(top);
            }
            Some(state)
                if state != top
                    && let Some(wanted) = self.cover_of(state) =>
            {
                let wanted = self.components_mut().register(wanted);
                // One that the user paused or disabled stays so afterwards.
                if cover == Some(wanted) || !self.storage.has(entity, location, wanted) {
                    change.removed.retain(|tag| *tag != wanted);
                    change.tags.push(wanted);
                    covered = Some(state);
                }
            }
            _ => {}
        }
        if change.removed.is_empty() && change.tags.is_empty() {
            return;
        }
        let edge = self.find_edge(location.table, &change);
        _ = self.edit_unannounced(arrival, OwnedRow::default().moved(edge, 0));
        if let Some(state) = covered {
            self.note_covered(state, entity);
        }
    }
}

#[cfg(feature = "save")]
impl crate::world::World {
    /// The tag that a live entity got when `state` was covered in the world that saved it.
    pub(crate) fn saved_cover(&self, entity: Entity, state: ComponentIndex) -> &'static Descriptor {
        // A save does not say which, so where the entity has both, this world's definition decides.
        let disables = self.while_covered(state) == super::WhileCovered::Disable;
        match !self.has::<Paused>(entity) || (disables && self.has::<Disabled>(entity)) {
            true => Descriptor::of::<Disabled>(),
            false => Descriptor::of::<Paused>(),
        }
    }
}
