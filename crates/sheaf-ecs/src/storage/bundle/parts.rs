//! Several changes to one entity, merged into one.

use super::kinds::presence;
use super::place::Placer;
use super::{Bundle, Erased, Leaf, Signature, Sink, Source};
use crate::base::entity::{Entity, Location};
use crate::base::error::Result;
use crate::base::memory::Values;
use crate::storage::Storage;
use crate::storage::component::{Component, ComponentIndex, Descriptor};

/// The net effect of a series of steps, with the values that it places.
///
/// A step adds values, and ends with [`end_step`](Self::end_step), which adds their requirements.
#[derive(Default)]
pub(crate) struct Parts {
    net: Signature,
    /// For each of `net.given`, its position in `values`. The other values were superseded.
    positions: Vec<usize>,
    values: Values,
    /// What the current step attaches.
    pub(crate) step: Signature,
}

impl Parts {
    /// Adds a bundle's values to the step, and its hidden tags if `spawning`.
    pub(crate) fn add<B: Bundle>(&mut self, storage: &mut Storage, bundle: B, spawning: bool) {
        B::SHAPE.each_leaf(presence(&bundle), &mut |leaf| {
            if let (Leaf::Tag(tag), true) = (leaf, spawning) {
                self.step.tags.push(storage.components.register(tag));
            }
        });
        B::put(bundle, &mut Collector(self, storage));
    }

    /// Adds a value to the step.
    ///
    /// # Safety
    /// `push` pushes exactly one value, of `component`, or else panics.
    pub(crate) unsafe fn add_with(
        &mut self,
        component: ComponentIndex,
        push: impl FnOnce(&mut Values),
    ) {
        push(&mut self.values);
        self.step.given.push(component);
        self.claim_last_value(component);
    }

    fn claim_last_value(&mut self, component: ComponentIndex) {
        let position = self.values.len() - 1;
        self.net.removed.retain(|removed| *removed != component);
        match self.net.given.iter().position(|given| *given == component) {
            Some(earlier) => self.positions[earlier] = position,
            None => {
                self.net.given.push(component);
                self.positions.push(position);
            }
        }
    }

    /// Makes what the step supplies or requires, where the entity would otherwise lack it.
    ///
    /// `existing` is the entity, unless it is being spawned.
    pub(crate) fn end_step(&mut self, storage: &mut Storage, existing: Option<(Entity, Location)>) {
        let mut wanted = self.step.requirements(storage);
        wanted.splice(..0, self.step.supplied.drain(..));
        self.net.tags.append(&mut self.step.tags);
        self.step.clear();
        for (component, factory) in wanted {
            let kept = existing.is_some_and(|(entity, at)| storage.has(entity, at, component))
                && !self.net.removed.contains(&component);
            if !kept && !self.attaches(component) {
                factory.push(&mut self.values);
                self.claim_last_value(component);
            }
        }
    }

    /// The effect of the steps so far, for [`go_back`](Self::go_back).
    #[cold]
    pub(crate) fn mark(&self) -> Mark {
        Mark(self.net.clone(), self.positions.clone())
    }

    /// Undoes the steps since `mark`.
    ///
    /// # Safety
    /// `mark` is of these parts, which have not been placed or cleared since.
    #[cold]
    pub(crate) unsafe fn go_back(&mut self, mark: Mark) {
        Mark(self.net, self.positions) = mark;
    }

    /// Removes a component, whether the entity has it or an earlier step added it.
    pub(crate) fn remove(&mut self, component: ComponentIndex) {
        if let Some(earlier) = self.net.given.iter().position(|given| *given == component) {
            self.net.given.remove(earlier);
            self.positions.remove(earlier);
        }
        self.net.tags.retain(|tag| *tag != component);
        if !self.net.removed.contains(&component) {
            self.net.removed.push(component);
        }
    }

    /// Replaces the entities inside the [`Data`](crate::Data) values that were added so far.
    pub(crate) fn map_entities(
        &mut self,
        storage: &Storage,
        mut map: impl FnMut(Entity) -> Entity,
    ) -> Result<()> {
        for (component, position) in self.net.given.iter().zip(&self.positions) {
            if let Some(data) = &storage.components.info(*component).data {
                // SAFETY: the value at that position is of the component, and is borrowed mutably.
                unsafe { data.map_entities(self.values.at(*position), &mut map)? };
            }
        }
        Ok(())
    }

    /// Whether the steps that have ended attach `component`.
    pub(crate) fn attaches(&self, component: ComponentIndex) -> bool {
        self.net.attached().any(|attached| attached == component)
    }

    /// The change that all the steps add up to.
    pub(crate) fn signature(&mut self) -> &Signature {
        self.net.expanded = true;
        &self.net
    }

    /// The values for [`signature`](Self::signature). Call [`clear`](Self::clear) afterwards.
    pub(crate) fn source(&mut self) -> impl Source {
        Drain(self)
    }

    /// Drops the values that were not placed.
    pub(crate) fn clear(&mut self) {
        self.net.clear();
        self.step.clear();
        self.positions.clear();
        self.values.clear();
    }
}

/// See [`Parts::mark`].
pub(crate) struct Mark(Signature, Vec<usize>);

struct Drain<'a>(&'a mut Parts);

impl Source for Drain<'_> {
    unsafe fn write(self, placer: &mut Placer) {
        let Parts { net, positions, values, .. } = self.0;
        net.clear();
        // SAFETY: the caller's promise.
        unsafe { Erased(positions.drain(..).map(|position| values.take(position))).write(placer) }
    }
}

struct Collector<'a>(&'a mut Parts, &'a mut Storage);

impl Sink for Collector<'_> {
    #[inline]
    fn put<C: Component>(&mut self, value: C) {
        let component = self.1.components.register(Descriptor::of::<C>());
        // SAFETY: one value of `C` is pushed.
        unsafe { self.0.add_with(component, |values| values.push(value)) }
    }
}
