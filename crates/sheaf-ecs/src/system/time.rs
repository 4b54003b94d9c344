//! The clock that systems read, and the fixed step.

use std::fmt;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::schema::plumbing::{Codec, Decoder, Describer, Encoder, NodeId, Outcome};
use crate::base::schema::{DataError, DataErrorKind};
use crate::world::World;

/// The resource that tells the time. Running the simulation adds it to a world that has none.
///
/// [`delta`](Self::delta) and [`elapsed`](Self::elapsed) follow the fixed step during
/// [`Phase::FixedUpdate`](super::Phase::FixedUpdate), and the frames elsewhere.
#[derive(crate::Resource, crate::Data, Clone, Debug, PartialEq, Eq)]
#[resource(name = "sheaf::Time")]
pub struct Time {
    step: Positive<Duration>,
    max_steps: Positive<u32>,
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
    shown: Option<Shown>,
}

/// A `T` that is not zero. As data it is a plain `T`, so this one check covers every way in: a value
/// that is set by path, a scene, a save and a delta.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Positive<T>(T);

impl<T: Codec + Default + PartialEq> Codec for Positive<T> {
    const ENTITIES: bool = false;

    fn describe(types: &mut Describer) -> NodeId {
        T::describe(types)
    }

    fn encode(&self, out: &mut Encoder) -> Outcome {
        self.0.encode(out)
    }

    fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
        Some(T::decode(input)?).filter(|amount| *amount != T::default()).map(Self).ok_or_else(
            || {
                let problem = "the clock cannot run with a `step` or `max_steps` of zero";
                DataError::new(DataErrorKind::OutOfRange, problem).with_help("give more than zero")
            },
        )
    }
}

impl<T: fmt::Debug> fmt::Debug for Positive<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(crate::Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    delta: Duration,
    elapsed: Duration,
}

/// A reading that systems see in place of the frame's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shown {
    reading: Reading,
    is_step: bool,
}

impl Shown {
    pub(super) fn frame(reading: Reading) -> Self {
        Self { reading, is_step: false }
    }
}

/// See [`Time::step_count`].
#[derive(Clone, Copy, Debug)]
pub(super) struct StepCount {
    steps: u64,
    stepped: Duration,
}

impl Reading {
    #[inline]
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
        step: Positive(Duration::from_nanos(1_000_000_000 / 60)),
        max_steps: Positive(10),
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
        self.step = Positive(step);
        self.max_steps = Positive(max_steps);
        Ok(())
    }

    #[inline]
    fn reading(&self) -> Reading {
        self.shown.map_or(self.frame, |shown| shown.reading)
    }

    /// Whether the readings are those of a fixed step.
    #[inline]
    pub(super) fn is_in_step(&self) -> bool {
        self.shown.is_some_and(|shown| shown.is_step)
    }

    /// How long this frame or fixed step is.
    #[inline]
    pub fn delta(&self) -> Duration {
        self.reading().delta
    }

    /// [`delta`](Self::delta) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        self.delta().as_secs_f32()
    }

    /// The time at the end of this frame or fixed step.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        self.reading().elapsed
    }

    /// [`elapsed`](Self::elapsed) in seconds.
    #[inline]
    pub fn elapsed_secs(&self) -> f64 {
        self.elapsed().as_secs_f64()
    }

    /// How far the frames have got from the latest fixed step towards the next, from 0 to 1. Draw
    /// this far between the last two simulated positions.
    pub fn fraction(&self) -> f32 {
        self.accumulated.div_duration_f32(self.step.0).min(1.0)
    }

    /// The length of a fixed step.
    pub fn step(&self) -> Duration {
        self.step.0
    }

    /// The most fixed steps that one frame takes.
    pub fn max_steps(&self) -> u32 {
        self.max_steps.0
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

    /// What tells this frame from others. A presentation counts no frames, but keeps its own time.
    #[inline]
    pub(super) fn frame_number(&self) -> u64 {
        let own_time = self.shown.map_or(0, |shown| shown.reading.elapsed.as_nanos() as u64);
        self.frames.wrapping_add(own_time)
    }

    #[inline]
    pub(super) fn begin_frame(&mut self, delta: Duration) {
        self.frames = self.frames.wrapping_add(1);
        self.frame.advance(delta);
    }

    /// Turns `delta` into whole steps. Returns how many to take, and the time of the others.
    pub(super) fn accumulate(&mut self, delta: Duration) -> (u32, Duration) {
        let available = self.accumulated.saturating_add(delta);
        // Most frames hold one step or none, and dividing 128 bits is slow.
        let steps = u32::from(available >= self.step.0);
        let rest = available.checked_sub(self.step.0).unwrap_or(available);
        if rest < self.step.0 {
            self.accumulated = rest;
            return (steps, Duration::ZERO);
        }
        let step = self.step.0.as_nanos();
        let steps = (available.as_nanos() / step).min(self.max_steps.0.into()) as u32;
        self.accumulated = Duration::from_nanos_u128(available.as_nanos() % step);
        let dropped = available - self.accumulated - self.step.0 * steps;
        self.dropped = self.dropped.saturating_add(dropped);
        (steps, dropped)
    }

    /// The steps begun so far, and the time that they cover.
    pub(super) fn step_count(&self) -> StepCount {
        StepCount { steps: self.steps, stepped: self.stepped }
    }

    /// Goes back to take some steps again, or on to where it was before that.
    pub(super) fn set_step_count(&mut self, count: StepCount) {
        self.steps = count.steps;
        self.stepped = count.stepped;
    }

    /// The frame's reading, with another length.
    pub(super) fn frame_of(&self, delta: Duration) -> Reading {
        Reading { delta, ..self.frame }
    }

    pub(super) fn begin_step(&mut self) {
        self.steps = self.steps.wrapping_add(1);
        self.stepped = self.stepped.saturating_add(self.step.0);
        let reading = Reading { delta: self.step.0, elapsed: self.stepped };
        self.shown = Some(Shown { reading, is_step: true });
    }

    /// Shows `reading` in place of the frame's, and returns what was shown.
    #[inline]
    pub(super) fn show(&mut self, reading: Option<Shown>) -> Option<Shown> {
        std::mem::replace(&mut self.shown, reading)
    }
}

impl World {
    /// The [`Time`] resource, or the default clock at zero if no system has run yet.
    #[inline]
    pub fn time(&self) -> &Time {
        self.resources().find().unwrap_or(&Time::AT_START)
    }

    #[inline]
    pub(super) fn ensure_time(&mut self) {
        #[cold]
        fn add(world: &mut World) {
            world.insert_resource(Time::default());
        }
        if !self.has_resource::<Time>() {
            add(self);
        }
    }

    /// Takes away the clock that was added only for a watcher to read.
    pub(super) fn remove_unused_time(&mut self) {
        if *self.time() == Time::AT_START {
            self.remove_resource::<Time>();
        }
    }

    /// What the schedule that is running shows as the time, which a restore leaves alone.
    pub(crate) fn shown_time(&self) -> Option<Shown> {
        self.resource::<Time>().ok()?.shown
    }

    pub(crate) fn show_time(&mut self, reading: Option<Shown>) {
        if self.shown_time() != reading {
            self.time_mut().show(reading);
        }
    }

    #[inline(always)]
    pub(super) fn time_mut(&mut self) -> &mut Time {
        self.guard().resource_mut_or_default()
    }
}
