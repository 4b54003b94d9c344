//! Keeping what was staged for the simulation away from the barriers of a presentation schedule.

use super::queue::Queue;
use super::{Report, Staging};
use crate::base::error::Error;
use crate::world::World;

/// The commands, and what the next barrier has to report.
pub(super) struct Postponed {
    commands: Queue,
    report: Report,
    error: Option<Error>,
}

impl Staging {
    pub(crate) fn has_postponed_commands(&self) -> bool {
        self.postponed.as_ref().is_some_and(|postponed| !postponed.commands.is_empty())
    }
}

impl World {
    /// Hides what waits for a barrier, and says whether it did. It does not if there is nothing, or
    /// if something is hidden already.
    #[inline]
    pub(crate) fn set_commands_aside(&mut self) -> bool {
        let staging = &mut self.staging;
        let commands = staging.commands.get_mut();
        let is_clear =
            commands.is_empty() && staging.report.is_empty() && staging.deferred.is_none();
        if is_clear || staging.postponed.is_some() {
            return false;
        }
        staging.postponed = Some(Box::new(Postponed {
            commands: std::mem::take(commands),
            report: std::mem::take(&mut staging.report),
            error: staging.deferred.take(),
        }));
        true
    }

    /// Puts what was [set aside](Self::set_commands_aside) before what has been staged since.
    #[inline]
    pub(crate) fn bring_commands_back(&mut self) {
        #[cold]
        fn bring_back(staging: &mut Staging) {
            let Some(mut postponed) = staging.postponed.take() else { return };
            postponed.commands.append(staging.commands.get_mut());
            *staging.commands.get_mut() = postponed.commands;
            staging.report = postponed.report;
            staging.deferred = postponed.error.or(staging.deferred.take());
        }
        if self.staging.postponed.is_some() {
            bring_back(&mut self.staging);
        }
    }
}
