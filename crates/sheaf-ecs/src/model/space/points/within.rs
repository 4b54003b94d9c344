//! Finding everything in a ball or a box, and all close pairs.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use smallvec::SmallVec;

use super::window::{Sieve, Window};
use super::{Near, Slots, Space};
use crate::base::entity::Entity;
use crate::model::space::point::{Coordinate, Point, length_squared, on_all_axes};

/// Where a search lists its slots: in the array if they fit, or else in the `Vec`.
pub(super) type Room<'a> = (&'a mut [u32; 32], &'a mut Vec<u32>);

/// The entities that [`Space::within`] or [`Space::in_box`] found, by ascending
/// [index](Entity::index).
#[derive(Clone)]
#[must_use]
pub struct Within<'s, P: Point> {
    space: &'s Space<P>,
    centre: P,
    /// Whether no result lies over an edge.
    is_straight: bool,
    few: [u32; 32],
    many: Vec<u32>,
    len: usize,
    next: usize,
}

impl<P: Point> Space<P> {
    /// The entities that are at most `radius` from `centre`, by ascending [index](Entity::index).
    /// One with a radius of its own is found if any part of it is.
    #[inline(always)]
    pub fn within(&self, centre: P, radius: P::Coordinate) -> Within<'_, P> {
        // The count comes back in a register. Were it copied with the slots, the loop over the
        // results would have to wait for the sort before it knew its length.
        let mut few = [0; _];
        let mut many = Vec::new();
        #[cfg(target_arch = "x86_64")]
        if let Some(len) = self.find_plainly(centre, radius, (&mut few, &mut many)) {
            return Within { space: self, centre, is_straight: true, few, many, len, next: 0 };
        }
        let reduced = self.periods.reduce(centre).filter(|_| radius >= Coordinate::ZERO);
        let len =
            reduced.and_then(|it| self.find_within(it, radius, usize::MAX, (&mut few, &mut many)));
        let centre = reduced.unwrap_or(centre);
        Within {
            space: self,
            centre,
            is_straight: false,
            few,
            many,
            len: len.unwrap_or(0),
            next: 0,
        }
    }

    /// As [`within`](Self::within) for a reduced centre, but it may give up past `most` results.
    pub(super) fn within_limit(
        &self,
        centre: P,
        radius: P::Coordinate,
        most: usize,
    ) -> Option<Within<'_, P>> {
        let mut within = Within::empty(self, centre);
        within.len = self.find_within(centre, radius, most, (&mut within.few, &mut within.many))?;
        Some(within)
    }

    /// Lists the results in order and counts them. It may give up if there are more than `most`.
    #[inline(never)]
    fn find_within(
        &self,
        centre: P,
        radius: P::Coordinate,
        most: usize,
        found: Room<'_>,
    ) -> Option<usize> {
        #[cfg(target_arch = "x86_64")]
        if let Some(len) = self.find_few(centre, radius, (found.0, found.1)) {
            return Some(len);
        }
        let periods = self.periods;
        let passes = move |position: P, own_radius| {
            let gaps = P::from_fn(|axis| periods.gap(axis, centre[axis], position[axis]));
            is_within(gaps, radius + own_radius)
        };
        self.find(centre, centre, radius, most, passes, found)
    }

    /// The entities in the box from `low` to `high`, faces included, by ascending
    /// [index](Entity::index). One with a radius is found if any part of it is. Offsets are from the
    /// middle of the box, which may reach over the edges of a space that wraps.
    pub fn in_box(&self, mut low: P, mut high: P) -> Within<'_, P> {
        let periods = self.periods;
        let middle =
            P::from_fn(|axis| low[axis] * Coordinate::HALF + high[axis] * Coordinate::HALF);
        let mut within = Within::empty(self, self.wrap(middle));
        if !on_all_axes::<P>(|axis| low[axis] <= high[axis]) {
            return within;
        }
        for axis in (0..P::AXES).filter(|axis| periods.wraps(*axis)) {
            if high[axis] - low[axis] >= periods.size[axis] {
                low[axis] = Coordinate::ZERO;
                high[axis] = periods.size[axis];
            } else {
                low[axis] = periods.reduce_along(axis, low[axis]);
                high[axis] = periods.reduce_along(axis, high[axis]);
            }
        }
        let is_split = |axis: usize| low[axis] > high[axis];
        let beyond =
            |axis| if is_split(axis) { high[axis] + periods.size[axis] } else { high[axis] };
        let passes = |position: P, radius| {
            let gaps = P::from_fn(|axis| {
                let at = position[axis];
                let sides = u8::from(at >= low[axis]) + u8::from(at <= high[axis]);
                let gap =
                    periods.gap(axis, low[axis], at).at_most(periods.gap(axis, high[axis], at));
                if sides + u8::from(is_split(axis)) >= 2 { Coordinate::ZERO } else { gap }
            });
            is_within(gaps, radius)
        };
        let room = (&mut within.few, &mut within.many);
        let len = self.find(low, P::from_fn(beyond), Coordinate::ZERO, usize::MAX, passes, room);
        within.len = len.expect("there is no limit");
        within
    }

    /// Each two entities that are at most `distance` apart, once: the one with the lower
    /// [index](Entity::index), and the other as seen from there. Both are in ascending order.
    ///
    /// The distance is between their surfaces, so 0 finds those that touch.
    pub fn pairs(&self, distance: P::Coordinate) -> impl Iterator<Item = (Entity, Near<P>)> {
        let mut slots: Vec<_> = (0..self.entities.len() as u32).collect();
        slots.retain(|slot| !self.is_hole(*slot) && distance >= Coordinate::ZERO);
        self.sort_by_index(&mut slots);
        slots.into_iter().flat_map(move |slot| {
            let first = self.entities[slot as usize];
            let all = self.within(self.position(slot), distance + self.radius(slot));
            all.filter(move |near| order_of(near.entity) > order_of(first))
                .map(move |near| (first, near))
        })
    }

    /// Lists the entities around a box whose position and radius pass, as
    /// [`find_within`](Self::find_within) does.
    #[inline(never)]
    fn find(
        &self,
        low: P,
        high: P,
        margin: P::Coordinate,
        most: usize,
        passes: impl Fn(P, P::Coordinate) -> bool,
        (few, many): Room<'_>,
    ) -> Option<usize> {
        let mut sieve = OneByOne { space: self, passes, found: SmallVec::new(), most };
        for layer in &self.layers {
            let window = Window::around(self.periods, low, high, margin + layer.reach);
            self.walk(layer.mesh, &window, &mut sieve);
        }
        if sieve.is_full() {
            return None;
        }
        let mut found = sieve.found;
        let len = found.len();
        self.sort_by_index(&mut found);
        match few.get_mut(..len) {
            Some(few) => few.copy_from_slice(&found),
            None => *many = found.into_vec(),
        }
        Some(len)
    }

    /// Puts results into an order that does not show where the cells are.
    fn sort_by_index(&self, slots: &mut [u32]) {
        let key = |slot: &u32| order_of(self.entities[*slot as usize]) | u64::from(*slot);
        let mut keys: SmallVec<[u64; 32]> = slots.iter().map(key).collect();
        keys.sort_unstable();
        slots.iter_mut().zip(keys).for_each(|(slot, key)| *slot = key as u32 & (u32::MAX >> 1));
    }
}

