//! The links that a spawn or a reload breaks and makes.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::PlannedEntity;
use crate::base::entity::Entity;
use crate::base::schema::Value;
use crate::files::scene::error::{Faults, Span};
use crate::files::scene::graph::{self, Dependencies};
use crate::files::scene::instance::SceneInstance;
use crate::files::scene::packed::{LinkOffset, PackedPart, PackedTree};
use crate::files::scene::plan::{Contents, PlannedLink, same};
use crate::files::scene::types::Type;
use crate::model::prefab::changed_fields;
use crate::world::World;

pub(super) struct Relinking<'a> {
    tree: &'a PackedTree,
    broken: Vec<(Entity, Arc<Type>, Entity)>,
    made: Vec<NewLink>,
    /// For each link of `made` that the old file has too, its payload there.
    old_payloads: HashMap<LinkOffset, Value>,
    /// The links of each list of targets that has changed, in the new file's order.
    reordered: Vec<(Entity, Arc<Type>, Entity)>,
}

struct NewLink {
    source: Entity,
    is_source_new: bool,
    offset: LinkOffset,
    turn: (u32, u32),
}

impl<'a> Relinking<'a> {
    /// `tree` has the new parts of the changes.
    pub(super) fn of(world: &World, tree: &'a PackedTree, changes: &[PlannedEntity<'_>]) -> Self {
        let mut broken = Vec::new();
        let mut made = Vec::new();
        let mut old_payloads = HashMap::new();
        let mut reordered = Vec::new();
        // After a restore, a new entity can get the id that the old file's links lead to.
        let mut newcomers = HashSet::new();
        if changes.iter().any(|change| change.old.is_some()) {
            newcomers.extend(changes.iter().filter(|one| one.old.is_none()).map(|one| one.entity));
        }
        for &PlannedEntity { entity, old, new: part } in changes {
            let is_new = old.is_none();
            let links = old.into_iter().flat_map(PackedPart::links).map(|(_, link)| link).collect();
            let old = Contents { values: Vec::new(), links };
            let (offsets, links): (Vec<_>, _) = part.links().unzip();
            let new = Contents { values: Vec::new(), links };
            for ty in old.relations_with(&new) {
                let before = old.links_of(&ty.name);
                let after = new.links.iter().zip(&offsets).filter(|one| one.0.ty.name == ty.name);
                let turn = part.turn(ty);
                let mut unmatched: HashMap<_, _> =
                    before.clone().map(|link| (link.target, &link.payload)).collect();
                for (link, &offset) in after.clone() {
                    match unmatched.remove(&link.target) {
                        Some(old) if !newcomers.contains(&link.target) => {
                            if same(old, &link.payload) {
                                continue;
                            }
                            old_payloads.insert(offset, old.clone());
                        }
                        _ => {}
                    }
                    made.push(NewLink { source: entity, is_source_new: is_new, offset, turn });
                }
                let before = before.map(|link| link.target);
                let after = after.map(|one| one.0.target);
                let gone = before.clone().filter(|target| unmatched.contains_key(target));
                broken.extend(gone.map(|target| (entity, ty.clone(), target)));
                if !is_new && !ty.info().is_exclusive() && !before.eq(after.clone()) {
                    reordered.extend(after.map(|target| (entity, ty.clone(), target)));
                }
            }
        }
        made.shrink_to_fit();
        // An exclusive link that is to be replaced must not be taken for part of a cycle.
        for (source, link) in unpacked(tree, &made).filter(|one| one.1.ty.info().is_exclusive()) {
            let live = world.targets_in(link.ty.info(), source).into_iter();
            let others = live.filter(|target| *target != link.target);
            broken.extend(others.map(|target| (source, link.ty.clone(), target)));
        }
        made.sort_by_key(|link| link.turn);
        Self { tree, broken, made, old_payloads, reordered }
    }

    /// Reports the links that would make a simulated entity depend on a transient one.
    pub(super) fn check_realms(&self, faults: &mut Faults) {
        for (source, link) in unpacked(self.tree, &self.made) {
            if link.target.is_transient() && !source.is_transient() {
                let problem = "a simulated entity cannot be linked to a transient one";
                faults.add(link.at, problem, "give this entity `\"sheaf::Transient\" = {}` too");
            } else if link.ty.info().is_symmetric()
                && source.is_transient()
                && !link.target.is_transient()
                && link.target != Entity::DANGLING
            {
                let problem =
                    "a symmetric link would lead from a simulated entity to this transient one";
                faults.add(link.at, problem, "use a relation that is not `symmetric`");
            }
        }
    }

    /// Reports the cycles that the new links would form with those that the game has made.
    pub(super) fn check(&self, world: &World, new: &SceneInstance, faults: &mut Faults) {
        let mut relations = HashMap::<String, Vec<(Entity, PlannedLink)>>::new();
        for made in unpacked(self.tree, &self.made).filter(|one| one.1.ty.info().is_acyclic()) {
            relations.entry(made.1.ty.name.clone()).or_default().push(made);
        }
        let broken: HashSet<_> = self.broken.iter().map(|(a, ty, b)| (*a, &*ty.name, *b)).collect();
        for (name, links) in relations {
            let mut reached = Reached::default();
            let mut places = HashMap::new();
            for (source, link) in &links {
                places.insert(reached.link(*source, link.target, link.at).0, link.at);
            }
            let mut next = 0;
            while let Some(&source) = reached.entities.get(next) {
                for target in world.targets_in(links[0].1.ty.info(), source) {
                    if !broken.contains(&(source, &*name, target)) {
                        reached.link(source, target, Span::default());
                    }
                }
                next += 1;
            }
            graph::heights(&reached.edges, |cycle, at| {
                let chain = graph::chain(cycle, |position| {
                    let entity = reached.entities[position];
                    new.name(entity).map_or(entity.to_string(), str::to_owned)
                });
                let is_written = at != Span::default();
                let written = || cycle.iter().find_map(|position| places.get(position).copied());
                let at = if is_written { at } else { written().unwrap_or(at) };
                let problem =
                    format!("with the links that the game has made, this forms a cycle: {chain}");
                faults.add(at, problem, "remove one of the links, or spawn the scene anew");
            });
        }
    }

    /// Returns the new entities that must go, as what they would be despawned with is gone already.
    pub(super) fn apply(self, world: &mut World) -> Vec<Entity> {
        for (source, ty, target) in self.broken {
            world.unrelate_in(ty.info(), [source, target]);
        }
        let mut orphans = Vec::new();
        for NewLink { source, is_source_new: is_new, offset, .. } in self.made {
            let PlannedLink { ty, payload, target, .. } = &self.tree.link_at(offset);
            let old = self.old_payloads.get(&offset);
            if old.is_some_and(|old| edit_payload(world, ty, [source, *target], old, payload)) {
                continue;
            }
            let is_linked = world.relate_unchecked(ty.info(), [source, *target], payload).is_ok();
            if !is_linked && is_new && ty.info().cascades() && *target != Entity::DANGLING {
                orphans.push(source);
            }
        }
        for (source, ty, target) in self.reordered {
            _ = world.guard().move_link_to_end(ty.info().key(), [source, target]);
        }
        orphans
    }
}

