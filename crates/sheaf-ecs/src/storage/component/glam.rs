//! Splits glam's vectors and quaternions into a column per coordinate.

#![allow(unsafe_code)]
#![allow(missing_docs, reason = "each field is the column of the coordinate of its name")]

use super::{Borrow, Field, LaneLayout, Pick, Split};

/// The columns of a two-coordinate type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Xy<S> {
    pub x: S,
    pub y: S,
}

/// The columns of a three-coordinate type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Xyz<S> {
    pub x: S,
    pub y: S,
    pub z: S,
}

/// The columns of a four-coordinate type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Xyzw<S> {
    pub x: S,
    pub y: S,
    pub z: S,
    pub w: S,
}

type Whole = Pick<false>;

macro_rules! split {
    ($slices:ident $lanes:literal $axes:tt: $($vector:ident of $scalar:ty),*) => {
        $(split!(@one $vector $scalar, $slices $lanes $axes);)*
    };
    (@one $vector:ident $scalar:ty, $slices:ident $lanes:literal [$($axis:ident $lane:literal),*]) => {
        // SAFETY: glam lays these types out as their coordinates in order, and any are valid.
        unsafe impl Split for glam::$vector {
            type Pointers = [*mut u8; $lanes];
            type Slices<'a, B: Borrow> = $slices<B::Slice<'a, $scalar>>;
            const LANES: usize = $lanes;
            const NULL: Self::Pointers = [std::ptr::null_mut(); $lanes];

            #[inline(always)]
            fn each_lane(offset: usize, visit: &mut impl FnMut(LaneLayout)) {
                $(<Whole as Field<$scalar>>::each_lane(offset + $lane * size_of::<$scalar>(), visit);)*
            }

            #[inline(always)]
            unsafe fn gather(lanes: &[*mut u8], row: usize) -> Self {
                // SAFETY: each lane is an array of one coordinate, in which the rows are free for this access.
                Self::from_array(unsafe { [$(Whole::gather(&lanes[$lane..], row)),*] })
            }

            #[inline(always)]
            unsafe fn scatter(self, lanes: &[*mut u8], row: usize) {
                // SAFETY: each lane is an array of one coordinate, in which the rows are free for this access.
                unsafe { $(Whole::scatter(self.$axis, &lanes[$lane..], row);)* }
            }

            #[inline(always)]
            unsafe fn slices<'a, B: Borrow>(lanes: &[*mut u8], row: usize, len: usize) -> Self::Slices<'a, B> {
                // SAFETY: each lane is an array of one coordinate, in which the rows are free for this access.
                unsafe {
                    $slices { $($axis: <Whole as Field<$scalar>>::slices::<B>(&lanes[$lane..], row, len)),* }
                }
            }
        }
    };
}

split!(Xy 2 [x 0, y 1]: Vec2 of f32, DVec2 of f64, IVec2 of i32, UVec2 of u32);
split!(Xy 2 [x 0, y 1]: I8Vec2 of i8, U8Vec2 of u8, I16Vec2 of i16, U16Vec2 of u16, I64Vec2 of i64, U64Vec2 of u64);
split!(Xyz 3 [x 0, y 1, z 2]: Vec3 of f32, Vec3A of f32, DVec3 of f64, IVec3 of i32, UVec3 of u32);
split!(Xyz 3 [x 0, y 1, z 2]: I8Vec3 of i8, U8Vec3 of u8, I16Vec3 of i16, U16Vec3 of u16, I64Vec3 of i64, U64Vec3 of u64);
split!(Xyzw 4 [x 0, y 1, z 2, w 3]: Vec4 of f32, DVec4 of f64, IVec4 of i32, UVec4 of u32, Quat of f32, DQuat of f64);
split!(Xyzw 4 [x 0, y 1, z 2, w 3]: I8Vec4 of i8, U8Vec4 of u8, I16Vec4 of i16, U16Vec4 of u16, I64Vec4 of i64, U64Vec4 of u64);
