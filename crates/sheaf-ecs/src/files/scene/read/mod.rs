//! Resolving a scene against a world's types, which finds every problem on the way.

mod any;
mod checks;
mod expand;
mod node;
mod table;
mod value;

use std::cell::OnceCell;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

pub(super) use expand::tree_of_prefab;
pub(super) use node::TomlNode;
pub(super) use table::{Keyword, Meaning, meaning, reserved};
pub(super) use value::{NONE, SOME, find_field, is_newtype};

use super::error::{Faults, Span};
use super::instance::SceneInstance;
use super::plan::{self, Given, Plan, Room, Tree};
use super::types::{Catalogue, TypePlace};
use super::{MAX_ENTITIES, MAX_PREFABS, MAX_VALUES, Scene, graph};
use crate::base::entity::Entity;
use crate::world::World;
use node::{NodeForm, TomlEntry};
use table::{EntityTable, Owner};

/// The latest `format` that a file may state. One that states none is in format 1.
pub(super) const FORMAT: i64 = 2;
/// The tables at the top of a file.
pub(super) const SECTIONS: [&str; 3] = ["prefab", "entity", "resource"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReadFor {
    Spawn,
    /// The scene is to be edited, so what each entity inherits is kept too.
    Write,
    /// The text holds the prefabs of a schema file. A program made their values, so ranges do not
    /// bind them.
    Import,
}

struct SceneReader<'a> {
    world: &'a World,
    purpose: ReadFor,
    hidden: HashSet<&'a str>,
    /// The names of the world's other prefabs, once a suggestion has needed them.
    registered: OnceCell<Vec<String>>,
    types: Catalogue,
    /// What each name in an entity's table was found to mean.
    meanings: HashMap<&'a str, Meaning>,
    /// The prefabs that are ready to use. `None` for one of the scene's that is not.
    prefabs: HashMap<&'a str, Option<Arc<Tree>>>,
    plan: Plan,
    faults: Faults,
    /// The path that `.` stands for.
    root: &'a str,
    /// Whether the value being read has a set, a map or a serde field, which only building checks.
    needs_building: bool,
    /// How deeply the value being read nests.
    depth: usize,
    /// How many more entities and values may be made; `None` once the scene has had too many.
    room: Option<Room>,
}

/// The plan is only fit for use if there are no faults.
pub(super) fn resolve(world: &World, scene: &Scene, purpose: ReadFor) -> (Plan, Faults) {
    resolve_without(world, scene, purpose, &[])
}

/// As [`resolve`], as if the world did not have the prefabs named in `hidden`.
pub(super) fn resolve_without(
    world: &World,
    scene: &Scene,
    purpose: ReadFor,
    hidden: &[String],
) -> (Plan, Faults) {
    let parsed = scene.source.parsed();
    let mut reader = SceneReader::new(world, purpose, hidden);
    let [prefabs, entities, resources] = reader.sections(TomlNode::root(&parsed));
    reader.read_prefabs(&prefabs);
    reader.read_entities(&entities);
    reader.read_resources(&resources);
    reader.finish()
}

/// The plan of one more entity of the instance's scene, called `name` and made from `prefab`, or
/// `None` if there is any fault. Its references to other entities are not checked.
pub(super) fn resolve_addition(
    world: &World,
    instance: &SceneInstance,
    name: &str,
    prefab: &str,
) -> Option<Plan> {
    let mut reader = SceneReader::new(world, ReadFor::Spawn, &instance.introduced);
    let prefabs = TomlNode::root(instance.scene.source.keep_parsed()).section("prefab");
    reader.read_prefabs(&prefabs.and_then(|section| section.value.entries()).unwrap_or_default());
    reader.room = reader.room.and(Some(instance.room));
    let at = Span::default();
    reader.spend(1, 0, at)?;
    let mut tree = Tree::default();
    let root = tree.add(name.into(), None, at);
    reader.fill(&mut tree, root, &EntityTable { bases: vec![(prefab, at)], ..Default::default() });
    reader.plan.entities.extend(tree);
    reader.plan.prefabs.clear();
    reader.plan.mentions.clear();
    let (plan, faults) = reader.finish();
    faults.is_empty().then_some(plan)
}

