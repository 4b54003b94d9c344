//! The types that have no parts, and the conversions that are allowed between them.

use std::cmp::Ordering;
use std::time::Duration;

use super::codec::{Codec, Decoder, Encoder, Outcome};
use super::{DataError, DataErrorKind, Value};
use crate::Data;
use crate::base::entity::Entity;

macro_rules! scalars {
    ($($name:ident($ty:ty, $zero:expr, $order:expr)),* $(,)?) => {
        /// A type with no parts. `usize` and `isize` count as their 64-bit forms.
        #[derive(Data, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each is the Rust type of its name")]
        pub enum Scalar {
            $($name),*
        }

        impl Scalar {
            /// Every scalar, in the order of their numbers in the file format.
            pub(crate) const ALL: &[Self] = &[$(Self::$name),*];

            /// The name of the Rust type.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($ty)),*
                }
            }

            /// The type of `value`, if it is a scalar.
            pub fn of(value: &Value) -> Option<Self> {
                match value {
                    $(Value::$name(_) => Some(Self::$name),)*
                    _ => None,
                }
            }

            pub(super) fn zero(self) -> Value {
                match self {
                    $(Self::$name => Value::$name($zero)),*
                }
            }

            pub(super) fn read(self, input: &mut Decoder<'_>) -> Outcome<Value> {
                match self {
                    $(Self::$name => <$ty>::decode(input).map(Value::$name)),*
                }
            }
        }

        /// Writes a scalar without its type.
        pub(super) fn write(value: &Value, out: &mut Encoder) -> Outcome {
            match value {
                $(Value::$name(scalar) => scalar.encode(out),)*
                _ => unreachable!("callers pass scalars"),
            }
        }

        /// Orders two scalars of one type.
        pub(super) fn order(a: &Value, b: &Value) -> Option<Ordering> {
            match (a, b) {
                $((Value::$name(a), Value::$name(b)) => Some($order(a, b)),)*
                _ => None,
            }
        }

        $(impl From<$ty> for Value {
            fn from(scalar: $ty) -> Self {
                Self::$name(scalar)
            }
        })*
    };
}

// The order is part of the file format.
scalars! {
    Bool(bool, false, Ord::cmp),
    U8(u8, 0, Ord::cmp),
    U16(u16, 0, Ord::cmp),
    U32(u32, 0, Ord::cmp),
    U64(u64, 0, Ord::cmp),
    U128(u128, 0, Ord::cmp),
    I8(i8, 0, Ord::cmp),
    I16(i16, 0, Ord::cmp),
    I32(i32, 0, Ord::cmp),
    I64(i64, 0, Ord::cmp),
    I128(i128, 0, Ord::cmp),
    F32(f32, 0.0, float_order),
    F64(f64, 0.0, float_order),
    Char(char, '\0', Ord::cmp),
    String(String, String::new(), Ord::cmp),
    Entity(Entity, Entity::DANGLING, Ord::cmp),
    Duration(Duration, Duration::ZERO, Ord::cmp),
}

/// Tells floats apart exactly as a checksum does: all NaNs are one, and the zeros are two.
fn float_order<F: Copy + Into<f64>>(a: &F, b: &F) -> Ordering {
    let a: f64 = (*a).into();
    let b: f64 = (*b).into();
    if a.is_nan() || b.is_nan() { a.is_nan().cmp(&b.is_nan()) } else { a.total_cmp(&b) }
}

impl Scalar {
    /// Whether it is an integer or a float.
    pub fn is_number(self) -> bool {
        (Self::U8..=Self::F64).contains(&self)
    }

    /// The bits of magnitude that an integer type has, and whether it is signed.
    fn integer(self) -> Option<(u32, bool)> {
        let width = |narrowest: Self| 8 << (self as u32 - narrowest as u32);
        match self {
            _ if (Self::U8..=Self::U128).contains(&self) => Some((width(Self::U8), false)),
            _ if (Self::I8..=Self::I128).contains(&self) => Some((width(Self::I8) - 1, true)),
            _ => None,
        }
    }

    /// Whether `wider` holds every value of this type exactly.
    pub(super) fn widens_to(self, wider: Self) -> bool {
        match (self.integer(), wider.integer(), wider) {
            (Some((bits, signed)), Some((room, takes_sign)), _) => {
                bits <= room && (takes_sign || !signed)
            }
            (Some((bits, _)), _, Self::F32) => bits <= f32::MANTISSA_DIGITS,
            (Some((bits, _)), _, Self::F64) => bits <= f64::MANTISSA_DIGITS,
            _ => {
                self == wider
                    || matches!((self, wider), (Self::F32, Self::F64) | (Self::Char, Self::String))
            }
        }
    }

    /// Turns `value` into this type, where a person would expect that to work.
    pub(crate) fn convert(self, value: &Value) -> Outcome<Value> {
        let from = Self::of(value);
        let number = value.as_f64();
        let converted = match (self, value, number) {
            _ if from == Some(self) => Some(value.clone()),
            (Self::F32, _, Some(number)) => {
                let narrow = number as f32;
                (narrow.is_finite() == number.is_finite()).then_some(Value::F32(narrow))
            }
            (Self::F64, _, Some(number)) => Some(Value::F64(number)),
            (Self::Duration, _, Some(seconds)) => {
                Duration::try_from_secs_f64(seconds).ok().map(Value::Duration)
            }
            (Self::String, Value::Char(letter), _) => Some(letter.to_string().into()),
            (Self::Char, Value::String(text), _) if text.chars().count() == 1 => {
                text.chars().next().map(Value::Char)
            }
            _ if self.integer().and(from.and_then(Self::integer)).is_some() => self.fit(value),
            _ => return Err(value.mismatch(format_args!("`{}`", self.name()), self.hint())),
        };
        converted.ok_or_else(|| {
            let problem = format!("{value} does not fit in `{}`", self.name());
            DataError::new(DataErrorKind::OutOfRange, problem).with_help(self.hint())
        })
    }

    /// The integer `value` as this integer type, if it has room.
    fn fit(self, value: &Value) -> Option<Value> {
        let whole = value.as_i128()?;
        Some(match self {
            Self::U8 => Value::U8(whole.try_into().ok()?),
            Self::U16 => Value::U16(whole.try_into().ok()?),
            Self::U32 => Value::U32(whole.try_into().ok()?),
            Self::U64 => Value::U64(whole.try_into().ok()?),
            Self::U128 => Value::U128(whole.try_into().ok()?),
            Self::I8 => Value::I8(whole.try_into().ok()?),
            Self::I16 => Value::I16(whole.try_into().ok()?),
            Self::I32 => Value::I32(whole.try_into().ok()?),
            Self::I64 => Value::I64(whole.try_into().ok()?),
            _ => Value::I128(whole),
        })
    }

    fn hint(self) -> String {
        if let Some((bits, signed)) = self.integer() {
            let max = u128::MAX >> (128 - bits);
            let min = if signed { -(max as i128) - 1 } else { 0 };
            return format!("give a whole number from {min} to {max}");
        }
        let what = match self {
            Self::Bool => "`true` or `false`",
            Self::Char => "one character",
            Self::String => "a string",
            Self::Entity => "an `Entity`",
            Self::Duration => "a `Duration`, or a number of seconds that is not negative",
            _ => "a number that the type can hold",
        };
        format!("give {what}")
    }
}
