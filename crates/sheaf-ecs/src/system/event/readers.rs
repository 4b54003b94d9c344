//! Readers that come and go: where a new one starts, and when an absent one stops holding items.

use std::sync::Arc;

use super::log::{Absence, EventQueue, ReadPosition, ReaderKey};
use super::{Logs, log_of};
use crate::base::error::Error;
use crate::storage::component::ComponentIndex;
use crate::system::memory::{ONE_OFF, Presence, SystemName};
use crate::system::{Setup, SystemMemory};
use crate::world::World;

#[derive(Clone, Copy)]
pub(super) enum LogId {
    Events(usize),
    Removals { component: ComponentIndex, is_shown: bool },
}

/// Whose run has just ended, and so whose readers it answers for.
#[derive(Clone, Copy)]
pub(in crate::system) enum EndedRun<'a> {
    /// A step of the simulation, or a frame of a schedule that has no fixed phase.
    Step,
    /// A frame of the simulation, or a one-off system of it.
    Simulation,
    /// The watchers of the schedule that has this token.
    Watchers(&'a Arc<()>),
}

impl Logs {
    fn log_mut(&mut self, log: LogId) -> &mut dyn EventQueue {
        match log {
            LogId::Events(position) => &mut *self.queues[position],
            LogId::Removals { component, is_shown: false } => self.removals_mut(component),
            LogId::Removals { component, .. } => log_of(&mut self.shown_removals, component),
        }
    }

    /// Removes the cursors that `keeps` rejects from every log, and says whether there were any.
    pub(in crate::system) fn retain_readers(
        &mut self,
        keeps: &mut dyn FnMut(&SystemName, u64) -> bool,
    ) -> bool {
        let keeps = &mut |cursor: &mut ReadPosition| keeps(&cursor.reader.system, cursor.joined);
        self.visit_all(|log| log.progress_mut().retain(keeps))
    }

    /// Removes the system's cursors that its preparation with this `serial` did not ask for.
    pub(in crate::system) fn finish_joining(&mut self, system: &SystemName, serial: u64) {
        self.retain_readers(&mut |other, joined| joined == serial || other != system);
        self.forgotten.remove(system);
    }

    /// The names of the simulation's systems that have readers. A name may come several times.
    pub(in crate::system) fn reading_systems(&self) -> impl Iterator<Item = &str> {
        let kept = self.kept_removals.iter().map(|(_, log)| log);
        let removals = self.removals.iter().flatten().chain(kept).map(|log| &log.progress);
        let logs = self.queues().map(EventQueue::progress).chain(removals);
        let readers = logs.flat_map(|log| log.cursors()).filter(|cursor| !cursor.is_watcher());
        readers.map(|cursor| &*cursor.reader.system.name)
    }

    /// Gives a watcher the places among events that were saved for the system `from`.
    #[cfg(feature = "save")]
    pub(in crate::system) fn hand_over(&mut self, from: &SystemName, to: &SystemName) {
        for queue in &mut self.queues {
            let cursors = queue.progress_mut().cursors_mut();
            let own = cursors.filter(|cursor| cursor.reader.system == *from);
            own.for_each(|cursor| cursor.reader.system = to.clone());
        }
        self.retain_readers(&mut |system, _| system != from);
    }
}

impl Setup<'_> {
    /// Finds or makes the cursor of the system's next reader, and returns its slot.
    pub(super) fn join(&mut self, id: LogId) -> usize {
        let SystemMemory { records, logs, .. } = self.world.guard().systems_mut();
        let system = records[self.record].identity.clone();
        if !system.is_state {
            logs.landmarks.get_or_insert_default();
        }
        let was_forgotten = logs.forgotten.contains(&system);
        let reader = ReaderKey { system, ordinal: self.readers };
        self.readers += 1;
        let log = logs.log_mut(id);
        let end = log.end();
        let progress = log.progress_mut();
        if let Some(slot) = progress.rejoin(&reader, self.serial) {
            return slot;
        }

        // Earlier removals were logged only if someone else was reading them, so they are not shown.
        let oldest = progress.start_for(&reader);
        let mut start = if matches!(id, LogId::Events(_)) { oldest } else { end };
        // The system may be an absent one under a new name, which must get nothing twice.
        let scope = reader.system.scope();
        let is_absent = |other: &ReaderKey| {
            other.system.is_state == reader.system.is_state
                && other.system.scope() == scope
                && records.presence(&other.system) != Presence::Present
        };
        let likeness = |other: &ReaderKey| records.likeness(self.record, &other.system);
        if let Some(predecessor) = progress.predecessor(&is_absent, &likeness) {
            start = predecessor.next().max(oldest);
            // Another one-off system may simply not have been called since the load.
            predecessor.absence.is_succeeded = scope != Some(ONE_OFF);
        }
        let (slot, cursor) = progress.add(reader, start);
        cursor.joined = self.serial;
        cursor.was_forgotten = was_forgotten;
        slot
    }
}

