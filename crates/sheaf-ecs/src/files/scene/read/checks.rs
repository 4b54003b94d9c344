//! The checks that need every entity: keys, references, cycles and the order of children.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::SceneReader;
use crate::base::entity::Entity;
use crate::files::scene::error::{Faults, Span};
use crate::files::scene::graph::{self, Dependencies};
use crate::files::scene::packed::{LinkOffset, PackedPart};
use crate::files::scene::plan::{Plan, PlannedLink, Tree, below_root, same};
use crate::files::scene::types::Type;
use crate::storage::relation::RelationInfo;

impl SceneReader<'_> {
    /// `first_mention` is the first of those in the prefab's table.
    pub(super) fn check_prefab(&mut self, tree: &Tree, first_mention: usize) {
        let references = &self.plan.references;
        let is_own = |(entity, _): &mut (Entity, Span)| {
            references.text(*entity).and_then(below_root).is_some()
        };
        for (entity, at) in self.plan.mentions.extract_if(first_mention.., is_own) {
            let text = references.text(entity).unwrap_or_default();
            if self.room.is_some() && !tree.by_path.contains_key(text) {
                let help = "`.` is the prefab's root, and `./NAME` is a child of that";
                let paths = tree.parts.iter().map(|part| &*part.path);
                dangling(&mut self.faults, paths, text, at, help);
            }
        }
        let mut graphs = Graphs::of(tree.parts.len());
        for (source, part) in tree.parts.iter().enumerate() {
            for link in part.contents.links.iter().filter(|link| link.ty.info().is_acyclic()) {
                let target = references.text(link.target).and_then(|text| tree.by_path.get(text));
                graphs.add(source, link, target.copied());
            }
        }
        graphs.check(&mut self.faults, |position| &tree.parts[position].path);
    }

    pub(super) fn check_scene(&mut self) {
        let plan = &mut self.plan;
        for part in plan.entities.iter() {
            let Some((key, at)) = part.key() else { continue };
            if let Some(other) = plan.keys.insert(key.clone(), part.position) {
                let problem =
                    format!("`{}` has the key {key:?} too", plan.entities.at(other).path());
                self.faults.add(at, problem, "give each entity a key of its own");
            }
        }
        for &(entity, at) in &plan.mentions {
            let text = plan.references.text(entity).unwrap_or_default();
            if text.is_empty() {
                self.faults.add(at, "the entity's name is empty", "name one, or remove this entry");
            } else if !text.starts_with('@') && plan.find(text).is_none() {
                let help =
                    format!("add `[entity.{text:?}]`, or write \"@{text}\" for a key in the world");
                let paths = plan.entities.iter().map(PackedPart::path);
                dangling(&mut self.faults, paths, text, at, &help);
            }
        }
        add_ways_back(&mut self.faults, plan);
        check_one_to_one(&mut self.faults, plan);
        let mut graphs = Graphs::of(plan.entities.len());
        for found in links_where(plan, RelationInfo::is_acyclic) {
            graphs.add(found.source, &found.link, found.target);
        }
        let depths = graphs.check(&mut self.faults, |position| plan.entities.at(position).path());
        plan.entities.depths = depths;
        plan.entities.ranks = ranks(&mut self.faults, plan);
    }
}

/// A link of the scene, with its source's position and its target's if that is in the scene.
struct FoundLink {
    source: usize,
    target: Option<usize>,
    link: PlannedLink,
    offset: LinkOffset,
}

fn links_where(
    plan: &Plan,
    is_wanted: fn(&RelationInfo) -> bool,
) -> impl Iterator<Item = FoundLink> {
    plan.entities.iter().flat_map(move |part| {
        let links = part.links().filter(move |(_, link)| is_wanted(link.ty.info()));
        links.map(move |(offset, link)| FoundLink {
            source: part.position,
            target: plan.position_of(link.target),
            link,
            offset,
        })
    })
}

