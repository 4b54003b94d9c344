//! Describes the selected entities, the resources, and what can be added to a world.

use serde::Serialize;
use sheaf_ecs::schema::{Scalar, Shape};
use sheaf_ecs::{ChildOf, ComponentInfo, Entity, Schema, Value, World};

use crate::names::NamedWorld;
use crate::nodes::{Node, Sketch};
use crate::protocol::{Id, Result};

/// How many links of one relation and direction are listed.
const MAX_LINKS: usize = 50;
/// How many numeric fields of one component the plot offers.
const MAX_AXES: usize = 64;

#[derive(Default, Serialize)]
pub(crate) struct Details {
    /// Those of the selection that are alive.
    entities: Vec<Named>,
    key: Option<String>,
    /// The parent that they all have, and its ancestors.
    ancestors: Vec<Named>,
    archetypes: Vec<String>,
    components: Vec<Card>,
    links: Vec<Links>,
}

#[derive(Serialize)]
struct Named {
    id: Id,
    name: Option<String>,
}

/// A component or a resource. One that is not `Data` has neither a node nor a problem.
#[derive(Serialize)]
pub(crate) struct Card {
    name: String,
    doc: String,
    /// How many of the selected entities have it.
    holders: usize,
    node: Option<Node>,
    problem: Option<String>,
}

#[derive(Serialize)]
struct Links {
    name: String,
    outgoing: bool,
    total: usize,
    others: Vec<(Named, Option<Node>)>,
}

#[derive(Serialize)]
pub(crate) struct Catalogue {
    components: Vec<Offer>,
    prefabs: Vec<String>,
}

#[derive(Serialize)]
struct Offer {
    name: String,
    doc: String,
    category: Option<String>,
    /// The default value, as Rust would write it.
    default: String,
    /// The paths of its numbers.
    axes: Vec<String>,
}

pub(crate) fn entities(world: &NamedWorld, selection: &[Entity], items: usize) -> Result<Details> {
    let alive: Vec<Entity> = selection.iter().copied().filter(|e| world.contains(*e)).collect();
    let Some(&first) = alive.first() else { return Ok(Details::default()) };
    let mut details = Details::default();
    let alone = alive.len() == 1;
    details.entities = (alive.iter())
        .map(|&e| Named { id: Id(e), name: alone.then(|| world.name_of(e)).flatten() })
        .collect();
    if alive.iter().all(|entity| world.parent(*entity) == world.parent(first)) {
        details.ancestors = world.ancestors(first).take(1000).map(|e| named(world, e)).collect();
    }
    for info in world.component_types() {
        let has = |entity: &&Entity| world.has_id(**entity, info.id()).unwrap_or(false);
        let holders: Vec<_> = alive.iter().filter(has).collect();
        if !holders.is_empty() {
            let read = holders.iter().map(|e| world.get_stored_value(**e, info.id(), ""));
            details.components.push(card(world, info.name(), info.schema(), read, items));
        }
    }
    if alone {
        details.key = world.key(first).map(str::to_owned);
        details.archetypes = world.archetypes_of(first)?.into_iter().map(str::to_owned).collect();
        details.links = links(world, first, items);
    }
    Ok(details)
}

pub(crate) fn resources(world: &NamedWorld, items: usize) -> Vec<Card> {
    let all = world.resource_types();
    let present = all.filter(|info| world.has_resource_named(info.name()).unwrap_or(false));
    let cards = present.map(|info| {
        let read = std::iter::once_with(|| world.get_resource_value(info.name(), ""));
        card(world, info.name(), info.schema(), read, items)
    });
    cards.collect()
}

pub(crate) fn catalogue(world: &World) -> Catalogue {
    let offer = |info: &ComponentInfo| {
        let schema = info.schema()?;
        let mut axes = Vec::new();
        find_numbers(schema, String::new(), 0, &mut axes);
        Some(Offer {
            name: info.name().to_owned(),
            doc: schema.doc().to_owned(),
            category: schema.category().map(str::to_owned),
            default: schema.default_value().ok()?.to_string().chars().take(160).collect(),
            axes,
        })
    };
    let components = world.component_types().filter_map(offer).collect();
    Catalogue { components, prefabs: world.prefabs().into_keys().collect() }
}

fn named(world: &NamedWorld, entity: Entity) -> Named {
    Named { id: Id(entity), name: world.name_of(entity) }
}

fn card(
    world: &NamedWorld,
    name: &str,
    schema: Option<&Schema>,
    read: impl ExactSizeIterator<Item = sheaf_ecs::Result<Value>>,
    items: usize,
) -> Card {
    let doc = schema.map_or("", Schema::doc).to_owned();
    let (name, holders) = (name.to_owned(), read.len());
    let mut card = Card { name, doc, holders, node: None, problem: None };
    if let Some(schema) = schema {
        match read.collect::<sheaf_ecs::Result<Vec<_>>>() {
            Ok(values) => card.node = Some(Sketch::of(world, schema, &values, items)),
            Err(error) => card.problem = Some(error.to_string()),
        }
    }
    card
}

fn links(world: &NamedWorld, entity: Entity, items: usize) -> Vec<Links> {
    let mut all = Vec::new();
    // The tree shows the hierarchy.
    for relation in world.relation_types().filter(|relation| !is_hierarchy(relation)) {
        let name = relation.name();
        let payload = |target| {
            let value = world.get_relation_value(entity, name, target, "").ok()?;
            Some(Sketch::of(world, relation.schema()?, &[value], items))
        };
        let sides =
            [(true, world.targets_named(entity, name)), (false, world.sources_named(entity, name))];
        for (outgoing, others) in sides {
            let Some(others) = others.ok().filter(|others| others.len() > 0) else { continue };
            let total = others.len();
            let others = (others.take(MAX_LINKS))
                .map(|other| (named(world, other), outgoing.then(|| payload(other)).flatten()));
            all.push(Links { name: name.to_owned(), outgoing, total, others: others.collect() });
        }
    }
    all
}

pub(crate) fn is_hierarchy(relation: &sheaf_ecs::relation::RelationInfo) -> bool {
    relation.name() == <ChildOf as sheaf_ecs::Data>::schema().name()
}

fn find_numbers(schema: &Schema, path: String, depth: usize, found: &mut Vec<String>) {
    if depth > 4 || found.len() >= MAX_AXES {
        return;
    }
    match schema.shape() {
        Shape::Scalar(scalar) if scalar.is_number() || scalar == Scalar::Duration => {
            found.push(path);
        }
        Shape::Option(inner) => find_numbers(&inner, path, depth + 1, found),
        Shape::Array(item, length) => (0..length.min(16))
            .for_each(|at| find_numbers(&item, format!("{path}[{at}]"), depth + 1, found)),
        Shape::Record(fields) => fields.iter().for_each(|field| {
            let dot = if path.is_empty() { "" } else { "." };
            find_numbers(&field.schema(), format!("{path}{dot}{}", field.name()), depth + 1, found);
        }),
        _ => {}
    }
}
