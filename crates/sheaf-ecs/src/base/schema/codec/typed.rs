//! What a Rust type implements to be `Data`.

use super::{Decoder, Encoder, Outcome};
use crate::base::entity::Entity;
use crate::base::schema::describe::Describer;
use crate::base::schema::graph::NodeId;
use crate::base::schema::places::Places;

/// The working half of [`Data`](crate::Data), kept apart so that its methods are not in users' scope.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Data`",
    note = "add `#[derive(Data)]` to `{Self}`",
    note = "on a field, `#[data(skip)]` leaves it out and `#[data(serde)]` stores it through serde"
)]
pub trait Codec: Sized + 'static {
    /// The bytes that every value takes, if that is fixed. Such a type has `put` and `take`.
    ///
    /// Types that can recurse leave this and `ENTITIES` alone, or the constants would be cyclic.
    const SIZE: Option<usize> = None;

    /// False if no value holds an entity.
    const ENTITIES: bool = true;

    /// Where the plain fields are, for code that reads and writes them in place.
    const PLACES: Places<Self> = Places::UNKNOWN;

    /// Adds the type to a schema.
    fn describe(types: &mut Describer) -> NodeId;

    /// Writes the value.
    #[inline]
    fn encode(&self, out: &mut Encoder) -> Outcome {
        out.fixed(self)
    }

    /// Reads a value.
    #[inline]
    fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
        input.fixed()
    }

    /// Fills exactly `SIZE` bytes. With `hashing`, all NaNs give the same.
    fn put(&self, _bytes: &mut [u8], _hashing: bool) {
        unreachable!("only types with a `SIZE` are put")
    }

    /// Whether these `SIZE` bytes are a value. Asking first lets the loop over `take` not branch.
    #[inline(always)]
    fn valid(_bytes: &[u8]) -> bool {
        true
    }

    /// The value of `SIZE` valid bytes.
    fn take(_bytes: &[u8]) -> Self {
        unreachable!("only types with a `SIZE` are taken")
    }

    /// Calls `visit` with every entity inside.
    #[inline]
    fn visit_entities(&self, _visit: Visit<'_>) {}

    /// Replaces every entity inside.
    #[inline]
    fn remap_entities(&mut self, _map: Remap<'_>) -> Outcome {
        Ok(())
    }

    /// The position of an enum's variant.
    #[inline]
    fn variant_index(&self) -> usize {
        0
    }

    /// Lends one part. On `None`, a path goes on through a copy of the whole as a `Value`.
    #[inline]
    fn lend_part(&self, _at: Access<'_>, _to: Lend<'_>) -> Option<Outcome> {
        None
    }

    /// Lends one part for writing.
    #[inline]
    fn lend_part_mut(&mut self, _at: Access<'_>, _to: LendMut<'_>) -> Option<Outcome> {
        None
    }

    /// Lends the value as a field.
    #[inline]
    fn lend(&self, to: Lend<'_>) -> Outcome {
        to(self)
    }

    /// Lends the value as a field, for writing.
    #[inline]
    fn lend_mut(&mut self, to: LendMut<'_>) -> Outcome {
        to(self)
    }
}

/// Which part of a value is meant.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub enum Access<'a> {
    /// A field, not counting the skipped; an element; or, as 0, the contents of an option.
    Index(usize),
    /// The value of a map under this encoded key.
    Key(&'a [u8]),
}

/// Receives each entity.
pub type Visit<'a> = &'a mut dyn FnMut(Entity);

/// Gives the replacement for each entity.
pub type Remap<'a> = &'a mut dyn FnMut(Entity) -> Entity;

/// Receives a part. It is a callback because packed and serde fields are lent as copies.
pub type Lend<'a> = &'a mut dyn FnMut(&dyn Part) -> Outcome;

/// Receives a part for writing.
pub type LendMut<'a> = &'a mut dyn FnMut(&mut dyn Part) -> Outcome;

/// [`Codec`] as a trait object.
#[allow(missing_docs, reason = "each method forwards to `Codec`")]
pub trait Part {
    fn write(&self, out: &mut Encoder) -> Outcome;
    fn overwrite(&mut self, input: &mut Decoder<'_>) -> Outcome;
    fn entities(&self, visit: Visit<'_>);
    fn remap(&mut self, map: Remap<'_>) -> Outcome;
    fn variant(&self) -> usize;
    fn part(&self, at: Access<'_>, to: Lend<'_>) -> Option<Outcome>;
    fn part_mut(&mut self, at: Access<'_>, to: LendMut<'_>) -> Option<Outcome>;
}

impl<T: Codec> Part for T {
    fn write(&self, out: &mut Encoder) -> Outcome {
        self.encode(out)
    }

    fn overwrite(&mut self, input: &mut Decoder<'_>) -> Outcome {
        T::decode(input).map(|value| *self = value)
    }

    fn entities(&self, visit: Visit<'_>) {
        self.visit_entities(visit);
    }

    fn remap(&mut self, map: Remap<'_>) -> Outcome {
        self.remap_entities(map)
    }

    fn variant(&self) -> usize {
        self.variant_index()
    }

    fn part(&self, at: Access<'_>, to: Lend<'_>) -> Option<Outcome> {
        self.lend_part(at, to)
    }

    fn part_mut(&mut self, at: Access<'_>, to: LendMut<'_>) -> Option<Outcome> {
        self.lend_part_mut(at, to)
    }
}
