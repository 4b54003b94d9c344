//! The files that the page may save to.

use std::error::Error;
use std::path::{Path, PathBuf};

use sheaf_ecs::World;
use sheaf_ecs::scene::SceneInstance;

use crate::protocol::{Refusal, Result};
use crate::watch::Watch;

type Written = std::result::Result<(), Box<dyn Error>>;
type WriteFile = dyn FnMut(&mut World, &Path) -> Written + Send;

/// The page names an output by position, never by path.
pub(crate) struct Output {
    pub(crate) label: String,
    pub(crate) path: PathBuf,
    pub(crate) writer: Writer,
    pub(crate) watch: Watch,
}

pub(crate) enum Writer {
    /// The program's own function.
    Custom(Box<WriteFile>),
    NewScene,
    /// An edit of the scene that the session has open.
    EditedScene,
}

impl Output {
    pub(crate) fn new(label: impl Into<String>, path: PathBuf, writer: Writer) -> Self {
        Self { label: label.into(), watch: Watch::of_file(&path), path, writer }
    }

    /// Writes the file for `page`, and returns the types that it leaves out.
    pub(crate) fn write(
        &mut self,
        world: &mut World,
        scene: Option<&mut SceneInstance>,
        page: &str,
    ) -> Result<Vec<String>> {
        self.watch.check(&self.path, page)?;
        match &mut self.writer {
            Writer::Custom(write) => {
                write(world, &self.path).map_err(|error| Refusal(error.to_string()))?;
            }
            Writer::NewScene => world
                .scene_writer()
                .everything()
                .skip_non_data()
                .write()?
                .save_to_path(&self.path)?,
            Writer::EditedScene => {
                let scene = scene.expect("the builder adds this output with its scene");
                let writer = world.scene_writer().everything().skip_non_data();
                writer.update(scene)?.save_to_path(&self.path)?;
            }
        }
        Ok(Vec::new())
    }
}

/// Whether both paths lead to one existing file.
pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
