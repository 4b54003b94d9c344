//! Running a frame or a fixed step, and reporting on it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::Schedule;
use super::batch::Runner;
use super::plan::{FramePlan, PhasePlan, Stage};
use super::surroundings::Surroundings;
use crate::base::error::{Error, Result};
use crate::system::event::{EndedRun, EventTime};
use crate::system::time::{Shown, StepCount};
use crate::world::World;
use crate::world::staging::{Report, Skipped};

/// What happened in a schedule's latest frame or step. See [`Schedule::last_frame`].
#[derive(Debug, Default)]
pub struct Frame {
    steps: u32,
    dropped: Duration,
    /// The frame's length, or `None` for a lone step, and for a presentation's frame.
    delta: Option<Duration>,
    /// The clock before its steps; `None` if it left the built-up time alone.
    before_steps: Option<StepCount>,
    pub(super) used_threads: bool,
    /// The reports of the barriers that skipped something.
    reports: Vec<Report>,
    pub(super) errors: Vec<Error>,
}

impl Frame {
    #[inline(always)]
    fn reset(&mut self) {
        let Self { steps, dropped, delta, before_steps, used_threads, reports, errors } = self;
        *steps = 0;
        *dropped = Duration::ZERO;
        *delta = None;
        *before_steps = None;
        *used_threads = false;
        if !(reports.is_empty() && errors.is_empty()) {
            *self = Self::default();
        }
    }

    /// How many fixed steps it took.
    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// The time that it did not simulate, as that needed more than
    /// [`Time::max_steps`](crate::Time::max_steps).
    pub fn dropped(&self) -> Duration {
        self.dropped
    }

    /// The commands that its barriers skipped, in order.
    pub fn skipped(&self) -> impl Iterator<Item = &Skipped> {
        self.reports.iter().flat_map(Report::skipped)
    }

    /// How many more its barriers skipped; see [`Report::unlisted`].
    pub fn unlisted(&self) -> usize {
        self.reports.iter().map(Report::unlisted).sum()
    }

    /// The errors after the first, which the run returned.
    pub fn other_errors(&self) -> &[Error] {
        &self.errors
    }

    /// Whether the schedule handed systems to other threads. That depends on their measured cost,
    /// by a rule that a later release may change.
    pub fn used_threads(&self) -> bool {
        self.used_threads
    }
}

impl Schedule {
    /// Runs one frame that is `delta` long: every phase once, except that the fixed phases run once
    /// for each whole step of time that has built up. Commands staged earlier are applied first.
    ///
    /// A system that fails does not stop the frame. The first error in schedule order is returned
    /// at its end, and [`last_frame`](Self::last_frame) has any others.
    ///
    /// # Panics
    /// If a system does. The systems up to the next barrier have run by then, and both the world
    /// and the schedule can be used again.
    pub fn run(&mut self, world: &mut World, delta: Duration) -> Result<()> {
        let is_nested = world.activity().is_in_schedule();
        self.execute(world, true, |runner, plan| {
            let time = runner.world.time_mut();
            let reading = match &mut runner.presentation {
                Some(clock) => Some(clock.advance(delta)),
                // The schedule whose system is running this one has counted the frame.
                None if is_nested => Some(time.frame_of(delta)),
                None => {
                    time.begin_frame(delta);
                    None
                }
            };
            let reading = reading.map(Shown::frame);
            time.show(reading);
            runner.world.occasion_mut().frame = time.frame_number();
            runner.frame.delta = Some(delta).filter(|_| runner.presentation.is_none());
            runner.run_phases(&mut plan.early);
            runner.take_built_up_steps(delta, plan);
            if reading.is_some() {
                runner.world.time_mut().show(reading);
            }
            runner.run_phases(&mut plan.late);
            if plan.fixed.is_empty() && reading.is_none() && runner.world.has_logs() {
                runner.world.end_stepless_frame();
            }
        })
    }

    /// Runs the fixed phases exactly once and nothing else, for lockstep and replay. The time that
    /// frames have built up stays as it is. Errors and panics are as in [`run`](Self::run).
    ///
    /// Fails if the schedule has systems, and none of them is in a fixed phase.
    pub fn step(&mut self, world: &mut World) -> Result<()> {
        if self.presentation.is_some() {
            return Err(Error::NoFixedStep);
        }
        self.check()?;
        if self.plan.as_ref().is_some_and(FramePlan::has_only_unfixed_systems) {
            return Err(Error::NothingToStep);
        }
        self.execute(world, true, |runner, plan| runner.take_steps(1, false, plan))
    }

