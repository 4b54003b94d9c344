//! Which types go into a save or a feed, chosen by Rust type or by name.

use std::any::type_name;
use std::sync::OnceLock;

use super::KeptData;
use crate::base::error::{Result, TypeKind};
use crate::base::schema::Schema;
use crate::model::registration::Registration;
use crate::storage::component::{Component, ComponentInfo, Descriptor, Names};
use crate::storage::relation::{Relation, RelationInfo, relation_name};
use crate::storage::resource::{Resource, ResourceInfo, resource_name};
use crate::world::World;

/// The default has every type, and the keys.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    /// If given, all other types are left out.
    only: Option<Vec<Pick>>,
    without: Vec<Pick>,
    without_resources: bool,
    /// `None` has the keys unless `only` is given.
    keys: Option<bool>,
}

impl Choice {
    /// Has no type until [`only`](Self::only) adds one.
    pub(crate) fn nothing() -> Self {
        Self { only: Some(Vec::new()), ..Self::default() }
    }

    pub(crate) fn only(mut self, pick: Pick) -> Self {
        self.only.get_or_insert_default().push(pick);
        self
    }

    pub(crate) fn without(mut self, pick: Pick) -> Self {
        self.without.push(pick);
        self
    }

    pub(crate) fn without_resources(self) -> Self {
        Self { without_resources: true, ..self }
    }

    pub(crate) fn keys(self, has_keys: bool) -> Self {
        Self { keys: Some(has_keys), ..self }
    }

    /// The same choice, in which each name also picks the types that have it as an alias. Fails if
    /// no type of `world` or of the program answers to a name.
    pub(crate) fn resolved(&self, world: &World) -> Result<Self> {
        let mut resolved = self.clone();
        let names = |picks: &[Pick]| -> Vec<String> {
            picks.iter().filter(|pick| pick.kind.is_none()).map(|pick| pick.name.clone()).collect()
        };
        if let Some(only) = &mut resolved.only {
            for name in names(only) {
                only.append(&mut look_up(&name, world, Doubt::PicksTheCurrentName)?);
            }
        }
        for name in names(&self.without) {
            resolved.without.append(&mut look_up(&name, world, Doubt::PicksAll)?);
        }
        Ok(resolved)
    }

    pub(crate) fn has<'a>(&self, info: impl Into<Label<'a>>) -> bool {
        let label = info.into();
        let lists = |picks: &Vec<Pick>| picks.iter().any(|pick| pick.matches(label));
        self.only.as_ref().is_none_or(lists)
            && !lists(&self.without)
            && !(self.without_resources && label.kind == TypeKind::Resource)
    }

    /// As [`has`](Self::has), for a type of which only the stable name is known.
    pub(crate) fn has_named(&self, kind: TypeKind, name: &str) -> bool {
        self.has(Label { kind, name, path: None })
    }

    pub(crate) fn has_keys(&self) -> bool {
        self.keys.unwrap_or(self.only.is_none())
    }
}

/// One Rust type, or every type that has some name.
#[derive(Clone, Debug)]
pub(crate) struct Pick {
    /// `None` for a name that the user gave.
    kind: Option<TypeKind>,
    name: String,
    path: Option<&'static str>,
}

impl Pick {
    pub(crate) fn component<C: Component>() -> Self {
        let descriptor = Descriptor::of::<C>();
        let name = &descriptor.name().to_string();
        Label { kind: TypeKind::Component, name, path: Some((descriptor.naming.path)()) }.into()
    }

    pub(crate) fn relation<R: Relation>() -> Self {
        let name = &relation_name::<R>().to_string();
        Label { kind: TypeKind::Relation, name, path: Some(type_name::<R>()) }.into()
    }

    pub(crate) fn resource<R: Resource>() -> Self {
        let name = &resource_name::<R>().to_string();
        Label { kind: TypeKind::Resource, name, path: Some(type_name::<R>()) }.into()
    }

    /// A stable name or an alias, to be [`resolved`](Choice::resolved).
    pub(crate) fn named(name: &str) -> Self {
        Self { kind: None, name: name.to_owned(), path: None }
    }

    fn matches(&self, label: Label<'_>) -> bool {
        self.name == label.name
            && self.kind.is_none_or(|kind| kind == label.kind)
            && self.path.zip(label.path).is_none_or(|(own, other)| own == other)
    }
}

