//! A prefab with its bases merged in and its references looked up.

use std::sync::{Arc, OnceLock};

use hashbrown::{HashMap, HashSet};

use super::definition::{EntityDefinition, Prefab};
use super::{PrefabProblem, placeholder};
use crate::base::entity::{Entity, Realm};
use crate::base::name::TypeName;
use crate::storage::bundle::Prototype;
use crate::storage::component::{Descriptor, Factory, MAX_COLUMNS, check_columns};
use crate::storage::relation::{ChildOf, Payload};
use crate::world::World;

/// Nesting can double the size at each level, so without a limit a few lines could fill memory.
const MAX_ENTITIES: usize = 1 << 20;

type PrefabResult<T = ()> = Result<T, PrefabProblem>;

/// Everything that an instance gets. It depends on no world and no other template.
pub(crate) struct Template {
    /// The root is first. Parents come before their children, and siblings are in order.
    pub(super) nodes: Vec<TemplateNode>,
}

#[derive(Default)]
pub(super) struct TemplateNode {
    /// The position of the entity's parent, and its name there. The root has neither.
    pub(super) child_of: Option<(usize, Arc<str>)>,
    /// No two are of one component.
    pub(super) values: Vec<TemplateValue>,
    /// The hidden tags of archetypes.
    pub(super) tags: Vec<&'static Descriptor>,
    pub(super) links: Vec<TemplateLink>,
    /// The realm that its own components ask for, once an instance was made.
    pub(super) realm: OnceLock<Realm>,
}

pub(super) struct TemplateValue {
    pub(super) prototype: Arc<Prototype>,
    /// Clones `held`.
    pub(super) factory: Factory,
    pub(super) references: References,
}

pub(super) struct TemplateLink {
    pub(super) payload: Arc<dyn Payload>,
    pub(super) references: References,
    pub(super) target: LinkTarget,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LinkTarget {
    Node(usize),
    Outside(Entity),
}

/// The placeholders inside a value, sorted, each with the node that it stands for.
pub(super) struct References(Box<[(Entity, usize)]>);

impl References {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What `entity` becomes in the instance whose entities are `ids`.
    pub(super) fn apply(&self, entity: Entity, ids: &[Entity]) -> Entity {
        let found = self.0.binary_search_by_key(&entity, |(placeholder, _)| *placeholder);
        found.map_or(entity, |position| ids[self.0[position].1])
    }

    fn moved(&self, positions: &[usize]) -> Self {
        Self(self.0.iter().map(|(placeholder, node)| (*placeholder, positions[*node])).collect())
    }
}

impl Template {
    /// `base` gives the template of each prefab that `prefab` needs.
    pub(super) fn resolve<'t>(
        prefab: &Prefab,
        base: impl Fn(&str) -> &'t Self,
    ) -> PrefabResult<Self> {
        let mut tree =
            TemplateBuilder { nodes: vec![TemplateNode::default()], by_name: HashMap::new() };
        let mut positions = Vec::<usize>::new();
        let mut named = HashSet::new();
        for entity in &prefab.entities {
            let node = match &entity.child_of {
                None => 0,
                Some((_, name)) if name.is_empty() || name.contains('/') => {
                    return Err(PrefabProblem::BadChildName { name: (**name).into() });
                }
                Some(place @ (_, name)) if !named.insert(place) => {
                    return Err(PrefabProblem::RepeatedChild { name: (**name).into() });
                }
                Some((parent, name)) => tree.child(positions[*parent], name)?,
            };
            positions.push(node);
            entity.bases.iter().try_for_each(|name| tree.graft(node, base(name)))?;
        }
        // Values come once every part exists, since they may refer to any.
        for (entity, node) in prefab.entities.iter().zip(positions) {
            tree.add_own(node, entity)?;
        }
        for node in &tree.nodes {
            check_columns(node.values.iter().map(|slot| slot.prototype.kind()))
                .map_err(|_| PrefabProblem::TooManyColumns { limit: MAX_COLUMNS })?;
        }
        let template = Self { nodes: tree.nodes };
        template.check_links()?;
        Ok(template)
    }

    /// Whether an instance is one entity whose values are plain clones.
    pub(super) fn is_plain(&self) -> bool {
        matches!(&*self.nodes, [root] if root.links.is_empty()
            && root.values.iter().all(|slot| slot.references.is_empty()))
    }

    /// Makes the links in a scratch world, so that no spawn finds one refused.
    fn check_links(&self) -> PrefabResult {
        let links = self
            .nodes
            .iter()
            .enumerate()
            .flat_map(|(source, node)| node.links.iter().map(move |link| (source, link)));
        let mut acyclic = links.filter(|(_, link)| link.payload.rules().acyclic).peekable();
        if acyclic.peek().is_none() {
            return Ok(());
        }
        let mut world = World::new();
        let outside = world.spawn(());
        let ids: Vec<_> = world.spawn_batch(self.nodes.iter().map(|_| ())).collect();
        for (node, id) in self.nodes.iter().zip(&ids) {
            if let Some((parent, _)) = node.child_of {
                world.relate(id, ChildOf, ids[parent]).expect("a new child has no children");
            }
        }
        acyclic.try_for_each(|(source, TemplateLink { payload, target, .. })| {
            let target = if let LinkTarget::Node(node) = target { ids[*node] } else { outside };
            let linked = world.guard().relate_any([ids[source], target], payload.duplicate());
            linked.map_err(|_| PrefabProblem::LinkCycle { relation: payload.name() })
        })
    }
}

