//! Reverting the entries of a transaction's log.

use super::{Copied, Entry, Original, despawned};
use crate::base::entity::{Entity, TableId};
use crate::base::memory::{FirstPanic, Values};
use crate::storage::bundle::{Claim, FormerRow, Signature};
use crate::storage::component::ComponentIndex;
use crate::world::observer::Trigger;
use crate::world::{Guard, Unannounced, World};

/// Which writes are reverted.
#[derive(Clone, Copy, PartialEq)]
enum Writes {
    Versioned,
    All,
}

impl World {
    /// Undoes the open transaction, if there is one.
    #[cold]
    pub(crate) fn roll_back(&mut self) {
        if !self.journal.recording {
            return;
        }
        self.journal.parked = false;
        self.journal.muted = true;
        if std::mem::take(&mut self.journal.released) {
            let now = self.storage.clock.now().stamp;
            let ids = &mut self.storage.entities;
            despawned(&self.journal.entries)
                .rev()
                .for_each(|dead| ids.of_mut(dead).hold_again(dead, now));
        }
        let entries = std::mem::take(&mut self.journal.entries);
        self.guard().revert_all(entries, Writes::Versioned);
        self.release_despawned();
        let mut retracted = Values::default();
        while let Some(item) = self.journal.sent.pop() {
            self.systems.logs.retract(item, &mut retracted);
        }
        self.journal
            .covered
            .drain(..)
            .rev()
            .for_each(|change| self.states.undo_cover_change(change));
        let abandoned = self.abandon_reactions(self.journal.skipped);
        self.close_journal();
        drop((retracted, abandoned));
    }
}

/// The entries that a commit has yet to redo. If an observer panics, they still hold ids.
struct Replay<'g, 'w> {
    guard: &'g mut Guard<'w>,
    entries: Vec<Entry>,
}

impl Drop for Replay<'_, '_> {
    fn drop(&mut self) {
        let now = self.guard.stamp();
        let ids = &mut self.guard.world.storage.entities;
        despawned(&self.entries).for_each(|dead| ids.of_mut(dead).release_held(dead, now));
    }
}

impl Guard<'_> {
    /// Undoes everything, and does it again with observers listening.
    pub(super) fn replay_for_observers(&mut self) {
        let (replayed, _spent) = self.take_replayed();
        let kept = self.world.journal.entries.len();
        self.revert_all(replayed, Writes::All);
        let entries = self.world.journal.entries.split_off(kept);
        let Replay { guard, entries } = &mut Replay { guard: self, entries };
        guard.world.journal.muted = false;
        // What an observer writes is copied anew, since the copies so far may be yet to be redone.
        guard.world.journal.copied = Copied::default();
        while let Some(entry) = entries.pop() {
            let spawned = guard.revert(entry, Writes::All);
            // An entity's observers also see the links that it was given straight away.
            let makes_link = |next: &mut Entry| matches!(next, Entry::Link { old: Some(_), .. });
            while spawned.is_some()
                && let Some(link) = entries.pop_if(makes_link)
            {
                guard.revert(link, Writes::All);
            }
            guard.announce_all(spawned);
        }
    }

    /// Observers are muted meanwhile, so there is nothing to announce.
    fn revert_all(&mut self, entries: Vec<Entry>, writes: Writes) {
        for entry in entries.into_iter().rev() {
            self.revert(entry, writes);
        }
    }

    /// Reverts a change, and logs doing so. Returns the entity that came back to life, if one did.
    fn revert(&mut self, entry: Entry, writes: Writes) -> Option<Unannounced> {
        match entry {
            Entry::Wrote { entity, component, mut old } => {
                self.swap_original(entity, component, &mut old);
                self.world.journal.record(Entry::Wrote { entity, component, old });
            }
            Entry::Set { entity, component, mut old, is_partial } => {
                self.notify_one(entity, component, Trigger::Replace);
                if let Some(old) = old.as_mut().filter(|_| self.reverts(component, writes)) {
                    self.swap_original(entity, component, old);
                }
                self.world.journal.record(Entry::Set { entity, component, old, is_partial });
                self.notify_one(entity, component, Trigger::Set);
            }
            Entry::Spawned(entity) => self.end_entities(&[entity]),
            Entry::Edited { entity, old } => self.revert_edit(entity, old, writes),
            Entry::Doomed(entities) => self.announce_doomed(&entities),
            Entry::Despawned { entity, old } => return self.revive(entity, old),
            Entry::Link { relation, ends, old, cut } => self.swap_link(relation, ends, old, cut),
            Entry::Triggered { entity, mut event } if !self.world.journal.muted => {
                self.deliver(entity, (*event).type_id(), &mut *event, false);
            }
            Entry::Key { entity, old } => self.swap_key(entity, old.as_deref()),
            Entry::Resource { position, old, ticks, .. } => {
                self.set_resource_at(position, old);
                *self.world.resources.ticks_mut_at(position) = ticks;
            }
            Entry::Moved(rows) => self.move_rows(rows),
            kept @ (Entry::Triggered { .. } | Entry::Spent(_)) => self.world.journal.record(kept),
        }
        None
    }

    fn reverts(&self, component: ComponentIndex, writes: Writes) -> bool {
        writes == Writes::All || self.world.storage.components.info(component).is_versioned()
    }

    fn swap_original(&mut self, entity: Entity, component: ComponentIndex, old: &mut Original) {
        let originals = &mut self.world.journal.originals;
        self.world.storage.swap_value(entity, component, originals, old.position, &mut old.changed);
    }

    fn revert_edit(&mut self, entity: Entity, mut old: Box<FormerRow>, writes: Writes) {
        if let Ok((_, location)) = self.locate(entity) {
            let FormerRow { parts, values, added, location: former } = &mut *old;
            let mut restored: Vec<_> = (0..parts.len()).collect();
            restored
                .retain(|at| !parts[*at].overwritten || self.reverts(parts[*at].component, writes));
            let restored_parts = || restored.iter().map(|position| &parts[*position]);
            let given = restored_parts().map(|part| part.component).collect();
            let edge = self.find_edge(location.table, &Signature::exactly(given, added.clone()));
            _ = self.edit_components(entity, values.picked(edge, &restored));
            self.world.storage.restore_row(entity, *former, restored_parts());
        }
        self.world.journal.record(Entry::Spent(old));
    }

    fn revive(&mut self, entity: Entity, mut old: Box<FormerRow>) -> Option<Unannounced> {
        if self.world.storage.entities.of(entity).check_arrival(entity).is_err() {
            self.world.journal.record(Entry::Spent(old));
            return None;
        }
        let given = old.parts.iter().map(|part| part.component).collect();
        let edge = self.find_edge(TableId::EMPTY, &Signature::exactly(given, Vec::new()));
        let spawned = self.spawn_unannounced(Claim(entity), old.values.moved(edge, 0));
        self.world.storage.restore_row(entity, old.location, old.parts.iter());
        Some(spawned)
    }
}

impl Guard<'_> {
    /// Makes changes that no observer hears of.
    pub(in crate::world) fn muted(&mut self, change: impl FnOnce(&mut Self)) {
        let was_muted = std::mem::replace(&mut self.world.journal.muted, true);
        let mut panic = FirstPanic::default();
        panic.catch(|| change(self));
        self.world.journal.muted = was_muted;
        panic.resume();
    }
}
