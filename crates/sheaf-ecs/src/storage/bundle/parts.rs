//! Several changes to one entity, merged into one.

use super::{Bundle, Leaf, OwnedRow, Placement, Signature, presence};
use crate::base::entity::{Entity, Location, TableId};
use crate::base::error::Result;
use crate::base::schema::codec::Remap;
use crate::storage::Storage;
use crate::storage::component::{ComponentIndex, Factory, Registry};

/// The net effect of a series of steps, with the values that it places.
///
/// A step adds values, and ends with [`end_step`](Self::end_step), which adds their requirements.
#[derive(Default)]
pub(crate) struct Parts {
    net: Signature,
    /// For each of `net.given`, its position in `values`. The other values were superseded.
    positions: Vec<usize>,
    values: OwnedRow,
    /// What the current step attaches.
    pub(crate) step: Signature,
    /// What the current step removes, each with whether an earlier step attached it. If not, it is
    /// the first to remove it.
    removals: Vec<(ComponentIndex, bool)>,
    /// What a step removed and a later one gave again.
    renewed: Vec<ComponentIndex>,
}

/// The effect of some steps, to go back to.
pub(crate) struct Mark(Signature, Vec<usize>);

impl Parts {
    /// Adds a bundle's values to the step, and its hidden tags if `spawning`.
    pub(crate) fn add<B: Bundle>(&mut self, components: &mut Registry, bundle: B, spawning: bool) {
        B::SHAPE.each_leaf(presence(&bundle), &mut |leaf| {
            if let (Leaf::Tag(tag), true) = (leaf, spawning) {
                self.step.tags.push(components.register(tag));
            }
        });
        self.add_with(components, |values| super::put_all(bundle, values));
    }

    /// Adds to the step the values that `push` pushes.
    pub(crate) fn add_with<T>(
        &mut self,
        components: &mut Registry,
        push: impl FnOnce(&mut OwnedRow) -> T,
    ) -> T {
        let first = self.values.len();
        let outcome = push(&mut self.values);
        self.add_pushed(components, first);
        outcome
    }

    fn add_pushed(&mut self, components: &mut Registry, first: usize) {
        for position in first..self.values.len() {
            let component = components.register_type(self.values.kind(position));
            self.step.given.push(component);
            self.give(component, position);
        }
    }

    fn give(&mut self, component: ComponentIndex, position: usize) {
        if let Some(earlier) = self.net.removed.iter().position(|removed| *removed == component) {
            self.net.removed.remove(earlier);
            self.renewed.push(component);
        }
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
        let wanted = self.close_step(&mut storage.components);
        self.make(wanted, |one| existing.is_some_and(|(entity, at)| storage.has(entity, at, one)));
    }

    /// As [`end_step`](Self::end_step), for an entity that is being spawned.
    pub(crate) fn end_spawn_step(&mut self, components: &mut Registry) {
        let wanted = self.close_step(components);
        self.make(wanted, |_| false);
    }

    /// Starts the next step, and returns what this one supplies or requires.
    fn close_step(&mut self, components: &mut Registry) -> Vec<(ComponentIndex, Factory)> {
        let mut wanted = self.step.requirements(components);
        if !self.step.supplied.is_empty() {
            wanted.splice(..0, self.step.supplied.drain(..));
        }
        self.net.tags.append(&mut self.step.tags);
        self.step.clear();
        wanted
    }

    fn make(
        &mut self,
        wanted: Vec<(ComponentIndex, Factory)>,
        has: impl Fn(ComponentIndex) -> bool,
    ) {
        for (component, factory) in wanted {
            let is_kept = has(component) && !self.net.removed.contains(&component);
            if !is_kept && !self.attaches(component) {
                self.values.push_made(&factory);
                self.give(component, self.values.len() - 1);
            }
        }
    }

    /// The effect of the steps so far, for [`go_back`](Self::go_back).
    #[cold]
    pub(crate) fn mark(&self) -> Mark {
        Mark(self.net.clone(), self.positions.clone())
    }

    /// Undoes the steps since `mark`.
    #[cold]
    pub(crate) fn go_back(&mut self, mark: Mark) {
        Mark(self.net, self.positions) = mark;
    }

    /// Undoes the giving of a component that the entity lacked, and says whether there was one.
    pub(crate) fn forget_given(&mut self, component: ComponentIndex) -> bool {
        let earlier = self.net.given.iter().position(|given| *given == component);
        if let Some(earlier) = earlier {
            self.net.given.remove(earlier);
            self.positions.remove(earlier);
        }
        earlier.is_some()
    }

    /// Undoes the removal of a tag that the entity keeps, and says whether there was one.
    pub(crate) fn forget_removed(&mut self, tag: ComponentIndex) -> bool {
        self.removals.retain(|(removed, _)| *removed != tag);
        self.net.removed.extract_if(.., |removed| *removed == tag).count() > 0
    }

    /// Removes a component, whether the entity has it or an earlier step added it.
    pub(crate) fn remove(&mut self, component: ComponentIndex) {
        if !self.net.removed.contains(&component) {
            self.removals.push((component, self.attaches(component)));
            self.net.removed.push(component);
        }
        self.forget_given(component);
        self.net.tags.retain(|tag| *tag != component);
    }

    /// The components that the latest step took from the entity. `had` says which it had before the first.
    pub(crate) fn drain_lost(
        &mut self,
        had: impl Fn(ComponentIndex) -> bool,
    ) -> impl Iterator<Item = ComponentIndex> {
        let removals = self.removals.drain(..);
        removals.filter(move |(one, was_attached)| *was_attached || had(*one)).map(|(one, _)| one)
    }

    /// The components that were removed and given again. They count as added, even if the net
    /// change only overwrites them.
    pub(crate) fn renewed(&self) -> impl Iterator<Item = ComponentIndex> {
        self.renewed.iter().copied().filter(|component| self.attaches(*component))
    }

    /// Replaces the entities inside the [`Data`](crate::Data) values that were added so far.
    pub(crate) fn map_entities(&mut self, map: Remap<'_>) -> Result<()> {
        self.positions.iter().try_for_each(|position| self.values.map_entities(*position, map))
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

    /// The net change with its values, for an entity of the table `from`. Call
    /// [`clear`](Self::clear) afterwards.
    pub(crate) fn placement<'a>(
        &'a mut self,
        storage: &mut Storage,
        from: TableId,
    ) -> impl Placement + use<'a> {
        let edge = storage.find_edge(from, self.signature());
        self.values.picked(edge, &self.positions)
    }

    /// Drops the values that were not placed.
    pub(crate) fn clear(&mut self) {
        self.net.clear();
        self.step.clear();
        self.removals.clear();
        self.renewed.clear();
        self.positions.clear();
        self.values.clear();
    }
}