/// A sieve for any test, on any CPU.
struct OneByOne<'a, P: Point, F> {
    space: &'a Space<P>,
    passes: F,
    found: SmallVec<[u32; 32]>,
    most: usize,
}

impl<P: Point, F: Fn(P, P::Coordinate) -> bool> Sieve for OneByOne<'_, P, F> {
    fn test_run(&mut self, mut slots: Range<u32>) {
        while !slots.is_empty() && !self.is_full() {
            // Every slot is written and some are kept, so that no branch depends on the test.
            let mut kept = [0; 16];
            let mut count = 0;
            for slot in slots.by_ref().take(16) {
                kept[count % 16] = slot;
                count +=
                    usize::from((self.passes)(self.space.position(slot), self.space.radius(slot)));
            }
            self.found.extend_from_slice(&kept[..count]);
        }
    }

    fn test_loose(&mut self, slot: u32) {
        self.test_run(slot..slot + 1);
    }

    fn is_full(&self) -> bool {
        self.found.len() > self.most
    }
}

/// What results are sorted by. The lowest 31 bits are free.
#[inline(always)]
fn order_of(entity: Entity) -> u64 {
    // In a world that is nearly full, a transient entity can share its index.
    u64::from(entity.index()) << 32 | u64::from(entity.is_transient()) << 31
}

/// Whether an offset with these magnitudes is no longer than `reach`.
#[inline(always)]
pub(super) fn is_within<P: Point>(gaps: P, reach: P::Coordinate) -> bool {
    // Squares can overflow or vanish, so they alone could pass a point that is outside the window.
    (length_squared(gaps) <= reach * reach) & on_all_axes::<P>(|axis| gaps[axis] <= reach)
}

impl<'s, P: Point> Within<'s, P> {
    fn empty(space: &'s Space<P>, centre: P) -> Self {
        Self { space, centre, is_straight: false, few: [0; _], many: Vec::new(), len: 0, next: 0 }
    }

    #[inline(always)]
    fn near(&self, slots: Slots<'_, P>, slot: u32) -> Near<P> {
        let position = slots.position(slot);
        let offset = match self.is_straight {
            true => P::from_fn(|axis| position[axis] - self.centre[axis]),
            false => self.space.periods.offset(self.centre, position),
        };
        slots.near(slot, offset)
    }

    #[inline(always)]
    fn found(&self) -> &[u32] {
        self.few.get(..self.len).unwrap_or(&self.many)
    }
}

impl<P: Point> Iterator for Within<'_, P> {
    type Item = Near<P>;

    #[inline(always)]
    fn next(&mut self) -> Option<Near<P>> {
        let slot = *self.found().get(self.next)?;
        self.next += 1;
        Some(self.near(self.space.slots(), slot))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.len - self.next;
        (len, Some(len))
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Near<P>) -> B>(self, start: B, mut add: F) -> B {
        let slots = self.space.slots();
        let found = self.found()[self.next..].iter();
        found.fold(start, |total, slot| add(total, self.near(slots, *slot)))
    }
}

impl<P: Point> ExactSizeIterator for Within<'_, P> {}

impl<P: Point> FusedIterator for Within<'_, P> {}

impl<P: Point> fmt::Debug for Within<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
