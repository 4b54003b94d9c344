//! The values that live outside columns: resources, payloads, locals and events.

use std::sync::Arc;

use crate::base::schema::{Schema, Shape, Value};
use crate::storage::Held;
use crate::storage::component::Abilities;
use crate::storage::resource::{Resource, ResourceTicks};

/// A resource or a local, with its type's stable name.
pub(crate) struct Item<'w> {
    pub(crate) name: String,
    pub(crate) value: Held<'w>,
}

/// A loaded value of a type that the program does not have.
#[derive(Clone)]
pub(crate) struct Kept {
    pub(crate) name: Arc<str>,
    pub(crate) schema: Schema,
    pub(crate) value: Value,
    /// As of the load. Later changes are in the ticks of [`KeptData`].
    pub(crate) ticks: ResourceTicks,
}

impl Kept {
    pub(crate) fn item(&self) -> Item<'_> {
        Item { name: self.name.to_string(), value: Held::Kept(&self.schema, &self.value) }
    }
}

/// What a loaded world has no other place for. As a resource, it is copied and restored like any.
#[derive(Clone, Default)]
pub(crate) struct KeptData {
    pub(crate) resources: Vec<Kept>,
}

impl Resource for KeptData {
    const ABILITIES: Abilities<Self> =
        Abilities { name: Some("sheaf::KeptData"), clone: Some(Self::clone), ..Abilities::NONE };
}

/// Whether the type is a record without fields.
pub(crate) fn is_tag(schema: &Schema) -> bool {
    matches!(schema.shape(), Shape::Record(fields) if fields.is_empty())
}

/// Whether the type can be a state: a record whose fields, if any, hold nothing, as `PhantomData` does.
#[cfg(feature = "save")]
pub(crate) fn is_marker(schema: &Schema) -> bool {
    let Shape::Record(fields) = schema.shape() else { return false };
    fields.iter().all(|field| is_tag(&field.schema()))
}
