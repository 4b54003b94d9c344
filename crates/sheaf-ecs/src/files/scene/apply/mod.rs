//! Making a world follow the changes from one plan to the next. A spawn starts from no plan.

mod links;
mod resources;

pub(super) use resources::resource_value;

use std::sync::Arc;

use super::additions::Additions;
use super::error::{Faults, Span};
use super::instance::SceneInstance;
use super::ownership::Ownership;
use super::packed::{PackedPart, PackedTree, PartIds};
use super::plan::{self, Binding, Given, Plan, PlannedPart, Tree};
use super::read::{self, ReadFor};
use super::types::{self, Role, Type};
use super::watch::Watch;
use super::{Scene, archetypes};
use crate::base::entity::{Entity, Realm, Realms};
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::model::prefab::{EntityOutline, Opaque, Prefab, changed_fields};
use crate::storage::bundle::DynamicBundle;
use crate::storage::component::ComponentId;
use crate::world::World;
use crate::world::state::Birthplace;
use links::Relinking;

/// One entity of the new plan.
#[derive(Clone, Copy)]
struct PlannedEntity<'a> {
    entity: Entity,
    /// `None` if the entity is new.
    old: Option<PackedPart<'a>>,
    new: PackedPart<'a>,
}

impl PlannedEntity<'_> {
    fn changes_key(&self) -> bool {
        self.old.and_then(key) != key(self.new)
    }
}

fn key(part: PackedPart<'_>) -> Option<String> {
    part.key().map(|(key, _)| key)
}

impl SceneInstance {
    /// Puts `ids` and the holders of outside keys in the place of the plan's placeholders.
    pub(super) fn bound(world: &World, scene: &Scene, plan: Plan, ids: Vec<Entity>) -> Self {
        let binding = plan.bind(&ids, |key| world.find(key));
        let outside = plan.outside_keys().filter_map(|(key, _)| world.find(key)).collect();
        let Plan { entities: mut tree, mut resources, room, .. } = plan;
        let map = &mut |entity| binding.get(entity);
        tree.map_entities(map);
        tree.key_prefix = scene.key_prefix.clone();
        resources.iter_mut().for_each(|given| plan::map_value(&mut given.value, map));
        Self {
            world: world.storage().clock.identity(),
            state: world.state_stack().birthplace(),
            key: None,
            unrecorded: world.adoptions().new_list(),
            scene: scene.clone(),
            additions: Additions::default(),
            room,
            tree,
            resources,
            ids: PartIds::new(ids),
            outside,
            stand_ins: Vec::new(),
            introduced: Vec::new(),
            watch: None,
            edits: None,
        }
    }

    /// Takes over what outlasts the text of `old`, which this instance replaces.
    pub(super) fn succeed(&mut self, old: &Self) {
        self.state = old.state;
        self.key = old.key;
        self.unrecorded.clone_from(&old.unrecorded);
        self.stand_ins.clone_from(&old.stand_ins);
        let outside = old.outside.iter().filter(|entity| self.ids.position(**entity).is_none());
        self.outside.extend(outside);
    }

    /// Two references can turn out to be one: a name and a key, or two that dangle.
    fn check_repeated_keys(&mut self, faults: &mut Faults) {
        let mut check = |at, value: &mut Value| {
            if plan::drop_repeated_keys(value) {
                faults.add(at, "a map or a set names one entity twice", "remove one of the two");
            }
        };
        self.resources.iter_mut().for_each(|given| check(Span::default(), &mut given.value));
        for mut part in self.tree.iter().filter_map(PackedPart::unpack_for_references) {
            part.contents.values_mut().for_each(|value| check(part.named_at, value));
        }
    }

    pub(super) fn part_of(&self, entity: Entity) -> Option<PackedPart<'_>> {
        self.ids.position(entity).map(|position| self.tree.at(position))
    }
}

impl World {
    /// The entities that this spawns join `state`.
    pub(super) fn apply_scene(
        &mut self,
        scene: &Scene,
        old: Option<&SceneInstance>,
        state: Birthplace,
    ) -> Result<SceneInstance> {
        self.guard();
        old.map_or(Ok(()), |old| old.check_world(self))?;
        let mut introduced = old.map_or(Vec::new(), |old| old.introduced.clone());
        let (plan, faults) = read::resolve_without(self, scene, ReadFor::Spawn, &introduced);
        let names = plan.prefabs.iter().map(|(name, _)| name);
        introduced.extend(names.filter(|name| self.prefab(name).is_none()).cloned());
        let new = self.apply_plan(scene, (plan, faults), old, None, state)?;
        Ok(SceneInstance { introduced, watch: Watch::of(scene), ..new })
    }

