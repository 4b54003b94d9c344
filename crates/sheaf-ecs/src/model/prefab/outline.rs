//! Entities and prefabs described by value, which is how scenes read, register and spawn them.

use std::sync::Arc;

use hashbrown::HashMap;

use super::PrefabInfo;
use super::definition::EntityDefinition;
use super::pending::PendingTree;
use super::template::LinkTarget;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::codec::{encode_value, encoded};
use crate::base::schema::{Data, Value};
use crate::storage::bundle::{Leaf, OwnedRow, Prototype, Signature};
use crate::storage::component::{ComponentIndex, ComponentType, DataOps, Descriptor, Factory};
use crate::storage::relation::{Payload, RelationInfo};
use crate::world::{Guard, World};

/// One entity. Its values conform to their schemas, but need not lie within their ranges.
#[derive(Default)]
pub(crate) struct EntityOutline {
    /// In a prefab, the position of the entity's parent, and its name there.
    pub(crate) child_of: Option<(usize, Arc<str>)>,
    /// No two are of one component.
    pub(crate) values: Vec<(ComponentType, Value, Option<Origin>)>,
    pub(crate) links: Vec<(RelationInfo, Value, Entity)>,
    pub(crate) opaque: Opaque,
}

/// The Rust value that a [`Value`] was read from.
#[derive(Clone)]
pub(crate) struct Origin(pub(super) Arc<Prototype>);

/// What a prefab gives an entity that is not `Data`.
#[derive(Clone, Default)]
pub(crate) struct Opaque {
    pub(super) values: Vec<Arc<Prototype>>,
    pub(super) tags: Vec<&'static Descriptor>,
    pub(super) links: Vec<(Arc<dyn Payload>, Entity)>,
}

pub(crate) type OpaqueIdentity = (Vec<usize>, Vec<std::any::TypeId>);

impl Origin {
    /// It is equal for two that are the same value, while both exist.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl EntityOutline {
    /// Adds a component. The exact tag of an archetype brings that archetype's other tags.
    pub(crate) fn add_value(&mut self, kind: ComponentType, value: Value, origin: Option<Origin>) {
        let ComponentType::Rust(exact @ Descriptor { membership: Some(membership), .. }) = kind
        else {
            return self.values.push((kind, value, origin));
        };
        let mut tags = vec![exact];
        (membership.lineage)()
            .each_leaf(0, &mut |(Leaf::Tag(tag) | Leaf::Value(tag))| tags.push(tag));
        self.opaque.extend(Opaque::of_tags(tags));
    }
}

impl Opaque {
    pub(crate) fn add_value(&mut self, value: Origin) {
        self.values.push(value.0);
    }

    pub(crate) fn of_tags(tags: Vec<&'static Descriptor>) -> Self {
        Self { tags, ..Self::default() }
    }

    /// The hidden tags of archetypes.
    pub(crate) fn tags(&self) -> &[&'static Descriptor] {
        &self.tags
    }

    /// Adds the contents of `later`, whose values replace those of the same components.
    pub(crate) fn extend(&mut self, later: Self) {
        self.values.retain(|old| later.values.iter().all(|new| new.kind() != old.kind()));
        self.tags.retain(|old| later.tags.iter().all(|new| new.type_id != old.type_id));
        self.values.extend(later.values);
        self.tags.extend(later.tags);
        self.links.extend(later.links);
    }

    pub(crate) fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.links.iter_mut().for_each(|(_, target)| *target = map(*target));
    }

    /// It is equal for two that came from the same definitions, while both exist.
    pub(crate) fn identity(&self) -> OpaqueIdentity {
        let values = self.values.iter().map(|prototype| Arc::as_ptr(prototype).addr());
        let links = self.links.iter().map(|(payload, _)| Arc::as_ptr(payload).addr());
        (values.chain(links).collect(), self.tags.iter().map(|tag| tag.type_id).collect())
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = &ComponentType> {
        self.values.iter().map(|prototype| prototype.kind())
    }

    pub(crate) fn has_relation(&self, name: &str) -> bool {
        self.links.iter().any(|(payload, _)| payload.name() == name)
    }
}

impl PrefabInfo {
    /// The parent's position and the name of each of the prefab's entities; `None` for the root.
    pub(crate) fn layout(&self) -> impl Iterator<Item = Option<(usize, &str)>> {
        let nodes = self.template.nodes.iter();
        nodes.map(|node| node.child_of.as_ref().map(|(parent, name)| (*parent, &**name)))
    }