    /// Goes through the frame or the step that another schedule has just run on the world, without
    /// counting its time again. The fixed phases take the same steps, and see the same [`Time`].
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # use std::time::Duration;
    /// let (mut world, mut rules, mut scripts) = (World::new(), Schedule::new(), Schedule::new());
    /// rules.run(&mut world, Duration::from_secs(1))?;
    /// scripts.follow(&mut world, rules.last_frame())?;
    /// assert_eq!(world.time().elapsed(), Duration::from_secs(1));
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    ///
    /// [`Time`]: crate::Time
    pub fn follow(&mut self, world: &mut World, leader: &Frame) -> Result<()> {
        if leader.delta.is_none() && leader.before_steps.is_none() {
            return Err(Error::NothingToFollow);
        } else if self.presentation.is_some() {
            return self.run(world, leader.delta.unwrap_or(world.time().step()));
        }
        self.execute(world, false, |runner, plan| {
            runner.frame.delta = leader.delta;
            if leader.delta.is_some() {
                runner.world.occasion_mut().frame = runner.world.time().frame_number();
                runner.run_phases(&mut plan.early);
            }
            match leader.before_steps {
                Some(before) => runner.repeat_steps(before, leader.steps, plan),
                None => runner.take_built_up_steps(leader.delta.unwrap_or_default(), plan),
            }
            if leader.delta.is_some() {
                runner.run_phases(&mut plan.late);
            }
        })
    }

    /// Runs the systems of [`Phase::Startup`](super::Phase::Startup) that have not run on the world,
    /// which the first frame or step would otherwise do. No time passes.
    pub fn start_up(&mut self, world: &mut World) -> Result<()> {
        self.execute(world, false, |_, _| {})
    }

    /// Makes the schedule's systems known to the world without running them, as its first run does.
    /// Events and removals wait for its readers from then on.
    ///
    /// Call it for a schedule that first runs some frames after the others, and again after a load.
    /// Fails as [`check`](Self::check) does.
    pub fn attach(&mut self, world: &mut World) -> Result<()> {
        self.check_for(world)?;
        Runner::new(self, world)?.0.bind();
        Ok(())
    }

    /// What happened in the latest [`run`](Self::run) or [`step`](Self::step).
    pub fn last_frame(&self) -> &Frame {
        &self.frame
    }

    /// As [`check`](Self::check), and for what depends on the world.
    #[inline(always)]
    fn check_for(&mut self, world: &mut World) -> Result<()> {
        if self.plan.is_none() {
            self.check()?;
        }
        let systems = world.guard().systems_mut();
        if self.presentation.is_some() && self.epoch != systems.epoch() {
            for node in &self.nodes {
                node.access.check_presentation(&node.name, Some(&systems.catalogue))?;
            }
        }
        Ok(())
    }

    /// `ends_frame` is false if another schedule has done so already, or if there is no frame.
    fn execute(
        &mut self,
        world: &mut World,
        ends_frame: bool,
        work: impl FnOnce(&mut Runner, &mut FramePlan),
    ) -> Result<()> {
        self.frame.reset();
        self.check_for(world)?;
        world.guard().age_tables();
        #[cfg(feature = "parallel")]
        let _threads = self.executor.workers.start()?.map(crate::query::Threads::enter);
        let (mut runner, plan) = Runner::new(self, world)?;
        let is_shown = runner.presentation.is_some();
        let outside = Surroundings::enter(runner.world, is_shown);
        let finished = catch_unwind(AssertUnwindSafe(|| {
            runner.bind();
            runner.barrier();
            if !plan.start_up.is_empty() {
                runner.start_up(&mut plan.start_up);
            }
            work(&mut runner, plan);
        }));
        drop(runner);
        let foreign_closures = outside.leave(world);
        if let Err(payload) = finished {
            // The frame's events must count as past, or a load would show them to watchers again.
            // A reader that needs attention still does at the end of the next frame.
            if ends_frame && !is_shown {
                let now = EventTime::of(world.time());
                world.guard().systems_mut().logs.end_frame(now);
            }
            resume_unwind(payload);
        }

        let errors = &mut self.frame.errors;
        if is_shown {
            errors.extend(world.end_watching(&self.token));
        } else {
            world.guard().activity_mut().is_restored_mid_frame = false;
            if ends_frame && world.has_logs() && world.end_frame_of_logs() {
                errors.extend(world.attend_to_readers(EndedRun::Simulation));
            }
        }
        if world.guard().activity_mut().has_closures() {
            errors.extend(world.run_frame_end_closures(foreign_closures));
        }
        if errors.is_empty() { Ok(()) } else { Err(errors.remove(0)) }
    }
}

