//! Running a batch on several threads, with the result that one thread would give.

use std::sync::atomic::{AtomicUsize, Ordering::AcqRel};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hashbrown::HashMap;
use rayon::Scope;

use super::batch::Failures;
use super::formula::Formula;
use super::node::SystemNode;
use super::plan::Task;
use crate::base::error::Result;
use crate::base::sort::ColdSort;
use crate::query::Threads;
use crate::system::callable::Failure;

/// About what it costs to wake the workers and be woken by them, with a margin.
const WAKING: Duration = Duration::from_micros(100);
/// About what it costs to hand one task to a worker.
const HANDOVER: Duration = Duration::from_micros(1);

/// The threads of one schedule.
#[derive(Default)]
pub(super) struct Workers {
    /// The number of threads, or 0 for the current rayon pool.
    count: usize,
    /// `None` until the first run after `count` was set.
    threads: Option<Threads>,
}

impl Workers {
    pub(super) fn set_count(&mut self, count: usize) {
        if count != self.count {
            *self = Self { count, threads: None };
        }
    }

    /// Starts the threads that were asked for, if any were.
    #[inline]
    pub(super) fn start(&mut self) -> Result<Option<Threads>> {
        if self.count != 0 && self.threads.is_none() {
            self.threads = Some(Threads::new(self.count)?);
        }
        Ok(self.threads.clone())
    }

    pub(super) fn count(&self) -> usize {
        if self.count == 0 { Threads::available() } else { self.count }
    }

    pub(super) fn were_asked_for(&self) -> bool {
        self.count > 1
    }
}

/// Which tasks of a batch wait for which, by their positions in it.
pub(super) struct WaitGraph {
    /// The later tasks that wait for each one, leaving out those that do so through another.
    followers: Vec<Vec<usize>>,
    /// How many tasks each one waits for.
    waits: Vec<usize>,
}

impl WaitGraph {
    pub(super) fn new(tasks: &[Task], nodes: &[SystemNode]) -> Self {
        let positions: HashMap<_, _> = tasks.iter().map(|task| task.node).zip(0..).collect();
        let mut graph = Self { followers: vec![Vec::new(); tasks.len()], waits: Vec::new() };
        // For each task, whether it waits for each earlier one, however indirectly.
        let mut ancestors: Vec<Vec<bool>> = Vec::new();
        for (position, task) in tasks.iter().enumerate() {
            let mut ordered = vec![false; position];
            let named =
                task.gates.iter().flat_map(Formula::nodes).chain(task.after.iter().copied());
            let named = named.filter_map(|node| positions.get(&node));
            named.for_each(|earlier: &usize| ordered[*earlier] = true);
            let access = &nodes[task.node].access;
            let mut known = vec![false; position];
            let mut waits = 0;
            for earlier in (0..position).rev() {
                let conflicts = || access.conflicts_with(&nodes[tasks[earlier].node].access);
                if !known[earlier] && (ordered[earlier] || conflicts()) {
                    graph.followers[earlier].push(position);
                    waits += 1;
                    known[earlier] = true;
                    known.iter_mut().zip(&ancestors[earlier]).for_each(|(own, its)| *own |= its);
                }
            }
            graph.waits.push(waits);
            ancestors.push(known);
        }
        graph
    }

    /// Whether threads should save more time than they cost, going by the latest measurements.
    pub(super) fn pays_off(&self, tasks: &[Task], nodes: &[SystemNode], workers: &Workers) -> bool {
        let mut starts = vec![Duration::ZERO; tasks.len()];
        let mut total = Duration::ZERO;
        let mut longest = Duration::ZERO;
        for (position, task) in tasks.iter().enumerate() {
            let duration = nodes[task.node].expected_duration();
            let end = starts[position] + duration;
            self.followers[position].iter().for_each(|next| starts[*next] = starts[*next].max(end));
            total += duration;
            longest = longest.max(end);
        }
        let cost = WAKING + HANDOVER * tasks.len() as u32;
        // Counting rayon's threads starts them, so that comes last.
        total > longest + cost && total > total / workers.count() as u32 + cost
    }

