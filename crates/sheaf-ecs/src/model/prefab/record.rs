//! A prefab that a scene defines, as plain data that files can hold.

use std::sync::{Arc, OnceLock};

use super::Prefab;
use super::library::LibraryEntry;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::codec::{Decoder, decode_value};
use crate::base::schema::{Schema, Value};
use crate::world::World;

/// It has all that it inherits, and never changes.
pub(crate) struct PrefabRecord {
    /// The root is first, and parents come before their children.
    pub(crate) parts: Vec<RecordedPart>,
    /// Set for a record that was read from a file, whose types are still to be found.
    pub(super) decode: Option<DecodePrefab>,
    /// What it is spawned from, once that is known.
    pub(super) entry: OnceLock<Arc<LibraryEntry>>,
}

pub(crate) type DecodePrefab = fn(&World, &PrefabRecord) -> Result<Prefab>;

/// One entity of a prefab.
pub(crate) struct RecordedPart {
    /// As for [`Prefab::part`].
    pub(crate) path: String,
    /// Its parent's position; 0 for the root.
    pub(crate) parent: usize,
    /// The hidden tags of archetypes are among them.
    pub(crate) values: Vec<RecordedValue>,
    pub(crate) links: Vec<(RecordedValue, Entity)>,
}

/// A component, or a link's payload.
pub(crate) struct RecordedValue {
    /// The stable name of its type.
    pub(crate) name: String,
    /// The encoded value, if the type is `Data`.
    pub(crate) data: Option<(Schema, Vec<u8>)>,
    /// The value that it was inherited from, which has all that `data` does not.
    pub(crate) source: Option<CodedValue>,
}

/// Where a prefab that is defined in code has a value of some type.
#[derive(Clone)]
pub(crate) struct CodedValue {
    pub(crate) prefab: String,
    pub(crate) path: String,
    /// Its position among that entity's values of the type.
    pub(crate) position: u32,
}

impl PrefabRecord {
    #[cfg(feature = "save")]
    pub(crate) fn loaded(parts: Vec<RecordedPart>, decode: DecodePrefab) -> Self {
        Self { parts, decode: Some(decode), entry: OnceLock::new() }
    }

    /// Each part by its path, with its values and its links by the names of their types.
    pub(crate) fn to_value(&self) -> Result<Value> {
        let mut parts = Vec::new();
        for part in &self.parts {
            let mut fields = Vec::new();
            for value in &part.values {
                fields.push((value.name.clone(), value.to_value()?));
            }
            for (payload, target) in &part.links {
                fields.push((format!("{} {target}", payload.name), payload.to_value()?));
            }
            let path =
                if part.path.is_empty() { "root".to_owned() } else { format!("/{}", part.path) };
            parts.push((path, record(fields)));
        }
        Ok(record(parts))
    }
}

impl RecordedValue {
    fn to_value(&self) -> Result<Value> {
        Ok(match &self.data {
            Some((schema, bytes)) => decode_value(schema, &mut Decoder::new(bytes))?,
            None => self
                .source
                .as_ref()
                .map(|one| format!("as in {:?}", one.prefab))
                .unwrap_or_default()
                .into(),
        })
    }
}

fn record(fields: Vec<(String, Value)>) -> Value {
    let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    Value::record(names.iter().map(String::as_str).zip(values))
}
