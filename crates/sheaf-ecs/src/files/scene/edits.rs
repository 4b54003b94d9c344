//! What an editor has done to an instance since its scene was spawned or reloaded.
//!
//! Every update starts again from that scene's text. So the result depends only on the world, and
//! a change that is undone leaves no trace, however often the scene was written in between.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::Scene;
use super::instance::SceneInstance;
use super::packed::PackedTree;
use super::plan::{Bases, GONE, ROOT, last_name};
use super::write::unfit;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::world::World;

pub(super) struct Edits {
    pub(super) original: Scene,
    /// The entities of `original`, and then the added ones. A member's children follow it.
    pub(super) members: Vec<ListedEntity>,
    positions: HashMap<Entity, usize>,
    pub(super) namer: Namer,
    /// The names that the instance's scene will only have after the next update.
    unwritten_names: HashMap<Entity, String>,
    unwritten_entities: HashMap<String, Entity>,
}

/// An entity that has a place in the text, for as long as it is alive.
#[derive(Clone, Default)]
pub(super) struct ListedEntity {
    pub(super) entity: Option<Entity>,
    /// The entity's name before any renaming, which no other member has.
    pub(super) path: Arc<str>,
    /// What takes the place of the last name in `path`.
    pub(super) new_name: Option<String>,
    /// The member whose `child` it is.
    pub(super) owner: Option<usize>,
    pub(super) bases: Bases,
    pub(super) is_from_prefab: bool,
    /// Whether the original text lacks it.
    pub(super) is_added: bool,
}

impl Edits {
    fn of(instance: &SceneInstance) -> Self {
        let mut edits = Self {
            original: instance.scene().clone(),
            members: Vec::new(),
            positions: HashMap::new(),
            namer: Namer::default(),
            unwritten_names: HashMap::new(),
            unwritten_entities: HashMap::new(),
        };
        edits.add_parts(instance, 0..instance.ids.len(), false);
        edits.note_written(&instance.tree);
        edits
    }

    /// Makes members of the instance's new entity at `root` and of its children.
    pub(super) fn add_family(&mut self, instance: &SceneInstance, root: usize) {
        self.add_parts(instance, instance.tree.family_of(root), true);
    }

    fn add_parts(&mut self, instance: &SceneInstance, range: Range<usize>, is_added: bool) {
        let first = range.start;
        let start = self.members.len();
        self.members.reserve(range.len());
        for position in range {
            let part = instance.tree.at(position).unpack();
            self.add(ListedEntity {
                entity: Some(instance.ids[position]),
                path: part.path,
                new_name: None,
                owner: part.owner.map(|owner| start + owner - first),
                bases: part.bases,
                is_from_prefab: part.is_from_prefab,
                is_added,
            });
        }
    }

    fn add(&mut self, member: ListedEntity) -> usize {
        let position = self.members.len();
        self.positions.extend(member.entity.map(|entity| (entity, position)));
        self.members.push(member);
        position
    }

    /// Call this once the instance's scene, whose entities are `tree`, has every name.
    pub(super) fn note_written(&mut self, tree: &PackedTree) {
        self.unwritten_names.clear();
        self.unwritten_entities.clear();
        self.namer = Namer::default();
        let paths = self.members.iter().map(|member| &*member.path);
        let new_names = self.members.iter().filter_map(|member| member.new_name.as_deref());
        let written = tree.iter().map(|part| part.path());
        paths.chain(new_names).chain(written).for_each(|name| self.namer.reserve(name));
    }

    pub(super) fn unwritten_name(&self, entity: Entity) -> Option<&str> {
        self.unwritten_names.get(&entity).map(String::as_str)
    }

