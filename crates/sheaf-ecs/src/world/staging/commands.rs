//! The handle through which commands are staged.

use std::fmt;
use std::sync::Arc;

use super::kind::Staged;
use super::queue::{Queue, Reach};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::model::recipe::Recipe;
use crate::storage::bundle::{Bundle, DynamicBundle, Typed};
use crate::storage::resource::Resource;
use crate::world::{Ids, Spawned, World};

/// Stages changes to a world. They apply at the next barrier, [`World::flush`].
///
/// Component edits to one entity are merged into at most one move. Every other command keeps its
/// place in the order, and edits are not merged across it. Merging may also stop at a despawn that
/// cascades. A command on a dead entity is skipped, and listed in the barrier's
/// [`Report`](super::Report).
pub struct Commands<'w> {
    pub(super) queue: &'w mut Queue,
    /// Systems may be writing its components and resources, so those are never read through this.
    pub(super) world: &'w World,
}

impl World {
    /// Stages commands for the next [`flush`](Self::flush).
    #[inline]
    pub fn commands(&mut self) -> Commands<'_> {
        self.recover();
        self.staging.lent_beside_world = false;
        // SAFETY: the world is borrowed mutably.
        unsafe { self.commands_unchecked() }
    }

    /// As [`commands`](Self::commands), and lends the world too, to stage while reading it.
    #[inline]
    pub fn with_commands(&mut self) -> (&World, Commands<'_>) {
        self.recover();
        self.staging.lent_beside_world = true;
        // SAFETY: the world is borrowed mutably, and no safe `&self` method makes a `Commands`.
        (self, unsafe { self.commands_unchecked() })
    }

    /// # Safety
    /// No other `Commands` of this world exists while the result does.
    #[inline]
    pub(crate) unsafe fn commands_unchecked(&self) -> Commands<'_> {
        // SAFETY: the caller's promise.
        Commands { queue: unsafe { &mut *self.staging.commands.get() }, world: self }
    }

    /// Lends the world, and commands that apply before the current call or barrier returns.
    pub(crate) fn with_reactions(&mut self) -> (&World, Commands<'_>) {
        // SAFETY: the world is borrowed mutably, and no safe `&self` method makes a `Commands`.
        (self, Commands { queue: unsafe { &mut *self.staging.reactions.get() }, world: self })
    }
}

impl<'w> Commands<'w> {
    /// Stages [`World::spawn`]. The id can be used in later commands at once, but the entity is
    /// not alive until the barrier. It belongs to the state that is on top now.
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

    /// Stages [`World::spawn_named`]. The name and the arguments are checked at once.
    #[inline]
    pub fn spawn_named<B: Bundle>(&mut self, name: &str, arguments: B) -> Result<Entity> {
        let recipe = self.world.recipes.accepting::<B>(name)?;
        Ok(self.spawn_recipe(recipe, arguments))
    }

    #[inline(always)]
    pub(crate) fn spawn_recipe<B: Bundle>(&mut self, recipe: &Arc<Recipe>, arguments: B) -> Entity {
        self.stage_spawn(Typed(arguments), Some(recipe))
    }

    #[inline(always)]
    pub(super) fn stage_spawn(
        &mut self,
        bundle: impl Staged,
        recipe: Option<&Arc<Recipe>>,
    ) -> Entity {
        let entity = self.world.storage.entities.reserve();
        self.queue.spawn(entity, bundle, recipe, self.world.states.birthplace());
        entity
    }

    /// Stages [`World::spawn_at`]. The id is claimed at the barrier, whose report lists a failure,
    /// and the entity belongs to the state that is on top then.
    pub fn spawn_at<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) {
        let entity = entity.into();
        self.queue_undoable(move |world| world.spawn_at(entity, bundle));
    }

    /// Stages [`World::insert`].
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) {
        self.queue.insert(entity.into(), Typed(bundle));
    }

    /// Stages [`World::insert_dynamic`], and leaves `bundle` empty.
    pub fn insert_dynamic(&mut self, entity: impl Into<Entity>, bundle: &mut DynamicBundle) {
        self.queue.insert(entity.into(), std::mem::take(bundle));
    }

    /// Stages [`World::try_add`]. A failure is listed in the barrier's report.
    pub fn try_add<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) {
        let entity = entity.into();
        self.queue_undoable(move |world| world.try_add(entity, bundle));
    }

    /// Stages [`World::remove`].
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: impl Into<Entity>) {
        self.queue.remove::<B>(entity.into());
    }

    /// Stages [`World::despawn`].
    #[inline]
    pub fn despawn(&mut self, entity: impl Into<Entity>) {
        self.queue.despawn(entity.into());
    }

    /// Stages [`World::clear`]. The entities of later commands are spawned after it.
    pub fn clear(&mut self) {
        self.queue_undoable(World::clear);
    }

    /// Stages [`World::send_event`]. Readers get the event after the barrier.
    pub fn send_event<E: Send + Sync + 'static>(&mut self, event: E) {
        self.queue_undoable(move |world| world.send_event(event));
    }

    /// Stages [`World::insert_resource`].
    pub fn insert_resource<R: Resource>(&mut self, resource: R) {
        self.queue_undoable(move |world| world.set_resource(Some(resource)));
    }

    /// Stages [`World::remove_resource`].
    pub fn remove_resource<R: Resource>(&mut self) {
        self.queue_undoable(|world| world.set_resource::<R>(None));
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
        Commands { queue: self.queue, world: self.world }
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
