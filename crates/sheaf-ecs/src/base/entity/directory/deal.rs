//! Dealing the next ids among seats, so that systems can take them at the same time.
//!
//! The ids that a directory would hand out next form a sequence: the free list, and then the unused
//! indexes. Seats get its blocks in turn. What a seat takes thus depends on no other seat.

use super::{Directory, Entity, Reserved, Slot, Stamp};

/// How many consecutive ids of the sequence go to one seat.
const BLOCK: usize = 32;

/// One of the places among which ids are dealt.
#[derive(Clone, Copy, Default)]
pub(crate) struct Seat {
    pub(crate) number: usize,
    /// How many seats there are.
    pub(crate) of: usize,
}

impl Seat {
    /// Where the seat's id number `taken` is in the sequence.
    #[inline(always)]
    fn position(self, taken: usize) -> usize {
        (taken / BLOCK * self.of + self.number) * BLOCK + taken % BLOCK
    }
}

/// What one seat has taken from one directory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hand {
    taken: usize,
    /// How many unused indexes it has looked at, and how many of those were claimed.
    seen: usize,
    claimed: usize,
}

impl Hand {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.taken == 0
    }
}

impl Directory {
    /// Hands out the next id of a seat. From then until [`settle`](Self::settle), the directory does
    /// not change and hands out no id in another way.
    #[inline(always)]
    pub(crate) fn deal(&self, seat: Seat, hand: &mut Hand) -> Reserved {
        let position = seat.position(hand.taken);
        let free = self.free_list();
        let entity = match position.checked_sub(free.len()) {
            None => free[free.len() - 1 - position],
            Some(unused) => Entity::new(self.unused_index(unused, hand), self.first_generation),
        };
        hand.taken += 1;
        Reserved(entity)
    }

    /// The unused index that has `earlier` others before it.
    fn unused_index(&self, earlier: usize, hand: &mut Hand) -> u32 {
        let first = self.next_index.load(super::Relaxed) as usize;
        while hand.seen <= earlier + hand.claimed && first + hand.seen < self.claimed_end as usize {
            let is_claimed = self.slots.get((first + hand.seen) as u32) != Slot::default();
            hand.claimed += usize::from(is_claimed);
            hand.seen += 1;
        }
        let index = first + earlier + hand.claimed;
        assert!(
            index < self.own_range().end as usize,
            "this system's share of the world's entity ids has run out\n\
             help: with `Schedule::set_parallel_commands(1)` it can have all of them"
        );
        index as u32
    }

    /// Takes the dealt ids out of the sequence, given each seat's hand in order. The ids that were
    /// passed over stay free, or become so.
    pub(crate) fn settle(&mut self, hands: &[Hand], now: Stamp) {
        let of = hands.len();
        let end = |(number, hand): (usize, &Hand)| {
            Some(Seat { number, of }.position(hand.taken.checked_sub(1)?) + 1)
        };
        let Some(end) = hands.iter().enumerate().filter_map(end).max() else { return };
        // The positions of a block that its seat left.
        let left = |block: usize| {
            let dealt = hands[block % of].taken.saturating_sub(block / of * BLOCK);
            block * BLOCK + dealt.min(BLOCK)..end.min((block + 1) * BLOCK)
        };
        let listed = *self.free_len.get_mut() as usize;
        let mut kept = listed.saturating_sub(end);
        for left in (0..end.min(listed).div_ceil(BLOCK)).rev().map(left) {
            for position in (left.start..left.end.min(listed)).rev() {
                let id = self.free[listed - 1 - position];
                self.free.set(kept, id, now);
                self.set(id.index(), Slot::vacant(id.generation() - 1, kept as u32), now);
                kept += 1;
            }
        }
        *self.free_len.get_mut() = 0;
        let unused = (listed..end).map(|position| (position, self.reserve()));
        let is_left = |(position, _): &(usize, Reserved)| left(position / BLOCK).contains(position);
        let passed_over: Vec<_> = unused.filter(is_left).collect();
        *self.free_len.get_mut() = kept as u32;
        passed_over.into_iter().rev().for_each(|(_, id)| self.release(id, now));
    }
}
