//! A tree of entities whose values are all made before the first comes alive.

use smallvec::SmallVec;

use crate::base::entity::{Entity, TableId};
use crate::base::error::Result;
use crate::base::memory::Values;
use crate::history::transaction::Entry;
use crate::model::relation::Payload;
use crate::model::state::Birthplace;
use crate::storage::bundle::{EdgeId, Erased, Parts, Signature};
use crate::storage::component::ComponentIndex;
use crate::world::World;

/// So a `Clone` or a factory that panics leaves no part of the tree, and observers see all of it.
///
/// Dropping a draft that was not placed uses up its ids.
pub(super) struct Draft<'w> {
    pub(super) world: &'w mut World,
    /// Reserved, and distinct. The root is first.
    pub(super) ids: SmallVec<[Entity; 8]>,
    /// One for each entity that has ended.
    edges: SmallVec<[EdgeId; 8]>,
    /// For the targets of `edges`, in order, and then for `current.given`.
    values: Values,
    current: Signature,
    links: Vec<(Entity, Box<dyn Payload>, Entity)>,
    /// The entities that are paused or disabled because their state is covered.
    covered: Vec<(Birthplace, Entity)>,
}

impl<'w> Draft<'w> {
    /// Reserves the ids of the `len - 1` descendants.
    ///
    /// # Safety
    /// `root` is reserved in `world`, for this draft alone.
    pub(super) unsafe fn new(world: &'w mut World, root: Entity, len: usize) -> Self {
        let descendants = (1..len).map(|_| world.storage.entities.reserve());
        let ids = std::iter::once(root).chain(descendants).collect();
        let (edges, values, current, links, covered) = Default::default();
        Self { world, ids, edges, values, current, links, covered }
    }

    /// Gives the current entity a value, which `push` makes from the world and the tree's ids.
    ///
    /// # Safety
    /// `push` pushes exactly one value, of `component`, which the entity does not have yet. After
    /// an error the draft is only dropped.
    pub(super) unsafe fn add(
        &mut self,
        component: ComponentIndex,
        push: impl FnOnce(&mut Values, &World, &[Entity]) -> Result<()>,
    ) -> Result<()> {
        self.current.given.push(component);
        push(&mut self.values, self.world, &self.ids)
    }

    pub(super) fn add_hidden_tag(&mut self, tag: ComponentIndex) {
        self.current.tags.push(tag);
    }

    /// Supplies only those of the current entity's requirements that the live `original` has.
    pub(super) fn require_as(&mut self, original: Entity) {
        let storage = &mut self.world.storage;
        let location = storage.entities.find(original).expect("the original is alive");
        for (component, factory) in self.current.requirements(storage) {
            if storage.has(original, location, component) {
                factory.push(&mut self.values);
                self.current.given.push(component);
            }
        }
        self.current.expanded = true;
    }

    /// Ends the current entity, which is `ids[position]`, with what it requires and the tag of
    /// `state`. Returns the state for its children: none if it opts out, as they go with it.
    pub(super) fn end_entity(&mut self, position: usize, state: Birthplace) -> Birthplace {
        let (world, signature) = (&mut *self.world, &mut self.current);
        let joins = signature.add_state(&mut world.storage, state.tag);
        let required = match signature.expanded && joins {
            true => signature.requirements_of(state.tag, &mut world.storage),
            false => signature.requirements(&mut world.storage),
        };
        for (component, factory) in required {
            factory.push(&mut self.values);
            signature.given.push(component);
        }
        if joins
            && let Some(cover) = world.cover_tag(state)
            && signature.attached().all(|attached| attached != cover)
        {
            signature.tags.push(cover);
            self.covered.push((state, self.ids[position]));
        }
        signature.expanded = true;
        self.edges.push(world.edges.find(&mut world.storage, TableId::EMPTY, signature));
        signature.clear();
        if joins { state } else { Birthplace::default() }
    }

    /// Adds a link that the relation's rules allow. `target` is alive or in the tree.
    pub(super) fn link(&mut self, source: Entity, payload: Box<dyn Payload>, target: Entity) {
        self.links.push((source, payload, target));
    }

    /// Brings the tree to life, and then runs its observers, parents first. Every entity has
    /// ended, except the root if its values are in `root`.
    pub(super) fn place(self, root: Option<&mut Parts>) {
        self.place_and(root, |_| {});
    }

    /// As [`place`](Self::place), and calls `connect` just before the observers.
    pub(super) fn place_and(mut self, root: Option<&mut Parts>, connect: impl FnOnce(&mut World)) {
        let world = &mut *self.world;
        assert_eq!(usize::from(root.is_some()) + self.edges.len(), self.ids.len());
        let ids = std::mem::take(&mut self.ids);
        let (mut rows, mut next_value) = (ids.iter(), 0);
        let root_edge = root.map(|parts| {
            let edge = world.edges.find(&mut world.storage, TableId::EMPTY, parts.signature());
            rows.next();
            // SAFETY: the edge was planned for these values, and the id is reserved for them.
            unsafe { world.edges[edge].spawn(&mut world.storage, |_| ids[0], parts.source()) };
            edge
        });
        for (id, edge) in rows.zip(&self.edges) {
            let edge = &world.edges[*edge];
            let own = next_value..next_value + edge.targets.len();
            next_value = own.end;
            let source = Erased(own.map(|position| self.values.take(position)));
            // SAFETY: as above.
            unsafe { edge.spawn(&mut world.storage, |_| *id, source) };
        }
        if world.journal.recording {
            ids.iter().for_each(|id| world.journal.push(Entry::Spawned(*id)));
        }
        for (state, entity) in self.covered.drain(..) {
            world.note_covered(state.tag, entity);
        }
        for (source, payload, target) in self.links.drain(..) {
            payload.relate(world, source, target).expect("the links were checked");
        }
        connect(world);
        if world.observers.active && !world.journal.muted {
            for (id, edge) in ids.iter().zip(root_edge.iter().chain(&self.edges)) {
                world.notify_spawned(*edge, *id);
            }
        }
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        let storage = &mut self.world.storage;
        for id in self.ids.drain(..).rev() {
            storage.entities.release(id, storage.clock.now().stamp);
        }
    }
}
