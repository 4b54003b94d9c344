//! The handle through which commands are staged.

use std::cell::UnsafeCell;
use std::fmt;
use std::sync::Arc;

use super::kind::{Child, Staged, Typed};
use super::queue::{Queue, Reach};
use super::seating::{Dealt, Seated, Seating};
use super::{CloneEntityFn, Written};
use crate::base::entity::{Entity, Realm, Reserved, Seat};
use crate::base::error::Result;
use crate::storage::bundle::{Bundle, DynamicBundle, Remove, presence};
use crate::storage::resource::Resource;
use crate::world::{Ids, Recipe, Spawned, World};

/// A queue that a [`Commands`] can write while the rest of its world is shared.
#[derive(Default)]
pub(super) struct QueueCell(UnsafeCell<Queue>);

// SAFETY: the queue is written only through `&mut self`, or by the one `Commands` that may exist,
// and `may_have_commands` looks only while there is none. No staged value is reached through `&self`.
unsafe impl Sync for QueueCell {}

impl QueueCell {
    #[inline(always)]
    pub(super) fn get_mut(&mut self) -> &mut Queue {
        self.0.get_mut()
    }
}

/// Stages changes to a world. They apply at the next barrier, [`World::flush`].
///
/// Component edits to one entity are merged into at most one move. Every other command keeps its
/// place in the order, and edits are not merged across it. Merging may also stop at a despawn that
/// cascades. A command on a dead entity is skipped, and listed in the barrier's
/// [`Report`](super::Report).
///
/// Those of a presentation schedule, and of an observer of something transient, spawn
/// [`Transient`](crate::Transient) entities. Staging a change of the state there fails the barrier,
/// except through [`queue`](Self::queue).
pub struct Commands<'w> {
    pub(super) queue: &'w mut Queue,
    /// Systems may be writing its components and resources, so those are never read through this.
    pub(super) world: &'w World,
    /// The name of the system or observer that has them, if it may change only what is transient.
    pub(super) presenter: Option<&'w str>,
    /// Where its ids come from, if other systems may be taking some meanwhile.
    pub(super) dealt: Option<Dealt<'w>>,
}

impl World {
    /// Stages commands for the next [`flush`](Self::flush).
    #[inline]
    pub fn commands(&mut self) -> Commands<'_> {
        let world = self.guard().world;
        world.staging.lent_beside_world = false;
        // SAFETY: the world is borrowed mutably, so no other `Commands` of it exists.
        unsafe { world.commands_unchecked(None, Seated::default()) }
    }

    /// As [`commands`](Self::commands), and lends the world too, to stage while reading it.
    #[inline]
    pub fn with_commands(&mut self) -> (&World, Commands<'_>) {
        let world = self.guard().world;
        world.staging.lent_beside_world = true;
        // SAFETY: the world is borrowed mutably, and no safe `&self` method makes a `Commands`.
        (world, unsafe { world.commands_unchecked(None, Seated::default()) })
    }

    /// # Safety
    /// While the result exists, no other `Commands` of this world has its queue. Nor has any its seat,
    /// and all have the same unless ids are being dealt.
    #[inline]
    pub(crate) unsafe fn commands_unchecked<'w>(
        &'w self,
        presenter: Option<&'w str>,
        Seated { seat, queue }: Seated,
    ) -> Commands<'w> {
        let Seating { hands, queues } = &self.staging.seating;
        let queue =
            queue.checked_sub(1).map_or(&self.staging.commands, |own| &queues[own as usize]);
        let seat = Seat { number: seat.into(), of: hands.len() };
        // SAFETY: a queue and a seat's hands are reached only through a `Commands`, and no other has these.
        unsafe {
            let dealt = hands.get(seat.number).map(|hands| Dealt { seat, hands: hands.lend() });
            Commands { queue: &mut *queue.0.get(), world: self, presenter, dealt }
        }
    }

    /// Whether commands wait for a barrier, or were lent with the world since the last.
    #[cfg(feature = "save")]
    pub(crate) fn may_have_commands(&self) -> bool {
        if self.staging.lent_beside_world || self.staging.has_postponed_commands() {
            return true;
        }
        // SAFETY: no system has `Commands` while the world is lent, and an observer's have the other
        // queue. That leaves `with_commands`, which sets the flag.
        !unsafe { &*self.staging.commands.0.get() }.is_empty()
    }

    /// Lends the world, and commands that apply before the current call or barrier returns.
    /// `choose` looks something up, and says which presenter the commands are for, if any.
    #[inline]
    pub(in crate::world) fn with_reactions<'w, T>(
        &'w mut self,
        choose: impl FnOnce(&'w World) -> (T, Option<&'static str>),
    ) -> (&'w World, T, Commands<'w>) {
        let (found, presenter) = choose(self);
        let staging = &self.staging;
        let queue = if presenter.is_some() { &staging.presented } else { &staging.reactions };
        // SAFETY: the world is borrowed mutably, and no safe `&self` method makes a `Commands`.
        let queue = unsafe { &mut *queue.0.get() };
        (self, found, Commands { queue, world: self, presenter, dealt: None })
    }
}

