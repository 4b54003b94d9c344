//! The types of coordinates, and distances in a space that may wrap.

use std::fmt::Debug;
use std::ops::{Add, IndexMut, Mul, Neg, Sub};

/// A position in space: `[f32; 2]`, `[f32; 3]`, `[f64; 2]` or `[f64; 3]`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a point",
    note = "a point is `[f32; 2]`, `[f32; 3]`, `[f64; 2]` or `[f64; 3]`; glam's vectors have `to_array`"
)]
pub trait Point: Plain + IndexMut<usize, Output = Self::Coordinate> {
    /// `f32` or `f64`.
    type Coordinate: Coordinate;
    /// 2 or 3.
    const AXES: usize;

    #[doc(hidden)]
    fn splat(value: Self::Coordinate) -> Self;

    #[doc(hidden)]
    #[inline(always)]
    fn from_fn(mut along: impl FnMut(usize) -> Self::Coordinate) -> Self {
        let mut point = Self::default();
        for axis in 0..Self::AXES {
            point[axis] = along(axis);
        }
        point
    }
}

/// Other crates cannot name this, and so cannot implement [`Point`].
pub trait Plain: Copy + Default + Debug + PartialEq + Send + Sync + 'static {}

/// What the searches need of `f32` and `f64`.
#[allow(missing_docs, reason = "no part of the API")]
pub trait Coordinate:
    Plain
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
{
    const ZERO: Self;
    const HALF: Self;
    const EPSILON: Self;
    const MAX: Self;
    const INFINITY: Self;
    const NAN: Self;

    fn narrow(value: f64) -> Self;
    fn abs(self) -> Self;
    fn is_nan(self) -> bool;
    fn rem_euclid(self, size: Self) -> Self;
    /// The nearest whole number, for a value from 0 to 2²². A cast would take several times as long.
    fn round_small(self) -> u32;

    /// The lesser of the two, or `self` if either is NaN.
    #[inline(always)]
    fn at_most(self, limit: Self) -> Self {
        if limit < self { limit } else { self }
    }

    /// The greater of the two, or `self` if either is NaN.
    #[inline(always)]
    fn at_least(self, limit: Self) -> Self {
        if limit > self { limit } else { self }
    }
}

macro_rules! coordinates {
    ($($float:ident)*) => {$(
        impl Plain for $float {}

        impl Coordinate for $float {
            const ZERO: Self = 0.0;
            const HALF: Self = 0.5;
            const EPSILON: Self = $float::EPSILON;
            const MAX: Self = $float::MAX;
            const INFINITY: Self = $float::INFINITY;
            const NAN: Self = $float::NAN;

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn abs(self) -> Self {
                $float::abs(self)
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                $float::is_nan(self)
            }

            #[inline]
            fn rem_euclid(self, size: Self) -> Self {
                $float::rem_euclid(self, size)
            }

            #[inline(always)]
            fn round_small(self) -> u32 {
                // From this power of two on, the lowest bit of a float stands for one.
                (self + 1.0 / $float::EPSILON).to_bits() as u32 & 0x7F_FFFF
            }
        }

        coordinates!(@point $float 2);
        coordinates!(@point $float 3);
    )*};
    (@point $float:ident $axes:literal) => {
        impl Plain for [$float; $axes] {}

        impl Point for [$float; $axes] {
            type Coordinate = $float;
            const AXES: usize = $axes;

            #[inline(always)]
            fn splat(value: $float) -> Self {
                [value; $axes]
            }
        }
    };
}

coordinates!(f32 f64);

#[inline(always)]
pub(super) fn length_squared<P: Point>(offset: P) -> P::Coordinate {
    let flat = offset[0] * offset[0] + offset[1] * offset[1];
    if P::AXES == 3 { flat + offset[2] * offset[2] } else { flat }
}

/// Whether `holds` for every axis. It has no early exit, so that a loop around it is vectorised.
#[inline(always)]
pub(super) fn on_all_axes<P: Point>(mut holds: impl FnMut(usize) -> bool) -> bool {
    holds(0) & holds(1) & (P::AXES == 2 || holds(2))
}

/// The size of a space along each axis, which is infinite where it does not wrap.
#[derive(Clone, Copy, Debug)]
pub(super) struct Periods<P>(pub(super) P);

impl<P: Point> Periods<P> {
    pub(super) fn open() -> Self {
        Self(P::splat(Coordinate::INFINITY))
    }

    #[inline(always)]
    pub(super) fn wraps(self, axis: usize) -> bool {
        self.0[axis] < Coordinate::INFINITY
    }

    /// The same place, from 0 up to but not including the size. `None` unless it is finite.
    #[inline(always)]
    pub(super) fn reduce(self, point: P) -> Option<P> {
        let is_inside = on_all_axes::<P>(|axis| {
            let lowest = if self.wraps(axis) { Coordinate::ZERO } else { -P::Coordinate::MAX };
            (point[axis] >= lowest) & (point[axis] < self.0[axis])
        });
        // The sum turns -0.0 into 0.0, since a change from one to the other goes unnoticed.
        let point = P::from_fn(|axis| point[axis] + Coordinate::ZERO);
        if is_inside { Some(point) } else { self.reduce_outside(point) }
    }

    #[inline(never)]
    fn reduce_outside(self, point: P) -> Option<P> {
        on_all_axes::<P>(|axis| point[axis].abs() < Coordinate::INFINITY)
            .then(|| P::from_fn(|axis| self.reduce_along(axis, point[axis])))
    }

    #[inline]
    pub(super) fn reduce_along(self, axis: usize, coordinate: P::Coordinate) -> P::Coordinate {
        if !self.wraps(axis) {
            return coordinate;
        }
        let rest = coordinate.rem_euclid(self.0[axis]) + Coordinate::ZERO;
        // The rest of a tiny negative number is rounded up to the size.
        if rest == self.0[axis] { Coordinate::ZERO } else { rest }
    }

    /// The shortest way between two reduced points.
    #[inline(always)]
    pub(super) fn offset(self, from: P, to: P) -> P {
        P::from_fn(|axis| {
            let size = self.0[axis];
            let direct = to[axis] - from[axis];
            let forward = if direct > size * Coordinate::HALF { size } else { Coordinate::ZERO };
            let back = if -direct > size * Coordinate::HALF { size } else { Coordinate::ZERO };
            direct - forward + back
        })
    }

    /// The magnitude of the [`offset`](Self::offset) along one axis, in fewer steps.
    #[inline(always)]
    pub(super) fn gap(self, axis: usize, from: P::Coordinate, to: P::Coordinate) -> P::Coordinate {
        let direct = (to - from).abs();
        direct.at_most(self.0[axis] - direct)
    }
}
