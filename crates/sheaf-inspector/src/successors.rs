//! The new ids of entities that an undo brought back, and pointing references at those.

use std::collections::{BTreeSet, HashMap};

use sheaf_ecs::{Data, Entity, Schema, Value, World};

use crate::change::Place;
use crate::protocol::{Refusal, Result};
use crate::resources;

/// The new id of each entity that was despawned and brought back, since an id lives only once.
#[derive(Default)]
pub(crate) struct Successors(HashMap<Entity, Entity>);

impl Successors {
    pub(crate) fn of(&self, mut entity: Entity) -> Entity {
        while let Some(next) = self.0.get(&entity) {
            entity = *next;
        }
        entity
    }

    /// Takes each old id with its new one.
    pub(crate) fn add(&mut self, ids: &[(Entity, Entity)]) {
        self.0.extend(ids.iter().copied());
        // The program may have restored a snapshot, after which ids come round again.
        ids.iter().for_each(|(_, new)| _ = self.0.remove(new));
    }

    pub(crate) fn update(&self, mut value: Value) -> Result<Value> {
        if !self.0.is_empty() {
            value.map_entities(|entity| self.of(entity))?;
        }
        Ok(value)
    }

    /// Rewrites the `Data` values that mention an entity that has a successor. Those that cannot
    /// be written are named in `lost`.
    pub(crate) fn redirect_references(&self, world: &mut World, lost: &mut BTreeSet<String>) {
        for place in places_that_hold_entities(world) {
            let Ok(value) = place.get(world, "") else { continue };
            let mut write = |path: &str, old: &Value| -> Result<()> {
                Ok(place.set(world, path, self.update(old.clone())?)?)
            };
            let parts = self.outdated_parts(String::new(), &value);
            let written = parts.iter().try_for_each(|(path, part)| write(path, part));
            // No path leads into a field that has no schema.
            if let Err(Refusal(reason)) = written.or_else(|_| write("", &value)) {
                lost.insert(format!("a reference ({reason})"));
            }
        }
    }

    /// The smallest parts that a path can name, since writing more would reset skipped fields.
    fn outdated_parts<'v>(&self, path: String, value: &'v Value) -> Vec<(String, &'v Value)> {
        let mut is_outdated = false;
        value.for_each_entity(|entity| is_outdated |= self.0.contains_key(&entity));
        match value {
            _ if !is_outdated => Vec::new(),
            Value::Record(fields) | Value::Variant(_, fields) => (fields.iter())
                .flat_map(|(name, field)| self.outdated_parts(field_path(&path, name), field))
                .collect(),
            Value::List(items) => (items.iter().enumerate())
                .flat_map(|(at, item)| self.outdated_parts(format!("{path}[{at}]"), item))
                .collect(),
            whole => vec![(path, whole)],
        }
    }
}

fn field_path(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

fn places_that_hold_entities(world: &World) -> Vec<Place> {
    let refers = |schema: Option<&Schema>| schema.is_some_and(Schema::may_hold_entities);
    let everyone = || world.tables().flat_map(|table| table.entities().iter().copied());
    let mut places = Vec::new();
    for info in world.component_types().filter(|info| refers(info.schema())) {
        let holders = everyone().filter(|e| world.has_id(*e, info.id()).unwrap_or(false));
        places.extend(holders.map(|entity| Place::Component(entity, info.id())));
    }
    for (name, _) in resources::all(world).into_iter().filter(|(_, schema)| refers(*schema)) {
        places.push(Place::Resource(name.to_owned()));
    }
    for info in world.relation_types().filter(|info| refers(info.schema())) {
        for from in everyone() {
            let targets = world.targets_named(from, info.name()).into_iter().flatten();
            // The two ways of a symmetric link share one payload.
            let targets = targets.filter(|to| !info.is_symmetric() || from <= *to);
            places.extend(targets.map(|to| Place::Link(from, info.name().to_owned(), to)));
        }
    }
    places
}