    /// The prefab's entities, which refer to each other as `ids`.
    pub(crate) fn outlines(&self, ids: &[Entity]) -> Result<Vec<EntityOutline>> {
        let mut outlines = Vec::new();
        for node in &self.template.nodes {
            let mut outline =
                EntityOutline { child_of: node.child_of.clone(), ..EntityOutline::default() };
            outline.opaque.tags.clone_from(&node.tags);
            for slot in &node.values {
                if slot.prototype.kind().data().is_err() {
                    outline.opaque.values.push(slot.prototype.clone());
                    continue;
                }
                let mut value = slot.prototype.row().get(0, "")?;
                value.map_entities(|entity| slot.references.apply(entity, ids))?;
                let origin =
                    slot.prototype.kind().is_clone().then(|| Origin(slot.prototype.clone()));
                outline.values.push((slot.prototype.kind().clone(), value, origin));
            }
            for link in &node.links {
                let target = match link.target {
                    LinkTarget::Node(node) => ids[node],
                    LinkTarget::Outside(entity) => entity,
                };
                let Some((info, payload)) = link.payload.describe() else {
                    outline.opaque.links.push((link.payload.clone(), target));
                    continue;
                };
                let mut payload = payload?;
                payload.map_entities(|entity| link.references.apply(entity, ids))?;
                outline.links.push((info, payload, target));
            }
            outlines.push(outline);
        }
        Ok(outlines)
    }
}

impl World {
    /// Spawns entities under `ids` and registers `prefabs` in the place of their namesakes, or does neither.
    /// Then `connect` runs, and after it the observers, whose commands are left for
    /// [`Guard::finish`].
    ///
    /// The ids are the next that the world hands out. `describe` gives the parent and the outline of
    /// the entity at a position, so that one outline exists at a time. One without a parent joins `state`. Of its links, only the opaque ones are made.
    pub(crate) fn spawn_outlines(
        &mut self,
        ids: &[Entity],
        describe: &dyn Fn(usize) -> (Option<Entity>, EntityOutline),
        prefabs: Vec<(String, Vec<EntityOutline>)>,
        state: ComponentIndex,
        connect: impl FnOnce(&mut World),
    ) -> Result<()> {
        self.install_scene_prefabs(prefabs)?;
        if ids.is_empty() {
            connect(self);
            return Ok(());
        }
        let mut world = self.guard();
        let states = states_of(&mut world, ids, describe, state);
        let root = world.reserve(ids[0].realm());
        let realms = ids[1..].iter().map(|id| id.realm());
        let mut tree = PendingTree::new(&mut world, root, realms);
        let mut links = Vec::new();
        for (position, &id) in ids.iter().enumerate() {
            let (_, EntityOutline { values, opaque, .. }) = describe(position);
            precondition!(
                id == tree.ids[position],
                "the ids are the next that the world hands out"
            );
            for (kind, value, origin) in &values {
                tree.add(|all, _, _| push(kind, value, origin.as_ref(), all))?;
            }
            for prototype in &opaque.values {
                tree.add(|all, _, _| {
                    all.push_made(&prototype.factory());
                    Ok(())
                })?;
            }
            opaque.tags.iter().for_each(|tag| tree.add_hidden_tag(tag));
            tree.end_entity(states[position]);
            links.extend(opaque.links.iter().map(|(payload, to)| ([id, *to], payload.duplicate())));
        }
        tree.place(None, |world| {
            // A link to a child that was left out is not made.
            links.into_iter().for_each(|(ends, payload)| _ = world.relate_any(ends, payload));
            world.lend(connect);
        });
        Ok(())
    }
}

