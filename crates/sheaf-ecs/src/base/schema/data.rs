//! The trait of types that can be saved, placed in a scene and inspected.

use std::any::TypeId;

use super::codec::{self, Codec, Decoder};
use super::{Schema, Value, describe, path};
use crate::base::entity::Entity;
use crate::base::error::Result;

/// A type that has a [`Schema`], so that it can be saved, placed in a scene and inspected.
///
/// Implement it with [`#[derive(Data)]`](macro@crate::Data), which lists the options. Numbers,
/// strings, tuples, arrays, `Option`, `Box`, the standard collections, `Duration` and [`Entity`]
/// have it already.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Data`",
    note = "add `#[derive(Data)]` to `{Self}`",
    note = "on a field, `#[data(skip)]` leaves it out and `#[data(serde)]` stores it through serde"
)]
pub trait Data: Codec {
    /// Describes the type. The first call builds the schema; later ones look it up.
    fn schema() -> &'static Schema {
        describe::schema_of(TypeId::of::<Self>(), Self::describe)
    }

    /// A copy that needs no Rust type. Fails if it nests too deeply or a serde field refuses.
    fn to_value(&self) -> Result<Value> {
        self.get_path("")
    }

    /// Builds one from a value that fits the schema, as [`Schema::conform`] judges it.
    fn from_value(value: &Value) -> Result<Self> {
        let schema = Self::schema();
        let bytes = codec::checked_bytes(schema.ty(), value);
        schema.report(bytes.and_then(|bytes| Self::decode(&mut Decoder::new(&bytes))))
    }

    /// A copy of the part at `path`, such as `"pos.x"` or `"items[2].name"`.
    fn get_path(&self, path: &str) -> Result<Value> {
        path::get_typed(Self::schema(), self, path)
    }

    /// Replaces the part at `path`, if `value` fits its type and range. The rest is untouched.
    fn set_path(&mut self, path: &str, value: impl Into<Value>) -> Result<()> {
        path::set_typed(Self::schema(), self, path, &value.into())
    }

    /// Calls `visit` with every entity inside, in an order that depends only on the value.
    fn for_each_entity(&self, mut visit: impl FnMut(Entity)) {
        self.visit_entities(&mut visit);
    }

    /// Replaces every entity inside by what `map` gives for it.
    ///
    /// Fails if that would make two keys of a set or a map equal, or if a serde field refuses its new
    /// value. No entry is lost then, but only a part of the entities has been replaced.
    fn map_entities(&mut self, mut map: impl FnMut(Entity) -> Entity) -> Result<()> {
        Ok(self.remap_entities(&mut map)?)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Codec> Data for T {}
