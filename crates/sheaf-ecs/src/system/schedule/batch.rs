//! Running the systems between two barriers, and measuring them cheaply.

#![allow(unsafe_code)]

use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::identity;
use super::node::SystemNode;
#[cfg(feature = "parallel")]
use super::parallel::{WaitGraph, Workers};
use super::plan::{FramePlan, Task};
use super::seats::Seats;
use super::{Frame, Schedule};
use crate::base::error::Result;
use crate::base::memory::{HAS_CLOCK, Now};
use crate::system::callable::{Failure, RunResult};
use crate::system::time::Reading;
use crate::world::World;
use crate::world::staging::{Hold, Seated};

/// A batch that took this long is measured on every run, as the clock then costs next to nothing.
const SLOW: Duration = Duration::from_micros(100);
/// A quicker batch is measured on its first few runs, and then once in this many.
const SAMPLE_EVERY: u64 = 32;
const WARM_UP: u64 = 3;

/// How a schedule runs its batches.
#[derive(Default)]
pub(super) struct Executor {
    #[cfg(feature = "parallel")]
    pub(super) workers: Workers,
    pub(super) always_parallel: bool,
    pub(super) always_timed: bool,
}

/// The nodes that failed and why, in schedule order.
pub(super) type Failures = Vec<(usize, Box<Failure>)>;

/// Tasks that can share the world, or one that needs all of it.
pub(super) struct TaskBatch {
    tasks: Vec<Task>,
    alone: bool,
    seats: Seats,
    runs: u64,
    /// Whether the latest measurement found it [`SLOW`].
    slow: bool,
    /// Which tasks wait for which. It is made when threads are first considered.
    #[cfg(feature = "parallel")]
    graph: Option<WaitGraph>,
}

impl TaskBatch {
    pub(super) fn new(task: Task, alone: bool) -> Self {
        Self {
            tasks: vec![task],
            alone,
            seats: Seats::default(),
            runs: 0,
            slow: false,
            #[cfg(feature = "parallel")]
            graph: None,
        }
    }

    pub(super) fn is_alone(&self) -> bool {
        self.alone
    }

    pub(super) fn push(&mut self, task: Task) {
        self.tasks.push(task);
    }

    /// Call it once the batch has all of its tasks.
    pub(super) fn assign_seats(&mut self, nodes: &[SystemNode], most: u8) {
        self.seats = Seats::assign(&mut self.tasks, nodes, most);
    }
}

/// A checked schedule at work on a world, on the thread that its pinned systems belong to.
pub(super) struct Runner<'a> {
    pub(super) world: &'a mut World,
    name: Option<&'a str>,
    pub(super) presentation: &'a mut Option<Reading>,
    token: &'a Arc<()>,
    pub(super) nodes: &'a mut [SystemNode],
    epoch: &'a mut u64,
    executor: &'a Executor,
    pub(super) frame: &'a mut Frame,
    /// Marks the world as being inside this frame.
    hold: Hold,
}

impl<'a> Runner<'a> {
    /// Also lends the plan, whose batches alone may be run. Panics unless the schedule was checked.
    #[inline]
    pub(super) fn new(
        schedule: &'a mut Schedule,
        world: &'a mut World,
    ) -> Result<(Self, &'a mut FramePlan)> {
        let Schedule { name, presentation, nodes, plan, epoch, token, executor, frame, .. } =
            schedule;
        let plan = plan.as_mut().expect("the schedule was checked");
        plan.pinned.iter().try_for_each(|node| nodes[*node].check_thread())?;
        let hold = world.activity().hold_for_schedule(presentation.is_none());
        let name = name.as_deref();
        Ok((Self { world, name, presentation, token, nodes, epoch, executor, frame, hold }, plan))
    }

    pub(super) fn is_due(&self, task: &Task) -> bool {
        task.is_due(self.nodes)
    }

    /// Points the nodes at their records in the world, unless they do already. All are bound at
    /// once, so that a reader misses nothing that happens before its first turn.
    #[inline(always)]
    pub(super) fn bind(&mut self) {
        let epoch = self.world.guard().systems_mut().epoch();
        if *self.epoch != epoch {
            self.bind_anew(epoch);
        }
    }

    #[cold]
    fn bind_anew(&mut self, epoch: u64) {
        *self.epoch = 0;
        // Another world may have taken the place of the one that the frame began on.
        self.hold = self.world.activity().hold_for_schedule(self.presentation.is_none());
        identity::bind(self.nodes, self.world, self.name, self.token, self.presentation.is_some());
        *self.epoch = epoch;
    }

    /// Gives every task its turn, whichever fail, so that the outcome does not depend on threads.
    pub(super) fn run_batch(&mut self, batch: &mut TaskBatch) {
        // Whoever had `&mut World` may have leaked a transaction, or put another world in its place.
        self.bind();
        let sampled = batch.runs < WARM_UP || batch.runs.is_multiple_of(SAMPLE_EVERY);
        let timed = batch.slow || sampled || self.executor.always_timed;
        let start = self.world.guard().take_ticks(batch.tasks.len() as u64);
        if !(timed || batch.alone || self.executor.always_parallel) {
            batch.runs += 1;
            if let Some(failures) = self.run_serial::<true>(batch, false, start) {
                self.report(failures);
            }
        } else {
            self.run_with_care(batch, timed, start);
        }
    }

