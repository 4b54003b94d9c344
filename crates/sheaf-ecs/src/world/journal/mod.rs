//! The log of an open transaction.
//!
//! Reverting an entry is itself a logged change, so undoing a log yields the log that redoes it.
//! A commit uses that to show observers each change, with the removed values still in place.

mod copies;
mod undo;

use copies::Copied;

use super::World;
use super::guard::{Cut, CutLink};
use super::state::CoverChange;
use crate::base::entity::{Entity, Location, Realm};
use crate::base::error::Result;
use crate::base::memory::{FirstPanic, Tick};
use crate::storage::bundle::{FormerRow, OwnedRow};
use crate::storage::component::ComponentIndex;
use crate::storage::relation::RelationKey;
use crate::storage::resource::{Boxed, ResourceTicks};

#[derive(Default)]
pub(super) struct Journal {
    /// Whether a transaction is open but none of its methods is running. A guard that is made then
    /// shows that the transaction was leaked.
    parked: bool,
    /// Whether changes are logged.
    recording: bool,
    /// Whether observers and removal logs are kept waiting.
    muted: bool,
    /// Whether the ids of the despawned entities were freed.
    released: bool,
    /// Whether earlier reactions were set aside, so that all staged ones are the transaction's own.
    reactions_aside: bool,
    /// How many commands had been skipped when the transaction began.
    skipped: usize,
    entries: Vec<Entry>,
    /// The values that each [`Original`] refers to.
    originals: OwnedRow,
    copied: Copied,
    /// The events and removals that were sent. They are not among `entries`, since a commit does
    /// not undo and redo them.
    sent: Vec<Sent>,
    /// What was done to the states' lists of covered entities. A commit does not undo and redo it.
    pub(super) covered: Vec<CoverChange>,
}

/// An item at the end of one of the logs that systems read. None runs while a transaction is open.
pub(crate) enum Sent {
    /// The position of its queue.
    Event(usize),
    Removal(ComponentIndex, Realm),
}

/// What a component's value was before it was written in place.
#[derive(Clone, Copy)]
pub(super) struct Original {
    position: usize,
    changed: Tick,
}

/// One change, with what it takes to revert it.
pub(super) enum Entry {
    Wrote {
        entity: Entity,
        component: ComponentIndex,
        old: Original,
    },
    /// A write by `set_value`, which observers hear of.
    Set {
        entity: Entity,
        component: ComponentIndex,
        old: Option<Original>,
        /// Whether it left the rest of the component as it was.
        is_partial: bool,
    },
    Spawned(Entity),
    Edited {
        entity: Entity,
        old: Box<FormerRow>,
    },
    /// Comes before the entries that end a cascade, to say when its observers run.
    Doomed(Vec<Entity>),
    /// The entity's index is held back until the commit, so that no id is issued that a rollback
    /// would free.
    Despawned {
        entity: Entity,
        old: Box<FormerRow>,
    },
    Link {
        relation: RelationKey,
        ends: [Entity; 2],
        old: Option<CutLink>,
        cut: Cut,
    },
    /// An event that was aimed at an entity, and waits for the commit.
    Triggered {
        entity: Entity,
        event: Boxed,
    },
    Key {
        entity: Entity,
        old: Option<Box<str>>,
    },
    Resource {
        position: usize,
        old: Option<Boxed>,
        ticks: ResourceTicks,
        /// Whether `old` was copied for a write in place, and not replaced.
        is_copy: bool,
    },
    /// Where the entities were before they traded rows.
    Moved(Vec<(Entity, Location)>),
    /// Values that wait to be dropped until nothing is half undone.
    Spent(#[allow(dead_code, reason = "it is only dropped")] Box<FormerRow>),
}

impl Journal {
    #[inline(always)]
    pub(super) fn is_parked(&self) -> bool {
        self.parked
    }

    #[inline(always)]
    pub(super) fn is_recording(&self) -> bool {
        self.recording
    }

    #[inline(always)]
    pub(super) fn is_muted(&self) -> bool {
        self.muted
    }

