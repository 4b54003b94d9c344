//! The stack of states in a snapshot.

use super::{Entry, States};
use crate::base::entity::Entity;
use crate::base::memory::{ArrayId, Arrays, Capture, Element};
use crate::storage::Renumbering;
use crate::storage::component::{ComponentIndex, Factory};
use crate::world::World;

/// Bottom first: each state's tag, what makes that, and its covered entities.
#[derive(Clone, Default)]
pub(crate) struct StatesImage(Vec<(ComponentIndex, Option<Factory>, ArrayId)>);

impl StatesImage {
    pub(crate) fn renumber(&mut self, renumbering: &Renumbering) {
        self.0.iter_mut().for_each(|(tag, ..)| *tag = renumbering.component(*tag));
    }
}

impl States {
    pub(crate) fn is_changing(&self) -> bool {
        self.changing.strong_count() > 0
    }
}

impl World {
    /// Overwrites `image`.
    pub(crate) fn capture_states(
        &self,
        image: &mut StatesImage,
        base: &StatesImage,
        capture: &mut Capture,
    ) {
        image.0.clear();
        for (depth, Entry { tag, covered }) in self.states.stack.iter().enumerate() {
            let base = base.0.get(depth).map_or_else(ArrayId::default, |entry| entry.2);
            // The list has no stamps.
            let differs = !capture.base.items::<Entity>(base).eq(covered);
            let covered = capture.slice(base, &Element::plain::<Entity>(), covered, |_| differs);
            image.0.push((*tag, self.storage.tag_factory(*tag).cloned(), covered));
        }
    }

    /// Calls none of the states' callbacks.
    pub(crate) fn restore_states(&mut self, image: &StatesImage, arrays: &Arrays) {
        let states = &mut self.states;
        let blank = || Entry { tag: ComponentIndex::UNKNOWN, covered: Vec::new() };
        states.stack.resize_with(image.0.len(), blank);
        for (entry, (tag, factory, covered)) in states.stack.iter_mut().zip(&image.0) {
            entry.tag = *tag;
            entry.covered.clear();
            entry.covered.extend(arrays.items::<Entity>(*covered));
            states.definitions.entry(*tag).or_default();
            if let Some(factory) = factory {
                self.storage.add_tag_factory(factory.clone());
            }
        }
        states.refresh_top();
    }
}
