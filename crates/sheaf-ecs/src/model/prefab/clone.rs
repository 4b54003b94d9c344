//! Cloning a live entity with its children.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::draft::Draft;
use crate::base::entity::Entity;
use crate::base::error::{Copying, Result, TypeKind};
use crate::base::memory::Values;
use crate::base::sort::ColdSort;
use crate::model::state::{Birthplace, Fate, Paused};
use crate::storage::Storage;
use crate::storage::bundle::DynamicBundle;
use crate::storage::component::{ComponentIndex, ComponentInfo, Disabled};
use crate::world::World;

impl World {
    /// Spawns a copy of the entity and of its descendants, and returns the copy of `entity`, which
    /// is the last child of the same parent. O(what is copied).
    ///
    /// The links from each entity are copied too. Those links, and the entities inside
    /// [`Data`](crate::Data) values, point to the copy wherever they pointed within the tree. Keys
    /// are not copied, and a requirement that was removed stays so. Like any new entity, the copy belongs to the state on top.
    ///
    /// Fails if the entity is dead, or if a component or a link's payload is not `Clone`. A
    /// `transient` component that is not `Clone` is left out instead.
    pub fn clone_entity(&mut self, entity: impl Into<Entity>) -> Result<Entity> {
        self.clone_into_state(entity.into(), self.states.birthplace())
    }

    /// As [`clone_entity`](Self::clone_entity), for a `state` that has not ended.
    pub(crate) fn clone_into_state(&mut self, entity: Entity, state: Birthplace) -> Result<Entity> {
        self.recover();
        let originals = self.cloneable_tree(entity)?;
        let copy = self.storage.entities.reserve();
        // SAFETY: the id was just reserved.
        unsafe { self.clone_tree(&originals, copy, state)? };
        self.settle();
        Ok(copy)
    }

    /// Clones of those of the entity's components that are `Clone`, to spawn later or in another
    /// world. Links, the key and the entity's state do not come along.
    ///
    /// As for any bundle, requirements are supplied, and only a spawn grants archetype membership.
    pub fn clone_components(&self, entity: impl Into<Entity>) -> Result<DynamicBundle> {
        let (entity, _) = self.locate(entity.into())?;
        let mut covers = HashSet::new();
        if self.has::<Paused>(entity) || self.has::<Disabled>(entity) {
            covers.extend(self.covers(|covered| covered == entity));
        }
        let mut copied: Vec<_> = (self.own_components(entity))
            .filter(|info| info.is_clone() && !covers.contains(&(entity, info.index())))
            .collect();
        copied.cold_sort_by_key(|info| info.rank);
        let mut bundle = DynamicBundle::new();
        for info in copied {
            // SAFETY: the entity has the component, the world is borrowed, and one clone is pushed.
            unsafe {
                bundle
                    .add_with(info, |values| self.storage.push_clone(entity, info.index(), values));
            }
        }
        Ok(bundle)
    }

    /// Applies a staged clone. After an error, `copy` is used up.
    ///
    /// # Safety
    /// `copy` is reserved in this world, for this call alone.
    pub(crate) unsafe fn clone_staged(
        &mut self,
        entity: Entity,
        copy: Entity,
        state: Birthplace,
    ) -> Result<()> {
        let originals = self.cloneable_tree(entity).inspect_err(|_| {
            self.storage.entities.release(copy, self.storage.clock.now().stamp);
        })?;
        // SAFETY: the caller's promise.
        unsafe { self.clone_tree(&originals, copy, state) }
    }

    /// `root` and its descendants, depth first, if they can all be cloned.
    fn cloneable_tree(&self, root: Entity) -> Result<Vec<Entity>> {
        self.locate(root)?;
        let tree: Vec<_> = std::iter::once(root).chain(self.descendants(root)).collect();
        for &entity in &tree {
            // Transient values differ between peers, so they must not decide whether this fails.
            let refused = self.own_components(entity).filter(|c| !c.is_clone() && !c.transient);
            let component = refused
                .min_by_key(|info| info.name())
                .map(|info| (TypeKind::Component, info.type_name()));
            let mut payloads = self.storage.relations.outgoing(entity).map(|(payload, _)| payload);
            let relation =
                || Some((TypeKind::Relation, payloads.find(|payload| !payload.is_clone())?.name()));
            if let Some((kind, name)) = component.or_else(relation) {
                return Err(kind.not_clone(name, Copying::Entity(entity)));
            }
        }
        Ok(tree)
    }

