//! Spawning, despawning, and changing which components an entity has.

use super::World;
use crate::base::entity::{Entity, Location, TableId};
use crate::base::error::{Error, Result};
use crate::storage::Storage;
use crate::storage::bundle::{
    Bundle, DynamicBundle, EdgeId, Found, Parts, Signature, Source, Taken, Typed,
};
use crate::storage::component::ComponentIndex;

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
        self.recover();
        let edge = self.edges.spawn(&mut self.storage, &bundle, self.states.spawn_tag());
        // SAFETY: the edge was planned for this bundle.
        let entity = unsafe { self.place(edge, next_id, Typed(bundle)) };
        self.settle();
        entity
    }

    /// As [`spawn`](Self::spawn). `prepare` gets the id just before it comes alive, when no user
    /// code can fail any more and before any observer runs.
    #[inline]
    pub(crate) fn spawn_prepared<B: Bundle>(
        &mut self,
        bundle: B,
        prepare: impl FnOnce(&mut Storage, Entity),
    ) -> Entity {
        let edge = self.edges.spawn(&mut self.storage, &bundle, self.states.spawn_tag());
        let id = |storage: &mut Storage| {
            let entity = next_id(storage);
            prepare(storage, entity);
            entity
        };
        // SAFETY: the edge was planned for this bundle.
        let entity = unsafe { self.place(edge, id, Typed(bundle)) };
        self.settle();
        entity
    }

    /// As [`spawn`](Self::spawn), under an id chosen elsewhere, such as by a server.
    ///
    /// Fails if the id's index is in use, or if this world has used that index with the same or a
    /// later generation. Memory does not grow with the index.
    pub fn spawn_at<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) -> Result<()> {
        let entity = entity.into();
        self.recover();
        self.storage.entities.check_claim(entity)?;
        let edge = self.edges.spawn(&mut self.storage, &bundle, self.states.spawn_tag());
        let claim = |storage: &mut Storage| {
            storage.entities.claim(entity, storage.clock.now().stamp);
            entity
        };
        // SAFETY: the edge was planned for this bundle, and the claim was checked.
        unsafe { self.place(edge, claim, Typed(bundle)) };
        self.settle();
        Ok(())
    }

    /// As [`spawn`](Self::spawn), and leaves `bundle` empty for reuse.
    pub fn spawn_dynamic(&mut self, bundle: &mut DynamicBundle) -> Entity {
        self.recover();
        let mut signature = Signature::default();
        bundle.describe(&mut self.storage, true, &mut signature);
        signature.add_state(&mut self.storage, self.states.spawn_tag());
        let edge = self.edges.find(&mut self.storage, TableId::EMPTY, &signature);
        // SAFETY: the edge was planned for this bundle.
        let entity = unsafe { self.place(edge, next_id, bundle.drain()) };
        self.settle();
        entity
    }

    /// Adds the bundle's components or overwrites them, in at most one move. O(components).
    ///
    /// A part that is `None` leaves any existing value alone.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) -> Result<()> {
        self.recover();
        let at = self.locate(entity.into())?;
        let bundle = if self.is_unwatched() {
            // SAFETY: the entity was just located.
            let Err(bundle) = (unsafe { self.storage.insert_direct(at.0, bundle) }) else {
                return Ok(());
            };
            bundle
        } else {
            bundle
        };
        let edge = self.edges.insert(&mut self.storage, &bundle, at.1.table);
        // SAFETY: the edge was planned for this bundle and the entity's table.
        unsafe { self.edit(edge, at, Typed(bundle), &[]) };
        self.settle();
        Ok(())
    }

    /// As [`insert`](Self::insert). On success it leaves `bundle` empty for reuse.
    pub fn insert_dynamic(
        &mut self,
        entity: impl Into<Entity>,
        bundle: &mut DynamicBundle,
    ) -> Result<()> {
        self.recover();
        let at = self.locate(entity.into())?;
        let signature = bundle.signature_to_insert(&mut self.storage, at.1.table)?;
        let edge = self.edges.find(&mut self.storage, at.1.table, &signature);
        // SAFETY: the edge was planned for this bundle and the entity's table.
        unsafe { self.edit(edge, at, bundle.drain(), &[]) };
        self.settle();
        Ok(())
    }

    /// As [`insert`](Self::insert), but fails and changes nothing if the entity has any of the
    /// components already.
    pub fn try_add<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) -> Result<()> {
        self.recover();
        let at @ (entity, location) = self.locate(entity.into())?;
        let edge = self.edges.insert(&mut self.storage, &bundle, location.table);
        let mut given = self.edges[edge].targets.iter().map(|target| target.component);
        if let Some(present) =
            given.find(|component| self.storage.has(entity, location, *component))
        {
            let component = self.storage.components.info(present).type_name();
            return Err(Error::AlreadyPresent { entity, component });
        }
        // SAFETY: the edge was planned for this bundle and the entity's table.
        unsafe { self.edit(edge, at, Typed(bundle), &[]) };
        self.settle();
        Ok(())
    }

    /// Removes and drops the parts of `B` that the entity has, in at most one move. O(components).
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: impl Into<Entity>) -> Result<()> {
        self.recover();
        let at = self.locate(entity.into())?;
        // SAFETY: the entity was just located.
        if self.is_unwatched() && unsafe { self.storage.remove_direct::<B>(at.0) } {
            return Ok(());
        }
        let edge = self.edges.remove::<B>(&mut self.storage, at.1.table);
        // SAFETY: the edge starts at the entity's table, and has no targets.
        unsafe { self.edit(edge, at, Typed(()), &[]) };
        self.settle();
        Ok(())
    }

    /// Removes `B` and returns it. Fails, changing nothing, if the entity lacks a part that is not
    /// optional, or if `B` holds one component twice.
    #[inline]
    pub fn take<B: Bundle>(&mut self, entity: impl Into<Entity>) -> Result<B> {
        self.recover();
        Found::<B>::check_distinct()?;
        let at = self.locate(entity.into())?;
        let edge = self.edges.remove::<B>(&mut self.storage, at.1.table);
        let found = Found::<B>::parts(&self.storage, at.0)?;
        self.begin_edit(edge, at);
        if self.journal.recording {
            self.record_taking();
        }
        let mut taken = Taken::default();
        // SAFETY: observers only read, and the edge removes all of `B` right after it is moved out.
        let bundle = unsafe {
            let bundle = found.take(&mut taken);
            self.finish_edit(edge, at, Typed(()), &taken.0);
            bundle
        };
        self.settle();
        Ok(bundle)
    }

    /// Ends the entity and drops its components. Its handle never comes alive again.
    /// O(its components + the world's sparse component types).
    ///
    /// Its key is freed and its links are removed. Its children, and its sources in any other
    /// cascading relation, are despawned with it.
    #[inline]
    pub fn despawn(&mut self, entity: impl Into<Entity>) -> Result<()> {
        self.recover();
        let entity = entity.into();
        if !self.despawn_now(entity) {
            return Err(Error::NoSuchEntity { entity });
        }
        self.settle();
        Ok(())
    }

    /// Every despawn ends here. Returns false if the entity was not alive.
    #[inline(always)]
    pub(crate) fn despawn_now(&mut self, entity: Entity) -> bool {
        if self.connected | self.observers.active {
            return self.despawn_connected(entity);
        }
        let was_alive = self.storage.remove_entity(entity);
        self.storage.displaced.clear();
        was_alive
    }

    #[inline(always)]
    pub(crate) fn locate(&self, entity: Entity) -> Result<(Entity, Location)> {
        Ok((entity, self.storage.entities.locate(entity)?))
    }

    /// Inserts what `collect` adds to a step, so that no component is given twice.
    pub(crate) fn insert_merged(
        &mut self,
        entity: Entity,
        collect: impl FnOnce(&mut Parts, &mut Storage),
    ) -> Result<()> {
        let (at, mut parts) = (self.locate(entity)?, Parts::default());
        collect(&mut parts, &mut self.storage);
        parts.end_step(&mut self.storage, Some(at));
        parts.signature().check(&self.storage, at.1.table)?;
        let edge = self.edges.find(&mut self.storage, at.1.table, parts.signature());
        // SAFETY: the edge was planned for these values and the entity's table.
        unsafe { self.edit(edge, at, parts.source(), &[]) };
        Ok(())
    }

    /// Whether [`place`](Self::place) and [`edit`](Self::edit) do nothing but follow their edge.
    /// Only then may a batch, or a change to one sparse component, take a shorter way.
    #[inline(always)]
    pub(crate) fn is_unwatched(&self) -> bool {
        !self.observers.active
    }

    /// Every spawn ends here. Like an edit or a despawn, it runs observers but leaves their
    /// commands for [`settle`](Self::settle), so nothing else about the world changes.
    ///
    /// # Safety
    /// As for [`Edge::spawn`](crate::bundle::Edge::spawn), for an edge of this world.
    #[inline(always)]
    pub(crate) unsafe fn place(
        &mut self,
        edge: EdgeId,
        id: impl FnOnce(&mut Storage) -> Entity,
        source: impl Source,
    ) -> Entity {
        // SAFETY: the caller's promise.
        let entity = unsafe { self.edges[edge].spawn(&mut self.storage, id, source) };
        if self.observers.active {
            self.after_spawn(edge, entity);
        } else {
            self.storage.displaced.clear();
        }
        entity
    }

    /// Every change to a live entity's components ends here.
    ///
    /// # Safety
    /// As for [`Edge::apply`](crate::bundle::Edge::apply), for an edge of this world.
    #[inline(always)]
    pub(crate) unsafe fn edit(
        &mut self,
        edge: EdgeId,
        at: (Entity, Location),
        source: impl Source,
        taken: &[ComponentIndex],
    ) {
        self.begin_edit(edge, at);
        // SAFETY: the caller's promise; observers only read.
        unsafe { self.finish_edit(edge, at, source, taken) }
    }

    #[inline(always)]
    fn begin_edit(&mut self, edge: EdgeId, at: (Entity, Location)) {
        if self.observers.active {
            self.before_edit(edge, at);
        }
    }

    /// # Safety
    /// As for [`edit`](Self::edit).
    #[inline(always)]
    unsafe fn finish_edit(
        &mut self,
        edge: EdgeId,
        at: (Entity, Location),
        source: impl Source,
        taken: &[ComponentIndex],
    ) {
        // SAFETY: the caller's promise.
        unsafe { self.edges[edge].apply(&mut self.storage, at, source, taken) };
        if self.observers.active {
            self.after_edit(at.0);
        } else {
            self.storage.displaced.clear();
        }
    }
}

#[inline(always)]
pub(crate) fn next_id(storage: &mut Storage) -> Entity {
    storage.entities.reserve()
}
