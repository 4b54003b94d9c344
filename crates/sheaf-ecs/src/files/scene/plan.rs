//! A scene with its prefabs expanded and every value complete.
//!
//! Until the entities have ids, a reference is a placeholder: a handle that is never alive, whose
//! generation stands for the text that the file has.

use std::sync::Arc;

use hashbrown::HashMap;

use super::error::Span;
use super::types::Type;
use crate::base::entity::Entity;
use crate::base::schema::{Data, Value};
use crate::model::prefab::{Opaque, Origin};

/// The path of a prefab's root. Its children are `./turret` and so on.
pub(super) const ROOT: &str = ".";

/// What follows the root in a path that starts there.
pub(super) fn below_root(path: &str) -> Option<&str> {
    path.strip_prefix(ROOT).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) entities: Tree,
    /// The scene's own.
    pub(super) prefabs: Vec<(String, Arc<Tree>)>,
    pub(super) resources: Vec<Given>,
    /// Which entity gets each key, before any prefix is added.
    pub(super) keys: HashMap<String, usize>,
    pub(super) references: References,
    /// Each place where the file names an entity.
    pub(super) mentions: Vec<(Entity, Span)>,
}

/// The entities of a scene or of a prefab. Each comes after the one that it is a part of.
#[derive(Default)]
pub(super) struct Tree {
    pub(super) parts: Vec<Part>,
    pub(super) by_path: HashMap<Arc<str>, usize>,
}

/// One entity.
#[derive(Default)]
pub(super) struct Part {
    /// Its table's name, and after that the names of the children that lead to it.
    pub(super) path: Arc<str>,
    /// The entity whose `child` it is.
    pub(super) owner: Option<usize>,
    pub(super) contents: Contents,
    /// What its prefabs gave it, before its own table. Only kept for writing.
    pub(super) inherited: Contents,
    /// What a prefab defined in code gives that is not `Data`.
    pub(super) opaque: Opaque,
    pub(super) key: Option<(String, Span)>,
    /// The children that come first.
    pub(super) order: Vec<(Entity, Span)>,
    /// Whether it would be there without a table of its own.
    pub(super) is_from_prefab: bool,
    pub(super) is_removed: bool,
}

#[derive(Clone, Default)]
pub(super) struct Contents {
    pub(super) values: Vec<Given>,
    pub(super) links: Vec<Link>,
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
pub(super) struct Link {
    pub(super) ty: Arc<Type>,
    pub(super) target: Entity,
    pub(super) payload: Value,
    pub(super) at: Span,
    /// Links are made in this order, which keeps each search for a cycle short and siblings right.
    pub(super) turn: (usize, usize),
}

impl Link {
    pub(super) fn new(ty: &Arc<Type>, target: Entity, payload: Value, at: Span) -> Self {
        Self { ty: ty.clone(), target, payload, at, turn: (0, usize::MAX) }
    }
}

pub(super) fn map_value(value: &mut Value, map: &mut dyn FnMut(Entity) -> Entity) {
    value.map_entities(map).expect("a `Value` has no serde field");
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

    pub(super) fn links_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Link> + Clone {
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

    pub(super) fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.values.iter_mut().for_each(|given| map_value(&mut given.value, map));
        for link in &mut self.links {
            link.target = map(link.target);
            map_value(&mut link.payload, map);
        }
    }
}

impl Tree {
    pub(super) fn add(&mut self, path: Arc<str>, owner: Option<usize>) -> usize {
        self.by_path.insert(path.clone(), self.parts.len());
        self.parts.push(Part { path, owner, ..Part::default() });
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
pub(super) struct References {
    texts: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, u32>,
}

/// The generation of the first placeholder. Those below mean something to prefabs.
const FIRST: u32 = 2;

impl References {
    pub(super) fn placeholder(&mut self, text: &str) -> Entity {
        let number = self.numbers.get(text).copied().unwrap_or_else(|| {
            let (text, number) = (Arc::<str>::from(text), self.texts.len() as u32);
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
            None => self.entities.by_path.get(text).copied(),
        }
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