/// A template being put together.
struct TemplateBuilder {
    nodes: Vec<TemplateNode>,
    by_name: HashMap<(usize, Arc<str>), usize>,
}

impl TemplateBuilder {
    /// The child of that name, which is added if there is none.
    fn child(&mut self, parent: usize, name: &Arc<str>) -> PrefabResult<usize> {
        let node = *self.by_name.entry((parent, name.clone())).or_insert(self.nodes.len());
        if node == MAX_ENTITIES {
            return Err(PrefabProblem::TooLarge { limit: MAX_ENTITIES });
        }
        if node == self.nodes.len() {
            self.nodes.push(TemplateNode {
                child_of: Some((parent, name.clone())),
                ..TemplateNode::default()
            });
        }
        Ok(node)
    }

    /// Lays `base` over the node `root` and its descendants.
    fn graft(&mut self, root: usize, base: &Template) -> PrefabResult {
        let mut positions = vec![root];
        for (parent, name) in base.nodes.iter().filter_map(|node| node.child_of.as_ref()) {
            positions.push(self.child(positions[*parent], name)?);
        }
        for (from, position) in base.nodes.iter().zip(&positions) {
            let node = &mut self.nodes[*position];
            node.add_tags(&from.tags);
            for TemplateValue { prototype, factory, references } in &from.values {
                let references = references.moved(&positions);
                node.set(TemplateValue {
                    prototype: prototype.clone(),
                    factory: factory.clone(),
                    references,
                });
            }
            for TemplateLink { payload, references, target } in &from.links {
                let target = match target {
                    LinkTarget::Node(node) => LinkTarget::Node(positions[*node]),
                    outside => *outside,
                };
                let references = references.moved(&positions);
                node.link(TemplateLink { payload: payload.clone(), references, target });
            }
        }
        Ok(())
    }

    fn add_own(&mut self, node: usize, entity: &EntityDefinition) -> PrefabResult {
        self.nodes[node].add_tags(&entity.tags);
        for prototype in &entity.values {
            let name = prototype.kind().name();
            if !prototype.can_copy() {
                return Err(PrefabProblem::NotClone { name });
            }
            let references = self.look_up(&name, prototype.row().entities(0))?;
            self.nodes[node].set(TemplateValue {
                prototype: prototype.clone(),
                factory: prototype.factory(),
                references,
            });
        }
        for (payload, target) in &entity.links {
            let name = payload.name();
            if !payload.is_clone() {
                return Err(PrefabProblem::NotClone { name });
            }
            let references = self.look_up(&name, payload.entities())?;
            let target =
                self.find(&name, *target)?.map_or(LinkTarget::Outside(*target), LinkTarget::Node);
            self.nodes[node].link(TemplateLink { payload: payload.clone(), references, target });
        }
        Ok(())
    }

    fn look_up(&self, holder: &TypeName, mut entities: Vec<Entity>) -> PrefabResult<References> {
        entities.sort_unstable();
        entities.dedup();
        let mut references = Vec::new();
        for entity in entities {
            references.extend(self.find(holder, entity)?.map(|node| (entity, node)));
        }
        Ok(References(references.into()))
    }

    /// The node that `entity` stands for, if it is a placeholder.
    fn find(&self, holder: &TypeName, entity: Entity) -> PrefabResult<Option<usize>> {
        let Some(path) = placeholder::path_of(entity) else { return Ok(None) };
        let mut names = path.split('/').filter(|_| !path.is_empty());
        match names.try_fold(0, |parent, name| self.by_name.get(&(parent, name.into())).copied()) {
            None => Err(PrefabProblem::NoSuchPart { holder: holder.clone(), path: (*path).into() }),
            found => Ok(found),
        }
    }
}

impl TemplateNode {
    fn set(&mut self, slot: TemplateValue) {
        match self.values.iter_mut().find(|old| old.prototype.kind() == slot.prototype.kind()) {
            Some(old) => *old = slot,
            None => self.values.push(slot),
        }
    }

    fn add_tags(&mut self, tags: &[&'static Descriptor]) {
        for tag in tags {
            if self.tags.iter().all(|old| old.type_id != tag.type_id) {
                self.tags.push(tag);
            }
        }
    }

    /// Adds a link, in place of the one that relating would replace.
    fn link(&mut self, link: TemplateLink) {
        let relation = |link: &TemplateLink| link.payload.key();
        let exclusive = link.payload.rules().exclusive;
        let is_replaced = |old: &&mut TemplateLink| {
            relation(old) == relation(&link) && (exclusive || old.target == link.target)
        };
        match self.links.iter_mut().find(is_replaced) {
            Some(old) => *old = link,
            None => self.links.push(link),
        }
    }
}
