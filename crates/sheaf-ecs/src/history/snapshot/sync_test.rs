//! Finding what keeps a simulation from replaying exactly.

use std::collections::VecDeque;

use super::Snapshot;
use crate::base::error::{Error, Result};
use crate::world::World;

/// Rolls back and replays on every frame, to find on one machine what would put peers out of step.
///
/// It compares values, not stamps, so it also catches writes that snapshots do not notice. Each
/// frame copies and hashes the whole state, and the types in it have to be [`Data`](crate::Data).
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// use sheaf_ecs::SyncTest;
/// #[derive(Component, Data, Clone)]
/// struct Fuel { litres: u32 }
///
/// let mut world = World::new();
/// world.spawn(Fuel { litres: 100 });
/// let mut thirst = 0; // The mistake: this is outside the world.
/// let outcome = SyncTest::new(2).step(&mut world, |world, _frame| {
///     thirst += 1;
///     world.query_mut::<&mut Fuel>().for_each(|fuel| fuel.litres -= thirst);
///     Ok(())
/// });
/// assert!(outcome.unwrap_err().to_string().contains("`Fuel.litres`: 99 != 98"));
/// ```
#[derive(Debug)]
pub struct SyncTest {
    depth: usize,
    /// The state before each of the latest frames, and after the last.
    states: VecDeque<RecordedFrame>,
    next_frame: u64,
}

#[derive(Debug)]
struct RecordedFrame {
    /// What rollback would have.
    snapshot: Snapshot,
    /// What the world really held.
    truth: Snapshot,
    checksum: u64,
}

impl RecordedFrame {
    fn of(world: &mut World) -> Result<Self> {
        let checksum = true_checksum(world)?;
        Ok(Self { snapshot: world.snapshot()?, truth: world.unshared_snapshot()?, checksum })
    }

    fn check(&self, world: &World, frame: u64) -> Result<()> {
        if true_checksum(world)? == self.checksum {
            return Ok(());
        }
        let first =
            self.truth.world().diff(world)?.with_scene_instances().first().cloned().map(Box::new);
        Err(Error::OutOfSync { frame, first })
    }
}

/// A checksum that relies on no stamp.
fn true_checksum(world: &World) -> Result<u64> {
    world.hashes().forget();
    world.checksum()
}

impl SyncTest {
    /// A test that goes `depth` frames back each time.
    ///
    /// # Panics
    /// If `depth` is zero.
    pub fn new(depth: usize) -> Self {
        assert!(depth > 0, "a sync test has to go back at least one frame");
        Self { depth, states: VecDeque::new(), next_frame: 0 }
    }

    /// Advances `world` by one frame, then rolls back and replays the latest ones.
    ///
    /// `advance` runs the frame with the given number, counted from 0, inputs included. Nothing else
    /// may change the world's state between calls. If a replay ends differently,
    /// [`Error::OutOfSync`] names the frame and the first entity, component and field that differ,
    /// and the world is left as the replay made it. After any error the test goes on from there.
    pub fn step(
        &mut self,
        world: &mut World,
        mut advance: impl FnMut(&mut World, u64) -> Result<()>,
    ) -> Result<()> {
        let mut states = std::mem::take(&mut self.states);
        if states.is_empty() {
            states.push_back(RecordedFrame::of(world)?);
        } else if states.len() > self.depth {
            states.pop_front();
        }
        advance(world, self.next_frame)?;
        self.next_frame += 1;
        states.push_back(RecordedFrame::of(world)?);

        let first = self.next_frame - (states.len() as u64 - 1);
        world.restore(&states[0].snapshot)?;
        self.next_frame = first;
        for (state, frame) in states.iter().skip(1).zip(first..) {
            advance(world, frame)?;
            self.next_frame = frame + 1;
            state.check(world, frame)?;
        }
        self.states = states;
        Ok(())
    }
}
