//! Spawning instances of a prefab.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::draft::Draft;
use super::template::{Link, Slot, Target};
use super::{Template, placeholder};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::model::recipe::Recipe;
use crate::model::relation::ChildOf;
use crate::model::state::Birthplace;
use crate::storage::bundle::{Bundle, Parts};
use crate::world::{Ids, Spawned, World};

impl World {
    /// Spawns an instance of the prefab and returns its root. `overrides`, which may be `()`, add
    /// to the root's components or take their place.
    ///
    /// Fails if there is no such prefab, if it links to an entity that is dead, or if an override
    /// names a [part](super::Prefab::part) that it lacks.
    #[inline]
    pub fn spawn_prefab<B: Bundle>(&mut self, name: &str, overrides: B) -> Result<Entity> {
        self.recover();
        let recipe = self.prefabs.recipe(name)?.clone();
        let Some(template) = &recipe.tree else { return Ok(self.spawn_recipe(&recipe, overrides)) };
        template.check_targets(self)?;
        let root = self.spawn_tree(&recipe, template, &mut Parts::default(), overrides)?;
        self.settle();
        Ok(root)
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
        self.recover();
        let entry = self.prefabs.entry(name)?;
        let (recipe, template) = (entry.recipe.clone(), entry.template.clone());
        template.check_targets(self)?;
        let mut ids = Ids::default();
        if recipe.tree.is_none() {
            self.spawn_plain_batch(&recipe, overrides.into_iter(), &mut ids);
        } else {
            let mut parts = Parts::default();
            for overrides in overrides {
                let root = self.spawn_tree(&recipe, &template, &mut parts, overrides);
                ids.push(root.inspect_err(|_| self.settle())?);
            }
        }
        self.settle();
        Ok(ids.finish())
    }

    fn spawn_tree<B: Bundle>(
        &mut self,
        recipe: &Recipe,
        template: &Template,
        parts: &mut Parts,
        overrides: B,
    ) -> Result<Entity> {
        parts.add(&mut self.storage, overrides, true);
        recipe.supply(&mut self.storage, &mut parts.step);
        let state = self.states.birthplace();
        let joins = parts.step.add_state(&mut self.storage, state.tag);
        let root = self.storage.entities.reserve();
        // SAFETY: the id was just reserved.
        unsafe { template.instantiate(self, root, parts, joins.then_some(state), |_, _| {})? };
        parts.clear();
        Ok(root)
    }
}

impl Template {
    fn links(&self) -> impl Iterator<Item = (usize, &Link)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.flat_map(|(source, node)| node.links.iter().map(move |link| (source, link)))
    }

    fn check_targets(&self, world: &World) -> Result<()> {
        self.links().try_for_each(|(_, link)| match link.target {
            Target::Outside(entity) => world.locate(entity).map(drop),
            Target::Node(_) => Ok(()),
        })
    }

    /// Spawns an instance and runs its observers. After an error, `root` is used up.
    ///
    /// The open step of `parts` is the root's spawn, with what the prefab's recipe supplies.
    /// `state` is the one that the root joined. `edit` adds further steps once nothing can fail.
    ///
    /// # Safety
    /// `root` is reserved in `world`, for this call alone.
    pub(crate) unsafe fn instantiate(
        &self,
        world: &mut World,
        root: Entity,
        parts: &mut Parts,
        state: Option<Birthplace>,
        edit: impl FnOnce(&mut World, &mut Parts),
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        let mut draft = unsafe { Draft::new(world, root, self.nodes.len()) };
        self.check_targets(draft.world)?;
        self.point_overrides_inward(parts, &draft)?;
        self.point_root_inward(parts, &draft.ids)?;
        parts.end_step(&mut draft.world.storage, None);
        self.draft_descendants(&mut draft, state.unwrap_or_default())?;
        for (source, Link { payload, references, target }) in self.links() {
            let mut payload = payload.duplicate();
            if !references.is_empty() {
                payload.map_entities(&mut |entity| references.apply(entity, &draft.ids))?;
            }
            let target = match *target {
                Target::Node(node) => draft.ids[node],
                Target::Outside(entity) => entity,
            };
            draft.link(draft.ids[source], payload, target);
        }
        edit(draft.world, parts);
        draft.place(Some(parts));
        Ok(())
    }

    /// Replaces the placeholders in the overrides, which are all that `parts` holds so far.
    fn point_overrides_inward(&self, parts: &mut Parts, draft: &Draft) -> Result<()> {
        let mut unknown = None;
        parts.map_entities(&draft.world.storage, |entity| {
            let Some(path) = placeholder::path_of(entity) else { return entity };
            let Some(node) = self.node_at(&path) else {
                unknown.get_or_insert(path);
                return entity;
            };
            draft.ids[node]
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
    fn point_root_inward(&self, parts: &mut Parts, ids: &[Entity]) -> Result<()> {
        for Slot { held, factory, references } in &self.nodes[0].values {
            let supplied = &mut parts.step.supplied;
            if !references.is_empty()
                && let Some(position) = supplied.iter().position(|(_, other)| other == factory)
            {
                let (component, mut mapped) = (supplied.remove(position).0, Ok(()));
                // SAFETY: one value is pushed, of the component that its factory is listed under.
                unsafe {
                    parts.add_with(component, |values| {
                        mapped = held.push_mapped(values, |entity| references.apply(entity, ids));
                    });
                }
                mapped?;
            }
        }
        Ok(())
    }

    fn draft_descendants(&self, draft: &mut Draft, root_state: Birthplace) -> Result<()> {
        let mut states: SmallVec<[_; 8]> = smallvec![root_state];
        for (position, node) in self.nodes.iter().enumerate() {
            let Some((parent, _)) = node.child_of else { continue };
            for Slot { held, references, .. } in &node.values {
                let component = draft.world.storage.components.register_type(&held.kind);
                // SAFETY: one value of the component is pushed, and a node has each only once.
                unsafe {
                    draft.add(component, |values, _, ids| {
                        if references.is_empty() {
                            held.push_clone(values);
                            return Ok(());
                        }
                        held.push_mapped(values, |entity| references.apply(entity, ids))
                    })?;
                }
            }
            for tag in &node.tags {
                let tag = draft.world.storage.components.register(tag);
                draft.add_hidden_tag(tag);
            }
            states.push(draft.end_entity(position, states[parent]));
            draft.link(draft.ids[position], Box::new(ChildOf), draft.ids[parent]);
        }
        Ok(())
    }
}
