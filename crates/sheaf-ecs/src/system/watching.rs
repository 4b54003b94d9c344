//! What surrounds a run of *watchers*: a presentation schedule, or a one-off system that only reads.

use std::sync::Arc;

use super::SystemMemory;
use super::event::{Clock, EndedRun};
use crate::base::error::Error;
use crate::world::World;

impl World {
    pub(super) fn begin_watching(&mut self) {
        let clock = Clock::of(self.time());
        self.guard().systems_mut().logs.date_outside_events(clock);
    }

    /// Drops what all watchers have seen. Returns the errors of the readers that have lost items, in
    /// the schedule that has this token.
    pub(super) fn end_watching(&mut self, schedule: &Arc<()>) -> Vec<Error> {
        if let Some(restored) = self.storage().revisions.pending {
            let oldest = self.guard().systems_mut().oldest_presentation();
            if oldest.is_none_or(|oldest| oldest >= restored) {
                self.guard().revisions_mut().clear();
            }
        }
        let SystemMemory { logs, catalogue, .. } = self.guard().systems_mut();
        match logs.end_watching(catalogue) {
            true => self.attend_to_readers(EndedRun::Watchers(schedule)),
            false => Vec::new(),
        }
    }
}
