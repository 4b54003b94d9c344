//! `Data` for lists and arrays.

use std::collections::VecDeque;

use crate::base::schema::codec::{
    Access, Codec, Decoder, Encoder, Lend, LendMut, Outcome, Remap, Visit, fixed,
};
use crate::base::schema::describe::Describer;
use crate::base::schema::graph::{Kind, NodeId};
use crate::base::schema::places::Places;

/// The methods that are the same for everything with `iter` and `get`.
macro_rules! elements {
    () => {
        fn visit_entities(&self, visit: Visit<'_>) {
            if const { T::ENTITIES } {
                for item in self.iter() {
                    item.visit_entities(visit);
                }
            }
        }

        fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
            if const { T::ENTITIES } {
                for item in self.iter_mut() {
                    item.remap_entities(map)?;
                }
            }
            Ok(())
        }

        fn lend_part(&self, at: Access<'_>, to: Lend<'_>) -> Option<Outcome> {
            let Access::Index(index) = at else { return None };
            Some(to(self.get(index)?))
        }

        fn lend_part_mut(&mut self, at: Access<'_>, to: LendMut<'_>) -> Option<Outcome> {
            let Access::Index(index) = at else { return None };
            Some(to(self.get_mut(index)?))
        }
    };
}

macro_rules! list {
    ($ty:ty, |$list:ident| $pieces:expr) => {
        impl<T: Codec> Codec for $ty {
            fn describe(types: &mut Describer) -> NodeId {
                types.plain::<Vec<T>>(|types| Kind::List(T::describe(types)))
            }

            fn encode(&self, out: &mut Encoder) -> Outcome {
                let $list = self;
                let (front, back): (&[T], &[T]) = $pieces;
                out.list(front, back)
            }

            fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
                input.list::<T>().map(Self::from)
            }

            elements!();
        }
    };
}

list!(Vec<T>, |list| (list, &[]));
list!(Box<[T]>, |list| (list, &[]));
list!(VecDeque<T>, |list| list.as_slices());

impl<T: Codec, const N: usize> Codec for [T; N] {
    const SIZE: Option<usize> = if let Some(size) = T::SIZE { Some(size * N) } else { None };
    const ENTITIES: bool = T::ENTITIES;
    const PLACES: Places<Self> = Places::ARRAY;

    fn describe(types: &mut Describer) -> NodeId {
        types.plain::<Self>(|types| Kind::Array(T::describe(types), N))
    }

    #[inline]
    fn encode(&self, out: &mut Encoder) -> Outcome {
        out.composite(self, |out| out.slice(self))
    }

    #[inline]
    fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
        input.composite(|input| {
            let mut items = Vec::new();
            input.slice(N, &mut items)?;
            items.try_into().or_else(|_| input.invalid())
        })
    }

    #[inline(always)]
    fn put(&self, mut bytes: &mut [u8], hashing: bool) {
        for item in self {
            item.put(fixed::next_mut(&mut bytes, T::SIZE), hashing);
        }
    }

    #[inline(always)]
    fn valid(mut bytes: &[u8]) -> bool {
        (0..N).all(|_| T::valid(fixed::next(&mut bytes, T::SIZE)))
    }

    #[inline(always)]
    fn take(bytes: &[u8]) -> Self {
        // With the sizes inside the closure, one bounds check is left and `from_fn` is inlined.
        std::array::from_fn(move |index| {
            let size = T::SIZE.unwrap_or(0);
            T::take(&bytes[..size * N][index * size..][..size])
        })
    }

    elements!();
}
