//! The two kinds of entity, and containers that keep them apart.

use std::ops::{Index, IndexMut, Range};

use super::Entity;

/// The generations of transient entities. No simulated entity has one, so a handle tells its realm.
pub(super) const TRANSIENT_GENERATIONS: Range<u32> = 0xFFFE_0000..0xFFFF_0000;

/// Whether an entity is part of the world's state.
///
/// Whatever is indexed by entity exists once for each realm, so the state's containers, and with
/// them its ids and its order, never depend on transient entities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Realm {
    #[default]
    Simulated,
    Transient,
}

impl Realm {
    pub(crate) const ALL: [Self; 2] = [Self::Simulated, Self::Transient];

    #[inline(always)]
    pub(crate) const fn transient_if(is_transient: bool) -> Self {
        if is_transient { Self::Transient } else { Self::Simulated }
    }

    #[inline(always)]
    pub(crate) const fn is_transient(self) -> bool {
        matches!(self, Self::Transient)
    }

    /// The generation with which an index is first used.
    pub(super) const fn first_generation(self) -> u32 {
        if self.is_transient() { TRANSIENT_GENERATIONS.start } else { 1 }
    }
}

impl Entity {
    /// Whether the handle is that of a [`Transient`](crate::Transient) entity, alive or not.
    #[inline(always)]
    pub const fn is_transient(self) -> bool {
        self.generation() >> 16 == TRANSIENT_GENERATIONS.start >> 16
    }

    #[inline(always)]
    pub(crate) const fn realm(self) -> Realm {
        Realm::transient_if(self.is_transient())
    }

    /// The next handle with this index, unless the generations of its realm have run out.
    #[inline(always)]
    pub(super) fn successor(self) -> Option<Self> {
        let next = self.generation().wrapping_add(1);
        if next as u16 == 0 {
            std::hint::cold_path();
            if !(1..TRANSIENT_GENERATIONS.start).contains(&next) {
                return None;
            }
        }
        Some(Self::new(self.index(), next))
    }
}

/// One `T` for each realm.
#[derive(Clone, Copy, Default)]
pub(crate) struct Realms<T> {
    pub(crate) simulated: T,
    pub(crate) transient: T,
}

impl<T> Realms<T> {
    #[inline(always)]
    pub(crate) fn new(mut make: impl FnMut(Realm) -> T) -> Self {
        Self { simulated: make(Realm::Simulated), transient: make(Realm::Transient) }
    }

    #[inline(always)]
    pub(crate) fn both(&self) -> [&T; 2] {
        [&self.simulated, &self.transient]
    }

    #[inline(always)]
    pub(crate) fn both_mut(&mut self) -> [&mut T; 2] {
        [&mut self.simulated, &mut self.transient]
    }
}

impl<T> Index<Realm> for Realms<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, realm: Realm) -> &T {
        if realm.is_transient() { &self.transient } else { &self.simulated }
    }
}

impl<T> IndexMut<Realm> for Realms<T> {
    #[inline(always)]
    fn index_mut(&mut self, realm: Realm) -> &mut T {
        if realm.is_transient() { &mut self.transient } else { &mut self.simulated }
    }
}

/// The indexes that each realm hands out in a world that has `range`.
///
/// Simulated entities may use all of it. Transient ones take the last quarter, which the others
/// reach only in a world that is nearly full.
pub(crate) fn index_ranges(range: Range<u32>) -> Realms<Range<u32>> {
    let quarter = (range.end - range.start).div_ceil(4);
    Realms { transient: range.end - quarter..range.end, simulated: range }
}
