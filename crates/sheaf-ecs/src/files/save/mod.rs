//! Saving a world as bytes, and loading or merging those. `docs/formats.md` specifies them.

mod audit;
mod conversion;
mod draft;
pub(crate) mod file;
mod frames;
mod loader;
mod merge;
mod namesakes;
mod parts;
mod progress;
mod requirements;
mod rows;
mod saver;
mod scenes;
mod systems;
mod types;

use std::io::{Read, Write};
use std::path::Path;

pub(crate) use conversion::{Conversion, Form, TypeEntry};
pub(crate) use draft::unbox_value;
#[cfg(feature = "store")]
pub(crate) use frames::FrameWriter;
pub use loader::{LoadReport, Loader};
pub use merge::{EntityMap, EntityMapIter};
pub(crate) use parts::{FrameInput, ReadFrames};
pub use saver::Saver;
pub(crate) use scenes::read_prefabs;
pub(crate) use types::{Found, Policy, Types};

use crate::base::error::{Error, Result};
use crate::base::schema::{Schema, Value};
use crate::storage::Held;
use crate::world::World;

/// The most component types in one save. Each table has an array as long as their list.
pub(crate) const MAX_COMPONENTS: usize = 16_384;

pub(crate) fn too_many_components() -> Error {
    Error::UnfitSave { problem: format!("it has over {MAX_COMPONENTS} component types").into() }
}

impl World {
    /// Writes the world's state. The same state gives the same bytes. O(the state's bytes).
    ///
    /// Fails, before writing anything, inside a frame (see [`at_frame_end`](Self::at_frame_end)), if
    /// commands are staged, or if a type in use is neither [`Data`](trait@crate::Data) nor transient.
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
    /// References between them follow. Any other becomes [`DANGLING`](crate::Entity::DANGLING), or a
    /// dead handle of its own if it may be a key of a set or a map. Observers are called once all are
    /// in place. Fails if one of the entities' keys is in use.
    pub fn merge(&mut self, input: impl Read) -> Result<EntityMap> {
        self.loader().merge(input)
    }

    /// Each resource that has a value and no Rust type, by name: those that [`Loader::keep_unknown`]
    /// kept, and those that were [defined](Self::define_resource).
    pub fn kept_resources(&self) -> impl ExactSizeIterator<Item = KeptResource<'_>> {
        let kept = self.resource_types().filter_map(|info| {
            match self.resources().held_at(info.position)? {
                Held::Kept(schema, value) => {
                    Some(KeptResource { name: info.name(), schema, value })
                }
                Held::Rust(..) => None,
            }
        });
        kept.collect::<Vec<_>>().into_iter()
    }
}

/// A resource that has no Rust type in this program. See [`World::kept_resources`].
#[derive(Clone, Copy, Debug)]
pub struct KeptResource<'w> {
    name: &'w str,
    schema: &'w Schema,
    value: &'w Value,
}

impl<'w> KeptResource<'w> {
    /// The stable name.
    pub fn name(&self) -> &'w str {
        self.name
    }

    /// What its value is made of.
    pub fn schema(&self) -> &'w Schema {
        self.schema
    }

    /// The resource's value.
    pub fn value(&self) -> &'w Value {
        self.value
    }
}
