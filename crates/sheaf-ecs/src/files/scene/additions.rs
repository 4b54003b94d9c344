//! Adding an instance of a prefab to a spawned scene, at a cost that its other entities do not raise.

use std::sync::OnceLock;

use hashbrown::HashSet;

use super::instance::SceneInstance;
use super::plan::Plan;
use super::{MAX_BYTES, Scene, read, write};
use crate::base::entity::{Entity, Realm};
use crate::base::error::{Error, Result};
use crate::world::World;

/// The longest name of a prefab, and the most bytes of its table in any encoding, for which the
/// text can wait.
const LONGEST_NAME: usize = 128;
const MOST_TABLE_BYTES: usize = 4096;

/// The tables that an instance's text has yet to get.
#[derive(Default)]
pub(super) struct Additions {
    /// The name of each entity, and its prefab.
    tables: Vec<(String, String)>,
    /// The scene with those tables, once it was asked for.
    scene: OnceLock<Scene>,
}

impl Additions {
    /// `base` with the tables.
    pub(super) fn applied_to<'s>(&'s self, base: &'s Scene) -> &'s Scene {
        if self.tables.is_empty() {
            return base;
        }
        self.scene.get_or_init(|| {
            write::with_instances(base, &self.tables).expect("there is room for the tables")
        })
    }

    /// Whether `base` is sure to stay within its limit with one more table.
    fn have_room(&self, base: &Scene, prefab: &str) -> bool {
        let added = (self.tables.len() + 1) * MOST_TABLE_BYTES;
        prefab.len() <= LONGEST_NAME && 2 * base.as_bytes().len() + added <= MAX_BYTES
    }
}

impl World {
    /// Adds an entity made from `prefab` to the instance, to its state and to its scene's text, so
    /// that it keeps its link to the prefab when the scene is written. O(the scene's prefabs).
    pub fn spawn_prefab_in(
        &mut self,
        instance: &mut SceneInstance,
        prefab: &str,
    ) -> Result<Entity> {
        self.guard();
        instance.check_world(self)?;
        let name = instance.edits().namer.name(prefab.rsplit('/').next());
        if !self.add_alone(instance, &name, prefab)? {
            let scene = write::with_instances(instance.scene(), &[(name.clone(), prefab.into())])?;
            let state = instance.state_for_additions(self);
            let mut new = self.apply_scene(&scene, Some(instance), state)?;
            new.watch = instance.watch.take();
            new.edits = instance.edits.take();
            *instance = new;
        }
        let root = instance.tree.find(&name).expect("the entity was added");
        let mut edits = instance.edits.take().expect("they gave the name");
        edits.add_family(instance, root);
        instance.edits = Some(edits);
        Ok(instance.ids[root])
    }

    /// Spawns the entity without resolving the rest of the scene. Gives false, and changes nothing,
    /// if there is a problem to report or if the instance no longer fits the world.
    fn add_alone(
        &mut self,
        instance: &mut SceneInstance,
        name: &str,
        prefab: &str,
    ) -> Result<bool> {
        if !instance.additions.have_room(&instance.scene, prefab) || !instance.has_record(self) {
            return Ok(false);
        }
        let Some(mut plan) = read::resolve_addition(self, instance, name, prefab) else {
            return Ok(false);
        };
        // After a restore, the instance may remember ids that are about to be handed out again.
        let upcoming = self.storage().entities[Realm::Simulated].upcoming();
        let is_stale = upcoming.take(plan.entities.len()).any(|id| instance.part_of(id).is_some());
        if is_stale || !self.bind_to_instance(&mut plan, instance) {
            return Ok(false);
        }
        let added = match self.apply_addition(plan, instance) {
            Err(Error::Scene(_)) => return Ok(false),
            outcome => outcome?,
        };
        instance.append(added);
        instance.additions.tables.push((name.into(), prefab.into()));
        instance.additions.scene = OnceLock::new();
        Ok(true)
    }

    /// Gives the plan's references to other entities their ids. Gives false unless all are alive.
    fn bind_to_instance(&self, plan: &mut Plan, instance: &SceneInstance) -> bool {
        let holder = |key: &str| {
            let own = self.find(format!("{}{key}", instance.scene.key_prefix));
            let gives_key = |entity: &Entity| {
                let stated = instance.part_of(*entity).and_then(|part| part.key());
                stated.is_some_and(|(stated, _)| self.key(*entity) == Some(&stated))
            };
            let outside = || self.find(key).filter(|holder| instance.outside.contains(holder));
            own.filter(gives_key).or_else(outside)
        };
        let member = |path: &str| {
            let entity = instance.ids[instance.tree.find(path)?];
            instance.owns(self, entity).then_some(entity)
        };
        let Plan { entities, references, .. } = plan;
        let own: HashSet<_> = entities.iter().map(|part| part.path().to_owned()).collect();
        let mut are_alive = true;
        entities.map_entities(&mut |entity| {
            let Some(text) = references.text(entity).filter(|text| !own.contains(*text)) else {
                return entity;
            };
            let found = text.strip_prefix('@').map_or_else(|| member(text), holder);
            are_alive &= found.is_some();
            found.unwrap_or(entity)
        });
        are_alive
    }
}

impl SceneInstance {
    /// Takes in the entities of an instance that was spawned as a part of this one.
    fn append(&mut self, added: Self) {
        let first = self.ids.len();
        for (part, entity) in added.tree.iter().zip(added.ids.iter()) {
            self.tree.push(part.unpack(), first);
            self.ids.push(*entity);
        }
        self.room = added.room;
        self.unrecorded.clear();
    }
}