/// A symmetric link may be stated at either end or at both. This gives it to both.
fn add_ways_back(faults: &mut Faults, plan: &mut Plan) {
    let links = || links_where(plan, RelationInfo::is_symmetric);
    let by_ends = links()
        .filter_map(|one| Some(((one.link.ty.info().key(), one.source, one.target?), one.offset)));
    let by_ends: HashMap<_, _> = by_ends.collect();
    let mut missing = Vec::new();
    for FoundLink { source, target, link, offset } in links() {
        let Some(target) = target else { continue };
        let differs = |back| !same(&plan.entities.link_at(back).payload, &link.payload);
        match by_ends.get(&(link.ty.info().key(), target, source)) {
            None => missing.push((target, source, offset)),
            Some(back) if target < source && differs(*back) => {
                let other = plan.entities.at(target).path();
                let problem = format!(
                    "`{}` is symmetric, but `{other}` gives this link another payload",
                    link.ty.name
                );
                faults.add(link.at, problem, "state the link at one of its ends only");
            }
            Some(_) => {}
        }
    }
    drop(by_ends);
    missing.sort_by_key(|(target, ..)| *target);
    for ways_back in missing.chunk_by(|a, b| a.0 == b.0) {
        let position = ways_back[0].0;
        let mut part = plan.entities.at(position).unpack();
        for &(_, source, offset) in ways_back {
            let target = plan.references.placeholder(plan.entities.at(source).path());
            part.contents.links.push(PlannedLink { target, ..plan.entities.link_at(offset) });
        }
        plan.entities.replace_links(position, part);
    }
}

/// Reports each link that would replace another of the scene's at its target.
fn check_one_to_one(faults: &mut Faults, plan: &Plan) {
    let mut claimed = HashSet::new();
    for FoundLink { target, link, .. } in links_where(plan, RelationInfo::is_one_to_one) {
        let text = plan.references.text(link.target).unwrap_or_default();
        let exists = target.is_some() || text.starts_with('@');
        if exists && !claimed.insert((link.ty.info().key(), target.ok_or(text))) {
            let problem =
                format!("`{}` is one-to-one, but `{text}` has several sources", link.ty.name);
            faults.add(link.at, problem, "link only one entity to it");
        }
    }
}

/// A number for each entity that a `children` lists, which rises along the list.
fn ranks(faults: &mut Faults, plan: &Plan) -> HashMap<usize, u32> {
    let mut ranks = HashMap::new();
    for parent in plan.entities.iter() {
        let listed = parent.unpack_for_lists().into_iter().flat_map(|part| part.order);
        for ((child, at), rank) in listed.zip(0..) {
            let parent_of = |child: usize| plan.position_of(plan.entities.at(child).parent()?);
            match plan.position_of(child).filter(|one| parent_of(*one) == Some(parent.position)) {
                Some(child) => _ = ranks.entry(child).or_insert(rank),
                None => {
                    let problem = format!("this is not a child of `{}`", parent.path());
                    faults.add(at, problem, "`children` only orders them; give it a `parent`");
                }
            }
        }
    }
    ranks
}

fn dangling<'a>(
    faults: &mut Faults,
    paths: impl Iterator<Item = &'a str>,
    text: &str,
    at: Span,
    help: &str,
) {
    let meant = faults.suggest(text, paths);
    faults.add(at, format_args!("no entity is called `{text}`"), meant.as_deref().unwrap_or(help));
}

/// The links of each acyclic relation among a number of entities.
struct Graphs {
    entities: usize,
    by_name: HashMap<String, (Arc<Type>, Dependencies)>,
}

impl Graphs {
    fn of(entities: usize) -> Self {
        Self { entities, by_name: HashMap::new() }
    }

    fn add(&mut self, source: usize, link: &PlannedLink, target: Option<usize>) {
        let Some(target) = target else { return };
        let new = || (link.ty.clone(), vec![Vec::new(); self.entities]);
        let (_, edges) = self.by_name.entry_ref(&link.ty.name).or_insert_with(new);
        edges[source].push((target, link.at));
    }

    /// Reports the cycles. Gives each entity's depth in each relation whose links form trees.
    fn check<'a>(
        self,
        faults: &mut Faults,
        path: impl Fn(usize) -> &'a str,
    ) -> Vec<(String, Vec<u32>)> {
        let mut depths = Vec::new();
        for (name, (ty, edges)) in self.by_name {
            let heights = graph::heights(&edges, |cycle, at| {
                let name = if ty.is_child_of() { "parent" } else { &name };
                let chain = graph::chain(cycle, |position| path(position).to_owned());
                let problem = format!("`{name}` forms a cycle: {chain}");
                faults.add(at, problem, "remove one of its links");
            });
            if ty.info().is_exclusive() {
                depths.push((name, heights.iter().map(|height| *height as u32).collect()));
            }
        }
        depths
    }
}
