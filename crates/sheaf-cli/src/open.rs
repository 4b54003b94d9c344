//! Opening a scene, a save or a store as a world. A file's contents say which it is.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, value_parser};
use sheaf_ecs::save::Loader;
use sheaf_ecs::scene::SceneInstance;
use sheaf_ecs::{Scene, World};

use crate::failure::{Failure, Outcome};
use crate::progress;

const SAVE_SIGNATURE: &[u8] = b"\x89SHEAF";
const STORE_SIGNATURE: &[u8] = b"\x89SHFST";
/// More than the library takes of a scene or a schema file, so that it can say what its limit is.
const MOST_TEXT: u64 = 65 << 20;

pub struct Opened {
    pub world: World,
    /// `None` for a save or a store.
    pub scene: Option<SceneInstance>,
}

/// A required path.
pub fn file_argument(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).help(help).required(true).value_parser(value_parser!(PathBuf))
}

pub fn schema_option() -> Arg {
    let help = "The game's types, for a scene [default: what the scene's `#:schema` line names]";
    let option = Arg::new("schema").long("schema").short('s').value_name("FILE");
    option.help(help).value_parser(value_parser!(PathBuf))
}

/// The value of a [`file_argument`].
pub fn file<'a>(arguments: &'a ArgMatches, name: &str) -> &'a Path {
    arguments.get_one::<PathBuf>(name).expect("the argument is required")
}

/// The value of the [`schema_option`].
pub fn schema(arguments: &ArgMatches) -> Option<&Path> {
    arguments.get_one::<PathBuf>("schema").map(PathBuf::as_path)
}

/// Only a scene needs `schema`, and not if it names its own.
pub fn open(path: &Path, schema: Option<&Path>) -> Outcome<Opened> {
    let mut input = Input::open(path)?;
    match input.saved_world()? {
        Some(world) => Ok(Opened { world, scene: None }),
        None => input.scene(schema),
    }
}

/// As [`open`], for a save or a store only.
pub fn open_saved(path: &Path) -> Outcome<World> {
    let refusal = || {
        let help = "help: give a file that `World::save` or a `Store` wrote";
        Failure::trouble(format_args!("`{}` is not a save or a store\n{help}", path.display()))
    };
    Input::open(path)?.saved_world()?.ok_or_else(refusal)
}

/// An empty world with the types of the schema file at `path`.
pub fn types(path: &Path) -> Outcome<World> {
    World::from_json_schema(Input::open(path)?.bytes()?)
        .map_err(|error| Failure::in_file(path, error).into_trouble())
}

/// Whether `path` is a regular file that starts as a store does.
pub fn is_store(path: &Path) -> bool {
    let mut start = [0; STORE_SIGNATURE.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == STORE_SIGNATURE
}

/// A file that is read only once, so that it can be a pipe.
struct Input<'a> {
    path: &'a Path,
    reader: BufReader<File>,
    /// `None` unless it is a regular file.
    size: Option<u64>,
}

impl<'a> Input<'a> {
    fn open(path: &'a Path) -> Outcome<Self> {
        let file = File::open(path).map_err(|cause| Failure::unreadable(path, &cause))?;
        let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
        Ok(Self { path, reader: BufReader::new(file), size })
    }

    /// `None` if it is neither a save nor a store.
    fn saved_world(&mut self) -> Outcome<Option<World>> {
        let (path, size) = (self.path, self.size.unwrap_or(0));
        let unreadable = |cause: io::Error| Failure::unreadable(path, &cause);
        let (start, mut world) = (self.reader.fill_buf().map_err(unreadable)?, World::new());
        if start.starts_with(STORE_SIGNATURE) {
            let _spinner = progress::spinner("loading", size > 16 << 20);
            loader(&mut world).load_store(path).map_err(|error| Failure::in_file(path, error))?;
        } else if start.starts_with(SAVE_SIGNATURE) {
            let input = progress::bar("loading", size, size > 16 << 20).wrap_read(&mut self.reader);
            loader(&mut world).load(input).map_err(|error| Failure::in_file(path, error))?;
            if !self.reader.fill_buf().map_err(unreadable)?.is_empty() {
                let problem =
                    "the save is damaged: more bytes follow its end\nhelp: use an intact copy";
                return Err(Failure::in_file(path, sheaf_ecs::Error::other(problem)));
            }
        } else {
            return Ok(None);
        }
        Ok(Some(world))
    }

    fn bytes(self) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = self.reader.take(MOST_TEXT).read_to_end(&mut bytes);
        read.map(|_| bytes).map_err(|cause| Failure::unreadable(self.path, &cause))
    }

    fn scene(self, schema: Option<&Path>) -> Outcome<Opened> {
        let path = self.path;
        let failed = |error| Failure::in_file(path, error);
        let _spinner = progress::spinner("reading the scene", self.size > Some(1 << 20));
        let scene = match self.size {
            Some(_) => Scene::from_path(path),
            None => Scene::from_bytes(&path.display().to_string(), self.bytes()?),
        };
        let scene = scene.map_err(failed)?;
        let schema = schema.map(Path::to_owned).or_else(|| scene.schema_path());
        let schema = schema.ok_or_else(|| {
            Failure::trouble(format_args!(
                "`{}` is a scene, so the game's types are needed\n\
                 help: pass `--schema FILE`, with what the game's `World::to_json_schema` wrote",
                path.display()
            ))
        })?;
        let mut world = types(&schema)?;
        let instance = world.spawn_scene_with_stand_ins(&scene).map_err(failed)?;
        Ok(Opened { scene: Some(instance), world })
    }
}

/// The command's own types must never be taken for the game's.
fn loader(world: &mut World) -> Loader<'_> {
    world.loader().keep_unknown().registered_only()
}
