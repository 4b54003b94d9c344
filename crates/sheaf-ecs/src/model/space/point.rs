//! The types of coordinates, and distances in a space that may wrap.

use std::fmt::Debug;
use std::ops::{Add, IndexMut, Mul, Neg, Sub};

#[cfg(target_arch = "x86_64")]
use crate::storage::avx2::balls::Wide;

/// Other CPUs test one point at a time.
#[cfg(not(target_arch = "x86_64"))]
pub trait Wide {}

#[cfg(not(target_arch = "x86_64"))]
impl<T> Wide for T {}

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
    + Wide
{
    const ZERO: Self;
    const HALF: Self;
    /// A part of a value that covers several roundings.
    const SLACK: Self;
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
            const SLACK: Self = 8.0 * $float::EPSILON;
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

/// How far a space reaches along each axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Periods<P> {
    /// It is infinite where the space does not wrap.
    pub(super) size: P,
    /// The least coordinate: 0 where it wraps, and elsewhere the least that is finite.
    lowest: P,
    /// More than a distance can be rounded by as it goes round.
    slack: P,
}

impl<P: Point> Periods<P> {
    pub(super) fn new(size: P) -> Self {
        let by_axis = |if_open: P::Coordinate, times_size: P::Coordinate| {
            P::from_fn(|axis| {
                if size[axis] < Coordinate::INFINITY { size[axis] * times_size } else { if_open }
            })
        };
        let lowest = by_axis(-P::Coordinate::MAX, Coordinate::ZERO);
        Self { size, lowest, slack: by_axis(Coordinate::ZERO, Coordinate::SLACK) }
    }

    pub(super) fn open() -> Self {
        Self::new(P::splat(Coordinate::INFINITY))
    }

    #[inline(always)]
    pub(super) fn wraps(self, axis: usize) -> bool {
        self.size[axis] < Coordinate::INFINITY
    }

    /// Whether a box is finite and lies within the edges.
    #[inline(always)]
    pub(super) fn holds(self, low: P, high: P) -> bool {
        on_all_axes::<P>(|axis| (low[axis] >= self.lowest[axis]) & (high[axis] < self.size[axis]))
    }

    /// Widens a box by `reach`, and by enough more to cover the rounding of any distance.
    #[inline(always)]
    pub(super) fn widen(self, low: P, high: P, reach: P::Coordinate) -> (P, P) {
        let reach = P::from_fn(|axis| reach + reach * Coordinate::SLACK + self.slack[axis]);
        (P::from_fn(|axis| low[axis] - reach[axis]), P::from_fn(|axis| high[axis] + reach[axis]))
    }

    /// The same place, from 0 up to but not including the size. `None` unless it is finite.
    #[inline(always)]
    pub(super) fn reduce(&self, point: P) -> Option<P> {
        // The sum turns -0.0 into 0.0, since a change from one to the other goes unnoticed.
        let point = P::from_fn(|axis| point[axis] + Coordinate::ZERO);
        if self.holds(point, point) { Some(point) } else { self.reduce_outside(point) }
    }

    #[cold]
    fn reduce_outside(&self, point: P) -> Option<P> {
        on_all_axes::<P>(|axis| point[axis].abs() < Coordinate::INFINITY)
            .then(|| P::from_fn(|axis| self.reduce_along(axis, point[axis])))
    }

    #[inline]
    pub(super) fn reduce_along(self, axis: usize, coordinate: P::Coordinate) -> P::Coordinate {
        if !self.wraps(axis) {
            return coordinate;
        }
        let rest = coordinate.rem_euclid(self.size[axis]) + Coordinate::ZERO;
        // The rest of a tiny negative number is rounded up to the size.
        if rest == self.size[axis] { Coordinate::ZERO } else { rest }
    }

    /// The shortest way between two reduced points.
    #[inline(always)]
    pub(super) fn offset(self, from: P, to: P) -> P {
        P::from_fn(|axis| {
            let size = self.size[axis];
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
        direct.at_most(self.size[axis] - direct)
    }
}
