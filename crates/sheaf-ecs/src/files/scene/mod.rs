//! Scene files: entities, prefabs and resources in TOML. `docs/scenes.md` specifies them.
//!
//! Reading resolves a [`Scene`] against a world's types into a plan, in which every value is
//! complete. Spawning and reloading apply the difference between two plans, and writing applies
//! the difference between a plan and the world to the text.

mod additions;
mod apply;
mod archetypes;
mod edits;
mod error;
mod graph;
mod instance;
mod json;
mod ownership;
mod packed;
mod packing;
mod parsed;
mod parser;
mod plan;
mod read;
mod schema_line;
mod source;
mod syntax;
mod types;
mod watch;
mod write;

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

pub use instance::SceneInstance;
use source::Source;
pub use write::{Omission, OmissionReason, SceneWriter};

use crate::base::error::Result;
pub use crate::base::error::{SceneError, SceneProblem};
use crate::files::save::file;
use crate::world::World;

/// The size of the largest scene or schema file.
const MAX_BYTES: usize = 64 << 20;
/// How many tables and arrays a file may have one inside another.
const MAX_NESTING: usize = 64;
/// How many entities a scene and its prefabs may expand to.
const MAX_ENTITIES: usize = 1 << 20;
/// How many prefabs a scene may define. Each takes a few kilobytes, however little it says.
const MAX_PREFABS: usize = 1 << 17;
/// How many numbers, strings and other parts of values they may expand to.
const MAX_VALUES: usize = 1 << 24;

/// A scene file that is valid TOML. It belongs to no world, and cloning one is cheap.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// #[derive(Component, Data)]
/// struct Beacon { reach: f32 }
///
/// let mut world = World::new();
/// let level = world.spawn_scene(&"entity.harbour.Beacon.reach = 80".parse()?)?;
/// assert_eq!(world.get::<Beacon>(level.get("harbour").unwrap())?.reach, 80.0);
/// # Ok::<(), sheaf_ecs::Error>(())
/// ```
#[derive(Clone)]
pub struct Scene {
    source: Arc<Source>,
    key_prefix: Arc<str>,
    omissions: Arc<[Omission]>,
}

impl Scene {
    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Source::of_file(path, source::read(path)?).map(Self::new)
    }

    /// As [`from_path`](Self::from_path), for a file's contents. Errors call it `name`.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Source::new(name.into(), None, bytes.into()).map(Self::new)
    }

    /// The same scene with `prefix` before each of its keys, so that it can be spawned beside
    /// another instance.
    #[must_use]
    pub fn with_key_prefix(&self, prefix: &str) -> Self {
        Self { key_prefix: prefix.into(), ..self.clone() }
    }

    /// The file that it was read from, or that it is an edit of.
    pub fn path(&self) -> Option<&Path> {
        self.source.path.as_deref()
    }

    /// The text, with `\n` for line endings.
    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// The file's contents, in its own encoding and with its own line endings.
    pub fn as_bytes(&self) -> &[u8] {
        self.source.bytes()
    }

    /// What the [`SceneWriter`] that made this scene left out of it. Empty for one that was read.
    pub fn omissions(&self) -> &[Omission] {
        &self.omissions
    }

    /// Writes the file. After a failure or a crash, it is the old one or the new one.
    ///
    /// In another folder than the scene's own, a `#:schema` line is made to lead to the same file.
    pub fn save_to_path(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let scene = self.with_schema_seen_from(path)?;
        let failed = |cause| file::io_error("save to", path, cause);
        watch::note_saved(scene.as_bytes());
        file::replace(path, &mut |file| file.write_all(scene.as_bytes()).map_err(failed))
    }

    /// Finds every problem that does not depend on the entities in `world`.
    pub fn check(&self, world: &World) -> Result<SceneReport> {
        let (plan, faults) = read::resolve(world, self, read::ReadFor::Spawn);
        faults.finish(&self.source)?;
        let mut keys: Vec<_> = plan.outside_keys().map(|(key, _)| key.to_owned()).collect();
        keys.sort_unstable();
        keys.dedup();
        Ok(SceneReport { external_keys: keys })
    }

    fn new(source: Source) -> Self {
        Self { source: Arc::new(source), key_prefix: "".into(), omissions: Arc::new([]) }
    }

    /// The same file with another text.
    fn edited(&self, text: String) -> Result<Self> {
        Ok(Self { source: Arc::new(self.source.edited(text)?), ..self.clone() })
    }
}

/// What [`Scene::check`] learned about a scene that has no problem.
#[derive(Clone, Debug)]
pub struct SceneReport {
    external_keys: Vec<String>,
}

impl SceneReport {
    /// The keys, sorted, that the scene refers to as `"@key"` and does not give out. A world must
    /// have those for the scene to be spawned in it.
    pub fn external_keys(&self) -> &[String] {
        &self.external_keys
    }
}

impl std::str::FromStr for Scene {
    type Err = crate::Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_bytes("scene", text)
    }
}

impl fmt::Display for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("name", &self.source.name).finish_non_exhaustive()
    }
}