    /// The components of a live entity, apart from the tags of states.
    fn own_components(&self, entity: Entity) -> impl Iterator<Item = &Arc<ComponentInfo>> {
        let location = self.storage.entities.find(entity).expect("the entity is alive");
        let components = self.storage.components_of(entity, location);
        components.filter(|info| !self.states.is_state(info.index()))
    }

    /// # Safety
    /// `copy` is reserved in this world, for this call alone.
    unsafe fn clone_tree(
        &mut self,
        originals: &[Entity],
        copy: Entity,
        state: Birthplace,
    ) -> Result<()> {
        let positions: HashMap<Entity, usize> = originals.iter().copied().zip(0..).collect();
        let inward = |entity, ids: &[Entity]| positions.get(&entity).map_or(entity, |at| ids[*at]);
        // A covered state can list very many entities, so it is read only if need be.
        let may_be_covered = |entity| self.has::<Paused>(entity) || self.has::<Disabled>(entity);
        let mut covers = HashSet::new();
        if originals.iter().any(may_be_covered) {
            covers.extend(self.covers(|entity| positions.contains_key(&entity)));
        }
        // SAFETY: the caller's promise.
        let mut draft = unsafe { Draft::new(self, copy, originals.len()) };
        let (mut states, mut components, mut links) = (Vec::new(), Vec::new(), Vec::new());
        for (position, &original) in originals.iter().enumerate() {
            let copied = draft
                .world
                .own_components(original)
                .filter(|info| info.is_clone() && !covers.contains(&(original, info.index())));
            components.extend(copied.map(|info| (info.rank, info.index())));
            // The order decides between two requirements, so it must not follow registration.
            components.cold_sort();
            for (_, component) in components.drain(..) {
                // SAFETY: the original has the component, once, and one clone of it is pushed.
                unsafe {
                    draft.add(component, |values, world, ids| {
                        world.storage.push_clone(original, component, values);
                        let Some(data) = &world.storage.components.info(component).data else {
                            return Ok(());
                        };
                        data.map_entities(values.at(values.len() - 1), &mut |e| inward(e, ids))
                    })?;
                }
            }
            draft.require_as(original);
            let parent = draft.world.parent(original).and_then(|parent| positions.get(&parent));
            states.push(draft.end_entity(position, parent.map_or(state, |at| states[*at])));

            let outgoing = draft.world.storage.relations.outgoing(original);
            links.extend(outgoing.map(|(payload, target)| (payload.duplicate(), target)));
            for (mut payload, target) in links.drain(..) {
                payload.map_entities(&mut |entity| inward(entity, &draft.ids))?;
                draft.link(draft.ids[position], payload, inward(target, &draft.ids));
            }
        }
        if draft.world.states.fate(states[0]) != Fate::Ended {
            draft.place(None);
        }
        Ok(())
    }
}

impl Storage {
    /// Pushes a clone of the entity's value.
    ///
    /// # Safety
    /// Nothing is writing it.
    unsafe fn push_clone(&self, entity: Entity, component: ComponentIndex, values: &mut Values) {
        let place = self.entities.find(entity).and_then(|at| self.place(entity, at, component));
        let (place, info) =
            (place.expect("the entity has the component"), self.components.info(component));
        // SAFETY: the place holds a value of the component. One without lanes has no size.
        unsafe {
            match info.lanes.is_empty() {
                true => info.kind.push_clone(info.layout.dangling_ptr().as_ptr(), values),
                false => place.push_clone(info, values),
            }
        }
    }
}
