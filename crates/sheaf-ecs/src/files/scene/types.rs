//! The components, relations and resources that a scene can name.

use std::sync::{Arc, LazyLock, OnceLock};

use hashbrown::{HashMap, HashSet};

use super::archetypes;
use super::json::Imported;
use crate::base::error::Result;
use crate::base::schema::codec::{Decoder, decode_value, encode_value, encoded};
use crate::base::schema::{Schema, Value};
use crate::files::known_types::linked_world;
use crate::storage::component::{ComponentType, Factory, RESERVED_PREFIX, Requirements};
use crate::storage::relation::{ChildOf, RelationInfo};
use crate::storage::resource::ResourceType;
use crate::world::World;
use crate::world::random::RANDOM;

/// A type, apart from any world.
pub(super) struct Type {
    pub(super) name: String,
    /// `None` if it is not `Data`.
    pub(super) schema: Option<Schema>,
    pub(super) role: Role,
    default: OnceLock<Option<Value>>,
}

pub(super) enum Role {
    Component(ComponentType),
    Relation(RelationInfo),
    Resource(ResourceType),
    /// A type that a schema file lists as not being `Data`.
    Unknowable,
}

impl Type {
    fn new(name: &str, schema: Option<&Schema>, role: Role) -> Arc<Self> {
        let name = name.to_owned();
        let schema = schema.cloned();
        Arc::new(Self { name, schema, role, default: OnceLock::new() })
    }

    pub(super) fn component(kind: &ComponentType) -> Arc<Self> {
        let schema = kind.data().ok().map(|data| data.schema());
        Self::new(&kind.name().to_string(), schema, Role::Component(kind.clone()))
    }

    pub(super) fn relation(info: &RelationInfo) -> Arc<Self> {
        Self::new(info.name(), info.schema(), Role::Relation(info.clone()))
    }

    pub(super) fn child_of() -> &'static Arc<Self> {
        static TYPE: LazyLock<Arc<Type>> =
            LazyLock::new(|| Type::relation(&RelationInfo::of::<ChildOf>()));
        &TYPE
    }

    /// The schema of a type that is in a plan.
    pub(super) fn data(&self) -> &Schema {
        self.schema.as_ref().expect("plans hold only `Data` types")
    }

    pub(super) fn kind(&self) -> &ComponentType {
        let Role::Component(kind) = &self.role else { unreachable!("the caller has a component") };
        kind
    }

    pub(super) fn info(&self) -> &RelationInfo {
        let Role::Relation(info) = &self.role else { unreachable!("the caller has a relation") };
        info
    }

    pub(super) fn resource(&self) -> &ResourceType {
        let Role::Resource(kind) = &self.role else { unreachable!("the caller has a resource") };
        kind
    }

    /// The type's other names. The library's own types need no prefix.
    pub(super) fn aliases(&self) -> impl Iterator<Item = &str> {
        let aliases = self.schema.iter().flat_map(Schema::aliases).map(String::as_str);
        aliases.chain(self.name.strip_prefix(RESERVED_PREFIX))
    }

    pub(super) fn is_child_of(&self) -> bool {
        self.name == Self::child_of().name
    }

    pub(super) fn default_value(&self) -> Option<&Value> {
        self.default.get_or_init(|| self.schema.as_ref()?.default_value().ok()).as_ref()
    }

    /// The bytes of `value`. Ranges are not checked, as they do not bind inherited fields.
    pub(super) fn encode(&self, value: &Value) -> Result<Vec<u8>> {
        Ok(encoded(|out| encode_value(self.data(), value, out))?)
    }

    /// `value` as the world would give it back. Only this shows whether serde accepts a field.
    pub(super) fn build(&self, value: &Value) -> Result<Value> {
        let bytes = self.encode(value)?;
        let mut input = Decoder::new(&bytes);
        let fns = match &self.role {
            Role::Component(kind) => return kind.built_value(&bytes),
            Role::Relation(info) => info.data,
            Role::Resource(kind) => kind.descriptor.data.map(|data| data.fns),
            Role::Unknowable => None,
        };
        match fns {
            Some(fns) => fns.get(&*fns.decode(&mut input)?, ""),
            None => Ok(decode_value(self.data(), &mut input)?),
        }
    }

    fn noun(&self) -> &'static str {
        match self.role {
            Role::Component(_) => "a component",
            Role::Relation(_) => "a relation",
            _ => "a resource",
        }
    }
}

