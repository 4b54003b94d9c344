//! Which state owns an entity, and what becomes of a state's entities when it ends.

use std::any::TypeId;

use hashbrown::HashMap;

use super::Birthplace;
use crate::base::entity::Entity;
use crate::storage::bundle::Signature;
use crate::storage::component::{ComponentIndex, Descriptor, StateGiven, Stateless};
use crate::storage::relation::{ChildOf, RelationKey};
use crate::world::{Guard, World};

impl World {
    #[inline]
    pub(super) fn has_tag(&self, entity: Entity, tag: ComponentIndex) -> bool {
        self.storage.entities.find(entity).is_some_and(|at| self.storage.has(entity, at, tag))
    }

    /// The state that owns the entity, or `UNKNOWN` for none. Of several, the lowest on the stack does.
    #[inline]
    pub(crate) fn state_of(&self, entity: Entity) -> ComponentIndex {
        let mut tags = self.storage.components.state_tags.iter().copied();
        tags.find(|tag| self.has_tag(entity, *tag)).unwrap_or_default()
    }

    /// The state that a new child takes from `parent`. It is `UNKNOWN` below a `Stateless` entity,
    /// and `None` if the parent merely has no state.
    #[inline]
    pub(crate) fn state_under(&self, parent: Entity) -> Option<ComponentIndex> {
        match self.state_of(parent) {
            ComponentIndex::UNKNOWN if self.storage.components.state_tags.is_empty() => None,
            ComponentIndex::UNKNOWN => self.opts_out(parent).then_some(ComponentIndex::UNKNOWN),
            state => Some(state),
        }
    }

    /// Whether an entity without a state is `Stateless`, or owes its lack of one to such an ancestor.
    fn opts_out(&self, entity: Entity) -> bool {
        let stateless = self.storage.components.index_of(TypeId::of::<Stateless>());
        let line = std::iter::successors(Some(entity), |entity| self.parent(*entity));
        let mut line = line.take_while(|entity| self.state_of(*entity) == ComponentIndex::UNKNOWN);
        stateless != ComponentIndex::UNKNOWN && line.any(|entity| self.has_tag(entity, stateless))
    }
}

