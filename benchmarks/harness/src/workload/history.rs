//! Taking and restoring snapshots, and rolling back.

use super::{Ecs, populated, shuffle};
use crate::kernel::time_step;
use crate::{Contender, Trial, Work};

/// How many of the latest snapshots a contender keeps, and how many ticks a rollback replays.
pub const FRAMES: usize = 8;

/// A world that keeps snapshots of its latest [`FRAMES`] frames.
pub trait History: Ecs {
    /// Where the snapshots are.
    type Ring: 'static;

    fn ring(&mut self) -> Self::Ring;

    /// Moves every entity, by [`advance`](crate::kernel::advance).
    fn advance_all(&mut self, dt: f32);

    /// Moves one entity likewise.
    fn advance(&mut self, id: Self::Id, dt: f32);

    fn snapshot(&mut self, ring: &mut Self::Ring, frame: usize);

    fn restore(&mut self, ring: &mut Self::Ring, frame: usize);
}

/// Which positions are written before each snapshot or restore.
#[derive(Clone, Copy)]
enum Writes {
    Everywhere,
    /// In 1% of the rows.
    Scattered,
    Nowhere,
}

/// The snapshot and restore cases in which positions are written.
pub fn written_history<W: History>(name: &'static str) -> [Contender; 4] {
    [
        Contender::new(Work::SnapshotEverywhere, name, |n| snapshots::<W>(n, Writes::Everywhere)),
        Contender::new(Work::SnapshotScattered, name, |n| snapshots::<W>(n, Writes::Scattered)),
        Contender::new(Work::RestoreEverywhere, name, |n| restores::<W>(n, Writes::Everywhere)),
        Contender::new(Work::RestoreScattered, name, |n| restores::<W>(n, Writes::Scattered)),
    ]
}

/// The cases in which nothing is.
pub fn unwritten_history<W: History>(name: &'static str) -> [Contender; 2] {
    [
        Contender::new(Work::SnapshotNowhere, name, |n| snapshots::<W>(n, Writes::Nowhere)),
        Contender::new(Work::RestoreNowhere, name, |n| restores::<W>(n, Writes::Nowhere)),
    ]
}

struct Timeline<W: History> {
    world: W,
    ring: W::Ring,
    /// The next frame to take a snapshot of.
    frame: usize,
    writes: Writes,
    scattered: Vec<W::Id>,
}

impl<W: History> Timeline<W> {
    /// The ring has gone round twice, so all of its memory is there.
    fn new(n: usize, writes: Writes) -> Self {
        let (mut world, mut scattered) = populated::<W>(n);
        shuffle(&mut scattered);
        scattered.truncate(n / 100);
        let mut timeline = Self { ring: world.ring(), world, frame: 0, writes, scattered };
        for _ in 0..2 * FRAMES {
            timeline.write();
            timeline.snapshot();
        }
        timeline
    }

    fn write(&mut self) {
        let dt = time_step();
        match self.writes {
            Writes::Everywhere => self.world.advance_all(dt),
            Writes::Scattered => self.scattered.iter().for_each(|id| self.world.advance(*id, dt)),
            Writes::Nowhere => {}
        }
    }

    fn snapshot(&mut self) {
        self.world.snapshot(&mut self.ring, self.frame);
        self.frame += 1;
    }

    /// Restores the snapshot that is this many before the latest.
    fn restore(&mut self, back: usize) {
        self.world.restore(&mut self.ring, self.frame - 1 - back);
    }
}

/// Each snapshot takes the place of the ring's oldest. The digest is of the oldest that is left.
fn snapshots<W: History>(n: usize, writes: Writes) -> Trial {
    Trial::with_prepare(
        Timeline::<W>::new(n, writes),
        Timeline::write,
        Timeline::snapshot,
        |past| {
            past.restore(FRAMES - 1);
            past.world.digest()
        },
    )
}

fn restores<W: History>(n: usize, writes: Writes) -> Trial {
    let timeline = Timeline::<W>::new(n, writes);
    Trial::with_prepare(
        timeline,
        Timeline::write,
        |past| past.restore(0),
        |past| past.world.digest(),
    )
}

/// Restores the ring's oldest frame, then replays [`FRAMES`] ticks with a snapshot and a checksum
/// each. Every tick moves every entity.
pub fn rollback<W: History>(n: usize, checksum: fn(&W) -> u64) -> Trial {
    let replay = move |past: &mut Timeline<W>| {
        past.restore(FRAMES - 1);
        past.frame -= FRAMES - 1;
        for _ in 0..FRAMES {
            past.write();
            past.snapshot();
            std::hint::black_box(checksum(&past.world));
        }
    };
    Trial::new(Timeline::new(n, Writes::Everywhere), replay, |past| past.world.digest())
}
