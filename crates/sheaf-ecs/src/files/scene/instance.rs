//! A scene that was spawned, and the verbs that spawn, reload and despawn one.

use std::fmt;

use hashbrown::HashSet;

use super::Scene;
use super::additions::Additions;
use super::edits::Edits;
use super::packed::{PackedTree, PartIds};
use super::plan::{Given, Room};
use super::watch::Watch;
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::model::scene_records::{Adopted, InstanceKey};
use crate::world::World;
use crate::world::state::Birthplace;

/// The entities that one [`World::spawn_scene`] made, and what the file said about them.
///
/// It is only needed to find them by name, and to reload or write the scene. Dropping it leaves
/// them alive. It belongs to the world that spawned it, also after a restore or a load, and any
/// other refuses it with [`Error::NotItsWorld`].
pub struct SceneInstance {
    /// The identity of its world's clock, which outlasts restores and loads.
    pub(super) world: u64,
    /// The state that was on top at the spawn.
    pub(super) state: Birthplace,
    /// What the world's state lists its entities under. `None` until it has had any.
    pub(super) key: Option<InstanceKey>,
    /// The entities that have joined it through calls that cannot change the world.
    pub(super) unrecorded: Adopted,
    /// The scene, less the `additions`.
    pub(super) scene: Scene,
    pub(super) additions: Additions,
    pub(super) room: Room,
    /// The scene's entities, with ids in the place of placeholders.
    pub(super) tree: PackedTree,
    pub(super) resources: Vec<Given>,
    /// The id of each of the tree's parts.
    pub(super) ids: PartIds,
    /// The holders of the keys that the file refers to, or once did, and does not give out.
    pub(super) outside: HashSet<Entity>,
    pub(super) stand_ins: Vec<Entity>,
    /// The prefabs that the world only has because of this file. Once the file drops one, it is as
    /// unknown to a reload as it would be to a new world.
    pub(super) introduced: Vec<String>,
    pub(super) watch: Option<Watch>,
    /// `None` until the first.
    pub(super) edits: Option<Box<Edits>>,
}

impl SceneInstance {
    /// The scene as it was last spawned, reloaded or written.
    pub fn scene(&self) -> &Scene {
        self.additions.applied_to(&self.scene)
    }

    /// The entity with this name, such as `"picket"` or `"picket/turret"`. It may have been
    /// despawned since, which [`owns`](Self::owns) tells. O(1).
    pub fn get(&self, name: &str) -> Option<Entity> {
        let written = self.tree.find(name).map(|position| self.ids[position]);
        let Some(edits) = &self.edits else { return written };
        let written = written.filter(|entity| edits.unwritten_name(*entity).is_none());
        edits.unwritten_entity(name).or(written)
    }

    /// What the scene calls the entity. O(1).
    pub fn name(&self, entity: impl Into<Entity>) -> Option<&str> {
        let entity = entity.into();
        let written = || self.part_of(entity).map(|part| part.path());
        self.edits.as_ref().and_then(|edits| edits.unwritten_name(entity)).or_else(written)
    }