/// What the components bring along, directly or through each other, in the order that a spawn
/// looks for it.
pub(super) fn requirements<'a>(
    world: &World,
    kinds: impl Iterator<Item = &'a ComponentType>,
) -> Vec<Factory> {
    let mut reached: Vec<_> = kinds.cloned().collect();
    let mut required = Vec::<Factory>::new();
    let mut next = 0;
    while let Some(kind) = reached.get(next) {
        let mut direct = Requirements::default();
        match kind {
            ComponentType::Rust(descriptor) => (descriptor.requirements)(&mut direct),
            ComponentType::Defined(_) => {
                let info = world.storage().components.infos().find(|info| info.kind == *kind);
                direct.0.extend(info.into_iter().flat_map(|info| info.requirements.clone()));
            }
        }
        for factory in direct.0 {
            if !reached.contains(factory.kind()) {
                reached.push(factory.kind().clone());
                required.push(factory);
            } else if let Some(earlier) =
                required.iter_mut().find(|one| one.kind() == factory.kind())
            {
                earlier.yield_to(&factory);
            }
        }
        next += 1;
    }
    required
}

/// How a name must match.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum NameMatch {
    Exact,
    Alias,
    AnyCase,
}

impl NameMatch {
    pub(super) const ALL: [Self; 3] = [Self::Exact, Self::Alias, Self::AnyCase];
}

/// Types by their names.
#[derive(Default)]
pub(super) struct Listing {
    /// The types, sorted by name.
    pub(super) all: Vec<Arc<Type>>,
    names: HashMap<(NameMatch, String), Vec<usize>>,
}

impl Listing {
    fn of(types: impl Iterator<Item = Arc<Type>>) -> Self {
        let mut listing = Self { all: types.collect(), ..Self::default() };
        listing.all.sort_by(|a, b| a.name.cmp(&b.name));
        for (position, ty) in listing.all.iter().enumerate() {
            let aliases = ty.aliases().map(|alias| (NameMatch::Alias, alias));
            let names = aliases.chain([(NameMatch::Exact, &*ty.name)]);
            let keys = names.flat_map(|(how, name)| {
                [(how, name.to_owned()), (NameMatch::AnyCase, name.to_lowercase())]
            });
            for key in keys.collect::<HashSet<_>>() {
                listing.names.entry(key).or_default().push(position);
            }
        }
        listing
    }

    fn holders(&self, how: NameMatch, name: &str) -> Vec<&Arc<Type>> {
        let name = if how == NameMatch::AnyCase { name.to_lowercase() } else { name.to_owned() };
        self.names.get(&(how, name)).into_iter().flatten().map(|at| &self.all[*at]).collect()
    }
}

/// Where in a file a type is named.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum TypePlace {
    Entity,
    Resources,
    /// The type is named as the value of `"$archetype"`. The type is the archetype's exact tag,
    /// under its own name.
    Archetypes,
}

/// The types that one world knows, by [`TypePlace`].
pub(super) struct Known([Listing; 3]);

