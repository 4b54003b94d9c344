//! The resources that a spawn or a reload inserts, edits and removes.

use crate::base::error::Result;
use crate::base::schema::Value;
use crate::base::schema::codec::Decoder;
use crate::files::scene::plan::{Given, same};
use crate::files::scene::types::{Role, Type};
use crate::model::prefab::changed_fields;
use crate::storage::Held;
use crate::storage::resource::{Boxed, ResourceType};
use crate::world::World;

/// A change that cannot fail.
pub(super) enum ResourceChange<'a> {
    Replace(&'a ResourceType, Option<Boxed>),
    /// Writes these fields, or the whole value if one is refused.
    Edit(&'a Type, Vec<(String, &'a Value)>, Boxed),
}

/// The resource's value, if the world has one.
pub(in crate::files::scene) fn resource_value(world: &World, ty: &Type) -> Result<Option<Value>> {
    let Role::Resource(kind) = &ty.role else { return Ok(None) };
    let position = world.resources().position_of(kind);
    position
        .and_then(|position| world.resources().held_at(position))
        .map(Held::to_value)
        .transpose()
}

pub(super) fn prepare<'a>(
    world: &World,
    old: &'a [Given],
    new: &'a [Given],
) -> Result<Vec<ResourceChange<'a>>> {
    let find = |all: &'a [Given], ty: &Type| all.iter().find(|given| given.ty.name == ty.name);
    let mut steps = Vec::new();
    for Given { ty, .. } in old.iter().filter(|given| find(new, &given.ty).is_none()) {
        steps.push(ResourceChange::Replace(ty.resource(), None));
    }
    for Given { ty, value, .. } in new {
        let edit = match find(old, ty) {
            Some(old) if same(&old.value, value) => continue,
            Some(old) => resource_value(world, ty)?.map(|_| changed_fields(&old.value, value)),
            None => None,
        };
        let whole = ty.resource().decode(&mut Decoder::new(&ty.encode(value)?))?;
        steps.push(match edit {
            Some(fields) => ResourceChange::Edit(ty, fields, whole),
            None => ResourceChange::Replace(ty.resource(), Some(whole)),
        });
    }
    Ok(steps)
}

pub(super) fn apply(world: &mut World, steps: Vec<ResourceChange<'_>>) {
    for step in steps {
        let (kind, value) = match step {
            ResourceChange::Replace(kind, value) => (kind, value),
            ResourceChange::Edit(ty, fields, whole) => {
                let set =
                    |(path, part): (String, _)| world.set_resource_value(&ty.name, &path, part);
                if fields.into_iter().try_for_each(set).is_ok() {
                    continue;
                }
                (ty.resource(), Some(whole))
            }
        };
        let mut world = world.guard();
        let position = world.register_resource(kind.clone());
        world.set_resource_at(position, value);
    }
}
