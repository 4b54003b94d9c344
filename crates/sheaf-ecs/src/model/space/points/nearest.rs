//! Finding the entities that are nearest to a point.

use super::mesh::Bounds;
use super::outward::{Measure, Outward, bits};
use super::within::{Candidates, Slots, Window};
use super::{Extra, Near, Space};
use crate::model::space::point::{Coordinate, Periods, Point, length_squared};

/// The square of the distance from a centre.
struct Distance<P> {
    periods: Periods<P>,
    centre: P,
}

impl<P: Point> Distance<P> {
    #[inline(always)]
    fn gaps(&self, point: P) -> P {
        P::from_fn(|axis| self.periods.gap(axis, self.centre[axis], point[axis]))
    }
}

impl<P: Point> Measure<P> for Distance<P> {
    const IGNORES_RADII: bool = true;

    #[inline]
    fn of_ball(&self, centre: P, _: P::Coordinate) -> Option<P::Coordinate> {
        Some(length_squared(self.gaps(centre)))
    }

    #[inline]
    fn of_box(&self, Bounds { low, high }: Bounds<P>, _: P::Coordinate) -> Option<P::Coordinate> {
        let to_low = self.gaps(low);
        let to_high = self.gaps(high);
        Some(length_squared(P::from_fn(|axis| {
            let is_inside = low[axis] <= self.centre[axis] && self.centre[axis] <= high[axis];
            if is_inside { Coordinate::ZERO } else { to_low[axis].at_most(to_high[axis]) }
        })))
    }
}

impl<P: Point> Space<P> {
    /// The `count` entities whose positions are nearest to `centre`, or all if there are fewer. The
    /// nearest comes first, and ties go by handle.
    pub fn nearest(&self, centre: P, count: usize) -> Vec<Near<P>> {
        let guess = self.periods.reduce(centre).and_then(|it| self.nearest_by_guess(it, count));
        guess.unwrap_or_else(|| self.nearest_first(centre).take(count).collect())
    }

    /// Every entity, in the order of [`nearest`](Self::nearest). The work is done as they are asked
    /// for, so this finds the nearest that pass any test.
    pub fn nearest_first(&self, centre: P) -> impl Iterator<Item = Near<P>> {
        let reduced = self.periods.reduce(centre);
        let centre = reduced.unwrap_or(centre);
        let search =
            Outward::new(self, Distance { periods: self.periods, centre }, reduced.is_some());
        search.map(move |(slot, _)| self.near(centre, slot))
    }

    /// Tries the radius that should hold a few more than `count`, to judge by the cell's size. That
    /// is several times as fast, but gives up if the guess is far off.
    fn nearest_by_guess(&self, centre: P, count: usize) -> Option<Vec<Near<P>>> {
        let mut mesh = &self.meshes[self.layers.first()?.mesh as usize];
        while let Some(Extra::Mesh(finer)) =
            self.extra(mesh.first_cell + mesh.cell_of(centre) as usize)
        {
            mesh = &self.meshes[finer as usize];
        }
        let cells = count as f64 + 4.0;
        let density = (0..P::AXES).map(|axis| mesh.scale[axis].into()).product::<f64>();
        let ball = if P::AXES == 2 {
            (cells / density / 2.8).sqrt()
        } else {
            (cells / density / 3.7).cbrt()
        };
        let radius = P::Coordinate::narrow(ball);
        if !(radius * radius > Coordinate::ZERO && radius * radius < Coordinate::INFINITY) {
            return None;
        }
        let mut candidates = Candidates::default();
        let window = Window::around(self.periods, centre, centre, radius);
        // A finer mesh in the window may hold any number of points.
        for layer in &self.layers {
            self.list_some_candidates(layer.mesh, &window, &mut candidates, 16.0 * cells)?;
        }
        let distance = Distance { periods: self.periods, centre };
        let mut found = Slots::new();
        // A point that the test leaves out is strictly farther than any that it keeps.
        let limit = radius * radius;
        self.test(&candidates, &mut found, |position, _| {
            length_squared(distance.gaps(position)) < limit
        });
        let mut nearest: Vec<_> =
            found.as_slice().iter().map(|slot| self.near(centre, *slot)).collect();
        nearest.sort_unstable_by_key(|near| (bits(near.distance_squared), near.entity));
        nearest.truncate(count);
        (nearest.len() == count).then_some(nearest)
    }

    /// As [`list_candidates`](Self::list_candidates), but fails once there are more than `most`.
    fn list_some_candidates(
        &self,
        mut mesh: u32,
        window: &Window<P>,
        list: &mut Candidates,
        most: f64,
    ) -> Option<()> {
        loop {
            self.list_window(&self.meshes[mesh as usize], window, list);
            let slots = list.runs.iter().map(|run| run.len()).sum::<usize>() + list.loose.len();
            if (slots + super::CROWD * list.meshes.len()) as f64 > most {
                return None;
            }
            let Some(finer) = list.meshes.pop() else { return Some(()) };
            mesh = finer;
        }
    }
}
