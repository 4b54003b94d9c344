//! The resources that a spawn or a reload inserts, edits and removes.

use crate::base::error::Result;
use crate::base::schema::Value;
use crate::base::schema::codec::Decoder;
use crate::files::scene::plan::{Given, same};
use crate::files::scene::types::{Role, Type};
use crate::model::prefab::changed_fields;
use crate::storage::canonical::{Kept, KeptData};
use crate::storage::resource::{Boxed, ResourceDescriptor};
use crate::world::World;

/// A change that cannot fail.
pub(super) enum ResourceChange<'a> {
    Replace(&'static ResourceDescriptor, Option<Boxed>),
    /// Writes these fields, or the whole value if one is refused.
    Edit(&'static ResourceDescriptor, &'a Type, Vec<(String, &'a Value)>, Boxed),
    /// Sets or removes a resource that has no Rust type.
    Keep(&'a Type, Option<Value>),
}

/// The resource's value, if the world has one.
pub(in crate::files::scene) fn resource_value(world: &World, ty: &Type) -> Result<Option<Value>> {
    let Role::Resource(Some(descriptor)) = ty.role else {
        let kept = world.kept_resources().find(|kept| kept.name() == ty.name);
        return Ok(kept.map(|kept| kept.value().clone()));
    };
    let info = world.resources().infos().find(|info| info.descriptor.type_id == descriptor.type_id);
    let value = info.and_then(|info| world.resources().get_at(info.position));
    value.zip(descriptor.data).map(|(value, data)| data.fns.get(value, "")).transpose()
}

pub(super) fn prepare<'a>(
    world: &World,
    old: &'a [Given],
    new: &'a [Given],
) -> Result<Vec<ResourceChange<'a>>> {
    let find = |all: &'a [Given], ty: &Type| all.iter().find(|given| given.ty.name == ty.name);
    let mut steps = Vec::new();
    for Given { ty, .. } in old.iter().filter(|given| find(new, &given.ty).is_none()) {
        steps.push(match ty.role {
            Role::Resource(Some(descriptor)) => ResourceChange::Replace(descriptor, None),
            _ => ResourceChange::Keep(ty, None),
        });
    }
    for Given { ty, value, .. } in new {
        let edit = match find(old, ty) {
            Some(old) if same(&old.value, value) => continue,
            Some(old) => resource_value(world, ty)?.zip(Some(changed_fields(&old.value, value))),
            None => None,
        };
        let Role::Resource(Some(descriptor @ ResourceDescriptor { data: Some(data), .. })) =
            ty.role
        else {
            let edited = edit.and_then(|(mut live, fields)| {
                let mut fields = fields.into_iter();
                fields
                    .all(|(path, part)| ty.data().set(&mut live, &path, part).is_ok())
                    .then_some(live)
            });
            steps.push(ResourceChange::Keep(ty, Some(edited.unwrap_or_else(|| value.clone()))));
            continue;
        };
        let whole = (data.decode)(&mut Decoder::new(&ty.encode(value)?))?;
        steps.push(match edit {
            Some((_, fields)) => ResourceChange::Edit(descriptor, ty, fields, whole),
            None => ResourceChange::Replace(descriptor, Some(whole)),
        });
    }
    Ok(steps)
}

pub(super) fn apply(world: &mut World, steps: Vec<ResourceChange<'_>>) {
    for step in steps {
        let (descriptor, value) = match step {
            ResourceChange::Replace(descriptor, value) => (descriptor, value),
            ResourceChange::Edit(descriptor, ty, fields, whole) => {
                let set =
                    |(path, part): (String, _)| world.set_resource_value(&ty.name, &path, part);
                if fields.into_iter().try_for_each(set).is_ok() {
                    continue;
                }
                (descriptor, Some(whole))
            }
            ResourceChange::Keep(ty, value) => {
                let name = ty.name.as_str().into();
                let schema = ty.data().clone();
                let mut kept: KeptData = world.remove_resource().unwrap_or_default();
                let all = &mut kept.resources;
                all.retain(|kept| *kept.name != *ty.name);
                all.extend(value.map(|value| Kept {
                    name,
                    schema,
                    value,
                    ticks: Default::default(),
                }));
                all.sort_by(|a, b| a.name.cmp(&b.name));
                world.insert_resource(kept);
                continue;
            }
        };
        let mut world = world.guard();
        let position = world.register_resource(descriptor);
        world.set_resource_at(position, value);
    }
}