    /// Spawns the entities of `plan` as a part of `instance`, which has a record. The result has
    /// those alone.
    pub(super) fn apply_addition(
        &mut self,
        plan: Plan,
        instance: &SceneInstance,
    ) -> Result<SceneInstance> {
        let state = instance.state_for_additions(self);
        self.apply_plan(&instance.scene, (plan, Faults::default()), None, Some(instance), state)
    }

    /// The new entities go in the record of `joined`, if that is given.
    fn apply_plan(
        &mut self,
        scene: &Scene,
        (mut plan, mut faults): (Plan, Faults),
        old: Option<&SceneInstance>,
        joined: Option<&SceneInstance>,
        state: Birthplace,
    ) -> Result<SceneInstance> {
        self.check_outside(&plan, old, &mut faults);
        let ownership = old.map_or_else(Ownership::default, |old| old.ownership(self));
        let ids = self.ids_for(&plan.entities, old, &ownership);
        let binding = plan.bind(&ids, |key| self.find(key));
        let prefabs = take_definitions(&mut plan, &binding);
        let mut new = SceneInstance::bound(self, scene, plan, ids);
        old.inspect(|old| new.succeed(old));
        new.check_repeated_keys(&mut faults);

        let old_part =
            |entity| old?.part_of(entity).filter(|_| !ownership.is_yet_to_come(self, entity));
        let change = |(new, &entity)| PlannedEntity { entity, old: old_part(entity), new };
        let mut changes: Vec<_> = new.tree.iter().zip(new.ids.iter()).map(change).collect();
        // What the game has despawned stays so.
        changes.retain(|change| change.old.is_none() || self.contains(change.entity));
        self.check_keys(&changes, old, &mut faults);
        let relinking = Relinking::of(self, &new.tree, &changes);
        relinking.check_realms(&mut faults);
        if old.is_some() {
            relinking.check(self, &new, &mut faults);
        }
        faults.finish(&scene.source)?;
        changes.iter().try_for_each(|change| self.check_live_columns(change))?;

        let mut old_ids = old.iter().flat_map(|old| old.ids.iter()).filter(|id| !id.is_transient());
        let is_all_new = old_ids.all(|id| ownership.is_yet_to_come(self, *id));
        let old_resources = old.map_or(&[][..], |old| &old.resources);
        let resources = resources::prepare(self, old_resources, &new.resources)?;
        let mut gone = old.map_or(Vec::new(), |old| old.ids.to_vec());
        gone.retain(|entity| new.part_of(*entity).is_none() && ownership.has(self, *entity));
        let added: Vec<_> = changes.iter().filter(|change| change.old.is_none()).collect();
        let spawned: Vec<_> = added.iter().map(|change| change.entity).collect();
        let describe = |position: usize| {
            let PlannedPart { contents, opaque, .. } = added[position].new.unpack();
            let parent = contents.links_of(&Type::child_of().name).next().map(|link| link.target);
            (parent, outline(contents.values, opaque))
        };
        let mut new_key = None;
        self.spawn_outlines(&spawned, &describe, prefabs, state.tag, |world| {
            let spawned = spawned.clone();
            let known_key = new.key.filter(|_| !is_all_new);
            match joined {
                Some(instance) => instance.extend_record(world, spawned),
                None => new_key = new.record(world, &ownership, known_key, spawned),
            }
            let rekeyed = || changes.iter().filter(|change| change.changes_key());
            for entity in rekeyed().map(|change| change.entity).chain(gone.iter().copied()) {
                _ = world.remove_key(entity);
            }
            for change in rekeyed() {
                key(change.new).map(|key| world.set_key(change.entity, key));
            }
            gone.append(&mut relinking.apply(world));
            resources::apply(world, resources);
        })?;

        // What the file adds to a state that has ended goes the way of the rest.
        if self.state_stack().has_ended(state) {
            let added = added.iter().map(|change| change.entity);
            gone.extend(added.filter(|entity| self.is_in(*entity, state)));
        }
        // Observers may despawn any entity from here on, which is the only way to fail.
        changes.iter().for_each(|change| _ = self.edit_components(change));
        gone.into_iter().for_each(|entity| _ = self.despawn(entity));
        old.inspect(|old| links::reorder_children(self, old, &new));
        self.guard().finish_all();
        new.key = new_key;
        new.unrecorded.clear();
        Ok(new)
    }

