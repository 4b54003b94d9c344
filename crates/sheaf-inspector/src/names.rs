//! What the page calls an entity or a type, and which entity a typed name means.

use std::ops::Deref;

use sheaf_ecs::scene::SceneInstance;
use sheaf_ecs::{ComponentId, ComponentInfo, Entity, World};

use crate::protocol::{Result, refuse};

const OWN_PREFIX: &str = "sheaf::";
/// Those of Sheaf's own types that programs use.
const PUBLIC_TYPES: [&str; 5] = ["Disabled", "Paused", "Random", "Stateless", "Time"];

/// A world, with the sources of its entities' names.
pub(crate) struct NamedWorld<'w> {
    world: &'w World,
    pub(crate) scene: Option<&'w SceneInstance>,
    /// The component called `Name`.
    component: Option<ComponentId>,
}

impl<'w> NamedWorld<'w> {
    pub(crate) fn new(world: &'w World, scene: Option<&'w SceneInstance>) -> Self {
        // `component_named` would spend a miss on finding a suggestion.
        let component = world.component_types().find(|c| c.name() == "Name").map(|c| c.id());
        Self { world, scene, component }
    }

    /// The entity's key, or else its name in the scene, or else the text in its `Name`.
    pub(crate) fn name_of(&self, entity: Entity) -> Option<String> {
        let given = self.key(entity).or_else(|| self.scene?.name(entity));
        given.map(str::to_owned).or_else(|| self.in_component(entity))
    }

    pub(crate) fn name_or_id(&self, entity: Entity) -> String {
        self.name_of(entity).unwrap_or_else(|| entity.to_string())
    }

    /// The live entity with this id or key, or else with this name in the scene or in its `Name`.
    pub(crate) fn entity_named(&self, text: &str) -> Result<Entity> {
        let text = text.trim();
        let alive = |entity: &Entity| self.contains(*entity);
        let unique = (text.parse().ok().filter(alive))
            .or_else(|| self.find(text))
            .or_else(|| self.scene?.get(text).filter(alive))
            .or_else(|| self.find(text.strip_prefix('@')?));
        if let Some(entity) = unique {
            return Ok(entity);
        }
        let everyone = self.tables().flat_map(|table| table.entities().iter().copied());
        let is_named = |name: Option<String>| name.is_some_and(|name| name.trim() == text);
        let mut found =
            everyone.filter(|e| is_named(self.name_of(*e)) || is_named(self.in_component(*e)));
        match (found.next(), found.next()) {
            (Some(entity), None) => Ok(entity),
            (Some(one), Some(other)) => refuse(format!(
                "several entities are called `{text}`, such as {one} and {other}\n\
                 help: type the id of the one that you mean"
            )),
            (None, _) => refuse(format!("no live entity has the id or the name `{text}`")),
        }
    }

    /// Whether the entity only holds a key that the scene expects the game's world to have.
    pub(crate) fn is_stand_in(&self, entity: Entity) -> bool {
        self.scene.is_some_and(|scene| scene.stand_ins().contains(&entity))
    }

    /// Those of the entity's components that are not Sheaf's own business.
    pub(crate) fn shown_components(&self, entity: Entity) -> Vec<&'w ComponentInfo> {
        let mut components = self.world.components_of(entity).unwrap_or_default();
        components.retain(|info| !is_internal(info.name()));
        components
    }

    /// Also those of a save that was opened without the game, where membership is a plain tag.
    pub(crate) fn archetypes(&self, entity: Entity) -> Result<Vec<String>> {
        let components = self.components_of(entity)?.into_iter();
        let kept =
            components.filter_map(|c| c.name().strip_prefix("sheaf::Is<")?.strip_suffix('>'));
        Ok(self.archetypes_of(entity)?.into_iter().chain(kept).map(str::to_owned).collect())
    }

    fn in_component(&self, entity: Entity) -> Option<String> {
        let name = self.component.filter(|name| self.has_id(entity, *name).unwrap_or(false))?;
        let value = self.get_stored_value(entity, name, "").ok()?;
        let text = value.fields().ok()?.iter().find_map(|(_, field)| field.as_str())?;
        (!text.is_empty()).then(|| text.to_owned())
    }
}

impl Deref for NamedWorld<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        self.world
    }
}

/// The entity's name in the scene, without those of the entities whose `child` it is. It is empty
/// for an entity that the scene has yet to name.
pub(crate) fn own_name(scene: &SceneInstance, entity: Entity) -> &str {
    scene.name(entity).and_then(|name| name.rsplit('/').next()).unwrap_or_default()
}

/// A stable name without the prefix of Sheaf's own types.
pub(crate) fn short_name(name: &str) -> &str {
    name.strip_prefix(OWN_PREFIX).unwrap_or(name)
}

/// Whether the type is part of Sheaf's workings, which the page does not show.
pub(crate) fn is_internal(name: &str) -> bool {
    name.strip_prefix(OWN_PREFIX).is_some_and(|name| !PUBLIC_TYPES.contains(&name))
}
