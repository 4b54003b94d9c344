//! Pausing or disabling the entities of a covered state.

use std::any::TypeId;

use super::{States, WhileCovered};
use crate::base::entity::{Entity, Realm};
use crate::storage::bundle::{EdgeId, Effect};
use crate::storage::component::{ComponentIndex, Descriptor, Disabled, Registry};
use crate::world::{Guard, Unannounced, World};

/// On the entities of a state that is covered and has [`WhileCovered::Pause`].
///
/// Gameplay systems skip them with `Without<Paused>`, while drawing goes on.
#[derive(crate::Component, crate::Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "sheaf::Paused")]
pub struct Paused;

/// A covered state, and the tag that its entities have meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Covering {
    pub(crate) state: ComponentIndex,
    pub(crate) cover: ComponentIndex,
}

/// A change to the list of the entities that resume with a state, which a transaction can undo.
pub(in crate::world) enum CoverChange {
    Listed(ComponentIndex),
    Unlisted { state: ComponentIndex, entity: Entity, position: usize },
}

impl States {
    /// Whether a new entity may have to be paused or disabled.
    #[inline(always)]
    pub(in crate::world) fn covers_any(&self) -> bool {
        !self.coverings.is_empty()
    }

    /// What the entities of the state get while it is covered.
    pub(super) fn cover_of(&self, tag: ComponentIndex) -> Option<&'static Descriptor> {
        match self.definitions.while_covered(tag) {
            WhileCovered::Run => None,
            WhileCovered::Pause => Some(Descriptor::of::<Paused>()),
            WhileCovered::Disable => Some(Descriptor::of::<Disabled>()),
        }
    }

    pub(super) fn refresh_coverings(&mut self, components: &mut Registry) {
        let mut coverings = std::mem::take(&mut self.coverings);
        coverings.clear();
        for state in self.tags().filter(|tag| !self.running.contains(tag)) {
            let cover = self.cover_of(state).map(|tag| components.register(tag));
            coverings.extend(cover.map(|cover| Covering { state, cover }));
        }
        self.coverings = coverings;
    }

    pub(super) fn covered_mut(&mut self, tag: ComponentIndex) -> Option<&mut Vec<Entity>> {
        self.stack.iter_mut().find(|entry| entry.tag == tag).map(|entry| &mut entry.covered)
    }

    /// Takes back the latest change to the lists of covered entities.
    pub(in crate::world) fn undo_cover_change(&mut self, change: CoverChange) {
        match change {
            CoverChange::Listed(state) => _ = self.covered_mut(state).and_then(Vec::pop),
            CoverChange::Unlisted { state, entity, .. } if entity.is_transient() => {
                self.covered_transients.insert(entity, state);
            }
            CoverChange::Unlisted { state, entity, position } => {
                let Some(covered) = self.covered_mut(state) else { return };
                let last = covered.len();
                covered.push(entity);
                covered.swap(position, last);
            }
        }
    }
}

impl World {
    /// How the entity's state is covered, if that pauses or disables it.
    #[inline]
    pub(crate) fn covering(&self, entity: Entity) -> Option<Covering> {
        self.states.coverings.iter().copied().find(|covering| self.has_tag(entity, covering.state))
    }

    /// The tag that a live entity has because `state` is covered, here or in the world that it is from.
    pub(crate) fn cover_on(&self, entity: Entity, state: ComponentIndex) -> &'static Descriptor {
        // The lists do not say which, so where the entity has both, this world's definition decides.
        let disables = self.states.definitions.while_covered(state) == WhileCovered::Disable;
        match !self.has::<Paused>(entity) || (disables && self.has::<Disabled>(entity)) {
            true => Descriptor::of::<Disabled>(),
            false => Descriptor::of::<Paused>(),
        }
    }

    /// Each `wanted` entity that has a tag only because its state is covered, with that tag.
    pub(crate) fn covers(
        &self,
        wanted: impl Fn(Entity) -> bool,
    ) -> impl Iterator<Item = (Entity, ComponentIndex)> {
        let covered = self.states.stack.iter().filter_map(|entry| {
            let cover = self.storage.components.index_of(self.states.cover_of(entry.tag)?.type_id);
            Some(entry.covered.iter().map(move |entity| (*entity, cover)))
        });
        let transient = self.states.covered_transients.iter().filter_map(|(entity, state)| {
            Some((*entity, self.storage.components.index_of(self.states.cover_of(*state)?.type_id)))
        });
        covered.flatten().chain(transient).filter(move |(entity, _)| wanted(*entity))
    }
}

