//! Running a frame or a fixed step, and reporting on it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::Schedule;
use super::batch::Executor;
use super::node::Node;
use super::plan::{PhasePlan, Plan, Stage};
use crate::base::error::{Error, Result};
use crate::system::time::Reading;
use crate::world::World;
use crate::world::staging::{Hold, Report, Skipped};

/// What happened in a schedule's latest frame or step. See [`Schedule::last_frame`].
#[derive(Debug, Default)]
pub struct Frame {
    steps: u32,
    dropped: Duration,
    used_threads: bool,
    /// Those of the barriers that skipped something.
    reports: Vec<Report>,
    errors: Vec<Error>,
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
        work: impl FnOnce(&mut Runner, &mut Plan),
    ) -> Result<()> {
        world.recover();
        self.frame = Frame::default();
        self.check()?;
        let Self { name, presentation, nodes, plan, epoch, executor, frame, .. } = self;
        let plan = plan.as_mut().expect("the check made it");
        plan.pinned.iter().try_for_each(|node| nodes[*node].check_thread())?;
        #[cfg(feature = "parallel")]
        let _threads = executor.workers.start()?.map(crate::query::Threads::enter);

        // A system may be running this schedule in the midst of another's fixed step.
        let outer = world.time_mut().show(None);
        let was_shown =
            std::mem::replace(&mut world.storage.revisions.shown, presentation.is_some());
        let name = name.as_deref();
        let hold = world.activity.hold(presentation.is_none());
        let mut runner = Runner { world, name, presentation, nodes, epoch, executor, frame, hold };
        let finished = catch_unwind(AssertUnwindSafe(|| {
            runner.bind();
            runner.barrier();
            work(&mut runner, plan);
        }));
        drop(runner);
        world.time_mut().show(outer);
        let revisions = &mut world.storage.revisions;
        revisions.shown = was_shown;
        if let Some(restored) = revisions.pending.filter(|_| presentation.is_some())
            && world.systems.oldest_presentation().is_none_or(|oldest| oldest >= restored)
        {
            revisions.clear();
        }
        finished.unwrap_or_else(|payload| resume_unwind(payload));
        match presentation {
            Some(_) => world.logs.enforce_limit(),
            None => {
                world.activity.is_restored_mid_frame = false;
                world.logs.end_frame();
            }
        }
        if world.activity.has_closures() {
            frame.errors.extend(world.run_frame_end_closures());
        }
        if frame.errors.is_empty() { Ok(()) } else { Err(frame.errors.remove(0)) }
    }
}

/// A checked schedule at work on a world, on the thread that its pinned systems belong to.
struct Runner<'a> {
    world: &'a mut World,
    name: Option<&'a str>,
    presentation: &'a mut Option<Reading>,
    nodes: &'a mut [Node],
    epoch: &'a mut u64,
    executor: &'a Executor,
    frame: &'a mut Frame,
    /// Marks the world as being inside this frame.
    hold: Hold,
}

impl Runner<'_> {
    /// Points the nodes at their records in the world, unless they do already. All are bound at
    /// once, so that a reader misses nothing that happens before its first turn.
    #[inline]
    fn bind(&mut self) {
        let epoch = self.world.systems.epoch();
        if *self.epoch != epoch {
            *self.epoch = 0;
            // Another world may have taken the place of the one that the frame began on.
            self.hold = self.world.activity.hold(self.presentation.is_none());
            for node in self.nodes.iter_mut() {
                node.bind(self.world, self.name, self.presentation.is_some());
            }
            *self.epoch = epoch;
        }
    }

    fn take_steps(&mut self, steps: u32, plan: &mut Plan) {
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
                    Stage::Barrier(task) if task.is_due(self.nodes) => self.barrier(),
                    Stage::Barrier(_) => {}
                }
            }
            self.barrier();
        }
    }

    #[allow(unsafe_code)]
    fn run_batch(&mut self, batch: &mut super::batch::Batch) {
        // Whoever had `&mut World` may have leaked a transaction, or put another world in its place.
        self.world.recover();
        self.bind();
        let mut failures = Vec::new();
        // SAFETY: the plan is of these nodes, which are bound, and `execute` checked the thread.
        self.frame.used_threads |=
            unsafe { batch.run(self.world, self.nodes, self.executor, &mut failures) };
        if *self.epoch != self.world.systems.epoch() {
            // The world that went away did not get this system's memory back.
            *self.epoch = 0;
        }
        for (node, failure) in failures {
            let error = failure.into_error(&self.nodes[node].name);
            self.frame.errors.push(error.unwrap_or_else(|payload| resume_unwind(payload)));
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
