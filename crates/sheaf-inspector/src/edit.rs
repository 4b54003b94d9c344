//! Turns what the page asks for into a label and a list of changes.

use std::collections::HashSet;

use sheaf_ecs::{Entity, Schema, World};

use crate::change::{Change, Place};
use crate::names::short_name;
use crate::protocol::{Action, Edit, Id, Owner, Result, Step, refuse, selection};
use crate::values::{find_entity, rewrite};

pub(crate) fn plan(world: &World, edit: Edit) -> Result<(String, Vec<Change>)> {
    Ok(match edit {
        Edit::Field { of, steps, action } => field(world, of, &steps, &action)?,
        Edit::Add { entities, component } => {
            let info = world.component_named(&component)?;
            let value = schema(&component, info.schema())?.default_value()?;
            let mut lacking = selection(&entities)?;
            lacking.retain(|entity| !world.has_id(*entity, info.id()).unwrap_or(false));
            let insert = |entity| Change::Insert(entity, vec![(info.id(), value.clone())]);
            (format!("add {}", short_name(&component)), lacking.into_iter().map(insert).collect())
        }
        Edit::Remove { entities, component } => {
            let info = world.component_named(&component)?;
            schema(&component, info.schema())?;
            let remove = |entity| Change::Remove(entity, vec![info.id()]);
            let changes = selection(&entities)?.into_iter().map(remove);
            (format!("remove {}", short_name(&component)), changes.collect())
        }
        Edit::Spawn { prefab } => {
            let label = format!("spawn {}", prefab.as_deref().unwrap_or("an entity"));
            (label, vec![Change::Spawn(prefab)])
        }
        Edit::Duplicate { entities } => {
            ("duplicate".into(), topmost(world, &entities)?.map(Change::Duplicate).collect())
        }
        Edit::Despawn { entities } => {
            ("despawn".into(), vec![Change::Despawn(selection(&entities)?)])
        }
        Edit::Reparent { entities, parent } => {
            let parent = parent.map(|text| find_entity(world, text.trim())).transpose()?;
            let reparent = |entity| Change::Parent(entity, parent.map(|to| (to, usize::MAX)));
            ("reparent".into(), topmost(world, &entities)?.map(reparent).collect())
        }
        Edit::Key { entity, key } => {
            ("set key".into(), vec![Change::Key(entity.0, (!key.is_empty()).then_some(key))])
        }
    })
}

fn field(
    world: &World,
    of: Owner,
    steps: &[Step],
    action: &Action,
) -> Result<(String, Vec<Change>)> {
    let (name, about, places) = match &of {
        Owner::Component { name, entities } => {
            let info = world.component_named(name)?;
            let mut holders = selection(entities)?;
            holders.retain(|entity| world.has_id(*entity, info.id()).unwrap_or(false));
            let places = holders.into_iter().map(|entity| Place::Component(entity, info.id()));
            (name, info.schema(), places.collect())
        }
        Owner::Resource { name } => {
            (name, world.resource_named(name)?.schema(), vec![Place::Resource(name.clone())])
        }
        Owner::Link { name, source, target } => {
            let place = Place::Link(source.0, name.clone(), target.0);
            (name, world.relation_named(name)?.schema(), vec![place])
        }
    };
    if places.is_empty() {
        return refuse(format!("no selected entity has `{name}` any more"));
    }
    let schema = schema(name, about)?;
    let mut changes = Vec::new();
    let mut label = format!("edit {}", short_name(name));
    for place in places {
        let (path, value) = rewrite(world, schema, &place.get(world, "")?, steps, action)?;
        if changes.is_empty() && !path.is_empty() {
            label += &format!(".{path}");
        }
        changes.push(Change::Set(place, path, value));
    }
    Ok((label, changes))
}

fn schema<'s>(name: &str, schema: Option<&'s Schema>) -> Result<&'s Schema> {
    match schema {
        Some(schema) => Ok(schema),
        None => refuse(format!("`{name}` cannot be edited\nhelp: derive `Data` for it")),
    }
}

/// The entities that have no ancestor among the others, which take the rest along.
fn topmost(world: &World, ids: &[Id]) -> Result<impl Iterator<Item = Entity>> {
    let entities = selection(ids)?;
    let all: HashSet<Entity> = entities.iter().copied().collect();
    Ok(entities.into_iter().filter(move |e| !world.ancestors(*e).any(|above| all.contains(&above))))
}