impl World {
    #[inline]
    fn has_logs(&self) -> bool {
        !self.systems().logs.is_empty()
    }

    /// Says whether a reader needs attention.
    fn end_frame_of_logs(&mut self) -> bool {
        let now = EventTime::of(self.time());
        self.guard().systems_mut().logs.end_frame(now)
    }

    fn end_stepless_frame(&mut self) {
        let now = EventTime::of(self.time());
        let has_stepped = self.time().steps() > 0;
        self.guard().systems_mut().logs.end_stepless_frame(now, has_stepped);
        self.count_absences();
    }

    /// Peers cut their steps into different frames, so only steps bring an absent reader nearer to
    /// being forgotten.
    #[inline]
    fn count_absences(&mut self) {
        if self.has_logs() && self.guard().systems_mut().logs.has_stragglers() {
            self.attend_to_readers(EndedRun::Step);
        }
    }
}

impl Runner<'_> {
    fn take_built_up_steps(&mut self, delta: Duration, plan: &mut FramePlan) {
        // A schedule with nothing to step must not use up the steps of another.
        if !plan.fixed.is_empty() {
            let (steps, dropped) = self.world.time_mut().accumulate(delta);
            self.frame.dropped = dropped;
            self.take_steps(steps, false, plan);
        }
    }

    /// Takes the steps that began with the clock at `before`, and then puts the clock back.
    fn repeat_steps(&mut self, before: StepCount, steps: u32, plan: &mut FramePlan) {
        let after = self.world.time().step_count();
        self.world.time_mut().set_step_count(before);
        #[cfg(feature = "random")]
        self.world.rewind_random(steps);
        let finished = catch_unwind(AssertUnwindSafe(|| self.take_steps(steps, true, plan)));
        self.world.time_mut().set_step_count(after);
        finished.unwrap_or_else(|payload| resume_unwind(payload));
    }

    fn take_steps(&mut self, steps: u32, is_repeated: bool, plan: &mut FramePlan) {
        self.frame.before_steps = Some(self.world.time().step_count());
        // A follower has yet to read the events of the earlier steps, however short their lifetime.
        self.world.guard().systems_mut().logs.is_stepping = !is_repeated;
        let frame = std::mem::take(&mut self.world.occasion_mut().frame);
        for _ in 0..steps {
            self.frame.steps += 1;
            #[cfg(feature = "random")]
            self.world.begin_random_step();
            let time = self.world.time_mut();
            time.begin_step();
            let now = EventTime::of(time);
            self.run_phases(&mut plan.fixed);
            self.world.guard().systems_mut().logs.end_step(now, is_repeated);
            if !is_repeated {
                self.world.count_absences();
            }
        }
        self.world.guard().systems_mut().logs.is_stepping = false;
        self.world.occasion_mut().frame = frame;
        self.world.time_mut().show(None);
    }

    #[inline(always)]
    fn run_phases(&mut self, phases: &mut [PhasePlan]) {
        phases.iter_mut().for_each(|phase| self.run_phase(phase));
    }

    fn run_phase(&mut self, phase: &mut PhasePlan) {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("phase", name = %phase.phase).entered();
        phase.stages.iter_mut().for_each(|stage| self.run_stage(stage));
        self.barrier();
    }

    #[inline(always)]
    pub(super) fn run_stage(&mut self, stage: &mut Stage) {
        match stage {
            Stage::Batch(batch) => self.run_batch(batch),
            Stage::Barrier(task) if self.is_due(task) => self.barrier(),
            Stage::Barrier(_) => {}
        }
    }

    #[inline(always)]
    pub(super) fn barrier(&mut self) {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("barrier").entered();
        if !self.world.pass_idle_barrier() {
            self.pass_barrier();
        }
    }

    #[inline(never)]
    fn pass_barrier(&mut self) {
        match self.world.pass_barrier() {
            Ok(report) if report.skipped().is_empty() => {}
            Ok(report) => self.frame.reports.push(report),
            Err(error) => self.frame.errors.push(error),
        }
    }
}
