//! Staging the spawn of a child, which is linked before its observers run.

use super::Commands;
use crate::bundle::{Bundle, Parts, Typed};
use crate::entity::{Entity, TableId};
use crate::error::Result;
use crate::state::{Birthplace, Fate};
use crate::storage::Storage;
use crate::world::World;

impl Commands<'_> {
    /// Stages [`World::spawn_child`]. The id can be used as that of any staged
    /// [`spawn`](Self::spawn). If `parent` is dead by the barrier, its report lists that, and the
    /// id never comes alive.
    #[inline]
    pub fn spawn_child<B: Bundle>(&mut self, parent: impl Into<Entity>, bundle: B) -> Entity {
        let (parent, state) = (parent.into(), self.world.states.birthplace());
        let child = self.world.storage.entities.reserve();
        // SAFETY: a queue is applied only to the world that reserved its ids, and at most once.
        self.queue(move |world| unsafe { world.place_child(child, parent, bundle, state) });
        child
    }
}

impl World {
    /// Brings `child` to life, or else uses its id up.
    ///
    /// # Safety
    /// `child` is reserved in this world, for this call alone.
    unsafe fn place_child<B: Bundle>(
        &mut self,
        child: Entity,
        parent: Entity,
        bundle: B,
        state: Birthplace,
    ) -> Result<()> {
        if self.states.fate(state) == Fate::Plain && self.contains(parent) {
            self.connected = true;
            let edge = self.edges.spawn(&mut self.storage, &bundle, state.tag);
            // SAFETY: the edge was planned for this bundle, and the id is reserved for it.
            unsafe { self.place(edge, linked(child, parent), Typed(bundle)) };
            return Ok(());
        }
        let mut parts = Parts::default();
        parts.add(&mut self.storage, bundle, true);
        // SAFETY: the caller's promise.
        unsafe { self.place_child_from_parts(child, parent, parts, state) }
    }

    /// As [`place_child`](Self::place_child), whatever has become of the parent and the state.
    #[cold]
    unsafe fn place_child_from_parts(
        &mut self,
        child: Entity,
        parent: Entity,
        mut parts: Parts,
        state: Birthplace,
    ) -> Result<()> {
        let joins = parts.step.add_state(&mut self.storage, state.tag);
        let ended = joins && self.states.fate(state) == Fate::Ended;
        if ended || !self.contains(parent) {
            self.storage.entities.release(child, self.storage.clock.now().stamp);
            return if ended { Ok(()) } else { self.locate(parent).map(drop) };
        }
        self.connected = true;
        parts.end_step(&mut self.storage, None);
        self.cover_staged(state, child, &mut parts);
        let edge = self.edges.find(&mut self.storage, TableId::EMPTY, parts.signature());
        // SAFETY: the edge was planned for these values, and the id is reserved for them.
        unsafe { self.place(edge, linked(child, parent), parts.source()) };
        Ok(())
    }
}

/// Gives the child's id, once it has linked it.
#[inline]
fn linked(child: Entity, parent: Entity) -> impl FnOnce(&mut Storage) -> Entity {
    move |storage| {
        storage.link_new_child(child, parent);
        child
    }
}