    /// An entity keeps its id unless the new file changes what only a spawn can give it.
    fn ids_for(
        &mut self,
        tree: &PackedTree,
        old: Option<&SceneInstance>,
        ownership: &Ownership,
    ) -> Vec<Entity> {
        let kept = |part: PackedPart<'_>| {
            let old = old?;
            let position = old.tree.find(part.path())?;
            let entity = old.ids[position];
            let old = old.tree.at(position).unpack();
            let part = part.unpack();
            let regains_opaque = regained(&old, &part).any(|ty| ty.schema.is_none());
            ((old.opaque.identity() == part.opaque.identity() && !regains_opaque)
                || !self.contains(entity))
            .then_some(entity)
            .filter(|entity| !ownership.is_yet_to_come(self, *entity))
        };
        let kept: Vec<_> = tree.iter().map(kept).collect();
        let mut fresh = Realms::new(|realm| self.storage().entities[realm].upcoming());
        let id = |(kept, realm): (Option<Entity>, Realm)| {
            let kept = kept.filter(|entity| entity.realm() == realm);
            kept.or_else(|| fresh[realm].next()).expect("the world has run out of entity ids")
        };
        kept.into_iter().zip(tree.iter().map(PackedPart::realm)).map(id).collect()
    }

    fn check_outside(&self, plan: &Plan, old: Option<&SceneInstance>, faults: &mut Faults) {
        for (wanted, at) in plan.outside_keys() {
            if self.find(wanted).is_none_or(|holder| is_given_by(old, holder, wanted)) {
                let help = "give an entity this `key`, in the scene or before it is spawned";
                faults.add(at, format_args!("no entity has the key {wanted:?}"), help);
            }
        }
        for (_, link) in plan.entities.iter().flat_map(PackedPart::links) {
            if plan.references.text(link.target).is_none() && !self.contains(link.target) {
                let problem = format!("the prefab links to {}, which is not alive", link.target);
                faults.add(link.at, problem, format_args!("set `{} = []`", link.ty.name));
            }
        }
    }

    fn check_keys(
        &self,
        changes: &[PlannedEntity<'_>],
        old: Option<&SceneInstance>,
        faults: &mut Faults,
    ) {
        for change in changes.iter().filter(|change| change.changes_key()) {
            let Some((key, at)) = &change.new.key() else { continue };
            let holder = self.find(key).filter(|holder| *holder != change.entity);
            if let Some(holder) = holder.filter(|holder| !is_given_by(old, *holder, key)) {
                let help = "choose another, or spawn the scene `with_key_prefix`";
                faults.add(*at, format_args!("the key {key:?} is in use by entity {holder}"), help);
            }
        }
    }

    /// The file's components must fit beside those that the game has added.
    fn check_live_columns(
        &self,
        &PlannedEntity { entity, old, new }: &PlannedEntity<'_>,
    ) -> Result<()> {
        let Some((old, at)) = old.zip(self.storage().entities.find(entity)) else { return Ok(()) };
        let [old, new] = [old, new].map(PackedPart::unpack);
        let gained = new.contents.values.iter().map(|given| given.ty.kind());
        self.storage()
            .check_change(at.table, gained, |info| old.contents.get(info.name()).is_some())
    }

    fn is_in(&self, entity: Entity, state: Birthplace) -> bool {
        let tag = self.storage().components.get(state.tag);
        tag.is_some_and(|tag| self.has_id(entity, tag.id()).unwrap_or(false))
    }

    /// Makes an entity's components follow the file. A new entity has its values already.
    fn edit_components(&mut self, change: &PlannedEntity<'_>) -> Result<()> {
        let &PlannedEntity { entity, old, new } = change;
        let new = if old.is_some() { Some(new.unpack()) } else { new.unpack_for_lists() };
        let Some(new) = &new else { return Ok(()) };
        let old = old.map(PackedPart::unpack);
        let old = old.as_ref();
        let mut unwanted = Vec::new();
        for ty in new.without.iter().filter(|ty| matches!(ty.role, Role::Component(_))) {
            let id = self.id_for(ty.kind());
            // What the game has added since the old file left it out stays.
            if !(old.is_some_and(|old| is_left_out(ty, old)) && self.has_id(entity, id)?) {
                unwanted.push(id);
            }
        }
        if let Some(old) = old {
            self.edit_values(entity, old, new)?;
        }
        if unwanted.is_empty() { Ok(()) } else { self.remove_ids(entity, &unwanted) }
    }

    /// Writes only the fields that differ, so that the others keep their live values.
    fn edit_values(&mut self, entity: Entity, old: &PlannedPart, new: &PlannedPart) -> Result<()> {
        let covering = self.covering(entity);
        let is_cover =
            |id: ComponentId| covering.is_some_and(|covering| covering.cover == id.index());
        let mut added = DynamicBundle::new();
        for Given { ty, value, .. } in &new.contents.values {
            let id = self.id_for(ty.kind());
            match old.contents.get(&ty.name) {
                Some(old) if plan::same(&old.value, value) => {}
                Some(old) if self.has_id(entity, id)? => {
                    for (path, part) in changed_fields(&old.value, value) {
                        // A default may lie outside its own range, which only a whole value can hold.
                        if self.set_value(entity, id, &path, part).is_err() {
                            added.add_decoded(ty.kind(), &ty.encode(value)?)?;
                        }
                    }
                }
                // The tag is now the file's, so uncovering the state must leave it.
                None if is_cover(id) && self.has_id(entity, id)? => {
                    self.guard().forget_cover(entity);
                }
                _ => added.add_decoded(ty.kind(), &ty.encode(value)?)?,
            }
        }
        let mut removed = Vec::new();
        let dropped = old.contents.values.iter().map(|given| &*given.ty).chain(regained(old, new));
        for ty in dropped.filter(|ty| new.contents.get(&ty.name).is_none()) {
            let id = self.id_for(ty.kind());
            let kinds = new.contents.values.iter().map(|given| given.ty.kind());
            let required = types::requirements(self, kinds.chain(new.opaque.kinds()));
            match required.iter().find(|factory| factory.kind() == ty.kind()) {
                Some(factory) => added.add_decoded(ty.kind(), &ty.encode(&factory.sample()?)?)?,
                None if is_left_out(ty, old) => {}
                // The entity keeps the tag until its state is uncovered.
                None if is_cover(id) && self.has_id(entity, id)? => {
                    covering.inspect(|covering| self.guard().note_covered(covering.state, entity));
                }
                None => removed.push(id),
            }
        }
        if !removed.is_empty() {
            self.remove_ids(entity, &removed)?;
        }
        if added.is_empty() { Ok(()) } else { self.insert_dynamic(entity, &mut added) }
    }

    /// Registers a scene's prefabs, which refer to none of its entities, and nothing else.
    pub(super) fn import_prefabs(&mut self, scene: &Scene) -> Result<()> {
        let (mut plan, faults) = read::resolve(self, scene, ReadFor::Import);
        faults.finish(&scene.source)?;
        (plan.entities, plan.keys) = Default::default();
        let binding = plan.bind(&[], |_| None);
        let prefabs = take_definitions(&mut plan, &binding);
        self.install_imported_prefabs(prefabs)
    }
}

