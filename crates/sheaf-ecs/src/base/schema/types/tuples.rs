//! `Data` for tuples of up to twelve, which are records with numbered fields.

use crate::base::schema::codec::{
    Access, Codec, Decoder, Encoder, Lend, LendMut, Outcome, Remap, Visit, fixed,
};
use crate::base::schema::describe::Describer;
use crate::base::schema::graph::{FieldNode, Fields, Kind, NodeId};
use crate::base::schema::places::{Places, places};

impl Codec for () {
    const SIZE: Option<usize> = Some(0);
    const ENTITIES: bool = false;

    fn describe(types: &mut Describer) -> NodeId {
        types.plain::<Self>(|_| numbered(&[]))
    }

    #[inline(always)]
    fn put(&self, _: &mut [u8], _: bool) {}

    #[inline(always)]
    fn take(_: &[u8]) {}
}

fn numbered(types: &[NodeId]) -> Kind {
    let field = |(index, &node): (usize, _)| FieldNode::new(&index.to_string(), "", &[], node);
    Kind::Record(Fields::new(types.iter().enumerate().map(field).collect(), &[]))
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($done:tt)*] $next:ident $at:tt $($rest:tt)*) => {
        tuples!(@one $($done)* $next $at);
        tuples!([$($done)* $next $at] $($rest)*);
    };
    (@one $($T:ident $index:tt)*) => {
        impl<$($T: Codec),*> Codec for ($($T,)*) {
            const SIZE: Option<usize> = fixed::sum(&[$($T::SIZE),*]);
            const ENTITIES: bool = $($T::ENTITIES)||*;
            const PLACES: Places<Self> = places!(tuple $($index)*);

            fn describe(types: &mut Describer) -> NodeId {
                types.plain::<Self>(|types| numbered(&[$($T::describe(types)),*]))
            }

            #[inline]
            fn encode(&self, out: &mut Encoder) -> Outcome {
                out.composite(self, |out| {
                    $(self.$index.encode(out)?;)*
                    Ok(())
                })
            }

            #[inline]
            fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
                input.composite(|input| Ok(($($T::decode(input)?,)*)))
            }

            #[inline(always)]
            fn put(&self, mut bytes: &mut [u8], hashing: bool) {
                $(self.$index.put(fixed::next_mut(&mut bytes, $T::SIZE), hashing);)*
            }

            #[inline(always)]
            fn valid(mut bytes: &[u8]) -> bool {
                $($T::valid(fixed::next(&mut bytes, $T::SIZE)))&&*
            }

            #[inline(always)]
            fn take(mut bytes: &[u8]) -> Self {
                ($($T::take(fixed::next(&mut bytes, $T::SIZE)),)*)
            }

            fn visit_entities(&self, visit: Visit<'_>) {
                $(self.$index.visit_entities(visit);)*
            }

            fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
                $(self.$index.remap_entities(map)?;)*
                Ok(())
            }

            fn lend_part(&self, at: Access<'_>, to: Lend<'_>) -> Option<Outcome> {
                match at {
                    $(Access::Index($index) => Some(to(&self.$index)),)*
                    _ => None,
                }
            }

            fn lend_part_mut(&mut self, at: Access<'_>, to: LendMut<'_>) -> Option<Outcome> {
                match at {
                    $(Access::Index($index) => Some(to(&mut self.$index)),)*
                    _ => None,
                }
            }
        }
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
