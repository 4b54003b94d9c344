//! Running the systems between two barriers, and measuring them cheaply.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::node::Node;
#[cfg(feature = "parallel")]
use super::parallel::{Graph, Workers};
use super::plan::Task;
use crate::base::memory::Now;
use crate::system::callable::{Failure, Turn};
use crate::world::World;

/// A batch that took this long is measured on every run, as the clock then costs next to nothing.
const SLOW: Duration = Duration::from_micros(100);
/// A quicker one is measured on its first few runs, and then once in this many.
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

impl Executor {
    #[cfg_attr(not(feature = "parallel"), expect(unused_variables))]
    pub(super) fn set_threads(&mut self, threads: usize) {
        #[cfg(feature = "parallel")]
        self.workers.set_count(threads);
    }
}

/// The nodes that failed and why, in schedule order.
pub(super) type Failures = Vec<(usize, Box<Failure>)>;

/// Tasks that can share the world, or one that needs all of it.
pub(super) struct Batch {
    tasks: Vec<Task>,
    alone: bool,
    runs: u64,
    /// Whether the latest measurement found it [`SLOW`].
    slow: bool,
    /// Made when threads are first considered.
    #[cfg(feature = "parallel")]
    graph: Option<Graph>,
}

impl Batch {
    pub(super) fn new(task: Task, alone: bool) -> Self {
        Self {
            tasks: vec![task],
            alone,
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

    /// Gives every task its turn, whichever fail, so that the outcome does not depend on threads.
    /// Returns whether it used other threads.
    ///
    /// # Safety
    /// `nodes` are those that the batch was planned for, they are bound to `world`, and the pinned
    /// ones are at home.
    pub(super) unsafe fn run(
        &mut self,
        world: &mut World,
        nodes: &mut [Node],
        executor: &Executor,
        failures: &mut Failures,
    ) -> bool {
        let sampled = self.runs < WARM_UP || self.runs.is_multiple_of(SAMPLE_EVERY);
        let timed = self.slow || sampled || executor.always_timed;
        let start = world.storage.clock.take_ticks(self.tasks.len() as u64);
        // SAFETY: the caller's promise.
        let parallel = unsafe {
            let parallel = self.try_parallel(world, nodes, executor, start, failures);
            if !parallel {
                self.run_serial(world, nodes, timed, start, failures);
            }
            parallel
        };
        if timed || parallel {
            let durations = self.tasks.iter().map(|task| nodes[task.node].last_duration());
            self.slow = durations.sum::<Duration>() >= SLOW;
        }
        self.runs += 1;
        parallel
    }

    /// # Safety
    /// As for [`run`](Self::run).
    #[inline]
    unsafe fn run_serial(
        &self,
        world: &mut World,
        nodes: &mut [Node],
        timed: bool,
        start: Now,
        failures: &mut Failures,
    ) {
        let mut watch = Stopwatch::start(timed);
        for (position, task) in self.tasks.iter().enumerate() {
            let due = task.is_due(nodes);
            let node = &mut nodes[task.node];
            let outcome = due.then(|| {
                #[cfg(feature = "tracing")]
                let _span = tracing::info_span!("system", name = &*node.name).entered();
                let (record, now) = (node.record, start.later(position));
                // SAFETY: the plan checked the access, and nothing else is running.
                unsafe {
                    match self.alone {
                        true => world.run_alone(node.body_mut().get(), record, now),
                        false => world.run_shared(node.body_mut().get(), record, now),
                    }
                }
            });
            if let Some(failure) = node.settle(outcome, &mut watch) {
                failures.push((task.node, failure));
            }
        }
    }

    /// Runs the batch on threads if that should be quicker, and says whether it did.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    #[cfg(feature = "parallel")]
    #[inline]
    unsafe fn try_parallel(
        &mut self,
        world: &mut World,
        nodes: &[Node],
        executor: &Executor,
        start: Now,
        failures: &mut Failures,
    ) -> bool {
        let workers = &executor.workers;
        // Someone who asked for threads expects heavy systems, until they prove to be light.
        let regardless = executor.always_parallel || (workers.were_asked_for() && self.runs < 2);
        if !(regardless || self.slow) || self.tasks.len() == 1 {
            return false;
        }
        let graph = self.graph.get_or_insert_with(|| Graph::new(&self.tasks, nodes));
        let parallel = if regardless {
            workers.count() > 1
        } else {
            graph.pays_off(&self.tasks, nodes, workers)
        };
        if parallel {
            // SAFETY: the caller's promise; a batch of several has no task that runs alone.
            failures.extend(unsafe { graph.run(&self.tasks, nodes, world, start) });
        }
        parallel
    }

    #[cfg(not(feature = "parallel"))]
    unsafe fn try_parallel(
        &self,
        _: &World,
        _: &[Node],
        _: &Executor,
        _: Now,
        _: &Failures,
    ) -> bool {
        false
    }
}

impl Node {
    /// Notes how the node's turn went; `outcome` is `None` if it was skipped.
    #[inline]
    pub(super) fn settle(
        &self,
        outcome: Option<Turn>,
        watch: &mut Stopwatch,
    ) -> Option<Box<Failure>> {
        if let Some(lap) = watch.lap() {
            self.record_duration(if outcome.is_some() { lap } else { Duration::ZERO });
        }
        let Turn { passed, failure } = outcome.unwrap_or_default();
        self.passed.store(passed, Relaxed);
        failure
    }
}

/// Reads the clock once for each system, or not at all.
pub(super) struct Stopwatch(Option<Instant>);

impl Stopwatch {
    #[inline]
    pub(super) fn start(on: bool) -> Self {
        // Reading the clock panics on the web.
        let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
        Self((on && has_clock).then(Instant::now))
    }

    #[inline]
    fn lap(&mut self) -> Option<Duration> {
        let last = self.0.as_mut()?;
        let now = Instant::now();
        Some(now - std::mem::replace(last, now))
    }
}
