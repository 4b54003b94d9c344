//! Reading and writing a listed type as bytes. This is all the code that is compiled for each type.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use sheaf_ecs::prelude::*;
use sheaf_ecs::relation::RelationInfo;
use sheaf_ecs::schema::{decode, encode};

use super::Blend;
use super::values::{self, push_link};
use crate::components::owner_of;
use crate::past::{Frames, Past};
use crate::{ClientId, Owner, Replicated, Result};

/// Receives each entity with its encoded value.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(Entity, &[u8]);

/// Where a kind of replicated data is in a world.
#[derive(Clone)]
pub(crate) enum Access {
    Component(Arc<dyn ComponentAccess>),
    Relation(Arc<dyn RelationAccess>),
    /// A parent's children, as links without payloads. If it is private, it has only those whose
    /// owner is the parent's.
    ChildOrder {
        is_private: bool,
    },
    Key,
    Resource(Arc<dyn ResourceAccess>),
    Clock,
    States,
}

impl Access {
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Component(_) => "component",
            Self::Relation(_) => "relation",
            Self::Resource(_) => "resource",
            Self::ChildOrder { .. } => "the order of children",
            Self::Key => "keys",
            Self::Clock => "the clock",
            Self::States => "states",
        }
    }

    /// Whether its values are of one of the game's types.
    pub(crate) fn has_type(&self) -> bool {
        matches!(self, Self::Component(_) | Self::Relation(_) | Self::Resource(_))
    }

    /// Whether the world has one value, and not one for each entity.
    pub(crate) fn is_global(&self) -> bool {
        matches!(self, Self::Resource(_) | Self::Clock | Self::States)
    }

    /// If values are lists of links, the length of the shortest that is worth sending.
    pub(crate) fn fewest_links(&self) -> Option<usize> {
        match self {
            Self::Relation(_) => Some(1),
            Self::ChildOrder { .. } => Some(2),
            _ => None,
        }
    }

    /// Visits the replicated entities that have a value.
    pub(crate) fn each(&self, world: &World, visit: Visit<'_>) -> Result {
        let replicated = || world.query::<(Entity, Has<Disabled>)>().with::<Replicated>();
        match self {
            Self::Component(access) => return access.each(world, visit),
            Self::Relation(access) => return access.each(world, visit),
            Self::ChildOrder { is_private } => {
                let mut list = Vec::new();
                for (parent, _) in replicated().filter::<AnySource<ChildOf, With<Replicated>>>() {
                    list.clear();
                    let is_listed = |child: &Entity| {
                        !is_private || owner_of(world, *child) == owner_of(world, parent)
                    };
                    for child in world.children(parent).filter(is_listed) {
                        push_link(&mut list, child, &[]);
                    }
                    visit(parent, &list);
                }
            }
            Self::Key if !world.keys().is_empty() => replicated().for_each(|(entity, _)| {
                if let Some(key) = world.key(entity) {
                    visit(entity, key.as_bytes());
                }
            }),
            _ => {}
        }
        Ok(())
    }
}

/// Implements the traits below for one type.
pub(crate) struct Of<T>(pub(crate) PhantomData<fn() -> T>);

pub(crate) trait ComponentAccess: Send + Sync {
    /// Registers the type, and says whether it is transient.
    fn register(&self, world: &mut World) -> Result<bool>;
    fn each(&self, world: &World, visit: Visit<'_>) -> Result;
    fn has(&self, world: &World, entity: Entity) -> bool;
    /// Appends the entity's value, and says whether it has one.
    fn read(&self, world: &World, entity: Entity, bytes: &mut Vec<u8>) -> Result<bool>;
    fn stage(&self, world: &World, bytes: &[u8], bundle: &mut DynamicBundle) -> Result;
    /// Replaces the entity's value if it has one. That runs no observer, unless the type is listed by name.
    fn overwrite(&self, world: &mut World, entity: Entity, bytes: &[u8]) -> Result;
    fn remove(&self, world: &mut World, entity: Entity);
    /// Only a Rust type can have a `Past`.
    fn add_past(&self, _: &mut World, _: Blend) {}
    fn past<'w>(&self, _: &'w mut World) -> Option<&'w mut Frames> {
        None
    }
}

