//! The verbs that work on many entities at once, by columns and lists of ids.

use super::{Cell, Rows};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::storage::bundle::Signature;
use crate::storage::component::ComponentId;
use crate::world::{Spawned, World};

/// If one of these fails, it has changed nothing. An entity may be listed more than once.
impl World {
    /// Spawns an entity for each row, and returns the ids in that order. Fields that are not given
    /// take their defaults.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// use sheaf_ecs::runtime::Rows;
    /// # let mut world = World::new();
    /// let spot = world.define_component(Schema::record("Spot").field::<f32>("x").field::<f32>("y"))?;
    /// let ids: Vec<Entity> = world.spawn_rows(Rows::new(2).column(spot, "x", &[1.0f32, 2.0]))?.collect();
    /// assert_eq!(world.get_column::<f32>(&ids, spot, "x")?, [1.0, 2.0]);
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn spawn_rows(&mut self, rows: &Rows<'_>) -> Result<Spawned> {
        self.guard().finishing(|world| world.spawn_rows(rows))
    }

    /// Adds or overwrites the components of each row on the entity at the same position, in at most
    /// one move. Fields that are not given take their defaults.
    pub fn insert_rows(&mut self, entities: &[Entity], rows: &Rows<'_>) -> Result<()> {
        self.guard().finishing(|world| world.insert_rows(entities, rows))
    }

    /// As [`set_value`](Self::set_value) for all that the rows give, which leaves other fields alone.
    /// Observers run once for each entity and component.
    pub fn set_rows(&mut self, entities: &[Entity], rows: &Rows<'_>) -> Result<()> {
        self.guard().finishing(|world| world.set_rows(entities, rows))
    }

    /// As [`get_stored_value`](Self::get_stored_value) for each of the entities. It is quickest if
    /// `T` is exactly the type of a [plain field](crate::ComponentInfo::plain_fields).
    pub fn get_column<T: Cell>(
        &self,
        entities: &[Entity],
        component: ComponentId,
        path: &str,
    ) -> Result<Vec<T>> {
        self.storage().read_cells(entities, self.component_info(component)?.index(), path)
    }

    /// As [`remove_ids`](Self::remove_ids) for each of the entities.
    pub fn remove_ids_batch(
        &mut self,
        entities: &[Entity],
        components: &[ComponentId],
    ) -> Result<()> {
        let removal =
            Signature::exactly(Vec::new(), self.storage().components.indexes(components)?);
        self.guard().finishing(|world| world.edit_each(entities, removal))
    }

    /// As [`despawn`](Self::despawn) for each of the entities, all of which must be alive. Those that
    /// a cascade or an observer ends meanwhile are skipped.
    pub fn despawn_batch(&mut self, entities: &[Entity]) -> Result<()> {
        let world = self.guard();
        entities.iter().try_for_each(|entity| world.locate(*entity).map(drop))?;
        self.despawn_listed(entities);
        Ok(())
    }
}
