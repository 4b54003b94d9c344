//! Spawning instances of a prefab.

use std::any::TypeId;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::pending::PendingTree;
use super::template::{LinkTarget, TemplateLink, TemplateValue};
use super::{Template, placeholder};
use crate::base::entity::{Entity, Realm, Reserved};
use crate::base::error::{Error, Result};
use crate::storage::bundle::{Bundle, OwnedRow, Parts, bundle_realm};
use crate::storage::component::{ComponentIndex, ComponentType};
use crate::storage::relation::ChildOf;
use crate::world::{Guard, Ids, Recipe, Spawned, Tree, World};

impl World {
    /// Spawns an instance of the prefab and returns its root. `overrides`, which may be `()`, add
    /// to the root's components or take their place.
    ///
    /// Fails if there is no such prefab, if it links to an entity that is dead, or if an override
    /// names a [part](super::Prefab::part) that it lacks.
    #[inline]
    pub fn spawn_prefab<B: Bundle>(&mut self, name: &str, overrides: B) -> Result<Entity> {
        let entry = self.prefab_library().entry(name)?;
        let recipe = entry.recipe_for(&overrides).clone();
        if recipe.tree.is_none() {
            return Ok(self.spawn_recipe(&recipe, overrides));
        }
        Ok(self.spawn_prefab_batch(name, [overrides])?.next().expect("one root was spawned"))
    }

    /// As [`spawn_prefab`](Self::spawn_prefab) for each of `overrides`. Returns the roots in the
    /// same order. For plain copies, pass `std::iter::repeat_n((), count)`.
    ///
    /// If an override is refused, or the iterator or a `Clone` panics, the instances that were
    /// finished stay.
    pub fn spawn_prefab_batch<B: Bundle>(
        &mut self,
        name: &str,
        overrides: impl IntoIterator<Item = B>,
    ) -> Result<Spawned> {
        let mut world = self.guard();
        let entry = world.prefab_library().entry(name)?;
        entry.template.check_targets(&world)?;
        let recipe = entry.recipe.clone();
        let tree_recipe = entry.tree_recipe.clone();
        let mut overrides = PlainOverrides { rest: overrides.into_iter(), stopped_at: None };
        let mut ids = Ids::default();
        if recipe.tree.is_none() {
            let plain = world.spawn_supplied(&recipe, &mut overrides);
            if overrides.stopped_at.is_none() {
                world.finish();
                return Ok(plain);
            }
            plain.for_each(|entity| ids.push(entity));
        }
        let rest = overrides.stopped_at.into_iter().chain(overrides.rest);
        let spawned = spawn_trees(&mut world, &tree_recipe, ids, rest);
        world.finish();
        spawned
    }
}

/// Yields overrides up to the first that holds a placeholder, which no batch of columns can replace.
struct PlainOverrides<I: Iterator> {
    rest: I,
    stopped_at: Option<I::Item>,
}

impl<I: Iterator<Item: Bundle>> Iterator for PlainOverrides<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        let overrides = self.rest.next()?;
        if placeholder::is_in(&overrides) {
            self.stopped_at = Some(overrides);
            return None;
        }
        Some(overrides)
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        // The lower bound only decides how much room is made, which the later instances use too.
        self.rest.size_hint()
    }
}

/// Returns the roots after the `ids` that it is given.
fn spawn_trees<B: Bundle>(
    world: &mut Guard<'_>,
    recipe: &Recipe,
    mut ids: Ids,
    all_overrides: impl Iterator<Item = B>,
) -> Result<Spawned> {
    let tree = recipe.tree.as_deref().expect("the recipe has a tree");
    let mut parts = Parts::default();
    let top = world.state_stack().spawn_tag();
    let fallback = tree.parent().and_then(|parent| world.state_under(parent)).unwrap_or(top);
    for overrides in all_overrides {
        let realm = recipe.realm().max(bundle_realm(&overrides));
        parts.add(world.components_mut(), overrides, true);
        recipe.supply.add_to(&mut parts.step, world.components_mut());
        let state = parts.step.add_state(world.components_mut(), fallback);
        let root = world.reserve(realm);
        ids.push(root.entity());
        tree.instantiate(world, root, &mut parts, state, &mut |_, _| {})?;
        parts.clear();
    }
    Ok(ids.finish())
}

