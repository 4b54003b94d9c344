//! When in a simulation an event was sent, in terms that a replay repeats.

use crate::system::Time;

/// A fixed step, or a frame of a world that has not taken a step.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EventTime {
    steps: u64,
    /// Zero once there are steps, since a replay need not cut them into the same frames.
    frames: u64,
}

impl EventTime {
    /// How many moments a rollback may undo. A restore that goes further back is a jump.
    pub(super) const ROLLBACK: u64 = 128;

    /// The latest moment that has begun.
    #[inline]
    pub(crate) fn of(time: &Time) -> Self {
        Self::after(time.steps(), time.frames())
    }

    /// The latest moment of a world that has begun that many steps and frames.
    #[inline]
    pub(super) fn after(steps: u64, frames: u64) -> Self {
        match steps {
            0 => Self { steps: 0, frames },
            steps => Self { steps, frames: 0 },
        }
    }

    /// The moment with this number, in a world whose latest moment is `self`.
    pub(super) fn numbered(self, number: u64) -> Self {
        if self.steps > 0 || number == u64::MAX {
            Self { steps: number, frames: 0 }
        } else {
            Self { steps: 0, frames: number }
        }
    }

    /// The moment that follows. What is sent between two moments belongs to the later one, because
    /// a restore to the earlier one may undo it.
    #[inline]
    pub(in crate::system) fn next(self) -> Self {
        match self.steps {
            0 => Self { steps: 0, frames: self.frames.saturating_add(1) },
            steps => Self { steps: steps.saturating_add(1), frames: 0 },
        }
    }

    /// Whether a rollback from `now` could undo it.
    #[inline]
    pub(super) fn is_in_reach_of(self, now: Self) -> bool {
        let age = match now.steps {
            0 => now.frames.saturating_sub(self.frames),
            steps => steps.saturating_sub(self.steps),
        };
        age <= Self::ROLLBACK
    }
}
