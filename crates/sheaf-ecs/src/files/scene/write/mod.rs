//! Writing a world as a scene. A new scene is an edit of an empty one.

mod document;
mod draft;
mod editor;
mod live;
mod omission;
mod prefabs;
mod rename;
mod size;
mod value;

use std::fmt;

use hashbrown::{HashMap, HashSet};
use toml_edit::{Array, Item};

pub use omission::{Omission, OmissionReason};
pub(super) use prefabs::prefabs_as_text;
pub(super) use value::TomlEncoder;

use super::edits::{Edits, ListedEntity};
use super::instance::SceneInstance;
use super::packed::PackedPart;
use super::plan::{GONE, Plan};
use super::read::{self, FORMAT, Keyword, ReadFor};
use super::{Scene, schema_line};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::world::World;
use document::{key_in, subtable};
use draft::Draft;
use editor::Editor;
use rename::Respelling;
use size::Size;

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
        SceneWriter {
            world: self,
            roots: Vec::new(),
            all_entities: false,
            all_resources: false,
            skips_non_data: false,
        }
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
    /// The scene lists each among its [`omissions`](Scene::omissions).
    pub fn skip_non_data(self) -> Self {
        Self { skips_non_data: true, ..self }
    }

    /// Writes a new scene, without the fields that have their defaults. An entity is named after
    /// its key if it has one.
    ///
    /// Fails if a value is out of its range, or refers to an entity that is left out and has no key.
    /// A world that is too large for a scene fails before its text is built.
    pub fn write(self) -> Result<Scene> {
        let empty: Scene = "".parse()?;
        let mut instance = SceneInstance::bound(self.world, &empty, Plan::default(), Vec::new());
        Ok(self.edit(&mut instance, false)?.scene)
    }

    /// Edits the instance's scene to match its entities, their descendants and its resources, and
    /// adds whatever else is included. Comments, order and prefab links stay; if nothing has
    /// changed since the scene was spawned or reloaded, or all has been changed back, so does every
    /// byte.
    ///
    /// The result becomes the instance's scene, so reloading it changes nothing. Fails as
    /// [`write`](Self::write) does.
    pub fn update(self, instance: &mut SceneInstance) -> Result<Scene> {
        instance.check_world(self.world)?;
        let mut new = self.edit(instance, true)?;
        new.succeed(instance);
        let ids = new.ids.to_vec();
        new.adopt(self.world, ids.into_iter());
        instance.edits().note_written(&new.tree);
        new.edits = instance.edits.take();
        new.introduced = std::mem::take(&mut instance.introduced);
        new.watch = instance.watch.take();
        new.watch.iter_mut().for_each(|watch| watch.note_update(&new.scene));
        *instance = new;
        Ok(instance.scene.clone())
    }

    /// The instance of the scene that matches the world.
    fn edit(&self, instance: &mut SceneInstance, is_update: bool) -> Result<SceneInstance> {
        let world = self.world;
        let ownership = instance.ownership(world);
        let is_own = |entity| ownership.has(world, entity);
        let start = with_added_tables(&is_own, instance.edits())?;
        let plan = resolved(world, &start, ReadFor::Write)?;
        let (ids, unborn) = live_ids(&is_own, &plan, instance.edits());
        let mut draft = Draft::of(&start);
        let has_lost = |holder: usize, key: &str| {
            let now = world.key(ids[holder]).and_then(|key| key.strip_prefix(&*start.key_prefix));
            ids[holder] != GONE && now != Some(key)
        };
        Respelling::of_lost_keys(&plan, has_lost).apply(&mut draft)?;
        let file = SceneInstance::bound(world, &start, plan, ids);
        let resources = file.resources.iter().chain(&instance.resources);
        let resources: HashSet<_> = resources.map(|given| given.ty.name.clone()).collect();
        world
            .resources()
            .check_none_lent(&|info| self.all_resources || resources.contains(info.name()))?;

        let (names, outside) = self.names(instance, &file)?;
        let by_entity = names.iter().map(|(entity, name)| (*entity, &**name)).collect();
        let editor = Editor {
            key_prefix: &start.key_prefix,
            skips_non_data: self.skips_non_data,
            keeps_parents: is_update,
            state: is_update.then_some(instance.state.tag),
            covers: live::covers(world),
            ..Editor::new(world, by_entity)
        };
        editor.check_size(&names[file.ids.iter().filter(|id| **id != GONE).count()..])?;
        for entity in outside {
            editor.omit(OmissionReason::Outside, world.key(entity).unwrap_or_default());
        }
        editor.resources(draft.root(), &file.resources, &instance.resources, self.all_resources)?;
        editor.entities(&mut draft, &file, &unborn, &names)?;
        let text = text_of(draft, editor.needs_latest_format.get());
        Size::default().add(Size::of_bytes(text.as_ref().map_or(0, String::len)))?;
        let omissions = editor.omissions.take().into_iter();
        drop((editor, file));
        let mut scene = text.map_or(Ok(start.clone()), |text| start.edited(text))?;

        let mut plan = resolved(world, &scene, ReadFor::Spawn)?;
        let by_name: HashMap<_, _> =
            names.iter().map(|(entity, name)| (&**name, *entity)).collect();
        let id =
            |part: PackedPart<'_>| by_name.get(part.path()).copied().unwrap_or(Entity::DANGLING);
        let ids = plan.entities.iter().map(id).collect();
        drop(by_name);
        drop(names);
        let members = instance.edits().members.iter();
        let new_names: HashMap<_, _> =
            members.filter_map(|one| Some((&*one.path, one.new_name.as_deref()?))).collect();
        if !new_names.is_empty() {
            let mut draft = Draft::of(&scene);
            Respelling::of_names(&plan, &new_names)?.apply(&mut draft)?;
            scene = edited(&scene, draft)?;
            plan = resolved(world, &scene, ReadFor::Spawn)?;
        }
        scene.omissions =
            omissions.map(|((reason, name), count)| Omission { reason, name, count }).collect();
        Ok(SceneInstance::bound(world, &scene, plan, ids))
    }

    /// Each entity to write with its name, and the entities that are passed over as being outside.
    /// First come those of the file, then those of earlier updates, then the new ones depth first.
    fn names(&self, instance: &mut SceneInstance, file: &SceneInstance) -> Result<NamedEntities> {
        let world = self.world;
        let mut namer = instance.edits().namer.clone();
        let mut roots: Vec<_> = instance.edits().entities().collect();
        roots.extend(instance.ids.iter());
        let ownership = instance.ownership(world);
        roots.retain(|entity| ownership.has(world, *entity));
        let mut outside = instance.outside.clone();
        for root in &self.roots {
            roots.push(world.locate(*root)?.0);
            outside.remove(root);
        }
        outside.extend(instance.stand_ins.iter().filter(|one| ownership.has(world, **one)));
        if self.all_entities {
            size::check_count(world.len().saturating_sub(outside.len()))?;
            let all = world.tables().flat_map(|table| table.entities()).copied();
            let mut all: Vec<_> = all.filter(|entity| world.parent(entity).is_none()).collect();
            all.sort_unstable_by_key(|entity| entity.index());
            roots.append(&mut all);
        }

        let present = file.entities().filter(|(_, entity)| *entity != GONE);
        let mut names: Vec<_> = present.map(|(name, entity)| (entity, name.to_owned())).collect();
        let mut named: HashSet<_> = file.ids.iter().copied().collect();
        for (part, &entity) in instance.tree.iter().zip(instance.ids.iter()) {
            if part.owner().is_none() && ownership.has(world, entity) && named.insert(entity) {
                names.push((entity, part.path().to_owned()));
            }
        }
        let mut passed_over = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = roots;
        pending.reverse();
        while let Some(entity) = pending.pop() {
            if seen.insert(entity) {
                let start = pending.len();
                pending.extend(world.children(entity));
                pending[start..].reverse();
                // A transient entity that the file does not have is the game's own, and no part of it.
                let is_unwanted = entity.is_transient() && !self.roots.contains(&entity);
                match (named.contains(&entity), outside.contains(&entity)) {
                    (false, _) if is_unwanted => {}
                    (true, _) => {}
                    (false, true) => passed_over.push(entity),
                    (false, false) => names.push((entity, namer.name(world.key(entity)))),
                }
                size::check_count(names.len())?;
            }
        }
        Ok((names, passed_over))
    }
}

