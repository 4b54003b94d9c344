//! Which of a world's events a restore or a load undoes.
//!
//! A step does not tell: an event may be of the target's own step, or of an earlier step in another
//! timeline. But a log shows only the events of the current timeline, so one that it has had since
//! before a snapshot or a save was made is in that one's past, and no other is sure to be.

use super::{EventTime, Logs};
use crate::system::Time;

/// A reading of a world's clock, which every step and every frame raises. Saves have it too.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::system) struct Clock {
    steps: u64,
    frames: u64,
}

impl Clock {
    #[inline]
    pub(in crate::system) fn of(time: &Time) -> Self {
        Self { steps: time.steps(), frames: time.frames() }
    }

    #[inline]
    pub(super) fn moment(self) -> EventTime {
        EventTime::after(self.steps, self.frames)
    }
}

/// How far a world had come when an event entered its log. No jump turns this back.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::system) struct Arrival {
    /// How many snapshots the world had taken.
    pub(super) snapshots: u64,
    /// The highest reading that its clock had shown. A save with a higher one was made later.
    pub(super) reached: Clock,
}

/// A restore or a load.
#[derive(Clone, Copy)]
pub(in crate::system) struct Jump {
    pub(super) from: EventTime,
    pub(super) to: EventTime,
    /// That of the events that the jump brings.
    pub(super) arrival: Arrival,
    target: Clock,
    /// How many snapshots came before the target, if it is one that this world took.
    snapshot: Option<u64>,
    /// Whether the target is of the current step, and of no frame that is yet to come.
    is_within_step: bool,
}

impl Jump {
    /// Whether the target may lack an event in its past that was sent at `moment`.
    #[inline]
    pub(super) fn undoes(&self, moment: EventTime, arrival: Arrival) -> bool {
        match self.snapshot {
            Some(earlier) => arrival.snapshots > earlier,
            None => arrival.reached >= self.target || (moment > self.to && !self.is_within_step),
        }
    }
}

impl Logs {
    /// Tells the logs the time, at a point where the world could be saved.
    #[inline]
    pub(super) fn set_clock(&mut self, clock: Clock) {
        self.clock = clock;
        self.now = clock.moment();
        self.arrival.reached = self.arrival.reached.max(clock);
    }

    /// Sets the clock for a restore or a load. See [`Jump`] for `snapshot`.
    pub(super) fn jump_to(&mut self, target: Clock, snapshot: Option<u64>) -> Jump {
        let from = self.now;
        let is_within_step = from == target.moment() && target <= self.arrival.reached;
        self.set_clock(target);
        Jump { from, to: self.now, arrival: self.arrival, target, snapshot, is_within_step }
    }
}
