//! Writing a world as a scene. A new scene is an edit of an empty one.

mod document;
mod editor;
mod live;
mod prefabs;
mod value;

use std::fmt;

use hashbrown::{HashMap, HashSet};
use toml_edit::{DocumentMut, Item};

pub(super) use prefabs::prefabs_as_text;
pub(super) use value::Encoder;

use super::instance::SceneInstance;
use super::plan::Part;
use super::read::{self, Purpose};
use super::types::Catalogue;
use super::{Scene, plan};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::world::World;
use document::{Headings, key_in, subtable};
use editor::Editor;

/// Stands for an entity of the file that is no longer there, and equals no live reference.
const GONE: Entity = Entity::new(u32::MAX, 1);

/// Says which part of a world to write as a scene. See [`World::scene_writer`].
#[must_use = "nothing is written until `write` or `update` is called"]
pub struct SceneWriter<'w> {
    world: &'w World,
    roots: Vec<Entity>,
    all_entities: bool,
    all_resources: bool,
    skips_non_data: bool,
}

impl World {
    /// Every entity and resource as a new scene. See [`SceneWriter::write`].
    pub fn to_scene(&self) -> Result<Scene> {
        self.scene_writer().everything().write()
    }

    /// Starts to write a part of the world, or to write changes back to the scene they came from.
    pub fn scene_writer(&self) -> SceneWriter<'_> {
        let (roots, all_entities, all_resources, skips_non_data) = Default::default();
        SceneWriter { world: self, roots, all_entities, all_resources, skips_non_data }
    }
}

impl SceneWriter<'_> {
    /// Includes these entities and their descendants.
    pub fn entities(mut self, entities: impl IntoIterator<Item: Into<Entity>>) -> Self {
        self.roots.extend(entities.into_iter().map(Into::into));
        self
    }

    /// Includes every resource that is not transient.
    pub fn resources(self) -> Self {
        Self { all_resources: true, ..self }
    }

    /// Includes every entity, and the [`resources`](Self::resources).
    pub fn everything(self) -> Self {
        Self { all_entities: true, ..self.resources() }
    }

    /// Leaves out what is not [`Data`](crate::Data). Without this, such a type is an error.
    pub fn skip_non_data(self) -> Self {
        Self { skips_non_data: true, ..self }
    }

    /// Writes a new scene, without the fields that have their defaults. An entity is named after
    /// its key if it has one.
    ///
    /// Fails if a value is out of its range, or refers to an entity that is left out and has no key.
    pub fn write(self) -> Result<Scene> {
        let empty: Scene = "".parse()?;
        let instance = SceneInstance::bound(self.world, &empty, Default::default(), Vec::new());
        Ok(self.edit(&instance, false)?.scene)
    }

    /// Edits the instance's scene to match its entities, their descendants and its resources, and
    /// adds whatever else is included. Comments, order and prefab links stay; if nothing has
    /// changed, so does every byte.
    ///
    /// The result becomes the instance's scene, so reloading it changes nothing. Fails as
    /// [`write`](Self::write) does.
    pub fn update(self, instance: &mut SceneInstance) -> Result<Scene> {
        instance.check_world(self.world)?;
        let new = self.edit(instance, true)?;
        *instance = SceneInstance { watch: std::mem::take(&mut instance.watch), ..new };
        Ok(instance.scene.clone())
    }

    fn edit(&self, instance: &SceneInstance, keeps_parents: bool) -> Result<SceneInstance> {
        let (world, scene) = (self.world, &instance.scene);
        let (plan, faults) = read::resolve(world, scene, Purpose::Write);
        faults.finish(&scene.source)?;
        let is_in_file = |name: &str| plan.resources.iter().any(|given| *given.ty.name == *name);
        world.resources.check_none_lent(&|info| self.all_resources || is_in_file(info.name()))?;
        // A prefab's child only keeps its place in the file while its owner does.
        let mut ids: Vec<Entity> = Vec::new();
        for part in &plan.entities.parts {
            let has_owner = part.owner.is_none_or(|owner| ids[owner] != GONE);
            let entity =
                instance.get(&part.path).filter(|entity| has_owner && world.contains(entity));
            ids.push(entity.unwrap_or(GONE));
        }
        let file = SceneInstance::bound(world, scene, plan, ids);
        let names = self.names(instance, &file)?;

        let mut document = scene.source.document.clone().into_mut();
        let (before, headings) = (document.to_string(), Headings::of(&mut document));
        let by_entity = names.iter().map(|(entity, name)| (*entity, &**name)).collect();
        let editor = Editor {
            world,
            types: Catalogue::of(world),
            names: by_entity,
            key_prefix: &scene.key_prefix,
            skips_non_data: self.skips_non_data,
            keeps_parents,
        };
        editor.resources(document.as_item_mut(), &file.resources, self.all_resources)?;
        editor.entities(document.as_item_mut(), instance, &file, &names)?;
        headings.restore(&mut document);
        let text = document.to_string();
        let scene = if text == before { scene.clone() } else { scene.edited(&text)? };

        let (plan, faults) = read::resolve(world, &scene, Purpose::Spawn);
        faults.finish(&scene.source)?;
        let by_name: HashMap<_, _> =
            names.iter().map(|(entity, name)| (&**name, *entity)).collect();
        let id = |part: &Part| by_name.get(&*part.path).copied().unwrap_or(Entity::DANGLING);
        let ids = plan.entities.parts.iter().map(id).collect();
        let introduced = instance.introduced.clone();
        Ok(SceneInstance { introduced, ..SceneInstance::bound(world, &scene, plan, ids) })
    }

    /// Each entity to write with its name: first those of the file, then the new ones depth first.
    fn names(
        &self,
        instance: &SceneInstance,
        file: &SceneInstance,
    ) -> Result<Vec<(Entity, String)>> {
        let world = self.world;
        let present = file.entities().filter(|(_, entity)| *entity != GONE);
        let mut names: Vec<_> = present.map(|(name, entity)| (entity, name.to_owned())).collect();
        let mut roots: Vec<_> =
            instance.ids.iter().copied().filter(|id| world.contains(id)).collect();
        for root in &self.roots {
            roots.push(world.locate(*root)?.0);
        }
        if self.all_entities {
            let all = world.tables().flat_map(|table| table.entities()).copied();
            let mut all: Vec<_> = all.filter(|entity| world.parent(entity).is_none()).collect();
            all.sort_unstable_by_key(|entity| entity.index());
            roots.append(&mut all);
        }
        let borrowed: HashSet<_> = instance.outside.iter().collect();
        let mut namer = Namer::of(file);
        let (mut seen, mut pending) = (HashSet::new(), roots);
        pending.reverse();
        while let Some(entity) = pending.pop() {
            if seen.insert(entity) {
                let start = pending.len();
                pending.extend(world.children(entity));
                pending[start..].reverse();
                if !file.positions.contains_key(&entity) && !borrowed.contains(&entity) {
                    names.push((entity, namer.name(world.key(entity))));
                }
            }
        }
        Ok(names)
    }
}

