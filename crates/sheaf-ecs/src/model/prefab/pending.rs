//! A tree of entities whose values are all made before the first comes alive.

use smallvec::SmallVec;

use crate::base::entity::{Entity, Realm, Reserved, TableId};
use crate::base::error::Result;
use crate::storage::bundle::{EdgeId, OwnedRow, Parts, Signature};
use crate::storage::component::{ComponentIndex, Descriptor, Factory};
use crate::storage::relation::Payload;
use crate::world::{Guard, World};

/// A tree that is made whole before it is placed. A `Clone` or a factory that panics thus leaves no
/// part of the tree, and observers see all of it.
///
/// Dropping a tree that was not placed uses up its ids.
pub(super) struct PendingTree<'g, 'w> {
    pub(super) world: &'g mut Guard<'w>,
    /// The root is first.
    pub(super) ids: SmallVec<[Entity; 8]>,
    reserved: SmallVec<[Reserved; 8]>,
    /// The edge of each entity that has ended.
    edges: SmallVec<[EdgeId; 8]>,
    /// The values for the targets of `edges`, in order, and then for `current.given`.
    values: OwnedRow,
    current: Signature,
    links: Vec<([Entity; 2], Box<dyn Payload>)>,
}

impl<'g, 'w> PendingTree<'g, 'w> {
    /// Reserves an id for each of the other entities, which are of these `realms`.
    pub(super) fn new(
        world: &'g mut Guard<'w>,
        root: Reserved,
        realms: impl Iterator<Item = Realm>,
    ) -> Self {
        let descendants = realms.map(|realm| world.reserve(realm));
        let reserved: SmallVec<_> = std::iter::once(root).chain(descendants).collect();
        Self {
            world,
            ids: reserved.iter().map(Reserved::entity).collect(),
            reserved,
            edges: SmallVec::new(),
            values: OwnedRow::default(),
            current: Signature::default(),
            links: Vec::new(),
        }
    }

    /// Gives the current entity the one value that `push` makes from the world and the tree's ids.
    /// The entity must not have that component yet.
    pub(super) fn add(
        &mut self,
        push: impl FnOnce(&mut OwnedRow, &World, &[Entity]) -> Result<()>,
    ) -> Result<()> {
        push(&mut self.values, self.world, &self.ids)?;
        let kind = self.values.kind(self.values.len() - 1);
        self.current.given.push(self.world.components_mut().register_type(kind));
        Ok(())
    }

    fn add_made(&mut self, component: ComponentIndex, factory: &Factory) {
        self.values.push_made(factory);
        self.current.given.push(component);
    }

    pub(super) fn add_hidden_tag(&mut self, tag: &'static Descriptor) {
        self.current.tags.push(self.world.components_mut().register(tag));
    }

    /// Supplies only those of the current entity's requirements that the live `original` has.
    pub(super) fn require_as(&mut self, original: Entity) {
        for (component, factory) in self.current.requirements(self.world.components_mut()) {
            if self.world.storage().check_has(original, component).is_ok() {
                self.add_made(component, &factory);
            }
        }
        self.current.expanded = true;
    }

    /// Ends the current entity with what it requires, and with the tag of the state `fallback` unless
    /// it chooses for itself. Returns its state, which is the fallback for its children.
    pub(super) fn end_entity(&mut self, fallback: ComponentIndex) -> ComponentIndex {
        let components = self.world.components_mut();
        let state = self.current.add_state(components, fallback);
        let required = match self.current.expanded && self.current.tags.contains(&state) {
            true => self.current.requirements_of(state, components),
            false => self.current.requirements(components),
        };
        required.iter().for_each(|(component, factory)| self.add_made(*component, factory));
        self.current.expanded = true;
        self.edges.push(self.world.find_edge(TableId::EMPTY, &self.current));
        self.current.clear();
        state
    }

    /// Adds a link that the relation's rules allow. `target` is alive or in the tree.
    pub(super) fn link(&mut self, source: Entity, payload: Box<dyn Payload>, target: Entity) {
        self.links.push(([source, target], payload));
    }

    /// Brings the tree to life, calls `connect`, and then runs the observers, parents first. Every
    /// entity has ended, except the root if its values are in `root`.
    pub(super) fn place(mut self, root: Option<&mut Parts>, connect: impl FnOnce(&mut Guard<'_>)) {
        assert_eq!(usize::from(root.is_some()) + self.edges.len(), self.ids.len());
        let world = &mut *self.world;
        let mut ids = std::mem::take(&mut self.reserved).into_iter();
        let mut spawned: SmallVec<[_; 4]> = SmallVec::with_capacity(ids.len());
        if let Some(parts) = root {
            let values = world.plan_spawn(parts);
            spawned.push(world.spawn_unannounced(ids.next(), values));
        }
        let mut next_value = 0;
        for (id, edge) in ids.zip(&self.edges) {
            spawned.push(world.spawn_unannounced(Some(id), self.values.moved(*edge, next_value)));
            next_value += world.storage().edge(*edge).targets.len();
        }
        spawned.iter_mut().for_each(|entity| world.cover_new(entity));
        for (ends, payload) in self.links.drain(..) {
            world.relate_any(ends, payload).expect("the links were checked");
        }
        connect(world);
        world.announce_all(spawned);
    }
}

impl Drop for PendingTree<'_, '_> {
    fn drop(&mut self) {
        self.reserved.drain(..).rev().for_each(|id| self.world.release(id));
    }
}
