//! Snapshots, restores and a rollback frame.

use bench_harness::kernel::advance;
use bench_harness::workload::{FRAMES, History, rollback, unwritten_history, written_history};
use bench_harness::{Contender, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{Position, Sheaf, Velocity};

pub fn contenders() -> Vec<Contender> {
    let mut all = Vec::from(written_history::<Sheaf>("sheaf"));
    all.extend(unwritten_history::<Sheaf>("sheaf"));
    all.push(Contender::new(Work::Rollback, "sheaf", |n| {
        rollback(n, |Sheaf(world)| world.checksum().unwrap())
    }));
    all
}

impl History for Sheaf {
    type Ring = SnapshotRing;

    fn ring(&mut self) -> SnapshotRing {
        SnapshotRing::new(FRAMES)
    }

    fn advance_all(&mut self, dt: f32) {
        self.0.query_mut::<(&mut Position, &Velocity)>().for_each(|(p, v)| advance(p, v, dt));
    }

    fn advance(&mut self, id: Entity, dt: f32) {
        let velocity = *self.0.get::<Velocity>(id).unwrap();
        advance(self.0.get_mut::<Position>(id).unwrap(), &velocity, dt);
    }

    fn snapshot(&mut self, ring: &mut SnapshotRing, frame: usize) {
        ring.record(&mut self.0, frame as u64).unwrap();
    }

    fn restore(&mut self, ring: &mut SnapshotRing, frame: usize) {
        ring.restore(&mut self.0, frame as u64).unwrap();
    }
}
