//! Ids that leave for another world, arrive from one, or come home.

use super::{Directory, Entity, Error, HELD, Result, Slot, Stamp};

impl Directory {
    /// Ends a live entity whose index stays in use in another world.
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
            self.release(entity, now);
        }
    }

    fn is_held(&self, entity: Entity) -> bool {
        self.slots.get(entity.index()) == Slot::vacant(entity.generation(), HELD)
    }
}
