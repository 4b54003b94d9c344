//! A world's types as a JSON Schema, and a world that stands in for the game that exported one.
//!
//! Editors read the standard keywords. Sheaf reads only the `x-sheaf` member, which has each type's
//! schema in the binary form that saves use, so that nothing is lost on the way.

mod describe;
mod export;
mod import;
mod names;

const EXTENSION: &str = "x-sheaf";
/// The latest format, which adds archetypes to format 1.
const FORMAT: u32 = 2;

/// Marks a world as made from a schema file, and holds the types that it has no other place for.
#[derive(crate::Resource, Clone, Default)]
#[resource(name = "sheaf::Imported", transient)]
pub(super) struct Imported {
    /// The names of the components and relations that are not `Data`.
    pub(super) opaque_components: Vec<String>,
    pub(super) opaque_resources: Vec<String>,
}
