//! Pausing, stepping, and going back through snapshots.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::Serialize;
use sheaf_ecs::{Snapshot, World};

use crate::protocol::{Result, refuse};

/// The snapshots are few enough to fit in this, even if they share no rows.
const MAX_BYTES: usize = 512 << 20;
/// The heap memory that values own cannot be measured, but copying it takes time. So the snapshots
/// are also few enough to have been taken in this time.
const MAX_COPYING: Duration = Duration::from_secs(1);
/// After a snapshot, the game runs this many times as long as it took before the next one.
const REST: u32 = 20;

pub(crate) struct Timeline {
    capacity: usize,
    /// By frame, oldest first.
    snapshots: VecDeque<Moment>,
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

struct Moment {
    frame: u64,
    snapshot: Snapshot,
    /// How long the snapshot took.
    cost: Duration,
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
    pub(crate) fn run(&mut self, world: &mut World, one_frame: bool) {
        self.forget_future();
        if one_frame {
            // No frame that the user steps through may be skipped.
            self.not_before = Instant::now();
            self.record(world);
        }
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
        self.keep_present(world)?;
        self.restore(world, self.position_of(frame))
    }

    /// Pauses, and goes this many snapshots on, or back if it is negative.
    pub(crate) fn seek(&mut self, world: &mut World, snapshots: isize) -> Result<()> {
        self.keep_present(world)?;
        let position = self.position_of(self.frame).saturating_add_signed(snapshots);
        self.restore(world, position.min(self.snapshots.len() - 1))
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
        let span = ends.map(|(first, last)| [first.frame, last.frame.max(self.frame)]);
        Status { paused: self.paused, frame: self.frame, span, problem: self.problem.clone() }
    }

    /// Makes sure that the latest snapshot is the present, so that the user can come back to it.
    fn keep_present(&mut self, world: &mut World) -> Result<()> {
        if self.capacity == 0 {
            return refuse("the program has turned snapshots off");
        }
        // The program may change even a paused world, by loading a save for example.
        if self.rewound { Ok(()) } else { self.capture(world) }
    }

    fn position_of(&self, frame: u64) -> usize {
        self.snapshots.partition_point(|moment| moment.frame <= frame).saturating_sub(1)
    }

    fn restore(&mut self, world: &mut World, position: usize) -> Result<()> {
        let moment = &self.snapshots[position];
        world.restore(&moment.snapshot)?;
        self.frame = moment.frame;
        self.rewound = position + 1 < self.snapshots.len();
        self.pause();
        Ok(())
    }

    fn capture(&mut self, world: &mut World) -> Result<()> {
        let start = Instant::now();
        let snapshot = world.snapshot()?;
        let moment = Moment { frame: self.frame, snapshot, cost: start.elapsed() };
        self.snapshots.pop_back_if(|latest| latest.frame == self.frame);
        self.snapshots.push_back(moment);
        let bytes: usize = world.tables().chain(world.sparse_tables()).map(|one| one.bytes()).sum();
        let room = (MAX_BYTES / bytes.max(1)).min(self.quick_enough()).max(2).min(self.capacity);
        self.snapshots.drain(..self.snapshots.len().saturating_sub(room));
        self.changed = false;
        Ok(())
    }

    /// How many of the latest snapshots fit in [`MAX_COPYING`]. The slowest does not count, since
    /// a debugger or a busy machine can hold up any one.
    fn quick_enough(&self) -> usize {
        let mut total = Duration::ZERO;
        let mut slowest = Duration::ZERO;
        let fits = |moment: &&Moment| {
            total += moment.cost;
            slowest = slowest.max(moment.cost);
            total - slowest <= MAX_COPYING
        };
        self.snapshots.iter().rev().take_while(fits).count()
    }

    fn forget_future(&mut self) {
        self.snapshots.retain(|moment| moment.frame <= self.frame);
        self.rewound = false;
    }
}
