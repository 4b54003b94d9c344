//! `Data` for the types of the standard library, glam and serde.

#[cfg(feature = "glam")]
mod glam;
mod keyed;
mod scalars;
mod sequences;
#[cfg(feature = "serde")]
mod serde;
mod tuples;
mod wrappers;

#[cfg(feature = "serde")]
pub use self::serde::ViaSerde;

/// Makes a small `Copy` type `Data` by converting it to and from a fixed-size one that is.
///
/// The schema is that of `$repr`, unless a `describe` function is given.
macro_rules! data_as {
    ([$($generics:tt)*] $ty:ty as $repr:ty, $into:expr, $from:expr) => {
        $crate::base::schema::types::data_as!(
            [$($generics)*] $ty as $repr, $into, $from,
            <$repr as $crate::base::schema::codec::Codec>::describe
        );
    };
    ([$($generics:tt)*] $ty:ty as $repr:ty, $into:expr, $from:expr, $describe:expr $(, $places:expr)?) => {
        const _: () = {
            use $crate::base::schema::plumbing::{Remap, Visit, Codec, Describer, NodeId, Outcome};

            impl<$($generics)*> Codec for $ty {
                const SIZE: Option<usize> = <$repr>::SIZE;
                const ENTITIES: bool = <$repr>::ENTITIES;
                $(const PLACES: $crate::base::schema::plumbing::Places<Self> = $places;)?

                #[inline]
                fn describe(types: &mut Describer) -> NodeId {
                    let describe: fn(&mut Describer) -> NodeId = $describe;
                    describe(types)
                }

                #[inline(always)]
                fn put(&self, bytes: &mut [u8], hashing: bool) {
                    <$repr>::put(&$into(*self), bytes, hashing);
                }

                #[inline(always)]
                fn valid(bytes: &[u8]) -> bool {
                    <$repr>::valid(bytes)
                }

                #[inline(always)]
                fn take(bytes: &[u8]) -> Self {
                    $from(<$repr as Codec>::take(bytes))
                }

                #[inline]
                fn visit_entities(&self, visit: Visit<'_>) {
                    <$repr>::visit_entities(&$into(*self), visit);
                }

                #[inline]
                fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
                    let mut repr: $repr = $into(*self);
                    repr.remap_entities(map).map(|()| *self = $from(repr))
                }
            }
        };
    };
}

pub(crate) use data_as;