/// The state of each new entity: the one that it chooses, or else its parent's, or else `fallback`.
/// A parent may come after its child.
fn states_of(
    world: &mut Guard<'_>,
    ids: &[Entity],
    describe: &dyn Fn(usize) -> (Option<Entity>, EntityOutline),
    fallback: ComponentIndex,
) -> Vec<ComponentIndex> {
    let components = world.components_mut();
    if components.state_tags.is_empty() {
        return vec![fallback; ids.len()];
    }
    let chosen =
        (0..ids.len()).map(describe).map(|(parent, EntityOutline { values, opaque, .. })| {
            let kinds = values.iter().map(|(kind, ..)| kind).chain(opaque.kinds());
            let given = kinds.map(|kind| components.register_type(kind)).collect();
            (parent, Signature { given, ..Signature::default() }.chosen_state(components))
        });
    let (parents, mut states): (Vec<_>, Vec<_>) = chosen.unzip();
    let positions: HashMap<_, _> = ids.iter().copied().zip(0_usize..).collect();
    let mut line = Vec::new();
    for start in 0..ids.len() {
        let mut position = start;
        let state = loop {
            if let Some(state) = states[position] {
                break state;
            }
            line.push(position);
            let Some(parent) = parents[position] else { break fallback };
            match positions.get(&parent) {
                Some(above) => position = *above,
                None => break world.state_under(parent).unwrap_or(fallback),
            }
        };
        line.drain(..).for_each(|position| states[position] = Some(state));
    }
    states.into_iter().flatten().collect()
}

pub(super) fn written(
    EntityOutline { child_of, values, links, opaque }: EntityOutline,
) -> Result<EntityDefinition> {
    let Opaque { values: mut prototypes, tags, links: mut payloads } = opaque;
    for (kind, value, origin) in values {
        let mut one = OwnedRow::default();
        push(&kind, &value, origin.as_ref(), &mut one)?;
        let bytes = (!kind.is_clone()).then(|| bytes(kind.data()?, &value)).transpose()?;
        prototypes.push(Prototype::new(one, bytes));
    }
    payloads.retain(|(_, target)| *target != Entity::DANGLING);
    payloads.extend(links.into_iter().map(|(info, value, to)| (info.payload(value).into(), to)));
    Ok(EntityDefinition { child_of, bases: Vec::new(), values: prototypes, tags, links: payloads })
}

pub(super) fn bytes(data: &dyn DataOps, value: &Value) -> Result<Vec<u8>> {
    Ok(encoded(|out| encode_value(data.schema(), value, out))?)
}

/// Pushes exactly one value of `kind`, unless it fails.
fn push(
    kind: &ComponentType,
    value: &Value,
    origin: Option<&Origin>,
    all: &mut OwnedRow,
) -> Result<()> {
    let data = kind.data()?;
    let Some(Origin(prototype)) = origin.filter(|origin| origin.0.kind() == kind) else {
        return all.push_decoded(kind, &bytes(data, value)?);
    };
    // An edited clone keeps the fields that `Data` skips.
    let mut copy = OwnedRow::default();
    copy.push_made(&prototype.factory());
    for (path, part) in changed_fields(&prototype.row().get(0, "")?, value) {
        if copy.set(0, &path, part).is_err() {
            return all.push_decoded(kind, &bytes(data, value)?);
        }
    }
    all.push_moved(&mut copy, 0);
    Ok(())
}

/// The path and the new value of each field that differs. Only records are looked into.
pub(crate) fn changed_fields<'v>(old: &Value, new: &'v Value) -> Vec<(String, &'v Value)> {
    let (Value::Record(before), Value::Record(after)) = (old, new) else {
        return Vec::from_iter((!old.diff(new).is_empty()).then(|| (String::new(), new)));
    };
    if !before.iter().map(|field| field.0).eq(after.iter().map(|field| field.0)) {
        return vec![(String::new(), new)];
    }
    let mut changed = Vec::new();
    for ((name, old), (_, new)) in before.iter().zip(after.iter()) {
        let step = || format!("[\"{}\"]", name.replace('\\', "\\\\").replace('"', "\\\""));
        changed
            .extend(changed_fields(old, new).into_iter().map(|(path, new)| (step() + &path, new)));
    }
    changed
}

impl ComponentType {
    /// The value that `bytes` encode, after it has been through its Rust type.
    pub(crate) fn built_value(&self, bytes: &[u8]) -> Result<Value> {
        let mut one = OwnedRow::default();
        one.push_decoded(self, bytes)?;
        one.get(0, "")
    }
}

impl Factory {
    /// One of the values that it makes, if they are `Data`.
    pub(crate) fn sample(&self) -> Result<Value> {
        let mut one = OwnedRow::default();
        self.kind().data()?;
        one.push_made(self);
        one.get(0, "")
    }
}
