//! Staging commands from a parallel loop.

use std::fmt;
use std::sync::PoisonError;

use super::Commands;
use super::commands::Outcome;
use super::queue::Queue;
use crate::bundle::{Bundle, Typed};
use crate::entity::Entity;
use crate::error::Result;
use crate::query::{Filter, Query, Term};
use crate::world::World;

/// [`Commands`] inside [`Query::par_for_each_with`]. A spawn gets its id when the loop ends.
pub struct ParCommands<'a> {
    queue: &'a mut Queue,
    world: &'a World,
}

impl ParCommands<'_> {
    /// See [`Commands::spawn`].
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) {
        self.queue.spawn(Entity::DANGLING, Typed(bundle), None, self.world.states.birthplace());
    }

    /// See [`Commands::spawn_named`].
    #[inline]
    pub fn spawn_named<B: Bundle>(&mut self, name: &str, arguments: B) -> Result<()> {
        let (recipe, state) =
            (self.world.recipes.accepting::<B>(name)?, self.world.states.birthplace());
        self.queue.spawn(Entity::DANGLING, Typed(arguments), Some(recipe), state);
        Ok(())
    }

    /// See [`Commands::spawn_prefab`].
    #[inline]
    pub fn spawn_prefab<B: Bundle>(&mut self, name: &str, overrides: B) -> Result<()> {
        let (recipe, state) = (self.world.prefabs.recipe(name)?, self.world.states.birthplace());
        self.queue.spawn(Entity::DANGLING, Typed(overrides), Some(recipe), state);
        Ok(())
    }

    /// See [`Commands::insert`].
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) {
        self.queue.insert(entity.into(), Typed(bundle));
    }

    /// See [`Commands::remove`].
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: impl Into<Entity>) {
        self.queue.remove::<B>(entity.into());
    }

    /// See [`Commands::despawn`].
    #[inline]
    pub fn despawn(&mut self, entity: impl Into<Entity>) {
        self.queue.despawn(entity.into());
    }

    /// See [`Commands::queue`]. Any other command can be staged through this.
    #[inline]
    pub fn queue<R: Outcome>(&mut self, command: impl FnOnce(&mut World) -> R + Send + 'static) {
        self.queue.call(move |world| command(world).into_result());
    }
}

impl fmt::Debug for ParCommands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParCommands").finish_non_exhaustive()
    }
}

impl<Q: Term, F: Filter> Query<'_, Q, F> {
    /// As [`par_for_each`](Self::par_for_each), and lets `visit` stage commands.
    ///
    /// They are added to `commands` in query order, so ids and results do not depend on threads.
    #[inline]
    pub fn par_for_each_with(
        &mut self,
        commands: &mut Commands,
        visit: impl Fn(Q::Lent<'_>, &mut ParCommands) + Sync,
    ) {
        let world = commands.world;
        let spare = || world.staging.piece_queues.lock().unwrap_or_else(PoisonError::into_inner);
        // Held here, the pieces' commands are dropped if the loop panics.
        let mut queues = std::mem::take(&mut *spare());
        self.par_for_each_in_pieces(&mut queues, |item, queue| {
            visit(item, &mut ParCommands { queue, world })
        });
        for queue in &mut queues {
            let queue = queue.get_mut().unwrap_or_else(PoisonError::into_inner);
            queue.map_spawned(|_| world.storage.entities.reserve());
            commands.queue.append(queue);
        }
        *spare() = queues;
    }
}
