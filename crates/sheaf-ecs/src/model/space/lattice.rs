//! The cells of a grid: their numbers, and which are near each other.

/// The most cells that a grid may have.
const MOST_CELLS: i64 = 1 << 28;

/// A box of whole cells, numbered along the first axis first.
#[derive(Clone, Copy)]
pub(super) struct Lattice<const D: usize> {
    pub(super) size: [i32; D],
    pub(super) wraps: bool,
}

impl<const D: usize> Lattice<D> {
    /// How many cells there are, or why the size will not do.
    pub(super) fn count(size: [i32; D]) -> Result<usize, String> {
        const { assert!(D == 2 || D == 3, "a grid has two or three dimensions") };
        let cells = size.iter().fold(1_i64, |cells, side| cells.saturating_mul((*side).into()));
        if size.iter().any(|side| *side < 1) || cells > MOST_CELLS {
            return Err(format!(
                "a grid cannot have the size {size:?}\n\
                 help: give it at least 1 cell along each axis, and at most {MOST_CELLS} in all"
            ));
        }
        Ok(cells as usize)
    }

    #[inline(always)]
    pub(super) fn holds(&self, cell: [i32; D]) -> bool {
        (0..D).all(|axis| (cell[axis] as u32) < self.size[axis] as u32)
    }

    /// The same cell inside the box. `None` if it is outside one that does not wrap.
    #[inline(always)]
    pub(super) fn wrap(&self, cell: [i32; D]) -> Option<[i32; D]> {
        if self.holds(cell) {
            return Some(cell);
        }
        self.wraps.then(|| std::array::from_fn(|axis| cell[axis].rem_euclid(self.size[axis])))
    }

    /// As [`wrap`](Self::wrap), or else the nearest cell inside.
    #[inline(always)]
    pub(super) fn nearest(&self, cell: [i32; D]) -> [i32; D] {
        let nearest = |axis: usize| cell[axis].min(self.size[axis] - 1).max(0);
        self.wrap(cell).unwrap_or_else(|| std::array::from_fn(nearest))
    }

    #[inline(always)]
    pub(super) fn number(&self, cell: [i32; D]) -> Option<usize> {
        self.number_inside(cell).or_else(|| self.number_outside(cell))
    }

    #[inline(always)]
    pub(super) fn number_inside(&self, cell: [i32; D]) -> Option<usize> {
        let add = |number: u32, axis: usize| number * self.size[axis] as u32 + cell[axis] as u32;
        self.holds(cell).then(|| (0..D).rev().fold(0, add) as usize)
    }

    #[inline(never)]
    fn number_outside(&self, cell: [i32; D]) -> Option<usize> {
        self.number_inside(self.wrap(cell)?)
    }

    #[inline]
    pub(super) fn cell(&self, number: usize) -> [i32; D] {
        let mut rest = number as u32;
        self.size.map(|side| {
            let position = rest % side as u32;
            rest /= side as u32;
            position as i32
        })
    }

    /// Along one axis, the first cell within `radius` of `centre` and how many follow from there,
    /// going round. None is counted twice.
    #[inline(always)]
    pub(super) fn span(&self, centre: [i32; D], radius: u32, axis: usize) -> Span {
        if axis >= D {
            return Span { first: 0, count: 1, side: 1 };
        }
        let side = i64::from(self.size[axis]);
        let low = i64::from(centre[axis]) - i64::from(radius);
        let end = i64::from(centre[axis]) + i64::from(radius) + 1;
        let (first, count) = if self.wraps && (low < 0 || end > side) {
            (low.rem_euclid(side), side.min(end - low))
        } else {
            (low.max(0).min(side), (end.min(side) - low.max(0)).max(0))
        };
        Span { first: first as u32, count: count as u32, side: side as u32 }
    }
}

/// Consecutive cells along an axis that has `side` of them.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) first: u32,
    pub(super) count: u32,
    pub(super) side: u32,
}

impl Span {
    #[inline(always)]
    pub(super) fn positions(self) -> impl Iterator<Item = u32> + Clone {
        (self.first..self.first + self.count).map(move |at| at.checked_sub(self.side).unwrap_or(at))
    }
}