type NamedEntities = (Vec<(Entity, String)>, Vec<Entity>);

impl fmt::Debug for SceneWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SceneWriter").field("entities", &self.roots).finish_non_exhaustive()
    }
}

fn resolved(world: &World, scene: &Scene, purpose: ReadFor) -> Result<Plan> {
    let (plan, faults) = read::resolve(world, scene, purpose);
    faults.finish(&scene.source).map(|()| plan)
}

/// The original scene with a table for each live entity that has joined it, which names its prefabs.
fn with_added_tables(is_own: &dyn Fn(Entity) -> bool, edits: &Edits) -> Result<Scene> {
    let is_alive = |member: &&ListedEntity| is_own(member.entity.unwrap_or(GONE));
    let mut draft = None;
    for (position, member) in edits.members.iter().enumerate().filter(|(_, one)| one.is_added) {
        let line = edits.line_of(position);
        let prefabs = &member.bases.names[member.bases.inherited..];
        if !line.iter().all(is_alive) || (member.is_from_prefab && prefabs.is_empty()) {
            continue;
        }
        let draft = draft.get_or_insert_with(|| Draft::of(&edits.original));
        let mut table = draft.entities_with(line[0].first_name());
        for step in line {
            if step.owner.is_some() {
                table = subtable(table, Keyword::Child.name(), true);
            }
            table = subtable(table, step.first_name(), step.is_from_prefab);
        }
        let names = prefabs.iter().map(|name| &**name);
        match prefabs {
            [] => {}
            [only] => document::set(table, Keyword::Prefab.name(), (&**only).into()),
            _ => document::set(table, Keyword::Prefab.name(), Array::from_iter(names).into()),
        }
    }
    draft.map_or(Ok(edits.original.clone()), |draft| edited(&edits.original, draft))
}

