//! Adding and removing components by id.

use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::storage::bundle::{DynamicBundle, Signature};
use crate::storage::component::ComponentId;
use crate::world::World;

impl World {
    /// Whether `entity` is alive and has the component. Fails for the id of another world. O(1).
    pub fn has_id(&self, entity: impl Into<Entity>, component: ComponentId) -> Result<bool> {
        let entity = entity.into();
        let index = self.component_info(component)?.index();
        Ok(self
            .storage()
            .entities
            .find(entity)
            .is_some_and(|at| self.storage().has(entity, at, index)))
    }

    /// Gives `entity` the default of each component that it lacks, in at most one move. The values
    /// that it has are left alone. A Rust component must be [`Data`](crate::Data).
    pub fn add_ids(&mut self, entity: impl Into<Entity>, components: &[ComponentId]) -> Result<()> {
        let supplied = self.storage().components.defaults(components)?;
        self.edit_by_ids(entity.into(), &Signature { supplied, ..Signature::default() })
    }

    /// Removes and drops those of the components that `entity` has, in at most one move.
    pub fn remove_ids(
        &mut self,
        entity: impl Into<Entity>,
        components: &[ComponentId],
    ) -> Result<()> {
        let removed = self.storage().components.indexes(components)?;
        self.edit_by_ids(entity.into(), &Signature::exactly(Vec::new(), removed))
    }

    /// Adds a component or overwrites it. Fields that `value` leaves out take their defaults.
    pub fn insert_value(
        &mut self,
        entity: impl Into<Entity>,
        component: ComponentId,
        value: impl Into<Value>,
    ) -> Result<()> {
        self.insert_values(entity, [(component, value.into())])
    }

    /// As [`insert_value`](Self::insert_value) for each pair, in at most one move.
    ///
    /// To mix in Rust values, use [`DynamicBundle::add_value`].
    pub fn insert_values(
        &mut self,
        entity: impl Into<Entity>,
        values: impl IntoIterator<Item = (ComponentId, Value)>,
    ) -> Result<()> {
        let mut bundle = DynamicBundle::of_values(&self.storage().components, values)?;
        self.insert_dynamic(entity, &mut bundle)
    }

    /// Makes an entity with these components. If one does not fit, nothing is spawned.
    pub fn spawn_values(
        &mut self,
        values: impl IntoIterator<Item = (ComponentId, Value)>,
    ) -> Result<Entity> {
        let mut bundle = DynamicBundle::of_values(&self.storage().components, values)?;
        Ok(self.spawn_dynamic(&mut bundle))
    }

    fn edit_by_ids(&mut self, entity: Entity, change: &Signature) -> Result<()> {
        let mut world = self.guard();
        world.edit_without_values(entity, change)?;
        world.finish();
        Ok(())
    }
}
