//! The scene file that the page edits.

use std::fs;
use std::path::Path;

use sheaf_ecs::World;
use sheaf_ecs::scene::SceneInstance;

use crate::protocol::{Result, refuse};

pub(crate) struct OpenScene {
    pub(crate) instance: SceneInstance,
    /// The file as it was when last seen, if there was one.
    on_disk: Option<Vec<u8>>,
}

impl OpenScene {
    pub(crate) fn new(instance: SceneInstance, path: &Path) -> Self {
        Self { instance, on_disk: fs::read(path).ok() }
    }

    /// Refuses once if someone else has changed the file.
    pub(crate) fn save(&mut self, world: &World, path: &Path) -> Result<()> {
        let found = fs::read(path).ok();
        if found.is_some() && found != self.on_disk {
            self.on_disk = found;
            let help = "help: save again to overwrite those changes";
            return refuse(format!("another program has changed {}\n{help}", path.display()));
        }
        let scene = world.scene_writer().everything().skip_non_data().update(&mut self.instance)?;
        scene.save_to_path(path)?;
        self.on_disk = Some(scene.as_bytes().to_vec());
        Ok(())
    }
}
