//! Changes to a world, each of which yields the change that reverses it.

use std::collections::{BTreeSet, HashMap};

use sheaf_ecs::{ChildOf, ComponentId, Data, Entity, Value, World};

use crate::grave::Grave;
use crate::protocol::Result;

pub(crate) enum Change {
    Set(Place, String, Value),
    Insert(Entity, Vec<(ComponentId, Value)>),
    Remove(Entity, Vec<ComponentId>),
    Key(Entity, Option<String>),
    /// The new parent, and how many siblings come first.
    Parent(Entity, Option<(Entity, usize)>),
    Spawn(Option<String>),
    /// Makes a spawn that has just happened undoable.
    Spawned(Entity),
    Duplicate(Entity),
    Despawn(Vec<Entity>),
    Revive(Box<Grave>),
}

/// Where a value lives.
#[derive(Clone, PartialEq)]
pub(crate) enum Place {
    Component(Entity, ComponentId),
    Resource(String),
    Link(Entity, String, Entity),
}

/// The new id of each entity that was despawned and brought back, since an id lives only once.
#[derive(Default)]
pub(crate) struct Successors(pub(crate) HashMap<Entity, Entity>);

impl Successors {
    pub(crate) fn of(&self, mut entity: Entity) -> Entity {
        while let Some(next) = self.0.get(&entity) {
            entity = *next;
        }
        entity
    }

    pub(crate) fn update(&self, mut value: Value) -> Result<Value> {
        if !self.0.is_empty() {
            value.map_entities(|entity| self.of(entity))?;
        }
        Ok(value)
    }
}

/// What the page should hear of, besides the new state.
#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) spawned: Vec<Entity>,
    /// The types whose values an undo cannot bring back.
    pub(crate) lost: BTreeSet<String>,
}

impl Change {
    /// Applies it and returns its reverse. A failure changes nothing.
    pub(crate) fn apply(
        self,
        world: &mut World,
        ids: &mut Successors,
        effects: &mut Effects,
    ) -> Result<Self> {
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
            Self::Insert(entity, values) => {
                let entity = ids.of(entity);
                let before = components(world, entity)?;
                let values = values.into_iter().map(|(id, value)| Ok((id, ids.update(value)?)));
                world.insert_values(entity, values.collect::<Result<Vec<_>>>()?)?;
                // What the components require came too, and must leave with them.
                let mut added = components(world, entity).unwrap_or_default();
                added.retain(|id| !before.contains(id));
                Self::Remove(entity, added)
            }
            Self::Remove(entity, mut removed) => {
                let entity = ids.of(entity);
                removed.retain(|id| world.has_id(entity, *id).unwrap_or(false));
                // One that is not `Data` can only have come as a requirement, and will again.
                let read =
                    |id: &ComponentId| Some((*id, world.get_stored_value(entity, *id, "").ok()?));
                let old = removed.iter().filter_map(read).collect();
                world.remove_ids(entity, &removed)?;
                Self::Insert(entity, old)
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
            Self::Spawn(Some(prefab)) => spawned(world.spawn_prefab(&prefab, ())?),
            Self::Spawn(None) => spawned(world.spawn(())),
            Self::Spawned(entity) => spawned(entity),
            Self::Duplicate(entity) => spawned(world.clone_entity(ids.of(entity))?),
            Self::Despawn(entities) => {
                let entities: Vec<_> = entities.into_iter().map(|entity| ids.of(entity)).collect();
                Self::Revive(Box::new(Grave::despawn(world, &entities, &mut effects.lost)?))
            }
            Self::Revive(grave) => {
                let roots = grave.revive(world, ids, &mut effects.lost);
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
pub(crate) fn seat(world: &World, entity: Entity) -> Option<(Entity, usize)> {
    let parent = world.parent(entity)?;
    Some((parent, world.children(parent).position(|child| child == entity)?))
}

fn components(world: &World, entity: Entity) -> Result<Vec<ComponentId>> {
    Ok(world.components_of(entity)?.iter().map(|info| info.id()).collect())
}
