//! The two clocks of a world: stamps for written memory, ticks for simulated changes.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Whether the time of day can be read. Asking for it panics on the web.
pub(crate) const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// When a chunk of memory was last lent mutably. Stamps never go back.
pub(crate) type Stamp = u64;

/// Sums up the stamps of some containers. If it is the same as before the end of a stamp period, so are
/// their contents.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Version {
    pub(crate) latest: Stamp,
    /// A container can shrink without a stamp, but it cannot grow without one.
    pub(crate) len: usize,
}

impl Version {
    pub(crate) fn and(self, other: Self) -> Self {
        Self { latest: self.latest.max(other.latest), len: self.len + other.len }
    }
}

/// A point in a world's history of changes, from [`World::tick`](crate::World::tick).
///
/// Ticks have 64 bits and do not wrap: a billion a second would last for centuries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Tick(pub(crate) u64);

impl Tick {
    /// Earlier than every change.
    pub const START: Self = Self(0);
}

/// What a write records: a reading of both clocks.
#[derive(Clone, Copy, Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Now {
    pub(crate) stamp: Stamp,
    pub(crate) tick: Tick,
}

const FIRST_STAMP: Stamp = 1;

impl Now {
    /// Whether anything has looked at the stamps yet. Until then every row's chunk has the current
    /// stamp from when the row was added, so a write needs none.
    #[inline(always)]
    pub(crate) fn needs_stamps(self) -> bool {
        self.stamp != FIRST_STAMP
    }

    #[inline(always)]
    pub(crate) fn later(self, ticks: usize) -> Self {
        Self { tick: Tick(self.tick.0 + ticks as u64), ..self }
    }
}

pub(crate) struct Clock {
    stamp: AtomicU64,
    tick: AtomicU64,
    #[cfg(feature = "save")]
    identity: std::sync::OnceLock<u64>,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            stamp: AtomicU64::new(FIRST_STAMP),
            tick: AtomicU64::new(1),
            #[cfg(feature = "save")]
            identity: Default::default(),
        }
    }
}

impl Clock {
    #[inline(always)]
    pub(crate) fn now(&mut self) -> Now {
        Now { stamp: *self.stamp.get_mut(), tick: Tick(*self.tick.get_mut()) }
    }

    /// The stamp for a write that begins now.
    #[inline(always)]
    pub(crate) fn stamp(&self) -> Stamp {
        self.stamp.load(Relaxed)
    }

    /// Ends the current stamp period and returns it, so that later writes compare greater.
    ///
    /// A writer must read the clock after any reader that it follows has called this.
    pub(crate) fn end_stamp(&self) -> Stamp {
        self.stamp.fetch_add(1, Relaxed)
    }

    /// Sets `count` ticks aside, from the current tick on, and returns the first of them.
    #[inline]
    pub(crate) fn take_ticks(&mut self, count: u64) -> Now {
        let first = self.now();
        *self.tick.get_mut() += count;
        first
    }

    /// A number that no other clock of this process has. Stamps compare only within one clock.
    #[cfg(feature = "save")]
    pub(crate) fn identity(&self) -> u64 {
        *self.identity.get_or_init(crate::base::serial::next_serial)
    }

    /// Moves on to `tick`, unless that has passed.
    pub(crate) fn skip_to(&mut self, tick: Tick) {
        self.tick.fetch_max(tick.0, Relaxed);
    }

    /// Carries on from the reading of another clock.
    #[cfg(feature = "save")]
    pub(crate) fn starting_at(now: Now) -> Self {
        Self { stamp: now.stamp.into(), tick: now.tick.0.into(), ..Self::default() }
    }

    /// Ends the current tick and returns it, so that later changes compare greater.
    pub(crate) fn end_tick(&self) -> Tick {
        Tick(self.tick.fetch_add(1, Relaxed))
    }
}