    /// Calls `work` with the position of each of the graph's tasks, once those that it waits for
    /// have returned. Pinned tasks get the calling thread.
    pub(super) fn run(&self, tasks: &[Task], nodes: &[SystemNode], work: Work) -> Failures {
        let (caller, arrivals) = channel();
        let waits = self.waits.iter().map(|waits| AtomicUsize::new(*waits)).collect();
        let run = ParallelRun {
            graph: self,
            tasks,
            nodes,
            work,
            waits,
            caller,
            failures: Mutex::default(),
        };
        Threads::scope(|scope| {
            let roots = (0..tasks.len()).filter(|position| self.waits[*position] == 0);
            roots.for_each(|position| run.release(position, scope));
            for _ in tasks.iter().filter(|task| nodes[task.node].body.is_pinned()) {
                let Some(position) = receive(&arrivals) else { break };
                run.take_turn(position, &mut |next| run.release(next, scope));
            }
        });
        let mut failures = run.failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        failures.cold_sort_by_key(|(position, _)| *position);
        failures.into_iter().map(|(position, failure)| (tasks[position].node, failure)).collect()
    }
}

/// Gives the task at a position its turn.
type Work<'a> = &'a (dyn Fn(usize) -> Option<Box<Failure>> + Sync);

/// One run of a batch, as its threads share it.
struct ParallelRun<'a> {
    graph: &'a WaitGraph,
    tasks: &'a [Task],
    nodes: &'a [SystemNode],
    work: Work<'a>,
    /// How many tasks each one is still waiting for.
    waits: Vec<AtomicUsize>,
    /// Takes the pinned tasks that are ready to the calling thread; `None` tells it to give up.
    caller: Sender<Option<usize>>,
    /// The failures so far, each with its position in the batch.
    failures: Mutex<Failures>,
}

impl ParallelRun<'_> {
    fn is_pinned(&self, position: usize) -> bool {
        self.nodes[self.tasks[position].node].body.is_pinned()
    }

    /// Sends a task that waits for nothing more to a thread that may run it.
    fn release<'s>(&'s self, position: usize, scope: &Scope<'s>) {
        if self.is_pinned(position) {
            _ = self.caller.send(Some(position));
            return;
        }
        scope.spawn(move |scope| {
            let alarm = Alarm(&self.caller);
            // The worker goes on with one follower itself, whose data is likely in its cache.
            let mut next = Some(position);
            while let Some(position) = next.take() {
                self.take_turn(position, &mut |follower| match next {
                    None if !self.is_pinned(follower) => next = Some(follower),
                    _ => self.release(follower, scope),
                });
            }
            std::mem::forget(alarm);
        });
    }

    /// Runs a released task on a thread that it may run on, and passes on those that it frees.
    fn take_turn(&self, position: usize, freed: &mut dyn FnMut(usize)) {
        if let Some(failure) = (self.work)(position) {
            self.failures.lock().unwrap_or_else(PoisonError::into_inner).push((position, failure));
        }
        for &follower in &self.graph.followers[position] {
            if self.waits[follower].fetch_sub(1, AcqRel) == 1 {
                freed(follower);
            }
        }
    }
}

/// Keeps the calling thread from waiting for ever if a worker panics outside a system, as in a
/// tracing subscriber.
struct Alarm<'a>(&'a Sender<Option<usize>>);

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        _ = self.0.send(None);
    }
}

/// Waits for a pinned task. A caller that is itself a rayon worker helps meanwhile, as there may be
/// no other worker free to run what it is waiting for.
fn receive(arrivals: &Receiver<Option<usize>>) -> Option<usize> {
    loop {
        if let Ok(arrival) = arrivals.try_recv() {
            return arrival;
        }
        // With nothing left in its queue, what it waits for is in other workers' hands.
        if rayon::yield_now() != Some(rayon::Yield::Executed) {
            return arrivals.recv().ok().flatten();
        }
    }
}
