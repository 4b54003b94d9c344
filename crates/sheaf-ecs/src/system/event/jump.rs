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

/// How far a world had come when an event entered its log.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::system) struct Arrival {
    /// How many snapshots, restores and loads the world had made. No jump turns this back.
    pub(super) period: u64,
    /// The highest reading that its clock had shown. A save with a higher one was made later.
    pub(super) reached: Clock,
    /// Its clock at the start of the event's frame, or else when the event was sent.
    pub(super) clock: Clock,
}

/// What is known of where the target of a jump left the world's past.
#[derive(Clone, Copy)]
pub(super) enum Departure {
    /// It is or descends from a snapshot that ended this period.
    Snapshot(u64),
    /// The world was in the save's state at this point.
    #[cfg(feature = "save")]
    Save(super::landmarks::Point),
    Unknown,
}

/// A restore or a load.
#[derive(Clone, Copy)]
pub(in crate::system) struct Jump {
    pub(super) from: EventTime,
    pub(super) to: EventTime,
    /// That of the events that the jump brings.
    pub(super) arrival: Arrival,
    target: Clock,
    departure: Departure,
    confirmed: EventTime,
    /// Whether the target is of the current step, and of no frame that is yet to come.
    is_within_step: bool,
}

impl Jump {
    /// Whether the target may lack an event in its past that was sent at `moment`.
    #[inline]
    pub(super) fn undoes(&self, moment: EventTime, arrival: Arrival) -> bool {
        match self.departure {
            Departure::Snapshot(period) => arrival.period > period,
            // The save itself brings what was sent between its last frame and its making.
            #[cfg(feature = "save")]
            Departure::Save(point) => arrival.period > point.period || arrival.clock >= point.clock,
            Departure::Unknown if moment <= self.confirmed.min(self.to) => false,
            Departure::Unknown => {
                arrival.reached >= self.target || (moment > self.to && !self.is_within_step)
            }
        }
    }
}

impl Logs {
    /// Tells the logs the time, at a point where the world could be saved.
    #[inline]
    pub(super) fn set_clock(&mut self, clock: Clock) {
        self.now = clock.moment();
        self.arrival.clock = clock;
        self.arrival.reached = self.arrival.reached.max(clock);
    }

    /// Sets the clock for a restore or a load.
    pub(super) fn jump_to(&mut self, target: Clock, departure: Departure) -> Jump {
        let from = self.now;
        let is_within_step = from == target.moment() && target <= self.arrival.reached;
        self.set_clock(target);
        self.arrival.period += 1;
        // "For ever" says that the game never rolls back, and nothing about a save's timeline.
        let confirmed =
            Some(self.confirmed).filter(|at| *at != at.numbered(u64::MAX)).unwrap_or_default();
        Jump {
            from,
            to: self.now,
            arrival: self.arrival,
            target,
            departure,
            confirmed,
            is_within_step,
        }
    }
}
