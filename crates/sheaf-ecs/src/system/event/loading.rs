//! Putting a save's events and removals in the place of a world's own.

use std::any::Any;
use std::sync::Arc;

use super::Logs;
use super::log::{Log, SavedLog};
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
    /// The removals of components that the program does not have.
    pub(crate) kept_removals: Vec<(Arc<str>, SavedLog<Entity>)>,
}

impl World {
    /// Replaces all logs but those of transient events, and returns what is to be dropped. Queues
    /// move, so every system must be prepared anew.
    pub(crate) fn replace_logs(&mut self, saved: SavedLogs) -> Vec<Boxed> {
        let fresh = Logs { limit: self.logs.limit, ..Logs::default() };
        let mut dropped = Vec::new();
        for queue in std::mem::replace(&mut self.logs, fresh).queues {
            let boxes = (&*queue as &dyn Any).downcast_ref::<Log<Boxed>>();
            let is_loaded = boxes.is_some_and(|log| log.loaded.is_some());
            match queue.origin(&self.systems.catalogue) {
                Origin::Rust(kind) if kind.is_transient() && !is_loaded => {
                    self.logs.queues.push(queue);
                    *self.logs.positions.get_or_insert(kind.subject()) = self.logs.queues.len();
                }
                _ => dropped.push(queue as Boxed),
            }
        }
        for (origin, log) in saved.events {
            self.logs.queues.push(Box::new(Log::from(log).holding(origin)));
        }
        for (component, log) in saved.removals {
            self.guard().log_removals(component);
            *self.logs.removals_mut(component) = log.into();
        }
        let kept = saved.kept_removals.into_iter().map(|(name, log)| (name, log.into()));
        self.logs.kept_removals = kept.collect();
        dropped
    }
}
