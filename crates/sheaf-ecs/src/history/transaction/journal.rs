//! The log of an open transaction.
//!
//! Reverting an entry is itself a logged change, so undoing a log yields the log that redoes it.
//! A commit uses that to show observers each change, with the removed values still in place.

use std::any::TypeId;

use hashbrown::HashSet;

use super::rows::{Edit, Row};
use crate::base::entity::{Entity, Location};
use crate::base::error::Result;
use crate::base::memory::{FirstPanic, Tick, Values};
use crate::model::relation::{CutLink, RelationKey, Side};
use crate::storage::component::ComponentIndex;
use crate::storage::resource::Boxed;
use crate::world::World;
use crate::world::observer::Trigger;

#[derive(Default)]
pub(crate) struct Journal {
    /// Whether a transaction is open but none of its methods is running.
    pub(crate) parked: bool,
    /// Whether changes are logged. Each then takes the path that observed changes do.
    pub(crate) recording: bool,
    /// Whether observers and removal logs are kept waiting.
    pub(crate) muted: bool,
    /// Whether the ids of the despawned entities were freed.
    released: bool,
    /// Whether earlier reactions were set aside, so that all staged ones are the transaction's own.
    reactions_aside: bool,
    /// How many commands had been skipped when it began.
    skipped: usize,
    pub(super) entries: Vec<Entry>,
    /// The values that [`Entry::Wrote`] refers to.
    pub(super) written: Values,
    /// The first few things that were copied, and then the others.
    copied: (Vec<Copied>, HashSet<Copied>),
    pub(super) edit: Option<Edit>,
    /// Kept apart from `entries`, since a commit does not undo and redo these.
    sent: Vec<Sent>,
}

/// An item at the end of one of the logs that systems read. None runs while a transaction is open.
pub(crate) enum Sent {
    /// The position of its queue.
    Event(usize),
    Removal(ComponentIndex),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Copied {
    Component(Entity, ComponentIndex),
    Resource(usize),
    Payload(TypeId, [Entity; 2]),
}

/// One change, with what it takes to revert it.
pub(crate) enum Entry {
    Wrote {
        entity: Entity,
        component: ComponentIndex,
        value: usize,
        changed: Tick,
    },
    /// A write by `set_value`, which observers hear of. `old` is as in `Wrote`, if it was copied.
    Set {
        entity: Entity,
        component: ComponentIndex,
        old: Option<(usize, Tick)>,
    },
    Spawned(Entity),
    Edited {
        entity: Entity,
        from: Location,
        old: Box<Row>,
        added: Vec<ComponentIndex>,
    },
    /// Comes before the entries that end a cascade, to say when its observers run.
    Doomed(Vec<Entity>),
    /// Its index is held back until the commit, so that no id is issued that a rollback would free.
    Despawned {
        entity: Entity,
        from: Location,
        old: Box<Row>,
    },
    Link {
        relation: RelationKey,
        ends: [Entity; 2],
        old: Option<CutLink>,
    },
    Key {
        entity: Entity,
        old: Option<Box<str>>,
    },
    Resource {
        position: usize,
        old: Option<Boxed>,
    },
    /// Values that wait to be dropped until nothing is half undone.
    Spent(#[allow(dead_code, reason = "it is only dropped")] Box<Row>),
}

impl Journal {
    /// Whether `what` has not been copied yet. Call [`note_copied`](Self::note_copied) once it is.
    #[inline]
    pub(super) fn lacks(&self, what: Copied) -> bool {
        let (first, others) = &self.copied;
        !first.contains(&what) && (others.is_empty() || !others.contains(&what))
    }

    #[inline]
    pub(super) fn note_copied(&mut self, what: Copied) {
        match &mut self.copied {
            (first, _) if first.len() < 8 => first.push(what),
            (_, others) => _ = others.insert(what),
        }
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Forgets the latest entry, whose change was not made after all.
    pub(crate) fn pop(&mut self) {
        self.entries.pop();
    }

    /// Has a rollback take the item back, if a transaction is open.
    #[inline]
    pub(crate) fn note_sent(&mut self, item: Sent) {
        if self.recording {
            self.sent.push(item);
        }
    }
}

impl World {
    #[inline]
    pub(super) fn open_journal(&mut self) {
        let journal = &mut self.journal;
        (journal.parked, journal.recording, journal.muted, journal.released) =
            (true, true, true, false);
        journal.skipped = self.staging.skipped();
        journal.reactions_aside = !self.staging.is_idle();
        if journal.reactions_aside {
            self.staging.set_reactions_aside();
        }
        self.observers.active = true;
    }

