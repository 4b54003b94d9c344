//! Letting several systems stage commands at once, with the result that one thread would give.

use smallvec::SmallVec;

use super::commands::QueueCell;
use crate::base::entity::{Hand, Realm, Realms, Seat};
use crate::base::memory::LendingCell;
use crate::world::World;

/// Where one system's commands and ids go. The default is that of a system which stages alone.
#[derive(Clone, Copy, Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Seated {
    pub(crate) seat: u8,
    /// Counts from 1. With 0, the system writes the world's own queue.
    pub(crate) queue: u32,
}

#[derive(Default)]
pub(super) struct Seating {
    /// One for each seat. It is empty unless ids are being dealt.
    pub(super) hands: Vec<LendingCell<Realms<Hand>>>,
    /// The systems' own queues, in schedule order.
    pub(super) queues: Vec<QueueCell>,
}

/// A seat, and what has been taken there.
pub(super) struct Dealt<'a> {
    pub(super) seat: Seat,
    pub(super) hands: &'a mut Realms<Hand>,
}

impl World {
    /// Deals ids among `seats` until [`end_seating`](Self::end_seating), and provides `queues` queues.
    /// Meanwhile the world is only shared among systems.
    pub(crate) fn begin_seating(&mut self, seats: usize, queues: usize) {
        let seating = &mut self.staging.seating;
        seating.hands.resize_with(seats, LendingCell::default);
        seating.queues.resize_with(seating.queues.len().max(queues), QueueCell::default);
    }

    /// Takes the dealt ids out of the directories, and joins the queues in order.
    pub(crate) fn end_seating(&mut self) {
        let now = self.storage.clock.now().stamp;
        let seating = &mut self.staging.seating;
        for realm in Realm::ALL {
            if seating.hands.iter().any(|hands| !hands.get()[realm].is_empty()) {
                let hands: SmallVec<[_; 8]> =
                    seating.hands.iter().map(|all| all.get()[realm]).collect();
                self.storage.entities[realm].settle(&hands, now);
            }
        }
        seating.hands.clear();
        for queue in &mut seating.queues {
            self.staging.commands.get_mut().append(queue.get_mut());
        }
    }
}
