//! Spawning, despawning, and changing which components an entity has.

use super::World;
use crate::base::entity::{Entity, Location};
use crate::base::error::{Error, Result};
use crate::base::memory::hand_over;
use crate::storage::bundle::{
    Bundle, Claim, DynamicBundle, Insert, Placement, Spawn, bundle_realm,
};

impl World {
    /// Makes an entity with the bundle's components, written straight into their table. O(1).
    ///
    /// Of two values of one component, the last wins and the other is dropped.
    ///
    /// # Panics
    /// If the world has run out of ids, as does every call that hands one out. It has about 2³², or
    /// its share of an [`EntityIndex`](crate::EntityIndex).
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let mut world = self.guard();
        hand_over!(bundle);
        let entity = world.spawn(None, Spawn(bundle, world.additions(None)));
        world.finish();
        entity
    }

    /// As [`spawn`](Self::spawn), under an id chosen elsewhere, such as by a server.
    ///
    /// Fails if the id's index is in use, or if this world has used that index with the same or a
    /// later generation. Memory does not grow with the index.
    pub fn spawn_at<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) -> Result<()> {
        let entity = entity.into();
        let mut world = self.guard();
        world.storage.entities.of(entity).check_claim(entity)?;
        let transient_indexes = world.storage.entities.transient.own_range();
        if entity.is_transient() && !transient_indexes.contains(&entity.index()) {
            // Its links would be listed under an index that a simulated entity can have.
            return Err(Error::IdInUse { entity });
        }
        if bundle_realm(&bundle) != entity.realm() {
            return Err(Error::TransientLater { entity });
        }
        hand_over!(bundle);
        world.spawn(Claim(entity), Spawn(bundle, world.additions(None)));
        world.finish();
        Ok(())
    }

    /// As [`spawn`](Self::spawn), and leaves `bundle` empty for reuse.
    pub fn spawn_dynamic(&mut self, bundle: &mut DynamicBundle) -> Entity {
        let mut world = self.guard();
        let entity = world.spawn_dynamic(bundle);
        world.finish();
        entity
    }

    /// Adds the bundle's components or overwrites them, in at most one move. O(components).
    ///
    /// A part that is `None` leaves any existing value alone.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) -> Result<()> {
        let mut world = self.guard();
        world.insert(entity.into(), bundle)?;
        world.finish();
        Ok(())
    }

    /// As [`insert`](Self::insert). On success it leaves `bundle` empty for reuse.
    pub fn insert_dynamic(
        &mut self,
        entity: impl Into<Entity>,
        bundle: &mut DynamicBundle,
    ) -> Result<()> {
        let mut world = self.guard();
        world.insert_dynamic(entity.into(), bundle)?;
        world.finish();
        Ok(())
    }

    /// As [`insert`](Self::insert), but fails and changes nothing if the entity has any of the
    /// components already.
    pub fn try_add<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) -> Result<()> {
        let mut world = self.guard();
        let (entity, location) = world.locate(entity.into())?;
        hand_over!(bundle);
        let values = Insert(bundle);
        let storage = &mut world.world.storage;
        let edge = values.edge(storage, location.table);
        let mut given = storage.edge(edge).targets.iter().map(|target| target.component);
        if let Some(present) = given.find(|component| storage.has(entity, location, *component)) {
            let component = storage.components.info(present).type_name();
            return Err(Error::AlreadyPresent { entity, component });
        }
        world.edit(entity, values)?;
        world.finish();
        Ok(())
    }

    /// Removes and drops the parts of `B` that the entity has, in at most one move. O(components).
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: impl Into<Entity>) -> Result<()> {
        let mut world = self.guard();
        world.remove::<B>(entity.into())?;
        world.finish();
        Ok(())
    }

    /// Removes `B` and returns it. Fails, changing nothing, if the entity lacks a part that is not
    /// optional, or if `B` holds one component twice.
    #[inline]
    pub fn take<B: Bundle>(&mut self, entity: impl Into<Entity>) -> Result<B> {
        let mut world = self.guard();
        let bundle = world.take(entity.into())?;
        world.finish();
        Ok(bundle)
    }

    /// Ends the entity and drops its components. Its handle never comes alive again.
    /// O(its components + the world's sparse component types).
    ///
    /// Its key is freed and its links are removed. Its children, and its sources in any other
    /// cascading relation, are despawned with it.
    #[inline]
    pub fn despawn(&mut self, entity: impl Into<Entity>) -> Result<()> {
        let entity = entity.into();
        let mut world = self.guard();
        if !world.despawn(entity) {
            return Err(Error::NoSuchEntity { entity });
        }
        world.finish();
        Ok(())
    }

    /// Despawns every entity. Resources, states and staged commands stay, and so does the memory.
    ///
    /// The simulation's systems do not see transient entities, so there they go only with a parent.
    pub fn clear(&mut self) {
        let mut world = self.guard();
        world.clear();
        world.finish();
    }

    #[inline(always)]
    pub(crate) fn locate(&self, entity: Entity) -> Result<(Entity, Location)> {
        Ok((entity, self.storage.entities.locate(entity)?))
    }
}