    /// Drops what the log holds, and ends the transaction.
    #[inline]
    pub(super) fn close_journal(&mut self) {
        let journal = &mut self.journal;
        (journal.parked, journal.recording, journal.muted) = (false, false, false);
        if std::mem::take(&mut journal.reactions_aside) {
            self.staging.bring_reactions_back();
        }
        journal.copied.0.clear();
        journal.sent.clear();
        // An edit is left over if a factory panicked in it.
        journal.edit = None;
        self.observers.active = self.observers.is_listening();
        let only_writes = journal.entries.iter().all(|entry| matches!(entry, Entry::Wrote { .. }));
        if only_writes && journal.copied.1.is_empty() {
            journal.entries.clear();
            journal.written.clear();
        } else {
            self.close_large_journal();
        }
    }

    fn close_large_journal(&mut self) {
        let Journal { entries, mut written, .. } = std::mem::take(&mut self.journal);
        let mut panic = FirstPanic::default();
        entries.into_iter().for_each(|entry| panic.catch(|| drop(entry)));
        panic.catch(|| written.clear());
        panic.resume();
    }

    #[cold]
    pub(super) fn roll_back(&mut self) {
        if !self.journal.recording {
            return;
        }
        (self.journal.parked, self.journal.muted) = (false, true);
        if std::mem::take(&mut self.journal.released) {
            let now = self.storage.clock.now().stamp;
            despawned(&self.journal.entries)
                .rev()
                .for_each(|dead| self.storage.entities.hold_again(dead, now));
        }
        for entry in std::mem::take(&mut self.journal.entries).into_iter().rev() {
            self.revert(entry, false);
        }
        self.release_despawned();
        while let Some(item) = self.journal.sent.pop() {
            self.logs.retract(item, &mut self.journal.written);
        }
        let abandoned = self.abandon_reactions(self.journal.skipped);
        self.close_journal();
        drop(abandoned);
    }

    #[inline]
    pub(super) fn release_despawned(&mut self) {
        let now = self.storage.clock.now().stamp;
        despawned(&self.journal.entries)
            .for_each(|dead| self.storage.entities.release_held(dead, now));
        self.journal.released = true;
    }

    /// Undoes everything, and does it again with observers listening.
    pub(super) fn replay_for_observers(&mut self) -> Result<()> {
        /// If an observer panics, the changes that were not redone yet still hold ids.
        struct Replay<'w>(&'w mut World, Vec<Entry>);

        impl Drop for Replay<'_> {
            fn drop(&mut self) {
                let storage = &mut self.0.storage;
                let now = storage.clock.now().stamp;
                despawned(&self.1).for_each(|dead| storage.entities.release_held(dead, now));
            }
        }

        if self.journal.entries.iter().all(|entry| matches!(entry, Entry::Wrote { .. })) {
            return Ok(());
        }
        for entry in std::mem::take(&mut self.journal.entries).into_iter().rev() {
            self.revert(entry, true);
        }
        let redo = std::mem::take(&mut self.journal.entries);
        let mut replay = Replay(self, redo);
        while let Some(entry) = replay.1.pop() {
            // An entity's observers also see the links that it was given straight away.
            replay.0.journal.muted = matches!(entry, Entry::Despawned { .. });
            let spawned = replay.0.revert(entry, true);
            replay.0.journal.muted = false;
            if let Some((edge, entity)) = spawned {
                while let Some(link) =
                    replay.1.pop_if(|next| matches!(next, Entry::Link { old: Some(_), .. }))
                {
                    replay.0.revert(link, true);
                }
                replay.0.notify_spawned(edge, entity);
            }
        }
        replay.0.settle_or_fail()
    }

