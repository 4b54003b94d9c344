//! Pausing, stepping, and going back through snapshots.

use std::collections::VecDeque;
use std::time::Instant;

use serde::Serialize;
use sheaf_ecs::{Snapshot, World};

use crate::protocol::{Result, refuse};

/// The snapshots are few enough to fit in this, even if they share no rows.
const MAX_BYTES: usize = 512 << 20;
/// After a snapshot, the game runs this many times as long as it took before the next one.
const REST: u32 = 20;

pub(crate) struct Timeline {
    capacity: usize,
    /// By frame, oldest first.
    snapshots: VecDeque<(u64, Snapshot)>,
    /// How many frames the world, as it is now, has run.
    frame: u64,
    paused: bool,
    /// Frames to run although paused.
    steps: u32,
    /// Whether the world holds a snapshot other than the latest.
    rewound: bool,
    /// Whether the world has changed since it was last captured or restored.
    changed: bool,
    not_before: Instant,
    /// Why the latest snapshot failed.
    problem: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Status {
    paused: bool,
    frame: u64,
    /// The first and last frame that the world can go to.
    span: Option<[u64; 2]>,
    problem: Option<String>,
}

impl Timeline {
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            capacity,
            snapshots: VecDeque::new(),
            frame: 0,
            paused: false,
            steps: 0,
            rewound: false,
            changed: true,
            not_before: Instant::now(),
            problem: None,
        }
    }

    /// Whether the host should run a frame now.
    pub(crate) fn advance(&mut self) -> bool {
        if self.paused {
            let Some(left) = self.steps.checked_sub(1) else { return false };
            self.steps = left;
        }
        self.frame += 1;
        self.changed = true;
        true
    }

    pub(crate) fn is_rewound(&self) -> bool {
        self.rewound
    }

    pub(crate) fn pause(&mut self) {
        (self.paused, self.steps) = (true, 0);
    }

    /// Goes on from the world as it is, for one frame or for good.
    pub(crate) fn run(&mut self, one_frame: bool) {
        self.forget_future();
        self.paused = one_frame;
        self.steps = if one_frame { self.steps.saturating_add(1) } else { 0 };
    }

    pub(crate) fn edited(&mut self) {
        self.forget_future();
        self.changed = true;
    }

    /// Takes a snapshot, unless that would slow the game noticeably.
    pub(crate) fn record(&mut self, world: &mut World) {
        let start = Instant::now();
        if self.changed && self.capacity > 0 && start >= self.not_before {
            self.problem = self.capture(world).err().map(|refusal| refusal.0);
            self.not_before = Instant::now() + start.elapsed() * REST;
        }
    }

    /// Pauses, and restores the latest snapshot that is no later than `frame`, or else the first.
    pub(crate) fn scrub(&mut self, world: &mut World, frame: u64) -> Result<()> {
        if self.capacity == 0 {
            return refuse("the program has turned snapshots off");
        }
        if self.changed {
            self.capture(world)?;
        }
        let position = self.snapshots.partition_point(|(at, _)| *at <= frame).saturating_sub(1);
        let (at, snapshot) = &self.snapshots[position];
        world.restore(snapshot)?;
        self.frame = *at;
        self.rewound = position + 1 < self.snapshots.len();
        self.pause();
        Ok(())
    }

    /// Drops the snapshots of a running world.
    pub(crate) fn release(&mut self) {
        if !self.paused {
            self.snapshots = VecDeque::new();
            self.changed = true;
        }
    }

    pub(crate) fn status(&self) -> Status {
        let ends = self.snapshots.front().zip(self.snapshots.back());
        let span = ends.map(|(first, last)| [first.0, last.0.max(self.frame)]);
        Status { paused: self.paused, frame: self.frame, span, problem: self.problem.clone() }
    }

    fn capture(&mut self, world: &mut World) -> Result<()> {
        let snapshot = world.snapshot()?;
        self.snapshots.pop_back_if(|(at, _)| *at == self.frame);
        self.snapshots.push_back((self.frame, snapshot));
        let bytes: usize = world.tables().map(|table| table.bytes()).sum();
        let room = (MAX_BYTES / bytes.max(1)).max(2).min(self.capacity);
        self.snapshots.drain(..self.snapshots.len().saturating_sub(room));
        self.changed = false;
        Ok(())
    }

    fn forget_future(&mut self) {
        self.snapshots.retain(|(at, _)| *at <= self.frame);
        self.rewound = false;
    }
}
