//! The client's two places in the server's time: ahead for its inputs, and behind for what it shows.

use std::collections::VecDeque;

use crate::wire::MAX_LEAD;

/// How many measurements the estimates rest on.
const SAMPLES: usize = 48;
/// How many ticks early an input should arrive, so that a later packet can stand in for a lost one.
const MARGIN: f64 = 2.0;
/// A greater change in a measurement than this many ticks is not jitter.
const STALL: f64 = 24.0;
/// The most by which a clock runs fast or slow to meet its target.
const SLEW: f64 = 0.1;

/// All times are in ticks.
#[derive(Default)]
pub(super) struct Clock {
    /// The time since the connection began.
    now: f64,
    /// The usual length of a frame.
    frame: f64,
    /// When each of the latest reports was sent, until the server has echoed it.
    reports: VecDeque<(u16, f64)>,
    /// For each echoed report, the server's tick at its arrival less the time of its sending.
    outward: VecDeque<f64>,
    /// For each new tick, that tick less the time of its arrival.
    inward: VecDeque<f64>,
    pub(super) predicted: f64,
    pub(super) shown: f64,
    /// What was shown in the last frame, and so what the player has reacted to.
    pub(super) on_screen: f64,
    pub(super) round_trip: f64,
}

impl Clock {
    /// Whether the clock knows how long inputs take to reach the server.
    pub(super) fn is_set(&self) -> bool {
        !self.outward.is_empty()
    }

    pub(super) fn pass(&mut self, ticks: f64) {
        self.now += ticks;
        self.frame += (ticks.min(8.0) - self.frame) / 8.0;
    }

    pub(super) fn note_report(&mut self, sequence: u16) {
        push(&mut self.reports, (sequence, self.now), 256);
    }

    /// Takes in a packet of `tick`, which says that a report arrived `age` ticks before.
    pub(super) fn note_echo(&mut self, tick: u64, sequence: u16, age: u64) {
        let Some(position) = self.reports.iter().position(|(sent, _)| *sent == sequence) else {
            return;
        };
        let sent_at = self.reports[position].1;
        self.reports.drain(..=position);
        let round_trip = (self.now - sent_at - age as f64).max(0.0);
        self.round_trip += (round_trip - self.round_trip) / (self.outward.len() + 1).min(8) as f64;
        sample(&mut self.outward, tick.saturating_sub(age) as f64 - sent_at);
    }

    pub(super) fn note_tick(&mut self, tick: u64) {
        sample(&mut self.inward, tick as f64 - self.now);
    }

    /// Moves both places on by about `ticks`. The slowest recent packets set their targets.
    pub(super) fn steer(&mut self, ticks: f64, newest: u64, delay: f64) {
        if let Some(lead) = self.outward.iter().copied().reduce(f64::max) {
            // A frame's inputs leave together, so the earliest of them waits for up to a frame.
            let target = self.now + lead + MARGIN + self.frame.max(1.0);
            self.predicted = steer(self.predicted, target, ticks).min((newest + MAX_LEAD) as f64);
        }
        if let Some(lag) = self.inward.iter().copied().reduce(f64::min) {
            self.shown = steer(self.shown, self.now + lag - delay, ticks).min(newest as f64);
        }
    }
}

/// The next reading of a clock that never goes back. Far from its target, it jumps or waits.
fn steer(reading: f64, target: f64, ticks: f64) -> f64 {
    match target - (reading + ticks) {
        4.0.. => target,
        ..-16.0 => reading,
        ..-4.0 => reading + ticks / 2.0,
        error => reading + ticks + error.clamp(-SLEW * ticks, SLEW * ticks),
    }
}

/// Adds a measurement. Those that are far from it date from before a stall at either end.
fn sample(samples: &mut VecDeque<f64>, new: f64) {
    samples.retain(|old| (old - new).abs() <= STALL);
    push(samples, new, SAMPLES);
}

fn push<T>(queue: &mut VecDeque<T>, item: T, most: usize) {
    if queue.len() == most {
        queue.pop_front();
    }
    queue.push_back(item);
}