    /// Reverts a change, and logs doing so. Writes to unversioned components are reverted only if
    /// `wholly`. Returns the entity that came back to life, if one did.
    fn revert(
        &mut self,
        entry: Entry,
        wholly: bool,
    ) -> Option<(crate::storage::bundle::EdgeId, Entity)> {
        match entry {
            Entry::Wrote { entity, component, value, changed } => {
                let changed = self.swap_written(entity, component, value, changed);
                self.journal.push(Entry::Wrote { entity, component, value, changed });
            }
            Entry::Set { entity, component, old } => {
                self.revert_set(entity, component, old, wholly)
            }
            Entry::Spawned(entity) => self.end_recorded(&[entity]),
            Entry::Edited { entity, from, old, added } => {
                self.revert_edit(entity, from, old, added, wholly)
            }
            Entry::Doomed(entities) => self.announce_doomed(entities),
            Entry::Despawned { entity, from, old } => return self.revive(entity, from, old),
            Entry::Link { relation, ends, old } => self.swap_link(relation, ends, old),
            Entry::Key { entity, old } => self.swap_key(entity, old),
            Entry::Resource { position, old } => self.swap_resource(position, old),
            spent @ Entry::Spent(_) => self.journal.push(spent),
        }
        None
    }

    fn revert_set(
        &mut self,
        entity: Entity,
        component: ComponentIndex,
        mut old: Option<(usize, Tick)>,
        wholly: bool,
    ) {
        self.notify_one(entity, component, Trigger::Replace);
        let is_versioned = self.storage.components.info(component).is_versioned();
        if let Some((value, changed)) = old.as_mut().filter(|_| wholly || is_versioned) {
            *changed = self.swap_written(entity, component, *value, *changed);
        }
        self.journal.push(Entry::Set { entity, component, old });
        self.notify_one(entity, component, Trigger::Set);
    }

    /// Despawns a cascade of live entities while a transaction is open.
    pub(crate) fn despawn_recorded(&mut self, doomed: &[Entity]) {
        self.announce_doomed(doomed.to_vec());
        self.end_recorded(doomed);
    }

    fn announce_doomed(&mut self, doomed: Vec<Entity>) {
        if !self.journal.muted {
            self.notify_despawning(&doomed);
        }
        self.journal.push(Entry::Doomed(doomed));
    }

    fn end_recorded(&mut self, entities: &[Entity]) {
        for &entity in entities.iter().rev() {
            if self.connected {
                let stores = self.storage.relations.iter();
                let links = stores.flat_map(|store| {
                    let targets = store
                        .links
                        .neighbours(entity, Side::Source)
                        .map(move |target| [entity, target]);
                    let sources = store
                        .links
                        .neighbours(entity, Side::Target)
                        .map(move |source| [source, entity]);
                    targets.chain(sources).map(|ends| (store.info.key(), ends))
                });
                for (relation, ends) in links.collect::<Vec<_>>() {
                    self.swap_link(relation, ends, None);
                }
                self.swap_key(entity, None);
            }
            self.evict_recorded(entity);
        }
    }

    /// Gives the live `entity` a key that is free, or none, and logs the one that it had.
    pub(crate) fn swap_key(&mut self, entity: Entity, key: Option<Box<str>>) {
        if !self.contains(entity) {
            return;
        }
        let now = self.storage.clock.now().stamp;
        let old = self.keys.remove(entity, now);
        if let Some(key) = key.as_deref().filter(|key| self.find(key).is_none()) {
            self.connected = true;
            self.keys.insert(key, entity, self.storage.entities.reach(), now);
        }
        if old.is_some() || key.is_some() {
            self.journal.push(Entry::Key { entity, old });
        }
    }

    /// Replaces a resource, which may be absent before or after. An open transaction keeps what
    /// was there.
    pub(crate) fn swap_resource(&mut self, position: usize, value: Option<Boxed>) {
        let old = self.resources.replace_at(position, value, self.storage.clock.now().stamp);
        if self.journal.recording {
            self.journal.push(Entry::Resource { position, old });
        }
    }
}

fn despawned(entries: &[Entry]) -> impl DoubleEndedIterator<Item = Entity> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Despawned { entity, .. } => Some(*entity),
        _ => None,
    })
}
