//! A scene with its prefabs expanded and every value complete.
//!
//! Until the entities have ids, a reference is a placeholder: a handle that is never alive, whose
//! generation stands for the text that the file has.

use std::sync::Arc;

use hashbrown::HashMap;

use super::error::Span;
use super::packed::PackedTree;
use super::types::Type;
use crate::base::entity::Entity;
use crate::base::schema::Value;
use crate::model::prefab::{Opaque, Origin};

/// The path of a prefab's root. Its children are `./turret` and so on.
pub(super) const ROOT: &str = ".";

/// Stands for an entity of the file that is no longer there, and equals no live reference.
pub(super) const GONE: Entity = Entity::new(u32::MAX, 1);

/// What the owner of the child at `path` calls it.
pub(super) fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What follows the root in a path that starts there.
pub(super) fn below_root(path: &str) -> Option<&str> {
    path.strip_prefix(ROOT).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) entities: PackedTree,
    /// The scene's own.
    pub(super) prefabs: Vec<(String, Arc<Tree>)>,
    pub(super) resources: Vec<Given>,
    /// Which entity gets each key, before any prefix is added.
    pub(super) keys: HashMap<String, usize>,
    pub(super) references: ReferenceTexts,
    /// Each place where the file names an entity.
    pub(super) mentions: Vec<(Entity, Span)>,
    pub(super) room: Room,
}

/// How many more entities and values a scene may expand to.
#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    pub(super) entities: usize,
    pub(super) values: usize,
}

/// The entities of a prefab, or one of a scene with its children. Each comes after the one that it is a part of.
#[derive(Default)]
pub(super) struct Tree {
    pub(super) parts: Vec<PlannedPart>,
    pub(super) by_path: HashMap<Arc<str>, usize>,
}

/// One entity.
#[derive(Default)]
pub(super) struct PlannedPart {
    /// The name of the entity's table, and after that the names of the children that lead to it.
    pub(super) path: Arc<str>,
    /// Where the file gives it that name.
    pub(super) named_at: Span,
    /// The entity whose `child` it is.
    pub(super) owner: Option<usize>,
    pub(super) bases: Bases,
    pub(super) contents: Contents,
    /// What its prefabs gave it, before its own table. Only kept for writing.
    pub(super) inherited: Contents,
    /// What a prefab defined in code gives that is not `Data`.
    pub(super) opaque: Opaque,
    /// The components that are removed once it is spawned.
    pub(super) without: Vec<Arc<Type>>,
    pub(super) key: Option<(String, Span)>,
    /// The children that come first.
    pub(super) order: Vec<(Entity, Span)>,
    /// Whether the entity would be there without a table of its own.
    pub(super) is_from_prefab: bool,
    pub(super) is_removed: bool,
}

/// The prefabs that an entity is said to start from.
#[derive(Clone, Default)]
pub(super) struct Bases {
    pub(super) names: Vec<Arc<str>>,
    /// How many of them, from the first, its owner's prefab names. Its own table names the others.
    pub(super) inherited: usize,
}

#[derive(Clone, Default)]
pub(super) struct Contents {
    pub(super) values: Vec<Given>,
    pub(super) links: Vec<PlannedLink>,
}

/// A component or a resource.
#[derive(Clone)]
pub(super) struct Given {
    pub(super) ty: Arc<Type>,
    pub(super) value: Value,
    /// The Rust value that it is an edit of, which has the fields that `Data` skips.
    pub(super) origin: Option<Origin>,
}

#[derive(Clone)]
pub(super) struct PlannedLink {
    pub(super) ty: Arc<Type>,
    pub(super) target: Entity,
    pub(super) payload: Value,
    pub(super) at: Span,
}

impl PlannedLink {
    pub(super) fn new(ty: &Arc<Type>, target: Entity, payload: Value, at: Span) -> Self {
        Self { ty: ty.clone(), target, payload, at }
    }
}

