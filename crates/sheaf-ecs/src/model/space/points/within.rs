//! Finding everything in a ball or a box, and all close pairs.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use smallvec::SmallVec;

use super::mesh::Mesh;
use super::{Extra, Near, Space};
use crate::base::entity::Entity;
use crate::model::space::found::Found;
use crate::model::space::point::{Coordinate, Periods, Point, length_squared, on_all_axes};
use crate::query::at_current_width;

/// The slots that are tested at once.
pub(super) const LANES: usize = 8;
/// Up to this many results are sorted by counting, and need no allocation.
const FEW: usize = 64;

pub(super) type Slots = Found<u32, { FEW + LANES }>;

/// For each set of lanes, their numbers and how many they are.
static SET_LANES: [([u8; LANES], u8); 1 << LANES] = {
    let mut table = [([0; LANES], 0); 1 << LANES];
    let mut bit = 0;
    while bit < table.len() * LANES {
        let (lanes, count) = &mut table[bit / LANES];
        if (bit / LANES) >> (bit % LANES) & 1 != 0 {
            lanes[*count as usize] = (bit % LANES) as u8;
            *count += 1;
        }
        bit += 1;
    }
    table
};

/// The entities that [`Space::within`] or [`Space::in_box`] found, by ascending
/// [index](Entity::index).
#[derive(Clone)]
#[must_use]
pub struct Within<'s, P: Point> {
    space: &'s Space<P>,
    centre: P,
    slots: Slots,
    next: usize,
}

/// The box that holds the centres which a search can find. Along an axis where it `wraps`, it is
/// everything from `low` up and everything from `high` down.
#[derive(Clone, Copy)]
pub(super) struct Window<P> {
    low: P,
    high: P,
    wraps: [bool; 3],
}

impl<P: Point> Window<P> {
    /// The reduced points that lie within `reach` of a box, and enough more to cover rounding.
    #[inline(always)]
    pub(super) fn around(periods: Periods<P>, low: P, high: P, reach: P::Coordinate) -> Self {
        let slack = P::Coordinate::EPSILON * Coordinate::narrow(8.0);
        let mut window = Self { low, high, wraps: [false; 3] };
        for axis in 0..P::AXES {
            let size = if periods.wraps(axis) { periods.0[axis] } else { Coordinate::ZERO };
            let reach = reach + (reach + size) * slack;
            window.low[axis] = low[axis] - reach;
            window.high[axis] = high[axis] + reach;
            if periods.wraps(axis) {
                let is_below = window.low[axis] < Coordinate::ZERO;
                let is_above = window.high[axis] >= size;
                window.wraps[axis] = is_below != is_above;
                if is_below && !is_above {
                    window.low[axis] = window.low[axis] + size;
                } else if is_above && !is_below {
                    window.high[axis] = window.high[axis] - size;
                }
            }
        }
        window
    }

    /// The first cell that it covers along an axis, and how many follow from there, going round.
    #[inline(always)]
    fn cells(&self, mesh: &Mesh<P>, axis: usize) -> (u32, u32) {
        if axis >= P::AXES {
            return (0, 1);
        }
        let first = mesh.along(axis, self.low[axis]);
        let end = mesh.along(axis, self.high[axis]) + 1;
        let meets_upper = self.low[axis] <= mesh.bounds.high[axis];
        let meets_lower = self.high[axis] >= mesh.bounds.low[axis];
        if !self.wraps[axis] {
            return (first, if meets_upper & meets_lower { end - first } else { 0 });
        }
        let all = mesh.counts[axis];
        let upper = if meets_upper { all - first } else { 0 };
        let lower = if meets_lower { end } else { 0 };
        (if meets_upper { first } else { 0 }, all.min(upper + lower))
    }
}

/// What a search has yet to look at.
#[derive(Default)]
pub(super) struct Candidates {
    /// Runs of slots, none of which is empty.
    pub(super) runs: SmallVec<[Range<u32>; 16]>,
    pub(super) loose: SmallVec<[u32; 16]>,
    pub(super) meshes: SmallVec<[u32; 8]>,
}

