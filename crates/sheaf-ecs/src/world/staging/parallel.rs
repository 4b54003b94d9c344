//! Staging commands from a parallel loop.

use std::fmt;
use std::sync::{Arc, PoisonError};

use super::Commands;
use super::children::Child;
use super::commands::CommandOutcome;
use super::kind::Staged;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::model::recipe::Recipe;
use crate::model::relation::Relation;
use crate::query::{Filter, Query, Term};
use crate::storage::bundle::{Bundle, DynamicBundle, Typed};
use crate::storage::component::{ComponentId, Tag};
use crate::storage::resource::Resource;
use crate::world::World;

/// [`Commands`] inside [`Query::par_for_each_with`]. A spawn gets its id when the loop ends.
pub struct ParCommands<'a>(Commands<'a>);

/// Verbs that reserve no id, and so are just those of `Commands`.
macro_rules! forward {
    ($($name:ident$([$T:ident: $($bound:tt)*])?($($argument:ident: $ty:ty),*) $(-> $output:ty)?;)*) => {$(
        #[doc = concat!("See [`Commands::", stringify!($name), "`].")]
        #[inline]
        pub fn $name$(<$T: $($bound)*>)?(&mut self, $($argument: $ty),*) $(-> $output)? {
            self.0.$name$(::<$T>)?($($argument),*)
        }
    )*};
}

impl ParCommands<'_> {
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

    /// See [`Commands::spawn_named`].
    #[inline]
    pub fn spawn_named<B: Bundle>(&mut self, name: &str, arguments: B) -> Result<()> {
        let recipe = self.0.world.recipes.accepting::<B>(name)?;
        self.stage_spawn(Typed(arguments), Some(recipe));
        Ok(())
    }

    /// See [`Commands::spawn_prefab`].
    #[inline]
    pub fn spawn_prefab<B: Bundle>(&mut self, name: &str, overrides: B) -> Result<()> {
        self.spawn_prefab_batch(name, [overrides])
    }

    /// See [`Commands::spawn_prefab_batch`].
    #[inline]
    pub fn spawn_prefab_batch<B: Bundle>(
        &mut self,
        name: &str,
        overrides: impl IntoIterator<Item = B>,
    ) -> Result<()> {
        let recipe = self.0.world.prefabs.recipe(name)?;
        overrides.into_iter().for_each(|one| self.stage_spawn(Typed(one), Some(recipe)));
        Ok(())
    }

    /// See [`Commands::clone_entity`].
    pub fn clone_entity(&mut self, entity: impl Into<Entity>) {
        self.0.push_clone(entity.into(), Entity::DANGLING);
    }

    #[inline(always)]
    fn stage_spawn(&mut self, bundle: impl Staged, recipe: Option<&Arc<Recipe>>) {
        self.0.queue.spawn(Entity::DANGLING, bundle, recipe, self.0.world.states.birthplace());
    }

    forward! {
        spawn_at[B: Bundle](entity: impl Into<Entity>, bundle: B);
        despawn(entity: impl Into<Entity>);
        clear();
        insert[B: Bundle](entity: impl Into<Entity>, bundle: B);
        insert_dynamic(entity: impl Into<Entity>, bundle: &mut DynamicBundle);
        try_add[B: Bundle](entity: impl Into<Entity>, bundle: B);
        remove[B: Bundle](entity: impl Into<Entity>);

        add_ids(entity: impl Into<Entity>, components: &[ComponentId]) -> Result<()>;
        remove_ids(entity: impl Into<Entity>, components: &[ComponentId]) -> Result<()>;
        insert_value(entity: impl Into<Entity>, component: ComponentId, value: impl Into<Value>) -> Result<()>;
        insert_values(entity: impl Into<Entity>, values: impl IntoIterator<Item = (ComponentId, Value)>) -> Result<()>;
        set_value(entity: impl Into<Entity>, component: ComponentId, path: &str, value: impl Into<Value>) -> Result<()>;

        relate[R: Relation](source: impl Into<Entity>, relation: R, target: impl Into<Entity>);
        unrelate[R: Relation](source: impl Into<Entity>, target: impl Into<Entity>);
        unrelate_all[R: Relation](source: impl Into<Entity>);
        relate_named(source: impl Into<Entity>, relation: &str, target: impl Into<Entity>, payload: impl Into<Value>);
        unrelate_named(source: impl Into<Entity>, relation: &str, target: impl Into<Entity>);
        set_relation_value(source: impl Into<Entity>, relation: &str, target: impl Into<Entity>, path: &str, value: impl Into<Value>);
        move_child(child: impl Into<Entity>, position: usize);
        move_child_before(child: impl Into<Entity>, sibling: impl Into<Entity>);
        sort_children_by_key[K: Ord](parent: impl Into<Entity>, key: impl FnMut(Entity, &World) -> K + Send + 'static);
        set_key(entity: impl Into<Entity>, key: impl AsRef<str>);
        remove_key(entity: impl Into<Entity>);

        insert_resource[R: Resource](resource: R);
        remove_resource[R: Resource]();
        set_resource_value(name: &str, path: &str, value: impl Into<Value>);
        insert_resource_value(name: &str, value: impl Into<Value>);
        remove_resource_named(name: &str);
        send_event[E: Send + Sync + 'static](event: E);

        push_state[S: Tag]();
        pop_state();
        switch_state[S: Tag]();
        at_frame_end[R: CommandOutcome](closure: impl FnOnce(&mut World) -> R + Send + 'static);
        queue[R: CommandOutcome](command: impl FnOnce(&mut World) -> R + Send + 'static);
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
            visit(item, &mut ParCommands(Commands { queue, world }))
        });
        for queue in &mut queues {
            let queue = queue.get_mut().unwrap_or_else(PoisonError::into_inner);
            queue.map_spawned(|_| world.storage.entities.reserve());
            commands.queue.append(queue);
        }
        *spare() = queues;
    }
}
