//! Staging the verbs that change every entity that passes a filter.

use super::{Commands, Written};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::query::Filter;
use crate::storage::bundle::{Bundle, presence};
use crate::world::World;

impl Commands<'_> {
    /// Stages [`World::despawn_all`]. The filter is tested at the barrier, after the earlier commands.
    pub fn despawn_all<F: Filter>(&mut self) {
        self.queue_for_all::<F, _>(
            (),
            |(), entity| Written::entity(entity),
            |world, (), all| {
                world.despawn_listed(all);
                Ok(())
            },
        );
    }

    /// Stages [`World::insert_all`], as [`despawn_all`](Self::despawn_all) does its verb.
    pub fn insert_all<F: Filter>(&mut self, bundle: impl Bundle + Clone) {
        fn written<B: Bundle>(bundle: &B, entity: Entity) -> Written {
            Written::components(entity, || B::SHAPE.kinds(presence(bundle)))
        }
        self.queue_for_all::<F, _>(bundle, written, |world, bundle, all| {
            world.insert_listed(all, bundle)
        });
    }

    /// Stages [`World::remove_all`], as [`despawn_all`](Self::despawn_all) does its verb.
    pub fn remove_all<F: Filter, B: Bundle>(&mut self) {
        self.queue_for_all::<F, _>(
            (),
            |(), entity| Written::removal(entity, || B::SHAPE.kinds(u64::MAX)),
            |world, (), all| world.remove_listed::<B>(all),
        );
    }

    /// Only the barrier knows the entities, so it is there that a presenter may be refused.
    fn queue_for_all<F: Filter, T: Send + 'static>(
        &mut self,
        argument: T,
        written: fn(&T, Entity) -> Written,
        change: fn(&mut World, &T, &[Entity]) -> Result<()>,
    ) {
        let presenter = self.presenter.map(str::to_owned);
        self.queue_undoable(move |world| {
            let Some(presenter) = presenter else {
                return change(world, &argument, &world.passing::<F>());
            };
            let entities = world.hiding_transients(false, |world| world.passing::<F>());
            // Simulated entities come first, and what is written is of the same kind for each.
            match entities.first().and_then(|first| written(&argument, *first).refusal(&presenter))
            {
                Some(error) => world.fail_barrier(error),
                None => change(world, &argument, &entities)?,
            }
            Ok(())
        });
    }
}