impl<'w> Commands<'w> {
    /// Stages [`World::spawn`]. The id can be used in later commands at once, but the entity is
    /// not alive until the barrier. It belongs to the state that is on top at this point of the
    /// queue, so after any change of state that was staged before it.
    ///
    /// # Panics
    /// If the world has run out of ids.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.stage_spawn(Typed(bundle), None)
    }

    /// Stages a spawn for each bundle, and returns the ids in the same order.
    #[inline]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Spawned {
        let mut ids = Ids::default();
        bundles.into_iter().for_each(|bundle| ids.push(self.spawn(bundle)));
        ids.finish()
    }

    /// Stages [`World::spawn_dynamic`], and leaves `bundle` empty.
    pub fn spawn_dynamic(&mut self, bundle: &mut DynamicBundle) -> Entity {
        self.stage_spawn(std::mem::take(bundle), None)
    }

    /// Stages [`World::spawn_child`]. The id can be used as that of any staged
    /// [`spawn`](Self::spawn). If `parent` is dead by the barrier, its report lists that, and the
    /// id never comes alive.
    #[inline]
    pub fn spawn_child<B: Bundle>(&mut self, parent: impl Into<Entity>, bundle: B) -> Entity {
        self.stage_spawn(Child { parent: parent.into(), bundle }, None)
    }

    #[inline(always)]
    pub(crate) fn spawn_recipe<B: Bundle>(&mut self, recipe: &Arc<Recipe>, arguments: B) -> Entity {
        self.stage_spawn(Typed(arguments), Some(recipe))
    }

    #[inline(always)]
    fn stage_spawn(&mut self, bundle: impl Staged, recipe: Option<&Arc<Recipe>>) -> Entity {
        let realm = self.realm_of_spawn(&bundle, recipe);
        let id = self.reserve(realm);
        let entity = id.entity();
        self.queue.spawn(Some(id), realm, bundle, recipe, self.world.states.birthplace());
        entity
    }

    #[inline(always)]
    pub(super) fn reserve(&mut self, realm: Realm) -> Reserved {
        let ids = &self.world.storage.entities[realm];
        match &mut self.dealt {
            Some(Dealt { seat, hands }) => ids.deal(*seat, &mut hands[realm]),
            None => ids.reserve(),
        }
    }

    /// Stages a copy of `original` that `apply` makes, and returns its id.
    pub(crate) fn stage_clone(&mut self, original: Entity, apply: CloneEntityFn) -> Entity {
        let realm = self.realm().max(original.realm());
        let id = self.reserve(realm);
        let copy = id.entity();
        self.queue.clone_entity(original, Some(id), realm, self.world.states.birthplace(), apply);
        copy
    }

    /// The world, to look up definitions in. Its components and resources must not be read.
    #[inline(always)]
    pub(crate) fn definitions(&self) -> &'w World {
        self.world
    }

    /// Stages [`World::insert`].
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) {
        let entity = entity.into();
        if self.may_write(|_| Written::components(entity, || B::SHAPE.kinds(presence(&bundle)))) {
            self.queue.insert(entity, Typed(bundle));
        }
    }

    /// Stages [`World::insert_dynamic`], and leaves `bundle` empty.
    pub fn insert_dynamic(&mut self, entity: impl Into<Entity>, bundle: &mut DynamicBundle) {
        let entity = entity.into();
        let bundle = std::mem::take(bundle);
        if self.may_write(|_| Written::components(entity, || bundle.kinds().cloned().collect())) {
            self.queue.insert(entity, bundle);
        }
    }

    /// Stages [`World::remove`].
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: impl Into<Entity>) {
        let entity = entity.into();
        if self.may_write(|_| Written::removal(entity, || B::SHAPE.kinds(u64::MAX))) {
            self.queue.remove(entity, Remove::of::<B>());
        }
    }

    /// Stages [`World::despawn`].
    #[inline]
    pub fn despawn(&mut self, entity: impl Into<Entity>) {
        let entity = entity.into();
        if self.may_write(|_| Written::entity(entity)) {
            self.queue.despawn(entity);
        }
    }

    /// Stages [`World::insert_resource`].
    pub fn insert_resource<R: Resource>(&mut self, resource: R) {
        if self.may_write(|_| Written::resource::<R>()) {
            self.queue_undoable(move |world| world.guard().set_resource(Some(resource)));
        }
    }

    /// Stages [`World::remove_resource`].
    pub fn remove_resource<R: Resource>(&mut self) {
        if self.may_write(|_| Written::resource::<R>()) {
            self.queue_undoable(|world| world.guard().set_resource::<R>(None));
        }
    }

    /// Stages a closure, which sees the effect of every earlier command and of no later one.
    ///
    /// It returns `()` or a `Result`; an error is listed in the barrier's report. If an observer
    /// stages it during a [commit](crate::Transaction::commit), it waits until that has succeeded.
    #[inline]
    pub fn queue<R: CommandOutcome>(
        &mut self,
        command: impl FnOnce(&mut World) -> R + Send + 'static,
    ) {
        self.queue.call(Reach::Unlimited, move |world| command(world).into_result());
    }

    /// As [`queue`](Self::queue), for a closure that lends the world to no user code and changes
    /// only what an open transaction logs.
    #[inline]
    pub(crate) fn queue_undoable<R: CommandOutcome>(
        &mut self,
        command: impl FnOnce(&mut World) -> R + Send + 'static,
    ) {
        self.queue.call(Reach::Undoable, move |world| command(world).into_result());
    }

    /// Borrows the commands for a shorter time, to pass them on by value.
    #[inline]
    pub fn reborrow(&mut self) -> Commands<'_> {
        let dealt = self.dealt.as_mut().map(|Dealt { seat, hands }| Dealt { seat: *seat, hands });
        Commands { queue: self.queue, dealt, ..*self }
    }
}

impl fmt::Debug for Commands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").finish_non_exhaustive()
    }
}

/// What a queued closure or a state's callback may return: nothing, or a [`Result`].
///
/// Unlike a system's [`Outcome`](crate::system::Outcome) it has one type of error, so that a
/// closure can use `?` and `Ok(())` without naming it.
#[diagnostic::on_unimplemented(
    message = "this closure cannot return `{Self}`",
    note = "return `()` or a `sheaf_ecs::Result`"
)]
pub trait CommandOutcome: sealed::Sealed {
    #[doc(hidden)]
    fn into_result(self) -> Result<()>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for () {}
    impl<T> Sealed for super::Result<T> {}
}

impl CommandOutcome for () {
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

impl<T> CommandOutcome for Result<T> {
    fn into_result(self) -> Result<()> {
        self.map(drop)
    }
}