impl World {
    /// Forgets the readers that have been absent for too long, and reports those that lost items.
    #[cold]
    pub(in crate::system) fn attend_to_readers(&mut self, run: EndedRun<'_>) -> Vec<Error> {
        let components = self.storage().components.infos().map(|info| info.index());
        let removals = components.flat_map(|component| {
            [false, true].map(|is_shown| LogId::Removals { component, is_shown })
        });
        let logs = &self.systems().logs;
        let all = (0..logs.queues.len()).map(LogId::Events).chain(removals);
        let needy: Vec<_> = all.filter(|id| logs.needs_attention(*id)).collect();
        let mut errors = Vec::new();
        for id in needy {
            let limit = self.systems().logs.limit;
            for loss in self.guard().systems_mut().attend_to_log(id, run) {
                errors.push(loss.into_error(self.describe_log(id), limit));
            }
        }
        errors
    }

    fn describe_log(&self, id: LogId) -> String {
        let systems = self.systems();
        match id {
            LogId::Events(position) => {
                let origin = systems.logs.queues[position].origin(&systems.catalogue);
                format!("`{}` events", origin.describe().name())
            }
            LogId::Removals { component, .. } => {
                format!("removals of `{}`", self.storage().components.info(component).name())
            }
        }
    }
}

impl Logs {
    fn needs_attention(&self, id: LogId) -> bool {
        let log: Option<&dyn EventQueue> = match id {
            LogId::Events(position) => Some(&*self.queues[position]),
            LogId::Removals { component, is_shown } => {
                let logs = if is_shown { &self.shown_removals } else { &self.removals };
                logs.get(component.get()).and_then(Option::as_ref).map(|log| log as _)
            }
        };
        log.is_some_and(|log| log.has_stragglers())
    }
}

impl SystemMemory {
    fn attend_to_log(&mut self, id: LogId, run: EndedRun<'_>) -> Vec<Loss> {
        let Self { records, logs, .. } = self;
        let mut losses = Vec::new();
        let mut forgotten = Vec::new();
        let log = logs.log_mut(id);
        let end = log.end();
        log.progress_mut().retain(&mut |cursor| {
            let system = &cursor.reader.system;
            let (is_own, is_step) = match run {
                EndedRun::Step => (false, true),
                EndedRun::Simulation => (system.is_state, false),
                EndedRun::Watchers(_) if system.is_state => return true,
                EndedRun::Watchers(schedule) => (records.is_of_schedule(system, schedule), true),
            };
            if !cursor.needs_attention(end) {
                return true;
            }
            let presence = records.presence(system);
            if presence == Presence::Present {
                if is_own && (cursor.unreported > 0 || cursor.was_forgotten) {
                    let count = std::mem::take(&mut cursor.unreported);
                    let count = (!std::mem::take(&mut cursor.was_forgotten)).then_some(count);
                    losses.push(Loss { system: system.name.clone(), count });
                }
                return true;
            }
            // A schedule that has a name tells which of its saved systems are gone once it runs.
            let is_awaited = presence == Presence::Unclaimed && system.scope().is_some();
            cursor.absence = records.absence_of(system, cursor.absence);
            let steps = &mut cursor.absence.steps;
            *steps = steps.saturating_add(u32::from(is_step && (*steps > 0 || !is_awaited)));
            let stays = cursor.unreported == 0 && *steps <= Absence::GRACE;
            if !stays && presence == Presence::Unclaimed && cursor.next() < end {
                forgotten.push(system.clone());
            }
            stays
        });
        logs.forgotten.extend(forgotten);
        losses
    }
}

/// A reader that has lost items.
struct Loss {
    system: Arc<str>,
    /// How many went over the limit; `None` if the reader was taken for a removed one.
    count: Option<u64>,
}

impl Loss {
    fn into_error(self, items: String, limit: usize) -> Error {
        let problem = match self.count {
            Some(count) => format!(
                "has lost {count} {items}, because more than {limit} were waiting for it\n\
                 help: run it more often, or have it `clear` what it does not need; give the event \
                 type a `lifetime`; remove the system, or call `World::forget_system`; or raise \
                 the limit with `World::set_event_limit`"
            ),
            None => format!(
                "has lost {items}, because it did not run for so long after a load that it was \
                 taken for a removed system\n\
                 help: call `Schedule::attach` after loading, or name its schedule"
            ),
        };
        Error::ReaderBehind { system: (*self.system).into(), problem: problem.into() }
    }
}
