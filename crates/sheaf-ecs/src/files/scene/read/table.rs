//! Sorting out what the table of an entity, a prefab or a child says.

use std::sync::Arc;

use hashbrown::HashMap;

use super::SceneReader;
use super::node::{NodeForm, TomlEntry, TomlNode};
use crate::files::scene::error::Span;
use crate::files::scene::types::{Catalogue, NameMatch, Refusal, Role, Type, TypePlace};

/// The names in a table that are not types.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::files::scene) enum Keyword {
    Prefab,
    Extends,
    Key,
    Remove,
    Child,
    Children,
    Archetype,
    Without,
}

/// `parent` is not among these, as it is only another name for `ChildOf`.
const KEYWORDS: [(&str, Keyword); 8] = [
    ("prefab", Keyword::Prefab),
    ("extends", Keyword::Extends),
    ("key", Keyword::Key),
    ("remove", Keyword::Remove),
    ("child", Keyword::Child),
    ("children", Keyword::Children),
    ("$archetype", Keyword::Archetype),
    ("$without", Keyword::Without),
];

impl Keyword {
    pub(in crate::files::scene) fn name(self) -> &'static str {
        KEYWORDS[self as usize].0
    }
}

#[derive(Clone)]
pub(in crate::files::scene) enum Meaning {
    Keyword(Keyword),
    Type(Arc<Type>),
}

impl Meaning {
    pub(in crate::files::scene) fn name(&self) -> &str {
        match self {
            Self::Keyword(keyword) => keyword.name(),
            Self::Type(ty) => &ty.name,
        }
    }
}

/// What `name` stands for; `None` if nothing. The closest match wins.
pub(in crate::files::scene) fn meaning(
    types: &Catalogue,
    place: TypePlace,
    name: &str,
) -> Option<Result<Meaning, Refusal>> {
    let keyword = |name: &str| match name {
        _ if place == TypePlace::Resources => None,
        "parent" => Some(Ok(Meaning::Type(Type::child_of().clone()))),
        _ => KEYWORDS.iter().find(|one| one.0 == name).map(|one| Ok(Meaning::Keyword(one.1))),
    };
    if let Some(refusal) = reserved(place, name) {
        return keyword(&name.to_lowercase()).or(Some(Err(refusal)));
    }
    let ty = |ways| types.find(place, name, ways).map(|found| found.map(Meaning::Type));
    (keyword(name).or_else(|| ty(&[NameMatch::Exact, NameMatch::Alias])))
        .or_else(|| ty(&[NameMatch::AnyCase]))
        .or_else(|| keyword(&name.to_lowercase()))
}

/// Keeps room for later keywords, which would otherwise change what a scene means.
pub(in crate::files::scene) fn reserved(place: TypePlace, name: &str) -> Option<Refusal> {
    (place != TypePlace::Resources && name.starts_with('$')).then(|| {
        let problem = format!("`{name}` is reserved, as are all keys that begin with `$`");
        (problem, "check the spelling, or give the type another name".into())
    })
}

/// Whose table it is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Prefab,
    PrefabChild,
    Entity,
}