    /// Every entity of its [`scene`](Self::scene) with its name, in the file's order.
    /// A prefab's children follow its root.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = (&str, Entity)> {
        self.tree.iter().zip(self.ids.iter()).map(|(part, entity)| {
            let unwritten = self.edits.as_ref().and_then(|edits| edits.unwritten_name(*entity));
            (unwritten.unwrap_or(part.path()), *entity)
        })
    }

    /// The entities that [`World::spawn_scene_with_stand_ins`] made for keys outside the scene.
    pub fn stand_ins(&self) -> &[Entity] {
        &self.stand_ins
    }

    /// Replaces each id by what `map` gives for it, for entities that were made again under new ids.
    /// They keep their names, comments and prefab links, even if the scene was written while they
    /// were gone. O(the scene's size).
    pub fn map_entities(&mut self, mut map: impl FnMut(Entity) -> Entity) {
        let edited = self.edits.iter().flat_map(|edits| edits.entities());
        let own: Vec<_> = self.ids.iter().chain(&self.stand_ins).copied().chain(edited).collect();
        let new = own.into_iter().filter_map(|old| Some(map(old)).filter(|new| *new != old));
        self.unrecorded.extend(new.collect());
        let map = &mut map;
        self.ids = PartIds::new(self.ids.iter().copied().map(&mut *map).collect());
        self.stand_ins.iter_mut().for_each(|id| *id = map(*id));
        self.outside = self.outside.iter().copied().map(&mut *map).collect();
        self.edits.iter_mut().for_each(|edits| edits.map_entities(map));
        self.tree.map_entities(map);
        self.resources.iter_mut().for_each(|given| super::plan::map_value(&mut given.value, map));
    }

    /// Its own state, unless that has despawned its entities.
    pub(super) fn state_for_additions(&self, world: &World) -> Birthplace {
        let state = world.state_stack().renewed(self.state);
        if world.state_stack().has_ended(state) { world.state_stack().birthplace() } else { state }
    }

    pub(super) fn check_world(&self, world: &World) -> Result<()> {
        if self.world == world.storage().clock.identity() {
            Ok(())
        } else {
            Err(Error::NotItsWorld)
        }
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
        self.guard();
        self.apply_scene(scene, None, self.state_stack().birthplace())
    }

    /// As [`spawn_scene`](Self::spawn_scene), for a tool that lacks the rest of the game. An empty
    /// entity stands in for each key that the scene refers to, and that neither it nor the world has.
    ///
    /// The instance lists those as its [`stand_ins`](SceneInstance::stand_ins), and never writes them.
    pub fn spawn_scene_with_stand_ins(&mut self, scene: &Scene) -> Result<SceneInstance> {
        // Most scenes need none, and are then resolved only once.
        if let Ok(instance) = self.spawn_scene(scene) {
            return Ok(instance);
        }
        let mut stand_ins = Vec::new();
        for key in scene.check(self)?.external_keys() {
            if self.find(key).is_none() {
                let stand_in = self.spawn(());
                self.set_key(stand_in, key)?;
                stand_ins.push(stand_in);
            }
        }
        let spawned = self.spawn_scene(scene);
        if spawned.is_err() {
            stand_ins.iter().for_each(|stand_in| _ = self.despawn(stand_in));
        }
        let mut instance = SceneInstance { stand_ins: stand_ins.clone(), ..spawned? };
        instance.add_to_record(self, stand_ins);
        Ok(instance)
    }

    /// Makes the changes from the instance's scene to `scene`. Entities are matched by name and keep
    /// their ids, and whatever the two files agree on keeps its live value. New entities belong to
    /// the state that the instance was spawned in.
    ///
    /// Fails as [`spawn_scene`](Self::spawn_scene) does, and leaves the instance as it was.
    pub fn reload_scene(&mut self, instance: &mut SceneInstance, scene: &Scene) -> Result<()> {
        let keeps_prefix = scene.key_prefix.is_empty();
        let prefix = if keeps_prefix { &instance.scene.key_prefix } else { &scene.key_prefix };
        let state = self.state_stack().renewed(instance.state);
        *instance = self.apply_scene(&scene.with_key_prefix(prefix), Some(instance), state)?;
        Ok(())
    }

    /// Reloads the instance if its file has changed, and says whether it did. Call it as often as
    /// each frame: for a file at rest it costs one look at the metadata.
    ///
    /// A file that may be half written is left for a later call: one that a program has open for
    /// writing, or that lacks some of the old entries and changed in the last 1.5 seconds.
    ///
    /// A broken or missing file is an error once, and then counts as unchanged. A scene that was
    /// not read from a file never changes.
    pub fn refresh_scene(&mut self, instance: &mut SceneInstance) -> Result<bool> {
        instance.check_world(self)?;
        let current = || instance.additions.applied_to(&instance.scene);
        let changed = instance.watch.as_mut().and_then(|watch| watch.poll(current));
        let Some(scene) = changed.transpose()? else { return Ok(false) };
        let watch = instance.watch.take();
        let reloaded = self.reload_scene(instance, &scene);
        instance.watch = watch;
        reloaded.map(|()| true)
    }

    /// Despawns those of the instance's entities that are alive. Its prefabs and resources stay.
    ///
    /// Fails only for the instance of another world.
    pub fn despawn_scene(&mut self, instance: SceneInstance) -> Result<()> {
        instance.check_world(self)?;
        let members = instance.edits.iter().flat_map(|edits| edits.entities());
        let mut all: Vec<_> =
            instance.ids.iter().chain(&instance.stand_ins).copied().chain(members).collect();
        let ownership = instance.ownership(self);
        all.retain(|entity| ownership.has(self, *entity));
        instance.erase_record(self);
        for entity in all {
            _ = self.despawn(entity);
        }
        Ok(())
    }
}
