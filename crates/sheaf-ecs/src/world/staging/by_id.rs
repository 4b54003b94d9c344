//! Staging changes to components that are named by id.

use super::kind::{Defaults, Removals};
use super::{Commands, Written};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::storage::bundle::DynamicBundle;
use crate::storage::component::ComponentId;

/// Ids and values are checked at once. All but `set_value` merge with the entity's other edits.
impl Commands<'_> {
    /// Stages [`World::add_ids`](crate::World::add_ids).
    pub fn add_ids(&mut self, entity: impl Into<Entity>, components: &[ComponentId]) -> Result<()> {
        let defaults = self.world.storage.components.defaults(components)?;
        let entity = entity.into();
        let kinds = || defaults.iter().map(|(_, factory)| factory.kind().clone()).collect();
        if self.may_write(|_| Written::components(entity, kinds)) {
            self.queue.insert(entity, Defaults(defaults));
        }
        Ok(())
    }

    /// Stages [`World::remove_ids`](crate::World::remove_ids).
    pub fn remove_ids(
        &mut self,
        entity: impl Into<Entity>,
        components: &[ComponentId],
    ) -> Result<()> {
        let indexes = self.world.storage.components.indexes(components)?;
        let entity = entity.into();
        let known = &self.world.storage.components;
        let kinds = || indexes.iter().map(|index| known.info(*index).kind.clone()).collect();
        if self.may_write(|_| Written::removal(entity, kinds)) {
            self.queue.insert(entity, Removals(indexes));
        }
        Ok(())
    }

    /// Stages [`World::insert_value`](crate::World::insert_value).
    pub fn insert_value(
        &mut self,
        entity: impl Into<Entity>,
        component: ComponentId,
        value: impl Into<Value>,
    ) -> Result<()> {
        self.insert_values(entity, [(component, value.into())])
    }

    /// Stages [`World::insert_values`](crate::World::insert_values).
    pub fn insert_values(
        &mut self,
        entity: impl Into<Entity>,
        values: impl IntoIterator<Item = (ComponentId, Value)>,
    ) -> Result<()> {
        let mut bundle = DynamicBundle::of_values(&self.world.storage.components, values)?;
        self.insert_dynamic(entity, &mut bundle);
        Ok(())
    }

    /// Stages [`World::spawn_values`](crate::World::spawn_values).
    pub fn spawn_values(
        &mut self,
        values: impl IntoIterator<Item = (ComponentId, Value)>,
    ) -> Result<Entity> {
        let mut bundle = DynamicBundle::of_values(&self.world.storage.components, values)?;
        Ok(self.spawn_dynamic(&mut bundle))
    }

    /// Stages [`World::set_value`](crate::World::set_value). What the path leads to depends on the
    /// value at the barrier, so a fault in it or in `value` is listed in the barrier's report.
    pub fn set_value(
        &mut self,
        entity: impl Into<Entity>,
        component: ComponentId,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        let kind = &self.world.component_info(component)?.kind;
        kind.data()?;
        let entity = entity.into();
        let path = path.to_owned();
        let value = value.into();
        if self.may_write(|_| Written::removal(entity, || vec![kind.clone()])) {
            self.queue_undoable(move |world| world.set_value(entity, component, &path, value));
        }
        Ok(())
    }
}
