//! Putting a save's events and removals in the place of a world's own.

use std::any::Any;
use std::sync::Arc;

use super::Logs;
use super::log::{Log, SavedLog};
use crate::base::entity::Entity;
use crate::storage::component::ComponentIndex;
use crate::storage::resource::Boxed;
use crate::system::Origin;
use crate::system::abilities::KnownAbilities;

/// The logs of a save.
#[derive(Default)]
pub(crate) struct SavedLogs {
    pub(crate) events: Vec<(Origin, SavedLog<Boxed>)>,
    pub(crate) removals: Vec<(ComponentIndex, SavedLog<Entity>)>,
    /// The removals of components that the program does not have.
    pub(crate) kept_removals: Vec<(Arc<str>, SavedLog<Entity>)>,
}

impl Logs {
    /// Replaces all logs but those of transient events, and returns what is to be dropped. Queues
    /// move, so every system must be prepared anew.
    pub(in crate::system) fn replace(
        &mut self,
        saved: SavedLogs,
        catalogue: &KnownAbilities,
    ) -> Vec<Boxed> {
        let fresh = Logs { limit: self.limit, ..Logs::default() };
        let mut dropped = Vec::new();
        for queue in std::mem::replace(self, fresh).queues {
            let boxes = (&*queue as &dyn Any).downcast_ref::<Log<Boxed>>();
            let is_loaded = boxes.is_some_and(|log| log.loaded.is_some());
            match queue.origin(catalogue) {
                Origin::Rust(kind) if kind.is_transient() && !is_loaded => {
                    self.queues.push(queue);
                    *self.positions.get_or_insert(kind.subject()) = self.queues.len();
                }
                _ => dropped.push(queue as Boxed),
            }
        }
        for (origin, log) in saved.events {
            self.queues.push(Box::new(Log::from(log).holding(origin)));
        }
        for (component, log) in saved.removals {
            *self.removals_mut(component) = log.into();
        }
        let kept = saved.kept_removals.into_iter().map(|(name, log)| (name, log.into()));
        self.kept_removals = kept.collect();
        dropped
    }
}