impl<C: Component + Data> ComponentAccess for Of<C> {
    fn register(&self, world: &mut World) -> Result<bool> {
        let id = world.component_id::<C>();
        Ok(world.component_info(id)?.is_transient())
    }

    fn each(&self, world: &World, visit: Visit<'_>) -> Result {
        let mut bytes = Vec::new();
        let mut failure = None;
        let all = world.query::<(Entity, &C, Has<Disabled>)>().with::<Replicated>();
        all.for_each(|(entity, value, _)| {
            bytes.clear();
            match encode::<C>(value, &mut bytes) {
                Ok(()) => visit(entity, &bytes),
                Err(error) => failure = Some(error),
            }
        });
        failure.map_or(Ok(()), |error| Err(error.into()))
    }

    fn has(&self, world: &World, entity: Entity) -> bool {
        world.has::<C>(entity)
    }

    fn read(&self, world: &World, entity: Entity, bytes: &mut Vec<u8>) -> Result<bool> {
        let has_value = world.has::<C>(entity);
        if has_value {
            encode::<C>(&*world.get::<C>(entity)?, bytes)?;
        }
        Ok(has_value)
    }

    fn stage(&self, _: &World, bytes: &[u8], bundle: &mut DynamicBundle) -> Result {
        bundle.add(decode::<C>(bytes)?);
        Ok(())
    }

    fn overwrite(&self, world: &mut World, entity: Entity, bytes: &[u8]) -> Result {
        if let Ok(mut value) = world.get_mut::<C>(entity) {
            *value = decode::<C>(bytes)?;
        }
        Ok(())
    }

    fn remove(&self, world: &mut World, entity: Entity) {
        // This fails only if an observer has despawned the entity.
        _ = world.remove::<C>(entity);
    }

    fn add_past(&self, world: &mut World, blend: Blend) {
        world.insert_resource(Past::<C>::new(blend));
    }

    fn past<'w>(&self, world: &'w mut World) -> Option<&'w mut Frames> {
        world.resource_mut::<Past<C>>().ok().map(|past| &mut past.frames)
    }
}

pub(crate) trait ResourceAccess: Send + Sync {
    /// Registers the type, and says whether it is transient.
    fn register(&self, world: &mut World) -> Result<bool>;
    /// Appends the value, and says whether there is one.
    fn read(&self, world: &World, bytes: &mut Vec<u8>) -> Result<bool>;
    fn write(&self, world: &mut World, bytes: Option<&[u8]>) -> Result;
}

impl<R: Resource + Data> ResourceAccess for Of<R> {
    fn register(&self, world: &mut World) -> Result<bool> {
        world.register_resource::<R>()?;
        let mut known = world.resource_types();
        Ok(known.any(|info| info.is_transient() && info.schema() == Some(R::schema())))
    }

    fn read(&self, world: &World, bytes: &mut Vec<u8>) -> Result<bool> {
        let has_value = world.has_resource::<R>();
        if has_value {
            encode(world.resource::<R>()?, bytes)?;
        }
        Ok(has_value)
    }

    fn write(&self, world: &mut World, bytes: Option<&[u8]>) -> Result {
        match bytes {
            Some(bytes) => world.insert_resource(decode::<R>(bytes)?),
            None => world.remove_resource::<R>(),
        };
        Ok(())
    }
}

