//! The one way to change a world.

mod despawn;
mod links;
mod lists;
mod rows;
mod tables;
mod taken_links;

use std::ops::Deref;

pub(super) use links::{Cut, CutLink};
pub(crate) use rows::Unannounced;
pub(crate) use taken_links::TakenLink;

use super::World;
use crate::base::entity::{Entity, Realm, Reserved, TableId};
use crate::base::error::Result;
use crate::base::memory::{Now, Stamp};
use crate::query::dynamic::{DynamicQuery, Matches};
use crate::query::{Query, Term};
use crate::storage::Revisions;
use crate::storage::bundle::{Bundle, EdgeId, Found, MutRefs, Signature};
use crate::storage::component::{Disabled, Registry};
use crate::storage::relation::RelationInfo;

/// The right to change a world, which it also dereferences to for reading.
///
/// Making one rolls back a leaked transaction. Each of its methods keeps the world's rules by
/// itself: it logs the change in an open transaction, calls the observers, records removals, and
/// drops the old values once the world is whole. Observers only read, so nothing else about the
/// world changes until [`finish`](Self::finish) applies their commands.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Guard<'w> {
    pub(super) world: &'w mut World,
    /// Whether an observer may have run. On the unwatched paths the compiler sees that none has.
    pub(super) may_have_reactions: bool,
}

impl World {
    #[inline(always)]
    pub(crate) fn guard(&mut self) -> Guard<'_> {
        let mut guard = self.guard_in_transaction();
        guard.recover();
        guard
    }

    /// A guard for the transaction that is open, which is therefore not a leaked one.
    #[inline(always)]
    pub(crate) fn guard_in_transaction(&mut self) -> Guard<'_> {
        Guard { world: self, may_have_reactions: false }
    }
}

impl<'w> Guard<'w> {
    /// Applies the observers' commands, which can do anything to the world.
    #[inline(always)]
    pub(crate) fn finish(self) {
        if self.may_have_reactions {
            self.world.apply_reactions();
        }
    }

    /// Makes a change, and then [finishes](Self::finish) whether or not that has failed.
    #[inline(always)]
    pub(crate) fn finishing<T>(mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        let outcome = change(&mut self);
        self.finish();
        outcome
    }

    /// As [`finish`](Self::finish), for the observers that ran under earlier guards too.
    #[cfg(feature = "scene")]
    pub(crate) fn finish_all(mut self) {
        self.announce_links();
        self.world.apply_reactions();
    }

    /// Lends the world to code that calls its public verbs, such as the user's.
    #[inline]
    pub(crate) fn lend<T>(&mut self, work: impl FnOnce(&mut World) -> T) -> T {
        self.may_have_reactions = true;
        let outcome = work(self.world);
        self.recover();
        outcome
    }

    #[inline(always)]
    fn recover(&mut self) {
        if self.world.journal.is_parked() {
            self.world.roll_back();
        }
    }

    /// A guard to pass by value. If the call is not inlined, this one can still stay in registers.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Guard<'_> {
        self.may_have_reactions = true;
        Guard { world: self.world, may_have_reactions: true }
    }

    #[inline]
    pub(crate) fn is_in_transaction(&self) -> bool {
        self.world.journal.is_recording()
    }

    /// Whether any command waits for a barrier.
    pub(crate) fn has_commands(&mut self) -> bool {
        self.world.staging.has_commands() || self.world.staging.has_postponed_commands()
    }

    /// The tick and the stamp for whatever is written now.
    #[inline(always)]
    pub(crate) fn now(&mut self) -> Now {
        self.world.storage.clock.now()
    }

    #[inline(always)]
    pub(crate) fn stamp(&mut self) -> Stamp {
        self.now().stamp
    }

    /// Hands out `count` ticks, one for each system that is about to run, and returns the first.
    #[inline(always)]
    pub(crate) fn take_ticks(&mut self, count: u64) -> Now {
        self.world.storage.clock.take_ticks(count)
    }

    /// What restores have changed, as presentation schedules are told of it.
    #[inline(always)]
    pub(crate) fn revisions_mut(self) -> &'w mut Revisions {
        &mut self.world.storage.revisions
    }

    /// Registers a relation of any world.
    pub(crate) fn admit_relation(&mut self, info: &RelationInfo) {
        self.world.storage.relations.admit(info);
    }

    /// The world's components, to register more.
    #[inline(always)]
    pub(crate) fn components_mut(&mut self) -> &mut Registry {
        &mut self.world.storage.components
    }

    /// Notes that a frame or a snapshot begins, so that tables that stay empty fall asleep.
    #[inline]
    pub(crate) fn age_tables(&mut self) {
        self.world.storage.age_tables();
    }

    /// Plans a change to the entities of a table.
    pub(crate) fn find_edge(&mut self, from: TableId, signature: &Signature) -> EdgeId {
        self.world.storage.find_edge(from, signature)
    }

    /// Hands out an id, for a spawn or for [`release`](Self::release).
    #[inline(always)]
    pub(crate) fn reserve(&mut self, realm: Realm) -> Reserved {
        self.world.storage.entities[realm].reserve()
    }

    /// Hands out an id that a replica's source chose, and that the directory said it can reissue.
    #[cfg(feature = "save")]
    pub(crate) fn reissue(&mut self, entity: Entity) -> Reserved {
        let now = self.stamp();
        self.world.storage.entities.simulated.reissue(entity, now)
    }

    /// Uses up an id that will never come alive.
    pub(crate) fn release(&mut self, id: Reserved) {
        let now = self.stamp();
        self.world.storage.entities.of_mut(id.entity()).release(id, now);
    }

    // The borrows below are not logged. A transaction copies what they reach before it asks for them.

    #[inline(always)]
    pub(crate) fn view_mut<B: Bundle>(self, entity: Entity) -> Result<MutRefs<'w, B>> {
        self.world.storage.view_mut::<B>(entity)
    }

    /// As [`view_mut`](Self::view_mut), and quicker for an archetype.
    #[inline(always)]
    pub(crate) fn view_member_mut<B: Bundle>(self, entity: Entity) -> Result<MutRefs<'w, B>> {
        self.world.storage.view_member_mut::<B>(entity)
    }

    #[inline]
    pub(crate) fn view_many_mut<B: Bundle, const N: usize>(
        self,
        entities: [Entity; N],
    ) -> Result<[MutRefs<'w, B>; N]> {
        Found::<B>::check_distinct()?;
        // Mentioning `Disabled` makes the query reach every entity, as `view_mut` does.
        self.query_mut::<&mut B>().with::<Option<Disabled>>().into_items(entities)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn query_mut<Q: Term>(self) -> Query<'w, Q> {
        self.world.storage.query_mut()
    }

    pub(crate) fn select_mut(self, query: &DynamicQuery) -> Result<Matches<'w, true>> {
        let World { storage, keys, transient_keys, .. } = self.world;
        storage.select_mut(query, &|key| keys.find(key).or_else(|| transient_keys.find(key)))
    }
}

impl Deref for Guard<'_> {
    type Target = World;

    #[inline(always)]
    fn deref(&self) -> &World {
        self.world
    }
}
