//! Inserting and removing one sparse component, which changes no table and so needs no edge.

use super::place::write;
use super::{Bundle, Sink};
use crate::base::entity::Entity;
use crate::base::memory::{Now, Values};
use crate::storage::component::{Component, Descriptor};
use crate::storage::{SparseSet, Storage};

impl Storage {
    /// Inserts `bundle` and drops any value that it replaces, or gives it back if that takes an edge.
    ///
    /// # Safety
    /// `entity` is alive.
    #[inline(always)]
    pub(crate) unsafe fn insert_direct<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
    ) -> Result<(), B> {
        let Some(component) = (const { B::SHAPE.lone_sparse() }) else { return Err(bundle) };
        let (reach, now) = (self.entities.reach(), self.clock.now());
        let Some(set) = self.sparse.direct(component.type_id) else {
            self.allow_direct(component);
            return Err(bundle);
        };
        B::put(bundle, &mut IntoSet { set, entity, reach, displaced: &mut self.displaced, now });
        if component.drop.is_some() {
            self.displaced.clear();
        }
        Ok(())
    }

    /// Removes and drops `B`, or returns false if that takes an edge.
    ///
    /// # Safety
    /// `entity` is alive.
    #[inline(always)]
    pub(crate) unsafe fn remove_direct<B: Bundle>(&mut self, entity: Entity) -> bool {
        let Some(component) = (const { B::SHAPE.lone_sparse() }) else { return false };
        let now = self.clock.now().stamp;
        let Some(set) = self.sparse.direct(component.type_id) else { return false };
        // SAFETY: the set was found by this component's type.
        unsafe { set.remove_typed(entity, component, &mut self.displaced, now) };
        if component.drop.is_some() {
            self.displaced.clear();
        }
        true
    }

    #[cold]
    fn allow_direct(&mut self, component: &'static Descriptor) {
        let index = self.components.register(component);
        self.sparse.allow_direct(component.type_id, self.components.info(index));
    }
}

/// Receives the one value of a bundle that is the set's component.
struct IntoSet<'a> {
    set: &'a mut SparseSet,
    entity: Entity,
    reach: usize,
    displaced: &'a mut Values,
    now: Now,
}

impl Sink for IntoSet<'_> {
    #[inline(always)]
    fn put<C: Component>(&mut self, value: C) {
        // SAFETY: the set is of `C`, and a new place is filled at once.
        unsafe {
            let (place, replaces) = self.set.entry(self.entity, self.reach, self.now.stamp);
            write(value, place, replaces, self.displaced, self.now);
        }
    }
}