/// Replaces the entities in `value`. Keys that become equal all stay: see [`drop_repeated_keys`].
pub(super) fn map_value(value: &mut Value, map: &mut dyn FnMut(Entity) -> Entity) {
    each_part(value, &mut |part| match part {
        Value::Entity(entity) => *entity = map(*entity),
        Value::Set(items) => items.sort_by(Value::order),
        Value::Map(entries) => entries.sort_by(|a, b| a.0.order(&b.0)),
        _ => {}
    });
}

/// Keeps the first of the equal keys of each map and set. Says whether there were any.
pub(super) fn drop_repeated_keys(value: &mut Value) -> bool {
    let mut has_dropped = false;
    let mut is_repeat = |a: &Value, b: &Value| {
        has_dropped |= a.order(b).is_eq();
        a.order(b).is_eq()
    };
    each_part(value, &mut |part| match part {
        Value::Set(items) => items.dedup_by(|a, b| is_repeat(a, b)),
        Value::Map(entries) => entries.dedup_by(|a, b| is_repeat(&a.0, &b.0)),
        _ => {}
    });
    has_dropped
}

/// Visits the parts of `value` from the inside out, and then `value`.
fn each_part(value: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    match value {
        Value::Option(Some(inner)) => each_part(inner, visit),
        Value::List(items) | Value::Set(items) => {
            items.iter_mut().for_each(|item| each_part(item, visit));
        }
        Value::Map(entries) => {
            let parts = entries.iter_mut().flat_map(|(key, item)| [key, item]);
            parts.for_each(|part| each_part(part, visit));
        }
        Value::Record(fields) | Value::Variant(_, fields) => {
            fields.values_mut().for_each(|field| each_part(field, visit));
        }
        _ => {}
    }
    visit(value);
}

/// Whether two values are one, as a checksum judges it.
pub(super) fn same(a: &Value, b: &Value) -> bool {
    a.diff(b).is_empty()
}

/// How many parts a value has, which is about what it costs to copy.
pub(super) fn weight(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / 32,
        Value::Option(Some(inner)) => weight(inner),
        Value::List(items) | Value::Set(items) => items.iter().map(weight).sum(),
        Value::Map(entries) => entries.iter().map(|(key, item)| weight(key) + weight(item)).sum(),
        Value::Record(fields) | Value::Variant(_, fields) => {
            fields.iter().map(|(_, field)| weight(field)).sum()
        }
        _ => 0,
    }
}

impl Contents {
    pub(super) fn get(&self, name: &str) -> Option<&Given> {
        self.values.iter().find(|given| given.ty.name == name)
    }

    pub(super) fn set(&mut self, new: Given) {
        match self.values.iter_mut().find(|old| old.ty.name == new.ty.name) {
            Some(old) => *old = new,
            None => self.values.push(new),
        }
    }

    pub(super) fn links_of<'a>(
        &'a self,
        name: &'a str,
    ) -> impl Iterator<Item = &'a PlannedLink> + Clone {
        self.links.iter().filter(move |link| link.ty.name == name)
    }

    /// Each relation that either has links of, once.
    pub(super) fn relations_with<'a>(&'a self, other: &'a Self) -> Vec<&'a Arc<Type>> {
        let mut types: Vec<&Arc<Type>> = Vec::new();
        for link in self.links.iter().chain(&other.links) {
            if types.iter().all(|ty| ty.name != link.ty.name) {
                types.push(&link.ty);
            }
        }
        types
    }

    /// The components and the payloads.
    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let payloads = self.links.iter_mut().map(|link| &mut link.payload);
        self.values.iter_mut().map(|given| &mut given.value).chain(payloads)
    }

    pub(super) fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.values_mut().for_each(|value| map_value(value, map));
        self.links.iter_mut().for_each(|link| link.target = map(link.target));
    }
}