    /// Runs a batch that is measured, may go to threads, or takes the whole world.
    #[inline(never)]
    fn run_with_care(&mut self, batch: &mut TaskBatch, timed: bool, start: Now) {
        #[cfg(feature = "parallel")]
        let on_threads = self.try_parallel(batch, start);
        #[cfg(not(feature = "parallel"))]
        let on_threads = None;
        let parallel = on_threads.is_some();
        let failures = match on_threads {
            Some(failures) => failures,
            None => self.run_serial::<false>(batch, timed, start).unwrap_or_default(),
        };
        if timed || parallel {
            let durations = batch.tasks.iter().map(|task| self.nodes[task.node].last_duration());
            batch.slow = durations.sum::<Duration>() >= SLOW;
        }
        batch.runs += 1;
        self.frame.used_threads |= parallel;
        if *self.epoch != self.world.guard().systems_mut().epoch() {
            // The world that went away did not get this system's memory back.
            *self.epoch = 0;
        }
        if !failures.is_empty() {
            self.report(failures);
        }
    }

    #[cold]
    fn report(&mut self, failures: Failures) {
        for (node, failure) in failures {
            let error = failure.into_error(&self.nodes[node].name);
            self.frame.errors.push(error.unwrap_or_else(|payload| resume_unwind(payload)));
        }
    }

    /// `SHARED` is true only if the batch does not take the whole world. Gives `None` if all went well.
    #[inline(always)]
    fn run_serial<const SHARED: bool>(
        &mut self,
        batch: &TaskBatch,
        timed: bool,
        start: Now,
    ) -> Option<Failures> {
        let seated = batch.seats.take(self.world);
        let world = &mut *seated.world;
        let nodes = &mut *self.nodes;
        let mut failures: Option<Failures> = None;
        let mut watch = Stopwatch::start(timed);
        for (position, task) in batch.tasks.iter().enumerate() {
            let due = task.is_due(nodes);
            let node = &mut nodes[task.node];
            let outcome = due.then(|| {
                #[cfg(feature = "tracing")]
                let _span = tracing::info_span!("system", name = &*node.name).entered();
                precondition!(node.access.runs_alone() == batch.alone, "the batch fits the system");
                let now = start.later(position);
                // Systems that run in order can all write the world's own queue.
                let seated = Seated { queue: 0, ..task.seated };
                // SAFETY: the plan checked the access, `new` the thread, and `bind` prepared the
                // record. Nothing else is running.
                unsafe {
                    match !SHARED && batch.alone {
                        true => world.run_alone(node.body.get_mut(), node.record, now),
                        false => world.run_shared(node.body.get_mut(), node.record, now, seated),
                    }
                }
            });
            if let Some(failure) = node.end_turn(outcome, &mut watch) {
                failures.get_or_insert_default().push((task.node, failure));
            }
        }
        failures
    }

    /// Runs the batch on threads, unless one thread should be quicker.
    #[cfg(feature = "parallel")]
    #[inline]
    fn try_parallel(&mut self, batch: &mut TaskBatch, start: Now) -> Option<Failures> {
        let Executor { workers, always_parallel, .. } = self.executor;
        // Someone who asked for threads expects heavy systems, until they prove to be light.
        let regardless = *always_parallel || (workers.were_asked_for() && batch.runs < 2);
        if !(regardless || batch.slow) || batch.tasks.len() == 1 {
            return None;
        }
        let seated = batch.seats.take(self.world);
        let world = &*seated.world;
        let nodes = &*self.nodes;
        let tasks = &batch.tasks;
        let graph = batch.graph.get_or_insert_with(|| WaitGraph::new(tasks, nodes));
        let gains =
            if regardless { workers.count() > 1 } else { graph.pays_off(tasks, nodes, workers) };
        let take_turn = |position: usize| {
            let node = &nodes[tasks[position].node];
            let mut watch = Stopwatch::start(true);
            let outcome = tasks[position].is_due(nodes).then(|| {
                #[cfg(feature = "tracing")]
                let _span = tracing::info_span!("system", name = &*node.name).entered();
                precondition!(!node.access.runs_alone(), "the system shares the world");
                let now = start.later(position);
                let seated = tasks[position].seated;
                // SAFETY: the graph makes each task that conflicts with this one, or has its seat or its
                // queue, finish first or wait for it. It runs a pinned one on this thread. No two nodes
                // share a record.
                unsafe {
                    node.body.lend(|system| world.run_shared(system, node.record, now, seated))
                }
            });
            node.end_turn(outcome, &mut watch)
        };
        gains.then(|| graph.run(tasks, nodes, &take_turn))
    }
}

impl SystemNode {
    /// Notes how the node's turn went; `outcome` is `None` if it was skipped.
    #[inline(always)]
    fn end_turn(&self, outcome: Option<RunResult>, watch: &mut Stopwatch) -> Option<Box<Failure>> {
        if let Some(lap) = watch.lap() {
            self.record_duration(if outcome.is_some() { lap } else { Duration::ZERO });
        }
        let RunResult { passed, failure } = outcome.unwrap_or_default();
        self.passed.store(passed, Relaxed);
        failure.filter(|failure| !failure.is_absence())
    }
}

/// Reads the clock once for each system, or not at all.
struct Stopwatch(Option<Instant>);

impl Stopwatch {
    #[inline]
    fn start(on: bool) -> Self {
        Self((on && HAS_CLOCK).then(Instant::now))
    }

    #[inline]
    fn lap(&mut self) -> Option<Duration> {
        let last = self.0.as_mut()?;
        let now = Instant::now();
        Some(now - std::mem::replace(last, now))
    }
}