    pub(super) fn unwritten_entity(&self, name: &str) -> Option<Entity> {
        self.unwritten_entities.get(name).copied()
    }

    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.members.iter().filter_map(|member| member.entity)
    }

    /// The member at `position` and its owners, the outermost first.
    pub(super) fn line_of(&self, position: usize) -> Vec<&ListedEntity> {
        let line = std::iter::successors(Some(position), |below| self.members[*below].owner);
        let mut line: Vec<_> = line.map(|position| &self.members[position]).collect();
        line.reverse();
        line
    }

    /// The positions of the member at `root` and of the members that it owns, directly or not.
    fn family_of(&self, root: usize) -> Vec<usize> {
        let mut family = vec![root];
        for (position, member) in self.members.iter().enumerate().skip(root + 1) {
            let Some(owner) = member.owner else { break };
            family.extend(family.binary_search(&owner).is_ok().then_some(position));
        }
        family
    }

    fn full_name(&self, position: usize) -> String {
        let line = self.line_of(position).into_iter();
        let names = line.map(|member| member.new_name.as_deref().unwrap_or(member.first_name()));
        names.collect::<Vec<_>>().join("/")
    }

    /// Lets the instance answer to the member's name before that is written.
    fn publish(&mut self, position: usize) {
        let Some(entity) = self.members[position].entity else { return };
        let name = self.full_name(position);
        if let Some(old) = self.unwritten_names.insert(entity, name.clone())
            && self.unwritten_entities.get(&old) == Some(&entity)
        {
            self.unwritten_entities.remove(&old);
        }
        self.unwritten_entities.insert(name, entity);
    }

    pub(super) fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        for position in 0..self.members.len() {
            let Some(old) = self.members[position].entity else { continue };
            let new = map(old);
            if new != old {
                self.members[position].entity = Some(new);
                self.unwritten_names.remove(&old);
                self.publish(position);
            }
        }
        let entities = self.members.iter().zip(0..);
        self.positions = entities.filter_map(|(member, at)| Some((member.entity?, at))).collect();
    }

    /// Adds a member for the copy of each of the family of `root`, with the same prefabs.
    fn add_copies(&mut self, root: usize, copies: &HashMap<Entity, Entity>) {
        let name = self.full_name(root);
        let name = self.namer.name(Some(without_number(last_name(&name))));
        let mut copied = HashMap::<usize, usize>::new();
        for position in self.family_of(root) {
            let mut member = ListedEntity { is_added: true, ..self.members[position].clone() };
            member.entity = member.entity.and_then(|entity| copies.get(&entity).copied());
            member.owner = member.owner.and_then(|owner| copied.get(&owner).copied());
            if let Some(owner) = member.owner.map(|owner| &self.members[owner]) {
                member.entity = owner.entity.and(member.entity);
                member.path = format!("{}/{}", owner.path, last_name(&member.path)).into();
            } else {
                member.path = name.as_str().into();
                member.new_name = None;
                member.is_from_prefab = false;
                member.bases.inherited = 0;
            }
            let copy = self.add(member);
            self.publish(copy);
            copied.insert(position, copy);
        }
    }

    /// Adds a member that starts from no prefab.
    fn add_plain(&mut self, entity: Entity, name: String) -> usize {
        let member =
            ListedEntity { entity: Some(entity), path: name.into(), ..ListedEntity::default() };
        let position = self.add(ListedEntity { is_added: true, ..member });
        self.publish(position);
        position
    }
}

impl ListedEntity {
    /// The key of its table, before any renaming.
    pub(super) fn first_name(&self) -> &str {
        if self.owner.is_some() { last_name(&self.path) } else { &self.path }
    }
}

impl SceneInstance {
    pub(super) fn edits(&mut self) -> &mut Edits {
        let edits = self.edits.take().unwrap_or_else(|| Box::new(Edits::of(self)));
        self.edits.insert(edits)
    }
}

impl World {
    /// As [`clone_entity`](Self::clone_entity), and the copy joins the instance and its state. It is
    /// named after `entity`, and keeps the links to prefabs when the scene is written.
    pub fn clone_entity_in(
        &mut self,
        instance: &mut SceneInstance,
        entity: impl Into<Entity>,
    ) -> Result<Entity> {
        instance.check_world(self)?;
        let entity = entity.into();
        let copy = self.clone_into_state(entity, instance.state_for_additions(self))?;
        let mut pairs = vec![(entity, copy)];
        let mut next = 0;
        while let Some(&(original, copy)) = pairs.get(next) {
            pairs.extend(self.children(original).zip(self.children(copy)));
            next += 1;
        }
        instance.add_to_record(self, pairs.iter().map(|(_, copy)| *copy).collect());
        let copies: HashMap<_, _> = pairs.iter().copied().collect();
        let name = instance.name(entity).or(self.key(entity)).map(str::to_owned);
        let edits = instance.edits();
        if !edits.positions.contains_key(&entity) {
            let name = edits.namer.name(name.as_deref().map(without_number));
            edits.add_plain(copy, name);
        }
        for (original, _) in pairs {
            let Some(&position) = edits.positions.get(&original) else { continue };
            let owner = edits.members[position].owner.and_then(|at| edits.members[at].entity);
            if owner.is_none_or(|owner| !copies.contains_key(&owner)) {
                edits.add_copies(position, &copies);
            }
        }
        Ok(copy)
    }

