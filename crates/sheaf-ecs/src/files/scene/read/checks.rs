//! The checks that need every entity: keys, references, cycles and the order of children.

use hashbrown::{HashMap, HashSet};

use super::SceneReader;
use crate::base::entity::Entity;
use crate::files::scene::error::{Faults, Span};
use crate::files::scene::graph::{self, Dependencies};
use crate::files::scene::plan::{Plan, PlannedLink, Tree, below_root, same};
use crate::storage::relation::RelationInfo;

impl SceneReader<'_> {
    /// `first_mention` is the first of those in the prefab's table.
    pub(super) fn check_prefab(&mut self, tree: &mut Tree, first_mention: usize) {
        let references = &self.plan.references;
        let is_own = |(entity, _): &mut (Entity, Span)| {
            references.text(*entity).and_then(below_root).is_some()
        };
        for (entity, at) in self.plan.mentions.extract_if(first_mention.., is_own) {
            let text = references.text(entity).unwrap_or_default();
            if self.room.is_some() && !tree.by_path.contains_key(text) {
                let help = "`.` is the prefab's root, and `./NAME` is a child of that";
                dangling(&mut self.faults, tree, text, at, help);
            }
        }
        let targets = targets(tree, |entity| tree.by_path.get(references.text(entity)?).copied());
        order_links(&mut self.faults, tree, &targets);
    }

    pub(super) fn check_scene(&mut self) {
        let plan = &mut self.plan;
        for (position, part) in plan.entities.parts.iter().enumerate() {
            let Some((key, at)) = &part.key else { continue };
            if let Some(other) = plan.keys.insert(key.clone(), position) {
                let other = &plan.entities.parts[other].path;
                let problem = format!("`{other}` has the key {key:?} too");
                self.faults.add(*at, problem, "give each entity a key of its own");
            }
        }
        for &(entity, at) in &plan.mentions {
            let text = plan.references.text(entity).unwrap_or_default();
            if text.is_empty() {
                self.faults.add(at, "the entity's name is empty", "name one, or remove this entry");
            } else if !text.starts_with('@') && plan.find(text).is_none() {
                let help =
                    format!("add `[entity.{text:?}]`, or write \"@{text}\" for a key in the world");
                dangling(&mut self.faults, &plan.entities, text, at, &help);
            }
        }
        add_ways_back(&mut self.faults, plan);
        check_one_to_one(&mut self.faults, plan);
        let find = |entity| plan.find(plan.references.text(entity)?);
        let targets = targets(&plan.entities, find);
        let listed: Vec<_> = (plan.entities.parts.iter().enumerate())
            .flat_map(|(parent, part)| part.order.iter().map(move |child| (parent, *child)))
            .map(|(parent, (child, at))| (parent, find(child), at))
            .collect();
        let tree = &mut plan.entities;
        order_links(&mut self.faults, tree, &targets);
        for (rank, (parent, child, at)) in listed.into_iter().enumerate() {
            let links =
                child.map(|child| tree.parts[child].contents.links.iter_mut().zip(&targets[child]));
            let mut links = links.into_iter().flatten();
            match links.find(|(link, target)| link.ty.is_child_of() && **target == Some(parent)) {
                Some((link, _)) => link.turn.1 = link.turn.1.min(rank),
                None => {
                    let problem = format!("this is not a child of `{}`", tree.parts[parent].path);
                    self.faults.add(at, problem, "`children` only orders them; give it a `parent`");
                }
            }
        }
    }
}

/// Each link of the scene that `is_wanted`, with its source's position and its target's if that is
/// in the scene.
fn links_where(
    plan: &Plan,
    is_wanted: fn(&RelationInfo) -> bool,
) -> impl Iterator<Item = (usize, &PlannedLink, Option<usize>)> + Clone {
    plan.entities.parts.iter().enumerate().flat_map(move |(source, part)| {
        let links = part.contents.links.iter().filter(move |link| is_wanted(link.ty.info()));
        links.map(move |link| {
            (source, link, plan.references.text(link.target).and_then(|text| plan.find(text)))
        })
    })
}

/// A symmetric link may be stated at either end or at both. This gives it to both.
fn add_ways_back(faults: &mut Faults, plan: &mut Plan) {
    let links = links_where(plan, RelationInfo::is_symmetric);
    let inner = links.filter_map(|(source, link, target)| Some((source, link, target?)));
    let by_ends =
        inner.clone().map(|(source, link, target)| ((&link.ty.name, source, target), link));
    let by_ends: HashMap<_, _> = by_ends.collect();
    let mut missing = Vec::new();
    for (source, link, target) in inner {
        match by_ends.get(&(&link.ty.name, target, source)) {
            None => missing.push((source, link.clone(), target)),
            Some(back) if target < source && !same(&back.payload, &link.payload) => {
                let other = &plan.entities.parts[target].path;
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
    for (source, link, target) in missing {
        let source = plan.references.placeholder(&plan.entities.parts[source].path);
        plan.entities.parts[target].contents.links.push(PlannedLink { target: source, ..link });
    }
}

/// Reports each link that would replace another of the scene's at its target.
fn check_one_to_one(faults: &mut Faults, plan: &Plan) {
    let mut claimed = HashSet::new();
    for (_, link, target) in links_where(plan, RelationInfo::is_one_to_one) {
        let text = plan.references.text(link.target).unwrap_or_default();
        let exists = target.is_some() || text.starts_with('@');
        if exists && !claimed.insert((&link.ty.name, target.ok_or(text))) {
            let problem =
                format!("`{}` is one-to-one, but `{text}` has several sources", link.ty.name);
            faults.add(link.at, problem, "link only one entity to it");
        }
    }
}

fn dangling(faults: &mut Faults, tree: &Tree, text: &str, at: Span, help: &str) {
    let meant = faults.suggest(text, tree.parts.iter().map(|part| &*part.path));
    faults.add(at, format_args!("no entity is called `{text}`"), meant.as_deref().unwrap_or(help));
}

/// For each link of each part, its target's position if that is in the tree.
fn targets(tree: &Tree, find: impl Fn(Entity) -> Option<usize>) -> Vec<Vec<Option<usize>>> {
    let parts = tree.parts.iter();
    parts.map(|part| part.contents.links.iter().map(|link| find(link.target)).collect()).collect()
}

/// Reports the cycles of acyclic relations, and gives the links of trees their turns, from the
/// roots down.
fn order_links(faults: &mut Faults, tree: &mut Tree, targets: &[Vec<Option<usize>>]) {
    let mut relations = HashMap::<String, Dependencies>::new();
    for (source, part) in tree.parts.iter().enumerate() {
        for (link, target) in part.contents.links.iter().zip(&targets[source]) {
            if let Some(target) = target.filter(|_| link.ty.info().is_acyclic()) {
                let name = if link.ty.is_child_of() { "parent" } else { &link.ty.name };
                let edges =
                    relations.entry_ref(name).or_insert_with(|| vec![Vec::new(); targets.len()]);
                edges[source].push((target, link.at));
            }
        }
    }
    for (name, edges) in relations {
        let heights = graph::heights(&edges, |cycle, at| {
            let chain = graph::chain(cycle, |position| tree.parts[position].path.to_string());
            faults.add(
                at,
                format_args!("`{name}` forms a cycle: {chain}"),
                "remove one of its links",
            );
        });
        for (part, height) in tree.parts.iter_mut().zip(heights) {
            for link in part.contents.links.iter_mut().filter(|link| link.ty.info().is_exclusive())
            {
                if link.ty.name == name || (name == "parent" && link.ty.is_child_of()) {
                    link.turn.0 = height;
                }
            }
        }
    }
}
