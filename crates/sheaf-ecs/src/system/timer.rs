//! Timers, and the run condition that holds at intervals.
//!
//! Both count whole nanoseconds, so they agree on every machine. A step of 1/60 s is no whole number
//! of those, and sixty fall short of a second. So both make up for what that rounding has cut off.

use std::time::Duration;

use super::{Res, System, Time};

const NANOS_PER_SECOND: u32 = 1_000_000_000;

/// The highest `n` for which a length is taken to be 1/`n` of a second.
const MAX_RATE: u32 = 1000;

/// A nanosecond has 2 to the power of this many *parts*.
const PART_BITS: u32 = 32;

/// The parts of a nanosecond that `delta` lacks, if it is 1/`n` of a second that was rounded down.
#[inline]
fn shortfall(delta: Duration) -> u32 {
    let nanos = delta.subsec_nanos();
    if delta.as_secs() > 0 || nanos < NANOS_PER_SECOND / MAX_RATE {
        return 0;
    }
    let rate = NANOS_PER_SECOND / nanos;
    let missing = NANOS_PER_SECOND % nanos;
    // Rounding up lets `rate` of them reach the second.
    if missing < rate { (u64::from(missing) << PART_BITS).div_ceil(rate.into()) as u32 } else { 0 }
}

/// Counts time up to a duration, once or over and over. Keep it in a component, a resource or a `Local`.
#[derive(crate::Data, crate::Local, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[local(name = "sheaf::Timer")]
pub struct Timer {
    duration: Duration,
    #[data(default)]
    elapsed: Duration,
    #[data(default)]
    repeats: bool,
    #[data(default)]
    has_finished: bool,
    // The parts of a nanosecond that have passed besides `elapsed`.
    #[data(default)]
    parts: u32,
}

impl Timer {
    /// A timer that finishes once `duration` has passed, and then stands still.
    pub fn once(duration: Duration) -> Self {
        Self { duration, ..Self::default() }
    }

    /// A timer that finishes each time that `period` has passed. What is left of a tick counts towards
    /// the next period, so it never drifts. With a period of zero it finishes once in every tick.
    pub fn repeating(period: Duration) -> Self {
        Self { duration: period, repeats: true, ..Self::default() }
    }

    /// Lets `delta` pass, which is usually [`Time::delta`], and says whether the timer finished in it.
    #[inline]
    pub fn tick(&mut self, delta: Duration) -> bool {
        self.advance(delta) > 0
    }

    /// As [`tick`](Self::tick), and says how often it finished. A long tick can hold several periods.
    #[inline]
    pub fn advance(&mut self, delta: Duration) -> u32 {
        if self.has_finished && !self.repeats {
            return 0;
        }
        let (parts, has_carried) = self.parts.overflowing_add(shortfall(delta));
        let carry = Duration::from_nanos(has_carried.into());
        self.parts = parts;
        self.elapsed = self.elapsed.saturating_add(delta).saturating_add(carry);
        self.has_finished = self.elapsed >= self.duration;
        if self.has_finished { self.finish() } else { 0 }
    }

    fn finish(&mut self) -> u32 {
        if !self.repeats || self.duration.is_zero() {
            self.elapsed = self.duration;
            return 1;
        }
        let elapsed = self.elapsed.as_nanos();
        let period = self.duration.as_nanos();
        self.elapsed = Duration::from_nanos_u128(elapsed % period);
        (elapsed / period).try_into().unwrap_or(u32::MAX)
    }

    /// Whether it has finished. A repeating timer has until its next tick.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.has_finished
    }

    /// Starts it again from zero.
    pub fn reset(&mut self) {
        *self = Self { duration: self.duration, repeats: self.repeats, ..Self::default() };
    }

    /// How long it runs, or its period.
    pub fn duration(&self) -> Duration {
        self.duration
    }

    /// Changes how long it runs, and keeps the time that has passed. A finished timer goes on if it
    /// is given more.
    pub fn set_duration(&mut self, duration: Duration) {
        self.duration = duration;
        self.has_finished &= self.repeats || self.elapsed >= duration;
    }

    /// The time since it began, or since it last finished if it repeats.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The time until it next finishes.
    pub fn remaining(&self) -> Duration {
        self.duration.saturating_sub(self.elapsed)
    }

    /// How far it has come, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        if self.elapsed >= self.duration {
            1.0
        } else {
            self.elapsed.div_duration_f32(self.duration)
        }
    }
}

/// A run condition that holds in each frame or fixed step in which the clock reaches a multiple of
/// `period`. With a period of zero it always holds.
///
/// It follows from [`Time`] alone, so it is restored, saved and replicated with that. In a fixed
/// phase it counts as though every step had been as long as the present one.
pub fn every(period: Duration) -> impl System<Output = bool> + Send {
    Every(period)
}

struct Every(Duration);

impl System for Every {
    type Params<'w> = Res<'w, Time>;
    type Output = bool;

    fn run(&mut self, time: Res<Time>) -> bool {
        let delta = time.delta();
        let [start, end] = if time.is_in_step() {
            [time.steps().saturating_sub(1), time.steps()].map(u128::from).map(|steps| {
                let made_up = (steps * u128::from(shortfall(delta))) >> PART_BITS;
                steps.saturating_mul(delta.as_nanos()).saturating_add(made_up)
            })
        } else {
            [time.elapsed().saturating_sub(delta), time.elapsed()].map(|at| at.as_nanos())
        };
        let period = self.0.as_nanos();
        period == 0 || start / period < end / period
    }
}
