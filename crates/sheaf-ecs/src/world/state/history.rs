//! The stack of states in snapshots and in frames.

use super::{StackEntry, States};
use crate::base::entity::Entity;
use crate::base::error::{Aspect, Result, TypeKind};
use crate::base::memory::{ArrayId, Capture, Element, Rewind};
use crate::base::schema::Value;
use crate::storage::canonical::{Eras, Frame, Legend, Selection, Writer};
use crate::storage::component::{ComponentIndex, ComponentInfo, Factory};
use crate::storage::part::{Rewindable, Saved, Section, Visit};
use crate::storage::{Renumbering, Storage};
use crate::world::Guard;

impl States {
    pub(crate) fn is_changing(&self) -> bool {
        self.changing.strong_count() > 0
    }

    fn note_jump(&mut self) {
        self.before_jump.clear();
        self.before_jump.extend(self.stack.iter().map(|entry| entry.tag));
    }
}

impl Guard<'_> {
    /// Ends the transient entities of the states that a restore or a load has taken off the stack,
    /// as a pop would have.
    pub(in crate::world) fn end_transients_of_lost_states(&mut self) {
        for position in 0..self.states.before_jump.len() {
            let state = self.states.before_jump[position];
            if self.states.is_on_stack(state) || self.states.definitions.keeps_entities(state) {
                continue;
            }
            let mut members = self.storage.entities_with(state);
            members.retain(|entity| entity.is_transient());
            let heirs = Vec::from_iter(self.states.tags());
            self.purge_by(members, state, &heirs, Self::end_unobserved);
        }
    }
}

impl Rewindable for States {
    /// Bottom first: each state's tag, what makes that, and its covered entities.
    type Image = Vec<(ComponentIndex, Option<Factory>, ArrayId)>;
    type Prepared = ();

    fn capture(
        &mut self,
        image: &mut Self::Image,
        base: &Self::Image,
        storage: &Storage,
        capture: &mut Capture,
    ) -> Result<()> {
        image.clear();
        for (depth, StackEntry { tag, covered }) in self.stack.iter().enumerate() {
            let base = base.get(depth).map_or_else(ArrayId::default, |entry| entry.2);
            // The list has no stamps.
            let differs = !capture.base.items::<Entity>(base).eq(covered);
            let covered = capture.slice(base, &Element::plain::<Entity>(), covered, |_| differs);
            image.push((*tag, storage.tag_factory(*tag).cloned(), covered));
        }
        Ok(())
    }

    fn renumber(image: &mut Self::Image, renumbering: &Renumbering) {
        image.iter_mut().for_each(|(tag, ..)| *tag = renumbering.component(*tag));
    }

    /// Calls none of the states' callbacks.
    fn restore(
        &mut self,
        [target, _]: [&Self::Image; 2],
        rewind: Rewind,
        (): &mut (),
        storage: &mut Storage,
    ) {
        self.note_jump();
        if self.stack.is_empty() && target.is_empty() {
            return;
        }
        let blank = || StackEntry { tag: ComponentIndex::UNKNOWN, covered: Vec::new() };
        self.stack.resize_with(target.len(), blank);
        for (entry, (tag, factory, covered)) in self.stack.iter_mut().zip(target) {
            entry.tag = *tag;
            entry.covered.clear();
            entry.covered.extend(rewind.target.items::<Entity>(*covered));
            if let Some(factory) = factory {
                storage.add_tag_factory(factory.clone());
            }
        }
        self.refresh(storage);
    }
}

impl Saved for States {
    /// Each state, with what makes its tag.
    #[cfg(feature = "save")]
    type Loaded = Vec<(StackEntry, Factory)>;

    #[cfg(feature = "store")]
    const IS_MIRRORED: bool = true;

    fn section<'w>(
        &'w self,
        storage: &'w Storage,
        selection: &Selection,
    ) -> Result<Box<dyn Section + 'w>> {
        let mut all = Vec::new();
        for entry in &self.stack {
            let tag = &**storage.components.info(entry.tag);
            if !tag.transient && selection.choice.has(tag) {
                tag.schema().ok_or_else(|| TypeKind::Component.unsavable(tag.name()))?;
                let covered = entry.covered.iter().filter(|entity| selection.has(**entity));
                all.push((tag, covered.copied().collect()));
            }
        }
        Ok(Box::new(StackSection(all)))
    }

    #[cfg(feature = "save")]
    fn install(&mut self, loaded: Self::Loaded, storage: &mut Storage) {
        self.note_jump();
        let entry =
            |(entry, factory)| StackEntry { tag: storage.add_tag_factory(factory), ..entry };
        self.replace_stack(loaded.into_iter().map(entry).collect(), storage);
    }
}

/// Each state's tag and the entities that covering it paused or disabled, bottom first.
struct StackSection<'w>(Vec<(&'w ComponentInfo, Vec<Entity>)>);

impl Section for StackSection<'_> {
    fn write(&self, legend: &Legend<'_>, writer: &mut Writer<'_>) -> Result<()> {
        writer.out.count(self.0.len());
        for (tag, covered) in &self.0 {
            writer.out.count(legend.number(tag));
            writer.entities(covered)?;
        }
        writer.send(Frame::States)
    }

    fn facts(&self, _: &Eras, visit: Visit<'_>) -> Result<()> {
        let states = self.0.iter().map(|(tag, covered)| {
            Value::record([("state", tag.name().into()), ("covered", covered.clone().into())])
        });
        visit(Aspect::States, None, "", Value::List(states.collect()));
        Ok(())
    }

    fn components(&self) -> Vec<ComponentIndex> {
        self.0.iter().map(|(tag, _)| tag.index()).collect()
    }
}
