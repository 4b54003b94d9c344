//! The ages of events whose type has a lifetime.

use std::collections::VecDeque;

/// It counts fixed steps, and the frames of schedules that have no fixed phase.
#[derive(Default)]
pub(in crate::system) struct Lifetime {
    /// For how many steps after its own an event can be read. `None` is for ever.
    pub(super) steps: Option<u32>,
    /// The number of the next item when each of the latest steps ended, oldest first.
    pub(super) ends: VecDeque<u64>,
    /// The items before this number have expired.
    pub(super) expired: u64,
}

impl Lifetime {
    #[inline]
    pub(super) fn end_step(&mut self, end: u64) {
        let Some(steps) = self.steps else { return };
        self.ends.push_back(end);
        while self.ends.len() > steps as usize {
            self.expired = self.ends.pop_front().unwrap_or(end);
        }
    }

    /// Takes on the ages of a save's items, which count from the number `start`.
    #[cfg(feature = "save")]
    pub(super) fn load(&mut self, start: u64, expired: usize, ends: &[usize]) {
        self.expired = if expired > 0 { start + expired as u64 } else { 0 };
        self.ends.clear();
        self.ends.extend(ends.iter().map(|end| start + *end as u64));
    }

    /// Forgets the steps that have no item from `first` on. Ages count from the back, so they stay.
    #[inline]
    pub(super) fn forget_before(&mut self, first: u64) {
        while self.ends.pop_front_if(|end| *end <= first).is_some() {}
    }
}
