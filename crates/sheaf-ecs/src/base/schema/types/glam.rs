//! `Data` for glam's vectors, quaternions, matrices and affine transforms, as records.

use glam::*;

use super::data_as;
use crate::base::schema::codec::{Codec, encoded};
use crate::base::schema::describe::Describer;
use crate::base::schema::graph::{FieldNode, Fields, Kind};
use crate::base::schema::places::places;

/// A field whose default is `value`, so that a rotation that is left out is the identity.
fn field<T: Codec>(types: &mut Describer, name: &str, value: T) -> FieldNode {
    let default = encoded(|out| value.encode(out));
    FieldNode::new(name, "", &[], T::describe(types)).or_default(default.ok())
}

macro_rules! record {
    ($ty:ident as $repr:ty, $into:expr, $from:expr, [$($field:ident)*] $(, $places:expr)?) => {
        data_as!([] $ty as $repr, $into, $from, |types| {
            types.plain::<$ty>(|types| {
                let default = $ty::default();
                let fields = vec![$(field(types, stringify!($field), default.$field)),*];
                Kind::Record(Fields::new(fields, &[]))
            })
        } $(, $places)?);
    };
}

macro_rules! vector {
    ($ty:ident as [$scalar:ty; $len:literal], [$($field:ident)*]) => {
        record!($ty as [$scalar; $len], Into::into, $ty::from_array, [$($field)*],
            places!(coordinates $scalar: $($field)*));
    };
}

macro_rules! vectors {
    ($($scalar:ty: $two:ident $three:ident $four:ident),*) => {$(
        vector!($two as [$scalar; 2], [x y]);
        vector!($three as [$scalar; 3], [x y z]);
        vector!($four as [$scalar; 4], [x y z w]);
    )*};
}

macro_rules! matrices {
    ($($ty:ident as $repr:ty, $fields:tt;)*) => {$(
        record!($ty as $repr, |m: $ty| m.to_cols_array(), |a| $ty::from_cols_array(&a), $fields);
    )*};
}

vectors!(f32: Vec2 Vec3 Vec4, f64: DVec2 DVec3 DVec4, bool: BVec2 BVec3 BVec4);
vectors!(i8: I8Vec2 I8Vec3 I8Vec4, i16: I16Vec2 I16Vec3 I16Vec4);
vectors!(i32: IVec2 IVec3 IVec4, i64: I64Vec2 I64Vec3 I64Vec4);
vectors!(u8: U8Vec2 U8Vec3 U8Vec4, u16: U16Vec2 U16Vec3 U16Vec4);
vectors!(u32: UVec2 UVec3 UVec4, u64: U64Vec2 U64Vec3 U64Vec4);
vector!(Vec3A as [f32; 3], [x y z]);
vector!(Quat as [f32; 4], [x y z w]);
vector!(DQuat as [f64; 4], [x y z w]);

matrices! {
    Mat2 as [f32; 4], [x_axis y_axis];
    Mat3 as [f32; 9], [x_axis y_axis z_axis];
    Mat3A as [f32; 9], [x_axis y_axis z_axis];
    Mat4 as [f32; 16], [x_axis y_axis z_axis w_axis];
    DMat2 as [f64; 4], [x_axis y_axis];
    DMat3 as [f64; 9], [x_axis y_axis z_axis];
    DMat4 as [f64; 16], [x_axis y_axis z_axis w_axis];
    Affine2 as [f32; 6], [matrix2 translation];
    Affine3 as [f32; 12], [matrix3 translation];
    Affine3A as [f32; 12], [matrix3 translation];
    DAffine2 as [f64; 6], [matrix2 translation];
    DAffine3 as [f64; 12], [matrix3 translation];
}