/// Reports that the scene has more than `limit` of `what`.
pub(super) fn report_excess(faults: &mut Faults, limit: usize, what: &str, at: Span) {
    let problem = format!("the scene and its prefabs expand to more than {limit} {what}");
    faults.add(at, problem, "split it into several scenes");
}

impl<'a> SceneReader<'a> {
    fn new(world: &'a World, purpose: ReadFor, hidden: &'a [String]) -> Self {
        Self {
            world,
            purpose,
            hidden: hidden.iter().map(String::as_str).collect(),
            registered: OnceCell::new(),
            types: Catalogue::of(world),
            meanings: HashMap::new(),
            prefabs: HashMap::new(),
            plan: Plan::default(),
            faults: Faults::default(),
            root: plan::ROOT,
            needs_building: false,
            depth: 0,
            room: Some(Room { entities: MAX_ENTITIES, values: MAX_VALUES }),
        }
    }

    fn finish(mut self) -> (Plan, Faults) {
        if let Some(room) = self.room {
            self.plan.room = room;
            self.check_scene();
        }
        (self.plan, self.faults)
    }

    fn sections(&mut self, root: TomlNode<'a>) -> [Vec<TomlEntry<'a>>; 3] {
        let mut sections = [None, None, None];
        let mut entries = root.entries().unwrap_or_default();
        let formats: Vec<_> =
            entries.extract_if(.., |entry| entry.name.eq_ignore_ascii_case("format")).collect();
        if formats.iter().any(|entry| self.check_format(entry.value).is_none()) {
            return Default::default();
        }
        for TomlEntry { name, at, value } in entries {
            let Some(position) = SECTIONS.iter().position(|one| one.eq_ignore_ascii_case(name))
            else {
                let meant = self.faults.suggest(&name.replace("ies", "y"), SECTIONS.into_iter());
                let all = "a scene has `[entity.NAME]`, `[prefab.NAME]` and `[resource]` tables";
                let problem = format!("unknown section `{name}`");
                self.faults.add(at, problem, meant.as_deref().unwrap_or(all));
                continue;
            };
            let section = SECTIONS[position];
            if sections[position].is_some() {
                let problem = format!("`{section}` is also written in another letter case");
                self.faults.add(at, problem, "write it the same way throughout");
            } else {
                let help = format!("give each {section} a name, as in `[{section}.NAME]`");
                sections[position] =
                    value.entries().or_else(|| self.expected(value, "a table", help));
            }
        }
        sections.map(Option::unwrap_or_default)
    }

    /// `None` if the rest of the file cannot be understood.
    fn check_format(&mut self, format: TomlNode<'_>) -> Option<()> {
        match format.form {
            NodeForm::Integer(1..=FORMAT) => Some(()),
            NodeForm::Integer(found @ 1..) => {
                let problem = format!(
                    "the scene is in format {found}, but this program reads up to format {FORMAT}"
                );
                self.faults.fail(format.at, problem, "open it with a newer program")
            }
            _ => self.expected(
                format,
                "the number of a format",
                format!("write `format = {FORMAT}`"),
            ),
        }
    }