impl<P: Point> Space<P> {
    /// The entities that are at most `radius` from `centre`, by ascending [index](Entity::index).
    /// One with a radius of its own is found if any part of it is.
    #[inline]
    pub fn within(&self, centre: P, radius: P::Coordinate) -> Within<'_, P> {
        let mut within = Within::empty(self, centre);
        if let Some(centre) = self.periods.reduce(centre).filter(|_| radius >= Coordinate::ZERO) {
            within.centre = centre;
            self.find_within(centre, radius, &mut within.slots);
        }
        within
    }

    fn find_within(&self, centre: P, radius: P::Coordinate, found: &mut Slots) {
        let periods = self.periods;
        at_current_width(
            #[inline(always)]
            || {
                let mut candidates = Candidates::default();
                for layer in &self.layers {
                    let window = Window::around(periods, centre, centre, radius + layer.reach);
                    self.list_candidates(layer.mesh, &window, &mut candidates);
                }
                self.test(
                    &candidates,
                    found,
                    #[inline(always)]
                    |position, own_radius| {
                        let gaps =
                            P::from_fn(|axis| periods.gap(axis, centre[axis], position[axis]));
                        is_within(gaps, radius + own_radius)
                    },
                );
                self.sort_by_index(found);
            },
        );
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
            if high[axis] - low[axis] >= periods.0[axis] {
                low[axis] = Coordinate::ZERO;
                high[axis] = periods.0[axis];
            } else {
                low[axis] = periods.reduce_along(axis, low[axis]);
                high[axis] = periods.reduce_along(axis, high[axis]);
            }
        }
        let is_split = |axis: usize| low[axis] > high[axis];
        let beyond = |axis| if is_split(axis) { high[axis] + periods.0[axis] } else { high[axis] };
        let mut candidates = Candidates::default();
        for layer in &self.layers {
            let window = Window::around(periods, low, P::from_fn(beyond), layer.reach);
            self.list_candidates(layer.mesh, &window, &mut candidates);
        }
        self.test(&candidates, &mut within.slots, |position, radius| {
            let gaps = P::from_fn(|axis| {
                let at = position[axis];
                let sides = u8::from(at >= low[axis]) + u8::from(at <= high[axis]);
                let gap =
                    periods.gap(axis, low[axis], at).at_most(periods.gap(axis, high[axis], at));
                if sides + u8::from(is_split(axis)) >= 2 { Coordinate::ZERO } else { gap }
            });
            is_within(gaps, radius)
        });
        self.sort_by_index(&mut within.slots);
        within
    }

    /// Each two entities that are at most `distance` apart, once: the one with the lower
    /// [index](Entity::index), and the other as seen from there. Both are in ascending order.
    ///
    /// The distance is between their surfaces, so 0 finds those that touch.
    pub fn pairs(&self, distance: P::Coordinate) -> impl Iterator<Item = (Entity, Near<P>)> {
        let mut slots: Vec<_> = (0..self.entities.len() as u32).collect();
        slots.retain(|slot| !self.is_hole(*slot) && distance >= Coordinate::ZERO);
        self.sort_many_by_index(&mut slots);
        slots.into_iter().flat_map(move |slot| {
            let first = self.entities[slot as usize];
            let all = self.within(self.position(slot), distance + self.radius(slot));
            all.filter(move |near| order_of(near.entity) > order_of(first))
                .map(move |near| (first, near))
        })
    }

    /// Adds the slots of every cell that the window covers, in a mesh and in its finer ones.
    #[inline(always)]
    pub(super) fn list_candidates(&self, mut mesh: u32, window: &Window<P>, list: &mut Candidates) {
        loop {
            self.list_window(&self.meshes[mesh as usize], window, list);
            let Some(finer) = list.meshes.pop() else { return };
            mesh = finer;
        }
    }

    #[inline(always)]
    pub(super) fn list_window(&self, mesh: &Mesh<P>, window: &Window<P>, list: &mut Candidates) {
        let (first, cells) = window.cells(mesh, 0);
        let (first_row, rows) = window.cells(mesh, 1);
        let (first_plane, planes) = window.cells(mesh, 2);
        let round = |axis: usize, at: u32| at.checked_sub(mesh.counts[axis]).unwrap_or(at);
        let end = mesh.counts[0].min(first + cells) as usize;
        let wrapped = (first + cells) as usize - end;
        for plane in first_plane..first_plane + planes {
            for row in first_row..first_row + rows {
                let start =
                    mesh.row_start(round(1, row), if P::AXES == 3 { round(2, plane) } else { 0 });
                self.list_cells(mesh, start + first as usize..start + end, list);
                if wrapped > 0 {
                    self.list_cells(mesh, start..start + wrapped, list);
                }
            }
        }
    }

    /// Adds the slots of consecutive cells, or their finer meshes.
    #[inline(always)]
    pub(super) fn list_cells(&self, mesh: &Mesh<P>, cells: Range<usize>, list: &mut Candidates) {
        let mut run = self.starts[cells.start]..self.starts[cells.end];
        let mut rest = cells;
        while mesh.has_extras
            && let Some(cell) = self.first_marked(&rest)
        {
            rest.start = cell + 1;
            match self.extra(cell) {
                Some(Extra::Mesh(finer)) => {
                    list.meshes.push(finer);
                    if run.start < self.starts[cell] {
                        list.runs.push(run.start..self.starts[cell]);
                    }
                    run.start = self.starts[cell + 1];
                }
                Some(Extra::Loose(first)) => self.chain(first).for_each(|it| list.loose.push(it)),
                None => {}
            }
        }
        if !run.is_empty() {
            list.runs.push(run);
        }
    }

    #[inline(always)]
    pub(super) fn first_marked(&self, cells: &Range<usize>) -> Option<usize> {
        let mut cell = cells.start;
        while cell < cells.end {
            let bits = self.marks[cell / 64] >> (cell % 64);
            if bits != 0 {
                return Some(cell + bits.trailing_zeros() as usize)
                    .filter(|cell| *cell < cells.end);
            }
            cell = (cell | 63) + 1;
        }
        None
    }

    /// Adds the candidates whose position and radius pass.
    #[inline(always)]
    pub(super) fn test(
        &self,
        candidates: &Candidates,
        found: &mut Slots,
        passes: impl Fn(P, P::Coordinate) -> bool,
    ) {
        #[inline(always)]
        fn lanes<T: Copy>(values: &[T], start: u32) -> [T; LANES] {
            *values[start as usize..].first_chunk().expect("padding follows the last run")
        }
        for run in &candidates.runs {
            let mut start = run.start;
            while start < run.end {
                let x = lanes(&self.coordinates[0], start);
                let y = lanes(&self.coordinates[1], start);
                let z = if P::AXES == 3 { lanes(&self.coordinates[2], start) } else { y };
                let radii =
                    if self.has_radii { lanes(&self.radii, start) } else { Default::default() };
                let mut passed = 0_u32;
                for lane in 0..LANES {
                    let position = P::from_fn(|axis| [x[lane], y[lane], z[lane]][axis]);
                    passed |= u32::from(passes(position, radii[lane])) << lane;
                }
                let in_run = (1 << (run.end - start).min(LANES as u32)) - 1;
                let (numbers, count) = &SET_LANES[(passed & in_run) as u8 as usize];
                found.spare(LANES).copy_from_slice(&numbers.map(|lane| start + u32::from(lane)));
                found.keep(usize::from(*count));
                start += LANES as u32;
            }
        }
        for &slot in &candidates.loose {
            found.spare(1)[0] = slot;
            found.keep(usize::from(passes(self.position(slot), self.radius(slot))));
        }
    }

    /// Puts the results into an order that does not show where the cells are.
    #[inline(always)]
    fn sort_by_index(&self, found: &mut Slots) {
        const BLOCK: usize = 16;
        let slots = found.as_mut_slice();
        let len = slots.len();
        if len > FEW {
            return self.sort_many_by_index(slots);
        }
        // Each result's rank is the number of lower keys. Counting has no branch to mispredict.
        let mut keys = [0; FEW];
        let mut unsorted = [0; FEW];
        for ((key, copy), slot) in keys.iter_mut().zip(&mut unsorted).zip(&*slots) {
            *key = self.entities[*slot as usize].index() as i32 ^ i32::MIN;
            *copy = *slot;
        }
        let mut total = 0;
        for (block, unsorted) in
            keys.as_chunks::<BLOCK>().0.iter().zip(unsorted[..len].chunks(BLOCK))
        {
            let mut ranks = [0_u32; BLOCK];
            for other in &keys[..len] {
                for lane in 0..BLOCK {
                    ranks[lane] += u32::from(*other < block[lane]);
                }
            }
            for (rank, slot) in ranks.iter().zip(unsorted) {
                slots[*rank as usize] = *slot;
                total += *rank as usize;
            }
        }
        // In a world that is nearly full, a transient entity can share its index, and so its rank.
        if 2 * total + len != len * len {
            slots.copy_from_slice(&unsorted[..len]);
            self.sort_many_by_index(slots);
        }
    }

    #[inline(never)]
    fn sort_many_by_index(&self, slots: &mut [u32]) {
        let entity = |slot: u32| self.entities[slot as usize];
        let key = |slot: &u32| {
            let entity = entity(*slot);
            u64::from(entity.index()) << 32
                | u64::from(entity.is_transient()) << 31
                | u64::from(*slot)
        };
        let mut keys: Vec<_> = slots.iter().map(key).collect();
        keys.sort_unstable();
        slots.iter_mut().zip(keys).for_each(|(slot, key)| *slot = key as u32 & (u32::MAX >> 1));
    }
}

