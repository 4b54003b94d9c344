//! Changes to a world, each of which yields the change that reverses it.

use std::collections::BTreeSet;

use sheaf_ecs::scene::SceneInstance;
use sheaf_ecs::{ChildOf, ComponentId, Entity, TakenComponents, TakenEntities, Value, World};

use crate::names::own_name;
use crate::protocol::{Result, refuse};
use crate::successors::Successors;

pub(crate) enum Change {
    Set(Place, String, Value),
    Add(Entity, ComponentId, Value),
    Remove(Entity, Vec<ComponentId>),
    /// Reverses the removal of these components.
    PutBack(Entity, Vec<ComponentId>, TakenComponents),
    Key(Entity, Option<String>),
    /// What the scene calls the entity.
    Rename(Entity, String),
    /// The new parent, and how many siblings come first.
    Parent(Entity, Option<(Entity, usize)>),
    Spawn(Option<String>),
    Duplicate(Entity),
    Despawn(Vec<Entity>),
    /// Reverses the despawn of these entities, and of all that died with them.
    Revive(Vec<Entity>, TakenEntities),
}

/// What changes are made to: a world, and the scene that is being edited in it, if any.
pub(crate) struct Subject<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) scene: Option<&'a mut SceneInstance>,
}

/// Where a value lives.
#[derive(Clone, PartialEq)]
pub(crate) enum Place {
    Component(Entity, ComponentId),
    Resource(String),
    Link(Entity, String, Entity),
}

/// What the page should hear of, besides the new state.
#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) spawned: Vec<Entity>,
    /// What an undo or a redo could not bring back.
    pub(crate) lost: BTreeSet<String>,
    /// Whether more than fields were written.
    pub(crate) structural: bool,
}

impl Change {
    /// Applies it and returns its reverse. A failure changes nothing.
    pub(crate) fn apply(
        self,
        Subject { world, scene }: &mut Subject,
        ids: &mut Successors,
        effects: &mut Effects,
    ) -> Result<Self> {
        effects.structural |= !matches!(self, Self::Set(..));
        let mut spawned = |entity| {
            effects.spawned.push(entity);
            Self::Despawn(vec![entity])
        };
        Ok(match self {
            Self::Set(place, path, value) => {
                let place = place.updated(ids);
                let old = place.get(world, &path)?;
                place.set(world, &path, ids.update(value)?)?;
                Self::Set(place, path, old)
            }
            Self::Add(entity, component, value) => {
                let before = components(world, entity)?;
                world.insert_value(entity, component, value)?;
                // What the component requires came too, and must leave with it.
                let mut added = components(world, entity).unwrap_or_default();
                added.retain(|id| !before.contains(id));
                Self::Remove(entity, added)
            }
            Self::Remove(entity, mut removed) => {
                let entity = ids.of(entity);
                removed.retain(|id| world.has_id(entity, *id).unwrap_or(false));
                let taken = world.take_components(entity, &removed)?;
                Self::PutBack(entity, removed, taken)
            }
            Self::PutBack(entity, removed, taken) => {
                let entity = ids.of(entity);
                world.put_back_components(entity, taken, |other| ids.of(other))?;
                Self::Remove(entity, removed)
            }
            Self::Key(entity, key) => {
                let entity = ids.of(entity);
                let old = world.key(entity).map(str::to_owned);
                match key {
                    Some(key) => world.set_key(entity, key)?,
                    None => _ = world.remove_key(entity)?,
                }
                Self::Key(entity, old)
            }
            Self::Parent(entity, parent) => {
                let entity = ids.of(entity);
                let old = seat(world, entity);
                match parent {
                    Some((parent, position)) => {
                        world.relate(entity, ChildOf, ids.of(parent))?;
                        world.move_child(entity, position)?;
                    }
                    None => world.unrelate_all::<ChildOf>(entity)?,
                }
                Self::Parent(entity, old)
            }
            Self::Rename(entity, name) => {
                let Some(scene) = scene else { return refuse("no scene is being edited") };
                let entity = ids.of(entity);
                let old = own_name(scene, entity).to_owned();
                world.rename_in(scene, entity, &name)?;
                Self::Rename(entity, old)
            }
            Self::Spawn(prefab) => spawned(match (prefab, scene) {
                (Some(prefab), Some(scene)) => spawn_in_scene(world, scene, &prefab)?,
                (Some(prefab), None) => world.spawn_prefab(&prefab, ())?,
                (None, _) => world.spawn(()),
            }),
            Self::Duplicate(entity) => spawned(match scene {
                Some(scene) => world.clone_entity_in(scene, entity)?,
                None => world.clone_entity(entity)?,
            }),
            Self::Despawn(roots) => {
                let roots = roots.into_iter().map(|root| ids.of(root));
                let roots: Vec<_> = roots.filter(|root| world.contains(*root)).collect();
                if roots.is_empty() {
                    return refuse("there is no live entity to despawn");
                }
                let taken = world.take_entities(roots.iter().copied())?;
                Self::Revive(roots, taken)
            }
            Self::Revive(roots, taken) => {
                if let Some(root) = roots.iter().find(|root| world.contains(**root)) {
                    return refuse(format!("the program has brought entity {root} back itself"));
                }
                let report = world.put_back_entities(taken, |other| ids.of(other));
                effects.lost.extend(report.dropped().iter().cloned());
                ids.add(report.ids());
                if let Some(scene) = scene {
                    scene.map_entities(|old| if world.contains(old) { old } else { ids.of(old) });
                }
                ids.redirect_references(world, &mut effects.lost);
                let roots: Vec<_> = roots.into_iter().map(|root| ids.of(root)).collect();
                effects.spawned.extend(&roots);
                Self::Despawn(roots)
            }
        })
    }

