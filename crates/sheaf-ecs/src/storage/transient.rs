//! Who sees transient entities, and what becomes of them when their simulated targets vanish.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Storage;
use crate::base::entity::{Entity, Location, Realm};
use crate::storage::relation::Side;

/// Whether the code that is running belongs to the simulation, and so finds no transient entity in
/// a query, a count, an index or a list. A handle still reaches one.
///
/// It is atomic only because an observer is called through a shared borrow of its world.
#[derive(Default)]
pub(crate) struct Visibility(AtomicBool);

impl Visibility {
    #[inline(always)]
    pub(crate) fn hides_transients(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Hides or shows them, and returns whether they were hidden.
    #[inline(always)]
    pub(crate) fn hide_transients(&self, hides: bool) -> bool {
        let was_hidden = self.hides_transients();
        self.0.store(hides, Relaxed);
        was_hidden
    }

    /// Hides or shows them until the result is dropped.
    #[inline]
    pub(crate) fn while_hiding(&self, hides: bool) -> impl Sized {
        struct RestoreVisibility<'a>(&'a Visibility, bool);

        impl Drop for RestoreVisibility<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.hide_transients(self.1);
            }
        }

        RestoreVisibility(self, self.hide_transients(hides))
    }

    /// The realms that can be seen.
    #[inline]
    pub(crate) fn realms(&self) -> &'static [Realm] {
        if self.hides_transients() { &[Realm::Simulated] } else { &Realm::ALL }
    }
}

impl Storage {
    /// Whether there are transient entities, and they can be seen.
    #[inline]
    pub(crate) fn shows_transients(&self) -> bool {
        self.entities.transient.len() > 0 && !self.visibility.hides_transients()
    }

    /// Finds an entity that can be seen, and that the array of simulated ones lacks.
    #[cold]
    #[inline]
    pub(crate) fn find_visible_elsewhere(&self, entity: Entity) -> Option<Location> {
        let is_hidden = entity.is_transient() && !self.shows_transients();
        self.entities.of(entity).find(entity).filter(|_| !is_hidden)
    }

    /// Removes the links of transient entities whose targets vanished in a jump of the state, and
    /// displaces their payloads. Returns the entities that have to die with those targets.
    #[cold]
    pub(crate) fn unlink_orphans(&mut self) -> Vec<Entity> {
        let mut vanished = Vec::new();
        for store in self.relations.iter_in(Realm::Transient) {
            let links = &store.links;
            let targets = links.all_sources().flat_map(|one| links.neighbours(one, Side::Source));
            vanished.extend(targets.filter(|target| self.entities.find(*target).is_none()));
        }
        vanished.sort_unstable();
        vanished.dedup();
        let count = vanished.len();
        self.relations.extend_cascade(Realm::Transient, &mut vanished, 0);
        let now = self.clock.now().stamp;
        self.relations.isolate_in(Realm::Transient, &vanished[..count], &mut self.displaced, now);
        vanished.split_off(count)
    }
}
