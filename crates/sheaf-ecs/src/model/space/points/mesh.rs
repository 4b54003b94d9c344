//! One uniform division of space into cells, and choosing it to suit some points.

use crate::model::space::point::{Coordinate, Point};

/// Cells are this much narrower along the first axis. A search pays for each row of cells that it
/// visits, but not for the cells in a row, so narrow ones only fit it more closely.
const NARROWING: f64 = 3.0;
const MOST_CELLS_PER_AXIS: f64 = (1 << 20) as f64;

/// A box, with its faces.
#[derive(Clone, Copy)]
pub(super) struct Bounds<P> {
    pub(super) low: P,
    pub(super) high: P,
}

impl<P: Point> Bounds<P> {
    pub(super) fn empty() -> Self {
        Self { low: P::splat(Coordinate::INFINITY), high: P::splat(-P::Coordinate::INFINITY) }
    }

    #[inline(always)]
    pub(super) fn include(&mut self, point: P) {
        self.low = P::from_fn(|axis| self.low[axis].at_most(point[axis]));
        self.high = P::from_fn(|axis| self.high[axis].at_least(point[axis]));
    }

    /// The part of the box that holds the bulk of `count` points, without far outliers.
    pub(super) fn trimmed(self, count: usize, point: impl Fn(usize) -> P) -> Self {
        // An outlier has to be in each of several samples to be inside all of their boxes.
        let mut shared = self;
        let mut draw = 0_u32;
        for _ in 0..3 {
            let mut sample = Self::empty();
            for _ in 0..16 {
                // Steps of the golden ratio spread evenly, and keep in step with no lattice.
                draw = draw.wrapping_add(0x9E37_79B9);
                sample.include(point(((u64::from(draw) * count as u64) >> 32) as usize));
            }
            shared.low = P::from_fn(|axis| shared.low[axis].at_least(sample.low[axis]));
            shared.high = P::from_fn(|axis| shared.high[axis].at_most(sample.high[axis]));
        }
        let mut trimmed = self;
        for axis in (0..P::AXES).filter(|axis| shared.low[*axis] < shared.high[*axis]) {
            let margin = (shared.high[axis] - shared.low[axis]) * Coordinate::HALF;
            trimmed.low[axis] = self.low[axis].at_least(shared.low[axis] - margin);
            trimmed.high[axis] = self.high[axis].at_most(shared.high[axis] + margin);
        }
        trimmed
    }
}

/// Cells of one size, numbered along the first axis first. The outermost reach to infinity.
#[derive(Clone)]
pub(super) struct Mesh<P: Point> {
    /// The middle of the first cell.
    origin: P,
    /// Cells per unit of length, or 0 along an axis that has only one.
    pub(super) scale: P,
    /// The position of the last cell.
    last: P,
    /// How many cells there are along each axis. A plane has one along the third.
    pub(super) counts: [u32; 3],
    /// The number of its first cell among those of all meshes.
    pub(super) first_cell: usize,
    /// None of its points is outside these.
    pub(super) bounds: Bounds<P>,
    /// Whether any of its cells is marked.
    pub(super) has_extras: bool,
    /// Whether its one run of slots has a single position, and is sorted by entity.
    pub(super) is_pile: bool,
}

impl<P: Point> Mesh<P> {
    pub(super) fn single_cell(bounds: Bounds<P>) -> Self {
        Self {
            origin: P::default(),
            scale: P::default(),
            last: P::default(),
            counts: [1; 3],
            first_cell: 0,
            bounds,
            has_extras: false,
            is_pile: false,
        }
    }

    /// A mesh that divides `bulk` into about so many cells.
    pub(super) fn new(bounds: Bounds<P>, bulk: Bounds<P>, cells: f64) -> Self {
        // Within this limit, no difference of coordinates and no scale overflows.
        let limit = P::Coordinate::MAX.into() / 4.0;
        let clamped = |coordinate: P::Coordinate| f64::clamp(coordinate.into(), -limit, limit);
        let mut extents = [0.0; 3];
        for (axis, extent) in extents.iter_mut().enumerate().take(P::AXES) {
            *extent = clamped(bulk.high[axis]) - clamped(bulk.low[axis]);
        }
        let mut mesh = Self::single_cell(bounds);
        for (axis, count) in divide(extents, cells).into_iter().enumerate() {
            if count > 1 {
                let scale = (f64::from(count) / extents[axis]).min(limit);
                mesh.counts[axis] = count;
                mesh.last[axis] = Coordinate::narrow(f64::from(count - 1));
                mesh.scale[axis] = Coordinate::narrow(scale);
                mesh.origin[axis] = Coordinate::narrow(clamped(bulk.low[axis]) + 0.5 / scale);
            }
        }
        mesh
    }

    pub(super) fn cell_count(&self) -> usize {
        self.counts.iter().map(|count| *count as usize).product()
    }

    /// The position of a coordinate's cell along one axis. It never falls as the coordinate rises.
    #[inline(always)]
    pub(super) fn along(&self, axis: usize, coordinate: P::Coordinate) -> u32 {
        let cells = (coordinate - self.origin[axis]) * self.scale[axis];
        // An infinite coordinate on an axis of one cell gives NaN, and so 0.
        P::Coordinate::ZERO.at_least(cells).at_most(self.last[axis]).round_small()
    }

    #[inline(always)]
    pub(super) fn cell_of(&self, point: P) -> u32 {
        let plane = if P::AXES == 3 { self.along(2, point[2]) } else { 0 };
        let row = plane * self.counts[1] + self.along(1, point[1]);
        row * self.counts[0] + self.along(0, point[0])
    }

    /// The number of the first cell of a row among those of all meshes.
    #[inline(always)]
    pub(super) fn row_start(&self, row: u32, plane: u32) -> usize {
        self.first_cell + ((plane * self.counts[1] + row) * self.counts[0]) as usize
    }

    /// A box around every point in the cells from `first` to `last` along each axis.
    pub(super) fn bounds_of(&self, first: [u32; 3], last: [u32; 3]) -> Bounds<P> {
        let slack = P::Coordinate::SLACK.into();
        let mut bounds = self.bounds;
        for axis in 0..P::AXES {
            let at = |cells: f64| {
                self.origin[axis] + Coordinate::narrow(cells / self.scale[axis].into())
            };
            if first[axis] > 0 {
                let face = at((f64::from(first[axis]) - 0.5) * (1.0 - slack));
                bounds.low[axis] = bounds.low[axis].at_least(face);
            }
            if last[axis] + 1 < self.counts[axis] {
                let face = at((f64::from(last[axis]) + 0.5) * (1.0 + slack));
                bounds.high[axis] = bounds.high[axis].at_most(face);
            }
        }
        bounds
    }
}

/// How many cells each axis gets, so that there are about `cells` of the right shape.
fn divide(extents: [f64; 3], cells: f64) -> [u32; 3] {
    let longest = extents.into_iter().fold(f64::MIN_POSITIVE, f64::max);
    let mut shares = extents.map(|extent| extent / longest);
    shares[0] *= NARROWING;
    loop {
        let divided = || shares.into_iter().filter(|share| *share > 0.0);
        let volume = divided().product::<f64>() / cells.max(1.0);
        let side = volume.powf(1.0 / divided().count().max(1) as f64).max(1e-12);
        // An axis that is thinner than a cell is not divided, which leaves more for the others.
        match shares.iter().position(|share| 0.0 < *share && *share < side) {
            Some(thin) => shares[thin] = 0.0,
            None => {
                return shares.map(|it| (it / side + 0.5).clamp(1.0, MOST_CELLS_PER_AXIS) as u32);
            }
        }
    }
}
