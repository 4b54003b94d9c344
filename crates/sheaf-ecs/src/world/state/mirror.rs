//! Taking on the stack of states of a replica's source.

use hashbrown::HashSet;

use super::StackEntry;
use crate::base::entity::Entity;
use crate::storage::component::{ComponentIndex, Factory};
use crate::world::{Guard, World};

impl Guard<'_> {
    /// Takes on the stack of a replica's source, and calls nothing. Each state comes as what makes
    /// its tag, with its covered entities.
    ///
    /// `mirrored` lists the states that came from the source, and is brought up to date. The others
    /// are the replica's own, and stay on top.
    pub(crate) fn mirror_states(
        &mut self,
        stack: impl Iterator<Item = (Factory, Vec<Entity>)>,
        mirrored: &mut Vec<ComponentIndex>,
    ) {
        let old = std::mem::take(&mut self.world.states.stack);
        let (old, own): (Vec<_>, Vec<_>) =
            old.into_iter().partition(|one| mirrored.contains(&one.tag));
        let World { states, storage, .. } = self.world;
        let entry =
            |(factory, covered)| StackEntry { tag: storage.add_tag_factory(factory), covered };
        let mut stack: Vec<_> = stack.map(entry).collect();
        stack.retain(|entry| own.iter().all(|own| own.tag != entry.tag));
        *mirrored = stack.iter().map(|entry| entry.tag).collect();
        let has_own = !own.is_empty();
        stack.extend(own);
        states.replace_stack(stack, storage);
        if !has_own {
            return;
        }
        // What the replica's own states have covered is in none of the source's lists.
        for StackEntry { tag, mut covered } in old {
            let mut coverings = self.states.coverings.iter();
            let Some(cover) = coverings.find(|one| one.state == tag).map(|one| one.cover) else {
                continue;
            };
            covered.retain(|entity| self.has_tag(*entity, cover));
            let Some(listed) = self.world.states.covered_mut(tag) else { continue };
            let known: HashSet<_> = listed.iter().copied().collect();
            listed.extend(covered.into_iter().filter(|entity| !known.contains(entity)));
        }
    }

    /// Despawns the replica's own entities in a state that its source has ended.
    pub(crate) fn purge_mirrored(&mut self, state: ComponentIndex) {
        if self.states.is_on_stack(state) || self.states.definitions.keeps_entities(state) {
            return;
        }
        // Without a shared index, the source's ids may lie in the replica's range.
        let range = self.shared_index.as_ref().map(|_| self.storage.entities.simulated.own_range());
        let mut own = self.storage.entities_with(state);
        own.retain(|one| {
            one.is_transient() || range.as_ref().is_some_and(|ids| ids.contains(&one.index()))
        });
        self.purge(own, state, &Vec::from_iter(self.states.tags()));
    }

    /// Pauses or disables what a replica's own states cover, after a delta. It looks only at the
    /// entities that the delta `changed`, or else at all.
    pub(crate) fn cover_mirrored(
        &mut self,
        mirrored: &[ComponentIndex],
        changed: Option<&[Entity]>,
    ) {
        let at_source: Vec<_> = self.states.definitions.running(mirrored.iter().copied()).collect();
        let mut coverings = self.states.coverings.clone();
        coverings.retain(|covering| at_source.contains(&covering.state));
        for covering in coverings {
            let mut entities =
                changed.map_or_else(|| self.storage.entities_with(covering.state), <[_]>::to_vec);
            entities.retain(|entity| self.has_tag(*entity, covering.state));
            entities.into_iter().for_each(|entity| self.cover(entity, covering));
        }
    }
}
