//! The search by radius with AVX2, for results that are not many.

use std::ops::Range;

use super::window::{Sieve, Window};
use super::within::{Room, is_within};
use super::{PADDING, Slots, Space};
use crate::model::space::point::{Coordinate, Point, length_squared};
use crate::storage::avx2::balls::{Avx2, PickRoom, Picks, Probe, Wide};

/// If `PLAIN`, the square of the straight distance alone decides.
struct BySixteens<'a, P: Point, const PLAIN: bool> {
    avx2: Avx2,
    space: &'a Space<P>,
    slots: Slots<'a, P>,
    probe: Probe<P::Coordinate>,
    picks: Picks<'a>,
}

impl<P: Point> Space<P> {
    /// Takes the most common search, which is among points and far from an edge that wraps. It lists
    /// the results in order and counts them, unless it does not suit.
    #[inline(always)]
    pub(super) fn find_plainly(
        &self,
        centre: P,
        radius: P::Coordinate,
        found: Room<'_>,
    ) -> Option<usize> {
        let (low, high) = self.periods.widen(centre, centre, radius);
        // The square of such a radius has all its digits, so no gap above the radius passes.
        let is_ordinary =
            (radius > Coordinate::narrow(1e-18)) & (radius < Coordinate::narrow(1e18));
        if !is_ordinary | self.has_radii | !self.periods.holds(low, high) {
            return None;
        }
        self.pick::<true>(centre, radius, found, move |_| Window { low, high, wraps: [false; 3] })
    }

    /// As [`find_plainly`](Self::find_plainly), for any reduced centre and any radius from 0 up.
    #[inline(always)]
    pub(super) fn find_few(
        &self,
        centre: P,
        radius: P::Coordinate,
        found: Room<'_>,
    ) -> Option<usize> {
        let window = std::convert::identity(
            #[inline(always)]
            move |reach| Window::around(self.periods, centre, centre, radius + reach),
        );
        self.pick::<false>(centre, radius, found, window)
    }

    #[inline(always)]
    fn pick<const PLAIN: bool>(
        &self,
        centre: P,
        radius: P::Coordinate,
        (few, many): Room<'_>,
        window: impl Fn(P::Coordinate) -> Window<P>,
    ) -> Option<usize> {
        let avx2 = Avx2::current().filter(|_| !self.has_far_indexes)?;
        avx2.run(
            #[inline(always)]
            move || {
                let padded = |point: P| [point[0], point[1], point[P::AXES - 1]];
                let probe =
                    Probe { centre: padded(centre), radius, periods: padded(self.periods.size) };
                let mut room = PickRoom::uninit();
                let picks = Picks::new(avx2, &mut room);
                let slots = self.slots();
                let mut sieve = BySixteens::<P, PLAIN> { avx2, space: self, slots, probe, picks };
                // Points have only one layer.
                for layer in self.layers.iter().take(if PLAIN { 1 } else { usize::MAX }) {
                    self.walk(layer.mesh, &window(layer.reach), &mut sieve);
                }
                sieve.picks.sort_into(few, many)
            },
        )
    }
}

/// The values of sixteen slots, as two halves.
#[inline(always)]
fn halves<T>(values: &[T], start: u32) -> &[[T; 8]] {
    values[start as usize..start as usize + PADDING].as_chunks().0
}

impl<P: Point, const PLAIN: bool> Sieve for BySixteens<'_, P, PLAIN> {
    /// Most runs are done in one step, so that the loop is seldom mispredicted.
    #[inline(always)]
    fn test_run(&mut self, mut run: Range<u32>) {
        let Self { avx2, space, slots, probe, .. } = *self;
        while run.start < run.end && !self.is_full() {
            let x = halves(slots.coordinates[0], run.start);
            let y = halves(slots.coordinates[1], run.start);
            let z = halves(slots.coordinates[2], run.start);
            let low = &[&x[0], &y[0], &z[0]][..P::AXES];
            let high = &[&x[1], &y[1], &z[1]][..P::AXES];
            let passed = if PLAIN {
                [Wide::in_ball(avx2, &probe, low), Wide::in_ball(avx2, &probe, high)]
            } else {
                let none = &const { [[P::Coordinate::ZERO; 8]; 2] };
                let radii = if space.has_radii { halves(slots.radii, run.start) } else { none };
                [
                    Wide::touches(avx2, &probe, low, &radii[0]),
                    Wide::touches(avx2, &probe, high, &radii[1]),
                ]
            };
            let in_run = (1_u32 << (run.end - run.start).min(16)) - 1;
            let entities = halves(slots.entities, run.start);
            self.picks.add(passed[0] & in_run as u8, run.start, &entities[0]);
            self.picks.add(passed[1] & (in_run >> 8) as u8, run.start + 8, &entities[1]);
            run.start += 16;
        }
    }

    #[inline(always)]
    fn test_loose(&mut self, slot: u32) {
        let Self { space, probe, .. } = *self;
        let position = space.position(slot);
        let passes = if PLAIN {
            let offset = P::from_fn(|axis| position[axis] - probe.centre[axis]);
            length_squared(offset) <= probe.radius * probe.radius
        } else {
            let gaps =
                P::from_fn(|axis| space.periods.gap(axis, probe.centre[axis], position[axis]));
            is_within(gaps, probe.radius + space.radius(slot))
        };
        self.picks.add_if(passes, slot, space.entities[slot as usize]);
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.picks.has_overflowed()
    }
}