impl Tree {
    pub(super) fn add(&mut self, path: Arc<str>, owner: Option<usize>, named_at: Span) -> usize {
        self.by_path.insert(path.clone(), self.parts.len());
        self.parts.push(PlannedPart { path, named_at, owner, ..PlannedPart::default() });
        self.parts.len() - 1
    }

    /// Takes out the parts that were removed, and theirs.
    pub(super) fn sweep(&mut self) {
        if self.parts.iter().all(|part| !part.is_removed) {
            return;
        }
        let mut positions: Vec<Option<usize>> = Vec::new();
        for mut part in std::mem::take(self).parts {
            let owner = part.owner.map(|owner| positions[owner]);
            let stays = !part.is_removed && owner != Some(None);
            positions.push(stays.then_some(self.parts.len()));
            if stays {
                part.owner = owner.flatten();
                self.by_path.insert(part.path.clone(), self.parts.len());
                self.parts.push(part);
            }
        }
    }
}

/// The texts that placeholders stand for.
#[derive(Default)]
pub(super) struct ReferenceTexts {
    texts: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, u32>,
}

/// The generation of the first placeholder. Those below mean something to prefabs.
const FIRST: u32 = 2;

impl ReferenceTexts {
    pub(super) fn placeholder(&mut self, text: &str) -> Entity {
        let number = self.numbers.get(text).copied().unwrap_or_else(|| {
            let text = Arc::<str>::from(text);
            let number = self.texts.len() as u32;
            self.texts.push(text.clone());
            self.numbers.insert(text, number);
            number
        });
        Entity::new(u32::MAX, FIRST + number)
    }

    pub(super) fn text(&self, entity: Entity) -> Option<&str> {
        let number = entity.generation().checked_sub(FIRST).filter(|_| entity.index() == u32::MAX);
        self.texts.get(number? as usize).map(|text| &**text)
    }

    /// What a prefab's reference becomes when the prefab's root is at `path`.
    pub(super) fn rebase(&mut self, entity: Entity, path: &str) -> Entity {
        match self.text(entity).and_then(below_root) {
            Some(rest) => self.placeholder(&format!("{path}{rest}")),
            None => entity,
        }
    }
}

impl Plan {
    /// The position of the entity that `text` names, if it is one of the scene's.
    pub(super) fn find(&self, text: &str) -> Option<usize> {
        match text.strip_prefix('@') {
            Some(key) => self.keys.get(key).copied(),
            None => self.entities.find(text),
        }
    }

    /// The position of the entity that a placeholder stands for, if it is one of the scene's.
    pub(super) fn position_of(&self, placeholder: Entity) -> Option<usize> {
        self.find(self.references.text(placeholder)?)
    }

    /// The keys that the file refers to and does not give out.
    pub(super) fn outside_keys(&self) -> impl Iterator<Item = (&str, Span)> {
        self.mentions.iter().filter_map(|(entity, at)| {
            let key = self.references.text(*entity)?.strip_prefix('@')?;
            (!self.keys.contains_key(key)).then_some((key, *at))
        })
    }

    /// The entity that each placeholder stands for, given the entities' `ids` and the holders of
    /// outside keys. One whose entity was removed dangles.
    pub(super) fn bind(&self, ids: &[Entity], holder: impl Fn(&str) -> Option<Entity>) -> Binding {
        let find = |text: &Arc<str>| match self.find(text) {
            Some(position) => Some(ids[position]),
            None => holder(text.strip_prefix('@')?),
        };
        let all = self.references.texts.iter();
        Binding(all.map(|text| find(text).unwrap_or(Entity::DANGLING)).collect())
    }
}

/// See [`Plan::bind`].
pub(super) struct Binding(Vec<Entity>);

impl Binding {
    pub(super) fn get(&self, entity: Entity) -> Entity {
        let number = entity.generation().checked_sub(FIRST).filter(|_| entity.index() == u32::MAX);
        number.and_then(|number| self.0.get(number as usize)).copied().unwrap_or(entity)
    }
}
