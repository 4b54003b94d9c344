//! What the page calls an entity.

use std::ops::Deref;

use sheaf_ecs::scene::SceneInstance;
use sheaf_ecs::{ComponentId, Entity, World};

/// A world, with the sources of its entities' names.
pub(crate) struct NamedWorld<'w> {
    world: &'w World,
    scene: Option<&'w SceneInstance>,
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

/// A stable name without the prefix of Sheaf's own types.
pub(crate) fn short_name(name: &str) -> &str {
    name.strip_prefix("sheaf::").unwrap_or(name)
}