impl Template {
    fn links(&self) -> impl Iterator<Item = (usize, &TemplateLink)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.flat_map(|(source, node)| node.links.iter().map(move |link| (source, link)))
    }

    /// The realm of each entity of an instance. The children of a transient one are transient.
    fn realms(&self, root: Realm) -> SmallVec<[Realm; 8]> {
        let mut realms: SmallVec<[_; 8]> = smallvec![root];
        for node in &self.nodes {
            let Some((parent, _)) = node.child_of else { continue };
            let kinds = node.values.iter().map(|slot| slot.factory.kind());
            realms.push(
                realms[parent].max(*node.realm.get_or_init(|| ComponentType::realm_of(kinds))),
            );
        }
        realms
    }

    fn check_targets(&self, world: &World) -> Result<()> {
        self.links().try_for_each(|(_, link)| match link.target {
            LinkTarget::Outside(entity) => world.locate(entity).map(drop),
            LinkTarget::Node(_) => Ok(()),
        })
    }

    /// Replaces the placeholders in the overrides, which are all that `parts` holds so far.
    fn point_overrides_inward(&self, parts: &mut Parts, ids: &[Entity]) -> Result<()> {
        let mut unknown = None;
        parts.map_entities(&mut |entity| {
            let Some(path) = placeholder::path_of(entity) else { return entity };
            let Some(node) = self.node_at(&path) else {
                unknown.get_or_insert(path);
                return entity;
            };
            ids[node]
        })?;
        unknown.map_or(Ok(()), |path| Err(Error::NoSuchPart { path: (*path).into() }))
    }

    /// The position of the part at `path`. O(the template's entities × the path's names).
    fn node_at(&self, path: &str) -> Option<usize> {
        path.split('/').filter(|_| !path.is_empty()).try_fold(0, |parent, wanted| {
            let is_wanted =
                |(above, name): &(usize, Arc<str>)| *above == parent && **name == *wanted;
            self.nodes.iter().position(|node| node.child_of.as_ref().is_some_and(is_wanted))
        })
    }

    /// Makes those of the root's values that hold references and are not overridden.
    fn point_root_inward(&self, parts: &mut Parts, tree: &mut PendingTree) -> Result<()> {
        for slot in self.nodes[0].values.iter().filter(|slot| !slot.references.is_empty()) {
            let supplied = &mut parts.step.supplied;
            if let Some(position) = supplied.iter().position(|(_, other)| *other == slot.factory) {
                supplied.remove(position);
                let components = tree.world.components_mut();
                parts.add_with(components, |values| slot.push_copy(values, &tree.ids))?;
            }
        }
        Ok(())
    }

    fn add_descendants(&self, tree: &mut PendingTree, root_state: ComponentIndex) -> Result<()> {
        let mut states: SmallVec<[_; 8]> = smallvec![root_state];
        for (position, node) in self.nodes.iter().enumerate() {
            let Some((parent, _)) = node.child_of else { continue };
            for slot in &node.values {
                tree.add(|values, _, ids| slot.push_copy(values, ids))?;
            }
            node.tags.iter().for_each(|tag| tree.add_hidden_tag(tag));
            states.push(tree.end_entity(states[parent]));
            tree.link(tree.ids[position], Box::new(ChildOf), tree.ids[parent]);
        }
        Ok(())
    }
}

impl Tree for Template {
    fn parent(&self) -> Option<Entity> {
        self.nodes[0].links.iter().find_map(|link| match link.target {
            LinkTarget::Outside(parent) if link.payload.key() == TypeId::of::<ChildOf>().into() => {
                Some(parent)
            }
            _ => None,
        })
    }

    fn instantiate(
        &self,
        world: &mut Guard<'_>,
        root: Reserved,
        parts: &mut Parts,
        state: ComponentIndex,
        edit: &mut dyn FnMut(&mut Guard<'_>, &mut Parts),
    ) -> Result<()> {
        let realms = self.realms(root.entity().realm());
        let mut tree = PendingTree::new(world, root, realms.into_iter().skip(1));
        self.check_targets(tree.world)?;
        for (source, link) in self.links() {
            let ends = [tree.ids[source], link.target.entity(&tree.ids)];
            tree.world.check_realms(ends, link.payload.rules())?;
        }
        self.point_overrides_inward(parts, &tree.ids)?;
        self.point_root_inward(parts, &mut tree)?;
        parts.end_spawn_step(tree.world.components_mut());
        self.add_descendants(&mut tree, state)?;
        for (source, TemplateLink { payload, references, target }) in self.links() {
            let mut payload = payload.duplicate();
            if !references.is_empty() {
                payload.map_entities(&mut |entity| references.apply(entity, &tree.ids))?;
            }
            tree.link(tree.ids[source], payload, target.entity(&tree.ids));
        }
        edit(tree.world, parts);
        tree.place(Some(parts), |_| {});
        Ok(())
    }
}

impl LinkTarget {
    fn entity(self, ids: &[Entity]) -> Entity {
        match self {
            Self::Node(node) => ids[node],
            Self::Outside(entity) => entity,
        }
    }
}

impl TemplateValue {
    /// Pushes the value as it is in the instance whose entities are `ids`.
    fn push_copy(&self, values: &mut OwnedRow, ids: &[Entity]) -> Result<()> {
        values.push_made(&self.factory);
        if self.references.is_empty() {
            return Ok(());
        }
        values.map_entities(values.len() - 1, &mut |entity| self.references.apply(entity, ids))
    }
}
