//! Every search of a spatial index by brute force, for each type of point.

use sheaf_ecs::prelude::*;
use sheaf_ecs::space::Space;

use crate::{Dice, list};

/// How the points of one test lie, in a space of about 100 along each axis.
#[derive(Clone, Copy, Debug)]
pub enum Spread {
    Even,
    /// On whole numbers, so that there are ties and distances that are exactly the radius.
    Lattice,
    Clusters,
    Piles,
    Line,
    /// With outliers, infinities and NaNs.
    Wild,
    Scales,
}

impl Spread {
    pub const ALL: [Self; 7] = [
        Self::Even,
        Self::Lattice,
        Self::Clusters,
        Self::Piles,
        Self::Line,
        Self::Wild,
        Self::Scales,
    ];

    pub fn point<const D: usize>(self, dice: &mut Dice) -> [f64; D] {
        let centre = dice.pick(&[0.0, 20.0, 20.0, 20.0, 99.5]);
        let along = dice.between(0.0, 100.0);
        let scale = 0.5_f64.powi(dice.below(60) as i32);
        let odd = [1e9, -3e12, 1e30, -3e38, 1e300, 1e-42, -1e-9, -0.0, f64::NAN, f64::INFINITY];
        std::array::from_fn(|_| match self {
            Self::Lattice => dice.below(26) as f64 * 4.0,
            Self::Clusters if along < 90.0 => centre + dice.between(-0.5, 0.5),
            Self::Piles if along < 90.0 => centre,
            Self::Line => along,
            Self::Wild if dice.below(12) == 0 => dice.pick(&odd),
            Self::Wild => dice.between(-150.0, 250.0),
            Self::Scales => dice.between(0.0, 100.0) * scale,
            _ => dice.between(0.0, 100.0),
        })
    }
}