impl Known {
    pub(super) fn of(world: &World) -> Self {
        let imported = world.resource::<Imported>().ok();
        let unknowable = |names: fn(&Imported) -> &Vec<String>| {
            let names = imported.into_iter().flat_map(names);
            names.map(|name| Type::new(name, None, Role::Unknowable))
        };
        let components = world.component_types();
        let components =
            components.filter(|info| !(archetypes::is_tag(info.name()) || info.is_link_mark()));
        let components = components
            .map(|info| Type::new(info.name(), info.schema(), Role::Component(info.kind.clone())));
        let relations = world.relation_types().map(Type::relation);
        let mut on_entities: Vec<_> = components.chain(relations).collect();
        on_entities.retain(|ty| !matches!(ty.role, Role::Relation(_)) || !ty.is_child_of());
        on_entities.push(Type::child_of().clone());
        on_entities.extend(unknowable(|imported| &imported.opaque_components));

        let own = world.resource_types();
        let is_open = |name: &str| name == RANDOM || !name.starts_with(RESERVED_PREFIX);
        let resources: Vec<_> = (own.filter(|info| is_open(info.name())))
            .map(|info| Type::new(info.name(), info.schema(), Role::Resource(info.kind.clone())))
            .chain(unknowable(|imported| &imported.opaque_resources))
            .collect();
        let archetypes = world.storage().components.infos().filter_map(|info| {
            let name = archetypes::of_exact_tag(info.name())?;
            Some(Type::new(name, info.schema(), Role::Component(info.kind.clone())))
        });
        let archetypes = archetypes.collect();
        Self([on_entities, resources, archetypes].map(|types| Listing::of(types.into_iter())))
    }

    pub(super) fn at(&self, place: TypePlace) -> &Listing {
        &self.0[place as usize]
    }
}

/// Every derived type in the program.
fn linked() -> &'static Known {
    static LINKED: LazyLock<Known> = LazyLock::new(|| Known::of(linked_world()));
    &LINKED
}

/// A problem and its remedy.
pub(super) type Refusal = (String, String);

/// Looks names up in a world, and then among the program's types.
pub(super) struct Catalogue {
    own: Known,
    /// A world that stands in for a game must not mistake the tool's types for the game's.
    pub(super) is_closed: bool,
}

impl Catalogue {
    pub(super) fn of(world: &World) -> Self {
        Self { own: Known::of(world), is_closed: world.has_resource::<Imported>() }
    }

    fn tiers(&self, place: TypePlace) -> impl Iterator<Item = &Listing> {
        let program = (!self.is_closed).then_some(()).into_iter().map(|()| linked());
        std::iter::once(&self.own).chain(program).map(move |known| known.at(place))
    }

    pub(super) fn names(&self, place: TypePlace) -> impl Iterator<Item = &str> {
        self.tiers(place).flat_map(|listing| &listing.all).map(|ty| &*ty.name)
    }

    /// The types that match most closely.
    fn holders(&self, place: TypePlace, name: &str, ways: &[NameMatch]) -> Option<Vec<&Arc<Type>>> {
        let mut all =
            self.tiers(place).flat_map(|tier| ways.iter().map(|how| tier.holders(*how, name)));
        all.find(|holders| !holders.is_empty())
    }

    /// The one type on entities that answers to `name`, if that is not `Data`.
    pub(super) fn find_non_data(&self, name: &str) -> Option<Arc<Type>> {
        match *self.holders(TypePlace::Entity, name, &NameMatch::ALL)? {
            [only] if only.schema.is_none() => Some(only.clone()),
            _ => None,
        }
    }

    /// `None` if nothing has the name.
    pub(super) fn find(
        &self,
        place: TypePlace,
        name: &str,
        ways: &[NameMatch],
    ) -> Option<Result<Arc<Type>, Refusal>> {
        let mut holders = self.holders(place, name, ways)?;
        holders.retain(|ty| ty.schema.is_some());
        Some(match &*holders {
            [only] => Ok(Arc::clone(only)),
            [] => Err((
                format!("`{name}` is not `Data`, so a scene cannot hold it"),
                format!(
                    "add `#[derive(Data)]` to `{name}`, or give it in a prefab defined in code"
                ),
            )),
            [first, second, ..] if first.name == second.name => Err((
                format!("`{name}` is the name of {} and of {}", first.noun(), second.noun()),
                "rename one with `#[data(name = \"...\")]`, or register only one".to_owned(),
            )),
            [first, second, ..] => Err((
                format!("`{name}` could be `{}` or `{}`", first.name, second.name),
                "write the name exactly".to_owned(),
            )),
        })
    }
}