#[derive(Default)]
pub(super) struct EntityTable<'a> {
    pub(super) at: Span,
    pub(super) bases: Vec<(&'a str, Span)>,
    pub(super) removed: Vec<(Arc<Type>, Span)>,
    pub(super) without: Vec<(Arc<Type>, Span)>,
    pub(super) archetypes: Vec<Arc<Type>>,
    /// Components and relations.
    pub(super) settings: Vec<(Arc<Type>, TomlNode<'a>)>,
    pub(super) key: Option<(&'a str, Span)>,
    pub(super) order: Vec<(&'a str, Span)>,
    /// `None` for one that is removed.
    pub(super) children: Vec<(TomlEntry<'a>, Option<EntityTable<'a>>)>,
}

impl<'a> EntityTable<'a> {
    /// It expands to at least this many entities, given as much for the scene's prefabs.
    pub(super) fn least_size(&self, prefabs: &HashMap<&str, usize>) -> usize {
        let children = self.children.iter().filter_map(|(_, child)| child.as_ref());
        let own =
            children.fold(1, |size: usize, child| size.saturating_add(child.least_size(prefabs)));
        let bases = self.bases.iter().filter_map(|(name, _)| prefabs.get(name).copied());
        if self.removes_children() { own } else { bases.fold(own, usize::max) }
    }

    fn removes_children(&self) -> bool {
        self.children.iter().any(|(_, child)| child.as_ref().is_none_or(Self::removes_children))
    }

    /// The prefabs that it or any of its children names.
    pub(super) fn all_bases(&self) -> Vec<(&'a str, Span)> {
        let children = self.children.iter().filter_map(|(_, child)| child.as_ref());
        self.bases.iter().copied().chain(children.flat_map(Self::all_bases)).collect()
    }
}

impl<'a> SceneReader<'a> {
    pub(super) fn table(&mut self, node: TomlNode<'a>, owner: Owner) -> EntityTable<'a> {
        let help = "write a header such as `[entity.NAME]`, and its components below that";
        let entries = node.entries().or_else(|| self.expected(node, "a table", help));
        let mut table = EntityTable { at: node.at, ..EntityTable::default() };
        let mut seen = Vec::<Meaning>::new();
        for entry @ TomlEntry { at, value, .. } in entries.unwrap_or_default() {
            let Some(meaning) = self.meaning_at(TypePlace::Entity, entry) else { continue };
            let is_repeat = |other: &Meaning| {
                other.name() == meaning.name()
                    && matches!(other, Meaning::Type(_)) == matches!(meaning, Meaning::Type(_))
            };
            if seen.iter().any(is_repeat) {
                self.given_twice(meaning.name(), at);
                continue;
            }
            seen.push(meaning.clone());
            if let Some((problem, help)) = misplaced(&meaning, owner) {
                self.faults.add(at, problem, help);
                continue;
            }
            match meaning {
                Meaning::Type(ty) => table.settings.push((ty, value)),
                Meaning::Keyword(Keyword::Prefab | Keyword::Extends) => {
                    table.bases = self.names(value, "the name of a prefab");
                }
                Meaning::Keyword(Keyword::Key) => table.key = self.name(value, "a key"),
                Meaning::Keyword(Keyword::Children) => {
                    table.order = self.names(value, "the name of a child");
                }
                Meaning::Keyword(Keyword::Remove) => table.removed = self.components(value, false),
                Meaning::Keyword(Keyword::Without) => table.without = self.components(value, true),
                Meaning::Keyword(Keyword::Archetype) => table.archetypes = self.archetypes(value),
                Meaning::Keyword(Keyword::Child) => table.children = self.children(value, owner),
            }
        }
        table
    }

    pub(super) fn meaning_at(&mut self, place: TypePlace, entry: TomlEntry<'a>) -> Option<Meaning> {
        let TomlEntry { name, at, .. } = entry;
        if let Some(known) = self.meanings.get(name).filter(|_| place == TypePlace::Entity) {
            return Some(known.clone());
        }
        match meaning(&self.types, place, name) {
            Some(Ok(found)) if place == TypePlace::Entity => {
                self.meanings.insert(name, found.clone());
                Some(found)
            }
            Some(Ok(found)) => Some(found),
            Some(Err((problem, help))) => self.faults.fail(at, problem, help),
            None => self.unknown_type(place, name, at),
        }
    }

    fn unknown_type<T>(&mut self, place: TypePlace, name: &str, at: Span) -> Option<T> {
        let (noun, other, move_it) = match place {
            TypePlace::Entity => {
                ("component", TypePlace::Resources, "it is a resource; give it under `[resource]`")
            }
            TypePlace::Resources => (
                "resource",
                TypePlace::Entity,
                "it belongs on an entity; give it under `[entity.NAME]`",
            ),
            TypePlace::Archetypes => {
                ("archetype", TypePlace::Entity, "it is a component; give it an entry of its own")
            }
        };
        let keywords = KEYWORDS.iter().map(|(name, _)| *name).chain(["parent"]);
        let known = self.types.names(place).chain(keywords.filter(|_| place == TypePlace::Entity));
        let help = if self.types.find(other, name, &[NameMatch::Exact]).is_some() {
            move_it.to_owned()
        } else if let Some(meant) = self.faults.suggest(name, known) {
            meant
        } else if self.types.is_closed {
            "the schema file does not list it; if it is new, export the schema again".to_owned()
        } else if place == TypePlace::Archetypes {
            "declare it with `#[archetype]`".to_owned()
        } else {
            "derive `Data` for it; a generic or run-time type must be registered first".to_owned()
        };
        self.faults.fail(at, format_args!("unknown {noun} `{name}`"), help)
    }

    pub(super) fn name(&mut self, node: TomlNode<'a>, what: &str) -> Option<(&'a str, Span)> {
        match node.form {
            NodeForm::Text(text) => Some((text, node.at)),
            _ => self.expected(node, what, "write it in double quotes"),
        }
    }

    /// One string, or an array of them.
    pub(super) fn names(&mut self, node: TomlNode<'a>, what: &str) -> Vec<(&'a str, Span)> {
        let items = node.items().map_or_else(|| vec![node], Iterator::collect);
        items.into_iter().filter_map(|item| self.name(item, what)).collect()
    }

    /// The components that `node` names.
    fn components(&mut self, node: TomlNode<'a>, takes_non_data: bool) -> Vec<(Arc<Type>, Span)> {
        let names = self.names(node, "the name of a component");
        let find = |(name, at)| {
            let meaning = match self.types.find_non_data(name).filter(|_| takes_non_data) {
                Some(ty) => Meaning::Type(ty),
                None => self.meaning_at(TypePlace::Entity, TomlEntry { name, at, value: node })?,
            };
            match meaning {
                Meaning::Type(ty) if !matches!(ty.role, Role::Relation(_)) => Some((ty, at)),
                _ => {
                    let help = "drop a relation's links with `Name = []`, and a child with `child.NAME = false`";
                    self.faults.fail(at, format_args!("`{name}` is not a component"), help)
                }
            }
        };
        names.into_iter().filter_map(find).collect()
    }

    fn archetypes(&mut self, node: TomlNode<'a>) -> Vec<Arc<Type>> {
        let names = self.names(node, "the name of an archetype");
        let find = |(name, at)| match self.types.find(TypePlace::Archetypes, name, &NameMatch::ALL)
        {
            Some(Ok(archetype)) => Some(archetype),
            Some(Err((problem, help))) => self.faults.fail(at, problem, help),
            None => self.unknown_type(TypePlace::Archetypes, name, at),
        };
        names.into_iter().filter_map(find).collect()
    }

    fn children(
        &mut self,
        node: TomlNode<'a>,
        owner: Owner,
    ) -> Vec<(TomlEntry<'a>, Option<EntityTable<'a>>)> {
        let owner = if owner == Owner::Entity { owner } else { Owner::PrefabChild };
        let help = "give each child a name, as in `child.turret = { prefab = \"gun\" }`";
        let entries = node.entries().or_else(|| self.expected(node, "a table", help));
        let child = |entry: TomlEntry<'a>| match entry.value.form {
            _ if entry.name.is_empty() || entry.name.contains('/') => {
                let problem = format!("a child cannot be called {:?}", entry.name);
                self.faults.fail(entry.at, problem, "use a name that is not empty and has no `/`")
            }
            NodeForm::Bool(false) => Some((entry, None)),
            _ => Some((entry, Some(self.table(entry.value, owner)))),
        };
        entries.into_iter().flatten().filter_map(child).collect()
    }
}

fn misplaced(meaning: &Meaning, owner: Owner) -> Option<(&'static str, &'static str)> {
    let in_prefab = owner != Owner::Entity;
    let is_root = owner == Owner::Prefab;
    Some(match meaning {
        Meaning::Keyword(Keyword::Prefab) if is_root => {
            ("a prefab has no `prefab`", "name its base with `extends`")
        }
        Meaning::Keyword(Keyword::Extends) if !is_root => {
            ("only a prefab has `extends`", "name the prefab to start from with `prefab`")
        }
        Meaning::Keyword(Keyword::Key) if in_prefab => {
            ("a prefab cannot have a key, as its instances would share it", "give it to an entity")
        }
        Meaning::Keyword(Keyword::Children) if in_prefab => {
            ("a prefab has no `children`", "add each child as a table under `child`")
        }
        Meaning::Keyword(Keyword::Without) if in_prefab => {
            ("a prefab always gives what its components require", "give `$without` to an entity")
        }
        Meaning::Type(ty) if in_prefab && ty.is_child_of() => {
            ("a prefab cannot have a `parent`", "nest its entities as tables under `child`")
        }
        _ => return None,
    })
}
