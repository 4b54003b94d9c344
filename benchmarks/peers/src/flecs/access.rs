//! flecs_ecs: access by id through the C API, which skips the binding's deferring around each call.
//!
//! Do not call `EntityView::get`: without `flecs_safety_locks`, the binding declares the C function
//! behind it with the wrong return type, and it crashes.

use std::marker::PhantomData;
use std::ops::Range;

use bench_harness::Trial;
use bench_harness::kernel::{read, read_four};
use bench_harness::workload::{lookups_with, writes_with};
use flecs_ecs::prelude::*;
use flecs_ecs::sys;

use super::{Flecs, Position, Rotation, Transform, Velocity, set_standard, standard};

/// A component's id, looked up once. Use it only with its own world, and on live entities.
pub struct Resolved<T>(u64, PhantomData<T>);

impl<T: ComponentId> Resolved<T> {
    pub fn new(world: &World) -> Self {
        Self(T::entity_id(world), PhantomData)
    }

    pub fn get<'a>(&self, world: &'a World, id: Entity) -> &'a T {
        // SAFETY: the id is `T`'s, the entity is alive, and callers change nothing while they read.
        let value = unsafe { sys::ecs_get_id(world.ptr_mut(), *id, self.0).cast::<T>().as_ref() };
        value.unwrap()
    }

    fn get_mut<'a>(&self, world: &'a mut World, id: Entity) -> &'a mut T {
        // SAFETY: the id is `T`'s, the entity is alive, and the world is borrowed mutably.
        let value =
            unsafe { sys::ecs_get_mut_id(world.ptr_mut(), *id, self.0).cast::<T>().as_mut() };
        value.unwrap()
    }
}

fn resolve_four(
    world: &World,
) -> (Resolved<Transform>, Resolved<Position>, Resolved<Rotation>, Resolved<Velocity>) {
    (Resolved::new(world), Resolved::new(world), Resolved::new(world), Resolved::new(world))
}

pub fn get_one(n: usize) -> Trial {
    lookups_with(n, |Flecs(world), _| {
        let position = Resolved::<Position>::new(world);
        move |Flecs(world): &mut Flecs, ids: &[Entity]| {
            ids.iter().map(|&id| read(position.get(world, id))).sum()
        }
    })
}

pub fn get_four(n: usize) -> Trial {
    lookups_with(n, |Flecs(world), _| {
        let (t, p, r, v) = resolve_four(world);
        move |Flecs(world): &mut Flecs, ids: &[Entity]| {
            let get = |&id| {
                read_four(&t.get(world, id).0, p.get(world, id), r.get(world, id), v.get(world, id))
            };
            ids.iter().map(get).sum()
        }
    })
}

pub fn write_one(n: usize) -> Trial {
    writes_with(n, |Flecs(world)| {
        let position = Resolved::<Position>::new(world);
        move |Flecs(world): &mut Flecs, id| position.get_mut(world, id).x += 1.0
    })
}

/// A flecs query has no random access. The documented way is a reference kept per entity.
pub fn get_through_refs(n: usize) -> Trial {
    lookups_with(n, |Flecs(world), ids| {
        let component = Position::entity_id(&*world);
        // SAFETY: the world and the entities are alive.
        let resolve =
            |id: &Entity| unsafe { sys::ecs_ref_init_id(world.ptr_mut(), **id, component) };
        let mut refs: Vec<_> = ids.iter().map(resolve).collect();
        move |Flecs(world): &mut Flecs, _: &[Entity]| {
            let get = |cached: &mut sys::ecs_ref_t| {
                // SAFETY: the reference was made in this world, to a `Position`.
                let position = unsafe {
                    sys::ecs_ref_get_id(world.ptr_mut(), cached, component)
                        .cast::<Position>()
                        .as_ref()
                };
                read(position.unwrap())
            };
            refs.iter_mut().map(get).sum()
        }
    })
}

/// Starts each entity in its final table and overwrites the defaults. Four `set`s would move it
/// four times.
pub(super) fn spawn_each(
    Flecs(world): &mut Flecs,
) -> impl FnMut(&mut Flecs, Range<usize>, &mut Vec<Entity>) + use<> {
    let sample = world.entity();
    set_standard(sample, 0);
    // SAFETY: the world and the entity are alive.
    let table = unsafe { sys::ecs_get_table(world.ptr_mut(), *sample.id()) };
    sample.destruct();
    let (t, p, r, v) = resolve_four(world);
    move |Flecs(world): &mut Flecs, indexes: Range<usize>, ids: &mut Vec<Entity>| {
        ids.extend(indexes.map(|index| {
            // SAFETY: the table is this world's, and nothing here deletes empty tables.
            let id = Entity::new(unsafe { sys::ecs_new_w_table(world.ptr_mut(), table) });
            let values = standard(index);
            *t.get_mut(world, id) = values.0;
            *p.get_mut(world, id) = values.1;
            *r.get_mut(world, id) = values.2;
            *v.get_mut(world, id) = values.3;
            id
        }));
    }
}
