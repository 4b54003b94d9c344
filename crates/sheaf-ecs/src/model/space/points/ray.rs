//! Finding what a ray hits.

use smallvec::SmallVec;

use super::Space;
use super::mesh::Bounds;
use super::outward::{Measure, Outward};
use crate::base::entity::Entity;
use crate::model::space::point::{Coordinate, Point};

/// A half-line to search along, for [`Space::ray`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Ray<P: Point> {
    origin: P,
    direction: P,
    length: P::Coordinate,
    radius: P::Coordinate,
}

impl<P: Point> Ray<P> {
    /// A ray with no end and no thickness. The direction may have any length but 0.
    pub fn new(origin: P, direction: P) -> Self {
        Self { origin, direction, length: Coordinate::INFINITY, radius: Coordinate::ZERO }
    }

    /// Ends the ray at this distance from its origin.
    pub fn length(self, length: P::Coordinate) -> Self {
        Self { length, ..self }
    }

    /// Makes it the path of a ball with this radius, which can hit points too.
    pub fn radius(self, radius: P::Coordinate) -> Self {
        Self { radius, ..self }
    }
}

/// An entity that a ray has hit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit<P: Point> {
    /// The entity.
    pub entity: Entity,
    /// How far the ray had gone when it first touched the entity; 0 if it began inside.
    pub distance: P::Coordinate,
}

impl<P: Point> From<RayHit<P>> for Entity {
    #[inline(always)]
    fn from(hit: RayHit<P>) -> Self {
        hit.entity
    }
}

/// A plane has 0 as the third coordinate.
type Vector = [f64; 3];

fn widen<P: Point>(point: P) -> Vector {
    std::array::from_fn(|axis| if axis < P::AXES { point[axis].into() } else { 0.0 })
}

#[inline]
fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The distance along a ray.
struct Path {
    /// Where the ray begins, as seen from each copy of a wrapping space that it passes.
    origins: SmallVec<[Vector; 4]>,
    /// Its length is 1.
    direction: Vector,
    length: f64,
    radius: f64,
}

impl Path {
    #[inline]
    fn to_ball(&self, origin: Vector, centre: Vector, radius: f64) -> Option<f64> {
        let offset: Vector = std::array::from_fn(|axis| centre[axis] - origin[axis]);
        let along = dot(offset, self.direction);
        let across: Vector =
            std::array::from_fn(|axis| offset[axis] - along * self.direction[axis]);
        let reach = radius + self.radius;
        // It is NaN for a miss, which then fails the test below.
        let half_chord = (reach * reach - dot(across, across)).sqrt();
        let entry = (along - half_chord).max(0.0);
        (along + half_chord >= 0.0 && entry <= self.length).then_some(entry)
    }

    #[inline]
    fn to_box(&self, origin: Vector, low: Vector, high: Vector, reach: f64) -> Option<f64> {
        let reach = reach + self.radius;
        let farthest =
            |axis: usize| (low[axis] - origin[axis]).abs().max((high[axis] - origin[axis]).abs());
        // The margin covers all rounding in `to_ball`, and the squares that vanish there.
        let reach =
            reach + (reach + (0..3).map(farthest).sum::<f64>()) * 32.0 * f64::EPSILON + 1e-150;
        if (reach * reach).is_infinite() {
            return Some(0.0);
        }
        let mut entry = 0.0_f64;
        let mut exit = self.length;
        for axis in 0..3 {
            let first = (low[axis] - origin[axis] - reach) / self.direction[axis];
            let second = (high[axis] - origin[axis] + reach) / self.direction[axis];
            entry = entry.max(first.min(second));
            exit = exit.min(first.max(second));
        }
        (entry <= exit && entry < f64::INFINITY).then_some(entry)
    }
}

impl<P: Point> Measure<P> for Path {
    const IGNORES_RADII: bool = false;

    fn of_ball(&self, centre: P, radius: P::Coordinate) -> Option<P::Coordinate> {
        let to_ball = |origin: &Vector| self.to_ball(*origin, widen(centre), radius.into());
        self.origins.iter().filter_map(to_ball).reduce(f64::min).map(Coordinate::narrow)
    }

    fn of_box(
        &self,
        Bounds { low, high }: Bounds<P>,
        reach: P::Coordinate,
    ) -> Option<P::Coordinate> {
        let to_box = |origin: &Vector| self.to_box(*origin, widen(low), widen(high), reach.into());
        self.origins.iter().filter_map(to_box).reduce(f64::min).map(Coordinate::narrow)
    }
}

impl<P: Point> Space<P> {
    /// The entities that a ray hits, from the first on; ties go by handle. The work is done as they
    /// are asked for.
    ///
    /// In a space that wraps, the ray ends once it has gone all the way round along any axis.
    pub fn ray(&self, ray: Ray<P>) -> impl Iterator<Item = RayHit<P>> {
        let direction = widen(ray.direction);
        let largest = direction.into_iter().map(f64::abs).fold(0.0, f64::max);
        let scaled = direction.map(|part| part / largest);
        let mut path = Path {
            origins: self.periods.reduce(ray.origin).map(widen).into_iter().collect(),
            direction: scaled.map(|part| part / dot(scaled, scaled).sqrt()),
            length: ray.length.into(),
            radius: ray.radius.into(),
        };
        let is_valid = path.length >= 0.0 && path.radius >= 0.0 && !dot(scaled, scaled).is_nan();
        if is_valid {
            self.unroll(&mut path);
        } else {
            path.origins.clear();
        }
        Outward::new(self, path).map(|(slot, distance)| RayHit {
            entity: self.entities[slot as usize],
            distance: Coordinate::narrow(distance),
        })
    }

    /// Ends a path after one round, and gives it an origin for each copy of the space that it nears.
    fn unroll(&self, path: &mut Path) {
        let sizes = widen(self.periods.size);
        let wrapping = || (0..P::AXES).filter(|axis| self.periods.wraps(*axis));
        let round = |axis: usize| sizes[axis] / path.direction[axis].abs();
        path.length = wrapping().map(round).fold(path.length, f64::min);
        let largest = self.layers.iter().map(|layer| layer.reach.into()).fold(0.0, f64::max);
        for axis in wrapping() {
            let size = sizes[axis];
            // Only the nearest copy of a ball counts, however large it is.
            let reach = (largest + path.radius).min(size / 2.0) + size * 1e-9;
            let travel =
                if path.direction[axis] == 0.0 { 0.0 } else { path.direction[axis] * path.length };
            for origin in std::mem::take(&mut path.origins) {
                let first = ((origin[axis] + travel.min(0.0) - reach) / size).floor().max(-2.0);
                let last = ((origin[axis] + travel.max(0.0) + reach) / size).floor().min(2.0);
                for copy in first as i32..=last as i32 {
                    let mut shifted = origin;
                    shifted[axis] -= f64::from(copy) * size;
                    path.origins.push(shifted);
                }
            }
        }
    }
}
