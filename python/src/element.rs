//! The scalars that NumPy can hold, and how their bits are checked on the way into a world.

use bytemuck::Pod;
use sheaf_ecs::runtime::{Cell, Plain};
use sheaf_ecs::schema::Scalar;
use sheaf_ecs::{Data, Entity, Value};

use crate::error::{Result, bad_data};

/// Evaluates `$body` with `$T` as the [`Element`] of a scalar, or `$other` if NumPy has no such type.
macro_rules! with_element {
    ($scalar:expr, $T:ident => $body:expr, _ => $other:expr) => {
        with_element!(@ $scalar, $T, $body, $other; Bool bool, U8 u8, U16 u16, U32 u32, U64 u64, I8 i8,
            I16 i16, I32 i32, I64 i64, F32 f32, F64 f64, Char char, Entity sheaf_ecs::Entity)
    };
    (@ $scalar:expr, $T:ident, $body:expr, $other:expr; $($name:ident $rust:ty),*) => {
        match $scalar {
            $(sheaf_ecs::schema::Scalar::$name => {
                type $T = $rust;
                $body
            })*
            _ => $other,
        }
    };
}

/// A scalar with a NumPy type of the same layout.
pub trait Element: Plain + Cell + Data + Into<Value> + Send + Sync + 'static {
    /// What Python may have put in its place: a type of the same size, of which all bits are valid.
    type Raw: Pod + Send + Sync;

    /// NumPy's name for it.
    const DTYPE: &str;

    /// Whether all bits are valid, so that Python may write to a column of these.
    const IS_NUMBER: bool = false;

    fn from_raw(raw: Self::Raw) -> Result<Self>;

    fn to_raw(self) -> Self::Raw;

    /// The same memory as elements, if these are numbers.
    fn cast(_: &[Self::Raw]) -> Option<&[Self]> {
        None
    }
}

/// NumPy's name for a scalar, if it has one.
pub fn dtype_of(scalar: Scalar) -> Option<&'static str> {
    with_element!(scalar, T => Some(T::DTYPE), _ => None)
}

macro_rules! numbers {
    ($($number:ident $dtype:literal),*) => {$(
        impl Element for $number {
            type Raw = Self;
            const DTYPE: &str = $dtype;
            const IS_NUMBER: bool = true;

            fn from_raw(raw: Self) -> Result<Self> {
                Ok(raw)
            }

            fn to_raw(self) -> Self {
                self
            }

            fn cast(raw: &[Self]) -> Option<&[Self]> {
                Some(raw)
            }
        }
    )*};
}

numbers!(u8 "=u1", u16 "=u2", u32 "=u4", u64 "=u8", i8 "=i1", i16 "=i2", i32 "=i4", i64 "=i8");
numbers!(f32 "=f4", f64 "=f8");

impl Element for bool {
    type Raw = u8;
    const DTYPE: &str = "|b1";

    fn from_raw(raw: u8) -> Result<Self> {
        Ok(raw != 0)
    }

    fn to_raw(self) -> u8 {
        self.into()
    }
}

impl Element for char {
    type Raw = u32;
    const DTYPE: &str = "=U1";

    fn from_raw(raw: u32) -> Result<Self> {
        let invalid =
            || bad_data(format_args!("{raw:#x} is not a character"), "give valid Unicode");
        Self::from_u32(raw).ok_or_else(invalid)
    }

    fn to_raw(self) -> u32 {
        self.into()
    }
}

impl Element for Entity {
    type Raw = u64;
    const DTYPE: &str = "=u8";

    #[inline]
    fn from_raw(raw: u64) -> Result<Self> {
        Ok(Self::from_bits(raw)?)
    }

    fn to_raw(self) -> u64 {
        self.to_bits()
    }
}