    /// Changes what the instance calls `entity`, which joins it if need be. The next
    /// [`update`](super::SceneWriter::update) renames its table and every reference to it.
    ///
    /// For a `child`, `name` is only the part after the last `/`. An empty `name` gives back the
    /// one that the entity first had. Fails if a live entity has the name, or if `entity` is dead,
    /// a stand-in, or a child that its prefab names.
    pub fn rename_in(
        &self,
        instance: &mut SceneInstance,
        entity: impl Into<Entity>,
        name: &str,
    ) -> Result<()> {
        instance.check_world(self)?;
        let (entity, _) = self.locate(entity.into())?;
        if name == ROOT || name.starts_with('@') || name.contains('/') {
            let help = "use a name that is not `.`, has no `/` and starts with no `@`";
            return Err(unfit(format_args!("an entity cannot be called {name:?}"), help));
        }
        if instance.stand_ins.contains(&entity) {
            let problem = format!("entity {entity} only stands in for one outside the scene");
            return Err(unfit(problem, "rename it in the scene that has it"));
        }
        let written_name = instance.name(entity).map(str::to_owned);
        let ownership = instance.ownership(self);
        let edits = instance.edits();
        let listed = edits.positions.get(&entity).copied();
        // A child that has outlived its owner is written as an entity of its own.
        let is_alive = |member: &&ListedEntity| ownership.has(self, member.entity.unwrap_or(GONE));
        let position = listed.filter(|position| edits.line_of(*position).iter().all(is_alive));
        let member = position.map(|position| &edits.members[position]);
        if let Some(child) = member.filter(|member| member.is_from_prefab) {
            let problem = format!("`{}` has its name from a prefab", child.path);
            return Err(unfit(problem, "rename the child in the prefab"));
        }
        let name =
            member.filter(|_| name.is_empty()).map_or(name, ListedEntity::first_name).to_owned();
        let owner = member.and_then(|member| member.owner);
        let full_name = owner.map_or(name.clone(), |at| format!("{}/{name}", edits.full_name(at)));
        if instance
            .get(&full_name)
            .is_some_and(|other| other != entity && instance.owns(self, other))
        {
            let problem = format!("another entity is called `{full_name}`");
            return Err(unfit(problem, "choose another name, or rename that entity first"));
        }

        instance.adopt(self, std::iter::once(entity));
        let edits = instance.edits();
        let position = position.unwrap_or_else(|| {
            listed.inspect(|position| edits.members[*position].entity = None);
            let first = written_name.filter(|name| !name.contains('/'));
            let first = first.unwrap_or_else(|| edits.namer.name(self.key(entity)));
            edits.add_plain(entity, first)
        });
        edits.namer.reserve(&full_name);
        let member = &mut edits.members[position];
        member.new_name = (!name.is_empty() && name != member.first_name()).then_some(name);
        edits.family_of(position).into_iter().for_each(|position| edits.publish(position));
        Ok(())
    }
}

/// `picket` for `picket_2`, so that the copy of a copy is not `picket_2_1`.
fn without_number(name: &str) -> &str {
    match name.rsplit_once('_') {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => name,
    }
}

/// Makes up names that no entity has.
#[derive(Clone, Default)]
pub(super) struct Namer {
    taken: HashSet<String>,
    /// The last number that was put after each wish.
    numbers: HashMap<String, usize>,
}

impl Namer {
    fn reserve(&mut self, name: &str) {
        self.taken.get_or_insert_with(name.split('/').next().unwrap_or(name), str::to_owned);
    }

    pub(super) fn name(&mut self, wish: Option<&str>) -> String {
        let wish = wish.map(|wish| wish.replace(['/', '@'], "_"));
        let wish = wish.filter(|wish| !wish.is_empty() && wish != ROOT);
        let stem = wish.as_deref().unwrap_or("entity");
        let mut name = wish.clone();
        loop {
            if let Some(name) = name.filter(|name| self.taken.insert(name.clone())) {
                return name;
            }
            let number = self.numbers.entry_ref(stem).or_default();
            *number += 1;
            name = Some(format!("{stem}_{number}"));
        }
    }
}
