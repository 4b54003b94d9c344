//! Ticks reduced to what systems can tell apart.
//!
//! `World::tick` and presentation schedules advance the clock on one peer only, so absolute ticks
//! are no part of the state. What is, is which systems have run since each change.

use crate::base::memory::Tick;

/// The ticks at which the systems that look for changes last ran, ascending.
#[derive(Default)]
pub(crate) struct Eras(Vec<Tick>);

impl Eras {
    pub(crate) fn of(mut runs: Vec<Tick>) -> Self {
        runs.sort_unstable();
        runs.dedup();
        Self(runs)
    }

    /// The era of a change that no system has seen. If it is 0, ticks tell nothing.
    pub(crate) fn latest(&self) -> usize {
        self.0.len()
    }

    /// How many of the runs came before a change at `tick`.
    #[inline]
    pub(crate) fn of_change(&self, tick: Tick) -> usize {
        self.0.partition_point(|run| *run < tick)
    }

    /// The first era whose changes a system has not seen.
    pub(crate) fn first_unseen(&self, last_run: Option<Tick>) -> usize {
        last_run.map_or(0, |tick| self.of_change(tick) + 1)
    }
}
