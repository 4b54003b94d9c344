//! What the logs do when a step, a frame or a one-off system ends.

use super::log::{EventQueue, Progress, Retention, Sender};
use super::{Clock, DEFAULT_LIMIT, EventTime, Logs};
use crate::system::abilities::KnownAbilities;

/// The methods that end something and return a `bool` say whether a reader needs attention.
impl Logs {
    /// Whether the world has no log that a frame could change.
    #[inline]
    pub(in crate::system) fn is_empty(&self) -> bool {
        self.queues.is_empty() && self.removals.is_empty() && self.shown_removals.is_empty()
    }

    #[inline]
    pub(super) fn retention(&self) -> Retention {
        Retention { limit: self.limit, rollback_from: self.is_rolled_back.then_some(self.now) }
    }

    /// Dates the events that were sent since the simulation last ran, before systems run again.
    #[inline]
    pub(in crate::system) fn date_outside_events(&mut self, clock: Clock) {
        self.set_clock(clock);
        self.date_stepless_events();
    }

    #[inline]
    fn date_stepless_events(&mut self) {
        if self.landmarks.is_some() && !self.is_stepping {
            for queue in &mut self.queues {
                queue.mark(self.now.next(), Sender::Other, self.arrival);
            }
        }
    }

    /// Dates the events of the moment `now`, which is over. Unless another schedule has been through
    /// it already, all events get older.
    #[inline]
    pub(in crate::system) fn end_step(&mut self, now: EventTime, is_repeated: bool) {
        for queue in &mut self.queues {
            match is_repeated {
                true => queue.mark(now, Sender::Step, self.arrival),
                false => queue.end_step(now, Sender::Step, self.arrival),
            }
        }
    }

    /// Makes all events older after a frame of a schedule that has no fixed phase.
    #[inline]
    pub(in crate::system) fn end_stepless_frame(&mut self, now: EventTime, has_stepped: bool) {
        let (moment, sender) =
            if has_stepped { (now.next(), Sender::Other) } else { (now, Sender::Step) };
        self.queues.iter_mut().for_each(|queue| queue.end_step(moment, sender, self.arrival));
    }

    /// Drops what was sent before this frame and has been read, has expired or is over the limit.
    #[inline]
    pub(in crate::system) fn end_frame(&mut self, now: EventTime) -> bool {
        self.now = now;
        // The frame's own events precede a save that is made after it. Later ones may not.
        self.date_stepless_events();
        let retention = self.retention();
        self.visit_all(|queue| queue.end_frame(retention))
    }

    #[inline]
    pub(in crate::system) fn has_stragglers(&mut self) -> bool {
        self.visit_all(|queue| queue.has_stragglers())
    }

    /// Keeps memory bounded after a one-off system of the simulation, since no frame may ever end.
    pub(in crate::system) fn bound(&mut self) -> bool {
        let retention = self.retention();
        self.visit_all(|queue| queue.bound(retention))
    }

    /// Drops what watchers have read. It leaves the state as it is.
    pub(in crate::system) fn end_watching(&mut self, catalogue: &KnownAbilities) -> bool {
        let retention = self.retention();
        let mut attention = false;
        for queue in &mut self.queues {
            // Watchers can send these to one another in a world that no simulation runs on.
            let end = queue.end();
            if queue.progress().in_state(end) > Progress::BACKLOG
                && queue.origin(catalogue).is_transient()
            {
                queue.progress_mut().bound_unread(end, Progress::BACKLOG);
            }
            attention |= queue.tidy(retention);
        }
        for log in self.shown_removals.iter_mut().flatten() {
            attention |= log.end_frame(retention);
        }
        attention
    }

    /// Keeps a queue bounded that is sent to from outside, in a world that no simulation runs on.
    #[cold]
    pub(super) fn bound_unread(&mut self, position: usize) {
        let retention = self.retention();
        let queue = &mut self.queues[position];
        let end = queue.end();
        queue.progress_mut().bound_unread(end, self.limit.max(DEFAULT_LIMIT));
        queue.tidy(retention);
    }
}