impl Guard<'_> {
    /// Gives a staged spawn its state, and returns that. `None` if the spawn falls to `birthplace`,
    /// and that has ended.
    pub(in crate::world) fn state_for_staged(
        &mut self,
        spawn: &mut Signature,
        parent: Option<Entity>,
        birthplace: Birthplace,
    ) -> Option<ComponentIndex> {
        let fallback = match parent.and_then(|parent| self.state_under(parent)) {
            Some(state) => state,
            None if self.states.has_ended(birthplace) => {
                return spawn.chosen_state(self.components_mut());
            }
            None => birthplace.tag,
        };
        Some(spawn.add_state(self.components_mut(), fallback))
    }

    /// Follows a new link. If that makes `source` a child, it takes its parent's state as a spawn there
    /// would, and so do its descendants.
    #[inline]
    pub(crate) fn fit_state_to_link(
        &mut self,
        relation: RelationKey,
        [source, target]: [Entity; 2],
    ) {
        if relation == TypeId::of::<ChildOf>().into()
            && !self.storage.components.state_tags.is_empty()
        {
            self.reborrow().take_parents_state(source, target);
        }
    }

    fn take_parents_state(mut self, child: Entity, parent: Entity) {
        let old = self.state_of(child);
        let Some(new) = self.state_under(parent).filter(|new| *new != old) else { return };
        // What was there before the top state must not end with it, if a menu holds it for a while.
        let height = |state| self.states.tags().position(|tag| tag == state);
        let lives_longer = match new {
            ComponentIndex::UNKNOWN => true,
            _ => height(new).is_some_and(|new| Some(new) < height(old)),
        };
        if !(lives_longer || old == self.states.spawn_tag()) {
            return;
        }
        let mut pending = vec![child];
        while let Some(entity) = pending.pop() {
            if self.has_implied_state(entity, old) {
                self.hand_over(entity, old, new);
                let children = self.children(entity).collect::<Vec<_>>();
                pending.extend(children.into_iter().rev());
            }
        }
    }

    /// Whether the entity is in `state` alone, and nothing but its spawn or its parent put it there.
    fn has_implied_state(&self, entity: Entity, state: ComponentIndex) -> bool {
        let mut tags = self.storage.components.state_tags.iter();
        tags.all(|tag| self.has_tag(entity, *tag) == (*tag == state))
            && !self.has::<StateGiven>(entity)
            && !self.has::<Stateless>(entity)
    }

    /// Despawns `members` of a state that has ended, except those that pass to one of `heirs`.
    pub(super) fn purge(
        &mut self,
        members: Vec<Entity>,
        state: ComponentIndex,
        heirs: &[ComponentIndex],
    ) {
        self.purge_by(members, state, heirs, |world, entity| _ = world.despawn(entity));
    }

    /// As [`purge`](Self::purge). A cascade may have ended an entity before `end` gets it.
    pub(super) fn purge_by(
        &mut self,
        members: Vec<Entity>,
        state: ComponentIndex,
        heirs: &[ComponentIndex],
        end: fn(&mut Self, Entity),
    ) {
        // A tag that the state's own requires is on all its entities, and hands none of them over.
        let required = Signature::default().requirements_of(state, self.components_mut());
        let mut heirs = heirs.to_vec();
        heirs.retain(|heir| required.iter().all(|(component, _)| component != heir));
        let fates = self.heirs_of(&members, state, &heirs);
        for (entity, heir) in members.into_iter().zip(fates) {
            match heir {
                Some(heir) => self.hand_over(entity, state, heir),
                None => end(self, entity),
            }
        }
    }

    /// For each of the members of `state`, the one of `heirs` that it passes to. An entity passes to
    /// a state whose tag it has, and otherwise goes where its parent does.
    fn heirs_of(
        &self,
        members: &[Entity],
        state: ComponentIndex,
        heirs: &[ComponentIndex],
    ) -> Vec<Option<ComponentIndex>> {
        if heirs.is_empty() {
            return vec![None; members.len()];
        }
        let own_heir = |entity| heirs.iter().copied().find(|heir| self.has_tag(entity, *heir));
        let mut known = HashMap::new();
        let mut line = Vec::new();
        let heir_of = |&member: &Entity| {
            let mut entity = member;
            let heir = loop {
                if let Some(heir) = own_heir(entity).map(Some).or(known.get(&entity).copied()) {
                    break heir;
                }
                let parent = self.parent(entity).filter(|parent| self.has_tag(*parent, state));
                let Some(parent) = parent else { break None };
                line.push(entity);
                entity = parent;
            };
            known.extend(line.drain(..).map(|entity| (entity, heir)));
            heir
        };
        members.iter().map(heir_of).collect()
    }

    /// Moves an entity from one state to another. `UNKNOWN` stands for none.
    fn hand_over(&mut self, entity: Entity, from: ComponentIndex, to: ComponentIndex) {
        let mut change = Signature::exactly(Vec::new(), Vec::new());
        change.removed.extend((from != ComponentIndex::UNKNOWN).then_some(from));
        if let Some(covering) = self.covering(entity).filter(|covering| covering.state == from)
            && self.unlist_covered(from, entity)
        {
            change.removed.push(covering.cover);
        }
        let given = self.components_mut().register(Descriptor::of::<StateGiven>());
        if self.has_tag(entity, to) {
            change.tags.push(given);
        } else if to != ComponentIndex::UNKNOWN {
            change.removed.push(given);
            change.supplied = change.requirements_of(to, self.components_mut());
            change.supplied.retain(|(required, _)| !change.removed.contains(required));
            change.tags.push(to);
        }
        // An ancestor's despawn may have taken it along.
        if self.edit_without_values(entity, &change).is_ok()
            && let Some(covering) = self.covering(entity)
        {
            self.cover(entity, covering);
        }
    }
}