/// `draft` is one of `scene`.
fn edited(scene: &Scene, draft: Draft<'_>) -> Result<Scene> {
    draft.finish().map_or(Ok(scene.clone()), |text| scene.edited(text))
}

/// The live entity of each part of the plan, or `GONE`; and the positions of the children that
/// prefabs have gained since the spawn, which were never there to be despawned.
fn live_ids(
    is_own: &dyn Fn(Entity) -> bool,
    plan: &Plan,
    edits: &Edits,
) -> (Vec<Entity>, Vec<usize>) {
    let members: HashMap<_, _> = edits.members.iter().map(|one| (&*one.path, one)).collect();
    let mut ids: Vec<Entity> = Vec::new();
    let mut unborn = Vec::new();
    let mut is_in_added = false;
    for (position, part) in plan.entities.iter().enumerate() {
        let member = members.get(part.path());
        if part.owner().is_none() {
            is_in_added = member.is_some_and(|member| member.is_added);
        }
        // A copy of a prefab's child lacks whatever that prefab took from the child.
        unborn.extend((member.is_none() && !is_in_added).then_some(position));
        // A prefab's child only keeps its place in the file while its owner does.
        let has_owner = part.owner().is_none_or(|owner| ids[owner.position] != GONE);
        let entity = member.and_then(|member| member.entity);
        ids.push(entity.filter(|entity| has_owner && is_own(*entity)).unwrap_or(GONE));
    }
    (ids, unborn)
}

/// The draft's text, unless nothing has changed.
fn text_of(mut draft: Draft<'_>, states_format: bool) -> Option<String> {
    let key = key_in(draft.root(), "format", |key| key.eq_ignore_ascii_case("format"));
    let has_format = draft.root().get(&key).is_some();
    if states_format && has_format {
        document::set(draft.root(), &key, FORMAT.into());
    }
    let mut text = draft.finish()?;
    if states_format && !has_format {
        // The document would put this line above the `#:schema` line, where editors miss that.
        let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |at| from + at + 1);
        let at = schema_line::find(&text).map_or(0, |name| line_end(name.end));
        let gap = if text[at..].starts_with('\n') { "" } else { "\n" };
        text.insert_str(at, &format!("format = {FORMAT}\n{gap}"));
    }
    Some(text)
}

/// One of the [`SECTIONS`](read::SECTIONS), which is added if the file lacks it.
fn section<'d>(root: &'d mut Item, name: &str) -> &'d mut Item {
    let key = key_in(root, name, |key| key.eq_ignore_ascii_case(name));
    subtable(root, &key, true)
}

/// The scene with more entities, each given as its name and its prefab.
pub(super) fn with_instances(scene: &Scene, instances: &[(String, String)]) -> Result<Scene> {
    let mut draft = Draft::of(scene);
    for (name, prefab) in instances {
        let table = subtable(draft.entities_with(name), name, false);
        document::set(table, Keyword::Prefab.name(), prefab.into());
    }
    edited(scene, draft)
}

pub(super) fn unfit(problem: impl fmt::Display, help: &str) -> Error {
    Error::UnfitScene { problem: format!("{problem}\nhelp: {help}").into() }
}