    /// Whether both write the same field.
    pub(crate) fn overwrites(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Set(a, p, _), Self::Set(b, q, _)) if a == b && p == q)
    }
}

impl Place {
    pub(crate) fn get(&self, world: &World, path: &str) -> sheaf_ecs::Result<Value> {
        match self {
            Self::Component(entity, id) => world.get_stored_value(*entity, *id, path),
            Self::Resource(name) => world.get_resource_value(name, path),
            Self::Link(from, name, to) => world.get_relation_value(*from, name, *to, path),
        }
    }

    pub(crate) fn set(&self, world: &mut World, path: &str, new: Value) -> sheaf_ecs::Result<()> {
        match self {
            Self::Component(entity, id) => world.set_value(*entity, *id, path, new),
            Self::Resource(name) => world.set_resource_value(name, path, new),
            Self::Link(from, name, to) => world.set_relation_value(*from, name, *to, path, new),
        }
    }

    fn updated(self, ids: &Successors) -> Self {
        match self {
            Self::Component(entity, id) => Self::Component(ids.of(entity), id),
            Self::Link(from, name, to) => Self::Link(ids.of(from), name, ids.of(to)),
            resource => resource,
        }
    }
}

/// The entity's parent, and how many siblings come before it.
fn seat(world: &World, entity: Entity) -> Option<(Entity, usize)> {
    let parent = world.parent(entity)?;
    Some((parent, world.children(parent).position(|child| child == entity)?))
}

fn components(world: &World, entity: Entity) -> Result<Vec<ComponentId>> {
    Ok(world.components_of(entity)?.iter().map(|info| info.id()).collect())
}

/// The instance keeps the name of a despawned entity for its return. Here that takes an undo, which
/// despawns the new entity first, so the new one is named after its prefab unless a live one is.
fn spawn_in_scene(world: &mut World, scene: &mut SceneInstance, prefab: &str) -> Result<Entity> {
    let entity = world.spawn_prefab_in(scene, prefab)?;
    _ = world.rename_in(scene, entity, prefab.rsplit('/').next().unwrap_or(prefab));
    Ok(entity)
}
