//! Which state an entity belongs to when it comes whole from another world or from a save.

use std::any::TypeId;

use crate::storage::bundle::{OwnedRow, Signature};
use crate::storage::component::{ComponentIndex, Descriptor, StateGiven, Stateless};
use crate::world::{Guard, Unannounced};

impl Guard<'_> {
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

        let own = stack().find(has);
        let given = storage.components.index_of(TypeId::of::<StateGiven>());
        change.removed.extend(Some(given).filter(|given| own.is_none() && has(given)));
        let top = self.states.spawn_tag();
        let opts_out = has(&storage.components.index_of(TypeId::of::<Stateless>()))
            || self.parent(entity).and_then(|parent| self.state_under(parent))
                == Some(ComponentIndex::UNKNOWN);
        let mut covered = None;
        match own {
            None if top != ComponentIndex::UNKNOWN && !opts_out => {
                change.supplied = change.requirements_of(top, self.components_mut());
                change.supplied.retain(|(required, _)| !change.removed.contains(required));
                change.tags.push(top);
            }
            Some(state)
                if !self.states.running.contains(&state)
                    && let Some(wanted) = self.states.cover_of(state) =>
            {
                let wanted = self.components_mut().register(wanted);
                // An entity that the user paused or disabled stays so afterwards.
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