/// What results are sorted by.
#[inline(always)]
fn order_of(entity: Entity) -> (u32, bool) {
    (entity.index(), entity.is_transient())
}

/// Whether an offset with these magnitudes is no longer than `reach`.
#[inline(always)]
fn is_within<P: Point>(gaps: P, reach: P::Coordinate) -> bool {
    // Squares can overflow or vanish, so they alone could pass a point that is outside the window.
    (length_squared(gaps) <= reach * reach) & on_all_axes::<P>(|axis| gaps[axis] <= reach)
}

impl<'s, P: Point> Within<'s, P> {
    #[inline(always)]
    fn empty(space: &'s Space<P>, centre: P) -> Self {
        Self { space, centre, slots: Slots::new(), next: 0 }
    }
}

impl<P: Point> Iterator for Within<'_, P> {
    type Item = Near<P>;

    #[inline(always)]
    fn next(&mut self) -> Option<Near<P>> {
        let slot = *self.slots.as_slice().get(self.next)?;
        self.next += 1;
        Some(self.space.near(self.centre, slot))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.slots.len() - self.next;
        (len, Some(len))
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Near<P>) -> B>(self, start: B, mut add: F) -> B {
        let slots = self.slots.as_slice()[self.next..].iter();
        slots.fold(start, |total, slot| add(total, self.space.near(self.centre, *slot)))
    }
}

impl<P: Point> ExactSizeIterator for Within<'_, P> {}

impl<P: Point> FusedIterator for Within<'_, P> {}

impl<P: Point> fmt::Debug for Within<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
