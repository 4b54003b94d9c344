//! The files that the page may save to.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sheaf_ecs::World;
use sheaf_ecs::scene::{Omission, OmissionReason, SceneInstance};

use crate::names::is_internal;
use crate::protocol::{Refusal, Result, refuse};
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

/// Something of the world that a written scene lacks.
#[derive(Serialize)]
pub(crate) struct LeftOut {
    text: String,
    /// Whether the user may have expected it there, as nobody does of the clock.
    is_loss: bool,
}

impl Output {
    pub(crate) fn new(label: impl Into<String>, path: PathBuf, writer: Writer) -> Self {
        Self { label: label.into(), watch: Watch::of_file(&path), path, writer }
    }

    /// Writes the file for `page`, and returns what it leaves out.
    pub(crate) fn write(
        &mut self,
        world: &mut World,
        scene: Option<&mut SceneInstance>,
        page: &str,
    ) -> Result<Vec<LeftOut>> {
        self.watch.check(&self.path, page)?;
        let mut stand_ins = Vec::new();
        let written = match &mut self.writer {
            Writer::Custom(write) => {
                write(world, &self.path).map_err(|error| Refusal(error.to_string()))?;
                return Ok(Vec::new());
            }
            Writer::NewScene => {
                let scene = world.scene_writer().everything().skip_non_data().write()?;
                let schema = write_schema_beside(world, &self.path)?;
                scene.with_schema(&schema)?.save_to_path(&self.path)?;
                scene
            }
            Writer::EditedScene => {
                let instance = scene.expect("the builder adds this output with its scene");
                stand_ins.extend(instance.stand_ins().iter().filter_map(|one| world.key(one)));
                let scene = world.scene_writer().everything().skip_non_data().update(instance)?;
                scene.save_to_path(&self.path)?;
                scene
            }
        };
        let is_news = |omission: &&Omission| match omission.reason() {
            OmissionReason::Outside => !stand_ins.contains(&omission.name()),
            _ => !is_internal(omission.name()),
        };
        Ok(written.omissions().iter().filter(is_news).map(LeftOut::of).collect())
    }
}

impl LeftOut {
    fn of(omission: &Omission) -> Self {
        use OmissionReason::{Clock, State, Transient};
        let is_loss = !matches!(omission.reason(), Clock | State | Transient);
        Self { text: omission.to_string(), is_loss }
    }
}

/// Writes the world's types where the tools that open `scene` find them. Returns the file's name.
fn write_schema_beside(world: &World, scene: &Path) -> Result<String> {
    // The program may keep a fuller schema under the shorter name, without the scene's extension.
    let path = scene.with_added_extension("schema.json");
    let is_schema = |file: Vec<u8>| file.is_empty() || World::from_json_schema(file).is_ok();
    if path.exists() && !(path.is_file() && fs::read(&path).is_ok_and(is_schema)) {
        let help = "help: move it away, since the scene's schema file belongs there";
        return refuse(format!("nothing was saved, as {} is in the way\n{help}", path.display()));
    }
    let failed = |cause| Refusal(format!("cannot save to `{}`: {cause}", path.display()));
    fs::write(&path, world.to_json_schema()?).map_err(failed)?;
    Ok(path.file_name().unwrap_or_default().to_string_lossy().into_owned())
}

/// Whether both paths lead to one existing file.
pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