impl Guard<'_> {
    /// Pauses or disables an entity that was just spawned into a covered state.
    pub(crate) fn cover_new(&mut self, spawned: &mut Unannounced) {
        let entity = spawned.entity();
        let Some(Covering { state, cover }) = self.covering(entity) else { return };
        if !self.has_tag(entity, cover) {
            match cover {
                ComponentIndex::DISABLED => self.amend_spawn(spawned, Disabled),
                _ => self.amend_spawn(spawned, Paused),
            }
            self.note_covered(state, entity);
        }
    }

    /// Pauses or disables a live entity of a covered state. One that the user has paused or
    /// disabled stays so afterwards.
    pub(super) fn cover(&mut self, entity: Entity, Covering { state, cover }: Covering) {
        let insert = |world: &mut Self| match cover {
            ComponentIndex::DISABLED => world.insert(entity, Disabled),
            _ => world.insert(entity, Paused),
        };
        if !self.has_tag(entity, cover) && insert(self).is_ok() {
            self.note_covered(state, entity);
        }
    }

    /// Takes from an entity what covering `state` gave it. It may have been despawned meanwhile.
    pub(super) fn uncover(&mut self, entity: Entity, state: ComponentIndex) {
        let cover = self.states.cover_of(state).unwrap_or_else(|| self.cover_on(entity, state));
        _ = match cover.type_id == TypeId::of::<Disabled>() {
            true => self.remove::<Disabled>(entity),
            false => self.remove::<Paused>(entity),
        };
    }

    /// Lists an entity among those that resume with `state`.
    pub(crate) fn note_covered(&mut self, state: ComponentIndex, entity: Entity) {
        let World { states, storage, journal, .. } = self.world;
        if entity.is_transient() {
            let covered = &mut states.covered_transients;
            if covered.len() >= 64 + 2 * storage.entities.transient.len() {
                covered.retain(|entity, _| storage.entities.find(*entity).is_some());
            }
            covered.insert(entity, state);
            return;
        }
        let Some(covered) = states.covered_mut(state) else { return };
        // A covered state may spawn and despawn for ever, so the dead go once they are the majority.
        if covered.len() >= 64 && covered.len().is_power_of_two() && !journal.is_recording() {
            let is_alive = |entity: &Entity| storage.entities.find(*entity).is_some();
            if covered.iter().filter(|entity| is_alive(entity)).count() < covered.len() / 2 {
                covered.retain(is_alive);
            }
        }
        covered.push(entity);
        journal.covered.extend(journal.is_recording().then_some(CoverChange::Listed(state)));
    }

    /// Call this before the entity follows `edge`. If that inserts again or removes the tag that
    /// covering gave it, the tag is the user's from then on, and does not go when the state resumes.
    pub(in crate::world) fn overrule_cover(&mut self, entity: Entity, edge: EdgeId) {
        let Some(Covering { state, cover }) = self.covering(entity) else { return };
        let effects = self.storage.effects(edge, Some(entity));
        if effects.iter().any(|(component, effect)| *component == cover && *effect != Effect::Added)
        {
            self.unlist_covered(state, entity);
        }
    }

    /// Takes an entity off the list of those that resume with `state`, and says whether it was there.
    pub(super) fn unlist_covered(&mut self, state: ComponentIndex, entity: Entity) -> bool {
        let World { states, journal, .. } = self.world;
        let position = match entity.is_transient() {
            true => states.covered_transients.remove(&entity).map(|_| 0),
            false => states.covered_mut(state).and_then(|covered| {
                let position = covered.iter().position(|one| *one == entity)?;
                covered.swap_remove(position);
                Some(position)
            }),
        };
        let change = position.map(|position| CoverChange::Unlisted { state, entity, position });
        journal.covered.extend(change.filter(|_| journal.is_recording()));
        position.is_some()
    }

    /// Covers the transient entities whose states are covered, and uncovers the others.
    pub(in crate::world) fn fit_transients_to_states(&mut self) {
        let states = &mut self.world.states;
        let is_covered = |state| states.coverings.iter().any(|covering| covering.state == state);
        let resumed: Vec<_> =
            states.covered_transients.extract_if(.., |_, state| !is_covered(*state)).collect();
        resumed.into_iter().for_each(|(entity, state)| self.uncover(entity, state));
        if self.states.covers_any() {
            let tables = self.storage.occupied_tables(Realm::Transient).map(|(_, table)| table);
            for entity in tables.flat_map(|table| table.entities()).copied().collect::<Vec<_>>() {
                self.covering(entity).into_iter().for_each(|covering| self.cover(entity, covering));
            }
        }
    }

    /// Takes a live entity that is leaving off the lists of covered ones. Gives the tag that it has
    /// only because its state is covered.
    pub(crate) fn forget_cover(&mut self, entity: Entity) -> Option<&'static Descriptor> {
        if !self.has::<Paused>(entity) && !self.has::<Disabled>(entity) {
            return None;
        }
        if let Some(state) = self.world.states.covered_transients.remove(&entity) {
            return self.states.cover_of(state);
        }
        let state = self.world.states.stack.iter_mut().find_map(|entry| {
            entry.covered.remove(entry.covered.iter().position(|one| *one == entity)?);
            Some(entry.tag)
        });
        self.states.cover_of(state?)
    }
}