impl fmt::Debug for SceneWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SceneWriter").field("entities", &self.roots).finish_non_exhaustive()
    }
}

/// Makes up names that the file does not have.
struct Namer {
    taken: HashSet<String>,
    count: usize,
}

impl Namer {
    fn of(file: &SceneInstance) -> Self {
        let tops =
            file.entities().map(|(name, _)| name.split('/').next().unwrap_or(name).to_owned());
        Self { taken: tops.collect(), count: 0 }
    }

    fn name(&mut self, wish: Option<&str>) -> String {
        let wish = wish.map(|wish| wish.replace(['/', '@'], "_"));
        let wish = wish.filter(|wish| !wish.is_empty() && wish != plan::ROOT);
        let mut name = wish.clone();
        loop {
            if let Some(name) = name.filter(|name| self.taken.insert(name.clone())) {
                return name;
            }
            self.count += 1;
            name = Some(format!("{}_{}", wish.as_deref().unwrap_or("entity"), self.count));
        }
    }
}

/// One of the [`SECTIONS`](read::SECTIONS), which is added if the file lacks it.
fn section<'d>(root: &'d mut Item, name: &str) -> &'d mut Item {
    let key = key_in(root, name, |key| key.eq_ignore_ascii_case(name));
    subtable(root, &key, true)
}

/// The instance's scene with one more entity, made from `prefab`, and that entity's name.
pub(super) fn with_instance_of(instance: &SceneInstance, prefab: &str) -> Result<(Scene, String)> {
    let name = Namer::of(instance).name(prefab.rsplit('/').next());
    let mut document: DocumentMut = instance.scene.source.document.clone().into_mut();
    let table = subtable(section(document.as_item_mut(), "entity"), &name, false);
    document::set(table, read::Keyword::Prefab.name(), prefab.into());
    Ok((instance.scene.edited(&document.to_string())?, name))
}

fn unfit(problem: impl fmt::Display, help: &str) -> Error {
    Error::UnfitScene { problem: format!("{problem}\nhelp: {help}").into() }
}
