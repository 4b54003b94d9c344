//! Walking over the slots of the cells that a box covers.

use std::ops::Range;

use smallvec::SmallVec;

use super::mesh::Mesh;
use super::{Extra, Space};
use crate::model::space::point::{Coordinate, Periods, Point};

/// The box that holds the centres which a search can find. Along an axis where it `wraps`, it is
/// everything from `low` up and everything from `high` down.
#[derive(Clone, Copy)]
pub(super) struct Window<P> {
    pub(super) low: P,
    pub(super) high: P,
    pub(super) wraps: [bool; 3],
}

impl<P: Point> Window<P> {
    /// The reduced points that lie within `reach` of a box, and enough more to cover rounding.
    #[inline(always)]
    pub(super) fn around(periods: Periods<P>, low: P, high: P, reach: P::Coordinate) -> Self {
        let (low, high) = periods.widen(low, high, reach);
        let mut window = Self { low, high, wraps: [false; 3] };
        for axis in (0..P::AXES).filter(|axis| periods.wraps(*axis)) {
            let size = periods.size[axis];
            let is_below = low[axis] < Coordinate::ZERO;
            let is_above = high[axis] >= size;
            // One that is over both edges covers everything as it is.
            window.wraps[axis] = is_below != is_above;
            window.low[axis] = if is_below & !is_above { low[axis] + size } else { low[axis] };
            window.high[axis] = if is_above & !is_below { high[axis] - size } else { high[axis] };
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

/// Tests the slots that a walk comes to, and keeps some.
pub(super) trait Sieve {
    fn test_run(&mut self, slots: Range<u32>);

    fn test_loose(&mut self, slot: u32);

    /// Whether it has kept so many that the walk can stop.
    fn is_full(&self) -> bool;
}

/// What a walk has put off.
#[derive(Default)]
struct Pending {
    runs: SmallVec<[Range<u32>; 8]>,
    meshes: SmallVec<[u32; 8]>,
}

impl<P: Point> Space<P> {
    /// Shows the sieve every cell that the window covers, in a mesh and in its finer ones.
    #[inline(always)]
    pub(super) fn walk(&self, mut mesh: u32, window: &Window<P>, sieve: &mut impl Sieve) {
        let mut pending = None;
        loop {
            self.walk_mesh(&self.meshes[mesh as usize], window, sieve, &mut pending);
            let Some(pending) = &mut pending else { return };
            while let Some(run) = pending.runs.pop() {
                sieve.test_run(run);
            }
            match pending.meshes.pop() {
                Some(finer) if !sieve.is_full() => mesh = finer,
                _ => return,
            }
        }
    }

    #[inline(always)]
    fn walk_mesh(
        &self,
        mesh: &Mesh<P>,
        window: &Window<P>,
        sieve: &mut impl Sieve,
        pending: &mut Option<Pending>,
    ) {
        let (first, cells) = window.cells(mesh, 0);
        let (first_row, rows) = window.cells(mesh, 1);
        let (first_plane, planes) = window.cells(mesh, 2);
        // The compiler drops all that concerns wrapping where it knows that there is none.
        let round = |axis: usize, at: u32| match at.checked_sub(mesh.counts[axis]) {
            Some(again) if window.wraps[axis] => again,
            _ => at,
        };
        // Cells past the end of a row are at its start, and get a second turn.
        let mut wrapped =
            if window.wraps[0] { (first + cells).saturating_sub(mesh.counts[0]) } else { 0 };
        let mut columns = first..first + cells - wrapped;
        while !columns.is_empty() {
            for plane in first_plane..first_plane + planes {
                let plane = if P::AXES == 3 { round(2, plane) } else { 0 };
                for row in first_row..first_row + rows {
                    let start = mesh.row_start(round(1, row), plane);
                    let mut cells = start + columns.start as usize..start + columns.end as usize;
                    let mut run = self.starts[cells.start]..self.starts[cells.end];
                    while mesh.has_extras
                        && let Some(cell) = self.first_marked(&cells)
                    {
                        cells.start = cell + 1;
                        match self.marked_extra(cell) {
                            Extra::Loose(first) => {
                                for slot in self.chain(first) {
                                    sieve.test_loose(slot);
                                }
                            }
                            Extra::Mesh(finer) => {
                                run.start = self.put_off(run.start, cell, finer, pending)
                            }
                        }
                    }
                    sieve.test_run(run);
                }
            }
            columns = 0..std::mem::take(&mut wrapped);
        }
    }

    /// Leaves a cell's finer mesh for later, with the slots before it from `start` on. Returns the
    /// slot after it.
    #[inline(never)]
    fn put_off(&self, start: u32, cell: usize, finer: u32, pending: &mut Option<Pending>) -> u32 {
        let pending = pending.get_or_insert_default();
        pending.meshes.push(finer);
        pending.runs.extend(Some(start..self.starts[cell]).filter(|run| !run.is_empty()));
        self.starts[cell + 1]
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
}