pub(crate) trait RelationAccess: Send + Sync {
    /// Registers the type, and says whether it is exclusive, one-to-one, symmetric and acyclic.
    fn register(&self, world: &mut World) -> Result<[bool; 4]>;
    fn each(&self, world: &World, visit: Visit<'_>) -> Result;
    /// Appends the list of the source's links.
    fn read(&self, world: &World, source: Entity, list: &mut Vec<u8>) -> Result;
    fn sources(&self, world: &World, target: Entity) -> Vec<Entity>;
    /// Makes the link if the relation's rules allow it.
    fn relate(&self, world: &mut World, source: Entity, payload: &[u8], target: Entity) -> Result;
    fn unrelate(&self, world: &mut World, source: Entity, target: Entity);
}

pub(super) fn rules_of(info: &RelationInfo) -> [bool; 4] {
    [info.is_exclusive(), info.is_one_to_one(), info.is_symmetric(), info.is_acyclic()]
}

impl<R: Relation + Data> RelationAccess for Of<R> {
    fn register(&self, world: &mut World) -> Result<[bool; 4]> {
        world.register_relation::<R>()?;
        let info = world.relation_types().find(|info| info.schema() == Some(R::schema()));
        Ok(info.map_or([false; 4], rules_of))
    }

    fn each(&self, world: &World, visit: Visit<'_>) -> Result {
        let mut list = Vec::new();
        let all = world.query::<(Entity, Has<Disabled>)>().with::<Replicated>();
        for (source, _) in all.filter::<Related<R>>() {
            list.clear();
            RelationAccess::read(self, world, source, &mut list)?;
            visit(source, &list);
        }
        Ok(())
    }

    fn read(&self, world: &World, source: Entity, list: &mut Vec<u8>) -> Result {
        for (target, payload) in world.relations::<R>().outgoing(source) {
            push_link(list, target, &values::encoded(payload)?);
        }
        Ok(())
    }

    fn sources(&self, world: &World, target: Entity) -> Vec<Entity> {
        world.sources::<R>(target).collect()
    }

    fn relate(&self, world: &mut World, source: Entity, payload: &[u8], target: Entity) -> Result {
        // Entities that are known as of different ticks can form a cycle for a while.
        _ = world.relate(source, decode::<R>(payload)?, target);
        Ok(())
    }

    fn unrelate(&self, world: &mut World, source: Entity, target: Entity) {
        // This fails only if an observer has despawned one of them.
        _ = world.unrelate::<R>(source, target);
    }
}

pub(crate) trait StateAccess: Send + Sync {
    /// The state's place on the stack, from the bottom.
    fn depth(&self, world: &World) -> Option<usize>;
    fn times_entered(&self, world: &World) -> u32;
    /// Begins the state in the place of those at these depths.
    fn begin(&self, world: &mut World, depths: Range<usize>) -> Result;
    fn end(&self, world: &mut World) -> Result;
}

impl<S: Tag> StateAccess for Of<S> {
    fn depth(&self, world: &World) -> Option<usize> {
        let id = world.component_info_of::<S>()?.id();
        world.states().position(|state| state.id() == id)
    }

    fn times_entered(&self, world: &World) -> u32 {
        world.times_entered::<S>()
    }

    fn begin(&self, world: &mut World, depths: Range<usize>) -> Result {
        Ok(world.replace_states::<S>(depths)?)
    }

    fn end(&self, world: &mut World) -> Result {
        if world.has_state::<S>() {
            world.end_state::<S>()?;
        }
        Ok(())
    }
}

pub(crate) trait InputAccess: Send + Sync {
    /// The encoded default.
    fn at_rest(&self) -> Result<Vec<u8>>;
    fn check(&self, bytes: &[u8]) -> Result;
    /// The entities that take an input, with their owners.
    fn possessed(&self, world: &World) -> Vec<(Entity, ClientId)>;
}

impl<I: Component + Data + Default> InputAccess for Of<I> {
    fn at_rest(&self) -> Result<Vec<u8>> {
        values::encoded(&I::default())
    }

    fn check(&self, bytes: &[u8]) -> Result {
        values::check::<I>(bytes)
    }

    fn possessed(&self, world: &World) -> Vec<(Entity, ClientId)> {
        let all = world.query::<(Entity, &Owner, Has<Disabled>)>().with::<I>();
        all.iter().map(|(entity, owner, _)| (entity, owner.0)).collect()
    }
}
