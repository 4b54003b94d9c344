//! Turns what the page asks for into a label and a list of changes.

use std::collections::HashSet;

use sheaf_ecs::{Entity, Schema, World};

use crate::change::{Change, Place};
use crate::names::{NamedWorld, short_name};
use crate::protocol::{Action, Edit, Id, Owner, Result, Step, refuse, selection};
use crate::resources;
use crate::values::rewrite;

/// What an edit does.
pub(crate) struct Plan {
    pub(crate) label: String,
    pub(crate) changes: Vec<Change>,
    /// Whether a save or the edited scene would hold what it changes.
    pub(crate) needs_saving: bool,
}

pub(crate) fn plan(world: &NamedWorld, edit: Edit) -> Result<Plan> {
    if let Some(Id(entity)) = edit.entities().iter().find(|id| world.is_stand_in(id.0)) {
        return refuse(format!(
            "`{}` only stands in for an entity of the game, and no edit to it could be saved\n\
             help: edit it in the scene or the program that spawns it",
            world.name_or_id(*entity)
        ));
    }
    let needs_saving = needs_saving(world, &edit);
    let (label, changes) = changes(world, edit)?;
    Ok(Plan { label, changes, needs_saving })
}

/// No file holds a transient entity, apart from the scene that it belongs to.
fn needs_saving(world: &NamedWorld, edit: &Edit) -> bool {
    let joins_the_scene = matches!(edit, Edit::Duplicate { .. } | Edit::Rename { .. });
    let is_in_scene =
        |entity| world.scene.is_some_and(|scene| joins_the_scene || scene.name(entity).is_some());
    let entities = edit.entities();
    entities.is_empty() || entities.iter().any(|id| !id.0.is_transient() || is_in_scene(id.0))
}

fn changes(world: &NamedWorld, edit: Edit) -> Result<(String, Vec<Change>)> {
    Ok(match edit {
        Edit::Field { of, steps, action } => field(world, of, &steps, &action)?,
        Edit::Add { entities, component } => {
            let info = world.component_named(&component)?;
            let value = schema(&component, info.schema())?.default_value()?;
            let mut lacking = selection(&entities)?;
            lacking.retain(|entity| !world.has_id(*entity, info.id()).unwrap_or(false));
            let label = format!("add {} to {}", short_name(&component), whom(world, &lacking));
            let add = |entity| Change::Add(entity, info.id(), value.clone());
            (label, lacking.into_iter().map(add).collect())
        }
        Edit::Remove { entities, component } => {
            let info = world.component_named(&component)?;
            schema(&component, info.schema())?;
            let mut holders = selection(&entities)?;
            holders.retain(|entity| world.has_id(*entity, info.id()).unwrap_or(false));
            let label = format!("remove {} from {}", short_name(&component), whom(world, &holders));
            let remove = |entity| Change::Remove(entity, vec![info.id()]);
            (label, holders.into_iter().map(remove).collect())
        }
        Edit::Spawn { prefab } => {
            let label = format!("spawn {}", prefab.as_deref().unwrap_or("an entity"));
            (label, vec![Change::Spawn(prefab)])
        }
        Edit::Duplicate { entities } => {
            let originals = topmost(world, &entities)?;
            let label = format!("duplicate {}", whom(world, &originals));
            (label, originals.into_iter().map(Change::Duplicate).collect())
        }
        Edit::Despawn { entities } => {
            let entities = selection(&entities)?;
            (format!("despawn {}", whom(world, &entities)), vec![Change::Despawn(entities)])
        }
        Edit::Reparent { entities, parent } => {
            let parent = parent.map(|text| world.entity_named(&text)).transpose()?;
            let children = topmost(world, &entities)?;
            let label = format!("reparent {}", whom(world, &children));
            let reparent = |entity| Change::Parent(entity, parent.map(|to| (to, usize::MAX)));
            (label, children.into_iter().map(reparent).collect())
        }
        Edit::Rename { entity: Id(entity), name } => {
            (format!("rename {}", world.name_or_id(entity)), vec![Change::Rename(entity, name)])
        }
        Edit::Key { entity: Id(entity), key } => {
            let label = format!("set the key of {}", world.name_or_id(entity));
            (label, vec![Change::Key(entity, (!key.is_empty()).then_some(key))])
        }
    })
}

/// What a label calls the entities.
fn whom(world: &NamedWorld, entities: &[Entity]) -> String {
    match entities {
        [entity] => world.name_or_id(*entity),
        _ => format!("{} entities", entities.len()),
    }
}

fn field(
    world: &NamedWorld,
    of: Owner,
    steps: &[Step],
    action: &Action,
) -> Result<(String, Vec<Change>)> {
    let mut holders = Vec::new();
    let (name, about, places) = match &of {
        Owner::Component { name, entities } => {
            let info = world.component_named(name)?;
            holders = selection(entities)?;
            holders.retain(|entity| world.has_id(*entity, info.id()).unwrap_or(false));
            let places = holders.iter().map(|entity| Place::Component(*entity, info.id()));
            (name, info.schema(), places.collect())
        }
        Owner::Resource { name } => {
            (name, resources::schema(world, name)?, vec![Place::Resource(name.clone())])
        }
        Owner::Link { name, source, target } => {
            holders.push(source.0);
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
    if !holders.is_empty() {
        label += &format!(" of {}", whom(world, &holders));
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
fn topmost(world: &World, ids: &[Id]) -> Result<Vec<Entity>> {
    let mut entities = selection(ids)?;
    let all: HashSet<Entity> = entities.iter().copied().collect();
    entities.retain(|entity| !world.ancestors(*entity).any(|above| all.contains(&above)));
    Ok(entities)
}
