//! Ids that are held while their entity is elsewhere: in another world, or in a transaction's log.

use super::{Directory, Entity, Error, HELD, Result, Slot, Stamp};

impl Directory {
    /// Ends a live entity whose index stays in use.
    pub(crate) fn send_away(&mut self, entity: Entity, now: Stamp) {
        self.alive -= 1;
        // A guest leaves no trace, so that one is not taken for dead.
        let held = Slot::vacant(entity.generation(), HELD);
        self.set(
            entity.index(),
            if self.owns(entity.index()) { held } else { Slot::default() },
            now,
        );
    }

    /// Checks that [`claim`](Self::claim) may take an entity that is alive in another world.
    pub(crate) fn check_arrival(&self, entity: Entity) -> Result<()> {
        let slot = self.slots.get(entity.index());
        let is_held = slot.generation == 0 && slot.row == HELD;
        match is_held && slot.table <= entity.generation() {
            true => Ok(()),
            false if is_held => Err(Error::IdUsedUp { entity }),
            false => self.check_claim(entity),
        }
    }

    /// Forgets another world's entity if it died here, and says whether it did.
    pub(crate) fn forget_dead_guest(&mut self, entity: Entity, now: Stamp) -> bool {
        let is_dead = self.is_held(entity) && !self.owns(entity.index());
        if is_dead {
            self.set(entity.index(), Slot::default(), now);
        }
        is_dead
    }

    /// Frees the index of an entity that was sent away, and has died since.
    pub(crate) fn take_back(&mut self, entity: Entity, now: Stamp) {
        if self.is_held(entity) {
            self.vacate(entity, now);
        }
    }

    /// Frees the index of an entity that [`send_away`](Self::send_away) ended for good.
    pub(crate) fn release_held(&mut self, entity: Entity, now: Stamp) {
        let is_guest =
            !self.owns(entity.index()) && self.slots.get(entity.index()) == Slot::default();
        if is_guest || self.is_held(entity) {
            self.vacate(entity, now);
        }
    }

    /// Undoes the latest [`release_held`](Self::release_held), if that freed the entity's index.
    pub(crate) fn hold_again(&mut self, entity: Entity, now: Stamp) {
        let last = self.free_len.get_mut().checked_sub(1).map(|last| self.free[last as usize]);
        if last.is_some_and(|next| {
            next.index() == entity.index() && next.generation() - 1 == entity.generation()
        }) {
            *self.free_len.get_mut() -= 1;
            self.set(entity.index(), Slot::vacant(entity.generation(), HELD), now);
        }
    }

    fn is_held(&self, entity: Entity) -> bool {
        self.slots.get(entity.index()) == Slot::vacant(entity.generation(), HELD)
    }
}
