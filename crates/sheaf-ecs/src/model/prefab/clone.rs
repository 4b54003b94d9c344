//! Cloning a live entity with its children.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::pending::PendingTree;
use crate::base::entity::{Entity, Reserved};
use crate::base::error::{Copying, Result, TypeKind};
use crate::base::sort::ColdSort;
use crate::storage::bundle::DynamicBundle;
use crate::storage::component::{ComponentIndex, ComponentInfo, Descriptor, Disabled, StateGiven};
use crate::world::state::{Birthplace, Paused};
use crate::world::{Guard, World};

impl World {
    /// Spawns a copy of the entity and of its descendants, and returns the copy of `entity`, which
    /// is the last child of the same parent. O(what is copied).
    ///
    /// The links from each entity are copied too. Those links, and the entities inside
    /// [`Data`](crate::Data) values, point to the copy wherever they pointed within the tree. Keys
    /// and one-to-one links out of the tree are not copied, and a requirement that was removed stays so. The copy of a child
    /// stays in that child's state if the parent has one. Any other copy joins the state on top.
    ///
    /// Fails if the entity is dead, or if a component or a link's payload is not `Clone`. A
    /// `transient` component that is not `Clone` is left out instead, and so are the transient
    /// children of a simulated entity.
    pub fn clone_entity(&mut self, entity: impl Into<Entity>) -> Result<Entity> {
        self.clone_into_state(entity.into(), self.state_stack().birthplace())
    }

    /// As [`clone_entity`](Self::clone_entity), for a `state` that has not ended.
    pub(crate) fn clone_into_state(&mut self, entity: Entity, state: Birthplace) -> Result<Entity> {
        let mut world = self.guard();
        let originals = world.cloneable_tree(entity)?;
        let id = world.reserve(entity.realm());
        let copy = id.entity();
        clone_tree(&mut world, &originals, id, state)?;
        world.finish();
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
            bundle.add_with(info, |values| {
                _ = self.storage().clone_value(entity, info.index(), values)
            });
        }
        Ok(bundle)
    }

    /// `root` and its descendants, depth first, if they can all be cloned.
    fn cloneable_tree(&self, root: Entity) -> Result<Vec<Entity>> {
        self.locate(root)?;
        // Peers differ in their transient entities, so the copy of a simulated one has none.
        let descendants = self.descendants(root).filter(|entity| entity.realm() == root.realm());
        let tree: Vec<_> = std::iter::once(root).chain(descendants).collect();
        for &entity in &tree {
            // Transient values differ between peers, so they must not decide whether this fails.
            let refused = self.own_components(entity).filter(|c| !c.is_clone() && !c.transient);
            let component = refused
                .min_by_key(|info| info.name())
                .map(|info| (TypeKind::Component, info.type_name()));
            let mut payloads =
                self.storage().relations.outgoing(entity).map(|(payload, _)| payload);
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
        let location = self.storage().entities.find(entity).expect("the entity is alive");
        let components = self.storage().components_of(entity, location);
        components.filter(|info| {
            !(self.is_state(info.index()) || info.is_state_mark() || info.is_link_mark())
        })
    }
}

/// Applies a staged clone. After an error, `copy` is used up.
pub(super) fn clone_staged(
    world: &mut Guard<'_>,
    entity: Entity,
    copy: Reserved,
    state: Birthplace,
) -> Result<()> {
    match world.cloneable_tree(entity) {
        Ok(originals) => clone_tree(world, &originals, copy, state),
        Err(error) => {
            world.release(copy);
            Err(error)
        }
    }
}

fn clone_tree(
    world: &mut Guard<'_>,
    originals: &[Entity],
    copy: Reserved,
    state: Birthplace,
) -> Result<()> {
    let positions: HashMap<Entity, usize> = originals.iter().copied().zip(0..).collect();
    let inward = |entity, ids: &[Entity]| positions.get(&entity).map_or(entity, |at| ids[*at]);
    // A covered state can list very many entities, so it is read only if need be.
    let may_be_covered = |entity| world.has::<Paused>(entity) || world.has::<Disabled>(entity);
    let mut covers = HashSet::new();
    if originals.iter().any(may_be_covered) {
        covers.extend(world.covers(|entity| positions.contains_key(&entity)));
    }
    let realms = std::iter::repeat_n(copy.entity().realm(), originals.len() - 1);
    let mut tree = PendingTree::new(world, copy, realms);
    let mut states = Vec::new();
    let mut takes_birthplace = false;
    let mut components = Vec::new();
    let mut links = Vec::new();
    for (position, &original) in originals.iter().enumerate() {
        let copied = (tree.world.own_components(original))
            .filter(|info| info.is_clone() && !covers.contains(&(original, info.index())));
        components.extend(copied.map(|info| (info.rank, info.index())));
        // The order decides between two requirements, so it must not follow registration.
        components.cold_sort();
        for (_, component) in components.drain(..) {
            tree.add(|values, world, ids| {
                world.storage().clone_value(original, component, values);
                values.map_entities(values.len() - 1, &mut |entity| inward(entity, ids))
            })?;
        }
        tree.require_as(original);
        let parent = tree.world.parent(original);
        let own = tree.world.state_of(original);
        // The copy of a child that was given its state is given the same.
        let is_given = parent.is_some_and(|parent| {
            let differs = tree.world.state_under(parent).is_some_and(|one| one != own);
            own != ComponentIndex::UNKNOWN && (differs || tree.world.has::<StateGiven>(original))
        });
        if is_given {
            tree.add_hidden_tag(Descriptor::of::<StateGiven>());
        }
        let inherited = |parent| match positions.get(&parent) {
            Some(above) => Some(states[*above]),
            None => tree.world.state_under(parent),
        };
        let chosen = is_given.then_some(own).or_else(|| parent.and_then(inherited));
        takes_birthplace |= chosen.is_none();
        let fallback = chosen.unwrap_or(state.tag);
        states.push(tree.end_entity(fallback));

        let outgoing = tree.world.storage().relations.outgoing(original);
        // The copy of a one-to-one link would take an outside target from the original.
        let outgoing = outgoing.filter(|(payload, target)| {
            !payload.rules().one_to_one || positions.contains_key(target)
        });
        links.extend(outgoing.map(|(payload, target)| (payload.duplicate(), target)));
        for (mut payload, target) in links.drain(..) {
            payload.map_entities(&mut |entity| inward(entity, &tree.ids))?;
            let target = inward(target, &tree.ids);
            tree.world.check_realms([tree.ids[position], target], payload.rules())?;
            tree.link(tree.ids[position], payload, target);
        }
    }
    if !(takes_birthplace && states[0] == state.tag && tree.world.state_stack().has_ended(state)) {
        tree.place(None, |_| {});
    }
    Ok(())
}