impl From<Label<'_>> for Pick {
    fn from(Label { kind, name, path }: Label<'_>) -> Self {
        Self { kind: Some(kind), name: name.to_owned(), path }
    }
}

/// What a choice knows a type by.
#[derive(Clone, Copy)]
pub(crate) struct Label<'a> {
    pub(crate) kind: TypeKind,
    pub(crate) name: &'a str,
    /// Tells namesakes apart. Run-time data has none, and stands for any Rust type of its name.
    path: Option<&'static str>,
}

impl<'a> From<&'a ComponentInfo> for Label<'a> {
    fn from(info: &'a ComponentInfo) -> Self {
        let path = (!info.is_runtime()).then_some(info.path);
        Self { kind: TypeKind::Component, name: info.name(), path }
    }
}

impl<'a> From<&'a RelationInfo> for Label<'a> {
    fn from(info: &'a RelationInfo) -> Self {
        let is_kept = info.data.is_none() && info.schema().is_some();
        Self { kind: TypeKind::Relation, name: info.name(), path: (!is_kept).then_some(info.path) }
    }
}

impl<'a> From<&'a ResourceInfo> for Label<'a> {
    fn from(info: &'a ResourceInfo) -> Self {
        let path = Some((info.descriptor.naming.path)());
        Self { kind: TypeKind::Resource, name: info.name(), path }
    }
}

/// A component, a relation or a resource that a world has registered.
pub(crate) struct KnownType<'w> {
    pub(crate) label: Label<'w>,
    pub(crate) schema: Option<&'w Schema>,
    pub(crate) is_transient: bool,
}

impl KnownType<'_> {
    fn has_alias(&self, name: &str) -> bool {
        self.schema.is_some_and(|schema| schema.aliases().iter().any(|alias| alias == name))
    }
}

pub(crate) fn known_types(world: &World) -> Vec<KnownType<'_>> {
    let mut all = Vec::new();
    let mut add = |label, schema, is_transient| all.push(KnownType { label, schema, is_transient });
    for info in world.storage.components.infos() {
        add(Label::from(&**info), info.schema(), info.transient);
    }
    for store in world.storage.relations.iter() {
        add(Label::from(&store.info), store.info.schema(), false);
    }
    for info in world.resources.infos() {
        add(Label::from(info), info.schema(), info.is_transient());
    }
    for kept in world.resources.get::<KeptData>().iter().flat_map(|kept| &kept.resources) {
        let label = Label { kind: TypeKind::Resource, name: &kept.name, path: None };
        add(label, Some(&kept.schema), false);
    }
    all
}

/// A world in which every derived type of the program is registered.
pub(crate) fn linked_world() -> &'static World {
    static WORLD: OnceLock<World> = OnceLock::new();
    WORLD.get_or_init(|| {
        let mut world = World::new();
        // A type that cannot be registered is reported as unknown where it is asked for.
        inventory::iter::<Registration>().for_each(|one| _ = one.0(&mut world));
        world
    })
}

/// What to do with a name that one type has now and another had before, while the world has
/// neither. The answer is the one that lets less out.
#[derive(PartialEq)]
enum Doubt {
    PicksTheCurrentName,
    PicksAll,
}

/// The types that answer to `name`. Those of the world come before those that are only linked, and
/// current names before aliases.
fn look_up(name: &str, world: &World, doubt: Doubt) -> Result<Vec<Pick>> {
    let holders = |types: &[KnownType<'_>], picks_all: bool| -> Vec<Pick> {
        let aliases_count = picks_all || types.iter().all(|one| one.label.name != name);
        let answers =
            |one: &&KnownType<'_>| one.label.name == name || (aliases_count && one.has_alias(name));
        types.iter().filter(answers).map(|one| one.label.into()).collect()
    };
    let mut types = known_types(world);
    let mut picks = holders(&types, false);
    if picks.is_empty() {
        types.append(&mut known_types(linked_world()));
        picks = holders(&types, doubt == Doubt::PicksAll);
    }
    if !picks.is_empty() {
        return Ok(picks);
    }
    let suggestion = Names::of(types.iter().map(|one| (one.label.name, None))).suggest(name);
    let meant = types.iter().find(|one| Some(one.label.name) == suggestion.as_deref());
    Err(meant.map_or(TypeKind::Component, |one| one.label.kind).unknown(name, suggestion, None))
}
