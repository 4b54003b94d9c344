//! Giving seats to the systems of a batch that take `Commands`.
//!
//! Each seat is dealt its own ids, so systems on different seats can run at the same time. Those on
//! one seat take turns. Seats follow from the schedule alone, and so do the ids.

use super::node::SystemNode;
use super::plan::Task;
use crate::world::World;
use crate::world::staging::Seated;

/// While one seat takes an id, one goes unused for each other seat. So there are few by default.
pub(super) const DEFAULT_SEATS: u8 = 4;

/// How many seats and queues a batch needs.
#[derive(Clone, Copy, Default)]
pub(super) struct Seats {
    count: usize,
    queues: usize,
}

impl Seats {
    /// Seats the tasks on at most `most` seats, and has each wait for the one before it there.
    pub(super) fn assign(tasks: &mut [Task], nodes: &[SystemNode], most: u8) -> Self {
        // Each seat with the node that has it, the one that got it longest ago first.
        let mut taken: Vec<(u8, usize)> = Vec::new();
        let mut queues = 0;
        for task in tasks.iter_mut().filter(|task| nodes[task.node].access.stages()) {
            let access = &nodes[task.node].access;
            let waits_anyway = |(_, earlier): &(u8, usize)| {
                task.after.contains(earlier) || access.conflicts_with(&nodes[*earlier].access)
            };
            let is_full = taken.len() >= most.max(1).into();
            let shared = taken.iter().rposition(waits_anyway).or(is_full.then_some(0));
            let seat = match shared.map(|position| taken.remove(position)) {
                Some((seat, earlier)) => {
                    task.after.push(earlier);
                    seat
                }
                None => taken.len() as u8,
            };
            // The world's own queue serves until there is a second seat.
            queues += u32::from(seat > 0 || !taken.is_empty());
            task.seated = Seated { seat, queue: queues };
            taken.push((seat, task.node));
        }
        Self { count: taken.len(), queues: queues as usize }
    }

    /// Deals the world's ids among the seats until the result is dropped.
    #[inline]
    pub(super) fn take(self, world: &mut World) -> SeatedWorld<'_> {
        let is_dealing = self.count > 1;
        if is_dealing {
            world.begin_seating(self.count, self.queues);
        }
        SeatedWorld { world, is_dealing }
    }
}

/// Settles the ids also after a panic, since the directory would otherwise hand them out again.
pub(super) struct SeatedWorld<'w> {
    pub(super) world: &'w mut World,
    is_dealing: bool,
}

impl Drop for SeatedWorld<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.is_dealing {
            self.world.end_seating();
        }
    }
}
