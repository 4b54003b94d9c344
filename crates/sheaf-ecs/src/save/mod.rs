//! Saving a world as bytes, and loading or merging those. `docs/formats.md` specifies them.

mod conversion;
mod draft;
pub(crate) mod file;
mod frames;
mod loader;
#[allow(unsafe_code)]
mod merge;
#[allow(unsafe_code)]
mod rows;
mod saver;
mod systems;
mod types;

use std::io::{Read, Write};
use std::path::Path;

pub(crate) use conversion::{Conversion, Form, TypeEntry};
pub(crate) use draft::unbox_value;
#[cfg(feature = "store")]
pub(crate) use frames::FrameWriter;
pub use loader::{LoadReport, Loader};
pub use merge::EntityMap;
pub use saver::Saver;
pub(crate) use types::{Found, Policy, Types};

use crate::canonical::KeptData;
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::schema::{Schema, Value};
use crate::world::World;

/// The most component types in one save. Each table has an array as long as their list.
pub(crate) const MAX_COMPONENTS: usize = 16_384;

pub(crate) fn too_many_components() -> Error {
    Error::UnfitSave { problem: format!("it has over {MAX_COMPONENTS} component types").into() }
}

impl World {
    /// Writes the world's state. The same state gives the same bytes. O(the state's bytes).
    ///
    /// Fails, before writing anything, if commands are staged or a type in use is neither
    /// [`Data`](trait@crate::Data) nor transient.
    pub fn save(&self, output: impl Write) -> Result<()> {
        self.saver().save(output)
    }

    /// As [`save`](Self::save). After a failure or a crash, the file is the old one or the new one.
    pub fn save_to_path(&self, path: impl AsRef<Path>) -> Result<()> {
        self.saver().save_to_path(path)
    }

    /// Replaces the world's state by that of a save, with the same ids. It reads no further than the
    /// save's end. A failure leaves the world as it was.
    ///
    /// Registrations, observers, definitions, value indexes and transient resources stay. Staged
    /// commands are dropped, and no observer is called.
    pub fn load(&mut self, input: impl Read) -> Result<LoadReport> {
        self.loader().load(input)
    }

    /// As [`load`](Self::load), from a file that holds one save and nothing else.
    pub fn load_from_path(&mut self, path: impl AsRef<Path>) -> Result<LoadReport> {
        self.loader().load_from_path(path)
    }

    /// Adds a save's entities under new ids, with their components, links and keys. A failure leaves
    /// the world as it was.
    ///
    /// References between them follow, and any other becomes [`Entity::DANGLING`]. Observers are
    /// called once all are in place. Fails if one of the keys is in use.
    pub fn merge(&mut self, input: impl Read) -> Result<EntityMap> {
        self.loader().merge(input)
    }

    /// The name, schema and value of each resource that [`Loader::keep_unknown`] kept, by name.
    pub fn kept_resources(&self) -> impl Iterator<Item = (&str, &Schema, &Value)> {
        let kept = self.resource().map_or(&[][..], |kept: &KeptData| &kept.resources);
        kept.iter().map(|one| (&*one.name, &one.schema, &one.value))
    }

    /// The source, payload and target of every link of the relation with this name or alias, kept
    /// ones included. They come by the source's index, and then in its order.
    ///
    /// Fails if the world knows no such relation, or that has links and is not `Data`.
    pub fn link_values(&self, relation: &str) -> Result<Vec<(Entity, Value, Entity)>> {
        let info = self.relation_named(relation)?;
        let mut all = Vec::new();
        for store in self.storage.relations.iter().filter(|one| std::ptr::eq(&one.info, info)) {
            for link in store.saved_links(&|_| true) {
                let payload = store.held(link.id);
                let payload = payload.ok_or_else(|| Error::unsavable("relation", relation))?;
                all.push((link.ends[0], payload.to_value()?, link.ends[1]));
            }
        }
        Ok(all)
    }
}