    fn read_prefabs(&mut self, entries: &[TomlEntry<'a>]) {
        if let Some(excess) = entries.get(MAX_PREFABS) {
            report_excess(&mut self.faults, MAX_PREFABS, "prefabs", excess.at);
            self.room = None;
            return;
        }
        let positions: HashMap<_, _> = entries.iter().map(|entry| entry.name).zip(0..).collect();
        self.prefabs.extend(entries.iter().map(|entry| (entry.name, None)));
        let tables: Vec<EntityTable<'a>> =
            entries.iter().map(|entry| self.table(entry.value, Owner::Prefab)).collect();
        let needs = |table: &EntityTable<'_>| {
            let bases = table.all_bases().into_iter();
            bases.filter_map(|(name, at)| Some((*positions.get(name)?, at))).collect()
        };
        let heights = graph::heights(&tables.iter().map(needs).collect(), |cycle, at| {
            let chain = graph::chain(cycle, |position| entries[position].name.to_owned());
            let problem = format!("prefabs form a cycle: {chain}");
            self.faults.add(at, problem, "a prefab cannot extend or contain itself; remove this");
        });
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by_key(|position| heights[*position]);
        // Counted first, so that a few lines that double at each level are refused at once.
        let mut sizes = HashMap::new();
        let mut total = 0usize;
        for &position in &order {
            let size = tables[position].least_size(&sizes);
            sizes.insert(entries[position].name, size);
            total = total.saturating_add(size - 1);
            if total > MAX_ENTITIES {
                self.spend(total, 0, entries[position].at);
                return;
            }
        }
        for position in order {
            let TomlEntry { name, at, .. } = entries[position];
            if name.trim().is_empty() {
                self.faults.add(at, "a prefab's name is empty", "give it one");
            }
            let mut tree = Tree::default();
            let first_mention = self.plan.mentions.len();
            let root = tree.add(plan::ROOT.into(), None, at);
            self.fill(&mut tree, root, &tables[position]);
            tree.sweep();
            tree.parts.shrink_to_fit();
            self.check_prefab(&tree, first_mention);
            let tree = Arc::new(tree);
            self.prefabs.insert(name, Some(tree.clone()));
            self.plan.prefabs.push((name.to_owned(), tree));
        }
    }

    fn read_entities(&mut self, entries: &[TomlEntry<'a>]) {
        if self.check_least_size(entries).is_none() {
            return;
        }
        for &TomlEntry { name, at, value } in entries {
            if name.is_empty() || name.starts_with('@') || plan::below_root(name).is_some() {
                let help = "use a name that is not empty or `.`, and starts with no `@` or `./`";
                self.faults.add(at, format_args!("an entity cannot be called {name:?}"), help);
            } else if self.plan.entities.find(name).is_some() {
                self.name_clash(name, at);
            } else if self.spend(1, 0, at).is_some() {
                self.root = name;
                let table = self.table(value, Owner::Entity);
                let mut tree = Tree::default();
                let part = tree.add(name.into(), None, at);
                self.fill(&mut tree, part, &table);
                self.plan.entities.extend(tree);
            }
        }
        self.root = plan::ROOT;
        self.plan.entities.shrink_to_fit();
    }

    fn read_resources(&mut self, entries: &[TomlEntry<'a>]) {
        for entry in entries {
            let Some(Meaning::Type(ty)) = self.meaning_at(TypePlace::Resources, *entry) else {
                continue;
            };
            if self.plan.resources.iter().any(|given| given.ty.name == ty.name) {
                self.given_twice(&ty.name, entry.at);
            } else if let Some(value) = self.whole(entry.value, &ty, None) {
                self.plan.resources.push(Given { ty, value, origin: None });
            }
        }
    }

    /// The placeholder for the entity that the file calls `text`.
    fn mention(&mut self, text: &str, at: Span) -> Entity {
        let written = self.plan.references.placeholder(text);
        let entity = self.plan.references.rebase(written, self.root);
        self.plan.mentions.push((entity, at));
        entity
    }

    /// Takes from what the scene may expand to. `None` if there is not that much left.
    fn spend(&mut self, entities: usize, values: usize, at: Span) -> Option<()> {
        let room = self.room?;
        let left = room.entities.checked_sub(entities).zip(room.values.checked_sub(values));
        self.room = left.map(|(entities, values)| Room { entities, values });
        if entities > room.entities {
            report_excess(&mut self.faults, MAX_ENTITIES, "entities", at);
        } else if values > room.values {
            report_excess(&mut self.faults, MAX_VALUES, "values", at);
        }
        self.room.map(drop)
    }

    fn expected<T>(
        &mut self,
        node: TomlNode<'_>,
        what: impl std::fmt::Display,
        help: impl std::fmt::Display,
    ) -> Option<T> {
        self.faults.fail(node.at, format_args!("expected {what}, found {}", node.summary()), help)
    }

    fn given_twice(&mut self, name: &str, at: Span) {
        self.faults.add(at, format_args!("`{name}` is given twice"), "remove one of them");
    }

    fn name_clash(&mut self, path: &str, at: Span) {
        let problem = format!("`{path}` names both an entity and another entity's child");
        self.faults.add(at, problem, "rename one of them");
    }
}
