//! Putting a save's events and removals in the place of a world's own.

use std::sync::Arc;

use super::jump::Departure;
use super::log::{SavedLog, SavedPositions};
use super::{Clock, Logs};
use crate::base::entity::{Entity, Realm};
use crate::base::memory::Values;
use crate::storage::RemovalLogs;
use crate::storage::component::ComponentIndex;
use crate::storage::resource::Boxed;
use crate::system::Origin;
use crate::system::abilities::KnownAbilities;
use crate::world::World;

/// The logs of a save.
#[derive(Default)]
pub(crate) struct SavedLogs {
    pub(crate) events: Vec<(Origin, SavedLog<Boxed>)>,
    pub(crate) removals: Vec<(ComponentIndex, SavedLog<Entity>)>,
    /// The removals of components that the program does not have.
    pub(crate) kept_removals: Vec<(Arc<str>, SavedLog<Entity>)>,
}

impl Logs {
    /// Replaces the state's events and removals. Every system must then be prepared anew.
    pub(in crate::system) fn replace(
        &mut self,
        saved: SavedLogs,
        catalogue: &KnownAbilities,
        displaced: &mut Values,
    ) {
        for queue in &mut self.queues {
            queue.prepare_jump(&queue.origin(catalogue), self.now, self.arrival);
        }
        self.forgotten.clear();
        for queue in self.queues.iter_mut().filter(|queue| !queue.progress().is_transient) {
            if !saved.events.iter().any(|(origin, _)| queue.holds(origin)) {
                let nothing = SavedLog { items: Vec::new(), positions: SavedPositions::default() };
                queue.load(queue.origin(catalogue), nothing, displaced);
            }
        }
        for (origin, log) in saved.events {
            let position = self.position_of(&origin);
            self.queues[position].load(origin, log, displaced);
        }
        self.removals.clear();
        for (component, log) in saved.removals {
            *self.removals_mut(component) = log.into();
        }
        let kept = saved.kept_removals.into_iter().map(|(name, log)| (name, log.into()));
        self.kept_removals = kept.collect();
    }
}

/// What watchers have to be told about, from before a load.
pub(crate) struct BeforeLoad {
    /// The components whose removals they read, each with the entities that had it.
    holders: Vec<(ComponentIndex, Vec<Entity>)>,
}

impl World {
    pub(crate) fn before_load(&mut self) -> BeforeLoad {
        self.date_events();
        let storage = self.storage();
        let components = storage.components.infos().map(|info| info.index());
        let shown = components.filter(|one| self.systems().logs.shows_removals(*one));
        let holders = shown.map(|component| {
            let tables = storage.tables.iter().filter(|table| table.has(component));
            let set = storage.sparse.get(component, Realm::Simulated).map(|set| set.table());
            let holders = tables.chain(set).flat_map(|table| table.entities()).copied();
            // The load itself tells of the transient entities that go with their parents.
            (component, holders.filter(|entity| !entity.is_transient()).collect())
        });
        BeforeLoad { holders: holders.collect() }
    }

    /// Makes the load look to watchers as a restore does. `checksum` is the loaded state's.
    pub(crate) fn show_load(&mut self, before: BeforeLoad, checksum: Option<u64>) {
        for (component, mut holders) in before.holders {
            let storage = self.storage();
            holders.retain(|entity| {
                !storage
                    .entities
                    .find(*entity)
                    .is_some_and(|at| storage.has(*entity, at, component))
            });
            let logs = &mut self.guard().systems_mut().logs;
            holders.into_iter().for_each(|entity| logs.show_removal(component, entity));
        }
        let target = Clock::of(self.time());
        let logs = &mut self.guard().systems_mut().logs;
        logs.ancestors.clear();
        let landmarks = logs.landmarks.as_ref().zip(checksum);
        let point = landmarks.and_then(|(all, checksum)| all.find(checksum, target.moment()));
        let jump = logs.jump_to(target, point.map_or(Departure::Unknown, Departure::Save));
        for queue in &mut logs.queues {
            if !queue.progress().is_transient {
                queue.finish_load(jump);
            } else {
                queue.undo_steps(jump);
                queue.progress_mut().forget_undone();
            }
        }
    }
}
