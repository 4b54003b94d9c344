//! The clock that systems read, and the fixed step.

use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::world::World;

/// The resource that tells the time. Running a system adds it to a world that has none.
///
/// [`delta`](Self::delta) and [`elapsed`](Self::elapsed) follow the fixed step during
/// [`Phase::FixedUpdate`](super::Phase::FixedUpdate), and the frames elsewhere.
#[derive(crate::Resource, crate::Data, Clone, Debug, PartialEq, Eq)]
#[resource(name = "sheaf::Time")]
pub struct Time {
    step: Duration,
    max_steps: u32,
    /// The steps begun so far, and the time that they cover. Peers in lockstep agree on these.
    steps: u64,
    stepped: Duration,
    /// These follow the frames, which differ between peers.
    frames: u64,
    frame: Reading,
    accumulated: Duration,
    dropped: Duration,
    /// What systems see in place of `frame`, during a step or a presentation schedule.
    #[data(skip)]
    shown: Option<Reading>,
}

#[derive(crate::Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    delta: Duration,
    elapsed: Duration,
}

impl Reading {
    pub(super) fn advance(&mut self, delta: Duration) -> Self {
        *self = Self { delta, elapsed: self.elapsed.saturating_add(delta) };
        *self
    }
}

/// A step of 1/60 s, and at most 10 steps a frame.
impl Default for Time {
    fn default() -> Self {
        Self::AT_START
    }
}

impl Time {
    const AT_START: Self = Self {
        // Rounded down, so that a second holds 60 of them.
        step: Duration::from_nanos(1_000_000_000 / 60),
        max_steps: 10,
        steps: 0,
        stepped: Duration::ZERO,
        frames: 0,
        frame: Reading { delta: Duration::ZERO, elapsed: Duration::ZERO },
        accumulated: Duration::ZERO,
        dropped: Duration::ZERO,
        shown: None,
    };

    /// A clock at zero with this fixed step, taken at most `max_steps` times a frame.
    ///
    /// Fails if either is zero.
    pub fn with_step(step: Duration, max_steps: u32) -> Result<Self> {
        let mut time = Self::default();
        time.set_step(step, max_steps).map(|()| time)
    }

    /// Changes the fixed step and how often a frame may take it. Fails if either is zero.
    pub fn set_step(&mut self, step: Duration, max_steps: u32) -> Result<()> {
        if step.is_zero() || max_steps == 0 {
            return Err(Error::InvalidStep { step, max_steps });
        }
        (self.step, self.max_steps) = (step, max_steps);
        Ok(())
    }

    /// How long this frame or fixed step is.
    #[inline]
    pub fn delta(&self) -> Duration {
        self.shown.unwrap_or(self.frame).delta
    }

    /// [`delta`](Self::delta) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        self.delta().as_secs_f32()
    }

    /// The time at the end of this frame or fixed step.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        self.shown.unwrap_or(self.frame).elapsed
    }

    /// [`elapsed`](Self::elapsed) in seconds.
    #[inline]
    pub fn elapsed_secs(&self) -> f64 {
        self.elapsed().as_secs_f64()
    }

    /// How far the frames have got from the latest fixed step towards the next, from 0 to 1. Draw
    /// this far between the last two simulated positions.
    pub fn fraction(&self) -> f32 {
        self.accumulated.div_duration_f32(self.step).min(1.0)
    }

    /// The length of a fixed step.
    pub fn step(&self) -> Duration {
        self.step
    }

    /// The most fixed steps that one frame takes.
    pub fn max_steps(&self) -> u32 {
        self.max_steps
    }

    /// How many fixed steps have begun.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// How many frames have begun.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// The time that was never simulated because frames needed more than
    /// [`max_steps`](Self::max_steps), in all.
    pub fn dropped(&self) -> Duration {
        self.dropped
    }

    /// The clock without what follows the frames; `None` if that leaves a new clock.
    pub(crate) fn shared_part(&self) -> Option<Self> {
        let Self { step, steps, stepped, .. } = *self;
        Some(Self { step, steps, stepped, ..Self::default() })
            .filter(|time| *time != Self::default())
    }

    /// Whether a clock from outside can run on.
    #[cfg(feature = "save")]
    pub(crate) fn is_valid(&self) -> bool {
        !self.step.is_zero() && self.max_steps > 0 && self.steps.max(self.frames) < 1 << 63
    }

    pub(super) fn begin_frame(&mut self, delta: Duration) {
        self.frames += 1;
        self.frame.advance(delta);
    }

    /// Turns `delta` into whole steps. Returns how many to take, and the time of the others.
    pub(super) fn accumulate(&mut self, delta: Duration) -> (u32, Duration) {
        let (available, step) = (self.accumulated.saturating_add(delta), self.step.as_nanos());
        let steps = (available.as_nanos() / step).min(self.max_steps.into()) as u32;
        self.accumulated = Duration::from_nanos_u128(available.as_nanos() % step);
        let dropped = available - self.accumulated - self.step * steps;
        self.dropped = self.dropped.saturating_add(dropped);
        (steps, dropped)
    }

    pub(super) fn begin_step(&mut self) {
        self.steps += 1;
        self.stepped = self.stepped.saturating_add(self.step);
        self.shown = Some(Reading { delta: self.step, elapsed: self.stepped });
    }

    /// Shows `reading` in place of the frame's, and returns what was shown.
    pub(super) fn show(&mut self, reading: Option<Reading>) -> Option<Reading> {
        std::mem::replace(&mut self.shown, reading)
    }
}

impl World {
    /// The [`Time`] resource, or the default clock at zero if no system has run yet.
    pub fn time(&self) -> &Time {
        self.resource().unwrap_or(&Time::AT_START)
    }

    pub(super) fn ensure_time(&mut self) {
        if !self.has_resource::<Time>() {
            self.insert_resource(Time::default());
        }
    }

    /// What the schedule that is running shows as the time, which a restore leaves alone.
    pub(crate) fn shown_time(&self) -> Option<Reading> {
        self.resource::<Time>().ok()?.shown
    }

    pub(crate) fn show_time(&mut self, reading: Option<Reading>) {
        if self.shown_time() != reading {
            self.time_mut().show(reading);
        }
    }

    pub(super) fn time_mut(&mut self) -> &mut Time {
        self.ensure_time();
        self.resource_mut().expect("it was just added")
    }
}
