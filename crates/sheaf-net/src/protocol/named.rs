//! Reading and writing, as bytes, the types that a protocol lists by name.

use std::sync::Arc;

use sheaf_ecs::prelude::*;

use super::Binding;
use super::access::{Access, ComponentAccess, RelationAccess, ResourceAccess, Visit, rules_of};
use super::values::{Map, push_link};
use crate::{Error, Replicated, Result};

pub(super) fn component(world: &World, name: &str) -> Result<Binding> {
    let info = world.component_named(name)?;
    let access = |schema| Access::Component(Arc::new(NamedComponent { id: info.id(), schema }));
    bind(name, info.schema(), access)
}

pub(super) fn resource(world: &World, name: &str) -> Result<Binding> {
    let access = |schema| Access::Resource(Arc::new(Named { name: name.to_owned(), schema }));
    bind(name, world.resource_named(name)?.schema(), access)
}

pub(super) fn relation(world: &World, name: &str) -> Result<Binding> {
    let access = |schema| Access::Relation(Arc::new(Named { name: name.to_owned(), schema }));
    bind(name, world.relation_named(name)?.schema(), access)
}

fn bind(
    name: &str,
    schema: Option<&Schema>,
    access: impl FnOnce(Schema) -> Access,
) -> Result<Binding> {
    let schema = schema.cloned().ok_or_else(|| {
        Error::misuse(
            format!("`{name}` is not `Data`, so it cannot be sent"),
            "derive `Data` for it",
        )
    })?;
    let own = schema.clone();
    let remap = Arc::new(move |bytes: &[u8], map: Map<'_>| -> Result<Vec<u8>> {
        let mut value = own.decode(bytes)?;
        value.map_entities(map)?;
        let mut mapped = Vec::new();
        own.encode(&value, &mut mapped)?;
        Ok(mapped)
    });
    Ok(Binding { access: access(schema.clone()), schema, remap })
}

/// Visits each replicated entity for which `read` appends a value and says so.
fn each(
    world: &World,
    read: impl Fn(Entity, &mut Vec<u8>) -> Result<bool>,
    visit: Visit<'_>,
) -> Result {
    let mut bytes = Vec::new();
    for (entity, _) in world.query::<(Entity, Has<Disabled>)>().with::<Replicated>() {
        bytes.clear();
        if read(entity, &mut bytes)? {
            visit(entity, &bytes);
        }
    }
    Ok(())
}

struct NamedComponent {
    id: ComponentId,
    schema: Schema,
}

impl ComponentAccess for NamedComponent {
    fn register(&self, world: &mut World) -> Result<bool> {
        Ok(world.component_info(self.id)?.is_transient())
    }

    fn each(&self, world: &World, visit: Visit<'_>) -> Result {
        each(world, |entity, bytes| self.read(world, entity, bytes), visit)
    }

    fn has(&self, world: &World, entity: Entity) -> bool {
        world.has_id(entity, self.id).unwrap_or(false)
    }

    fn read(&self, world: &World, entity: Entity, bytes: &mut Vec<u8>) -> Result<bool> {
        let has_value = self.has(world, entity);
        if has_value {
            self.schema.encode(&world.get_stored_value(entity, self.id, "")?, bytes)?;
        }
        Ok(has_value)
    }

    fn stage(&self, world: &World, bytes: &[u8], bundle: &mut DynamicBundle) -> Result {
        bundle.add_value(world.component_info(self.id)?, self.schema.decode(bytes)?)?;
        Ok(())
    }

    fn overwrite(&self, world: &mut World, entity: Entity, bytes: &[u8]) -> Result {
        if self.has(world, entity) {
            world.set_value(entity, self.id, "", self.schema.decode(bytes)?)?;
        }
        Ok(())
    }

    fn remove(&self, world: &mut World, entity: Entity) {
        // This fails only if an observer has despawned the entity.
        _ = world.remove_ids(entity, &[self.id]);
    }
}

/// A resource or a relation.
struct Named {
    name: String,
    schema: Schema,
}

impl ResourceAccess for Named {
    fn register(&self, world: &mut World) -> Result<bool> {
        Ok(world.resource_named(&self.name)?.is_transient())
    }

    fn read(&self, world: &World, bytes: &mut Vec<u8>) -> Result<bool> {
        let has_value = world.has_resource_named(&self.name)?;
        if has_value {
            self.schema.encode(&world.get_resource_value(&self.name, "")?, bytes)?;
        }
        Ok(has_value)
    }

    fn write(&self, world: &mut World, bytes: Option<&[u8]>) -> Result {
        match bytes {
            Some(bytes) => world.insert_resource_value(&self.name, self.schema.decode(bytes)?)?,
            None => _ = world.remove_resource_named(&self.name)?,
        }
        Ok(())
    }
}

impl RelationAccess for Named {
    fn register(&self, world: &mut World) -> Result<[bool; 4]> {
        Ok(rules_of(world.relation_named(&self.name)?))
    }

    fn each(&self, world: &World, visit: Visit<'_>) -> Result {
        let read = |source, list: &mut Vec<u8>| {
            RelationAccess::read(self, world, source, list).map(|()| !list.is_empty())
        };
        each(world, read, visit)
    }

    fn read(&self, world: &World, source: Entity, list: &mut Vec<u8>) -> Result {
        let mut payload = Vec::new();
        for target in world.targets_named(source, &self.name)? {
            payload.clear();
            let value = world.get_relation_value(source, &self.name, target, "")?;
            self.schema.encode(&value, &mut payload)?;
            push_link(list, target, &payload);
        }
        Ok(())
    }

    fn sources(&self, world: &World, target: Entity) -> Vec<Entity> {
        world.sources_named(target, &self.name).into_iter().flatten().collect()
    }

    fn relate(&self, world: &mut World, source: Entity, payload: &[u8], target: Entity) -> Result {
        _ = world.relate_named(source, &self.name, target, self.schema.decode(payload)?);
        Ok(())
    }

    fn unrelate(&self, world: &mut World, source: Entity, target: Entity) {
        _ = world.unrelate_named(source, &self.name, target);
    }
}