/// Writes only the fields that differ, so that the others keep their live values. Returns whether
/// that worked, which it does not if the game has cut the link.
fn edit_payload(world: &mut World, ty: &Type, ends: [Entity; 2], old: &Value, new: &Value) -> bool {
    let relation = ty.info().key();
    world.has_link(relation, ends)
        && changed_fields(old, new).into_iter().all(|(path, part)| {
            world.guard().set_payload_value(relation, ends, &path, part).is_ok()
        })
}

/// Each of the links with its source.
fn unpacked(tree: &PackedTree, links: &[NewLink]) -> impl Iterator<Item = (Entity, PlannedLink)> {
    links.iter().map(|link| (link.source, tree.link_at(link.offset)))
}

/// The part of a relation that some links lead into.
#[derive(Default)]
struct Reached {
    entities: Vec<Entity>,
    positions: HashMap<Entity, usize>,
    edges: Dependencies,
}

impl Reached {
    fn link(&mut self, source: Entity, target: Entity, at: Span) -> (usize, usize) {
        let [source, target] = [source, target].map(|entity| {
            *self.positions.entry(entity).or_insert_with(|| {
                self.entities.push(entity);
                self.edges.push(Vec::new());
                self.edges.len() - 1
            })
        });
        self.edges[source].push((target, at));
        (source, target)
    }
}

impl SceneInstance {
    /// The children that the file gives each parent, in order.
    pub(in crate::files::scene) fn families(&self) -> HashMap<Entity, Vec<Entity>> {
        let mut links = Vec::new();
        for (part, child) in self.tree.iter().zip(self.ids.iter()) {
            links.extend(
                part.parent().map(|parent| (part.turn(Type::child_of()).1, parent, *child)),
            );
        }
        links.sort_by_key(|(rank, ..)| *rank);
        let mut families = HashMap::<_, Vec<_>>::new();
        links
            .into_iter()
            .for_each(|(_, parent, child)| families.entry(parent).or_default().push(child));
        families
    }
}

/// Puts in order the children of each parent for which the two files differ.
pub(super) fn reorder_children(world: &mut World, old: &SceneInstance, new: &SceneInstance) {
    let before = old.families();
    let after = new.families();
    for (parent, children) in after.iter().filter(|(parent, now)| before.get(*parent) != Some(now))
    {
        for child in children {
            if world.parent(child) == Some(*parent) {
                _ = world.move_child(child, usize::MAX);
            }
        }
    }
}