fn is_left_out(ty: &Type, part: &PlannedPart) -> bool {
    part.without.iter().any(|other| other.name == ty.name)
}

/// The components that `old` leaves out and `new` does not.
fn regained<'p>(old: &'p PlannedPart, new: &'p PlannedPart) -> impl Iterator<Item = &'p Type> {
    let components = old.without.iter().filter(|ty| matches!(ty.role, Role::Component(_)));
    components.map(|ty| &**ty).filter(|ty| !is_left_out(ty, new))
}

/// Whether it was the old file that gave `holder` its key.
fn is_given_by(old: Option<&SceneInstance>, holder: Entity, wanted: &str) -> bool {
    old.and_then(|old| old.part_of(holder)).and_then(key).as_deref() == Some(wanted)
}

fn outline(values: Vec<Given>, opaque: Opaque) -> EntityOutline {
    let values = values.into_iter().map(|one| (one.ty.kind().clone(), one.value, one.origin));
    EntityOutline { values: values.collect(), opaque, ..EntityOutline::default() }
}

/// The scene's prefabs, as the world registers them.
fn take_definitions(plan: &mut Plan, binding: &Binding) -> Vec<(String, Vec<EntityOutline>)> {
    let prefabs = std::mem::take(&mut plan.prefabs);
    let definition = |tree: Arc<Tree>| {
        let mut tree = Arc::into_inner(tree).expect("the reader has let go of its prefabs");
        let map = &mut |entity| match plan.references.text(entity) {
            Some(path) if tree.by_path.contains_key(path) => {
                Prefab::part(path.get(2..).unwrap_or(""))
            }
            _ => binding.get(entity),
        };
        let mut outlines = Vec::new();
        for position in 0..tree.parts.len() {
            let mut contents = std::mem::take(&mut tree.parts[position].contents);
            let part = &tree.parts[position];
            // A prefab's children are linked to their owners without being told.
            let owner = part.owner.map(|owner| &*tree.parts[owner].path);
            contents.links.retain(|link| {
                !link.ty.is_child_of()
                    || owner.is_none()
                    || plan.references.text(link.target) != owner
            });
            // A game has its archetypes' tags apart from the values, and a tool must record the same.
            contents.values.sort_by_key(|given| !archetypes::is_tag(&given.ty.name));
            contents.map_entities(map);
            let links = contents.links.into_iter().filter(|link| link.target != Entity::DANGLING);
            let name = plan::last_name(&part.path);
            let mut outline = EntityOutline {
                child_of: part.owner.map(|owner| (owner, name.into())),
                links: links
                    .map(|link| (link.ty.info().clone(), link.payload, link.target))
                    .collect(),
                ..outline(contents.values, part.opaque.clone())
            };
            outline.opaque.map_entities(map);
            outlines.push(outline);
        }
        outlines
    };
    prefabs.into_iter().map(|(name, tree)| (name, definition(tree))).collect()
}
