//! Describes the selected entities, the resources, and what can be added to a world.

use serde::Serialize;
use sheaf_ecs::{ChildOf, ComponentInfo, Entity, Schema, Value, World};

use crate::names::{NamedWorld, is_internal, own_name};
use crate::nodes::{Node, Sketch};
use crate::plot::Axes;
use crate::protocol::{Id, Result};
use crate::resources;

/// How many links of one relation and direction are listed.
const MAX_LINKS: usize = 50;

#[derive(Default, Serialize)]
pub(crate) struct Details {
    /// Those of the selection that are alive.
    entities: Vec<Named>,
    key: Option<String>,
    /// What a rename replaces, if a scene is being edited.
    scene_name: Option<String>,
    /// Whether one of them is a stand-in, which cannot be edited.
    stand_in: bool,
    /// How many of them are transient.
    transients: usize,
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
    #[serde(flatten)]
    axes: Axes,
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
    for info in world.component_types().filter(|info| !is_internal(info.name())) {
        let has = |entity: &&Entity| world.has_id(**entity, info.id()).unwrap_or(false);
        let holders: Vec<_> = alive.iter().filter(has).collect();
        if !holders.is_empty() {
            let read = holders.iter().map(|e| world.get_stored_value(**e, info.id(), ""));
            details.components.push(card(world, info.name(), info.schema(), read, items));
        }
    }
    details.stand_in = alive.iter().any(|entity| world.is_stand_in(*entity));
    details.transients = alive.iter().filter(|entity| entity.is_transient()).count();
    if alone {
        details.scene_name = world.scene.map(|scene| own_name(scene, first).to_owned());
        details.key = world.key(first).map(str::to_owned);
        details.archetypes = world.archetypes(first)?;
        details.links = links(world, first, items);
    }
    Ok(details)
}

pub(crate) fn resources(world: &NamedWorld, items: usize) -> Vec<Card> {
    let cards = resources::all(world).into_iter().map(|(name, schema)| {
        let read = std::iter::once_with(|| world.get_resource_value(name, ""));
        card(world, name, schema, read, items)
    });
    cards.collect()
}

pub(crate) fn catalogue(world: &World) -> Catalogue {
    let offer = |info: &ComponentInfo| {
        let schema = info.schema().filter(|_| !is_internal(info.name()))?;
        let mut axes = Axes::default();
        axes.find(schema, String::new(), 0);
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
    let relations = world.relation_types().filter(|relation| !is_internal(relation.name()));
    // The tree shows the hierarchy.
    for relation in relations.filter(|relation| !is_hierarchy(relation)) {
        let name = relation.name();
        let payload = |target| {
            let value = world.get_relation_value(entity, name, target, "").ok()?;
            Some(Sketch::of(world, relation.schema()?, &[value], items))
        };
        let sides =
            [(true, world.targets_named(entity, name)), (false, world.sources_named(entity, name))];
        // The sources of a symmetric relation are its targets again.
        for (outgoing, others) in
            sides.into_iter().take(if relation.is_symmetric() { 1 } else { 2 })
        {
            let Some(others) = others.ok().filter(|others| others.len() > 0) else { continue };
            let total = others.len();
            let others = (others.take(MAX_LINKS))
                .map(|other| (named(world, other), outgoing.then(|| payload(other)).flatten()));
            all.push(Links { name: name.to_owned(), outgoing, total, others: others.collect() });
        }
    }
    all
}

fn is_hierarchy(relation: &sheaf_ecs::relation::RelationInfo) -> bool {
    relation.name() == <ChildOf as sheaf_ecs::Data>::schema().name()
}
