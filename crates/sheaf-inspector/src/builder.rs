//! The options that a host program gives its inspector.

use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sheaf_ecs::World;
use sheaf_ecs::scene::SceneInstance;

use crate::Inspector;
use crate::output::{Output, Writer, is_same_file};
use crate::server::Server;
use crate::session::Session;
use crate::watch::Watch;

/// Options for an [`Inspector`]. See [`Inspector::builder`].
#[must_use = "it does nothing until it is started"]
pub struct InspectorBuilder {
    port: u16,
    quiet: bool,
    pub(crate) title: String,
    pub(crate) snapshots: usize,
    pub(crate) simulated: bool,
    pub(crate) outputs: Vec<Output>,
    pub(crate) scene: Option<SceneInstance>,
}

impl Default for InspectorBuilder {
    fn default() -> Self {
        Self {
            port: 0,
            quiet: false,
            title: "World".into(),
            snapshots: 600,
            simulated: true,
            outputs: Vec::new(),
            scene: None,
        }
    }
}

impl InspectorBuilder {
    /// Listens on this port of 127.0.0.1. The default, 0, takes a free one.
    pub fn port(mut self, port: u16) -> Self {
        self.port = port;
        self
    }

    /// Names the world at the top of the page.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Does not print the URL. Get it from [`Inspector::url`].
    pub fn quiet(mut self) -> Self {
        self.quiet = true;
        self
    }

    /// Keeps at most this many snapshots for the timeline. The default is 600, and 0 takes none.
    pub fn snapshots(mut self, count: usize) -> Self {
        self.snapshots = count;
        self
    }

    /// Hides pause, step, the timeline and the timings, for a world that no systems run on.
    pub fn without_simulation(mut self) -> Self {
        self.simulated = false;
        self.snapshots(0)
    }

    /// Lets the page write the world to `path`, with [`World::save_to_path`].
    pub fn save_file(self, path: impl Into<PathBuf>) -> Self {
        self.save_with("Save file", path, |world, path| Ok(world.save_to_path(path)?))
    }

    /// Lets the page write the world to `path` as a new scene, and its types to that path
    /// with `.schema.json` added. The page lists what the scene leaves out.
    pub fn scene_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.outputs.push(Output::new("Export scene", path.into(), Writer::NewScene));
        self
    }

    /// Lets the page write the world to `path` as an edit of the scene that `instance` came from,
    /// which keeps its comments, order and prefab links. A later call takes this one's place.
    pub fn edit_scene(mut self, instance: SceneInstance, path: impl Into<PathBuf>) -> Self {
        let mut output = Output::new("Save scene", path.into(), Writer::EditedScene);
        let scene = instance.scene();
        if scene.path().is_some_and(|source| is_same_file(source, &output.path)) {
            // The file may have changed since it was spawned.
            output.watch = Watch::of_contents(scene.as_bytes());
        }
        self.scene = Some(instance);
        self.outputs.retain(|output| !matches!(output.writer, Writer::EditedScene));
        self.outputs.push(output);
        self
    }

    /// Adds a button named `label` that calls `write` during a poll. The page shows any error.
    ///
    /// As for every button, the first press is refused if something else has changed the file since
    /// this call or since the page last saved it. A store is not watched.
    pub fn save_with(
        mut self,
        label: impl Into<String>,
        path: impl Into<PathBuf>,
        write: impl FnMut(&mut World, &Path) -> Result<(), Box<dyn Error>> + Send + 'static,
    ) -> Self {
        self.outputs.push(Output::new(label, path.into(), Writer::Custom(Box::new(write))));
        self
    }

    /// Starts the server's thread. Fails if the port is taken.
    pub fn start(self) -> io::Result<Inspector> {
        let server = Server::start(self.port)?;
        if !self.quiet {
            // A program without a console can still be inspected.
            _ = writeln!(io::stderr(), "Sheaf inspector: {}", server.url());
        }
        Ok(Inspector { server, session: Session::new(self), last_request: None })
    }
}

impl std::fmt::Debug for InspectorBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut builder = f.debug_struct("InspectorBuilder");
        builder.field("title", &self.title).field("port", &self.port).finish_non_exhaustive()
    }
}
