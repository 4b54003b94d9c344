//! Finding the entities that are nearest to a point.

use std::f64::consts::PI;

use super::mesh::{Bounds, Mesh};
use super::outward::{Measure, Outward, bits};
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
        let Some(centre) = self.periods.reduce(centre) else { return Vec::new() };
        let guess = self.nearest_by_guess(centre, count);
        guess.unwrap_or_else(|| self.outward_from(centre).take(count).collect())
    }

    /// Every entity, in the order of [`nearest`](Self::nearest). The work is done as they are asked
    /// for, so this finds the nearest that pass any test.
    pub fn nearest_first(&self, centre: P) -> impl Iterator<Item = Near<P>> {
        let centre = self.periods.reduce(centre);
        // The first few are often all that is wanted.
        let first = centre.and_then(|centre| self.nearest_by_guess(centre, 4)).unwrap_or_default();
        let known = first.len();
        let rest = centre.into_iter().flat_map(move |centre| self.outward_from(centre).skip(known));
        first.into_iter().chain(rest)
    }

    fn outward_from(&self, centre: P) -> impl Iterator<Item = Near<P>> {
        let search = Outward::new(self, Distance { periods: self.periods, centre });
        search.map(move |(slot, _)| {
            self.slots().near(slot, self.periods.offset(centre, self.position(slot)))
        })
    }

    /// Tries the radius that should hold a few more than `count`, to judge by the points nearby. That
    /// is several times as fast, but gives up if the guess is far off.
    fn nearest_by_guess(&self, centre: P, count: usize) -> Option<Vec<Near<P>>> {
        let wanted = 1.25 * count as f64 + 3.0;
        let ball = wanted / self.density_at(centre)?;
        let mut guess = if P::AXES == 2 { (ball / PI).sqrt() } else { (ball * 0.75 / PI).cbrt() };
        for _ in 0..3 {
            let radius = P::Coordinate::narrow(guess);
            let limit = radius * radius;
            if limit == Coordinate::INFINITY || limit.is_nan() {
                return None;
            }
            let found = self.within_limit(centre, radius, count.saturating_mul(4).max(128))?;
            let mut nearest = Vec::with_capacity(found.len());
            // Every point that is left out is strictly farther than those that are kept.
            nearest.extend(found.filter(|near| near.distance_squared < limit));
            if nearest.len() >= count.min(self.len) {
                nearest.sort_unstable_by_key(|near| (bits(near.distance_squared), near.entity));
                nearest.truncate(count);
                return Some(nearest);
            }
            guess *= 1.4;
        }
        None
    }

    /// Roughly how many points there are in a unit of space around `centre`.
    fn density_at(&self, centre: P) -> Option<f64> {
        let mut mesh = &self.meshes[self.layers.first()?.mesh as usize];
        let cell_in = |mesh: &Mesh<P>| mesh.first_cell + mesh.cell_of(centre) as usize;
        while let Some(Extra::Mesh(finer)) = self.extra(cell_in(mesh)) {
            mesh = &self.meshes[finer as usize];
        }
        let first = cell_in(mesh).saturating_sub(3).max(mesh.first_cell);
        let end = (cell_in(mesh) + 4).min(mesh.first_cell + mesh.cell_count());
        let points = f64::from(self.starts[end] - self.starts[first]).max(1.0);
        let cells_per_unit: f64 = (0..P::AXES).map(|axis| mesh.scale[axis].into()).product();
        Some(points / (end - first) as f64 * cells_per_unit)
    }
}
