//! The values that live outside columns: resources, payloads, locals and events.

use crate::base::schema::{Schema, Shape};
use crate::storage::Held;

/// A resource or a local, with its type's stable name.
pub(crate) struct Item<'w> {
    pub(crate) name: String,
    pub(crate) value: Held<'w>,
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
