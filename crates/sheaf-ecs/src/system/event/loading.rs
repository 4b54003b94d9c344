//! Putting a save's events and removals in the place of a world's own.

use std::any::Any;
use std::sync::Arc;

use super::Logs;
use super::log::{EventQueue, LoadedEvents, SavedLog};
use crate::base::entity::Entity;
use crate::storage::component::ComponentIndex;
use crate::storage::resource::Boxed;
use crate::system::Origin;
use crate::world::World;

/// The logs of a save.
#[derive(Default)]
pub(crate) struct SavedLogs {
    pub(crate) events: Vec<(Origin, SavedLog<Boxed>)>,
    pub(crate) removals: Vec<(ComponentIndex, SavedLog<Entity>)>,
    /// Those of components that the program does not have.
    pub(crate) kept_removals: Vec<(Arc<str>, SavedLog<Entity>)>,
}

impl World {
    /// Replaces all logs but those of transient events, and returns what is to be dropped. Queues
    /// move, so every system must be prepared anew.
    pub(crate) fn replace_logs(&mut self, saved: SavedLogs) -> Vec<Boxed> {
        let fresh = Logs { limit: self.logs.limit, ..Logs::default() };
        let mut dropped = Vec::new();
        for queue in std::mem::replace(&mut self.logs, fresh).queues {
            match queue.origin(&self.systems.catalogue) {
                Origin::Rust(kind)
                    if kind.is_transient() && !(&*queue as &dyn Any).is::<LoadedEvents>() =>
                {
                    self.logs.queues.push(queue);
                    *self.logs.positions.get_or_insert(kind.subject()) = self.logs.queues.len();
                }
                _ => dropped.push(queue as Boxed),
            }
        }
        let loaded =
            saved.events.into_iter().map(|(origin, log)| LoadedEvents { origin, log: log.into() });
        self.logs.queues.extend(loaded.map(|events| Box::new(events) as Box<dyn EventQueue>));
        for (component, log) in saved.removals {
            self.observers.log_removals(component);
            *self.logs.removals_mut(component) = log.into();
        }
        let kept = saved.kept_removals.into_iter().map(|(name, log)| (name, log.into()));
        self.logs.kept_removals = kept.collect();
        dropped
    }
}
