//! A scene that was spawned, and the verbs that spawn, reload and despawn one.

use std::fmt;
use std::time::SystemTime;

use hashbrown::HashMap;

use super::plan::{Given, Tree};
use super::source::{self, Source};
use super::{Scene, write};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::world::World;

/// The entities that one [`World::spawn_scene`] made, and what the file said about them.
///
/// It is only needed to find them by name, and to reload or write the scene. Dropping it leaves
/// them alive. It belongs to the world that spawned it, also after a restore or a load, and any
/// other refuses it with [`Error::NotItsWorld`].
pub struct SceneInstance {
    /// The identity of its world's clock, which outlasts restores and loads.
    pub(super) world: u64,
    pub(super) scene: Scene,
    /// With ids in the place of placeholders.
    pub(super) tree: Tree,
    pub(super) resources: Vec<Given>,
    /// One for each of the tree's parts.
    pub(super) ids: Vec<Entity>,
    pub(super) positions: HashMap<Entity, usize>,
    /// The holders of the keys that the file refers to and does not give out.
    pub(super) outside: Vec<Entity>,
    /// The prefabs that the world only has because of this file. Once the file drops one, it is as
    /// unknown to a reload as it would be to a new world.
    pub(super) introduced: Vec<String>,
    pub(super) watch: Watch,
}

/// What the file was like when it was last looked at.
#[derive(Default)]
pub(super) struct Watch {
    /// Its time and its size, once it has been still for so long that an edit must change those.
    stamp: Option<(SystemTime, u64)>,
    /// A hash of its bytes; `None` if it could not be read.
    contents: Option<u64>,
}

impl Watch {
    pub(super) fn of(scene: &Scene) -> Self {
        Self { stamp: None, contents: Some(hash(scene.as_bytes())) }
    }
}

fn hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

impl SceneInstance {
    /// The scene as it was last spawned, reloaded or written.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The entity with this name, such as `"picket"` or `"picket/turret"`. It may have been
    /// despawned since. O(1).
    pub fn get(&self, name: &str) -> Option<Entity> {
        self.tree.by_path.get(name).map(|position| self.ids[*position])
    }

    /// What the scene calls the entity. O(1).
    pub fn name(&self, entity: impl Into<Entity>) -> Option<&str> {
        self.positions.get(&entity.into()).map(|position| &*self.tree.parts[*position].path)
    }

    /// Every entity with its name, in the file's order. A prefab's children follow its root.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = (&str, Entity)> {
        self.tree.parts.iter().map(|part| &*part.path).zip(self.ids.iter().copied())
    }

    /// Replaces each id by what `map` gives for it, for entities that were made again under new ids.
    /// They keep their names, comments and prefab links. O(the scene's size).
    pub fn map_entities(&mut self, mut map: impl FnMut(Entity) -> Entity) {
        let map = &mut map;
        self.ids.iter_mut().chain(&mut self.outside).for_each(|id| *id = map(*id));
        self.positions = self.ids.iter().copied().zip(0..).collect();
        for part in &mut self.tree.parts {
            part.contents.map_entities(map);
            part.inherited.map_entities(map);
            part.opaque.map_entities(map);
            part.order.iter_mut().for_each(|(child, _)| *child = map(*child));
        }
        self.resources.iter_mut().for_each(|given| super::plan::map_value(&mut given.value, map));
    }

    pub(super) fn check_world(&self, world: &World) -> Result<()> {
        if self.world == world.storage.clock.identity() { Ok(()) } else { Err(Error::NotItsWorld) }
    }
}

impl fmt::Debug for SceneInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.entities()).finish()
    }
}

impl World {
    /// Spawns the scene's entities, registers its prefabs and inserts its resources, each in the
    /// place of any of that name. Observers run once all are there. O(the scene's size).
    ///
    /// Fails, changing nothing, with an [`Error::Scene`](crate::Error::Scene) that lists every
    /// problem.
    pub fn spawn_scene(&mut self, scene: &Scene) -> Result<SceneInstance> {
        self.apply_scene(scene, None)
    }

    /// Makes the changes from the instance's scene to `scene`. Entities are matched by name and keep
    /// their ids, and whatever the two files agree on keeps its live value.
    ///
    /// Fails as [`spawn_scene`](Self::spawn_scene) does, and leaves the instance as it was.
    pub fn reload_scene(&mut self, instance: &mut SceneInstance, scene: &Scene) -> Result<()> {
        let keeps_prefix = scene.key_prefix.is_empty();
        let prefix = if keeps_prefix { &instance.scene.key_prefix } else { &scene.key_prefix };
        *instance = self.apply_scene(&scene.with_key_prefix(prefix), Some(instance))?;
        Ok(())
    }

    /// Reloads the instance if its file has changed, and says whether it did. Call it as often as
    /// each frame: for a file at rest it costs one look at the metadata.
    ///
    /// A broken or missing file is an error once, and then counts as unchanged. A scene that was
    /// not read from a file never changes.
    pub fn refresh_scene(&mut self, instance: &mut SceneInstance) -> Result<bool> {
        instance.check_world(self)?;
        let Some(path) = instance.scene.path().map(ToOwned::to_owned) else { return Ok(false) };
        let metadata = std::fs::metadata(&path).ok();
        let stamp = metadata.and_then(|file| Some((file.modified().ok()?, file.len())));
        if stamp.is_some() && stamp == instance.watch.stamp {
            return Ok(false);
        }
        // File times can be as coarse as two seconds.
        let stamp = stamp.filter(|(time, _)| time.elapsed().is_ok_and(|age| age.as_secs() >= 2));
        let bytes = source::read(&path);
        let contents = bytes.as_deref().ok().map(hash);
        let before = std::mem::replace(&mut instance.watch, Watch { stamp, contents });
        if before.contents == contents {
            return Ok(false);
        }
        let bytes = bytes?;
        if bytes == instance.scene.as_bytes() {
            return Ok(false);
        }
        self.reload_scene(instance, &Scene::new(Source::of_file(&path, bytes)?))?;
        Ok(true)
    }

    /// Adds an entity made from `prefab` to the instance and to its scene's text, so that it keeps
    /// its link to the prefab when the scene is written.
    pub fn spawn_prefab_in(
        &mut self,
        instance: &mut SceneInstance,
        prefab: &str,
    ) -> Result<Entity> {
        let (scene, name) = write::with_instance_of(instance, prefab)?;
        let new = self.apply_scene(&scene, Some(instance))?;
        *instance = SceneInstance { watch: std::mem::take(&mut instance.watch), ..new };
        Ok(instance.get(&name).expect("the scene has just been given this entity"))
    }

    /// Despawns those of the instance's entities that are alive. Its prefabs and resources stay.
    ///
    /// Fails only for the instance of another world.
    pub fn despawn_scene(&mut self, instance: SceneInstance) -> Result<()> {
        instance.check_world(self)?;
        instance.ids.into_iter().for_each(|entity| _ = self.despawn(entity));
        Ok(())
    }
}