/// Defines a brute-force index in one type of float, so that it rounds as the real one must.
macro_rules! oracle {
    ($name:ident, $float:ident, $axes:literal) => {
        pub struct $name {
            pub size: [$float; $axes],
            pub spread: Spread,
            /// Each entity with its position and its radius.
            pub balls: Vec<(Entity, [$float; $axes], $float)>,
        }

        impl $name {
            pub fn point(spread: Spread, dice: &mut Dice) -> [$float; $axes] {
                spread.point(dice).map(|coordinate| coordinate as $float)
            }

            fn wrap(&self, point: [$float; $axes]) -> [$float; $axes] {
                std::array::from_fn(|axis| match self.size[axis] {
                    $float::INFINITY => point[axis],
                    size => point[axis].rem_euclid(size) % size,
                })
            }

            /// The entities that are somewhere, by index, with the shortest way to each.
            fn seen_from(&self, centre: [$float; $axes]) -> Vec<(Entity, [$float; $axes], $float)> {
                let is_finite = |point: [$float; $axes]| point.iter().all(|it| it.is_finite());
                let from = self.wrap(centre);
                let mut all = self.balls.clone();
                all.retain(|ball| is_finite(ball.1) && is_finite(centre));
                all.sort_by_key(|ball| ball.0.index());
                for (_, point, radius) in &mut all {
                    let to = self.wrap(*point);
                    *radius = radius.max(0.0);
                    *point = std::array::from_fn(|axis| match to[axis] - from[axis] {
                        direct if direct.abs() <= self.size[axis] / 2.0 => direct,
                        direct => direct - self.size[axis].copysign(direct),
                    });
                }
                all
            }

            fn square(offset: [$float; $axes]) -> $float {
                offset.iter().map(|part| part * part).sum()
            }

            fn reaches(offset: [$float; $axes], reach: $float) -> bool {
                Self::square(offset) <= reach * reach && offset.iter().all(|it| it.abs() <= reach)
            }

            pub fn check(&self, space: &Space<[$float; $axes]>, dice: &mut Dice) {
                assert_eq!(space.len(), self.seen_from([0.0; _]).len());
                for _ in 0..2 {
                    let centre = Self::point(self.spread, dice);
                    let all = self.seen_from(centre);
                    let radius =
                        dice.pick(&[0.0, 1e-6, 0.3, 4.0, 20.0, 49.99, 70.0, $float::INFINITY]);
                    let found = space.within(centre, radius);
                    let found: Vec<_> = found.map(|it| (it.entity, it.offset, it.radius)).collect();
                    let mut near = all.clone();
                    near.retain(|ball| Self::reaches(ball.1, radius + ball.2));
                    assert_eq!(found, near, "within {radius} of {centre:?}");

                    let mut nearest: Vec<_> =
                        all.iter().map(|it| (Self::square(it.1), it.0)).collect();
                    nearest.sort_by(|a, b| a.partial_cmp(b).unwrap());
                    nearest.truncate(dice.pick(&[0, 1, 3, 8, 60, usize::MAX]));
                    let brief = |near: Near<_>| (near.distance_squared, near.entity);
                    let found = space.nearest(centre, nearest.len()).into_iter().map(brief);
                    assert_eq!(Vec::from_iter(found), nearest, "nearest to {centre:?}");
                    let found = space.nearest_first(centre).take(nearest.len()).map(brief);
                    assert_eq!(Vec::from_iter(found), nearest, "outward from {centre:?}");
                }
                self.check_box(space, dice);
                self.check_ray(space, dice);
                if self.balls.len() < 50 || dice.below(60) == 0 {
                    self.check_pairs(space, dice.pick(&[0.0, 4.0, 30.0]));
                }
            }

            fn check_box(&self, space: &Space<[$float; $axes]>, dice: &mut Dice) {
                let low: [$float; $axes] =
                    std::array::from_fn(|_| dice.below(40) as $float * 4.0 - 40.0);
                let high = low.map(|low| low + dice.pick(&[0.0, 20.0, 40.0, 96.0, 100.0, 1e6]));
                let mut inside = self.balls.clone();
                inside.sort_by_key(|ball| ball.0.index());
                inside.retain(|(_, point, radius)| {
                    let at = self.wrap(*point);
                    let gap = |axis: usize| {
                        let size = self.size[axis];
                        let first = self.wrap(low)[axis];
                        let last = self.wrap(high)[axis];
                        let to = |face: $float| {
                            (at[axis] - face).abs().min(size - (at[axis] - face).abs())
                        };
                        let is_between = match first <= last {
                            true => first <= at[axis] && at[axis] <= last,
                            false => first <= at[axis] || at[axis] <= last,
                        };
                        if is_between || high[axis] - low[axis] >= size {
                            0.0
                        } else {
                            to(first).min(to(last))
                        }
                    };
                    point.iter().all(|it| it.is_finite())
                        && Self::reaches(std::array::from_fn(gap), radius.max(0.0))
                });
                let inside = list(inside.iter().map(|ball| ball.0));
                assert_eq!(list(space.in_box(low, high)), inside, "from {low:?} to {high:?}");
            }

            /// The formula here is another than the index's, so a graze may go either way.
            fn check_ray(&self, space: &Space<[$float; $axes]>, dice: &mut Dice) {
                let origin = Self::point(Spread::Lattice, dice);
                let mut direction = [0.0; $axes].map(|_| dice.pick(&[0.0, 1.0, -2.0, 0.37, -0.01]));
                direction[dice.below($axes)] = dice.pick(&[1.0, -1.0]);
                let length = dice.pick(&[0.0, 30.0, $float::INFINITY]);
                let thickness = dice.pick(&[0.0, 0.7, 9.0]);
                let ray = Ray::new(origin, direction).length(length).radius(thickness);
                let hits: Vec<_> = space.ray(ray).map(|hit| (hit.distance, hit.entity)).collect();
                assert!(hits.is_sorted_by(|a, b| a < b), "{ray:?} gave {hits:?}");

                let norm = direction.iter().map(|it| f64::from(*it).powi(2)).sum::<f64>().sqrt();
                let unit = direction.map(|it| f64::from(it) / norm);
                let round = |axis: usize| f64::from(self.size[axis]) / unit[axis].abs();
                let length = (0..$axes).map(round).fold(f64::from(length), f64::min);
                let mut shifts = vec![[0.0; $axes]];
                for axis in (0..$axes).filter(|axis| self.size[*axis].is_finite()) {
                    for shift in std::mem::take(&mut shifts) {
                        for copy in -2..=2 {
                            shifts.push(shift);
                            shifts.last_mut().unwrap()[axis] =
                                f64::from(copy) * f64::from(self.size[axis]);
                        }
                    }
                }
                let origin = self.wrap(origin);
                let tame = self.balls.iter().filter(|ball| ball.1.iter().all(|it| it.abs() < 1e4));
                for (entity, point, radius) in tame.take(4000 / shifts.len()) {
                    let point = self.wrap(*point);
                    let entry = |margin: f64| {
                        let reach = f64::from(radius.max(0.0)) + f64::from(thickness) + margin;
                        let entries = shifts.iter().filter(|_| reach >= 0.0).filter_map(|shift| {
                            let mut along = 0.0;
                            let mut square = 0.0;
                            for axis in 0..$axes {
                                let to =
                                    f64::from(point[axis]) + shift[axis] - f64::from(origin[axis]);
                                along += to * unit[axis];
                                square += to * to;
                            }
                            let root = (along * along - square + reach * reach).sqrt();
                            (along + root >= 0.0 && along - root <= length + margin)
                                .then_some(along - root)
                        });
                        entries.fold(f64::INFINITY, f64::min).max(0.0)
                    };
                    let hit = hits.iter().find(|hit| hit.1 == *entity);
                    let distance = hit.map_or(f64::INFINITY, |hit| hit.0.into());
                    let expected = entry(1e-3) - 1e-3..=entry(-1e-3) + 1e-3;
                    assert!(
                        expected.contains(&distance),
                        "{ray:?}, {point:?}: {distance}, {expected:?}"
                    );
                }
            }

            fn check_pairs(&self, space: &Space<[$float; $axes]>, distance: $float) {
                let mut expected = Vec::new();
                for (first, _, radius) in self.seen_from([0.0; _]) {
                    let centre = self.balls.iter().find(|ball| ball.0 == first).unwrap().1;
                    let later = self
                        .seen_from(centre)
                        .into_iter()
                        .filter(|it| it.0.index() > first.index());
                    let close = later.filter(|it| Self::reaches(it.1, distance + radius + it.2));
                    expected.extend(close.map(|it| (first, it.0, it.1)));
                }
                let pairs =
                    space.pairs(distance).map(|(first, near)| (first, near.entity, near.offset));
                assert_eq!(Vec::from_iter(pairs), expected, "pairs at {distance}");
            }
        }
    };
}

oracle!(Flat32, f32, 2);
oracle!(Flat64, f64, 2);
oracle!(Solid32, f32, 3);
oracle!(Solid64, f64, 3);
