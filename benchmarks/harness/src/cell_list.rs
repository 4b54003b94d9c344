//! The floor of the searches for neighbours: a cell list that knows the radius and the bounds.

use crate::Contender;
use crate::workload::neighbours::{Listed, Point, Rebuilt, neighbours, tally};

pub fn contenders() -> Vec<Contender> {
    let plain = neighbours::<Listed<CellList<false>>>("floor/plain");
    [plain, neighbours::<Listed<CellList<true>>>("floor/branchless")].concat()
}

/// Points sorted by counting into cells as wide as the radius, so that a search reads three runs.
///
/// If `BRANCHLESS`, it writes every candidate to the list of results, and keeps those that are near.
struct CellList<const BRANCHLESS: bool> {
    radius: f32,
    /// The cells along each axis, with an empty border.
    width: usize,
    starts: Vec<u32>,
    cells: Vec<u32>,
    sorted: Vec<(Point, u32)>,
    found: Vec<u32>,
}

impl<const BRANCHLESS: bool> Rebuilt for CellList<BRANCHLESS> {
    fn new(side: f32, radius: f32) -> Self {
        let width = (side / radius) as usize + 3;
        let starts = vec![0; width * width + 1];
        Self { radius, width, starts, cells: Vec::new(), sorted: Vec::new(), found: Vec::new() }
    }

    fn search(&mut self, points: &[Point], centres: &[Point], tallies: &mut [u32]) {
        let Self { radius, width, .. } = *self;
        let scale = radius.recip();
        let cell_of = |point: &Point| {
            let [x, y] = point.map(|at| ((at * scale) as u32).min(width as u32 - 3) + 1);
            y * width as u32 + x
        };
        self.cells.clear();
        self.cells.extend(points.iter().map(cell_of));
        self.starts.fill(0);
        self.cells.iter().for_each(|cell| self.starts[*cell as usize] += 1);
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.sorted.resize(points.len(), Default::default());
        for ((point, cell), number) in points.iter().zip(&self.cells).zip(0..) {
            self.starts[*cell as usize] -= 1;
            self.sorted[self.starts[*cell as usize] as usize] = (*point, number);
        }

        self.found.resize(points.len() + 1, 0);
        let found = &mut self.found[..];
        for (centre, result) in centres.iter().zip(tallies) {
            let cell = cell_of(centre) as usize;
            let mut count = 0;
            for middle in [cell - width, cell, cell + width] {
                let run = self.starts[middle - 1] as usize..self.starts[middle + 2] as usize;
                for (point, number) in &self.sorted[run] {
                    let x = point[0] - centre[0];
                    let y = point[1] - centre[1];
                    let is_near = x * x + y * y <= radius * radius;
                    if BRANCHLESS || is_near {
                        found[count] = *number;
                        count += usize::from(is_near);
                    }
                }
            }
            *result = tally(&found[..count]);
        }
    }
}
