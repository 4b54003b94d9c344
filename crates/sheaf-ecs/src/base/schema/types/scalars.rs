//! `Data` for numbers, text, entities and durations.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use super::data_as;
use crate::base::entity::Entity;
use crate::base::schema::codec::{Codec, Decoder, Encoder, Outcome, Remap, Visit};
use crate::base::schema::describe::Describer;
use crate::base::schema::graph::{Kind, NodeId};
use crate::base::schema::places::Places;
use crate::base::schema::{DataError, Scalar};

macro_rules! numbers {
    ($($ty:ident $scalar:ident $(or $nan:literal)?),*) => {$(
        impl Codec for $ty {
            const SIZE: Option<usize> = Some(size_of::<Self>());
            const ENTITIES: bool = false;
            const PLACES: Places<Self> = Places::SCALAR;

            fn describe(types: &mut Describer) -> NodeId {
                types.plain::<Self>(|_| Kind::Scalar(Scalar::$scalar))
            }

            #[inline(always)]
            fn put(&self, bytes: &mut [u8], _hashing: bool) {
                let number = *self;
                $(let number = if _hashing && number.is_nan() { Self::from_bits($nan) } else { number };)?
                bytes.copy_from_slice(&number.to_le_bytes());
            }

            #[inline(always)]
            fn take(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.try_into().expect("callers pass `SIZE` bytes"))
            }
        }
    )*};
}

numbers!(u8 U8, u16 U16, u32 U32, u64 U64, u128 U128, i8 I8, i16 I16, i32 I32, i64 I64, i128 I128);
// The bits of `NAN` may differ between targets, so they are spelled out.
numbers!(f32 F32 or 0x7fc0_0000, f64 F64 or 0x7ff8_0000_0000_0000);

/// A type that only some values of `$repr` stand for.
macro_rules! checked {
    ($ty:ident as $repr:ty, $scalar:ident, $into:expr, $from:expr, { $($rest:tt)* }) => {
        impl Codec for $ty {
            const SIZE: Option<usize> = <$repr>::SIZE;
            const ENTITIES: bool = matches!(Scalar::$scalar, Scalar::Entity);

            fn describe(types: &mut Describer) -> NodeId {
                types.plain::<Self>(|_| Kind::Scalar(Scalar::$scalar))
            }

            #[inline(always)]
            fn put(&self, bytes: &mut [u8], hashing: bool) {
                <$repr>::put(&$into(*self), bytes, hashing);
            }

            #[inline(always)]
            fn valid(bytes: &[u8]) -> bool {
                Option::<Self>::is_some(&$from(<$repr as Codec>::take(bytes)))
            }

            #[inline(always)]
            fn take(bytes: &[u8]) -> Self {
                $from(<$repr as Codec>::take(bytes)).expect("callers pass valid bytes")
            }

            $($rest)*
        }
    };
}

checked!(bool as u8, Bool, u8::from, |byte| (byte < 2).then_some(byte == 1), {
    const PLACES: Places<Self> = Places::SCALAR;
});
checked!(char as u32, Char, u32::from, char::from_u32, {
    const PLACES: Places<Self> = Places::SCALAR;
});
checked!(usize as u64, U64, |n| n as u64, |n| usize::try_from(n).ok(), {
    const PLACES: Places<Self> = Places::<Self>::POINTER_SIZED;
});
checked!(isize as i64, I64, |n| n as i64, |n| isize::try_from(n).ok(), {
    const PLACES: Places<Self> = Places::<Self>::POINTER_SIZED;
});
checked!(
    Duration as (u64, u32),
    Duration,
    |time: Duration| (time.as_secs(), time.subsec_nanos()),
    |(seconds, nanos)| (nanos < 1_000_000_000).then(|| Duration::new(seconds, nanos)),
    {}
);
checked!(Entity as u64, Entity, Entity::to_bits, |bits| Entity::from_bits(bits).ok(), {
    const PLACES: Places<Self> = Places::SCALAR;

    #[inline]
    fn visit_entities(&self, visit: Visit<'_>) {
        visit(*self);
    }

    #[inline]
    fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
        *self = map(*self);
        Ok(())
    }
});

data_as!([T: ?Sized + 'static] std::marker::PhantomData<T> as (), |_| (), |()| Self);

macro_rules! strings {
    ($($ty:ty),*) => {$(
        impl Codec for $ty {
            const ENTITIES: bool = false;

            fn describe(types: &mut Describer) -> NodeId {
                types.plain::<String>(|_| Kind::Scalar(Scalar::String))
            }

            #[inline]
            fn encode(&self, out: &mut Encoder) -> Outcome {
                out.count(self.len());
                out.raw(self.as_bytes());
                Ok(())
            }

            #[inline]
            fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
                text(input).map(|text| text.to_owned().into())
            }
        }
    )*};
}

strings!(String, Box<str>, Arc<str>, Cow<'static, str>);

fn text<'a>(input: &mut Decoder<'a>) -> Outcome<&'a str> {
    let length = input.length()?;
    str::from_utf8(input.raw(length)?).map_err(|_| DataError::corrupt("a string is not UTF-8"))
}
