//! Running a frame or a fixed step, and reporting on it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::Schedule;
use super::batch::Runner;
use super::plan::{FramePlan, PhasePlan, Stage};
use crate::base::error::{Error, Result};
use crate::world::World;
use crate::world::staging::{Report, Skipped};

/// What happened in a schedule's latest frame or step. See [`Schedule::last_frame`].
#[derive(Debug, Default)]
pub struct Frame {
    steps: u32,
    dropped: Duration,
    pub(super) used_threads: bool,
    /// The reports of the barriers that skipped something.
    reports: Vec<Report>,
    pub(super) errors: Vec<Error>,
}

impl Frame {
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

    /// Whether it handed systems to other threads. That depends on their measured cost, by a rule
    /// that a later release may change.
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
        self.execute(world, |runner, plan| {
            let time = runner.world.time_mut();
            match &mut runner.presentation {
                Some(clock) => _ = time.show(Some(clock.advance(delta))),
                None => time.begin_frame(delta),
            }
            runner.run_phases(&mut plan.early);
            // A schedule with nothing to step must not use up the steps of another.
            if !plan.fixed.is_empty() {
                let (steps, dropped) = runner.world.time_mut().accumulate(delta);
                runner.frame.dropped = dropped;
                runner.take_steps(steps, plan);
            }
            runner.run_phases(&mut plan.late);
        })
    }

    /// Runs the fixed phases exactly once and nothing else, for lockstep and replay. The time that
    /// frames have built up stays as it is. Errors and panics are as in [`run`](Self::run).
    pub fn step(&mut self, world: &mut World) -> Result<()> {
        if self.presentation.is_some() {
            return Err(Error::NoFixedStep);
        }
        self.execute(world, |runner, plan| runner.take_steps(1, plan))
    }

    /// What happened in the latest [`run`](Self::run) or [`step`](Self::step).
    pub fn last_frame(&self) -> &Frame {
        &self.frame
    }

    fn execute(
        &mut self,
        world: &mut World,
        work: impl FnOnce(&mut Runner, &mut FramePlan),
    ) -> Result<()> {
        world.guard();
        self.frame = Frame::default();
        self.check()?;
        #[cfg(feature = "parallel")]
        let _threads = self.executor.workers.start()?.map(crate::query::Threads::enter);
        let (mut runner, plan) = Runner::new(self, world)?;

        // A system may be running this schedule in the midst of another's fixed step.
        let outer = runner.world.time_mut().show(None);
        let is_shown = runner.presentation.is_some();
        let was_shown =
            std::mem::replace(&mut runner.world.guard().revisions_mut().shown, is_shown);
        let was_hidden = runner.world.storage().visibility.hide_transients(!is_shown);
        let finished = catch_unwind(AssertUnwindSafe(|| {
            runner.bind();
            runner.barrier();
            work(&mut runner, plan);
        }));
        drop(runner);
        let Self { presentation, frame, .. } = self;
        world.time_mut().show(outer);
        world.storage().visibility.hide_transients(was_hidden);
        let revisions = world.guard().revisions_mut();
        revisions.shown = was_shown;
        if let Some(restored) = revisions.pending.filter(|_| presentation.is_some())
            && world
                .guard()
                .systems_mut()
                .oldest_presentation()
                .is_none_or(|oldest| oldest >= restored)
        {
            world.guard().revisions_mut().clear();
        }
        finished.unwrap_or_else(|payload| resume_unwind(payload));
        match presentation {
            Some(_) => world.guard().systems_mut().logs.enforce_limit(),
            None => {
                world.guard().activity_mut().is_restored_mid_frame = false;
                world.guard().systems_mut().logs.end_frame();
            }
        }
        if world.guard().activity_mut().has_closures() {
            frame.errors.extend(world.run_frame_end_closures());
        }
        if frame.errors.is_empty() { Ok(()) } else { Err(frame.errors.remove(0)) }
    }
}

impl Runner<'_> {
    fn take_steps(&mut self, steps: u32, plan: &mut FramePlan) {
        for _ in 0..steps {
            self.frame.steps += 1;
            self.world.time_mut().begin_step();
            self.run_phases(&mut plan.fixed);
        }
        self.world.time_mut().show(None);
    }

    fn run_phases(&mut self, phases: &mut [PhasePlan]) {
        for phase in phases {
            #[cfg(feature = "tracing")]
            let _span = tracing::info_span!("phase", name = %phase.phase).entered();
            for stage in &mut phase.stages {
                match stage {
                    Stage::Batch(batch) => self.run_batch(batch),
                    Stage::Barrier(task) if self.is_due(task) => self.barrier(),
                    Stage::Barrier(_) => {}
                }
            }
            self.barrier();
        }
    }

    #[inline]
    fn barrier(&mut self) {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("barrier").entered();
        match self.world.flush() {
            Ok(report) if report.skipped().is_empty() => {}
            Ok(report) => self.frame.reports.push(report),
            Err(error) => self.frame.errors.push(error),
        }
    }
}
