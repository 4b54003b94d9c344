//! `Data` for `Option` and `Box`.

use crate::base::schema::codec::{
    Access, Codec, Decoder, Encoder, Lend, LendMut, Outcome, Remap, Visit,
};
use crate::base::schema::describe::Describer;
use crate::base::schema::graph::{Kind, NodeId};

impl<T: Codec> Codec for Option<T> {
    const ENTITIES: bool = T::ENTITIES;

    fn describe(types: &mut Describer) -> NodeId {
        types.plain::<Self>(|types| Kind::Option(T::describe(types)))
    }

    #[inline]
    fn encode(&self, out: &mut Encoder) -> Outcome {
        out.count(self.is_some().into());
        self.as_ref().map_or(Ok(()), |value| out.nested(|out| value.encode(out)))
    }

    #[inline]
    fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
        if bool::decode(input)? { input.nested(T::decode).map(Some) } else { Ok(None) }
    }

    fn visit_entities(&self, visit: Visit<'_>) {
        self.iter().for_each(|value| value.visit_entities(visit));
    }

    fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
        self.iter_mut().try_for_each(|value| value.remap_entities(map))
    }

    fn lend_part(&self, _: Access<'_>, to: Lend<'_>) -> Option<Outcome> {
        Some(to(self.as_ref()?))
    }

    fn lend_part_mut(&mut self, _: Access<'_>, to: LendMut<'_>) -> Option<Outcome> {
        Some(to(self.as_mut()?))
    }
}

impl<T: Codec> Codec for Box<T> {
    fn describe(types: &mut Describer) -> NodeId {
        T::describe(types)
    }

    fn encode(&self, out: &mut Encoder) -> Outcome {
        T::encode(self, out)
    }

    fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
        T::decode(input).map(Box::new)
    }

    fn visit_entities(&self, visit: Visit<'_>) {
        T::visit_entities(self, visit);
    }

    fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
        T::remap_entities(self, map)
    }

    fn variant_index(&self) -> usize {
        T::variant_index(self)
    }

    fn lend_part(&self, at: Access<'_>, to: Lend<'_>) -> Option<Outcome> {
        T::lend_part(self, at, to)
    }

    fn lend_part_mut(&mut self, at: Access<'_>, to: LendMut<'_>) -> Option<Outcome> {
        T::lend_part_mut(self, at, to)
    }
}
