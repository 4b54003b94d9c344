//! Typed inserts and removals. Those of one sparse component change no table, so need no edge.

use super::place::write;
use super::{Bundle, Insert, Placement, Remove, Sink};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::{Handed, Now, Values};
use crate::storage::component::{Component, Descriptor};
use crate::storage::{SparseSet, Storage};

impl Storage {
    /// Inserts `bundle`, and drops the values that it replaces.
    #[inline(always)]
    pub(crate) fn insert<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: Handed<'_, B>,
    ) -> Result<()> {
        // A transient entity takes the general path, which spares this one the question of its realm.
        if let Some(component) = const { B::SHAPE.lone_sparse() }
            && self.entities.simulated.find(entity).is_some()
        {
            let reach = self.entities.simulated.reach();
            let now = self.clock.now();
            if let Some(set) = self.sparse.direct(component.type_id) {
                let displaced = &mut self.displaced;
                B::put(bundle, &mut IntoSet { set, entity, reach, displaced, now });
                if component.drop.is_some() {
                    self.displaced.clear();
                }
                return Ok(());
            }
            self.allow_direct(component);
        }
        let location = self.entities.locate(entity)?;
        let values = Insert(bundle);
        let edge = values.edge(self, location.table);
        self.check_realm_stays(entity, edge)?;
        // SAFETY: the entity was just located, the edge is for its table, and nothing is taken.
        unsafe { self.edit_along(edge, entity, location, values, &[]) };
        self.displaced.clear();
        Ok(())
    }

    /// Removes and drops the parts of `B` that the entity has.
    #[inline(always)]
    pub(crate) fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<()> {
        if let Some(component) = const { B::SHAPE.lone_sparse() }
            && self.entities.simulated.find(entity).is_some()
        {
            let now = self.clock.now().stamp;
            if let Some(set) = self.sparse.direct(component.type_id) {
                // SAFETY: the set was found by this component's type.
                unsafe { set.remove_typed(entity, component, &mut self.displaced, now) };
                if component.drop.is_some() {
                    self.displaced.clear();
                }
                return Ok(());
            }
        }
        self.edit(entity, Remove::of::<B>())?;
        self.displaced.clear();
        Ok(())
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
    fn put<C: Component>(&mut self, value: Handed<'_, C>) {
        // SAFETY: the set is of `C`, and a new place is filled at once.
        unsafe {
            let (place, replaces) = self.set.entry(self.entity, self.reach, self.now.stamp);
            write(value, place, replaces, self.displaced, self.now);
        }
    }
}