    /// Logs a change if a transaction is open, and otherwise drops what the entry holds.
    #[inline]
    pub(super) fn record(&mut self, entry: Entry) {
        if self.recording {
            self.entries.push(entry);
        }
    }

    /// Forgets the latest entry, whose change was not made after all.
    pub(super) fn forget_latest(&mut self) {
        self.entries.pop();
    }

    /// Has a rollback take the item back, if a transaction is open.
    #[inline]
    pub(super) fn note_sent(&mut self, item: Sent) {
        if self.recording {
            self.sent.push(item);
        }
    }

    #[inline]
    fn has_only_writes(&self) -> bool {
        self.entries.iter().all(|entry| matches!(entry, Entry::Wrote { .. }))
    }
}

impl World {
    #[inline]
    pub(crate) fn begin_transaction(&mut self) {
        let world = self.guard().world;
        let journal = &mut world.journal;
        journal.parked = true;
        journal.recording = true;
        journal.muted = true;
        journal.released = false;
        journal.skipped = world.staging.skipped();
        journal.reactions_aside = !world.staging.is_idle();
        if journal.reactions_aside {
            world.staging.set_reactions_aside();
        }
        world.storage.components.is_watched = true;
    }

    /// Calls the world's verbs for the open transaction, without their taking it for a leaked one.
    #[inline]
    pub(crate) fn within_transaction<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        struct Entered<'a>(&'a mut World);

        impl Drop for Entered<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.journal.parked = true;
            }
        }

        self.journal.parked = false;
        work(Entered(self).0)
    }

    /// Runs the observers of the open transaction, and puts the world in the state that a commit
    /// keeps. The transaction can still be rolled back.
    #[inline]
    pub(crate) fn prepare_commit(&mut self) -> Result<()> {
        self.journal.parked = false;
        if !self.journal.has_only_writes() {
            self.prepare_structural_commit()?;
        }
        self.journal.released = true;
        Ok(())
    }

    fn prepare_structural_commit(&mut self) -> Result<()> {
        if self.is_listening() {
            self.react_or_fail(|world| world.guard().replay_for_observers())?;
        }
        self.release_despawned();
        Ok(())
    }

    /// Ends a transaction that was prepared, and applies the commands that had to wait for that.
    #[inline]
    pub(crate) fn complete_commit(&mut self) {
        self.close_journal();
        self.apply_reactions();
    }

    /// Drops what the log holds, and ends the transaction.
    #[inline]
    fn close_journal(&mut self) {
        let journal = &mut self.journal;
        journal.parked = false;
        journal.recording = false;
        journal.muted = false;
        if std::mem::take(&mut journal.reactions_aside) {
            self.staging.bring_reactions_back();
        }
        journal.sent.clear();
        journal.covered.clear();
        self.storage.components.is_watched =
            self.observers.watches_changes() || self.storage.components.has_hooks;
        if journal.has_only_writes() && journal.copied.clear_if_few() {
            // The entry of a write owns nothing.
            while let Some(entry) = journal.entries.pop() {
                std::mem::forget(entry);
            }
            journal.originals.clear();
        } else {
            self.close_large_journal();
        }
    }

    fn close_large_journal(&mut self) {
        let Journal { entries, mut originals, .. } = std::mem::take(&mut self.journal);
        let mut panic = FirstPanic::default();
        entries.into_iter().for_each(|entry| panic.catch(|| drop(entry)));
        panic.catch(|| originals.clear());
        panic.resume();
    }

    fn release_despawned(&mut self) {
        let now = self.storage.clock.now().stamp;
        let ids = &mut self.storage.entities;
        despawned(&self.journal.entries).for_each(|dead| ids.of_mut(dead).release_held(dead, now));
        self.journal.released = true;
    }
}

fn despawned(entries: &[Entry]) -> impl DoubleEndedIterator<Item = Entity> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Despawned { entity, .. } => Some(*entity),
        _ => None,
    })
}
