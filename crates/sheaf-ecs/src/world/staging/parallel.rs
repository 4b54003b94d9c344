//! Staging commands from a parallel loop.

use std::fmt;
use std::sync::{Arc, PoisonError};

use super::kind::{Child, Staged, Typed};
use super::{CloneEntityFn, Commands};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::query::{Filter, Query, Term};
use crate::storage::bundle::{Bundle, DynamicBundle};
use crate::storage::component::ComponentId;
use crate::world::Recipe;

/// [`Commands`] inside [`Query::par_for_each_with`]. A spawn gets its id when the loop ends.
pub struct ParCommands<'a>(Commands<'a>);

impl<'a> ParCommands<'a> {
    /// See [`Commands::spawn`].
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) {
        self.stage_spawn(Typed(bundle), None);
    }

    /// See [`Commands::spawn_batch`].
    #[inline]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) {
        bundles.into_iter().for_each(|bundle| self.spawn(bundle));
    }

    /// See [`Commands::spawn_child`].
    #[inline]
    pub fn spawn_child<B: Bundle>(&mut self, parent: impl Into<Entity>, bundle: B) {
        self.stage_spawn(Child { parent: parent.into(), bundle }, None);
    }

    /// See [`Commands::spawn_dynamic`].
    pub fn spawn_dynamic(&mut self, bundle: &mut DynamicBundle) {
        self.stage_spawn(std::mem::take(bundle), None);
    }

    /// See [`Commands::spawn_values`].
    pub fn spawn_values(
        &mut self,
        values: impl IntoIterator<Item = (ComponentId, Value)>,
    ) -> Result<()> {
        self.stage_spawn(DynamicBundle::of_values(&self.0.world.storage.components, values)?, None);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn spawn_recipe<B: Bundle>(&mut self, recipe: &Arc<Recipe>, arguments: B) {
        self.stage_spawn(Typed(arguments), Some(recipe));
    }

    #[inline(always)]
    fn stage_spawn(&mut self, bundle: impl Staged, recipe: Option<&Arc<Recipe>>) {
        let realm = self.0.realm_of_spawn(&bundle, recipe);
        self.0.queue.spawn(None, realm, bundle, recipe, self.0.world.states.birthplace());
    }

    pub(crate) fn stage_clone(&mut self, original: Entity, apply: CloneEntityFn) {
        let realm = self.0.realm().max(original.realm());
        self.0.queue.clone_entity(original, None, realm, self.0.world.states.birthplace(), apply);
    }

    /// The commands inside, for the verbs that hand out no id.
    #[inline(always)]
    pub(crate) fn commands(&mut self) -> &mut Commands<'a> {
        &mut self.0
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
        let Commands { world, presenter, .. } = *commands;
        let spare = || world.staging.piece_queues.lock().unwrap_or_else(PoisonError::into_inner);
        // Held here, the pieces' commands are dropped if the loop panics.
        let mut queues = std::mem::take(&mut *spare());
        self.par_for_each_in_pieces(&mut queues, |item, queue| {
            visit(item, &mut ParCommands(Commands { queue, world, presenter, dealt: None }))
        });
        for queue in &mut queues {
            let queue = queue.get_mut().unwrap_or_else(PoisonError::into_inner);
            queue.each_id(|id, realm| *id = Some(commands.reserve(realm)));
            commands.queue.append(queue);
        }
        *spare() = queues;
    }
}
